/* Reads threads' states, affinity masks and waits in the run queue. */
#include "proc/runnable.h"

#include <math.h>

#include "proc/files.h"
#include "proc/thread.h"

enum {
    TIMED_THREADS_MAX = 4,
    PREEMPTIONS_PER_SLEEP = 4,
};

void runnable_add_thread(struct runnable *runnable, const cpu_set_t *mask)
{
    uint32_t hash = (uint32_t)(hash_bytes(HASH_START, mask, sizeof *mask) >> 32);
    size_t at = 0;
    runnable->threads++;
    CPU_OR(&runnable->cpus, &runnable->cpus, mask);
    while (at < runnable->mask_count && runnable->masks[at].hash != hash)
        at++;
    if (at == RUNNABLE_MASKS_MAX) {
        runnable->placed_threads++;
        return;
    }
    struct runnable_mask *same = &runnable->masks[at];
    if (at == runnable->mask_count) {
        *same = (struct runnable_mask){hash, (uint16_t)CPU_COUNT(mask), 0};
        runnable->mask_count++;
    }
    if (same->threads < same->cpus) {
        same->threads++;
        runnable->placed_threads++;
    }
}

int64_t runnable_usable_cpus(const struct runnable *runnable)
{
    return MIN(runnable->placed_threads, CPU_COUNT(&runnable->cpus));
}

/* Time on a CPU, then time in a run queue (Documentation/scheduler/sched-stats.rst). */
double schedstat_wait_share(struct span text)
{
    int64_t times_ns[2];
    for (size_t i = 0; i < ARRAY_LENGTH(times_ns); i++) {
        struct span field;
        if (!span_split(&text, ' ', &field) || parse_count(field, &times_ns[i]) < 0)
            return NAN;
    }
    /* A kernel that keeps no such times gives zeros. */
    double wanted_ns = (double)times_ns[0] + (double)times_ns[1];
    return wanted_ns > 0 ? (double)times_ns[1] / wanted_ns : NAN;
}

double thread_read_wait_share(int proc_fd, pid_t tid)
{
    char text[80];
    ssize_t length = proc_file_read(proc_fd, tid, "schedstat", text, sizeof text);
    return length > 0 ? schedstat_wait_share((struct span){text, (size_t)length}) : NAN;
}

double runnable_wait_share(const struct runnable *runnable)
{
    return runnable->timed_threads ? runnable->wait_shares / (double)runnable->timed_threads : NAN;
}

bool runnable_only_compute(const struct runnable *runnable)
{
    return runnable->computing_threads * 2 > MIN(runnable->threads, TIMED_THREADS_MAX);
}

struct thread_walk {
    struct runnable *runnable;
    int proc_fd;
    pid_t pid;
    int64_t files;
};

static bool only_computes(int proc_fd, pid_t tid)
{
    int64_t sleeps, preemptions;
    const struct proc_field fields[] = {{"voluntary_ctxt_switches", &sleeps},
                                        {"nonvoluntary_ctxt_switches", &preemptions}};
    return proc_fields_read(proc_fd, tid, "status", fields, ARRAY_LENGTH(fields)) == 0 &&
           is_known(sleeps) && preemptions / PREEMPTIONS_PER_SLEEP > sleeps;
}

static void add_runnable_thread(struct thread_walk *walk, pid_t tid)
{
    struct runnable *runnable = walk->runnable;
    cpu_set_t mask;
    if (sched_getaffinity(tid, sizeof mask, &mask) < 0)
        return;
    runnable_add_thread(runnable, &mask);
    if (runnable->threads > TIMED_THREADS_MAX)
        return;
    walk->files += 2;
    runnable->computing_threads += only_computes(walk->proc_fd, tid);
    double share = thread_read_wait_share(walk->proc_fd, tid);
    if (!isnan(share)) {
        runnable->timed_threads++;
        runnable->wait_shares += share;
    }
}

static int add_if_runnable(void *context, pid_t tid)
{
    struct thread_walk *walk = context;
    struct process task;
    walk->files++;
    if (thread_read_stat(walk->proc_fd, walk->pid, tid, &task) == 0 && task.state == 'R')
        add_runnable_thread(walk, tid);
    return 0;
}

int64_t runnable_add_process(struct runnable *runnable, int proc_fd, const struct process *process)
{
    struct thread_walk walk = {runnable, proc_fd, process->pid, 0};
    if (process->threads > 1)
        (void)proc_each_thread(proc_fd, process->pid, add_if_runnable, &walk);
    else if (process->state == 'R')
        add_runnable_thread(&walk, process->pid);
    return walk.files;
}
