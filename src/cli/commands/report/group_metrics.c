/* Groups of finished jobs as Prometheus's metrics. They are gauges, since totals can fall. */
#include "cli/commands/report/group_rows.h"
#include "render/prometheus.h"

#define SECONDS_IN_HOUR 3600.0

// clang-format off
static const struct prometheus_family families[] = {
    {"jobmon_finished_runs", "Runs that have ended.", "runs"},
    {"jobmon_finished_failures", "Runs in state failed, oom or timeout.", "failures"},
    {"jobmon_finished_oom_kills", "Processes killed for lack of memory.", "oom_kills"},
    {"jobmon_finished_cpu_granted_seconds", "CPUs asked for, times wall time.", "core_hours",
     .factor = SECONDS_IN_HOUR},
    {"jobmon_finished_cpu_unused_seconds", "The part of that which was measured to be idle.",
     "unused_core_hours", .factor = SECONDS_IN_HOUR},
    {"jobmon_finished_cpu_efficiency_ratio", "CPU time used over granted.", "cpu_efficiency"},
    {"jobmon_finished_memory_granted_byte_seconds", "Memory asked for, times wall time.",
     "gib_hours", .factor = GIB * SECONDS_IN_HOUR},
    {"jobmon_finished_memory_unused_byte_seconds", "The part of that above each run's peak.",
     "unused_gib_hours", .factor = GIB * SECONDS_IN_HOUR},
    {"jobmon_finished_memory_efficiency_ratio", "Peak memory over the limit, weighted by time.",
     "memory_efficiency"},
    {"jobmon_finished_gpu_granted_seconds", "GPUs granted, times wall time.", "gpu_hours",
     .factor = SECONDS_IN_HOUR},
    {"jobmon_finished_gpu_unused_seconds", "The part of that which was measured to be idle.",
     "unused_gpu_hours", .factor = SECONDS_IN_HOUR},
    {"jobmon_finished_gpu_efficiency_ratio", "GPU time used over granted.", "gpu_efficiency"},
};
// clang-format on

int group_print_metrics(const struct grid *grid, size_t key_count, struct error *error)
{
    struct column_choice labels = {0};
    for (size_t key = 0; key < key_count; key++)
        column_choice_add(&labels, key);
    return prometheus_write(grid, &labels, families, ARRAY_LENGTH(families), stdout, error);
}
