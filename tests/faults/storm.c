/* Signals at random moments, while a monitor starts and while it ends. */
#include <signal.h>
#include <sys/wait.h>

#include "torment.h"

/* Those that jobmon promises to survive come first. */
static const int signals[] = {SIGUSR1, SIGUSR2, SIGSTOP, SIGCONT, SIGCHLD, SIGPIPE, SIGWINCH,
                              SIGTSTP, SIGALRM, SIGQUIT, SIGTERM, SIGINT,  SIGHUP};

enum {
    BEARABLE_COUNT = 7,
    SIGNALS_IN_A_BURST = 12,
};

/* Sends a burst to the command's group and to every monitor, and waits for the command. */
static void weather(const char *const words[], pid_t job, unsigned kinds)
{
    int status;
    pid_t command = child_spawn(words);
    sleep_us(random_below(2500));
    for (int i = 0; i < SIGNALS_IN_A_BURST; i++) {
        int number = signals[random_below(kinds)];
        if (random_below(2))
            kill(-command, number);
        else
            children_signal(number, job);
        sleep_us(random_below(100));
    }
    do {
        kill(-command, SIGCONT);
        children_signal(SIGCONT, job);
        child_wait(command, &status, WUNTRACED);
    } while (WIFSTOPPED(status));
    /* Before a program's first instruction, nothing can shield it from a signal. */
    EXPECT(status == 0 || WIFSIGNALED(status), "%s ended with %#x", words[1], status);
}

void trial_of_storm(char **operands)
{
    const char *spool = spool_renew();
    unsigned kinds = random_below(2) ? BEARABLE_COUNT : ARRAY_LENGTH(signals);
    pid_t job = child_spawn_idle();
    struct label pid;
    (void)operands;
    TEXT_FORMAT(pid.text, "%d", job);
    if (injection->nth % 4 == 0) {
        weather(WORDS("jobmon", "run", "--quiet", "--", "true"), job, kinds);
    } else {
        weather(WORDS("jobmon", "start", "--pid", pid.text, "--job-id", "7", "--interval", "1ms"),
                job, kinds);
        if (injection->nth % 4 != 1)
            weather(WORDS("jobmon", "stop", "--job-id", "7", "--exit-status", "0"), job, kinds);
    }
    kill(job, SIGKILL);
    for (int i = 0; i < SIGNALS_IN_A_BURST; i++)
        children_signal(signals[random_below(kinds)], job);
    children_reap();
    struct folder_findings found = spool_check(spool);
    EXPECT(found.count <= 1, "%d jobs, not one", found.count);
}
