/*
 * feed-reads FILE TEXT... -- COMMAND...
 *
 * Runs COMMAND, and puts the next TEXT and a newline in FILE just before each pread() of it, so
 * that a test decides what every single poll sees. When the texts run out, COMMAND gets TERM.
 * Prints the number of texts that were read, and exits as COMMAND did.
 */
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_about_to_read(pid_t child, const char *file)
{
    struct __ptrace_syscall_info call;
    char link[64];
    char target[PATH_MAX] = "";
    if (ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof call, &call) <= 0 ||
        call.op != PTRACE_SYSCALL_INFO_ENTRY || call.entry.nr != SYS_pread64)
        return false;
    (void)snprintf(link, sizeof link, "/proc/%d/fd/%d", child, (int)call.entry.args[0]);
    return readlink(link, target, sizeof target - 1) > 0 && strcmp(target, file) == 0;
}

static void put_text(const char *file, const char *text)
{
    FILE *out = fopen(file, "we");
    if (!out || fprintf(out, "%s\n", text) < 0 || fclose(out) != 0)
        abort();
}

int main(int argc, char **argv)
{
    char file[PATH_MAX];
    int dashes = 2;
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    if (dashes + 1 >= argc || !realpath(argv[1], file))
        return 125;
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(argv[dashes + 1], argv + dashes + 1);
        _exit(127);
    }
    int fed = 0;
    int status;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        long signal = WSTOPSIG(status) & 0x7f;
        ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
        if (2 + fed < dashes && is_about_to_read(child, file)) {
            put_text(file, argv[2 + fed++]);
            if (2 + fed == dashes)
                kill(child, SIGTERM);
        }
        ptrace(PTRACE_SYSCALL, child, NULL, signal == SIGTRAP ? 0 : signal);
    }
    printf("%d\n", fed);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
