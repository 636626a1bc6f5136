/* When to poll, how thoroughly, and when to give up. */
#include "monitor/pace.h"

#define NEVER INT64_MAX

enum {
    THOROUGH_GAP_MS = 10000,
    /* The token bucket of extra polls: ten seconds of them at once, then one every 5 s. */
    EXTRA_BURST = 100,
    EXTRA_COST_MS = 5000,
};

void pace_init(struct pace *pace, int64_t interval_ms, int64_t now_ms, uint64_t random)
{
    interval_ms = MIN(interval_ms, 365 * DAY_MS);
    *pace = (struct pace){
        .interval_ms = interval_ms,
        .began_ms = now_ms,
        .regular_due_ms = now_ms,
        .extra_due_ms = NEVER,
        .thorough_due_ms = now_ms,
        .bucket_full_at_ms = now_ms,
        .jitter_left_ms = (int64_t)(random % (uint64_t)interval_ms),
    };
}

int64_t pace_due_ms(const struct pace *pace)
{
    return MIN(pace->regular_due_ms, pace->extra_due_ms);
}

bool pace_wants_thorough(const struct pace *pace, int64_t now_ms)
{
    return now_ms >= pace->regular_due_ms && now_ms >= pace->thorough_due_ms;
}

bool pace_polled(struct pace *pace, int64_t now_ms, bool succeeded)
{
    bool is_regular = now_ms >= pace->regular_due_ms;
    if (succeeded && pace_wants_thorough(pace, now_ms)) {
        /* Be thorough often at first, or a short job would have few such polls. */
        pace->thorough_due_ms = now_ms + MIN((now_ms - pace->began_ms) / 3, THOROUGH_GAP_MS);
    }
    if (is_regular) {
        /* Monitors that start together drift apart over their first polls, by waiting longer. */
        int64_t delay_ms = MIN(pace->jitter_left_ms, pace->interval_ms / 8 + 1);
        pace->jitter_left_ms -= delay_ms;
        pace->regular_due_ms = now_ms + pace->interval_ms + delay_ms;
    } else if (now_ms >= pace->extra_due_ms || !pace->hears_every_event) {
        pace->bucket_full_at_ms = MAX(pace->bucket_full_at_ms, now_ms) + EXTRA_COST_MS;
    }
    pace->extra_due_ms = NEVER;
    pace->failures = succeeded ? 0 : pace->failures + is_regular;
    return pace->failures < FAILED_POLLS_TO_GIVE_UP;
}

/* The time at which the bucket lacks no more than `polls`. */
static int64_t bucket_refilled_at_ms(const struct pace *pace, int64_t polls)
{
    return pace->failures ? NEVER : pace->bucket_full_at_ms - polls * EXTRA_COST_MS;
}

void pace_request_extra(struct pace *pace, int64_t now_ms, int64_t delay_ms)
{
    if (now_ms >= bucket_refilled_at_ms(pace, EXTRA_BURST))
        pace->extra_due_ms = MIN(pace->extra_due_ms, now_ms + delay_ms);
}

int64_t pace_allows_event_ms(const struct pace *pace)
{
    return pace->hears_every_event && !pace->failures
               ? 0
               : bucket_refilled_at_ms(pace, EXTRA_BURST / 2);
}
