/* jobmon show: the charts, and what ran under them. */
#include "cli/commands/show/show.h"
#include "render/chart.h"
#include "render/lanes.h"

static int print_lanes(const struct terminal *terminal, const struct job_detail *detail,
                       const struct shown_parts *parts, const struct stack *stack,
                       enum metric metric)
{
    AUTO_MARKS struct marks programs = {0};
    AUTO_MARKS struct marks phases = {0};
    AUTO_MARKS struct marks steps = {0};
    if (marks_of_stack(&programs, stack, &detail->series, metric) < 0 ||
        (parts->tables[PART_PHASE].grid.count && marks_of_parts(&phases, detail, PART_PHASE) < 0) ||
        (parts->tables[PART_STEP].grid.count && marks_of_parts(&steps, detail, PART_STEP) < 0))
        return -ENOMEM;
    lanes_print(terminal, metric == METRIC_CPU ? "busiest" : "largest", &programs, &detail->series,
                stdout);
    lanes_print(terminal, "phase", &phases, &detail->series, stdout);
    lanes_print(terminal, "step", &steps, &detail->series, stdout);
    return 0;
}

static double limit_of(int64_t amount)
{
    return amount > 0 ? (double)amount : NAN;
}

static void print_gpus_and_power(const struct terminal *terminal, const struct job_detail *detail)
{
    const struct job *job = &detail->job;
    const struct chart charts[] = {
        {"GPUs in use", METRIC_GPU_BUSY, limit_of(job->gpus), "granted", 4},
        {job->gpus == 1 ? "GPU memory" : "Memory of the fullest GPU", METRIC_GPU_MEMORY,
         limit_of(job->gpu_memory_limit_bytes), "limit", 4},
        {"GPU power in watts", METRIC_GPU_ENERGY, NAN, NULL, 4},
        {"Node power in watts", METRIC_NODE_ENERGY, NAN, NULL, 4},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(charts); i++)
        chart_print(terminal, &charts[i], &detail->series, stdout);
}

int show_print_charts(const struct terminal *terminal, const struct job_detail *detail,
                      const struct shown_parts *parts, struct error *error)
{
    const struct job *job = &detail->job;
    const struct chart charts[] = {
        {"Memory", METRIC_RSS, limit_of(job->memory_limit_bytes), "limit", 6},
        {"CPUs in use", METRIC_CPU, job->cpus, "granted", 4},
    };
    AUTO_STACK struct stack stack = {0};
    int result = stack_make(&stack, detail, &parts->tables[PART_PROGRAM]);
    for (size_t i = 0; result == 0 && i < ARRAY_LENGTH(charts); i++) {
        if (chart_print(terminal, &charts[i], &detail->series, stdout))
            result = print_lanes(terminal, detail, parts, &stack, charts[i].metric);
    }
    if (result == 0)
        print_gpus_and_power(terminal, detail);
    return result < 0 ? error_no_memory(error) : 0;
}
