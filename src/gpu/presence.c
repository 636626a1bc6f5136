/* Whether a job may have a GPU. */
#include "gpu/presence.h"

#include <fcntl.h>
#include <limits.h>

#include "base/directory.h"
#include "base/number.h"
#include "gpu/variables.h"

/* access() asks the device cgroup too, and unlike open() it wakes no GPU. */
static bool may_open(const char *sysroot, const char *control, const char *folder,
                     const char *prefix)
{
    char path[PATH_MAX], buffer[2048];
    if (!TEXT_FORMAT(path, "%s%s", sysroot, control) || access(path, R_OK | W_OK) < 0 ||
        !TEXT_FORMAT(path, "%s%s", sysroot, folder))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct directory directory = {fd, buffer, sizeof buffer};
    for (struct directory_entry entry; fd >= 0 && directory_next(&directory, &entry);) {
        struct span name = span_of(entry.name);
        int64_t number;
        if (span_skip_prefix(&name, prefix) && parse_count(name, &number) == 0 &&
            faccessat(fd, entry.name, R_OK | W_OK, 0) == 0)
            return true;
    }
    return false;
}

bool gpu_may_be_present(const char *sysroot, pid_t environment_of)
{
    struct gpu_variables variables;
    gpu_variables_read(&variables, environment_of);
    const char *cuda = gpu_variables_list(&variables, false);
    const char *amd = gpu_variables_list(&variables, true);
    sysroot = sysroot ? sysroot : "";
    bool result =
        gpu_variables_granted_count(&variables) > 0 ||
        (cuda ? gpu_list_names_one(cuda) : may_open(sysroot, "/dev/nvidiactl", "/dev", "nvidia")) ||
        (amd ? gpu_list_names_one(amd) : may_open(sysroot, "/dev/kfd", "/dev/dri", "renderD"));
    gpu_variables_free(&variables);
    return result;
}
