/*
 * A queued row is its id, the cells that differ from the row before, and END_OF_ROW. A cell is its
 * column, then a number, or a length and a terminated text. Neighbouring jobs share most of their
 * cells, so this saves most of the work of filling a job.
 */
#include "store/row_queue.h"

#include "base/array.h"
#include "merge/record.h"
#include "store/job_sql.h"

enum {
    TAGS = JOB_COLUMN_COUNT,
    IS_TEXT = 0x80, /* a flag in a cell's first byte */
    END_OF_ROW = 0x7f,
    CELL_MAX_BYTES = 1 + sizeof(size_t) + TAGS_MAX_BYTES + 1,
};

void row_queue_init(struct row_queue *queue, job_column_set columns, bool with_tags)
{
    queue->bytes = NULL;
    queue->column_count = queue->length = queue->capacity = queue->taken = 0;
    FOR_EACH_COLUMN (column, columns) {
        enum cell_type type = job_column(column)->type;
        queue->columns[queue->column_count++] =
            (struct queued_column){(unsigned char)column, type, job_sql_stored_type(type)};
    }
    if (with_tags)
        queue->columns[queue->column_count++] =
            (struct queued_column){TAGS, CELL_TEXT, SQLITE_BLOB};
    job_clear(&queue->job);
}

void row_queue_free(struct row_queue *queue)
{
    free(queue->bytes);
    queue->bytes = NULL;
}

static char *put_number(char *end, struct queued_column *column, sqlite3_value *value)
{
    bool is_real = column->stored_type == SQLITE_FLOAT;
    union cell cell = {.integer = UNKNOWN};
    if (value && is_real)
        cell.real = sqlite3_value_double(value);
    else if (value)
        cell.integer = sqlite3_value_int64(value);
    if (!value || !cell_is_possible(column->type, cell))
        cell = is_real ? (union cell){.real = NAN} : (union cell){.integer = UNKNOWN};
    if (column->has_previous && cell.integer == column->number.integer)
        return end;
    column->has_previous = true;
    column->number = cell;
    *end++ = (char)column->column;
    return mempcpy(end, &cell, sizeof cell);
}

static char *put_text(char *bytes, char *end, struct queued_column *column, sqlite3_value *value)
{
    const char *text = value ? sqlite3_value_blob(value) : NULL;
    size_t length = text ? (size_t)sqlite3_value_bytes(value) : 0;
    length = MIN(length, TAGS_MAX_BYTES);
    if (column->has_previous && length == column->text_length &&
        (!length || memcmp(text, bytes + column->text_offset, length) == 0))
        return end;
    *end++ = (char)(column->column | IS_TEXT);
    end = mempcpy(end, &length, sizeof length);
    column->has_previous = true;
    column->text_offset = (size_t)(end - bytes);
    column->text_length = length;
    end = mempcpy(end, text ? text : "", length);
    *end++ = '\0';
    return end;
}

int row_queue_add(struct row_queue *queue, sqlite3_value **cells)
{
    size_t row_max_bytes = (queue->column_count + 1) * CELL_MAX_BYTES;
    if (ARRAY_RESERVE(queue->bytes, queue->capacity, queue->length + row_max_bytes) < 0)
        return -ENOMEM;
    int64_t id = sqlite3_value_int64(cells[0]);
    char *end = mempcpy(queue->bytes + queue->length, &id, sizeof id);
    for (size_t i = 0; i < queue->column_count; i++) {
        struct queued_column *column = &queue->columns[i];
        sqlite3_value *value = cells[i + 1];
        if (sqlite3_value_type(value) != column->stored_type)
            value = NULL;
        end = column->type == CELL_TEXT ? put_text(queue->bytes, end, column, value)
                                        : put_number(end, column, value);
    }
    *end++ = END_OF_ROW;
    queue->length = (size_t)(end - queue->bytes);
    return 0;
}

static const char *take_text(const char *at, size_t column, struct job *job)
{
    size_t length;
    memcpy(&length, at, sizeof length);
    at += sizeof length;
    if (column == TAGS)
        job_sql_read_tags((struct span){at, length}, &job->tags);
    else
        job_set(job, column, (union cell){.text = at});
    return at + length + 1;
}

bool row_queue_take(struct row_queue *queue)
{
    if (queue->taken == queue->length) {
        queue->taken = queue->length = 0;
        for (size_t i = 0; i < queue->column_count; i++)
            queue->columns[i].has_previous = false;
        return false;
    }
    const char *at = queue->bytes + queue->taken;
    memcpy(&queue->job.row_id, at, sizeof queue->job.row_id);
    at += sizeof queue->job.row_id;
    for (unsigned char mark; (mark = (unsigned char)*at++) != END_OF_ROW;) {
        if (mark & IS_TEXT) {
            at = take_text(at, mark ^ IS_TEXT, &queue->job);
        } else {
            union cell cell;
            memcpy(&cell, at, sizeof cell);
            at += sizeof cell;
            job_set(&queue->job, mark, cell);
        }
    }
    queue->taken = (size_t)(at - queue->bytes);
    return true;
}
