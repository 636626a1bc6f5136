/* The options of the commands that start a monitor. */
#include "cli/monitor_options.h"

#include <string.h>

#include "cli/message.h"

const struct option_spec monitor_options[] = {
    {"dir", "DIR", "the job folder; %j is the job id and %h the host (default: new, in the spool)"},
    {"name", "NAME", "the job's name, in place of the scheduler's"},
    {"job-id", "ID", "the job's id, in place of the scheduler's"},
    {"tag", "KEY=VALUE", "label the job; may be repeated"},
    {"source", "auto|cgroup|proc", "measure the cgroup, the process tree, or whichever is right"},
    {"cgroup", "PATH", "watch exactly this cgroup, spelt as in /proc/PID/cgroup"},
    {"progress", "FILE", "also count it as a stall when FILE stops changing"},
    {"sysroot", "DIR", "measure from DIR/proc and DIR/sys"},
    {0},
};

const struct option_spec lifetime_options[] = {
    {"pid", "PID", "end when this process does (default: the parent; 0: none)"},
    {0},
};

static int check_length(const struct invocation *invocation, const char *name, size_t size)
{
    if (strlen(option_text(invocation, name, "")) < size)
        return 0;
    return say_usage(invocation, "--%s is longer than %zu bytes", name, size - 1);
}

static enum source_choice source_of(const char *name)
{
    if (strcmp(name, "cgroup") == 0)
        return CHOOSE_CGROUP;
    return strcmp(name, "proc") == 0 ? CHOOSE_PROC : CHOOSE_AUTO;
}

static enum gpu_choice gpu_choice_of(const char *name)
{
    if (name && strcmp(name, "on") == 0)
        return GPU_CHOICE_ON;
    return name && strcmp(name, "off") == 0 ? GPU_CHOICE_OFF : GPU_CHOICE_AUTO;
}

int monitor_request_from_options(const struct invocation *invocation, struct tags *tags,
                                 struct monitor_request *request)
{
    const struct settings *settings = &invocation->settings;
    int64_t watched = invocation->parent;
    if (option_count(invocation, "pid", INT_MAX, &watched) != 0 ||
        check_length(invocation, "name", JOB_NAME_SIZE) != 0 ||
        check_length(invocation, "job-id", JOB_TEXT_SIZE) != 0)
        return EXIT_USAGE;

    const char *tag;
    struct error error;
    *tags = (struct tags){0};
    for (size_t at = 0; (tag = option_next(invocation, "tag", &at));) {
        if (tags_add(tags, tag, &error) < 0)
            return say_usage(invocation, "--tag: %s", error.text);
    }

    *request = (struct monitor_request){
        .target.source = source_of(option_text(invocation, "source", "auto")),
        .target.watched = (pid_t)watched,
        .target.cgroup = option_filled(invocation, "cgroup"),
        .target.cgroup_root = settings->cgroup_root,
        .target.sysroot = option_filled(invocation, "sysroot"),
        .target.name = option_filled(invocation, "name"),
        .target.job_id = option_filled(invocation, "job-id"),
        .target.tags = tags,
        .target.caller = invocation->parent,
        .watched_is_named = option_filled(invocation, "pid") != NULL,
        .dir = option_filled(invocation, "dir"),
        .spool_dir = settings->spool_dir,
        .interval_ms = settings->interval_ms,
        .stall_after_ms = settings->stall_after_ms,
        .progress_file = option_filled(invocation, "progress"),
        .on_stall = settings->on_stall,
        .on_stall_timeout_ms = settings->on_stall_timeout_ms,
        .stall_command_lines = settings->stall_command_lines,
        .gpu = gpu_choice_of(settings->gpu),
    };
    if (!request->target.cgroup && option_given(invocation, "cgroup"))
        return say_usage(invocation, "--cgroup is empty");
    if (request->target.cgroup && request->target.source == CHOOSE_PROC)
        return say_usage(invocation, "--cgroup and --source proc exclude each other");
    return 0;
}
