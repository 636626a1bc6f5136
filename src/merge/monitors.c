/* Nodes into a job. Their clocks may differ, so coverage goes by lengths and never by instants. */
#include "merge/monitors.h"

#include "merge/combine.h"
#include "merge/node.h"

enum {
    /* By how much the first start and the last end on different nodes may really lie apart. */
    STAGGER_MS = 5000,
    /* The points that the series of all nodes share, and the range that one of them gets. */
    ALL_NODES_POINTS = 65536,
    FEWEST_NODE_POINTS = 16,
};

struct timeline {
    bool has_period;
    struct period period;
    bool is_doubtful;    /* the nodes' periods do not fit, and steps at other times may be why */
    int64_t expected_ms; /* the job's wall time, by the best account */
    int64_t slack_ms;    /* by how much the monitors may fall short of that */
};

/* The node whose monitors lasted longest. The script lasts as long as the job, so it wins a tie. */
static const struct node *longest_node(const struct node nodes[], size_t count)
{
    const struct node *longest = NULL;
    int64_t longest_ms = -1;
    for (const struct node *node = nodes; node < nodes + count; node++) {
        int64_t length_ms = period_length_ms(node->period) + (node->has_script ? STAGGER_MS : 0);
        if (node->has_period && length_ms > longest_ms) {
            longest = node;
            longest_ms = length_ms;
        }
    }
    return longest;
}

static struct timeline timeline_of(const struct node nodes[], size_t count, int64_t lag_ms)
{
    const struct node *longest = longest_node(nodes, count);
    if (!longest)
        return (struct timeline){0};
    struct period all = longest->period;
    for (size_t i = 0; i < count; i++)
        all = nodes[i].has_period ? period_union(all, nodes[i].period) : all;
    if (period_length_ms(all) <= period_length_ms(longest->period) + STAGGER_MS + lag_ms)
        return (struct timeline){true, all};
    return (struct timeline){true, longest->period, .is_doubtful = !longest->has_script};
}

static struct timeline make_timeline(struct record *const *monitors, size_t count,
                                     const struct node nodes[], size_t node_count,
                                     const struct job *schedule)
{
    int64_t lag_ms = 0;
    bool was_stopped = false;
    for (size_t i = 0; i < count; i++) {
        /* While a job is idle, its monitor writes only the heartbeat. */
        if (monitors[i]->job.state == STATE_RUNNING && !(schedule && job_is_finished(schedule)))
            lag_ms = HEARTBEAT_MS;
        was_stopped |= monitors[i]->job.end_reason == END_STOP;
    }
    struct timeline timeline = timeline_of(nodes, node_count, lag_ms);
    timeline.expected_ms = MAX(period_length_ms(timeline.period), schedule ? schedule->wall_ms : 0);
    timeline.slack_ms = job_coverage_slack_ms(timeline.expected_ms) + lag_ms;
    /* An engine's own work goes on after `stop`. If it measured the job, its figures decide. */
    if (schedule && was_stopped && !is_known(schedule->max_rss_bytes))
        timeline.slack_ms = MAX(timeline.slack_ms, sources[schedule->imported_from].overhead_ms);
    timeline.is_doubtful &= !schedule;
    return timeline;
}

static bool falls_short(const struct timeline *timeline, int64_t monitored_ms)
{
    return is_known(monitored_ms) && timeline->expected_ms - monitored_ms > timeline->slack_ms;
}

static bool node_falls_short(const struct node *node, const struct timeline *timeline)
{
    return falls_short(timeline, node->monitored_ms) &&
           !node_gaps_are_idle(node, timeline->period.last_ms - timeline->slack_ms);
}

static int add_node_part(struct job_detail *detail, const struct placement *placement,
                         size_t node_count)
{
    AUTO_PART struct part part;
    part_clear(&part);
    part.kind = PART_NODE;
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++) {
        if (part_columns[i].of_node)
            field_set(&part_columns[i].field, &part,
                      job_get(&detail->job, part_columns[i].of_node));
    }
    part.started_offset_ms.integer =
        is_known(detail->job.started_ms) ? placement->offset_ms : UNKNOWN;
    for (size_t i = 0; i < detail->series.count; i++) {
        if (series_append(&part.series, &detail->series.points[i]) < 0)
            return -ENOMEM;
    }
    series_thin(&part.series, MAX(ALL_NODES_POINTS / node_count, FEWEST_NODE_POINTS));
    series_trim(&part.series);
    return combine_part(&detail->parts, &part, SAME_COUNTERS);
}

static int measure_node(const struct node *node, size_t node_count, const struct timeline *timeline,
                        struct placement placement, struct job_detail *detail)
{
    struct job *job = &detail->job;
    if (node->has_period)
        placement.offset_ms = period_offset_within_ms(node->period, timeline->period);
    int result = node_measure(node, &placement, detail);
    if (node->has_period && (node->count > 1 || is_known(job->wall_ms)))
        job->wall_ms = period_length_ms(node->period);
    bool is_short = scope_rank(node->scope) == 0 && node_falls_short(node, timeline);
    job->scope = is_short ? SCOPE_PARTIAL : node->scope;
    if ((node_count > 1 || job->nodes > 1) && is_known(job->totals[METRIC_CPU]))
        job->busiest_node_cpu_ms = job->totals[METRIC_CPU];
    return result < 0 || !job->host[0] ? result : add_node_part(detail, &placement, node_count);
}

/* The least over the nodes. Where all their gaps are idle, one must still vouch for the time. */
static int64_t time_monitored_ms(const struct node nodes[], size_t count,
                                 const struct timeline *timeline)
{
    int64_t least_ms = INT64_MAX;
    int64_t most_ms = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        most_ms = MAX(most_ms, nodes[i].monitored_ms);
        if (node_falls_short(&nodes[i], timeline))
            least_ms = MIN(least_ms, nodes[i].monitored_ms);
    }
    return MIN(least_ms, most_ms);
}

static int measure_nodes(const struct node nodes[], size_t count, const struct timeline *timeline,
                         struct placement placement, struct job_detail *detail)
{
    struct job *job = &detail->job;
    int result = measure_node(nodes, count, timeline, placement, detail);
    for (size_t i = 1; result == 0 && i < count; i++) {
        AUTO_DETAIL struct job_detail node;
        job_detail_clear(&node);
        result = measure_node(&nodes[i], count, timeline, placement, &node);
        job->nodes_seen = add_known(MAX(job->nodes_seen, 1), MAX(node.job.nodes_seen, 1));
        if (scope_rank(node.job.scope) > scope_rank(job->scope))
            job->scope = node.job.scope;
        if (result == 0)
            result = combine_details(detail, &node, OTHER_NODE);
    }
    if (timeline->has_period) {
        job->started_ms = timeline->period.first_ms;
        if (count > 1)
            job->wall_ms = period_length_ms(timeline->period);
    }
    job->monitored_ms = time_monitored_ms(nodes, count, timeline);
    bool is_short = falls_short(timeline, job->monitored_ms);
    if (!is_short && is_known(job->monitored_ms))
        job->monitored_ms = timeline->is_doubtful ? UNKNOWN : timeline->expected_ms;
    if ((is_short || timeline->is_doubtful) && job->scope != SCOPE_SHARED)
        job->scope = SCOPE_PARTIAL;
    return result;
}

int measure_monitors(struct record *const *monitors, size_t count, const struct job *schedule,
                     bool with_series, struct job_detail *detail)
{
    AUTO_FREE struct view *views = calloc(count, sizeof *views);
    AUTO_FREE struct node *nodes = calloc(count, sizeof *nodes);
    if (!views || !nodes)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        if (view_of(monitors[i], &views[i]) < 0)
            return -ENOMEM;
    }
    views_sort(views, count);
    size_t node_count = 0;
    for (size_t taken = 0; taken < count; node_count++)
        taken += node_take(&nodes[node_count], views + taken, count - taken);
    struct timeline timeline = make_timeline(monitors, count, nodes, node_count, schedule);
    struct placement placement = {.with_series = with_series, .is_alone = count == 1};
    return measure_nodes(nodes, node_count, &timeline, placement, detail);
}
