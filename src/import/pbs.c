/* Imports the accounting logs of PBS and Torque: lines of TIME;TYPE;ID;NAME=VALUE NAME=VALUE... */
#include <string.h>

#include "base/array.h"
#include "import/attempts.h"
#include "import/entry.h"
#include "import/readers.h"
#include "sched/pbs.h"
#include "sched/systems.h"

enum text {
    ID,
    TYPE,
    USER,
    NAME,
    QUEUE,
    ACCOUNT,
    PROJECT,
    HOSTS,
    VNODES,
    SELECT,
    NODE_REQUEST,
};

enum number {
    QUEUED,
    START,
    END,
    EXIT,
    RUNS,
    TIME_LIMIT,
    CPUS,
    RANKS,
    GPUS,
    MEMORY,
    MEMORY_PER_CPU,
    WALL,
    CPU,
    USED_MEMORY,
};

/* Where PBS itself ended the job, the status is below 0. */
static int read_exit(const struct table_cell *cell)
{
    struct span text = cell->text;
    int64_t status = 0;
    bool is_negative = span_skip_prefix(&text, "-");
    int result = parse_whole(text, HIGHEST_COUNT, &status);
    return cell_store(cell, result, is_negative ? -status : status);
}

/* Some releases of Torque write plain seconds. */
static int read_duration(const struct table_cell *cell)
{
    return (span_contains(cell->text, ":") ? &clock_duration_kind : &seconds_kind)->read(cell);
}

static const struct cell_kind exit_kind = {read_exit, "an exit status"};
static const struct cell_kind duration_kind = {read_duration, "a duration such as 01:02:03"};

static const struct table_column columns[] = {
    {"user", &text_kind, USER},
    {"jobname", &text_kind, NAME},
    {"queue", &text_kind, QUEUE},
    {"account", &text_kind, ACCOUNT},
    {"project", &text_kind, PROJECT},
    {"exec_host", &text_kind, HOSTS},
    {"exec_vnode", &text_kind, VNODES},
    {"qtime", &instant_kind, QUEUED},
    {"start", &instant_kind, START},
    {"end", &instant_kind, END},
    {"Exit_status", &exit_kind, EXIT},
    {"run_count", &count_kind, RUNS},
    {"Resource_List.select", &text_kind, SELECT},
    {"Resource_List.nodes", &text_kind, NODE_REQUEST},
    {"Resource_List.walltime", &duration_kind, TIME_LIMIT},
    {"Resource_List.ncpus", &count_kind, CPUS},
    {"Resource_List.mpiprocs", &count_kind, RANKS},
    {"Resource_List.ngpus", &count_kind, GPUS},
    {"Resource_List.mem", &total_bytes_kind, MEMORY},
    {"Resource_List.pmem", &bytes_kind, MEMORY_PER_CPU},
    {"resources_used.walltime", &duration_kind, WALL},
    {"resources_used.cput", &duration_kind, CPU},
    {"resources_used.mem", &total_bytes_kind, USED_MEMORY},
    {0},
};

static int compare_hashes(const void *a, const void *b)
{
    return compare_numbers(*(const int64_t *)a, *(const int64_t *)b);
}

/* In a list such as n1/0+n1/1+n2/0-3 or n1/0*8+n2/0*8. */
static int64_t count_hosts(struct span list)
{
    AUTO_FREE uint64_t *hashes = NULL;
    size_t count = 0, capacity = 0;
    for (struct span item; span_split(&list, '+', &item);) {
        struct span host = text_before(item, '/');
        if (ARRAY_RESERVE(hashes, capacity, count + 1) < 0)
            return UNKNOWN;
        hashes[count++] = hash_bytes(HASH_START, host.start, host.length);
    }
    int64_t hosts = 1;
    if (count)
        qsort(hashes, count, sizeof *hashes, compare_hashes);
    for (size_t i = 1; i < count; i++)
        hosts += hashes[i] != hashes[i - 1];
    return hosts;
}

/* Torque's list names each CPU, or ranges of them. */
static int64_t count_listed_cpus(struct span list)
{
    int64_t cpus = 0;
    for (struct span item, range; span_split(&list, '+', &item);) {
        for (item = text_after(item, '/'); span_split(&item, ',', &range);) {
            int64_t first = bounded_count(text_before(range, '-'), 0);
            int64_t last =
                span_contains(range, "-") ? bounded_count(text_after(range, '-'), 0) : first;
            if (!is_known(first) || last < first)
                return UNKNOWN;
            cpus += last - first + 1;
        }
    }
    return cpus > 0 && cpus <= HIGHEST_COUNT ? cpus : UNKNOWN;
}

/* The sum of a property over the nodes of a request such as 2:ppn=8:gpus=1+1:ppn=4. */
static int64_t sum_over_nodes(struct span request, const char *property, int64_t by_default)
{
    int64_t sum = 0;
    for (struct span group, item; request.length && span_split(&request, '+', &group);) {
        int64_t nodes = MAX(bounded_count(text_before(group, ':'), 1), 1);
        int64_t each = by_default;
        while (property && span_split(&group, ':', &item)) {
            if (span_skip_prefix(&item, property))
                each = MAX(bounded_count(item, 0), 0);
        }
        sum = MIN(sum + MIN(nodes, HIGHEST_COUNT) * MIN(each, HIGHEST_COUNT), HIGHEST_COUNT);
    }
    return sum > 0 ? sum : UNKNOWN;
}

static bool is_torque(const struct entry *entry)
{
    const struct span *texts = entry->texts;
    return !texts[SELECT].length && !texts[VNODES].length && !texts[PROJECT].length &&
           !is_known(entry->numbers[RUNS]);
}

static void fill_grant(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    struct span hosts = entry->texts[HOSTS];
    struct span request = entry->texts[NODE_REQUEST];
    SPAN_COPY(job->host, text_before(hosts, '/'));
    job->nodes = hosts.length ? count_hosts(hosts) : sum_over_nodes(request, NULL, 1);
    int64_t cpus = numbers[CPUS] > 0 ? numbers[CPUS] : UNKNOWN;
    /* Each chunk has one rank unless it says otherwise. A single one may stand for threads. */
    int64_t ranks = sum_over_nodes(entry->texts[SELECT], "mpiprocs=", 1);
    job->ntasks = numbers[RANKS] > 0 ? numbers[RANKS] : ranks > 1 ? ranks : UNKNOWN;
    if (is_torque(entry)) {
        job->ntasks = hosts.length ? count_listed_cpus(hosts) : sum_over_nodes(request, "ppn=", 1);
        cpus = MAX(cpus, job->ntasks);
    }
    job->cpus = cpus_of(cpus);
    job->gpus = numbers[GPUS] > 0 ? numbers[GPUS] : sum_over_nodes(request, "gpus=", 0);
    job->time_limit_ms = numbers[TIME_LIMIT] > 0 ? numbers[TIME_LIMIT] : UNKNOWN;
    int64_t total_bytes = numbers[MEMORY];
    if (total_bytes <= 0 && numbers[MEMORY_PER_CPU] > 0) {
        job->memory_per_cpu_bytes = numbers[MEMORY_PER_CPU];
        if (cpus <= 0 || __builtin_mul_overflow(job->memory_per_cpu_bytes, cpus, &total_bytes))
            total_bytes = UNKNOWN;
    }
    if (total_bytes > 0)
        job->memory_limit_bytes = total_bytes / MAX(job->nodes, 1);
    if (!is_known(job->nodes))
        job_mark_inferred(job, COLUMN_memory_limit_bytes);
}

static void fill_use(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    job->totals[METRIC_CPU] = numbers[CPU];
    if (numbers[USED_MEMORY] > 0)
        job->max_rss_bytes = numbers[USED_MEMORY] / MAX(job->nodes, 1);
    /* PBS sees other nodes only if MPI starts its ranks through PBS. More CPU time than one node
     * has shows that. */
    double one_node_ms = (double)job->wall_ms * job->cpus / (double)job->nodes;
    if (job->nodes > 1 && !((double)numbers[CPU] > one_node_ms && is_known(job->wall_ms)))
        job->scope = SCOPE_PARTIAL;
}

/* The codes are JOB_EXEC_* in job.h of OpenPBS, and in pbs_job.h of Torque. */
static enum job_state state_of(const struct entry *entry, const struct job *job)
{
    const int64_t killed_by_sigterm = 256 + 15;
    int64_t status = entry->numbers[EXIT];
    bool torque = is_torque(entry);
    if (span_equals(entry->texts[TYPE], "R"))
        return STATE_CANCELLED;
    if (!is_known(status) || status == 0)
        return status == 0 ? STATE_SUCCEEDED : STATE_ENDED;
    if (torque ? status == -10 : status == -26 || status == -27)
        return STATE_OOM;
    if (status == (torque ? -11 : -29) ||
        (status > 128 && job->time_limit_ms > 0 && job->wall_ms >= job->time_limit_ms))
        return STATE_TIMEOUT;
    if (status > 128 && job->memory_limit_bytes > 0 &&
        job->max_rss_bytes >= job->memory_limit_bytes)
        return STATE_OOM;
    return status == killed_by_sigterm ? STATE_CANCELLED : STATE_FAILED;
}

static bool make_job(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    /* An array has a line of its own, beside those of its tasks. */
    if (span_contains(entry->texts[ID], "[]") || (!is_known(numbers[START]) && numbers[WALL] <= 0))
        return false;
    pbs_take_id(job, entry->texts[ID]);
    ENTRY_COPY(job->name, entry, NAME);
    ENTRY_COPY(job->user, entry, USER);
    ENTRY_COPY(job->partition, entry, QUEUE);
    bool has_project = !span_equals(entry->texts[PROJECT], "_pbs_project_default");
    ENTRY_COPY(job->account, entry,
               !entry->texts[ACCOUNT].length && has_project ? PROJECT : ACCOUNT);
    if (is_torque(entry)) {
        TEXT_COPY(job->scheduler, "torque");
        torque_drop_index(job);
    }
    job->started_ms = numbers[START];
    job->wall_ms = is_known(numbers[WALL])
                       ? numbers[WALL]
                       : entry_time_between(entry, numbers[START], numbers[END]);
    job_take_submission(job, numbers[QUEUED]);
    fill_grant(entry, job);
    fill_use(entry, job);
    job->state = state_of(entry, job);
    bool is_rerun = span_equals(entry->texts[TYPE], "R");
    /* Death by a signal is 256 and its number. */
    if (numbers[EXIT] >= is_rerun)
        job->exit_status = numbers[EXIT] > 256 ? numbers[EXIT] - 128 : numbers[EXIT];
    int64_t counted = attempts_count_run(entry->state, job, is_rerun);
    job->attempt = MAX(numbers[RUNS], counted);
    return true;
}

/* A value that has spaces is in quotes. */
static struct span take_value(struct span *rest)
{
    struct span value = {"", 0};
    if (rest->length && strchr("\"'", rest->start[0]) && rest->start[0]) {
        char quote = *rest->start++;
        rest->length--;
        span_split(rest, quote, &value);
    } else {
        span_split(rest, ' ', &value);
    }
    return value;
}

static int take_line(struct entry_reader *reader, struct span rest, struct error *error)
{
    struct input *input = reader->entry.input;
    int64_t line = input->lines.line_number;
    struct span time, type, id, name;
    if (!span_split(&rest, ';', &time) || !span_split(&rest, ';', &type) ||
        !span_split(&rest, ';', &id) || (type = span_trim(type)).length != 1) {
        /* A title may come first. */
        if (reader->entries && span_trim(time).length)
            problems_add(&input->problems, line,
                         "expected TIME;TYPE;ID;VALUES; the line is left out");
        return 0;
    }
    /* E is the end of a job, and R that of a run which is to be repeated. */
    if (!span_equals(type, "E") && !span_equals(type, "R")) {
        reader->entries++;
        return 0;
    }
    entry_begin(reader, line);
    reader->entry.texts[TYPE] = type;
    reader->entry.texts[ID] = span_trim(id);
    while (span_split(&rest, '=', &name)) {
        const char *space = memrchr(name.start, ' ', name.length);
        if (space)
            name = (struct span){space + 1, name.length - (size_t)(space + 1 - name.start)};
        entry_put(reader, name, take_value(&rest), line);
    }
    return entry_deliver(reader, error);
}

int pbs_read(struct input *input, struct error *error)
{
    static const struct entry_format format = {
        {columns, "give the files in server_priv/accounting"},
        SOURCE_PBS,
        "resources_used.cput",
        make_job,
    };
    struct attempts attempts = {0};
    struct entry_reader reader;
    struct span line;
    int result;
    entry_reader_init(&reader, &format, input, &attempts);
    while ((result = input_next_line(input, &line, error)) > 0) {
        result = take_line(&reader, line, error);
        if (result < 0 || (!reader.entries && input->lines.line_number >= MOST_TITLE_LINES))
            break;
    }
    attempts_free(&attempts);
    return result < 0 ? result : entry_finish(&reader, error);
}
