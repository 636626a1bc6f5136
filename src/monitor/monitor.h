/* A running monitor: its polls and writes, and what it does when they fail. */
#pragma once

#include "monitor/adoption.h"
#include "monitor/lifetime.h"
#include "monitor/pace.h"
#include "monitor/part_pace.h"
#include "monitor/recorder.h"
#include "monitor/wrapper.h"

struct monitor {
    struct plan *plan;
    struct lifetime lifetime;
    struct pace pace;
    struct part_pace part_pace;
    struct inbox inbox;
    struct recorder recorder;
    struct wrapper_trial trial;
    struct adoption adoption;
    bool is_foreground;
    bool is_polling;
    bool has_warned_of_writes;
    enum end_reason end_reason;
    int64_t heartbeat_due_ms;
    int64_t ignore_events_until_ms; /* the kernel's memory events */
};

void monitor_write_stderr(const char *prefix, const char *message);

/* Goes to each that exists: the terminal of `watch`, the command of `run`, the folder's log. */
void monitor_report(const struct monitor *monitor, const char *prefix, const char *message);

/* Takes the result of a write to the folder, and warns of the first that fails. */
void monitor_check_write(struct monitor *monitor, int result, const struct error *error);
void monitor_write_changes(struct monitor *monitor);

/* Sets end_reason if this poll was the last that is worth trying. */
int monitor_poll(struct monitor *monitor, bool woken_by_kernel, struct error *error);

/* Marks and steps have their own budgets, and only the regular polls decide when to give up. */
int monitor_poll_for_part(struct monitor *monitor, enum poll_cause cause);

void monitor_poll_last(struct monitor *monitor);
