/* The one place where the monitor waits. */
#include "monitor/lifetime.h"

#include <limits.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "proc/identity.h"

/* Without a pidfd, /proc is checked at least this often. */
enum {
    WATCHED_CHECK_MS = 1000
};

void lifetime_block_signals(sigset_t *before)
{
    /* Faults cannot be blocked, and Ctrl-Z should work on `watch`. */
    static const int unblocked[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTSTP};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < ARRAY_LENGTH(unblocked); i++)
        sigdelset(&blocked, unblocked[i]);
    sigprocmask(SIG_SETMASK, &blocked, before);
}

int lifetime_open(struct lifetime *lifetime, pid_t watched, int64_t watched_start_ticks,
                  struct error *error)
{
    const int handled[] = {SIGTERM, SIGINT, SIGHUP, SIGCHLD, STOP_SIGNAL};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LENGTH(handled); i++)
        sigaddset(&signals, handled[i]);
    /* If the job ignores SIGCHLD, the kernel would never send it. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    *lifetime = (struct lifetime){
        .signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
        .pidfd = -1,
    };
    if (lifetime->signal_fd < 0)
        return error_system(error, errno, "cannot listen for signals");
    if (watched)
        lifetime_watch(lifetime, watched, watched_start_ticks);
    return 0;
}

void lifetime_watch(struct lifetime *lifetime, pid_t watched, int64_t watched_start_ticks)
{
    close_fd(&lifetime->pidfd);
    lifetime->watched = watched;
    lifetime->watched_start_ticks = watched_start_ticks;
    int pidfd = identity_open_pidfd(watched);
    lifetime->pidfd = MAX(pidfd, -1);
    /* Checked after opening, so that the pidfd cannot belong to a later process with this pid. */
    lifetime->watched_ended =
        !is_known(watched_start_ticks) || !identity_is_alive(watched, watched_start_ticks);
}

static enum wake_reason take_signal(int signal_fd)
{
    struct signalfd_siginfo signal;
    if (read(signal_fd, &signal, sizeof signal) != sizeof signal || signal.ssi_signo == SIGCHLD)
        return WAKE_CHILD;
    return (int)signal.ssi_signo == STOP_SIGNAL ? WAKE_STOP : WAKE_SIGNAL;
}

enum wake_reason lifetime_wait(struct lifetime *lifetime, int64_t until_ms, int link_fd,
                               const struct pollfd *kernel_fds, size_t kernel_fd_count)
{
    enum {
        SIGNALS,
        LINK,
        WATCHED,
        FIRST_KERNEL_FD
    };
    struct pollfd fds[FIRST_KERNEL_FD + LIFETIME_MAX_KERNEL_FDS] = {
        [SIGNALS] = {lifetime->signal_fd, POLLIN, 0},
        [LINK] = {link_fd, POLLIN, 0},
        [WATCHED] = {lifetime->pidfd, POLLIN, 0},
    };
    for (size_t i = 0; i < kernel_fd_count; i++)
        fds[FIRST_KERNEL_FD + i] = kernel_fds[i];
    bool must_check_proc = lifetime->watched && lifetime->pidfd < 0;
    int64_t wait_ms = lifetime->watched_ended ? 0 : MAX(until_ms - clock_uptime_ms(), 0);
    /* Allow a quarter more, to avoid an extra wake-up just before the next poll. */
    if (must_check_proc && wait_ms > WATCHED_CHECK_MS + WATCHED_CHECK_MS / 4)
        wait_ms = WATCHED_CHECK_MS;
    int ready = poll(fds, FIRST_KERNEL_FD + kernel_fd_count, (int)MIN(wait_ms, INT_MAX));
    if (ready < 0 && errno != EINTR)
        poll(NULL, 0, (int)MIN(wait_ms, WATCHED_CHECK_MS)); /* whatever is wrong, never spin */

    lifetime->watched_ended |=
        fds[WATCHED].revents ||
        (must_check_proc && !identity_is_alive(lifetime->watched, lifetime->watched_start_ticks));
    if (fds[LINK].revents)
        return WAKE_LINK;
    enum wake_reason signalled =
        fds[SIGNALS].revents ? take_signal(lifetime->signal_fd) : WAKE_TIME;
    if (lifetime->watched_ended && signalled != WAKE_STOP)
        return WAKE_WATCHED_ENDED;
    return signalled == WAKE_TIME && ready > 0 ? WAKE_KERNEL : signalled;
}
