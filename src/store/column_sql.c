/* Moving columns to and from SQLite, by the tables of the model. */
#include "store/column_sql.h"

const struct column_set *column_sql_stored(void)
{
    static struct column_set stored;
    if (column_set_is_empty(&stored))
        stored = column_set_inputs(column_set_all());
    return &stored;
}

/* A name may be an SQL keyword. In double quotes, a missing column would pass as text. */
static void append_name(sqlite3_str *sql, const char *name, bool is_missing)
{
    sqlite3_str_appendf(sql, is_missing ? "NULL" : "[%s]", name);
}

static void append_stored(sqlite3_str *sql, const struct file_layout *layout, enum column_id column)
{
    append_name(sql, job_column(column)->name, column_set_has(&layout->missing_columns, column));
}

void column_sql_append(sqlite3_str *sql, const struct file_layout *layout, enum column_id column)
{
    const enum column_id *terms = job_columns[column].ratio;
    if (column == COLUMN_family) {
        sqlite3_str_appendall(sql, "coalesce(");
        append_stored(sql, layout, column);
        sqlite3_str_appendall(sql, layout->is_for_view ? ", name)" : ", family_of(name))");
        return;
    }
    if (!job_column_is_derived(column)) {
        append_stored(sql, layout, column);
        return;
    }
    /* In SQL, as in the model, a division by 0 is unknown. */
    append_stored(sql, layout, terms[0]);
    sqlite3_str_appendall(sql, " / (1.0");
    for (size_t i = 1; i < ARRAY_LENGTH(job_columns->ratio) && terms[i] != NO_COLUMN; i++) {
        sqlite3_str_appendall(sql, " * ");
        append_stored(sql, layout, terms[i]);
    }
    sqlite3_str_appendall(sql, ")");
}

void column_sql_append_all(sqlite3_str *sql, const struct file_layout *layout,
                           const struct column_set *columns)
{
    FOR_EACH_COLUMN (column, *columns) {
        column_sql_append(sql, layout, column);
        sqlite3_str_appendall(sql, ", ");
    }
}

void column_sql_append_choices(sqlite3_str *sql, const char *const choices[])
{
    for (size_t i = 1; choices[i]; i++)
        sqlite3_str_appendf(sql, "%s%Q", i == 1 ? "(" : ", ", choices[i]);
    sqlite3_str_appendall(sql, ")");
}

static void append_columns(sqlite3_str *sql, const struct file_layout *layout)
{
    FOR_EACH_COLUMN (column, *column_sql_stored()) {
        append_stored(sql, layout, column);
        sqlite3_str_appendall(sql, ", ");
    }
    sqlite3_str_appendall(sql, "tags");
}

static void append_values(sqlite3_str *sql, const struct file_layout *layout)
{
    FOR_EACH_COLUMN (column, *column_sql_stored())
        sqlite3_str_appendall(sql,
                              column_set_has(&layout->filled_columns, column) ? "?, " : "NULL, ");
    sqlite3_str_appendall(sql, "?");
}

/* A later jobmon's choice was read as unknown, and must not be written back as that. */
static void append_assignments(sqlite3_str *sql, const struct file_layout *layout)
{
    int index = 0;
    FOR_EACH_COLUMN (column, *column_sql_stored()) {
        const struct field *field = &job_columns[column].field;
        const char *name = field->column.name;
        char value[16] = "NULL";
        if (column_set_has(&layout->filled_columns, column))
            TEXT_FORMAT(value, "?%d", ++index);
        if (!field->choices) {
            sqlite3_str_appendf(sql, "[%s] = %s, ", name, value);
            continue;
        }
        sqlite3_str_appendf(sql, "[%s] = CASE WHEN %s IS %Q AND [%s] NOT IN ", name, value,
                            job_columns[column].if_newer, name);
        column_sql_append_choices(sql, field->choices);
        sqlite3_str_appendf(sql, " THEN [%s] ELSE %s END, ", name, value);
    }
    sqlite3_str_appendall(sql, "tags = ?");
}

static void append_part_columns(sqlite3_str *sql, const struct file_layout *layout)
{
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++) {
        sqlite3_str_appendall(sql, i ? ", " : "");
        append_name(sql, part_columns[i].field.column.name, layout->missing_part_columns[i]);
    }
}

static void append_part_values(sqlite3_str *sql, const struct file_layout *layout)
{
    (void)layout;
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++)
        sqlite3_str_appendall(sql, i ? ", ?" : "?");
}

static void append_part_kinds(sqlite3_str *sql, const struct file_layout *layout)
{
    (void)layout;
    column_sql_append_choices(sql, part_kind_names);
}

static void append_recording(sqlite3_str *sql, const struct file_layout *layout)
{
    sqlite3_str_appendall(sql, layout->version == 1 ? "NULL, NULL, NULL" : "is_whole, parts, log");
}

sqlite3_str *column_sql_expand(const struct file_layout *layout, const char *template)
{
    static const struct {
        const char *name;
        void (*append)(sqlite3_str *sql, const struct file_layout *layout);
    } lists[] = {
        {"{columns}", append_columns},         {"{values}", append_values},
        {"{assignments}", append_assignments}, {"{part_columns}", append_part_columns},
        {"{part_values}", append_part_values}, {"{part_kinds}", append_part_kinds},
        {"{recording}", append_recording},
    };
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (struct span rest = span_of(template); rest.length;) {
        size_t plain = 1 + strcspn(rest.start + 1, "{");
        for (size_t i = 0; plain && i < ARRAY_LENGTH(lists); i++) {
            if (span_skip_prefix(&rest, lists[i].name)) {
                lists[i].append(sql, layout);
                plain = 0;
            }
        }
        sqlite3_str_append(sql, rest.start, (int)plain);
        rest = (struct span){rest.start + plain, rest.length - plain};
    }
    return sql;
}

bool column_sql_takes_job(const char *template)
{
    return strstr(template, "{values}") || strstr(template, "{assignments}");
}

void column_sql_bind_integer(sqlite3_stmt *statement, int index, int64_t value)
{
    if (is_known(value))
        sqlite3_bind_int64(statement, index, value);
    else
        sqlite3_bind_null(statement, index);
}

void column_sql_bind_text(sqlite3_stmt *statement, int index, const char *text)
{
    sqlite3_bind_text(statement, index, text && text[0] ? text : NULL, -1, SQLITE_STATIC);
}

static inline void bind_field(sqlite3_stmt *statement, int index, const struct field *field,
                              const void *holder)
{
    enum cell_type type = field->column.type;
    union cell cell = field_get(field, holder);
    if (!cell_is_known(type, cell))
        return; /* sql_start() has left it NULL */
    if (type == CELL_TEXT)
        sqlite3_bind_text(statement, index, cell.text, -1, SQLITE_STATIC);
    else if (cell_type_is_real(type))
        sqlite3_bind_double(statement, index, cell.real);
    else
        sqlite3_bind_int64(statement, index, cell.integer);
}

void column_sql_bind_job(sqlite3_stmt *statement, const struct file_layout *layout,
                         const struct job *job)
{
    int index = 1;
    FOR_EACH_COLUMN (column, layout->filled_columns)
        bind_field(statement, index++, &job_columns[column].field, job);
    sqlite3_bind_blob(statement, index, job->tags.length ? job->tags.packed : NULL,
                      (int)job->tags.length, SQLITE_STATIC);
}

void column_sql_bind_part(sqlite3_stmt *statement, const struct part *part)
{
    for (int i = 0; i < PART_COLUMN_COUNT; i++)
        bind_field(statement, i + 1, &part_columns[i].field, part);
}

/* Returns 0 or -ENOMEM. */
static inline int read_cell(sqlite3_stmt *statement, int index, enum cell_type type,
                            union cell *cell)
{
    sqlite3_value *value = sqlite3_column_value(statement, index);
    int stored_type = sqlite3_value_type(value);
    *cell = cell_unknown(type);
    if (type == CELL_TEXT)
        return stored_type == SQLITE_TEXT && !(cell->text = (const char *)sqlite3_value_text(value))
                   ? -ENOMEM
                   : 0;
    if (stored_type == SQLITE_FLOAT && cell_type_is_real(type))
        cell->real = sqlite3_value_double(value);
    else if (stored_type == SQLITE_INTEGER && !cell_type_is_real(type))
        cell->integer = sqlite3_value_int64(value);
    if (!cell_is_possible(type, *cell))
        *cell = cell_unknown(type);
    return 0;
}

/* Takes as many as are sound. */
static void read_tags(sqlite3_stmt *statement, int index, struct tags *tags)
{
    struct span key;
    struct span value;
    tags->length = 0;
    if (sqlite3_column_type(statement, index) != SQLITE_BLOB)
        return;
    struct span packed = {sqlite3_column_blob(statement, index)};
    packed.length = (size_t)sqlite3_column_bytes(statement, index);
    while (span_split(&packed, '\0', &key) && span_split(&packed, '\0', &value) && packed.start) {
        if (tags_set(tags, key, value, NULL) < 0)
            return;
    }
}

int column_sql_read_job(sqlite3_stmt *statement, int index, const struct column_set *columns,
                        bool with_tags, struct job *job)
{
    bool has_unknown = false;
    FOR_EACH_COLUMN (column, *columns) {
        union cell cell;
        const struct field *field = &job_columns[column].field;
        if (read_cell(statement, index++, field->column.type, &cell) < 0)
            return -ENOMEM;
        /* A report sets millions of numbers, and they need no check. */
        if (field->column.type != CELL_TEXT)
            memcpy((char *)job + field->offset, &cell, sizeof cell);
        else
            has_unknown |= !job_set(job, column, cell) && field->choices;
    }
    if (with_tags)
        read_tags(statement, index, &job->tags);
    return has_unknown;
}

int column_sql_read_part(sqlite3_stmt *statement, struct part *part)
{
    part_clear(part);
    for (int i = 0; i < PART_COLUMN_COUNT; i++) {
        union cell cell;
        if (read_cell(statement, i, part_columns[i].field.column.type, &cell) < 0)
            return -ENOMEM;
        field_set(&part_columns[i].field, part, cell);
    }
    return 0;
}
