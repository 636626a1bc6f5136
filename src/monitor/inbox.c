/* Both ends of a monitor's inbox. Each connection carries one message, and one answer. */
#include "monitor/inbox.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"

enum {
    /* A caller sends as soon as it has connected, unless it is stopped. */
    CALLER_WAIT_MS = 2000,
    REFUSAL_CPU_US = 20,
};

/* Keeps every later sum and change of unit in range. */
#define FIGURE_MAX (INT64_MAX / 1024 / 1024)

struct inbox_address inbox_of_process(enum inbox_kind kind, int64_t pid_namespace, pid_t pid)
{
    const int64_t facts[] = {kind, pid_namespace, pid};
    return (struct inbox_address){kind, hash_bytes(HASH_START, facts, sizeof facts)};
}

struct inbox_address inbox_of_job(const struct job *job, const char *spool_dir)
{
    const char *const facts[] = {job->job_id, job->cluster, job->host, spool_dir ? spool_dir : ""};
    uint64_t key = HASH_START;
    for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
        key = hash_bytes(key, facts[i], strlen(facts[i]) + 1);
    return (struct inbox_address){INBOX_JOB, key};
}

static socklen_t make_name(struct sockaddr_un *name, struct inbox_address address, int slot)
{
    *name = (struct sockaddr_un){AF_UNIX};
    char *at = stpcpy(name->sun_path + 1, "jobmon/");
    at += text_put_digits(at, address.key);
    *at++ = '/';
    at += text_put_digits(at, (uint64_t)slot);
    return (socklen_t)(at - (char *)name);
}

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* An abstract socket has no permissions, so each end checks the other. */
static bool peer_is_own_user(int fd, pid_t *pid)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return false;
    *pid = peer.pid;
    return peer.uid == geteuid();
}

static bool is_figure(int64_t value, int64_t highest)
{
    return !is_known(value) || (value >= 0 && value <= highest);
}

bool inbox_message_is_valid(const struct inbox_message *message)
{
    return (message->subject == INBOX_MARK || message->subject == INBOX_STEP) &&
           message->at_ms >= 0 && is_figure(message->at_ms, FIGURE_MAX) &&
           is_figure(message->wall_ms, FIGURE_MAX) && is_figure(message->cpu_ms, FIGURE_MAX) &&
           is_figure(message->oom_kills, FIGURE_MAX) &&
           is_figure(message->max_rss_bytes, FIGURE_MAX * KIB) && message->name[0] &&
           memchr(message->name, '\0', sizeof message->name);
}

struct part_use inbox_message_use(const struct inbox_message *step)
{
    return (struct part_use){is_known(step->cpu_ms) ? step->cpu_ms * 1000 : UNKNOWN,
                             step->max_rss_bytes, step->oom_kills, step->is_partial != 0};
}

int inbox_connect(struct inbox_address address, int slot, pid_t *monitor)
{
    struct sockaddr_un name;
    socklen_t length = make_name(&name, address, slot);
    AUTO_CLOSE int fd = open_socket();
    if (fd < 0 || connect(fd, (struct sockaddr *)&name, length) < 0)
        return error_result(errno);
    return peer_is_own_user(fd, monitor) ? take_fd(&fd) : -EPERM;
}

int inbox_send(int fd, const struct inbox_message *message)
{
    return send(fd, message, sizeof *message, MSG_NOSIGNAL) < 0 ? -ECONNRESET : 0;
}

int inbox_read_answer(int fd)
{
    int32_t result;
    ssize_t length = recv(fd, &result, sizeof result, 0);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return -EAGAIN;
    if (length != sizeof result)
        return -ECONNRESET;
    return result == 0 ? 0 : -EIO;
}

bool inbox_listen(struct inbox *inbox, struct inbox_address address)
{
    int *listener = &inbox->listeners[address.kind == INBOX_JOB];
    close_fd(listener);
    AUTO_CLOSE int fd = open_socket();
    for (int slot = 0; fd >= 0 && slot < INBOX_SLOTS; slot++) {
        struct sockaddr_un name;
        socklen_t length = make_name(&name, address, slot);
        if (bind(fd, (struct sockaddr *)&name, length) == 0 && listen(fd, INBOX_QUEUE_LENGTH) == 0)
            *listener = take_fd(&fd);
    }
    return *listener >= 0;
}

void inbox_close(struct inbox *inbox)
{
    for (size_t i = 0; i < INBOX_FDS; i++)
        close_fd(&inbox->listeners[i]);
    close_fd(&inbox->caller_fd);
}

int64_t inbox_poll_fds(const struct inbox *inbox, struct pollfd fds[INBOX_FDS])
{
    bool has_caller = inbox->caller_fd >= 0;
    fds[0] = (struct pollfd){has_caller ? inbox->caller_fd : inbox->listeners[0], POLLIN, 0};
    fds[1] = (struct pollfd){has_caller ? -1 : inbox->listeners[1], POLLIN, 0};
    return has_caller ? inbox->caller_due_ms : INT64_MAX;
}

/* Neither other users nor a lack of descriptors may keep the monitor busy at the job's cost. */
static int turn_away(struct inbox *inbox, int64_t now_ms)
{
    close_fd(&inbox->caller_fd);
    budget_spend(&inbox->strangers, now_ms, REFUSAL_CPU_US);
    if (!budget_allows(&inbox->strangers, now_ms))
        inbox_close(inbox);
    return -EINVAL;
}

static int accept_caller(struct inbox *inbox, int64_t now_ms)
{
    for (size_t i = 0; i < INBOX_FDS; i++) {
        pid_t unused;
        if (inbox->listeners[i] < 0)
            continue;
        inbox->caller_fd = accept4(inbox->listeners[i], NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (inbox->caller_fd < 0 && errno == EAGAIN)
            continue;
        if (inbox->caller_fd < 0 || !peer_is_own_user(inbox->caller_fd, &unused))
            return turn_away(inbox, now_ms);
        inbox->caller_due_ms = now_ms + CALLER_WAIT_MS;
        inbox->is_by_process = i == 0;
        return 0;
    }
    return -EAGAIN;
}

int inbox_receive(struct inbox *inbox, int64_t now_ms, struct inbox_message *message)
{
    int result = inbox->caller_fd < 0 ? accept_caller(inbox, now_ms) : 0;
    if (result < 0)
        return result;
    ssize_t length = recv(inbox->caller_fd, message, sizeof *message, MSG_TRUNC);
    if (length < 0 && errno == EAGAIN && now_ms < inbox->caller_due_ms)
        return -EAGAIN;
    if (length == sizeof *message && inbox_message_is_valid(message))
        return 0;
    close_fd(&inbox->caller_fd);
    return -EINVAL;
}

bool inbox_caller_has_left(const struct inbox *inbox)
{
    return poll(&(struct pollfd){inbox->caller_fd, POLLRDHUP, 0}, 1, 0) > 0;
}

void inbox_answer(struct inbox *inbox, int result)
{
    send(inbox->caller_fd, &(int32_t){result}, sizeof(int32_t), MSG_NOSIGNAL);
    close_fd(&inbox->caller_fd);
}
