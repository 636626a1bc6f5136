/* Notices hidden processes, and children whose CPU time is added to nobody's. */
#include "proc/unseen.h"

#include <signal.h>

/* User and system time are each rounded down to a tick. */
enum {
    ROUNDING_TICKS = 2
};

bool unseen_is_hidden(const struct process_table *table, pid_t pid)
{
    struct process process;
    /* It must be alive on both sides of the read, or it was only starting or ending. */
    return table->is_own_namespace && pid > 0 && getpgid(pid) >= 0 &&
           process_read(table->options.proc_fd, pid, &process) < 0 && getpgid(pid) >= 0;
}

void unseen_note_if_hidden(struct process_table *table, pid_t pid)
{
    if (!unseen_is_hidden(table, pid))
        return;
    table->has_hidden_member = true;
    int64_t cpu_ms = process_table_cpu_clock_ns(table, pid) / 1000 / 1000;
    table->hidden_cpu_ms = MAX(table->hidden_cpu_ms, cpu_ms);
}

static bool is_in_members_group(const struct process_table *table, pid_t pid)
{
    pid_t group = getpgid(pid);
    for (size_t i = 0; i < table->count; i++) {
        if (table->members[i].process.group == group)
            return true;
    }
    return false;
}

void unseen_note_if_hidden_in_cgroup(struct process_table *table, pid_t pid)
{
    /* Signal 0 sends nothing. It is allowed for a setuid program that our user started. */
    if (table->is_own_namespace && pid > 0 &&
        (kill(pid, 0) == 0 || is_in_members_group(table, pid)))
        unseen_note_if_hidden(table, pid);
}

static int64_t children_ticks(const struct process *process)
{
    return process->children_user_ticks + process->children_system_ticks;
}

/* SA_NOCLDWAIT is not in /proc, but shows as a parent that has inherited less than this child used.
 */
static bool discards_children(const struct process_table *table, const struct process *parent,
                              const struct process *child)
{
    int64_t ticks = child->user_ticks + child->system_ticks - ROUNDING_TICKS;
    struct process now;
    return parent->ignores_children ||
           (children_ticks(parent) < ticks &&
            process_read(table->options.proc_fd, parent->pid, &now) == 0 &&
            children_ticks(&now) < ticks);
}

/*
 * The scans are a sample of the job's time. A child that only one of them met stands for all those
 * that ran since, unseen. One that several met ended at some point in between.
 */
void unseen_note_end(struct process_table *table, const struct member *member)
{
    const struct process *process = &member->process;
    const struct member *parent = process_table_parent(table, process);
    if (member->belongs_to_monitor || process->state != 'R')
        return;
    bool is_orphan = !parent && !table->options.each_member && process->pid != table->options.root;
    if (parent ? discards_children(table, &parent->process, process) : is_orphan && member->is_new)
        table->discarded_cpu_ms += table->since_scan_ms / (member->is_new ? 1 : 2);
}
