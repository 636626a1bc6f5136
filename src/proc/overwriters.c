/* It compares the links in /proc/PID/fd by name, and so touches no file system that may hang. */
#include "proc/overwriters.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "proc/identity.h"

static bool overwrites(const char *pid, const char *fd)
{
    static const char key[] = "\nflags:";
    char name[PATH_MAX];
    char info[4096];
    TEXT_FORMAT(name, "/proc/%s/fdinfo/%s", pid, fd);
    const char *line =
        file_read_at(AT_FDCWD, name, info, sizeof info) > 0 ? strstr(info, key) : NULL;
    long flags = line ? strtol(line + strlen(key), NULL, 8) : O_RDONLY;
    return (flags & O_ACCMODE) != O_RDONLY && !(flags & O_APPEND);
}

static bool is_overwriter(const char *pid, const char *path)
{
    char name[PATH_MAX];
    TEXT_FORMAT(name, "/proc/%s/fd", pid);
    AUTO_CLOSEDIR DIR *fds = opendir(name);
    for (const struct dirent *fd; fds && (fd = readdir(fds));) {
        ssize_t length = readlinkat(dirfd(fds), fd->d_name, name, sizeof name);
        if (length > 0 && span_equals((struct span){name, (size_t)length}, path) &&
            overwrites(pid, fd->d_name))
            return true;
    }
    return false;
}

int64_t overwriters_latest_start_ticks(const char *path)
{
    int64_t ticks = UNKNOWN;
    AUTO_CLOSEDIR DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        struct process process;
        int64_t pid;
        if (parse_count(span_of(entry->d_name), &pid) == 0 && is_overwriter(entry->d_name, path) &&
            identity_read_process((pid_t)pid, &process) == 0)
            ticks = MAX(ticks, process.start_ticks);
    }
    return ticks;
}
