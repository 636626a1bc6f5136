/* Counts I/O once, though it passes through LVM, RAID or dm-crypt before it reaches a disk. */
#pragma once

#include "base/number.h"

enum {
    STACK_MAX_DEVICES = 160,
    STACK_MAX_LINKS = 256,
};

/* The devices that a job has used, and those below them. Each is looked up in /sys once. */
struct device_stack {
    int proc_fd; /* /sys lies beside it, in a sysroot too; or -1 */
    size_t device_count, link_count;
    bool is_incomplete; /* there was no room for a device or a link */
    struct block_device {
        uint32_t major, minor;
        bool has_unknown_base; /* it lies on some other device */
    } devices[STACK_MAX_DEVICES];
    struct device_link {
        uint8_t upper, lower;
    } links[STACK_MAX_LINKS];
};

/* One counter of each device of a stack. Zeroed, it is empty. */
struct device_bytes {
    int64_t of[STACK_MAX_DEVICES];
};

void device_stack_init(struct device_stack *stack, int proc_fd);

/* Adds to the bytes of the device "MAJOR:MINOR". -EINVAL for another name. */
int device_stack_add(struct device_stack *stack, struct span name, int64_t bytes,
                     struct device_bytes *counter);

/* The bytes that entered the stack, or UNKNOWN if it is incomplete. */
int64_t device_stack_total(const struct device_stack *stack, const struct device_bytes *counter);
