/* Writes the series, and thins it. Nothing here allocates. */
#include "spool/series_file.h"

#include <string.h>

#include "base/file.h"
#include "spool/files.h"

/* Thinning leaves half of these: more than a chart can show, and 12 KiB for a typical job. */
enum {
    POINTS_BEFORE_THINNING = 1024
};

void series_file_init(struct series_file *file, int64_t interval_ms)
{
    *file = (struct series_file){.fd = -1, .interval_ms = interval_ms};
}

static bool has_room(const struct series_file *file)
{
    return file->unwritten_length + SERIES_POINT_MAX_BYTES <= sizeof file->unwritten;
}

bool series_file_is_filling(const struct series_file *file)
{
    return file->unwritten_length > sizeof file->unwritten / 2;
}

static bool needs_thinning(const struct series_file *file)
{
    return file->count >= POINTS_BEFORE_THINNING || file->length >= SERIES_MAX_BYTES * 3 / 4;
}

void series_file_finish_point(struct series_file *file)
{
    /* While thinning fails, as on a full disk, the file must not outgrow its limit. */
    bool is_full = file->length + (off_t)sizeof file->unwritten > SERIES_MAX_BYTES ||
                   file->count >= SERIES_MAX_POINTS / 2;
    if (sample_is_empty(&file->pending.sample) || !has_room(file) || is_full)
        return;
    file->unwritten_length +=
        series_put_point(&file->coder, &file->pending, file->unwritten + file->unwritten_length);
    file->count++;
    file->pending.sample.present = (struct metric_set){0};
    file->pending_has_changes = false;
}

static bool interval_has_passed(const struct series_file *file)
{
    /* A little early counts, or polls that are a millisecond short would skip every other point. */
    return file->pending.offset_ms - file->coder.previous.offset_ms >=
           file->interval_ms - file->interval_ms / 8;
}

void series_file_add(struct series_file *file, const struct series_point *poll,
                     enum series_change change)
{
    /* End an idle period first, so that this change is not spread over it. */
    if (change != SERIES_UNCHANGED && !file->pending_has_changes && interval_has_passed(file))
        series_file_finish_point(file);
    file->pending.offset_ms = poll->offset_ms;
    sample_raise(&file->pending.sample, &poll->sample);
    file->pending_has_changes |= change != SERIES_UNCHANGED;
    if (change == SERIES_URGENT || (file->pending_has_changes && interval_has_passed(file)))
        series_file_finish_point(file);
}

static int write_unwritten(struct series_file *file)
{
    /* After a failure, the same bytes go to the same place again. */
    int result = file_write_all_at(file->fd, file->unwritten, file->unwritten_length, file->length);
    if (result == 0) {
        file->length += (off_t)file->unwritten_length;
        file->unwritten_length = 0;
    }
    return result;
}

/* Feeds the points of `old` to `copy`, which merges those that are closer than its interval. */
static int copy_points(const struct series_file *old, struct series_file *copy)
{
    unsigned char bytes[SERIES_HEADER_MAX_BYTES];
    struct series_coder coder = {0};
    off_t offset = (off_t)series_put_header(bytes);
    while (offset < old->length) {
        ssize_t got =
            pread(old->fd, bytes, MIN(sizeof bytes, (size_t)(old->length - offset)), offset);
        if (got < 0)
            return error_result(errno);
        size_t used = 0;
        struct series_point point;
        for (size_t taken;
             (taken = series_take_point(&coder, bytes + used, (size_t)got - used, &point));
             used += taken) {
            series_file_add(copy, &point, copy->count ? SERIES_CHANGED : SERIES_URGENT);
            int result = has_room(copy) ? 0 : write_unwritten(copy);
            if (result < 0)
                return result;
        }
        if (!used)
            break; /* someone damaged the file: keep what came before */
        offset += (off_t)used;
    }
    series_file_finish_point(copy);
    return write_unwritten(copy);
}

/* Replaces the file with a copy at this interval. All points must have been written. */
static int rewrite(struct series_file *file, int dir_fd, int64_t interval_ms)
{
    struct series_file copy;
    series_file_init(&copy, interval_ms);
    AUTO_CLOSE int fd = draft_create(dir_fd, SERIES_FILE);
    if (fd < 0)
        return fd;
    copy.fd = fd;
    copy.unwritten_length = series_put_header(copy.unwritten);
    int result = copy_points(file, &copy);
    result = draft_publish(dir_fd, SERIES_FILE, result == 0 ? folder_file_flush(fd) : result);
    if (result < 0)
        return result;
    close_fd(&file->fd);
    copy.fd = take_fd(&fd);
    copy.pending = file->pending;
    copy.pending_has_changes = file->pending_has_changes;
    *file = copy;
    return 0;
}

static int create(struct series_file *file, int dir_fd)
{
    unsigned char header[SERIES_HEADER_MAX_BYTES];
    size_t length = series_put_header(header);
    int fd = folder_file_put(dir_fd, SERIES_FILE, header, length);
    if (fd < 0)
        return fd;
    file->fd = fd;
    file->length = (off_t)length;
    return 0;
}

int series_file_write(struct series_file *file, int dir_fd)
{
    if (!file->unwritten_length && !needs_thinning(file))
        return 0;
    int result = file->fd < 0 ? create(file, dir_fd) : 0;
    if (result == 0)
        result = write_unwritten(file);
    if (result < 0 || !needs_thinning(file))
        return result;
    int64_t halving_interval_ms = file->coder.previous.offset_ms / (int64_t)(file->count / 2) + 1;
    return rewrite(file, dir_fd, MAX(halving_interval_ms, file->interval_ms));
}

int series_file_recreate(struct series_file *file, int dir_fd)
{
    int result = file->fd >= 0 ? write_unwritten(file) : 0;
    return result < 0 || file->fd < 0 ? result : rewrite(file, dir_fd, file->interval_ms);
}
