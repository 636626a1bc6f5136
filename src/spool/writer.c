/* A monitor's side of its job folder. */
#include "spool/writer.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

void writer_init(struct folder_writer *writer, struct folder_place *place, int64_t interval_ms)
{
    writer->place = place;
    writer->claim = (struct claim){-1, -1};
    writer->max_rss = (struct number_file){MAX_RSS_FILE, .fd = -1};
    writer->cpu_time = (struct number_file){CPU_TIME_FILE, .fd = -1};
    writer->parts = (struct parts_file){.fd = -1};
    series_file_init(&writer->series, interval_ms);
}

static void release_folder(struct folder_writer *writer)
{
    close_fd(&writer->max_rss.fd);
    close_fd(&writer->cpu_time.fd);
    close_fd(&writer->parts.fd);
    writer->parts.is_stale = true;
    close_fd(&writer->claim.record_fd);
    close_fd(&writer->claim.dir_fd);
}

void writer_close(struct folder_writer *writer)
{
    close_fd(&writer->series.fd);
    release_folder(writer);
}

void writer_disable(struct folder_writer *writer)
{
    writer->place = NULL;
}

static bool is_deleted(int fd)
{
    struct stat file;
    return fd >= 0 && (fstat(fd, &file) == 0 ? file.st_nlink == 0 : errno == ESTALE);
}

/*
 * The job may be cleaning up. So a deleted --dir is never restored, and at the job's end a spool
 * folder is restored only if the spool's parent still exists.
 */
static bool may_restore(const struct folder_place *place, enum write_depth depth)
{
    char above[PATH_MAX];
    if (!place->is_in_spool || depth == WRITE_HEARTBEAT)
        return place->is_in_spool;
    TEXT_COPY(above, place->path);
    return access(dirname(dirname(above)), F_OK) == 0;
}

static int flush_all(const struct folder_writer *writer)
{
    const int fds[] = {writer->max_rss.fd, writer->cpu_time.fd, writer->series.fd, writer->parts.fd,
                       writer->claim.record_fd};
    int result = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(fds); i++) {
        if (fds[i] >= 0 && result == 0)
            result = folder_file_flush(fds[i]);
    }
    return result;
}

static void keep_first_failure(int *result, int next)
{
    if (*result == 0)
        *result = next;
}

int writer_write(struct folder_writer *writer, struct job *job, const struct monitor_status *status,
                 enum write_depth depth, struct error *error)
{
    if (!writer->place)
        return 0;
    bool was_deleted = depth >= WRITE_FLUSHED && is_deleted(writer->claim.record_fd);
    if (was_deleted && may_restore(writer->place, depth))
        release_folder(writer);
    bool is_claiming = writer->claim.dir_fd < 0;
    int result = is_claiming ? folder_claim(writer->place, job, status, &writer->claim, error) : 0;
    if (result < 0)
        return result;

    /* Try every file despite a failure. The record is last, since it can say "ended". */
    int dir_fd = writer->claim.dir_fd;
    result = number_file_raise(&writer->max_rss, dir_fd, job->max_rss_bytes);
    keep_first_failure(&result,
                       number_file_raise(&writer->cpu_time, dir_fd, job->totals[METRIC_CPU]));
    if (depth >= WRITE_FLUSHED && writer->place->is_in_spool && is_deleted(writer->series.fd) &&
        !is_deleted(writer->claim.record_fd))
        keep_first_failure(&result, series_file_recreate(&writer->series, dir_fd));
    if (depth >= WRITE_SERIES)
        keep_first_failure(&result, series_file_write(&writer->series, dir_fd));
    if (depth >= WRITE_PARTS && writer->parts.put_parts && !is_deleted(writer->claim.record_fd))
        keep_first_failure(&result,
                           parts_file_write(&writer->parts, dir_fd, writer->claim.record_fd));
    if (!is_claiming)
        keep_first_failure(&result, record_update(writer->claim.record_fd, job, status));
    if (depth >= WRITE_FLUSHED)
        keep_first_failure(&result, flush_all(writer));
    if (depth == WRITE_HEARTBEAT && fdatasync(writer->claim.record_fd) < 0 && errno != EINVAL)
        keep_first_failure(&result, error_result(errno));
    return result < 0 ? error_system(error, result, "cannot write in %s", writer->place->path) : 0;
}

static void remove_folder(struct folder_writer *writer)
{
    int dir_fd = take_fd(&writer->claim.dir_fd);
    /* Close the files first, or NFS would keep them under other names. */
    writer_close(writer);
    for (const char *const *file = folder_files; *file; file++)
        unlinkat(dir_fd, *file, 0);
    close(dir_fd);
    rmdir(writer->place->path);
    writer_disable(writer);
}

int writer_start_over(struct folder_writer *writer, const char *spool_path, struct job *job,
                      const struct monitor_status *status)
{
    int dir_fd = writer->claim.dir_fd;
    if (writer->place && spool_path[0] && dir_fd < 0)
        TEXT_COPY(writer->place->path, spool_path);
    if (!writer->place || dir_fd < 0)
        return 0;
    /* After any other failure, the old name and the old texts still do. */
    if (spool_path[0] && folder_rename(writer->place, spool_path, job, status) == -EALREADY) {
        remove_folder(writer);
        return -EALREADY;
    }
    AUTO_CLOSE int fd = draft_create(dir_fd, RECORD_FILE);
    if (fd >= 0 && draft_publish(dir_fd, RECORD_FILE, record_write(fd, job, status)) == 0) {
        close_fd(&writer->claim.record_fd);
        writer->claim.record_fd = take_fd(&fd);
    }
    return 0;
}

void writer_hand_over(const struct folder_writer *writer)
{
    if (writer->claim.dir_fd >= 0)
        folder_unlock(writer->claim.dir_fd);
}

/* `load` reads a finished folder again only if the folder itself has changed. */
void writer_note_amendment(const struct folder_writer *writer)
{
    if (writer->claim.dir_fd >= 0)
        futimens(writer->claim.dir_fd, NULL);
}

void writer_amend(const struct folder_writer *writer, const struct job *job,
                  const struct monitor_status *status)
{
    if (writer->claim.record_fd >= 0 && record_update(writer->claim.record_fd, job, status) == 0 &&
        folder_file_flush(writer->claim.record_fd) == 0)
        writer_note_amendment(writer);
}

void writer_log(const struct folder_writer *writer, const char *message)
{
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    if (writer->claim.dir_fd < 0)
        return;
    char printable[sizeof(struct error)];
    char line[sizeof printable + sizeof(struct label) + 2];
    TEXT_FORMAT(line, "%s %s\n", format_instant(clock_realtime_ms()).text,
                text_printable(printable, sizeof printable, message));
    AUTO_CLOSE int fd = openat(writer->claim.dir_fd, LOG_FILE, flags, 0600);
    struct stat log;
    if (fd >= 0 && fstat(fd, &log) == 0 && log.st_size + (off_t)strlen(line) <= LOG_MAX_BYTES)
        file_write_all(fd, line, strlen(line));
}
