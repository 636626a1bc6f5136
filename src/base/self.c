/* Where this installation's files are. */
#include "base/self.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "build_config.h"

bool self_executable(char *path, size_t size)
{
    ssize_t length = readlink("/proc/self/exe", path, size);
    if (length <= 0 || (size_t)length == size)
        return false;
    path[length] = '\0';
    return true;
}

/* `directory` is absolute, or relative to the executable's. */
static bool locate(char *path, size_t size, const char *directory, const char *name)
{
    char executable[PATH_MAX];
    if (directory[0] == '/')
        return text_format(path, size, "%s/%s", directory, name);
    char *slash = self_executable(executable, sizeof executable) ? strrchr(executable, '/') : NULL;
    if (!slash)
        return false;
    struct span below = span_of(directory);
    do {
        *slash = '\0';
        slash = strrchr(executable, '/');
    } while (slash && span_skip_prefix(&below, "../"));
    return text_format(path, size, "%s/%s%s%s", executable, below.start, below.length ? "/" : "",
                       name);
}

static bool locate_program(char *path, size_t size, const char *name)
{
    return (locate(path, size, "", name) && access(path, X_OK) == 0) ||
           (locate(path, size, LIBEXEC_FROM_BINDIR, name) && access(path, X_OK) == 0);
}

bool self_monitor_executable(char *path, size_t size)
{
#ifdef JOBMON_STATIC
    return text_copy(path, size, "/proc/self/exe");
#else
    return locate_program(path, size, "jobmon-monitor");
#endif
}

bool self_gpu_executable(char *path, size_t size)
{
    return locate_program(path, size, "jobmon-gpu");
}

bool self_site_config(char *path, size_t size)
{
    return locate(path, size, SYSCONF_FROM_BINDIR, "jobmon.conf");
}
