/* A driver's library holds 12 MiB or more, which is too much to pass for the job's. */
#include "monitor/helper_use.h"

#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/clock.h"
#include "cgroup/members.h"
#include "gpu/reading.h"
#include "proc/files.h"
#include "proc/process.h"

enum {
    EXIT_CHECKS = 20,
    EXIT_CHECK_MS = 2,
    /* A search is charged by the process, so that load does not change it: 4 times its cost. */
    SEARCH_US_PER_PROCESS = 20,
};

/* A rise of less than this is not worth a search for a new helper. */
#define HELPER_LEAST_BYTES (2 * MIB)

static const enum metric levels[] = {METRIC_RSS, METRIC_SHMEM, METRIC_TASKS};
static const enum metric times[] = {METRIC_CPU, METRIC_CPU_USER, METRIC_CPU_SYSTEM};

struct reading {
    int proc_fd;
    struct sample use;
    int64_t fleeting_bytes;
};

static void add_to(struct sample *sample, enum metric metric, int64_t value)
{
    sample_set(sample, metric, add_known(sample_get(sample, metric), value));
}

static int64_t ticks_us(int64_t ticks)
{
    return process_ticks_to_ms(ticks) * 1000;
}

static int64_t own_cpu_us(const struct process *process)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(process->pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return ticks_us(process->user_ticks + process->system_ticks);
    return (int64_t)time.tv_sec * 1000 * 1000 + time.tv_nsec / 1000;
}

/* False if it shows no memory, as it exits. */
static bool add_process(struct reading *reading, const struct process *process)
{
    int64_t peak, resident, anon, shmem;
    const struct proc_field fields[] = {
        {"VmHWM", &peak}, {"VmRSS", &resident}, {"RssAnon", &anon}, {"RssShmem", &shmem}};
    struct sample *use = &reading->use;
    add_to(use, METRIC_CPU,
           own_cpu_us(process) +
               ticks_us(process->children_user_ticks + process->children_system_ticks));
    add_to(use, METRIC_CPU_USER, ticks_us(process->user_ticks + process->children_user_ticks));
    add_to(use, METRIC_CPU_SYSTEM,
           ticks_us(process->system_ticks + process->children_system_ticks));
    add_to(use, METRIC_TASKS, process->threads);
    if (proc_fields_read(reading->proc_fd, process->pid, "status", fields, ARRAY_LENGTH(fields)) <
            0 ||
        !is_known(anon))
        return false;
    add_to(use, METRIC_RSS, add_known(anon, shmem));
    add_to(use, METRIC_SHMEM, shmem);
    reading->fleeting_bytes += MAX(MAX(peak, 0) - MAX(resident, 0), 0);
    return true;
}

/* Of a child that has exited; it is not reaped. The C library's waitid() has no rusage. */
static int64_t peak_of_zombie_bytes(pid_t pid)
{
    siginfo_t change = {0};
    struct rusage usage = {0};
    syscall(SYS_waitid, P_PID, pid, &change, WEXITED | WNOHANG | WNOWAIT, &usage);
    return usage.ru_maxrss * KIB;
}

static bool read_process(const struct helper_use *helper, int proc_fd, struct process *process)
{
    return process_read(proc_fd, helper->pid, process) == 0 &&
           process->start_ticks == helper->start_ticks;
}

/* Its memory no longer shows, but the cgroup has it until the exit is done. */
static bool await_exit(struct helper_use *helper, int proc_fd, struct process *process)
{
    for (int check = 0; read_process(helper, proc_fd, process); check++) {
        if (process_has_exited(process))
            return true;
        if (helper->was_awaited || check == EXIT_CHECKS) {
            helper->was_awaited = true;
            return false;
        }
        poll(NULL, 0, EXIT_CHECK_MS);
    }
    return true;
}

/* Raises its figures. Levels only fall where the caller has cleared them. */
static void read_helper(struct helper_use *helper, int proc_fd)
{
    struct reading reading = {proc_fd};
    struct process process;
    bool is_there = read_process(helper, proc_fd, &process);
    if (!is_there || (!add_process(&reading, &process) && await_exit(helper, proc_fd, &process))) {
        helper->has_ended = true;
        reading.fleeting_bytes = peak_of_zombie_bytes(helper->pid);
    }
    sample_raise(&helper->use, &reading.use);
    helper->fleeting_bytes = MAX(helper->fleeting_bytes, reading.fleeting_bytes);
}

void helper_uses_read(struct helper_uses *uses, int proc_fd)
{
    for (size_t i = 0; i < uses->count; i++) {
        struct helper_use *helper = &uses->items[i];
        for (size_t level = 0; level < ARRAY_LENGTH(levels); level++)
            sample_set(&helper->use, levels[level], UNKNOWN);
        helper->fleeting_bytes = 0;
        if (!helper->has_ended)
            read_helper(helper, proc_fd);
    }
}

static struct helper_use *make_room(struct helper_uses *uses)
{
    if (uses->count < MAX_HELPERS)
        return &uses->items[uses->count++];
    for (size_t i = 1; i < uses->count; i++) {
        struct helper_use *helper = &uses->items[i];
        if (!helper->has_ended)
            continue;
        for (size_t time = 0; time < ARRAY_LENGTH(times); time++)
            add_to(&uses->of_forgotten, times[time], sample_get(&helper->use, times[time]));
        return helper;
    }
    return NULL;
}

void helper_uses_add(struct helper_uses *uses, int proc_fd, pid_t pid)
{
    struct process process;
    struct helper_use *helper = process_read(proc_fd, pid, &process) < 0 ? NULL : make_room(uses);
    if (!helper)
        return;
    *helper = (struct helper_use){pid, process.start_ticks};
    proc_file_read(proc_fd, pid, "cgroup", helper->cgroups, sizeof helper->cgroups);
}

struct search {
    struct helper_uses *uses;
    int proc_fd;
    int64_t processes;
};

static int add_if_helper(void *context, pid_t pid)
{
    struct search *search = context;
    struct helper_uses *uses = search->uses;
    char name[32];
    search->processes++;
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->items[i].pid == pid && !uses->items[i].has_ended)
            return 0;
    }
    if (pid > 0 && proc_file_read(search->proc_fd, pid, "comm", name, sizeof name) > 0 &&
        strcmp(name, GPU_HELPER_NAME "\n") == 0)
        helper_uses_add(uses, search->proc_fd, pid);
    return 0;
}

/* In an older cgroup, a helper's CPU time may be from before the job's counts. */
static void search_for_others(struct helper_uses *uses, const struct target *target,
                              int64_t job_bytes)
{
    int64_t now_ms = clock_uptime_ms();
    uses->searched_bytes = MIN(uses->searched_bytes, MAX(job_bytes, 0));
    if (!target->cgroups_are_fresh || target->members_fd < 0 ||
        job_bytes < uses->searched_bytes + HELPER_LEAST_BYTES ||
        !budget_allows(&uses->budget, now_ms))
        return;
    struct search search = {uses, target->proc_fd};
    cgroup_each_pid(target->members_fd, add_if_helper, &search);
    uses->searched_bytes = job_bytes;
    budget_spend(&uses->budget, now_ms, search.processes * SEARCH_US_PER_PROCESS);
}

static void reduce(struct sample *sample, enum metric metric, int64_t amount)
{
    if (sample_has(sample, metric))
        sample_set(sample, metric, MAX(sample->values[metric] - amount, 0));
}

void helper_uses_subtract(struct helper_uses *uses, const struct target *target,
                          struct sample *sample)
{
    search_for_others(uses, target, sample_get(sample, METRIC_RSS));
    /* Of its memory before and after the cgroup's was read, the higher counts. */
    for (size_t i = 0; i < uses->count; i++) {
        if (!uses->items[i].has_ended)
            read_helper(&uses->items[i], target->proc_fd);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(levels); i++)
        reduce(sample, levels[i], helper_uses_sum(uses, NULL, levels[i]));
    for (size_t i = 0; i < ARRAY_LENGTH(times); i++) {
        enum metric metric = times[i];
        int64_t raw_us = sample_get(sample, metric);
        if (!is_known(raw_us))
            continue;
        reduce(sample, metric, helper_uses_sum(uses, NULL, metric));
        /* The two are read at different moments, and a fall would pass for a counter's reset. */
        if (raw_us >= sample_get(&uses->raw, metric))
            sample->values[metric] =
                MAX(sample->values[metric], sample_get(&uses->reduced, metric));
        sample_set(&uses->raw, metric, raw_us);
        sample_set(&uses->reduced, metric, sample->values[metric]);
    }
}

static bool is_in(const struct helper_use *helper, const char *dir)
{
    if (!dir)
        return true;
    size_t length = strlen(dir);
    for (const char *at = helper->cgroups; (at = strchr(at, '/'));) {
        if (strncmp(++at, dir, length) == 0 && (at[length] == '/' || at[length] == '\n'))
            return true;
    }
    return false;
}

int64_t helper_uses_sum(const struct helper_uses *uses, const char *dir, enum metric metric)
{
    int64_t sum = uses && !dir ? MAX(sample_get(&uses->of_forgotten, metric), 0) : 0;
    for (size_t i = 0; uses && i < uses->count; i++) {
        if (is_in(&uses->items[i], dir))
            sum = add_known(sum, sample_get(&uses->items[i].use, metric));
    }
    return sum;
}

int64_t helper_uses_fleeting_bytes(const struct helper_uses *uses)
{
    int64_t bytes = 0;
    for (size_t i = 0; uses && i < uses->count; i++)
        bytes += uses->items[i].fleeting_bytes;
    return bytes;
}

void helper_uses_subtract_in(const struct helper_uses *uses, const char *dir, struct sample *sample)
{
    reduce(sample, METRIC_RSS, helper_uses_sum(uses, dir, METRIC_RSS));
    reduce(sample, METRIC_CPU, helper_uses_sum(uses, dir, METRIC_CPU));
}
