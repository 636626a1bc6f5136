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
#include "render/html/parts.h"

/* Those of a job's columns that the page uses. */
static const enum column_id shown_columns[] = {
    COLUMN_job_id,
    COLUMN_attempt,
    COLUMN_step,
    COLUMN_name,
    COLUMN_scheduler,
    COLUMN_cluster,
    COLUMN_workflow,
    COLUMN_cycle,
    COLUMN_user,
    COLUMN_host,
    COLUMN_state,
    COLUMN_exit_status,
    COLUMN_started,
    COLUMN_wall_ms,
    COLUMN_time_limit_ms,
    COLUMN_cpus,
    COLUMN_max_rss_bytes,
    COLUMN_memory_limit_bytes,
    COLUMN_nodes,
    COLUMN_nodes_seen,
    COLUMN_scope,
    COLUMN_memory_source,
    COLUMN_cpu_source,
    COLUMN_cpu_time_ms,
    COLUMN_gpus,
    COLUMN_gpu_model,
    COLUMN_max_gpu_memory_bytes,
    COLUMN_gpu_memory_limit_bytes,
    COLUMN_gpu_energy_j,
    COLUMN_node_energy_j,
    COLUMN_gpu_busy_ms,
    COLUMN_account,
    COLUMN_partition,
    COLUMN_qos,
    COLUMN_array_id,
};

enum extra_column {
    EXTRA_TAGS,
    EXTRA_FAMILY,
    EXTRA_MONTH,
    EXTRA_WEEK,
    EXTRA_FINDINGS,
    EXTRA_FIGURES,
    EXTRA_REMARK,
    EXTRA_POLLED_PEAK,
    EXTRA_IS_COVERED,
    EXTRA_CORE_HOURS,
    EXTRA_UNUSED_CORE_HOURS,
    EXTRA_GIB_HOURS,
    EXTRA_UNUSED_GIB_HOURS,
    EXTRA_GPU_HOURS,
    EXTRA_UNUSED_GPU_HOURS,
    EXTRA_CPU_CAVEAT,
    EXTRA_MEMORY_CAVEAT,
    EXTRA_HAS_FAILED,
    EXTRA_COUNT,
};

static const struct column extra_columns[EXTRA_COUNT] = {
    [EXTRA_TAGS] = {"tags", .type = CELL_TEXT},
    [EXTRA_FAMILY] = {"family", .type = CELL_TEXT}, /* null where it is the name */
    [EXTRA_MONTH] = {"month", .type = CELL_TEXT},
    [EXTRA_WEEK] = {"week", .type = CELL_TEXT},
    [EXTRA_FINDINGS] = {"findings", .type = CELL_TEXT},
    [EXTRA_FIGURES] = {"figures", .type = CELL_TEXT},
    [EXTRA_REMARK] = {"remark", .type = CELL_TEXT},
    [EXTRA_POLLED_PEAK] = {"polled_peak_bytes", .type = CELL_BYTES},
    [EXTRA_IS_COVERED] = {"is_covered", .type = CELL_COUNT},
    [EXTRA_CORE_HOURS] = {"core_hours", .type = CELL_REAL},
    [EXTRA_UNUSED_CORE_HOURS] = {"unused_core_hours", .type = CELL_REAL},
    [EXTRA_GIB_HOURS] = {"gib_hours", .type = CELL_REAL},
    [EXTRA_UNUSED_GIB_HOURS] = {"unused_gib_hours", .type = CELL_REAL},
    [EXTRA_GPU_HOURS] = {"gpu_hours", .type = CELL_REAL},
    [EXTRA_UNUSED_GPU_HOURS] = {"unused_gpu_hours", .type = CELL_REAL},
    [EXTRA_CPU_CAVEAT] = {"cpu_caveat", .type = CELL_TEXT},
    [EXTRA_MEMORY_CAVEAT] = {"memory_caveat", .type = CELL_TEXT},
    [EXTRA_HAS_FAILED] = {"has_failed", .type = CELL_COUNT},
};

enum {
    SHOWN_COUNT = ARRAY_LENGTH(shown_columns),
    COLUMN_COUNT = SHOWN_COUNT + EXTRA_COUNT,
};

struct html_report {
    struct html_column columns[COLUMN_COUNT]; /* a job's, then the extra ones */
    size_t job_count, series_count;
    struct html_json details;
    struct packed_findings packed;
};

static const struct column *column_at(size_t at)
{
    return at < SHOWN_COUNT ? job_column(shown_columns[at]) : &extra_columns[at - SHOWN_COUNT];
}

struct html_report *html_report_new(void)
{
    return calloc(1, sizeof(struct html_report));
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

/* Why a figure cannot stand beside those of whole, monitored jobs; or NULL. */
static const char *caveat_of(const struct html_job *job, enum memory_basis basis)
{
    enum job_scope scope = job->job->scope;
    if (scope == SCOPE_SHARED || scope == SCOPE_PARTIAL)
        return job_scope_names[scope];
    if (basis != BASIS_JOBMON)
        return memory_basis_names[basis];
    return job->is_covered ? "step" : NULL;
}

int html_add_job(struct html_report *report, const struct html_job *job, struct error *error)
{
    static const struct job_key month = {KEY_MONTH, COLUMN_started};
    static const struct job_key week = {KEY_WEEK, COLUMN_started};
    struct key_text month_text;
    struct key_text week_text;
    const struct job *row = job->job;
    bool has_own_family = strcmp(row->family, row->name) != 0;
    char tags[TAGS_MAX_BYTES + TAGS_MAX_COUNT];
    tags[0] = '\0';
    for (struct tag tag = {0}; tags_next(&row->tags, &tag);)
        text_append(tags, sizeof tags, "%s%s=%s", tags[0] ? ", " : "", tag.key, tag.value);
    html_pack_findings(job->findings, &report->packed);
    const union cell extras[EXTRA_COUNT] = {
        [EXTRA_TAGS] = {.text = unless_empty(tags)},
        [EXTRA_FAMILY] = {.text = has_own_family ? unless_empty(row->family) : NULL},
        [EXTRA_MONTH] = {.text = job_key_text(&month, row, &month_text)},
        [EXTRA_WEEK] = {.text = job_key_text(&week, row, &week_text)},
        [EXTRA_FINDINGS] = {.text = unless_empty(report->packed.pattern)},
        [EXTRA_FIGURES] = {.text = unless_empty(report->packed.figures)},
        [EXTRA_REMARK] = {.text = job->remark},
        [EXTRA_POLLED_PEAK] = {.integer = job_polled_peak_if_far_below(row)},
        [EXTRA_IS_COVERED] = {.integer = job->is_covered},
        [EXTRA_CORE_HOURS] = {.real = job->cores.reserved},
        [EXTRA_UNUSED_CORE_HOURS] = {.real = job->cores.unused},
        [EXTRA_GIB_HOURS] = {.real = job->gib.reserved},
        [EXTRA_UNUSED_GIB_HOURS] = {.real = job->gib.unused},
        [EXTRA_GPU_HOURS] = {.real = job->gpus.reserved},
        [EXTRA_UNUSED_GPU_HOURS] = {.real = job->gpus.unused},
        [EXTRA_CPU_CAVEAT] = {.text = caveat_of(job, BASIS_JOBMON)},
        [EXTRA_MEMORY_CAVEAT] = {.text = caveat_of(job, sources[row->memory_source].basis)},
        [EXTRA_HAS_FAILED] = {.integer = job_has_failed(row)},
    };
    for (size_t at = 0; at < COLUMN_COUNT; at++) {
        const struct column *column = column_at(at);
        union cell cell =
            at < SHOWN_COUNT ? job_get(row, shown_columns[at]) : extras[at - SHOWN_COUNT];
        if (html_column_add(&report->columns[at], column->type, cell) < 0)
            return error_no_memory(error);
    }
    report->job_count++;
    return 0;
}

int html_add_series(struct html_report *report, size_t index, const struct job_detail *detail,
                    const struct findings *findings, const char *remark, struct error *error)
{
    struct html_json *json = &report->details;
    html_pack_findings(findings, &report->packed);
    html_json_raw(json, report->series_count++ ? ",\n{\"index\":" : "{\"index\":");
    html_json_integer(json, (int64_t)index);
    html_json_raw(json, ",\"findings\":");
    html_json_text(json, unless_empty(report->packed.pattern));
    html_json_raw(json, ",\"figures\":");
    html_json_text(json, unless_empty(report->packed.figures));
    html_json_raw(json, ",\"remark\":");
    html_json_text(json, remark);
    html_json_raw(json, ",\"series\":");
    html_json_series(json, &detail->series);
    html_json_raw(json, ",\"parts\":");
    int result = html_json_parts(json, detail, error);
    html_json_raw(json, "}");
    return json->is_out_of_memory ? error_no_memory(error) : result;
}

/* Whether the filter asks how jobs went, so that the page cannot tell what share of runs failed. */
static bool is_chosen_by_outcome(const struct job_filter *filter)
{
    bool asks_state = false;
    for (size_t i = 0; i < filter->term_count; i++)
        asks_state |= filter->terms[i].column == COLUMN_state;
    return asks_state || filter->findings.count > 0;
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
        const struct column *column = column_at(at);
        fprintf(out, "%s\n\"%s\":", separator, column->name);
        html_column_write(&report->columns[at], out);
        separator = ",";
    }
}

/* A ratio takes no room: the page gets the names of its terms, from the column table. */
static void write_ratios(FILE *out)
{
    const char *separator = "";
    for (enum column_id id = 0; id < JOB_COLUMN_COUNT; id++) {
        if (!job_column_is_derived(id))
            continue;
        const enum column_id *terms = job_columns[id].ratio;
        fprintf(out, "%s\"%s\":[", separator, job_column(id)->name);
        for (size_t i = 0; i < ARRAY_LENGTH(job_columns[id].ratio) && terms[i] != NO_COLUMN; i++)
            fprintf(out, "%s\"%s\"", i ? "," : "", job_column(terms[i])->name);
        separator = "],";
    }
    fputs("]", out);
}

int html_write(const struct html_report *report, const struct html_summary *summary, FILE *out,
               struct error *error)
{
    char description[400];
    job_filter_describe(summary->filter, description, sizeof description);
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
    fprintf(out, ",\"is_chosen_by_outcome\":%d,\"has_period\":%d",
            is_chosen_by_outcome(summary->filter),
            summary->filter->during_to_ms > summary->filter->during_from_ms);
    fputs(",\n\"counts_cache\":{", out);
    for (enum memory_basis basis = BASIS_JOBMON + 1; basis < BASIS_COUNT; basis++)
        fprintf(out, "%s\"%s\":%d", basis > BASIS_JOBMON + 1 ? "," : "", memory_basis_names[basis],
                basis_counts_cache(basis));
    fputs("},\n\"ratios\":{", out);
    write_ratios(out);
    fputs("},\n\"columns\":{", out);
    write_columns(report, out);
    fputs("},\n\"details\":[", out);
    write_json(&report->details, out);
    fputs("]}", out);
    fputs((const char *)html_after_data, out);
    if (fflush(out) != 0 || ferror(out))
        return error_system(error, errno, "cannot write the page");
    return 0;
}
