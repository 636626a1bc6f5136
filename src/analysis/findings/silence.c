/* The finding of a busy job whose output has stopped. */
#include "analysis/findings/rules.h"

#include "analysis/job_facts.h"

bool find_silence(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    double least_ms = input->threshold * SECOND_MS;
    /* A banner at the start is no regular output. */
    if (!job_ended_in_silence(job) || (double)job->silent_ms < least_ms ||
        (double)job->output_ms < least_ms / 10)
        return false;
    bool is_running = job->state == STATE_RUNNING;
    EVIDENCE("It %s: it wrote output regularly for %s, at least every %s, and then "
             "nothing for %s, while it kept %.1f CPU%s busy%s.",
             is_running ? "is probably stuck" : "probably hung",
             format_duration(job->output_ms).text, format_duration(job->output_gap_ms).text,
             format_duration(job->silent_ms).text, job->silent_cpus,
             job->silent_cpus < 1.05 && job->silent_cpus >= 0.95 ? "" : "s",
             job->nodes_seen > 1 ? " on one node" : "");
    REMEDY("MPI ranks that wait for each other look like this, and so does an endless loop. Its "
           "last lines of output say where it was, and `gdb -p PID -batch -ex bt` where %s. More "
           "time will not help a deadlock.",
           is_running ? "it is" : "it is in the next run");
    return true;
}
