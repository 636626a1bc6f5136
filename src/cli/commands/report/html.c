/* Gathers the HTML report: the latest jobs and their findings, then the chief series. */
#include "cli/commands/report/html.h"

#include <inttypes.h>

#include "analysis/findings/findings.h"
#include "analysis/usage.h"
#include "base/array.h"
#include "base/clock.h"
#include "cli/message.h"
#include "render/html/choice.h"
#include "render/html/html.h"

/* The points of all series together, and the range that one of them gets. */
enum {
    ALL_SERIES_POINTS = 100000,
    FEWEST_SERIES_POINTS = 100,
    MOST_SERIES_POINTS = 512,
};

struct gathering {
    struct html_report *report;
    const struct job_filter *filter;
    const struct finding_settings *finding_settings;
    size_t job_count;
    bool is_full;
    int64_t *lone_steps; /* the row ids of steps whose job has no row, sorted */
    size_t lone_step_count, lone_step_capacity;
    struct series_candidate *candidates;
    size_t candidate_count, candidate_capacity;
};

static int compare_ids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int take_lone_step(void *context, const struct job *job, struct error *error)
{
    struct gathering *all = context;
    if (!job->step[0])
        return 0;
    if (ARRAY_RESERVE(all->lone_steps, all->lone_step_capacity, all->lone_step_count + 1) < 0)
        return error_no_memory(error);
    all->lone_steps[all->lone_step_count++] = job->row_id;
    return 0;
}

static int find_lone_steps(struct store *store, struct job_query query, struct gathering *all,
                           struct error *error)
{
    query.columns = COLUMN_SET(COLUMN_step);
    query.with_tags = false;
    query.without_covered_steps = true;
    int result = store_each_job(store, &query, &(struct job_sink){take_lone_step, all}, error);
    if (all->lone_steps)
        qsort(all->lone_steps, all->lone_step_count, sizeof *all->lone_steps, compare_ids);
    return result;
}

static bool is_covered_step(const struct gathering *all, const struct job *job)
{
    return job->step[0] &&
           !(all->lone_steps && bsearch(&job->row_id, all->lone_steps, all->lone_step_count,
                                        sizeof *all->lone_steps, compare_ids));
}

static struct html_hours hours_of(struct usage usage)
{
    return (struct html_hours){usage.reserved > 0 ? usage.reserved : NAN,
                               usage.reserved > 0 && usage.granted > 0 ? usage.unused : NAN};
}

static int take_job(void *context, const struct job *job, struct error *error)
{
    struct gathering *all = context;
    all->is_full = !html_has_room_for_job(all->report);
    if (all->is_full)
        return -EFBIG;
    struct findings findings;
    findings_of_job(job, NULL, NULL, all->finding_settings, &findings);
    double share = job_filter_share_inside(all->filter, job);
    struct usage cpu = usage_scaled(usage_of_cpu(job), share);
    struct usage memory = usage_scaled(usage_of_memory(job), share);
    struct html_job row = {
        .job = job,
        .findings = &findings,
        .remark = findings_remark(job, &findings),
        .is_covered = is_covered_step(all, job),
        .cores = hours_of(cpu),
        .gib = hours_of(memory),
        .gpus = hours_of(usage_scaled(usage_of_gpus(job), share)),
    };
    size_t index = all->job_count++;
    int result = html_add_job(all->report, &row, error);
    if (result < 0 || !(source_is_monitor(job->memory_source) ||
                        source_is_monitor(job->cpu_source) || is_known(job->monitored_ms)))
        return result;
    if (ARRAY_RESERVE(all->candidates, all->candidate_capacity, all->candidate_count + 1) < 0)
        return error_no_memory(error);
    all->candidates[all->candidate_count++] = (struct series_candidate){
        .row_id = job->row_id,
        .index = index,
        .family_hash = hash_bytes(HASH_START, job->family, strlen(job->family)),
        .has_failed = job_has_failed(job) || job->stalled_ms > 0,
        .unused_core_hours = cpu.unused,
        .unused_gib_hours = memory.unused,
        .max_rss_bytes = job->max_rss_bytes,
    };
    return 0;
}

static int gather_jobs(struct store *store, int64_t limit, struct gathering *all,
                       struct html_summary *summary, struct error *error)
{
    /* Asking for one too many tells a full page from one that just fits. */
    struct job_query query = {
        .filter = summary->filter,
        .columns = column_set_all(),
        .with_tags = true,
        .order = {{COLUMN_started, .descending = true}},
        .order_count = 1,
        .limit = limit > 0 ? MIN(limit, HTML_MAX_JOBS + 1) : HTML_MAX_JOBS + 1,
    };
    int result = find_lone_steps(store, query, all, error);
    if (result == 0)
        result = store_each_job(store, &query, &(struct job_sink){take_job, all}, error);
    if (result < 0 && !all->is_full)
        return result;
    summary->matching = (int64_t)all->job_count;
    if (!all->is_full && summary->matching < query.limit)
        return 0;
    return store_count_jobs(store, summary->filter, &summary->matching, error);
}

static int add_series(struct store *store, const struct series_candidate *candidate,
                      size_t max_points, const struct gathering *all, struct error *error)
{
    struct job_detail detail;
    job_detail_clear(&detail);
    int result = store_read_detail(store, candidate->row_id, &detail, error);
    if (result == 0 && detail.series.count) {
        struct findings findings;
        findings_of_job(&detail.job, &detail.series, &detail.parts, all->finding_settings,
                        &findings);
        series_thin(&detail.series, max_points);
        result = html_add_series(all->report, candidate->index, &detail, &findings,
                                 findings_remark(&detail.job, &findings), error);
    }
    job_detail_free(&detail);
    /* A row that was merged or pruned meanwhile merely goes without its series. */
    return result == -ESTALE ? 0 : result;
}

static int gather_series(struct store *store, struct gathering *all, struct html_summary *summary,
                         struct error *error)
{
    if (html_rank_candidates(all->candidates, all->candidate_count) < 0)
        return error_no_memory(error);
    size_t fair_share = ALL_SERIES_POINTS / MAX(all->candidate_count, 1);
    summary->series_points = MIN(MAX(fair_share, FEWEST_SERIES_POINTS), MOST_SERIES_POINTS);
    size_t tried = 0;
    int result = 0;
    while (result == 0 && tried < all->candidate_count && html_has_room_for_series(all->report))
        result = add_series(store, &all->candidates[tried++], summary->series_points, all, error);
    summary->has_every_series = tried == all->candidate_count;
    return result;
}

int report_html(struct store *store, const struct job_filter *filter, int64_t limit,
                const struct finding_settings *finding_settings, FILE *out, struct error *error)
{
    struct gathering all = {html_report_new(), filter, finding_settings};
    if (!all.report)
        return error_no_memory(error);
    struct html_summary summary = {.filter = filter, .made_ms = clock_realtime_ms()};
    int result = gather_jobs(store, limit, &all, &summary, error);
    if (result == 0)
        result = gather_series(store, &all, &summary, error);
    if (result == 0)
        result = html_write(all.report, &summary, out, error);
    if (result == 0 && all.is_full)
        say_warning("the page has room for the latest %zu of %" PRId64
                    " jobs; choose fewer with --since, --until or --name",
                    all.job_count, summary.matching);
    html_report_free(all.report);
    free(all.lone_steps);
    free(all.candidates);
    return result;
}
