/* The finding of a busy job whose output has stopped. */
#include "analysis/findings/rules.h"

#include "analysis/job_facts.h"

enum {
    /* The monitor notes a program's first lines up to two looks late. */
    GAPS_TO_BE_REGULAR = 3
};

/* No later than its last regular output. Its silence was measured up to a look before its end. */
static int64_t output_ended_ms(const struct job *job)
{
    return MAX(job->output_ms, job->wall_ms - job->silent_ms - job_work_look_gap_ms(job->wall_ms));
}

/* As in `make; ./model`: what was busy in the silence had never been seen writing regularly. */
static bool quiet_program_took_over(const struct job *job, const struct part_list *parts)
{
    int64_t late_ms =
        output_ended_ms(job) -
        MIN(job->output_gap_ms, job->output_ms / 2 / GAPS_TO_BE_REGULAR) * GAPS_TO_BE_REGULAR;
    double late_cpu_ms = 0;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (part->kind == PART_PROGRAM && part->started_offset_ms.integer > late_ms)
            late_cpu_ms += (double)MAX(part->cpu_time_ms.integer, 0);
    }
    return late_cpu_ms > job->silent_cpus * (double)job->silent_ms / 2;
}

bool ended_in_silence(const struct rule_input *input)
{
    return job_ended_in_silence(input->job) && !quiet_program_took_over(input->job, input->parts);
}

bool find_silence(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    double least_ms = input->threshold * SECOND_MS;
    /* A banner at the start is no regular output. */
    if (!ended_in_silence(input) || (double)job->silent_ms < least_ms ||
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
