/* jobmon report: its options, and the choice between jobs, groups and the HTML page. */
#include "cli/commands/report/report.h"

#include <string.h>

#include "cli/commands/report/html.h"
#include "cli/filter_options.h"
#include "cli/listing.h"
#include "cli/message.h"
#include "cli/reading.h"

static const char part_kind_choices[] =
#define KIND(id, name, ...) "|" name
#define FIGURE(...)
#include "model/parts.def"
    ;

static const struct option_spec report_options[] = {
    {"format", ROW_FORMAT_NAMES "|html|prometheus",
     "how to print; html is one page with charts, and prometheus needs --by"},
    {"by", "KEY[,KEY...]",
     "a row for each group; KEY is a column, day, week, month, stem, finding or tag:NAME"},
    {"plot", "max_rss_bytes|cpu_time_ms|wall_ms",
     "with --by, the figure that the box plots show; the default is memory"},
    {"parts", &part_kind_choices[1], "a row for each part of this kind; it takes --by name"},
    {0},
};

static int report_page(const struct invocation *invocation, const struct job_filter *filter)
{
    static const char *const unsuited[] = {"by", "parts", "columns", "sort", "list-columns"};
    for (size_t i = 0; i < ARRAY_LENGTH(unsuited); i++) {
        if (option_given(invocation, unsuited[i]))
            return say_usage(invocation, "--%s does not go with --format html", unsuited[i]);
    }
    int64_t limit = 0;
    struct store *store;
    int status = option_count(invocation, "limit", INT64_MAX, &limit);
    if (status != 0 || (status = reading_open_store(invocation, &store)) != 0)
        return status;
    if (!store) {
        reading_say_no_rows(invocation, NULL);
        return EXIT_FAILURE; /* no page was written */
    }
    struct error error;
    int result = report_html(store, filter, limit, &invocation->settings.findings, stdout, &error);
    store_close(store);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}

static int report_metrics(const struct invocation *invocation, const struct job_filter *filter)
{
    if (!option_given(invocation, "by") || option_given(invocation, "parts") ||
        option_given(invocation, "columns"))
        return say_usage(invocation,
                         "--format prometheus needs --by, and takes neither --parts nor --columns");
    return report_groups(invocation, filter);
}

static int run_report(const struct invocation *invocation)
{
    struct job_filter filter;
    if (filter_from_options(invocation, &filter) != 0)
        return EXIT_USAGE;
    if (option_given(invocation, "plot") && !option_given(invocation, "by"))
        return say_usage(invocation, "--plot needs --by");
    if (strcmp(option_text(invocation, "format", ""), "prometheus") == 0)
        return report_metrics(invocation, &filter);
    if (!format_from_options(invocation))
        return report_page(invocation, &filter);
    if (option_given(invocation, "parts"))
        return report_parts(invocation, &filter);
    return option_given(invocation, "by") ? report_groups(invocation, &filter)
                                          : report_jobs(invocation, &filter);
}

const struct command report_command = {
    .name = "report",
    .summary = "List jobs, or sum them up by name, user, account or month",
    .description =
        "Prints a row for each job in the database, oldest first. Run 'jobmon load' before it. "
        "A table shows the latest 20 rows and the columns that fit. CSV and JSON hold every row "
        "and column, in bytes and milliseconds. --columns also takes the keys of --by, but "
        "'finding'.\n"
        "With --by it prints a row for each group: runs, failures, percentiles, efficiency, and "
        "the core-hours and GiB-hours that were asked for but not used. A table adds box plots.\n"
        "With --parts it prints what lies inside the jobs: their programs, phases, steps, nodes or "
        "GPUs. --by name then shows which costs most.\n"
        "Without --sort, --limit keeps the latest jobs, or the groups that ran last.",
    .example = "jobmon report --since 7d --state oom\n"
               "jobmon report --sort -max_rss_bytes --limit 5 --columns +host\n"
               "jobmon report --by name --sort -unused_core_hours\n"
               "jobmon report --by account --during 2026-11\n"
               "jobmon report --parts program --by name --since 30d\n"
               "jobmon report --format html > jobs.html",
    .options = {report_options, listing_options, filter_options},
    .settings = "database",
    .run = run_report,
};
