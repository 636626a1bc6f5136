/* A job's process tree as a source of samples. */
#include "proc/tree.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "proc/budget.h"
#include "proc/memory.h"
#include "proc/search.h"
#include "proc/snapshot.h"

struct proc_tree {
    struct roster roster;
    struct search search;
    struct memory_sum memory;
    struct budget round_budget, memory_budget;
    /* Only a success may be repeated in place of a new reading. */
    bool has_round, has_memory;
    bool owes_traffic; /* it was asked for while backing off */
    bool has_met_a_process;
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
    (*tree)->roster = (struct roster){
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
        free(tree->roster.members);
    free(tree);
}

static int take_round(struct proc_tree *tree, bool with_traffic, struct error *error)
{
    int result = roster_refresh(&tree->roster, with_traffic || tree->owes_traffic, error);
    if (result == 0)
        result = search_newcomers(&tree->search, &tree->roster, error);
    tree->has_round = result == 0;
    if (result < 0)
        return result;
    roster_settle(&tree->roster);
    tree->owes_traffic = false;
    tree->has_met_a_process |= tree->roster.count > 0;
    return 0;
}

static int64_t count_tasks(const struct roster *roster)
{
    int64_t tasks = 0;
    for (size_t i = 0; i < roster->count; i++) {
        if (roster_counts(roster, &roster->members[i]))
            tasks += MAX(roster->members[i].process.threads, 1);
    }
    return tasks;
}

static int read_within_budget(struct proc_tree *tree, unsigned wanted, struct error *error)
{
    int64_t now_ms = clock_uptime_ms();
    bool is_forced = wanted & PROC_WANT_FRESH || !tree->roster.is_live;
    bool lacks_memory = wanted & PROC_WANT_MEMORY && !tree->has_memory;
    tree->owes_traffic |= (wanted & PROC_WANT_EXTRAS) != 0;
    if (!is_forced && tree->has_round && !lacks_memory &&
        !budget_allows(&tree->round_budget, now_ms))
        return 0;

    int64_t began_us = clock_own_cpu_us();
    int result = take_round(tree, false, error);
    int64_t round_done_us = clock_own_cpu_us();
    budget_spend(&tree->round_budget, now_ms, round_done_us - began_us);
    if (result < 0 || !(wanted & PROC_WANT_MEMORY))
        return result;
    if (!is_forced && !lacks_memory && !budget_allows(&tree->memory_budget, now_ms) &&
        !memory_sum_is_outgrown(&tree->memory, &tree->roster))
        return 0;

    result = memory_sum_update(&tree->memory, &tree->roster, error);
    tree->has_memory = result == 0;
    budget_spend(&tree->memory_budget, now_ms, clock_own_cpu_us() - round_done_us);
    return result;
}

static void offer(struct sample *sample, enum metric metric, int64_t value)
{
    if (!sample_has(sample, metric))
        sample_set(sample, metric, value);
}

static int64_t tally_us(const struct roster *roster, enum tally tally)
{
    int64_t ticks = MIN(roster->accounts[tally].total, INT64_MAX / (2 * 1000 * 1000));
    return process_ticks_to_ms(ticks) * 1000;
}

/* With no process ever seen, the figures are unknown. That fails only a poll that needs them. */
static int excuse_absence(const struct roster *roster, const struct sample *sample,
                          struct error *error)
{
    pid_t root = roster->options.root;
    bool has_ended = roster->is_own_namespace && root > 0 && getpgid(root) < 0 && errno == ESRCH;
    if (has_ended || sample_has(sample, METRIC_RSS) || sample_has(sample, METRIC_CPU))
        return 0;
    return error_set(error, ESRCH, "none of the job's processes is visible in /proc");
}

int proc_tree_sample(struct proc_tree *tree, unsigned wanted, struct sample *sample,
                     struct error *error)
{
    const struct roster *roster = &tree->roster;
    int result = read_within_budget(tree, wanted, error);
    if (result < 0)
        return result;
    if (!tree->has_met_a_process)
        return excuse_absence(roster, sample, error);

    int64_t tasks = count_tasks(roster);
    if (wanted & PROC_WANT_MEMORY && tasks > 0) {
        offer(sample, METRIC_RSS, tree->memory.bytes);
        offer(sample, METRIC_SWAP, tree->memory.swap_bytes);
    }
    if (wanted & PROC_WANT_CPU) {
        int64_t user_us = tally_us(roster, TALLY_USER_TICKS);
        int64_t system_us = tally_us(roster, TALLY_SYSTEM_TICKS);
        offer(sample, METRIC_CPU, user_us + system_us);
        offer(sample, METRIC_CPU_USER, user_us);
        offer(sample, METRIC_CPU_SYSTEM, system_us);
    }
    if (wanted & PROC_WANT_EXTRAS) {
        offer(sample, METRIC_TASKS, tasks);
        offer(sample, METRIC_MAJOR_FAULTS, roster->accounts[TALLY_MAJOR_FAULTS].total);
    }
    if (wanted & PROC_WANT_EXTRAS && is_known(roster->progress_bytes)) {
        offer(sample, METRIC_IO_READ, roster->accounts[TALLY_DEVICE_READ_BYTES].total);
        offer(sample, METRIC_IO_WRITE, roster->accounts[TALLY_DEVICE_WRITTEN_BYTES].total);
    }
    return 0;
}

int proc_tree_activity(struct proc_tree *tree, struct proc_activity *activity)
{
    const struct roster *roster = &tree->roster;
    *activity = (struct proc_activity){.io_bytes = UNKNOWN};
    int result = take_round(tree, true, NULL);
    if (result < 0)
        return result;
    activity->io_bytes = roster->progress_bytes;
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        activity->is_suspended |= roster_counts(roster, member) && member->process.state == 'T';
    }
    return 0;
}

size_t proc_tree_snapshot(struct proc_tree *tree, bool with_command_lines, char *text, size_t size)
{
    /* If this fails, the members from the last round are still worth describing. */
    (void)take_round(tree, false, NULL);
    return snapshot_write(&tree->roster, with_command_lines, text, size);
}
