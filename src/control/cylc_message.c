/* Sends a job's figures to Cylc, as Cylc's own profiler would. */
#include "control/cylc_message.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "proc/process.h"
#include "spool/reader.h"

enum {
    WAIT_STEP_MS = 10,
    /* Cylc drops the message if the job's own last one, which is as slow to send, comes first. */
    HEAD_START_MS = 2000,
};

/* In a process group of its own, so that it outlives a signal to the job's. */
static int spawn_quietly(pid_t *child, char *const arguments[])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return error_result(code);
    code = posix_spawnattr_init(&attributes);
    if (code == 0) {
        code = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && code == 0; fd++)
            code = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
        if (code == 0)
            code = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return code == 0 ? 0 : error_result(code);
}

static int await_exit(pid_t child, int64_t deadline_ms, int *status)
{
    for (;;) {
        pid_t ended = waitpid(child, status, WNOHANG);
        if (ended != 0)
            return ended < 0 ? error_result(errno) : 0;
        if (clock_uptime_ms() >= deadline_ms)
            return -ETIMEDOUT;
        poll(NULL, 0, WAIT_STEP_MS);
    }
}

int cylc_message_of(const char *folder, bool has_fresh_sample, char message[CYLC_MESSAGE_SIZE],
                    struct error *error)
{
    AUTO_DETAIL struct job_detail detail;
    job_detail_clear(&detail);
    int result = spool_read_path(folder, SPOOL_SUMMARY, &detail, error);
    if (result < 0)
        return result;
    if (!has_fresh_sample && detail.job.end_reason == END_UNKNOWN)
        return error_set(error, ESRCH, "no message for Cylc: the monitor took no last sample");
    char profile[CYLC_PROFILE_SIZE];
    if (!cylc_profile_format(&detail.job, profile))
        return error_set(error, ENODATA, "no message for Cylc: nothing was measured");
    text_format(message, CYLC_MESSAGE_SIZE, "DEBUG:%s", profile);
    return 0;
}

static int run_cylc(char *const arguments[], int64_t deadline_ms, struct error *error)
{
    pid_t child = 0;
    int status = 0;
    int result = spawn_quietly(&child, arguments);
    if (result < 0)
        return error_system(error, result, "cannot run 'cylc message'");
    result = await_exit(child, MIN(deadline_ms, clock_uptime_ms() + HEAD_START_MS), &status);
    if (result == -ETIMEDOUT)
        return 0; /* it goes on by itself, and has its own limit on the wait for the scheduler */
    if (result < 0)
        return error_system(error, result, "cannot wait for 'cylc message'");
    if (status != 0)
        return error_set(error, EIO, "'cylc message' failed with status %d",
                         process_exit_status(status));
    return 0;
}

int cylc_message_send(const char *folder, int64_t deadline_ms, struct error *error)
{
    char *workflow = getenv("CYLC_WORKFLOW_ID");
    char *task_job = getenv("CYLC_TASK_JOB");
    if (!workflow || !workflow[0] || !task_job || !task_job[0])
        return error_set(error, EINVAL,
                         "no message for Cylc: CYLC_WORKFLOW_ID or CYLC_TASK_JOB is not set");
    char message[CYLC_MESSAGE_SIZE];
    int result = cylc_message_of(folder, false, message, error);
    if (result < 0)
        return result;

    /* A script that ignores SIGCHLD passes that on, and the child's status would be lost. */
    struct sigaction before;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    result = run_cylc((char *[]){"cylc", "message", "--", workflow, task_job, message, NULL},
                      deadline_ms, error);
    sigaction(SIGCHLD, &before, NULL);
    return result;
}
