/* When to poll, how thoroughly, and when to give up. It reads no clock, so tests need not sleep. */
#pragma once

#include "base/number.h"

enum {
    FAILED_POLLS_TO_GIVE_UP = 3
};

struct pace {
    int64_t interval_ms;
    int64_t began_ms;
    int64_t regular_due_ms;
    int64_t extra_due_ms;
    int64_t thorough_due_ms;
    int64_t bucket_full_at_ms;
    int64_t jitter_left_ms;
    int failures; /* in a row */
    /* Any event may be the last before the monitor is killed, so they are not rationed. */
    bool hears_every_event;
};

/* The first poll is due at once. `random` keeps the monitors of a node from polling together. */
void pace_init(struct pace *pace, int64_t interval_ms, int64_t now_ms, uint64_t random);

int64_t pace_due_ms(const struct pace *pace);
/* Whether a poll now should read the counters that are read only now and then. */
bool pace_wants_thorough(const struct pace *pace, int64_t now_ms);

/* Takes the result of a poll. False at the third regular one in a row that failed. */
bool pace_polled(struct pace *pace, int64_t now_ms, bool succeeded);

/* Requests a poll between the regular ones. A token bucket limits them, to bound the cost. */
void pace_request_extra(struct pace *pace, int64_t now_ms, int64_t delay_ms);
/*
 * The time from which a kernel event may cause a poll. Events may use only half of the bucket,
 * because a cgroup that is full of page cache sends them without end.
 */
int64_t pace_allows_event_ms(const struct pace *pace);
