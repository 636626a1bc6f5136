/* Finds the cgroups around `run`'s command, and whether it is alone in them. */
#include "target/surroundings.h"

#include "cgroup/members.h"
#include "proc/process.h"
#include "target/own_process.h"
#include "target/survey.h"

enum {
    /* A pid that is reused during the walk could make a loop of parents. */
    MAX_GENERATIONS = 64
};

struct census {
    int proc_fd;
    pid_t keeper, run;
    int64_t stamp;
};

static bool descends_from(int proc_fd, pid_t pid, pid_t ancestor)
{
    struct process process = {.parent = pid};
    for (int i = 0; i < MAX_GENERATIONS && process.parent != ancestor; i++) {
        if (process.parent <= 1 || process_read(proc_fd, process.parent, &process) < 0)
            return false;
    }
    return process.parent == ancestor;
}

static int stop_at_company(void *context, pid_t pid)
{
    struct census *census = context;
    struct process process;
    if (pid == census->run || descends_from(census->proc_fd, pid, census->keeper))
        return 0;
    /* One that has just ended is no company, but one that /proc hides is. */
    if (pid <= 0 || process_read(census->proc_fd, pid, &process) < 0)
        return pid <= 0 || getpgid(pid) >= 0;
    if (process_is_monitoring(&process))
        return 0;
    /* To start or to reap another child, an ancestor has to take or inherit page faults. */
    census->stamp += process.minor_faults + process.children_minor_faults + process.user_ticks +
                     process.system_ticks;
    return !descends_from(census->proc_fd, census->run, pid);
}

/* A number that changes when the script does anything; UNKNOWN if it has other processes. */
static int64_t stamp_of_script(const struct surroundings *around, int proc_fd)
{
    struct process keeper;
    if (process_read(proc_fd, around->keeper, &keeper) < 0)
        return UNKNOWN;
    struct census census = {proc_fd, keeper.pid, keeper.parent};
    return cgroup_each_pid(around->memory.fd, stop_at_company, &census) == 0 ? census.stamp
                                                                             : UNKNOWN;
}

static struct cgroup_dir open_level(struct controller_cgroup cgroup, size_t level)
{
    cgroup.level = level;
    int fd = controller_cgroup_open(&cgroup);
    return (struct cgroup_dir){fd < 0 ? 0 : cgroup.place->version, fd};
}

void surroundings_find(struct target *target, const struct survey *survey,
                       const struct target_request *request)
{
    struct surroundings *around = &target->surroundings;
    const struct controller_cgroup *memory = &survey->controllers[CONTROLLER_MEMORY];
    const struct controller_cgroup *cpu = &survey->controllers[CONTROLLER_CPUACCT];
    if (!request_is_for_command(request) || request->sysroot)
        return;
    around->keeper = request->watched;
    around->nodes = target->job.nodes;
    if (request->cgroup || !controller_cgroup_is_visible(memory) ||
        cgroup_place_is_machine(memory->place))
        return;
    /* On v2 a cgroup without the controller counts in the nearest ancestor that has it. */
    size_t level = cgroup_place_level(memory->place);
    while (!cgroup_place_has(memory->place, level, "memory.stat") &&
           cgroup_place_ascend(memory->place, &level)) {
    }
    around->memory = open_level(*memory, level);

    /* A step's task cannot see the script, which may start other steps at any time. */
    if (!around->memory.version || memory->ownership != OWNERSHIP_JOB || target->job.watched)
        return;
    around->script_stamp = stamp_of_script(around, target->proc_fd);
    const struct controller_cgroup *job = cpu->ownership == OWNERSHIP_JOB ? cpu : memory;
    if (is_known(around->script_stamp))
        around->job = open_level(*job, job->level);
    around->job_has_steps = survey->dir.scheduler->read_step != NULL;
}

void surroundings_close(struct surroundings *surroundings)
{
    if (surroundings->memory.version)
        close(surroundings->memory.fd);
    if (surroundings->job.version)
        close(surroundings->job.fd);
    *surroundings = (struct surroundings){0};
}

bool surroundings_only_waited(const struct surroundings *surroundings, int proc_fd)
{
    return surroundings->job.version &&
           stamp_of_script(surroundings, proc_fd) == surroundings->script_stamp;
}
