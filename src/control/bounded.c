/* Keeps a command in a job script from ever holding the job up. */
#include "control/bounded.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/detach.h"
#include "base/error.h"
#include "base/file.h"

enum {
    MESSAGE_WAIT_MS = 500
};

/* Shared with the worker, which has no stdout. */
static char *worker_output;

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

static _Noreturn void be_worker(int (*work)(void *), void *context, int message_fd)
{
    message_fd = detach_descriptors(message_fd);
    dup2(message_fd, STDERR_FILENO);
    close(message_fd);
    /* Send the status after a NUL, so that the parent need not wait for this process to exit. */
    const char ending[] = {'\0', (char)work(context)};
    file_write_all(STDERR_FILENO, ending, sizeof ending);
    _exit(EXIT_SUCCESS);
}

static void write_message(void *text)
{
    file_write_all(STDERR_FILENO, text, strlen(text));
}

/* stderr may be a pipe that nobody reads, or a file on the very file system that hangs. */
static void pass_message(char *text)
{
    struct stat stream;
    if (!text[0] || fstat(STDERR_FILENO, &stream) < 0)
        return;
    if (S_ISREG(stream.st_mode))
        call_detached(write_message, text, MESSAGE_WAIT_MS);
    else if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, MESSAGE_WAIT_MS) > 0)
        write_message(text);
}

/* Returns the worker's status, -ETIMEDOUT, or -EPIPE if it died. */
static int relay_messages(pid_t worker, int fd, int64_t deadline_ms)
{
    while (await_child_input(worker, fd, deadline_ms - clock_uptime_ms())) {
        char text[PIPE_BUF];
        ssize_t length = read(fd, text, sizeof text - 1);
        if (length <= 0)
            return -EPIPE;
        text[length] = '\0';
        size_t message_length = strlen(text);
        pass_message(text);
        if (message_length + 1 < (size_t)length)
            return text[message_length + 1];
        if (message_length < (size_t)length)
            return read(fd, text, 1) == 1 ? text[0] : -EPIPE;
    }
    return -ETIMEDOUT;
}

static int supervise(int (*work)(void *), void *context, int64_t limit_ms)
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
        be_worker(work, context, writer);
    close_fd(&writer);
    int status = relay_messages(worker, reader, deadline_ms);
    if (status >= 0)
        reap_exiting_child(worker);
    return status;
}

void bounded_print_line(const char *text)
{
    if (worker_output)
        text_format(worker_output, PIPE_BUF, "%s\n", text);
}

static void pass_output(void)
{
    if (worker_output && worker_output[0] &&
        poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, MESSAGE_WAIT_MS) > 0)
        file_write_all(STDOUT_FILENO, worker_output, strlen(worker_output));
}

int run_bounded(const char *name, int (*work)(void *), void *context, int64_t limit_ms)
{
    block_stray_signals();
    worker_output = shared_memory_new(PIPE_BUF);
    int status = supervise(work, context, limit_ms);
    if (status >= 0)
        pass_output();
    char warning[200] = "";
    if (status == -ETIMEDOUT)
        TEXT_FORMAT(warning,
                    "jobmon: warning: %s is still waiting after %s, perhaps on a file system; the "
                    "job goes on\n",
                    name, format_duration(limit_ms).text);
    else if (status < 0)
        TEXT_FORMAT(warning, "jobmon: warning: cannot %s: %s\n", name,
                    status == -EPIPE ? "it was killed" : strerror(-status));
    pass_message(warning);
    return status < 0 ? EXIT_FAILURE : status;
}
