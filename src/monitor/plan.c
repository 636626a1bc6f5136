/* Works a request out into a plan. */
#include "monitor/plan.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "base/host.h"
#include "proc/identity.h"
#include "spool/naming.h"

/* The monitor leaves the job's working directory, so as not to keep its file system busy. */
static int make_absolute(char path[PATH_MAX], const char *given, struct error *error)
{
    char directory[PATH_MAX] = "";
    if (given[0] != '/' && !getcwd(directory, sizeof directory))
        return error_system(error, errno, "cannot find the working directory, for %s", given);
    if (!text_format(path, PATH_MAX, "%s%s%s", directory, given[0] == '/' ? "" : "/", given))
        return error_system(error, ENAMETOOLONG, "%.200s", given);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    return 0;
}

/* AT_RANDOM needs no system call, but forks share it. So the pid and the time are mixed in. */
static void make_source_id(struct job *job)
{
    const int64_t parts[] = {getpid(), clock_realtime_ms(), clock_own_cpu_us()};
    const unsigned char *random =
        (const unsigned char *)getauxval(AT_RANDOM); // NOLINT(*-int-to-ptr)
    uint64_t seed = hash_bytes(HASH_START, parts, sizeof parts);
    TEXT_FORMAT(job->source_id, "%016" PRIx64, hash_bytes(seed, random, random ? 16 : 0));
}

static int64_t start_ticks_of(pid_t pid)
{
    struct process process;
    int result = identity_read_process(pid, &process);
    if (result == -ESRCH)
        return UNKNOWN;
    return result == 0 ? process.start_ticks : 0;
}

static int place_in_spool(const struct monitor_request *request, pid_t watched, struct plan *plan,
                          char path[PATH_MAX], struct error *error)
{
    char spool[PATH_MAX];
    char scheduler_id[JOB_TEXT_SIZE];
    char host[JOB_TEXT_SIZE];
    int result = spool_own_dir(request->spool_dir, spool, error);
    if (result < 0)
        return result;
    target_job_id(request->target.sysroot, scheduler_id);
    uint64_t process_hash = identity_hash(plan->status.boot, watched, start_ticks_of(watched));
    host_name(host, sizeof host);
    /* Invert the hash for `run`, so that a `stop` inside its command does not find it. */
    struct spool_name name = {scheduler_id, host, plan->is_run ? ~process_hash : process_hash};
    if (!spool_folder_path(spool, &name, path))
        return error_system(error, ENAMETOOLONG, "spool_dir");
    return 0;
}

static int place_folder(const struct monitor_request *request, struct plan *plan,
                        struct error *error)
{
    char path[PATH_MAX];
    const struct job *job = &plan->target.job;
    pid_t watched = request->target.watched;
    int result = 0;
    plan->place.is_in_spool = !request->dir;
    if (!request->dir)
        result =
            place_in_spool(request, watched ? watched : request->target.caller, plan, path, error);
    else if (!text_expand(path, sizeof path, request->dir, "jh",
                          (const char *const[]){job->job_id, job->host}))
        result = error_system(error, ENAMETOOLONG, "--dir");
    return result < 0 ? result : make_absolute(plan->place.path, path, error);
}

int plan_make(const struct monitor_request *request, struct plan *plan, const struct warner *warner,
              struct error *error)
{
    pid_t watched = request->target.watched;
    memset(plan, 0, sizeof *plan);
    plan->layout = plan_layout();
    plan->interval_ms = request->interval_ms;
    plan->stall_after_ms = request->stall_after_ms;
    plan->on_stall_timeout_ms = MIN(request->on_stall_timeout_ms, DAY_MS);
    plan->stall_command_lines = request->stall_command_lines;
    plan->is_run = request->target.is_run;
    plan->watched_start_ticks = watched ? start_ticks_of(watched) : UNKNOWN;
    plan->ends_with_cgroup = request->target.cgroup != NULL;
    plan->link_fd = -1;
    if (request->on_stall && !TEXT_COPY(plan->on_stall, request->on_stall)) {
        warner_say(warner, "on_stall is longer than %d bytes, and will not run",
                   ON_STALL_MAX_BYTES - 1);
        plan->on_stall[0] = '\0';
    }

    monitor_status_clear(&plan->status);
    plan->status.boot = identity_of_boot();
    plan->status.pid_namespace = identity_of_pid_namespace();
    plan->status.pid = getpid();
    plan->status.start_ticks = start_ticks_of(getpid());
    plan->status.watched_pid = watched;

    int result = target_find(&request->target, &plan->target, warner, error);
    if (result < 0)
        return result;
    make_source_id(&plan->target.job);
    struct process task;
    if (plan->target.is_for_all_tasks && identity_read_process(watched, &task) == 0)
        plan->tasks_parent = task.parent;
    if (request->progress_file &&
        (result = make_absolute(plan->progress_file, request->progress_file, error)) < 0)
        return result;
    return place_folder(request, plan, error);
}
