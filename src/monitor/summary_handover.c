/* The exec for a summary, with a bound on the life of what it starts. */
#include "monitor/summary_handover.h"

#include <signal.h>
#include <unistd.h>

enum {
    LIFETIME_S = 10
};

void summary_hand_over(const struct summary_handover *handover, char *dir, char *source_id)
{
    if (handover->program_fd < 0 || dup2(handover->order_fd, STDIN_FILENO) < 0)
        return;
    /* The timer outlasts the exec, so it also ends one that hangs on a file system. */
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    signal(SIGALRM, SIG_IGN); /* drops one that was sent to the whole job and is pending */
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &timer, NULL);
    alarm(LIFETIME_S);
    fexecve(handover->program_fd, (char *[]){SUMMARY_PROCESS_NAME, dir, source_id, NULL}, environ);
}
