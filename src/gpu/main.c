/* jobmon-gpu: its arguments and its loop. reading.h describes both. */
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "gpu/job_gpus.h"
#include "gpu/outlet.h"

enum {
    /* NVML's calls have been seen to return after 45 s. */
    HUNG_DRIVER_SECONDS = 300,
    SHORTEST_INTERVAL_MS = 10,
};

struct arguments {
    int channel_fd, cgroup_fd;
    pid_t pid, environment_of;
    int64_t interval_ms;
    const char *sysroot;
    bool once;
};

static struct job_gpus gpus;

static bool parse_int(const char *text, int *value)
{
    int64_t count;
    if (parse_count(span_of(text), &count) < 0 || count > INT_MAX)
        return false;
    *value = (int)count;
    return true;
}

static bool take_option(int letter, const char *value, struct arguments *arguments)
{
    switch (letter) {
    case 'c':
        return parse_int(value, &arguments->channel_fd);
    case 'g':
        return parse_int(value, &arguments->cgroup_fd);
    case 'p':
        return parse_int(value, &arguments->pid);
    case 'e':
        return parse_int(value, &arguments->environment_of);
    case 'i':
        return parse_duration_ms(span_of(value), &arguments->interval_ms) == 0;
    case 's':
        arguments->sysroot = value;
        return true;
    case 'o':
        arguments->once = true;
        return true;
    default:
        return false;
    }
}

static bool parse_arguments(int argc, char **argv, struct arguments *arguments)
{
    static const struct option options[] = {
        {"channel", required_argument, NULL, 'c'},
        {"cgroup-fd", required_argument, NULL, 'g'},
        {"pid", required_argument, NULL, 'p'},
        {"environment-of", required_argument, NULL, 'e'},
        {"interval", required_argument, NULL, 'i'},
        {"sysroot", required_argument, NULL, 's'},
        {"once", no_argument, NULL, 'o'},
        {0},
    };
    *arguments = (struct arguments){-1, -1, .interval_ms = 5 * SECOND_MS, .sysroot = ""};
    for (int letter; (letter = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (!take_option(letter, optarg, arguments))
            return false;
    }
    arguments->interval_ms = MIN(MAX(arguments->interval_ms, SHORTEST_INTERVAL_MS), DAY_MS);
    return optind == argc;
}

/* A crash leaves no core file among the job's, and a hang does not outlive a killed monitor. */
static void prepare_for_a_bad_driver(void)
{
    sigset_t alarm_only;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
}

static bool send_round(const struct outlet *outlet, uint16_t answers, bool was_asked_for)
{
    static struct gpu_reading round[MAX_GPUS];
    size_t count = job_gpus_report(&gpus, round);
    for (size_t i = 0; i < count; i++)
        round[i].answers = answers;
    return outlet_send(outlet, round, count, was_asked_for);
}

static void measure(const struct outlet *outlet, const struct arguments *arguments)
{
    /* Looks divide the interval evenly. */
    int64_t longest_ms = gpus.driver->longest_span_ms;
    int64_t looks_per_round = (arguments->interval_ms + longest_ms - 1) / longest_ms;
    int64_t span_ms = arguments->interval_ms / looks_per_round;
    int64_t due_ms = clock_uptime_ms(), looks = 0;
    uint16_t answers = 0;
    for (;;) {
        struct gpu_request request;
        int got = outlet_wait(outlet, due_ms - clock_uptime_ms(), &request);
        if (got < 0)
            return;
        if (got)
            answers = request.number;
        if (got && request.kind == GPU_REQUEST_FOLLOW) {
            gpu_owners_follow(&gpus.owners, request.pid);
            continue;
        }
        if (!got && clock_uptime_ms() < due_ms)
            continue;
        alarm(HUNG_DRIVER_SECONDS);
        job_gpus_look(&gpus);
        alarm(0);
        /* A round that was asked for counts as the regular one. */
        looks = got ? 0 : looks;
        if (looks++ % looks_per_round == 0 && !send_round(outlet, answers, got))
            return;
        if (arguments->once || (got && request.kind == GPU_REQUEST_LAST))
            return;
        due_ms = clock_uptime_ms() + span_ms;
    }
}

int main(int argc, char **argv)
{
    struct arguments arguments;
    struct outlet outlet;
    if (!parse_arguments(argc, argv, &arguments)) {
        fputs("usage: " GPU_HELPER_NAME " [--once] [--interval DURATION] [--pid PID]\n"
              "jobmon starts this program in jobs that have GPUs. By hand, it prints what it "
              "reads.\n",
              stderr);
        return 2;
    }
    if (!outlet_open(&outlet, arguments.channel_fd))
        return 1;
    prepare_for_a_bad_driver();
    gpu_owners_open(&gpus.owners, arguments.sysroot, arguments.cgroup_fd);
    gpu_owners_follow(&gpus.owners, arguments.pid);
    alarm(HUNG_DRIVER_SECONDS);
    bool can_measure = job_gpus_find(&gpus, arguments.sysroot, arguments.environment_of);
    if (can_measure)
        measure(&outlet, &arguments);
    else
        send_round(&outlet, 0, true);
    /* The kernel frees what the library holds, and its own clean-up could hang. */
    _exit(!can_measure);
}
