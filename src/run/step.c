/* Tells the monitors around a `run` what its command used. */
#include "run/step.h"

#include "control/enclosing.h"
#include "sched/scheduler.h"

void run_report_step(const struct monitor_request *request, const struct job *job, int64_t ended_ms)
{
    /* With these, its figures are those of something else than the command. */
    const struct target_request *target = &request->target;
    if (target->cgroup || target->sysroot || target->source == CHOOSE_CGROUP)
        return;
    struct inbox_message step = {
        .subject = INBOX_STEP,
        .is_partial = job->scope != SCOPE_JOB,
        .at_ms = ended_ms,
        .wall_ms = job->wall_ms,
        .cpu_ms = job->totals[METRIC_CPU],
        .max_rss_bytes = job->max_rss_bytes,
        .oom_kills = job->totals[METRIC_OOM_KILLS],
    };
    part_name_shorten(step.name, job->name[0] ? job->name : PART_OTHER);
    struct monitor_calls calls = {0};
    /* After `exec jobmon run`, this very process is the one that is watched. */
    monitor_calls_add_enclosing(&calls, getpid());
    if (job->step[0] && scheduler_is_batch(scheduler_named(job->scheduler)))
        monitor_calls_add(&calls, inbox_of_job(job, request->spool_dir), 0);
    for (size_t i = 0; i < calls.count; i++)
        inbox_send(calls.items[i].fd, &step);
    monitor_calls_close(&calls);
}
