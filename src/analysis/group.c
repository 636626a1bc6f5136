/* Gathers jobs into groups, in one pass and in any order. */
#include "analysis/group.h"

#include <string.h>

#include "base/array.h"

enum {
    IDENTITY_ROOM = GROUP_MAX_KEYS * (TAGS_MAX_BYTES + 2),
    FIRST_SLOT_COUNT = 64,
};

job_column_set groups_columns(const struct groups *groups)
{
    job_column_set columns = usage_columns() | job_columns_named("started oom_kills memory_source");
    for (size_t i = 0; i < groups->key_count; i++)
        columns |= job_key_columns(&groups->keys[i]);
    return columns;
}

static size_t identity_of(const struct groups *groups, const struct job *job, char *identity)
{
    char *end = identity;
    for (size_t i = 0; i < groups->key_count; i++) {
        struct label scratch;
        const char *value = job_key_value(&groups->keys[i], job, &scratch);
        *end++ = (char)(value != NULL);
        end = stpcpy(end, value ? value : "") + 1;
    }
    return (size_t)(end - identity);
}

static struct group **find_slot(const struct groups *groups, uint64_t hash, struct span identity)
{
    /* The high bits of this hash are the better mixed. */
    for (size_t i = (size_t)(hash ^ hash >> 32);; i++) {
        struct group **slot = &groups->slots[i & (groups->slot_count - 1)];
        if (!*slot || ((*slot)->hash == hash && (*slot)->identity_length == identity.length &&
                       memcmp((*slot)->identity, identity.start, identity.length) == 0))
            return slot;
    }
}

static int grow_table(struct groups *groups)
{
    struct groups larger = *groups;
    larger.slot_count = groups->slot_count ? groups->slot_count * 2 : FIRST_SLOT_COUNT;
    larger.slots = calloc(larger.slot_count, sizeof(void *));
    if (!larger.slots)
        return -ENOMEM;
    struct group *group;
    for (size_t at = 0; (group = groups_next(groups, &at));)
        *find_slot(&larger, group->hash, (struct span){group->identity, group->identity_length}) =
            group;
    free(groups->slots);
    *groups = larger;
    return 0;
}

static struct group *new_group(const struct groups *groups, const struct job *job, uint64_t hash,
                               struct span identity)
{
    struct group *group = calloc(1, sizeof *group + identity.length);
    if (!group)
        return NULL;
    group->oom_kills = group->last_started_ms = UNKNOWN;
    group->hash = hash;
    group->identity_length = identity.length;
    const char *part = memcpy(group->identity, identity.start, identity.length);
    for (size_t i = 0; i < groups->key_count; i++) {
        const struct job_key *key = &groups->keys[i];
        if (key->kind == KEY_COLUMN && job_column(key->column)->type != CELL_TEXT)
            group->keys[i] = job_get(job, key->column);
        else
            group->keys[i].text = part[0] ? part + 1 : NULL;
        part += strlen(part + 1) + 2;
    }
    return group;
}

static void add_counts(struct group *group, const struct job *job)
{
    group->runs++;
    group->failures +=
        job->state == STATE_FAILED || job->state == STATE_OOM || job->state == STATE_TIMEOUT;
    /* A shared cgroup counts others' kills too, and an import knows only the state. */
    int64_t kills = job->scope == SCOPE_SHARED ? UNKNOWN : job->totals[METRIC_OOM_KILLS];
    group->oom_kills = add_known(group->oom_kills, job->state == STATE_OOM ? MAX(kills, 1) : kills);
    group->shared_runs += job->scope == SCOPE_SHARED;
    group->partial_runs += job->scope == SCOPE_PARTIAL;
    group->sacct_memory_runs += job->memory_source == SOURCE_SACCT && is_known(job->max_rss_bytes);
    group->last_started_ms = MAX(group->last_started_ms, job->started_ms);
}

static int add_value(struct group_values *values, int64_t value)
{
    if (!is_known(value))
        return 0;
    if (ARRAY_RESERVE(values->items, values->capacity, values->count + 1) < 0)
        return -ENOMEM;
    values->items[values->count++] = value;
    return 0;
}

int groups_add(struct groups *groups, const struct job *job)
{
    char buffer[IDENTITY_ROOM];
    struct span identity = {buffer, identity_of(groups, job, buffer)};
    uint64_t hash = hash_bytes(HASH_START, identity.start, identity.length);
    if (groups->count * 2 >= groups->slot_count && grow_table(groups) < 0)
        return -ENOMEM;
    struct group **slot = find_slot(groups, hash, identity);
    if (!*slot) {
        *slot = new_group(groups, job, hash, identity);
        if (!*slot)
            return -ENOMEM;
        groups->count++;
    }
    struct group *group = *slot;
    if (add_value(&group->values[FIGURE_MEMORY], job->max_rss_bytes) < 0 ||
        add_value(&group->values[FIGURE_CPU], job->totals[METRIC_CPU]) < 0 ||
        add_value(&group->values[FIGURE_WALL], job->wall_ms) < 0)
        return -ENOMEM;
    add_counts(group, job);
    usage_add(&group->cpu, usage_of_cpu(job));
    usage_add(&group->memory, usage_of_memory(job));
    return 0;
}

struct group *groups_next(const struct groups *groups, size_t *at)
{
    while (*at < groups->slot_count) {
        struct group *group = groups->slots[(*at)++];
        if (group)
            return group;
    }
    return NULL;
}

void groups_free(struct groups *groups)
{
    struct group *group;
    for (size_t at = 0; (group = groups_next(groups, &at));) {
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            free(group->values[figure].items);
        free(group);
    }
    free(groups->slots);
    groups->slots = NULL;
    groups->slot_count = groups->count = 0;
}
