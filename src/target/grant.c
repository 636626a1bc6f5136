/* A job's memory limit, CPUs and start. */
#include "target/grant.h"

#include <fcntl.h>
#include <sched.h>

#include "base/clock.h"
#include "base/file.h"
#include "cgroup/limits.h"
#include "cgroup/members.h"
#include "cgroup/tables.h"
#include "proc/files.h"
#include "proc/process.h"
#include "target/naming.h"

static double affinity_size(pid_t pid)
{
    cpu_set_t sets[8192 / CPU_SETSIZE]; /* the most CPUs that a kernel supports */
    if (sched_getaffinity(pid, sizeof sets, sets) < 0 &&
        sched_getaffinity(0, sizeof sets, sets) < 0)
        return NAN;
    return CPU_COUNT_S(sizeof sets, sets);
}

/* NAN without a quota. round() would make every monitor load the maths library. */
static double cpus_of_quota(const struct job *job, const struct scheduler *scheduler)
{
    if (scheduler && scheduler->quota_per_cpu > 0 && job->cpu_quota > 0)
        return (double)(int64_t)(job->cpu_quota / scheduler->quota_per_cpu * 100 + 0.5) / 100;
    return job->cpu_quota;
}

/* What the scheduler has set in the job's own directory, or NAN. */
static double cpus_of_job_dir(const struct job *job, const struct survey *survey)
{
    const struct controller_cgroup *cgroup = &survey->controllers[CONTROLLER_CPUSET];
    if (!isnan(job->cpu_quota) || !controller_cgroup_is_own(cgroup))
        return cpus_of_quota(job, survey->dir.scheduler);
    int64_t size = cgroup_chosen_cpuset_size(cgroup->place, cgroup->level, cgroup->limit_level);
    return is_known(size) ? (double)size : NAN;
}

static double find_cpus(const struct job *job, const struct survey *survey,
                        const struct target_request *request)
{
    /* A `run` with a quota of its own cannot use all that the job around it has. */
    if (request->cgroup && request_is_for_command(request) && job->cpu_quota < job->cpus)
        return job->cpu_quota;
    const struct scheduler *scheduler = survey->dir.scheduler;
    double confined = scheduler && scheduler->misstates_cpus ? cpus_of_job_dir(job, survey) : NAN;
    if (!isnan(confined))
        return confined;
    if (!isnan(job->cpus))
        return job->cpus;
    if (!isnan(job->cpu_quota))
        return cpus_of_quota(job, scheduler);

    /* For a shared cpuset, the affinity is as narrow or narrower. A sysroot has no affinity. */
    const struct controller_cgroup *cgroup = &survey->controllers[CONTROLLER_CPUSET];
    if (controller_cgroup_is_own(cgroup) ||
        (controller_cgroup_is_visible(cgroup) && request->sysroot)) {
        int64_t size = cgroup_cpuset_size(cgroup->place, cgroup->level, 0);
        if (is_known(size))
            return (double)size;
    }
    return affinity_size(request_first_process(request));
}

/* A shared cgroup's limit applies only if its counters are read, as with --source cgroup. */
static bool limits_apply(const struct controller_cgroup *cgroup, const struct target *target,
                         enum controller controller)
{
    return controller_cgroup_is_own(cgroup) || target->cgroups.dirs[controller].version;
}

/* Slurm puts the request in the soft limit, and AllowedRAMSpace times that in the hard one. */
static void find_memory_limits(struct job *job, const struct controller_cgroup *cgroup,
                               const struct scheduler *scheduler)
{
    int64_t hard_bytes =
        cgroup_memory_limit_bytes(cgroup->place, cgroup->level, cgroup->limit_level);
    int64_t soft_bytes = UNKNOWN;
    /* v1's holds nothing back. For others than a batch system, such as Docker, it is a reserve. */
    if (cgroup->place->version == 2 || scheduler_is_batch(scheduler))
        soft_bytes =
            cgroup_memory_soft_limit_bytes(cgroup->place, cgroup->level, cgroup->limit_level);
    if (!is_known(hard_bytes) && !is_known(soft_bytes))
        return;
    bool soft_is_lower = is_known(soft_bytes) && (!is_known(hard_bytes) || soft_bytes < hard_bytes);
    job->memory_limit_bytes = soft_is_lower ? soft_bytes : hard_bytes;
    job->kill_limit_bytes = hard_bytes;
}

static int64_t hugetlb_pool_bytes(int proc_fd)
{
    int64_t bytes;
    const struct proc_field field = {"Hugetlb", &bytes};
    return proc_fields_read(proc_fd, PROC_MACHINE, "meminfo", &field, 1) == 0 ? MAX(bytes, 0) : 0;
}

static int64_t machine_cpus(const char *sysroot)
{
    char path[PATH_MAX], list[8192];
    TEXT_FORMAT(path, "%s/sys/devices/system/cpu/online", sysroot ? sysroot : "");
    return file_read_at(AT_FDCWD, path, list, sizeof list) < 0
               ? UNKNOWN
               : cgroup_count_cpus(span_trim(span_of(list)));
}

/* Only what a scheduler has said or set counts: any process may run on every CPU. */
static bool has_whole_node(const struct job *job, const struct survey *survey,
                           const struct target_request *request)
{
    if (!scheduler_is_batch(survey->origin.scheduler) || job->step[0] || job->scope != SCOPE_JOB)
        return false;
    int64_t cpus = machine_cpus(request->sysroot);
    return cpus > 0 && (job->cpus >= (double)cpus || cpus_of_job_dir(job, survey) >= (double)cpus);
}

/* A script can give each `run` some of its GPUs. */
static void narrow_gpus(struct job *job)
{
    static const char *const names[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                        "HIP_VISIBLE_DEVICES"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (getenv(names[i]))
            job->gpus = MIN(job->gpus, scheduler_count_gpus(getenv(names[i])));
    }
}

void grant_find_limits(struct target *target, const struct survey *survey,
                       const struct target_request *request)
{
    struct job *job = &target->job;
    const struct controller_cgroup *memory = &survey->controllers[CONTROLLER_MEMORY];
    bool variables_gave_limit = is_known(job->memory_limit_bytes);
    /* Nothing enforces what a task asks of an engine that runs it itself. */
    bool is_task = request_is_for_command(request) && naming_is_task(job, &survey->origin);
    int64_t task_bytes = is_task ? job->memory_limit_bytes : UNKNOWN;
    job->kill_limit_bytes = is_task ? UNKNOWN : job->memory_limit_bytes;
    if (limits_apply(memory, target, CONTROLLER_MEMORY))
        find_memory_limits(job, memory, survey->dir.scheduler);
    /* Beside a submitter's variables, only the cgroup tells in which way the job itself asked. */
    if (!variables_gave_limit &&
        (double)job->memory_per_cpu_bytes * job->cpus != (double)job->memory_limit_bytes)
        job->memory_per_cpu_bytes = UNKNOWN;
    if (target->cgroups.dirs[CONTROLLER_MEMORY].version && memory->place->charges_hugetlb)
        target->cgroups.hugetlb_pool_bytes = hugetlb_pool_bytes(target->proc_fd);
    if (is_known(task_bytes) && task_bytes < job->memory_limit_bytes)
        job->memory_limit_bytes = task_bytes;
    const struct controller_cgroup *cpu = &survey->controllers[CONTROLLER_CPU];
    if (limits_apply(cpu, target, CONTROLLER_CPU))
        job->cpu_quota = cgroup_cpu_quota(cpu->place, cpu->level, cpu->limit_level);
    target->has_whole_node = has_whole_node(job, survey, request);
    job->cpus = find_cpus(job, survey, request);
    if (job->step[0])
        narrow_gpus(job);

    job->nodes_seen = 1;
    bool is_on_one_node = job->step[0] || !scheduler_is_batch(survey->origin.scheduler);
    if (is_on_one_node)
        job->nodes = 1;
}

struct oldest {
    int proc_fd;
    int64_t start_ticks;
};

static int note_start(void *context, pid_t pid)
{
    struct oldest *oldest = context;
    struct process process;
    if (pid > 0 && process_read(oldest->proc_fd, pid, &process) == 0)
        oldest->start_ticks = MIN(oldest->start_ticks, process.start_ticks);
    return 0;
}

static int64_t start_of_oldest_process_ms(const struct target *target)
{
    struct oldest oldest = {target->proc_fd, INT64_MAX};
    if (target->members_fd >= 0)
        (void)cgroup_each_pid(target->members_fd, note_start, &oldest);
    else
        note_start(&oldest, target->tree_root);
    if (oldest.start_ticks == INT64_MAX)
        return UNKNOWN;
    int64_t age_ms = clock_uptime_ms() - process_ticks_to_ms(oldest.start_ticks);
    return age_ms >= 0 ? clock_realtime_ms() - age_ms : UNKNOWN;
}

void grant_find_start(struct target *target, const struct target_request *request)
{
    struct job *job = &target->job;
    int64_t now_ms = clock_realtime_ms();
    /* In a step, the job's cgroup on this node may be younger than the job. */
    bool scheduler_knows = is_known(job->started_ms) && job->started_ms <= now_ms && !job->watched;
    if (request_is_for_command(request))
        job->started_ms = now_ms;
    else if (job->cpu_source != SOURCE_PROC && !target->cgroups_are_fresh)
        job->started_ms = UNKNOWN;
    else if (!scheduler_knows || target->members_fd < 0)
        job->started_ms = start_of_oldest_process_ms(target);
}
