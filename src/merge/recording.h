/* What a record has besides its job's columns, in the compact form that the database holds. */
#pragma once

#include "model/job_detail.h"

/* Zeroed, it is empty. Each pointer may be NULL. An import has only parts, which are its steps. */
struct recording {
    char *series;
    size_t series_bytes;
    int64_t end_offset_ms; /* of the series' last point, where there is one */
    bool is_whole;         /* no file of the folder was cut off */
    char *parts, *snapshot, *log;

    /* What the latest poll saw, which is not stored. */
    bool is_from_folder;
    int64_t rss_bytes;
    double cpu_rate;
};

enum {
    RECORDING_MAX_POINTS = 512
};

/* Fills an empty recording, and thins the detail's series to fit. Returns 0 or -ENOMEM. */
int recording_pack(struct recording *recording, struct job_detail *detail, size_t max_points);
void recording_free(struct recording *recording);

bool recording_is_empty(const struct recording *recording);
size_t recording_bytes(const struct recording *recording);

/*
 * Takes from `incoming` what `stored` lacks, and never a shorter piece from a stale or damaged
 * copy. Returns 1 if there was any, 0 if not, or -ENOMEM.
 */
int recording_revise(struct recording *stored, struct recording *incoming);
