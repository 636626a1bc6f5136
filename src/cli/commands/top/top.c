/* jobmon top: the running jobs, on a screen that refreshes or printed once. */
#include "cli/commands/top/top.h"

#include <string.h>

#include "base/clock.h"
#include "cli/filter_options.h"
#include "cli/listing.h"
#include "cli/message.h"
#include "cli/reading.h"
#include "render/prometheus.h"

#define TABLE_COLUMNS                                                                             \
    "job_id step name user host wall_ms rss_bytes memory_limit_bytes memory_share cpu_rate cpus " \
    "gpu_rate gpus gpu_memory_bytes scope findings"
#define OPTIONAL_COLUMNS \
    "host user wall_ms cpus memory_limit_bytes gpu_memory_bytes memory_share gpus"
#define LABEL_COLUMNS "job_id attempt step name cluster user host scope account partition"

enum {
    DEFAULT_REFRESH_MS = 2000,
    SHORTEST_REFRESH_MS = 100,
    FRAME_LINES = 6, /* that are not jobs */
};

// clang-format off
static const struct prometheus_family families[] = {
    {"jobmon_job_memory_bytes", "Anonymous plus shared memory at the latest poll.", "rss_bytes"},
    {"jobmon_job_memory_peak_bytes", "Peak memory so far, spikes included.", "max_rss_bytes"},
    {"jobmon_job_memory_limit_bytes", "Memory granted on this node.", "memory_limit_bytes"},
    {"jobmon_job_cpu_seconds_total", "User plus system CPU time.", "cpu_time_ms"},
    {"jobmon_job_cpus_busy", "CPUs in use at the latest poll.", "cpu_rate"},
    {"jobmon_job_cpus_granted", "CPUs granted on this node.", "cpus"},
    {"jobmon_job_start_time_seconds", "Start of the job, since 1970.", "started"},
    {"jobmon_job_wall_seconds", "Time since the start.", "wall_ms"},
    {"jobmon_job_time_limit_seconds", "Wall time granted.", "time_limit_ms"},
    {"jobmon_job_oom_kills_total", "Processes killed for lack of memory.", "oom_kills"},
    {"jobmon_job_stalled_seconds_total", "Time without progress.", "stalled_ms"},
    {"jobmon_job_gpus_granted", "GPUs granted on this node.", "gpus"},
    {"jobmon_job_gpus_busy", "GPUs in use of late.", "gpu_rate"},
    {"jobmon_job_gpu_seconds_total", "Busy time, summed over GPUs.", "gpu_busy_ms"},
    {"jobmon_job_gpu_memory_bytes", "Memory on the fullest GPU of late.", "gpu_memory_bytes"},
    {"jobmon_job_gpu_memory_peak_bytes", "Peak memory on one GPU.", "max_gpu_memory_bytes"},
    {"jobmon_job_gpu_memory_limit_bytes", "The fullest GPU's size.", "gpu_memory_limit_bytes"},
    {"jobmon_job_gpu_energy_joules_total", "Energy by the GPUs' meters.", "gpu_energy_j"},
    {"jobmon_job_node_energy_joules_total", "Energy by the node's meter.", "node_energy_j"},
    {"jobmon_job_finding", "1 for each kind of finding.", "findings", .word_label = "kind"},
};
// clang-format on

static const struct option_spec top_options[] = {
    {"format", ROW_FORMAT_NAMES "|prometheus", "how to print; only a table refreshes"},
    {"once", NULL, "print once and exit, as it does when the output is not a terminal"},
    {"refresh", "TIME", "between two screens; the default is 2s"},
    {0},
};

struct top {
    struct top_scan scan;
    struct listing listing;
    size_t running_count; /* before any limit */
};

static size_t column_named(const struct grid *grid, const char *name)
{
    return (size_t)grid_find(grid, span_of(name));
}

static int read_jobs(struct top *top, size_t room, struct error *error)
{
    struct grid *grid = &top->scan.grid;
    int result = top_scan_run(&top->scan, error);
    /* Jobs with findings come first, so that a short screen never hides them. */
    struct grid_order usual = {{{column_named(grid, "findings"), true},
                                {column_named(grid, "started")},
                                {column_named(grid, "job_id")}},
                               3};
    grid_sort(grid, top->listing.order.count ? &top->listing.order : &usual);
    top->running_count = grid->count;
    grid_keep(grid, top->listing.limit > 0 ? MIN((size_t)top->listing.limit, room) : room);
    return result;
}

/* Whether some row of a text column differs from `usual`, or with NULL from the first row. */
static bool varies(const struct grid *grid, size_t column, const char *usual)
{
    for (size_t row = 0; row < grid->count; row++) {
        const char *text = grid->rows[row][column].text;
        usual = usual ? usual : text;
        if (text && strcmp(text, usual) != 0)
            return true;
    }
    return false;
}

static int write_table(const struct top *top, const struct terminal *terminal, FILE *out,
                       struct error *error)
{
    const struct grid *grid = &top->scan.grid;
    struct column_choice defaults = {0};
    struct span name;
    for (struct span rest = span_of(TABLE_COLUMNS); span_split(&rest, ' ', &name);) {
        size_t column = (size_t)grid_find(grid, name);
        if ((span_equals(name, "step") && !varies(grid, column, "")) ||
            (span_equals(name, "user") && !varies(grid, column, NULL)) ||
            (span_equals(name, "scope") && !varies(grid, column, "job")))
            continue;
        column_choice_add(&defaults, column);
    }
    if (!grid_knows_any(grid, column_named(grid, "gpus")))
        column_choice_drop_gpus(&defaults, grid);
    struct column_choice choice = listing_columns(&top->listing, &defaults);
    char optional[sizeof OPTIONAL_COLUMNS + 1];
    struct table_layout layout = {
        listing_optional(&top->listing, grid, OPTIONAL_COLUMNS, optional, sizeof optional),
        "findings", terminal};
    int result = grid_write(grid, &choice, row_format_find("table"), &layout, out, error);
    if (result == 0 && top->running_count > grid->count)
        fprintf(out, "%zu more left out.\n", top->running_count - grid->count);
    return result;
}

static int paint(void *context, const struct terminal *terminal, FILE *out, struct error *error)
{
    struct top *top = context;
    int result = read_jobs(top, MAX(terminal->height, FRAME_LINES + 1) - FRAME_LINES, error);
    if (result < 0)
        return result;
    fprintf(out, "%s  %zu job%s running  %sq quits%s\n\n",
            format_local_instant(clock_realtime_ms(), "%H:%M:%S").text, top->running_count,
            top->running_count == 1 ? "" : "s", terminal_style(terminal, STYLE_FAINT),
            terminal_style(terminal, STYLE_RESET));
    result = write_table(top, terminal, out, error);
    char problem[sizeof top->scan.first_problem.text];
    if (top->scan.problem_count)
        fprintf(out, "Skipped %zu: %s\n", top->scan.problem_count,
                terminal_escape(terminal, problem, sizeof problem,
                                span_of(top->scan.first_problem.text)));
    return result;
}

static int write_prometheus(const struct top *top, struct error *error)
{
    const struct grid *grid = &top->scan.grid;
    struct column_choice labels = {0};
    column_choice_add_named(&labels, grid, LABEL_COLUMNS);
    prometheus_write_single("jobmon_running_jobs", "Running jobs, once for each node and step.",
                            top->running_count, stdout);
    prometheus_write_single("jobmon_unreadable_folders", "Folders that could not be read.",
                            top->scan.problem_count, stdout);
    return prometheus_write(grid, &labels, families, ARRAY_LENGTH(families), stdout, error);
}

static int print_once(struct top *top, const struct row_format *format, struct error *error)
{
    int result = read_jobs(top, SIZE_MAX, error);
    if (result < 0)
        return result;
    if (top->scan.problem_count)
        say_warning("skipped %zu folder%s: %s", top->scan.problem_count,
                    top->scan.problem_count == 1 ? "" : "s, first", top->scan.first_problem.text);
    if (!format)
        return write_prometheus(top, error);
    if (!row_format_is_for_people(format)) {
        struct column_choice all = {0};
        for (size_t i = 0; i < top->scan.public_count; i++)
            column_choice_add(&all, i);
        struct column_choice choice = listing_columns(&top->listing, &all);
        return grid_write(&top->scan.grid, &choice, format, &(struct table_layout){0}, stdout,
                          error);
    }
    if (!top->running_count)
        say("no %sjob is running; one shows here from its 'jobmon start' until it ends",
            job_filter_is_empty(&top->scan.filter) ? "" : "matching ");
    return write_table(top, NULL, stdout, error);
}

static int run_top(const struct invocation *invocation)
{
    struct top top = {0};
    top_scan_init(&top.scan, invocation);
    struct grid offered = top.scan.grid;
    offered.column_count = top.scan.public_count;
    const struct row_format *format = format_from_options(invocation);
    int64_t refresh_ms = DEFAULT_REFRESH_MS;
    if (filter_from_options(invocation, &top.scan.filter) != 0 ||
        listing_from_options(invocation, &offered, &top.listing) != 0 ||
        option_duration_ms(invocation, "refresh", &refresh_ms) != 0)
        return EXIT_USAGE;
    if (refresh_ms < SHORTEST_REFRESH_MS)
        return say_usage(invocation, "--refresh: the shortest time is %dms", SHORTEST_REFRESH_MS);
    if (!format && option_given(invocation, "columns"))
        return say_usage(invocation, "--columns does not go with --format prometheus");
    if (option_given(invocation, "list-columns"))
        return listing_print_columns(&offered, format);

    struct error error;
    bool refreshes = format && row_format_is_for_people(format) &&
                     !option_given(invocation, "once") && terminal_of(stdout).height > 0;
    int result = refreshes ? top_screen_run(paint, &top, refresh_ms, &error)
                           : print_once(&top, format, &error);
    grid_clear(&top.scan.grid);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}

const struct command top_command = {
    .name = "top",
    .operands = "[PATH...]",
    .max_operands = ANY_NUMBER,
    .summary = "Watch the jobs that are running",
    .description =
        "Lists the running jobs at or under each PATH, or else in the spool: memory now against "
        "the limit, the CPUs that are busy, and findings. Jobs with findings come first. It reads "
        "job folders, so it needs no 'jobmon load'. On a terminal it refreshes until you press q.\n"
        "--format prometheus suits the textfile collector of node_exporter.",
    .example = "jobmon top --sort -memory_share\n"
               "jobmon top --format prometheus > jobmon.tmp && mv jobmon.tmp jobmon.prom",
    .options = {top_options, listing_options, filter_options},
    .settings = "spool_dir",
    .run = run_top,
};
