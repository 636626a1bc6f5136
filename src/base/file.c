/* Whole reads and writes, and the folders that they need. */
#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

ssize_t file_reread(int fd, char *buffer, size_t size)
{
    ssize_t length = pread(fd, buffer, size, 0);
    if (length < 0)
        return error_result(errno);
    if ((size_t)length == size)
        return -EFBIG;
    buffer[length] = '\0';
    return length;
}

/* Reads until the end or until the buffer is full. */
static ssize_t fill(int fd, char *buffer, size_t size)
{
    size_t used = 0;
    while (used < size) {
        ssize_t got = read(fd, buffer + used, size - used);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return error_result(errno);
        used += (size_t)MAX(got, 0);
    }
    return (ssize_t)used;
}

ssize_t file_read_at(int dir_fd, const char *path, char *buffer, size_t size)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return error_result(errno);
    ssize_t length = fill(fd, buffer, size);
    if (length < 0)
        return length;
    if ((size_t)length == size)
        return -EFBIG;
    buffer[length] = '\0';
    return length;
}

ssize_t file_read_all(int fd, size_t limit_bytes, char **content)
{
    char *buffer = NULL;
    size_t used = 0;
    for (size_t size = MIN(8192, limit_bytes + 1);; size = MIN(size * 2, limit_bytes + 1)) {
        char *grown = realloc(buffer, size);
        ssize_t got = -ENOMEM;
        if (grown) {
            buffer = grown;
            got = fill(fd, buffer + used, size - used);
        }
        if (got < 0 || used + (size_t)got > limit_bytes) {
            free(buffer);
            return got < 0 ? got : -EFBIG;
        }
        used += (size_t)got;
        if (used < size) {
            buffer[used] = '\0';
            *content = buffer;
            return (ssize_t)used;
        }
    }
}

int file_read_count_at(int dir_fd, const char *path, int64_t *count)
{
    char text[32];
    ssize_t length = file_read_at(dir_fd, path, text, sizeof text);
    if (length < 0)
        return (int)length;
    return parse_count(span_trim((struct span){text, (size_t)length}), count);
}

int file_open_regular_at(int dir_fd, const char *name)
{
    AUTO_CLOSE int fd =
        openat(dir_fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno == ELOOP || errno == ENXIO ? -EINVAL : error_result(errno);
    struct stat status;
    if (fstat(fd, &status) < 0)
        return error_result(errno);
    return S_ISREG(status.st_mode) ? take_fd(&fd) : -EINVAL;
}

/* A negative offset means the descriptor's own position. */
static int write_fully(int fd, const char *bytes, size_t length, off_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = offset < 0
                              ? write(fd, bytes + done, length - done)
                              : pwrite(fd, bytes + done, length - done, offset + (off_t)done);
        if (written == 0 || (written < 0 && errno != EINTR))
            return written ? error_result(errno) : -EIO;
        done += (size_t)MAX(written, 0);
    }
    return 0;
}

int file_write_all(int fd, const void *bytes, size_t length)
{
    return write_fully(fd, bytes, length, -1);
}

int file_write_all_at(int fd, const void *bytes, size_t length, off_t offset)
{
    return write_fully(fd, bytes, length, offset);
}

int file_make_directories(const char *path, mode_t mode)
{
    char prefix[PATH_MAX];
    if (!TEXT_COPY(prefix, path))
        return -ENAMETOOLONG;
    /* The parents are nearly always there, and on a shared file system each call costs. */
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || !path[0])
        return error_result(errno);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(prefix, F_OK) < 0 && mkdir(prefix, mode) < 0 && errno != EEXIST)
            return error_result(errno);
        *slash = '/';
    }
    return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : error_result(errno);
}

int file_check_can_create_in(const char *path, struct error *error)
{
    char folder[PATH_MAX];
    if (!TEXT_COPY(folder, path))
        return error_system(error, ENAMETOOLONG, "cannot use it");
    struct stat status;
    while (stat(folder, &status) < 0) {
        if (errno != ENOENT || strcmp(folder, ".") == 0)
            return error_system(error, errno, "cannot reach %s", folder);
        char *slash = strrchr(folder, '/');
        if (slash)
            slash[slash == folder] = '\0';
        else
            TEXT_COPY(folder, ".");
    }
    if (!S_ISDIR(status.st_mode))
        return error_set(error, ENOTDIR, "%s is not a folder", folder);
    if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) < 0)
        return error_system(error, errno, "cannot write in %s", folder);
    struct statvfs space;
    if (statvfs(folder, &space) == 0 && space.f_blocks > 0 && space.f_bavail == 0)
        return error_system(error, ENOSPC, "cannot write in %s", folder);
    return 0;
}
