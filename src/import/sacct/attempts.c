/* Numbers the attempts of requeued jobs. */
#include "import/sacct/attempts.h"

enum {
    SLOT_COUNT = SMALLER_TO_FUZZ(1 << 17, 16), /* 4 MiB */
    SLOTS_TRIED = 8,
};

bool sacct_attempt_follows(const struct sacct_attempt *earlier, const struct sacct_attempt *later)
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
static struct sacct_attempt *slot_for(const struct sacct_attempts *attempts, uint64_t job_hash)
{
    struct sacct_attempt *oldest = NULL;
    for (uint64_t i = 0; i < SLOTS_TRIED; i++) {
        struct sacct_attempt *slot =
            &attempts->slots[((job_hash ^ job_hash >> 32) + i) % SLOT_COUNT];
        if (slot->job_hash == job_hash || !slot->number)
            return slot;
        if (!oldest || slot->start_ms < oldest->start_ms)
            oldest = slot;
    }
    return oldest;
}

int sacct_attempts_keep(struct sacct_attempts *attempts, const struct sacct_attempt *attempt)
{
    if (!attempt->was_interrupted)
        return 0;
    if (!attempts->slots && !(attempts->slots = calloc(SLOT_COUNT, sizeof *attempts->slots)))
        return -ENOMEM;
    *slot_for(attempts, attempt->job_hash) = *attempt;
    return 0;
}

int32_t sacct_attempts_number(const struct sacct_attempts *attempts,
                              const struct sacct_attempt *attempt)
{
    const struct sacct_attempt *kept =
        attempts->slots ? slot_for(attempts, attempt->job_hash) : NULL;
    if (!kept || !sacct_attempt_follows(kept, attempt))
        return 1;
    return kept->number + (kept->number < INT32_MAX);
}

void sacct_attempts_free(struct sacct_attempts *attempts)
{
    free(attempts->slots);
    attempts->slots = NULL;
}
