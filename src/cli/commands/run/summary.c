/* The summary of `run`. */
#include "cli/commands/run/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>

#include "analysis/findings/findings.h"
#include "cli/message.h"

enum {
    TEXT_SIZE = 16384,
    LINE_SIZE = 1024,
    /* A smaller difference between two peaks may be just the program's code. */
    NOTABLE_GAP_BYTES = 16 * MIB,
};

PRINTF_LIKE(3) static void add_line(char *text, const char *label, const char *format, ...)
{
    char line[PATH_MAX], printable[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_append(text, TEXT_SIZE, "%-10s%s\n", label,
                text_printable(printable, sizeof printable, line));
}

static void add_ending(char *text, const struct job *job, const struct child_exit *child)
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
    if (is_well_above(peak_bytes, job->totals[METRIC_RSS]))
        text_append(line, sizeof line, " (an estimate: it fell between two polls)");
    if (!isnan(job_memory_efficiency(job)))
        text_append(line, sizeof line, ", %s of the limit of %s",
                    format_percent(job_memory_efficiency(job)).text,
                    format_bytes(job->memory_limit_bytes).text);
    if (job->totals[METRIC_SWAP] > 0)
        text_append(line, sizeof line, ", %s in swap", format_bytes(job->totals[METRIC_SWAP]).text);
    add_line(text, "  memory", "%s", line);

    int64_t largest_bytes = child->largest.ru_maxrss * KIB;
    if (child->has_usage && (!is_known(peak_bytes) || is_well_above(largest_bytes, peak_bytes)))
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

static void add_findings(char *text, const struct monitor_summary *summary,
                         const struct finding_settings *settings)
{
    struct findings findings;
    /* Where the kernel counts no OOM kills, the last memory is the evidence, as it is for `show`.
     */
    struct series_point last = {summary->job.wall_ms};
    sample_set(&last.sample, METRIC_RSS, summary->late_rss_bytes);
    findings_of_job(&summary->job, &(struct series){&last, 1}, NULL, settings, &findings);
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

void run_summary_print(const struct run_result *result, const struct finding_settings *settings)
{
    const struct job *job = &result->summary.job;
    char text[TEXT_SIZE] = "";
    add_ending(text, job, &result->child);
    add_memory(text, job, &result->child);
    add_cpu(text, job);
    add_disk(text, job);
    if (job->scope == SCOPE_SHARED)
        add_line(text, "  scope", "a shared cgroup: these figures include other processes");
    if (job->scope == SCOPE_PARTIAL)
        add_line(text, "  scope", "partial: the command may have used more than this");
    add_findings(text, &result->summary, settings);
    if (result->summary.dir[0])
        add_show_hint(text, result->summary.dir);
    say_text(text);
}
