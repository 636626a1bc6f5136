/* A source that saw the whole job keeps its figures, and any other gives way. */
#include "merge/figures.h"

#include "merge/node.h"

/* The figures whose coverage is the row's scope. */
static const enum column_id main_figures[] = {COLUMN_max_rss_bytes, COLUMN_cpu_time_ms};

struct choosing {
    struct job *row;
    enum job_scope scopes[JOB_COLUMN_COUNT]; /* of the best source that each figure has had */
    struct column_set led;                   /* the figures that an import answers for */
    bool has_all_nodes;                      /* its CPU time is from a source that sees them all */
};

static bool is_leading_figure(enum column_id column)
{
    return job_columns[column].merge.role == ROLE_USE && !job_columns[column].leader;
}

static void copy_with_followers(struct job *row, const struct job *from, enum column_id leader)
{
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (column == leader ||
            (job_columns[column].leader == leader && job_columns[column].merge.role == ROLE_USE))
            job_copy_column(row, from, column);
    }
}

static enum job_scope scope_of_import(const struct job *import, const struct job *row)
{
    bool misses_nodes = row->nodes > 1 && !sources[import->imported_from].sees_all_nodes;
    return import->scope == SCOPE_PARTIAL || misses_nodes ? SCOPE_PARTIAL : SCOPE_JOB;
}

/* Histories poll, and each misses peaks that another catches. */
static void take_higher_peak(struct choosing *choosing, const struct job *import)
{
    struct job *row = choosing->row;
    bool is_from_history = column_set_has(&choosing->led, COLUMN_max_rss_bytes) ||
                           sources[row->memory_source].basis != BASIS_JOBMON;
    if (is_from_history && import->max_rss_bytes > row->max_rss_bytes)
        copy_with_followers(row, import, COLUMN_max_rss_bytes);
}

/* Returns whether the import now answers for the figure, even if the higher value is the row's. */
static bool take_figure(struct choosing *choosing, const struct job *import, enum column_id column)
{
    struct job *row = choosing->row;
    enum job_scope held = choosing->scopes[column];
    enum job_scope offered = scope_of_import(import, row);
    bool is_new = !job_knows(row, column);
    if (!job_knows(import, column) || (!is_new && scope_rank(held) == 0))
        return false;
    bool takes_value =
        is_new || held == SCOPE_SHARED ||
        cell_compare(job_column(column)->type, job_get(import, column), job_get(row, column)) > 0;
    if (takes_value)
        copy_with_followers(row, import, column);
    choosing->scopes[column] = offered;
    return takes_value || offered == SCOPE_JOB;
}

/* The first import that states it, else the first that infers it. NULL if none knows it. */
static const struct job *best_grant(const struct job imports[], size_t count, enum column_id column)
{
    const struct job *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct job *import = &imports[i];
        if (job_knows(import, column) &&
            (!best || (job_is_inferred(best, column) && !job_is_inferred(import, column))))
            best = import;
    }
    return best;
}

/* `is_led` says that the use which goes with this grant is now an import's. */
static void take_grant(struct job *row, const struct job *import, enum column_id column,
                       bool is_led)
{
    bool is_shared = row->scope == SCOPE_SHARED;
    /* A sum over the nodes that had a monitor goes with their use alone. */
    bool is_piece =
        job_columns[column].merge.steps[OTHER_NODE] == ADD_WITH_LEADER && job_misses_nodes(row);
    if (is_piece && !is_led)
        return;
    if (import && (is_shared || is_piece || !job_knows(row, column) ||
                   (is_led && !job_is_inferred(import, column))))
        job_copy_column(row, import, column);
    else if (!import && is_led && (is_shared || is_piece))
        job_unset(row, column);
}

static void take_import(struct choosing *choosing, const struct job *import)
{
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (!is_leading_figure(column) || !take_figure(choosing, import, column))
            continue;
        column_set_put(&choosing->led, column, true);
        choosing->has_all_nodes |=
            column == COLUMN_cpu_time_ms && sources[import->imported_from].sees_all_nodes;
    }
    take_higher_peak(choosing, import);
}

static void take_nodes_seen(const struct choosing *choosing, const struct job *import)
{
    struct job *row = choosing->row;
    if (choosing->has_all_nodes)
        row->nodes_seen =
            is_known(row->nodes) ? row->nodes : MAX(row->nodes_seen, import->nodes_seen);
    else if (!is_known(row->nodes_seen))
        row->nodes_seen = import->nodes_seen;
}

static enum job_scope worst_main_scope(const struct choosing *choosing)
{
    enum job_scope worst = choosing->row->scope;
    bool has_figure = false;
    for (size_t i = 0; i < ARRAY_LENGTH(main_figures); i++) {
        enum job_scope scope = choosing->scopes[main_figures[i]];
        if (!job_knows(choosing->row, main_figures[i]))
            continue;
        if (!has_figure || scope_rank(scope) > scope_rank(worst))
            worst = scope;
        has_figure = true;
    }
    return worst;
}

/* Beside figures of the whole job, one from a piece of it or from others' use would mislead. */
static void drop_lesser_figures(const struct choosing *choosing)
{
    struct job *row = choosing->row;
    struct job unknown;
    job_clear(&unknown);
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        enum job_scope scope = choosing->scopes[column];
        if (!is_leading_figure(column) || scope_rank(scope) <= scope_rank(row->scope))
            continue;
        bool is_floor = job_columns[column].keeps_floor && scope != SCOPE_SHARED &&
                        job_get(row, column).integer > 0;
        if (!is_floor)
            copy_with_followers(row, &unknown, column);
    }
}

bool take_imported_figures(struct job *row, const struct job imports[], size_t count)
{
    struct choosing choosing = {row};
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++)
        choosing.scopes[column] = row->scope;
    for (size_t i = 0; i < count; i++)
        take_import(&choosing, &imports[i]);
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (job_columns[column].merge.role == ROLE_GRANT)
            take_grant(row, best_grant(imports, count, column), column,
                       column_set_has(&choosing.led, job_columns[column].leader));
    }
    for (size_t i = 0; i < count; i++)
        take_nodes_seen(&choosing, &imports[i]);
    row->scope = worst_main_scope(&choosing);
    drop_lesser_figures(&choosing);
    return column_set_has(&choosing.led, COLUMN_cpu_time_ms);
}
