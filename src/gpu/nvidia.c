/* NVIDIA's GPUs, through NVML. */
#include <limits.h>
#include <string.h>

#include "gpu/nvidia_busy.h"
#include "gpu/nvml_api.h"

/* All ones means "not available", and no real figure comes near these. */
#define MOST_BYTES (1ULL << 50)
#define MOST_MILLIWATTS 100000000ULL

enum {
    MOST_SLICES = 64
};

static struct nvidia_device {
    void *card, *handle; /* they differ for a slice */
    unsigned instance;
    bool has_asked_for_events;
    void *events; /* or NULL */
    struct nvidia_busy busy;
} devices[MAX_GPUS];

static int64_t figure(int result, unsigned long long value, unsigned long long most)
{
    return result == NV_SUCCESS && value <= most ? (int64_t)value : UNKNOWN;
}

static bool explain(int result, struct gpu_problem *problem)
{
    switch (result) {
    case NV_DRIVER_NOT_LOADED:
        return gpu_problem_set(problem, GPU_NO_DRIVER, "NVIDIA's driver is not loaded");
    case NV_LIB_RM_VERSION_MISMATCH:
        return gpu_problem_set(problem, GPU_DRIVER_FAILED,
                               "NVIDIA's library and driver are of different versions");
    case NV_NO_PERMISSION:
    case NV_OPERATING_SYSTEM:
        return gpu_problem_set(problem, GPU_NONE_GRANTED, "no NVIDIA GPU may be opened from here");
    default:
        return gpu_problem_set(problem, GPU_DRIVER_FAILED, "NVML failed with error %d", result);
    }
}

static void read_name(int (*call)(void *, char *, unsigned), void *handle, char name[GPU_NAME_SIZE])
{
    if (!call || !handle || call(handle, name, GPU_NAME_SIZE) != NV_SUCCESS)
        name[0] = '\0';
    name[GPU_NAME_SIZE - 1] = '\0';
}

static void add_device(struct gpu_list *list, int index, void *card, void *handle)
{
    if (list->count == MAX_GPUS)
        return;
    struct gpu_device *device = &list->devices[list->count];
    *device = (struct gpu_device){.index = index, .is_slice = handle != card};
    read_name(nv_calls.nvmlDeviceGetUUID, handle, device->uuid);
    read_name(nv_calls.nvmlDeviceGetName, handle, device->model);
    if (device->is_slice) {
        read_name(nv_calls.nvmlDeviceGetUUID, card, device->card_uuid);
        if (NV(nvmlDeviceGetGpuInstanceId, handle, &device->instance) != NV_SUCCESS ||
            NV(nvmlDeviceGetComputeInstanceId, handle, &device->compute_instance) != NV_SUCCESS)
            device->instance = NV_NO_INSTANCE;
    }
    devices[list->count++] = (struct nvidia_device){card, handle, device->instance};
}

static void add_card(struct gpu_list *list, int index, void *card)
{
    unsigned mode, pending_mode, slots;
    if (NV(nvmlDeviceGetMigMode, card, &mode, &pending_mode) != NV_SUCCESS ||
        mode != NV_MIG_ENABLED) {
        add_device(list, index, card, card);
        return;
    }
    if (NV(nvmlDeviceGetMaxMigDeviceCount, card, &slots) != NV_SUCCESS)
        return;
    for (unsigned slot = 0; slot < MIN(slots, MOST_SLICES); slot++) {
        void *slice;
        if (NV(nvmlDeviceGetMigDeviceHandleByIndex, card, slot, &slice) == NV_SUCCESS)
            add_device(list, index, card, slice);
    }
}

/* This folder shows every card, even those that a device cgroup hides from NVML. */
static unsigned count_machine_cards(const char *sysroot)
{
    char path[PATH_MAX];
    TEXT_FORMAT(path, "%s/proc/driver/nvidia/gpus", sysroot);
    AUTO_CLOSEDIR DIR *folder = opendir(path);
    unsigned count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    return count;
}

static bool list_devices(const char *sysroot, struct gpu_list *list, struct gpu_problem *problem)
{
    const char *complaint = nv_load();
    if (complaint)
        return gpu_problem_set(problem, GPU_NO_LIBRARY,
                               "there is no AMD GPU, and NVIDIA's library does not load: %s",
                               complaint);
    if (!nv_calls.nvmlInit_v2)
        return gpu_problem_set(problem, GPU_DRIVER_FAILED, "NVIDIA's library is too old");
    unsigned count = 0;
    int result = nv_calls.nvmlInit_v2();
    if (result == NV_SUCCESS)
        result = NV(nvmlDeviceGetCount_v2, &count);
    if (result != NV_SUCCESS)
        return explain(result, problem);
    list->is_confined = count < count_machine_cards(sysroot);
    int index = 0;
    for (unsigned i = 0; i < MIN(count, MAX_GPUS); i++) {
        void *card;
        result = NV(nvmlDeviceGetHandleByIndex_v2, i, &card);
        if (result == NV_NO_PERMISSION || result == NV_OPERATING_SYSTEM)
            list->is_confined = true;
        else if (result == NV_SUCCESS)
            add_card(list, index++, card);
        else
            add_device(list, index++, NULL, NULL);
    }
    return list->count > 0 || explain(NV_NO_PERMISSION, problem);
}

enum process_list {
    LIST_COMPUTE,
    LIST_GRAPHICS,
    LIST_MPS,
};

/* A process with both a compute and a graphics context is in both lists. */
static bool add_process(struct gpu_look *look, const struct nv_process *listed,
                        enum process_list list)
{
    struct gpu_process process = {
        .pid = listed->pid <= INT_MAX ? (pid_t)listed->pid : 0,
        .uses_mps = list == LIST_MPS,
        .only_draws = list == LIST_GRAPHICS,
        .memory_bytes = figure(NV_SUCCESS, listed->memory_bytes, MOST_BYTES),
    };
    for (size_t i = 0; i < look->process_count; i++) {
        if (look->processes[i].pid == process.pid) {
            look->processes[i].uses_mps |= process.uses_mps;
            look->processes[i].only_draws &= process.only_draws;
            return true;
        }
    }
    if (look->process_count == MAX_GPU_PROCESSES)
        return false;
    look->processes[look->process_count++] = process;
    return true;
}

static int add_processes(int (*call)(void *, unsigned *, struct nv_process *), void *handle,
                         enum process_list list, struct gpu_look *look)
{
    static struct nv_process listed[MAX_GPU_PROCESSES];
    unsigned count = MAX_GPU_PROCESSES;
    int result = call ? call(handle, &count, listed) : NV_NOT_SUPPORTED;
    for (size_t i = 0; result == NV_SUCCESS && i < count; i++) {
        if (i == MAX_GPU_PROCESSES || !add_process(look, &listed[i], list))
            result = NV_INSUFFICIENT_SIZE;
    }
    /* Too many to list: they may be anybody's. */
    if (result == NV_INSUFFICIENT_SIZE) {
        look->processes[0] = (struct gpu_process){.memory_bytes = UNKNOWN};
        look->process_count = MAX(look->process_count, 1);
        return NV_SUCCESS;
    }
    return result;
}

static void read_processes(size_t position, struct gpu_look *look)
{
    void *handle = devices[position].handle;
    look->has_processes = add_processes(nv_calls.nvmlDeviceGetComputeRunningProcesses_v2, handle,
                                        LIST_COMPUTE, look) == NV_SUCCESS;
    if (!look->has_processes)
        return;
    add_processes(nv_calls.nvmlDeviceGetGraphicsRunningProcesses_v2, handle, LIST_GRAPHICS, look);
    add_processes(nv_calls.nvmlDeviceGetMPSComputeRunningProcesses_v2, handle, LIST_MPS, look);
}

static void read_memory(void *handle, struct gpu_look *look)
{
    struct nv_memory_v2 memory = {.version = NV_MEMORY_V2};
    int result = NV(nvmlDeviceGetMemoryInfo_v2, handle, &memory);
    if (result != NV_SUCCESS && result != NV_GPU_IS_LOST) {
        struct nv_memory old = {0};
        result = NV(nvmlDeviceGetMemoryInfo, handle, &old);
        memory = (struct nv_memory_v2){.total = old.total, .used = old.used};
        look->memory_includes_reserve = true;
    }
    look->is_lost = result == NV_GPU_IS_LOST;
    look->memory_bytes = figure(result, memory.used, MOST_BYTES);
    if (memory.total)
        look->memory_limit_bytes = figure(result, memory.total, MOST_BYTES);
}

static void read_power(void *card, struct gpu_look *look)
{
    unsigned milliwatts = 0;
    unsigned long long millijoules = 0;
    int result = NV(nvmlDeviceGetPowerUsage, card, &milliwatts);
    look->power_mw = figure(result, milliwatts, MOST_MILLIWATTS);
    result = NV(nvmlDeviceGetEnforcedPowerLimit, card, &milliwatts);
    look->power_limit_mw = figure(result, milliwatts, MOST_MILLIWATTS);
    result = NV(nvmlDeviceGetTotalEnergyConsumption, card, &millijoules);
    look->energy_counter_mj = figure(result, millijoules, INT64_MAX);
}

static int64_t read_throttles(void *card)
{
    unsigned long long reasons;
    if ((NV(nvmlDeviceGetCurrentClocksEventReasons, card, &reasons) != NV_SUCCESS &&
         NV(nvmlDeviceGetCurrentClocksThrottleReasons, card, &reasons) != NV_SUCCESS) ||
        reasons == ULLONG_MAX)
        return UNKNOWN;
    bool is_hot = reasons & (NV_THROTTLE_SOFTWARE_HEAT | NV_THROTTLE_HARDWARE_HEAT);
    /* The general bit for a slowdown comes with that of its cause. */
    bool is_slowed = reasons & NV_THROTTLE_POWER_BRAKE ||
                     (reasons & NV_THROTTLE_SLOWDOWN && !(reasons & NV_THROTTLE_HARDWARE_HEAT));
    return (reasons & NV_THROTTLE_POWER_CAP ? 1 << GPU_THROTTLE_POWER_CAP : 0) |
           (is_hot ? 1 << GPU_THROTTLE_HEAT : 0) | (is_slowed ? 1 << GPU_THROTTLE_HARDWARE : 0);
}

static void read_xids(struct nvidia_device *device, struct gpu_look *look)
{
    if (!device->has_asked_for_events &&
        (NV(nvmlEventSetCreate, &device->events) != NV_SUCCESS || !nv_calls.nvmlEventSetWait_v2 ||
         NV(nvmlDeviceRegisterEvents, device->card, NV_EVENT_XID, device->events) != NV_SUCCESS))
        device->events = NULL;
    device->has_asked_for_events = true;
    look->has_xids = device->events != NULL;
    for (size_t i = 0; device->events && i < MAX_XIDS_AT_ONCE; i++) {
        struct nv_event event;
        if (NV(nvmlEventSetWait_v2, device->events, &event, 0) != NV_SUCCESS)
            break;
        bool names_a_slice = device->handle != device->card && event.instance != NV_NO_INSTANCE;
        if (event.type == NV_EVENT_XID && event.data <= INT_MAX &&
            (!names_a_slice || event.instance == device->instance))
            look->xids[look->xid_count++] = (struct gpu_xid){(int64_t)event.data, names_a_slice};
    }
}

static void read_figures(size_t position, int64_t span_ms, struct gpu_look *look)
{
    struct nvidia_device *device = &devices[position];
    read_memory(device->handle, look);
    read_xids(device, look);
    if (look->is_lost)
        return;
    look->throttles = read_throttles(device->card);
    if (device->handle != device->card) {
        nvidia_busy_of_slice(&device->busy, device->card, device->instance, look);
        return;
    }
    struct nv_utilization rates = {0};
    int result = NV(nvmlDeviceGetUtilizationRates, device->card, &rates);
    look->percent = figure(result, rates.gpu, 100);
    look->memory_activity_percent = figure(result, rates.memory, 100);
    nvidia_busy_of_card(&device->busy, device->card, span_ms, look);
    nvidia_busy_of_processes(device->card, span_ms, look);
    read_power(device->card, look);
}

/* The driver keeps about 12 s of samples. */
const struct gpu_driver nvidia_driver = {list_devices, read_processes, read_figures, 5 * SECOND_MS};
