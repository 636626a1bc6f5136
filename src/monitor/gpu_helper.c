/* The GPU helper as a process. gpu/reading.h has its arguments and its messages. */
#include "monitor/gpu_helper.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/detach.h"

enum {
    CHANNEL_FD = STDERR_FILENO + 1,
    CGROUP_FD,
    FIRST_FREE_FD,
    EXIT_WAIT_MS = 50,
    EXIT_CHECK_MS = 2,
};

struct command_line {
    char *words[16];
    struct label numbers[16];
    size_t count;
};

static void add_number(struct command_line *line, char *option, int64_t number, const char *unit)
{
    struct label *text = &line->numbers[line->count];
    TEXT_FORMAT(text->text, "%" PRId64 "%s", number, unit);
    line->words[line->count++] = option;
    line->words[line->count++] = text->text;
}

static void keep_only(int channel, int cgroup_fd)
{
    channel = fcntl(channel, F_DUPFD, FIRST_FREE_FD);
    if (cgroup_fd >= 0)
        dup2(cgroup_fd, CGROUP_FD);
    fcntl(CGROUP_FD, F_SETFD, 0);
    dup2(channel, CHANNEL_FD);
    close_descriptors_from(cgroup_fd >= 0 ? FIRST_FREE_FD : CGROUP_FD);
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (dup2(null_fd, fd) < 0)
            close(fd);
    }
}

/* It inherits the monitor's blocked signals, so those that a scheduler sends the job pass it by. */
static _Noreturn void become_helper(const struct gpu_plan *plan, int channel, int cgroup_fd,
                                    pid_t job_pid, pid_t monitor)
{
    struct command_line line = {{GPU_HELPER_NAME}, .count = 1};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != monitor)
        _exit(EXIT_FAILURE);
    keep_only(channel, cgroup_fd);
    add_number(&line, "--channel", CHANNEL_FD, "");
    add_number(&line, "--interval", plan->interval_ms, "ms");
    if (job_pid)
        add_number(&line, "--pid", job_pid, "");
    if (cgroup_fd >= 0)
        add_number(&line, "--cgroup-fd", CGROUP_FD, "");
    if (plan->environment_of)
        add_number(&line, "--environment-of", plan->environment_of, "");
    if (plan->sysroot[0]) {
        line.words[line.count++] = "--sysroot";
        line.words[line.count++] = (char *)plan->sysroot;
    }
    execv(plan->program, line.words);
    _exit(127);
}

int gpu_helper_start(struct gpu_helper *helper, const struct gpu_plan *plan,
                     const struct target *target, pid_t job_pid)
{
    int ends[2];
    *helper = (struct gpu_helper){.channel = -1};
    if (!plan->program[0])
        return -ENOENT;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_result(errno);
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t monitor = getpid();
    pid_t pid = fork();
    if (pid < 0)
        return error_result(errno);
    if (pid == 0)
        become_helper(plan, theirs, target->members_fd, job_pid, monitor);
    helper->pid = pid;
    helper->channel = take_fd(&ours);
    return 0;
}

int gpu_helper_receive(const struct gpu_helper *helper, struct gpu_reading *reading)
{
    ssize_t length = recv(helper->channel, reading, sizeof *reading, MSG_DONTWAIT | MSG_TRUNC);
    /* It left a request unread as it ended. What it sent before that is still to come. */
    if (length < 0 && errno == ECONNRESET)
        length = recv(helper->channel, reading, sizeof *reading, MSG_DONTWAIT | MSG_TRUNC);
    if (length <= 0)
        return length < 0 && errno == EAGAIN ? -EAGAIN : -EPIPE;
    if (length != sizeof *reading || reading->protocol != GPU_PROTOCOL)
        return -EPROTO;
    reading->reason[sizeof reading->reason - 1] = '\0';
    if (reading->status != GPU_MEASURED)
        return 0;
    reading->uuid[sizeof reading->uuid - 1] = '\0';
    return reading->index < reading->count && reading->count <= MAX_GPUS ? 0 : -EPROTO;
}

bool gpu_helper_await(const struct gpu_helper *helper, int64_t deadline_ms)
{
    int64_t wait_ms = deadline_ms - clock_uptime_ms();
    return helper->channel >= 0 && wait_ms > 0 &&
           poll(&(struct pollfd){helper->channel, POLLIN, 0}, 1, (int)wait_ms) > 0;
}

bool gpu_helper_send(const struct gpu_helper *helper, struct gpu_request request)
{
    return helper->channel >= 0 &&
           send(helper->channel, &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

void gpu_helper_kill(struct gpu_helper *helper)
{
    close_fd(&helper->channel);
    if (helper->pid)
        kill(helper->pid, SIGKILL);
}

bool gpu_helper_reap(struct gpu_helper *helper)
{
    if (!helper->pid || waitpid(helper->pid, &helper->wait_status, WNOHANG) == 0)
        return false;
    helper->pid = 0;
    return true;
}

/* A container without an init would keep an orphan as a zombie. */
void gpu_helper_end(struct gpu_helper *helper)
{
    int64_t deadline_ms = clock_uptime_ms() + EXIT_WAIT_MS;
    gpu_helper_kill(helper);
    while (helper->pid && !gpu_helper_reap(helper) && clock_uptime_ms() < deadline_ms)
        poll(NULL, 0, EXIT_CHECK_MS);
}
