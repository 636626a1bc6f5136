/* Imports what condor_history prints with -long or -json. An ad describes a job's last run. */
#include <string.h>

#include "import/named.h"
#include "import/readers.h"
#include "sched/job_ad.h"
#include "sched/systems.h"

/* How often the starter reports a job's memory: STARTER_UPDATE_INTERVAL. */
#define UPDATE_INTERVAL_MS (300 * SECOND_MS)

enum number {
    STATUS,
    LAST_STATUS,
    HOLD_CODE,
    LAST_HOLD_CODE,
    EXIT_CODE,
    EXIT_SIGNAL,
    STARTS,
    CLAIMED,
    EXECUTING,
    EXECUTION_TIME,
    COMPLETED,
    VACATED,
    ENTERED_STATUS,
    USER_CPU,
    SYSTEM_CPU,
    RSS,
    ROUNDED_RSS,
    HOSTS,
};

/* See "Job ClassAd Attributes" in HTCondor's manual. */
enum {
    STATUS_RUNNING = 2,
    STATUS_REMOVED = 3,
    STATUS_COMPLETED = 4,
    STATUS_HELD = 5,
    HELD_FOR_MEMORY = 34,
    HELD_FOR_JOB_DURATION = 46,
    HELD_FOR_EXECUTE_DURATION = 47,
};

/* htcondor_read_ad() takes the ids, the names and the request, as it does for the monitor. */
static const struct table_column columns[] = {
    {"ClusterId"},
    {"JobStatus", &count_kind, STATUS},
    {"LastJobStatus", &count_kind, LAST_STATUS},
    {"HoldReasonCode", &count_kind, HOLD_CODE},
    {"LastHoldReasonCode", &count_kind, LAST_HOLD_CODE},
    {"ExitCode", &count_kind, EXIT_CODE},
    {"ExitSignal", &count_kind, EXIT_SIGNAL},
    {"NumJobStarts", &count_kind, STARTS},
    {"JobCurrentStartDate", &instant_kind, CLAIMED},
    {"JobCurrentStartExecutingDate", &instant_kind, EXECUTING},
    {"ActivationExecutionDuration", &seconds_kind, EXECUTION_TIME},
    {"CompletionDate", &instant_kind, COMPLETED},
    {"LastVacateTime", &instant_kind, VACATED},
    {"EnteredCurrentStatus", &instant_kind, ENTERED_STATUS},
    {"RemoteUserCpu", &seconds_kind, USER_CPU},
    {"RemoteSysCpu", &seconds_kind, SYSTEM_CPU},
    {"ResidentSetSize_RAW", &kibibytes_kind, RSS},
    {"ResidentSetSize", &kibibytes_kind, ROUNDED_RSS},
    {"MaxHosts", &count_kind, HOSTS},
    {0},
};

static void fill_times(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    bool limit_counts_transfers = is_known(job->started_ms);
    if (!limit_counts_transfers)
        job->started_ms = MAX(numbers[EXECUTING], numbers[CLAIMED]);
    if (numbers[STATUS] == STATUS_RUNNING)
        return;
    int64_t end_ms = numbers[COMPLETED];
    if (!is_known(end_ms))
        end_ms = numbers[VACATED] >= job->started_ms ? numbers[VACATED] : numbers[ENTERED_STATUS];
    job->wall_ms = entry_time_between(entry, job->started_ms, end_ms);
    /* It may be an earlier run's, or a whole date where the run was cut short. */
    if (!limit_counts_transfers && is_known(numbers[EXECUTION_TIME]) &&
        numbers[EXECUTION_TIME] <= job->wall_ms + SECOND_MS &&
        numbers[EXECUTING] >= numbers[CLAIMED])
        job->wall_ms = numbers[EXECUTION_TIME];
}

static enum job_state state_of_unfinished(const int64_t numbers[], const struct job *job)
{
    int64_t hold = numbers[STATUS] == STATUS_HELD ? numbers[HOLD_CODE]
                   : numbers[LAST_STATUS] == STATUS_HELD
                       ? MAX(numbers[LAST_HOLD_CODE], numbers[HOLD_CODE])
                       : UNKNOWN;
    if (hold == HELD_FOR_MEMORY)
        return STATE_OOM;
    bool is_late = job->time_limit_ms > 0 && job->wall_ms >= job->time_limit_ms;
    return is_late || hold == HELD_FOR_JOB_DURATION || hold == HELD_FOR_EXECUTE_DURATION
               ? STATE_TIMEOUT
               : STATE_CANCELLED;
}

static void fill_outcome(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    bool by_signal =
        span_equals_ignoring_case(job_ad_text(entry->paragraph, "ExitBySignal"), "true");
    if (numbers[STATUS] == STATUS_RUNNING) {
        job->state = STATE_RUNNING;
        return;
    }
    if (by_signal && is_known(numbers[EXIT_SIGNAL]))
        job->exit_status = 128 + numbers[EXIT_SIGNAL];
    if (numbers[STATUS] == STATUS_COMPLETED) {
        job->exit_status = by_signal ? job->exit_status : numbers[EXIT_CODE];
        job->state = job->exit_status == 0                     ? STATE_SUCCEEDED
                     : by_signal || is_known(job->exit_status) ? STATE_FAILED
                                                               : STATE_ENDED;
    } else if (is_known(numbers[STATUS])) {
        job->state = state_of_unfinished(numbers, job);
    }
}

static bool make_job(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    struct span ad = entry->paragraph;
    if (!htcondor_read_ad(ad, job))
        return true; /* to be named, since it has no id */
    if (numbers[STARTS] <= 0 && !is_known(numbers[EXECUTING]) &&
        (numbers[STARTS] == 0 || !is_known(numbers[CLAIMED])) &&
        numbers[STATUS] != STATUS_COMPLETED)
        return false;
    job->attempt = numbers[STARTS];
    if (job->attempt <= 1 && is_known(job->submitted_ms) && numbers[CLAIMED] >= job->submitted_ms)
        job->queue_wait_ms = numbers[CLAIMED] - job->submitted_ms;
    struct span slot = job_ad_text(ad, "LastRemoteHost");
    SPAN_COPY(job->host, span_contains(slot, "@") ? text_after(slot, '@') : slot);
    SPAN_COPY(job->workflow_run, job_ad_text(ad, "DAGManJobId"));
    job->nodes = MAX(numbers[HOSTS], 1);
    fill_times(entry, job);
    fill_outcome(entry, job);
    job_take_cpu_parts(job, numbers[USER_CPU], numbers[SYSTEM_CPU]);
    job->max_rss_bytes = is_known(numbers[RSS]) ? numbers[RSS] : numbers[ROUNDED_RSS];
    job->nodes_seen = 1;
    /* Until the second report, the figure may be from the job's first moments. */
    if (job->nodes > 1 || (job->max_rss_bytes > 0 && job->wall_ms < UPDATE_INTERVAL_MS))
        job->scope = SCOPE_PARTIAL;
    return true;
}

/* The history file itself has a banner after each ad. */
static bool is_separator(struct span line)
{
    return !span_trim(line).length || span_skip_prefix(&line, "***");
}

/* In JSON, an expression is a string of the form /Expr(...)/. */
static void write_attribute(FILE *out, const struct table_format *format, const char *name,
                            json_t *value)
{
    (void)format;
    if (json_is_null(value))
        return;
    named_write_text(out, span_of(name));
    fputs(" = ", out);
    if (json_is_string(value)) {
        struct span text = span_of(json_string_value(value));
        const char *quote =
            span_skip_prefix(&text, "/Expr(") && text_drop_suffix(&text, ")/") ? "" : "\"";
        fputs(quote, out);
        named_write_text(out, text);
        fputs(quote, out);
    } else {
        json_dumpf(value, out, JSON_ENCODE_ANY);
    }
    fputc('\n', out);
}

int htcondor_read(struct input *input, struct error *error)
{
    static const struct entry_format format = {
        {columns, "export the history with: condor_history -long"},
        SOURCE_HTCONDOR,
        "RemoteUserCpu",
        make_job,
    };
    struct entry_reader reader;
    entry_reader_init(&reader, &format, input, NULL);
    return input_is_json(input) ? named_read_json(&reader, write_attribute, error)
                                : named_read_paragraphs(&reader, is_separator, error);
}
