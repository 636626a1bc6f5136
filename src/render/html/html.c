/* Lays out the page's data, which html/script/jobs.js reads. */
#include "render/html/html.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "build_config.h"
#include "model/job_column.h"
#include "render/html/column.h"
#include "render/html/detail.h"
#include "render/html/page.h"

/* Those of a job's columns that the page uses. */
static const char shown_columns[] =
    "job_id attempt step name scheduler cluster workflow cycle user host state exit_status started "
    "wall_ms time_limit_ms cpus cpu_time_ms max_rss_bytes memory_limit_bytes nodes nodes_seen "
    "scope memory_source cpu_source";

enum extra_column {
    EXTRA_TAGS,
    EXTRA_FINDINGS,
    EXTRA_FIGURES,
    EXTRA_POLLED_PEAK,
    EXTRA_IS_COVERED,
    EXTRA_IDLE_CPU,
    EXTRA_IDLE_MEMORY,
    EXTRA_COUNT,
};

static const struct column extra_columns[EXTRA_COUNT] = {
    [EXTRA_TAGS] = {"tags", .type = CELL_TEXT},
    [EXTRA_FINDINGS] = {"findings", .type = CELL_TEXT},
    [EXTRA_FIGURES] = {"figures", .type = CELL_TEXT},
    [EXTRA_POLLED_PEAK] = {"polled_peak_bytes", .type = CELL_BYTES},
    [EXTRA_IS_COVERED] = {"is_covered", .type = CELL_COUNT},
    [EXTRA_IDLE_CPU] = {"idle_cpu_share", .type = CELL_RATIO},
    [EXTRA_IDLE_MEMORY] = {"idle_memory_share", .type = CELL_RATIO},
};

enum {
    COLUMN_COUNT = JOB_COLUMN_COUNT + EXTRA_COUNT
};

struct html_report {
    job_column_set shown;
    struct html_column columns[COLUMN_COUNT]; /* a job's, then the extra ones */
    size_t job_count, series_count;
    struct html_json details;
    struct packed_findings packed;
};

/* NULL for a column that the page does not use. */
static const struct column *column_at(const struct html_report *report, size_t at)
{
    if (at >= JOB_COLUMN_COUNT)
        return &extra_columns[at - JOB_COLUMN_COUNT];
    return report->shown >> at & 1 ? job_column(at) : NULL;
}

struct html_report *html_report_new(void)
{
    struct html_report *report = calloc(1, sizeof *report);
    if (report)
        report->shown = job_columns_named(shown_columns);
    return report;
}

void html_report_free(struct html_report *report)
{
    if (!report)
        return;
    for (size_t at = 0; at < COLUMN_COUNT; at++)
        html_column_free(&report->columns[at]);
    html_json_free(&report->details);
    free(report);
}

bool html_has_room_for_job(const struct html_report *report)
{
    size_t bytes = 0;
    for (size_t at = 0; at < COLUMN_COUNT; at++)
        bytes += report->columns[at].values.length + report->columns[at].codes.length;
    return report->job_count < HTML_MAX_JOBS && bytes < HTML_MAX_JOB_BYTES;
}

bool html_has_room_for_series(const struct html_report *report)
{
    return report->series_count < HTML_MAX_SERIES && report->details.length < HTML_MAX_SERIES_BYTES;
}

static const char *unless_empty(const char *text)
{
    return text[0] ? text : NULL;
}

/* The page says so where over a tenth of the peak, and over 8 MiB, is an estimate. */
static int64_t polled_peak_if_far_below(const struct job *job)
{
    int64_t polled_bytes = job->totals[METRIC_RSS];
    if (polled_bytes < 0 || job->max_rss_bytes <= polled_bytes)
        return UNKNOWN;
    bool is_far = job->max_rss_bytes - polled_bytes >= MAX(job->max_rss_bytes / 10, 8 * MIB);
    return is_far ? polled_bytes : UNKNOWN;
}

int html_add_job(struct html_report *report, const struct html_job *job, struct error *error)
{
    char tags[TAGS_MAX_BYTES + TAGS_MAX_COUNT];
    tags[0] = '\0';
    for (struct tag tag = {0}; tags_next(&job->job->tags, &tag);)
        text_append(tags, sizeof tags, "%s%s=%s", tags[0] ? ", " : "", tag.key, tag.value);
    html_pack_findings(job->findings, &report->packed);
    const union cell extras[EXTRA_COUNT] = {
        [EXTRA_TAGS] = {.text = unless_empty(tags)},
        [EXTRA_FINDINGS] = {.text = unless_empty(report->packed.pattern)},
        [EXTRA_FIGURES] = {.text = unless_empty(report->packed.figures)},
        [EXTRA_POLLED_PEAK] = {.integer = polled_peak_if_far_below(job->job)},
        [EXTRA_IS_COVERED] = {.integer = job->is_covered},
        [EXTRA_IDLE_CPU] = {.real = job->idle_cpu_share},
        [EXTRA_IDLE_MEMORY] = {.real = job->idle_memory_share},
    };
    for (size_t at = 0; at < COLUMN_COUNT; at++) {
        const struct column *column = column_at(report, at);
        if (!column)
            continue;
        union cell cell =
            at < JOB_COLUMN_COUNT ? job_get(job->job, at) : extras[at - JOB_COLUMN_COUNT];
        if (html_column_add(&report->columns[at], column->type, cell) < 0)
            return error_no_memory(error);
    }
    report->job_count++;
    return 0;
}

int html_add_series(struct html_report *report, size_t index, const struct series *series,
                    const struct findings *findings, struct error *error)
{
    struct html_json *json = &report->details;
    html_pack_findings(findings, &report->packed);
    html_json_raw(json, report->series_count++ ? ",\n{\"index\":" : "{\"index\":");
    html_json_integer(json, (int64_t)index);
    html_json_raw(json, ",\"findings\":");
    html_json_text(json, unless_empty(report->packed.pattern));
    html_json_raw(json, ",\"figures\":");
    html_json_text(json, unless_empty(report->packed.figures));
    html_json_raw(json, ",\"series\":");
    html_json_series(json, series);
    html_json_raw(json, "}");
    return json->is_out_of_memory ? error_no_memory(error) : 0;
}

/* Such as "name=model, tag:version=2, since 2026-01-31T00:00:00Z". Empty for no filter. */
static void describe_filter(char *text, size_t size, const struct job_filter *filter)
{
    text[0] = '\0';
    if (!filter)
        return;
    bool fits = true;
    for (size_t i = 0; i < filter->term_count; i++) {
        const struct filter_term *term = &filter->terms[i];
        bool is_tag = term->column < 0;
        struct span key = is_tag ? term->tag_key : span_of(job_column((size_t)term->column)->name);
        fits &= text_append(text, size - strlen("..."), "%s%s%.*s%s%s", i ? ", " : "",
                            is_tag ? "tag:" : "", (int)key.length, key.start,
                            term->value ? "=" : "", term->value ? term->value : "");
    }
    const char *const words[] = {"since", "until"};
    const int64_t bounds_ms[] = {filter->since_ms, filter->until_ms};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (is_known(bounds_ms[i]))
            fits &= text_append(text, size - strlen("..."), "%s%s %s", text[0] ? ", " : "",
                                words[i], format_instant(bounds_ms[i]).text);
    }
    if (!fits)
        text_append(text, size, "...");
}

static void write_json(const struct html_json *json, FILE *out)
{
    if (json->length)
        fwrite(json->bytes, 1, json->length, out);
}

static void write_columns(const struct html_report *report, FILE *out)
{
    const char *separator = "";
    for (size_t at = 0; at < COLUMN_COUNT; at++) {
        const struct column *column = column_at(report, at);
        if (!column)
            continue;
        fprintf(out, "%s\n\"%s\":", separator, column->name);
        html_column_write(&report->columns[at], out);
        separator = ",";
    }
}

int html_write(const struct html_report *report, const struct html_summary *summary, FILE *out,
               struct error *error)
{
    char description[400];
    describe_filter(description, sizeof description, summary->filter);
    __attribute__((cleanup(html_json_free))) struct html_json filter = {0};
    html_json_text(&filter, description);
    if (filter.is_out_of_memory)
        return error_no_memory(error);

    fputs((const char *)html_before_data, out);
    fprintf(out,
            "{\"version\":\"%s\",\"made\":%" PRId64 ",\"count\":%zu,\"matching\":%" PRId64
            ",\"series_points\":%zu,\"has_every_series\":%s,\"filter\":",
            JOBMON_VERSION, summary->made_ms, report->job_count, summary->matching,
            summary->series_points, summary->has_every_series ? "true" : "false");
    write_json(&filter, out);
    fputs(",\n\"columns\":{", out);
    write_columns(report, out);
    fputs("},\n\"details\":[", out);
    write_json(&report->details, out);
    fputs("]}", out);
    fputs((const char *)html_after_data, out);
    if (fflush(out) != 0 || ferror(out))
        return error_system(error, errno, "cannot write the page");
    return 0;
}
