/* Opening and closing the database. A file that is not ours is refused before SQLite sees it. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "store/schema.h"

/* From "The Database Header" in SQLite's file format. */
enum {
    HEADER_BYTES = 100,
    USER_VERSION_OFFSET = 60,
    APPLICATION_ID_OFFSET = 68,
};

enum {
    LONGEST_PAUSE_MS = 20
};

static int64_t big_endian_at(const unsigned char *bytes)
{
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* SQLite would roll back a stranger's journal, or leave WAL files beside it. -ENOENT if empty. */
static int check_header(const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_system(error, errno, "cannot open the database %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, EINVAL, "%s is not a jobmon database: it is %s", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    unsigned char header[HEADER_BYTES] = {0};
    ssize_t length = pread(fd, header, sizeof header, 0);
    if (length < 0)
        return error_system(error, errno, "cannot read the database %s", path);
    if (length == 0)
        return error_set(error, ENOENT, "the database %s is empty", path);
    bool is_sqlite = memcmp(header, "SQLite format 3", sizeof "SQLite format 3") == 0;
    return schema_check_identity(path,
                                 is_sqlite ? big_endian_at(header + APPLICATION_ID_OFFSET) : 0,
                                 big_endian_at(header + USER_VERSION_OFFSET), error);
}

static int make_parent(const char *path, struct error *error)
{
    char parent[PATH_MAX];
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return 0;
    span_copy(parent, sizeof parent, (struct span){path, (size_t)(slash - path)});
    int result = file_make_directories(parent, 0755);
    return result < 0 ? error_system(error, result, "cannot create the folder %s", parent) : 0;
}

static void pause_for(long duration_ms)
{
    nanosleep(&(struct timespec){.tv_nsec = duration_ms * 1000000}, NULL);
}

/* SQLite's own handler sleeps up to 100 ms, and would miss the gaps between a loader's batches. */
static int wait_for_lock(void *context, int tries)
{
    struct store *store = context;
    int64_t now_ms = clock_uptime_ms();
    if (tries == 0)
        store->waiting_since_ms = now_ms;
    /* When it cannot spill its cache, SQLite carries on, and would wait anew in each statement. */
    store->has_waited_in_vain |= now_ms - store->waiting_since_ms >= store->lock_timeout_ms;
    if (store->has_waited_in_vain)
        return 0;
    /* The pid keeps waiters out of step. */
    pause_for(MIN(1 + tries, LONGEST_PAUSE_MS - 4) + (getpid() + tries) % 5);
    return 1;
}

void sql_give_way(void)
{
    pause_for(LONGEST_PAUSE_MS + 5);
}

/* family_of(NAME) in SQL, so that families are sorted and chosen like any other column. */
static void family_in_sql(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const struct store *store = sqlite3_user_data(context);
    const char *name = (const char *)sqlite3_value_text(values[0]);
    if (!name)
        return;
    struct span family = family_of_name(store->families, name);
    sqlite3_result_text(context, family.start, (int)family.length, SQLITE_TRANSIENT);
}

void store_use_families(struct store *store, const struct family_rules *rules)
{
    store->families = rules;
}

static int connect_to(struct store *store, enum store_access access, struct error *error)
{
    /* Without "./", names such as :memory: and file:x would mean something else to SQLite. */
    char name[PATH_MAX + 2];
    TEXT_FORMAT(name, "%s%s", store->path[0] == '/' ? "" : "./", store->path);
    /* It takes a lock for each allocation. The call does nothing once SQLite has started. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /*
     * Triggers give each statement a journal, which would otherwise spill to a file. From 128 KiB
     * on, SQLite 3.40 fails when one does spill, as if the disk were full.
     */
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, 124 * 1024);
    /* A reader too asks for write access: where it gets it, it can undo a killed load. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (access == STORE_WRITE)
        flags |= SQLITE_OPEN_CREATE;
    /* A writer's cache holds a whole batch, since spilling it would lock readers out. */
    const char *settings =
        access == STORE_WRITE ? "PRAGMA cache_size = -16384" : "PRAGMA query_only = 1";
    if (sqlite3_open_v2(name, &store->db, flags, NULL) != SQLITE_OK ||
        sqlite3_busy_handler(store->db, wait_for_lock, store) != SQLITE_OK ||
        sqlite3_create_function(store->db, "family_of", 1, SQLITE_UTF8, store, family_in_sql, NULL,
                                NULL) != SQLITE_OK ||
        sqlite3_exec(store->db, settings, NULL, NULL, NULL) != SQLITE_OK)
        return sql_failure(store, error);
    return schema_open(store, access, error);
}

int store_open_within(struct store **store, const char *path, enum store_access access,
                      int64_t lock_timeout_ms, struct error *error)
{
    *store = NULL;
    if (!path || !path[0])
        return error_set(error, EINVAL, "no database is set and HOME is unknown; give --database");
    int result = check_header(path, error);
    if (result == -ENOENT && access == STORE_WRITE)
        result = make_parent(path, error);
    if (result < 0)
        return result;
    struct store *opened = calloc(1, sizeof *opened);
    if (!opened)
        return error_no_memory(error);
    opened->lock_timeout_ms = lock_timeout_ms;
    opened->path = strdup(path);
    result = opened->path ? connect_to(opened, access, error) : error_no_memory(error);
    if (result < 0) {
        store_close(opened);
        return result;
    }
    *store = opened;
    return 0;
}

int store_open(struct store **store, const char *path, enum store_access access,
               struct error *error)
{
    return store_open_within(store, path, access, STORE_LOCK_TIMEOUT_MS, error);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t slot = 0; slot < STORE_MAX_STATEMENTS; slot++)
        sqlite3_finalize(store->prepared[slot].statement);
    sqlite3_close(store->db);
    free(store->path);
    free(store);
}
