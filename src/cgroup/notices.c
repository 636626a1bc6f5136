/*
 * This uses F_NOTIFY of fcntl(2). A user has only 128 instances of inotify on a node, and the jobs
 * may need them. The two signals do not queue, so they take nothing from the jobs either.
 */
#include "cgroup/notices.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/macros.h"

#define MADE_SIGNAL SIGIO
#define REMOVED_SIGNAL SIGURG

static int subscribe(int dir_fd, unsigned long event, int signal)
{
    AUTO_CLOSE int fd = openat(dir_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fcntl(fd, F_SETSIG, signal) < 0 || fcntl(fd, F_NOTIFY, event | DN_MULTISHOT) < 0)
        return -1;
    return take_fd(&fd);
}

void cgroup_notices_open(struct cgroup_notices *notices, int dir_fd)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, MADE_SIGNAL);
    sigaddset(&signals, REMOVED_SIGNAL);
    notices->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    notices->made_fd = subscribe(dir_fd, DN_CREATE, MADE_SIGNAL);
    notices->removed_fd = subscribe(dir_fd, DN_DELETE, REMOVED_SIGNAL);
    if (notices->signal_fd < 0 || notices->made_fd < 0 || notices->removed_fd < 0)
        cgroup_notices_close(notices);
}

void cgroup_notices_close(struct cgroup_notices *notices)
{
    close_fd(&notices->made_fd);
    close_fd(&notices->removed_fd);
    close_fd(&notices->signal_fd);
}

unsigned cgroup_notices_take(const struct cgroup_notices *notices)
{
    struct signalfd_siginfo signals[2];
    if (notices->signal_fd < 0)
        return CGROUP_MADE | CGROUP_REMOVED;
    ssize_t length = read(notices->signal_fd, signals, sizeof signals);
    unsigned changes = 0;
    for (ssize_t i = 0; i < length / (ssize_t)sizeof *signals; i++)
        changes |= signals[i].ssi_signo == MADE_SIGNAL ? CGROUP_MADE : CGROUP_REMOVED;
    return changes;
}

unsigned cgroup_notices_peek(const struct cgroup_notices *notices)
{
    sigset_t pending;
    if (notices->signal_fd < 0 || sigpending(&pending) < 0)
        return CGROUP_MADE | CGROUP_REMOVED;
    return (sigismember(&pending, MADE_SIGNAL) ? CGROUP_MADE : 0U) |
           (sigismember(&pending, REMOVED_SIGNAL) ? CGROUP_REMOVED : 0U);
}
