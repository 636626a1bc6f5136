/* How long an NVIDIA GPU, and each process on it, was busy since the look before. */
#pragma once

#include "gpu/device.h"

/* Zeroed at first. Times are by the calendar, as NVML's are. */
struct nvidia_busy {
    int64_t counted_to_us;
    int64_t period_us; /* between the driver's samples */

    void *gpm_samples[2]; /* the earlier one first */
    int64_t gpm_at_ms;    /* of the earlier one; 0 if there is none */
    bool gpm_has_failed;
};

/* Sets `busy_us`, after `percent` has been set. */
void nvidia_busy_of_card(struct nvidia_busy *busy, void *card, int64_t span_ms,
                         struct gpu_look *look);
void nvidia_busy_of_slice(struct nvidia_busy *busy, void *card, unsigned instance,
                          struct gpu_look *look);
void nvidia_busy_of_processes(void *card, int64_t span_ms, struct gpu_look *look);
