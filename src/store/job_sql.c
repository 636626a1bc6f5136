/* Moving a job's columns to and from SQLite, by the column table. */
#include "store/job_sql.h"

#include <assert.h>
#include <string.h>

#include "merge/record.h"

/* The same formulas as in model/job.c. A test holds the two against each other. */
static const struct derived_column {
    const char *name, *inputs, *formula;
} derived_columns[] = {
    {"cpu_efficiency", "cpu_time_ms wall_ms cpus", "cpu_time_ms / (wall_ms * cpus)"},
    {"memory_efficiency", "max_rss_bytes memory_limit_bytes",
     "max_rss_bytes / CAST(memory_limit_bytes AS REAL)"},
};

static const struct derived_column *derivation_of(size_t column)
{
    for (size_t i = 0; i < ARRAY_LENGTH(derived_columns); i++) {
        if (strcmp(derived_columns[i].name, job_column(column)->name) == 0)
            return &derived_columns[i];
    }
    assert(!job_column_is_derived(column));
    return NULL;
}

job_column_set job_sql_stored_columns(void)
{
    static job_column_set stored;
    if (!stored) {
        for (size_t column = 0; column < JOB_COLUMN_COUNT; column++)
            stored |= (job_column_set)!job_column_is_derived(column) << column;
    }
    return stored;
}

job_column_set job_sql_inputs(job_column_set columns)
{
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        const struct derived_column *derived = derivation_of(column);
        if (derived && columns >> column & 1)
            columns |= job_columns_named(derived->inputs);
    }
    return columns & job_sql_stored_columns();
}

const char *job_sql_expression(size_t column, job_column_set missing)
{
    const struct derived_column *derived = derivation_of(column);
    if (derived)
        return derived->formula;
    return missing >> column & 1 ? "NULL" : job_column(column)->name;
}

void job_sql_append_columns(sqlite3_str *sql, job_column_set columns, job_column_set missing)
{
    FOR_EACH_COLUMN (column, columns & job_sql_stored_columns())
        sqlite3_str_appendf(sql, "%s, ", job_sql_expression(column, missing));
}

void job_sql_append_parameters(sqlite3_str *sql)
{
    FOR_EACH_COLUMN (column, job_sql_stored_columns())
        sqlite3_str_appendall(sql, "?, ");
    sqlite3_str_appendall(sql, "?");
}

void job_sql_bind_integer(sqlite3_stmt *statement, int index, int64_t value)
{
    if (is_known(value))
        sqlite3_bind_int64(statement, index, value);
    else
        sqlite3_bind_null(statement, index);
}

void job_sql_bind_text(sqlite3_stmt *statement, int index, const char *text)
{
    sqlite3_bind_text(statement, index, text && text[0] ? text : NULL, -1, SQLITE_STATIC);
}

void job_sql_bind(sqlite3_stmt *statement, const struct job *job)
{
    int index = 1;
    FOR_EACH_COLUMN (column, job_sql_stored_columns()) {
        enum cell_type type = job_column(column)->type;
        union cell cell = job_get(job, column);
        if (!cell_is_known(type, cell))
            sqlite3_bind_null(statement, index);
        else if (type == CELL_TEXT)
            sqlite3_bind_text(statement, index, cell.text, -1, SQLITE_STATIC);
        else if (cell_type_is_real(type))
            sqlite3_bind_double(statement, index, cell.real);
        else
            sqlite3_bind_int64(statement, index, cell.integer);
        index++;
    }
    sqlite3_bind_blob(statement, index, job->tags.length ? job->tags.packed : NULL,
                      (int)job->tags.length, SQLITE_STATIC);
}

int job_sql_stored_type(enum cell_type type)
{
    if (type == CELL_TEXT)
        return SQLITE_TEXT;
    return cell_type_is_real(type) ? SQLITE_FLOAT : SQLITE_INTEGER;
}

static int read_cell(sqlite3_value *value, size_t column, struct job *job)
{
    enum cell_type type = job_column(column)->type;
    union cell cell;
    if (sqlite3_value_type(value) != job_sql_stored_type(type))
        return 0;
    if (cell_type_is_real(type))
        cell.real = sqlite3_value_double(value);
    else if (type != CELL_TEXT)
        cell.integer = sqlite3_value_int64(value);
    else if (!(cell.text = (const char *)sqlite3_value_text(value)))
        return -ENOMEM;
    if (cell_is_possible(type, cell))
        job_set(job, column, cell);
    return 0;
}

void job_sql_read_tags(struct span packed, struct tags *tags)
{
    struct span key;
    struct span value;
    tags->length = 0;
    while (span_split(&packed, '\0', &key) && span_split(&packed, '\0', &value) && packed.start) {
        if (tags_set(tags, key, value, NULL) < 0)
            return;
    }
}

int job_sql_read(sqlite3_stmt *statement, int index, struct job *job, struct error *error)
{
    job_clear(job);
    FOR_EACH_COLUMN (column, job_sql_stored_columns()) {
        if (read_cell(sqlite3_column_value(statement, index++), column, job) < 0)
            return error_no_memory(error);
    }
    if (sqlite3_column_type(statement, index) != SQLITE_BLOB)
        return 0;
    const char *packed = sqlite3_column_blob(statement, index);
    job_sql_read_tags((struct span){packed, (size_t)sqlite3_column_bytes(statement, index)},
                      &job->tags);
    return 0;
}
