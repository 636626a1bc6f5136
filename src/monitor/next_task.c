/* The tasks of a step are children of one process, which forks them all before any prolog runs. */
#include "monitor/next_task.h"

#include "cgroup/members.h"
#include "proc/identity.h"

struct search {
    const struct plan *plan;
    struct process *task;
};

static int is_task(void *context, pid_t pid)
{
    const struct search *search = context;
    const struct plan *plan = search->plan;
    return pid > 0 && pid != plan->status.pid && identity_read_process(pid, search->task) == 0 &&
           search->task->parent == plan->tasks_parent &&
           search->task->start_ticks <= plan->status.start_ticks;
}

bool next_task_find(const struct plan *plan, struct process *task)
{
    return plan->tasks_parent > 1 && plan->target.members_fd >= 0 &&
           cgroup_each_pid(plan->target.members_fd, is_task, &(struct search){plan, task}) > 0;
}
