/* The text of a summary, a function for each of its lines. */
#include "cli/summary.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>

#include "analysis/findings/findings.h"
#include "render/gpu_words.h"
#include "render/parts/sum.h"

enum {
    LINE_SIZE = 1024,
    /* A smaller difference between two peaks may be just the program's code. */
    NOTABLE_GAP_BYTES = 16 * MIB,
    MOST_PROGRAMS = 3,
};

#define LEAST_PROGRAM_SHARE 0.05

PRINTF_LIKE(3) static void add_line(char *text, const char *label, const char *format, ...)
{
    char line[PATH_MAX], printable[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_append(text, SUMMARY_TEXT_SIZE, "%-10s%s\n", label,
                text_printable(printable, sizeof printable, line));
}

static void add_command_ending(char *text, const struct job *job, const struct child_exit *child)
{
    char ending[LINE_SIZE] = "succeeded";
    int status = child->wait_status;
    if (WIFSIGNALED(status))
        TEXT_FORMAT(ending, "ended by signal %d (%s%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)), WCOREDUMP(status) ? ", core dumped" : "");
    else if (WEXITSTATUS(status) != 0)
        TEXT_FORMAT(ending, "failed with status %d", WEXITSTATUS(status));
    add_line(text, "jobmon:", "%.200s %s after %s", job->name, ending,
             format_duration(child->wall_ms).text);
}

static const char *ending_of(enum job_state state)
{
    switch (state) {
    case STATE_SUCCEEDED:
        return "succeeded after";
    case STATE_FAILED:
        return "failed after";
    case STATE_OOM:
        return "ran out of memory after";
    case STATE_TIMEOUT:
        return "timed out after";
    case STATE_CANCELLED:
        return "was cancelled after";
    case STATE_ENDED:
        return "ended after";
    default:
        return "ran for at least";
    }
}

static void add_job_ending(char *text, const struct job *job)
{
    char line[LINE_SIZE];
    TEXT_FORMAT(line, "%.200s ", job->name[0] ? job->name : job->job_id);
    if (job->state == STATE_FAILED && job->exit_status > 0)
        text_append(line, sizeof line, "failed with status %" PRId64 " after", job->exit_status);
    else
        text_append(line, sizeof line, "%s", ending_of(job->state));
    text_append(line, sizeof line, " %s",
                is_known(job->wall_ms) ? format_duration(job->wall_ms).text : "an unknown time");
    if (is_known(job->wall_ms) && job->time_limit_ms > 0)
        text_append(line, sizeof line, ", %s of the limit of %s",
                    format_percent((double)job->wall_ms / (double)job->time_limit_ms).text,
                    format_duration(job->time_limit_ms).text);
    add_line(text, "jobmon:", "%s", line);
}

static bool is_well_above(int64_t bytes, int64_t other_bytes)
{
    return bytes > NOTABLE_GAP_BYTES && bytes - bytes / 8 - NOTABLE_GAP_BYTES > other_bytes;
}

static void add_memory(char *text, const struct job *job, const struct child_exit *child)
{
    char line[LINE_SIZE] = "not measured";
    int64_t peak_bytes = job->max_rss_bytes;
    if (is_known(peak_bytes))
        TEXT_FORMAT(line, "%s at the peak", format_bytes(peak_bytes).text);
    int64_t polled_bytes = job->totals[METRIC_RSS];
    if ((child || is_known(polled_bytes)) && is_well_above(peak_bytes, polled_bytes))
        text_append(line, sizeof line, " (an estimate: it fell between two polls)");
    if (!isnan(job_memory_efficiency(job)))
        text_append(line, sizeof line, ", %s of the limit of %s",
                    format_percent(job_memory_efficiency(job)).text,
                    format_bytes(job->memory_limit_bytes).text);
    if (job->totals[METRIC_SWAP] > 0)
        text_append(line, sizeof line, ", %s in swap", format_bytes(job->totals[METRIC_SWAP]).text);
    add_line(text, "  memory", "%s", line);

    if (!child || !child->has_usage)
        return;
    int64_t largest_bytes = child->largest.ru_maxrss * KIB;
    if (!is_known(peak_bytes) || is_well_above(largest_bytes, peak_bytes))
        add_line(text, "", "the largest process reached %s, mapped files included",
                 format_bytes(largest_bytes).text);
}

static void add_cpu(char *text, const struct job *job)
{
    int64_t cpu_ms = job->totals[METRIC_CPU];
    char line[LINE_SIZE] = "not measured";
    if (is_known(cpu_ms))
        TEXT_COPY(line, format_duration(cpu_ms).text);
    if (is_known(job->totals[METRIC_CPU_USER]) && is_known(job->totals[METRIC_CPU_SYSTEM]))
        text_append(line, sizeof line, " (user %s, system %s)",
                    format_duration(job->totals[METRIC_CPU_USER]).text,
                    format_duration(job->totals[METRIC_CPU_SYSTEM]).text);
    if (is_known(cpu_ms) && job->wall_ms > 0) {
        text_append(line, sizeof line, ", %.2f", (double)cpu_ms / (double)job->wall_ms);
        if (job->cpus > 0)
            text_append(line, sizeof line, " of %g", job->cpus);
        text_append(line, sizeof line, " %s busy", job->cpus == 1 ? "CPU" : "CPUs");
    }
    add_line(text, "  CPU", "%s", line);
}

static void add_gpus(char *text, const struct job *job)
{
    if (job->gpus <= 0)
        return;
    char line[LINE_SIZE];
    int64_t busy_ms = job->totals[METRIC_GPU_BUSY];
    if (is_known(busy_ms) && job->wall_ms > 0)
        TEXT_FORMAT(line, "%.2f of %" PRId64 " %s busy", (double)busy_ms / (double)job->wall_ms,
                    job->gpus, job->gpus == 1 ? "GPU" : "GPUs");
    else
        TEXT_FORMAT(line, "use not measured; it had %" PRId64, job->gpus);
    if (is_known(job->totals[METRIC_GPU_MEMORY]))
        text_append(line, sizeof line, ", at most %s",
                    format_bytes(job->totals[METRIC_GPU_MEMORY]).text);
    if (is_known(job->totals[METRIC_GPU_MEMORY]) && job->gpu_memory_limit_bytes > 0)
        text_append(line, sizeof line, " of %s", format_bytes(job->gpu_memory_limit_bytes).text);
    if (job->gpu_model[0])
        text_append(line, sizeof line, " (%s)", job->gpu_model);
    add_line(text, "  GPU", "%s", line);
}

static void add_energy(char *text, const struct job *job)
{
    char line[LINE_SIZE] = "";
    append_energy(job, line, sizeof line);
    if (line[0])
        add_line(text, "  energy", "%s", line);
}

static void add_disk(char *text, const struct job *job)
{
    const int64_t *totals = job->totals;
    if (totals[METRIC_IO_READ] <= 0 && totals[METRIC_IO_WRITE] <= 0)
        return;
    char faults[64] = "";
    if (totals[METRIC_MAJOR_FAULTS] > 0)
        TEXT_FORMAT(faults, ", %" PRId64 " major %s", totals[METRIC_MAJOR_FAULTS],
                    totals[METRIC_MAJOR_FAULTS] == 1 ? "fault" : "faults");
    add_line(text, "  disk", "%s read, %s written%s", format_bytes(totals[METRIC_IO_READ]).text,
             format_bytes(totals[METRIC_IO_WRITE]).text, faults);
}

static void add_programs(char *text, const struct summary *summary)
{
    AUTO_PART_SUMS struct part_sums sums = {0};
    if (!summary->parts || parts_sum(summary->parts, PART_PROGRAM, &sums) < 0 || !sums.count)
        return;
    part_sums_sort(&sums, summary->job);
    /* If what no look caught outweighs them all, the largest is not known. */
    if (part_weight(&sums.items[sums.count - 1].part, summary->job) >
        part_weight(&sums.items[0].part, summary->job))
        return;
    for (size_t i = 0; i < MIN(sums.count, (size_t)MOST_PROGRAMS); i++) {
        const struct part *program = &sums.items[i].part;
        if (part_is_other(program) || part_weight(program, summary->job) < LEAST_PROGRAM_SHARE)
            return;
        char figures[LINE_SIZE] = "";
        if (is_known(program->max_rss_bytes.integer))
            TEXT_COPY(figures, format_bytes(program->max_rss_bytes.integer).text);
        if (is_known(program->cpu_time_ms.integer))
            text_append(figures, sizeof figures, "%s%s of CPU time", figures[0] ? ", " : "",
                        format_duration(program->cpu_time_ms.integer).text);
        add_line(text, i ? "" : "  largest", "%.100s: %s", program->name, figures);
    }
}

static void add_scope(char *text, const struct summary *summary)
{
    const struct job *job = summary->job;
    if (job->scope == SCOPE_SHARED)
        add_line(text, "  scope", "a shared cgroup: these figures include other processes");
    else if (job->scope == SCOPE_PARTIAL && !summary->child && job_misses_nodes(job))
        add_line(text, "  scope",
                 "partial: these figures are from %" PRId64 " of %" PRId64 " nodes",
                 job->nodes_seen, job->nodes);
    else if (job->scope == SCOPE_PARTIAL)
        add_line(text, "  scope", "partial: the %s may have used more than this",
                 summary->child ? "command" : "job");
}

static void add_findings(char *text, const struct summary *summary,
                         const struct finding_settings *settings)
{
    struct findings findings;
    findings_of_job(summary->job, summary->series, summary->parts, settings, &findings);
    for (size_t i = 0; i < findings.count; i++) {
        add_line(text, "  finding", "%s", findings.items[i].evidence);
        add_line(text, "", "%s", findings.items[i].remedy);
    }
}

static void add_show_hint(char *text, const char *dir)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@";
    const char *quote = dir[strspn(dir, plain)] ? "'" : "";
    char word[PATH_MAX] = "";
    struct span rest = span_of(dir);
    for (struct span part; span_split(&rest, '\'', &part);)
        text_append(word, sizeof word, "%.*s%s", (int)part.length, part.start,
                    rest.start ? "'\\''" : "");
    add_line(text, "  more", "jobmon show %s%s%s", quote, word, quote);
}

void summary_format(const struct summary *summary, const struct finding_settings *settings,
                    char text[SUMMARY_TEXT_SIZE])
{
    const struct job *job = summary->job;
    text[0] = '\0';
    if (summary->child)
        add_command_ending(text, job, summary->child);
    else
        add_job_ending(text, job);
    add_memory(text, job, summary->child);
    add_cpu(text, job);
    add_gpus(text, job);
    add_energy(text, job);
    add_disk(text, job);
    add_programs(text, summary);
    add_scope(text, summary);
    add_findings(text, summary, settings);
    if (summary->show_operand[0])
        add_show_hint(text, summary->show_operand);
}
