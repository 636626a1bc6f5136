/* Getting a config file's bytes. libconfuse would wait on a FIFO, and exit on a directory. */
#include "config/config_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

ssize_t config_file_read(const char *path, char **content, struct error *error)
{
    struct stat status;
    if (strcmp(path, "/dev/null") == 0)
        return 0;
    if (stat(path, &status) < 0) {
        bool is_absent = errno == ENOTDIR || errno == EACCES;
        int result = error_system(error, errno, "%s", path);
        return is_absent ? -ENOENT : result;
    }
    if (!S_ISREG(status.st_mode))
        return error_set(error, EINVAL, "%s: a config file must be a regular file, not a %s", path,
                         S_ISDIR(status.st_mode) ? "directory" : "pipe or device");
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t length = fd < 0 ? error_result(errno) : file_read_all(fd, CONFIG_MAX_BYTES, content);
    if (length == -EFBIG)
        return error_set(error, EFBIG, "%s: a config file may have 1 MiB at most", path);
    return length < 0 ? error_system(error, (int)length, "%s", path) : length;
}
