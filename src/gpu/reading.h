/*
 * What passes between a monitor and jobmon-gpu, which alone talks to the GPUs' drivers.
 *
 *   jobmon-gpu [--channel FD] [--interval DURATION] [--pid PID] [--cgroup-fd FD]
 *              [--environment-of PID] [--sysroot DIR] [--once]
 *
 * --channel         One end of a SOCK_SEQPACKET pair. The helper never blocks on it, and exits when
 *                   the other end closes. Without it, readings go to stdout as lines of text.
 * --interval        Between rounds; the first comes at once. Default 5s. However long it is, the
 *                   driver is asked at least every 5 s.
 * --pid             This process and its descendants are the job's.
 * --cgroup-fd       So are the processes in and below this open cgroup directory.
 * --environment-of  Take CUDA_VISIBLE_DEVICES and its like from this process, not from the helper.
 * --sysroot         Where /sys and /dev are.
 * --once            One round, then exit.
 *
 * A round is one reading for each of the job's GPUs, or one without a GPU that says why there is
 * none. After that one the helper exits, unless its status is GPU_NONE_IN_USE. With --channel it
 * points its stdout and stderr at /dev/null. A driver can hang it beyond SIGKILL: never wait.
 */
#pragma once

#include <sys/types.h>

#include "base/number.h"

#define GPU_HELPER_NAME "jobmon-gpu"

enum {
    GPU_PROTOCOL = 1, /* a static jobmon may meet the helper of another release */
    MAX_GPUS = 64,
};

enum gpu_status {
    GPU_MEASURED,
    GPU_NONE_IN_USE,  /* nothing says which GPUs are the job's, and it has used none so far */
    GPU_NONE_GRANTED, /* a variable or a device cgroup leaves it none */
    GPU_NO_LIBRARY,   /* neither NVML nor an AMD GPU is there */
    GPU_NO_DRIVER,
    GPU_DRIVER_FAILED,
};

enum gpu_flag {
    GPU_IS_SHARED = 1 << 0, /* with another job, at some time: the figures are its processes' */
    GPU_IS_SLICE = 1 << 1,  /* of a MIG card */
    GPU_IS_LOST = 1 << 2,   /* it no longer answers, so its totals have stopped */
    /* Nothing granted it; the job was seen to use it. Its totals are still from the start. */
    GPU_IS_FOUND_BY_USE = 1 << 3,
};

enum gpu_throttle {
    GPU_THROTTLE_POWER_CAP, /* normal at full load */
    GPU_THROTTLE_HEAT,
    GPU_THROTTLE_HARDWARE, /* a slowdown or a power brake */
    GPU_THROTTLE_COUNT,
};

/*
 * Any figure may be UNKNOWN. Totals count from `started_ms` and never fall, so a lost reading
 * costs nothing. One that misses a clear part of that time becomes UNKNOWN.
 */
struct gpu_reading {
    uint16_t protocol;
    uint8_t status;   /* enum gpu_status; unless GPU_MEASURED, only `reason` says more */
    uint8_t flags;    /* enum gpu_flag */
    uint8_t index;    /* a GPU keeps it; the round ends at the last */
    uint8_t count;    /* it can grow */
    uint16_t answers; /* the `number` of the latest request that was read before this round */
    int64_t started_ms, at_ms; /* by clock_uptime_ms() */

    int64_t memory_bytes;
    int64_t recent_max_memory_bytes; /* since the reading before */
    int64_t max_memory_bytes;
    int64_t memory_limit_bytes;
    int64_t power_mw, power_limit_mw;

    int64_t busy_ms;
    int64_t spinning_ms; /* the part of busy_ms at full utilisation and near idle power */
    int64_t energy_mj;
    int64_t throttled_ms; /* while busy, for any cause */
    int64_t throttled_by_ms[GPU_THROTTLE_COUNT];
    int64_t xid_count;
    int64_t xid; /* the first; UNKNOWN while there is none */

    union { /* terminated, printable ASCII */
        struct {
            char uuid[96];
            char model[96];
        };
        char reason[192]; /* for people: "NVIDIA's driver is not loaded" */
    };
};

enum gpu_request_kind {
    GPU_REQUEST_ROUND,  /* ask the driver now, and send a round */
    GPU_REQUEST_LAST,   /* the same, then exit */
    GPU_REQUEST_FOLLOW, /* `pid` replaces --pid; no round is sent */
};

struct gpu_request {
    uint16_t kind;   /* enum gpu_request_kind */
    uint16_t number; /* not 0; it comes back in `answers` */
    pid_t pid;
};
