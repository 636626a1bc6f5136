/* Imports Grid Engine's accounting file, or what `qacct -j` prints of it. See sge_accounting(5). */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "import/attempts.h"
#include "import/named.h"
#include "import/possible.h"
#include "import/readers.h"
#include "sched/gridengine_spool.h"
#include "sched/systems.h"

enum text {
    QUEUE,
    HOST,
    OWNER,
    NAME,
    ACCOUNT,
    PROJECT,
    ENVIRONMENT,
    TASK_OF_JOB,
    CATEGORY,
    COMMAND,
    DELETED_BY,
};

enum number {
    JOB,
    INDEX,
    SUBMIT,
    START,
    END,
    FAILURE,
    EXIT,
    WALL,
    USER_CPU,
    SYSTEM_CPU,
    CPU,
    PROCESS_RSS,
    JOB_RSS,
    ADDRESS_SPACE,
    SLOTS,
};

/* The codes of `failed`. The last two are Univa's. */
enum {
    RESCHEDULED = 25,
    OVER_SOME_LIMIT = 37,
    OVER_H_RT = 44,
    OVER_H_VMEM = 46,
};

enum {
    PARALLEL_JOBS_KEPT = SMALLER_TO_FUZZ(1 << 14, 4)
};

/* A parallel job's further tasks have entries of their own, which come before the job's. */
struct further_tasks {
    uint64_t job_hash, host_hash;
    int64_t cpu_ms;
    bool has_several_hosts;
};

struct state {
    struct attempts attempts;
    struct further_tasks tasks[PARALLEL_JOBS_KEPT];
};

/* qacct prints a local time as ctime() does, or in Univa's releases with the month first. */
static int read_time(const struct table_cell *cell)
{
    static const char *const forms[] = {"%a %b %d %T %Y", "%m/%d/%Y %T"};
    char text[40];
    int result = instant_kind.read(cell);
    for (size_t i = 0; result < 0 && i < ARRAY_LENGTH(forms); i++) {
        struct tm time = {0};
        const char *rest = SPAN_COPY(text, cell->text) ? strptime(text, forms[i], &time) : NULL;
        if (!rest || (*rest && *rest != '.'))
            continue;
        time.tm_isdst = -1;
        int64_t instant_ms = mktime(&time) * SECOND_MS;
        return cell_store(cell, 0, instant_ms > DAY_MS ? instant_ms : UNKNOWN);
    }
    return result;
}

/* qacct puts words after the number. */
static int read_code(const struct table_cell *cell)
{
    int64_t code = 0;
    int result = parse_whole(text_before(cell->text, ' '), HIGHEST_COUNT, &code);
    return cell_store(cell, result, code);
}

/* It is in KiB. The qacct of 8.1.9 takes it for bytes, and so prints 251 MiB as 251.418KB. */
static int read_process_rss(const struct table_cell *cell)
{
    int64_t kibibytes = 0;
    if (cell->text.start[cell->text.length - 1] != 'B')
        return kibibytes_kind.read(cell);
    bool is_size = parse_size_bytes(cell->text, &kibibytes) == 0 &&
                   kibibytes < HIGHEST_BYTES / KIB && memory_is_possible(kibibytes * KIB);
    return is_size ? cell_store(cell, 0, kibibytes * KIB) : -EINVAL;
}

/* Bytes with a fraction, or a size with a unit. */
static int read_size(const struct table_cell *cell)
{
    int64_t bytes = 0;
    int result = parse_size_bytes(cell->text, &bytes);
    return cell_store(cell, result, bytes);
}

static int read_job_rss(const struct table_cell *cell)
{
    int64_t bytes = 0;
    int result = parse_size_bytes(cell->text, &bytes);
    return cell_store(cell, memory_is_possible(bytes) ? result : -ERANGE, bytes);
}

static int read_name(const struct table_cell *cell)
{
    return span_equals(cell->text, "NONE") ? 0 : text_kind.read(cell);
}

static const struct cell_kind time_kind = {read_time, "a time"};
static const struct cell_kind code_kind = {read_code, "a whole number"};
static const struct cell_kind process_rss_kind = {read_process_rss, "a possible size"};
static const struct cell_kind job_rss_kind = {read_job_rss, "a possible size"};
static const struct cell_kind size_kind = {read_size, "a size"};
static const struct cell_kind name_kind = {read_name, "a name", true};

/* Where a value has two names, the second is that of the file in JSON, from release 9. */
static const struct table_column columns[] = {
    {"jobnumber", &count_kind, JOB, .is_key = true},
    {"taskid", &count_kind, INDEX},
    {"task_number", &count_kind, INDEX},
    {"qname", &text_kind, QUEUE},
    {"hostname", &text_kind, HOST},
    {"owner", &text_kind, OWNER},
    {"jobname", &text_kind, NAME},
    {"account", &name_kind, ACCOUNT},
    {"project", &name_kind, PROJECT},
    {"granted_pe", &name_kind, ENVIRONMENT},
    {"pe_taskid", &name_kind, TASK_OF_JOB},
    {"category", &name_kind, CATEGORY},
    {"submit_cmd", &name_kind, COMMAND},
    {"deleted_by", &name_kind, DELETED_BY},
    {"qsub_time", &time_kind, SUBMIT},
    {"submission_time", &time_kind, SUBMIT},
    {"start_time", &time_kind, START},
    {"end_time", &time_kind, END},
    {"failed", &code_kind, FAILURE},
    {"exit_status", &code_kind, EXIT},
    {"ru_wallclock", &seconds_kind, WALL},
    {"ru_utime", &seconds_kind, USER_CPU},
    {"ru_stime", &seconds_kind, SYSTEM_CPU},
    {"cpu", &seconds_kind, CPU},
    {"ru_maxrss", &process_rss_kind, PROCESS_RSS},
    {"maxrss", &job_rss_kind, JOB_RSS},
    {"maxvmem", &size_kind, ADDRESS_SPACE},
    {"slots", &count_kind, SLOTS},
    {0},
};

static const char file_header[] =
    "qname,hostname,group,owner,jobname,jobnumber,account,priority,qsub_time,start_time,end_time,"
    "failed,exit_status,ru_wallclock,ru_utime,ru_stime,ru_maxrss,ru_ixrss,ru_ismrss,ru_idrss,"
    "ru_isrss,ru_minflt,ru_majflt,ru_nswap,ru_inblock,ru_oublock,ru_msgsnd,ru_msgrcv,ru_nsignals,"
    "ru_nvcsw,ru_nivcsw,project,department,granted_pe,slots,taskid,cpu,mem,io,category,iow,"
    "pe_taskid,maxvmem";

/* From options such as "-l h_rt=600,h_vmem=500M -pe smp 2"; or nothing. */
static struct span requested(const struct entry *entry, const char *name)
{
    struct span words = entry->texts[entry->texts[CATEGORY].length ? CATEGORY : COMMAND];
    for (struct span word, item; span_split(&words, ' ', &word);) {
        while (span_split(&word, ',', &item)) {
            if (span_skip_prefix(&item, name) && span_skip_prefix(&item, "="))
                return item;
        }
    }
    return span_of("");
}

static void fill_request(const struct entry *entry, struct job *job)
{
    /* Sites differ in which they use. Those that are enforced come first. */
    static const char *const memory_names[] = {"h_rss",      "h_vmem", "s_rss",    "s_vmem",
                                               "m_mem_free", "h_data", "mem_free", "virtual_free"};
    int64_t slots = entry->numbers[SLOTS];
    job->cpus = cpus_of(slots > 0 ? slots : UNKNOWN);
    job->nodes = slots == 1 ? 1 : UNKNOWN;
    job->time_limit_ms = lowest_known(gridengine_duration_ms(requested(entry, "h_rt")),
                                      gridengine_duration_ms(requested(entry, "s_rt")));
    for (size_t i = 0; i < ARRAY_LENGTH(memory_names) && !is_known(job->memory_per_cpu_bytes);
         i++) {
        double bytes = gridengine_size_bytes(requested(entry, memory_names[i]));
        if (bytes >= 1 && bytes * job->cpus < (double)HIGHEST_BYTES) {
            job->memory_per_cpu_bytes = (int64_t)bytes;
            job->memory_limit_bytes = job->memory_per_cpu_bytes * slots;
        }
    }
    if (slots > 1)
        job_mark_inferred(job, COLUMN_memory_limit_bytes);
    ENTRY_COPY(job->parallel_environment, entry, ENVIRONMENT);
}

static enum job_state state_of(const struct entry *entry, const struct job *job)
{
    int64_t failure = entry->numbers[FAILURE];
    if (failure <= 0 && job->exit_status <= 0)
        return is_known(job->exit_status) ? STATE_SUCCEEDED : STATE_UNKNOWN;
    bool was_killed = failure > 0 || job->exit_status > 128;
    if (failure == OVER_H_RT ||
        (was_killed && job->time_limit_ms > 0 && job->wall_ms >= job->time_limit_ms - SECOND_MS))
        return STATE_TIMEOUT;
    if (failure == RESCHEDULED || entry->texts[DELETED_BY].length)
        return STATE_CANCELLED;
    bool was_full =
        job->memory_limit_bytes > 0 && entry->numbers[ADDRESS_SPACE] >= job->memory_limit_bytes;
    bool is_oom = failure == OVER_H_VMEM || (was_killed && was_full) ||
                  (failure == OVER_SOME_LIMIT && job->memory_limit_bytes > 0 &&
                   job->time_limit_ms > 0 && !requested(entry, "h_cpu").length);
    return is_oom ? STATE_OOM : STATE_FAILED;
}

static void fill_use(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    job_take_cpu_parts(job, numbers[USER_CPU], numbers[SYSTEM_CPU]);
    /* The parts miss the children of a job that was killed. */
    if (numbers[CPU] > job->totals[METRIC_CPU] + SECOND_MS)
        job_take_cpu_parts(job, UNKNOWN, UNKNOWN);
    job->totals[METRIC_CPU] = MAX(job->totals[METRIC_CPU], numbers[CPU]);
    job->max_rss_bytes = MAX(numbers[PROCESS_RSS], numbers[JOB_RSS]);
    /* One process is the whole job only if all of them together mapped little more. */
    bool may_have_several = numbers[SLOTS] > 1 || numbers[FAILURE] > 0;
    bool mapped_more = numbers[ADDRESS_SPACE] / 2 > MAX(numbers[PROCESS_RSS], 32 * MIB);
    bool has_ranks = numbers[SLOTS] > 1 && gridengine_slots_are_ranks(job);
    if (numbers[JOB_RSS] <= 0 && (has_ranks || (may_have_several && mapped_more)))
        job->scope = SCOPE_PARTIAL;
}

/* Returns false if the entry is itself a further task. */
static bool add_further_tasks(const struct entry *entry, uint64_t job_hash, struct job *job)
{
    struct state *state = entry->state;
    struct further_tasks *tasks = &state->tasks[job_hash % PARALLEL_JOBS_KEPT];
    uint64_t host_hash = hash_bytes(HASH_START, job->host, strlen(job->host));
    /* Not every qacct prints a task's id. But a task was never submitted. */
    bool is_task = span_contains(entry->texts[TASK_OF_JOB], ".") ||
                   (job->parallel_environment[0] && !is_known(job->submitted_ms));
    if (tasks->job_hash != job_hash && !is_task)
        return true;
    if (tasks->job_hash != job_hash)
        *tasks = (struct further_tasks){job_hash, host_hash, UNKNOWN};
    tasks->cpu_ms = add_known(tasks->cpu_ms, job->totals[METRIC_CPU]);
    tasks->has_several_hosts |= host_hash != tasks->host_hash;
    if (is_task)
        return false;
    job_take_cpu_parts(job, UNKNOWN, UNKNOWN);
    job->totals[METRIC_CPU] = tasks->cpu_ms;
    job->scope = SCOPE_PARTIAL;
    if (tasks->has_several_hosts) {
        job->ntasks = entry->numbers[SLOTS];
        job->memory_limit_bytes = UNKNOWN;
    }
    tasks->job_hash = 0;
    return true;
}

static bool make_job(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    struct state *state = entry->state;
    if (!is_known(numbers[JOB]))
        return true; /* to be named, since it has no id */
    if (!is_known(numbers[START]) && numbers[WALL] <= 0)
        return false;
    job->array_index = numbers[INDEX] > 0 ? numbers[INDEX] : UNKNOWN;
    TEXT_FORMAT(job->job_id, "%" PRId64, numbers[JOB]);
    if (is_known(job->array_index))
        text_append(job->job_id, sizeof job->job_id, ".%" PRId64, job->array_index);
    ENTRY_COPY(job->name, entry, NAME);
    ENTRY_COPY(job->user, entry, OWNER);
    ENTRY_COPY(job->host, entry, HOST);
    ENTRY_COPY(job->partition, entry, QUEUE);
    ENTRY_COPY(job->account, entry, entry->texts[PROJECT].length ? PROJECT : ACCOUNT);
    job->started_ms = numbers[START];
    job->wall_ms = is_known(numbers[WALL])
                       ? numbers[WALL]
                       : entry_time_between(entry, numbers[START], numbers[END]);
    job_take_submission(job, numbers[SUBMIT]);
    fill_request(entry, job);
    fill_use(entry, job);
    job->exit_status = numbers[EXIT] == 0 && numbers[FAILURE] > 0 ? UNKNOWN : numbers[EXIT];
    job->state = state_of(entry, job);
    if (!add_further_tasks(entry, hash_bytes(HASH_START, job->job_id, strlen(job->job_id)), job))
        return false;
    job->attempt = attempts_count_run(&state->attempts, job, numbers[FAILURE] == RESCHEDULED);
    return true;
}

static bool is_separator(struct span line)
{
    return span_skip_prefix(&line, "====");
}

int gridengine_read(struct input *input, struct error *error)
{
    static const struct entry_format format = {
        {columns, "give the output of `qacct -j`, or the file common/accounting", file_header},
        SOURCE_GRIDENGINE,
        "cpu",
        make_job,
    };
    AUTO_FREE struct state *state = calloc(1, sizeof *state);
    struct entry_reader reader;
    if (!state)
        return error_no_memory(error);
    entry_reader_init(&reader, &format, input, state);
    struct span start = line_reader_peek(&input->lines);
    bool is_qacct = span_contains(start, "====") || span_contains(start, "jobnumber  ");
    int result = input_is_json(input) ? named_read_json(&reader, named_write_member, error)
                 : is_qacct           ? named_read_paragraphs(&reader, is_separator, error)
                                      : entry_read_table(&reader, error);
    attempts_free(&state->attempts);
    return result;
}
