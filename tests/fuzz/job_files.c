/* The fuzz target for the files in which HTCondor and Grid Engine describe a job. */
#include "fuzz.h"
#include "sched/gridengine_spool.h"
#include "sched/job_ad.h"

static bool is_limit(int64_t value)
{
    return !is_known(value) || value > 0;
}

void fuzz_job_files(struct span input)
{
    REQUIRE(span_is_inside(job_ad_text(input, "Cmd"), input));
    REQUIRE(is_limit(job_ad_time_limit_ms(input)));
    REQUIRE(is_limit(gridengine_memory_limit_bytes(input)));
    /* One input stands for both files, so that a seed can hold a pair that agree. */
    REQUIRE(is_limit(gridengine_time_limit_ms(input, input)));
}
