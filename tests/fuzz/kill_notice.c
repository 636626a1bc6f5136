/* A job's own output, which may be anything, is searched for its scheduler's last word. */
#include "sched/kill_notice.h"

#include <string.h>

#include "fuzz.h"

void fuzz_kill_notice(struct span input)
{
    static struct job job;
    job_clear(&job);
    TEXT_COPY(job.scheduler, "slurm");
    TEXT_COPY(job.job_id, "12");
    if (kill_notice_find(&job, input) != END_UNKNOWN)
        REQUIRE(memmem(input.start, input.length, "JOB 12 ", strlen("JOB 12 ")));
}
