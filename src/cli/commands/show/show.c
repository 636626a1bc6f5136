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
    {0},
};

static int print_job(const struct invocation *invocation, const struct job_detail *detail,
                     struct grid *others, struct error *error)
{
    const char *format = option_text(invocation, "format", "table");
    struct findings findings;
    findings_of_job(&detail->job, &detail->series, &invocation->settings.findings, &findings);
    if (strcmp(format, "table") == 0) {
        show_print_text(detail, &findings);
        return show_print_others(others, error);
    }
    if (others->count)
        say("this id has %zu more row%s; --attempt, --step, --host or --until chooses another",
            others->count, others->count == 1 ? "" : "s");
    return strcmp(format, "csv") == 0 ? show_print_csv(detail, error)
                                      : show_print_json(detail, &findings, error);
}

/* Ids may hold slashes, and a folder that a job wrote its results to may be named for its id. */
static int read_job(const struct invocation *invocation, struct show_request *request,
                    struct job_detail *detail, struct grid *others, struct error *error)
{
    const char *operand = invocation->operands[0];
    struct error folder_error;
    int folder_result = spool_read_path(operand, SPOOL_EVERYTHING, detail, &folder_error);
    if (folder_result == 0) {
        const struct job *job = &detail->job;
        if (job_filter_matches(request->filter, job) &&
            (!is_known(request->attempt) || request->attempt == job->attempt) &&
            (!request->step || strcmp(request->step, job->step) == 0))
            return 0;
        /* A folder keeps its earlier attempts in subfolders. */
        job_detail_free(detail);
        request->folder = operand;
        return show_find(&invocation->settings, request, detail, others, error);
    }
    job_detail_free(detail);
    if (folder_result == -ENOMEM)
        return error_no_memory(error);
    request->job_id = operand;
    int result = show_find(&invocation->settings, request, detail, others, error);
    if (result == -ENOENT && folder_result != -ENOENT && folder_result != -ENAMETOOLONG)
        *error = folder_error;
    return result;
}

static int run_show(const struct invocation *invocation)
{
    struct job_filter filter;
    struct show_request request = {NULL, NULL, &filter, UNKNOWN,
                                   option_text(invocation, "step", NULL)};
    if (filter_from_options(invocation, &filter) != 0 ||
        option_count(invocation, "attempt", INT64_MAX, &request.attempt) != 0)
        return EXIT_USAGE;
    struct error error;
    struct job_detail detail;
    struct grid others = {0};
    job_detail_clear(&detail);
    int result = read_job(invocation, &request, &detail, &others, &error);
    if (result == 0)
        result = print_job(invocation, &detail, &others, &error);
    job_detail_free(&detail);
    grid_clear(&others);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}

const struct command show_command = {
    .name = "show",
    .operands = "JOB",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Explain one job, with charts and findings",
    .description =
        "Shows what a job used against what it asked for, charts of its memory and CPU, what went "
        "wrong and what to do, and its threads at a stall. JOB is a job folder, or an id from the "
        "database or the spool. The job may still be running.\n"
        "Of several rows with one id it shows the latest whole job, and lists the rest. --attempt, "
        "--step and the filters choose another.\n"
        "CSV gives the series. JSON gives one object with the job's columns, tags, findings, "
        "series and snapshot.",
    .example = "jobmon show 4711\n"
               "jobmon show 4711 --attempt 1 --format csv > series.csv",
    .options = {format_options, show_options, filter_options},
    .settings = "database spool_dir",
    .run = run_show,
};
