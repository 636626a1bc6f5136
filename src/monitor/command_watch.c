/* Looks for launchers among the command's processes, and for evidence in the cgroups around it. */
#include "monitor/command_watch.h"

#include <signal.h>
#include <sys/stat.h>

#include "cgroup/events.h"
#include "cgroup/members.h"
#include "proc/files.h"
#include "proc/launchers.h"
#include "proc/process.h"

enum {
    /* An OOM kill explains a SIGKILL for one to two of these. */
    RECENT_KILL_MS = 5000,
    /* What monitors and the scheduler's own processes may use: this, and a share of the time. */
    OVERHEAD_CPU_MS = 1000,
    OVERHEAD_DIVISOR = 20,
};

struct launcher_search {
    const struct target *target;
    const struct launcher *found;
};

static int stop_at_word(void *word, struct span argument)
{
    return span_equals(argument, word);
}

static int stop_at_launcher(void *context, const struct process *process)
{
    struct launcher_search *search = context;
    int proc_fd = search->target->proc_fd;
    struct process parent;
    const struct launcher *row = launcher_named(process->name, search->target->surroundings.nodes);
    if (!row)
        return 0;
    if (row->local_option && proc_file_each_part(proc_fd, process->pid, "cmdline", '\0',
                                                 stop_at_word, (void *)row->local_option) != 0)
        return 0;
    if (row->only_carries_for && (process_read(proc_fd, process->parent, &parent) < 0 ||
                                  launcher_only_carries_for(row, parent.name)))
        return 0;
    search->found = row;
    return 1;
}

static int stop_at_launcher_pid(void *context, pid_t pid)
{
    const struct launcher_search *search = context;
    struct process process;
    return pid > 0 && process_read(search->target->proc_fd, pid, &process) == 0 &&
           stop_at_launcher(context, &process);
}

static bool look_for_launchers(struct command_watch *watch, struct target *target,
                               struct probe *probe, enum probe_depth depth)
{
    struct launcher_search search = {target};
    if (probe->wanted_from_proc && probe->tree)
        proc_tree_each_process(probe->tree, stop_at_launcher, &search);
    else if (depth != PROBE_CHEAP && target->members_fd >= 0)
        cgroup_each_pid(target->members_fd, stop_at_launcher_pid, &search);
    else
        return false;
    bool is_for_run = target->surroundings.keeper;
    watch->is_launching = search.found && is_for_run;
    if (!search.found || target->job.scope != SCOPE_JOB)
        return false;
    target->job.scope = SCOPE_PARTIAL;
    if (is_for_run)
        error_format(&watch->warning, LAUNCHER_WARNING, search.found->program);
    return true;
}

static int64_t job_cpu_us(const struct surroundings *around)
{
    return cgroup_read_metric(around->job, METRIC_CPU);
}

/* A directory has a link for each one below it. */
static int64_t count_steps(const struct surroundings *around)
{
    struct stat dir;
    bool can_count = around->job.version && around->job_has_steps;
    return can_count && fstat(around->job.fd, &dir) == 0 ? (int64_t)dir.st_nlink : 0;
}

bool command_watch_poll(struct command_watch *watch, struct target *target, struct probe *probe,
                        enum probe_depth depth, int64_t now_ms)
{
    const struct surroundings *around = &target->surroundings;
    if (!around->keeper)
        return target->is_tree_of_batch_job && target->job.scope == SCOPE_JOB &&
               look_for_launchers(watch, target, probe, depth);
    if (!watch->has_begun) {
        watch->has_begun = true;
        watch->first_job_cpu_us = job_cpu_us(around);
        watch->first_steps = count_steps(around);
        watch->first_kills = cgroup_oom_kills(around->memory);
        watch->older_kills = watch->newer_kills = watch->first_kills;
        watch->kills_read_at_ms = now_ms;
    } else if (depth != PROBE_FIRST_OR_LAST && now_ms - watch->kills_read_at_ms >= RECENT_KILL_MS) {
        watch->older_kills = watch->newer_kills;
        watch->newer_kills = cgroup_oom_kills(around->memory);
        watch->kills_read_at_ms = now_ms;
    }
    watch->has_gained_steps |= count_steps(around) > watch->first_steps;
    return look_for_launchers(watch, target, probe, depth);
}

static void check_for_missed_work(struct command_watch *watch, struct target *target,
                                  const struct command_outcome *outcome, bool was_alone)
{
    struct job *job = &target->job;
    int64_t counted_ms = job->totals[METRIC_CPU];
    /* wait4() has more than a cgroup if the command left that. */
    int64_t used_us = add_known(outcome->user_us, outcome->system_us);
    if (was_alone && is_known(watch->first_job_cpu_us))
        used_us = MAX(used_us, job_cpu_us(&target->surroundings) - watch->first_job_cpu_us);
    int64_t missed_ms = used_us / 1000 - counted_ms;
    int64_t overhead_ms = OVERHEAD_CPU_MS + job->wall_ms / OVERHEAD_DIVISOR;
    if (job->scope != SCOPE_JOB)
        return;
    if (was_alone && watch->has_gained_steps)
        error_format(&watch->warning, LAUNCHER_WARNING, "a step of the job");
    else if (is_known(counted_ms) && missed_ms > overhead_ms + counted_ms / 10)
        error_format(&watch->warning,
                     "%s of the command's CPU time was used out of run's sight, so the figures are "
                     "partial; to measure a whole job, use 'jobmon start'",
                     format_duration(missed_ms).text);
    else
        return;
    job->scope = SCOPE_PARTIAL;
}

/* The cgroup does not say whom it killed. A neighbour's kill counts only beside a SIGKILL. */
static void count_oom_kills(const struct command_watch *watch, struct target *target,
                            const struct command_outcome *outcome, bool was_alone)
{
    int64_t *counted = &target->job.totals[METRIC_OOM_KILLS];
    int64_t kills = cgroup_oom_kills(target->surroundings.memory);
    if (!is_known(kills) || !is_known(watch->first_kills))
        return;
    if (was_alone && kills > watch->first_kills)
        *counted = kills - watch->first_kills;
    else if (outcome->exit_status == 128 + SIGKILL &&
             kills > MAX(watch->older_kills, watch->first_kills))
        *counted = 1;
}

void command_watch_end(struct command_watch *watch, struct target *target,
                       const struct command_outcome *outcome)
{
    if (!watch->has_begun)
        return;
    bool was_alone = surroundings_only_waited(&target->surroundings, target->proc_fd);
    check_for_missed_work(watch, target, outcome, was_alone);
    count_oom_kills(watch, target, outcome, was_alone);
}
