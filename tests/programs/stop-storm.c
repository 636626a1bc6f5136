/*
 * stop-storm run|group|command TSTP|STOP STARTS BURSTS WRAPPER... signal-log --stoppable
 *
 * Starts the wrapper, and sends it bursts of stops and continues that are under 4 ms
 * apart, from a fixed seed. A burst ends with a continue, so a signal to the wrapper must then
 * reach the command. Prints the number of starts in which one did not.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "base/macros.h"
#include "base/text.h"

enum {
    PATIENCE_MS = 20000,
    LONGEST_GAP_US = 4000,
    /* Longer than the keeper holds a signal back. */
    QUIET_US = 60000,
};

static unsigned random_below(unsigned bound)
{
    static unsigned short state[3] = {1, 2, 3};
    return (unsigned)nrand48(state) % bound;
}

/* Most races are a few microseconds wide, so short gaps are the likeliest. A sleep is too coarse.
 */
static void leave_gap(void)
{
    unsigned gap_us = random_below(LONGEST_GAP_US >> random_below(7));
    struct timespec began, now;
    if (random_below(2)) {
        usleep(gap_us);
        return;
    }
    clock_gettime(CLOCK_MONOTONIC, &began);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - began.tv_sec) * 1000000 + (now.tv_nsec - began.tv_nsec) / 1000 < gap_us);
}

static void send_burst(pid_t target, int stop)
{
    for (unsigned pairs = 1 + random_below(3); pairs; pairs--) {
        leave_gap();
        kill(target, stop);
        leave_gap();
        kill(target, SIGCONT);
    }
    if (random_below(50) == 0)
        usleep(QUIET_US);
}

static bool await_line(int fd, const char *wanted)
{
    char line[80];
    for (size_t length = 0; poll(&(struct pollfd){fd, POLLIN, 0}, 1, PATIENCE_MS) > 0 &&
                            read(fd, &line[length], 1) == 1;) {
        if (line[length] != '\n' && ++length < sizeof line)
            continue;
        if (span_equals((struct span){line, length}, wanted))
            return true;
        length = 0;
    }
    return false;
}

static pid_t last_descendant(pid_t pid)
{
    char path[64], text[64] = "";
    TEXT_FORMAT(path, "/proc/%d/task/%d/children", pid, pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    return read(fd, text, sizeof text - 1) > 0 ? last_descendant((pid_t)strtol(text, NULL, 10))
                                               : pid;
}

static bool survives(const char *whom, int stop, long bursts, char **words)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        abort();
    pid_t wrapper = fork();
    if (wrapper < 0)
        abort();
    setpgid(wrapper, 0);
    if (wrapper == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execvp(words[0], words);
        _exit(127);
    }
    close(ends[1]);
    pid_t target = strcmp(whom, "group") == 0 ? -wrapper : wrapper;
    bool is_for_command = strcmp(whom, "command") == 0;
    if (!is_for_command)
        send_burst(target, stop);
    bool answers = await_line(ends[0], "ready");
    if (is_for_command)
        target = last_descendant(wrapper);
    for (; answers && bursts; bursts--) {
        send_burst(target, stop);
        kill(wrapper, 40);
        answers = await_line(ends[0], "got 40");
    }
    kill(wrapper, SIGKILL);
    waitpid(wrapper, NULL, 0);
    close(ends[0]);
    return answers;
}

int main(int argc, char **argv)
{
    if (argc < 6)
        return 2;
    int stop = strcmp(argv[2], "STOP") == 0 ? SIGSTOP : SIGTSTP;
    int stuck = 0;
    for (long starts = strtol(argv[3], NULL, 10); starts > 0; starts--)
        stuck += !survives(argv[1], stop, strtol(argv[4], NULL, 10), argv + 5);
    printf("%d\n", stuck);
    return 0;
}
