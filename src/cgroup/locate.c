/* Joins /proc/self/cgroup with the mounts, for each controller apart. */
#include "cgroup/locate.h"

#include <fcntl.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "cgroup/tables.h"

enum {
    MAX_TABLE_BYTES = 256 * 1024
};

static const struct {
    const char *name;
    const char *folders[3]; /* where v1 is usually mounted */
    const char *v2_file;    /* shows that a v2 cgroup has the controller */
} controllers[CONTROLLER_COUNT] = {
    [CONTROLLER_MEMORY] = {"memory", {"memory"}, "memory.stat"},
    [CONTROLLER_CPUACCT] = {"cpuacct", {"cpuacct", "cpu,cpuacct", "cpuacct,cpu"}, "cpu.stat"},
    [CONTROLLER_CPU] = {"cpu", {"cpu", "cpu,cpuacct", "cpuacct,cpu"}, "cpu.max"},
    [CONTROLLER_CPUSET] = {"cpuset", {"cpuset"}, "cpuset.cpus.effective"},
    [CONTROLLER_IO] = {"blkio", {"blkio"}, "io.stat"},
    [CONTROLLER_PIDS] = {"pids", {"pids"}, "pids.current"},
    [CONTROLLER_HUGETLB] = {"hugetlb", {"hugetlb"}, "hugetlb.2MB.current"},
    [CONTROLLER_FREEZER] = {"freezer", {"freezer"}, "cgroup.freeze"},
    [CONTROLLER_PRESSURE] = {"pressure", {NULL}, "cpu.pressure"},
};

const char *cgroup_controller_name(enum controller controller)
{
    return controllers[controller].name;
}

/* Does not clear the long buffers, since each page that is touched costs start-up time. */
static void set_place(struct cgroup_place *place, int version, struct span path)
{
    place->version = span_copy(place->path, sizeof place->path, path) ? version : 0;
    place->exists = place->charges_hugetlb = false;
    place->top_level = 0;
    place->mount[0] = '\0';
}

void cgroup_view_parse(struct cgroup_view *view, struct span table)
{
    set_place(&view->v2, 0, span_of(""));
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++)
        set_place(&view->v1[c], 0, span_of(""));

    for (struct span text; span_split(&table, '\n', &text);) {
        struct cgroup_line line;
        if (!cgroup_parse_line(text, &line))
            continue;
        if (line.controllers.length == 0)
            set_place(&view->v2, 2, line.path);
        for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
            if (cgroup_list_has(line.controllers, controllers[c].name))
                set_place(&view->v1[c], 1, line.path);
        }
    }
}

static int open_own_table(const char *sysroot, const char *name)
{
    char path[PATH_MAX];
    if (!TEXT_FORMAT(path, "%s/proc/self/%s", sysroot ? sysroot : "", name))
        return -ENAMETOOLONG;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd < 0 ? error_result(errno) : fd;
}

int cgroup_view_read(struct cgroup_view *view, const char *sysroot)
{
    AUTO_FREE char *table = NULL;
    AUTO_CLOSE int fd = open_own_table(sysroot, "cgroup");
    ssize_t length = fd < 0 ? fd : file_read_all(fd, MAX_TABLE_BYTES, &table);
    cgroup_view_parse(view, length < 0 ? span_of("") : (struct span){table, (size_t)length});
    return length >= 0 || length == -ENOENT ? 0 : (int)length;
}

int cgroup_view_set_path(struct cgroup_view *view, const char *path)
{
    char clean[PATH_MAX];
    if (!cgroup_path_normalize(span_of(path), clean))
        return -ENAMETOOLONG;
    struct span new_path = span_of(clean[0] ? clean : "/");

    /* A captured tree may come without a table, and then any hierarchy may be there. */
    bool has_table = view->v2.version != 0;
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++)
        has_table = has_table || view->v1[c].version != 0;
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        if (view->v1[c].version || (!has_table && controllers[c].folders[0]))
            set_place(&view->v1[c], 1, new_path);
    }
    set_place(&view->v2, 2, new_path);
    return 0;
}

size_t cgroup_place_level(const struct cgroup_place *place)
{
    return strcmp(place->path, "/") == 0 ? 0 : strlen(place->path);
}

bool cgroup_place_ascend(const struct cgroup_place *place, size_t *level)
{
    const char *slash = *level > place->top_level ? memrchr(place->path, '/', *level) : NULL;
    if (slash)
        *level = (size_t)(slash - place->path);
    return slash != NULL;
}

bool cgroup_place_file(const struct cgroup_place *place, size_t level, const char *file,
                       char path[PATH_MAX])
{
    return place->mount[0] && level >= place->top_level &&
           text_format(path, PATH_MAX, "%s%.*s%s%s", place->mount, (int)(level - place->top_level),
                       place->path + place->top_level, file ? "/" : "", file ? file : "");
}

bool cgroup_place_has(const struct cgroup_place *place, size_t level, const char *file)
{
    char path[PATH_MAX];
    return cgroup_place_file(place, level, file, path) && access(path, F_OK) == 0;
}

/*
 * Only the true root has release_agent on v1 (the kernel's kernel/cgroup/cgroup-v1.c), and only it
 * lacks cgroup.type on v2 (kernel/cgroup/cgroup.c).
 */
bool cgroup_place_is_machine(const struct cgroup_place *place)
{
    if (cgroup_place_level(place) != 0)
        return false;
    if (place->version == 1)
        return !cgroup_place_has(place, 0, "notify_on_release") ||
               cgroup_place_has(place, 0, "release_agent");
    return !cgroup_place_has(place, 0, "memory.current") &&
           !cgroup_place_has(place, 0, "cgroup.type");
}

/*
 * Tries a mount that shows the cgroup `root` at BASE + POINT. The first mount in which the cgroup
 * exists is chosen. Failing that, the first whose root contains it is kept, since the job's
 * directory higher up may still exist.
 */
static void try_mount(struct cgroup_place *place, const char *root, const char *base,
                      const char *point)
{
    if (!place->version || place->exists ||
        !cgroup_path_is_within(span_of(place->path), span_of(root)))
        return;
    size_t top_level = strcmp(root, "/") == 0 ? 0 : strlen(root);
    char path[PATH_MAX];
    if (!TEXT_FORMAT(path, "%s%s%s/", base, point, place->path + top_level))
        return;
    place->exists = access(path, F_OK) == 0;
    if (place->exists || !place->mount[0]) {
        place->top_level = top_level;
        TEXT_FORMAT(place->mount, "%s%s", base, point);
    }
}

static void try_usual_mounts(struct cgroup_view *view, const char *base)
{
    char folder[PATH_MAX];
    bool has_v1 = false;
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        for (size_t i = 0; view->v1[c].version && i < ARRAY_LENGTH(controllers[c].folders); i++) {
            const char *name = controllers[c].folders[i];
            if (name && TEXT_FORMAT(folder, "%s/%s/", base, name) && access(folder, F_OK) == 0) {
                folder[strlen(folder) - 1] = '\0';
                try_mount(&view->v1[c], "/", folder, "");
                has_v1 = true;
            }
        }
    }
    try_mount(&view->v2, "/", base, has_v1 ? "/unified" : "");
}

static bool is_complete(const struct cgroup_view *view)
{
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        if (view->v1[c].version && !view->v1[c].exists)
            return false;
    }
    return !view->v2.version || view->v2.exists;
}

/* Tries each mount below `prefix`, with `prefix` replaced by `base`. */
static int try_listed_mounts(struct cgroup_view *view, const char *sysroot, const char *prefix,
                             const char *base)
{
    AUTO_CLOSE int fd = open_own_table(sysroot, "mountinfo");
    if (fd < 0)
        return fd;
    AUTO_FCLOSE FILE *table = fdopen(fd, "r");
    if (!table)
        return error_result(errno);
    take_fd(&fd);

    AUTO_FREE char *line = NULL;
    size_t size = 0;
    struct cgroup_mount mount;
    while (!is_complete(view)) {
        ssize_t length = getline(&line, &size, table);
        if (length < 0)
            return feof(table) ? 0 : error_result(errno);
        if (!cgroup_parse_mount(span_trim((struct span){line, (size_t)length}), &mount) ||
            !cgroup_path_is_within(span_of(mount.point), span_of(prefix)))
            continue;
        const char *point = mount.point + strlen(prefix);
        if (mount.version == 2) {
            try_mount(&view->v2, mount.root, base, point);
            view->v2.charges_hugetlb = cgroup_list_has(mount.options, "memory_hugetlb_accounting");
        }
        for (enum controller c = 0; mount.version == 1 && c < CONTROLLER_COUNT; c++) {
            if (cgroup_list_has(mount.options, controllers[c].name))
                try_mount(&view->v1[c], mount.root, base, point);
        }
    }
    return 0;
}

int cgroup_view_locate(struct cgroup_view *view, const struct cgroup_roots *roots)
{
    const char *sysroot = roots->sysroot ? roots->sysroot : "";
    char base[PATH_MAX];
    if (!TEXT_FORMAT(base, "%s%s", sysroot,
                     roots->cgroup_root ? roots->cgroup_root : CGROUP_USUAL_ROOT))
        return -ENAMETOOLONG;

    if (!roots->cgroup_root) {
        int result = try_listed_mounts(view, sysroot, "", sysroot);
        if (result == -ENOENT)
            try_usual_mounts(view, base);
        return result == -ENOENT ? 0 : result;
    }

    if (sysroot[0] && access(base, F_OK) < 0)
        TEXT_COPY(base, roots->cgroup_root);
    try_usual_mounts(view, base);
    /* In a container, each folder may show only a part of its hierarchy. */
    int result = is_complete(view) ? 0 : try_listed_mounts(view, sysroot, CGROUP_USUAL_ROOT, base);
    return result == -ENOENT ? 0 : result;
}

const struct cgroup_place *cgroup_view_place(const struct cgroup_view *view,
                                             enum controller controller)
{
    const struct cgroup_place *v1 = &view->v1[controller];
    const struct cgroup_place *v2 = &view->v2;
    if (!v1->version)
        return v2;
    bool v2_serves = !v1->exists && v2->exists &&
                     cgroup_place_has(v2, cgroup_place_level(v2), controllers[controller].v2_file);
    return v2_serves ? v2 : v1;
}
