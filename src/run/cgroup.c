/* Whether and where `run` gives its command a cgroup. */
#include "run/cgroup.h"

#include "cgroup/tables.h"
#include "sched/scheduler.h"

/* Accepts the parent with or without the usual mount point, and with extra slashes. */
static int normalize_parent(const char *setting, char path[PATH_MAX], struct error *error)
{
    struct span rest = span_of(setting);
    if (cgroup_path_is_within(rest, span_of(CGROUP_USUAL_ROOT)))
        span_skip_prefix(&rest, CGROUP_USUAL_ROOT);
    if (!cgroup_path_normalize(rest, path))
        return error_set(error, ENAMETOOLONG, "the path is too long");
    if (!cgroup_path_is_within(span_of(path), span_of("/")))
        return error_set(error, EINVAL, "a cgroup's path cannot hold '..'");
    return 0;
}

static bool would_leave(const char *parent, struct span dir)
{
    return dir.length && !cgroup_path_is_within(span_of(parent), dir);
}

/* A command that left its job would escape the job's limits, its accounting and its end. */
static int check_stays_in_job(const char *parent, struct error *error)
{
    AUTO_FREE struct cgroup_view *view = malloc(sizeof *view);
    int result = view ? cgroup_view_read(view, NULL) : -ENOMEM;
    if (result < 0)
        return error_system(error, result, "cannot read /proc/self/cgroup");
    for (size_t i = 0; i <= CONTROLLER_COUNT; i++) {
        const struct cgroup_place *place = i < CONTROLLER_COUNT ? &view->v1[i] : &view->v2;
        if (!place->version)
            continue;
        struct job_dir job = scheduler_find_dir(place->path);
        if (scheduler_is_batch(job.scheduler) && would_leave(parent, job.path))
            return error_set(error, EXDEV, "that would take the command out of its %s job",
                             job.scheduler->title);
        if (would_leave(parent, cgroup_made_ancestor(place->path)))
            return error_set(error, EXDEV, "that would take the command out of the run around it");
    }
    return 0;
}

static int fail_or_warn(const struct run_request *request, int result, const struct warner *warner,
                        struct error *error)
{
    if (cgroup_has_limits(&request->limits))
        return error_wrap(error, result, "cannot apply the limit under cgroup_parent %s",
                          request->cgroup_parent);
    error_format_prefix(error, "not using cgroup_parent %s", request->cgroup_parent);
    warner_say(warner, "%s", error->text);
    return 0;
}

int run_cgroup_make(const struct run_request *request, struct made_cgroup **made,
                    const struct warner *warner, struct error *error)
{
    const struct target_request *target = &request->monitor.target;
    bool has_limits = cgroup_has_limits(&request->limits);
    bool measures_elsewhere = target->cgroup || target->sysroot || target->source == CHOOSE_PROC;
    *made = NULL;
    if (!has_limits && (!request->cgroup_parent || measures_elsewhere))
        return 0;
    if (!request->cgroup_parent)
        return error_set(error, EINVAL,
                         "cannot apply the limit: cgroup_parent is not set; name a delegated "
                         "cgroup with --cgroup-parent");

    char parent[PATH_MAX];
    int result = normalize_parent(request->cgroup_parent, parent, error);
    if (result == 0)
        result = check_stays_in_job(parent, error);
    /* A site may set cgroup_parent for everyone, and jobs should not be nagged about it. */
    if (result == -EXDEV && !has_limits)
        return 0;
    const struct cgroup_request cgroup = {parent, target->cgroup_root, request->limits};
    if (result == 0)
        result = cgroup_make(&cgroup, made, error);
    return result < 0 ? fail_or_warn(request, result, warner, error) : 0;
}

int run_cgroup_enter(const struct run_request *request, struct made_cgroup **made, pid_t command,
                     const struct warner *warner, struct error *error)
{
    int result = *made ? cgroup_made_enter(*made, command, error) : 0;
    if (result == 0)
        return 0;
    run_cgroup_remove(made, warner);
    return fail_or_warn(request, result, warner, error);
}

void run_cgroup_remove(struct made_cgroup **made, const struct warner *warner)
{
    struct error error;
    if (cgroup_made_remove(*made, &error) < 0)
        warner_say(warner, "%s", error.text);
    *made = NULL;
}
