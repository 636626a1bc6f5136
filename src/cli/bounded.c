/* Keeps a command in a job script from ever holding the job up. */
#include "cli/bounded.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/detach.h"
#include "base/file.h"
#include "cli/message.h"

const struct option_spec strict_option[] = {
    {"strict", NULL, "exit with 1 if anything fails, where the default is a warning and 0"},
    {0},
};

/* A scheduler's warning to the whole job is not meant for jobmon, and neither is a closed pipe. */
static void block_stray_signals(void)
{
    static const int stray[] = {SIGUSR1, SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LENGTH(stray); i++)
        sigaddset(&signals, stray[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static _Noreturn void be_worker(int (*work)(struct invocation *), struct invocation *invocation,
                                int message_fd)
{
    message_fd = detach_descriptors(message_fd);
    dup2(message_fd, STDERR_FILENO);
    close(message_fd);
    /* The status ends the messages, so that the parent need not wait for this process to go. */
    const char ending[] = {'\0', (char)work(invocation)};
    file_write_all(STDERR_FILENO, ending, sizeof ending);
    _exit(EXIT_SUCCESS);
}

/* Returns the worker's status, -ETIMEDOUT, or -EPIPE if it died. */
static int relay_messages(int fd, int64_t deadline_ms)
{
    for (int64_t left_ms; (left_ms = deadline_ms - clock_uptime_ms()) > 0;) {
        char text[PIPE_BUF];
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left_ms) <= 0)
            continue;
        ssize_t length = read(fd, text, sizeof text);
        if (length <= 0)
            return -EPIPE;
        size_t message_length = strnlen(text, (size_t)length);
        file_write_all(STDERR_FILENO, text, message_length);
        if (message_length + 1 < (size_t)length)
            return text[message_length + 1];
        if (message_length < (size_t)length)
            return read(fd, text, 1) == 1 ? text[0] : -EPIPE;
    }
    return -ETIMEDOUT;
}

static int supervise(int (*work)(struct invocation *), struct invocation *invocation,
                     int64_t limit_ms)
{
    int64_t deadline_ms = clock_uptime_ms() + limit_ms;
    int ends[2];
    /* With stderr closed, the pipe could take its place and be fed its own messages. */
    while (fcntl(STDERR_FILENO, F_GETFD) < 0 && open("/dev/null", O_RDWR) >= 0) {
    }
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_result(errno);
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    pid_t worker = fork();
    if (worker < 0)
        return error_result(errno);
    if (worker == 0)
        be_worker(work, invocation, writer);
    close_fd(&writer);
    int status = relay_messages(reader, deadline_ms);
    if (status >= 0)
        waitpid(worker, NULL, 0);
    return status;
}

int run_bounded(int (*work)(struct invocation *), struct invocation *invocation, int64_t limit_ms)
{
    const char *name = invocation->command->name;
    block_stray_signals();
    int status = supervise(work, invocation, limit_ms);
    if (status == -ETIMEDOUT)
        say_warning("%s is still waiting after %s, perhaps on a file system; the job goes on", name,
                    format_duration(limit_ms).text);
    else if (status == -EPIPE)
        say_warning("%s was killed", name);
    else if (status < 0)
        say_warning("cannot %s: %s", name, strerror(-status));
    if (status == EXIT_SUCCESS || status == EXIT_USAGE)
        return status;
    return option_given(invocation, "strict") ? EXIT_FAILURE : EXIT_SUCCESS;
}
