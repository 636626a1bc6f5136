/* Programs have fewer points than the job, whose curve is the truth. This fits them under it. */
#include "render/parts/stack.h"

#include "render/chart.h"
#include "render/parts/sum.h"

/* What the job did in the span of one of its points. */
struct whole {
    double rss_bytes, cpu_rate;
    const char *host; /* whose memory that is, or NULL on one node */
};

static double value_in_span(const struct series *series, enum metric metric,
                            const struct series *job, size_t index)
{
    return chart_value(series, metric, (double)span_start_ms(job, index),
                       (double)job->points[index].offset_ms);
}

static const char *fullest_host(const struct job_detail *detail, size_t index)
{
    const char *host = NULL;
    double most_bytes = -1;
    for (size_t i = 0; i < detail->parts.count; i++) {
        const struct part *node = &detail->parts.items[i];
        double bytes = node->kind == PART_NODE
                           ? value_in_span(&node->series, METRIC_RSS, &detail->series, index)
                           : NAN;
        if (bytes > most_bytes) {
            most_bytes = bytes;
            host = node->host;
        }
    }
    return host;
}

static bool ran_between(const struct part *part, int64_t from_ms, int64_t to_ms)
{
    size_t count = part_span_count(part);
    for (size_t i = 0; i < count; i++) {
        struct part_span span = part_span_at(part, i);
        if (span.from_ms <= to_ms && span.to_ms > from_ms)
            return true;
    }
    return !count;
}

static void add_memory(struct stack_level levels[], const struct part *part,
                       const struct series *job, const struct whole wholes[])
{
    for (size_t i = 0; i < job->count; i++) {
        if ((!wholes[i].host || strcmp(wholes[i].host, part->host) == 0) &&
            ran_between(part, span_start_ms(job, i), job->points[i].offset_ms))
            levels[i].rss_bytes = fmax(value_in_span(&part->series, METRIC_RSS, job, i), 0);
    }
}

static double overlap_ms(const struct series *job, size_t index, struct part_span span)
{
    return (double)(MIN(job->points[index].offset_ms, span.to_ms) -
                    MAX(span_start_ms(job, index), span.from_ms));
}

/* The program used `cpu_ms` in `span`. It gets that share of whatever the job used then. */
static void spread_cpu(struct stack_level levels[], const struct series *job,
                       const struct whole wholes[], size_t first, struct part_span span,
                       double cpu_ms)
{
    double job_cpu_ms = 0;
    size_t end = first;
    for (; end < job->count && span_start_ms(job, end) < span.to_ms; end++)
        job_cpu_ms += fmax(wholes[end].cpu_rate, 0) * overlap_ms(job, end, span);
    for (size_t i = first; job_cpu_ms > 0 && i < end; i++) {
        double length_ms = (double)(job->points[i].offset_ms - span_start_ms(job, i));
        if (length_ms > 0)
            levels[i].cpu_share += cpu_ms / job_cpu_ms * overlap_ms(job, i, span) / length_ms;
    }
}

static void add_cpu(struct stack_level levels[], const struct part *part, const struct series *job,
                    const struct whole wholes[])
{
    int64_t before_ms = 0;
    int64_t before_us = 0;
    size_t first = 0;
    for (size_t i = 0; i < part->series.count; i++) {
        const struct series_point *point = &part->series.points[i];
        int64_t cpu_us = sample_get(&point->sample, METRIC_CPU);
        if (!is_known(cpu_us) || point->offset_ms <= before_ms)
            continue;
        while (first < job->count && job->points[first].offset_ms <= before_ms)
            first++;
        if (cpu_us > before_us)
            spread_cpu(levels, job, wholes, first, (struct part_span){before_ms, point->offset_ms},
                       (double)(cpu_us - before_us) / 1000);
        before_ms = point->offset_ms;
        before_us = MAX(before_us, cpu_us);
    }
}

static struct stack_level *add_layer(struct stack *stack, const char *name, size_t points)
{
    struct stack_level *levels = calloc(points, sizeof *levels);
    if (levels)
        stack->layers[stack->count++] = (struct stack_layer){name, levels};
    return levels;
}

static int add_program(struct stack *stack, const char *name, const struct job_detail *detail,
                       const struct whole wholes[])
{
    struct stack_level *levels = NULL;
    for (size_t i = 0; i < detail->parts.count; i++) {
        const struct part *part = &detail->parts.items[i];
        if (part->kind != PART_PROGRAM || !part->series.count || strcmp(part->name, name) != 0)
            continue;
        if (!levels && !(levels = add_layer(stack, name, detail->series.count)))
            return -ENOMEM;
        add_memory(levels, part, &detail->series, wholes);
        add_cpu(levels, part, &detail->series, wholes);
    }
    return 0;
}

/* Programs' peaks in one span need not have come at once, so their sum can pass the job's. */
static void fit_point(struct stack *stack, size_t index, const struct whole *whole)
{
    struct stack_level sum = {0};
    for (size_t i = 0; i + 1 < stack->count; i++) {
        sum.rss_bytes += stack->layers[i].levels[index].rss_bytes;
        sum.cpu_share += stack->layers[i].levels[index].cpu_share;
    }
    stack->layers[stack->count - 1].levels[index] =
        (struct stack_level){fmax(whole->rss_bytes - sum.rss_bytes, 0), fmax(1 - sum.cpu_share, 0)};
    double memory_scale = sum.rss_bytes > whole->rss_bytes ? whole->rss_bytes / sum.rss_bytes : 1;
    for (size_t i = 0; i < stack->count; i++) {
        struct stack_level *level = &stack->layers[i].levels[index];
        level->rss_bytes = isnan(whole->rss_bytes) ? NAN : level->rss_bytes * memory_scale;
        level->cpu_share = isnan(whole->cpu_rate) ? NAN : level->cpu_share / fmax(sum.cpu_share, 1);
    }
}

int stack_make(struct stack *stack, const struct job_detail *detail,
               const struct part_table *programs)
{
    const struct series *job = &detail->series;
    if (!job->count || !programs->grid.count)
        return 0;
    AUTO_FREE struct whole *wholes = calloc(job->count, sizeof *wholes);
    if (!wholes)
        return -ENOMEM;
    bool has_many_nodes = parts_count_of(&detail->parts, PART_NODE) > 1;
    for (size_t i = 0; i < job->count; i++) {
        int64_t rss_bytes = sample_get(&job->points[i].sample, METRIC_RSS);
        wholes[i] = (struct whole){is_known(rss_bytes) ? (double)rss_bytes : NAN,
                                   value_in_span(job, METRIC_CPU, job, i),
                                   has_many_nodes ? fullest_host(detail, i) : NULL};
    }
    for (size_t i = 0; i < programs->grid.count && stack->count < STACK_MOST_PROGRAMS; i++) {
        const char *name = programs->grid.rows[i][PART_COLUMN_name].text;
        if (name && strcmp(name, PART_OTHER) != 0 && add_program(stack, name, detail, wholes) < 0)
            return -ENOMEM;
    }
    if (stack->count && !add_layer(stack, PART_OTHER, job->count))
        return -ENOMEM;
    for (size_t i = 0; stack->count && i < job->count; i++)
        fit_point(stack, i, &wholes[i]);
    return 0;
}

void stack_free(struct stack *stack)
{
    while (stack->count)
        free(stack->layers[--stack->count].levels);
}
