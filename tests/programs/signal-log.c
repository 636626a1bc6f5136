/*
 * Prints "ready", then the number of each signal that it gets, and ends after SIGRTMAX. With
 * --stoppable, SIGTSTP stops it instead.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    sigset_t all;
    sigfillset(&all);
    if (argc > 1 && strcmp(argv[1], "--stoppable") == 0)
        sigdelset(&all, SIGTSTP);
    sigprocmask(SIG_BLOCK, &all, NULL);
    dprintf(1, "ready\n");
    for (siginfo_t info = {0}; info.si_signo != SIGRTMAX;) {
        if (sigwaitinfo(&all, &info) < 0)
            continue;
        if (info.si_code == SI_QUEUE)
            dprintf(1, "got %d with %d\n", info.si_signo, info.si_value.sival_int);
        else
            dprintf(1, "got %d\n", info.si_signo);
    }
    return 0;
}
