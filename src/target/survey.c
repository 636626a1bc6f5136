/* Decides, for each controller, whether its cgroup is the job's own. */
#include "target/survey.h"

#include <fcntl.h>
#include <string.h>

#include "target/occupants.h"

int site_open(const struct site *site)
{
    char path[PATH_MAX];
    if (!cgroup_place_file(site->place, site->level, NULL, path))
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

static void mark_shared(struct site *site, const char *shared_with)
{
    site->verdict = VERDICT_SHARED;
    site->shared_with = shared_with;
}

/* Decides what the path alone can show. `job` is the job directory found in any hierarchy. */
static struct site classify_by_path(const struct cgroup_place *place, const struct job_dir *job,
                                    const struct target_request *request)
{
    struct site site = {.place = place, .verdict = VERDICT_MISSING};
    if (!place->version)
        return site;
    struct job_dir dir = scheduler_find_dir(place->path);
    bool is_in_job = scheduler_is_batch(dir.scheduler);
    site.level = dir.scheduler && !request->cgroup ? dir.path.length : cgroup_place_level(place);
    site.limit_level = is_in_job ? dir.path.length : 0;

    const char *shared_with;
    if (!place->exists ? !cgroup_place_has(place, site.level, NULL) : site.level < place->top_level)
        site.verdict = VERDICT_HIDDEN;
    else if (is_in_job && site.level == dir.path.length && dir.scheduler == job->scheduler)
        site.verdict = VERDICT_JOB;
    else if (cgroup_place_is_machine(place))
        mark_shared(&site, "the whole machine");
    else if ((shared_with = scheduler_shared_cgroup(place->path)))
        mark_shared(&site, shared_with);
    else if (request->cgroup)
        site.verdict = VERDICT_NAMED;
    else if (scheduler_is_batch(job->scheduler))
        mark_shared(&site, "outside the job's directory");
    else if (dir.scheduler || site.level == 0)
        site.verdict = VERDICT_CONTAINER;
    else
        site.verdict = VERDICT_UNCHECKED;
    return site;
}

static bool is_other_process_named(const struct target_request *request)
{
    return request->watched && request->caller && request->watched != request->caller &&
           !request->sysroot && request->source == CHOOSE_AUTO;
}

static void classify_by_occupants(struct site *site, const struct target_request *request,
                                  int proc_fd)
{
    bool is_container = site->verdict == VERDICT_CONTAINER;
    if (is_container ? !is_other_process_named(request) : site->verdict != VERDICT_UNCHECKED)
        return;
    AUTO_CLOSE int fd = site_open(site);
    struct occupants occupants;
    if (fd < 0 || occupants_find(fd, proc_fd, !request->sysroot, request_first_process(request),
                                 &occupants) < 0)
        return;

    /* A supervisor may give the monitor a cgroup of its own, whose use is no job's. */
    if (is_other_process_named(request) && !occupants.has_relative && !occupants.has_stranger)
        site->verdict = VERDICT_ELSEWHERE;
    else if (!is_container)
        site->verdict = occupants.has_stranger ? VERDICT_STRANGERS : VERDICT_PRIVATE;
    site->stranger = occupants.stranger;
}

static bool has_same_path(const struct site *site, const struct site *other)
{
    return site->place->version && other->place->version &&
           same_text((struct span){site->place->path, site->level},
                     (struct span){other->place->path, other->level});
}

void survey_judge(struct survey *survey, const struct target_request *request, int proc_fd)
{
    bool reads_cgroups =
        request->source == CHOOSE_CGROUP || (request->source == CHOOSE_AUTO && !request->is_run);
    struct site *memory = &survey->sites[CONTROLLER_MEMORY];
    struct site *cpu = &survey->sites[CONTROLLER_CPUACCT];
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        struct site *site = &survey->sites[c];
        const struct cgroup_place *place = cgroup_view_place(&survey->view, c);
        if (c > 0 && place == site[-1].place) {
            *site = site[-1];
            continue;
        }
        *site = classify_by_path(place, &survey->dir, request);
        if (site == memory || site == cpu) {
            if (reads_cgroups)
                classify_by_occupants(site, request, proc_fd);
        } else if (site->verdict == VERDICT_UNCHECKED || site->verdict == VERDICT_CONTAINER) {
            /* Other controllers reuse memory's or cpuacct's result, to save a search. */
            const struct site *leader = has_same_path(site, memory) ? memory : cpu;
            if (has_same_path(site, leader) && site_is_visible(leader)) {
                *site = *leader;
                site->place = place;
            }
        }
    }
    if (!survey->dir.scheduler &&
        (memory->verdict == VERDICT_CONTAINER || cpu->verdict == VERDICT_CONTAINER))
        survey->dir = (struct job_dir){scheduler_of_container(request->sysroot), span_of("")};
}
