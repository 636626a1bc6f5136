/* Sums a job's memory. Reading a process's share walks its page tables, so that is avoided. */
#include "proc/memory.h"

enum {
    /* Shares that are not read again may together be out by this part of the sum, or by 1 MiB. */
    TOLERANCE_DIVISOR = 64,
    OUTGROWN_DIVISOR = 32,
    /* Between vfork and exec, a child touches only a few pages. */
    VFORK_FAULTS_MAX = 64,
};

static const struct footprint no_footprint = {.swap_bytes = UNKNOWN};

static int64_t resident_pages(const struct roster *roster)
{
    int64_t pages = 0;
    for (size_t i = 0; i < roster->count; i++) {
        if (roster_counts(roster, &roster->members[i]))
            pages = add_known(pages, roster->members[i].process.resident_pages);
    }
    return pages;
}

bool memory_sum_is_outgrown(const struct memory_sum *sum, const struct roster *roster)
{
    return resident_pages(roster) - sum->highest_resident_pages >
           sum->highest_resident_pages / OUTGROWN_DIVISOR;
}

/*
 * After vfork or posix_spawn, the child shows all its parent's memory as its own. After a true
 * fork the two differ in size, since file pages are not carried over.
 */
static bool borrows_parents_memory(const struct roster *roster, const struct process *child)
{
    if (!child->has_not_executed || child->minor_faults > VFORK_FAULTS_MAX)
        return false;
    const struct member *parent = roster_parent(roster, child);
    if (!parent || (parent->process.state != 'D' && parent->process.threads == 1))
        return false;
    struct process parent_now, child_now;
    return parent->process.resident_pages == child->resident_pages ||
           (process_read(roster->options.proc_fd, child->parent, &parent_now) == 0 &&
            process_read(roster->options.proc_fd, child->pid, &child_now) == 0 &&
            parent_now.resident_pages == child_now.resident_pages);
}

/* A process that is stuck in the kernel may hold its memory lock, and would stop the monitor. */
static int measure_without_waiting(int proc_fd, struct member *member)
{
    struct footprint whole;
    int result = footprint_read_roughly(proc_fd, member->process.pid, &whole);
    if (result < 0)
        return result == -ESRCH || result == -ENODATA ? 0 : result;
    bool shares_little = member->has_footprint ? member->footprint.exposed_bytes < MIB
                                               : !member->process.has_not_executed;
    if (shares_little || whole.bytes < member->footprint.bytes)
        member->footprint = whole;
    return 0;
}

static int measure(const struct roster *roster, struct member *member)
{
    const struct process *process = &member->process;
    int proc_fd = roster->options.proc_fd;
    member->footprint_is_stale = true;
    if (borrows_parents_memory(roster, process)) {
        member->footprint = no_footprint;
        return 0;
    }
    if (roster->is_live && process->state == 'D' && !member->waits_yet_moves)
        return measure_without_waiting(proc_fd, member);
    int result = footprint_read(proc_fd, process, &member->footprint);
    member->has_footprint |= result == 0;
    member->footprint_is_stale = result < 0;
    bool is_hidden = result == -EACCES || result == -EPERM;
    return is_hidden && member->has_footprint ? 0 : result;
}

static bool anything_changed(const struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        if (member->footprint_is_stale &&
            (roster_counts(roster, member) || member->footprint.bytes))
            return true;
    }
    return roster->has_lost_members || !roster->is_live;
}

static void add_up(struct memory_sum *sum, const struct roster *roster)
{
    sum->bytes = 0;
    sum->swap_bytes = UNKNOWN;
    for (size_t i = 0; i < roster->count; i++) {
        sum->bytes = add_known(sum->bytes, roster->members[i].footprint.bytes);
        sum->swap_bytes = add_known(sum->swap_bytes, roster->members[i].footprint.swap_bytes);
    }
}

/*
 * When a process lets go of shared pages in the middle of a sum, those that are read after it have
 * taken over its share. Counting both would make a peak that never was.
 */
static void drop_shares_given_up(struct roster *roster, int64_t tolerance_bytes)
{
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = &roster->members[i];
        int64_t pages = member->process.resident_pages;
        struct process now;
        if (member->footprint.exposed_bytes <= tolerance_bytes || member->process.state == 'Z')
            continue;
        int result = process_read(roster->options.proc_fd, member->process.pid, &now);
        if (result == -ESRCH || (result == 0 && now.resident_pages < pages - pages / 4)) {
            member->footprint = no_footprint;
            member->footprint_is_stale = true;
        }
    }
}

int memory_sum_update(struct memory_sum *sum, struct roster *roster, struct error *error)
{
    if (!anything_changed(roster))
        return 0;
    int64_t earlier_bytes = sum->bytes;
    int64_t slack_bytes = MAX(earlier_bytes / TOLERANCE_DIVISOR, MIB);
    int64_t tolerance_bytes = slack_bytes / (int64_t)MAX(roster->count, 1);
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = &roster->members[i];
        int result = 0;
        if (!roster_counts(roster, member))
            member->footprint = no_footprint;
        else if (member->footprint_is_stale || member->footprint.exposed_bytes > tolerance_bytes ||
                 !roster->is_live)
            result = measure(roster, member);
        if (result < 0)
            return error_system(error, result, "cannot read the memory of process %d in /proc",
                                member->process.pid);
    }
    add_up(sum, roster);
    if (roster->is_live && sum->bytes - earlier_bytes > slack_bytes) {
        drop_shares_given_up(roster, tolerance_bytes);
        add_up(sum, roster);
    }
    roster->has_lost_members = false;
    sum->highest_resident_pages = MAX(sum->highest_resident_pages, resident_pages(roster));
    return 0;
}
