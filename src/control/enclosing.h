/* Connects to the monitors of the job around a command. It reads no folder, and never waits. */
#pragma once

#include "control/stop.h"
#include "monitor/inbox.h"

/* Zeroed, it is empty. */
struct monitor_calls {
    struct monitor_call {
        int fd;
        pid_t monitor;
    } items[STOP_MAX_FOLDERS];
    size_t count;
    bool met_full_queue;
};

/* Adds the monitors that have this address; with `monitor` other than 0, only that one. */
void monitor_calls_add(struct monitor_calls *calls, struct inbox_address address, pid_t monitor);

/* Adds those of each `run` from this process upwards, and those of the first other that has any. */
void monitor_calls_add_enclosing(struct monitor_calls *calls, pid_t first);

void monitor_calls_close(struct monitor_calls *calls);
