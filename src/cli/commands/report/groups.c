/* jobmon report --by: a row for each group of jobs. */
#include <inttypes.h>
#include <string.h>

#include "cli/commands/report/group_rows.h"
#include "cli/commands/report/group_source.h"
#include "cli/commands/report/report.h"
#include "cli/listing.h"
#include "cli/message.h"
#include "cli/reading.h"

#define TABLE_COLUMNS                                                                       \
    "runs failures oom_kills wall_ms_p50 cpu_time_ms_p50 cpu_efficiency memory_efficiency " \
    "unused_core_hours unused_gib_hours"
#define OPTIONAL_COLUMNS                                                                     \
    "cpu_time_ms_p50 wall_ms_p50 memory_efficiency cpu_efficiency oom_kills gpu_efficiency " \
    "unused_gib_hours gpu_hours unused_core_hours"
#define GPU_COLUMNS "gpu_efficiency gpu_hours unused_gpu_hours"

struct group_report {
    const char *by;
    struct key_column keys[GROUP_MAX_KEYS];
    struct groups groups;
    struct grid grid;
    struct listing listing;
    const struct row_format *format; /* NULL for Prometheus's */
    bool is_table;
    size_t limit;              /* 0: none */
    struct row_writer *writer; /* if rows are streamed; else the grid holds them */
    struct column_choice choice;
    enum group_figure plotted;
    size_t group_count;
    enum memory_basis mixed_with_own; /* one that counts cache, in a group with jobmon's; or 0 */
    int64_t covered_steps;            /* left out, since their jobs are counted */
};

static int read_keys(const struct invocation *invocation, struct group_report *report)
{
    struct error error;
    struct span name;
    report->by = option_text(invocation, "by", "");
    for (struct span rest = span_of(report->by); span_split(&rest, ',', &name);) {
        size_t count = report->groups.key_count;
        if (count == GROUP_MAX_KEYS)
            return say_usage(invocation, "--by takes at most %d keys", GROUP_MAX_KEYS);
        struct key_column *key = &report->keys[count];
        if (span_equals(span_trim(name), "finding")) {
            *key = (struct key_column){.key = {KEY_FINDING}, .name = "finding"};
            key->column = job_key_column(&key->key, key->name);
        } else if (key_column_parse(key, name, &error) < 0) {
            return say_usage(invocation, "--by: %s", error.text);
        }
        if (grid_find(&report->grid, span_of(key->name)) >= 0)
            continue;
        report->groups.keys[report->groups.key_count++] = key->key;
        report->grid.columns[report->grid.column_count++] = &key->column;
    }
    return 0;
}

static int read_options(const struct invocation *invocation, struct group_report *report)
{
    if (read_keys(invocation, report) != 0)
        return EXIT_USAGE;
    for (size_t i = 0; i < GROUP_COLUMN_COUNT; i++)
        report->grid.columns[report->grid.column_count++] = &group_columns[i];
    report->format = format_from_options(invocation);
    const char *plot = option_text(invocation, "plot", "max_rss_bytes");
    for (enum group_figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (strncmp(group_columns[GROUP_FIGURES + 3 * figure].name, plot, strlen(plot)) == 0)
            report->plotted = figure;
    }
    int status = listing_from_options(invocation, &report->grid, &report->listing);
    report->is_table = report->format && row_format_is_for_people(report->format);
    report->limit = is_known(report->listing.limit) ? (size_t)report->listing.limit
                                                    : (size_t)report->is_table * REPORT_TABLE_ROWS;
    return status;
}

static void sort_then_by_keys(struct group_report *report, struct grid_order order)
{
    for (size_t key = 0; key < report->groups.key_count && order.count < GRID_MAX_SORT_KEYS;
         key++) {
        order.keys[order.count].column = key;
        order.keys[order.count++].descending = false;
    }
    grid_sort(&report->grid, &order);
}

static void keep_up_to_limit(struct group_report *report)
{
    struct grid_order latest = {{{report->groups.key_count + GROUP_LAST_STARTED, true}}, 1};
    if (!report->limit || report->grid.count <= report->limit)
        return;
    sort_then_by_keys(report, report->listing.order.count ? report->listing.order : latest);
    grid_keep(&report->grid, report->limit);
}

static int take_batch(void *context, struct error *error)
{
    struct group_report *report = context;
    const struct groups *groups = &report->groups;
    int result = 0;
    report->group_count += groups->count;
    for (size_t i = 0; result == 0 && i < groups->count; i++) {
        struct group *group = groups->items[i];
        union cell cells[GROUP_MAX_KEYS + GROUP_CELL_COUNT];
        memcpy(cells, group->keys, sizeof group->keys);
        group_cells(group, report->plotted, cells + groups->key_count);
        result = grid_add(&report->grid, cells, error);
        for (enum memory_basis basis = 0; basis < BASIS_COUNT; basis++) {
            if (group->has_basis[BASIS_JOBMON] && group->has_basis[basis] &&
                basis_counts_cache(basis))
                report->mixed_with_own = basis;
        }
    }
    if (report->grid.count / 2 > report->limit)
        keep_up_to_limit(report);
    if (result < 0 || !report->writer)
        return result;
    sort_then_by_keys(report, report->listing.order);
    result = grid_add_to_rows(&report->grid, &report->choice, report->writer, error);
    grid_keep(&report->grid, 0);
    return result;
}

static int gather(const struct invocation *invocation, struct group_report *report,
                  struct store *store, struct error *error)
{
    /* Grouping by step keeps steps and jobs apart by itself. */
    struct group_source source = {
        store,
        &report->groups,
        &invocation->settings.findings,
        .without_covered_steps = grid_find(&report->grid, span_of("step")) < 0,
        .without_running = !report->format,
        .take_batch = take_batch,
        .context = report,
    };
    for (size_t i = GROUP_COLUMN_COUNT; i < GROUP_CELL_COUNT; i++)
        report->grid.columns[report->grid.column_count++] = &group_columns[i];
    int result = store ? group_source_read(&source, error) : 0;
    if (store && result == 0 && source.without_covered_steps && report->is_table) {
        int64_t all = 0;
        result = store_count_jobs(store, report->groups.filter, &all, error);
        report->covered_steps = MAX(all - source.jobs, 0);
    }
    return result;
}

static struct column_choice choose_columns(const struct group_report *report)
{
    struct column_choice defaults = {0};
    for (size_t key = 0; key < report->groups.key_count; key++)
        column_choice_add(&defaults, key);
    if (report->is_table)
        column_choice_add_named(&defaults, &report->grid, TABLE_COLUMNS);
    else
        for (size_t i = 0; i < GROUP_COLUMN_COUNT; i++)
            column_choice_add_named(&defaults, &report->grid, group_columns[i].name);
    if (grid_knows_any(&report->grid, report->groups.key_count + GROUP_GPU_HOURS))
        column_choice_add_named(&defaults, &report->grid, GPU_COLUMNS);
    if (report->groups.filter->during_to_ms)
        column_choice_add_named(&defaults, &report->grid, "core_hours");
    return listing_columns(&report->listing, &defaults);
}

static size_t count_with_basis(const struct group_report *report, const char *basis)
{
    size_t count = 0;
    for (size_t row = 0; row < report->grid.count; row++) {
        const char *own =
            report->grid.rows[row][report->groups.key_count + GROUP_MEMORY_BASIS].text;
        count += own && strcmp(own, basis) == 0;
    }
    return count;
}

static void print_note_on_mixing(const struct group_report *report, size_t mixed)
{
    char what[100] = "sources that count it differently";
    if (report->mixed_with_own != BASIS_JOBMON)
        TEXT_FORMAT(what, "%s, which may include page cache, with jobmon's own",
                    memory_basis_names[report->mixed_with_own]);
    reading_print_note("%zu %s memory from %s. --by %s,memory_source sets them apart.", mixed,
                       mixed == 1 ? "group mixes" : "groups mix", what, report->by);
}

static int64_t sum_of(const struct group_report *report, enum group_column column)
{
    int64_t sum = 0;
    for (size_t row = 0; row < report->grid.count; row++)
        sum += report->grid.rows[row][report->groups.key_count + column].integer;
    return sum;
}

static const struct {
    enum group_column column;
    const char *resource, *hours;
} unmeasured_runs[] = {
    {GROUP_UNMEASURED_CPU_RUNS, "CPUs", "core-hours"},
    {GROUP_UNMEASURED_MEMORY_RUNS, "memory", "GiB-hours"},
    {GROUP_UNMEASURED_GPU_RUNS, "GPUs", "GPU hours"},
};

static void print_notes(const struct group_report *report, bool follows_legend)
{
    int64_t shared = sum_of(report, GROUP_SHARED_RUNS);
    int64_t partial = sum_of(report, GROUP_PARTIAL_RUNS);
    int64_t unmeasured = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(unmeasured_runs); i++)
        unmeasured += sum_of(report, unmeasured_runs[i].column);
    size_t mixed = count_with_basis(report, "mixed");
    size_t with_cache[BASIS_COUNT];
    bool has_cache = false;
    for (enum memory_basis basis = 0; basis < BASIS_COUNT; basis++) {
        with_cache[basis] =
            basis_counts_cache(basis) ? count_with_basis(report, memory_basis_names[basis]) : 0;
        has_cache |= with_cache[basis] > 0;
    }
    size_t left_out = report->group_count - report->grid.count;
    if (!follows_legend && (shared || partial || unmeasured || has_cache || mixed || left_out ||
                            report->covered_steps))
        putchar('\n');
    if (shared || partial)
        reading_print_note("Runs that are shared (%" PRId64 ") or partial (%" PRId64
                           ") count in the percentiles, but not in efficiency or idle hours. "
                           "--by %s,scope sets them apart.",
                           shared, partial, report->by);
    for (size_t i = 0; i < ARRAY_LENGTH(unmeasured_runs); i++) {
        int64_t count = sum_of(report, unmeasured_runs[i].column);
        if (count)
            reading_print_note("Runs whose use of their %s is unknown (%" PRId64
                               ") count in %s, but not in idle ones.",
                               unmeasured_runs[i].resource, count, unmeasured_runs[i].hours);
    }
    if (mixed)
        print_note_on_mixing(report, mixed);
    for (enum memory_basis basis = 0; basis < BASIS_COUNT; basis++) {
        if (with_cache[basis])
            reading_print_note(
                "%zu %s memory from %s, which may include page cache.", with_cache[basis],
                with_cache[basis] == 1 ? "group has" : "groups have", memory_basis_names[basis]);
    }
    if (report->covered_steps)
        reading_print_note("Steps (%" PRId64
                           ") are left out where their whole job counts. --by %s,step shows them.",
                           report->covered_steps, report->by);
    if (left_out)
        reading_print_note("The %s %zu of %zu groups; %zu left out. --limit 0 shows all.",
                           report->listing.order.count ? "first" : "latest", report->grid.count,
                           report->group_count, left_out);
}

static int print_groups(const struct group_report *report, bool wants_plots, struct error *error)
{
    if (!report->format)
        return group_print_metrics(&report->grid, report->groups.key_count, error);
    char optional[sizeof OPTIONAL_COLUMNS + 1];
    struct table_layout layout = {listing_optional(&report->listing, &report->grid,
                                                   OPTIONAL_COLUMNS, optional, sizeof optional)};
    struct column_choice choice = choose_columns(report);
    int result = grid_write(&report->grid, &choice, report->format, &layout, stdout, error);
    if (result < 0 || !report->is_table)
        return result;
    if (wants_plots)
        result = group_print_plots(&report->grid, report->groups.key_count, report->plotted, error);
    if (result == 0)
        print_notes(report, wants_plots);
    return result;
}

static int hold_and_print(const struct invocation *invocation, struct group_report *report,
                          struct store *store, struct error *error)
{
    int result = gather(invocation, report, store, error);
    if (result < 0)
        return result;
    keep_up_to_limit(report);
    sort_then_by_keys(report, report->listing.order);
    return print_groups(
        report, report->listing.has_default_columns || option_given(invocation, "plot"), error);
}

static int stream(const struct invocation *invocation, struct group_report *report,
                  struct store *store, struct error *error)
{
    const struct column *columns[GRID_MAX_COLUMNS];
    report->choice = choose_columns(report);
    grid_chosen_columns(&report->grid, &report->choice, columns);
    int result =
        rows_begin(&report->writer, report->format, columns, report->choice.count, stdout, error);
    return result < 0 ? result
                      : rows_end(report->writer, gather(invocation, report, store, error), error);
}

int report_groups(const struct invocation *invocation, const struct job_filter *filter)
{
    struct group_report report = {.groups.filter = filter};
    struct store *store;
    int status = read_options(invocation, &report);
    if (status == 0 && option_given(invocation, "list-columns"))
        return listing_print_columns(&report.grid, report.format);
    if (status != 0 || (status = reading_open_store(invocation, &store)) != 0)
        return status;

    struct error error;
    bool can_stream =
        report.format && !report.is_table && !report.limit && !report.listing.order.count;
    int result = can_stream ? stream(invocation, &report, store, &error)
                            : hold_and_print(invocation, &report, store, &error);
    /* A timer asks for the metrics, and no jobs are no news. */
    if (result == 0 && !report.group_count && report.format)
        reading_say_no_rows(invocation, store);
    grid_clear(&report.grid);
    store_close(store);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}
