/* Like `workload`, for the uses of memory and children that mislead the kernel's counters. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    FAILED = 125
};

static struct region {
    char *start;
    size_t bytes;
} first, latest;

static int must(int result, const char *what)
{
    if (result < 0)
        err(FAILED, "%s", what);
    return result;
}

static int number_of(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || *end)
        errx(FAILED, "not a number: %s", text);
    return (int)number;
}

static void write_region(struct region region)
{
    for (size_t at = 0; at < region.bytes; at += PAGE_BYTES)
        ((volatile char *)region.start)[at] = 1;
}

static void fill(const char *mib, int flags)
{
    latest.bytes = (size_t)number_of(mib) << 20;
    latest.start = mmap(NULL, latest.bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (latest.start == MAP_FAILED)
        err(FAILED, "mmap");
    write_region(latest);
    first = first.start ? first : latest;
}

/* Starts a child that uses this much CPU time, and waits until it is gone. */
static void run_child(int cpu_ms)
{
    if (must(fork(), "fork") == 0) {
        while (clock() < (clock_t)cpu_ms * (CLOCKS_PER_SEC / 1000))
            continue;
        _exit(0);
    }
    wait(NULL);
}

static void set_child_action(void (*handler)(int), int flags)
{
    must(sigaction(SIGCHLD, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL),
         "sigaction");
}

/* Each returns 0 if the step is not one of its own. */
static int do_plain_step(const char *step)
{
    if (strcmp(step, "free") == 0)
        must(madvise(latest.start, latest.bytes, MADV_FREE), "madvise");
    else if (strcmp(step, "reuse") == 0)
        write_region(latest);
    else if (strcmp(step, "reuse-first") == 0)
        write_region(first);
    else if (strcmp(step, "page-out") == 0)
        must(madvise(latest.start, latest.bytes, MADV_PAGEOUT), "madvise");
    else if (strcmp(step, "ignore-children") == 0)
        set_child_action(SIG_IGN, 0);
    else if (strcmp(step, "no-zombies") == 0)
        set_child_action(SIG_DFL, SA_NOCLDWAIT);
    else
        return 0;
    return 1;
}

static int do_step_with(const char *step, const char *argument)
{
    if (strcmp(step, "fill") == 0)
        fill(argument, 0);
    else if (strcmp(step, "lock") == 0)
        fill(argument, MAP_LOCKED);
    else if (strcmp(step, "huge") == 0)
        fill(argument, MAP_HUGETLB);
    else if (strcmp(step, "child") == 0)
        run_child(number_of(argument));
    else if (strcmp(step, "sleep") == 0)
        poll(NULL, 0, number_of(argument));
    else if (strcmp(step, "touch") == 0)
        close(must(open(argument, O_WRONLY | O_CREAT, 0644), argument));
    else if (strcmp(step, "wait-for") == 0)
        while (access(argument, F_OK) < 0)
            poll(NULL, 0, 20);
    else
        return 0;
    return 1;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (do_plain_step(argv[i]))
            continue;
        if (i + 1 == argc || !do_step_with(argv[i], argv[i + 1]))
            errx(FAILED,
                 "the steps are: fill|lock|huge MIB, free, page-out, reuse[-first], "
                 "ignore-children, no-zombies, child CPU_MS, sleep MS, touch|wait-for FILE");
        i++;
    }
    return 0;
}
