/* Makes, limits and removes the cgroup of a `run`. Nothing above the parent is ever changed. */
#include "cgroup/create.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/detach.h"
#include "base/file.h"
#include "cgroup/create_library.h"
#include "cgroup/members.h"

#define NAME_PREFIX "jobmon-run-"

enum {
    CPU_PERIOD_US = 100000,
    /* A process that was just killed keeps its cgroup busy until it has let go of its memory. */
    REMOVAL_TIMEOUT_MS = 2000,
    REMOVAL_PAUSE_US = 10000,
};

/* A hierarchy in which the cgroup is made. */
struct hierarchy {
    enum controller controller;
    int version;
    char parent_dir[PATH_MAX];
    char caller_dir[PATH_MAX]; /* of the caller's own cgroup, or "" */
};

struct made_cgroup {
    char path[PATH_MAX];
    char name[64];
    struct library_group group;
    struct hierarchy hierarchies[LIBRARY_CONTROLLERS_MAX]; /* one for each controller */
};

static int write_in(const char *dir, const char *file, const char *text)
{
    char path[PATH_MAX];
    if (!TEXT_FORMAT(path, "%s/%s", dir, file))
        return -ENAMETOOLONG;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? error_result(errno) : file_write_all(fd, text, strlen(text));
}

static bool holds_processes(const struct cgroup_place *place)
{
    char path[PATH_MAX], first[2];
    return !cgroup_place_is_machine(place) &&
           cgroup_place_file(place, cgroup_place_level(place), "cgroup.procs", path) &&
           file_read_at(AT_FDCWD, path, first, sizeof first) == -EFBIG;
}

static const char *controller_name(enum controller controller, int version)
{
    return controller == CONTROLLER_IO && version == 2 ? "io" : cgroup_controller_name(controller);
}

/* Checks that a cgroup with this controller can be made in the parent, and on v2 enables it. */
static int prepare_parent(const struct cgroup_place *place, struct hierarchy *hierarchy,
                          struct error *error)
{
    const char *name = controller_name(hierarchy->controller, place->version);
    struct statfs file_system;
    hierarchy->version = place->version;
    if (!place->exists ||
        !cgroup_place_file(place, cgroup_place_level(place), NULL, hierarchy->parent_dir))
        return error_set(error, ENOENT, "it does not exist for the %s controller", name);
    if (statfs(hierarchy->parent_dir, &file_system) < 0 ||
        file_system.f_type != (place->version == 1 ? CGROUP_SUPER_MAGIC : CGROUP2_SUPER_MAGIC))
        return error_set(error, ENOTDIR, "%s is no cgroup", hierarchy->parent_dir);
    if (place->top_level != 0)
        return error_set(error, ENOTSUP, "libcgroup needs the whole hierarchy to be mounted");
    if (access(hierarchy->parent_dir, W_OK | X_OK) < 0)
        return error_system(error, errno, "%s is not delegated to this user",
                            hierarchy->parent_dir);
    if (place->version == 1)
        return 0;

    /* "No Internal Process Constraint" in the kernel's Documentation/admin-guide/cgroup-v2.rst. */
    if (holds_processes(place))
        return error_set(error, EBUSY,
                         "it holds processes, so cgroup v2 gives its children no "
                         "controllers; move them to a cgroup below it");
    char change[16];
    TEXT_FORMAT(change, "+%s", name);
    int result = write_in(hierarchy->parent_dir, "cgroup.subtree_control", change);
    if (result == -ENOENT)
        return error_set(error, ENOENT, "the %s controller is not delegated to it", name);
    return result < 0 ? error_system(error, result, "cannot enable the %s controller", name) : 0;
}

static int choose_hierarchies(const struct cgroup_request *request, struct made_cgroup *made,
                              struct error *error)
{
    const struct cgroup_roots roots = {.cgroup_root = request->cgroup_root};
    AUTO_FREE struct cgroup_view *own = malloc(2 * sizeof *own);
    if (!own)
        return error_no_memory(error);
    struct cgroup_view *parent = own + 1;
    int result;
    if ((result = cgroup_view_read(own, NULL)) < 0 ||
        (result = cgroup_view_read(parent, NULL)) < 0 ||
        (result = cgroup_view_set_path(parent, request->parent)) < 0 ||
        (result = cgroup_view_locate(own, &roots)) < 0 ||
        (result = cgroup_view_locate(parent, &roots)) < 0)
        return error_system(error, result, "cannot find the cgroup mounts");

    /* If no hierarchy can be used, the error is the first controller's. */
    static const enum controller wanted[LIBRARY_CONTROLLERS_MAX] = {
        CONTROLLER_MEMORY, CONTROLLER_CPU, CONTROLLER_CPUACCT, CONTROLLER_IO, CONTROLLER_PIDS};
    for (size_t i = 0; i < ARRAY_LENGTH(wanted); i++) {
        const struct cgroup_place *place = cgroup_view_place(parent, wanted[i]);
        bool is_limited =
            (wanted[i] == CONTROLLER_MEMORY && is_known(request->limits.memory_bytes)) ||
            (wanted[i] == CONTROLLER_CPU && !isnan(request->limits.cpus));
        /* Enable cpu only for a limit: it changes scheduling, and v2 counts CPU time without it. */
        if ((wanted[i] == CONTROLLER_CPU && !is_limited) ||
            (wanted[i] == CONTROLLER_CPUACCT && place->version != 1))
            continue;
        struct hierarchy *hierarchy = &made->hierarchies[made->group.controller_count];
        hierarchy->controller = wanted[i];
        result = prepare_parent(place, hierarchy, i == 0 || is_limited ? error : NULL);
        if (result < 0 && is_limited)
            return result;
        if (result < 0)
            continue;
        const struct cgroup_place *caller = place->version == 1 ? &own->v1[wanted[i]] : &own->v2;
        if (!cgroup_place_file(caller, cgroup_place_level(caller), NULL, hierarchy->caller_dir))
            hierarchy->caller_dir[0] = '\0';
        made->group.controllers[made->group.controller_count++] =
            controller_name(wanted[i], hierarchy->version);
    }
    return made->group.controller_count ? 0 : -ENOENT;
}

/* Removes the empty cgroups of runs that were killed together with their keeper. */
static void remove_stale_cgroups(const struct hierarchy *hierarchy)
{
    AUTO_CLOSEDIR DIR *dir = opendir(hierarchy->parent_dir);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        struct span rest = span_of(entry->d_name), digits;
        int64_t pid;
        if (span_skip_prefix(&rest, NAME_PREFIX) && span_split(&rest, '-', &digits) &&
            parse_count(digits, &pid) == 0 && pid > 0 && pid <= INT_MAX &&
            kill((pid_t)pid, 0) < 0 && errno == ESRCH)
            unlinkat(dirfd(dir), entry->d_name, AT_REMOVEDIR);
    }
}

static bool dir_at(const struct made_cgroup *made, const struct hierarchy *hierarchy,
                   char dir[PATH_MAX])
{
    return text_format(dir, PATH_MAX, "%s/%s", hierarchy->parent_dir, made->name);
}

static int create(const struct made_cgroup *made, struct error *error)
{
    /*
     * On v2, libcgroup 2 wants to write to each ancestor's cgroup.subtree_control, which a user
     * may not. The controllers are enabled by now, so a plain mkdir finishes its work.
     */
    int result = library_create(&made->group, error);
    for (size_t i = 0; i < made->group.controller_count; i++) {
        char dir[PATH_MAX];
        if (!dir_at(made, &made->hierarchies[i], dir))
            return error_system(error, ENAMETOOLONG, "cannot make a cgroup");
        if (result < 0 && mkdir(dir, 0755) < 0 && errno != EEXIST)
            return error_system(error, errno, "cannot make %s", dir);
        if (access(dir, F_OK) < 0)
            return error_system(error, errno, "libcgroup did not make %s", dir);
    }
    return 0;
}

static int set_limit(const struct made_cgroup *made, const struct hierarchy *hierarchy,
                     const struct cgroup_request *request, struct error *error)
{
    char value[48];
    const char *file;
    bool is_v1 = hierarchy->version == 1;
    if (hierarchy->controller == CONTROLLER_MEMORY && is_known(request->limits.memory_bytes)) {
        file = is_v1 ? "memory.limit_in_bytes" : "memory.max";
        TEXT_FORMAT(value, "%" PRId64, request->limits.memory_bytes);
    } else if (hierarchy->controller == CONTROLLER_CPU) {
        /* A new cgroup's period is CPU_PERIOD_US on both versions. */
        file = is_v1 ? "cpu.cfs_quota_us" : "cpu.max";
        TEXT_FORMAT(value, "%" PRId64, (int64_t)(request->limits.cpus * CPU_PERIOD_US + 0.5));
    } else {
        return 0;
    }
    int result =
        library_set(made->path, cgroup_controller_name(hierarchy->controller), file, value, error);
    return result < 0 ? error_wrap(error, result, "cannot set %s to %s", file, value) : 0;
}

struct made_cgroup *cgroup_made_new(void)
{
    struct made_cgroup *made = shared_memory_new(sizeof *made);
    if (made) {
        made->group.path = made->path;
        TEXT_FORMAT(made->name, NAME_PREFIX "%d-%" PRId64, getpid(), clock_uptime_ms());
    }
    return made;
}

void cgroup_made_free(struct made_cgroup *made)
{
    if (made)
        munmap(made, sizeof *made);
}

int cgroup_make(const struct cgroup_request *request, struct made_cgroup *made, struct error *error)
{
    int result = library_start(error);
    if (result < 0)
        return result;
    result = TEXT_FORMAT(made->path, "%s/%s", request->parent, made->name)
                 ? choose_hierarchies(request, made, error)
                 : error_system(error, ENAMETOOLONG, "cannot name a cgroup");
    if (result == 0)
        result = create(made, error);
    for (size_t i = 0; result == 0 && i < made->group.controller_count; i++) {
        remove_stale_cgroups(&made->hierarchies[i]);
        result = set_limit(made, &made->hierarchies[i], request, error);
    }
    return result;
}

bool cgroup_can_make_under(const char *parent, const char *cgroup_root)
{
    struct cgroup_view view;
    char path[PATH_MAX];
    if (cgroup_view_read(&view, NULL) < 0 || cgroup_view_set_path(&view, parent) < 0 ||
        cgroup_view_locate(&view, &(struct cgroup_roots){.cgroup_root = cgroup_root}) < 0)
        return false;
    const struct cgroup_place *place = cgroup_view_place(&view, CONTROLLER_MEMORY);
    return cgroup_place_file(place, cgroup_place_level(place), NULL, path) &&
           faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

const char *cgroup_made_path(const struct made_cgroup *made)
{
    return made->path;
}

int cgroup_made_enter(struct made_cgroup *made, pid_t pid, struct error *error)
{
    int result = library_attach(&made->group, pid, error);
    if (result < 0 && made->hierarchies[0].version == 2)
        return error_wrap(error, result,
                          "cannot enter it (on cgroup v2, a user must already be inside the "
                          "delegated tree)");
    return result < 0 ? error_wrap(error, result, "cannot enter it") : 0;
}

static int move_out(void *context, pid_t pid)
{
    const struct hierarchy *hierarchy = context;
    char number[16];
    TEXT_FORMAT(number, "%d", pid);
    if (pid > 0 &&
        (!hierarchy->caller_dir[0] || write_in(hierarchy->caller_dir, "cgroup.procs", number) < 0))
        write_in(hierarchy->parent_dir, "cgroup.procs", number);
    return 0;
}

/* Returns whether the cgroup is still there in any hierarchy. */
static bool move_processes_out(struct made_cgroup *made)
{
    bool exists = false;
    for (size_t i = 0; i < made->group.controller_count; i++) {
        char dir[PATH_MAX];
        if (!dir_at(made, &made->hierarchies[i], dir))
            continue;
        AUTO_CLOSE int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0)
            cgroup_each_pid(fd, move_out, &made->hierarchies[i]);
        exists |= fd >= 0;
    }
    return exists;
}

/* libcgroup fails if it may not open the parent's list of processes. Then use rmdir(). */
static void remove_dirs(const struct made_cgroup *made)
{
    if (library_start(NULL) == 0 && library_delete(&made->group, NULL) == 0)
        return;
    for (size_t i = 0; i < made->group.controller_count; i++) {
        char dir[PATH_MAX];
        if (dir_at(made, &made->hierarchies[i], dir))
            rmdir(dir);
    }
}

int cgroup_made_remove(struct made_cgroup *made, struct error *error)
{
    int64_t deadline_ms = clock_uptime_ms() + REMOVAL_TIMEOUT_MS;
    for (int tries = 0; made && move_processes_out(made); tries++) {
        if (tries > 1 && clock_uptime_ms() > deadline_ms)
            return error_set(error, EBUSY, "processes in it cannot be moved");
        if (tries > 0)
            usleep(REMOVAL_PAUSE_US);
        remove_dirs(made);
    }
    return 0;
}

struct span cgroup_made_ancestor(const char *path)
{
    struct span part = {path, 0};
    for (const char *name = path; (name = strstr(name, "/" NAME_PREFIX));) {
        name = strchrnul(name + 1, '/');
        part.length = (size_t)(name - path);
    }
    return part;
}
