/* One life of a monitor, under `start` and `stop` or under `run`. */
#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "spool/files.h"
#include "spool/reader.h"
#include "torment.h"

/*
 * The job at each poll or heartbeat. Its highest values last for two polls at least, so that one
 * failure cannot hide them. CPU time counts from the first good poll.
 */
static const int64_t memory_bytes[] = {4096, 8 * MIB, 12 * MIB, 12 * MIB, 12 * MIB, 2 * MIB};
static const int64_t cpu_ms[] = {0, 0, 9, 25000, 25000, 25000};

enum {
    STEPS = ARRAY_LENGTH(memory_bytes),
    PROC_LIFE_MS = 120000,
    PEAK_STEP = 2,
    JOB_STATUS = 3,
    MOST_WORDS = 32,
};

const char *spool_renew(void)
{
    static char spool[PATH_MAX];
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        err(2, "getcwd");
    TEXT_FORMAT(spool, "%s/spools/%d-%ld", here, getpid(), injection->nth);
    setenv("JOBMON_SPOOL_DIR", spool, 1);
    return spool;
}

static int check_folder(void *context, const struct job_folder *folder, struct error *error)
{
    static struct job latest;
    struct folder_findings *findings = context;
    struct job_detail detail;
    job_detail_clear(&detail);
    int result = spool_read(folder, SPOOL_EVERYTHING, &detail, error);
    /* `load` passes over a folder whose monitor never finished starting. */
    EXPECT(result == 0 || result == -EAGAIN, "%s", error->text);
    if (result == 0) {
        latest = detail.job;
        findings->count++;
        findings->complete_count +=
            latest.exit_status == JOB_STATUS && faccessat(folder->fd, SERIES_FILE, F_OK, 0) == 0;
        findings->point_count = detail.series.count;
        findings->latest = &latest;
        findings->has_log |= faccessat(folder->fd, LOG_FILE, F_OK, 0) == 0;
    }
    job_detail_free(&detail);
    return 0;
}

static void report_problem(void *context, const char *message)
{
    (void)context;
    complain("%s", message);
}

struct folder_findings spool_check(const char *spool)
{
    struct folder_findings findings = {0};
    struct error error;
    const struct spool_visitor visitor = {NULL, check_folder, report_problem, &findings};
    int result = spool_walk(spool, &visitor, &error);
    EXPECT(result == 0 || result == -ENOENT, "%s", error.text);
    return findings;
}

/* In place and at one width, since the monitor holds the file open. */
static void overwrite(const char *cgroup, const char *name, const char *text)
{
    char path[PATH_MAX];
    TEXT_FORMAT(path, "%s/%s", cgroup, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0)
        err(2, "%s", path);
}

static void set_counters(const char *cgroup, int step)
{
    char text[64];
    if (!cgroup)
        return;
    TEXT_FORMAT(text, "anon %020" PRId64 "\n", memory_bytes[step]);
    overwrite(cgroup, "memory.stat", text);
    TEXT_FORMAT(text, "usage_usec %020" PRId64 "\n", cpu_ms[step] * 1000);
    overwrite(cgroup, "cpu.stat", text);
}

/* Waits until the monitor would wait, or none is left. */
static bool monitor_has_paused(pid_t job)
{
    int status = 0;
    while (!WIFSTOPPED(status) && children_signal(0, job))
        child_wait(-1, &status, WUNTRACED);
    return WIFSTOPPED(status);
}

static bool is_among(int64_t value, const int64_t *values)
{
    bool found = !is_known(value);
    for (int step = 0; step < STEPS; step++)
        found |= value == values[step];
    return found;
}

/* Whatever failed, no figure is wrong. If nothing was said of it, none is missing either. */
static void check_job(struct folder_findings found, bool has_cgroup)
{
    const struct job *job = found.latest;
    enum fault fault = injection->fault;
    bool can_tell = fault == FAULT_IO_ONCE || fault == FAULT_HEAP_ONCE || !injection->struck[0];
    bool went_well = can_tell && fault != FAULT_RANDOM_KILL && !messages()[0] && !found.has_log;
    EXPECT(found.count <= 1, "%d jobs, not one", found.count);
    bool is_whole = went_well || fault == FAULT_DELETION;
    EXPECT(job || !is_whole, "the job is missing");
    if (!job)
        return;
    /* A monitor that `stop` did not reach sees the job killed. */
    bool lacks_stop = !is_known(job->exit_status) || job->exit_status == 128 + SIGKILL;
    EXPECT(job->exit_status == JOB_STATUS || (!went_well && lacks_stop),
           "the exit status is %" PRId64, job->exit_status);
    EXPECT(!is_whole || found.point_count >= 2, "the series has %zu points", found.point_count);
    if (!has_cgroup)
        return;
    int64_t peak = job->max_rss_bytes;
    int64_t used = job->totals[METRIC_CPU];
    EXPECT(is_whole ? peak == memory_bytes[PEAK_STEP] : is_among(peak, memory_bytes),
           "max_rss is %" PRId64, peak);
    EXPECT(is_whole ? used == cpu_ms[STEPS - 1] : is_among(used, cpu_ms), "cpu_time is %" PRId64,
           used);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

/* The monitor's polls and heartbeats follow each other at once, in step with the counters. */
static void live_in_steps(pid_t job, const char *cgroup, const char *spool)
{
    /* Through /proc a young job gets many extra polls, so its life is measured in time. */
    for (int step = 1;
         monitor_has_paused(job) && (cgroup ? step < STEPS : injection->waited_ms < PROC_LIFE_MS);
         step++) {
        if (injection->fault == FAULT_DELETION && step == injection->nth) {
            TEXT_COPY(injection->struck, "deletion");
            nftw(spool, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
        }
        set_counters(cgroup, step);
        children_signal(SIGCONT, job);
    }
    injection->is_stepping = false;
    children_signal(SIGCONT, job);
}

static void live_until_killed(pid_t job, const char *cgroup)
{
    for (int step = 1; step < STEPS; step++) {
        sleep_us(random_below(1000));
        if (random_below(STEPS) == 0)
            children_signal(SIGKILL, job);
        set_counters(cgroup, step);
    }
    children_signal(SIGKILL, job);
}

void trial_of_monitor(char **operands)
{
    const char *cgroup = strcmp(operands[0], "--") != 0 ? *operands++ : NULL;
    const char *spool = spool_renew();
    bool is_random = injection->fault == FAULT_RANDOM_KILL;
    pid_t job = child_spawn_idle();
    struct label pid;
    TEXT_FORMAT(pid.text, "%d", job);
    const char *words[MOST_WORDS] = {"jobmon",   "start", "--pid",      pid.text,
                                     "--job-id", "7",     "--interval", is_random ? "1ms" : "30s"};
    for (size_t i = 8; i + 1 < MOST_WORDS && *++operands; i++)
        words[i] = *operands;

    set_counters(cgroup, 0);
    injection->is_stepping = !is_random;
    /* Only a kill of the very process that the script waits for can change its status. */
    int status = child_run(words);
    bool may_be_killed = injection->fault == FAULT_KILL;
    EXPECT(status == 0 || (may_be_killed && status == SIGKILL), "start ended with %#x", status);
    if (is_random)
        live_until_killed(job, cgroup);
    else
        live_in_steps(job, cgroup, spool);
    status = child_run(WORDS("jobmon", "stop", "--job-id", "7", "--exit-status", "3"));
    EXPECT(status == 0 || (may_be_killed && status == SIGKILL), "stop ended with %#x", status);
    kill(job, SIGKILL);
    children_reap();
    check_job(spool_check(spool), cgroup != NULL);
}

/* Only the second of three attempts meets the fault. */
void trial_of_requeue(char **operands)
{
    const char *dir = spool_renew();
    (void)operands;
    for (int attempt = 1; attempt <= 3; attempt++) {
        enum fault fault = injection->fault;
        injection->fault = attempt == 2 ? fault : FAULT_NONE;
        pid_t job = child_spawn_idle();
        struct label pid;
        TEXT_FORMAT(pid.text, "%d", job);
        child_run(WORDS("jobmon", "start", "--source", "proc", "--job-id", "7", "--pid", pid.text,
                        "--dir", dir));
        if (attempt != 2)
            child_run(WORDS("jobmon", "stop", "--dir", dir, "--exit-status", "3"));
        kill(job, SIGKILL);
        children_reap();
        injection->fault = fault;
    }
    struct folder_findings found = spool_check(dir);
    EXPECT(found.complete_count == 2 && found.count <= 3, "%d attempts, of which %d are complete",
           found.count, found.complete_count);
}

void trial_of_run(char **operands)
{
    const char *spool = spool_renew();
    (void)operands;
    injection->strikes_in_parser = true;
    int status = child_run(WORDS("jobmon", "run", "--quiet", "--", "sh", "-c", "echo ran; exit 3"));
    children_reap();
    const char *ran = strstr(messages(), "ran\n");
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == JOB_STATUS, "run ended with %#x", status);
    EXPECT(ran && !strstr(ran + 1, "ran\n"), "the command did not run just once");
    struct folder_findings found = spool_check(spool);
    EXPECT(found.count <= 1, "%d jobs, not one", found.count);
    if (found.latest && is_known(found.latest->exit_status))
        EXPECT(found.latest->exit_status == JOB_STATUS, "the recorded status is wrong");
}
