/* The files of a job folder, and the ways in which all of them are opened. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/number.h"

/* The folder may be one that the job also uses, so all but the two public names carry a prefix. */
#define MAX_RSS_FILE "max_rss"
#define CPU_TIME_FILE "cpu_time"
#define RECORD_FILE "jobmon.record"
#define SERIES_FILE "jobmon.series"
#define PARTS_FILE "jobmon.parts"
#define OUTCOME_FILE "jobmon.outcome"
#define SNAPSHOT_FILE "jobmon.snapshot"
#define SUMMARY_FILE "jobmon.summary"
#define LOG_FILE "jobmon.log"
#define DRAFT_SUFFIX ".new"
#define EARLIER_ATTEMPT_PREFIX "jobmon.attempt-"

/* With a draft of the series, which is half its size, these keep a folder under 256 KiB. */
enum {
    RECORD_MAX_BYTES = 48 * 1024,
    PARTS_MAX_BYTES = 23 * 1024,
    /* The parts of a job with GPUs may have this much more, of what the record does not need. */
    GPU_PARTS_MAX_BYTES = 32 * 1024,
    SERIES_MAX_BYTES = 88 * 1024,
    SNAPSHOT_MAX_BYTES = 48 * 1024,
    LOG_MAX_BYTES = 4 * 1024,
};

/* Ends with NULL. The record is last: while it is there, the folder still reads as a monitor's. */
extern const char *const folder_files[];

/* Creates NAME.new, private, for reading and writing. Returns the descriptor. */
int draft_create(int dir_fd, const char *name);
/* Renames the draft to NAME if `result` is 0. Otherwise, or if that fails, removes it. */
int draft_publish(int dir_fd, const char *name, int result);
/* Removes a draft that may have been left behind. */
void draft_remove(int dir_fd, const char *name);

/* Makes NAME appear whole with this content. Returns a descriptor of it. */
int folder_file_put(int dir_fd, const char *name, const void *content, size_t length);

/*
 * Reads a file whose owner is not trusted, into a terminated buffer that the caller frees.
 * Returns its length. The error starts with the file's name.
 */
ssize_t folder_file_get(int dir_fd, const char *name, size_t limit_bytes, char **content,
                        struct error *error);

/* Sends what was written to a network file system's server. On a local disk it costs nothing. */
int folder_file_flush(int fd);
