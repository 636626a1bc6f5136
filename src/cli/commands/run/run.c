/* `jobmon run`: runs a command under a monitor. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/detach.h"
#include "cli/message.h"
#include "cli/monitor_options.h"
#include "cli/summary.h"
#include "run/run.h"
#include "spool/reader.h"

/* The shortest quota is 1 ms in 100: the kernel's Documentation/scheduler/sched-bwc.rst. */
#define CPU_LIMIT_MIN 0.01
#define CPU_LIMIT_MAX 100000.0

enum {
    FOLDER_WAIT_MS = 1000
};

static const struct option_spec limit_options[] = {
    {"memory-limit", "SIZE", "limit the command's memory, such as 2G; needs cgroup_parent"},
    {"cpu-limit", "CPUS", "limit it to this many CPUs, such as 1.5 or 50%; needs cgroup_parent"},
    {0},
};

static int read_limits(const struct invocation *invocation, struct cgroup_limits *limits)
{
    *limits = (struct cgroup_limits){.memory_bytes = UNKNOWN, .cpus = NAN};
    if (option_size_bytes(invocation, "memory-limit", &limits->memory_bytes) != 0)
        return EXIT_USAGE;
    if (is_known(limits->memory_bytes) && limits->memory_bytes < MIB)
        return say_usage(invocation,
                         "--memory-limit: no program can start in %s; is a unit such "
                         "as M or G missing?",
                         format_bytes(limits->memory_bytes).text);
    const char *text = option_text(invocation, "cpu-limit", NULL);
    if (!text)
        return 0;
    struct span number = span_trim(span_of(text));
    bool is_percent = number.length && number.start[number.length - 1] == '%';
    number.length -= is_percent;
    if (parse_decimal(number, &limits->cpus) == 0)
        limits->cpus /= is_percent ? 100 : 1;
    if (limits->cpus >= CPU_LIMIT_MIN && limits->cpus <= CPU_LIMIT_MAX)
        return 0;
    return say_usage(invocation, "--cpu-limit: '%.80s' is not a number of CPUs from %g to %g", text,
                     CPU_LIMIT_MIN, CPU_LIMIT_MAX);
}

struct summary_call {
    struct summary summary;
    const struct finding_settings *settings;
    char *text; /* shared with the parent */
};

static void format_with_folder(void *context)
{
    struct summary_call *call = context;
    struct error error;
    AUTO_DETAIL struct job_detail folder;
    job_detail_clear(&folder);
    if (spool_read_path(call->summary.show_operand, SPOOL_EVERYTHING, &folder, &error) < 0)
        return;
    call->summary.parts = &folder.parts;
    if (folder.series.count)
        call->summary.series = &folder.series;
    summary_format(&call->summary, call->settings, call->text);
}

/* The programs are in the folder, whose file system may hang. So a child reads it. */
static void print_summary(struct run_result *result, const struct finding_settings *settings)
{
    struct monitor_summary *told = &result->summary;
    /* Where the kernel counts no OOM kills, the last memory is the evidence. */
    struct series_point last = {told->job.wall_ms};
    sample_set(&last.sample, METRIC_RSS, told->late_rss_bytes);
    struct summary_call call = {
        {&told->job, &(struct series){&last, 1}, NULL, &result->child, told->dir},
        settings,
        told->dir[0] ? shared_memory_new(SUMMARY_TEXT_SIZE) : NULL,
    };
    struct child_call reading = {format_with_folder, &call, FOLDER_WAIT_MS,
                                 .is_killed_if_late = true};
    char text[SUMMARY_TEXT_SIZE];
    if (call.text && call_in_child(&reading) == 0 && call.text[0])
        TEXT_COPY(text, call.text);
    else
        summary_format(&call.summary, settings, text);
    if (call.text)
        munmap(call.text, SUMMARY_TEXT_SIZE);
    say_text(text);
}

static int run(const struct invocation *invocation)
{
    struct tags tags;
    struct run_request request = {
        .command = invocation->operands,
        .cgroup_parent = invocation->settings.cgroup_parent,
        .on_exec_failure = &stderr_problems,
    };
    const struct target_request *target = &request.monitor.target;
    if (monitor_request_from_options(invocation, &tags, &request.monitor) != 0 ||
        read_limits(invocation, &request.limits) != 0)
        return EXIT_USAGE;
    if (cgroup_has_limits(&request.limits) && (target->cgroup || target->sysroot))
        return say_usage(invocation, "a limit cannot be combined with --cgroup or --sysroot");

    struct run_result result;
    struct error error;
    if (run_monitored(&request, &result, &stderr_warnings, &error) < 0)
        return say_failure(&error);
    if (result.child.was_executed && !option_given(invocation, "quiet"))
        print_summary(&result, &invocation->settings.findings);
    if (WIFSIGNALED(result.child.wait_status))
        die_by_signal(WTERMSIG(result.child.wait_status));
    return WEXITSTATUS(result.child.wait_status);
}

static const struct option_spec run_options[] = {
    {"quiet", NULL, "print no summary"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .summary = "Run a command, and say what it used",
    .description =
        "Runs COMMAND under a monitor, as time(1) would, and prints a summary on stderr. The "
        "command keeps its descriptors, environment, terminal and signals, and run ends as it "
        "did: with its status, by its signal, or with 126 or 127 if it cannot be run.\n"
        "With cgroup_parent set, the command gets a cgroup of its own, to which the limits "
        "apply; a limit that cannot apply is an error. Otherwise the command and all that it "
        "starts are measured through /proc. Work that srun, ssh or docker starts lies outside "
        "both, so "
        "such a row is partial: put run inside the launcher, or use 'jobmon start'.",
    .example = "jobmon run -- make -j8\n"
               "jobmon run --cgroup-parent /jobs --memory-limit 2G --cpu-limit 1.5 -- ./model",
    .options = {run_options, limit_options, monitor_options},
    .settings = MONITOR_SETTINGS " cgroup_parent",
    .serves_a_job = true,
    .operands_are_a_command = true,
    .run = run,
};
