/* Values that sacct has cut off. A step's line follows its job's, which mends most ids. */
#include "import/sacct/cut.h"

#include "model/part.h"

/* Its start is NULL if there is no such column. */
static struct span cell_named(const struct table_row *line, const char *name)
{
    for (size_t i = 0; i < line->layout->named_count; i++) {
        if (line->layout->columns[i] && strcmp(line->layout->columns[i]->name, name) == 0)
            return line->cells->cells[i];
    }
    return (struct span){0};
}

static bool starts_with(const char *text, struct span start)
{
    return strlen(text) >= start.length && spans_equal((struct span){text, start.length}, start);
}

/* From what is left of it in the id, else from JobName. NULL for any other step. */
static const char *special_step(const struct table_row *line, struct span left)
{
    static const char *const names[] = {"batch", "extern", "interactive"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (left.length ? starts_with(names[i], left)
                        : span_equals(cell_named(line, "JobName"), names[i]))
            return names[i];
    }
    return NULL;
}

/* A step has no partition, user or request. */
static bool is_step(const struct table_row *line)
{
    static const char *const of_jobs[] = {"Partition", "User", "Timelimit", "QOS"};
    for (size_t i = 0; i < ARRAY_LENGTH(of_jobs); i++) {
        struct span cell = cell_named(line, of_jobs[i]);
        if (cell.start)
            return !cell.length;
    }
    return special_step(line, span_of("")) != NULL;
}

bool sacct_read_cut_id(struct sacct_reading *reading, const struct table_row *line,
                       struct sacct_row *row)
{
    struct span text = line->cells->cells[line->layout->key_column];
    struct span step = {text.start, text.length - 1};
    struct span id;
    span_split(&step, '.', &id);
    if (memchr(id.start, '[', id.length))
        return false; /* tasks that are waiting */
    bool has_dot = id.length + 1 < text.length;
    if (!has_dot && !is_step(line)) {
        reading->job_id[0] = '\0';
        problems_add(reading->problems, line->line,
                     "JobID '%.*s' is cut off; the job is left out, with its steps",
                     (int)MIN(text.length, 60), text.start);
        return false;
    }
    if (!id.length || !starts_with(reading->job_id, id))
        return false;
    const char *name = special_step(line, step);
    row->texts[SACCT_ID] = span_of(reading->job_id);
    row->step = span_of(name ? name : PART_OTHER);
    return true;
}

void sacct_read_cut_cell(const struct table_column *column, struct span text, struct sacct_row *row)
{
    if (column->kind == &sacct_state_kind) {
        row->numbers[SACCT_STATE] =
            sacct_state_starting((struct span){text.start, text.length - 1});
        return;
    }
    /* A list only adds to the other columns, which still count. */
    bool is_list = column->kind == &sacct_granted_kind || column->kind == &sacct_asked_kind ||
                   column->kind == &sacct_usage_kind;
    if (!column->kind->is_text && !is_list)
        row->unreadable |= NUMBER_BIT(column->target);
}
