/*
 * Views of the same counters overlap, so the highest counts. Where the counters began again, as
 * when Slurm makes a job's cgroup anew for each step, their figures add up.
 */
#include "merge/node.h"

#include "merge/combine.h"
#include "merge/series.h"
#include "model/part_text.h"
#include "sched/scheduler.h"

int scope_rank(enum job_scope scope)
{
    return scope == SCOPE_SHARED ? 2 : scope == SCOPE_PARTIAL;
}

static const struct job *job_of(const struct view *view)
{
    return &view->record->job;
}

int view_of(const struct record *record, struct view *view)
{
    const struct job *job = &record->job;
    const struct recording *recording = &record->recording;
    struct period period = job_period(job);
    struct series start = {0};
    *view =
        (struct view){record, period.first_ms, job->totals[METRIC_CPU], period_length_ms(period)};
    int result =
        series_decode_start(&start, (struct span){recording->series, recording->series_bytes});
    /* A single point may only stand in for a series that was lost. */
    if (start.count > 1 && sample_has(&start.points[0].sample, METRIC_CPU)) {
        view->first_offset_ms = start.points[0].offset_ms;
        view->first_sample_ms += view->first_offset_ms;
        view->first_cpu_ms =
            metric_column_value(METRIC_CPU, start.points[0].sample.values[METRIC_CPU]);
    }
    series_free(&start);
    return result;
}

static int compare_longest_first(const struct view *a, const struct view *b)
{
    int order = compare_numbers(job_of(b)->wall_ms, job_of(a)->wall_ms);
    return order ? order : strcmp(job_of(a)->source_id, job_of(b)->source_id);
}

static int compare_in_time(const void *left, const void *right)
{
    const struct view *a = left;
    const struct view *b = right;
    int order;
    if ((order = strverscmp(job_of(a)->host, job_of(b)->host)) ||
        (order = scope_rank(job_of(a)->scope) - scope_rank(job_of(b)->scope)) ||
        (order = compare_numbers(a->first_sample_ms, b->first_sample_ms)))
        return order;
    return compare_longest_first(a, b);
}

static int compare_by_counters(const void *left, const void *right)
{
    const struct view *a = left;
    const struct view *b = right;
    int order = compare_numbers((int64_t)a->counters, (int64_t)b->counters);
    return order ? order : compare_longest_first(a, b);
}

void views_sort(struct view views[], size_t count)
{
    qsort(views, count, sizeof *views, compare_in_time);
}

/* What the views of one set of counters have seen so far. */
struct counters_seen {
    const struct job *latest; /* the view that ended last */
    int64_t end_ms, cpu_ms;
};

static void add_to_seen(struct counters_seen *seen, const struct view *view)
{
    const struct job *job = job_of(view);
    int64_t end_ms = job_period(job).last_ms;
    *seen = (struct counters_seen){end_ms > seen->end_ms ? job : seen->latest,
                                   MAX(seen->end_ms, end_ms),
                                   MAX(seen->cpu_ms, job->totals[METRIC_CPU])};
}

static struct counters_seen seen_by(const struct view views[], size_t first, size_t end)
{
    struct counters_seen seen = {job_of(&views[first]), UNKNOWN, UNKNOWN};
    for (size_t i = first; i < end; i++)
        add_to_seen(&seen, &views[i]);
    return seen;
}

static bool both_know_their_cgroup(const struct job *a, const struct job *b)
{
    return a->scope == SCOPE_JOB && is_known(a->cgroup_inode) && is_known(b->cgroup_inode) &&
           strcmp(a->cgroup, b->cgroup) == 0;
}

/* It says yes only on evidence, since a wrong yes counts the same use twice. */
static bool counters_began_again(const struct counters_seen *before, const struct view *view)
{
    const struct job *job = job_of(view);
    bool knows_cgroups = both_know_their_cgroup(before->latest, job);
    if (knows_cgroups && before->latest->cgroup_inode != job->cgroup_inode)
        return true;
    if (view->first_sample_ms < before->end_ms || job->cpu_source != before->latest->cpu_source)
        return false;
    bool has_new_processes = job_period(job).first_ms >= before->end_ms;
    /* /proc counts from the start of the processes that it sees. A cgroup's counter never falls. */
    if (job->cpu_source == SOURCE_PROC)
        return has_new_processes;
    if (is_known(view->first_cpu_ms) && view->first_cpu_ms < before->cpu_ms)
        return true;
    bool fits_its_own_time =
        (double)view->first_cpu_ms <= (double)view->first_offset_ms * job->cpus;
    return !knows_cgroups && has_new_processes && fits_its_own_time &&
           scheduler_named(job->scheduler)->removes_empty_cgroups;
}

/* Whether a view that came late may hold earlier counters' use too, as a parent cgroup's does. */
static bool may_contain(const struct view *view, const struct counters_seen *earlier)
{
    const struct job *job = job_of(view);
    if (both_know_their_cgroup(earlier->latest, job))
        return earlier->latest->cgroup_inode == job->cgroup_inode;
    return job_period(job).first_ms < earlier->end_ms && view->first_cpu_ms >= earlier->cpu_ms;
}

/*
 * Takes views of one scope, in the order of their first samples. Each gets the place of the first
 * view of its counters, counted from `base`.
 */
static void number_counters(struct view views[], size_t count, size_t base)
{
    size_t first = 0;
    struct counters_seen seen = seen_by(views, 0, 1);
    views[0].counters = base;
    for (size_t i = 1; i < count; i++) {
        if (counters_began_again(&seen, &views[i])) {
            first = i;
            seen = seen_by(views, i, i + 1);
        }
        add_to_seen(&seen, &views[i]);
        views[i].counters = base + first;
        while (first > 0 && first < i) {
            size_t earlier = views[first - 1].counters - base;
            struct counters_seen by_earlier = seen_by(views, earlier, first);
            if (!may_contain(&views[i], &by_earlier))
                break;
            for (size_t k = first; k <= i; k++)
                views[k].counters = base + earlier;
            first = earlier;
            seen = seen_by(views, first, i + 1);
        }
    }
}

/* For how long the figures of one set of counters hold all use, from `from_ms` on. */
static int64_t time_counted_ms(const struct view views[], size_t count, int64_t from_ms)
{
    int64_t longest_ms = 0;
    for (size_t i = 0; i < count; i++) {
        const struct job *job = job_of(&views[i]);
        struct period period = job_period(job);
        /* A cgroup that was empty for a while goes on counting from where it was. */
        const struct job *first = job_of(&views[0]);
        if (job->cpu_source != SOURCE_PROC && first->totals[METRIC_CPU] > 0 &&
            views[i].first_sample_ms >= job_period(first).last_ms &&
            views[i].first_cpu_ms >= first->totals[METRIC_CPU])
            period = period_union(period, job_period(first));
        longest_ms = MAX(longest_ms, period.last_ms - MAX(period.first_ms, from_ms));
    }
    return longest_ms;
}

static size_t count_with_same_counters(const struct view views[], size_t count)
{
    size_t same = 1;
    while (same < count && views[same].counters == views[0].counters)
        same++;
    return same;
}

static int64_t time_monitored_ms(const struct view views[], size_t count)
{
    int64_t total_ms = 0;
    int64_t from_ms = INT64_MIN;
    for (size_t first = 0, same; first < count; first += same) {
        same = count_with_same_counters(views + first, count - first);
        total_ms = add_known(total_ms, time_counted_ms(views + first, same, from_ms));
        from_ms = MAX(from_ms, seen_by(views, first, first + same).end_ms);
    }
    return total_ms;
}

static size_t count_with_same_scope(const struct view views[], size_t count)
{
    size_t same = 1;
    while (same < count &&
           scope_rank(job_of(&views[same])->scope) == scope_rank(job_of(views)->scope))
        same++;
    return same;
}

size_t node_take(struct node *node, struct view views[], size_t count)
{
    *node = (struct node){views, .scope = job_of(views)->scope, .monitored_ms = UNKNOWN};
    bool knows_all_periods = true;
    size_t on_host = 0;
    for (; on_host < count && strcmp(job_of(&views[on_host])->host, job_of(views)->host) == 0;
         on_host++) {
        const struct job *job = job_of(&views[on_host]);
        /* Where its figures do not count, a shared view still shows when the job ran. */
        if (job->scope != SCOPE_SHARED || node->scope == SCOPE_SHARED) {
            node->count++;
            knows_all_periods &= is_known(job->started_ms) && is_known(job->wall_ms);
        }
        node->has_script |= job->watched == WATCHED_UNKNOWN;
        if (!is_known(job->started_ms))
            continue;
        node->period =
            node->has_period ? period_union(node->period, job_period(job)) : job_period(job);
        node->has_period = true;
    }
    for (size_t first = 0, same; first < node->count; first += same) {
        same = count_with_same_scope(views + first, node->count - first);
        number_counters(views + first, same, first);
        if (first == 0 && knows_all_periods)
            node->monitored_ms = time_monitored_ms(views, same);
    }
    qsort(views, node->count, sizeof *views, compare_by_counters);
    return on_host;
}

bool node_gaps_are_idle(const struct node *node, int64_t end_ms)
{
    for (size_t i = 0; i < node->count; i++) {
        const struct job *job = job_of(&node->views[i]);
        bool saw_its_step_end =
            job->end_reason == END_PROCESS_EXIT || job_period(job).last_ms >= end_ms;
        if (job->watched != WATCHED_EACH_STEP || !saw_its_step_end)
            return false;
    }
    return true;
}

static int copy_text(char **copy, const char *text)
{
    return text && !(*copy = strdup(text)) ? -ENOMEM : 0;
}

/* A damaged series or list of parts is a shorter one. The row is still worth having. */
static int unpack(const struct record *record, bool with_series, struct job_detail *detail)
{
    const struct recording *recording = &record->recording;
    detail->job = record->job;
    if (recording->is_from_folder && record->job.state == STATE_RUNNING) {
        detail->rss_bytes = recording->rss_bytes;
        detail->cpu_rate = recording->cpu_rate;
    }
    if (recording->parts &&
        parts_decode(&detail->parts, span_of(recording->parts), &detail->notes, NULL) == -ENOMEM)
        return -ENOMEM;
    for (size_t i = 0; i < detail->parts.count; i++) {
        if (!detail->parts.items[i].host[0])
            TEXT_COPY(detail->parts.items[i].host, record->job.host);
    }
    if (!with_series)
        return 0;
    if (series_decode(&detail->series, (struct span){recording->series, recording->series_bytes},
                      &detail->notes, NULL) == -ENOMEM)
        return -ENOMEM;
    int result = copy_text(&detail->snapshot, recording->snapshot);
    return result < 0 ? result : copy_text(&detail->log, recording->log);
}

/* Some of a node's views, and where the node lies on the job's time axis. */
struct selection {
    const struct node *node;
    const struct placement *placement;
    const struct view *views;
    size_t count;
};

static int64_t offset_of(const struct selection *selection, const struct view *view)
{
    int64_t started_ms = job_of(view)->started_ms;
    return selection->placement->offset_ms +
           (is_known(started_ms) ? started_ms - selection->node->period.first_ms : 0);
}

static size_t count_one(const struct view views[], size_t count)
{
    (void)views;
    (void)count;
    return 1;
}

typedef int measure_function(struct selection selection, struct job_detail *detail);

/* Splits the views into runs, measures each, and combines those. */
static int measure_runs(struct selection all, size_t (*run_length)(const struct view[], size_t),
                        measure_function *measure, enum relation relation,
                        struct job_detail *detail)
{
    struct selection run = all;
    run.count = run_length(all.views, all.count);
    int result = measure(run, detail);
    for (size_t done = run.count; result == 0 && done < all.count; done += run.count) {
        AUTO_DETAIL struct job_detail next;
        job_detail_clear(&next);
        run.views = all.views + done;
        run.count = run_length(run.views, all.count - done);
        result = measure(run, &next);
        if (result == 0)
            result = combine_details(detail, &next, relation);
    }
    return result;
}

static int measure_view(struct selection one, struct job_detail *detail)
{
    int result = unpack(one.views->record, one.placement->with_series, detail);
    delay_detail(detail, offset_of(&one, one.views));
    return result;
}

static int measure_counters(struct selection same, struct job_detail *detail)
{
    int result = measure_runs(same, count_one, measure_view, SAME_COUNTERS, detail);
    if (result < 0 || same.placement->is_alone)
        return result;
    return series_begin_at_zero(&detail->series, offset_of(&same, same.views), detail->job.cpus);
}

static int measure_scope(struct selection same, struct job_detail *detail)
{
    return measure_runs(same, count_with_same_counters, measure_counters, ONE_AFTER_OTHER, detail);
}

int node_measure(const struct node *node, const struct placement *placement,
                 struct job_detail *detail)
{
    /* A partial view is a floor, which may be higher than what a brief better view saw. */
    struct selection all = {node, placement, node->views, node->count};
    return measure_runs(all, count_with_same_scope, measure_scope, SAME_COUNTERS, detail);
}
