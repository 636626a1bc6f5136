/*
 * The little of NVML that jobmon calls, declared here so that the build needs no CUDA.
 * tests/nvml/declarations.c holds it to NVIDIA's header.
 */
#pragma once

#include <stdbool.h>

enum {
    NV_SUCCESS = 0,
    NV_NOT_SUPPORTED = 3,
    NV_NO_PERMISSION = 4,
    NV_NOT_FOUND = 6,
    NV_INSUFFICIENT_SIZE = 7,
    NV_DRIVER_NOT_LOADED = 9,
    NV_GPU_IS_LOST = 15,
    NV_OPERATING_SYSTEM = 17,
    NV_LIB_RM_VERSION_MISMATCH = 18,

    NV_UTILIZATION_SAMPLES = 1,
    NV_VALUE_UNSIGNED_INT = 1,
    NV_MIG_ENABLED = 1,
    NV_EVENT_XID = 8,
    NV_MEMORY_V2 = 0x02000028,
    NV_GPM_VERSION = 1,
    NV_GPM_BUSY = 1,

    NV_THROTTLE_POWER_CAP = 0x4,
    NV_THROTTLE_SLOWDOWN = 0x8,
    NV_THROTTLE_SOFTWARE_HEAT = 0x20,
    NV_THROTTLE_HARDWARE_HEAT = 0x40,
    NV_THROTTLE_POWER_BRAKE = 0x80,
};

#define NV_NO_INSTANCE 0xFFFFFFFFU

struct nv_utilization {
    unsigned gpu, memory;
};

struct nv_sample {
    unsigned long long at_us;
    union {
        unsigned percent;
        unsigned long long widest;
    };
};

struct nv_memory {
    unsigned long long total, free, used;
};

struct nv_memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct nv_process {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned instance, compute_instance;
};

struct nv_process_sample {
    unsigned pid;
    unsigned long long at_us;
    unsigned sm, memory, encoder, decoder;
};

struct nv_event {
    void *device;
    unsigned long long type, data;
    unsigned instance, compute_instance;
};

struct nv_gpm_metric {
    unsigned id;
    int result;
    double value;
    char *names[3];
};

struct nv_gpm_query {
    unsigned version, count;
    void *earlier, *later;
    struct nv_gpm_metric metrics[1024]; /* NVIDIA's array grows with its releases */
};

/* The lists of processes are _v2, since the entries of _v3 changed size within driver 535. */
#define NV_CALLS(X)                                                                          \
    X(nvmlInit_v2, (void))                                                                   \
    X(nvmlDeviceGetCount_v2, (unsigned *))                                                   \
    X(nvmlDeviceGetHandleByIndex_v2, (unsigned, void **))                                    \
    X(nvmlDeviceGetUUID, (void *, char *, unsigned))                                         \
    X(nvmlDeviceGetName, (void *, char *, unsigned))                                         \
    X(nvmlDeviceGetMigMode, (void *, unsigned *, unsigned *))                                \
    X(nvmlDeviceGetMaxMigDeviceCount, (void *, unsigned *))                                  \
    X(nvmlDeviceGetMigDeviceHandleByIndex, (void *, unsigned, void **))                      \
    X(nvmlDeviceGetGpuInstanceId, (void *, unsigned *))                                      \
    X(nvmlDeviceGetComputeInstanceId, (void *, unsigned *))                                  \
    X(nvmlDeviceGetUtilizationRates, (void *, struct nv_utilization *))                      \
    X(nvmlDeviceGetSamples,                                                                  \
      (void *, int, unsigned long long, int *, unsigned *, struct nv_sample *))              \
    X(nvmlDeviceGetMemoryInfo, (void *, struct nv_memory *))                                 \
    X(nvmlDeviceGetMemoryInfo_v2, (void *, struct nv_memory_v2 *))                           \
    X(nvmlDeviceGetComputeRunningProcesses_v2, (void *, unsigned *, struct nv_process *))    \
    X(nvmlDeviceGetGraphicsRunningProcesses_v2, (void *, unsigned *, struct nv_process *))   \
    X(nvmlDeviceGetMPSComputeRunningProcesses_v2, (void *, unsigned *, struct nv_process *)) \
    X(nvmlDeviceGetProcessUtilization,                                                       \
      (void *, struct nv_process_sample *, unsigned *, unsigned long long))                  \
    X(nvmlDeviceGetTotalEnergyConsumption, (void *, unsigned long long *))                   \
    X(nvmlDeviceGetPowerUsage, (void *, unsigned *))                                         \
    X(nvmlDeviceGetEnforcedPowerLimit, (void *, unsigned *))                                 \
    X(nvmlDeviceGetCurrentClocksEventReasons, (void *, unsigned long long *))                \
    X(nvmlDeviceGetCurrentClocksThrottleReasons, (void *, unsigned long long *))             \
    X(nvmlEventSetCreate, (void **))                                                         \
    X(nvmlDeviceRegisterEvents, (void *, unsigned long long, void *))                        \
    X(nvmlEventSetWait_v2, (void *, struct nv_event *, unsigned))                            \
    X(nvmlGpmSampleAlloc, (void **))                                                         \
    X(nvmlGpmMigSampleGet, (void *, unsigned, void *))                                       \
    X(nvmlGpmMetricsGet, (struct nv_gpm_query *))

/* NULL where the library lacks one. */
struct nv_calls {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define NV_POINTER(name, parameters) int(*name) parameters;
    NV_CALLS(NV_POINTER)
#undef NV_POINTER
};

extern struct nv_calls nv_calls;

#define NV(name, ...) (nv_calls.name ? nv_calls.name(__VA_ARGS__) : NV_NOT_SUPPORTED)

/* Returns NULL, or the loader's complaint. */
const char *nv_load(void);
