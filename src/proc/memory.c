/* Sums a job's memory. Reading a process's share walks its page tables, so that is avoided. */
#include "proc/memory.h"

enum {
    /* The shares that are not read again may be wrong by 1/64 of the sum in all, or by 1 MiB. */
    TOLERANCE_DIVISOR = 64,
    GROWTH_DIVISOR = 32,
    /* Below the peak. All the sums on the way up then cost five times the last of them. */
    REGROWTH_DIVISOR = 4,
    /* A sum of fewer pages is cheap enough to be kept within the tolerance. */
    CHEAP_SUM_PAGES = 65536,
    /* Between vfork and exec, a child touches only a few pages. */
    VFORK_FAULTS_MAX = 64,
};

static int64_t resident_pages(const struct process_table *table)
{
    int64_t pages = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (process_table_is_counted(table, &table->members[i]))
            pages = add_known(pages, table->members[i].process.resident_pages);
    }
    return pages;
}

bool memory_sum_is_outdated(const struct memory_sum *sum, const struct process_table *table,
                            bool can_afford_a_large_sum)
{
    int64_t pages = resident_pages(table);
    bool is_cheap = sum->last_resident_pages < CHEAP_SUM_PAGES;
    int64_t much_pages =
        sum->last_resident_pages / (is_cheap ? TOLERANCE_DIVISOR : REGROWTH_DIVISOR);
    bool has_moved = pages - sum->last_resident_pages > much_pages ||
                     (table->has_lost_members && sum->last_resident_pages - pages > much_pages);
    return pages - sum->highest_resident_pages > sum->highest_resident_pages / GROWTH_DIVISOR ||
           (has_moved && (is_cheap || can_afford_a_large_sum));
}

/*
 * After vfork or posix_spawn, the child shows all its parent's memory as its own. After a true
 * fork the two differ in size, since file pages are not carried over.
 */
static bool borrows_parents_memory(const struct process_table *table, const struct process *child)
{
    if (!child->has_not_executed || child->minor_faults > VFORK_FAULTS_MAX)
        return false;
    const struct member *parent = process_table_parent(table, child);
    if (!parent || (parent->process.state != 'D' && parent->process.threads == 1))
        return false;
    struct process parent_now, child_now;
    return parent->process.resident_pages == child->resident_pages ||
           (process_read(table->options.proc_fd, child->parent, &parent_now) == 0 &&
            process_read(table->options.proc_fd, child->pid, &child_now) == 0 &&
            parent_now.resident_pages == child_now.resident_pages);
}

/* A process in state D may hold its mmap lock, and reading smaps would then block the monitor. */
static int measure_without_waiting(int proc_fd, struct member *member)
{
    struct footprint whole;
    int result = footprint_read_status(proc_fd, member->process.pid, &whole);
    if (result < 0)
        return result == -ESRCH || result == -ENODATA ? 0 : result;
    bool shares_little = member->has_footprint ? member->footprint.uncertain_kib * KIB < MIB
                                               : !member->process.has_not_executed;
    /* status does not tell freed pages from others. */
    whole.lazy_free_kib =
        (uint32_t)MIN(member->footprint.lazy_free_kib, whole.bytes / KIB - whole.shmem_kib);
    whole.bytes -= whole.lazy_free_kib * KIB;
    if (shares_little || whole.bytes < member->footprint.bytes)
        member->footprint = whole;
    return 0;
}

static int measure(const struct process_table *table, struct member *member)
{
    const struct process *process = &member->process;
    int proc_fd = table->options.proc_fd;
    member->footprint_is_stale = true;
    member->has_run_since_footprint = member->footprint_is_size = false;
    if (borrows_parents_memory(table, process)) {
        member->footprint = NO_FOOTPRINT;
        return 0;
    }
    if (table->is_live && process->state == 'D' && !member->is_paging)
        return measure_without_waiting(proc_fd, member);
    int result = footprint_read(proc_fd, process, &member->footprint);
    member->has_footprint |= result == 0;
    member->footprint_is_stale = result < 0;
    bool is_hidden = result == -EACCES || result == -EPERM;
    return is_hidden && member->has_footprint ? 0 : result;
}

static bool anything_changed(const struct process_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        const struct member *member = &table->members[i];
        if ((member->footprint_is_stale || member->footprint_is_size) &&
            (process_table_is_counted(table, member) || member->footprint.bytes))
            return true;
    }
    return table->has_lost_members || !table->is_live;
}

static void add_up(struct memory_sum *sum, const struct process_table *table)
{
    sum->bytes = sum->shmem_bytes = sum->lazy_free_bytes = 0;
    sum->swap_bytes = UNKNOWN;
    for (size_t i = 0; i < table->count; i++) {
        const struct footprint *footprint = &table->members[i].footprint;
        sum->bytes = add_known(sum->bytes, footprint->bytes);
        if (footprint->swap_kib != SWAP_UNKNOWN)
            sum->swap_bytes = add_known(sum->swap_bytes, footprint->swap_kib * KIB);
        sum->shmem_bytes = add_known(sum->shmem_bytes, footprint->shmem_kib * KIB);
        sum->lazy_free_bytes = add_known(sum->lazy_free_bytes, footprint->lazy_free_kib * KIB);
    }
}

/*
 * If a process unmaps shared pages during a sum, the processes read after it show its share as
 * theirs. Counting both would give a false peak.
 */
static void drop_released_shares(struct process_table *table, int64_t tolerance_bytes)
{
    for (size_t i = 0; i < table->count; i++) {
        struct member *member = &table->members[i];
        int64_t pages = member->process.resident_pages;
        struct process now;
        if (member->footprint.uncertain_kib * KIB <= tolerance_bytes ||
            member->process.state == 'Z')
            continue;
        int result = process_read(table->options.proc_fd, member->process.pid, &now);
        if (result == -ESRCH || (result == 0 && now.resident_pages < pages - pages / 4)) {
            member->footprint = NO_FOOTPRINT;
            member->footprint_is_stale = true;
        }
    }
}

/* MADV_FREE shows in no counter of stat, so any process that has run may have called it. */
static void drop_lazily_freed(struct process_table *table, int64_t tolerance_bytes)
{
    for (size_t i = 0; i < table->count; i++) {
        struct member *member = &table->members[i];
        if (member->has_run_since_footprint && member->footprint.bytes > tolerance_bytes)
            (void)measure(table, member); /* on failure it stays stale, for the next sum */
    }
}

int memory_sum_update(struct memory_sum *sum, struct process_table *table, struct error *error)
{
    if (!anything_changed(table))
        return 0;
    int64_t earlier_bytes = sum->bytes;
    int64_t slack_bytes = MAX(earlier_bytes / TOLERANCE_DIVISOR, MIB);
    int64_t tolerance_bytes = slack_bytes / (int64_t)MAX(table->count, 1);
    for (size_t i = 0; i < table->count; i++) {
        struct member *member = &table->members[i];
        int result = 0;
        if (!process_table_is_counted(table, member))
            member->footprint = NO_FOOTPRINT;
        else if (member->footprint_is_stale || member->footprint_is_size ||
                 member->footprint.uncertain_kib * KIB > tolerance_bytes || !table->is_live)
            result = measure(table, member);
        if (result < 0)
            return error_system(error, result, "cannot read the memory of process %d in /proc",
                                member->process.pid);
    }
    add_up(sum, table);
    if (table->is_live && sum->bytes - earlier_bytes > slack_bytes) {
        drop_lazily_freed(table, tolerance_bytes);
        drop_released_shares(table, tolerance_bytes);
        add_up(sum, table);
    }
    table->has_lost_members = false;
    sum->last_resident_pages = resident_pages(table);
    sum->highest_resident_pages = MAX(sum->highest_resident_pages, sum->last_resident_pages);
    return 0;
}

void memory_read_sizes(struct process_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct member *member = &table->members[i];
        const struct process *process = &member->process;
        if (member->footprint_is_size && !member->footprint_is_stale && !process->is_exiting)
            continue;
        int proc_fd = table->options.proc_fd;
        bool holds_none =
            !process_table_is_counted(table, member) || borrows_parents_memory(table, process);
        /* A read fails as a process exits. Its last size stays until it is seen to have ended. */
        if (holds_none || process_was_killed(process) ||
            (process->is_exiting && process->threads <= 1))
            member->footprint = NO_FOOTPRINT;
        else if (process->state == 'Z') /* only its main thread, whose status shows no memory */
            (void)footprint_read(proc_fd, process, &member->footprint);
        else
            (void)footprint_read_status(proc_fd, process->pid, &member->footprint);
        member->footprint_is_size = true;
        member->footprint_is_stale = member->has_footprint = false;
    }
}
