/* Removing a job folder. */
#include "spool/removal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "spool/files.h"

/* Any file that a later jobmon adds begins like the record. A job's own jobmon.out does not. */
static bool has_our_heading(int dir_fd, const char *name)
{
    static const char heading[] = "jobmon-";
    char start[sizeof heading - 1];
    AUTO_CLOSE int fd = file_open_regular_at(dir_fd, name);
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
           memcmp(start, heading, sizeof start) == 0;
}

static bool is_unknown_file(int dir_fd, const char *name)
{
    for (const char *const *file = folder_files; *file; file++) {
        struct span rest = span_of(name);
        if (span_skip_prefix(&rest, *file) && (!rest.length || span_equals(rest, DRAFT_SUFFIX)))
            return false;
    }
    struct span rest = span_of(name);
    return span_skip_prefix(&rest, "jobmon.") && has_our_heading(dir_fd, name);
}

bool folder_has_unknown_file(const struct job_folder *folder)
{
    AUTO_CLOSE int fd = openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSEDIR DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return true;
    take_fd(&fd);
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));) {
        if (is_unknown_file(folder->fd, entry->d_name))
            return true;
    }
    return errno != 0;
}

int64_t folder_quiet_ms(const struct job_folder *folder)
{
    struct stat status;
    return fstat(folder->fd, &status) < 0 ? 0 : clock_realtime_ms() - status.st_mtime * SECOND_MS;
}

void folder_touch(const struct job_folder *folder)
{
    /* Only the time of the change is new, so that the folder does not look busy. */
    struct stat status;
    if (fstat(folder->fd, &status) < 0 ||
        futimens(folder->fd, (struct timespec[]){status.st_atim, status.st_mtim}) < 0)
        futimens(folder->fd, NULL);
}

/* Removes the folder by its name in its parent, so that no link on its path is followed. */
static int remove_if_empty(const struct job_folder *folder)
{
    AUTO_CLOSE int parent_fd = openat(folder->fd, "..", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent_fd < 0)
        return error_result(errno);
    if (unlinkat(parent_fd, strrchr(folder->path, '/') + 1, AT_REMOVEDIR) == 0)
        return 0;
    return errno == ENOTEMPTY || errno == EEXIST || errno == ENOENT ? 0 : error_result(errno);
}

int folder_remove(const struct job_folder *folder, struct error *error)
{
    for (const char *const *file = folder_files; *file; file++) {
        draft_remove(folder->fd, *file);
        if (unlinkat(folder->fd, *file, 0) < 0 && errno != ENOENT)
            return error_system(error, errno, "cannot remove %s/%s", folder->path, *file);
    }
    int result = remove_if_empty(folder);
    return result < 0 ? error_system(error, result, "cannot remove %s", folder->path) : 0;
}
