/* Both ends of the socket between a monitor and the command that started it. */
#include "monitor/link.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"

enum message_kind {
    MESSAGE_WARNING,
    MESSAGE_STARTED,
    MESSAGE_SUMMARY,
};

struct message_header {
    enum message_kind kind;
    int result;
};

struct message {
    struct message_header header;
    union {
        char text[PATH_MAX];
        struct monitor_summary summary;
    };
};

static void send_message(int fd, struct message_header header, const struct job *job,
                         int64_t late_rss_bytes, const char *text)
{
    struct iovec parts[] = {
        {&header, sizeof header},
        {(void *)job, job ? sizeof *job : 0},
        {&late_rss_bytes, job ? sizeof late_rss_bytes : 0},
        {(void *)text, strlen(text) + 1},
    };
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = ARRAY_LENGTH(parts)};
    if (fd >= 0)
        sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void link_send_warning(int fd, const char *message)
{
    send_message(fd, (struct message_header){MESSAGE_WARNING, 0}, NULL, UNKNOWN, message);
}

void link_send_started(int fd, int result, const char *text)
{
    send_message(fd, (struct message_header){MESSAGE_STARTED, result}, NULL, UNKNOWN, text);
}

void link_send_summary(int fd, const struct job *job, int64_t late_rss_bytes, const char *dir)
{
    send_message(fd, (struct message_header){MESSAGE_SUMMARY, 0}, job, late_rss_bytes, dir);
}

bool link_receive_outcome(int fd, struct command_outcome *outcome)
{
    return recv(fd, outcome, sizeof *outcome, MSG_DONTWAIT) == sizeof *outcome;
}

/* Waits for a message of one kind, and passes on what else the monitor has to say. */
static int await_message(struct monitor_link *link, enum message_kind wanted, int timeout_ms,
                         struct message *message, const struct warner *warner, struct error *error)
{
    int64_t deadline_ms = clock_uptime_ms() + timeout_ms;
    for (;;) {
        struct pollfd answer = {.fd = link->fd, .events = POLLIN};
        int ready = poll(&answer, 1, (int)MAX(deadline_ms - clock_uptime_ms(), 0));
        if (ready == 0)
            return error_set(error, ETIMEDOUT, "the monitor did not answer within %s",
                             format_duration(timeout_ms).text);
        ssize_t length = ready < 0 ? -1 : recv(link->fd, message, sizeof *message, MSG_DONTWAIT);
        /* recv() reports ECONNRESET before the messages that are still queued, so read on. */
        if (length < 0 && (errno == EINTR || errno == EAGAIN || errno == ECONNRESET))
            continue;
        if (length < (ssize_t)sizeof message->header)
            return error_set(error, EPIPE, "the monitor ended unexpectedly");
        if (message->header.kind == MESSAGE_STARTED && message->header.result == 0)
            TEXT_COPY(link->dir, message->text);
        if (message->header.kind == wanted)
            return 0;
        if (message->header.kind == MESSAGE_STARTED && message->header.result < 0)
            warner_say(warner, "%s", message->text);
        if (message->header.kind == MESSAGE_WARNING)
            warner_say(warner, "%s", message->text);
    }
}

int monitor_await_start(struct monitor_link *link, int timeout_ms, const struct warner *warner,
                        struct error *error)
{
    struct message message;
    int result = await_message(link, MESSAGE_STARTED, timeout_ms, &message, warner, error);
    if (result == 0 && message.header.result < 0)
        return error_set(error, message.header.result, "%.760s", message.text);
    return result;
}

int monitor_finish(struct monitor_link *link, const struct command_outcome *outcome, int timeout_ms,
                   struct monitor_summary *summary, const struct warner *warner,
                   struct error *error)
{
    struct message message;
    /* If this fails, the monitor is gone. Its last messages may say why, so read them anyway. */
    send(link->fd, outcome, sizeof *outcome, MSG_DONTWAIT | MSG_NOSIGNAL);
    int result = await_message(link, MESSAGE_SUMMARY, timeout_ms, &message, warner, error);
    if (result == 0)
        *summary = message.summary;
    return result;
}
