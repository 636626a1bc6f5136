/* The finding of nodes, or of like processes, that differ widely. */
#include "analysis/findings/rules.h"

#include "analysis/job_facts.h"

enum {
    SHORTEST_RUN_MS = 10 * SECOND_MS,
    LEAST_NODE_GAP_MS = MINUTE_MS,
    LEAST_PROCESS_GAP_MS = 3 * SECOND_MS,
};

struct extremes {
    const struct part *highest, *lowest;
};

static int64_t figure_of(const struct part *part, enum part_column_id column)
{
    return field_get(&part_columns[column].field, part).integer;
}

/* A node that was granted more is meant to do more. */
static double per_cpu(const struct part *node, enum part_column_id column)
{
    return (double)figure_of(node, column) / node->cpus.real;
}

static bool find_uneven_nodes(const struct rule_input *input, enum part_column_id column,
                              int64_t least_gap, struct extremes *nodes)
{
    *nodes = (struct extremes){0};
    for (size_t i = 0; i < input->parts->count; i++) {
        const struct part *node = &input->parts->items[i];
        if (node->kind != PART_NODE || node->scope != SCOPE_JOB || !(node->cpus.real > 0) ||
            figure_of(node, column) < 0)
            continue;
        if (!nodes->highest || per_cpu(node, column) > per_cpu(nodes->highest, column))
            nodes->highest = node;
        if (!nodes->lowest || per_cpu(node, column) < per_cpu(nodes->lowest, column))
            nodes->lowest = node;
    }
    if (!nodes->highest || !nodes->lowest)
        return false;
    int64_t most = figure_of(nodes->highest, column);
    int64_t least = figure_of(nodes->lowest, column);
    return most - least >= least_gap && (double)most >= input->threshold * (double)least &&
           per_cpu(nodes->highest, column) >= input->threshold * per_cpu(nodes->lowest, column);
}

static bool nodes_differ(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    struct extremes nodes;
    if (find_uneven_nodes(input, PART_COLUMN_cpu_time_ms, MAX(LEAST_NODE_GAP_MS, job->wall_ms / 2),
                          &nodes))
        EVIDENCE("Node %.64s kept %.1f of its %g CPUs busy, and %.64s only %.1f of %g.",
                 nodes.highest->name,
                 (double)nodes.highest->cpu_time_ms.integer / (double)job->wall_ms,
                 nodes.highest->cpus.real, nodes.lowest->name,
                 (double)nodes.lowest->cpu_time_ms.integer / (double)job->wall_ms,
                 nodes.lowest->cpus.real);
    bool differ_in_work = finding->evidence[0];
    if (find_uneven_nodes(input, PART_COLUMN_max_rss_bytes, MAX(GIB, job->memory_limit_bytes / 4),
                          &nodes))
        EVIDENCE("%sNode %.64s held %s, and %.64s only %s.", differ_in_work ? " " : "",
                 nodes.highest->name, format_bytes(nodes.highest->max_rss_bytes.integer).text,
                 nodes.lowest->name, format_bytes(nodes.lowest->max_rss_bytes.integer).text);
    if (differ_in_work)
        REMEDY("Spread the work evenly, or ask for fewer nodes. A program runs on the first node "
               "alone unless srun or mpiexec starts it; `--ntasks-per-node` evens out the ranks.");
    else if (finding->evidence[0])
        REMEDY("Spread the data evenly over the ranks, or put fewer ranks on the fullest node: "
               "every node has to ask for as much memory as that one needs.");
    return finding->evidence[0];
}

/* The program in which one process is furthest above its like, if that is far enough; or NULL. */
static const struct part *uneven_program(const struct rule_input *input,
                                         enum part_column_id most_column,
                                         enum part_column_id typical_column, int64_t least_gap)
{
    const struct part *found = NULL;
    for (size_t i = 0; i < input->parts->count; i++) {
        const struct part *part = &input->parts->items[i];
        int64_t most = figure_of(part, most_column);
        int64_t typical = figure_of(part, typical_column);
        if (most >= 0 && typical >= 0 && most - typical >= least_gap &&
            (double)most >= input->threshold * (double)typical) {
            found = part;
            least_gap = most - typical;
        }
    }
    return found;
}

static bool processes_differ(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    /* On a busy machine, or with little to do, its CPU time is less than its wall time. */
    int64_t span_ms = MIN(job->wall_ms, job->totals[METRIC_CPU]);
    const struct part *in_work =
        uneven_program(input, PART_COLUMN_busiest_cpu_ms, PART_COLUMN_typical_cpu_ms,
                       MAX(LEAST_PROCESS_GAP_MS, span_ms / 4));
    const struct part *in_memory =
        uneven_program(input, PART_COLUMN_largest_rss_bytes, PART_COLUMN_typical_rss_bytes,
                       MAX(64 * MIB, job->max_rss_bytes / 10));
    if (in_work)
        EVIDENCE(
            "Of the processes of %.40s that ran side by side, one used %s of CPU time, and the "
            "others about %s each.",
            in_work->name, format_duration(in_work->busiest_cpu_ms.integer).text,
            format_duration(in_work->typical_cpu_ms.integer).text);
    if (in_memory)
        EVIDENCE("%sOf the processes of %.40s, one held %s, and the others about %s each.",
                 in_work ? " " : "", in_memory->name,
                 format_bytes(in_memory->largest_rss_bytes.integer).text,
                 format_bytes(in_memory->typical_rss_bytes.integer).text);
    REMEDY(in_work ? "The job lasts as long as its busiest process. Split the work evenly, or into "
                     "smaller pieces that go to whichever process is free."
                   : "Split the data evenly among the processes, or into smaller pieces.");
    return in_work || in_memory;
}

bool find_imbalance(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    /* In a young job, some may simply not have begun. */
    if (job->wall_ms < (job->state == STATE_RUNNING ? 10 * MINUTE_MS : SHORTEST_RUN_MS))
        return false;
    return nodes_differ(input, finding) || processes_differ(input, finding);
}
