/* Finds a job's new processes: in its cgroup, among the newest pids, or from their parents. */
#include "proc/search.h"

#include <limits.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "proc/files.h"
#include "proc/unseen.h"

enum {
    /* Trying a pid costs far less than reading a list of children, unless it is in use. */
    PROBES_PER_THREAD = 4,
    PROBES_ALWAYS_ALLOWED = 64,
    /* Listing /proc costs about as much for each process as a probe does. */
    PROBES_BEFORE_LISTING = 512,
    /* Pids can wrap around between two searches, so now and then every pid is searched. */
    FULL_SEARCH_GAP_MS = 30000,
    FULL_SEARCH_GAP_MS_PER_CPU_US = 10,
    YOUNG_ROOT_MS = 1000,
};

struct candidate {
    pid_t pid, parent;
};

struct search_pass {
    const struct search *search;
    struct process_table *table;
    /* Only pids after the first and up to the second are new. Both 0: any may be. */
    pid_t after_pid, last_pid;
    pid_t parent;        /* whose threads are being visited */
    bool has_met_hidden; /* a new process that /proc hides, which may be anybody's */
    /* Processes seen before their parent, which may yet turn out to be a member. */
    struct candidate *candidates;
    size_t candidate_count, candidate_capacity;
};

enum sighting {
    NOT_NEW, /* a member, a thread, or no longer a process */
    NEW,
    UNREADABLE, /* gone, or hidden */
};

/* Returns a sighting, or an error. */
static int read_nonmember(const struct process_table *table, pid_t pid, struct process *process)
{
    if (pid <= 0 || process_table_find(table, pid))
        return NOT_NEW;
    int result = process_read(table->options.proc_fd, pid, process);
    if (result == -ESRCH || result == -EACCES || result == -EPERM || result == -EINVAL)
        return UNREADABLE;
    if (result < 0)
        return result;
    process->pid = pid;
    return process->is_thread || process->state == 'X' ? NOT_NEW : NEW;
}

static int add_listed(void *context, pid_t pid)
{
    struct process_table *table = context;
    struct process process;
    int result = read_nonmember(table, pid, &process);
    if (result == UNREADABLE && table->options.each_member)
        unseen_note_if_hidden_in_cgroup(table, pid);
    else if (result == UNREADABLE)
        unseen_note_if_hidden(table, pid);
    return result == NEW ? process_table_add(table, &process) : MIN(result, 0);
}

/*
 * Finds orphans by their session or process group. Every process in a session that a member leads
 * descends from that member. The same holds for a group, except that a shell also puts the rest of
 * a pipeline there. Those have a parent in the same session, so they are left out.
 */
static bool is_members_orphan(const struct process_table *table, const struct process *process)
{
    if (table->options.root_is_wrapper) /* a subreaper, so no orphan leaves the tree */
        return false;
    const struct member *leader = process_table_find(table, process->session);
    if (leader && leader->process.session == process->session)
        return true;
    leader = process_table_find(table, process->group);
    struct process parent;
    return leader && leader->process.group == process->group &&
           process_read(table->options.proc_fd, process->parent, &parent) == 0 &&
           parent.session != process->session;
}

static bool may_be_new(const struct search_pass *pass, pid_t pid)
{
    if (pass->after_pid < pass->last_pid)
        return pid > pass->after_pid && pid <= pass->last_pid;
    return pid > pass->after_pid || pid <= pass->last_pid;
}

static int consider(void *context, pid_t pid)
{
    struct search_pass *pass = context;
    struct process process;
    int result = may_be_new(pass, pid) ? read_nonmember(pass->table, pid, &process) : NOT_NEW;
    if (result == UNREADABLE && !pass->has_met_hidden)
        pass->has_met_hidden = unseen_is_hidden(pass->table, pid);
    if (result != NEW || process.start_ticks < pass->search->root_start_ticks)
        return MIN(result, 0);
    if (process_table_parent(pass->table, &process) || is_members_orphan(pass->table, &process))
        return process_table_add(pass->table, &process);
    if (ARRAY_RESERVE(pass->candidates, pass->candidate_capacity, pass->candidate_count + 1) < 0)
        return -ENOMEM;
    pass->candidates[pass->candidate_count++] = (struct candidate){pid, process.parent};
    return 0;
}

static int reconsider_candidates(struct search_pass *pass)
{
    for (size_t known = 0; known != pass->table->count;) {
        known = pass->table->count;
        for (size_t i = 0; i < pass->candidate_count; i++) {
            const struct candidate *candidate = &pass->candidates[i];
            struct process process;
            if (!process_table_find(pass->table, candidate->parent))
                continue;
            int result = read_nonmember(pass->table, candidate->pid, &process);
            if (result == NEW && process_table_parent(pass->table, &process))
                result = process_table_add(pass->table, &process);
            if (result < 0)
                return result;
        }
    }
    return 0;
}

static int probe_new_pids(struct search_pass *pass)
{
    int result = 0;
    for (pid_t pid = pass->after_pid; result == 0 && pid < pass->last_pid;) {
        /* Most are gone again, and a system call tells that far sooner than /proc does. */
        if (getpgid(++pid) >= 0 || errno != ESRCH)
            result = consider(pass, pid);
    }
    return result;
}

static int add_children_of_thread(void *context, pid_t tid)
{
    const struct search_pass *pass = context;
    int result =
        proc_each_child(pass->table->options.proc_fd, pass->parent, tid, add_listed, pass->table);
    return result == -ESRCH ? 0 : result;
}

static int read_children_files(struct search_pass *pass)
{
    struct process_table *table = pass->table;
    for (size_t i = 0; i < table->count; i++) {
        size_t known = table->count;
        pass->parent = table->members[i].process.pid;
        int result = table->members[i].process.threads > 1
                         ? proc_each_thread(table->options.proc_fd, pass->parent,
                                            add_children_of_thread, pass)
                         : add_children_of_thread(pass, pass->parent);
        if (result < 0 && result != -ESRCH && result != -EACCES && result != -EPERM)
            return result;
        /* Once pids have wrapped, a child can land before its parent: go back to it. */
        if (table->count > known && table->members[i].process.pid != pass->parent)
            i = SIZE_MAX;
    }
    return 0;
}

/* The pid that was given out last, or 0. loadavg has it too, but lxcfs fakes that file. */
static pid_t read_latest_pid(const struct process_table *table)
{
    int proc_fd = table->options.proc_fd;
    int64_t pid;
    if (!table->is_own_namespace)
        return 0;
    if (file_read_count_at(proc_fd, "sys/kernel/ns_last_pid", &pid) < 0) {
        char text[128];
        const char *last =
            file_read_at(proc_fd, "loadavg", text, sizeof text) < 0 ? NULL : strrchr(text, ' ');
        if (!last || parse_count(span_trim(span_of(last)), &pid) < 0)
            return 0;
    }
    return pid <= INT_MAX ? (pid_t)pid : 0;
}

static int64_t probes_worth_making(const struct search *search, const struct process_table *table)
{
    int64_t probes = search->kernel_lists_children ? PROBES_ALWAYS_ALLOWED : PROBES_BEFORE_LISTING;
    for (size_t i = 0; i < table->count; i++)
        probes += PROBES_PER_THREAD * table->members[i].process.threads;
    return probes;
}

static int find_descendants(struct search_pass *pass)
{
    int64_t new_pids = (int64_t)pass->last_pid - pass->after_pid;
    if (pass->last_pid && new_pids >= 0 &&
        new_pids <= probes_worth_making(pass->search, pass->table)) {
        int result = probe_new_pids(pass);
        /* Only the members' lists of children can tell whose a hidden process is. */
        if (result < 0 || !pass->has_met_hidden || !pass->search->kernel_lists_children)
            return result;
    }
    if (pass->search->kernel_lists_children)
        return read_children_files(pass);
    int result = proc_each_process(pass->table->options.proc_fd, consider, pass);
    return result < 0 ? result : reconsider_candidates(pass);
}

static int search_descendants(struct search *search, struct process_table *table)
{
    pid_t latest_pid = read_latest_pid(table);
    int64_t now_ms = clock_uptime_ms();
    bool is_full = !latest_pid || !search->earlier_pid || now_ms >= search->next_full_search_ms;
    int64_t began_us = is_full ? clock_own_cpu_us() : 0;
    /* A pid is given out a moment before /proc shows it, so each is tried in two searches. */
    struct search_pass pass = {
        .search = search,
        .table = table,
        .after_pid = is_full ? 0 : search->earlier_pid,
        .last_pid = is_full ? 0 : latest_pid,
    };
    int result = find_descendants(&pass);
    free(pass.candidates);
    if (result < 0)
        return result;
    if (is_full) {
        int64_t gap_ms = (clock_own_cpu_us() - began_us) * FULL_SEARCH_GAP_MS_PER_CPU_US;
        search->next_full_search_ms = now_ms + MAX(gap_ms, FULL_SEARCH_GAP_MS);
    }
    search->earlier_pid = search->latest_pid ? search->latest_pid : latest_pid;
    search->latest_pid = latest_pid;
    return 0;
}

static int find_root(struct search *search, struct process_table *table, struct error *error)
{
    pid_t pid = table->options.root;
    struct process root;
    int result = process_read(table->options.proc_fd, pid, &root);
    if (result == -ESRCH)
        return 0;
    root.pid = pid;
    if (result < 0 || (result = process_table_add(table, &root)) < 0)
        return error_system(error, result, "cannot read /proc/%d/stat", pid);

    char name[32];
    TEXT_FORMAT(name, "task/%d/children", pid);
    AUTO_CLOSE int children_fd = proc_file_open(table->options.proc_fd, pid, name);
    search->kernel_lists_children = children_fd >= 0;
    search->has_root = true;
    search->root_start_ticks = root.start_ticks;
    /* A young root's descendants all have later pids, so the first search tries only those. */
    int64_t now_ms = clock_uptime_ms();
    int64_t age_ms = now_ms - process_ticks_to_ms(root.start_ticks);
    if (age_ms >= 0 && age_ms < YOUNG_ROOT_MS) {
        search->latest_pid = search->earlier_pid = pid;
        search->next_full_search_ms = now_ms + FULL_SEARCH_GAP_MS;
    }
    return 0;
}

int search_new_processes(struct search *search, struct process_table *table, struct error *error)
{
    const struct proc_tree_options *options = &table->options;
    int result = 0;
    if (options->each_member) {
        result = options->each_member(options->members_fd, add_listed, table);
    } else {
        if (!search->has_root && (result = find_root(search, table, error)) < 0)
            return result;
        if (table->count > 0)
            result = search_descendants(search, table);
    }
    return result < 0 ? error_system(error, result, "cannot list the job's processes") : 0;
}
