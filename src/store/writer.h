/*
 * Putting jobs into the database. They wait in memory and are written a batch to a transaction, so
 * the database is locked only while it is written, never while a folder or a pipe is read.
 */
#pragma once

#include "store/store.h"

struct store_writer;

/* Of folders and imported jobs, as far as they are committed. */
struct load_counts {
    int64_t added, updated, unchanged;
    int64_t problems;
};

struct folder_origin {
    const char *path; /* absolute */
    /* Of a folder that can change only with it. Otherwise 0. */
    uint64_t fingerprint;
    /* It belongs to neither the loader nor root, so it may touch only its owner's rows. */
    bool is_foreign;
};

/* `warner` hears of the problems that do not stop a load. */
int store_writer_new(struct store_writer **writer, struct store *store, const struct warner *warner,
                     struct error *error);
/* Drops what has not been flushed. Takes NULL too. */
void store_writer_free(struct store_writer *writer);

/* Either may write a batch. After a failure, the writer is only good for its counts. */

/* Sorts `steps`, which may be NULL. */
int store_put_import(struct store_writer *writer, const struct job *job, struct part_list *steps,
                     struct error *error);
/* Thins the series in `detail`. A job without a source_id is known by its path. */
int store_put_folder(struct store_writer *writer, struct job_detail *detail,
                     const struct folder_origin *origin, struct error *error);

int store_flush(struct store_writer *writer, struct error *error);

/* Ends a load: works out again the rows that an earlier jobmon left, and adds missing indexes. */
int store_refresh_stale_rows(struct store_writer *writer, struct error *error);

struct load_counts store_writer_counts(const struct store_writer *writer);
