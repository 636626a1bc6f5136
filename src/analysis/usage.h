/* What one job used of what it was granted, over its wall time: the terms of every total. */
#pragma once

#include "model/job_column.h"

/* In core-, GiB- or GPU-hours. All are 0 for a job that does not count, so they can be summed. */
struct usage {
    double used, granted; /* if it knows both, and its figures are its own and whole */
    double reserved;      /* if it kept the resource from other jobs, whatever its use */
    double unused;        /* if all three are known */
};

/* The columns that the functions below read. */
struct column_set usage_columns(void);

struct usage usage_of_cpu(const struct job *job);
struct usage usage_of_memory(const struct job *job);
struct usage usage_of_gpus(const struct job *job);

/* For the part of a job that lies in a period. Its use is taken to be even over its run. */
static inline struct usage usage_scaled(struct usage usage, double share)
{
    return (struct usage){usage.used * share, usage.granted * share, usage.reserved * share,
                          usage.unused * share};
}

static inline void usage_add(struct usage *total, struct usage usage)
{
    total->used += usage.used;
    total->granted += usage.granted;
    total->reserved += usage.reserved;
    total->unused += usage.unused;
}
