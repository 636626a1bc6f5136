/* Finds a job's new processes: in its cgroup, among the newest pids, or from their parents. */
#include "proc/search.h"

#include <limits.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "proc/files.h"

enum {
    /* Trying a pid costs far less than reading a list of children, unless it is in use. */
    PROBES_PER_THREAD = 4,
    PROBES_ALWAYS_ALLOWED = 64,
    /* Listing /proc costs about as much for each process as a probe does. */
    PROBES_BEFORE_LISTING = 512,
    /* Pids can come full circle between two searches, so now and then a search is a full one. */
    FULL_SEARCH_GAP_MS = 30000,
    FULL_SEARCH_GAP_MS_PER_CPU_US = 10,
    YOUNG_ROOT_MS = 1000,
};

struct candidate {
    pid_t pid, parent;
};

struct hunt {
    const struct search *search;
    struct roster *roster;
    /* Only pids after the first and up to the second are new. Both 0: any may be. */
    pid_t after_pid, last_pid;
    pid_t parent; /* whose threads are being visited */
    /* Met before their parents, if those are members at all. */
    struct candidate *candidates;
    size_t candidate_count, candidate_capacity;
};

/* Returns 1 if it is a process and no member yet, else 0; or an error. */
static int read_outsider(const struct roster *roster, pid_t pid, struct process *process)
{
    if (pid <= 0 || roster_find(roster, pid))
        return 0;
    int result = process_read(roster->options.proc_fd, pid, process);
    if (result == -ESRCH || result == -EACCES || result == -EPERM || result == -EINVAL)
        return 0;
    process->pid = pid;
    return result < 0 ? result : !process->is_thread && process->state != 'X';
}

static int add_listed(void *context, pid_t pid)
{
    struct roster *roster = context;
    struct process process;
    int result = read_outsider(roster, pid, &process);
    return result <= 0 ? result : roster_add(roster, &process);
}

/*
 * A session is only ever inherited, so all in a member's session descend from it. A shell also
 * puts the rest of a pipeline in a member's group, but then the parent is in the same session.
 */
static bool is_members_orphan(const struct roster *roster, const struct process *process)
{
    if (roster->options.root_is_wrapper) /* it adopts them all */
        return false;
    const struct member *leader = roster_find(roster, process->session);
    if (leader && leader->process.session == process->session)
        return true;
    leader = roster_find(roster, process->group);
    struct process parent;
    return leader && leader->process.group == process->group &&
           process_read(roster->options.proc_fd, process->parent, &parent) == 0 &&
           parent.session != process->session;
}

static bool may_be_new(const struct hunt *hunt, pid_t pid)
{
    if (hunt->after_pid < hunt->last_pid)
        return pid > hunt->after_pid && pid <= hunt->last_pid;
    return pid > hunt->after_pid || pid <= hunt->last_pid;
}

static int consider(void *context, pid_t pid)
{
    struct hunt *hunt = context;
    struct process process;
    int result = may_be_new(hunt, pid) ? read_outsider(hunt->roster, pid, &process) : 0;
    if (result <= 0 || process.start_ticks < hunt->search->root_start_ticks)
        return MIN(result, 0);
    if (roster_parent(hunt->roster, &process) || is_members_orphan(hunt->roster, &process))
        return roster_add(hunt->roster, &process);
    if (ARRAY_RESERVE(hunt->candidates, hunt->candidate_capacity, hunt->candidate_count + 1) < 0)
        return -ENOMEM;
    hunt->candidates[hunt->candidate_count++] = (struct candidate){pid, process.parent};
    return 0;
}

static int reconsider_candidates(struct hunt *hunt)
{
    for (size_t known = 0; known != hunt->roster->count;) {
        known = hunt->roster->count;
        for (size_t i = 0; i < hunt->candidate_count; i++) {
            const struct candidate *candidate = &hunt->candidates[i];
            struct process process;
            if (!roster_find(hunt->roster, candidate->parent))
                continue;
            int result = read_outsider(hunt->roster, candidate->pid, &process);
            if (result > 0 && roster_parent(hunt->roster, &process))
                result = roster_add(hunt->roster, &process);
            if (result < 0)
                return result;
        }
    }
    return 0;
}

static int probe_new_pids(struct hunt *hunt)
{
    int result = 0;
    for (pid_t pid = hunt->after_pid; result == 0 && pid < hunt->last_pid;) {
        /* Most are gone again, and a system call tells that far sooner than /proc does. */
        if (getpgid(++pid) >= 0 || errno != ESRCH)
            result = consider(hunt, pid);
    }
    return result;
}

static int visit_child(void *context, struct span text)
{
    int64_t pid;
    if (parse_count(span_trim(text), &pid) < 0 || pid > INT_MAX)
        return 0;
    return add_listed(context, (pid_t)pid);
}

static int add_children_of_thread(void *context, pid_t tid)
{
    const struct hunt *hunt = context;
    char name[32];
    TEXT_FORMAT(name, "task/%d/children", tid);
    int result = proc_file_each_part(hunt->roster->options.proc_fd, hunt->parent, name, ' ',
                                     visit_child, hunt->roster);
    return result == -ESRCH ? 0 : result;
}

static int ask_parents(struct hunt *hunt)
{
    struct roster *roster = hunt->roster;
    for (size_t i = 0; i < roster->count; i++) {
        size_t known = roster->count;
        hunt->parent = roster->members[i].process.pid;
        int result = roster->members[i].process.threads > 1
                         ? proc_each_thread(roster->options.proc_fd, hunt->parent,
                                            add_children_of_thread, hunt)
                         : add_children_of_thread(hunt, hunt->parent);
        if (result < 0 && result != -ESRCH && result != -EACCES && result != -EPERM)
            return result;
        /* Once pids have wrapped, a child can land before its parent: go back to it. */
        if (roster->count > known && roster->members[i].process.pid != hunt->parent)
            i = SIZE_MAX;
    }
    return 0;
}

/* The pid that was given out last, or 0. loadavg has it too, but lxcfs fakes that file. */
static pid_t read_latest_pid(const struct roster *roster)
{
    int proc_fd = roster->options.proc_fd;
    int64_t pid;
    if (!roster->is_own_namespace)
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

static int64_t probes_worth_making(const struct search *search, const struct roster *roster)
{
    int64_t probes = search->kernel_lists_children ? PROBES_ALWAYS_ALLOWED : PROBES_BEFORE_LISTING;
    for (size_t i = 0; i < roster->count; i++)
        probes += PROBES_PER_THREAD * roster->members[i].process.threads;
    return probes;
}

static int hunt_descendants(struct hunt *hunt)
{
    int64_t new_pids = (int64_t)hunt->last_pid - hunt->after_pid;
    if (hunt->last_pid && new_pids >= 0 &&
        new_pids <= probes_worth_making(hunt->search, hunt->roster))
        return probe_new_pids(hunt);
    if (hunt->search->kernel_lists_children)
        return ask_parents(hunt);
    int result = proc_each_process(hunt->roster->options.proc_fd, consider, hunt);
    return result < 0 ? result : reconsider_candidates(hunt);
}

static int search_descendants(struct search *search, struct roster *roster)
{
    pid_t latest_pid = read_latest_pid(roster);
    int64_t now_ms = clock_uptime_ms();
    bool is_full = !latest_pid || !search->earlier_pid || now_ms >= search->next_full_search_ms;
    int64_t began_us = is_full ? clock_own_cpu_us() : 0;
    /* A pid is given out a moment before /proc shows it, so each is tried in two searches. */
    struct hunt hunt = {
        .search = search,
        .roster = roster,
        .after_pid = is_full ? 0 : search->earlier_pid,
        .last_pid = is_full ? 0 : latest_pid,
    };
    int result = hunt_descendants(&hunt);
    free(hunt.candidates);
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

static int find_root(struct search *search, struct roster *roster, struct error *error)
{
    pid_t pid = roster->options.root;
    struct process root;
    int result = process_read(roster->options.proc_fd, pid, &root);
    if (result == -ESRCH)
        return 0;
    root.pid = pid;
    if (result < 0 || (result = roster_add(roster, &root)) < 0)
        return error_system(error, result, "cannot read /proc/%d/stat", pid);

    char name[32];
    TEXT_FORMAT(name, "task/%d/children", pid);
    AUTO_CLOSE int children_fd = proc_file_open(roster->options.proc_fd, pid, name);
    search->kernel_lists_children = children_fd >= 0;
    search->has_root = true;
    search->root_start_ticks = root.start_ticks;
    /* All that a young process has started has a later pid, which saves reading the machine's. */
    int64_t now_ms = clock_uptime_ms();
    int64_t age_ms = now_ms - process_ticks_to_ms(root.start_ticks);
    if (age_ms >= 0 && age_ms < YOUNG_ROOT_MS) {
        search->latest_pid = search->earlier_pid = pid;
        search->next_full_search_ms = now_ms + FULL_SEARCH_GAP_MS;
    }
    return 0;
}

int search_newcomers(struct search *search, struct roster *roster, struct error *error)
{
    const struct proc_tree_options *options = &roster->options;
    int result = 0;
    if (options->each_member) {
        result = options->each_member(options->members_fd, add_listed, roster);
    } else {
        if (!search->has_root && (result = find_root(search, roster, error)) < 0)
            return result;
        if (roster->count > 0)
            result = search_descendants(search, roster);
    }
    return result < 0 ? error_system(error, result, "cannot list the job's processes") : 0;
}
