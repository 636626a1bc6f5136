/* A job's metrics over time, and their compact form in folders and in the database. */
#pragma once

#include "base/error.h"
#include "model/metric.h"

/*
 * A point stands for the span since the point before it. A FOLD_PEAK metric is the highest in
 * that span (for memory, estimated spikes too), and a FOLD_TOTAL metric is the total since the job
 * started. Spans differ in length, and metrics that are read now and then skip points.
 */
struct series_point {
    int64_t offset_ms; /* the span's end, from the job's start */
    struct sample sample;
};

/* Zeroed, it is empty. */
struct series {
    struct series_point *points;
    size_t count, capacity;
};

enum {
    SERIES_MAX_POINTS = 8192, /* that a reader accepts; a monitor writes far fewer */
    SERIES_HEADER_MAX_BYTES = 1024,
    SERIES_POINT_MAX_BYTES = 255 + 3,
};

int series_append(struct series *series, const struct series_point *point);
void series_free(struct series *series);

/* Merges neighbours until at most `max_points` (2 or more) are left. Peaks and totals survive. */
void series_thin(struct series *series, size_t max_points);

/* The compact form, in a buffer that the caller frees. Returns its length. */
ssize_t series_encode(const struct series *series, unsigned char **bytes);
/* Appends every whole point, and ignores a tail that is cut off or damaged. */
int series_decode(struct series *series, const void *bytes, size_t length, struct error *error);

/* The same form a piece at a time, without allocating. Zeroed, a coder suits our own header. */
struct series_coder {
    struct series_point previous;
    bool has_foreign_order;
    signed char metric_of_bit[64];
};

size_t series_put_header(unsigned char buffer[SERIES_HEADER_MAX_BYTES]);
size_t series_put_point(struct series_coder *coder, const struct series_point *point,
                        unsigned char buffer[SERIES_POINT_MAX_BYTES]);
/* Returns the bytes consumed, or 0 if no whole and sound point starts here. */
size_t series_take_point(struct series_coder *coder, const unsigned char *bytes, size_t length,
                         struct series_point *point);
