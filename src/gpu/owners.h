/* Whether a process on a GPU is the job's. */
#pragma once

#include "gpu/device.h"

struct known_owner {
    pid_t pid;
    enum gpu_owner owner;
    int64_t start_ticks;
};

struct gpu_owners {
    pid_t root;    /* or 0 */
    int cgroup_fd; /* or -1 */
    int proc_fd;
    int64_t root_start_ticks;
    bool is_in_pid_namespace; /* where a driver's pids may be the host's */

    pid_t *members; /* of the cgroup */
    size_t member_count, member_capacity;
    bool members_are_fresh;
    /* A ring. It places a process that has ended or lost its parent since. */
    struct known_owner known[MAX_GPU_PROCESSES];
    size_t known_count;
};

void gpu_owners_open(struct gpu_owners *owners, const char *sysroot, int cgroup_fd);
void gpu_owners_follow(struct gpu_owners *owners, pid_t root);

/* Sets the owner of each process of the look. */
void gpu_owners_place(struct gpu_owners *owners, struct gpu_look *look);
