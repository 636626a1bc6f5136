/* A monitor writes its parts less often than its record, and an import may know more than both. */
#include "merge/programs.h"

#include <string.h>

#include "sched/scheduler.h"

static bool has_programs(const struct part_list *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].kind == PART_PROGRAM)
            return true;
    }
    return false;
}

void programs_keep_higher_peak(struct job_detail *a, struct job_detail *b)
{
    struct job_detail *lower = b->job.max_rss_bytes > a->job.max_rss_bytes ? a : b;
    struct job_detail *higher = lower == a ? b : a;
    for (size_t i = 0; i < lower->parts.count; i++) {
        struct part *part = &lower->parts.items[i];
        if (part->kind != PART_PROGRAM || !is_known(part->rss_at_peak_bytes.integer))
            continue;
        bool is_in_both = false;
        for (size_t j = 0; j < higher->parts.count; j++)
            is_in_both |= higher->parts.items[j].kind == PART_PROGRAM &&
                          strcmp(higher->parts.items[j].name, part->name) == 0;
        part->rss_at_peak_bytes.integer = is_in_both || !has_programs(&higher->parts) ? UNKNOWN : 0;
    }
}

static bool is_named_program(const struct part *part, const char *host)
{
    return part->kind == PART_PROGRAM && strcmp(part->host, host) == 0 &&
           strcmp(part->name, PART_OTHER) != 0;
}

static int64_t sum_of(const struct part_list *parts, const char *host, const struct field *field)
{
    int64_t sum = 0;
    for (size_t i = 0; i < parts->count; i++) {
        if (is_named_program(&parts->items[i], host))
            sum = add_known(sum, field_get(field, &parts->items[i]).integer);
    }
    return sum;
}

/*
 * The scheduler's daemon joins the job's cgroups late, and on v1 only some of them. So if the
 * programs claim more CPU time than the job had, the daemon's is the first to go.
 */
static void trim_daemon(struct job_detail *detail, const char *host, int64_t whole_ms)
{
    const struct scheduler *scheduler = scheduler_named(detail->job.scheduler);
    struct part_list *parts = &detail->parts;
    if (!scheduler->daemon || !is_known(whole_ms))
        return;
    int64_t excess_ms =
        sum_of(parts, host, &part_columns[PART_COLUMN_cpu_time_ms].field) - whole_ms;
    for (size_t i = 0; excess_ms > 0 && i < parts->count; i++) {
        struct part *part = &parts->items[i];
        if (!is_named_program(part, host) || part->cpu_time_ms.integer <= 0 ||
            strncmp(part->name, scheduler->daemon, strlen(scheduler->daemon)) != 0)
            continue;
        int64_t cut_ms = MIN(excess_ms, part->cpu_time_ms.integer);
        part->cpu_time_ms.integer -= cut_ms;
        excess_ms -= cut_ms;
    }
}

/* Scales the host's programs down if they claim more than there was. Returns the rest. */
static int64_t rest_of(struct part_list *parts, const char *host, enum part_column_id column,
                       int64_t whole)
{
    const struct field *field = &part_columns[column].field;
    if (!is_known(whole))
        return UNKNOWN;
    int64_t sum = sum_of(parts, host, field);
    int64_t rest = whole;
    for (size_t i = 0; sum > whole && i < parts->count; i++) {
        union cell cell = field_get(field, &parts->items[i]);
        if (!is_named_program(&parts->items[i], host) || !is_known(cell.integer))
            continue;
        cell.integer = MIN((int64_t)((double)cell.integer * (double)whole / (double)sum), rest);
        field_set(field, &parts->items[i], cell);
        rest -= cell.integer;
    }
    return sum > whole ? rest : whole - sum;
}

/* NULL for want of memory. */
static struct part *other_on(struct part_list *parts, const char *host)
{
    for (size_t i = 0; i < parts->count; i++) {
        struct part *part = &parts->items[i];
        if (part->kind == PART_PROGRAM && strcmp(part->host, host) == 0 &&
            strcmp(part->name, PART_OTHER) == 0)
            return part;
    }
    struct part other;
    part_clear(&other);
    other.kind = PART_PROGRAM;
    TEXT_COPY(other.name, PART_OTHER);
    TEXT_COPY(other.host, host);
    return parts_append(parts, &other) < 0 ? NULL : &parts->items[parts->count - 1];
}

struct whole {
    char host[JOB_TEXT_SIZE];
    int64_t cpu_ms, max_rss_bytes;
};

static int add_other(struct job_detail *detail, const struct whole *whole)
{
    struct part_list *parts = &detail->parts;
    trim_daemon(detail, whole->host, whole->cpu_ms);
    int64_t cpu_ms = rest_of(parts, whole->host, PART_COLUMN_cpu_time_ms, whole->cpu_ms);
    int64_t bytes =
        rest_of(parts, whole->host, PART_COLUMN_rss_at_peak_bytes, whole->max_rss_bytes);
    struct part *other = other_on(parts, whole->host);
    if (!other)
        return -ENOMEM;
    /* A running job's latest seconds are not yet in its parts, and are no unknown program's. */
    if (detail->job.state == STATE_RUNNING && is_known(other->cpu_time_ms.integer))
        cpu_ms = MIN(cpu_ms, other->cpu_time_ms.integer);
    other->cpu_time_ms.integer = cpu_ms;
    other->rss_at_peak_bytes.integer = bytes;
    other->max_rss_bytes.integer = MAX(other->max_rss_bytes.integer, bytes);
    return 0;
}

int programs_add_other(struct job_detail *detail)
{
    struct part_list *parts = &detail->parts;
    const struct job *row = &detail->job;
    if (!has_programs(parts))
        return 0;
    size_t nodes = 0;
    for (size_t i = 0; i < parts->count; i++)
        nodes += parts->items[i].kind == PART_NODE;
    bool is_one_node = nodes <= 1 && !(row->nodes > 1);
    struct whole elsewhere = {"", row->totals[METRIC_CPU], nodes ? UNKNOWN : row->max_rss_bytes};
    for (size_t i = 0, count = parts->count; i < count; i++) {
        const struct part *node = &parts->items[i];
        if (node->kind != PART_NODE)
            continue;
        struct whole whole = {"", is_one_node ? elsewhere.cpu_ms : node->cpu_time_ms.integer,
                              is_one_node ? row->max_rss_bytes : node->max_rss_bytes.integer};
        TEXT_COPY(whole.host, node->host);
        /* An import's figure replaces that of a shared cgroup, and can be lower. */
        whole.cpu_ms = MIN(whole.cpu_ms, elsewhere.cpu_ms);
        if (is_known(whole.cpu_ms))
            elsewhere.cpu_ms -= whole.cpu_ms;
        if (add_other(detail, &whole) < 0)
            return -ENOMEM;
    }
    return elsewhere.cpu_ms > 0 || !nodes ? add_other(detail, &elsewhere) : 0;
}
