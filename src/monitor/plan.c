/* Works a request out into a plan. */
#include "monitor/plan.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/host.h"
#include "proc/identity.h"
#include "proc/lineage.h"
#include "sched/kill_notice.h"
#include "sched/scheduler.h"
#include "spool/attempts.h"
#include "spool/naming.h"
#include "target/survey.h"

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

/* Grid Engine says only that a job ran before. A workflow engine has a count of its own. */
static void number_rerun(const char *spool, struct job *job)
{
    const struct scheduler *scheduler = scheduler_named(job->scheduler);
    if (scheduler->attempt_start_ms && job->attempt > 1 && !job->workflow_task[0])
        spool_count_attempts(spool, scheduler->attempt_start_ms(), job);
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
    number_rerun(spool, &plan->target.job);
    target_job_id(request->target.sysroot, request->target.caller, scheduler_id);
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
    int result = 0;
    plan->place.is_in_spool = !request->dir;
    if (!request->dir)
        result =
            place_in_spool(request, request_first_process(&request->target), plan, path, error);
    else if (!text_expand(path, sizeof path, request->dir, "jh",
                          (const char *const[]){job->job_id, job->host}))
        result = error_system(error, ENAMETOOLONG, "--dir");
    return result < 0 ? result : make_absolute(plan->place.path, path, error);
}

/* A row that bears a batch job's id stands for that job's whole script. */
static void find_batch_script(const struct monitor_request *request, struct plan *plan)
{
    const struct target_request *asked = &request->target;
    if (!plan->is_batch_job || plan->is_run || plan->target.members_fd < 0 ||
        plan->target.job.watched || !asked->watched || asked->job_id || asked->cgroup ||
        asked->sysroot)
        return;
    pid_t script = lineage_outermost(asked->watched);
    if (script != asked->watched)
        process_handle_open(&plan->batch_script, script);
}

static void find_stderr_file(struct plan *plan)
{
    char link[32];
    struct stat file;
    TEXT_FORMAT(link, "/proc/%d/fd/2",
                plan->batch_script.pid ? plan->batch_script.pid : plan->watched.pid);
    if (kill_notice_is_expected(&plan->target.job) && !plan->target.job.watched &&
        stat(link, &file) == 0 && S_ISREG(file.st_mode) &&
        readlink(link, plan->stderr_path, sizeof plan->stderr_path - 1) > 0)
        plan->stderr_start_bytes = file.st_size;
}

static void count_child(void *count, const struct process *child)
{
    (void)child;
    ++*(size_t *)count;
}

static bool add_outer_job(const struct monitor_request *request, const struct process *inner,
                          struct plan *plan)
{
    struct outer_job *outer = &plan->outers[plan->outer_count];
    const struct job *job = &plan->target.job;
    struct target_request asked = request->target;
    struct error unused;
    char path[PATH_MAX];
    asked.watched = asked.caller = inner->parent;
    outer->spool_path[0] = '\0';
    if (!request->dir && (place_in_spool(request, inner->parent, plan, path, &unused) < 0 ||
                          make_absolute(outer->spool_path, path, &unused) < 0))
        return false;
    if (target_find(&asked, &outer->target, NULL, &unused) < 0)
        return false;
    process_handle_open(&outer->watched, inner->parent);
    size_t children = 0;
    lineage_each_child(inner->pid, count_child, &children);
    outer->wraps_a_subshell = inner->has_not_executed;
    outer->wraps_a_pipeline = children > 1;
    TEXT_COPY(outer->target.job.source_id, job->source_id);
    TEXT_COPY(outer->target.job.job_id, job->job_id);
    plan->outer_count++;
    return true;
}

/* The polling program cannot find a job, so each one that it may come to watch is found now. */
static void find_outer_jobs(const struct monitor_request *request, struct plan *plan)
{
    struct process inner = {.parent = request->target.watched};
    bool is_below_script = plan->batch_script.pid != 0;
    while (plan->outer_count < MAX_OUTER_JOBS && identity_read_process(inner.parent, &inner) == 0) {
        is_below_script &= inner.pid != plan->batch_script.pid;
        bool may_be_wrapper =
            is_below_script || inner.has_not_executed || lineage_only_runs_start(inner.pid);
        if (!may_be_wrapper || inner.parent <= 0 || !add_outer_job(request, &inner, plan))
            return;
    }
}

int plan_make(const struct monitor_request *request, struct plan *plan, const struct warner *warner,
              struct error *error)
{
    pid_t watched = request->target.watched;
    memset(plan, 0, offsetof(struct plan, outers));
    plan->layout = plan_layout();
    plan->interval_ms = request->interval_ms;
    plan->stall_after_ms = request->stall_after_ms;
    plan->on_stall_timeout_ms = MIN(request->on_stall_timeout_ms, DAY_MS);
    plan->stall_command_lines = request->stall_command_lines;
    plan->is_run = request->target.is_run;
    plan->starter = request->starter;
    plan->batch_script = NO_PROCESS;
    process_handle_open(&plan->watched, watched);
    plan->job_pid = request_first_process(&request->target);
    plan->job_start_ticks =
        watched ? plan->watched.start_ticks : start_ticks_of(request->target.caller);
    /* A `jobmon start &` whose script has already ended is told to watch itself. */
    plan->missed_the_job = watched && !plan->is_run &&
                           (watched == request->starter || !is_known(plan->watched.start_ticks));
    plan->ends_with_cgroup = request->target.cgroup != NULL;
    plan->link_fd = -1;
    plan->summary = (struct summary_handover){-1, -1};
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
    plan->is_batch_job = scheduler_is_batch(scheduler_named(plan->target.job.scheduler));
    if (plan->is_batch_job && !plan->is_run)
        plan->job_inbox = inbox_of_job(&plan->target.job, request->spool_dir);
    /* A step's task has a status of its own, and so has whoever watches a cgroup from outside. */
    plan->watches_the_job =
        !plan->is_run && !plan->target.job.watched && !plan->missed_the_job &&
        (!request->target.cgroup || plan->target.monitor_is_inside || request->watched_is_named);
    find_batch_script(request, plan);
    find_stderr_file(plan);
    gpu_plan_make(&plan->gpu, request, &plan->target);
    if (plan->target.has_whole_node)
        meters_open(&plan->meters, request->target.sysroot, NULL);
    if (request->starter && !request->watched_is_named && !plan->missed_the_job)
        find_outer_jobs(request, plan);
    struct process task;
    if (plan->target.is_for_all_tasks && identity_read_process(watched, &task) == 0)
        plan->tasks_parent = task.parent;
    if (request->progress_file &&
        (result = make_absolute(plan->progress_file, request->progress_file, error)) < 0)
        return result;
    return place_folder(request, plan, error);
}
