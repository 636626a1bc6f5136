/* Finds the folders that `stop` means: by --dir, by the watched process, or by the job's id. */
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/host.h"
#include "control/stop.h"
#include "proc/identity.h"
#include "spool/naming.h"
#include "spool/outcome.h"
#include "spool/record.h"
#include "target/target.h"

enum {
    STARTING_STEP_MS = 20
};

struct search {
    const struct stop_request *request;
    int64_t boot;
    char spool[PATH_MAX]; /* or a pattern for --dir */
    char scheduler_id[JOB_TEXT_SIZE];
    char host[JOB_TEXT_SIZE];
    const char *job_id; /* "" if there is none to go by */
    struct folder_list *running;
    /* If none is running, the status goes to the one that ended last. */
    char ended[PATH_MAX];
    int64_t ended_ms;
    bool ended_has_status;
};

void folder_list_free(struct folder_list *folders)
{
    while (folders->count)
        free(folders->paths[--folders->count]);
}

static int add_folder(struct folder_list *folders, const char *path)
{
    if (folders->count == STOP_MAX_FOLDERS)
        return 0;
    folders->paths[folders->count] = strdup(path);
    if (!folders->paths[folders->count])
        return -ENOMEM;
    folders->count++;
    return 0;
}

/* Notes a folder if it is the job's. -ENOENT if there is no such folder. */
static int consider(struct search *search, const char *path, const char *wanted_id,
                    pid_t wanted_pid)
{
    struct job job;
    struct monitor_status status;
    struct error unused;
    AUTO_CLOSE int dir_fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (dir_fd < 0)
        return -ENOENT;
    if (record_read(dir_fd, &job, &status, &unused) < 0 ||
        (wanted_pid && (status.watched_pid != wanted_pid || status.boot != search->boot)) ||
        (wanted_id && (strcmp(job.job_id, wanted_id) != 0 || job.step[0])))
        return 0;
    /* A killed monitor leaves its record unfinished, so check that it is alive too. */
    bool is_running =
        job.end_reason == END_UNKNOWN &&
        identity_is_alive((pid_t)MIN(MAX(status.pid, 1), INT_MAX), status.start_ticks);
    if (is_running)
        return add_folder(search->running, path);
    if (status.updated_ms >= search->ended_ms) {
        search->ended_ms = status.updated_ms;
        struct outcome outcome;
        TEXT_COPY(search->ended, path);
        search->ended_has_status =
            outcome_read(dir_fd, &outcome, &unused) == 0 && is_known(outcome.exit_status);
    }
    return 0;
}

static bool has_found(const struct search *search)
{
    return search->running->count || search->ended[0];
}

static int search_by_process_hash(struct search *search, const struct process *watched)
{
    uint64_t process_hash = identity_hash(search->boot, watched->pid, watched->start_ticks);
    char path[PATH_MAX];
    struct spool_name name = {search->scheduler_id, search->host, process_hash};
    if (!spool_folder_path(search->spool, &name, path))
        return 0;
    size_t length = strlen(path);
    int result = consider(search, path, search->request->job_id, 0);
    for (int number = 2; result == 0; number++) {
        text_format(path + length, sizeof path - length, ".%d", number);
        result =
            strlen(path) > length ? consider(search, path, search->request->job_id, 0) : -ENOENT;
    }
    return result == -ENOENT ? 0 : result;
}

/* Tries each ancestor, the nearest first, until one has a folder. */
static int search_ancestors(struct search *search,
                            int (*try)(struct search *, const struct process *))
{
    struct process process = {.parent = search->request->caller};
    int result = 0;
    search->ended[0] = '\0';
    search->ended_ms = UNKNOWN;
    for (int depth = 0; depth < MAX_ANCESTORS && result == 0 && !has_found(search); depth++) {
        if (process.parent <= 0 || identity_read_process(process.parent, &process) < 0)
            break;
        result = try(search, &process);
    }
    return result;
}

/* `stop` cannot know a generated id, so the %j in --dir matches any. */
static int search_by_pattern(struct search *search, const struct process *watched)
{
    glob_t folders;
    int result = glob(search->spool, GLOB_NOSORT, NULL, &folders) == GLOB_NOSPACE ? -ENOMEM : 0;
    for (size_t i = 0; result != -ENOMEM && i < folders.gl_pathc; i++)
        result = consider(search, folders.gl_pathv[i], NULL, watched->pid);
    globfree(&folders);
    return result == -ENOMEM ? result : 0;
}

static int search_by_id(struct search *search)
{
    /* An id from --job-id is in no folder's name, so each record of this host has to be read. */
    const struct spool_name by_scheduler = {search->job_id, search->host, 0};
    const struct spool_name by_host = {search->scheduler_id, search->host, 0};
    AUTO_CLOSEDIR DIR *listing = search->job_id[0] ? opendir(search->spool) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if ((spool_name_matches(entry->d_name, &by_scheduler) ||
             spool_name_matches(entry->d_name, &by_host)) &&
            TEXT_FORMAT(path, "%s/%s", search->spool, entry->d_name) &&
            consider(search, path, search->job_id, 0) == -ENOMEM)
            return -ENOMEM;
    }
    return 0;
}

/* Wait if no folder was found, or only one that has its status: `jobmon start &` may be slow. */
static bool is_worth_waiting(const struct search *search)
{
    return !search->running->count && !search->request->never_waits &&
           (!search->ended[0] ||
            (search->ended_has_status && is_known(search->request->exit_status)));
}

static int search_folders(struct search *search,
                          int (*try)(struct search *, const struct process *), struct error *error)
{
    int64_t give_up_ms = clock_uptime_ms() + STARTING_WAIT_MS;
    int result = search_ancestors(search, try);
    bool is_by_id = false;
    if (result == 0 && !has_found(search)) {
        result = search_by_id(search);
        is_by_id = has_found(search);
    }
    while (result == 0 && !is_by_id && is_worth_waiting(search) && clock_uptime_ms() < give_up_ms) {
        poll(NULL, 0, STARTING_STEP_MS);
        result = search_ancestors(search, try);
    }
    if (result == 0 && !has_found(search))
        return error_set(error, ENOENT, "this job has no folder in %.600s; was 'jobmon start' run?",
                         search->spool);
    if (result == 0 && !search->running->count)
        result = add_folder(search->running, search->ended);
    return result < 0 ? error_no_memory(error) : 0;
}

/* For glob(), with nothing special in it but the `%j`. */
static bool expand_to_pattern(struct search *search, const char *dir)
{
    char escaped[2][2 * PATH_MAX];
    const char *const texts[] = {dir, search->host};
    if (strlen(dir) >= PATH_MAX)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        char *at = escaped[i];
        for (const char *text = texts[i]; *text; *at++ = *text++) {
            if (strchr("*?[\\", *text))
                *at++ = '\\';
        }
        *at = '\0';
    }
    return text_expand(search->spool, sizeof search->spool, escaped[0], "jh",
                       (const char *const[]){"*", escaped[1]});
}

int stop_find_folders(const struct stop_request *request, struct folder_list *folders,
                      struct error *error)
{
    struct search search = {.request = request, .boot = identity_of_boot(), .running = folders};
    folders->count = 0;
    target_job_id(request->sysroot, request->caller, search.scheduler_id);
    search.job_id = request->job_id ? request->job_id : search.scheduler_id;
    if (!request->dir) {
        host_name(search.host, sizeof search.host);
        int result = spool_own_dir(request->spool_dir, search.spool, error);
        return result < 0 ? result : search_folders(&search, search_by_process_hash, error);
    }
    target_host(request->sysroot, search.host);
    bool is_pattern = strstr(request->dir, "%j") && !search.job_id[0];
    const char *const values[] = {search.job_id, search.host};
    if (is_pattern ? !expand_to_pattern(&search, request->dir)
                   : !text_expand(search.spool, sizeof search.spool, request->dir, "jh", values))
        return error_system(error, ENAMETOOLONG, "--dir");
    if (is_pattern)
        return search_folders(&search, search_by_pattern, error);
    return add_folder(folders, search.spool) < 0 ? error_no_memory(error) : 0;
}
