/* Numbers the attempts of requeued jobs. */
#include "import/attempts.h"

#include <string.h>

enum {
    SLOT_COUNT = SMALLER_TO_FUZZ(1 << 17, 16), /* 4 MiB */
    SLOTS_TRIED = 8,
};

bool attempt_follows(const struct attempt *earlier, const struct attempt *later)
{
    if (earlier->job_hash != later->job_hash)
        return false;
    if (!is_known(earlier->start_ms) || !is_known(later->start_ms))
        return true;
    /* Even a busy cluster takes months to run through its ids. */
    int64_t longest_wait_ms = (earlier->was_interrupted ? 180 : 14) * DAY_MS;
    return later->start_ms > earlier->start_ms &&
           later->start_ms - MAX(earlier->start_ms, earlier->end_ms) < longest_wait_ms;
}

/* The job's own slot, else a free one, else the oldest nearby. */
static struct attempt *slot_for(const struct attempts *attempts, uint64_t job_hash)
{
    struct attempt *oldest = NULL;
    for (uint64_t i = 0; i < SLOTS_TRIED; i++) {
        struct attempt *slot = &attempts->slots[((job_hash ^ job_hash >> 32) + i) % SLOT_COUNT];
        if (slot->job_hash == job_hash || !slot->number)
            return slot;
        if (!oldest || slot->start_ms < oldest->start_ms)
            oldest = slot;
    }
    return oldest;
}

int attempts_keep(struct attempts *attempts, const struct attempt *attempt)
{
    if (!attempt->was_interrupted)
        return 0;
    if (!attempts->slots && !(attempts->slots = calloc(SLOT_COUNT, sizeof *attempts->slots)))
        return -ENOMEM;
    *slot_for(attempts, attempt->job_hash) = *attempt;
    return 0;
}

int32_t attempts_number(const struct attempts *attempts, const struct attempt *attempt)
{
    const struct attempt *kept = attempts->slots ? slot_for(attempts, attempt->job_hash) : NULL;
    if (!kept || !attempt_follows(kept, attempt))
        return 1;
    return kept->number + (kept->number < INT32_MAX);
}

int32_t attempts_count_run(struct attempts *attempts, const struct job *job, bool was_interrupted)
{
    struct attempt run = {hash_bytes(HASH_START, job->job_id, strlen(job->job_id)), job->started_ms,
                          add_known(job->started_ms, job->wall_ms),
                          .was_interrupted = was_interrupted};
    run.number = attempts_number(attempts, &run);
    /* For want of memory, a later run only gets too low a number. */
    attempts_keep(attempts, &run);
    return run.number;
}

void attempts_free(struct attempts *attempts)
{
    free(attempts->slots);
    attempts->slots = NULL;
}
