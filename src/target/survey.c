/* Decides, for each controller, whether its cgroup is the job's own. */
#include "target/survey.h"

#include <fcntl.h>
#include <string.h>

#include "target/occupants.h"

int controller_cgroup_open(const struct controller_cgroup *cgroup)
{
    char path[PATH_MAX];
    if (!cgroup_place_file(cgroup->place, cgroup->level, NULL, path))
        return -ENOENT;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? error_result(errno) : fd;
}

pid_t request_first_process(const struct target_request *request)
{
    return request->watched ? request->watched : request->caller;
}

bool request_is_for_command(const struct target_request *request)
{
    return request->is_run && request->source != CHOOSE_CGROUP;
}

static bool same_text(struct span a, struct span b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

struct job_dir survey_find_dir(const struct cgroup_view *view)
{
    struct job_dir found = {0};
    const char *last_path = "";
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        const struct cgroup_place *place = view->v1[c].version ? &view->v1[c] : &view->v2;
        if (!place->version || strcmp(place->path, last_path) == 0)
            continue;
        last_path = place->path;
        struct job_dir dir = scheduler_find_dir(place->path);
        if (scheduler_is_batch(dir.scheduler))
            return dir;
        if (!found.scheduler)
            found = dir;
    }
    return found;
}

static void mark_shared(struct controller_cgroup *cgroup, const char *shared_with)
{
    cgroup->ownership = OWNERSHIP_SHARED;
    cgroup->shared_with = shared_with;
}

/* Decides what the path alone can show. `job` is the job directory found in any hierarchy. */
static struct controller_cgroup classify_by_path(const struct cgroup_place *place,
                                                 const struct job_dir *job,
                                                 const struct target_request *request)
{
    struct controller_cgroup cgroup = {.place = place, .ownership = OWNERSHIP_MISSING};
    if (!place->version)
        return cgroup;
    struct job_dir dir = scheduler_find_dir(place->path);
    bool is_in_job = scheduler_is_batch(dir.scheduler);
    cgroup.level = dir.scheduler && !request->cgroup ? dir.path.length : cgroup_place_level(place);
    cgroup.limit_level = is_in_job ? dir.path.length : 0;

    const char *shared_with;
    if (!place->exists ? !cgroup_place_has(place, cgroup.level, NULL)
                       : cgroup.level < place->top_level)
        cgroup.ownership = OWNERSHIP_HIDDEN;
    else if (is_in_job && cgroup.level == dir.path.length && dir.scheduler == job->scheduler)
        cgroup.ownership = OWNERSHIP_JOB;
    else if (cgroup_place_is_machine(place))
        mark_shared(&cgroup, "the whole machine");
    else if ((shared_with = scheduler_shared_cgroup(place->path)))
        mark_shared(&cgroup, shared_with);
    else if (request->cgroup)
        cgroup.ownership = OWNERSHIP_NAMED;
    else if (scheduler_is_batch(job->scheduler))
        mark_shared(&cgroup, "outside the job's directory");
    else if (dir.scheduler || cgroup.level == 0)
        cgroup.ownership = OWNERSHIP_CONTAINER;
    else
        cgroup.ownership = OWNERSHIP_UNCHECKED;
    return cgroup;
}

static bool is_other_process_named(const struct target_request *request)
{
    return request->watched && request->caller && request->watched != request->caller &&
           !request->sysroot && request->source == CHOOSE_AUTO;
}

static void classify_by_occupants(struct controller_cgroup *cgroup,
                                  const struct target_request *request, int proc_fd)
{
    bool is_container = cgroup->ownership == OWNERSHIP_CONTAINER;
    if (is_container ? !is_other_process_named(request) : cgroup->ownership != OWNERSHIP_UNCHECKED)
        return;
    AUTO_CLOSE int fd = controller_cgroup_open(cgroup);
    struct occupants occupants;
    if (fd < 0 || occupants_find(fd, proc_fd, !request->sysroot, request_first_process(request),
                                 &occupants) < 0)
        return;

    /* A supervisor may give the monitor a cgroup of its own, whose use is no job's. */
    if (is_other_process_named(request) && !occupants.has_relative && !occupants.has_stranger)
        cgroup->ownership = OWNERSHIP_ELSEWHERE;
    else if (!is_container)
        cgroup->ownership = occupants.has_stranger ? OWNERSHIP_STRANGERS : OWNERSHIP_PRIVATE;
    cgroup->stranger = occupants.stranger;
}

static bool has_same_path(const struct controller_cgroup *cgroup,
                          const struct controller_cgroup *other)
{
    return cgroup->place->version && other->place->version &&
           same_text((struct span){cgroup->place->path, cgroup->level},
                     (struct span){other->place->path, other->level});
}

void survey_classify(struct survey *survey, const struct target_request *request, int proc_fd)
{
    bool reads_cgroups =
        request->source == CHOOSE_CGROUP || (request->source == CHOOSE_AUTO && !request->is_run);
    struct controller_cgroup *memory = &survey->controllers[CONTROLLER_MEMORY];
    struct controller_cgroup *cpu = &survey->controllers[CONTROLLER_CPUACCT];
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        struct controller_cgroup *cgroup = &survey->controllers[c];
        const struct cgroup_place *place = cgroup_view_place(&survey->view, c);
        if (c > 0 && place == cgroup[-1].place) {
            *cgroup = cgroup[-1];
            continue;
        }
        *cgroup = classify_by_path(place, &survey->dir, request);
        if (cgroup == memory || cgroup == cpu) {
            if (reads_cgroups)
                classify_by_occupants(cgroup, request, proc_fd);
        } else if (cgroup->ownership == OWNERSHIP_UNCHECKED ||
                   cgroup->ownership == OWNERSHIP_CONTAINER) {
            /* Other controllers reuse memory's or cpuacct's result, to save a search. */
            const struct controller_cgroup *leader = has_same_path(cgroup, memory) ? memory : cpu;
            if (has_same_path(cgroup, leader) && controller_cgroup_is_visible(leader)) {
                *cgroup = *leader;
                cgroup->place = place;
            }
        }
    }
    if (!survey->dir.scheduler &&
        (memory->ownership == OWNERSHIP_CONTAINER || cpu->ownership == OWNERSHIP_CONTAINER))
        survey->dir = (struct job_dir){scheduler_of_container(request->sysroot), span_of(""),
                                       .caller = survey->dir.caller};
}
