/* Sends a job's figures to Cylc, as Cylc's own profiler would. */
#pragma once

#include "import/cylc/profile.h"

enum {
    CYLC_MESSAGE_SIZE = CYLC_PROFILE_SIZE + 8
};

/* The operand for `cylc message`. Without a fresh sample, the monitor must have taken its last. */
int cylc_message_of(const char *folder, bool has_fresh_sample, char message[CYLC_MESSAGE_SIZE],
                    struct error *error);

/*
 * Runs `cylc message` with a job folder's figures, for the task that the environment names. If that
 * is slow it is left to finish, at the latest at the deadline, which is by clock_uptime_ms().
 */
int cylc_message_send(const char *folder, int64_t deadline_ms, struct error *error);
