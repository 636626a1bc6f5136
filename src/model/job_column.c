/* The column table, expanded, and access to a job's fields through it. */
#include "model/job_column.h"

#define PRIVATE NULL
#define AT(member) FIELD_AT(struct job, member)

// clang-format off
const struct job_column job_columns[JOB_COLUMN_COUNT] = {
#define TEXT(name, size, header, help, ...) \
    {{{#name, header, CELL_TEXT, help}, AT(name)}, __VA_ARGS__},
#define CHOICE(name, type, header, help, ...) \
    {{{#name, header, CELL_TEXT, help}, AT(name), type##_names}, __VA_ARGS__},
#define INTEGER(name, type, header, help, ...) \
    {{{#name, header, type, help}, AT(name)}, __VA_ARGS__},
#define INSTANT(name, header, help, ...) \
    {{{#name, header, CELL_INSTANT_MS, help}, AT(name##_ms)}, __VA_ARGS__},
#define REAL(name, header, help, ...) \
    {{{#name, header, CELL_REAL, help}, AT(name)}, __VA_ARGS__},
#define RATIO(name, header, help, ...) \
    {{{#name, header, CELL_RATIO, help}}, __VA_ARGS__},
#define METRIC(id, kind, type, name, header, help, traits, ...) \
    {{{#name, header, type, help}, AT(totals[METRIC_##id])}, MERGE_##kind, UNWRAP traits},
#include "model/each_column.h"
};
// clang-format on

enum column_id column_of_metric(enum metric metric)
{
    static const enum column_id columns[METRIC_RECORDED_COUNT] = {
#define METRIC(id, kind, type, name, ...) COLUMN_##name,
#include "model/each_column.h"
    };
    return columns[metric];
}

int job_column_find(struct span name)
{
    for (int column = 0; name.length && column < JOB_COLUMN_COUNT; column++) {
        const char *candidate = job_column(column)->name;
        if (candidate[0] == name.start[0] && span_equals(name, candidate))
            return column;
    }
    return -1;
}

/* NAN where it is unknown. */
static double as_real(const struct job *job, enum column_id column)
{
    union cell cell = field_get(&job_columns[column].field, job);
    if (cell_type_is_real(job_column(column)->type))
        return cell.real;
    return is_known(cell.integer) ? (double)cell.integer : NAN;
}

static double ratio_of(const struct job *job, enum column_id column)
{
    const enum column_id *terms = job_columns[column].ratio;
    double whole = as_real(job, terms[1]) * (terms[2] == NO_COLUMN ? 1 : as_real(job, terms[2]));
    return whole > 0 ? as_real(job, terms[0]) / whole : NAN;
}

union cell job_get(const struct job *job, enum column_id column)
{
    if (job_column_is_derived(column))
        return (union cell){.real = ratio_of(job, column)};
    return field_get(&job_columns[column].field, job);
}

bool job_knows(const struct job *job, enum column_id column)
{
    return cell_is_known(job_column(column)->type, job_get(job, column));
}

bool job_set(struct job *job, enum column_id column, union cell value)
{
    const struct job_column *row = &job_columns[column];
    if (job_column_is_derived(column) || field_set(&row->field, job, value))
        return true;
    if (row->if_newer)
        field_set(&row->field, job, (union cell){.text = row->if_newer});
    return false;
}

void job_unset(struct job *job, enum column_id column)
{
    job_set(job, column, cell_unknown(job_column(column)->type));
}

void job_copy_column(struct job *job, const struct job *from, enum column_id column)
{
    job_set(job, column, job_get(from, column));
}

double job_cpu_efficiency(const struct job *job)
{
    return ratio_of(job, COLUMN_cpu_efficiency);
}

double job_memory_efficiency(const struct job *job)
{
    return ratio_of(job, COLUMN_memory_efficiency);
}

bool job_is_inferred(const struct job *job, enum column_id column)
{
    struct span name;
    for (struct span rest = span_of(job->inferred); rest.length && span_split(&rest, ' ', &name);) {
        if (span_equals(name, job_column(column)->name))
            return true;
    }
    return false;
}

void job_mark_inferred(struct job *job, enum column_id column)
{
    if (job_knows(job, column) && !job_is_inferred(job, column))
        text_append(job->inferred, sizeof job->inferred, "%s%s", job->inferred[0] ? " " : "",
                    job_column(column)->name);
}

struct column_set job_known_columns(const struct job *job)
{
    struct column_set known = {0};
#define NOTE(column, condition) bitset_put(known.words, column, condition);
#define TEXT(name, ...) NOTE(COLUMN_##name, job->name[0] != '\0')
#define CHOICE(name, ...) NOTE(COLUMN_##name, job->name != 0)
#define INTEGER(name, ...) NOTE(COLUMN_##name, is_known(job->name))
#define INSTANT(name, ...) NOTE(COLUMN_##name, is_known(job->name##_ms))
#define REAL(name, ...) NOTE(COLUMN_##name, !isnan(job->name))
#define METRIC(id, fold, type, name, ...) NOTE(COLUMN_##name, is_known(job->totals[METRIC_##id]))
#include "model/each_column.h"
#undef NOTE
    return known;
}

struct column_set column_set_of(const enum column_id columns[], size_t count)
{
    struct column_set set = {0};
    for (size_t i = 0; i < count; i++)
        column_set_put(&set, columns[i], true);
    return set;
}

struct column_set column_set_all(void)
{
    struct column_set set = {0};
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++)
        column_set_put(&set, column, true);
    return set;
}

void column_set_add_all(struct column_set *set, struct column_set more)
{
    for (size_t i = 0; i < ARRAY_LENGTH(set->words); i++)
        set->words[i] |= more.words[i];
}

struct column_set column_set_inputs(struct column_set columns)
{
    struct column_set inputs = columns;
    FOR_EACH_COLUMN (column, columns) {
        const enum column_id *terms = job_columns[column].ratio;
        for (size_t i = 0; i < ARRAY_LENGTH(job_columns->ratio) && terms[i] != NO_COLUMN; i++) {
            column_set_put(&inputs, column, false);
            column_set_put(&inputs, terms[i], true);
        }
    }
    return inputs;
}
