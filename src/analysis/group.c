/* Gathers jobs into groups, in one pass and in any order. */
#include "analysis/group.h"

#include <string.h>

#include "base/array.h"
#include "base/calendar.h"

enum {
    KEY_TEXT_ROOM = GROUP_MAX_KEYS * (TAGS_MAX_BYTES + 2),
    /* Only a damaged job lasts so many days. Its last piece takes the rest. */
    MOST_PIECES = 1000,
};

struct column_set groups_columns(const struct groups *groups)
{
    struct column_set columns = COLUMN_SET(COLUMN_started, COLUMN_oom_kills, COLUMN_memory_source,
                                           COLUMN_max_gpu_memory_bytes, COLUMN_gpu_energy_j);
    column_set_add_all(&columns, usage_columns());
    for (size_t i = 0; i < groups->key_count; i++)
        column_set_add_all(&columns, job_key_columns(&groups->keys[i]));
    return columns;
}

/* For each key: whether it is known, its text, NUL. */
static size_t put_key_text(const struct groups *groups, const struct job *job, char *text)
{
    char *end = text;
    for (size_t i = 0; i < groups->key_count; i++) {
        struct key_text scratch;
        const struct job_key *key = &groups->keys[i];
        const char *value =
            key->kind == KEY_FINDING ? groups->finding : job_key_text(key, job, &scratch);
        *end++ = (char)(value != NULL);
        end = stpcpy(end, value ? value : "") + 1;
    }
    return (size_t)(end - text);
}

static struct group *new_group(const struct groups *groups, const struct job *job,
                               struct span key_text)
{
    struct group *group = calloc(1, sizeof *group + key_text.length);
    if (!group)
        return NULL;
    group->oom_kills = group->last_started_ms = group->max_gpu_memory_bytes = UNKNOWN;
    const char *part = memcpy(group + 1, key_text.start, key_text.length);
    group->key_text = (struct span){part, key_text.length};
    for (size_t i = 0; i < groups->key_count; i++) {
        struct key_text scratch;
        const struct job_key *key = &groups->keys[i];
        if (key->kind == KEY_COLUMN && job_column(key->column)->type != CELL_TEXT)
            group->keys[i] = job_key_cell(key, job, &scratch);
        else
            group->keys[i].text = part[0] ? part + 1 : NULL;
        part += strlen(part + 1) + 2;
    }
    return group;
}

static void add_counts(struct group *group, const struct job *job)
{
    group->runs++;
    group->failures += job_has_failed(job);
    /* A shared cgroup counts others' kills too, and an import knows only the state. */
    int64_t kills = job->scope == SCOPE_SHARED ? UNKNOWN : job->totals[METRIC_OOM_KILLS];
    group->oom_kills = add_known(group->oom_kills, job->state == STATE_OOM ? MAX(kills, 1) : kills);
    group->shared_runs += job->scope == SCOPE_SHARED;
    group->partial_runs += job->scope == SCOPE_PARTIAL;
    group->has_basis[sources[job->memory_source].basis] |= is_known(job->max_rss_bytes);
    group->last_started_ms = MAX(group->last_started_ms, job->started_ms);
}

static void add_usage(struct usage *total, struct group_coverage *runs, struct usage usage,
                      double share)
{
    runs->measured += usage.reserved > 0 && usage.granted > 0;
    runs->unmeasured += usage.reserved > 0 && !(usage.granted > 0);
    usage_add(total, usage_scaled(usage, share));
}

static void add_gpus(struct group *group, const struct job *job, double share)
{
    if (job->gpus <= 0)
        return;
    struct usage usage = usage_of_gpus(job);
    int64_t joules = job->totals[METRIC_GPU_ENERGY];
    usage_add(&group->gpus, usage_scaled(usage, share));
    group->gpu_runs++;
    group->unmeasured_gpu_runs += !(usage.granted > 0);
    group->max_gpu_memory_bytes = MAX(group->max_gpu_memory_bytes, job->totals[METRIC_GPU_MEMORY]);
    bool are_known = is_known(group->gpu_energy_j) && is_known(joules);
    group->gpu_energy_j = are_known ? add_known(group->gpu_energy_j, joules) : UNKNOWN;
}

static int add_value(struct group_values *values, int64_t value)
{
    if (!is_known(value))
        return 0;
    if (ARRAY_RESERVE(values->items, values->capacity, values->count + 1) < 0)
        return -ENOMEM;
    values->items[values->count++] = value;
    /* Hundreds of these lists grow at once, more than the processor follows by itself. */
    __builtin_prefetch(values->items + MIN(values->count + 8, values->capacity), 1);
    return 0;
}

/* NULL for want of memory. */
static struct group *find_or_make(struct groups *groups, const struct job *job,
                                  struct span key_text)
{
    ssize_t number = name_index_number(&groups->index, key_text);
    if (number < 0 || (size_t)number < groups->count)
        return number < 0 ? NULL : groups->items[number];
    if (ARRAY_RESERVE(groups->items, groups->capacity, groups->count + 1) < 0)
        return NULL;
    groups->items[groups->count] = new_group(groups, job, key_text);
    return groups->items[groups->count] ? groups->items[groups->count++] : NULL;
}

static bool has_keys(const struct group *group, struct span key_text)
{
    return group && group->key_text.length == key_text.length &&
           memcmp(group->key_text.start, key_text.start, key_text.length) == 0;
}

bool groups_last_holds(const struct groups *groups, const struct job *job)
{
    char text[KEY_TEXT_ROOM];
    struct span key_text = {text, put_key_text(groups, job, text)};
    return groups->count && has_keys(groups->items[groups->count - 1], key_text);
}

/* `piece` is the job, or a copy with a later start, and gives the keys. */
static int add_share(struct groups *groups, const struct job *job, const struct job *piece,
                     double share)
{
    char text[KEY_TEXT_ROOM];
    struct span key_text = {text, put_key_text(groups, piece, text)};
    struct group **recent =
        &groups->recent[hash_bytes(HASH_START, text, key_text.length) % GROUP_RECENT_SLOTS];
    if (!has_keys(*recent, key_text))
        *recent = find_or_make(groups, piece, key_text);
    struct group *group = *recent;
    if (!group)
        return -ENOMEM;
    if (add_value(&group->values[FIGURE_MEMORY], job->max_rss_bytes) < 0 ||
        add_value(&group->values[FIGURE_CPU], job->totals[METRIC_CPU]) < 0 ||
        add_value(&group->values[FIGURE_WALL], job->wall_ms) < 0)
        return -ENOMEM;
    add_counts(group, job);
    add_usage(&group->cpu, &group->cpu_runs, usage_of_cpu(job), share);
    add_usage(&group->memory, &group->memory_runs, usage_of_memory(job), share);
    add_gpus(group, job, share);
    return 0;
}

static bool is_of_calendar(const struct job_key *key)
{
    return key->kind == KEY_DAY || key->kind == KEY_WEEK || key->kind == KEY_MONTH;
}

bool groups_split_jobs(const struct groups *groups)
{
    bool has_calendar = false;
    for (size_t i = 0; i < groups->key_count; i++)
        has_calendar |= is_of_calendar(&groups->keys[i]);
    return has_calendar && groups->filter && groups->filter->during_to_ms;
}

/* When a key next changes. Jobs come mostly in order, so the last answer often holds. */
static int64_t end_of_piece_ms(struct groups *groups, int64_t from_ms)
{
    static const enum calendar_unit units[] = {
        [KEY_DAY] = CALENDAR_DAY, [KEY_WEEK] = CALENDAR_WEEK, [KEY_MONTH] = CALENDAR_MONTH};
    if (from_ms >= groups->piece_from_ms && from_ms < groups->piece_to_ms)
        return groups->piece_to_ms;
    groups->piece_from_ms = from_ms;
    groups->piece_to_ms = INT64_MAX;
    for (size_t i = 0; i < groups->key_count; i++) {
        if (!is_of_calendar(&groups->keys[i]))
            continue;
        int64_t next_ms = calendar_next_ms(units[groups->keys[i].kind], from_ms);
        groups->piece_to_ms = MIN(groups->piece_to_ms, next_ms);
    }
    return groups->piece_to_ms;
}

int groups_add(struct groups *groups, const struct job *job)
{
    const struct job_filter *filter = groups->filter;
    if (!groups_split_jobs(groups) || !is_known(job->started_ms) || job->wall_ms <= 0)
        return add_share(groups, job, job, job_filter_share_inside(filter, job));
    struct job piece = *job;
    piece.started_ms = MAX(job->started_ms, filter->during_from_ms);
    int64_t end_ms = MIN(add_known(job->started_ms, job->wall_ms), filter->during_to_ms);
    int result = 0;
    for (int count = 1; result == 0 && piece.started_ms < end_ms; count++) {
        int64_t next_ms = count < MOST_PIECES ? end_of_piece_ms(groups, piece.started_ms) : end_ms;
        int64_t inside_ms = MIN(next_ms, end_ms) - piece.started_ms;
        result = add_share(groups, job, &piece, (double)inside_ms / (double)job->wall_ms);
        piece.started_ms = next_ms;
    }
    return result;
}

const char *group_memory_basis(const struct group *group)
{
    const char *name = NULL;
    for (enum memory_basis basis = 0; basis < BASIS_COUNT; basis++) {
        if (group->has_basis[basis])
            name = name ? "mixed" : memory_basis_names[basis];
    }
    return name;
}

void groups_free(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            free(groups->items[i]->values[figure].items);
        free(groups->items[i]);
    }
    free(groups->items);
    name_index_free(&groups->index);
    memset(groups->recent, 0, sizeof groups->recent);
    groups->items = NULL;
    groups->count = groups->capacity = 0;
}
