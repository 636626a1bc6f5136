/* Whether and where `run` gives its command a cgroup. */
#include "run/cgroup.h"

#include <sys/mman.h>

#include "base/detach.h"
#include "cgroup/tables.h"
#include "control/bounded.h"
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

bool run_wants_cgroup(const struct run_request *request)
{
    const struct target_request *target = &request->monitor.target;
    bool measures_elsewhere = target->cgroup || target->sysroot || target->source == CHOOSE_PROC;
    return cgroup_has_limits(&request->limits) || (request->cgroup_parent && !measures_elsewhere);
}

/* What a child is to do with the cgroup, and how that went. */
struct cgroup_task {
    struct made_cgroup *made;
    struct cgroup_request request;
    pid_t command;
    int result;
    struct error error;
};

static void make_and_enter(void *context)
{
    struct cgroup_task *task = context;
    task->result = cgroup_make(&task->request, task->made, &task->error);
    if (task->result == 0)
        task->result = cgroup_made_enter(task->made, task->command, &task->error);
}

static void remove_cgroup(void *context)
{
    struct cgroup_task *task = context;
    task->result = cgroup_made_remove(task->made, &task->error);
}

/* The kernel's cgroup lock or cgroup_root may hang, and libcgroup may crash. */
static int do_in_child(void (*work)(void *), struct cgroup_task given, struct error *error)
{
    struct cgroup_task *task = shared_memory_new(sizeof *task);
    if (!task)
        return error_no_memory(error);
    *task = given;
    int result = call_in_child(&(struct child_call){work, task, JOB_WAIT_MS, NULL, true});
    if (result == -ETIMEDOUT) {
        error_format(error, "the cgroups did not answer within %s",
                     format_duration(JOB_WAIT_MS).text);
    } else if (result == -ECHILD) {
        error_format(error, "the process that handles the cgroup died");
    } else {
        /* A cgroup must go even if the command's daemons have taken the last free pid. */
        if (result < 0)
            work(task);
        result = task->result;
        *error = task->error;
    }
    munmap(task, sizeof *task);
    return result;
}

int run_cgroup_enter(const struct run_request *request, struct made_cgroup **made, pid_t command,
                     const struct warner *warner, struct error *error)
{
    if (!run_wants_cgroup(request))
        return 0;
    if (!request->cgroup_parent)
        return error_set(error, EINVAL,
                         "cannot apply the limit: cgroup_parent is not set; name a delegated "
                         "cgroup with --cgroup-parent");

    char parent[PATH_MAX];
    const struct cgroup_request cgroup = {parent, request->monitor.target.cgroup_root,
                                          request->limits};
    int result =
        *made ? normalize_parent(request->cgroup_parent, parent, error) : error_no_memory(error);
    if (result == 0)
        result = check_stays_in_job(parent, error);
    bool was_tried = result == 0;
    if (was_tried)
        result = do_in_child(make_and_enter, (struct cgroup_task){*made, cgroup, command}, error);
    if (result == 0)
        return 0;
    /* After a hang, do not wait again. The next run removes what is left. */
    if (was_tried && result != -ETIMEDOUT)
        run_cgroup_remove(made, warner);
    cgroup_made_free(*made);
    *made = NULL;
    /* A site may set cgroup_parent for everyone, and jobs should not be nagged about it. */
    if (result == -EXDEV && !cgroup_has_limits(&request->limits))
        return 0;
    return fail_or_warn(request, result, warner, error);
}

void run_cgroup_remove(struct made_cgroup **made, const struct warner *warner)
{
    struct error error;
    if (*made && do_in_child(remove_cgroup, (struct cgroup_task){*made}, &error) < 0)
        warner_say(warner, "cannot remove the cgroup %s, so a later run will: %s",
                   cgroup_made_path(*made), error.text);
    cgroup_made_free(*made);
    *made = NULL;
}
