/* What happened to memory between two polls: spikes, and running out. */
#include "monitor/peak_watch.h"

#include "monitor/member_io.h"

enum {
    MOVING_AGAIN_MS = 100,
    OOM_AGAIN_MS = 10,
    /* Not sooner, so that a job that stops at once never waits for the threshold to be set. */
    FIRST_THRESHOLD_MS = 100,
    /* If the job alone reached this share of its limit, a kill is put down to that limit. */
    OWN_LIMIT_PERCENT = 95,
};

/* Memory or cache that moves this much between two polls is watched closely. */
#define MOVING_BYTES (16 * MIB)

void peak_watch_open(struct peak_watch *watch, struct plan *plan)
{
    *watch = (struct peak_watch){
        .plan = plan,
        .oom = {.events_fd = -1, .above_fd = -1, .own_fd = -1, .inner_fd = -1},
        .last_io_bytes = UNKNOWN,
        .threshold_fd = -1,
    };
}

void peak_watch_close(struct peak_watch *watch)
{
    oom_watch_close(&watch->oom);
    process_marks_close(&watch->marks);
    close_fd(&watch->threshold_fd);
}

/* A shared cgroup can hold the whole machine's processes. */
static bool can_read_processes(const struct peak_watch *watch)
{
    const struct target *target = &watch->plan->target;
    return target->proc_fd >= 0 && target->job.scope != SCOPE_SHARED && watch->oom.memory.version;
}

/*
 * An upper bound on the cache that was added since the last poll. No cgroup counter sees a file
 * that was deleted before it reached a disk, but /proc/PID/io does. That costs a read for each
 * process, so it is done only at a spike or when the cache has changed. An old baseline only raises
 * the bound.
 */
static int64_t read_cache_inflow(struct peak_watch *watch, const struct sample *before,
                                 const struct sample *raw)
{
    const struct target *target = &watch->plan->target;
    int64_t io_bytes = can_read_processes(watch)
                           ? member_io_bytes(target->proc_fd, watch->oom.memory.fd)
                           : UNKNOWN;
    int64_t inflow_bytes = io_bytes;
    /* The sum falls when a step's processes end. Then all of the remaining sum may be new. */
    if (is_known(watch->last_io_bytes) && io_bytes >= watch->last_io_bytes) {
        int64_t came_earlier = MAX(sample_get(before, METRIC_CACHE), watch->last_cache_bytes) -
                               watch->last_cache_bytes;
        inflow_bytes = MAX(io_bytes - watch->last_io_bytes - came_earlier, 0);
    }
    watch->last_io_bytes = io_bytes;
    watch->last_cache_bytes = MAX(sample_get(raw, METRIC_CACHE), 0);
    return inflow_bytes;
}

static int64_t find_spike(struct peak_watch *watch, struct spike_evidence *evidence, bool is_moving)
{
    const struct sample *raw = evidence->after;
    if (!sample_has(raw, METRIC_KERNEL_PEAK))
        return UNKNOWN;
    /* Assume no new cache first. If even that shows no spike, /proc need not be read. */
    evidence->cache_inflow_bytes = 0;
    int64_t spike_bytes = spike_estimate(evidence);
    int64_t cache_moved_bytes =
        llabs(MAX(sample_get(raw, METRIC_CACHE), 0) - watch->last_cache_bytes);
    if (is_known(spike_bytes) || !watch->has_begun ||
        (cache_moved_bytes >= MOVING_BYTES && !is_moving))
        evidence->cache_inflow_bytes = read_cache_inflow(watch, evidence->before, raw);
    return is_known(spike_bytes) ? spike_estimate(evidence) : UNKNOWN;
}

static void poll_again_in(struct peak_result *result, int64_t wait_ms)
{
    if (is_known(wait_ms) && (!is_known(result->again_in_ms) || wait_ms < result->again_in_ms))
        result->again_in_ms = wait_ms;
}

static void record_ooms(struct peak_watch *watch, const struct spike_evidence *evidence,
                        bool kill_is_near, struct peak_result *result)
{
    struct oom_watch *oom = &watch->oom;
    struct job *job = &watch->plan->target.job;
    int64_t highest_bytes = MAX(result->spike_bytes, sample_get(evidence->before, METRIC_RSS));
    bool has_killed = oom->kills > MAX(job->totals[METRIC_OOM_KILLS], 0);
    if (has_killed && job->kill_limit_bytes > 0 &&
        highest_bytes >= job->kill_limit_bytes / 100 * OWN_LIMIT_PERCENT)
        oom->limit = OOM_LIMIT_JOB;
    /* The record names the limit as soon as it runs out, in case the monitor is the one killed. */
    enum oom_limit limit = oom->notified_limit == OOM_LIMIT_JOB ? OOM_LIMIT_JOB : oom->limit;
    bool is_foreseen = kill_is_near && limit == OOM_LIMIT_UNKNOWN;
    limit = is_foreseen ? OOM_LIMIT_JOB : limit;
    result->is_oom = has_killed || limit != job->oom_limit;
    job->oom_limit = limit;
    if (result->is_oom && limit == OOM_LIMIT_JOB && !is_foreseen)
        result->spike_bytes = MAX(result->spike_bytes, spike_at_limit(evidence));
}

/* Keeps the threshold a little above the charge, and moves it only when the charge moves. */
static void choose_threshold(struct peak_watch *watch, const struct sample *raw, int64_t age_ms,
                             struct peak_result *result)
{
    int64_t charged_bytes = sample_get(raw, METRIC_CHARGED);
    if (watch->oom.own_fd < 0 || !is_known(charged_bytes) || is_known(result->again_in_ms))
        return;
    int64_t margin_bytes = MAX(MOVING_BYTES, charged_bytes / 32);
    if (age_ms < FIRST_THRESHOLD_MS)
        result->again_in_ms = FIRST_THRESHOLD_MS - age_ms;
    else if (llabs(charged_bytes + margin_bytes - watch->threshold_bytes) > margin_bytes * 3 / 4)
        watch->wanted_threshold_bytes = charged_bytes + margin_bytes;
}

struct peak_result peak_watch_poll(struct peak_watch *watch, const struct probe *probe,
                                   const struct sample *before, struct sample *raw,
                                   enum oom_check check, int64_t age_ms)
{
    struct plan *plan = watch->plan;
    struct peak_result result = {.spike_bytes = UNKNOWN, .again_in_ms = UNKNOWN};
    bool is_moving = sample_distance(before, raw, METRIC_CHARGED) >= MOVING_BYTES ||
                     sample_distance(before, raw, METRIC_KERNEL_PEAK) >= MOVING_BYTES;
    bool crossed_threshold =
        check != OOM_CHECK_ROUTINE && cgroup_event_has_fired(watch->threshold_fd);
    if (is_moving || crossed_threshold)
        result.again_in_ms = MOVING_AGAIN_MS;
    if (!watch->has_begun) {
        enum oom_cgroup kind =
            plan->target.cgroups_are_fresh ? OOM_CGROUP_FRESH : OOM_CGROUP_REUSED;
        oom_watch_open(&watch->oom, &probe->counters, raw,
                       plan->target.job.scope == SCOPE_SHARED ? OOM_CGROUP_SHARED : kind);
        if (plan->target.job.scope != SCOPE_SHARED)
            group_kill_open(&watch->group_kill, watch->oom.memory);
        if (is_known(watch->oom.kills))
            plan->status.oom_kills_before = watch->oom.counter - watch->oom.kills;
    } else if (oom_watch_update(&watch->oom, raw, check, age_ms + 1)) {
        result.again_in_ms = OOM_AGAIN_MS;
    }
    sample_set(raw, METRIC_OOM_KILLS, watch->oom.kills);

    int64_t page_bytes = getpagesize();
    struct spike_evidence evidence = {before,
                                      raw,
                                      page_bytes,
                                      spike_huge_page_bytes(page_bytes),
                                      plan->target.job.kill_limit_bytes,
                                      UNKNOWN,
                                      helper_uses_fleeting_bytes(probe->helpers)};
    result.spike_bytes = find_spike(watch, &evidence, is_moving);
    if (can_read_processes(watch)) {
        const struct process_marks_poll marks = {plan->target.proc_fd, watch->oom.memory.fd, raw,
                                                 result.spike_bytes, check == OOM_CHECK_LAST};
        int64_t spike_bytes = process_marks_poll(&watch->marks, &marks);
        result.spike_bytes = MAX(result.spike_bytes, spike_bytes);
    }
    int64_t again_in_ms;
    const struct group_kill_poll poll = {before, raw, evidence.limit_bytes, age_ms,
                                         check == OOM_CHECK_EVENT};
    record_ooms(watch, &evidence, group_kill_is_near(&watch->group_kill, &poll, &again_in_ms),
                &result);
    poll_again_in(&result, again_in_ms);
    choose_threshold(watch, raw, age_ms, &result);
    watch->has_begun = true;
    return result;
}

void peak_watch_poll_fds(struct peak_watch *watch, struct pollfd fds[PEAK_WATCH_FDS])
{
    if (watch->wanted_threshold_bytes != watch->threshold_bytes) {
        close_fd(&watch->threshold_fd);
        watch->threshold_bytes = watch->wanted_threshold_bytes;
        watch->threshold_fd =
            cgroup_listen_for_charge(watch->oom.memory.fd, watch->threshold_bytes);
    }
    oom_watch_poll_fds(&watch->oom, fds);
    fds[OOM_WATCH_FDS] = (struct pollfd){watch->threshold_fd, POLLIN, 0};
}
