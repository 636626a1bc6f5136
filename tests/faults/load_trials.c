/* One load into trial.db, which starts as a copy of before.db, or absent if there is none. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "torment.h"

#define DATABASE "trial.db"
#define JOURNAL DATABASE "-journal"

enum {
    MOST_WORDS = 16,
    MOST_STATES = 64,
};

/* What users can read, without the row numbers, which follow the order of loading. */
static const char *const queries[] = {
    "SELECT * FROM jobs",
    "SELECT job_id, attempt, key, value FROM jobs JOIN job_tags USING (row_id)",
    "SELECT * FROM job_parts",
    "SELECT hex(series), snapshot FROM recordings",
    "SELECT jobs FROM totals",
};

static int add_row(void *sum, int count, char **cells, char **names)
{
    uint64_t hash = HASH_START;
    for (int i = 0; i < count; i++) {
        const char *cell = cells[i] && strcmp(names[i], "row_id") != 0 ? cells[i] : "(null)";
        hash = hash_bytes(hash, cell, strlen(cell) + 1);
    }
    *(uint64_t *)sum += hash;
    return 0;
}

static int is_not_ok(void *context, int count, char **cells, char **names)
{
    (void)context;
    (void)names;
    return count != 1 || strcmp(cells[0], "ok") != 0;
}

/* Checks the database, and returns a digest of its rows if it is to be complete. */
static uint64_t inspect(bool is_complete)
{
    sqlite3 *db;
    uint64_t digest = 0;
    bool is_sound = sqlite3_open(DATABASE, &db) == SQLITE_OK &&
                    sqlite3_exec(db, "PRAGMA synchronous = 0", NULL, NULL, NULL) == SQLITE_OK &&
                    sqlite3_exec(db, "PRAGMA integrity_check", is_not_ok, NULL, NULL) == SQLITE_OK;
    for (size_t i = 0; is_sound && is_complete && i < ARRAY_LENGTH(queries); i++)
        is_sound = sqlite3_exec(db, queries[i], add_row, &digest, NULL) == SQLITE_OK;
    EXPECT(is_sound, "the database is unsound: %s", sqlite3_errmsg(db));
    sqlite3_close(db);
    return digest;
}

static ssize_t read_whole(const char *path, char **content)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -1 : file_read_all(fd, 64 * MIB, content);
}

static void restore_database(void)
{
    AUTO_FREE char *content = NULL;
    ssize_t length = read_whole("before.db", &content);
    unlink(DATABASE);
    unlink(JOURNAL);
    if (length < 0)
        return;
    AUTO_CLOSE int fd = open(DATABASE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || file_write_all(fd, content, (size_t)length) < 0)
        err(2, DATABASE);
}

/* Thousands of faults leave the same few files behind, and each state needs checking only once. */
static bool is_new_state(bool claims_success)
{
    static uint64_t seen[MOST_STATES];
    static size_t count;
    AUTO_FREE char *content = NULL;
    if (access(JOURNAL, F_OK) == 0)
        return true;
    ssize_t length = read_whole(DATABASE, &content);
    uint64_t state = hash_bytes(HASH_START + claims_success, content, (size_t)MAX(length, 0));
    for (size_t i = 0; i < MIN(count, MOST_STATES); i++) {
        if (seen[i] == state)
            return false;
    }
    seen[count++ % MOST_STATES] = state;
    return true;
}

void trial_of_load(char **operands)
{
    static uint64_t expected;
    static int64_t duration_us;
    const char *words[MOST_WORDS] = {"jobmon", "load", "--quiet", "--database", DATABASE};
    for (size_t i = 5; i + 1 < MOST_WORDS && *operands; i++)
        words[i] = *operands++;
    if (!expected) {
        restore_database();
        int64_t began_us = monotonic_us();
        if (child_run_without_fault(words) != 0)
            errx(2, "the load fails without any fault: %s", messages());
        duration_us = monotonic_us() - began_us;
        expected = inspect(true);
    }

    restore_database();
    int status;
    pid_t load = child_spawn(words);
    if (injection->fault == FAULT_RANDOM_KILL) {
        sleep_us(duration_us * random_below(1000) / 1000);
        kill(load, SIGKILL);
    }
    child_wait(load, &status, 0);
    bool was_killed = injection->fault >= FAULT_KILL && status == SIGKILL;
    bool has_failed = WIFEXITED(status) && WEXITSTATUS(status) == 1 && messages()[0];
    EXPECT(status == 0 || was_killed || has_failed, "load ended with %#x", status);
    if (!is_new_state(status == 0))
        return;
    if (status == 0)
        EXPECT(inspect(true) == expected, "load succeeded, but the rows differ");
    else if (injection->nth % 2) /* else the rerun meets the journal first */
        inspect(false);
    EXPECT(child_run_without_fault(words) == 0, "the rerun failed");
    EXPECT(inspect(true) == expected, "the rows differ after a rerun");
}
