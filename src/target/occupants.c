/* Checks whether the processes in a cgroup are all related to the job's first one. */
#include "target/occupants.h"

#include <errno.h>
#include <string.h>

#include "cgroup/members.h"
#include "proc/process.h"
#include "target/own_process.h"

enum {
    /* A captured /proc, or a pid reused during the walk, could make a loop of parents. */
    MAX_GENERATIONS = 256
};

struct family {
    int proc_fd;
    bool is_live;
    pid_t pid, group;
    pid_t ancestors[MAX_GENERATIONS];
    size_t ancestor_count;
    pid_t known_descendant; /* saves a walk: siblings are usually listed together */
    struct occupants *occupants;
};

static void find_ancestors(struct family *family)
{
    struct process process;
    if (process_read(family->proc_fd, family->pid, &process) < 0)
        return;
    family->group = process.group;
    do {
        family->ancestors[family->ancestor_count++] = process.parent;
    } while (family->ancestor_count < MAX_GENERATIONS && process.parent > 1 &&
             process_read(family->proc_fd, process.parent, &process) == 0);
}

static bool is_descendant(struct family *family, struct process process)
{
    pid_t parent = process.parent;
    for (int generation = 0; generation < MAX_GENERATIONS && process.parent > 0; generation++) {
        if (process.parent == family->pid || process.parent == family->known_descendant) {
            family->known_descendant = parent;
            return true;
        }
        if (process_read(family->proc_fd, process.parent, &process) < 0)
            break;
    }
    return false;
}

static bool is_relative(struct family *family, const struct process *process)
{
    if (process->pid == family->pid || (family->group > 0 && process->group == family->group))
        return true;
    for (size_t i = 0; i < family->ancestor_count; i++) {
        if (process->pid == family->ancestors[i])
            return true;
    }
    return is_descendant(family, *process);
}

static bool is_jobmon(const struct family *family, const struct process *process)
{
    return process_is_monitoring(process) || strcmp(process->name, "jobmon") == 0 ||
           (family->is_live && process->pid == getpid());
}

/* False if it has ended. hidepid hides other users' processes, so ask getpgid() too. */
static bool read_process(const struct family *family, pid_t pid, struct process *process)
{
    if (pid > 0 && process_read(family->proc_fd, pid, process) == 0)
        return true;
    *process = (struct process){.pid = pid, .group = pid > 0 ? getpgid(pid) : -1};
    return pid == 0 || (family->is_live && (process->group >= 0 || errno != ESRCH));
}

static int visit_process(void *context, pid_t pid)
{
    struct family *family = context;
    struct process process;
    if (!read_process(family, pid, &process) || is_jobmon(family, &process))
        return 0;
    if (pid > 0 && is_relative(family, &process)) {
        family->occupants->has_relative = true;
        return 0;
    }
    family->occupants->has_stranger = true;
    family->occupants->stranger = pid;
    return 1;
}

int occupants_find(int dir_fd, int proc_fd, bool is_live, pid_t pid, struct occupants *occupants)
{
    *occupants = (struct occupants){0};
    struct family family = {
        .proc_fd = proc_fd, .is_live = is_live, .pid = pid, .occupants = occupants};
    find_ancestors(&family);
    return MIN(cgroup_each_pid(dir_fd, visit_process, &family), 0);
}
