/* Takes the parts of one name together over a job's nodes. */
#include "render/parts/sum.h"

#include <math.h>

#include "base/array.h"
#include "base/name_index.h"

/* A shell or a sleep stays below both, however small the job. */
enum {
    TRIVIAL_BYTES = 8 * MIB,
    TRIVIAL_CPU_MS = 50,
};

/* A scheduler starts and ends its steps a little apart from the monitor. */
static const double THROUGHOUT_SHARE = 0.95;

/* Empty if no node knows its peak. */
static const char *fullest_host(const struct part_list *parts)
{
    const char *host = "";
    int64_t most_bytes = UNKNOWN;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *node = &parts->items[i];
        if (node->kind == PART_NODE && node->max_rss_bytes.integer > most_bytes) {
            most_bytes = node->max_rss_bytes.integer;
            host = node->host;
        }
    }
    return host;
}

/* Some nodes' sum is not the whole. */
static void add_whole(union cell *sum, union cell more)
{
    bool are_known = is_known(sum->integer) && is_known(more.integer);
    sum->integer = are_known ? add_known(sum->integer, more.integer) : UNKNOWN;
}

static void add_some(union cell *sum, union cell more)
{
    sum->integer = add_known(sum->integer, more.integer);
}

static void keep_highest(union cell *highest, union cell other)
{
    highest->integer = MAX(highest->integer, other.integer);
}

static void add_node(struct part *sum, const struct part *part)
{
    int64_t started_ms = part->started_offset_ms.integer;
    if (!is_known(sum->started_offset_ms.integer) ||
        (is_known(started_ms) && started_ms < sum->started_offset_ms.integer))
        sum->started_offset_ms.integer = started_ms;
    keep_highest(&sum->wall_ms, part->wall_ms);
    keep_highest(&sum->max_rss_bytes, part->max_rss_bytes);
    keep_highest(&sum->rss_at_oom_bytes, part->rss_at_oom_bytes);
    add_whole(&sum->cpu_time_ms, part->cpu_time_ms);
    add_whole(&sum->processes, part->processes);
    add_some(&sum->oom_kills, part->oom_kills);
    add_some(&sum->probable_oom_kills, part->probable_oom_kills);
    if (sum->scope != SCOPE_SHARED && (part->scope == SCOPE_SHARED || part->scope == SCOPE_PARTIAL))
        sum->scope = part->scope;
}

static int add_part(struct part_sums *sums, struct name_index *names, const struct part *part,
                    const char *peak_host)
{
    ssize_t place = name_index_number(names, span_of(part->name));
    if (place < 0 || ARRAY_RESERVE(sums->items, sums->capacity, (size_t)place + 1) < 0)
        return -ENOMEM;
    struct part_sum *sum = &sums->items[place];
    if ((size_t)place == sums->count) {
        sums->count++;
        *sum = (struct part_sum){*part};
        sum->part.series = (struct series){0};
        sum->part.spans = (struct part_spans){0};
        sum->part.rss_at_peak_bytes.integer = UNKNOWN;
    } else {
        add_node(&sum->part, part);
    }
    sum->nodes = add_known(sum->nodes, MAX(part->nodes.integer, 1));
    if (!peak_host || strcmp(part->host, peak_host) == 0)
        sum->part.rss_at_peak_bytes = part->rss_at_peak_bytes;
    return 0;
}

int parts_sum(const struct part_list *parts, enum part_kind kind, struct part_sums *sums)
{
    const char *peak_host = parts_count_of(parts, PART_NODE) > 1 ? fullest_host(parts) : NULL;
    struct name_index names = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < parts->count; i++) {
        if (parts->items[i].kind == kind)
            result = add_part(sums, &names, &parts->items[i], peak_host);
    }
    name_index_free(&names);
    return result;
}

void part_sums_free(struct part_sums *sums)
{
    free(sums->items);
    *sums = (struct part_sums){0};
}

size_t parts_count_of(const struct part_list *parts, enum part_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < parts->count; i++)
        count += parts->items[i].kind == kind;
    return count;
}

bool part_runs_throughout(const struct part *part, const struct job *job)
{
    return is_known(job->wall_ms) &&
           (double)part->wall_ms.integer >= THROUGHOUT_SHARE * (double)job->wall_ms;
}

bool part_is_other(const struct part *part)
{
    return strcmp(part->name, PART_OTHER) == 0;
}

bool part_was_killed(const struct part *part)
{
    return part->oom_kills.integer > 0 || part->probable_oom_kills.integer > 0;
}

static double share_of(int64_t part, int64_t least, int64_t whole)
{
    return part < least ? 0 : (double)part / (double)MAX(whole, part);
}

double part_weight(const struct part *part, const struct job *job)
{
    int64_t bytes = MAX(part->max_rss_bytes.integer, part->rss_at_peak_bytes.integer);
    return fmax(share_of(bytes, TRIVIAL_BYTES, job->max_rss_bytes),
                share_of(part->cpu_time_ms.integer, TRIVIAL_CPU_MS, job->totals[METRIC_CPU])) +
           part_was_killed(part);
}

static int compare_weights(const void *left, const void *right, void *job)
{
    const struct part *a = &((const struct part_sum *)left)->part;
    const struct part *b = &((const struct part_sum *)right)->part;
    if (part_is_other(a) != part_is_other(b))
        return part_is_other(a) - part_is_other(b);
    double difference = part_weight(b, job) - part_weight(a, job);
    int order = (difference > 0) - (difference < 0);
    order = order ? order : compare_numbers(b->max_rss_bytes.integer, a->max_rss_bytes.integer);
    return order ? order : strverscmp(a->name, b->name);
}

void part_sums_sort(struct part_sums *sums, const struct job *job)
{
    if (sums->count)
        qsort_r(sums->items, sums->count, sizeof *sums->items, compare_weights, (void *)job);
}
