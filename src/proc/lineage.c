/* Tells wrappers and enclosing scripts among a process's ancestors. */
#include "proc/lineage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "proc/identity.h"

enum {
    TEXT_MAX_BYTES = 64 * 1024,
    MAX_GENERATIONS = 64,
};

/* NULL if it cannot be read. A space stands for each NUL, since `sh -c` has a command as a word. */
static char *read_text(pid_t pid, const char *name)
{
    char path[48];
    char *text = NULL;
    TEXT_FORMAT(path, "/proc/%d/%s", pid, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : file_read_all(fd, TEXT_MAX_BYTES, &text);
    for (ssize_t i = 0; i < length; i++) {
        if (!text[i])
            text[i] = ' ';
    }
    return length < 0 ? NULL : text;
}

bool lineage_wraps_this_command(pid_t pid)
{
    AUTO_FREE char *ours = read_text(getpid(), "cmdline");
    AUTO_FREE char *theirs = read_text(pid, "cmdline");
    if (!ours || !theirs || !ours[0] || strlen(theirs) <= strlen(ours))
        return false;
    return strcmp(theirs + strlen(theirs) - strlen(ours), ours) == 0;
}

static bool is_ours(pid_t pid)
{
    char path[32];
    struct stat directory;
    TEXT_FORMAT(path, "/proc/%d", pid);
    return stat(path, &directory) == 0 && directory.st_uid == geteuid();
}

pid_t lineage_outermost(pid_t pid)
{
    struct process process;
    struct process parent;
    AUTO_FREE char *cgroups = read_text(pid, "cgroup");
    if (!cgroups || identity_read_process(pid, &process) < 0)
        return pid;
    for (int generation = 0; generation < MAX_GENERATIONS; generation++) {
        if (process.parent <= 0 || !is_ours(process.parent) ||
            identity_read_process(process.parent, &parent) < 0 || parent.session != process.session)
            break;
        AUTO_FREE char *parents_cgroups = read_text(parent.pid, "cgroup");
        if (!parents_cgroups || strcmp(parents_cgroups, cgroups) != 0)
            break;
        process = parent;
    }
    return process.pid;
}
