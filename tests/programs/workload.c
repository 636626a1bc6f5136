/* A job whose use is known: its arguments are steps, done in order. `workload` alone lists them. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    MAX_REGIONS = 4096,
    FAILED = 125
};

static struct region {
    volatile char *start;
    size_t bytes;
} regions[MAX_REGIONS];
static size_t region_count;
static char block[64 * 1024];
/* Children live until this pipe closes. */
static int lifeline[2] = {-1, -1};

static long must(long result, const char *what)
{
    if (result < 0)
        err(FAILED, "%s", what);
    return result;
}

static size_t bytes_of(const char *text)
{
    char *unit;
    size_t value = strtoull(text, &unit, 10);
    const char *units = "KMG", *found = strchr(units, *unit);
    if (unit == text || !found)
        errx(FAILED, "bad size or count: %s", text);
    return *unit ? value << (10 * (found - units + 1)) : value;
}

static double seconds_of(const char *text)
{
    char *unit;
    double value = strtod(text, &unit);
    if (unit != text && strcmp(unit, "ms") == 0)
        return value / 1000;
    if (unit == text || (*unit && strcmp(unit, "s") != 0))
        errx(FAILED, "bad time: %s", text);
    return value;
}

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double after(const char *time)
{
    return now(CLOCK_MONOTONIC) + seconds_of(time);
}

static void sleep_until(double end)
{
    struct timespec time = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) != 0) {
    }
}

static void dirty(struct region region)
{
    for (size_t at = 0; at < region.bytes; at += PAGE_BYTES)
        region.start[at] = 1;
}

static struct region add_region(size_t bytes, int flags, int fd)
{
    if (region_count == MAX_REGIONS)
        errx(FAILED, "too many allocations");
    void *start = mmap(NULL, bytes, fd < 0 ? PROT_READ | PROT_WRITE : PROT_READ, flags, fd, 0);
    if (start == MAP_FAILED)
        err(FAILED, "mmap");
    return regions[region_count++] = (struct region){start, bytes};
}

static void hold(size_t bytes)
{
    if (bytes)
        dirty(add_region(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1));
}

static void free_last(void)
{
    region_count--;
    munmap((void *)regions[region_count].start, regions[region_count].bytes);
}

static void burn(clockid_t clock, const char *time)
{
    for (double end = now(clock) + seconds_of(time); now(clock) < end;)
        for (volatile int i = 0; i < 20000; i++) {
        }
}

static void wait_for_close(int pipe_fds[2])
{
    char byte;
    close(pipe_fds[1]);
    must(read(pipe_fds[0], &byte, 1), "read");
    close(pipe_fds[0]);
}

static void step_hold(char **args)
{
    hold(bytes_of(args[0]));
}

static void step_share(char **args)
{
    dirty(add_region(bytes_of(args[0]), MAP_SHARED | MAP_ANONYMOUS, -1));
}

static void step_free(char **args)
{
    (void)args;
    while (region_count)
        free_last();
}

static void step_spike(char **args)
{
    hold(bytes_of(args[0]));
    sleep_until(after(args[1]));
    free_last();
}

static void step_churn(char **args)
{
    for (size_t left = bytes_of(args[1]); left; left--) {
        hold(bytes_of(args[0]));
        free_last();
    }
}

static void step_grow(char **args)
{
    double next = now(CLOCK_MONOTONIC);
    for (long tenths = (long)(seconds_of(args[1]) * 10); tenths > 0; tenths--) {
        hold(bytes_of(args[0]) / 10);
        sleep_until(next += 0.1);
    }
}

static void step_thrash(char **args)
{
    for (double end = after(args[0]); now(CLOCK_MONOTONIC) < end;)
        for (size_t i = 0; i < region_count; i++)
            dirty(regions[i]);
}

static void step_children(char **args)
{
    int ready[2];
    must(pipe(ready), "pipe");
    if (lifeline[0] < 0)
        must(pipe(lifeline), "pipe");
    for (size_t left = bytes_of(args[0]); left; left--) {
        if (must(fork(), "fork") == 0) {
            hold(bytes_of(args[1]));
            close(ready[1]);
            wait_for_close(lifeline);
            _exit(0);
        }
    }
    wait_for_close(ready);
}

static void step_reap(char **args)
{
    (void)args;
    if (lifeline[0] >= 0)
        wait_for_close(lifeline);
    lifeline[0] = -1;
    while (wait(NULL) > 0) {
    }
}

static void step_fork_storm(char **args)
{
    for (size_t left = bytes_of(args[0]); left; left--) {
        pid_t child = (pid_t)must(fork(), "fork");
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
    }
}

static void step_burn(char **args)
{
    burn(CLOCK_PROCESS_CPUTIME_ID, args[0]);
}

static void step_spin(char **args)
{
    burn(CLOCK_MONOTONIC, args[0]);
}

static void step_burners(char **args)
{
    size_t count = bytes_of(args[0]);
    for (size_t i = 0; i < count; i++) {
        if (must(fork(), "fork") == 0) {
            burn(CLOCK_PROCESS_CPUTIME_ID, args[1]);
            _exit(0);
        }
    }
    for (size_t i = 0; i < count; i++)
        wait(NULL);
}

static void step_orphan(char **args)
{
    int done[2];
    must(pipe(done), "pipe");
    pid_t child = (pid_t)must(fork(), "fork");
    if (child == 0) {
        if (must(fork(), "fork") == 0)
            burn(CLOCK_PROCESS_CPUTIME_ID, args[0]);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    wait_for_close(done);
}

static int create(const char *path, int flags)
{
    return (int)must(open(path, O_WRONLY | O_CREAT | O_TRUNC | flags, 0666), path);
}

static void step_write(char **args)
{
    int fd = create(args[0], 0);
    for (size_t left = bytes_of(args[1]); left;)
        left -= (size_t)must(write(fd, block, left < sizeof block ? left : sizeof block), args[0]);
    close(fd);
}

static void step_sync_writes(char **args)
{
    int fd = create(args[0], O_SYNC);
    for (double end = after(args[1]); now(CLOCK_MONOTONIC) < end;)
        must(pwrite(fd, block, sizeof block, 0), args[0]);
    close(fd);
}

static void step_read(char **args)
{
    int fd = (int)must(open(args[0], O_RDONLY), args[0]);
    while (must(read(fd, block, sizeof block), args[0]) > 0) {
    }
    close(fd);
}

static void step_map(char **args)
{
    int fd = (int)must(open(args[0], O_RDONLY), args[0]);
    struct region region =
        add_region((size_t)must(lseek(fd, 0, SEEK_END), args[0]), MAP_SHARED, fd);
    for (size_t at = 0; at < region.bytes; at += PAGE_BYTES)
        (void)region.start[at];
    close(fd);
}

static void step_remap(char **args)
{
    for (size_t left = bytes_of(args[1]); left; left--) {
        step_map(args);
        free_last();
    }
}

static void step_write_mapped(char **args)
{
    size_t bytes = bytes_of(args[1]);
    int fd = (int)must(open(args[0], O_RDWR | O_CREAT, 0600), args[0]);
    must(ftruncate(fd, (off_t)bytes), args[0]);
    volatile char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(start == MAP_FAILED ? -1 : 0, args[0]);
    for (size_t at = 0; at < bytes; at += PAGE_BYTES)
        start[at] = 1;
    munmap((void *)start, bytes);
    close(fd);
}

static void step_delete(char **args)
{
    must(unlink(args[0]), args[0]);
}

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold_one;

static void *take_both_locks(void *first)
{
    int is_a = first == &locks[0];
    prctl(PR_SET_NAME, is_a ? "locker-a" : "locker-b");
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&locks[is_a]);
    return NULL;
}

static void step_deadlock(char **args)
{
    (void)args;
    pthread_t thread;
    pthread_barrier_init(&both_hold_one, NULL, 3);
    for (int i = 0; i < 2; i++)
        if (pthread_create(&thread, NULL, take_both_locks, &locks[i]) != 0)
            errx(FAILED, "cannot start a thread");
    pthread_barrier_wait(&both_hold_one);
}

static void step_sleep(char **args)
{
    sleep_until(after(args[0]));
}

static void step_tick(char **args)
{
    for (double end = after(args[1]); now(CLOCK_MONOTONIC) < end;)
        sleep_until(after(args[0]));
}

static void step_touch(char **args)
{
    int fd = create(args[0], 0);
    must(dprintf(fd, "%d\n", (int)getpid()), args[0]);
    close(fd);
}

/* Waits on inotify where it can: under emulation, quick polling would count as progress. */
static void step_wait_for(char **args)
{
    struct pollfd changes = {.fd = inotify_init(), .events = POLLIN};
    snprintf(block, sizeof block, "%s", args[0]);
    int watched = inotify_add_watch(changes.fd, dirname(block), IN_CREATE | IN_MOVED_TO) >= 0;
    for (double end = after("600"); access(args[0], F_OK) != 0;) {
        if (now(CLOCK_MONOTONIC) > end)
            errx(FAILED, "%s never appeared", args[0]);
        if (poll(&changes, 1, watched ? 1000 : 20) > 0)
            must(read(changes.fd, block, sizeof block), "inotify");
    }
    close(changes.fd);
}

static void step_name(char **args)
{
    prctl(PR_SET_NAME, args[0]);
}

static void step_raise(char **args)
{
    raise((int)bytes_of(args[0]));
}

static void step_exit(char **args)
{
    exit((int)bytes_of(args[0]));
}

static const struct step {
    const char *name;
    int arg_count;
    void (*run)(char **args);
    const char *help;
} steps[] = {
    {"hold", 1, step_hold, "SIZE: fill and keep private memory (4096, 64K, 100M, 1G)"},
    {"share", 1, step_share, "SIZE: the same in a shared mapping"},
    {"free", 0, step_free, "release all that hold, share, grow and map kept"},
    {"spike", 2, step_spike, "SIZE TIME: hold memory for a moment (50ms, 1.5s)"},
    {"churn", 2, step_churn, "SIZE COUNT: fill and release memory again and again"},
    {"grow", 2, step_grow, "SIZE TIME: hold SIZE more each second"},
    {"thrash", 1, step_thrash, "TIME: keep writing to the held memory"},
    {"children", 2, step_children, "COUNT SIZE: forks that share the heap and each hold SIZE more"},
    {"reap", 0, step_reap, "end those children, as the last step does by itself"},
    {"fork-storm", 1, step_fork_storm, "COUNT: one child after another, each ending at once"},
    {"burn", 1, step_burn, "TIME: use that much CPU time"},
    {"spin", 1, step_spin, "TIME: use the CPU for that much wall time"},
    {"burners", 2, step_burners, "COUNT TIME: children that each burn TIME, side by side"},
    {"orphan", 1, step_orphan, "TIME: a grandchild burns TIME after its parent has gone"},
    {"write", 2, step_write, "FILE SIZE"},
    {"sync-writes", 2, step_sync_writes, "FILE TIME: keep waiting for the disk"},
    {"read", 1, step_read, "FILE"},
    {"map", 1, step_map, "FILE: map it, read each page and keep it mapped"},
    {"remap", 2, step_remap, "FILE COUNT: map, read and unmap it again and again"},
    {"write-mapped", 2, step_write_mapped, "FILE SIZE: map it, write to each page and unmap it"},
    {"delete", 1, step_delete, "FILE"},
    {"deadlock", 0, step_deadlock, "leave the threads locker-a and locker-b deadlocked, and go on"},
    {"sleep", 1, step_sleep, "TIME"},
    {"tick", 2, step_tick, "PERIOD TIME: wake for a timer and do nothing"},
    {"touch", 1, step_touch, "FILE: write the pid to it"},
    {"wait-for", 1, step_wait_for, "FILE: until it exists"},
    {"name", 1, step_name, "NAME: rename the process"},
    {"raise", 1, step_raise, "NUMBER: send itself that signal"},
    {"exit", 1, step_exit, "STATUS"},
    {NULL, 0, NULL, NULL},
};

int main(int argc, char **argv)
{
    if (argc < 2) {
        for (const struct step *step = steps; step->name; step++)
            printf("%-12s %s\n", step->name, step->help);
        return FAILED;
    }
    for (int at = 1; at < argc;) {
        const struct step *step = steps;
        while (step->name && strcmp(step->name, argv[at]) != 0)
            step++;
        if (!step->name || at + step->arg_count >= argc)
            errx(FAILED, "unknown or incomplete step: %s", argv[at]);
        step->run(argv + at + 1);
        at += 1 + step->arg_count;
    }
    step_reap(NULL);
    return 0;
}
