/* The files of a job folder, and the ways in which all of them are opened. */
#include "spool/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

const char *const folder_files[] = {SNAPSHOT_FILE, LOG_FILE,     SERIES_FILE,  PARTS_FILE,
                                    CPU_TIME_FILE, MAX_RSS_FILE, OUTCOME_FILE, SUMMARY_FILE,
                                    RECORD_FILE,   NULL};

static struct label draft_name(const char *name)
{
    struct label draft;
    stpcpy(stpcpy(draft.text, name), DRAFT_SUFFIX);
    return draft;
}

void draft_remove(int dir_fd, const char *name)
{
    unlinkat(dir_fd, draft_name(name).text, 0);
}

int draft_create(int dir_fd, const char *name)
{
    /* O_EXCL, so that a link or FIFO under that name is replaced rather than opened. */
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = openat(dir_fd, draft_name(name).text, flags, 0600);
    if (fd < 0 && errno == EEXIST) {
        draft_remove(dir_fd, name);
        fd = openat(dir_fd, draft_name(name).text, flags, 0600);
    }
    return fd < 0 ? error_result(errno) : fd;
}

int draft_publish(int dir_fd, const char *name, int result)
{
    if (result == 0 && renameat(dir_fd, draft_name(name).text, dir_fd, name) < 0)
        result = error_result(errno);
    if (result < 0)
        draft_remove(dir_fd, name);
    return result;
}

int folder_file_put(int dir_fd, const char *name, const void *content, size_t length)
{
    AUTO_CLOSE int fd = draft_create(dir_fd, name);
    if (fd < 0)
        return fd;
    int result = file_write_all(fd, content, length);
    if (result == 0)
        result = folder_file_flush(fd);
    result = draft_publish(dir_fd, name, result);
    return result < 0 ? result : take_fd(&fd);
}

/* A hard link could show a root loader a file that the folder's owner may not read. */
static bool is_link_to_stranger(int dir_fd, int fd)
{
    struct stat file;
    struct stat folder;
    return fstat(fd, &file) == 0 && file.st_nlink > 1 && fstat(dir_fd, &folder) == 0 &&
           file.st_uid != folder.st_uid;
}

ssize_t folder_file_get(int dir_fd, const char *name, size_t limit_bytes, char **content,
                        struct error *error)
{
    AUTO_CLOSE int fd = file_open_regular_at(dir_fd, name);
    if (fd == -EINVAL)
        return error_set(error, EINVAL, "%s: not a regular file", name);
    if (fd < 0)
        return error_system(error, fd, "%s", name);
    if (is_link_to_stranger(dir_fd, fd))
        return error_set(error, EPERM, "%s: a link to another user's file", name);
    ssize_t length = file_read_all(fd, limit_bytes, content);
    if (length == -EFBIG)
        return error_set(error, EFBIG, "%s: larger than %zu bytes", name, limit_bytes);
    return length < 0 ? error_system(error, (int)length, "%s", name) : length;
}

int folder_file_flush(int fd)
{
    /* NFS writes back on every close, and reports the server's errors there. */
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 || close(copy) < 0 ? error_result(errno) : 0;
}
