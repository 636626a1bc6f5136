/* A monitor's side of its job folder. After a failure, the next write tries again. */
#pragma once

#include "spool/claim.h"
#include "spool/number_file.h"
#include "spool/parts_file.h"
#include "spool/series_file.h"

struct folder_writer {
    struct folder_place *place;
    struct claim claim; /* -1 until the folder is ours */
    struct number_file max_rss, cpu_time;
    struct series_file series;
    struct parts_file parts; /* without put_parts, there are none */
};

void writer_init(struct folder_writer *writer, struct folder_place *place, int64_t interval_ms);

enum write_depth {
    WRITE_FIGURES,   /* the two files and the record: no open, rename, fsync or allocation */
    WRITE_SERIES,    /* and the points that wait */
    WRITE_PARTS,     /* and the parts */
    WRITE_FLUSHED,   /* and sends it all to a file server, and restores a deleted spool folder */
    WRITE_HEARTBEAT, /* and syncs the record */
};

/* The first success claims the folder: see folder_claim(). */
int writer_write(struct folder_writer *writer, struct job *job, const struct monitor_status *status,
                 enum write_depth depth, struct error *error);

/*
 * Gives the folder to another job: a new record, and in the spool the name `spool_path`.
 * The two number files stay. -EALREADY: that job has a monitor, and the folder is removed.
 */
int writer_start_over(struct folder_writer *writer, const char *spool_path, struct job *job,
                      const struct monitor_status *status);

/* After the last write, lets another monitor take the folder. Only writer_amend() may follow. */
void writer_hand_over(const struct folder_writer *writer);
/* After a write to a folder that already said that the job had ended. */
void writer_note_amendment(const struct folder_writer *writer);
void writer_amend(const struct folder_writer *writer, const struct job *job,
                  const struct monitor_status *status);

/* Adds a line to the folder's log, if there is a folder and the log has room. */
void writer_log(const struct folder_writer *writer, const char *message);

/* For a folder that another monitor has: from now on, every write does nothing. */
void writer_disable(struct folder_writer *writer);

/* Gives the folder up. */
void writer_close(struct folder_writer *writer);
