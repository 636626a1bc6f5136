/* Notices when the job has nothing left to wait for but its monitor. */
#include "monitor/adoption.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "base/error.h"
#include "proc/files.h"
#include "proc/identity.h"
#include "target/own_process.h"

enum {
    FIRST_LOOK_MS = 50,
    LONGEST_GAP_MS = 1000,
    /* For a parent that asks for ended children now and then, which cannot be seen from outside. */
    IDLE_AFTER_CHILDREN_MS = 60000,
    IDLE_CPU_PERCENT = 5,
};

/* Many processes start in one tick, and then their pids tell the order. */
static bool is_no_older(const struct process *process, pid_t pid, int64_t start_ticks)
{
    if (start_ticks == 0) /* it could not be read */
        return process->pid == pid;
    return process->start_ticks > start_ticks ||
           (process->start_ticks == start_ticks && process->pid >= pid);
}

bool adoption_is_by_job(pid_t job_pid, int64_t job_start_ticks)
{
    struct process parent;
    return is_known(job_start_ticks) && getppid() > 0 &&
           identity_read_process(getppid(), &parent) == 0 &&
           is_no_older(&parent, job_pid, job_start_ticks);
}

void adoption_init(struct adoption *adoption, pid_t job_pid, int64_t job_start_ticks,
                   int64_t now_ms)
{
    *adoption = (struct adoption){
        .job_pid = job_pid,
        .job_start_ticks = job_start_ticks,
        .began_ms = now_ms,
        .due_ms = adoption_is_by_job(job_pid, job_start_ticks) ? now_ms + FIRST_LOOK_MS : INT64_MAX,
        .children_faults = UNKNOWN,
        .idle_since_ms = UNKNOWN,
    };
}

struct family {
    int proc_fd;
    pid_t parent;
    pid_t sibling;
    bool is_in_wait;  /* one of the parent's threads is */
    int64_t switches; /* how often its threads have slept or been preempted */
};

/* Another monitor is no reason to stay: the two would wait for each other. */
static int note_sibling(void *context, pid_t pid)
{
    struct family *family = context;
    struct process process;
    if (process_read(family->proc_fd, pid, &process) < 0 || process.parent != family->parent ||
        process_is_monitoring(&process))
        return 0;
    family->sibling = pid;
    return 1;
}

static int search_children_of_thread(void *context, pid_t tid)
{
    const struct family *family = context;
    return proc_each_child(family->proc_fd, family->parent, tid, note_sibling, context);
}

static bool find_sibling(struct family *family)
{
    /* Not every kernel lists children. */
    if (proc_each_thread(family->proc_fd, family->parent, search_children_of_thread, family) < 0)
        proc_each_process(family->proc_fd, note_sibling, family);
    return family->sibling > 0;
}

static int note_thread(void *context, pid_t tid)
{
    struct family *family = context;
    char name[32];
    char function[128];
    int64_t slept;
    int64_t preempted;
    const struct proc_field fields[] = {{"voluntary_ctxt_switches", &slept},
                                        {"nonvoluntary_ctxt_switches", &preempted}};
    TEXT_FORMAT(name, "task/%d/status", tid);
    if (proc_fields_read(family->proc_fd, family->parent, name, fields, ARRAY_LENGTH(fields)) == 0)
        family->switches += MAX(slept, 0) + MAX(preempted, 0);
    TEXT_FORMAT(name, "task/%d/wchan", tid);
    if (proc_file_read(family->proc_fd, family->parent, name, function, sizeof function) > 0) {
        function[strcspn(function, ".")] = '\0'; /* a compiler's suffix */
        family->is_in_wait |= strcmp(function, "do_wait") == 0;
    }
    return 0;
}

/* A shell also waits, for its command. So the parent must have slept all through the search. */
static bool waits_without_sibling(const struct family *family)
{
    struct family before = {family->proc_fd, family->parent};
    struct family after = before;
    struct process parent;
    proc_each_thread(family->proc_fd, family->parent, note_thread, &before);
    if (!before.is_in_wait || find_sibling(&before))
        return false;
    proc_each_thread(family->proc_fd, family->parent, note_thread, &after);
    return after.is_in_wait && after.switches == before.switches &&
           process_read(family->proc_fd, family->parent, &parent) == 0 && parent.state == 'S';
}

bool adoption_holds_job_up(struct adoption *adoption, int64_t now_ms)
{
    if (now_ms < adoption->due_ms)
        return false;
    int64_t age_ms = now_ms - adoption->began_ms;
    adoption->due_ms = now_ms + MIN(MAX(age_ms / 2, FIRST_LOOK_MS), LONGEST_GAP_MS);
    if (adoption->sibling && (kill(adoption->sibling, 0) == 0 || errno == EPERM))
        return false;

    struct process parent;
    AUTO_CLOSE int proc_fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct family family = {proc_fd, getppid()};
    if (process_read(proc_fd, family.parent, &parent) < 0 ||
        !is_no_older(&parent, adoption->job_pid, adoption->job_start_ticks)) {
        adoption->due_ms = INT64_MAX;
        return false;
    }
    int64_t cpu_ticks = parent.user_ticks + parent.system_ticks;
    bool has_sibling = find_sibling(&family);
    adoption->sibling = family.sibling;
    if (parent.children_minor_faults != adoption->children_faults) {
        adoption->idle_since_ms = is_known(adoption->children_faults) ? now_ms : UNKNOWN;
        adoption->children_faults = parent.children_minor_faults;
        adoption->cpu_ticks = cpu_ticks;
    }
    if (has_sibling)
        return false;
    if (is_known(adoption->idle_since_ms) && process_ticks_to_ms(cpu_ticks - adoption->cpu_ticks) >
                                                 IDLE_AFTER_CHILDREN_MS * IDLE_CPU_PERCENT / 100) {
        adoption->idle_since_ms = now_ms;
        adoption->cpu_ticks = cpu_ticks;
    }
    if (is_known(adoption->idle_since_ms) &&
        now_ms - adoption->idle_since_ms >= IDLE_AFTER_CHILDREN_MS)
        return true;
    return waits_without_sibling(&family);
}
