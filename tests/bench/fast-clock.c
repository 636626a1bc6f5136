/*
 * Preloaded, this makes a monitor live through days in seconds: each wait returns at once, and the
 * clock jumps by what it would have lasted. After FAST_CLOCK_WAITS waits the monitor stops itself.
 */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long waits;
static long long skipped_ms;

int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    const char *last = getenv("FAST_CLOCK_WAITS");
    if (last && ++waits == strtol(last, NULL, 10))
        (void)raise(SIGSTOP);
    skipped_ms += timeout;
    return ppoll(fds, nfds, &(struct timespec){0}, NULL);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_BOOTTIME) {
        long long nanoseconds = tp->tv_nsec + skipped_ms % 1000 * 1000000;
        tp->tv_sec += (time_t)(skipped_ms / 1000 + nanoseconds / 1000000000);
        tp->tv_nsec = (long)(nanoseconds % 1000000000);
    }
    return result;
}
