/* Finds the spans that a chart marks, and gives each a lane. */
#include "render/parts/marks.h"

#include "base/array.h"
#include "render/chart.h"
#include "render/parts/sum.h"

/* A part's ends are known only to a poll, so neighbours may overlap by this share of the job. */
static const double OVERLAP_SHARE = 0.005;
/* Below this share of a chart's peak, it matters little which program was the largest. */
static const double LOW_SHARE = 0.05;

static int add_mark(struct marks *marks, struct mark mark)
{
    if (ARRAY_RESERVE(marks->items, marks->capacity, marks->count + 1) < 0)
        return -ENOMEM;
    marks->items[marks->count++] = mark;
    return 0;
}

static int compare_times(const void *left, const void *right)
{
    const struct mark *a = left;
    const struct mark *b = right;
    int order = compare_numbers(a->from_ms, b->from_ms);
    order = order ? order : compare_numbers(b->to_ms, a->to_ms);
    return order ? order : strverscmp(a->name, b->name);
}

static int compare_names(const void *left, const void *right)
{
    int order = strcmp(((const struct mark *)left)->name, ((const struct mark *)right)->name);
    return order ? order : compare_times(left, right);
}

/* Each node has its own part for a step that ran on several. */
static void join_overlapping(struct marks *marks)
{
    qsort(marks->items, marks->count, sizeof *marks->items, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < marks->count; i++) {
        struct mark *last = &marks->items[kept - 1];
        const struct mark *next = &marks->items[i];
        if (strcmp(last->name, next->name) == 0 && next->from_ms < last->to_ms)
            last->to_ms = MAX(last->to_ms, next->to_ms);
        else
            marks->items[kept++] = *next;
    }
    marks->count = kept;
}

static void choose_lanes(struct marks *marks, const struct job *job)
{
    int64_t slack_ms = (int64_t)(OVERLAP_SHARE * (double)MAX(job->wall_ms, 0));
    int64_t ends_ms[MARKS_MOST_LANES] = {0};
    qsort(marks->items, marks->count, sizeof *marks->items, compare_times);
    size_t kept = 0;
    for (size_t i = 0; i < marks->count; i++) {
        struct mark mark = marks->items[i];
        while (mark.lane < MARKS_MOST_LANES && ends_ms[mark.lane] - slack_ms > mark.from_ms)
            mark.lane++;
        if (mark.lane == MARKS_MOST_LANES || kept == MARKS_MOST_OF_PARTS) {
            marks->left_out++;
            continue;
        }
        ends_ms[mark.lane] = mark.to_ms;
        marks->lanes = MAX(marks->lanes, mark.lane + 1);
        marks->items[kept++] = mark;
    }
    marks->count = kept;
}

int marks_of_parts(struct marks *marks, const struct job_detail *detail, enum part_kind kind)
{
    for (size_t i = 0; i < detail->parts.count; i++) {
        const struct part *part = &detail->parts.items[i];
        if (part->kind != kind || part_runs_throughout(part, &detail->job) ||
            strcmp(part->name, PART_OTHER) == 0)
            continue;
        for (size_t k = 0; k < part_span_count(part); k++) {
            struct part_span span = part_span_at(part, k);
            if (add_mark(marks, (struct mark){part->name, span.from_ms, span.to_ms}) < 0)
                return -ENOMEM;
        }
    }
    if (marks->count) {
        join_overlapping(marks);
        choose_lanes(marks, &detail->job);
    }
    return 0;
}

static double job_value(const struct series *job, enum metric metric, size_t index)
{
    return chart_value(job, metric, (double)span_start_ms(job, index),
                       (double)job->points[index].offset_ms);
}

/* NULL if `(other)` has the most. */
static const char *leader_at(const struct stack *stack, enum metric metric, size_t index)
{
    size_t leader = stack->count - 1;
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_level *level = &stack->layers[i].levels[index];
        const struct stack_level *most = &stack->layers[leader].levels[index];
        if (metric == METRIC_CPU ? level->cpu_share > most->cpu_share
                                 : level->rss_bytes > most->rss_bytes)
            leader = i;
    }
    return leader == stack->count - 1 ? NULL : stack->layers[leader].name;
}

int marks_of_stack(struct marks *marks, const struct stack *stack, const struct series *job,
                   enum metric metric)
{
    double low = 0;
    for (size_t i = 0; stack->count && i < job->count; i++)
        low = fmax(low, LOW_SHARE * job_value(job, metric, i));
    const char *open_name = NULL; /* of the last mark, while it goes on */
    for (size_t i = 0; stack->count && i < job->count; i++) {
        struct mark mark = {leader_at(stack, metric, i), span_start_ms(job, i),
                            job->points[i].offset_ms};
        if (open_name && mark.name == open_name) {
            marks->items[marks->count - 1].to_ms = mark.to_ms;
            continue;
        }
        open_name = job_value(job, metric, i) > low ? mark.name : NULL;
        if (open_name && add_mark(marks, mark) < 0)
            return -ENOMEM;
    }
    marks->lanes = marks->count > 0;
    marks->are_dispensable = true;
    return 0;
}

void marks_free(struct marks *marks)
{
    free(marks->items);
    *marks = (struct marks){0};
}
