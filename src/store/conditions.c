/* Filters, and leaving out the steps whose job has a row. */
#include "store/conditions.h"

#include "store/column_sql.h"

static void append_term(sqlite3_str *sql, const struct file_layout *layout, const char *table,
                        const struct filter_term *term)
{
    if (term->column >= 0) {
        column_sql_append(sql, layout, term->column);
        sqlite3_str_appendf(sql, " = %Q", term->value);
        if (term->column == COLUMN_workflow) /* 0 follows the slash */
            sqlite3_str_appendf(sql, " OR (workflow >= '%q/' AND workflow < '%q0')", term->value,
                                term->value);
        return;
    }
    sqlite3_str_appendf(sql, "EXISTS (SELECT 1 FROM job_tags WHERE row_id = %s.id AND key = '%.*q'",
                        table, (int)term->tag_key.length, term->tag_key.start);
    if (term->value)
        sqlite3_str_appendf(sql, " AND value = %Q", term->value);
    sqlite3_str_appendall(sql, ")");
}

static bool is_first_alternative(const struct job_filter *filter, size_t term)
{
    for (size_t earlier = 0; earlier < term; earlier++) {
        if (job_filter_are_alternatives(filter, earlier, term))
            return false;
    }
    return true;
}

/* Appends " AND ..." for each condition. `table` is the innermost one in the statement. */
static void append_filter(sqlite3_str *sql, const struct file_layout *layout, const char *table,
                          const struct job_filter *filter)
{
    if (!filter)
        return;
    for (size_t first = 0; first < filter->term_count; first++) {
        if (!is_first_alternative(filter, first))
            continue;
        for (size_t i = first; i < filter->term_count; i++) {
            if (!job_filter_are_alternatives(filter, first, i))
                continue;
            sqlite3_str_appendall(sql, i == first ? " AND (" : " OR ");
            append_term(sql, layout, table, &filter->terms[i]);
        }
        sqlite3_str_appendall(sql, ")");
    }
    if (is_known(filter->since_ms))
        sqlite3_str_appendf(sql, " AND started >= %lld", (long long)filter->since_ms);
    if (is_known(filter->until_ms))
        sqlite3_str_appendf(sql, " AND started < %lld", (long long)filter->until_ms);
    if (filter->during_to_ms)
        sqlite3_str_appendf(sql,
                            " AND started < %lld AND started + max(ifnull(wall_ms, 1), 1) > %lld",
                            (long long)filter->during_to_ms, (long long)filter->during_from_ms);
}

/* The rows with a step's id that end soonest after it began, or last before: they may still run. */
static const char *const nearest_in_time[] = {
    "last_ms >= job.first_ms ORDER BY last_ms LIMIT 64",
    "last_ms < job.first_ms ORDER BY last_ms DESC LIMIT 4",
};

struct way_to_whole_job {
    const char *index_and_key; /* follows INDEXED BY */
    const char *condition;
};

static const struct way_to_whole_job by_task = {
    "rows_by_task WHERE workflow_task = job.job_id AND workflow IS job.workflow",
    "job_id = job.job_id"};

/* An import may have corrected the job's id, and never corrects a step's. */
static const struct way_to_whole_job by_id[] = {
    {"rows_by_id WHERE job_id = job.job_id", "ifnull(raw_job_id = job.raw_job_id, 1)"},
    {"rows_by_id WHERE job_id = job.raw_job_id", "1"},
    {"rows_by_raw_id WHERE raw_job_id = job.job_id", "1"},
};

/* Looking at the nearest rows only keeps a report linear. */
static void append_has_whole_job(sqlite3_str *sql, const struct file_layout *layout,
                                 const struct job_filter *filter,
                                 const struct way_to_whole_job *way)
{
    for (size_t i = 0; i < ARRAY_LENGTH(nearest_in_time); i++) {
        sqlite3_str_appendf(
            sql,
            "%sEXISTS (SELECT 1 FROM (SELECT id AS near_id FROM job_rows INDEXED BY %s"
            " AND step IS NULL AND %s) CROSS JOIN job_rows whole WHERE id = near_id"
            " AND %s AND first_ms <= job.last_ms"
            " AND (last_ms >= job.first_ms OR state = 'running')"
            " AND ifnull(cluster = job.cluster, 1)"
            " AND (ifnull(user = job.user, 1) OR NOT (is_foreign OR job.is_foreign))"
            /* An import's attempt is a guess, and an engine counts its own. */
            " AND (attempt = job.attempt OR is_import OR (workflow_task IS NULL"
            " AND job.workflow_task IS NOT NULL AND ifnull(attempt = %s, 1)))",
            i ? " OR " : "", way->index_and_key, nearest_in_time[i], way->condition,
            column_set_has(&layout->missing_columns, COLUMN_batch_attempt) ? "NULL"
                                                                           : "job.batch_attempt");
        append_filter(sql, layout, "whole", filter);
        sqlite3_str_appendall(sql, ")");
    }
}

void conditions_append(sqlite3_str *sql, const struct file_layout *layout,
                       const struct job_query *query)
{
    append_filter(sql, layout, "job", query->filter);
    if (query->having_parts)
        sqlite3_str_appendf(
            sql,
            layout->version == 1
                ? " AND 0"
                : " AND EXISTS (SELECT 1 FROM parts WHERE row_id = job.id AND kind = %Q)",
            part_kind_names[query->having_parts]);
    if (!query->without_covered_steps)
        return;
    sqlite3_str_appendall(sql, " AND (step IS NULL OR NOT CASE WHEN job_id = workflow_task THEN ");
    append_has_whole_job(sql, layout, query->filter, &by_task);
    for (size_t i = 0; i < ARRAY_LENGTH(by_id); i++) {
        sqlite3_str_appendall(sql, i ? " OR " : " ELSE ");
        append_has_whole_job(sql, layout, query->filter, &by_id[i]);
    }
    sqlite3_str_appendall(sql, " END)");
}
