/* A GPU as its driver shows it, whoever made it. */
#pragma once

#include "gpu/reading.h"

enum {
    GPU_NAME_SIZE = sizeof((struct gpu_reading){0}).uuid,
    MAX_GPU_PROCESSES = 1024,
    MAX_XIDS_AT_ONCE = 16,
};

struct gpu_device {
    char uuid[GPU_NAME_SIZE]; /* "" if it does not answer */
    char model[GPU_NAME_SIZE];
    char card_uuid[GPU_NAME_SIZE]; /* of a MIG slice, with the next two; else "" */
    unsigned instance, compute_instance;
    int index; /* as the variables count; a card's MIG slices share one */
    bool is_slice;
};

/* The GPUs that this process may use, in the driver's order. */
struct gpu_list {
    struct gpu_device devices[MAX_GPUS];
    size_t count;
    bool is_confined; /* the machine has others, which a device cgroup hides */
};

enum gpu_owner {
    OWNER_JOB,
    OWNER_STRANGER,
    OWNER_UNCLEAR,
    OWNER_GONE, /* it ended before we could ask */
};

struct gpu_process {
    pid_t pid; /* 0 for somebody whom the driver does not name */
    enum gpu_owner owner;
    bool has_ended;  /* only its utilisation is left */
    bool uses_mps;   /* so the MPS server is credited with its work */
    bool only_draws; /* it has a graphics context and no other */
    int percent;     /* its mean utilisation since the look before */
    int64_t memory_bytes;
};

struct gpu_xid {
    int64_t number;
    bool names_this_slice;
};

/* What a driver says at one moment. Any figure may be UNKNOWN. */
struct gpu_look {
    int64_t at_ms;
    bool is_lost;
    int64_t busy_us; /* since the look before */
    int64_t percent, memory_activity_percent;
    int64_t memory_bytes, memory_limit_bytes;
    bool memory_includes_reserve; /* the driver's own */
    bool uses_host_memory;        /* which its processes' figures leave out */
    int64_t power_mw, power_limit_mw;
    int64_t energy_counter_mj;
    int64_t throttles; /* a bit for each enum gpu_throttle */

    bool has_xids, has_processes, has_process_percents;
    size_t xid_count, process_count;
    struct gpu_xid xids[MAX_XIDS_AT_ONCE];
    struct gpu_process *processes; /* room for MAX_GPU_PROCESSES */
};

#define NOTHING_SEEN                                                             \
    .busy_us = UNKNOWN, .percent = UNKNOWN, .memory_activity_percent = UNKNOWN,  \
    .memory_bytes = UNKNOWN, .memory_limit_bytes = UNKNOWN, .power_mw = UNKNOWN, \
    .power_limit_mw = UNKNOWN, .energy_counter_mj = UNKNOWN, .throttles = UNKNOWN

struct gpu_problem {
    enum gpu_status status;
    char reason[sizeof((struct gpu_reading){0}).reason];
};

/* `device` is a position in the list. */
struct gpu_driver {
    /* False, with the problem, if it lists none. */
    bool (*list)(const char *sysroot, struct gpu_list *list, struct gpu_problem *problem);
    void (*read_processes)(size_t device, struct gpu_look *look);
    /* Comes after read_processes(). `span_ms` has passed since the look before; 0 at the first. */
    void (*read_figures)(size_t device, int64_t span_ms, struct gpu_look *look);
    int64_t longest_span_ms;
    bool is_amd;
};

extern const struct gpu_driver nvidia_driver, amd_driver;

#define gpu_problem_set(problem, new_status, ...) \
    ((problem)->status = (new_status), TEXT_FORMAT((problem)->reason, __VA_ARGS__), false)
