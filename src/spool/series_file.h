/* Writes the series, and thins it so that it stays small however long the job runs. */
#pragma once

#include "model/series.h"

struct series_file {
    int fd;
    off_t length; /* of the part that is known to be whole */
    size_t count;
    int64_t interval_ms;         /* points lie at least about this far apart */
    struct series_coder coder;   /* as of the last point in `unwritten` */
    struct series_point pending; /* the polls since that point, folded */
    bool pending_has_changes;
    size_t unwritten_length;
    unsigned char unwritten[MAX(1536, SERIES_HEADER_MAX_BYTES + SERIES_POINT_MAX_BYTES)];
};

void series_file_init(struct series_file *file, int64_t interval_ms);

enum series_change {
    SERIES_UNCHANGED, /* makes no point until something changes */
    SERIES_CHANGED,   /* makes a point once the interval has passed */
    SERIES_URGENT,    /* makes a point now */
};

/* Takes a poll. It touches no file: while writes fail, later polls fold into one point. */
void series_file_add(struct series_file *file, const struct series_point *poll,
                     enum series_change change);

/* Makes a point of the pending polls, without waiting for the interval. */
void series_file_finish_point(struct series_file *file);

/* The memory in the last point that had any, or 0. */
static inline int64_t series_file_last_rss_bytes(const struct series_file *file)
{
    return file->coder.previous.sample.values[METRIC_RSS];
}

/* Whether so many points wait that they should be written now. */
bool series_file_is_filling(const struct series_file *file);

/* Writes the points that wait. Only creating and thinning the file open anything. */
int series_file_write(struct series_file *file, int dir_fd);

/* Starts a new file with the points of the one that was deleted. */
int series_file_recreate(struct series_file *file, int dir_fd);
