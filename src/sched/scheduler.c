/* The table of schedulers, containers and workflow engines, and matching against it. */
#include "sched/scheduler.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "proc/process.h"
#include "sched/systems.h"

#define VARIABLES(...)                         \
    .variables = (const struct job_variable[]) \
    {                                          \
        __VA_ARGS__,                           \
        {                                      \
            0                                  \
        }                                      \
    }
#define HEX2 "[0-9a-f][0-9a-f]"

/* Failing a path and a daemon, the first row with its variables set wins: nested ones first. */
// clang-format off
static const struct scheduler schedulers[] = {
    {"flux", "Flux", KIND_BATCH,
     {"shell-[0-9]*-*.service", "imp-shell-[0-9]*-*.service"},
     flux_read_path, flux_read_environment, .daemon = "flux-shell", .runs_steps = true,
     .gpu_lists = {"CUDA_VISIBLE_DEVICES"},
     .remedy = "ask the administrator for service = \"sdexec\" under [exec] in Flux's configuration"},
    {"htcondor", "HTCondor", KIND_SLOT,
     {"htcondor/*"},
     NULL, htcondor_read_environment, .daemon = "condor_starter",
     .remedy = "ask the administrator for BASE_CGROUP = htcondor in HTCondor's configuration"},
    {"slurm", "Slurm", KIND_BATCH,
     {"slurm*/uid_*/job_[0-9]*", "*slurmstepd*.scope/job_[0-9]*",
      "*slurmstepd*.scope/s?????????????"},
     slurm_read_path, slurm_read_environment,
     VARIABLES({"SLURM_CLUSTER_NAME", COLUMN_cluster}, {"SLURM_JOB_USER", COLUMN_user}),
     slurm_read_step, "step_extern", .counts_restarts = true, .removes_empty_cgroups = true,
     .daemon = "slurmstepd", .runs_steps = true,
     .cylc_runners = {"slurm", "slurm_packjob"}, .on_all_nodes = "use `jobmon start --all-nodes`",
     .remedy = "ask the administrator for ProctrackType=proctrack/cgroup, TaskPlugin=task/cgroup "
               "and JobAcctGatherType=jobacct_gather/cgroup in slurm.conf"},
    {"torque", "Torque", KIND_BATCH,
     {"torque/[0-9]*"},
     pbs_read_path, torque_read_environment,
     VARIABLES({"PBS_QUEUE", COLUMN_partition}, {"PBS_NP", COLUMN_ntasks}),
     .gpu_lists = {"CUDA_VISIBLE_DEVICES"},
     .daemon = "pbs_mom",
     .misstates_cpus = true,
     .remedy = "ask the administrator for a Torque built with --enable-cgroups"},
    {"pbs", "PBS", KIND_BATCH,
     {"*.service/jobid/[0-9]*", "pbs*.service/jobs/[0-9]*", "pbs*/[0-9]*",
      "pbs*.slice/pbs*-[0-9]*.slice"},
     pbs_read_path, pbs_read_environment,
     VARIABLES({"PBS_QUEUE", COLUMN_partition}, {"PBS_ACCOUNT", COLUMN_account}),
     .gpu_lists = {"CUDA_VISIBLE_DEVICES"},
     .quota_per_cpu = 1.03, .cylc_runners = {"pbs", "pbs_multi_cluster"},
     .daemon = "pbs_mom",
     .misstates_cpus = true,
     .remedy = "ask the administrator to run: qmgr -c 'set hook pbs_cgroups enabled = true'"},
    {"lsf", "LSF", KIND_BATCH,
     {"lsf/*/job.[0-9]*"},
     lsf_read_path, lsf_read_environment,
     VARIABLES({"LSB_QUEUE", COLUMN_partition}, {"LSB_PROJECT_NAME", COLUMN_account}),
     .gpu_lists = {"CUDA_VISIBLE_DEVICES_ORIG", "CUDA_VISIBLE_DEVICES"},
     .daemon = "sbatchd", .cylc_runners = {"lsf"},
     .remedy = "ask the administrator for LSF_PROCESS_TRACKING=Y and LSF_LINUX_CGROUP_ACCT=Y in "
               "lsf.conf"},
    {"gridengine", "Grid Engine", KIND_BATCH,
     {"UGE/[0-9]*.[0-9]*", "*-jobs.slice/*.[0-9]*.scope", "*-jobs.slice/*-jobs-[0-9]*.slice"},
     gridengine_read_path, gridengine_read_environment,
     VARIABLES({"JOB_NAME", COLUMN_name}, {"SGE_CLUSTER_NAME", COLUMN_cluster},
               {"QUEUE", COLUMN_partition}, {"SGE_ACCOUNT", COLUMN_account}),
     .gpu_lists = {"SGE_HGR_gpu", "SGE_HGR_GPU"},
     .attempt_start_ms = gridengine_attempt_start_ms, .daemon = "sge_shepherd",
     .cylc_runners = {"sge"},
     .memory_warning = "Do not set h_vmem from peak memory: it limits address space, which can be "
                       "far larger. `qacct -j` gives that as maxvmem.",
     .remedy = "ask the administrator to turn on cgroups (cgroups_params, or systemd integration)"},
    /* Known only from Cylc's history. */
    {"moab", "Moab", KIND_BATCH, .cylc_runners = {"moab"}},
    {"loadleveler", "LoadLeveler", KIND_BATCH, .cylc_runners = {"loadleveler"}},

    {"kubernetes", "Kubernetes", KIND_CONTAINER,
     {"kubepods/pod*/*", "kubepods/*/pod*/*", "*kubepods*-pod*.slice/*.scope",
      "*kubepods*-pod*.slice:*:*"},
     container_read_path, .marker_variable = "KUBERNETES_SERVICE_HOST"},
    {"podman", "Podman", KIND_CONTAINER,
     {"libpod-" HEX2 "*"},
     container_read_path, .marker_file = "/run/.containerenv"},
    {"docker", "Docker", KIND_CONTAINER,
     {"docker-" HEX2 "*.scope", "docker/" HEX2 "*"},
     container_read_path, .marker_file = "/.dockerenv"},
    {"systemd", "systemd", KIND_CONTAINER,
     {"run-*.service", "run-*.scope"},
     systemd_read_path},

    {"cylc", "Cylc", KIND_ENGINE, .read_environment = cylc_read_environment},
    {"snakemake", "Snakemake", KIND_ENGINE, .read_environment = snakemake_read_environment,
     .task_is_a_run = true},
    {"nextflow", "Nextflow", KIND_ENGINE, .read_environment = nextflow_read_environment},
};

static const struct {
    const char *what;
    const char *directories[12];
} shared_cgroups[] = {
    {"a login session", {"session-*.scope", "user@*.service", "getty@*", "serial-getty@*"}},
    {"a terminal or a desktop program",
     {"vte-spawn-*.scope", "tmux-spawn-*.scope", "ptyxis-spawn-*.scope", "kitty-*.scope",
      "*-terminal-*.service", "app-*.scope", "app.slice/app-*.service"}},
    {"a group of unrelated services or sessions",
     {"init.scope", "system.slice", "user.slice", "user-[0-9]*.slice", "app.slice"}},
    {"the service of cron", {"cron.service", "crond.service", "cronie.service", "anacron.service",
                             "atd.service"}},
    {"the service of sshd", {"ssh.service", "sshd.service", "ssh@*.service", "sshd@*.service"}},
    {"the service of a scheduler",
     {"slurmd*.service", "*slurmstepd*.scope/system", "pbs.service", "pbs_mom.service",
      "lsfd.service", "sge*execd*.service", "gridengine-exec.service", "condor.service",
      "flux.service"}},
};
// clang-format on

static const struct scheduler *const schedulers_end = schedulers + ARRAY_LENGTH(schedulers);

const struct scheduler *scheduler_named(const char *name)
{
    static const struct scheduler none = {"", ""};
    for (const struct scheduler *row = schedulers; name[0] && row < schedulers_end; row++) {
        if (row->name[0] == name[0] && strcmp(row->name, name) == 0)
            return row;
    }
    return &none;
}

const struct scheduler *scheduler_of_cylc_runner(struct span runner)
{
    for (const struct scheduler *row = schedulers; row < schedulers_end; row++) {
        for (size_t i = 0; i < ARRAY_LENGTH(row->cylc_runners) && row->cylc_runners[i]; i++) {
            if (span_equals(runner, row->cylc_runners[i]))
                return row;
        }
    }
    return NULL;
}

static bool ends_like(struct span path, const char *pattern)
{
    size_t start = path.length;
    for (const char *part = pattern; part; part = strchr(part + 1, '/')) {
        const char *slash = memrchr(path.start, '/', start);
        if (!slash)
            return false;
        start = (size_t)(slash - path.start);
    }
    char end[4 * (NAME_MAX + 1)];
    struct span names = {path.start + start + 1, path.length - start - 1};
    return span_copy(end, sizeof end, names) && names.length > 0 &&
           fnmatch(pattern, end, FNM_PATHNAME) == 0;
}

static bool ends_like_any(struct span path, const char *const patterns[], size_t count)
{
    for (size_t i = 0; i < count && patterns[i]; i++) {
        if (ends_like(path, patterns[i]))
            return true;
    }
    return false;
}

static const struct scheduler *owner_of(struct span path, bool is_batch)
{
    for (const struct scheduler *row = schedulers; row < schedulers_end; row++) {
        if (scheduler_is_batch(row) == is_batch &&
            ends_like_any(path, row->directories, ARRAY_LENGTH(row->directories)))
            return row;
    }
    return NULL;
}

struct job_dir scheduler_find_dir(const char *cgroup)
{
    for (struct span path = span_of(cgroup); path.length > 1; path = path_parent(path)) {
        const struct scheduler *owner = owner_of(path, true);
        if (owner)
            return (struct job_dir){owner, path, span_of(cgroup + path.length)};
    }
    /* crun puts the processes in a child cgroup. Any other child is only part of a container. */
    struct span path = span_of(cgroup);
    if (ends_like(path, "container"))
        path = path_parent(path);
    return (struct job_dir){owner_of(path, false), path};
}

const struct scheduler *scheduler_of_container(const char *sysroot)
{
    static const struct scheduler unknown = {"container", "a container runtime", KIND_CONTAINER};
    for (const struct scheduler *row = schedulers; row < schedulers_end; row++) {
        char path[PATH_MAX];
        if (row->marker_variable && variable_text(row->marker_variable))
            return row;
        if (row->marker_file &&
            TEXT_FORMAT(path, "%s%s", sysroot ? sysroot : "", row->marker_file) &&
            access(path, F_OK) == 0)
            return row;
    }
    return &unknown;
}

const char *scheduler_shared_cgroup(const char *cgroup)
{
    for (size_t i = 0; i < ARRAY_LENGTH(shared_cgroups); i++) {
        if (ends_like_any(span_of(cgroup), shared_cgroups[i].directories,
                          ARRAY_LENGTH(shared_cgroups[i].directories)))
            return shared_cgroups[i].what;
    }
    return NULL;
}

int64_t scheduler_count_gpus(const char *list)
{
    int64_t count = 0;
    for (const char *at = list; at && *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        /* As for CUDA, the list ends at an entry that is no GPU. */
        if (at[0] == '-' || strncmp(at, "NoDevFiles", strlen("NoDevFiles")) == 0)
            break;
        count++;
    }
    return count ? count : UNKNOWN;
}

/* For a row with no read_environment. A job id among its variables must agree with the path. */
static bool variables_are_set(const struct job_variable *variables, const struct job *job)
{
    bool has_any = false;
    for (const struct job_variable *variable = variables; variable && variable->name; variable++) {
        const char *value = variable_text(variable->name);
        if (variable->column == COLUMN_job_id)
            return value && id_agrees(job, value);
        has_any |= value != NULL;
    }
    return has_any;
}

static bool read_environment(const struct scheduler *row, struct job *job)
{
    if (!(row->read_environment ? row->read_environment(job)
                                : variables_are_set(row->variables, job)))
        return false;
    for (const struct job_variable *variable = row->variables; variable && variable->name;
         variable++)
        variable_read_column(variable->name, job, variable->column);
    for (size_t i = 0; i < ARRAY_LENGTH(row->gpu_lists) && row->gpu_lists[i]; i++) {
        if (!is_known(job->gpus))
            job->gpus = scheduler_count_gpus(variable_text(row->gpu_lists[i]));
    }
    return true;
}

static const struct scheduler *find_by_environment(bool is_batch, struct job *job)
{
    for (const struct scheduler *row = schedulers; row < schedulers_end; row++) {
        if (scheduler_is_batch(row) == is_batch && read_environment(row, job))
            return row;
    }
    return NULL;
}

/*
 * A job inherits the variables of the job that submitted it, which may be another system's. So
 * the system that started the caller comes first.
 */
static const struct scheduler *find_by_daemon(pid_t caller, struct job *job)
{
    const int max_generations = 64;
    AUTO_CLOSE int proc_fd = caller ? open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    struct process process = {.parent = caller};
    for (int generation = 0; generation < max_generations && process.parent > 0 &&
                             process_read(proc_fd, process.parent, &process) == 0;
         generation++) {
        for (const struct scheduler *row = schedulers; row < schedulers_end; row++) {
            if (row->daemon && strcmp(row->daemon, process.name) == 0 && read_environment(row, job))
                return row;
        }
    }
    return NULL;
}

struct job_origin scheduler_describe(const struct job_dir *dir, bool trust_variables,
                                     struct job *job)
{
    struct job_origin origin = {0};
    const struct scheduler *owner = dir->scheduler;
    if (scheduler_is_batch(owner)) {
        origin.scheduler = owner;
        if (owner->read_path)
            owner->read_path(dir->path, job);
        bool path_has_id = job->job_id[0] != '\0';
        if ((trust_variables || path_has_id) && read_environment(owner, job))
            trust_variables = true;
    } else if (trust_variables) {
        origin.scheduler = find_by_daemon(dir->caller, job);
        if (!origin.scheduler)
            origin.scheduler = find_by_environment(true, job);
    }
    if (trust_variables && origin.scheduler && origin.scheduler->read_step)
        job->watched = origin.scheduler->read_step(dir->below);
    int64_t batch_attempt = MAX(job->attempt, 1);
    if (trust_variables)
        origin.engine = find_by_environment(false, job);
    if (origin.scheduler && job->workflow_task[0])
        job->batch_attempt = batch_attempt;

    /* A container counts only without an engine, since it may outlast many of its tasks. */
    if (!origin.scheduler && !origin.engine && owner) {
        origin.scheduler = owner;
        if (owner->read_path)
            owner->read_path(dir->path, job);
    }
    if (origin.scheduler || origin.engine)
        TEXT_COPY(job->scheduler, (origin.scheduler ? origin.scheduler : origin.engine)->name);
    return origin;
}
