/* Sharing the file with a later jobmon. */
#include "store/later.h"

#include "store/column_sql.h"
#include "store/schema.h"

/* Releases only add names, so their number tells an earlier release from a later one. */
static int64_t known_names(void)
{
    int64_t count = JOB_COLUMN_COUNT + PART_COLUMN_COUNT + PART_KIND_COUNT;
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        const char *const *choices = job_columns[column].field.choices;
        for (size_t i = 1; choices && choices[i]; i++)
            count++;
    }
    return count;
}

static void append_carrying(sqlite3_str *sql, const char *name, struct stored_at from)
{
    int column = job_column_find(span_of(name));
    const struct job_column *ours = column < 0 ? NULL : &job_columns[column];
    if (ours ? !ours->field.choices : !schema_is_later_column(name))
        return;
    sqlite3_str_appendf(
        sql, ", \"%w\" = coalesce(nullif(\"%w\", %Q), (SELECT \"%w\" FROM %s WHERE id = %lld", name,
        name, ours ? ours->if_newer : NULL, name, from.table, (long long)from.id);
    if (ours) {
        sqlite3_str_appendf(sql, " AND \"%w\" NOT IN ", name);
        column_sql_append_choices(sql, ours->field.choices);
    }
    sqlite3_str_appendf(sql, "), \"%w\")", name);
}

int later_carry_over(struct store *store, struct stored_at to, struct stored_at from,
                     struct error *error)
{
    AUTO_RESET sqlite3_stmt *names = NULL;
    int result = sql_start(store, &names, error,
                           "SELECT name FROM pragma_table_info(?)"
                           " INTERSECT SELECT name FROM pragma_table_info(?)",
                           "tt", to.table, from.table);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "UPDATE %s SET tags = tags", to.table);
    while (result >= 0 && (result = sql_step(store, names, error)) > 0) {
        const char *name = (const char *)sqlite3_column_text(names, 0);
        if (name)
            append_carrying(sql, name, from);
        else
            result = error_no_memory(error);
    }
    sqlite3_str_appendf(sql, " WHERE id = %lld", (long long)to.id);
    if (result == 0)
        return sql_run_built(store, sql, error);
    sqlite3_free(sqlite3_str_finish(sql));
    return result;
}

int later_mark_stale(struct store *store, int64_t row_id, struct error *error)
{
    return sql_run(store, NULL, error,
                   "REPLACE INTO stale_rows (row_id, known_names) VALUES (?, ?)", "ii", row_id,
                   known_names());
}

int later_unmark_stale(struct store *store, int64_t row_id, struct error *error)
{
    return sql_run(store, NULL, error, "DELETE FROM stale_rows WHERE row_id = ?", "i", row_id);
}

int later_has_stale(struct store *store, struct error *error)
{
    return sql_run(store, NULL, error, "SELECT 1 FROM stale_rows WHERE known_names < ?", "i",
                   known_names());
}

int later_take_stale(struct store *store, int64_t limit, struct id_list *set, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(store, &statement, error,
                           "SELECT row_id FROM stale_rows WHERE known_names < ? LIMIT ?", "ii",
                           known_names(), limit);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        if (id_set_add(set, sqlite3_column_int64(statement, 0)) < 0)
            return error_no_memory(error);
    }
    for (size_t i = 0; result == 0 && i < set->count; i++)
        result = later_unmark_stale(store, set->ids[i], error);
    return result;
}
