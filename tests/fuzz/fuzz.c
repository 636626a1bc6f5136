/* libFuzzer's entry points. One program holds every target, and FUZZ_TARGET chooses one. */
#include "fuzz.h"

#include <string.h>

#include "model/job_column.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* Each has a folder of that name in seeds/. */
static const struct {
    const char *name;
    void (*run)(struct span input);
} targets[] = {
    {"tables", fuzz_tables},
    {"counters", fuzz_counters},
    {"process", fuzz_process},
    {"record", fuzz_record},
    {"parts", fuzz_parts},
    {"series", fuzz_series},
    {"config", fuzz_config},
    {"sacct", fuzz_sacct},
    {"sacct_json", fuzz_sacct},
    {"nextflow", fuzz_nextflow},
    {"snakemake", fuzz_snakemake},
    {"gridengine", fuzz_gridengine},
    {"htcondor", fuzz_htcondor},
    {"pbs", fuzz_pbs},
    {"cylc", fuzz_cylc},
    {"quantities", fuzz_quantities},
    {"text", fuzz_text},
    {"job_files", fuzz_job_files},
    {"inbox", fuzz_inbox},
    {"gpu_variables", fuzz_gpu_variables},
    {"amd_files", fuzz_amd_files},
    {"hostlist", fuzz_hostlist},
    {"kill_notice", fuzz_kill_notice},
    {"command_line", fuzz_command_line},
    {"meter", fuzz_meter},
};

static void (*chosen)(struct span input);

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

static void check_message(void *context, const char *message)
{
    (void)context;
    REQUIRE(strlen(message) > 0);
}

const struct warner fuzz_warner = {check_message, NULL};

bool span_is_inside(struct span part, struct span whole)
{
    return !part.length ||
           (part.start >= whole.start && part.start + part.length <= whole.start + whole.length);
}

void require_sound_job(const struct job *job)
{
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        enum cell_type type = job_column(column)->type;
        union cell cell = job_get(job, column);
        if (type == CELL_TEXT)
            REQUIRE(!cell.text || strlen(cell.text) < JOB_NAME_SIZE);
        else if (cell_type_is_real(type))
            REQUIRE(isnan(cell.real) || (isfinite(cell.real) && cell.real >= 0));
        else if (type != CELL_INSTANT_MS)
            REQUIRE(!is_known(cell.integer) || cell.integer >= 0);
    }
    REQUIRE(job->tags.length <= TAGS_MAX_BYTES);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");
    (void)argc;
    (void)argv;
    for (size_t i = 0; name && i < ARRAY_LENGTH(targets); i++) {
        if (strcmp(name, targets[i].name) == 0)
            chosen = targets[i].run;
    }
    REQUIRE(chosen);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    chosen((struct span){(const char *)bytes, length});
    return 0;
}
