/* The file is empty while the summary is due. Whoever writes its first byte prints the summary. */
#include "spool/summary_mark.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "spool/files.h"

static int open_mark(const char *dir, int flags)
{
    char path[PATH_MAX];
    if (!TEXT_FORMAT(path, "%s/" SUMMARY_FILE, dir))
        return -ENAMETOOLONG;
    int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    return fd < 0 ? error_result(errno) : fd;
}

static bool is_empty(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_size == 0;
}

int summary_mark_due(const char *dir)
{
    AUTO_CLOSE int fd = open_mark(dir, O_WRONLY | O_CREAT);
    return MIN(fd, 0);
}

bool summary_is_due(const char *dir)
{
    AUTO_CLOSE int fd = open_mark(dir, O_RDONLY);
    return fd >= 0 && is_empty(fd);
}

bool summary_take_turn(const char *dir)
{
    AUTO_CLOSE int fd = open_mark(dir, O_WRONLY | O_APPEND | O_CREAT);
    if (fd < 0)
        return true;
    return is_empty(fd) && (write(fd, "\n", 1) != 1 || lseek(fd, 0, SEEK_CUR) == 1);
}
