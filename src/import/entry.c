/* From named values to a job, by an importer's table of columns. */
#include "import/entry.h"

#include <inttypes.h>

#include "import/possible.h"
#include "import/table/reader.h"
#include "model/family.h"

void entry_reader_init(struct entry_reader *reader, const struct entry_format *format,
                       struct input *input, void *state)
{
    *reader = (struct entry_reader){format, {.input = input, .state = state}};
}

void entry_begin(struct entry_reader *reader, int64_t line)
{
    struct entry *entry = &reader->entry;
    for (size_t i = 0; i < ENTRY_TEXTS; i++)
        entry->texts[i] = (struct span){"", 0};
    for (size_t i = 0; i < ENTRY_NUMBERS; i++)
        entry->numbers[i] = UNKNOWN;
    entry->line = line;
}

static void put_cell(struct entry_reader *reader, const struct table_column *column,
                     struct span text, int64_t line)
{
    struct entry *entry = &reader->entry;
    if (!column || !column->kind || !(text = span_trim(text)).length)
        return;
    /* A job may be called "none", so text has only Nextflow's sign for no value. */
    if (column->kind->is_text && span_equals(text, "-"))
        return;
    int result = column->kind->read(&(struct table_cell){text, column->target, entry->texts,
                                                         entry->numbers, &reader->midnights});
    if (result == CELL_ROUNDED)
        problems_remark(&entry->input->problems, REMARK_ROUNDED, line,
                        "values have lost digits, as in a spreadsheet; they are loaded as rounded");
    else if (result < 0 && !cell_is_null(text))
        cell_report(&entry->input->problems, line, column, text, "it stays unknown");
}

bool entry_put(struct entry_reader *reader, struct span name, struct span text, int64_t line)
{
    const struct table_column *column = table_column_find(&reader->format->table, name);
    put_cell(reader, column, text, line);
    return column != NULL;
}

static void settle_cpu(struct entry_reader *reader)
{
    struct job *job = &reader->job;
    int64_t cpu_ms = job->totals[METRIC_CPU];
    int64_t nodes = sources[job->imported_from].sees_all_nodes ? job->nodes : 1;
    if (!cpu_time_is_possible(cpu_ms, job->wall_ms, job->cpus > 0 ? (int64_t)job->cpus : 0, nodes))
        problems_add(&reader->entry.input->problems, reader->entry.line,
                     "%s gives %s of CPU time, which is impossible in %s; it stays unknown",
                     reader->format->cpu_column, format_duration(cpu_ms).text,
                     format_duration(job->wall_ms).text);
    else if (cpu_ms > 0)
        job->cpu_source = job->imported_from;
    if (!job->cpu_source)
        job_take_cpu_parts(job, UNKNOWN, UNKNOWN);
}

int entry_deliver(struct entry_reader *reader, struct error *error)
{
    struct job *job = &reader->job;
    struct input *input = reader->entry.input;
    reader->entries++;
    job_clear(job);
    job->imported_from = reader->format->source;
    if (!reader->format->make_job(&reader->entry, job))
        return 0;
    if (!job->job_id[0]) {
        problems_add(&input->problems, reader->entry.line, "a job without an id is left out");
        return 0;
    }
    settle_cpu(reader);
    if (!memory_is_possible(job->max_rss_bytes))
        problems_add(&input->problems, reader->entry.line,
                     "memory of %s is impossible on one node; it stays unknown",
                     format_bytes(job->max_rss_bytes).text);
    if (job->max_rss_bytes > 0 && memory_is_possible(job->max_rss_bytes))
        job->memory_source = job->imported_from;
    else
        job->max_rss_bytes = UNKNOWN;
    if (job->memory_source || job->cpu_source) {
        job->scope = job->scope ? job->scope : SCOPE_JOB;
        job->nodes_seen = is_known(job->nodes_seen) ? job->nodes_seen : job->nodes;
    } else {
        job->scope = SCOPE_UNKNOWN;
        job->nodes_seen = UNKNOWN;
    }
    if (!job->scheduler[0])
        TEXT_COPY(job->scheduler, figure_source_names[job->imported_from]);
    if (source_is_batch_system(job->imported_from))
        family_from_slurm(job, "");
    int result = input->sink->take(input->sink->context, job, error);
    input->has_sink_failed = result < 0;
    return MIN(result, 0);
}

int entry_refuse(const struct entry_reader *reader, int64_t line, const char *cause,
                 struct error *error)
{
    return error_set(error, EINVAL, "%s:%" PRId64 ": %s; %s", reader->entry.input->problems.path,
                     line, cause, reader->format->table.remedy);
}

int entry_finish(const struct entry_reader *reader, struct error *error)
{
    bool has_lines = reader->entry.input->lines.line_number > 0;
    return has_lines && !reader->entries
               ? entry_refuse(reader, 1, "found no job in this form", error)
               : 0;
}

static int take_row(void *context, const struct table_row *row, struct error *error)
{
    struct entry_reader *reader = context;
    const struct layout *layout = row->layout;
    const struct span *cells = row->cells->cells;
    struct span joined[TABLE_MOST_COLUMNS];
    /* A format without a header grows by columns at the end. */
    bool has_surplus = row->cells->count > layout->count && !reader->format->table.header;
    if (row->cells->count < layout->named_count ||
        (has_surplus && !layout_rejoin(layout, row->cells, joined))) {
        table_report_cell_count(&reader->entry.input->problems, row);
        return 0;
    }
    entry_begin(reader, row->line);
    for (size_t i = 0; i < layout->named_count; i++)
        put_cell(reader, layout->columns[i], has_surplus ? joined[i] : cells[i], row->line);
    return entry_deliver(reader, error);
}

int entry_read_table(struct entry_reader *reader, struct error *error)
{
    return table_read(reader->entry.input, &reader->format->table, take_row, reader, error);
}

void job_take_submission(struct job *job, int64_t submitted_ms)
{
    job->submitted_ms = submitted_ms;
    if (is_known(submitted_ms) && job->started_ms >= submitted_ms)
        job->queue_wait_ms = job->started_ms - submitted_ms;
}

void job_take_cpu_parts(struct job *job, int64_t user_ms, int64_t system_ms)
{
    job->totals[METRIC_CPU_USER] = user_ms;
    job->totals[METRIC_CPU_SYSTEM] = system_ms;
    job->totals[METRIC_CPU] =
        is_known(user_ms) && is_known(system_ms) ? user_ms + system_ms : UNKNOWN;
}

int64_t entry_time_between(const struct entry *entry, int64_t start_ms, int64_t end_ms)
{
    if (!is_known(start_ms) || !is_known(end_ms))
        return UNKNOWN;
    if (end_ms < start_ms)
        problems_add(&entry->input->problems, entry->line,
                     "the job ends before it starts; its wall time stays unknown");
    return end_ms < start_ms ? UNKNOWN : end_ms - start_ms;
}
