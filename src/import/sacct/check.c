/* Figures that sacct prints, but that no job can have. Counters that wrap around cause most. */
#include "import/sacct/check.h"

#include "import/possible.h"
#include "import/sacct/job.h"

static const struct {
    const char *name;
    enum sacct_number number;
    bool is_memory, is_for_all_nodes;
} figures[] = {
    {"TotalCPU", SACCT_TOTAL_CPU},
    {"UserCPU", SACCT_USER_CPU},
    {"SystemCPU", SACCT_SYSTEM_CPU},
    {"AveCPU", SACCT_TASK_MEAN_CPU},
    {"TRESUsageInTot", SACCT_STEP_CPU},
    {"TRESUsageInTot", SACCT_STEP_RSS, true, true},
    {"MaxRSS", SACCT_TASK_MAX_RSS, true},
    {"AveRSS", SACCT_TASK_MEAN_RSS, true},
    {"ReqMem", SACCT_MEMORY_PER_NODE, true},
    {"ReqMem", SACCT_MEMORY_PER_CPU, true},
    {"ReqMem", SACCT_MEMORY_ASKED, true, true},
    {"AllocTRES", SACCT_MEMORY_GRANTED, true, true},
};

static int64_t either(const struct sacct_row *row, const struct sacct_row *job,
                      enum sacct_number number)
{
    return job ? MAX(row->numbers[number], job->numbers[number]) : row->numbers[number];
}

void sacct_forget_impossible(struct sacct_row *row, const struct sacct_row *job,
                             struct problems *problems, int64_t line)
{
    int64_t wall_ms = MAX(sacct_wall_ms(row), job ? sacct_wall_ms(job) : UNKNOWN);
    int64_t cpus = MAX(either(row, job, SACCT_CPUS), either(row, job, SACCT_CPUS_ASKED));
    int64_t nodes = either(row, job, SACCT_NODES);
    int64_t most_nodes = nodes > 0 ? nodes : cpus > 0 ? cpus : 1024;
    for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
        int64_t *value = &row->numbers[figures[i].number];
        if (*value <= 0 ||
            (figures[i].is_memory
                 ? memory_is_possible(figures[i].is_for_all_nodes ? *value / most_nodes : *value)
                 : cpu_time_is_possible(*value, wall_ms, cpus, nodes)))
            continue;
        problems_add(problems, line, "%s of %s is impossible for this job; it stays unknown",
                     figures[i].name,
                     (figures[i].is_memory ? format_bytes : format_duration)(*value).text);
        *value = UNKNOWN;
        row->unreadable |= NUMBER_BIT(figures[i].number);
    }
}
