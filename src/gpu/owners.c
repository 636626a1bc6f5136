/* Whether a process on a GPU is the job's. */
#include "gpu/owners.h"

#include <fcntl.h>
#include <limits.h>

#include "base/array.h"
#include "cgroup/members.h"
#include "proc/process.h"

/* The kernel gives its first pid namespace a fixed number. */
#define HOST_PID_NAMESPACE "pid:[4026531836]"

enum {
    MOST_ANCESTORS = 256
};

void gpu_owners_open(struct gpu_owners *owners, const char *sysroot, int cgroup_fd)
{
    char path[PATH_MAX], name[32];
    TEXT_FORMAT(path, "%s/proc/self/ns/pid", sysroot);
    ssize_t length = readlink(path, name, sizeof name);
    owners->is_in_pid_namespace =
        length > 0 && !span_equals((struct span){name, (size_t)length}, HOST_PID_NAMESPACE);
    owners->cgroup_fd = cgroup_fd;
    owners->proc_fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void gpu_owners_follow(struct gpu_owners *owners, pid_t root)
{
    struct process process;
    bool exists = root > 0 && process_read(owners->proc_fd, root, &process) == 0;
    owners->root = exists ? root : 0;
    owners->root_start_ticks = exists ? process.start_ticks : UNKNOWN;
}

static int add_member(void *context, pid_t pid)
{
    struct gpu_owners *owners = context;
    if (ARRAY_RESERVE(owners->members, owners->member_capacity, owners->member_count + 1) < 0)
        return -ENOMEM;
    owners->members[owners->member_count++] = pid;
    return 0;
}

static bool is_in_cgroup(struct gpu_owners *owners, pid_t pid)
{
    if (owners->cgroup_fd >= 0 && !owners->members_are_fresh) {
        owners->member_count = 0;
        owners->members_are_fresh = true;
        cgroup_each_pid(owners->cgroup_fd, add_member, owners);
    }
    for (size_t i = 0; i < owners->member_count; i++) {
        if (owners->members[i] == pid)
            return true;
    }
    return false;
}

static struct known_owner *recall(struct gpu_owners *owners, pid_t pid)
{
    for (size_t i = 0; i < MIN(owners->known_count, ARRAY_LENGTH(owners->known)); i++) {
        if (owners->known[i].pid == pid)
            return &owners->known[i];
    }
    return NULL;
}

static bool is_known_as_ours(struct gpu_owners *owners, const struct process *process)
{
    const struct known_owner *known = recall(owners, process->pid);
    return (process->pid == owners->root && process->start_ticks == owners->root_start_ticks) ||
           (known && known->owner == OWNER_JOB && known->start_ticks == process->start_ticks);
}

static enum gpu_owner owner_by_descent(struct gpu_owners *owners, struct process process)
{
    if (!owners->root)
        return OWNER_STRANGER;
    for (int i = 0; i < MOST_ANCESTORS && process.parent > 1; i++) {
        struct process parent;
        if (process_read(owners->proc_fd, process.parent, &parent) < 0)
            break;
        if (is_known_as_ours(owners, &parent))
            return OWNER_JOB;
        process = parent;
    }
    if (process.session == owners->root || (process.parent == 1 && owners->root == 1))
        return OWNER_JOB;
    /* An orphan in the job's session may have come from the job or from beside it. */
    bool may_be_orphan = owners->cgroup_fd < 0 && process.parent == 1 &&
                         process.start_ticks > owners->root_start_ticks &&
                         process.session == getsid(owners->root);
    return may_be_orphan ? OWNER_UNCLEAR : OWNER_STRANGER;
}

static enum gpu_owner owner_of_unseen(struct gpu_owners *owners, pid_t pid)
{
    if (getpgid(pid) >= 0) /* it lives, but /proc hides other users' processes */
        return is_in_cgroup(owners, pid) ? OWNER_JOB : OWNER_STRANGER;
    const struct known_owner *known = recall(owners, pid);
    if (known)
        return known->owner;
    return owners->is_in_pid_namespace ? OWNER_UNCLEAR : OWNER_GONE;
}

static enum gpu_owner owner_of(struct gpu_owners *owners, pid_t pid)
{
    struct process process;
    if (pid <= 0)
        return OWNER_UNCLEAR;
    if (process_read(owners->proc_fd, pid, &process) < 0)
        return owner_of_unseen(owners, pid);
    enum gpu_owner owner = is_known_as_ours(owners, &process) || is_in_cgroup(owners, pid)
                               ? OWNER_JOB
                               : owner_by_descent(owners, process);
    /* A cgroup stops listing a process as it exits, so its absence there proves nothing. */
    if (owner != OWNER_JOB && owners->cgroup_fd >= 0 &&
        (process_read(owners->proc_fd, pid, &process) < 0 || process.is_exiting)) {
        const struct known_owner *earlier = recall(owners, pid);
        return earlier ? earlier->owner : OWNER_GONE;
    }
    struct known_owner *known = recall(owners, pid);
    if (!known)
        known = &owners->known[owners->known_count++ % ARRAY_LENGTH(owners->known)];
    *known = (struct known_owner){pid, owner, process.start_ticks};
    return owner;
}

void gpu_owners_place(struct gpu_owners *owners, struct gpu_look *look)
{
    owners->members_are_fresh = false;
    for (size_t i = 0; i < look->process_count; i++)
        look->processes[i].owner = owner_of(owners, look->processes[i].pid);
}
