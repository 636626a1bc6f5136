/* Chooses where to read a job's memory and CPU time, from what the survey found. */
#include "target/target.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/host.h"
#include "cgroup/tables.h"
#include "proc/launchers.h"
#include "target/grant.h"
#include "target/naming.h"

static int open_proc(const char *sysroot)
{
    char path[PATH_MAX];
    if (!TEXT_FORMAT(path, "%s/proc", sysroot ? sysroot : ""))
        return -1;
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int64_t machine_memory_bytes(int proc_fd)
{
    char text[128];
    AUTO_CLOSE int fd = openat(proc_fd, "meminfo", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text);
    struct span line = {text, (size_t)MAX(length, 0)};
    struct span number;
    int64_t total_kib;
    if (!span_skip_prefix(&line, "MemTotal:") || !span_split(&line, 'k', &number) ||
        parse_count(span_trim(number), &total_kib) < 0 || total_kib > INT64_MAX / KIB)
        return UNKNOWN;
    return total_kib * KIB;
}

static bool holds_this_process(const struct cgroup_view *own, const char *cgroup)
{
    const struct cgroup_place *place = cgroup_view_place(own, CONTROLLER_CPUACCT);
    return place->version && cgroup_path_is_within(span_of(place->path), span_of(cgroup));
}

static int survey_take(struct survey *survey, const struct target_request *request,
                       struct target *target, struct error *error)
{
    int result = cgroup_view_read(&survey->view, request->sysroot);
    if (result < 0)
        return error_system(error, result, "cannot read %s/proc/self/cgroup",
                            request->sysroot ? request->sysroot : "");
    survey->dir = survey_find_dir(&survey->view);
    survey->dir.caller = request->caller;
    target->monitor_is_inside =
        !request->sysroot &&
        (!request->cgroup || holds_this_process(&survey->view, request->cgroup));

    /* A `run` is part of the job around it. With --cgroup, that path says which job it is. */
    bool is_described = request->cgroup && request_is_for_command(request);
    bool trust_variables = !request->cgroup || !scheduler_is_batch(survey->dir.scheduler);
    if (is_described)
        survey->origin = scheduler_describe(&survey->dir, true, &target->job);
    if (request->cgroup) {
        result = cgroup_view_set_path(&survey->view, request->cgroup);
        if (result < 0)
            return error_system(error, result, "cannot use that cgroup");
        survey->dir = survey_find_dir(&survey->view);
    }

    struct cgroup_roots roots = {request->sysroot, request->cgroup_root};
    result = cgroup_view_locate(&survey->view, &roots);
    if (result < 0)
        return error_system(error, result, "cannot find the cgroup mounts");
    survey_classify(survey, request, target->proc_fd);
    if (!is_described)
        survey->origin = scheduler_describe(&survey->dir, trust_variables, &target->job);
    return 0;
}

static bool has_counter(const struct controller_cgroup *cgroup, enum metric metric)
{
    const struct metric_source *source =
        cgroup->place->version == 1 ? &metric_readings[metric].v1 : &metric_readings[metric].v2;
    return cgroup_place_has(cgroup->place, cgroup->level, source->file);
}

static bool wants_cgroups(const struct target_request *request)
{
    return request->cgroup || request->source == CHOOSE_CGROUP ||
           (request->source == CHOOSE_AUTO && !request->is_run);
}

static bool is_read(const struct survey *survey, enum controller controller,
                    const struct target_request *request)
{
    const struct controller_cgroup *cgroup = &survey->controllers[controller];
    bool is_forced = request->cgroup || request->source == CHOOSE_CGROUP;
    if (!wants_cgroups(request) ||
        !(is_forced ? controller_cgroup_is_visible(cgroup) : controller_cgroup_is_own(cgroup)))
        return false;
    if (controller == CONTROLLER_MEMORY || controller == CONTROLLER_CPUACCT)
        return has_counter(cgroup, controller == CONTROLLER_MEMORY ? METRIC_RSS : METRIC_CPU);
    /* Even with --source cgroup, never report others' I/O beside the job's own memory or CPU. */
    return controller_cgroup_is_own(cgroup) ||
           (!controller_cgroup_is_own(&survey->controllers[CONTROLLER_MEMORY]) &&
            !controller_cgroup_is_own(&survey->controllers[CONTROLLER_CPUACCT]));
}

static bool is_same_dir(const struct controller_cgroup *a, const struct controller_cgroup *b)
{
    return a->level == b->level && strcmp(a->place->mount, b->place->mount) == 0 &&
           strncmp(a->place->path, b->place->path, a->level) == 0;
}

static int open_cgroups(struct cgroup_set *set, const struct survey *survey,
                        const struct target_request *request, struct error *error)
{
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        const struct controller_cgroup *cgroup = &survey->controllers[c];
        if (!is_read(survey, c, request))
            continue;
        int fd = -1;
        for (enum controller earlier = 0; earlier < c; earlier++) {
            if (set->dirs[earlier].version && is_same_dir(cgroup, &survey->controllers[earlier]))
                fd = set->dirs[earlier].fd;
        }
        if (fd < 0)
            fd = controller_cgroup_open(cgroup);
        if (fd >= 0)
            set->dirs[c] = (struct cgroup_dir){cgroup->place->version, fd};
        else if (fd != -EACCES && fd != -ENOENT)
            return error_system(error, fd, "cannot open the cgroup %s", cgroup->place->path);
    }
    return 0;
}

static bool reads_both(const struct cgroup_set *set)
{
    return set->dirs[CONTROLLER_MEMORY].version && set->dirs[CONTROLLER_CPUACCT].version;
}

/* A cgroup that lists the job's processes, or NULL to follow the process tree instead. */
static const struct controller_cgroup *find_members(const struct survey *survey,
                                                    const struct target *target,
                                                    const struct target_request *request)
{
    /* For `run`, follow the tree: only the keeper has the CPU time of short-lived children. */
    if (request_is_for_command(request) && !reads_both(&target->cgroups))
        return NULL;
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        const struct controller_cgroup *cgroup = &survey->controllers[c];
        if (cgroup->ownership >= OWNERSHIP_NAMED ||
            (controller_cgroup_is_own(cgroup) && reads_both(&target->cgroups)))
            return cgroup;
    }
    return NULL;
}

static enum figure_source source_of(const struct target *target, enum controller controller,
                                    const struct target_request *request)
{
    int version = target->cgroups.dirs[controller].version;
    if (version)
        return version == 1 ? SOURCE_CGROUP_V1 : SOURCE_CGROUP_V2;
    bool may_fall_back = request->source != CHOOSE_CGROUP && target->proc_fd >= 0;
    return may_fall_back && (target->members_fd >= 0 || target->tree_root) ? SOURCE_PROC
                                                                           : SOURCE_UNKNOWN;
}

static const enum controller main_controllers[] = {CONTROLLER_MEMORY, CONTROLLER_CPUACCT};

static bool cgroups_began_with_job(const struct target *target, const struct survey *survey,
                                   const struct target_request *request)
{
    if (request->cgroup && request_is_for_command(request))
        return true;
    size_t fresh = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(main_controllers); i++) {
        if (!target->cgroups.dirs[main_controllers[i]].version)
            continue;
        if (survey->controllers[main_controllers[i]].ownership != OWNERSHIP_JOB)
            return false;
        fresh++;
    }
    return fresh > 0 && (survey->dir.scheduler->kind == KIND_BATCH ||
                         target->cgroups.dirs[CONTROLLER_CPUACCT].version == 2);
}

static enum job_scope scope_of(const struct target *target, const struct survey *survey,
                               const struct target_request *request)
{
    for (size_t i = 0; i < ARRAY_LENGTH(main_controllers); i++) {
        enum controller controller = main_controllers[i];
        if (target->cgroups.dirs[controller].version &&
            !controller_cgroup_is_own(&survey->controllers[controller]))
            return SCOPE_SHARED;
    }
    if (!scheduler_is_batch(survey->origin.scheduler) || request_is_for_command(request))
        return SCOPE_JOB;
    bool is_below_job_dir = request->cgroup && scheduler_is_batch(survey->dir.scheduler) &&
                            survey->dir.path.length < cgroup_place_level(&survey->view.v2);
    bool works_outside_tree = survey->origin.scheduler->runs_steps || target->job.nodes > 1;
    return is_below_job_dir || (target->is_tree_of_batch_job && works_outside_tree) ? SCOPE_PARTIAL
                                                                                    : SCOPE_JOB;
}

/* Monitors of one job on one host get the same `cgroup`, so that merging counts them once. */
static void set_measured_cgroup(struct target *target, const struct survey *survey,
                                const struct target_request *request,
                                const struct controller_cgroup *members)
{
    struct job *job = &target->job;
    const struct controller_cgroup *cgroup = members;
    for (size_t i = 0; !cgroup && i < ARRAY_LENGTH(main_controllers); i++) {
        if (target->cgroups.dirs[main_controllers[i]].version)
            cgroup = &survey->controllers[main_controllers[i]];
    }
    bool is_named_tree = !cgroup && request->job_id && !request->is_run;
    /* Monitors inside one job may overlap, so each names the whole job and none is summed. */
    if (scheduler_is_batch(survey->dir.scheduler) && !job->step[0])
        span_copy(job->cgroup, sizeof job->cgroup, survey->dir.path);
    else if (is_named_tree || (scheduler_is_batch(survey->origin.scheduler) && !job->step[0]))
        TEXT_FORMAT(job->cgroup, "job:%s", job->job_id);
    else if (cgroup)
        TEXT_FORMAT(job->cgroup, "%.*s", (int)MAX(cgroup->level, 1), cgroup->place->path);
    else
        TEXT_FORMAT(job->cgroup, "pid:%d", target->tree_root);
}

/* Sets what merging needs to tell whether two monitors measured the same thing. */
static void set_coverage(struct target *target, const struct survey *survey,
                         const struct target_request *request)
{
    struct job *job = &target->job;
    struct stat cgroup;
    const struct cgroup_dir *dir = &target->cgroups.dirs[CONTROLLER_CPUACCT];
    /* The inode tells a cgroup from a later one at its path. In a sysroot it may be reused. */
    if (target->cgroups_are_fresh && dir->version && !request->sysroot &&
        fstat(dir->fd, &cgroup) == 0)
        job->cgroup_inode = (int64_t)(cgroup.st_ino & INT64_MAX / 1024);
    if (job->watched != WATCHED_EACH_STEP)
        return;
    const char *extern_step = survey->origin.scheduler->extern_step;
    target->is_for_all_tasks = request->watched && !request->is_run;
    if (target->members_fd < 0 ||
        (extern_step && faccessat(target->members_fd, extern_step, F_OK, 0) == 0))
        job->watched = WATCHED_TASK;
}

static int choose_sources(struct target *target, const struct survey *survey,
                          const struct target_request *request, struct error *error)
{
    int result = open_cgroups(&target->cgroups, survey, request, error);
    if (result < 0)
        return result;
    const struct controller_cgroup *members = find_members(survey, target, request);
    if (members) {
        result = controller_cgroup_open(members);
        if (result < 0)
            return error_system(error, result, "cannot open the cgroup %s", members->place->path);
        target->members_fd = result;
    } else if (!request->cgroup || request_is_for_command(request)) {
        target->tree_root = request_first_process(request);
        target->tree_root_is_wrapper = request->is_run;
    }

    struct job *job = &target->job;
    job->memory_source = source_of(target, CONTROLLER_MEMORY, request);
    job->cpu_source = source_of(target, CONTROLLER_CPUACCT, request);
    target->is_tree_of_batch_job =
        scheduler_is_batch(survey->origin.scheduler) && !request_is_for_command(request) &&
        !members && (job->memory_source == SOURCE_PROC || job->cpu_source == SOURCE_PROC);
    job->scope = scope_of(target, survey, request);
    target->cgroups_are_fresh = cgroups_began_with_job(target, survey, request);
    set_measured_cgroup(target, survey, request, members);
    set_coverage(target, survey, request);
    return 0;
}

static int explain_nothing_to_measure(const struct survey *survey,
                                      const struct target_request *request, struct error *error)
{
    const char *root = request->cgroup_root ? request->cgroup_root : "any cgroup mount";
    const struct controller_cgroup *memory = &survey->controllers[CONTROLLER_MEMORY];
    if (request->cgroup)
        return error_set(error, ENOENT, "there is no cgroup %s with counters under %s",
                         request->cgroup, root);
    if (request->source == CHOOSE_CGROUP && memory->place->version)
        return error_set(error, ENOENT, "the cgroup %s has no counters under %s",
                         memory->place->path, root);
    return error_set(error, ENOENT, "found no cgroup%s to measure",
                     request->source == CHOOSE_CGROUP ? "" : " and no process");
}

static void warn_of_gaps(const struct target *target, const struct survey *survey,
                         const struct target_request *request, const struct warner *warner)
{
    const struct job *job = &target->job;
    bool is_named = request->watched && request->caller && request->watched != request->caller;
    if (is_named && getpgid(request->watched) < 0 && errno == ESRCH)
        warner_say(warner, "--pid: there is no process %d, so the monitor ends at once",
                   request->watched);
    if (job->scope == SCOPE_PARTIAL && !request->cgroup)
        warner_say(warner,
                   "this %s job has no cgroup of its own here, so processes that the script did "
                   "not start itself are missed; see `jobmon doctor`",
                   survey->origin.scheduler->title);
    if (!job->memory_source || !job->cpu_source)
        warner_say(warner, "%s cannot be measured here; see `jobmon doctor`",
                   job->memory_source ? "CPU time" : "memory");
}

/* Known before the first poll, so even the briefest run does not pass for the whole. */
static void check_for_launcher(struct job *job, const struct target_request *request,
                               int64_t job_nodes, const struct warner *warner)
{
    if (!request->command || !request_is_for_command(request) || job->scope != SCOPE_JOB)
        return;
    const struct launcher *launcher = launcher_named(request->command_name, job_nodes);
    for (char *const *word = request->command; launcher && launcher->local_option && *word;
         word++) {
        if (strcmp(*word, launcher->local_option) == 0)
            return;
    }
    if (launcher) {
        job->scope = SCOPE_PARTIAL;
        warner_say(warner, LAUNCHER_WARNING, launcher->program);
    }
}

void target_close(struct target *target)
{
    struct cgroup_dir *dirs = target->cgroups.dirs;
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        bool is_last_user = dirs[c].version != 0;
        for (enum controller later = c + 1; later < CONTROLLER_COUNT; later++)
            is_last_user = is_last_user && !(dirs[later].version && dirs[later].fd == dirs[c].fd);
        if (is_last_user)
            close(dirs[c].fd);
        dirs[c].version = 0;
    }
    surroundings_close(&target->surroundings);
    close_fd(&target->members_fd);
    close_fd(&target->proc_fd);
}

int target_find_explained(const struct target_request *request, struct target *target,
                          struct survey *survey, const struct warner *warner, struct error *error)
{
    *target = (struct target){.proc_fd = open_proc(request->sysroot), .members_fd = -1};
    job_clear(&target->job);
    target->machine_memory_bytes = machine_memory_bytes(target->proc_fd);
    survey->controllers[0].place = NULL;

    int result = survey_take(survey, request, target, error);
    if (result == 0) {
        naming_complete(&target->job, request, &survey->origin);
        result = choose_sources(target, survey, request, error);
    }
    if (result == 0 && !target->job.memory_source && !target->job.cpu_source)
        result = explain_nothing_to_measure(survey, request, error);
    if (result < 0) {
        target_close(target);
        return result;
    }
    surroundings_find(target, survey, request);
    grant_find_limits(target, survey, request);
    grant_find_start(target, request);
    warn_of_gaps(target, survey, request, warner);
    check_for_launcher(&target->job, request, target->surroundings.nodes, warner);
    return 0;
}

int target_find(const struct target_request *request, struct target *target,
                const struct warner *warner, struct error *error)
{
    struct survey survey;
    return target_find_explained(request, target, &survey, warner, error);
}

static void describe_own_job(const char *sysroot, pid_t caller, struct job *job)
{
    struct cgroup_view view;
    job_clear(job);
    (void)cgroup_view_read(&view, sysroot); /* the variables may name the job anyway */
    struct job_dir dir = survey_find_dir(&view);
    dir.caller = caller;
    scheduler_describe(&dir, true, job);
}

void target_job_id(const char *sysroot, pid_t caller, char job_id[JOB_TEXT_SIZE])
{
    struct job job;
    describe_own_job(sysroot, caller, &job);
    text_copy(job_id, JOB_TEXT_SIZE, job.job_id);
}

void target_host(const char *sysroot, char host[JOB_TEXT_SIZE])
{
    struct job job;
    describe_own_job(sysroot, 0, &job);
    if (job.host[0])
        text_copy(host, JOB_TEXT_SIZE, job.host);
    else
        host_name(host, JOB_TEXT_SIZE);
}
