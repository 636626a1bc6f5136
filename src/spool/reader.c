/* Reads a job folder into a job, and works out how the job stands. */
#include "spool/reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/user.h"
#include "model/part_text.h"
#include "proc/identity.h"
#include "spool/claim.h"
#include "spool/number_file.h"
#include "spool/outcome.h"

static int read_number_files(int dir_fd, int64_t *max_rss_bytes, int64_t *cpu_time_ms,
                             struct error *error)
{
    int result = number_file_read(dir_fd, MAX_RSS_FILE, max_rss_bytes, error);
    return result < 0 ? result : number_file_read(dir_fd, CPU_TIME_FILE, cpu_time_ms, error);
}

/* A number in place of the name would stay in the database, so a failed look-up is an error. */
static int name_owner(const struct job_folder *folder, struct job *job, struct error *error)
{
    int result = user_name(folder->owner, job->user, sizeof job->user);
    return result < 0 ? error_system(error, result, ".: cannot look up the owner's name") : 0;
}

/* A folder with nothing but the two files. Only its path tells it from another. */
static int read_bare_folder(const struct job_folder *folder, struct job *job, struct error *error)
{
    job_clear(job);
    int result =
        read_number_files(folder->fd, &job->max_rss_bytes, &job->totals[METRIC_CPU], error);
    if (result < 0)
        return result;
    if (!is_known(job->max_rss_bytes) && !is_known(job->totals[METRIC_CPU]))
        return error_set(error, ENOENT, RECORD_FILE ": not there, so this is no job folder");
    const char *name = strrchr(folder->path, '/') + 1;
    TEXT_COPY(job->job_id, name[0] ? name : "/");
    TEXT_COPY(job->name, job->job_id);
    TEXT_FORMAT(job->source_id, "path-%016" PRIx64,
                hash_bytes(HASH_START, folder->path, strlen(folder->path)));
    job->id_is_generated = 1;
    job->attempt = 1;
    job->state = STATE_ENDED;
    job->scope = SCOPE_JOB;
    job->memory_source = is_known(job->max_rss_bytes) ? SOURCE_FILES : SOURCE_UNKNOWN;
    job->cpu_source = is_known(job->totals[METRIC_CPU]) ? SOURCE_FILES : SOURCE_UNKNOWN;
    return name_owner(folder, job, error);
}

/* On its own machine, a monitor that was killed for memory need not be silent for minutes first. */
static bool died_at_a_limit(const struct job_folder *folder, const struct job *job,
                            const struct monitor_status *status)
{
    if (job->oom_limit == OOM_LIMIT_UNKNOWN || status->pid <= 0 || status->pid > INT_MAX ||
        !is_known(status->boot) || status->boot != identity_of_boot())
        return false;
    if (status->pid_namespace != identity_of_pid_namespace())
        return !folder_is_locked(folder->fd);
    return !identity_is_alive((pid_t)status->pid, status->start_ticks);
}

/* Adds what `stop` said, and what the monitor's silence says. */
static void add_outcome(const struct job_folder *folder, struct job *job,
                        const struct monitor_status *status, const struct outcome *outcome)
{
    bool was_stopped = is_known(outcome->stopped_ms);
    if (is_known(outcome->exit_status))
        job->exit_status = outcome->exit_status;
    job->totals[METRIC_OOM_KILLS] = MAX(job->totals[METRIC_OOM_KILLS], outcome->oom_kills);
    if (job->end_reason == END_UNKNOWN &&
        (was_stopped || !record_seems_live(job, status, clock_realtime_ms()) ||
         died_at_a_limit(folder, job, status)))
        job->end_reason = END_SILENCE;

    /* It saw a limit run out, and never lived to see who was killed. */
    if (job->end_reason == END_SILENCE && job->oom_limit != OOM_LIMIT_UNKNOWN)
        job->totals[METRIC_OOM_KILLS] = MAX(job->totals[METRIC_OOM_KILLS], 1);

    /* The job went on unmeasured, so its figures are only a floor. */
    if (is_known(outcome->unmeasured_ms) && job->scope == SCOPE_JOB)
        job->scope = SCOPE_PARTIAL;
}

static int read_monitored_folder(const struct job_folder *folder, struct job_detail *detail,
                                 struct monitor_status *status, struct error *error)
{
    struct job *job = &detail->job;
    struct outcome outcome;
    int64_t max_rss_bytes = UNKNOWN;
    int64_t cpu_time_ms = UNKNOWN;
    int result = record_read_noting(folder->fd, job, status, &detail->notes, error);
    if (result < 0 && result != -EAGAIN)
        return result;
    struct error number_error;
    int number_result = read_number_files(folder->fd, &max_rss_bytes, &cpu_time_ms, &number_error);
    /* The two files come after a whole record. Beside them, one that is not whole is damaged. */
    if (result == -EAGAIN)
        return is_known(max_rss_bytes) || is_known(cpu_time_ms) ? -EINVAL : -EAGAIN;
    if (number_result < 0)
        return error_set(error, number_result, "%s", number_error.text);
    result = outcome_read(folder->fd, &outcome, error);
    if (result < 0)
        return result;

    job_fill_array_id(job);
    job->max_rss_bytes = MAX(job->max_rss_bytes, max_rss_bytes);
    job->totals[METRIC_CPU] = MAX(job->totals[METRIC_CPU], cpu_time_ms);
    if (folder_is_foreign(folder) && (result = name_owner(folder, job, error)) < 0)
        return result;
    /* A later jobmon may have named an ending that this one would take for a good one. */
    bool has_newer_state = detail->notes.has_unknown && job->end_reason && !job->state;
    add_outcome(folder, job, status, &outcome);
    if (!has_newer_state || is_known(job->exit_status))
        job->state = job_state_from_evidence(job);
    detail->notes.is_cut_off |= outcome.notes.is_cut_off;
    detail->notes.has_unknown |= outcome.notes.has_unknown;
    detail->rss_bytes = status->rss_bytes;
    detail->cpu_rate =
        is_known(status->cpu_millicores) ? (double)status->cpu_millicores / 1000 : NAN;
    return 0;
}

static bool series_reaches_end(const struct job_detail *detail)
{
    const struct series *series = &detail->series;
    return detail->job.wall_ms <=
           (series->count ? series->points[series->count - 1].offset_ms : -1);
}

/* The record is written at every poll and the series less often, so it may know one more point. */
static int add_latest_point(struct job_detail *detail)
{
    const struct job *job = &detail->job;
    const struct series *series = &detail->series;
    int64_t series_peak_bytes = UNKNOWN;
    for (size_t i = 0; i < series->count; i++)
        series_peak_bytes =
            MAX(series_peak_bytes, sample_get(&series->points[i].sample, METRIC_RSS));
    struct series_point point = {.offset_ms = job->wall_ms};
    sample_set(&point.sample, METRIC_RSS,
               job->max_rss_bytes > series_peak_bytes ? job->max_rss_bytes : detail->rss_bytes);
    if (is_known(job->totals[METRIC_CPU]))
        sample_set(&point.sample, METRIC_CPU,
                   MIN(job->totals[METRIC_CPU], INT64_MAX / 1000) * 1000);
    return sample_is_empty(&point.sample) ? 0 : series_append(&detail->series, &point);
}

static int read_series(int dir_fd, const struct monitor_status *status, struct job_detail *detail,
                       struct error *error)
{
    AUTO_FREE char *content = NULL;
    ssize_t length = folder_file_get(dir_fd, SERIES_FILE, SERIES_MAX_BYTES, &content, error);
    if (length < 0 && length != -ENOENT)
        return (int)length;
    int result = length < 0 ? 0
                            : series_decode(&detail->series, (struct span){content, (size_t)length},
                                            &detail->notes, error);
    if (result < 0)
        return error_wrap(error, result, SERIES_FILE);
    if (series_reaches_end(detail))
        return 0;
    /* A monitor's last poll is always a point. */
    detail->notes.is_cut_off |= length >= 0 || is_known(status->pid);
    return add_latest_point(detail) < 0 ? error_no_memory(error) : 0;
}

enum {
    PARTS_READ_TRIES = 3
};

static int read_parts(int dir_fd, struct job_detail *detail, struct error *error)
{
    for (int try = 0; try < PARTS_READ_TRIES; try++) {
        AUTO_FREE char *content = NULL;
        ssize_t length = folder_file_get(dir_fd, PARTS_FILE, PARTS_MAX_BYTES + GPU_PARTS_MAX_BYTES,
                                         &content, error);
        if (length < 0)
            return length == -ENOENT ? 0 : (int)length;
        struct span text = {content, (size_t)length};
        if (parts_text_is_torn(text))
            continue;
        struct error cause;
        int result = parts_decode(&detail->parts, text, &detail->notes, &cause);
        return result < 0 ? error_set(error, result, PARTS_FILE ", %s", cause.text) : 0;
    }
    /* A kill in the middle of a write leaves this. The row is still worth having. */
    detail->notes.is_cut_off = true;
    return 0;
}

/* Leaves *text NULL if there is no such file. */
static int read_text(int dir_fd, const char *name, size_t limit_bytes, char **text,
                     struct error *error)
{
    ssize_t length = folder_file_get(dir_fd, name, limit_bytes, text, error);
    /* A hook may print anything, and a NUL would hide the rest. */
    for (ssize_t i = 0; i < length; i++) {
        if (!(*text)[i])
            (*text)[i] = ' ';
    }
    return length < 0 && length != -ENOENT ? (int)length : 0;
}

static int read_the_rest(int dir_fd, const struct monitor_status *status, struct job_detail *detail,
                         struct error *error)
{
    int result = read_parts(dir_fd, detail, error);
    if (result == 0)
        result = read_text(dir_fd, SNAPSHOT_FILE, SNAPSHOT_MAX_BYTES, &detail->snapshot, error);
    if (result < 0)
        return result;
    detail->notes.is_cut_off |= detail->job.stalls > 0 && is_known(status->pid) &&
                                (!detail->snapshot || !detail->snapshot[0]);
    /* With --dir, a job may have put a file of its own there. It does not cost the job its row. */
    result = read_text(dir_fd, LOG_FILE, LOG_MAX_BYTES, &detail->log, error);
    detail->notes.has_unknown |= result < 0;
    return result == -ENOMEM ? result : 0;
}

int spool_read(const struct job_folder *folder, enum spool_depth depth, struct job_detail *detail,
               struct error *error)
{
    struct monitor_status status;
    int result = read_monitored_folder(folder, detail, &status, error);
    if (result == -ENOENT) {
        result = read_bare_folder(folder, &detail->job, error);
        /* If a record has appeared meanwhile, those files were a new monitor's. */
        if (result == 0 && faccessat(folder->fd, RECORD_FILE, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
            result = error_set(error, EAGAIN, RECORD_FILE ": a monitor is starting");
        depth = SPOOL_SUMMARY;
    }
    if (result == 0 && depth >= SPOOL_SERIES)
        result = read_series(folder->fd, &status, detail, error);
    if (result == 0 && depth == SPOOL_EVERYTHING)
        result = read_the_rest(folder->fd, &status, detail, error);
    if (result < 0) {
        struct error cause = *error;
        error_format(error, "%.500s/%.250s", folder->path, cause.text);
    }
    return result;
}

int spool_read_path(const char *path, enum spool_depth depth, struct job_detail *detail,
                    struct error *error)
{
    char absolute[PATH_MAX];
    struct stat status;
    AUTO_CLOSE int fd =
        realpath(path, absolute) ? open(absolute, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_system(error, errno == ENOTDIR ? ENOENT : errno, "%s", path);
    return spool_read(&(struct job_folder){fd, absolute, status.st_uid, 0}, depth, detail, error);
}

bool spool_job_is_final(const struct job_detail *detail)
{
    enum end_reason reason = detail->job.end_reason;
    return reason != END_UNKNOWN && reason != END_SILENCE && !detail->notes.is_cut_off;
}
