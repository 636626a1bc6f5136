/* The largest programs' memory and CPU time over the job's life, in a fixed space. */
#pragma once

#include "model/part_text.h"
#include "monitor/programs.h"

enum {
    HISTORY_LANES = 8,
    HISTORY_POINTS = 64,
};

/* Seven digits are enough for a chart. */
struct history_point {
    int64_t offset_ms;
    float rss_bytes[HISTORY_LANES]; /* when their sum was highest, since the point before */
    float cpu_ms[HISTORY_LANES];
};

/* Zeroed, it is empty. */
struct program_history {
    size_t count;
    float opening_bytes[HISTORY_LANES]; /* when the last point was begun */
    struct history_point points[HISTORY_POINTS];
};

/* Gives the lanes to the programs that now deserve them. */
void history_choose_lanes(struct program_history *history, struct programs *programs);

/* Call it whenever the programs' figures are up to date. */
void history_add(struct program_history *history, const struct programs *programs,
                 int64_t offset_ms);

/* Puts all of the program's points, or none. */
void history_put(const struct program_history *history, const struct program *program,
                 struct parts_text *text);
