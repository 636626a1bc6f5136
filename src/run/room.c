/* Nobody knows how many processes a command will want, so `run` takes only a small share. */
#include "run/room.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/file.h"
#include "cgroup/locate.h"

enum {
    /* `run`, the keeper and the monitor take three, which is then under a tenth. */
    LEAST_FREE_PIDS = 32
};

static int64_t count_at(const struct cgroup_place *place, size_t level, const char *file)
{
    char path[PATH_MAX];
    int64_t count;
    bool is_read = cgroup_place_file(place, level, file, path) &&
                   file_read_count_at(AT_FDCWD, path, &count) == 0;
    return is_read ? count : UNKNOWN;
}

/* It reads the real mounts, since cgroup_root could be on a file system that hangs. */
static bool cgroups_are_crowded(void)
{
    AUTO_FREE struct cgroup_view *view = malloc(sizeof *view);
    if (!view || cgroup_view_read(view, NULL) < 0 ||
        cgroup_view_locate(view, &(struct cgroup_roots){0}) < 0)
        return false;
    const struct cgroup_place *place = cgroup_view_place(view, CONTROLLER_PIDS);
    size_t level = cgroup_place_level(place);
    do {
        int64_t most = count_at(place, level, "pids.max");
        if (is_known(most) && most - count_at(place, level, "pids.current") < LEAST_FREE_PIDS)
            return true;
    } while (cgroup_place_ascend(place, &level));
    return false;
}

pid_t room_fork(void)
{
    struct rlimit given;
    if (cgroups_are_crowded()) {
        errno = EAGAIN;
        return -1;
    }
    if (getrlimit(RLIMIT_NPROC, &given) < 0 || given.rlim_cur == RLIM_INFINITY)
        return fork();
    /* Only the kernel knows how many the user has, and who is exempt. So ask it, by a lower limit.
     */
    rlim_t lower = given.rlim_cur - MIN(given.rlim_cur, LEAST_FREE_PIDS - 1);
    setrlimit(RLIMIT_NPROC, &(struct rlimit){lower, given.rlim_max});
    pid_t child = fork();
    int fork_error = errno;
    setrlimit(RLIMIT_NPROC, &given);
    errno = fork_error;
    return child;
}
