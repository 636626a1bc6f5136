/* jobmon show: one job explained. */
#include "cli/commands/show/show.h"

#include <string.h>

#include "analysis/findings/findings.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/reading.h"
#include "spool/reader.h"

static const struct option_spec show_options[] = {
    {"attempt", "N", "this attempt of the job, not the latest"},
    {"step", "STEP", "this step of the job, not the whole"},
    {"node", "HOST", "the figures and charts of this one of the job's nodes"},
    {0},
};

static int print_job(const struct invocation *invocation, const struct shown_job *shown,
                     struct grid *others, struct error *error)
{
    const struct job_detail *detail = &shown->detail;
    const struct row_format *format = format_from_options(invocation);
    struct findings findings;
    struct job judged = detail->job;
    /* This node's figures do not explain a kill on another. */
    if (shown->is_one_node && judged.state == STATE_OOM && judged.totals[METRIC_OOM_KILLS] <= 0) {
        judged.state = STATE_UNKNOWN;
        judged.exit_status = UNKNOWN;
    }
    findings_of_job(&judged, &detail->series, &detail->parts, &invocation->settings.findings,
                    &findings);
    if (row_format_is_for_people(format)) {
        int result = show_print_text(shown, &findings, error);
        return result < 0 ? result : show_print_others(others, error);
    }
    if (others->count)
        say("this id has %zu more row%s; --attempt, --step, --host or --until chooses another",
            others->count, others->count == 1 ? "" : "s");
    return format == row_format_find("json") ? show_print_json(detail, &findings, error)
                                             : show_print_series(&detail->series, format, error);
}

/* Ids may hold slashes, and a folder that a job wrote its results to may be named for its id. */
static int read_job(const struct invocation *invocation, struct show_request *request,
                    struct shown_job *shown, struct grid *others, struct error *error)
{
    const char *operand = invocation->operands[0];
    struct error folder_error;
    AUTO_DETAIL struct job_detail folder;
    job_detail_clear(&folder);
    int folder_result = spool_read_path(operand, SPOOL_EVERYTHING, &folder, &folder_error);
    if (folder_result == 0) {
        int is_wanted = show_take_folder(request, &folder, shown, error);
        /* A folder keeps its earlier attempts, and other nodes' folders, in subfolders. */
        request->folder = operand;
        return is_wanted ? MIN(is_wanted, 0)
                         : show_find(&invocation->settings, request, shown, others, error);
    }
    if (folder_result == -ENOMEM)
        return error_no_memory(error);
    request->job_id = operand;
    int result = show_find(&invocation->settings, request, shown, others, error);
    if (result == -ENOENT && folder_result != -ENOENT && folder_result != -ENAMETOOLONG)
        *error = folder_error;
    return result;
}

static int run_show(const struct invocation *invocation)
{
    struct job_filter filter;
    struct show_request request = {NULL,
                                   NULL,
                                   &filter,
                                   UNKNOWN,
                                   option_text(invocation, "step", NULL),
                                   option_text(invocation, "node", NULL),
                                   &invocation->settings.families};
    if (filter_from_options(invocation, &filter) != 0 ||
        option_count(invocation, "attempt", INT64_MAX, &request.attempt) != 0)
        return EXIT_USAGE;
    struct error error;
    struct shown_job shown = {0};
    struct grid others = {0};
    job_detail_clear(&shown.detail);
    int result = read_job(invocation, &request, &shown, &others, &error);
    if (result == 0 && shown.tasks.array.count)
        result = show_print_array(&shown.tasks, format_from_options(invocation), &error);
    else if (result == 0)
        result = print_job(invocation, &shown, &others, &error);
    job_array_free(&shown.tasks.array);
    job_queue_free(&shown.tasks.jobs);
    job_detail_free(&shown.detail);
    grid_clear(&others);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}

const struct command show_command = {
    .name = "show",
    .operands = "JOB",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Explain one job or array, with charts and findings",
    .description =
        "Shows what a job used against what it asked for, charts of its memory and CPU, what went "
        "wrong and what to do, and its threads at a stall. JOB is a job folder, or an id from the "
        "database or the spool. The job may still be running. Its programs, phases, steps and "
        "nodes "
        "each get a table, unless that would only repeat the job's figures.\n"
        "Of several rows with one id it shows the latest whole job, and lists the rest. --attempt, "
        "--step and the filters choose another.\n"
        "An array's id gives its tasks' states, the spread of their memory and time, and the "
        "outliers.\n"
        "CSV gives the series. JSON gives one object with the job's columns, tags, findings, "
        "parts, series, snapshot and log.",
    .example = "jobmon show 4711\n"
               "jobmon show 4711 --attempt 1 --format csv > series.csv",
    .options = {format_options, show_options, filter_options},
    .settings = "database spool_dir",
    .run = run_show,
};
