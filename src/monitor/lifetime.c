/* The one place where the monitor waits. */
#include "monitor/lifetime.h"

#include <limits.h>
#include <string.h>
#include <sys/signalfd.h>

#include "base/clock.h"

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

int lifetime_open(struct lifetime *lifetime, const struct process_handle *watched,
                  struct error *error)
{
    const int handled[] = {SIGTERM, SIGINT, SIGHUP, SIGCHLD, STOP_SIGNAL};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LENGTH(handled); i++)
        sigaddset(&signals, handled[i]);
    /* If the job ignores SIGCHLD, the kernel would never send it. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    *lifetime = (struct lifetime){.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (lifetime->signal_fd < 0)
        return error_system(error, errno, "cannot listen for signals");
    lifetime_watch(lifetime, watched);
    return 0;
}

static void note_end(struct lifetime *lifetime)
{
    lifetime->watched_ended = true;
    lifetime->exit_status = process_handle_exit_status(lifetime->watched);
}

void lifetime_watch(struct lifetime *lifetime, const struct process_handle *watched)
{
    lifetime->watched = watched;
    lifetime->watched_ended = false;
    lifetime->exit_status = UNKNOWN;
    if (watched->pid && !process_handle_is_alive(watched))
        note_end(lifetime);
}

static enum wake_reason take_signal(int signal_fd)
{
    struct signalfd_siginfo signal;
    if (read(signal_fd, &signal, sizeof signal) != sizeof signal || signal.ssi_signo == SIGCHLD)
        return WAKE_CHILD;
    return (int)signal.ssi_signo == STOP_SIGNAL ? WAKE_STOP : WAKE_SIGNAL;
}

static bool has_event(const struct pollfd *fds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fds[i].revents)
            return true;
    }
    return false;
}

enum wake_reason lifetime_wait(struct lifetime *lifetime, int64_t until_ms,
                               const struct wake_sources *others)
{
    enum {
        SIGNALS,
        LINK,
        WATCHED,
        STEPS,
        FIRST_INBOX_FD,
        FIRST_KERNEL_FD = FIRST_INBOX_FD + LIFETIME_INBOX_FDS,
    };
    struct pollfd fds[FIRST_KERNEL_FD + LIFETIME_MAX_KERNEL_FDS] = {
        [SIGNALS] = {lifetime->signal_fd, POLLIN, 0},
        [LINK] = {others->link_fd, POLLIN, 0},
        [WATCHED] = {lifetime->watched->pidfd, POLLIN, 0},
        [STEPS] = {others->steps_fd, POLLIN, 0},
    };
    memcpy(&fds[FIRST_INBOX_FD], others->inbox, sizeof others->inbox);
    memcpy(&fds[FIRST_KERNEL_FD], others->kernel, sizeof others->kernel);
    bool must_check_proc = lifetime->watched->pid && lifetime->watched->pidfd < 0;
    int64_t wait_ms = lifetime->watched_ended ? 0 : MAX(until_ms - clock_uptime_ms(), 0);
    /* Allow a quarter more, to avoid an extra wake-up just before the next poll. */
    if (must_check_proc && wait_ms > WATCHED_CHECK_MS + WATCHED_CHECK_MS / 4)
        wait_ms = WATCHED_CHECK_MS;
    int ready = poll(fds, FIRST_KERNEL_FD + others->kernel_count, (int)MIN(wait_ms, INT_MAX));
    if (ready < 0 && errno != EINTR)
        poll(NULL, 0, (int)MIN(wait_ms, WATCHED_CHECK_MS)); /* whatever is wrong, never spin */

    if (!lifetime->watched_ended &&
        (fds[WATCHED].revents || (must_check_proc && !process_handle_is_alive(lifetime->watched))))
        note_end(lifetime);
    if (fds[LINK].revents)
        return WAKE_LINK;
    enum wake_reason signalled =
        fds[SIGNALS].revents ? take_signal(lifetime->signal_fd) : WAKE_TIME;
    lifetime->was_signalled |= signalled == WAKE_SIGNAL;
    if (lifetime->watched_ended && signalled != WAKE_STOP)
        return WAKE_WATCHED_ENDED;
    if (signalled != WAKE_TIME || ready <= 0)
        return signalled;
    /* Each is rationed but the inbox, which therefore comes last. */
    if (has_event(&fds[FIRST_KERNEL_FD], others->kernel_count))
        return WAKE_KERNEL;
    return fds[STEPS].revents ? WAKE_STEPS : WAKE_INBOX;
}
