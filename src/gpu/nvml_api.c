/* Loads NVML. Only jobmon-gpu has this file: in a static program the library would crash. */
#include "gpu/nvml_api.h"

#include <dlfcn.h>
#include <string.h>

struct nv_calls nv_calls;

static void find(void *library, const char *name, void *pointer)
{
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
}

const char *nv_load(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return dlerror();
#define NV_FIND(name, parameters) find(library, #name, &nv_calls.name);
    NV_CALLS(NV_FIND)
    return NULL;
}
