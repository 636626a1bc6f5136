/* jobmon report --parts: a row for each part of one kind, or for each name among them. */
#include "base/name_index.h"
#include "cli/commands/report/report.h"
#include "cli/listing.h"
#include "cli/message.h"
#include "cli/reading.h"

static const struct column job_names[] = {
    {"job_id", "JOB", CELL_TEXT, "the id of its job"},
    {"job_name", "JOB NAME", CELL_TEXT, "the name of its job"},
};

enum total {
    TOTAL_NAME,
    TOTAL_PARTS,
    TOTAL_WALL,
    TOTAL_CPU,
    TOTAL_MEMORY,
    TOTAL_OOM_KILLS,
    TOTAL_SHARED,
    TOTAL_COUNT,
};

static const struct column totals[TOTAL_COUNT] = {
    {"name", "NAME", CELL_TEXT, "the name of the parts"},
    {"runs", "RUNS", CELL_COUNT, "parts of this name"},
    {"wall_ms", "WALL", CELL_DURATION_MS, "the sum of their wall times"},
    {"cpu_time_ms", "CPU TIME", CELL_DURATION_MS, "the sum of their CPU times"},
    {"max_rss_bytes", "MEMORY", CELL_BYTES, "the highest of their peaks"},
    {"oom_kills", "OOM KILLS", CELL_COUNT, "the sum of their processes killed for lack of memory"},
    {"shared_runs", "SHARED", CELL_COUNT,
     "those whose figures include others' use, and are left out"},
};

struct part_report {
    struct store *store;
    const struct job_filter *filter;
    enum part_kind kind;
    bool is_by_name;
    struct grid grid;
    struct name_index names; /* numbers the grid's rows, by name */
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

static int add_to_total(struct part_report *report, const struct part *part, struct error *error)
{
    const union cell nothing[TOTAL_COUNT] = {
        {part->name},         {.integer = 0},       {.integer = UNKNOWN}, {.integer = UNKNOWN},
        {.integer = UNKNOWN}, {.integer = UNKNOWN}, {.integer = 0}};
    ssize_t row = name_index_number(&report->names, span_of(part->name));
    if (row < 0 ||
        ((size_t)row == report->grid.count && grid_add(&report->grid, nothing, error) < 0))
        return error_no_memory(error);
    union cell *total = report->grid.rows[row];
    total[TOTAL_PARTS].integer++;
    total[TOTAL_SHARED].integer += part->scope == SCOPE_SHARED;
    if (part->scope == SCOPE_SHARED)
        return 0;
    total[TOTAL_WALL].integer = add_known(total[TOTAL_WALL].integer, part->wall_ms.integer);
    total[TOTAL_CPU].integer = add_known(total[TOTAL_CPU].integer, part->cpu_time_ms.integer);
    total[TOTAL_MEMORY].integer = MAX(total[TOTAL_MEMORY].integer, part->max_rss_bytes.integer);
    total[TOTAL_OOM_KILLS].integer =
        add_known(total[TOTAL_OOM_KILLS].integer, part->oom_kills.integer);
    return 0;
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

static int take_job(void *context, const struct job *job, struct error *error)
{
    struct part_report *report = context;
    struct part_list parts = {0};
    int result = store_read_parts(report->store, job->row_id, report->kind, &parts, error);
    for (size_t i = 0; result == 0 && i < parts.count; i++) {
        if (is_on_wanted_host(report->filter, &parts.items[i]))
            result = report->is_by_name ? add_to_total(report, &parts.items[i], error)
                                        : add_part(report, job, &parts.items[i], error);
    }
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
        grid->columns[grid->column_count++] = by ? &totals[i] : &job_names[i];
    for (size_t i = 0; !by && i < PART_COLUMN_COUNT; i++)
        grid->columns[grid->column_count++] = &part_columns[i].field.column;
    return listing_from_options(invocation, grid, &report->listing);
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

    struct column_choice defaults = {0};
    if (is_table && !report->is_by_name) {
        column_choice_add_named(&defaults, grid, "job_id job_name");
        column_choice_add_named(&defaults, grid, part_kinds[report->kind].table_columns);
        column_choice_add_named(&defaults, grid, "scope");
    } else {
        for (size_t i = 0; i < grid->column_count; i++)
            column_choice_add(&defaults, i);
    }
    struct column_choice choice = listing_columns(listing, &defaults);
    static const char optional_columns[] = "started_offset_ms memory_limit_bytes cpus job_name";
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
    struct part_report report = {.filter = filter};
    const struct row_format *format = format_from_options(invocation);
    int status = read_options(invocation, &report);
    if (status == 0 && option_given(invocation, "list-columns"))
        return listing_print_columns(&report.grid, format);
    if (status != 0 || (status = reading_open_store(invocation, &report.store)) != 0)
        return status;

    struct error error;
    struct job_filter of_jobs = without_hosts(filter);
    struct job_query query = {&of_jobs,
                              COLUMN_SET(COLUMN_job_id, COLUMN_name),
                              .without_covered_steps = true,
                              .having_parts = report.kind,
                              .order = {{COLUMN_started}},
                              .order_count = 1};
    int result = report.store ? store_each_job(report.store, &query,
                                               &(struct job_sink){take_job, &report}, &error)
                              : 0;
    if (result == 0)
        result = print_parts(&report, format, &error);
    if (result == 0 && !report.grid.count)
        say("no job that matches has such a part; parts come from monitors, through 'jobmon load'");
    grid_clear(&report.grid);
    name_index_free(&report.names);
    store_close(report.store);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}
