/* Turns the looks at one GPU into the job's share of it. */
#include "gpu/tally.h"

#include "model/gpu_use.h"

enum {
    MOST_MISSED_PERCENT = 5,
    DRIVER_HISTORY_MS = 12000,
    FROZEN_COUNTER_MS = 2000,
    LEAST_POWER_PERCENT = 5, /* of what it drew at two looks, for the time between them */
    SPINNING_PERCENT = 99,
    SPINNING_POWER_PERCENT = 25, /* of the limit; an idle GPU draws 10% to 15% */
    XID_CLEANUP = 45,            /* a process was killed while its kernel ran */
};

#define LEAST_CONTEXT_BYTES (128 * MIB)
#define MOST_BYSTANDER_BYTES (64 * MIB)
/* More than any GPU draws: a counter that climbs faster has jumped. */
#define MOST_POWER_MW INT64_C(5000000)

/* Whose the device's own figures are, between two looks. */
enum claim {
    CLAIM_ALL,
    CLAIM_PROCESSES,
    CLAIM_UNCLEAR,
};

/* Of the job's processes. */
struct process_sums {
    int64_t memory_bytes;
    int percent, unplaced_percent;
    bool uses_mps;
};

static void add(struct gpu_total *total, int64_t value, int64_t span_ms)
{
    if (!is_known(value)) {
        total->missed_ms += span_ms;
        return;
    }
    total->value = add_known(total->value, value);
    total->is_measured = true;
}

static enum gpu_owner owner_of(const struct gpu_tally *tally, const struct gpu_process *process)
{
    bool has_it_alone = tally->is_reserved && !tally->is_granted_as_share;
    return process->owner == OWNER_UNCLEAR && has_it_alone ? OWNER_JOB : process->owner;
}

/* A display server holds a few MiB on every GPU of its machine, and does nothing there. */
static bool is_bystander(const struct gpu_process *process)
{
    return process->owner != OWNER_JOB && process->only_draws && !process->percent &&
           is_known(process->memory_bytes) && process->memory_bytes <= MOST_BYSTANDER_BYTES;
}

static size_t count_running(const struct gpu_look *look)
{
    size_t count = 0;
    for (size_t i = 0; i < look->process_count; i++)
        count += !look->processes[i].has_ended && !is_bystander(&look->processes[i]);
    return count;
}

static struct gpu_company find_company(struct gpu_tally *tally, const struct gpu_look *look)
{
    struct gpu_company company = {0};
    for (size_t i = 0; i < look->process_count; i++) {
        if (is_bystander(&look->processes[i]))
            continue;
        enum gpu_owner owner = owner_of(tally, &look->processes[i]);
        company.has_job |= owner == OWNER_JOB;
        company.has_stranger |= owner == OWNER_STRANGER;
        company.has_unclear |= owner == OWNER_UNCLEAR && !look->processes[i].has_ended;
    }
    /* Once may be a process that ended between two calls. */
    bool has_unowned_memory = tally->may_hide_strangers && look->has_processes &&
                              !count_running(look) && !look->memory_includes_reserve &&
                              look->memory_bytes > LEAST_CONTEXT_BYTES;
    company.has_stranger |= has_unowned_memory && tally->had_unowned_memory;
    /* A hidden stranger cannot be seen to leave while the job is there too. */
    company.has_stranger |= tally->may_hide_strangers && tally->had_unowned_memory &&
                            tally->before.has_stranger && count_running(look);
    tally->had_unowned_memory =
        has_unowned_memory || (tally->had_unowned_memory && company.has_stranger);
    return company;
}

static struct process_sums sum_processes(const struct gpu_tally *tally, const struct gpu_look *look)
{
    struct process_sums sums = {0};
    bool has_memory = look->has_processes && !look->uses_host_memory;
    for (size_t i = 0; i < look->process_count; i++) {
        const struct gpu_process *process = &look->processes[i];
        enum gpu_owner owner = owner_of(tally, process);
        if (owner == OWNER_GONE || owner == OWNER_UNCLEAR)
            sums.unplaced_percent += process->percent;
        if (owner != OWNER_JOB)
            continue;
        sums.percent += process->percent;
        sums.uses_mps |= process->uses_mps;
        if (!process->has_ended) {
            has_memory &= is_known(process->memory_bytes);
            sums.memory_bytes = add_known(sums.memory_bytes, process->memory_bytes);
        }
    }
    if (!has_memory)
        sums.memory_bytes = UNKNOWN;
    return sums;
}

static enum claim find_claim(const struct gpu_tally *tally, const struct gpu_look *look,
                             struct gpu_company company)
{
    bool may_be_others = tally->is_granted_as_share || company.has_stranger ||
                         (tally->is_by_use && !company.has_job);
    if (company.has_unclear || look->is_lost || (may_be_others && !look->has_processes))
        return CLAIM_UNCLEAR;
    return may_be_others ? CLAIM_PROCESSES : CLAIM_ALL;
}

static int64_t job_memory_bytes(const struct gpu_look *look, enum claim claim,
                                const struct process_sums *sums)
{
    if (claim != CLAIM_ALL)
        return claim == CLAIM_PROCESSES ? sums->memory_bytes : UNKNOWN;
    /* The device's figure is better, since that of a process leaves out managed memory. */
    if (!is_known(look->memory_bytes))
        return sums->memory_bytes;
    if (look->has_processes && !count_running(look))
        return 0;
    return look->memory_includes_reserve && is_known(sums->memory_bytes) ? sums->memory_bytes
                                                                         : look->memory_bytes;
}

static void add_memory(struct gpu_tally *tally, int64_t memory_bytes, int64_t span_ms)
{
    tally->memory_bytes = memory_bytes;
    tally->recent_max_memory_bytes = MAX(tally->recent_max_memory_bytes, memory_bytes);
    struct gpu_total *most = &tally->max_memory_bytes;
    add(most, is_known(memory_bytes) ? MAX(memory_bytes - most->value, 0) : UNKNOWN, span_ms);
}

static int64_t shared_busy_us(struct gpu_tally *tally, const struct gpu_look *look, bool had_job,
                              const struct process_sums *sums, int64_t span_ms)
{
    if (!look->has_process_percents)
        return had_job ? UNKNOWN : 0;
    if (sums->uses_mps)
        return UNKNOWN;
    tally->busy_us.missed_ms += span_ms * MIN(sums->unplaced_percent, 100) / 100;
    return span_ms * 10 * MIN(sums->percent, 100);
}

static int64_t spinning_us(const struct gpu_look *look, enum claim claim, int64_t busy_us)
{
    if (!is_known(busy_us) || !busy_us)
        return busy_us;
    if (claim != CLAIM_ALL || !is_known(look->percent) || !is_known(look->power_mw) ||
        look->power_limit_mw <= 0)
        return UNKNOWN;
    bool is_spinning = look->percent >= SPINNING_PERCENT && look->memory_activity_percent <= 1 &&
                       look->power_mw * 100 < look->power_limit_mw * SPINNING_POWER_PERCENT;
    return is_spinning ? busy_us : 0;
}

static void add_throttling(struct gpu_tally *tally, int64_t throttles, int64_t busy_us,
                           int64_t span_ms)
{
    if (!is_known(throttles)) {
        throttles = ~INT64_C(0);
        busy_us = UNKNOWN;
    }
    add(&tally->throttled_us, throttles ? busy_us : 0, span_ms);
    for (int cause = 0; cause < GPU_THROTTLE_COUNT; cause++)
        add(&tally->throttled_by_us[cause], throttles & (1 << cause) ? busy_us : 0, span_ms);
}

/* Some of AMD's counters wander around one value, or leap back and forth. */
static bool is_credible_rise(const struct gpu_look *look, int64_t earlier_mw, int64_t rise_mj,
                             int64_t span_ms)
{
    int64_t least_mw = MAX(MIN(earlier_mw, look->power_mw), 0) * LEAST_POWER_PERCENT / 100;
    int64_t most_mw = look->power_limit_mw > 0 ? 2 * look->power_limit_mw : MOST_POWER_MW;
    return rise_mj > least_mw * span_ms / 1000 &&
           rise_mj <= most_mw * (span_ms + FROZEN_COUNTER_MS) / 1000;
}

/* By the counter, or by power where that is missing, was reset, has frozen or cannot be right. */
static int64_t metered_uj(struct gpu_tally *tally, const struct gpu_look *look, int64_t span_ms)
{
    int64_t earlier_mw = is_known(tally->power_mw) ? tally->power_mw : look->power_mw;
    int64_t by_power_uj = UNKNOWN, counter_mj = look->energy_counter_mj;
    if (is_known(look->power_mw) && span_ms <= DRIVER_HISTORY_MS)
        by_power_uj = (earlier_mw + look->power_mw) / 2 * span_ms + tally->meter.by_power_uj;
    int64_t still_ms = tally->meter.still_ms + span_ms;
    bool has_both = tally->meter.is_set && is_known(counter_mj);
    int64_t rise_mj = has_both ? counter_mj - tally->meter.counter_mj : UNKNOWN;
    if (rise_mj == 0 && still_ms < FROZEN_COUNTER_MS) {
        tally->meter.still_ms = still_ms;
        tally->meter.by_power_uj = MAX(by_power_uj, 0);
        return 0;
    }
    /* A counter that thaws may make up for the time that power has already stood in for. */
    tally->meter.is_set = is_known(counter_mj) && rise_mj != 0 &&
                          (has_both || !tally->has_looked || counter_mj != tally->meter.counter_mj);
    tally->meter.counter_mj = counter_mj;
    tally->meter.still_ms = tally->meter.by_power_uj = 0;
    if (is_credible_rise(look, earlier_mw, rise_mj, still_ms))
        return rise_mj * 1000;
    return !span_ms && is_known(counter_mj) ? 0 : by_power_uj;
}

/* These come from a program's own mistake, and the driver does not say whose. */
static bool is_program_fault(int64_t xid)
{
    return xid == 13 || xid == 31 || xid == 43 || xid == 68 || xid == 109;
}

static void add_xids(struct gpu_tally *tally, const struct gpu_look *look, bool has_it_alone)
{
    if (look->has_xids)
        add(&tally->xid_count, 0, 0);
    for (size_t i = 0; i < look->xid_count; i++) {
        const struct gpu_xid *xid = &look->xids[i];
        bool is_ours = has_it_alone && (!tally->is_slice || xid->names_this_slice);
        if (xid->number == XID_CLEANUP || (is_program_fault(xid->number) && !is_ours))
            continue;
        if (!tally->xid_count.value++)
            tally->first_xid = xid->number;
    }
}

void gpu_tally_add(struct gpu_tally *tally, const struct gpu_look *look)
{
    if (!tally->has_looked)
        tally->recent_max_memory_bytes = tally->memory_limit_bytes = tally->power_mw =
            tally->power_limit_mw = UNKNOWN;
    int64_t span_ms = look->at_ms - tally->at_ms;
    struct gpu_company now = find_company(tally, look), before = tally->before;
    /* A list that fails once does not mean that everybody has left. */
    if (!look->has_processes)
        now = before;
    struct gpu_company either = {now.has_job || before.has_job,
                                 now.has_stranger || before.has_stranger,
                                 now.has_unclear || before.has_unclear};
    struct process_sums sums = sum_processes(tally, look);
    enum claim claim = find_claim(tally, look, either);

    add_memory(tally, job_memory_bytes(look, find_claim(tally, look, now), &sums), span_ms);
    int64_t busy_us = UNKNOWN;
    if (claim != CLAIM_UNCLEAR && span_ms <= DRIVER_HISTORY_MS)
        busy_us = claim == CLAIM_ALL ? look->busy_us
                                     : shared_busy_us(tally, look, either.has_job, &sums, span_ms);
    if (is_known(busy_us))
        busy_us = MIN(busy_us, (look->at_ms - tally->started_ms) * 1000 - tally->busy_us.value);
    add(&tally->busy_us, busy_us, span_ms);
    add(&tally->spinning_us, spinning_us(look, claim, busy_us), span_ms);
    add_throttling(tally, look->throttles, busy_us, span_ms);

    bool has_card = claim == CLAIM_ALL && !tally->is_slice;
    int64_t energy_uj = metered_uj(tally, look, span_ms);
    if (tally->is_by_use && claim == CLAIM_PROCESSES && !either.has_job && !tally->is_slice)
        energy_uj = 0;
    else if (!has_card)
        energy_uj = UNKNOWN;
    add(&tally->energy_uj, energy_uj, span_ms);
    bool is_shared = tally->is_granted_as_share ||
                     (either.has_stranger && (either.has_job || !tally->is_by_use));
    add_xids(tally, look, claim == CLAIM_ALL);

    tally->was_shared |= is_shared;
    tally->is_lost = look->is_lost;
    tally->power_mw = has_card ? look->power_mw : UNKNOWN;
    if (is_known(look->power_limit_mw) && !tally->is_slice)
        tally->power_limit_mw = look->power_limit_mw;
    if (is_known(look->memory_limit_bytes))
        tally->memory_limit_bytes = look->memory_limit_bytes;
    tally->before = now;
    tally->at_ms = look->at_ms;
    tally->has_looked = true;
}

static int64_t whole(const struct gpu_tally *tally, const struct gpu_total *total, int64_t unit)
{
    bool is_whole =
        total->is_measured &&
        total->missed_ms * 100 <= (tally->at_ms - tally->started_ms) * MOST_MISSED_PERCENT;
    return is_whole ? total->value / unit : UNKNOWN;
}

void gpu_tally_report(struct gpu_tally *tally, struct gpu_reading *reading)
{
    reading->flags = (tally->was_shared ? GPU_IS_SHARED : 0) |
                     (tally->is_slice ? GPU_IS_SLICE : 0) | (tally->is_lost ? GPU_IS_LOST : 0) |
                     (tally->is_by_use ? GPU_IS_FOUND_BY_USE : 0);
    reading->started_ms = tally->started_ms;
    reading->at_ms = tally->at_ms;
    reading->memory_bytes = tally->memory_bytes;
    reading->recent_max_memory_bytes = tally->recent_max_memory_bytes;
    reading->max_memory_bytes = whole(tally, &tally->max_memory_bytes, 1);
    reading->memory_limit_bytes = tally->memory_limit_bytes;
    reading->power_mw = tally->power_mw;
    reading->power_limit_mw = tally->power_limit_mw;
    reading->busy_ms = whole(tally, &tally->busy_us, 1000);
    /* Work needs memory, so its process came and went between two looks. */
    if (!reading->max_memory_bytes &&
        gpu_did_work(reading->busy_ms, tally->at_ms - tally->started_ms))
        reading->max_memory_bytes = UNKNOWN;
    reading->spinning_ms = whole(tally, &tally->spinning_us, 1000);
    reading->energy_mj = whole(tally, &tally->energy_uj, 1000);
    reading->throttled_ms = whole(tally, &tally->throttled_us, 1000);
    for (int cause = 0; cause < GPU_THROTTLE_COUNT; cause++)
        reading->throttled_by_ms[cause] = whole(tally, &tally->throttled_by_us[cause], 1000);
    reading->xid_count = whole(tally, &tally->xid_count, 1);
    /* There the job's own faults can be hidden, or cannot be told from others'. */
    if (!reading->xid_count && (tally->is_slice || tally->was_shared))
        reading->xid_count = UNKNOWN;
    reading->xid = tally->xid_count.value ? tally->first_xid : UNKNOWN;
    tally->recent_max_memory_bytes = UNKNOWN;
}
