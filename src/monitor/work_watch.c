/*
 * Gathers the evidence on crowded threads and on silence. It reads only /proc, and never the job's
 * files, so a file system that hangs does not hold it up.
 */
#include "monitor/work_watch.h"

#include <string.h>

#include "cgroup/members.h"
#include "proc/files.h"
#include "proc/io.h"
#include "proc/role.h"
#include "proc/runnable.h"
#include "target/own_process.h"

enum {
    FIRST_LOOK_MS = 500,
    /* The budget counts files, which take about 10 us each, so that load does not change it. */
    FILES_AT_FIRST = 400,
    MS_PER_FILE = 100,
    FILES_AT_ONCE_MAX = 30000,
    /* More than this is data, and no log. */
    LOG_BYTES_PER_MS = 64,
    /* Below this share of a CPU, or of time in which some task waits for one, none is crowded. */
    NEGLIGIBLE_US_PER_MS = 50,
};

struct walk {
    int proc_fd;
    bool wants_threads, wants_io;
    int64_t files_allowed, files_read, files_skipped;
    struct runnable runnable;
    struct io_counters io;
    bool has_io;
};

static void add_io(struct walk *walk, const struct process *process)
{
    struct io_counters io;
    walk->files_read++;
    if (io_counters_read(walk->proc_fd, process->pid, false, &io) < 0)
        return;
    walk->has_io = true;
    walk->io.read_bytes = add_known(walk->io.read_bytes, io.read_bytes);
    walk->io.written_bytes = add_known(walk->io.written_bytes, io.written_bytes);
    walk->io.device_written_bytes =
        add_known(walk->io.device_written_bytes, io.device_written_bytes);
}

static int add_process(void *context, const struct process *process)
{
    struct walk *walk = context;
    int64_t files =
        walk->wants_io + (walk->wants_threads && process->threads > 1) * process->threads;
    if (walk->files_skipped || files > walk->files_allowed - walk->files_read) {
        walk->files_skipped = add_known(walk->files_skipped, files);
        return 0;
    }
    if (process_is_monitoring(process) || process_role_of(process->name) == PROCESS_DAEMON)
        return 0;
    if (walk->wants_threads)
        walk->files_read += runnable_add_process(&walk->runnable, walk->proc_fd, process);
    if (walk->wants_io)
        add_io(walk, process);
    return 0;
}

static int add_pid(void *context, pid_t pid)
{
    struct walk *walk = context;
    struct process process;
    if (walk->files_skipped || walk->files_read >= walk->files_allowed) {
        walk->files_skipped = add_known(walk->files_skipped, 1 + walk->wants_io);
        return 0;
    }
    if (pid <= 0 || pid == getpid())
        return 0;
    walk->files_read++;
    return process_read(walk->proc_fd, pid, &process) == 0 ? add_process(walk, &process) : 0;
}

/* False unless it saw every process. One that runs out of budget learns what the next needs. */
static bool walk_processes(struct work_watch *watch, const struct probe *probe, struct walk *walk)
{
    const struct target *target = probe->target;
    int64_t allowed = FILES_AT_FIRST + target->job.wall_ms / MS_PER_FILE - watch->files_read;
    walk->files_allowed = MIN(allowed, FILES_AT_ONCE_MAX);
    if (walk->files_allowed <= watch->files_needed)
        return false;
    int result = 0;
    if (target->members_fd >= 0)
        result = cgroup_each_pid(target->members_fd, add_pid, walk);
    else if (probe->tree)
        proc_tree_each_process(probe->tree, add_process, walk);
    watch->files_read += walk->files_read;
    int64_t needed = add_known(walk->files_read, walk->files_skipped);
    watch->files_needed = MIN(add_known(needed, needed / 8), FILES_AT_ONCE_MAX - 1);
    return result == 0 && !walk->files_skipped;
}

/* A file's position moves with each write, by whichever process has inherited the descriptor. */
static bool has_output_moved(struct work_watch *watch, const struct plan *plan)
{
    static const char *const files[] = {"fdinfo/1", "fdinfo/2"};
    pid_t script = plan->batch_script.pid ? plan->batch_script.pid : plan->watched.pid;
    int64_t sum = 0;
    for (size_t i = 0; script > 0 && i < ARRAY_LENGTH(files); i++) {
        int64_t position;
        const struct proc_field field = {"pos", &position};
        if (proc_fields_read(plan->target.proc_fd, script, files[i], &field, 1) == 0)
            sum = add_known(sum, position);
    }
    bool has_moved = sum != watch->output_position;
    watch->output_position = sum;
    return has_moved;
}

/* A pipe has no position, and results may go to any file. The processes' counters see both. */
static enum output_sign sign_of_io(struct work_watch *watch, const struct io_counters *io,
                                   int64_t at_ms)
{
    int64_t log_bytes = (at_ms - watch->io_at_ms) * LOG_BYTES_PER_MS;
    int64_t written_bytes = io->written_bytes - watch->written_bytes;
    bool has_moved_data = written_bytes || io->read_bytes - watch->read_bytes > log_bytes ||
                          io->device_written_bytes != watch->device_written_bytes;
    watch->io_at_ms = at_ms;
    watch->read_bytes = io->read_bytes;
    watch->written_bytes = io->written_bytes;
    watch->device_written_bytes = io->device_written_bytes;
    if (written_bytes > 0 && written_bytes <= log_bytes)
        return OUTPUT_LINES;
    return has_moved_data ? OUTPUT_DATA : OUTPUT_NONE;
}

/* Under --sysroot, /proc may be of another pid namespace, whose masks cannot be asked for. */
static bool has_own_pids(struct work_watch *watch, int proc_fd)
{
    struct process self;
    if (!watch->has_checked_pids)
        watch->has_own_pids = process_read(proc_fd, getpid(), &self) == 0 &&
                              strcmp(self.name, MONITOR_PROCESS_NAME) == 0;
    watch->has_checked_pids = true;
    return watch->has_own_pids;
}

static bool may_be_crowded(const struct work_watch *watch, int64_t at_ms, int64_t cpu_us,
                           int64_t pressure_us)
{
    int64_t negligible_us = (at_ms - watch->walked_at_ms) * NEGLIGIBLE_US_PER_MS;
    return cpu_us - watch->walked_cpu_us > negligible_us &&
           (pressure_us <= 0 || pressure_us - watch->walked_pressure_us > negligible_us);
}

/* A grant may exceed the cpuset. The monitor's own mask is what the job had before any pinning. */
static int64_t reachable_cpus(const struct job *job, const struct runnable *runnable)
{
    cpu_set_t cpus;
    if (!(job->cpus >= 1) || sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        return 0;
    CPU_OR(&cpus, &cpus, &runnable->cpus);
    double granted = job->cpu_quota < job->cpus ? job->cpu_quota : job->cpus;
    return (int64_t)MIN(granted, (double)CPU_COUNT(&cpus));
}

static void note_threads(struct work_watch *watch, const struct runnable *runnable, int64_t cpu_us,
                         struct job *job)
{
    struct crowd_look look = {job->wall_ms,
                              cpu_us,
                              runnable->threads,
                              runnable_usable_cpus(runnable),
                              .wait_share = runnable_wait_share(runnable),
                              .only_compute = runnable_only_compute(runnable)};
    if (look.threads > look.usable_cpus)
        look.granted_cpus = reachable_cpus(job, runnable);
    crowding_note(&watch->crowding, &look, job);
}

void work_watch_poll(struct work_watch *watch, struct plan *plan, struct probe *probe,
                     const struct sample *totals, int64_t cpu_us, struct gpu_signs gpus)
{
    struct job *job = &plan->target.job;
    int64_t at_ms = job->wall_ms;
    if (at_ms < FIRST_LOOK_MS || at_ms - watch->looked_at_ms < job_work_look_gap_ms(at_ms) ||
        !is_known(cpu_us) || job->scope == SCOPE_SHARED || plan->target.proc_fd < 0)
        return;
    bool has_gpu_work = gpus_have_worked(watch->gpus, gpus, at_ms - watch->looked_at_ms);
    watch->gpus = gpus;
    watch->looked_at_ms = at_ms;
    int64_t pressure_us = sample_get(totals, METRIC_CPU_PRESSURE);
    bool has_output = has_output_moved(watch, plan);
    if (has_output)
        silence_note(&watch->silence, OUTPUT_LINES, at_ms, cpu_us, job);

    struct walk walk = {
        .proc_fd = plan->target.proc_fd,
        .wants_threads = may_be_crowded(watch, at_ms, cpu_us, pressure_us) &&
                         has_own_pids(watch, plan->target.proc_fd),
        .wants_io = !has_output,
    };
    if ((walk.wants_threads || walk.wants_io) && !walk_processes(watch, probe, &walk))
        return;
    watch->walked_at_ms = at_ms;
    watch->walked_cpu_us = cpu_us;
    watch->walked_pressure_us = pressure_us;
    note_threads(watch, &walk.runnable, cpu_us, job);
    if (!walk.has_io)
        return;
    enum output_sign sign = sign_of_io(watch, &walk.io, at_ms);
    silence_note(&watch->silence, sign == OUTPUT_NONE && has_gpu_work ? OUTPUT_DATA : sign, at_ms,
                 cpu_us, job);
}
