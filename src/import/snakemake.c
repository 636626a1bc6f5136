/* Imports one of Snakemake's benchmark files, in TSV or JSON lines. See its benchmark.py. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "import/named.h"
#include "import/readers.h"
#include "sched/systems.h"

enum text {
    RULE,
    WILDCARDS,
    RESOURCES,
    INPUT_SIZES,
};

enum number {
    WALL,
    RSS,
    CPU,
    THREADS,
};

/* The last five come with --benchmark-extended. */
static const struct table_column columns[] = {
    {"s", &seconds_kind, WALL, .is_key = true},
    {"h:m:s", .content = HOLDS_PUNCTUATION},
    {"max_rss", &mebibytes_kind, RSS},
    {"cpu_time", &seconds_kind, CPU},
    {"params"},
    {"rule_name", &text_kind, RULE},
    {"wildcards", &text_kind, WILDCARDS},
    {"threads", &count_kind, THREADS},
    {"resources", &text_kind, RESOURCES},
    {"input_size_mb", &text_kind, INPUT_SIZES},
    {0},
};

/* What the file's path says. */
struct benchmark {
    char task[JOB_TEXT_SIZE]; /* such as align.s1 */
    struct label run;
    int64_t repeats;
};

static bool is_benchmark_folder(struct span name)
{
    return span_equals_ignoring_case(name, "benchmarks") ||
           span_equals_ignoring_case(name, "benchmark") || span_equals_ignoring_case(name, "bench");
}

/* benchmarks/align/s1.tsv, align.s1.tsv and s1.align.benchmark.txt are all the task align.s1. */
static void read_path(const char *given, struct benchmark *benchmark)
{
    static const char *const suffixes[] = {".gz",    ".tsv",       ".txt",   ".csv",
                                           ".jsonl", ".benchmark", ".bench", ".bmk"};
    char path[PATH_MAX];
    if (!realpath(given, path))
        return;
    struct span root = path_parent(span_of(path));
    struct span above = root;
    for (int depth = 0; depth < 4 && above.length > 1 && !is_benchmark_folder(path_name(root));
         depth++) {
        above = path_parent(above);
        if (is_benchmark_folder(path_name(above)))
            root = above;
    }
    struct span task = span_of(strchr(path + root.length - (root.length == 1), '/') + 1);
    /* Snakemake's tutorial teaches {sample}.RULE.benchmark.txt. */
    bool ends_with_rule = span_contains(task, ".benchmark.") && !span_contains(task, "/");
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++)
        text_drop_suffix(&task, suffixes[i]);
    const char *dot = ends_with_rule ? memrchr(task.start, '.', task.length) : NULL;
    if (dot)
        TEXT_FORMAT(benchmark->task, "%.*s.%.*s", (int)(task.start + task.length - dot - 1),
                    dot + 1, (int)(dot - task.start), task.start);
    else
        SPAN_COPY(benchmark->task, task);
    for (char *slash; (slash = strchr(benchmark->task, '/'));)
        *slash = '.';
    TEXT_FORMAT(benchmark->run.text, "%012" PRIx64,
                hash_bytes(HASH_START, root.start, root.length) >> 16);
}

/* Takes a key or a value from {'sample': 'A', 'mem_mb': 100}, which may be JSON too. */
static bool take_item(struct span *rest, struct span *item)
{
    while (rest->length && strchr("{}:, ", *rest->start))
        *rest = (struct span){rest->start + 1, rest->length - 1};
    if (!rest->length)
        return false;
    bool is_quoted = *rest->start == '\'' || *rest->start == '"';
    char last = *(is_quoted ? rest->start : ",");
    *rest = (struct span){rest->start + is_quoted, rest->length - is_quoted};
    span_split(rest, last, item);
    if (!is_quoted)
        text_drop_suffix(item, "}");
    return true;
}

static void fill_names(const struct entry *entry, const struct benchmark *benchmark,
                       struct job *job)
{
    struct span rest = entry->texts[WILDCARDS];
    struct span key, value;
    bool is_stated = entry->texts[RULE].length;
    SPAN_COPY(job->name,
              is_stated ? entry->texts[RULE] : text_before(span_of(benchmark->task), '.'));
    ENTRY_COPY(job->family, entry, RULE);
    TEXT_COPY(job->workflow_task, is_stated ? job->name : benchmark->task);
    while (take_item(&rest, &key) && take_item(&rest, &value)) {
        tags_set(&job->tags, key, value, NULL);
        if (is_stated)
            text_append(job->workflow_task, sizeof job->workflow_task, ".%.*s", (int)value.length,
                        value.start);
    }
    TEXT_COPY(job->job_id, job->workflow_task);
    if (!job->job_id[0])
        TEXT_FORMAT(job->job_id, "%012" PRIx64,
                    hash_bytes(HASH_START, entry->numbers, sizeof entry->numbers) >> 16);
    TEXT_COPY(job->workflow_run, benchmark->run.text);
}

static void fill_request(const struct entry *entry, struct job *job)
{
    struct span key, value;
    int64_t bytes, input_bytes = UNKNOWN;
    job->cpus = cpus_of(entry->numbers[THREADS] > 0 ? entry->numbers[THREADS] : UNKNOWN);
    for (struct span rest = entry->texts[RESOURCES];
         take_item(&rest, &key) && take_item(&rest, &value);) {
        int64_t count = bounded_count(value, 1);
        if (is_known(count) && span_equals(key, "mem_mb"))
            job->memory_limit_bytes = count * 1000 * 1000;
        else if (is_known(count) && span_equals(key, "runtime"))
            job->time_limit_ms = count * MINUTE_MS;
    }
    for (struct span rest = entry->texts[INPUT_SIZES];
         take_item(&rest, &key) && take_item(&rest, &value);)
        if (parse_scaled(value, MIB, &bytes) == 0)
            input_bytes = add_known(input_bytes, bytes);
    struct label text;
    if (is_known(input_bytes) && TEXT_FORMAT(text.text, "%.3f", (double)input_bytes / MIB))
        tags_set(&job->tags, span_of("input_size_mb"), span_of(text.text), NULL);
}

static bool make_job(const struct entry *entry, struct job *job)
{
    const int64_t *numbers = entry->numbers;
    struct benchmark *benchmark = entry->state;
    if (!is_known(numbers[WALL]) && !is_known(numbers[RSS]))
        return true; /* to be named, since it has no id */
    fill_names(entry, benchmark, job);
    fill_request(entry, job);
    /* It has a line for each repeat, and does not say which try succeeded. */
    job->attempt = ++benchmark->repeats;
    job_mark_inferred(job, COLUMN_attempt);
    /* Snakemake writes the file once the job has succeeded. */
    job->state = STATE_SUCCEEDED;
    job->exit_status = 0;
    job->wall_ms = numbers[WALL];
    if (entry->input->modified_ms > MAX(job->wall_ms, 0))
        job->started_ms = entry->input->modified_ms - MAX(job->wall_ms, 0);
    job->max_rss_bytes = numbers[RSS];
    job->totals[METRIC_CPU] = numbers[CPU];
    return true;
}

static bool is_benchmark(const struct input *input)
{
    struct span start = line_reader_peek(&input->lines);
    return span_contains(start, "h:m:s") && span_contains(start, "max_rss");
}

int snakemake_read(struct input *input, struct error *error)
{
    static const struct entry_format format = {
        {columns, "give the files that a rule's `benchmark` names, or their folder"},
        SOURCE_SNAKEMAKE,
        "cpu_time",
        make_job,
    };
    struct benchmark benchmark = {0};
    struct entry_reader reader;
    if (input->is_in_folder && !is_benchmark(input))
        return 0;
    if (input->path)
        read_path(input->path, &benchmark);
    entry_reader_init(&reader, &format, input, &benchmark);
    return input_is_json(input) ? named_read_json(&reader, named_write_member, error)
                                : entry_read_table(&reader, error);
}
