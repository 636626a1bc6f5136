/* A source that saw the whole job keeps its figures, and any other gives way. */
#include "merge/figures.h"

#include "merge/node.h"

/* The figures whose coverage is the row's scope. */
static const enum column_id main_figures[] = {COLUMN_max_rss_bytes, COLUMN_cpu_time_ms};

struct choosing {
    struct job *row;
    enum job_scope scopes[JOB_COLUMN_COUNT]; /* of the best source that each figure has had */
    bool took_cpu;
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

static void take_grant(struct job *row, const struct job *import, enum column_id column,
                       bool import_leads)
{
    /* A sum over the nodes that had a monitor does not go with the use of all nodes. */
    if (job_columns[column].merge.steps[OTHER_NODE] == ADD_WITH_LEADER && job_misses_nodes(row)) {
        if (import_leads)
            job_copy_column(row, import, column);
        return;
    }
    bool is_stated = job_knows(import, column) && !job_is_inferred(import, column);
    if (!job_knows(row, column) || (import_leads && (is_stated || row->scope == SCOPE_SHARED)))
        job_copy_column(row, import, column);
}

static void take_import(struct choosing *choosing, const struct job *import)
{
    struct job *row = choosing->row;
    struct column_set led = {0};
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (is_leading_figure(column))
            column_set_put(&led, column, take_figure(choosing, import, column));
    }
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (job_columns[column].merge.role == ROLE_GRANT)
            take_grant(row, import, column, column_set_has(&led, job_columns[column].leader));
    }
    bool leads_cpu = column_set_has(&led, COLUMN_cpu_time_ms);
    choosing->took_cpu |= leads_cpu;
    if (leads_cpu && sources[import->imported_from].sees_all_nodes)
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
    row->scope = worst_main_scope(&choosing);
    drop_lesser_figures(&choosing);
    return choosing.took_cpu;
}
