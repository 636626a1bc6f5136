/* The ids that a first load has written. */
#include "store/new_ids.h"

#include <string.h>

#include "base/bitset.h"

enum {
    /* 4 MiB. Of two million ids, about one in a hundred is searched for needlessly. */
    FILTER_BITS = 1 << 25
};

void new_ids_free(struct new_ids *ids)
{
    free(ids->seen);
    *ids = (struct new_ids){.has_looked = true};
}

int new_ids_check(struct new_ids *ids, struct store *store, struct error *error)
{
    if (ids->has_looked && !ids->seen)
        return 0;
    /* It changes only when another connection commits. */
    int64_t version;
    int result = sql_run(store, &version, error, "PRAGMA data_version", "");
    if (result >= 0 && !ids->has_looked) {
        result = sql_run(store, NULL, error, "SELECT 1 FROM job_rows LIMIT 1", "");
        *ids = (struct new_ids){.data_version = version, .has_looked = true};
        if (result == 0 && !(ids->seen = calloc(BITSET_WORDS(FILTER_BITS), sizeof *ids->seen)))
            result = error_no_memory(error);
    }
    if (version != ids->data_version)
        new_ids_free(ids);
    return MIN(result, 0);
}

static bool take_id(struct new_ids *ids, const char *id)
{
    uint64_t hash = hash_bytes(HASH_START, id, strlen(id));
    size_t first = (hash ^ hash >> 39) % FILTER_BITS;
    /* Near the first, so that both are in one line of the CPU's cache. */
    size_t second = first ^ (hash >> 25) % 512;
    bool is_new = !bitset_has(ids->seen, first) || !bitset_has(ids->seen, second);
    bitset_put(ids->seen, first, true);
    bitset_put(ids->seen, second, true);
    return is_new;
}

bool new_ids_take(struct new_ids *ids, const struct job *job)
{
    if (!ids->seen)
        return false;
    bool is_new = take_id(ids, job->job_id);
    if (job->raw_job_id[0] && !take_id(ids, job->raw_job_id))
        is_new = false;
    return is_new && !job->workflow_task[0];
}
