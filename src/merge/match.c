/*
 * Monitors form groups first. Then each of a batch system's records, and after them each of a
 * workflow engine's, joins the group that it overlaps most, or stands alone.
 */
#include "merge/match.h"

#include "sched/scheduler.h"

/* How far the clocks of a scheduler and a node may differ. */
#define CLOCK_SLACK_MS (30 * SECOND_MS)
/* How long a job may go without a monitor, where a restart would have shown in its attempt. */
#define LONGEST_PAUSE_MS HOUR_MS

#define NO_GROUP SIZE_MAX

/* Monitors come in order of start, and look only this far back: a bound on a flood of folders. */
enum {
    MAX_OPEN_GROUPS = 256
};

/* What its members know together. The texts point into them. */
struct group {
    const char *job_id, *raw_job_id, *cluster, *scheduler, *user, *workflow, *workflow_task,
        *workflow_run;
    int64_t batch_attempt, engine_attempt;
    struct period period, reach;
    bool is_foreign;
    const struct record *members;
    /* Of the imports in the current round, the one that overlaps it most. */
    const struct record *best_import;
    int64_t best_gap_ms;
};

struct matching {
    struct group *groups;
    size_t group_count;
};

bool record_can_merge(const struct record *record)
{
    const struct job *job = &record->job;
    return record->is_import ||
           (job->job_id[0] && !job->step[0] && job->id_is_generated != 1 && !job_is_bare(job));
}

static struct period stated_reach(const struct record *record)
{
    const struct job *job = &record->job;
    struct period period = job_period(job);
    int64_t margin_ms = 0;
    if (record->is_import)
        margin_ms = CLOCK_SLACK_MS;
    else if (scheduler_named(job->scheduler)->counts_restarts)
        margin_ms = LONGEST_PAUSE_MS / 2;
    else if (job->scheduler[0] && job->nodes > 1)
        margin_ms = CLOCK_SLACK_MS / 2;
    if (record->is_import && !is_known(job->wall_ms))
        period.last_ms += sources[job->imported_from].start_delay_ms;
    return (struct period){period.first_ms - margin_ms, period.last_ms + margin_ms};
}

struct period record_reach(const struct record *record)
{
    struct period reach = stated_reach(record);
    /* The job went on after the export, and may have started its monitor only then. */
    if (record->is_import && record->job.state == STATE_RUNNING)
        reach.last_ms += LONGEST_PAUSE_MS;
    return reach;
}

/* Whether the two are equal, or one is unknown. */
static bool texts_agree(const char *a, const char *b)
{
    return !a[0] || !b[0] || strcmp(a, b) == 0;
}

/* An engine's history may not know the batch system, and PBS's logs look like Torque's. */
static bool schedulers_agree(const char *a, const char *b)
{
    static const char *const unsure[] = {"nextflow", "snakemake"};
    for (size_t i = 0; i < ARRAY_LENGTH(unsure); i++) {
        if (strcmp(a, unsure[i]) == 0 || strcmp(b, unsure[i]) == 0)
            return true;
    }
    return texts_agree(strcmp(a, "torque") == 0 ? "pbs" : a, strcmp(b, "torque") == 0 ? "pbs" : b);
}

static bool numbers_agree(int64_t a, int64_t b)
{
    return !is_known(a) || !is_known(b) || a == b;
}

/* An engine's retry is a new job to the batch system, so the two count attempts apart. */
static int64_t batch_attempt_of(const struct job *job)
{
    return job->workflow_task[0] ? job->batch_attempt : job->attempt;
}

static int64_t engine_attempt_of(const struct job *job)
{
    return job->workflow_task[0] ? job->attempt : UNKNOWN;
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
        (order = compare_numbers(record_kind(a), record_kind(b))) ||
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

static void fill_text(const char **text, const char *value)
{
    if (!**text)
        *text = value;
}

static struct group group_of(const struct record *record)
{
    const struct job *job = &record->job;
    return (struct group){
        job->job_id,
        job->raw_job_id,
        job->cluster,
        job->scheduler,
        job->user,
        job->workflow,
        job->workflow_task,
        job->workflow_run,
        batch_attempt_of(job),
        engine_attempt_of(job),
        job_period(job),
        record_reach(record),
        record->is_foreign,
        .members = record,
    };
}

static void add_member(struct group *group, struct record *record)
{
    const struct job *job = &record->job;
    if (job->raw_job_id[0] && !group->raw_job_id[0]) {
        group->job_id = job->job_id;
        group->raw_job_id = job->raw_job_id;
    }
    fill_text(&group->cluster, job->cluster);
    fill_text(&group->scheduler, job->scheduler);
    fill_text(&group->user, job->user);
    fill_text(&group->workflow, job->workflow);
    fill_text(&group->workflow_task, job->workflow_task);
    fill_text(&group->workflow_run, job->workflow_run);
    if (!is_known(group->batch_attempt))
        group->batch_attempt = batch_attempt_of(job);
    if (!is_known(group->engine_attempt))
        group->engine_attempt = engine_attempt_of(job);
    if (is_known(job->started_ms)) {
        group->period = period_union(group->period, job_period(job));
        group->reach = period_union(group->reach, record_reach(record));
    }
    group->is_foreign |= record->is_foreign;
    record->next_in_group = group->members;
    group->members = record;
}

static void join(struct matching *matching, size_t index, struct record *record)
{
    record->next_in_group = NULL;
    record->group = index == NO_GROUP ? matching->group_count++ : index;
    if (index == NO_GROUP)
        matching->groups[record->group] = group_of(record);
    else
        add_member(&matching->groups[index], record);
}

static bool has_same_task(const struct group *group, const struct job *job)
{
    return job->workflow_task[0] && strcmp(group->workflow_task, job->workflow_task) == 0 &&
           texts_agree(group->workflow, job->workflow);
}

static bool is_an_id_of(const struct group *group, const char *id)
{
    return id[0] && (strcmp(id, group->job_id) == 0 || strcmp(id, group->raw_job_id) == 0);
}

static bool is_number(const char *id)
{
    return id[0] >= '0' && id[0] <= '9';
}

/*
 * An id comes from variables, which a job may have from another. A raw id is surely its own: a
 * number, or a cgroup's opaque name. Returns 0 unless both are known, and of one form.
 */
static int compare_raw_ids(const char *a, const char *b)
{
    return a[0] && b[0] && is_number(a) == is_number(b) ? strverscmp(a, b) : 0;
}

static bool has_same_id(const struct group *group, const struct job *job)
{
    bool id_is_task = job_id_is_task(job) || strcmp(group->job_id, group->workflow_task) == 0;
    return (is_an_id_of(group, job->job_id) || is_an_id_of(group, job->raw_job_id)) &&
           compare_raw_ids(group->raw_job_id, job->raw_job_id) == 0 &&
           texts_agree(group->cluster, job->cluster) &&
           schedulers_agree(group->scheduler, job->scheduler) &&
           (!id_is_task || has_same_task(group, job));
}

bool imports_are_one_run(const struct record *a, const struct record *b)
{
    const struct job *x = &a->job;
    const struct job *y = &b->job;
    /* A start that was worked out from other times depends on the columns of the export. */
    bool has_same_time =
        x->started_ms == y->started_ms ||
        (is_known(x->submitted_ms) && x->submitted_ms == y->submitted_ms &&
         (job_is_inferred(x, COLUMN_started) || job_is_inferred(y, COLUMN_started)));
    if (!a->is_import || !b->is_import || x->imported_from != y->imported_from || !has_same_time ||
        !texts_agree(x->user, y->user) || strcmp(x->workflow_task, y->workflow_task) != 0)
        return false;
    struct group group = group_of(a);
    if (x->workflow_task[0])
        return has_same_task(&group, y) && x->attempt == y->attempt;
    /* An export numbers the attempts that it holds, so the start says more than the number. */
    return has_same_id(&group, y) && (is_known(x->started_ms) || x->attempt == y->attempt);
}

/* Without a scheduler, an id is only a label: two cgroups on one host are two jobs. */
static bool has_other_cgroup_on_host(const struct group *group, const struct job *job)
{
    for (const struct record *other = group->members; other; other = other->next_in_group) {
        if (strcmp(other->job.host, job->host) == 0)
            return strcmp(other->job.cgroup, job->cgroup) != 0;
    }
    return false;
}

static bool is_restarted_script(const struct job *job)
{
    return batch_attempt_of(job) > 1 && !job->watched && is_known(job->cgroup_inode);
}

/*
 * A job has the restart count of the job that submitted it until it is restarted itself, so two of
 * its runs may claim one attempt. But a script keeps its cgroup for the whole run.
 */
static bool has_earlier_script(const struct group *group, const struct job *job)
{
    for (const struct record *member = is_restarted_script(job) ? group->members : NULL; member;
         member = member->next_in_group) {
        const struct job *other = &member->job;
        if (is_restarted_script(other) && period_gap_ms(job_period(other), job_period(job)) > 0 &&
            (other->cgroup_inode != job->cgroup_inode || strcmp(other->host, job->host) != 0))
            return true;
    }
    return false;
}

static bool monitor_fits(const struct group *group, const struct record *record)
{
    const struct job *job = &record->job;
    int64_t batch_attempt = batch_attempt_of(job);
    int64_t engine_attempt = engine_attempt_of(job);
    /* Only equal attempts show that a pause between two monitors was no restart. */
    bool has_same_attempt = (is_known(batch_attempt) && batch_attempt == group->batch_attempt) ||
                            (is_known(engine_attempt) && engine_attempt == group->engine_attempt);
    int64_t gap_ms = has_same_attempt ? period_gap_ms(group->reach, record_reach(record))
                                      : period_gap_ms(group->period, job_period(job));
    return gap_ms <= 0 && numbers_agree(group->batch_attempt, batch_attempt) &&
           numbers_agree(group->engine_attempt, engine_attempt) &&
           strcmp(group->user, job->user) == 0 && has_same_id(group, job) &&
           texts_agree(group->workflow_run, job->workflow_run) && !has_earlier_script(group, job) &&
           (job->scheduler[0] || !has_other_cgroup_on_host(group, job));
}

bool monitors_are_one_job(const struct record *a, const struct record *b)
{
    struct group group = group_of(a);
    return record_can_merge(a) && record_can_merge(b) && monitor_fits(&group, b);
}

static size_t group_for_monitor(const struct matching *matching, const struct record *record)
{
    size_t oldest = matching->group_count - MIN(matching->group_count, MAX_OPEN_GROUPS);
    for (size_t index = matching->group_count; record_can_merge(record) && index-- > oldest;) {
        const struct group *group = &matching->groups[index];
        if (monitor_fits(group, record) && record_can_merge(group->members))
            return index;
    }
    return NO_GROUP;
}

/* A job that a task submits has the task's variables, but not its id in the batch system. */
static bool is_another_job_of_task(const struct group *group, const struct job *job)
{
    return is_number(group->job_id) && strcmp(group->job_id, group->workflow_task) != 0 &&
           !job_id_is_task(job) && group->scheduler[0] &&
           strcmp(group->scheduler, job->scheduler) == 0 && !is_an_id_of(group, job->job_id) &&
           strtoull(group->job_id, NULL, 10) != strtoull(job->job_id, NULL, 10);
}

static bool import_fits(const struct group *group, const struct record *record)
{
    const struct job *job = &record->job;
    /* A later attempt after a running job's export is a restart. A first one is that job. */
    struct period reach = group->batch_attempt == 1 ? record_reach(record) : stated_reach(record);
    if (period_gap_ms(group->period, reach) > 0 || !record_can_merge(group->members) ||
        (group->is_foreign && job->user[0] && strcmp(group->user, job->user) != 0))
        return false;
    if (job->workflow_task[0] && strcmp(group->workflow_task, job->workflow_task) == 0)
        return has_same_task(group, job) &&
               (group->engine_attempt == job->attempt || job_is_inferred(job, COLUMN_attempt)) &&
               !is_another_job_of_task(group, job);
    return has_same_id(group, job) && (is_known(job->started_ms) ||
                                       numbers_agree(group->batch_attempt, batch_attempt_of(job)));
}

static bool has_raw_id_of(const struct group *group, const struct record *import)
{
    const struct job *job = &import->job;
    return strcmp(group->raw_job_id, job->raw_job_id[0] ? job->raw_job_id : job->job_id) == 0;
}

/* Offers it to the group that it overlaps most. Without a start, only if there is no choice. */
static void offer_import(struct matching *matching, const struct record *record)
{
    struct group *best = NULL;
    int64_t best_gap_ms = 0;
    for (size_t index = 0; index < matching->group_count; index++) {
        struct group *group = &matching->groups[index];
        if (!import_fits(group, record))
            continue;
        if (best && !is_known(record->job.started_ms))
            return;
        int64_t gap_ms = period_gap_ms(group->period, job_period(&record->job));
        /* Of two jobs that claim to be an array's task, the task is the one that came first. */
        int order = best && is_number(group->raw_job_id)
                        ? compare_raw_ids(group->raw_job_id, best->raw_job_id)
                        : 0;
        if (!best || (order ? order < 0 : gap_ms < best_gap_ms)) {
            best = group;
            best_gap_ms = gap_ms;
        }
    }
    if (!best)
        return;
    int order = best->best_import
                    ? has_raw_id_of(best, record) - has_raw_id_of(best, best->best_import)
                    : 1;
    if (order ? order > 0 : best_gap_ms < best->best_gap_ms) {
        best->best_import = record;
        best->best_gap_ms = best_gap_ms;
    }
}

static size_t group_that_takes(struct matching *matching, const struct record *record)
{
    for (size_t index = 0; index < matching->group_count; index++) {
        if (matching->groups[index].best_import == record) {
            matching->groups[index].best_import = NULL;
            return index;
        }
    }
    return NO_GROUP;
}

/* Imports join in rounds: by kind, and those with a start first. A group takes one each round. */
static bool are_in_one_round(const struct record *a, const struct record *b)
{
    return record_kind(a) == record_kind(b) &&
           is_known(a->job.started_ms) == is_known(b->job.started_ms);
}

/* An earlier export of the same run: two that name a job differently are stored apart. */
static const struct record *earlier_export(struct record *const *records, size_t first,
                                           size_t place)
{
    const struct record *record = records[place];
    while (place-- > first && records[place]->job.started_ms == record->job.started_ms) {
        if (imports_are_one_run(records[place], record))
            return records[place];
    }
    return NULL;
}

/* Returns the place of the next round's first record. */
static size_t join_round(struct matching *matching, struct record **records, size_t first,
                         size_t count)
{
    size_t end = first;
    for (; end < count && are_in_one_round(records[first], records[end]); end++) {
        if (!earlier_export(records, first, end))
            offer_import(matching, records[end]);
    }
    for (size_t i = first; i < end; i++) {
        const struct record *twin = earlier_export(records, first, i);
        join(matching, twin ? twin->group : group_that_takes(matching, records[i]), records[i]);
    }
    return end;
}

int match_records(struct record **records, size_t count)
{
    if (!count)
        return 0;
    AUTO_FREE struct group *groups = calloc(count, sizeof *groups);
    if (!groups)
        return -ENOMEM;
    struct matching matching = {.groups = groups};
    for (size_t i = 0; i < count; i++)
        records[i]->group = NO_GROUP;
    qsort(records, count, sizeof(struct record *), compare_records);
    size_t next = 0;
    for (; next < count && !records[next]->is_import; next++)
        join(&matching, group_for_monitor(&matching, records[next]), records[next]);
    while (next < count)
        next = join_round(&matching, records, next, count);
    qsort(records, count, sizeof(struct record *), compare_records);
    return 0;
}

void sort_group(struct record **records, size_t count)
{
    for (size_t i = 0; i < count; i++)
        records[i]->group = 0;
    if (count)
        qsort(records, count, sizeof(struct record *), compare_records);
}

size_t match_group_length(struct record *const *records, size_t count)
{
    size_t length = 0;
    while (length < count && records[length]->group == records[0]->group)
        length++;
    return length;
}
