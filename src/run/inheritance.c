/* Saves and restores what `run` inherits, and stops or ends it as the command did. */
#include "run/inheritance.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* The statuses that a shell gives. */
enum {
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

static const struct sigaction default_action = {.sa_handler = SIG_DFL};

void inheritance_take(struct inheritance *inheritance)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &inheritance->mask);
    /* While SIGCHLD is ignored, a child leaves no status to wait for. */
    sigaction(SIGCHLD, &default_action, &inheritance->on_child);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            open("/", O_RDONLY | O_CLOEXEC);
    }
}

static void restore_signals(const struct inheritance *inheritance)
{
    sigset_t were_open;
    sigfillset(&were_open);
    for (int signal = 1; signal < NSIG; signal++) {
        if (sigismember(&inheritance->mask, signal) == 1)
            sigdelset(&were_open, signal);
    }
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_UNBLOCK, &were_open, NULL);
}

int exec_command(const struct command_exec *exec)
{
    struct error error;
    restore_signals(exec->inheritance);
    execvp(exec->words[0], exec->words);
    int result = error_system(&error, errno, "cannot run '%s'", exec->words[0]);
    warner_say(exec->on_failure, "%s", error.text);
    return result == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

static void take_default_action(int signal)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    sigaction(signal, &default_action, NULL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

void stop_by_pending_signal(int signal)
{
    take_default_action(signal);
}

void stop_by_signal(int signal)
{
    sigset_t pending;
    pid_t self = getpid();
    /* A stop signal would discard a pending SIGCONT, which has yet to be forwarded. */
    if (sigpending(&pending) == 0 && !sigismember(&pending, SIGCONT) && kill(self, signal) == 0)
        take_default_action(signal);
}

void die_by_signal(int signal)
{
    /* A core that is piped to a program ignores the limit (the kernel's fs/coredump.c). */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_DUMPABLE, 0);
    kill(getpid(), signal);
    take_default_action(signal);
    _exit(128 + signal); /* the first process of a pid namespace cannot signal itself */
}
