/* Where jobmon-gpu's readings go, and its requests come from. */
#pragma once

#include "gpu/reading.h"

struct outlet {
    int channel_fd; /* or -1 */
    FILE *text;     /* without a channel */
};

/* Also takes stdout out of a driver's reach. */
bool outlet_open(struct outlet *outlet, int channel_fd);

/* False once nobody listens. */
bool outlet_send(const struct outlet *outlet, const struct gpu_reading *round, size_t count,
                 bool was_asked_for);

/* Returns 1 for a request, 0 if none came in time, or -1 once the channel has closed. */
int outlet_wait(const struct outlet *outlet, int64_t wait_ms, struct gpu_request *request);
