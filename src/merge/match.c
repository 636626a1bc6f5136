/*
 * Which records are one row. Monitors form groups first. Then each of a batch system's records, and
 * after them each of a workflow engine's, joins the group that suits it best, or stands alone.
 */
#include <string.h>

#include "merge/merge.h"

#define NO_GROUP SIZE_MAX

/* Monitors come in order of start, and look only this far back: a bound on a flood of folders. */
enum {
    MAX_OPEN_GROUPS = 256
};

/* What its members know together. The texts point into them. */
struct group {
    const char *job_id, *raw_job_id, *cluster, *scheduler, *user, *workflow, *workflow_task;
    int64_t attempt;
    struct time_span span, reach;
    bool is_foreign;
    const struct record *members;
    /* The import that suits it best, of the origin whose turn it is. */
    const struct record *suitor;
    int64_t suitor_gap_ms;
};

struct matching {
    struct group *groups;
    size_t group_count;
};

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* An order that owes nothing to the order of loading. An unknown start comes last. */
static int compare_records(const void *left, const void *right)
{
    const struct record *a = *(struct record *const *)left;
    const struct record *b = *(struct record *const *)right;
    const struct job *x = &a->job;
    const struct job *y = &b->job;
    int order;
    if ((order = compare_numbers((int64_t)a->group, (int64_t)b->group)) ||
        (order = compare_numbers(record_origin(a), record_origin(b))) ||
        (order = compare_numbers(is_known(y->started_ms), is_known(x->started_ms))) ||
        (order = compare_numbers(x->started_ms, y->started_ms)) ||
        (order = strverscmp(x->host, y->host)) ||
        (order = compare_numbers(y->wall_ms, x->wall_ms)) ||
        (order = strcmp(x->source_id, y->source_id)) || (order = strcmp(x->user, y->user)) ||
        (order = strcmp(x->cluster, y->cluster)) || (order = strcmp(x->job_id, y->job_id)) ||
        (order = strcmp(x->workflow, y->workflow)))
        return order;
    return compare_numbers(x->attempt, y->attempt);
}

static void learn(const char **text, const char *news)
{
    if (!*text || !**text)
        *text = news;
}

static void join(struct matching *matching, size_t index, struct record *record)
{
    const struct job *job = &record->job;
    if (index == NO_GROUP) {
        index = matching->group_count++;
        matching->groups[index] = (struct group){
            .attempt = job->attempt, .span = job_span(job), .reach = record_reach(record)};
    }
    struct group *group = &matching->groups[index];
    if (!group->job_id || (job->raw_job_id[0] && !group->raw_job_id[0])) {
        group->job_id = job->job_id;
        group->raw_job_id = job->raw_job_id;
    }
    learn(&group->cluster, job->cluster);
    learn(&group->scheduler, job->scheduler);
    learn(&group->user, job->user);
    learn(&group->workflow, job->workflow);
    learn(&group->workflow_task, job->workflow_task);
    if (is_known(job->started_ms)) {
        group->span = span_union(group->span, job_span(job));
        group->reach = span_union(group->reach, record_reach(record));
    }
    group->is_foreign |= record->is_foreign;
    record->group = index;
    record->next_in_group = group->members;
    group->members = record;
}

static bool has_same_id(const struct group *group, const struct job *job)
{
    /* CYCLE/NAME is an id only within its workflow. */
    bool id_is_a_task = strcmp(job->job_id, job->workflow_task) == 0;
    return ids_meet(group->job_id, group->raw_job_id, job->job_id, job->raw_job_id) &&
           texts_agree(group->cluster, job->cluster) &&
           texts_agree(group->scheduler, job->scheduler) &&
           (!id_is_a_task || texts_agree(group->workflow, job->workflow));
}

/* Without a scheduler, an id is only a label: two cgroups on one host are two jobs. */
static bool has_rival_on_host(const struct group *group, const struct job *job)
{
    for (const struct record *other = group->members; other; other = other->next_in_group) {
        if (strcmp(other->job.host, job->host) == 0)
            return strcmp(other->job.cgroup, job->cgroup) != 0;
    }
    return false;
}

static size_t group_for_monitor(const struct matching *matching, const struct record *record)
{
    const struct job *job = &record->job;
    struct time_span reach = record_reach(record);
    size_t oldest = matching->group_count - MIN(matching->group_count, MAX_OPEN_GROUPS);
    for (size_t index = matching->group_count; index-- > oldest;) {
        const struct group *group = &matching->groups[index];
        if (span_gap_ms(group->reach, reach) <= 0 && group->attempt == job->attempt &&
            strcmp(group->user, job->user) == 0 && has_same_id(group, job) &&
            (job->scheduler[0] || !has_rival_on_host(group, job)))
            return index;
    }
    return NO_GROUP;
}

static bool suits(const struct group *group, const struct job *job)
{
    if (group->is_foreign && job->user[0] && strcmp(group->user, job->user) != 0)
        return false;
    if (job->workflow_task[0] && strcmp(group->workflow_task, job->workflow_task) == 0)
        return strcmp(group->workflow, job->workflow) == 0 && group->attempt == job->attempt;
    if (!is_known(job->started_ms) && group->attempt != job->attempt)
        return false;
    return span_gap_ms(group->span, job_span(job)) <= CLOCK_SLACK_MS && has_same_id(group, job);
}

/* The group that it overlaps most. Without a start, it takes a group only if there is no choice. */
static void propose(struct matching *matching, const struct record *record)
{
    struct group *best = NULL;
    int64_t best_gap_ms = 0;
    for (size_t index = 0; index < matching->group_count; index++) {
        struct group *group = &matching->groups[index];
        if (!suits(group, &record->job))
            continue;
        if (best && !is_known(record->job.started_ms))
            return;
        int64_t gap_ms = span_gap_ms(group->span, job_span(&record->job));
        if (!best || gap_ms < best_gap_ms) {
            best = group;
            best_gap_ms = gap_ms;
        }
    }
    if (best && (!best->suitor || best_gap_ms < best->suitor_gap_ms)) {
        best->suitor = record;
        best->suitor_gap_ms = best_gap_ms;
    }
}

static size_t group_that_chose(struct matching *matching, const struct record *record)
{
    for (size_t index = 0; index < matching->group_count; index++) {
        if (matching->groups[index].suitor == record) {
            matching->groups[index].suitor = NULL;
            return index;
        }
    }
    return NO_GROUP;
}

/* Imports take their turns by origin, those with a start first. A group takes one each turn. */
static bool share_a_turn(const struct record *a, const struct record *b)
{
    return record_origin(a) == record_origin(b) &&
           is_known(a->job.started_ms) == is_known(b->job.started_ms);
}

int match_records(struct record **records, size_t count)
{
    AUTO_FREE struct group *groups = calloc(count + 1, sizeof *groups);
    if (!groups)
        return -ENOMEM;
    struct matching matching = {.groups = groups};
    for (size_t i = 0; i < count; i++)
        records[i]->group = NO_GROUP;
    qsort(records, count, sizeof(struct record *), compare_records);
    size_t next = 0;
    for (; next < count && !records[next]->is_import; next++)
        join(&matching, group_for_monitor(&matching, records[next]), records[next]);
    while (next < count) {
        size_t end = next;
        for (; end < count && share_a_turn(records[next], records[end]); end++)
            propose(&matching, records[end]);
        for (; next < end; next++)
            join(&matching, group_that_chose(&matching, records[next]), records[next]);
    }
    qsort(records, count, sizeof(struct record *), compare_records);
    return 0;
}
