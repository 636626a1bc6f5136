/* Walks over the cgroups and processes in and below a cgroup. */
#include "cgroup/members.h"

#include <fcntl.h>
#include <limits.h>

#include "base/directory.h"
#include "base/error.h"

enum {
    /* Bounds the stack and the open descriptors. Schedulers nest four deep. */
    MAX_DEPTH = 24,
};

/* ENODEV: the cgroup was removed while we held it. */
static bool has_vanished(int code)
{
    return code == ENOENT || code == ENODEV;
}

/* Opens `name` afresh, so that the walk has its own position in the directory. */
static int walk(int parent_fd, const char *name, int depth, int (*visit)(void *, int),
                void *context)
{
    AUTO_CLOSE int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return has_vanished(errno) || errno == ENOTDIR ? 0 : error_result(errno);
    int result = visit(context, fd);

    char buffer[1024];
    struct directory directory = {fd, buffer, sizeof buffer};
    struct directory_entry entry;
    while (result == 0 && depth < MAX_DEPTH && directory_next(&directory, &entry)) {
        if (entry.type == DT_DIR || entry.type == DT_UNKNOWN)
            result = walk(fd, entry.name, depth + 1, visit, context);
    }
    return result != 0 || has_vanished(-directory.result) ? result : directory.result;
}

int cgroup_each_dir(int dir_fd, int (*visit)(void *context, int dir_fd), void *context)
{
    return walk(dir_fd, ".", 0, visit, context);
}

struct pid_visitor {
    int (*visit)(void *context, pid_t pid);
    void *context;
};

static int visit_listed(int fd, const struct pid_visitor *visitor)
{
    char text[2048];
    int64_t pid = -1; /* a number may straddle two reads */
    for (;;) {
        ssize_t length = read(fd, text, sizeof text);
        /* EOPNOTSUPP: a threaded cgroup. Its thread root lists the processes. */
        if (length < 0)
            return has_vanished(errno) || errno == EOPNOTSUPP ? 0 : error_result(errno);
        if (length == 0)
            return pid < 0 ? 0 : visitor->visit(visitor->context, (pid_t)pid);
        for (ssize_t i = 0; i < length; i++) {
            if (text[i] >= '0' && text[i] <= '9') {
                pid = MAX(pid, 0) * 10 + (text[i] - '0');
                if (pid > INT_MAX)
                    return -ERANGE;
            } else if (pid >= 0) {
                int result = visitor->visit(visitor->context, (pid_t)pid);
                if (result != 0)
                    return result;
                pid = -1;
            }
        }
    }
}

static int visit_processes(void *visitor, int dir_fd)
{
    AUTO_CLOSE int fd = openat(dir_fd, "cgroup.procs", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return has_vanished(errno) ? 0 : error_result(errno);
    return visit_listed(fd, visitor);
}

int cgroup_each_pid(int dir_fd, int (*visit)(void *context, pid_t pid), void *context)
{
    struct pid_visitor visitor = {visit, context};
    return cgroup_each_dir(dir_fd, visit_processes, &visitor);
}
