/* A job's process tree as a source of samples. */
#include "proc/tree.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "proc/budget.h"
#include "proc/memory.h"
#include "proc/search.h"
#include "proc/snapshot.h"

/* Long enough for the budget to hold with 5,000 processes that all run. */
#define LONGEST_SCAN_WAIT_MS MINUTE_MS
#define SWING_BURST_MS (5 * MINUTE_MS)

struct proc_tree {
    struct process_table table;
    struct search search;
    struct memory_sum memory;
    struct budget scan_budget, memory_budget;
    struct budget
        swing_budget; /* for sums past the memory budget, or a job that swings has no end of them */
    /* While throttled, the last reading is repeated, but only if it succeeded. */
    bool has_scan, has_memory;
    bool io_is_due; /* a poll asked for I/O, and no scan has read it yet */
    bool has_seen_a_process;
};

static bool shows_own_namespace(int proc_fd)
{
    char text[16];
    ssize_t length = readlinkat(proc_fd, "self", text, sizeof text);
    int64_t pid;
    return length > 0 && parse_count((struct span){text, (size_t)length}, &pid) == 0 &&
           pid == getpid();
}

int proc_tree_open(struct proc_tree **tree, const struct proc_tree_options *options,
                   struct error *error)
{
    struct statfs file_system;
    if (fstatfs(options->proc_fd, &file_system) < 0)
        return error_system(error, errno, "cannot use /proc");
    *tree = calloc(1, sizeof **tree);
    if (!*tree)
        return error_no_memory(error);
    bool is_live = file_system.f_type == PROC_SUPER_MAGIC;
    (*tree)->table = (struct process_table){
        .options = *options,
        .is_live = is_live,
        .is_own_namespace = is_live && shows_own_namespace(options->proc_fd),
        .progress_bytes = UNKNOWN,
    };
    return 0;
}

void proc_tree_close(struct proc_tree *tree)
{
    if (tree)
        free(tree->table.members);
    free(tree);
}

static int scan(struct proc_tree *tree, bool with_io, struct error *error)
{
    int result = process_table_begin_scan(&tree->table, with_io || tree->io_is_due, error);
    if (result == 0)
        result = search_new_processes(&tree->search, &tree->table, error);
    tree->has_scan = result == 0;
    if (result < 0)
        return result;
    process_table_finish_scan(&tree->table);
    tree->io_is_due = false;
    tree->has_seen_a_process |= tree->table.count > 0;
    return 0;
}

static int64_t count_tasks(const struct process_table *table)
{
    int64_t tasks = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (process_table_is_counted(table, &table->members[i]))
            tasks += MAX(table->members[i].process.threads, 1);
    }
    return tasks;
}

static int read_within_budget(struct proc_tree *tree, unsigned wanted, struct error *error)
{
    int64_t now_ms = clock_uptime_ms();
    bool is_forced = wanted & PROC_WANT_FRESH || !tree->table.is_live;
    bool lacks_memory = wanted & PROC_WANT_MEMORY && !tree->has_memory;
    tree->io_is_due |= (wanted & PROC_WANT_EXTRAS) != 0;
    /* A phase may begin here. Its peak has to be seen, also if an earlier one was higher. */
    if (wanted & PROC_WANT_FRESH)
        tree->memory.highest_resident_pages = 0;
    if (!is_forced && tree->has_scan && !lacks_memory && !budget_allows(&tree->scan_budget, now_ms))
        return 0;

    int64_t began_us = clock_own_cpu_us();
    int result = scan(tree, false, error);
    int64_t scan_done_us = clock_own_cpu_us();
    budget_borrow(&tree->scan_budget, now_ms, scan_done_us - began_us);
    budget_wait_at_most(&tree->scan_budget, now_ms, LONGEST_SCAN_WAIT_MS);
    if (result < 0 || !(wanted & PROC_WANT_MEMORY))
        return result;
    bool is_due = is_forced || lacks_memory || budget_allows(&tree->memory_budget, now_ms);
    bool follows_swings = budget_debt_ms(&tree->swing_budget, now_ms) <= SWING_BURST_MS;
    if (!is_due && !memory_sum_is_outdated(&tree->memory, &tree->table, follows_swings))
        return 0;

    result = memory_sum_update(&tree->memory, &tree->table, error);
    tree->has_memory = result == 0;
    int64_t cost_us = clock_own_cpu_us() - scan_done_us;
    budget_spend(&tree->memory_budget, now_ms, cost_us);
    if (!is_due && follows_swings)
        budget_borrow(&tree->swing_budget, now_ms, cost_us);
    return result;
}

static void set_if_missing(struct sample *sample, enum metric metric, int64_t value)
{
    if (!sample_has(sample, metric))
        sample_set(sample, metric, value);
}

static int64_t total_us(const struct process_table *table, enum process_counter counter)
{
    int64_t ticks = MIN(table->sums[counter].total, INT64_MAX / (2 * 1000 * 1000));
    return process_ticks_to_ms(ticks) * 1000;
}

/* No process was ever seen. That is an error unless the job has ended or has another source. */
static int fail_if_unmeasured(const struct process_table *table, const struct sample *sample,
                              struct error *error)
{
    pid_t root = table->options.root;
    bool has_ended = table->is_own_namespace && root > 0 && getpgid(root) < 0 && errno == ESRCH;
    if (has_ended || sample_has(sample, METRIC_RSS) || sample_has(sample, METRIC_CPU))
        return 0;
    return error_set(error, ESRCH, "none of the job's processes is visible in /proc");
}

int proc_tree_sample(struct proc_tree *tree, unsigned wanted, struct sample *sample,
                     struct error *error)
{
    const struct process_table *table = &tree->table;
    int result = read_within_budget(tree, wanted, error);
    if (result < 0)
        return result;
    if (!tree->has_seen_a_process)
        return fail_if_unmeasured(table, sample, error);

    int64_t tasks = count_tasks(table);
    if (wanted & PROC_WANT_MEMORY && tasks > 0) {
        set_if_missing(sample, METRIC_RSS, tree->memory.bytes);
        set_if_missing(sample, METRIC_SWAP, tree->memory.swap_bytes);
        set_if_missing(sample, METRIC_SHMEM, tree->memory.shmem_bytes);
        set_if_missing(sample, METRIC_LAZY_FREE, tree->memory.lazy_free_bytes);
    }
    if (wanted & PROC_WANT_CPU) {
        int64_t user_us = total_us(table, COUNTER_USER_TICKS);
        int64_t system_us = total_us(table, COUNTER_SYSTEM_TICKS);
        set_if_missing(sample, METRIC_CPU, user_us + system_us);
        set_if_missing(sample, METRIC_CPU_USER, user_us);
        set_if_missing(sample, METRIC_CPU_SYSTEM, system_us);
    }
    if (wanted & PROC_WANT_EXTRAS) {
        set_if_missing(sample, METRIC_TASKS, tasks);
        set_if_missing(sample, METRIC_MAJOR_FAULTS, table->sums[COUNTER_MAJOR_FAULTS].total);
    }
    if (wanted & PROC_WANT_EXTRAS && is_known(table->progress_bytes)) {
        set_if_missing(sample, METRIC_IO_READ, table->sums[COUNTER_DEVICE_READ_BYTES].total);
        set_if_missing(sample, METRIC_IO_WRITE, table->sums[COUNTER_DEVICE_WRITTEN_BYTES].total);
    }
    return 0;
}

bool proc_tree_is_partial(const struct proc_tree *tree, unsigned wanted)
{
    enum {
        NEGLIGIBLE_CPU_MS = 100
    };
    const struct process_table *table = &tree->table;
    int64_t seen_us = total_us(table, COUNTER_USER_TICKS) + total_us(table, COUNTER_SYSTEM_TICKS);
    int64_t unseen_ms = table->hidden_cpu_ms + table->discarded_cpu_ms;
    return (wanted & PROC_WANT_MEMORY && table->has_hidden_member) ||
           (wanted & PROC_WANT_CPU && unseen_ms > MAX(seen_us / 1000 / 10, NEGLIGIBLE_CPU_MS));
}

void proc_tree_each_process(const struct proc_tree *tree,
                            int (*visit)(void *context, const struct process *process),
                            void *context)
{
    const struct process_table *table = &tree->table;
    for (size_t i = 0; i < table->count; i++) {
        const struct member *member = &table->members[i];
        if (process_table_is_counted(table, member) && visit(context, &member->process) != 0)
            return;
    }
}

struct process_table *proc_tree_table(struct proc_tree *tree)
{
    return &tree->table;
}

int proc_tree_scan(struct proc_tree *tree)
{
    return scan(tree, false, NULL);
}

int proc_tree_read_shares(struct proc_tree *tree)
{
    return memory_sum_update(&tree->memory, &tree->table, NULL);
}

int proc_tree_activity(struct proc_tree *tree, struct proc_activity *activity)
{
    const struct process_table *table = &tree->table;
    *activity = (struct proc_activity){.io_bytes = UNKNOWN};
    int result = scan(tree, true, NULL);
    if (result < 0)
        return result;
    activity->io_bytes = table->progress_bytes;
    for (size_t i = 0; i < table->count; i++) {
        const struct member *member = &table->members[i];
        activity->is_suspended |=
            process_table_is_counted(table, member) && member->process.state == 'T';
    }
    return 0;
}

size_t proc_tree_snapshot(struct proc_tree *tree, bool with_command_lines, char *text, size_t size)
{
    /* If this fails, the members from the last scan are still worth describing. */
    (void)scan(tree, false, NULL);
    return snapshot_write(&tree->table, with_command_lines, text, size);
}
