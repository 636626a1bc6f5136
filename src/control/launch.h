/* Starting a monitor from a command. Every wait here has a bound. */
#pragma once

#include "monitor/link.h"
#include "monitor/request.h"

/*
 * Leaves a monitor in a session of its own, and returns at once. It is not the caller's child,
 * provided that the caller becomes a subreaper only afterwards. It keeps none of the caller's
 * descriptors.
 */
int monitor_launch(const struct monitor_request *request, struct monitor_link *link,
                   struct error *error);

/* Becomes the monitor, for `watch`. Returns only if that fails. */
int monitor_become(const struct monitor_request *request, const struct warner *warner,
                   struct error *error);
