/* jobmon mark */
#include "control/mark.h"

#include "base/clock.h"
#include "cli/message.h"
#include "control/bounded.h"
#include "control/cylc_message.h"
#include "model/part.h"

static const struct option_spec mark_options[] = {
    {"dir", "DIR", "the job folder, as given to start (default: this job's)"},
    {"job-id", "ID", "the job's id, as given to start"},
    {"print-cylc-message", NULL, "print the figures so far, as an operand for 'cylc message'"},
    {"sysroot", "DIR", "as given to start"},
    {0},
};

/* A monitor that has already ended is no failure here: its last sample serves. */
static int print_cylc_message(const struct stop_request *request, bool has_fresh_sample,
                              struct error *error)
{
    struct folder_list folders;
    char message[CYLC_MESSAGE_SIZE];
    int result = stop_find_folders(request, &folders, error);
    if (result == 0)
        result = cylc_message_of(folders.paths[0], has_fresh_sample, message, error);
    if (result == 0)
        bounded_print_line(message);
    folder_list_free(&folders);
    return result;
}

static int mark(const struct invocation *invocation)
{
    const struct stop_request request = {
        .caller = getppid(),
        .dir = option_filled(invocation, "dir"),
        .spool_dir = invocation->settings.spool_dir,
        .job_id = option_filled(invocation, "job-id"),
        .sysroot = option_filled(invocation, "sysroot"),
        .exit_status = UNKNOWN,
        .deadline_ms = clock_uptime_ms() + MONITOR_WAIT_MS,
    };
    /* As from an unset variable. The phase before it still has to end here. */
    const char *name = invocation->operands[0];
    if (!name[0])
        say_warning("the phase has no name, so it counts as " PART_OTHER);
    struct error error;
    int result = mark_phase(&request, name[0] ? name : PART_OTHER, &error);
    if (option_given(invocation, "print-cylc-message"))
        result = print_cylc_message(&request, result == 0, &error);
    if (result < 0)
        say_warning("%s", error.text);
    return result < 0 || !name[0] || invocation->setting_problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int64_t mark_limit_ms(const struct invocation *invocation)
{
    (void)invocation;
    return JOB_WAIT_MS;
}

const struct command mark_command = {
    .name = "mark",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Begin a phase of the job",
    .description =
        "Asks this job's monitor for a sample and waits for it, 5 seconds at most. What the job "
        "uses from then until the next mark, or its end, is the phase NAME. Repeats of a name add "
        "up to one phase. 'jobmon show' lists the phases.\n"
        "It never fails a job: on any failure but wrong usage it warns and exits with 0.",
    .example = "jobmon start\n"
               "jobmon mark align\n"
               "./align reads.fq >reads.sam\n"
               "jobmon mark sort\n"
               "./sort reads.sam",
    .options = {mark_options, strict_option},
    .settings = "spool_dir",
    .serves_a_job = true,
    .limit_ms = mark_limit_ms,
    .run = mark,
};
