/* jobmon report --parts: a row for each part of one kind, or for each name among them. */
#include "cli/commands/report/part_totals.h"
#include "cli/commands/report/report.h"
#include "cli/listing.h"
#include "cli/message.h"
#include "cli/reading.h"

static const struct column job_names[] = {
    {"job_id", "JOB", CELL_TEXT, "the id of its job"},
    {"job_name", "JOB NAME", CELL_TEXT, "the name of its job"},
};

struct part_report {
    struct store *store;
    const struct job_filter *filter;
    enum part_kind kind;
    bool is_by_name;
    struct grid grid;
    struct part_totals totals; /* fills the grid, by name */
    bool has_many_nodes;       /* some job has */
    struct listing listing;
};

static int add_part(struct part_report *report, const struct job *job, const struct part *part,
                    struct error *error)
{
    union cell cells[ARRAY_LENGTH(job_names) + PART_COLUMN_COUNT] = {job_get(job, COLUMN_job_id),
                                                                     job_get(job, COLUMN_name)};
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++)
        cells[ARRAY_LENGTH(job_names) + i] = field_get(&part_columns[i].field, part);
    return grid_add(&report->grid, cells, error);
}

/* --host chooses parts, since a job's own host is only its first. */
static struct job_filter without_hosts(const struct job_filter *filter)
{
    struct job_filter rest = *filter;
    rest.term_count = 0;
    for (size_t i = 0; i < filter->term_count; i++) {
        if (filter->terms[i].column != COLUMN_host)
            rest.terms[rest.term_count++] = filter->terms[i];
    }
    return rest;
}

static bool is_on_wanted_host(const struct job_filter *filter, const struct part *part)
{
    bool names_hosts = false;
    for (size_t i = 0; i < filter->term_count; i++) {
        if (filter->terms[i].column != COLUMN_host)
            continue;
        if (strcmp(filter->terms[i].value, part->host) == 0)
            return true;
        names_hosts = true;
    }
    return !names_hosts;
}

static int read_wanted(const struct part_report *report, const struct job *job, enum part_kind kind,
                       struct part_list *parts, struct error *error)
{
    int result = store_read_parts(report->store, job->row_id, kind, parts, error);
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++) {
        if (is_on_wanted_host(report->filter, &parts->items[i]))
            parts->items[kept++] = parts->items[i];
        else
            part_free(&parts->items[i]);
    }
    parts->count = kept;
    return result;
}

static bool names_hosts(const struct job_filter *filter)
{
    return without_hosts(filter).term_count < filter->term_count;
}

/* With --host, shares are of what the job used on those hosts. */
static int add_to_totals(struct part_report *report, const struct job *job,
                         const struct part_list *parts, struct error *error)
{
    struct part_whole whole = {job->totals[METRIC_CPU], MAX(job->nodes, job->nodes_seen),
                               job->scope};
    struct part_list nodes = {0};
    int result = 0;
    if (names_hosts(report->filter) || report->kind == PART_NODE) {
        result = read_wanted(report, job, PART_NODE, &nodes, error);
        whole = (struct part_whole){UNKNOWN, (int64_t)nodes.count,
                                    report->kind == PART_NODE ? SCOPE_JOB : job->scope};
    }
    for (size_t i = 0; i < nodes.count; i++) {
        if (nodes.items[i].scope != SCOPE_SHARED)
            whole.cpu_ms = add_known(whole.cpu_ms, nodes.items[i].cpu_time_ms.integer);
    }
    parts_free(&nodes);
    whole.share = job_filter_share_inside(report->filter, job);
    return result < 0 ? result
                      : part_totals_add(&report->totals, parts, report->kind, &whole, error);
}

/* The largest first, and `(other)` last. */
static int compare_programs(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    int order = (strcmp(a->name, PART_OTHER) == 0) - (strcmp(b->name, PART_OTHER) == 0);
    order = order ? order : compare_numbers(b->max_rss_bytes.integer, a->max_rss_bytes.integer);
    order = order ? order : strverscmp(a->name, b->name);
    return order ? order : strverscmp(a->host, b->host);
}

static int take_job(void *context, const struct job *job, struct error *error)
{
    struct part_report *report = context;
    struct part_list parts = {0};
    int result = read_wanted(report, job, report->kind, &parts, error);
    report->has_many_nodes |= parts.count && MAX(job->nodes, job->nodes_seen) > 1;
    if (result == 0 && parts.count && report->is_by_name)
        result = add_to_totals(report, job, &parts, error);
    else if (parts.count && report->kind == PART_PROGRAM)
        qsort(parts.items, parts.count, sizeof *parts.items, compare_programs);
    for (size_t i = 0; result == 0 && !report->is_by_name && i < parts.count; i++)
        result = add_part(report, job, &parts.items[i], error);
    parts_free(&parts);
    return result;
}

static int read_options(const struct invocation *invocation, struct part_report *report)
{
    struct grid *grid = &report->grid;
    const char *by = option_text(invocation, "by", NULL);
    if ((by && strcmp(by, "name") != 0) || option_given(invocation, "plot"))
        return say_usage(invocation, "--parts goes with no --plot, and no --by but 'name'");
    report->is_by_name = by != NULL;
    for (enum part_kind kind = PART_UNKNOWN + 1; kind < PART_KIND_COUNT; kind++) {
        if (strcmp(part_kind_names[kind], option_text(invocation, "parts", "")) == 0)
            report->kind = kind;
    }
    if (!report->kind)
        return say_usage(invocation, "--parts: '%.80s' is no kind of part; see --help",
                         option_text(invocation, "parts", ""));
    for (size_t i = 0; i < (by ? TOTAL_COUNT : ARRAY_LENGTH(job_names)); i++)
        grid->columns[grid->column_count++] = by ? &part_total_columns[i] : &job_names[i];
    for (size_t i = 0; !by && i < PART_COLUMN_COUNT; i++)
        grid->columns[grid->column_count++] = &part_columns[i].field.column;
    return listing_from_options(invocation, grid, &report->listing);
}

/* Adds a column of counts if any row has some. */
static void choose_if_any(struct column_choice *choice, const struct grid *grid, const char *name)
{
    int column = grid_find(grid, span_of(name));
    for (size_t i = 0; column >= 0 && i < grid->count; i++) {
        if (grid->rows[i][column].integer > 0)
            column_choice_add(choice, (size_t)column);
    }
}

static struct column_choice table_columns(const struct part_report *report)
{
    static const char *const rare[] = {"oom_kills",  "probable_oom_kills", "gpu_throttled_ms",
                                       "gpu_errors", "shared_runs",        "partial_runs"};
    const struct grid *grid = &report->grid;
    struct column_choice choice = {0};
    if (report->is_by_name) {
        /* A program's processes come and go, so its wall time says little. */
        column_choice_add_named(&choice, grid,
                                report->kind == PART_PROGRAM ? "name runs" : "name runs wall_ms");
        column_choice_add_named(&choice, grid,
                                report->kind == PART_GPU
                                    ? "gpu_busy_ms max_gpu_memory_bytes"
                                    : "cpu_time_ms cpu_hours cpu_share max_rss_bytes");
    } else {
        column_choice_add_named(&choice, grid, "job_id job_name name");
        if (report->has_many_nodes && report->kind != PART_NODE)
            column_choice_add_named(&choice, grid, "host");
        column_choice_add_named(&choice, grid, part_kinds[report->kind].table_columns);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(rare); i++)
        choose_if_any(&choice, grid, rare[i]);
    for (size_t i = 0; !report->is_by_name && i < grid->count; i++) {
        const char *scope = grid->rows[i][ARRAY_LENGTH(job_names) + PART_COLUMN_scope].text;
        if (scope && strcmp(scope, job_scope_names[SCOPE_JOB]) != 0)
            column_choice_add_named(&choice, grid, "scope");
    }
    return choice;
}

static int print_parts(struct part_report *report, const struct row_format *format,
                       struct error *error)
{
    struct grid *grid = &report->grid;
    const struct listing *listing = &report->listing;
    bool is_table = row_format_is_for_people(format);
    size_t count = grid->count;
    int64_t limit = is_known(listing->limit) ? listing->limit : is_table * REPORT_TABLE_ROWS;
    bool keeps_latest = !listing->order.count && !report->is_by_name;
    if (keeps_latest)
        grid_reverse(grid);
    else
        grid_sort(grid, listing->order.count
                            ? &listing->order
                            : &(struct grid_order){{{TOTAL_CPU, true}, {TOTAL_NAME}}, 2});
    grid_keep(grid, limit ? MIN((size_t)limit, count) : count);
    if (keeps_latest)
        grid_reverse(grid);

    struct column_choice defaults = is_table ? table_columns(report) : (struct column_choice){0};
    for (size_t i = 0; !is_table && i < grid->column_count; i++)
        column_choice_add(&defaults, i);
    struct column_choice choice = listing_columns(listing, &defaults);
    static const char optional_columns[] =
        "started_offset_ms memory_limit_bytes cpus "
        "rss_at_oom_bytes rss_at_peak_bytes processes job_name cpu_hours wall_ms";
    char optional[sizeof optional_columns + 1];
    struct table_layout layout = {
        listing_optional(listing, grid, optional_columns, optional, sizeof optional)};
    int result = grid_write(grid, &choice, format, &layout, stdout, error);
    if (result == 0 && is_table && grid->count < count) {
        putchar('\n');
        reading_print_note("The %s %zu of %zu; --limit 0 shows all.",
                           keeps_latest ? "latest" : "first", grid->count, count);
    }
    return result;
}

int report_parts(const struct invocation *invocation, const struct job_filter *filter)
{
    struct part_report report = {.filter = filter, .totals.grid = &report.grid};
    const struct row_format *format = format_from_options(invocation);
    int status = read_options(invocation, &report);
    if (status == 0 && option_given(invocation, "list-columns"))
        return listing_print_columns(&report.grid, format);
    if (status != 0 || (status = reading_open_store(invocation, &report.store)) != 0)
        return status;

    struct error error;
    struct job_filter of_jobs = without_hosts(filter);
    struct job_query query = {&of_jobs,
                              COLUMN_SET(COLUMN_job_id, COLUMN_name, COLUMN_cpu_time_ms,
                                         COLUMN_nodes, COLUMN_nodes_seen, COLUMN_scope,
                                         COLUMN_started, COLUMN_wall_ms),
                              .without_covered_steps = true,
                              .having_parts = report.kind,
                              .order = {{COLUMN_started}},
                              .order_count = 1};
    int result = report.store ? store_each_job(report.store, &query,
                                               &(struct job_sink){take_job, &report}, &error)
                              : 0;
    if (report.is_by_name)
        part_totals_finish(&report.totals);
    if (result == 0)
        result = print_parts(&report, format, &error);
    if (result == 0 && !report.grid.count)
        say("no job that matches has such a part; parts come from monitors, through 'jobmon load'");
    grid_clear(&report.grid);
    store_close(report.store);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}
