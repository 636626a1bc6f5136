/*
 * How the job ended. A scheduler kills the monitor right after the script, so what is known is
 * written first, and corrected if the monitor lives to learn more.
 */
#include "monitor/ending.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "monitor/adoption.h"
#include "sched/kill_notice.h"

enum {
    /* Whoever signals all of a job's processes has reached the script by then. */
    SIGNALLED_WAIT_MS = 250,
    OUTPUT_TAIL_BYTES = 16 * 1024,
};

static enum end_reason read_kill_notice(const struct plan *plan)
{
    char tail[OUTPUT_TAIL_BYTES];
    struct stat file;
    AUTO_CLOSE int fd =
        plan->stderr_path[0] ? file_open_regular_at(AT_FDCWD, plan->stderr_path) : -1;
    if (fd < 0 || fstat(fd, &file) < 0)
        return END_UNKNOWN;
    /* What was there at the start may be an earlier attempt's. */
    off_t from = MAX(file.st_size - (off_t)sizeof tail, plan->stderr_start_bytes);
    ssize_t length = pread(fd, tail, sizeof tail, from);
    return kill_notice_find(&plan->target.job, (struct span){tail, (size_t)MAX(length, 0)});
}

static void take_kill_notice(struct plan *plan)
{
    struct job *job = &plan->target.job;
    enum end_reason noticed = read_kill_notice(plan);
    if (noticed == END_UNKNOWN)
        return;
    job->end_reason = noticed;
    if (job->exit_status == 0)
        job->exit_status = UNKNOWN;
}

void ending_conclude(struct plan *plan, const struct lifetime *lifetime, enum end_reason reason)
{
    struct job *job = &plan->target.job;
    job->end_reason = reason;
    if (reason == END_PROCESS_EXIT && plan->watches_the_job) {
        job->exit_status = lifetime->exit_status;
        /* A batch system sends TERM only to end a job. systemd also sends it to what is left. */
        if (!is_known(job->exit_status) && lifetime->was_signalled && plan->is_batch_job)
            job->end_reason = END_SIGNAL;
    }
    if ((plan->missed_the_job || reason == END_IN_THE_WAY) && job->scope == SCOPE_JOB)
        job->scope = SCOPE_PARTIAL;
    take_kill_notice(plan);
}

bool ending_is_in_doubt(const struct plan *plan)
{
    enum end_reason reason = plan->target.job.end_reason;
    return plan->watches_the_job && ((reason == END_SIGNAL && plan->watched.pid) ||
                                     (reason == END_PROCESS_EXIT && plan->batch_script.pid));
}

/* A `stop` also counts as the end, since it waits for this process. */
static bool await_end(struct lifetime *lifetime, int64_t wait_ms)
{
    int64_t until_ms = clock_uptime_ms() + wait_ms;
    while (!lifetime->watched_ended && clock_uptime_ms() < until_ms) {
        if (lifetime_wait(lifetime, until_ms, &NO_WAKE_SOURCES) == WAKE_STOP)
            return true;
    }
    return lifetime->watched_ended;
}

/* The watched process was one command of the batch script. It stands for the job if it was last. */
static void settle_by_batch_script(struct plan *plan, struct lifetime *lifetime)
{
    struct job *job = &plan->target.job;
    /* Do not stay where the script may be waiting for this process. */
    bool may_wait = !adoption_is_by_job(plan->batch_script.pid, plan->batch_script.start_ticks);
    lifetime_watch(lifetime, &plan->batch_script);
    if (await_end(lifetime, may_wait ? MIN(job_coverage_slack_ms(job->wall_ms), MINUTE_MS) : 0)) {
        if (is_known(lifetime->exit_status))
            job->exit_status = lifetime->exit_status;
        return;
    }
    job->exit_status = UNKNOWN;
    if (job->scope == SCOPE_JOB)
        job->scope = SCOPE_PARTIAL;
}

void ending_settle(struct plan *plan, struct lifetime *lifetime)
{
    struct job *job = &plan->target.job;
    if (job->end_reason == END_PROCESS_EXIT)
        settle_by_batch_script(plan, lifetime);
    /* A script that is told to end may tidy up and exit with 0. That is no success. */
    else if (await_end(lifetime, SIGNALLED_WAIT_MS) && lifetime->exit_status > 0)
        job->exit_status = lifetime->exit_status;
    take_kill_notice(plan);
}
