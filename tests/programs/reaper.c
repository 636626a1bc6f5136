/*
 * reaper blocking|polling COMMAND...: adopts orphans as a container's first process does, runs
 * COMMAND, and ends when it has no child left.
 */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 125;
    /* `reaper become COMMAND...` only sets the flag, which outlasts the exec. */
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return 125;
    if (strcmp(argv[1], "become") == 0 || fork() == 0) {
        execvp(argv[2], argv + 2);
        return 127;
    }
    int flags = strcmp(argv[1], "polling") == 0 ? WNOHANG : 0;
    for (pid_t pid; (pid = waitpid(-1, NULL, flags)) >= 0 || errno == EINTR;) {
        if (pid == 0)
            poll(NULL, 0, 200);
    }
    return 0;
}
