/* The cgroup and the limits of `run`. */
#include "run/cgroup.h"

#include <math.h>
#include <string.h>

#include "cgroup/tables.h"
#include "cli/message.h"
#include "sched/scheduler.h"

/* The kernel's shortest quota is 1 ms in a period of 100. */
#define CPU_LIMIT_MIN 0.01
#define CPU_LIMIT_MAX 100000.0

const struct option_spec limit_options[] = {
    {"memory-limit", "SIZE", "limit the command's memory, such as 2G; needs cgroup_parent"},
    {"cpu-limit", "CPUS", "limit it to this many CPUs, such as 1.5 or 50%; needs cgroup_parent"},
    {0},
};

static int read_limits(const struct invocation *invocation, struct cgroup_wish *wish)
{
    if (option_size_bytes(invocation, "memory-limit", &wish->memory_bytes) != 0)
        return EXIT_USAGE;
    if (is_known(wish->memory_bytes) && wish->memory_bytes < MIB)
        return say_usage(invocation,
                         "--memory-limit: no program can start in %s; is a unit such "
                         "as M or G missing?",
                         format_bytes(wish->memory_bytes).text);
    const char *text = option_text(invocation, "cpu-limit", NULL);
    if (!text)
        return 0;
    struct span number = span_trim(span_of(text));
    bool is_percent = number.length && number.start[number.length - 1] == '%';
    number.length -= is_percent;
    if (parse_decimal(number, &wish->cpus) == 0)
        wish->cpus /= is_percent ? 100 : 1;
    if (wish->cpus >= CPU_LIMIT_MIN && wish->cpus <= CPU_LIMIT_MAX)
        return 0;
    return say_usage(invocation, "--cpu-limit: '%.80s' is not a number of CPUs from %g to %g", text,
                     CPU_LIMIT_MIN, CPU_LIMIT_MAX);
}

/* Takes the parent with or without the usual mount point, and with any slashes. */
static int clean_parent(const char *setting, char path[PATH_MAX], struct error *error)
{
    struct span rest = span_of(setting);
    if (cgroup_path_is_within(rest, span_of("/sys/fs/cgroup")))
        span_skip_prefix(&rest, "/sys/fs/cgroup");
    path[0] = '\0';
    for (struct span name; span_split(&rest, '/', &name);) {
        if (span_equals(name, ".."))
            return error_set(error, EINVAL, "a cgroup's path cannot hold '..'");
        if (name.length && !span_equals(name, ".") &&
            !text_append(path, PATH_MAX, "/%.*s", (int)name.length, name.start))
            return error_set(error, ENAMETOOLONG, "the path is too long");
    }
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
        if (would_leave(parent, cgroup_made_part(place->path)))
            return error_set(error, EXDEV, "that would take the command out of the run around it");
    }
    return 0;
}

static int give_up(const struct run_cgroup *cgroup, const struct error *error)
{
    if (cgroup->has_limits) {
        say("cannot apply the limit under cgroup_parent %s: %s", cgroup->parent, error->text);
        return EXIT_FAILURE;
    }
    say_warning("not using cgroup_parent %s: %s", cgroup->parent, error->text);
    return 0;
}

int run_cgroup_make(const struct invocation *invocation, const struct target_request *target,
                    struct run_cgroup *cgroup)
{
    char parent[PATH_MAX];
    struct cgroup_wish wish = {parent, target->cgroup_root, .memory_bytes = UNKNOWN, .cpus = NAN};
    if (read_limits(invocation, &wish) != 0)
        return EXIT_USAGE;
    *cgroup = (struct run_cgroup){
        .parent = invocation->settings.cgroup_parent,
        .has_limits = is_known(wish.memory_bytes) || !isnan(wish.cpus),
    };
    bool measures_elsewhere = target->cgroup || target->sysroot;
    if (cgroup->has_limits && measures_elsewhere)
        return say_usage(invocation, "a limit cannot be combined with --cgroup or --sysroot");
    if (cgroup->has_limits && !cgroup->parent) {
        say("cannot apply the limit: cgroup_parent is not set; name a delegated cgroup with "
            "--cgroup-parent");
        return EXIT_FAILURE;
    }
    if (!cgroup->has_limits &&
        (!cgroup->parent || measures_elsewhere || target->source == CHOOSE_PROC))
        return 0;

    struct error error;
    int result = clean_parent(cgroup->parent, parent, &error);
    if (result == 0)
        result = check_stays_in_job(parent, &error);
    /* A site may set cgroup_parent for everyone, and jobs should not be nagged about it. */
    if (result == -EXDEV && !cgroup->has_limits)
        return 0;
    if (result == 0)
        result = cgroup_make(&wish, &cgroup->made, &error);
    return result < 0 ? give_up(cgroup, &error) : 0;
}

int run_cgroup_enter(struct run_cgroup *cgroup, pid_t command, struct target_request *target)
{
    struct error error;
    if (!cgroup->made)
        return 0;
    if (cgroup_made_enter(cgroup->made, command, &error) < 0) {
        run_cgroup_remove(cgroup);
        return give_up(cgroup, &error);
    }
    if (target->source != CHOOSE_PROC) {
        target->source = CHOOSE_AUTO;
        target->cgroup = cgroup_made_path(cgroup->made);
    }
    return 0;
}

void run_cgroup_remove(struct run_cgroup *cgroup)
{
    struct error error;
    if (cgroup_unmake(cgroup->made, &error) < 0)
        say_warning("%s", error.text);
    cgroup->made = NULL;
}
