/* Which block devices lie on which, from /sys/dev/block. Nothing here allocates. */
#include "cgroup/device_stack.h"

#include <fcntl.h>
#include <limits.h>

#include "base/directory.h"
#include "base/file.h"

/* From the kernel's Documentation/admin-guide/devices.txt. LVM's is given out at boot. */
enum {
    LOOP_MAJOR = 7,
    RAID_MAJOR = 9,
    LOWEST_DYNAMIC_MAJOR = 234,
    HIGHEST_DYNAMIC_MAJOR = 254,
};

enum {
    MAX_DEPTH = 8 /* ends the search in a made-up /sys that has a cycle */
};

void device_stack_init(struct device_stack *stack, int proc_fd)
{
    stack->proc_fd = proc_fd;
    stack->device_count = stack->link_count = 0;
    stack->is_incomplete = false;
}

static bool parse_device(struct span name, struct block_device *device)
{
    struct span first;
    int64_t major, minor;
    if (!span_split(&name, ':', &first) || !name.start || parse_count(first, &major) < 0 ||
        parse_count(name, &minor) < 0 || major > INT_MAX || minor > INT_MAX)
        return false;
    *device = (struct block_device){(uint32_t)major, (uint32_t)minor, major == LOOP_MAJOR};
    return true;
}

static int find_device(struct device_stack *stack, struct span name, int depth);

/* `folder` is the lower device's. */
static void link_to(struct device_stack *stack, int upper, int dir_fd, const char *folder,
                    int depth)
{
    char path[NAME_MAX + 8], name[32];
    TEXT_FORMAT(path, "%s/dev", folder);
    if (file_read_at(dir_fd, path, name, sizeof name) < 0)
        return;
    int lower = find_device(stack, span_trim(span_of(name)), depth + 1);
    if (stack->link_count == STACK_MAX_LINKS)
        stack->is_incomplete = true;
    else if (lower >= 0)
        stack->links[stack->link_count++] = (struct device_link){(uint8_t)upper, (uint8_t)lower};
}

static void look_below(struct device_stack *stack, int upper, int depth)
{
    struct block_device *device = &stack->devices[upper];
    char path[64];
    TEXT_FORMAT(path, "../sys/dev/block/%u:%u", device->major, device->minor);
    AUTO_CLOSE int fd = openat(stack->proc_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        device->has_unknown_base |=
            device->major == RAID_MAJOR ||
            (device->major >= LOWEST_DYNAMIC_MAJOR && device->major <= HIGHEST_DYNAMIC_MAJOR);
        return;
    }
    if (faccessat(fd, "partition", F_OK, 0) == 0)
        link_to(stack, upper, fd, "..", depth);

    char buffer[512];
    AUTO_CLOSE int list_fd = openat(fd, "slaves", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct directory list = {list_fd, buffer, sizeof buffer};
    for (struct directory_entry entry; list_fd >= 0 && directory_next(&list, &entry);) {
        if (entry.name[0] != '.')
            link_to(stack, upper, list_fd, entry.name, depth);
    }
}

/* Returns its place in the stack, -EINVAL or -ENOSPC. */
static int find_device(struct device_stack *stack, struct span name, int depth)
{
    struct block_device device;
    if (!parse_device(name, &device))
        return -EINVAL;
    for (size_t i = 0; i < stack->device_count; i++) {
        if (stack->devices[i].major == device.major && stack->devices[i].minor == device.minor)
            return (int)i;
    }
    if (stack->device_count == STACK_MAX_DEVICES) {
        stack->is_incomplete = true;
        return -ENOSPC;
    }
    int place = (int)stack->device_count++;
    stack->devices[place] = device;
    if (depth < MAX_DEPTH)
        look_below(stack, place, depth);
    return place;
}

int device_stack_add(struct device_stack *stack, struct span name, int64_t bytes,
                     struct device_bytes *counter)
{
    /* v1 lists every device of the machine. */
    if (bytes == 0)
        return 0;
    int place = find_device(stack, name, 0);
    if (place >= 0)
        counter->of[place] = add_known(counter->of[place], bytes);
    return MIN(place, 0);
}

/* What can have reached each device from those above it. Each pass goes one level further down. */
static void pass_down(const struct device_stack *stack, const struct device_bytes *counter,
                      struct device_bytes *from_above)
{
    for (int pass = 0; pass < MAX_DEPTH && stack->link_count; pass++) {
        struct device_bytes next = {0};
        for (const struct device_link *link = stack->links; link < stack->links + stack->link_count;
             link++) {
            int64_t bytes = MAX(counter->of[link->upper], from_above->of[link->upper]);
            next.of[link->lower] = add_known(next.of[link->lower], bytes);
        }
        *from_above = next;
    }
}

/*
 * A device counts for what it has beyond those above it: a disk may hold a plain partition beside a
 * volume. A loop device's file may be on any disk, and asking could hang on a network file system.
 * So such devices count only for what they have beyond all the others.
 */
int64_t device_stack_total(const struct device_stack *stack, const struct device_bytes *counter)
{
    if (stack->is_incomplete)
        return UNKNOWN;
    struct device_bytes from_above = {0};
    pass_down(stack, counter, &from_above);
    int64_t known_bytes = 0, unplaced_bytes = 0;
    for (size_t i = 0; i < stack->device_count; i++) {
        int64_t *sum = stack->devices[i].has_unknown_base ? &unplaced_bytes : &known_bytes;
        *sum = add_known(*sum, MAX(counter->of[i] - from_above.of[i], 0));
    }
    return MAX(known_bytes, unplaced_bytes);
}
