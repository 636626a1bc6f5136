/* A row's GPUs and energy: of the whole job, or unknown. */
#pragma once

#include "model/job_detail.h"

struct gpu_sources {
    bool misses_nodes;    /* some had no monitor */
    int64_t memory_bytes; /* the monitors' own peak on a GPU */
    const struct job *imports;
    size_t import_count;
};

/* For a row that has monitors, once its wall time is settled and its parts are sorted. */
void settle_gpus_and_energy(struct job_detail *detail, const struct gpu_sources *from);
