/* Foresees an OOM kill that the monitor would not outlive. */
#include "monitor/group_kill.h"

#include "base/file.h"
#include "cgroup/members.h"

enum {
    NEAR_MS = 300,
    /* A job that is being killed stops growing, and the kernel takes a while to log why. */
    STAYS_NEAR_MS = 1000,
    SOONEST_AGAIN_MS = 10,
    /* A program that is too large mostly shows it as it starts. */
    YOUNG_MS = 4000,
    YOUNG_AGAIN_MS = 100,
};

#define LITTLE_CACHE_BYTES (8 * MIB)

static int kills_as_group(void *unused, int dir_fd)
{
    int64_t is_set;
    (void)unused;
    return file_read_count_at(dir_fd, "memory.oom.group", &is_set) == 0 && is_set;
}

void group_kill_open(struct group_kill *kill, struct cgroup_dir memory)
{
    *kill = (struct group_kill){.is_enabled = memory.version == 2 &&
                                              cgroup_each_dir(memory.fd, kills_as_group, NULL) > 0};
}

/* At the pace since the last poll. INT64_MAX if it is not growing. */
static int64_t time_to_limit_ms(const struct group_kill *kill, const struct group_kill_poll *poll)
{
    int64_t before_bytes = sample_get(poll->before, METRIC_RSS);
    int64_t rss_bytes = sample_get(poll->raw, METRIC_RSS);
    if (poll->limit_bytes <= 0 || !is_known(before_bytes) || rss_bytes - before_bytes < MIB)
        return INT64_MAX;
    double polls_left =
        (double)MAX(poll->limit_bytes - rss_bytes, 0) / (double)(rss_bytes - before_bytes);
    return (int64_t)MIN(polls_left * (double)(poll->age_ms - kill->polled_ms), (double)DAY_MS);
}

bool group_kill_is_near(struct group_kill *kill, const struct group_kill_poll *poll,
                        int64_t *again_in_ms)
{
    *again_in_ms = UNKNOWN;
    if (!kill->is_enabled)
        return false;
    int64_t left_ms = time_to_limit_ms(kill, poll);
    /* Cache that fills the limit wakes the monitor too, and is no danger. */
    bool has_nothing_to_drop = sample_get(poll->raw, METRIC_CACHE) < LITTLE_CACHE_BYTES;
    if (left_ms < NEAR_MS || (poll->hit_limit && has_nothing_to_drop))
        kill->near_until_ms = poll->age_ms + STAYS_NEAR_MS;
    kill->polled_ms = poll->age_ms;

    bool is_near = poll->age_ms < kill->near_until_ms;
    if (is_near)
        *again_in_ms = kill->near_until_ms - poll->age_ms;
    else if (poll->age_ms < YOUNG_MS && poll->limit_bytes > 0)
        *again_in_ms = MAX(MIN(left_ms / 4, YOUNG_AGAIN_MS), poll->age_ms / 8);
    else if (left_ms < MINUTE_MS)
        *again_in_ms = MAX(left_ms / 4, SOONEST_AGAIN_MS);
    return is_near;
}
