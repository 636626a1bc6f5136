/* jobmon show: a job explained for people. */
#include <inttypes.h>
#include <string.h>

#include "analysis/findings/findings.h"
#include "analysis/gpu_facts.h"
#include "analysis/job_facts.h"
#include "base/clock.h"
#include "cli/commands/show/show.h"
#include "model/gpu_use.h"
#include "render/gpu_words.h"
#include "render/plot.h"

enum {
    GAUGE_WIDTH = 24,
    GAUGE_TEXT_WIDTH = 24,
};

#define APPEND(line, ...) text_append(line, SHOW_LINE_ROOM, __VA_ARGS__)

static void print_title(const struct terminal *terminal, const struct job *job)
{
    char line[SHOW_LINE_ROOM] = "";
    APPEND(line, "Job %s", job->job_id);
    if (job->attempt > 1)
        APPEND(line, ", attempt %" PRId64, job->attempt);
    show_append_part(line, "step ", job->step);
    if (job->name[0] && strcmp(job->name, job->job_id) != 0)
        APPEND(line, ": %s", job->name);
    show_print_heading(terminal, "", line);
}

static void describe_state(const struct job *job, char *line)
{
    show_append_part(line, "", job->state ? job_state_names[job->state] : "unknown");
    /* While nothing changes, a monitor writes only its heartbeat. */
    int64_t age_ms = is_known(job->started_ms)
                         ? clock_realtime_ms() - add_known(job->started_ms, job->wall_ms)
                         : UNKNOWN;
    if (job->state == STATE_RUNNING && age_ms >= 2 * SECOND_MS)
        APPEND(line, ", last recorded %s ago", format_duration(age_ms).text);
    if (job->state == STATE_ENDED && !is_known(job->exit_status))
        APPEND(line, ", exit status unknown");
    else if (job->exit_status > 0)
        APPEND(line, ", exit status %" PRId64, job->exit_status);
    if (job->exit_status > 128 && job->exit_status < 128 + 32)
        APPEND(line, " (%s)", strsignal((int)job->exit_status - 128));
}

static void describe_sources(const struct job *job, char *line)
{
    if (job->memory_source && job->memory_source == job->cpu_source) {
        show_append_part(line, "", figure_source_names[job->memory_source]);
        return;
    }
    if (job->memory_source)
        show_append_part(line, "memory from ", figure_source_names[job->memory_source]);
    if (job->cpu_source)
        show_append_part(line, "CPU from ", figure_source_names[job->cpu_source]);
}

/* A row's host is that of its earliest monitor, which tells its place only if nothing disagrees. */
static bool is_first_node(const struct shown_job *shown)
{
    const struct job *job = &shown->detail.job;
    const struct part_list *parts = &shown->detail.parts;
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].kind == PART_NODE && strverscmp(parts->items[i].name, job->host) < 0)
            return false;
    }
    return !shown->is_one_node && !job->watched;
}

static void print_facts(const struct terminal *terminal, const struct shown_job *shown)
{
    const struct job *job = &shown->detail.job;
    char line[SHOW_LINE_ROOM] = "";
    describe_state(job, line);
    show_print_field(terminal, "State", line);
    if (is_known(job->started_ms))
        APPEND(line, "%s", format_local_instant(job->started_ms, "%Y-%m-%d %H:%M:%S %Z").text);
    show_append_part(line, "by ", job->user);
    show_print_field(terminal, is_known(job->started_ms) ? "Started" : "Run", line);
    show_append_part(line, "", job->host);
    if (job->nodes > 1)
        APPEND(line, "%s%" PRId64 " nodes",
               !*line                 ? ""
               : is_first_node(shown) ? ", the first of "
                                      : ", one of ",
               job->nodes);
    show_append_part(line, "cluster ", job->cluster);
    show_append_part(line, "under ", job->scheduler);
    show_print_field(terminal, "Where", line);
    append_gpu_grant(job, line, sizeof line);
    show_print_field(terminal, "GPU model", line);
    show_append_part(line, "account ", job->account);
    show_append_part(line, "partition ", job->partition);
    show_append_part(line, "QOS ", job->qos);
    if (is_known(job->queue_wait_ms))
        show_append_part(line, "waited ", format_duration(job->queue_wait_ms).text);
    show_print_field(terminal, "Queue", line);
    show_append_part(line, "", job->workflow);
    show_append_part(line, "cycle ", job->cycle);
    show_print_field(terminal, "Workflow", line);
    for (struct tag tag = {0}; tags_next(&job->tags, &tag);)
        APPEND(line, "%s%s=%s", *line ? ", " : "", tag.key, tag.value);
    show_print_field(terminal, "Tags", line);
    describe_sources(job, line);
    show_print_field(terminal, "Source", line);
}

static void print_gauge(const struct terminal *terminal, const char *label, const char *text,
                        double share, bool is_a_ceiling)
{
    printf("%-*s %s", SHOW_LABEL_WIDTH, label, text);
    if (!isnan(share)) {
        size_t used = SHOW_LABEL_WIDTH + 1 + GAUGE_TEXT_WIDTH + sizeof " 1000%";
        size_t width = MIN(MAX(terminal->width, used) - used, GAUGE_WIDTH);
        const char *style = is_a_ceiling && share >= 0.9 ? STYLE_RED : STYLE_CYAN;
        printf("%*s %s%s%s %4s", width ? MAX(GAUGE_TEXT_WIDTH - (int)strlen(text), 0) : 0, "",
               terminal_style(terminal, style), plot_gauge(terminal, share, width).text,
               terminal_style(terminal, STYLE_RESET), format_percent(share).text);
    }
    putchar('\n');
}

static struct label format_cpus(double cpus)
{
    return format_cell(CELL_REAL, (union cell){.real = cpus});
}

static void print_against_limit(const struct terminal *terminal, const char *label,
                                enum cell_type type, int64_t used, int64_t limit)
{
    char text[100] = "unknown";
    if (is_known(used))
        TEXT_COPY(text, format_cell(type, (union cell){.integer = used}).text);
    if (limit > 0)
        text_append(text, sizeof text, is_known(used) ? " of %s" : "; the limit was %s",
                    format_cell(type, (union cell){.integer = limit}).text);
    print_gauge(terminal, label, text,
                is_known(used) && limit > 0 ? (double)used / (double)limit : NAN, true);
}

static void print_cpu_use(const struct terminal *terminal, const struct job *job)
{
    int64_t cpu_ms = job->totals[METRIC_CPU];
    char text[100] = "unknown";
    if (is_known(cpu_ms) && job->wall_ms > 0) {
        TEXT_COPY(text, format_cpus((double)cpu_ms / (double)job->wall_ms).text);
        if (job->cpus > 0)
            text_append(text, sizeof text, " of %s", format_cpus(job->cpus).text);
        text_append(text, sizeof text, " on average");
    } else if (job->cpus > 0) {
        text_append(text, sizeof text, "; it had %s", format_cpus(job->cpus).text);
    }
    print_gauge(terminal, "CPUs", text, job_cpu_efficiency(job), false);
}

static void print_gpu_use(const struct terminal *terminal, const struct job *job)
{
    if (job->gpus <= 0)
        return;
    char text[100];
    double busy = job_utilisation_of(job, 1);
    if (!isnan(busy))
        TEXT_FORMAT(text, "%s of %" PRId64 " on average", format_cpus(busy).text, job->gpus);
    else if (is_known(job->gpu_peak_percent))
        TEXT_FORMAT(text, "mean unknown; it had %" PRId64 ", which peaked at %" PRId64 "%%",
                    job->gpus, job->gpu_peak_percent);
    else
        TEXT_FORMAT(text, "unknown; it had %" PRId64, job->gpus);
    print_gauge(terminal, "GPUs", text, job_get(job, COLUMN_gpu_efficiency).real, false);
    print_against_limit(terminal, "GPU memory", CELL_BYTES, job->totals[METRIC_GPU_MEMORY],
                        job->gpu_memory_limit_bytes);
}

static void append_figure(char *line, const char *words, enum cell_type type, int64_t value)
{
    if (value > 0)
        APPEND(line, "%s%s %s", *line ? ", " : "", words,
               format_cell(type, (union cell){.integer = value}).text);
}

/* The recorded peaks or totals that have no line of their own, and are not zero. */
static void describe_other_figures(const struct job *job, enum metric_fold fold, char *line)
{
    static const bool has_own_line[METRIC_RECORDED_COUNT] = {
        [METRIC_RSS] = true,        [METRIC_CPU] = true,         [METRIC_CPU_USER] = true,
        [METRIC_CPU_SYSTEM] = true, [METRIC_GPU_MEMORY] = true,  [METRIC_GPU_BUSY] = true,
        [METRIC_GPU_ENERGY] = true, [METRIC_NODE_ENERGY] = true,
    };
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++) {
        const struct column *column = job_column(column_of_metric(metric));
        if (metrics[metric].fold == fold && !has_own_line[metric])
            append_figure(line, format_header(column->header).text, column->type,
                          job->totals[metric]);
    }
}

static void print_use(const struct terminal *terminal, const struct job_detail *detail)
{
    const struct job *job = &detail->job;
    char line[SHOW_LINE_ROOM] = "";
    putchar('\n');
    print_against_limit(terminal, "Memory", CELL_BYTES, job->max_rss_bytes,
                        job->memory_limit_bytes);
    print_cpu_use(terminal, job);
    print_gpu_use(terminal, job);
    print_against_limit(terminal, "Wall time", CELL_DURATION_MS, job->wall_ms, job->time_limit_ms);
    if (is_known(job->totals[METRIC_CPU]))
        APPEND(line, "%s", format_duration(job->totals[METRIC_CPU]).text);
    if (*line && is_known(job->totals[METRIC_CPU_USER]) && is_known(job->totals[METRIC_CPU_SYSTEM]))
        APPEND(line, " (user %s, system %s)", format_duration(job->totals[METRIC_CPU_USER]).text,
               format_duration(job->totals[METRIC_CPU_SYSTEM]).text);
    show_print_field(terminal, "CPU time", line);
    append_energy(job, line, sizeof line);
    show_print_field(terminal, "Energy", line);
    if (job->state == STATE_RUNNING && is_known(detail->rss_bytes))
        APPEND(line, "%s of memory", format_bytes(detail->rss_bytes).text);
    if (job->state == STATE_RUNNING && !isnan(detail->cpu_rate))
        APPEND(line, "%s%s CPUs", *line ? ", " : "", format_cpus(detail->cpu_rate).text);
    show_print_field(terminal, "Now", line);
    append_figure(line, "memory with cache", CELL_BYTES, job->kernel_peak_bytes);
    describe_other_figures(job, FOLD_PEAK, line);
    show_print_field(terminal, "Peaks", line);
    describe_other_figures(job, FOLD_TOTAL, line);
    show_print_field(terminal, "Totals", line);
}

static void describe_coverage(const struct shown_job *shown, char *line)
{
    const struct job *job = &shown->detail.job;
    bool is_short =
        job->monitored_ms >= 0 && !job_was_monitored_throughout(job) && !shown->is_one_node;
    bool misses_nodes = job_misses_nodes(job) && job->nodes_seen > 0 && !shown->is_one_node;
    if (job->scope == SCOPE_SHARED)
        APPEND(line, "The cgroup is shared, so these figures include others' use. ");
    if (job->scope == SCOPE_PARTIAL && (is_short || misses_nodes || job->state == STATE_LOST))
        APPEND(line, "These figures are partial, so the job may have used more. ");
    else if (job->scope == SCOPE_PARTIAL)
        APPEND(line, "These figures are partial: they may miss steps or processes of the job. ");
    if (is_short)
        APPEND(line, "%s was monitored for only %s of its %s. ",
               job->nodes_seen > 1 ? "One node" : "It", format_duration(job->monitored_ms).text,
               format_duration(job->wall_ms).text);
    if (job_was_measured_as_tree(job))
        APPEND(line, TREE_NOTE " ");
    if (job->step[0])
        APPEND(line, "This is one step, not the whole job. ");
    if (shown->is_one_node)
        APPEND(line, "This is one node, not the whole job. ");
    if (misses_nodes)
        APPEND(line, "Only %" PRId64 " of its %" PRId64 " nodes %s measured. ", job->nodes_seen,
               job->nodes, job->nodes_seen == 1 ? "was" : "were");
    if (job->nodes_seen > 1)
        APPEND(line, "Memory is the highest node's, and CPU time the sum over nodes. ");
}

static bool has_series_of(const struct series *series, enum metric metric)
{
    for (size_t i = 0; i < series->count; i++) {
        if (sample_has(&series->points[i].sample, metric))
            return true;
    }
    return false;
}

static void describe_gpu_coverage(const struct job_detail *detail, char *line)
{
    const struct job *job = &detail->job;
    struct gpu_use use = gpu_use_of(&detail->parts);
    if (use.has_shared)
        APPEND(line, "A GPU was shared, so its figures are those of this job's processes. ");
    if (use.listed && !is_known(job->totals[METRIC_GPU_BUSY]))
        APPEND(line, "The GPUs' use was not measured for all of them throughout. ");
    if (job_gpu_memory_is_a_floor(job))
        APPEND(line, "GPU memory is the scheduler's total shared out evenly, so one GPU may have "
                     "held more. ");
    if (is_known(job->totals[METRIC_NODE_ENERGY]) &&
        !has_series_of(&detail->series, METRIC_NODE_ENERGY))
        APPEND(line, "Node energy is the scheduler's figure, which includes any other job on the "
                     "node. ");
}

static void print_caveats(const struct terminal *terminal, const struct shown_job *shown)
{
    const struct job *job = &shown->detail.job;
    char line[SHOW_LINE_ROOM] = "";
    int64_t polled_bytes = job_polled_peak_if_far_below(job);
    if (is_known(polled_bytes))
        APPEND(line,
               "The peak of %s is an estimate from the kernel's counters: it came between two "
               "polls, which saw %s at most. ",
               format_bytes(job->max_rss_bytes).text, format_bytes(polled_bytes).text);
    int64_t possible_bytes = job_possible_peak_if_far_above(job);
    if (is_known(possible_bytes))
        APPEND(line,
               "It may have held up to %s: between two polls it filled pages and freed them lazily "
               "(MADV_FREE), and no counter says how many at once. ",
               format_bytes(possible_bytes).text);
    if (sources[job->memory_source].memory_meaning && is_known(job->max_rss_bytes))
        APPEND(line, "%s ", sources[job->memory_source].memory_meaning);
    describe_coverage(shown, line);
    describe_gpu_coverage(&shown->detail, line);
    if (*line)
        line[strlen(line) - 1] = '\0';
    show_print_field(terminal, "Note", line);
}

static void print_findings(const struct terminal *terminal, const struct job *job,
                           const struct findings *findings)
{
    const char *remark = findings_remark(job, findings);
    if (remark) {
        putchar('\n');
        terminal_print_wrapped(terminal, "", remark, stdout);
    }
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        char title[80];
        TEXT_FORMAT(title, "Finding: %s", finding->title);
        putchar('\n');
        show_print_heading(terminal, finding->is_failure ? STYLE_RED : STYLE_YELLOW, title);
        terminal_print_wrapped(terminal, "  ", finding->evidence, stdout);
        terminal_print_wrapped(terminal, terminal->is_utf8 ? "  → " : "  > ", finding->remedy,
                               stdout);
    }
}

/* Its lines are neither wrapped nor cut: they may be a table, or a stack trace. */
static void print_lines(const struct terminal *terminal, const char *heading, const char *text)
{
    enum {
        PIECE_BYTES = 1024
    };
    struct span line;
    struct span field;
    if (!text || !*text)
        return;
    putchar('\n');
    show_print_heading(terminal, "", heading);
    for (struct span rest = span_trim(span_of(text)); span_split(&rest, '\n', &line);) {
        line.length -= line.length && line.start[line.length - 1] == '\r';
        for (const char *gap = line.length ? "  " : ""; span_split(&line, '\t', &field);
             gap = "    ") {
            fputs(gap, stdout);
            while (field.length) {
                char escaped[4 * PIECE_BYTES + 1];
                span_copy(escaped, PIECE_BYTES, field);
                struct span piece = {field.start, strlen(escaped)};
                fputs(terminal_escape(terminal, escaped, sizeof escaped, piece), stdout);
                field = (struct span){field.start + piece.length, field.length - piece.length};
            }
        }
        putchar('\n');
    }
}

int show_print_text(const struct shown_job *shown, const struct findings *findings,
                    struct error *error)
{
    const struct job_detail *detail = &shown->detail;
    struct terminal terminal = terminal_of(stdout);
    AUTO_SHOWN_PARTS struct shown_parts parts = {0};
    int result = shown_parts_make(&parts, detail, error);
    if (result < 0)
        return result;
    print_title(&terminal, &detail->job);
    print_facts(&terminal, shown);
    show_print_field(&terminal, "Program", parts.tables[PART_PROGRAM].only_program);
    print_use(&terminal, detail);
    print_caveats(&terminal, shown);
    if ((result = show_print_parts(&terminal, &parts, error)) < 0 ||
        (result = show_print_charts(&terminal, detail, &parts, error)) < 0)
        return result;
    print_findings(&terminal, &detail->job, findings);
    print_lines(&terminal, "At the latest stall", detail->snapshot);
    print_lines(&terminal, "The monitor's messages", detail->log);
    return 0;
}
