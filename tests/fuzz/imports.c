/* Fuzz targets for the schedulers' histories. */
#include <string.h>

#include "fuzz.h"
#include "import/cylc/profile.h"
#include "import/readers.h"
#include "import/sacct/sacct.h"
#include "import/sacct/steps.h"

static int take_job(void *context, const struct job *job, struct error *error)
{
    const struct part_list *steps = context;
    (void)error;
    require_sound_job(job);
    REQUIRE(steps->count <= SACCT_NAMED_STEPS + 1);
    for (size_t i = 0; i < steps->count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++)
            REQUIRE(strcmp(steps->items[i].name, steps->items[earlier].name) != 0);
    }
    REQUIRE(job->job_id[0]);
    return 0;
}

static void read_history(input_reader *read, struct span input)
{
    struct error error = {""};
    __attribute__((cleanup(parts_free))) struct part_list steps = {0};
    const struct job_sink sink = {take_job, &steps, &steps};
    if (input_read(&(struct input){{.memory = input}, {"input", &fuzz_warner}, &sink}, read,
                   &error) < 0)
        REQUIRE(strncmp(error.text, "input", strlen("input")) == 0);
}

void fuzz_sacct(struct span input)
{
    read_history(sacct_read, input);
}

void fuzz_nextflow(struct span input)
{
    read_history(nextflow_read, input);
}

void fuzz_snakemake(struct span input)
{
    read_history(snakemake_read, input);
}

void fuzz_gridengine(struct span input)
{
    read_history(gridengine_read, input);
}

void fuzz_htcondor(struct span input)
{
    read_history(htcondor_read, input);
}

void fuzz_pbs(struct span input)
{
    read_history(pbs_read, input);
}

void fuzz_cylc(struct span input)
{
    static struct job job, again;
    char message[CYLC_PROFILE_SIZE];
    struct error error;
    job_clear(&job);
    job_clear(&again);
    cylc_profile_parse(input, &job, &error);
    require_sound_job(&job);
    if (!cylc_profile_format(&job, message))
        return;
    REQUIRE(cylc_profile_parse(span_of(message), &again, &error) == 0);
    REQUIRE(again.max_rss_bytes == job.max_rss_bytes);
    REQUIRE(again.totals[METRIC_CPU] == job.totals[METRIC_CPU]);
    REQUIRE(again.memory_limit_bytes == job.memory_limit_bytes);
}
