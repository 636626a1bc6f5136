/* Findings about what ended or stopped a job. */
#include "analysis/findings/rules.h"

#include <inttypes.h>
#include <signal.h>

#include "analysis/job_facts.h"

/* This counts as at the limit: the rest is kernel memory, and growth since the last poll. */
static const double AT_LIMIT_SHARE = 0.9;

static bool died_of(const struct job *job, int signal_number)
{
    return job->exit_status == 128 + signal_number;
}

static bool ended_at_memory_limit(const struct job *job, const struct series *series)
{
    int64_t last_bytes = UNKNOWN;
    for (size_t i = series->count > 2 ? series->count - 2 : 0; i < series->count; i++)
        last_bytes = MAX(last_bytes, sample_get(&series->points[i].sample, METRIC_RSS));
    return reaches_share(last_bytes, AT_LIMIT_SHARE, job_kill_limit_bytes(job));
}

/* No kill was counted, because the kernel has no counter or the monitor died first. */
static bool suspect_oom(const struct job *job, const struct series *series, struct finding *finding)
{
    bool monitor_died =
        job->end_reason == END_SILENCE && (!is_known(job->exit_status) || died_of(job, SIGKILL));
    bool killed_unseen = job->state == STATE_FAILED && died_of(job, SIGKILL) &&
                         !is_known(job->totals[METRIC_OOM_KILLS]);
    if (!(monitor_died || killed_unseen) || !ended_at_memory_limit(job, series))
        return false;
    EVIDENCE("It probably ran out of memory: it was at its limit of %s when %s, after %s.",
             format_bytes(job_kill_limit_bytes(job)).text,
             monitor_died ? "the monitor fell silent" : "it was killed",
             format_duration(job->wall_ms).text);
    REMEDY("Ask for more memory. Files in /dev/shm or a tmpfs count against the limit too.");
    return true;
}

static void explain_oom_limit(const struct job *job, struct finding *finding)
{
    struct label limit = format_bytes(job_kill_limit_bytes(job));
    bool has_limit = job_kill_limit_bytes(job) > 0;
    if (job->oom_limit == OOM_LIMIT_ABOVE) {
        EVIDENCE(" What ran out was a ceiling above the job, or the machine's memory");
        if (has_limit &&
            !reaches_share(job->max_rss_bytes, AT_LIMIT_SHARE, job_kill_limit_bytes(job)))
            EVIDENCE(", not its limit of %s", limit.text);
        EVIDENCE(".");
        REMEDY("A higher limit for this job alone will not help. Run less beside it, use a larger "
               "machine, or ask the administrator about the shared limit.");
    } else if (job->oom_limit == OOM_LIMIT_INNER) {
        EVIDENCE(" What ran out was a limit inside the job, such as a step's");
        EVIDENCE(has_limit ? ", not the job's %s." : ".", limit.text);
        REMEDY(
            "Give that step more of the job's memory (srun --mem), and the job more if need be.");
    } else {
        if (has_limit)
            EVIDENCE(job->oom_limit == OOM_LIMIT_JOB ? " It reached its own limit of %s."
                                                     : " Its limit was %s.",
                     limit.text);
        REMEDY("Ask for more memory: how much it needs is unknown, so try twice as much, then see "
               "`jobmon suggest`.");
    }
}

bool find_oom(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    int64_t kills = job->totals[METRIC_OOM_KILLS];
    if (job->scope == SCOPE_SHARED) {
        if (job->state != STATE_OOM)
            return false;
        EVIDENCE("It failed, and a process in the cgroup that it shares with others was killed for "
                 "lack of memory. That may not have been one of its own.");
        REMEDY("The kernel's log (dmesg) names the victim. Give the job a cgroup of its own to "
               "measure it alone.");
        return true;
    }
    if (kills <= 0 && job->state != STATE_OOM)
        return suspect_oom(job, input->series, finding);

    explain_oom_kills(input, finding);
    explain_oom_limit(job, finding);
    if (is_known(job->max_rss_bytes))
        EVIDENCE(" Its peak was %s%s.", format_bytes(job->max_rss_bytes).text,
                 source_is_batch_system(job->memory_source) ? " by the scheduler's accounting"
                                                            : "");
    if (job->end_reason == END_SILENCE)
        EVIDENCE(" The monitor died too, so the record ends there.");
    if (job->state == STATE_SUCCEEDED) {
        finding->is_failure = false;
        EVIDENCE(" The job still exited with status 0: check that its results are whole.");
    }
    return true;
}

bool find_timeout(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    if (!job_ran_out_of_time(job))
        return false;
    EVIDENCE(job->state == STATE_TIMEOUT ? "It ran out of time" : "It probably ran out of time");
    if (is_known(job->wall_ms))
        EVIDENCE(", after %s", format_duration(job->wall_ms).text);
    if (job->time_limit_ms > 0)
        EVIDENCE(" against a limit of %s", format_duration(job->time_limit_ms).text);
    EVIDENCE(".");
    if (reaches_share(job->stalled_ms, 0.25, job->wall_ms))
        REMEDY("It was stalled for %s of that. Find out why before asking for more time.",
               format_duration(job->stalled_ms).text);
    else if (ended_in_silence(input) && reaches_share(job->silent_ms, 0.25, job->wall_ms))
        REMEDY(
            "It wrote nothing for the last %s of that. Find out why before asking for more time.",
            format_duration(job->silent_ms).text);
    else
        REMEDY("Ask for more time, or have it save checkpoints and go on in another job.");
    return true;
}

static const char *ending_signal_name(const struct job *job)
{
    static const char *const names[] = {
        [SIGHUP] = "HUP", [SIGINT] = "INT", [SIGKILL] = "KILL", [SIGTERM] = "TERM"};
    bool is_listed = job->exit_status > 128 && job->exit_status - 128 < (int)ARRAY_LENGTH(names);
    return is_listed ? names[job->exit_status - 128] : NULL;
}

bool find_cancelled(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    const char *signal_name = ending_signal_name(job);
    if (job->state == STATE_CANCELLED && job->end_reason == END_RUN_KILLED)
        EVIDENCE("`jobmon run` was killed before its command had ended");
    else if (job->state == STATE_CANCELLED)
        EVIDENCE("It was cancelled");
    else if (job->state == STATE_FAILED && signal_name)
        EVIDENCE("It was probably cancelled: it died of SIG%s", signal_name);
    else if (job->state == STATE_ENDED && job->end_reason == END_SIGNAL)
        EVIDENCE("It was probably cancelled: its monitor was sent TERM, INT or HUP while it ran");
    else
        return false;
    if (is_known(job->wall_ms))
        EVIDENCE(", after %s", format_duration(job->wall_ms).text);
    EVIDENCE(". Its figures cover only the part that ran.");
    REMEDY("If nobody meant to stop it, look in the scheduler's log for preemption or a drained "
           "node.");
    return true;
}

bool find_lost(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    if (job->state != STATE_LOST)
        return false;
    if (job->end_reason == END_FAILED_POLLS) {
        EVIDENCE("The monitor gave up at the third failed poll in a row");
        REMEDY("The log in the job folder has the cause. Run `jobmon doctor` in such a job.");
    } else if (job->end_reason == END_SILENCE) {
        EVIDENCE("The monitor fell silent without a last sample");
        REMEDY("It was killed, its node failed, or it could not write to the spool. Ask the "
               "scheduler how the job ended: `jobmon load --from sacct` fills that in.");
    } else {
        EVIDENCE("The job was lost without a result");
        REMEDY("Look in the scheduler's log for a failed node, and run it again.");
    }
    if (is_known(job->wall_ms))
        EVIDENCE(", after %s", format_duration(job->wall_ms).text);
    EVIDENCE(". What the job did later is unknown, so its figures are lower bounds.");
    return true;
}

bool find_stall(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    if (job->stalls <= 0 && job->stalled_ms <= 0)
        return false;
    bool to_end = job_stalled_to_end(job);
    bool is_now = to_end && job->state == STATE_RUNNING;
    if (job->stall_cause == STALL_PROGRESS_FILE)
        EVIDENCE(is_now ? "Its progress file has not changed" : "Its progress file did not change");
    else if (job->stall_cause == STALL_GPU_SPINNING)
        EVIDENCE("Its GPUs %s fully busy at idle power", is_now ? "have been" : "were");
    else
        EVIDENCE("It %s next to no CPU and I/O", is_now ? "has used" : "used");
    int64_t length_ms = job->last_stall_ms > 0 ? job->last_stall_ms : job->stalled_ms;
    EVIDENCE(" for %s", length_ms > 0 ? format_duration(length_ms).text : "a while");
    if (is_known(job->last_stall_offset_ms))
        EVIDENCE(", from %s after its start%s", format_duration(job->last_stall_offset_ms).text,
                 is_now   ? " until now"
                 : to_end ? " until it ended"
                          : ", and then went on");
    EVIDENCE(".");
    if (job->stall_cause == STALL_GPU_SPINNING)
        EVIDENCE(" That looks like a hung collective, in which GPUs wait for each other.");
    if (job->stalls > 1 && job->stalled_ms > 0)
        EVIDENCE(" It stalled %" PRId64 " times, for %s in all.", job->stalls,
                 format_duration(job->stalled_ms).text);
    finding->is_failure = to_end && job->state != STATE_SUCCEEDED;
    if (!to_end && job->state == STATE_RUNNING)
        finding->title = "stalled earlier";
    if (job->stall_cause == STALL_GPU_SPINNING)
        REMEDY("Look for a rank that died, or that skipped a collective which the others entered. "
               "NCCL_DEBUG=INFO logs the connections, and the snapshot in `jobmon show` says what "
               "each thread was waiting on.");
    else
        REMEDY(
            "The snapshot in `jobmon show` says what each thread was waiting on, and on_stall can "
            "take a stack dump. If such pauses are normal for this job, raise stall_after.");
    return true;
}
