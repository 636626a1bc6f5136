/* A monitor's side of its job folder. After a failure, the next write tries again. */
#pragma once

#include "spool/claim.h"
#include "spool/number_file.h"
#include "spool/series_file.h"

struct folder_writer {
    struct folder_place *place;
    struct claim claim; /* -1 until the folder is ours */
    struct number_file max_rss, cpu_time;
    struct series_file series;
};

void writer_init(struct folder_writer *writer, struct folder_place *place, int64_t interval_ms);

enum write_depth {
    WRITE_FIGURES,   /* the two files and the record: no open, rename, fsync or allocation */
    WRITE_SERIES,    /* and the points that wait */
    WRITE_FLUSHED,   /* and sends it all to a file server, and restores a deleted spool folder */
    WRITE_HEARTBEAT, /* and syncs the record */
};

/* The first success claims the folder: see folder_claim(). */
int writer_write(struct folder_writer *writer, struct job *job, const struct monitor_status *status,
                 enum write_depth depth, struct error *error);

/* Adds a line to the folder's log, if there is a folder and the log has room. */
void writer_log(const struct folder_writer *writer, const char *message);

/* For a folder that another monitor has: from now on, every write does nothing. */
void writer_disable(struct folder_writer *writer);

/* Gives the folder up. */
void writer_close(struct folder_writer *writer);
