/* The merge steps of merge_rule.h, for columns and for parts. */
#include "merge/combine.h"

#include "merge/programs.h"
#include "merge/series.h"

static union cell cell_sum(enum cell_type type, union cell a, union cell b)
{
    if (cell_type_is_real(type))
        return (union cell){.real = a.real + b.real};
    bool are_known = is_known(a.integer) && is_known(b.integer);
    return (union cell){.integer = are_known ? add_known(a.integer, b.integer) : UNKNOWN};
}

/* For the steps that need no leader. Returns whether the value is now that of `other`. */
static bool apply_step(const struct field *field, enum merge_step step, void *holder,
                       const void *other)
{
    enum cell_type type = field->column.type;
    union cell ours = field_get(field, holder);
    union cell theirs = field_get(field, other);
    if (step == ADD_BOTH) {
        field_set(field, holder, cell_sum(type, ours, theirs));
        return false;
    }
    if (!cell_is_known(type, theirs))
        return false;
    int order = cell_compare(type, theirs, ours);
    bool takes_theirs = !cell_is_known(type, ours) || step == KEEP_LAST ||
                        (step == KEEP_HIGHEST && order > 0) || (step == KEEP_LOWEST && order < 0);
    if (takes_theirs || step == ADD_UP)
        field_set(field, holder, takes_theirs ? theirs : cell_sum(type, ours, theirs));
    return takes_theirs;
}

static void combine_columns(struct job *job, const struct job *other, enum relation relation)
{
    struct column_set taken = {0};
    struct column_set followers = {0};
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        const struct job_column *row = &job_columns[column];
        enum merge_step step = row->merge.steps[relation];
        if (step == FOLLOW_LEADER || step == ADD_WITH_LEADER)
            column_set_put(&followers, column, true);
        else if (merge_rule_is_for_figures(&row->merge))
            column_set_put(&taken, column, apply_step(&row->field, step, job, other));
    }
    FOR_EACH_COLUMN (column, followers) {
        const struct job_column *row = &job_columns[column];
        bool has_no_leader = !job_knows(job, row->leader);
        if (column_set_has(&taken, row->leader) || (has_no_leader && !job_knows(job, column)))
            job_copy_column(job, other, column);
        else if (row->merge.steps[relation] == ADD_WITH_LEADER && job_knows(other, row->leader))
            job_set(job, column,
                    cell_sum(row->field.column.type, job_get(job, column), job_get(other, column)));
    }
}

/* Call it before the figures are combined, since those give the span of a part that ran once. */
static int combine_spans(struct part *part, const struct part *other, enum relation relation)
{
    const struct part *sides[] = {part, other};
    if (relation == SAME_COUNTERS && part->spans.count >= other->spans.count)
        return 0;
    AUTO_PART struct part both;
    part_clear(&both);
    for (size_t side = relation == SAME_COUNTERS; side < ARRAY_LENGTH(sides); side++) {
        for (size_t i = 0; i < part_span_count(sides[side]); i++) {
            if (part_add_span(&both, part_span_at(sides[side], i)) < 0)
                return -ENOMEM;
        }
    }
    struct part_spans earlier = part->spans;
    part->spans = both.spans;
    both.spans = earlier;
    return 0;
}

int combine_part(struct part_list *parts, struct part *part, enum relation relation)
{
    for (size_t i = 0; relation != OTHER_NODE && i < parts->count; i++) {
        struct part *same = &parts->items[i];
        if (same->kind != part->kind || strcmp(same->name, part->name) != 0 ||
            strcmp(same->host, part->host) != 0)
            continue;
        if (combine_spans(same, part, relation) < 0)
            return -ENOMEM;
        for (size_t column = 0; column < PART_COLUMN_COUNT; column++) {
            enum merge_step step = part_columns[column].one_after_other;
            bool saw_the_same = merge_step_adds(step) && relation == SAME_COUNTERS;
            apply_step(&part_columns[column].field, saw_the_same ? KEEP_HIGHEST : step, same, part);
        }
        return combine_series(&same->series, &part->series, relation);
    }
    return parts_append(parts, part);
}

static void keep_first_text(char **text, char **other)
{
    if (!*text) {
        *text = *other;
        *other = NULL;
    }
}

int combine_details(struct job_detail *detail, struct job_detail *other, enum relation relation)
{
    if (relation != OTHER_NODE)
        programs_keep_higher_peak(detail, other);
    combine_columns(&detail->job, &other->job, relation);
    int result = combine_series(&detail->series, &other->series, relation);
    for (size_t i = 0; result == 0 && i < other->parts.count; i++)
        result = combine_part(&detail->parts, &other->parts.items[i], relation);
    detail->rss_bytes = MAX(detail->rss_bytes, other->rss_bytes);
    double sum = detail->cpu_rate + other->cpu_rate;
    detail->cpu_rate =
        relation == OTHER_NODE && !isnan(sum) ? sum : fmax(detail->cpu_rate, other->cpu_rate);
    keep_first_text(&detail->snapshot, &other->snapshot);
    keep_first_text(&detail->log, &other->log);
    detail->notes.has_unknown |= other->notes.has_unknown;
    job_detail_free(other);
    return result;
}

static int64_t delayed(int64_t offset_ms, int64_t delay_ms)
{
    return is_known(offset_ms) ? add_known(offset_ms, delay_ms) : UNKNOWN;
}

void delay_detail(struct job_detail *detail, int64_t delay_ms)
{
    for (enum column_id column = 0; delay_ms && column < JOB_COLUMN_COUNT; column++) {
        if (job_columns[column].is_offset)
            job_set(
                &detail->job, column,
                (union cell){.integer = delayed(job_get(&detail->job, column).integer, delay_ms)});
    }
    series_delay(&detail->series, delay_ms);
    for (size_t i = 0; i < detail->parts.count; i++) {
        struct part *part = &detail->parts.items[i];
        part->started_offset_ms.integer = delayed(part->started_offset_ms.integer, delay_ms);
        series_delay(&part->series, delay_ms);
        for (size_t span = 0; span < part->spans.count; span++) {
            struct part_span *moved = &part->spans.items[span];
            *moved = (struct part_span){delayed(moved->from_ms, delay_ms),
                                        delayed(moved->to_ms, delay_ms)};
        }
    }
}
