#include "gpu/presence.h"

#include <limits.h>

#include "base/text.h"

bool gpu_may_be_present(const char *sysroot, pid_t environment_of)
{
    (void)environment_of;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char path[PATH_MAX];
    if (visible)
        return *visible != '\0';
    return TEXT_FORMAT(path, "%s/dev/nvidiactl", sysroot ? sysroot : "") &&
           access(path, R_OK | W_OK) == 0;
}
