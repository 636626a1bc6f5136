/* Rows on their way from a query to its sink, so that no lock is held while they are used. */
#pragma once

#include <sqlite3.h>

#include "model/job_column.h"

struct row_queue {
    struct queued_column {
        unsigned char column; /* JOB_COLUMN_COUNT for the tags */
        enum cell_type type;
        int stored_type;
        /* The last value queued: a number, or where a text lies in `bytes`. */
        bool has_previous;
        union cell number;
        size_t text_offset, text_length;
    } columns[JOB_COLUMN_COUNT + 1];
    size_t column_count;
    char *bytes;
    size_t length, capacity, taken;
    struct job job; /* the row last taken */
};

void row_queue_init(struct row_queue *queue, job_column_set columns, bool with_tags);
void row_queue_free(struct row_queue *queue);

/* The cells are the id, then the list of job_sql_append_columns(). Returns 0 or -ENOMEM. */
int row_queue_add(struct row_queue *queue, sqlite3_value **cells);

/* Puts the oldest row in queue->job. At the end it empties the queue and returns false. */
bool row_queue_take(struct row_queue *queue);
