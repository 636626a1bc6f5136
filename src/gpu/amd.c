/* AMD's GPUs, through sysfs and KFD. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "gpu/amd_files.h"
#include "gpu/device.h"
#include "proc/files.h"

enum {
    MOST_NODES = 256,
    PCI_FUNCTION_MASK = 7,
    MI250X = 0x7408,
    MI250 = 0x740c,
    MI300A = 0x74a0,
};

/* A process that only opens the runtime gets a few pages on every GPU. */
#define LEAST_USE_BYTES MIB
#define MOST_IDLE_BYTES (512 * MIB)
#define MOST_BYTES (INT64_C(1) << 50)
#define MOST_MICROWATTS INT64_C(100000000000)

static struct amd_device {
    int fd, hwmon_fd; /* or -1 */
    int64_t gpu_id;
    int64_t bank_bytes;
    bool is_partition;
    bool is_apu;       /* its memory and power are also the CPU's */
    bool shares_meter; /* one of two dies, of which the first reports for both */
    int64_t earlier_percent;
} devices[MAX_GPUS];

static int sys_class_fd = -1;

static int open_folder(int dir_fd, const char *path)
{
    return openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int64_t read_count(int dir_fd, const char *name, int64_t most)
{
    int64_t count;
    return file_read_count_at(dir_fd, name, &count) == 0 && count <= most ? count : UNKNOWN;
}

static struct span read_text(int dir_fd, const char *name, char *buffer, size_t size)
{
    ssize_t length = file_read_at(dir_fd, name, buffer, size);
    return (struct span){buffer, length < 0 ? 0 : (size_t)length};
}

static int read_properties(int node_fd, const char *name, struct kfd_properties *properties)
{
    char text[4096];
    ssize_t length = file_read_at(node_fd, name, text, sizeof text);
    kfd_properties_parse((struct span){text, length < 0 ? 0 : (size_t)length}, properties);
    return length < 0 ? (int)length : 0;
}

static struct amd_metrics read_metrics(int device_fd)
{
    char bytes[8192];
    return amd_metrics_parse(read_text(device_fd, "gpu_metrics", bytes, sizeof bytes));
}

static int open_hwmon(int device_fd)
{
    int fd = open_folder(device_fd, "hwmon");
    AUTO_CLOSEDIR DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            return open_folder(fd, entry->d_name);
    }
    return -1;
}

static void name_device(struct gpu_device *device, const struct amd_device *amd,
                        const struct kfd_properties *node)
{
    /* The first form is ROCm's. */
    if (node->unique_id)
        TEXT_FORMAT(device->uuid, "GPU-%016" PRIx64, node->unique_id);
    else
        TEXT_FORMAT(device->uuid, "GPU-pci-%04" PRIx64 "-%04" PRIx64, node->domain,
                    node->location_id);
    char text[256];
    struct span product = span_trim(read_text(amd->fd, "product_name", text, sizeof text));
    uint64_t version = node->gfx_target_version;
    if (product.length)
        span_copy(device->model, sizeof device->model, product);
    else if (version)
        TEXT_FORMAT(device->model, "AMD gfx%" PRIu64 "%" PRIx64 "%" PRIx64, version / 10000,
                    version / 100 % 100, version % 100);
    else
        TEXT_FORMAT(device->model, "AMD device %04" PRIx64, node->device_id);
}

static void add_device(struct gpu_list *list, int node_fd, const struct kfd_properties *node,
                       int device_fd)
{
    struct kfd_properties bank;
    char text[32];
    read_properties(node_fd, "mem_banks/0/properties", &bank);
    struct span mode =
        span_trim(read_text(device_fd, "current_compute_partition", text, sizeof text));
    struct amd_device *amd = &devices[list->count];
    *amd = (struct amd_device){
        .fd = device_fd,
        .hwmon_fd = open_hwmon(device_fd),
        .gpu_id = read_count(node_fd, "gpu_id", INT64_MAX),
        .bank_bytes = bank.size_in_bytes && bank.size_in_bytes <= MOST_BYTES
                          ? (int64_t)bank.size_in_bytes
                          : UNKNOWN,
        .is_partition = mode.length && !span_equals(mode, "SPX"),
        .is_apu = node->cpu_cores_count || node->device_id == MI300A,
        .shares_meter = node->device_id == MI250X || node->device_id == MI250,
        .earlier_percent = UNKNOWN,
    };
    /* A card's further partitions have its address with another function, and no files of their
     * own. */
    if (node->location_id & PCI_FUNCTION_MASK &&
        faccessat(device_fd, "gpu_busy_percent", F_OK, 0) < 0)
        amd->is_partition = true;
    struct gpu_device *device = &list->devices[list->count];
    *device = (struct gpu_device){.index = (int)list->count++, .is_slice = amd->is_partition};
    name_device(device, amd, node);
    if (amd->is_partition)
        text_append(device->uuid, sizeof device->uuid, "/%" PRIu64,
                    node->location_id & PCI_FUNCTION_MASK);
}

/* False if it is a GPU that we may not use. */
static bool add_node(struct gpu_list *list, const char *sysroot, int node_fd)
{
    struct kfd_properties node;
    char path[PATH_MAX];
    int result = read_properties(node_fd, "properties", &node);
    if (result == -EPERM || result == -EACCES)
        return false;
    if (!node.simd_count || list->count == MAX_GPUS)
        return true;
    TEXT_FORMAT(path, "%s/dev/dri/renderD%" PRIu64, sysroot, node.drm_render_minor);
    if (access(path, R_OK | W_OK) < 0)
        return false;
    TEXT_FORMAT(path, "drm/renderD%" PRIu64 "/device", node.drm_render_minor);
    add_device(list, node_fd, &node, open_folder(sys_class_fd, path));
    return true;
}

static bool list_devices(const char *sysroot, struct gpu_list *list, struct gpu_problem *problem)
{
    char path[PATH_MAX];
    TEXT_FORMAT(path, "%s/sys/class", sysroot);
    sys_class_fd = open_folder(AT_FDCWD, path);
    AUTO_CLOSE int nodes_fd = open_folder(sys_class_fd, "kfd/kfd/topology/nodes");
    for (int number = 0; nodes_fd >= 0 && number < MOST_NODES; number++) {
        TEXT_FORMAT(path, "%d", number);
        AUTO_CLOSE int node_fd = open_folder(nodes_fd, path);
        if (node_fd >= 0 && !add_node(list, sysroot, node_fd))
            list->is_confined = true;
    }
    if (list->count)
        return true;
    if (list->is_confined)
        return gpu_problem_set(problem, GPU_NONE_GRANTED, "no AMD GPU may be opened from here");
    return gpu_problem_set(problem, GPU_NO_LIBRARY, "there is no AMD GPU");
}

struct process_walk {
    int proc_fd;
    int64_t gpu_id;
    struct gpu_look *look;
};

static int add_process(void *context, pid_t pid)
{
    const struct process_walk *walk = context;
    struct gpu_look *look = walk->look;
    char path[64];
    TEXT_FORMAT(path, "%d/vram_%" PRId64, pid, walk->gpu_id);
    int64_t bytes = read_count(walk->proc_fd, path, MOST_BYTES);
    if (bytes < LEAST_USE_BYTES)
        return 0;
    if (look->process_count == MAX_GPU_PROCESSES)
        return -E2BIG;
    look->processes[look->process_count++] =
        (struct gpu_process){.pid = pid, .memory_bytes = bytes};
    return 0;
}

static void read_processes(size_t position, struct gpu_look *look)
{
    AUTO_CLOSE int fd = open_folder(sys_class_fd, "kfd/kfd/proc");
    struct process_walk walk = {fd, devices[position].gpu_id, look};
    look->has_processes =
        fd >= 0 && is_known(walk.gpu_id) && proc_each_process(fd, add_process, &walk) == 0;
}

static int64_t read_milliwatts(int hwmon_fd, const char *name)
{
    int64_t microwatts = read_count(hwmon_fd, name, MOST_MICROWATTS);
    return microwatts > 0 ? microwatts / 1000 : UNKNOWN;
}

static void read_figures(size_t position, int64_t span_ms, struct gpu_look *look)
{
    struct amd_device *amd = &devices[position];
    if (amd->is_partition) {
        look->memory_limit_bytes = amd->is_apu ? UNKNOWN : amd->bank_bytes;
        look->uses_host_memory = amd->is_apu;
        return;
    }
    look->percent = read_count(amd->fd, "gpu_busy_percent", 100);
    look->memory_activity_percent = read_count(amd->fd, "mem_busy_percent", 100);
    if (is_known(look->percent)) {
        int64_t earlier = is_known(amd->earlier_percent) ? amd->earlier_percent : look->percent;
        look->busy_us = span_ms * 10 * (earlier + look->percent) / 2;
    }
    amd->earlier_percent = look->percent;
    struct amd_metrics metrics = read_metrics(amd->fd);
    amd->is_apu |= metrics.is_apu;
    look->uses_host_memory = amd->is_apu;
    if (amd->is_apu)
        return;
    look->memory_bytes = read_count(amd->fd, "mem_info_vram_used", MOST_BYTES);
    look->memory_limit_bytes = read_count(amd->fd, "mem_info_vram_total", MOST_BYTES);
    /* KFD does not list those who use the GPU through Vulkan or OpenGL. */
    if (look->has_processes && !look->process_count && look->memory_bytes > MOST_IDLE_BYTES)
        look->processes[look->process_count++] = (struct gpu_process){.memory_bytes = UNKNOWN};
    if (amd->shares_meter)
        return;
    look->energy_counter_mj = metrics.energy_counter_mj;
    look->power_limit_mw = read_milliwatts(amd->hwmon_fd, "power1_cap");
    look->power_mw = read_milliwatts(amd->hwmon_fd, "power1_average");
    if (!is_known(look->power_mw))
        look->power_mw = read_milliwatts(amd->hwmon_fd, "power1_input");
}

/* The driver keeps no history, so we look more often. */
const struct gpu_driver amd_driver = {list_devices, read_processes, read_figures, SECOND_MS, true};
