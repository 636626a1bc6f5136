/* Starts `jobmon watch` on a Slurm job's other nodes, in a step that overlaps the job's own. */
#include "control/all_nodes.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

#include "base/array.h"
#include "base/detach.h"
#include "base/file.h"
#include "base/self.h"

enum {
    EXEC_WAIT_MS = 1000
};

/*
 * Each node's task. $0 is the node that has a monitor already, and $1 is the job's name, which the
 * step's would replace. It always succeeds, because the worst status of any step becomes the job's
 * DerivedExitCode. Slurm sends TERM to the task alone, and the job cannot end before the task does,
 * so it passes TERM on and waits 2 s at most.
 */
#define TASK_SCRIPT                                                             \
    "[ \"$SLURMD_NODENAME\" != \"$0\" ] || exit 0; "                            \
    "export SLURM_JOB_NAME=\"$1\"; shift; "                                     \
    "trap '' USR1 USR2 XCPU; "                                                  \
    "trap 'm=$!; [ \"$m\" ] || exit 0; kill $m; "                               \
    "(sleep 2; kill -9 $m) >&- 2>&- & wait $m; kill $!; exit 0' HUP INT TERM; " \
    "\"$@\" & wait; exit 0"

static const char *const step_options[] = {
    "--job-name=jobmon",
    "--ntasks-per-node=1",
    /* It takes nothing from the job's own steps. Before Slurm 22.05, --overlap covers CPUs only. */
    "--overlap",
    "--mem=0",
    "--cpu-bind=none",
    "--mpi=none",
    /* A task that ends or fails on one node must not end the others. */
    "--wait=0",
    "--kill-on-bad-exit=0",
    "--no-kill",
    "--input=none",
    "--output=none",
    "--export=ALL",
};

/* A list for exec. After a failure to grow, `has_failed` stays set. */
struct words {
    char **items;
    size_t count, capacity;
    bool has_failed;
};

static void words_free(struct words *words)
{
    while (words->count)
        free(words->items[--words->count]);
    free(words->items);
}

static void add(struct words *words, const char *format, ...) PRINTF_LIKE(2);
static void add(struct words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (ARRAY_RESERVE(words->items, words->capacity, words->count + 2) < 0 ||
        vasprintf(&words->items[words->count], format, arguments) < 0)
        words->has_failed = true;
    else
        words->items[++words->count] = NULL;
    va_end(arguments);
}

static bool matches_any(const char *text, const char *const patterns[])
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

/* Drops variables such as SLURM_NTASKS, from which srun would size this step like the job. */
static void add_environment(struct words *environment)
{
    static const char *const slurms[] = {"SLURM_*", "SRUN_*", NULL};
    static const char *const kept[] = {
        "SLURM_JOB*",      "SLURM_ARRAY_*",    "SLURM_CLUSTER_NAME=*",
        "SLURM_CONF*",     "SLURM_NODELIST=*", "SLURM_NODE_ALIASES=*",
        "SLURM_RESTART_*", "SLURM_JWT=*",      NULL};
    for (char **variable = environ; variable && *variable; variable++) {
        if (!matches_any(*variable, slurms) || matches_any(*variable, kept))
            add(environment, "%s", *variable);
    }
}

static void add_watch_options(struct words *command, const struct given_option *options,
                              size_t option_count)
{
    static const char *const local[] = {"all-nodes", "strict", "pid", "cgroup", NULL};
    add(command, "--pid=0");
    for (size_t i = 0; i < option_count; i++) {
        const struct given_option *option = &options[i];
        /* A folder takes one monitor, so each node gets a subfolder of the one that was named. */
        bool needs_host =
            strcmp(option->name, "dir") == 0 && option->value[0] && !strstr(option->value, "%h");
        if (!matches_any(option->name, local))
            add(command, "--%s=%s%s", option->name, option->value, needs_host ? "/%h" : "");
    }
}

/* The step can read the job's GPUs only if it has them. Slurm 23.02 brought this variable. */
static bool may_share_gpus(void)
{
    return getenv("SLURM_JOB_GPUS") && getenv("SLURM_JOB_START_TIME");
}

static void add_command(struct words *command, const struct given_option *options,
                        size_t option_count, const char *nodes, const char *executable)
{
    const char *own_node = getenv("SLURMD_NODENAME");
    const char *name = getenv("SLURM_JOB_NAME");
    add(command, "srun");
    add(command, "--nodes=%s", nodes);
    add(command, "--ntasks=%s", nodes);
    for (size_t i = 0; i < ARRAY_LENGTH(step_options); i++)
        add(command, "%s", step_options[i]);
    if (!may_share_gpus())
        add(command, "--gres=none");
    const char *const task[] = {"/bin/sh",        "-c",       TASK_SCRIPT, own_node ? own_node : "",
                                name ? name : "", executable, "watch"};
    for (size_t i = 0; i < ARRAY_LENGTH(task); i++)
        add(command, "%s", task[i]);
    add_watch_options(command, options, option_count);
}

/* Reports only a failure, as an errno. A successful exec closes `report_fd`. */
static _Noreturn void become_srun(char *const command[], char *const environment[], int report_fd)
{
    setsid();
    pid_t srun = fork();
    if (srun == 0) {
        report_fd = detach_descriptors(report_fd);
        fcntl(report_fd, F_SETFD, FD_CLOEXEC);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execvpe(command[0], command, environment);
    }
    int code = errno;
    if (srun <= 0)
        file_write_all(report_fd, &code, sizeof code);
    _exit(EXIT_SUCCESS);
}

static int launch(char *const command[], char *const environment[])
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_result(errno);
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    pid_t middle = fork();
    if (middle < 0)
        return error_result(errno);
    if (middle == 0)
        become_srun(command, environment, writer);
    close_fd(&writer);
    reap_exiting_child(middle);
    int code;
    bool has_failed = poll(&(struct pollfd){reader, POLLIN, 0}, 1, EXEC_WAIT_MS) > 0 &&
                      read(reader, &code, sizeof code) == sizeof code;
    return has_failed ? error_result(code) : 0;
}

int all_nodes_start(const struct given_option *options, size_t option_count, struct error *error)
{
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    int64_t node_count;
    if (!getenv("SLURM_JOB_ID") || !nodes || parse_count(span_of(nodes), &node_count) < 0)
        return error_set(error, ENOTSUP,
                         "--all-nodes needs a Slurm job; only this host is monitored");
    /* Under salloc, this machine is not one of the job's nodes. */
    if (node_count <= 1 && getenv("SLURMD_NODENAME"))
        return 0;

    char executable[PATH_MAX];
    if (!self_executable(executable, sizeof executable))
        return error_set(error, ENOENT, "--all-nodes: cannot tell where jobmon is installed");
    __attribute__((cleanup(words_free))) struct words command = {0}, environment = {0};
    add_command(&command, options, option_count, nodes, executable);
    add_environment(&environment);
    if (command.has_failed || environment.has_failed)
        return error_no_memory(error);
    int result = launch(command.items, environment.items);
    return result < 0 ? error_system(error, result, "--all-nodes: cannot run srun") : 0;
}
