/* A job's metrics over time, and their compact form in folders and in the database. */
#pragma once

#include "base/error.h"
#include "model/metric.h"
#include "model/read_notes.h"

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
    SERIES_MAX_POINTS = 8192,  /* that a reader accepts; a monitor writes far fewer */
    SERIES_MAX_METRICS = 1024, /* that a header may name */
    SERIES_HEADER_MAX_BYTES = 32 + METRIC_RECORDED_COUNT * (METRIC_NAME_MAX_BYTES + 1),
    /* Its frame and step, and for each metric a number and a bit. */
    SERIES_POINT_MAX_BYTES = 16 + METRIC_RECORDED_COUNT * 10 + METRIC_RECORDED_COUNT / 7,
};

int series_append(struct series *series, const struct series_point *point);
void series_free(struct series *series);

/* Gives back the room that it no longer needs. */
void series_trim(struct series *series);

/* Moves it along the time axis, by 0 or more. */
void series_delay(struct series *series, int64_t delay_ms);

/* Merges neighbours until at most `max_points` (2 or more) are left. Peaks and totals survive. */
void series_thin(struct series *series, size_t max_points);

/*
 * Whether the monitor missed its polls for most of a point's span. Its levels then hold only for
 * the span's end, and nothing is known of when its totals grew.
 */
bool series_is_gap(const struct series *series, size_t index);

/* The compact form, in a buffer that the caller frees. Returns its length. */
ssize_t series_encode(const struct series *series, unsigned char **bytes);
/* Appends every whole point, up to a tail that is cut off or damaged. */
int series_decode(struct series *series, struct span bytes, struct read_notes *notes,
                  struct error *error);
/* Appends the first two points only. */
int series_decode_start(struct series *series, struct span bytes);

/* The same form a piece at a time, without allocating. Zeroed, a coder suits our own header. */
struct series_coder {
    struct series_point previous;
    const short *metric_of_bit; /* for another header: SERIES_MAX_METRICS of them, -1 to skip */
};

size_t series_put_header(unsigned char buffer[SERIES_HEADER_MAX_BYTES]);
size_t series_put_point(struct series_coder *coder, const struct series_point *point,
                        unsigned char buffer[SERIES_POINT_MAX_BYTES]);
/* Returns the bytes consumed, or 0 if no whole and sound point starts here. */
size_t series_take_point(struct series_coder *coder, const unsigned char *bytes, size_t length,
                         struct series_point *point);
