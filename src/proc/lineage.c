/* Tells wrappers and enclosing scripts among a process's ancestors. */
#include "proc/lineage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "proc/files.h"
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

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether shell code goes on to another command. A pipe or a redirection does not. */
static bool has_later_command(const char *code)
{
    for (const char *at = code; *at; at++) {
        bool is_or = starts_with(at, "||");
        const char *next = is_or ? at + 2 + strspn(at + 2, " ") : NULL;
        if (is_or && !starts_with(next, "true") && !starts_with(next, ":"))
            return true;
        bool is_redirection = at[0] == '&' && (at[-1] == '>' || at[-1] == '<' || at[1] == '>');
        if (strchr(";\n&", *at) && !is_redirection && at[strspn(at, "; \n")])
            return true;
    }
    return false;
}

bool lineage_only_runs_start(pid_t pid)
{
    static const char command[] = "jobmon start";
    AUTO_FREE char *ours = read_text(getpid(), "cmdline");
    AUTO_FREE char *theirs = read_text(pid, "cmdline");
    if (!ours || !theirs)
        return false;
    /* Our own arguments may hold anything, and the program may have another name. */
    size_t length = strlen(ours);
    if (length && strlen(theirs) > length && !strcmp(theirs + strlen(theirs) - length, ours))
        return true;
    const char *found = strstr(theirs, command);
    return found && !has_later_command(found + strlen(command));
}

struct child_visitor {
    void (*visit)(void *context, const struct process *child);
    void *context;
};

static int visit_if_alive(void *context, pid_t pid)
{
    const struct child_visitor *visitor = context;
    struct process child;
    if (identity_read_process(pid, &child) == 0)
        visitor->visit(visitor->context, &child);
    return 0;
}

void lineage_each_child(pid_t pid, void (*visit)(void *context, const struct process *child),
                        void *context)
{
    AUTO_CLOSE int proc_fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    proc_each_child(proc_fd, pid, pid, visit_if_alive, &(struct child_visitor){visit, context});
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
