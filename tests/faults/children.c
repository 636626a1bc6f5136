/* Starting, signalling and reaping the processes of a trial. A hang ends the whole run. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "torment.h"

/* Far above any of jobmon's own bounds, for the sake of a loaded machine. */
enum {
    HANG_SECONDS = 60
};

static int message_ends[2];
static char message_text[MESSAGES_SIZE];

static void interrupt_wait(int number)
{
    (void)number;
}

void children_adopt_orphans(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || pipe2(message_ends, O_CLOEXEC | O_NONBLOCK) < 0)
        err(2, "cannot prepare for children");
}

const char *messages(void)
{
    size_t used = strlen(message_text);
    ssize_t got = read(message_ends[0], message_text + used, sizeof message_text - used - 1);
    message_text[used + (size_t)MAX(got, 0)] = '\0';
    return message_text;
}

void messages_clear(void)
{
    while (read(message_ends[0], message_text, sizeof message_text) > 0) {
    }
    message_text[0] = '\0';
}

pid_t child_spawn(const char *const words[])
{
    pid_t pid;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, message_ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, message_ends[1], STDERR_FILENO);
    errno = posix_spawnp(&pid, words[0], &actions, &attributes, (char *const *)words, environ);
    if (errno)
        err(2, "%s", words[0]);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

pid_t child_spawn_idle(void)
{
    pid_t pid = fork();
    if (pid < 0)
        err(2, "fork");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
        _exit(EXIT_SUCCESS);
    }
    return pid;
}

int children_signal(int number, pid_t spared)
{
    char list[4096];
    int count = 0;
    if (file_read_at(AT_FDCWD, "/proc/thread-self/children", list, sizeof list) < 0)
        errx(2, "cannot list the children");
    struct span rest = span_of(list);
    for (struct span word; span_split(&rest, ' ', &word);) {
        int64_t pid;
        if (parse_count(word, &pid) == 0 && pid != spared)
            count += kill((pid_t)pid, number) == 0;
    }
    return count;
}

static bool is_crash(int status)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGFPE;
}

pid_t child_wait(pid_t pid, int *status, int options)
{
    alarm(HANG_SECONDS);
    pid = waitpid(pid, status, options);
    bool hangs = pid < 0 && errno == EINTR;
    alarm(0);
    if (hangs) {
        complain("a process is still there after %d s", HANG_SECONDS);
        while (children_signal(SIGKILL, 0))
            wait(NULL);
        exit(EXIT_FAILURE);
    }
    EXPECT(pid <= 0 || !is_crash(*status), "a process died of signal %d", WTERMSIG(*status));
    return pid;
}

int child_run(const char *const words[])
{
    int status;
    child_wait(child_spawn(words), &status, 0);
    return status;
}

int child_run_without_fault(const char *const words[])
{
    enum fault fault = injection->fault;
    injection->fault = FAULT_NONE;
    int status = child_run(words);
    injection->fault = fault;
    return status;
}

void children_reap(void)
{
    for (int status; child_wait(-1, &status, WUNTRACED) > 0;) {
        if (WIFSTOPPED(status))
            children_signal(SIGCONT, 0);
    }
}
