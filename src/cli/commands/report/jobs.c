/* jobmon report: a row for each job. */
#include <inttypes.h>
#include <string.h>

#include "cli/commands/report/report.h"
#include "cli/listing.h"
#include "cli/message.h"
#include "cli/reading.h"

enum {
    MAX_EXTRA_COLUMNS = 32
};

_Static_assert(JOB_COLUMN_COUNT + MAX_EXTRA_COLUMNS <= GRID_MAX_COLUMNS, "too many columns");
_Static_assert((int)GRID_MAX_SORT_KEYS <= (int)STORE_MAX_SORT_KEYS, "too many sort keys");

#define TABLE_COLUMNS                                                                 \
    "job_id attempt step name user state started wall_ms cpu_time_ms cpu_efficiency " \
    "max_rss_bytes memory_limit_bytes memory_efficiency gpus gpu_efficiency scope"
#define OPTIONAL_COLUMNS "user memory_efficiency started cpu_efficiency memory_limit_bytes gpus"

/* What a table's reader must be told, lest its rows mislead. */
struct caveats {
    size_t retries, steps, shared, partial, nodes_missing;
    size_t with_cache[BASIS_COUNT], all_with_cache;
    char user[JOB_TEXT_SIZE];
    bool has_several_users, has_gpus;
};

struct job_report {
    /* The grid's columns are the public ones, then the extras, such as the day and tags. */
    struct grid grid;
    struct job_key keys[GRID_MAX_COLUMNS];
    size_t public_count;
    struct key_column extras[MAX_EXTRA_COLUMNS];

    struct listing listing;
    const struct row_format *format;
    struct column_choice choice;
    struct row_writer *writer; /* if rows are streamed; else the grid holds them */
    int64_t row_count;
    struct caveats caveats;
};

static int add_extra_columns(const struct invocation *invocation, struct job_report *report,
                             struct span list)
{
    struct grid *grid = &report->grid;
    struct span name;
    span_skip_prefix(&list, "+");
    while (span_split(&list, ',', &name)) {
        struct key_column probe;
        if (grid_find(grid, span_trim(name)) >= 0 || key_column_parse(&probe, name, NULL) < 0)
            continue;
        if (grid->column_count - report->public_count == MAX_EXTRA_COLUMNS)
            return say_usage(invocation, "--columns takes at most %d tags", MAX_EXTRA_COLUMNS);
        struct key_column *extra = &report->extras[grid->column_count - report->public_count];
        key_column_parse(extra, name, NULL);
        report->keys[grid->column_count] = extra->key;
        grid->columns[grid->column_count++] = &extra->column;
    }
    return 0;
}

static int read_options(const struct invocation *invocation, struct job_report *report)
{
    struct grid *grid = &report->grid;
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (!job_column_is_public(column))
            continue;
        report->keys[grid->column_count] = (struct job_key){KEY_COLUMN, column};
        grid->columns[grid->column_count++] = job_column(column);
    }
    report->public_count = grid->column_count;
    report->format = format_from_options(invocation);
    int status = 0;
    const char *list;
    for (size_t at = 0; status == 0 && (list = option_next(invocation, "columns", &at));)
        status = add_extra_columns(invocation, report, span_of(list));
    if (status == 0)
        status = listing_from_options(invocation, grid, &report->listing);
    for (size_t i = 0; status == 0 && i < report->listing.order.count; i++) {
        if (report->listing.order.keys[i].column >= report->public_count)
            status = say_usage(invocation,
                               "--sort takes neither 'day', 'week', 'month', 'stem' nor a tag");
    }
    return status;
}

static struct column_choice choose_columns(const struct job_report *report)
{
    struct column_choice defaults = {0};
    if (row_format_is_for_people(report->format))
        column_choice_add_named(&defaults, &report->grid, TABLE_COLUMNS);
    else
        for (size_t i = 0; i < report->public_count; i++)
            column_choice_add(&defaults, i);
    return listing_columns(&report->listing, &defaults);
}

/* Leaves out the default columns that would say the same of every row. */
static struct column_choice choose_table_columns(const struct job_report *report)
{
    const struct caveats *caveats = &report->caveats;
    struct column_choice defaults = {0};
    struct span name;
    for (struct span rest = span_of(TABLE_COLUMNS); span_split(&rest, ' ', &name);) {
        if ((span_equals(name, "attempt") && !caveats->retries) ||
            (span_equals(name, "step") && !caveats->steps) ||
            (span_equals(name, "user") && !caveats->has_several_users) ||
            (span_equals(name, "scope") && !caveats->shared && !caveats->partial))
            continue;
        column_choice_add(&defaults, (size_t)grid_find(&report->grid, name));
    }
    if (!caveats->has_gpus)
        column_choice_drop_gpus(&defaults, &report->grid);
    return listing_columns(&report->listing, &defaults);
}

static struct job_query query_of(const struct job_report *report, const struct job_filter *filter)
{
    const struct grid_order *order = &report->listing.order;
    bool is_table = row_format_is_for_people(report->format);
    struct job_query query = {filter, .limit = report->listing.limit};
    if (!is_known(query.limit))
        query.limit = is_table ? REPORT_TABLE_ROWS : 0;
    if (is_table)
        query.columns =
            COLUMN_SET(COLUMN_attempt, COLUMN_step, COLUMN_user, COLUMN_scope, COLUMN_memory_source,
                       COLUMN_nodes, COLUMN_nodes_seen, COLUMN_gpus);
    for (size_t i = 0; i < report->choice.count; i++) {
        const struct job_key *key = &report->keys[report->choice.indexes[i]];
        column_set_add_all(&query.columns, job_key_columns(key));
        query.with_tags |= key->kind == KEY_TAG;
    }
    for (size_t i = 0; i < order->count; i++)
        query.order[query.order_count++] = (struct job_order){
            report->keys[order->keys[i].column].column, order->keys[i].descending};
    /* The latest rows are fetched newest first, and turned round. */
    if (!order->count)
        query.order[query.order_count++] = (struct job_order){COLUMN_started, query.limit > 0};
    return query;
}

static void note_caveats(struct caveats *caveats, const struct job *job)
{
    caveats->has_gpus |= job->gpus > 0;
    caveats->retries += job->attempt > 1;
    caveats->steps += job->step[0] != '\0';
    caveats->shared += job->scope == SCOPE_SHARED;
    caveats->partial += job->scope == SCOPE_PARTIAL;
    const struct source *source = &sources[job->memory_source];
    caveats->with_cache[source->basis] += source->counts_cache;
    caveats->all_with_cache += source->counts_cache;
    caveats->nodes_missing += job_misses_nodes(job);
    if (!caveats->user[0])
        TEXT_COPY(caveats->user, job->user);
    caveats->has_several_users |= job->user[0] && strcmp(caveats->user, job->user) != 0;
}

/* Each kind of key has its own scratch, since a row may have several. */
static union cell cell_of(const struct job_key *key, const struct job *job,
                          struct key_text scratch[KEY_KIND_COUNT])
{
    if (key->kind == KEY_COLUMN)
        return job_get(job, key->column);
    return (union cell){.text = job_key_text(key, job, &scratch[key->kind])};
}

static int take_job(void *context, const struct job *job, struct error *error)
{
    struct job_report *report = context;
    union cell cells[GRID_MAX_COLUMNS];
    struct key_text scratch[KEY_KIND_COUNT];
    report->row_count++;
    if (report->writer) {
        for (size_t i = 0; i < report->choice.count; i++)
            cells[i] = cell_of(&report->keys[report->choice.indexes[i]], job, scratch);
        return rows_add(report->writer, cells, error);
    }
    note_caveats(&report->caveats, job);
    for (size_t i = 0; i < report->grid.column_count; i++)
        cells[i] = cell_of(&report->keys[i], job, scratch);
    return grid_add(&report->grid, cells, error);
}

static int fetch(struct job_report *report, struct store *store, const struct job_query *query,
                 struct error *error)
{
    return store ? store_each_job(store, query, &(struct job_sink){take_job, report}, error) : 0;
}

static int stream_rows(struct job_report *report, struct store *store,
                       const struct job_query *query, struct error *error)
{
    const struct column *columns[GRID_MAX_COLUMNS];
    grid_chosen_columns(&report->grid, &report->choice, columns);
    int result =
        rows_begin(&report->writer, report->format, columns, report->choice.count, stdout, error);
    if (result < 0)
        return result;
    return rows_end(report->writer, fetch(report, store, query, error), error);
}

static void print_caveat(size_t count, const char *one, const char *several, const char *rest)
{
    if (count)
        reading_print_note("%zu %s %s", count, count == 1 ? one : several, rest);
}

static void print_notes(const struct job_report *report, int64_t total)
{
    const struct caveats *caveats = &report->caveats;
    int64_t left_out = total - report->row_count;
    if (left_out > 0 || caveats->steps || caveats->shared || caveats->partial ||
        caveats->nodes_missing || caveats->all_with_cache)
        putchar('\n');
    print_caveat(caveats->steps, "row is a step:", "rows are steps:",
                 "one 'jobmon run' inside a job, not all of that job.");
    print_caveat(caveats->shared, "row is", "rows are",
                 "shared: the figures include other jobs' use.");
    print_caveat(caveats->partial, "row is", "rows are",
                 "partial: the figures cover only a piece of the job.");
    print_caveat(caveats->nodes_missing, "row covers", "rows cover",
                 "only some of the job's nodes: see --columns +nodes,nodes_seen.");
    for (enum memory_basis basis = 0; basis < BASIS_COUNT; basis++) {
        char rest[100];
        TEXT_FORMAT(rest, "memory from %s, which may include page cache.",
                    memory_basis_names[basis]);
        print_caveat(caveats->with_cache[basis], "row has", "rows have", rest);
    }
    if (left_out > 0)
        reading_print_note(
            "The %s %" PRId64 " of %" PRId64 " jobs; %" PRId64 " left out. --limit 0 shows all.",
            report->listing.order.count ? "first" : "latest", report->row_count, total, left_out);
}

static int hold_and_write(struct job_report *report, struct store *store,
                          const struct job_query *query, struct error *error)
{
    bool is_table = row_format_is_for_people(report->format);
    int result = fetch(report, store, query, error);
    int64_t total = report->row_count;
    if (result == 0 && is_table && total > 0 && total == query->limit)
        result = store_count_jobs(store, query->filter, &total, error);
    if (result < 0)
        return result;
    if (!report->listing.order.count && query->limit)
        grid_reverse(&report->grid);
    if (is_table)
        report->choice = choose_table_columns(report);
    char optional[sizeof OPTIONAL_COLUMNS + 1];
    struct table_layout layout = {listing_optional(&report->listing, &report->grid,
                                                   OPTIONAL_COLUMNS, optional, sizeof optional)};
    result = grid_write(&report->grid, &report->choice, report->format, &layout, stdout, error);
    if (result == 0 && is_table)
        print_notes(report, total);
    return result;
}

int report_jobs(const struct invocation *invocation, const struct job_filter *filter)
{
    struct job_report report = {0};
    struct store *store;
    int status = read_options(invocation, &report);
    if (status == 0 && option_given(invocation, "list-columns"))
        return listing_print_columns(&report.grid, report.format);
    if (status != 0 || (status = reading_open_store(invocation, &store)) != 0)
        return status;

    struct error error;
    report.choice = choose_columns(&report);
    struct job_query query = query_of(&report, filter);
    bool can_stream =
        !row_format_is_for_people(report.format) && (report.listing.order.count || !query.limit);
    int result = can_stream ? stream_rows(&report, store, &query, &error)
                            : hold_and_write(&report, store, &query, &error);
    if (result == 0 && !report.row_count)
        reading_say_no_rows(invocation, store);
    grid_clear(&report.grid);
    store_close(store);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}
