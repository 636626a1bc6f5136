/* Sends a job's figures to Cylc, as Cylc's own profiler would. */
#pragma once

#include "base/error.h"

enum {
    /* Cylc's Python takes seconds to start from a busy network file system. */
    CYLC_SEND_WAIT_MS = 15000,
    CYLC_KILL_WAIT_MS = 1000, /* for one that did not finish in that time */
    CYLC_MESSAGE_WAIT_MS = CYLC_SEND_WAIT_MS + CYLC_KILL_WAIT_MS + 1000, /* what a caller allows */
};

/* Runs `cylc message` with a job folder's figures, for the task that the environment names. */
int cylc_message_send(const char *folder, struct error *error);
