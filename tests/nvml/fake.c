/*
 * A fake libnvidia-ml.so.1, which script.h describes. It knows only NVIDIA's header, not jobmon's
 * declarations. With DRIVER 470 it lacks what that driver lacks; with 0, all but the GPUs' names.
 */
#include <nvml.h>
#include <string.h>
#include <time.h>

#include "script.h"

#define RESERVED_BYTES (479 * MIB)

enum {
    PERIOD_US = 50000,
    RING_LENGTH = 240,
};

static struct fake_machine machine;
static bool is_initialised;
static char handles[FAKE_MOST];

#define ENTER()                                                          \
    do {                                                                 \
        int code = fake_enter(__func__, &machine);                       \
        if (code || !is_initialised)                                     \
            return code ? (nvmlReturn_t)code : NVML_ERROR_UNINITIALIZED; \
    } while (0)

/* Declares `gpu`. */
#define ENTER_DEVICE()                                 \
    ENTER();                                           \
    const struct fake_device *gpu = device_of(device); \
    if (!gpu)                                          \
        return NVML_ERROR_INVALID_ARGUMENT;            \
    if (machine.devices[gpu->card].lost)               \
    return NVML_ERROR_GPU_IS_LOST

static int position_of(nvmlDevice_t device)
{
    return (int)((char *)device - handles);
}

static nvmlDevice_t handle_of(int position)
{
    return (nvmlDevice_t)(handles + position);
}

static const struct fake_device *device_of(nvmlDevice_t device)
{
    return device && position_of(device) < machine.count ? &machine.devices[position_of(device)]
                                                         : NULL;
}

nvmlReturn_t nvmlInit_v2(void)
{
    int code = fake_enter(__func__, &machine);
    is_initialised = !code;
    return (nvmlReturn_t)code;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *deviceCount)
{
    ENTER();
    *deviceCount = 0;
    for (int i = 0; i < machine.count; i++)
        *deviceCount += !machine.devices[i].instance;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    ENTER();
    for (int i = 0; i < machine.count; i++) {
        if (!machine.devices[i].instance && index-- == 0) {
            *device = handle_of(i);
            return (nvmlReturn_t)machine.devices[i].error;
        }
    }
    return NVML_ERROR_INVALID_ARGUMENT;
}

static nvmlReturn_t give_text(char *buffer, unsigned size, const char *text)
{
    return snprintf(buffer, size, "%s", text) < (int)size ? NVML_SUCCESS
                                                          : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length)
{
    ENTER_DEVICE();
    return give_text(uuid, length, gpu->uuid);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length)
{
    ENTER_DEVICE();
    return give_text(name, length, gpu->name);
}

#if DRIVER >= 470

static unsigned long long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (unsigned long long)now.tv_sec * 1000000 + (unsigned long long)now.tv_nsec / 1000;
}

static bool has_slice(const struct fake_device *gpu, unsigned slot)
{
    int position = gpu->card + 1 + (int)slot;
    return position < machine.count && machine.devices[position].card == gpu->card;
}

static unsigned long long figure(const struct fake_device *gpu, int64_t value)
{
    return gpu->ones ? ~0ULL : (unsigned long long)value;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *currentMode, unsigned *pendingMode)
{
    ENTER_DEVICE();
    *currentMode = *pendingMode =
        has_slice(gpu, 0) ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *count)
{
    ENTER_DEVICE();
    *count = has_slice(gpu, 0) ? 7 : 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t *migDevice)
{
    ENTER_DEVICE();
    if (!has_slice(gpu, index))
        return NVML_ERROR_NOT_FOUND;
    *migDevice = handle_of(gpu->card + 1 + (int)index);
    return (nvmlReturn_t)device_of(*migDevice)->error;
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned *id)
{
    ENTER_DEVICE();
    *id = (unsigned)gpu->instance;
    return gpu->instance ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t device, unsigned *id)
{
    ENTER_DEVICE();
    *id = 0;
    return gpu->instance ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization)
{
    ENTER_DEVICE();
    utilization->gpu = (unsigned)figure(gpu, gpu->burst_period_ms ? 0 : gpu->util);
    utilization->memory = (unsigned)figure(gpu, gpu->activity);
    return has_slice(gpu, 0) ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

/* The ring starts anywhere, and has no samples of idle time. */
nvmlReturn_t nvmlDeviceGetSamples(nvmlDevice_t device, nvmlSamplingType_t type,
                                  unsigned long long lastSeenTimeStamp,
                                  nvmlValueType_t *sampleValType, unsigned *sampleCount,
                                  nvmlSample_t *samples)
{
    ENTER_DEVICE();
    if (type != NVML_GPU_UTILIZATION_SAMPLES || has_slice(gpu, 0))
        return NVML_ERROR_NOT_SUPPORTED;
    unsigned count = 0;
    unsigned long long latest = now_us() / PERIOD_US;
    for (unsigned slot = 0; slot < RING_LENGTH && count < *sampleCount && gpu->util; slot++) {
        unsigned long long at_us = (latest - (latest - slot) % RING_LENGTH) * PERIOD_US;
        bool is_busy =
            !gpu->burst_period_ms || (int64_t)(at_us / 1000) % gpu->burst_period_ms < gpu->burst_ms;
        if (at_us <= lastSeenTimeStamp)
            continue;
        memset(&samples[count], 0xAA, sizeof *samples);
        samples[count].timeStamp = at_us;
        samples[count++].sampleValue.uiVal = (unsigned)figure(gpu, is_busy ? gpu->util : 0);
    }
    *sampleValType = NVML_VALUE_TYPE_UNSIGNED_INT;
    *sampleCount = count;
    return count ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    ENTER_DEVICE();
    memory->total = figure(gpu, gpu->total);
    memory->used = figure(gpu, gpu->memory + RESERVED_BYTES);
    memory->free = memory->total - memory->used;
    return !gpu->instance && has_slice(gpu, 0) ? NVML_ERROR_NO_PERMISSION : NVML_SUCCESS;
}

static nvmlReturn_t list_processes(const struct fake_device *gpu, const char *kind, unsigned *count,
                                   nvmlProcessInfo_v2_t *infos)
{
    unsigned room = *count;
    *count = 0;
    for (size_t i = 0; i < gpu->process_count; i++) {
        const struct fake_process *process = &gpu->processes[i];
        for (int64_t copy = 0; copy < process->copies && strcmp(process->kind, kind) == 0; copy++) {
            if (*count < room)
                infos[*count] = (nvmlProcessInfo_v2_t){(unsigned)(process->pid + copy),
                                                       figure(gpu, process->memory), ~0U, ~0U};
            ++*count;
        }
    }
    return *count > room ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned *infoCount,
                                                     nvmlProcessInfo_v2_t *infos)
{
    ENTER_DEVICE();
    return list_processes(gpu, "compute", infoCount, infos);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v2(nvmlDevice_t device, unsigned *infoCount,
                                                      nvmlProcessInfo_v2_t *infos)
{
    ENTER_DEVICE();
    return list_processes(gpu, "graphics", infoCount, infos);
}

nvmlReturn_t nvmlDeviceGetMPSComputeRunningProcesses_v2(nvmlDevice_t device, unsigned *infoCount,
                                                        nvmlProcessInfo_v2_t *infos)
{
    ENTER_DEVICE();
    return list_processes(gpu, "mps", infoCount, infos);
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t device,
                                             nvmlProcessUtilizationSample_t *utilization,
                                             unsigned *processSamplesCount,
                                             unsigned long long lastSeenTimeStamp)
{
    ENTER_DEVICE();
    (void)lastSeenTimeStamp; /* as in the drivers that give stale samples */
    if (has_slice(gpu, 0))
        return NVML_ERROR_NOT_SUPPORTED;
    if (*processSamplesCount < 100)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    *processSamplesCount = 0;
    for (size_t i = 0; i < gpu->process_count; i++) {
        const struct fake_process *process = &gpu->processes[i];
        if (process->util)
            utilization[(*processSamplesCount)++] = (nvmlProcessUtilizationSample_t){
                .pid = (unsigned)process->pid,
                .timeStamp = now_us() - (unsigned long long)process->age_ms * 1000,
                .smUtil = (unsigned)process->util,
            };
    }
    return *processSamplesCount ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy)
{
    static struct {
        unsigned long long at_us, microjoules;
    } meters[FAKE_MOST];
    ENTER_DEVICE();
    unsigned long long at_us = now_us();
    int card = gpu->card;
    meters[card].microjoules += (meters[card].at_us ? at_us - meters[card].at_us : 86400000000) *
                                (unsigned long long)gpu->power;
    meters[card].at_us = at_us;
    *energy = figure(gpu, is_known(gpu->energy) ? gpu->energy
                                                : (int64_t)(meters[card].microjoules / 1000));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power)
{
    ENTER_DEVICE();
    *power = (unsigned)figure(gpu, gpu->power * 1000);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned *limit)
{
    ENTER_DEVICE();
    *limit = (unsigned)figure(gpu, gpu->limit * 1000);
    return NVML_SUCCESS;
}

static struct event_set {
    nvmlDevice_t card;
    size_t given[FAKE_MOST];
} event_sets[FAKE_MOST];

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set)
{
    static size_t count;
    ENTER();
    if (count == FAKE_MOST)
        return NVML_ERROR_MEMORY;
    *set = (nvmlEventSet_t)&event_sets[count++];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long eventTypes,
                                      nvmlEventSet_t set)
{
    ENTER_DEVICE();
    if (gpu->instance || eventTypes != nvmlEventTypeXidCriticalError)
        return NVML_ERROR_NOT_SUPPORTED;
    ((struct event_set *)set)->card = device;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *data, unsigned timeoutms)
{
    ENTER();
    struct event_set *events = (struct event_set *)set;
    for (int i = 0; i < machine.count; i++) {
        const struct fake_device *gpu = &machine.devices[i];
        if (handle_of(gpu->card) != events->card || events->given[i] >= gpu->xid_count)
            continue;
        *data = (nvmlEventData_t){events->card, nvmlEventTypeXidCriticalError,
                                  (unsigned long long)gpu->xids[events->given[i]++],
                                  gpu->instance ? (unsigned)gpu->instance : ~0U, ~0U};
        return NVML_SUCCESS;
    }
    usleep(timeoutms * 1000);
    return NVML_ERROR_TIMEOUT;
}

#endif
#if DRIVER == 470

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *clocksThrottleReasons)
{
    ENTER_DEVICE();
    *clocksThrottleReasons = figure(gpu, gpu->throttle);
    return NVML_SUCCESS;
}

#elif DRIVER > 470

#if NVML_API_VERSION < 12
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t, unsigned long long *);
nvmlReturn_t nvmlGpmMigSampleGet(nvmlDevice_t, unsigned, nvmlGpmSample_t);
#endif

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long *clocksEventReasons)
{
    ENTER_DEVICE();
    *clocksEventReasons = figure(gpu, gpu->throttle);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    ENTER_DEVICE();
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    memory->total = figure(gpu, gpu->total);
    memory->reserved = RESERVED_BYTES;
    memory->used = figure(gpu, gpu->memory);
    memory->free = memory->total - memory->reserved - memory->used;
    return !gpu->instance && has_slice(gpu, 0) ? NVML_ERROR_NO_PERMISSION : NVML_SUCCESS;
}

static struct gpm_sample {
    unsigned long long at_us;
    int64_t util;
} gpm_samples[2 * FAKE_MOST];

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *gpmSample)
{
    static size_t count;
    ENTER();
    if (count == ARRAY_LENGTH(gpm_samples))
        return NVML_ERROR_MEMORY;
    *gpmSample = (nvmlGpmSample_t)&gpm_samples[count++];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmMigSampleGet(nvmlDevice_t device, unsigned gpuInstanceId,
                                 nvmlGpmSample_t gpmSample)
{
    ENTER_DEVICE();
    if (gpu->instance || !gpuInstanceId || !has_slice(gpu, gpuInstanceId - 1))
        return NVML_ERROR_INVALID_ARGUMENT;
    *(struct gpm_sample *)gpmSample = (struct gpm_sample){now_us(), gpu[gpuInstanceId].util};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *metricsGet)
{
    ENTER();
    const struct gpm_sample *earlier = (struct gpm_sample *)metricsGet->sample1;
    const struct gpm_sample *later = (struct gpm_sample *)metricsGet->sample2;
    if (metricsGet->version != NVML_GPM_METRICS_GET_VERSION || !earlier->at_us ||
        later->at_us <= earlier->at_us)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (unsigned i = 0; i < metricsGet->numMetrics; i++) {
        nvmlGpmMetric_t *metric = &metricsGet->metrics[i];
        metric->nvmlReturn = metric->metricId == NVML_GPM_METRIC_GRAPHICS_UTIL
                                 ? NVML_SUCCESS
                                 : NVML_ERROR_NOT_SUPPORTED;
        metric->value = (double)later->util;
    }
    return NVML_SUCCESS;
}

#endif
