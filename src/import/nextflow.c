/* Imports a Nextflow trace, in raw units or in those for people. See its TraceRecord.groovy. */
#include <inttypes.h>
#include <string.h>

#include "import/entry.h"
#include "import/readers.h"

enum text {
    TASK_ID,
    HASH,
    NATIVE_ID,
    PROCESS,
    TAG,
    NAME,
    QUEUE,
    HOSTNAME,
};

enum number {
    STATUS,
    EXIT,
    ATTEMPT,
    SUBMIT,
    START,
    COMPLETE,
    DURATION,
    REALTIME,
    CPU_THOUSANDTHS,
    PEAK_RSS,
    CPUS,
    MEMORY,
    TIME,
    READ_BYTES,
    WRITE_BYTES,
};

static const struct {
    const char *name;
    enum job_state state; /* unknown for a task that has not started */
    bool is_repeat;
} statuses[] = {
    {"COMPLETED", STATE_SUCCEEDED},
    {"CACHED", STATE_SUCCEEDED, true},
    {"FAILED", STATE_FAILED},
    {"ABORTED", STATE_CANCELLED},
    {"RUNNING", STATE_RUNNING},
    {"SUBMITTED"},
    {"NEW"},
};

static int read_status(const struct table_cell *cell)
{
    for (size_t i = 0; i < ARRAY_LENGTH(statuses); i++) {
        if (span_equals_ignoring_case(cell->text, statuses[i].name))
            return cell_store(cell, 0, (int64_t)i);
    }
    return -EINVAL;
}

/* Raw traces have Java's highest integer for a task that left no status. */
static int read_exit(const struct table_cell *cell)
{
    int64_t status = 0;
    int result = parse_whole(cell->text, INT32_MAX, &status);
    return result == 0 && status == INT32_MAX ? 0 : cell_store(cell, result, status);
}

/* Milliseconds, or such as 1h 2m 3s. */
static int read_duration(const struct table_cell *cell)
{
    const int64_t highest_ms = HIGHEST_COUNT * SECOND_MS;
    int64_t duration_ms = 0;
    int result = cell->text.start[cell->text.length - 1] <= '9'
                     ? parse_whole(cell->text, highest_ms, &duration_ms)
                     : parse_duration_ms(cell->text, &duration_ms);
    return cell_store(cell, duration_ms > highest_ms ? -ERANGE : result, duration_ms);
}

static int read_percent(const struct table_cell *cell)
{
    struct span text = cell->text;
    int64_t thousandths = 0;
    text.length -= text.start[text.length - 1] == '%';
    int result = parse_scaled(span_trim(text), 10, &thousandths);
    return cell_store(cell, result, thousandths);
}

static const struct cell_kind status_kind = {read_status, "one of Nextflow's states"};
static const struct cell_kind exit_kind = {read_exit, "an exit status"};
static const struct cell_kind duration_kind = {read_duration, "a duration such as 1m 2s"};
static const struct cell_kind percent_kind = {read_percent, "a percentage"};

static const struct table_column columns[] = {
    {"name", &text_kind, NAME, HOLDS_PUNCTUATION, .is_key = true},
    {"process", &text_kind, PROCESS, .is_key = true},
    {"task_id", &text_kind, TASK_ID, .is_key = true},
    {"hash", &text_kind, HASH},
    {"native_id", &text_kind, NATIVE_ID},
    {"tag", &text_kind, TAG, HOLDS_PUNCTUATION},
    {"queue", &text_kind, QUEUE},
    {"hostname", &text_kind, HOSTNAME},
    {"status", &status_kind, STATUS},
    {"exit", &exit_kind, EXIT},
    {"attempt", &count_kind, ATTEMPT},
    {"submit", &instant_kind, SUBMIT},
    {"start", &instant_kind, START},
    {"complete", &instant_kind, COMPLETE},
    {"duration", &duration_kind, DURATION},
    {"realtime", &duration_kind, REALTIME},
    {"%cpu", &percent_kind, CPU_THOUSANDTHS},
    {"peak_rss", &bytes_kind, PEAK_RSS},
    {"cpus", &count_kind, CPUS},
    {"memory", &bytes_kind, MEMORY},
    {"time", &duration_kind, TIME},
    {"read_bytes", &total_bytes_kind, READ_BYTES},
    {"write_bytes", &total_bytes_kind, WRITE_BYTES},
    {"script", .content = HOLDS_ANYTHING},
    {"env", .content = HOLDS_ANYTHING},
    {0},
};

/* A trace does not name its run. Its first task stands for it, wherever the file is moved. */
static void name_run(const struct entry *entry, struct label *run)
{
    uint64_t hash = hash_bytes(HASH_START, entry->numbers, sizeof entry->numbers);
    for (size_t i = 0; i < ENTRY_TEXTS; i++)
        hash = hash_bytes(hash, entry->texts[i].start, entry->texts[i].length);
    TEXT_FORMAT(run->text, "%012" PRIx64, hash >> 16);
}

/* "ALIGN (s1)" is the task of the process ALIGN that has the tag s1. */
static void fill_names(const struct entry *entry, struct job *job)
{
    struct span process = {"", 0};
    struct span tag = entry->texts[NAME];
    span_split(&tag, ' ', &process);
    bool has_tag = tag.length > 2 && tag.start[0] == '(' && tag.start[tag.length - 1] == ')';
    tag = has_tag ? (struct span){tag.start + 1, tag.length - 2} : entry->texts[TAG];
    if (entry->texts[TAG].length)
        tag = entry->texts[TAG];
    span_copy(job->name, sizeof job->name,
              entry->texts[PROCESS].length ? entry->texts[PROCESS] : process);
    TEXT_COPY(job->family, job->name);
    if (tag.length)
        tags_set(&job->tags, span_of("tag"), tag, NULL);
    ENTRY_COPY(job->partition, entry, QUEUE);
    ENTRY_COPY(job->host, entry, HOSTNAME);
}

static void fill_ids(const struct entry *entry, struct job *job)
{
    struct label *run = entry->state;
    if (!run->text[0])
        name_run(entry, run);
    TEXT_COPY(job->workflow_run, run->text);
    ENTRY_COPY(job->job_id, entry, entry->texts[NATIVE_ID].length ? NATIVE_ID : HASH);
    if (!job->job_id[0] && (entry->texts[NAME].length || entry->texts[PROCESS].length))
        TEXT_FORMAT(job->job_id, "%s/%" PRId64, run->text, entry->line);
    job->attempt = entry->numbers[ATTEMPT];
}

static void fill_times(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    int64_t end_ms = numbers[COMPLETE];
    if (!is_known(end_ms) && is_known(numbers[SUBMIT]) && is_known(numbers[DURATION]))
        end_ms = numbers[SUBMIT] + numbers[DURATION];
    job->wall_ms = is_known(numbers[REALTIME]) ? numbers[REALTIME]
                                               : entry_time_between(entry, numbers[START], end_ms);
    job->started_ms = numbers[START];
    /* The time limit also covers the copying of inputs and outputs. */
    if (is_known(numbers[START]) && end_ms >= numbers[START])
        job->limited_span_ms = end_ms - numbers[START];
    job_take_submission(job, numbers[SUBMIT]);
    if (is_known(job->started_ms))
        return;
    bool counts_back = is_known(end_ms) && is_known(job->wall_ms) && end_ms >= job->wall_ms;
    job->started_ms = MAX(counts_back ? end_ms - job->wall_ms : UNKNOWN, numbers[SUBMIT]);
    job_mark_inferred(job, COLUMN_started);
}

/*
 * A trace does not say why a task was killed. Nextflow has Slurm signal it 30 s before its limit,
 * which Slurm may do a minute early. Any other SIGKILL is taken for a lack of memory.
 */
static enum job_state cause_of_failure(const struct job *job)
{
    bool was_killed = !is_known(job->exit_status) || job->exit_status > 128;
    if (was_killed && job->time_limit_ms > 0 &&
        MAX(job->wall_ms, job->limited_span_ms) >=
            job->time_limit_ms - MIN(job->time_limit_ms / 4, 90 * SECOND_MS))
        return STATE_TIMEOUT;
    return job->exit_status == 128 + 9 ? STATE_OOM : STATE_FAILED;
}

static bool make_job(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    bool has_status = is_known(numbers[STATUS]);
    job->state = has_status ? statuses[numbers[STATUS]].state : STATE_UNKNOWN;
    bool has_run = is_known(numbers[START]) || numbers[REALTIME] > 0;
    if (has_status && (!job->state || (job->state == STATE_CANCELLED && !has_run)))
        return false;
    fill_ids(entry, job);
    /* The run that it repeats has the better claim to it. */
    if (has_status && statuses[numbers[STATUS]].is_repeat)
        job_mark_inferred(job, COLUMN_workflow_run);
    fill_names(entry, job);
    fill_times(entry, job);
    job->cpus = numbers[CPUS] > 0 ? (double)numbers[CPUS] : NAN;
    job->memory_limit_bytes = numbers[MEMORY] > 0 ? numbers[MEMORY] : UNKNOWN;
    job->time_limit_ms = numbers[TIME] > 0 ? numbers[TIME] : UNKNOWN;
    job->exit_status = numbers[EXIT];
    if (!has_status && is_known(job->exit_status))
        job->state = job->exit_status ? STATE_FAILED : STATE_SUCCEEDED;
    if (job->state == STATE_FAILED)
        job->state = cause_of_failure(job);
    job->max_rss_bytes = numbers[PEAK_RSS];
    double cpu_ms = (double)numbers[CPU_THOUSANDTHS] * (double)numbers[REALTIME] / 1000;
    if (is_known(numbers[CPU_THOUSANDTHS]) && is_known(numbers[REALTIME]))
        job->totals[METRIC_CPU] = llround(MIN(cpu_ms, (double)HIGHEST_BYTES));
    job->totals[METRIC_IO_READ] = numbers[READ_BYTES];
    job->totals[METRIC_IO_WRITE] = numbers[WRITE_BYTES];
    return true;
}

int nextflow_read(struct input *input, struct error *error)
{
    static const struct entry_format format = {
        {columns, "give the file that `nextflow run -with-trace` writes"},
        SOURCE_NEXTFLOW,
        "%cpu",
        make_job,
    };
    struct entry_reader reader;
    entry_reader_init(&reader, &format, input, &(struct label){""});
    return entry_read_table(&reader, error);
}
