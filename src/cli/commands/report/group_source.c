/*
 * Most reports have few groups, and take one pass over the jobs. If there turn out to be many, the
 * jobs are sorted by their keys and read again, so that only a batch of groups is held at a time.
 */
#include "cli/commands/report/group_source.h"

#include "analysis/findings/findings.h"
#include "render/grid.h"

enum {
    MOST_GROUPS_HELD = 20000,
    BATCH_GROUPS = 2048,
};

struct reading {
    struct group_source *source;
    struct job_query query;
    struct grid keys; /* each job's keys, then its row id */
    bool has_too_many;
};

static bool has_key(const struct groups *groups, enum key_kind kind)
{
    for (size_t i = 0; i < groups->key_count; i++) {
        if (groups->keys[i].kind == kind)
            return true;
    }
    return false;
}

static int hand_over(struct group_source *source, struct error *error)
{
    int result = source->take_batch(source->context, error);
    groups_free(source->groups);
    return result;
}

static int add_job(struct group_source *source, const struct job *job, struct error *error)
{
    if (source->without_running && job->state == STATE_RUNNING)
        return 0;
    return groups_add(source->groups, job) < 0 ? error_no_memory(error) : 0;
}

static int take_by_findings(void *context, const struct job *job, struct error *error)
{
    struct group_source *source = ((struct reading *)context)->source;
    struct findings findings;
    AUTO_DETAIL struct job_detail detail;
    job_detail_clear(&detail);
    int result = store_read_evidence(source->store, job, &detail, error);
    if (result < 0)
        return result;
    source->jobs++;
    findings_of_job(&detail.job, &detail.series, &detail.parts, source->finding_settings,
                    &findings);
    for (size_t i = 0; result == 0 && i < MAX(findings.count, 1); i++) {
        source->groups->finding = findings.count ? findings.items[i].kind : NULL;
        result = add_job(source, job, error);
    }
    return result;
}

static int take_in_any_order(void *context, const struct job *job, struct error *error)
{
    struct reading *reading = context;
    reading->source->jobs++;
    const struct groups *groups = reading->source->groups;
    /* Sorting needs each job to be in one group. */
    reading->has_too_many = groups->count > MOST_GROUPS_HELD && !groups_split_jobs(groups);
    return reading->has_too_many ? -EFBIG : add_job(reading->source, job, error);
}

static int take_in_order(void *context, const struct job *job, struct error *error)
{
    struct group_source *source = ((struct reading *)context)->source;
    source->jobs++;
    bool is_due = source->groups->count >= BATCH_GROUPS && !groups_last_holds(source->groups, job);
    int result = is_due ? hand_over(source, error) : 0;
    return result < 0 ? result : add_job(source, job, error);
}

static int take_keys(void *context, const struct job *job, struct error *error)
{
    struct reading *reading = context;
    const struct groups *groups = reading->source->groups;
    struct key_text scratch[GROUP_MAX_KEYS];
    union cell cells[GROUP_MAX_KEYS + 1];
    for (size_t i = 0; i < groups->key_count; i++)
        cells[i] = job_key_cell(&groups->keys[i], job, &scratch[i]);
    cells[groups->key_count].integer = job->row_id;
    return grid_add(&reading->keys, cells, error);
}

static int read_jobs(struct reading *reading, const struct job_query *query,
                     int (*take)(void *context, const struct job *job, struct error *error),
                     struct error *error)
{
    return store_each_job(reading->source->store, query, &(struct job_sink){take, reading}, error);
}

/* The caller frees *row_ids. */
static int sort_by_keys(struct reading *reading, int64_t **row_ids, size_t *count,
                        struct error *error)
{
    const struct groups *groups = reading->source->groups;
    struct grid *keys = &reading->keys;
    struct column columns[GROUP_MAX_KEYS + 1];
    struct grid_order order = {.count = groups->key_count};
    struct job_query query = reading->query;
    query.columns = (struct column_set){0};
    for (size_t i = 0; i < groups->key_count; i++) {
        columns[i] = job_key_column(&groups->keys[i], "");
        order.keys[i].column = i;
        column_set_add_all(&query.columns, job_key_columns(&groups->keys[i]));
    }
    columns[groups->key_count] = (struct column){.type = CELL_COUNT};
    for (size_t i = 0; i <= groups->key_count; i++)
        keys->columns[keys->column_count++] = &columns[i];
    int result = read_jobs(reading, &query, take_keys, error);
    grid_sort(keys, &order);
    *count = keys->count;
    if (result == 0 && !(*row_ids = calloc(*count + 1, sizeof **row_ids)))
        result = error_no_memory(error);
    for (size_t i = 0; result == 0 && i < *count; i++)
        (*row_ids)[i] = keys->rows[i][groups->key_count].integer;
    grid_clear(keys);
    return result;
}

static int read_in_batches(struct reading *reading, struct error *error)
{
    AUTO_FREE int64_t *row_ids = NULL;
    struct job_query query = reading->query;
    groups_free(reading->source->groups);
    reading->source->jobs = 0;
    int result = sort_by_keys(reading, &row_ids, &query.row_id_count, error);
    query.row_ids = row_ids;
    query.sink_is_quick = false; /* a batch may be printed */
    return result < 0 ? result : read_jobs(reading, &query, take_in_order, error);
}

int group_source_read(struct group_source *source, struct error *error)
{
    struct groups *groups = source->groups;
    bool is_by_finding = has_key(groups, KEY_FINDING);
    struct reading reading = {
        source,
        {groups->filter, is_by_finding ? column_set_all() : groups_columns(groups),
         .with_tags = has_key(groups, KEY_TAG),
         .without_covered_steps = source->without_covered_steps, .sink_is_quick = !is_by_finding}};
    int result = read_jobs(&reading, &reading.query,
                           is_by_finding ? take_by_findings : take_in_any_order, error);
    if (reading.has_too_many)
        result = read_in_batches(&reading, error);
    if (result == 0)
        return hand_over(source, error);
    groups_free(groups);
    return result;
}
