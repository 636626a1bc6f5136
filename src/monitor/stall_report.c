/* Takes the evidence at a stall: the snapshot, and the output of on_stall. */
#include "monitor/stall_report.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/detach.h"
#include "base/file.h"
#include "spool/files.h"

enum {
    THREADS_MAX_BYTES = 24 * 1024,
    NOTES_MAX_BYTES = 1024,
    HOOK_OUTPUT_MAX_BYTES = SNAPSHOT_MAX_BYTES - THREADS_MAX_BYTES - NOTES_MAX_BYTES,
    /* on_stall is charged to the job, and a debugger is not small. */
    HOOK_HIGHEST_PERCENT_OF_LIMIT = 80,
    HOOK_LEAST_HEADROOM_BYTES = 32 * 1024 * 1024,
    FLOOD_PAUSE_MS = 10,
};

static void add_note(int snapshot_fd, const char *format, ...) PRINTF_LIKE(2);

static void add_note(int snapshot_fd, const char *format, ...)
{
    char note[200];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    file_write_all(snapshot_fd, note, strlen(note));
}

static void set_number_variable(const char *name, int64_t value)
{
    char text[24] = "";
    if (value > 0)
        TEXT_FORMAT(text, "%" PRId64, value);
    setenv(name, text, 1);
}

static _Noreturn void become_hook(const struct plan *plan, int dir_fd, int output_fd)
{
    const struct job *job = &plan->target.job;
    char snapshot[PATH_MAX];
    sigset_t none;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* If memory runs out after all, the kernel takes this before any of the job. */
    int score_fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score_fd >= 0)
        file_write_all(score_fd, "1000", 4);

    TEXT_FORMAT(snapshot, "%s/" SNAPSHOT_FILE, plan->place.path);
    setenv("JOBMON_JOB_ID", job->job_id, 1);
    setenv("JOBMON_JOB_NAME", job->name, 1);
    setenv("JOBMON_JOB_HOST", job->host, 1);
    setenv("JOBMON_JOB_DIR", plan->place.path, 1);
    setenv("JOBMON_SNAPSHOT", snapshot, 1);
    set_number_variable("JOBMON_JOB_PID", plan->status.watched_pid);
    set_number_variable("JOBMON_STALLED_MS", job->last_stall_ms);

    if (fchdir(dir_fd) < 0 || dup2(output_fd, STDOUT_FILENO) < 0 ||
        dup2(output_fd, STDERR_FILENO) < 0)
        _exit(126);
    close_descriptors_from(STDERR_FILENO + 1);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execl("/bin/sh", "sh", "-c", plan->on_stall, (char *)NULL);
    _exit(127);
}

struct hook {
    pid_t pid;
    int output_fd;
    int snapshot_fd;
    size_t output_bytes;
};

/* Output past the cap is still read, slowly, so that the command neither blocks nor spins. */
static bool copy_output(struct hook *hook)
{
    char chunk[16384];
    ssize_t length = read(hook->output_fd, chunk, sizeof chunk);
    if (length == 0)
        close_fd(&hook->output_fd);
    if (length <= 0)
        return false;
    if (hook->output_bytes < HOOK_OUTPUT_MAX_BYTES)
        file_write_all(hook->snapshot_fd, chunk,
                       MIN((size_t)length, HOOK_OUTPUT_MAX_BYTES - hook->output_bytes));
    else
        poll(NULL, 0, FLOOD_PAUSE_MS);
    hook->output_bytes += (size_t)length;
    return true;
}

static bool has_exited(pid_t pid, siginfo_t *ending)
{
    /* It stays unreaped, so that its pid still names its process group. */
    ending->si_pid = 0;
    return waitid(P_PID, (id_t)pid, ending, WEXITED | WNOHANG | WNOWAIT) < 0 || ending->si_pid;
}

static void supervise(struct hook *hook, int signal_fd, int64_t timeout_ms)
{
    int64_t deadline_ms = clock_uptime_ms() + timeout_ms;
    siginfo_t ending = {0};
    bool job_ended = false;
    bool exited;
    while (!(exited = has_exited(hook->pid, &ending)) && !job_ended &&
           clock_uptime_ms() < deadline_ms) {
        struct pollfd fds[] = {{hook->output_fd, POLLIN, 0}, {signal_fd, POLLIN, 0}};
        struct signalfd_siginfo signal;
        poll(fds, ARRAY_LENGTH(fds), (int)MAX(deadline_ms - clock_uptime_ms(), 0));
        if (fds[0].revents)
            copy_output(hook);
        job_ended = read(signal_fd, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM;
    }
    kill(-hook->pid, SIGKILL);
    while (hook->output_bytes <= HOOK_OUTPUT_MAX_BYTES && copy_output(hook)) {
    }
    if (hook->output_bytes > HOOK_OUTPUT_MAX_BYTES)
        add_note(hook->snapshot_fd, "\n(the output was cut at %s)\n",
                 format_bytes(HOOK_OUTPUT_MAX_BYTES).text);
    if (!exited && job_ended)
        add_note(hook->snapshot_fd, "(on_stall was ended with the monitor)\n");
    else if (!exited)
        add_note(hook->snapshot_fd, "(on_stall was ended after %s)\n",
                 format_duration(timeout_ms).text);
    else if (ending.si_status)
        add_note(hook->snapshot_fd, "(on_stall ended with %s %d)\n",
                 ending.si_code == CLD_EXITED ? "status" : "signal", ending.si_status);
}

static void run_hook(const struct plan *plan, int dir_fd, int snapshot_fd)
{
    sigset_t signals;
    int ends[2];
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    pid_t pid = signal_fd >= 0 && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        add_note(snapshot_fd, "\non_stall could not be started: %s\n", strerror(errno));
        return;
    }
    if (pid == 0)
        become_hook(plan, dir_fd, ends[1]);
    setpgid(pid, pid);
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    add_note(snapshot_fd, "\nOutput of on_stall:\n");
    supervise(&(struct hook){pid, ends[0], snapshot_fd, 0}, signal_fd, plan->on_stall_timeout_ms);
}

static bool is_near_limit(int64_t rss_bytes, int64_t limit_bytes)
{
    return limit_bytes > 0 && (rss_bytes > limit_bytes / 100 * HOOK_HIGHEST_PERCENT_OF_LIMIT ||
                               rss_bytes > limit_bytes - HOOK_LEAST_HEADROOM_BYTES);
}

static void report(const struct plan *plan, struct proc_tree *tree, int dir_fd, int64_t rss_bytes)
{
    char text[THREADS_MAX_BYTES] = "The job's processes could not be found.\n";
    size_t length = strlen(text);
    if (tree)
        length = proc_tree_snapshot(tree, plan->stall_command_lines, text, sizeof text);
    /* Reopen the folder, so that this child cannot keep its lock after the monitor ends. */
    dir_fd = detach_descriptors(openat(dir_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    int snapshot_fd = folder_file_put(dir_fd, SNAPSHOT_FILE, text, length);
    int64_t limit_bytes = plan->target.job.memory_limit_bytes;
    if (plan->on_stall[0] && is_near_limit(rss_bytes, limit_bytes))
        add_note(snapshot_fd, "\non_stall was skipped: the job holds %s of its %s limit.\n",
                 format_bytes(rss_bytes).text, format_bytes(limit_bytes).text);
    else if (plan->on_stall[0])
        run_hook(plan, dir_fd, snapshot_fd);
}

pid_t stall_report_start(const struct plan *plan, struct proc_tree *tree, int dir_fd,
                         int64_t rss_bytes)
{
    pid_t monitor = getpid();
    pid_t child = fork();
    if (child != 0)
        return child;
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_UNBLOCK, &term, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == monitor)
        report(plan, tree, dir_fd, rss_bytes);
    _exit(EXIT_SUCCESS);
}
