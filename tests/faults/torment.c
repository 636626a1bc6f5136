/* For the .bats files: runs jobmon once for each call that can fail, and checks what it leaves. */
#include "torment.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

static const char usage[] =
    "usage: torment monitor FAULT [CGROUP_DIR] -- START_OPTION...\n"
    "       torment requeue|run FAULT\n"
    "       torment load FAULT [LOAD_ARGUMENT...]\n"
    "       torment query FAULT jobmon ARGUMENT...\n"
    "       torment storm none\n"
    "FAULT is io-once, io-onward, disk-full, heap-once, heap-onward, deletion or kill, each tried\n"
    "at every call in turn; or random-kill or none, tried TRIALS times. It works in the current\n"
    "folder, and prints the number of trials. FIRST=N TRIALS=1 repeats trial N.\n";

static const char *const fault_names[] = {
    [FAULT_NONE] = "none",
    [FAULT_IO_ONCE] = "io-once",
    [FAULT_IO_ONWARD] = "io-onward",
    [FAULT_DISK_FULL] = "disk-full",
    [FAULT_HEAP_ONCE] = "heap-once",
    [FAULT_HEAP_ONWARD] = "heap-onward",
    [FAULT_DELETION] = "deletion",
    [FAULT_KILL] = "kill",
    [FAULT_RANDOM_KILL] = "random-kill",
};

static const struct subject {
    const char *name;
    void (*try)(char **operands);
} subjects[] = {
    {"monitor", trial_of_monitor}, {"requeue", trial_of_requeue}, {"run", trial_of_run},
    {"load", trial_of_load},       {"query", trial_of_query},     {"storm", trial_of_storm},
};

enum {
    MOST_COMPLAINTS = 20
};

struct injection *injection;
static int complaints;
static uint64_t random_state;

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("trial %ld (%s): ", injection->nth, injection->struck);
    vprintf(format, arguments);
    printf("\n%s", messages());
    fflush(stdout);
    va_end(arguments);
    complaints++;
}

unsigned random_below(unsigned bound)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(random_state >> 33) % bound;
}

void sleep_us(int64_t duration_us)
{
    nanosleep(&(struct timespec){duration_us / 1000000, duration_us % 1000000 * 1000}, NULL);
}

int64_t monotonic_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int64_t number_in(const char *variable, int64_t fallback)
{
    const char *text = getenv(variable);
    if (text && parse_count(span_of(text), &fallback) < 0)
        errx(2, "%s is not a number", variable);
    return fallback;
}

static void prepare_injector(void)
{
    char path[PATH_MAX];
    char self[PATH_MAX];
    AUTO_CLOSE int fd = open("injection", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (fd < 0 || ftruncate(fd, sizeof *injection) < 0 || !realpath("injection", path) ||
        !realpath("/proc/self/exe", self))
        err(2, "injection");
    injection = mmap(NULL, sizeof *injection, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (injection == MAP_FAILED)
        err(2, "injection");
    setenv(INJECTION_VARIABLE, path, 1);
    *strrchr(self, '/') = '\0';
    TEXT_FORMAT(path, "%s/injector.so", self);
    setenv("LD_PRELOAD", path, 1);
}

int main(int argc, char **argv)
{
    const struct subject *subject = NULL;
    int fault = -1;
    for (size_t i = 0; argc >= 3 && i < ARRAY_LENGTH(subjects); i++)
        subject = strcmp(argv[1], subjects[i].name) == 0 ? &subjects[i] : subject;
    for (int i = 0; argc >= 3 && i < (int)ARRAY_LENGTH(fault_names); i++)
        fault = strcmp(argv[2], fault_names[i]) == 0 ? i : fault;
    if (!subject || fault < 0) {
        fputs(usage, stderr);
        return 2;
    }
    bool is_at_calls = fault != FAULT_NONE && fault != FAULT_RANDOM_KILL;
    int64_t first = number_in("FIRST", 1);
    int64_t most = number_in("TRIALS", is_at_calls ? INT_MAX : 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prepare_injector();
    children_adopt_orphans();

    int64_t trials = 0;
    for (; trials < most && complaints < MOST_COMPLAINTS; trials++) {
        *injection = (struct injection){.fault = (enum fault)fault, .nth = first + trials};
        random_state = (uint64_t)injection->nth;
        messages_clear();
        subject->try(argv + 3);
        if (is_at_calls && !injection->struck[0])
            break; /* it made fewer calls than that */
    }
    printf("%lld\n", (long long)trials);
    return complaints > 0;
}
