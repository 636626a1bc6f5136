/* Batches of folders and imported jobs, and how each becomes a record or revises one. */
#include "store/writer.h"

#include <inttypes.h>

#include "merge/merge.h"
#include "store/job_queue.h"
#include "store/settle.h"

/* A batch takes a few tenths of a second, and its pages fit SQLite's cache. */
enum {
    BATCH_BYTES = 12 * 1024 * 1024,
    BATCH_FOLDERS = 2048,
};

/* What a folder brings besides its job. */
struct queued_folder {
    char *path;
    int64_t fingerprint;
    bool is_foreign;
    unsigned char *series;
    size_t series_bytes;
    int64_t end_offset_ms;
    char *snapshot;
};

struct store_writer {
    struct store *store;
    const struct warner *warner;
    struct job_queue imports, folder_jobs;
    struct queued_folder *folders;
    size_t folder_count, folder_capacity;
    size_t recording_bytes;
    struct id_list changed_rows, nearby_rows;
    struct load_counts counts, committed;
    struct record record; /* the one in hand */
};

int store_writer_new(struct store_writer **writer, struct store *store, const struct warner *warner,
                     struct error *error)
{
    *writer = calloc(1, sizeof **writer);
    if (!*writer)
        return error_no_memory(error);
    (*writer)->store = store;
    (*writer)->warner = warner;
    return 0;
}

static void drop_folders(struct store_writer *writer)
{
    for (size_t i = 0; i < writer->folder_count; i++) {
        free(writer->folders[i].path);
        free(writer->folders[i].series);
        free(writer->folders[i].snapshot);
    }
    writer->folder_count = writer->recording_bytes = 0;
}

void store_writer_free(struct store_writer *writer)
{
    if (!writer)
        return;
    drop_folders(writer);
    free(writer->folders);
    job_queue_free(&writer->imports);
    job_queue_free(&writer->folder_jobs);
    id_list_free(&writer->changed_rows);
    id_list_free(&writer->nearby_rows);
    free(writer);
}

struct load_counts store_writer_counts(const struct store_writer *writer)
{
    return writer->committed;
}

static int mark_changed(struct store_writer *writer, int64_t row_id, struct error *error)
{
    return id_set_add(&writer->changed_rows, row_id) < 0 ? error_no_memory(error) : 0;
}

/* Each new record starts as a row of its own. Settling merges it. */
static int write_own_row(struct store_writer *writer, struct record *record, struct error *error)
{
    return tables_write_row(writer->store, &record->job, &record, 1, &record->job.row_id, error);
}

static int revise(struct store_writer *writer, struct record *stored, struct error *error)
{
    if (!record_revise(stored, &writer->record)) {
        writer->counts.unchanged++;
        return 0;
    }
    writer->counts.updated++;
    int result = stored->id ? tables_write_record(writer->store, stored, error)
                            : write_own_row(writer, stored, error);
    return result < 0 ? result : mark_changed(writer, stored->job.row_id, error);
}

/* Returns 1 if the row holds an earlier export of the run in hand. */
static int revise_import_in(struct store_writer *writer, int64_t row_id, struct error *error)
{
    AUTO_RECORD_LIST struct record_list list = {0};
    int result = tables_read_records(writer->store, row_id, &list, error);
    for (size_t i = 0; result == 0 && i < list.count; i++) {
        if (imports_are_one_run(list.records[i], &writer->record)) {
            result = revise(writer, list.records[i], error);
            return result < 0 ? result : 1;
        }
    }
    return result;
}

static int find_nearby(struct store *store, const struct record *record, struct id_list *rows,
                       struct error *error)
{
    const struct job *job = &record->job;
    struct time_span reach = record_reach(record);
    rows->count = 0;
    int result = tables_find_by_id(store, job->user, job->job_id, reach, rows, error);
    if (result == 0)
        result = tables_find_by_id(store, job->user, job->raw_job_id, reach, rows, error);
    return result < 0 ? result : tables_find_by_task(store, job, rows, error);
}

static int write_import(struct store_writer *writer, struct error *error)
{
    struct record *record = &writer->record;
    struct id_list *nearby = &writer->nearby_rows;
    int result = find_nearby(writer->store, record, nearby, error);
    for (size_t i = 0; result == 0 && i < nearby->count; i++)
        result = revise_import_in(writer, nearby->ids[i], error);
    if (result != 0)
        return MIN(result, 0);
    writer->counts.added++;
    result = write_own_row(writer, record, error);
    return result < 0 || !nearby->count ? result : mark_changed(writer, record->job.row_id, error);
}

/* A series that is shorter than the stored one is from a stale or damaged folder. */
static int write_recording(struct store *store, int64_t record_id,
                           const struct queued_folder *folder, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(
        store, &statement, error,
        "INSERT INTO recordings (series, end_offset_ms, snapshot, record_id) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (record_id) DO UPDATE SET"
        " series = CASE WHEN (?2, length(?1)) >= (end_offset_ms, ifnull(length(series), 0))"
        "  THEN ?1 ELSE series END,"
        " snapshot = CASE WHEN ?2 >= end_offset_ms THEN ifnull(?3, snapshot)"
        "  ELSE ifnull(snapshot, ?3) END,"
        " end_offset_ms = max(?2, end_offset_ms)",
        "iti", folder->end_offset_ms, folder->snapshot, record_id);
    if (result < 0)
        return result;
    sqlite3_bind_blob(statement, 1, folder->series, (int)folder->series_bytes, SQLITE_STATIC);
    return sql_step(store, statement, error);
}

/* Returns 1 if the folder is the remains of a monitor's, which would load as a second job. */
static int is_remains(struct store_writer *writer, const struct queued_folder *folder,
                      struct error *error)
{
    const struct job *job = &writer->record.job;
    if (!job_is_bare(job))
        return 0;
    return sql_run(writer->store, NULL, error,
                   "SELECT 1 FROM records WHERE folder = ? AND source_id != ?"
                   " AND (max_rss_bytes = ? OR cpu_time_ms = ? OR state = 'running')",
                   "ttii", folder->path, job->source_id, job->max_rss_bytes,
                   job->totals[METRIC_CPU]);
}

static int add_monitor(struct store_writer *writer, struct error *error)
{
    struct record *record = &writer->record;
    writer->counts.added++;
    int result = write_own_row(writer, record, error);
    if (result == 0)
        result = tables_write_record(writer->store, record, error);
    if (result == 0 && record_can_merge(record))
        result = mark_changed(writer, record->job.row_id, error);
    return result;
}

static int write_folder(struct store_writer *writer, const struct queued_folder *folder,
                        struct error *error)
{
    struct store *store = writer->store;
    int result = is_remains(writer, folder, error);
    if (result != 0) {
        writer->counts.unchanged++;
        return MIN(result, 0);
    }
    struct record stored;
    int found = tables_find_monitor(store, &writer->record.job, &stored, error);
    if (found < 0)
        return found;
    result = found ? revise(writer, &stored, error) : add_monitor(writer, error);
    int64_t record_id = found ? stored.id : writer->record.id;
    if (result == 0 && (folder->series || folder->snapshot))
        result = write_recording(store, record_id, folder, error);
    if (result < 0)
        return result;
    return sql_run(store, NULL, error,
                   "UPDATE records SET folder = ?1, fingerprint = ?2"
                   " WHERE id = ?3 AND (folder IS NOT ?1 OR fingerprint IS NOT ?2)",
                   "tii", folder->path, folder->fingerprint, record_id);
}

static bool take_record(struct store_writer *writer, struct job_queue *queue)
{
    struct record *record = &writer->record;
    if (!job_queue_take(queue, &record->job))
        return false;
    record->id = 0;
    record->is_import = queue == &writer->imports;
    record->is_foreign = false;
    record_normalise(record);
    return true;
}

static int write_batch(struct store_writer *writer, struct error *error)
{
    int result = 0;
    writer->changed_rows.count = 0;
    while (result == 0 && take_record(writer, &writer->imports))
        result = write_import(writer, error);
    for (size_t i = 0; result == 0 && take_record(writer, &writer->folder_jobs); i++) {
        writer->record.is_foreign = writer->folders[i].is_foreign;
        result = write_folder(writer, &writer->folders[i], error);
    }
    if (result == 0)
        result = settle_rows(writer->store, &writer->changed_rows, writer->warner, error);
    writer->counts.problems += MAX(result, 0);
    return MIN(result, 0);
}

int store_flush(struct store_writer *writer, struct error *error)
{
    if (!writer->imports.length && !writer->folder_jobs.length)
        return 0;
    int result = sql_begin_writing(writer->store, error);
    if (result == 0)
        result = sql_end(writer->store, write_batch(writer, error), error);
    if (result < 0)
        return result;
    drop_folders(writer);
    writer->committed = writer->counts;
    return 0;
}

static int flush_if_full(struct store_writer *writer, struct error *error)
{
    size_t bytes = writer->imports.length + writer->folder_jobs.length + writer->recording_bytes;
    bool is_full = bytes >= BATCH_BYTES || writer->folder_count >= BATCH_FOLDERS;
    return is_full ? store_flush(writer, error) : 0;
}

int store_put_import(struct store_writer *writer, const struct job *job, struct error *error)
{
    if (job_queue_add(&writer->imports, job) < 0)
        return error_no_memory(error);
    return flush_if_full(writer, error);
}

static int copy_recording(struct queued_folder *folder, struct job_detail *detail)
{
    struct series *series = &detail->series;
    if (detail->snapshot) {
        folder->snapshot = strndup(detail->snapshot, STORE_MAX_SNAPSHOT_BYTES);
        if (!folder->snapshot)
            return -ENOMEM;
    }
    if (!series->count)
        return 0;
    series_thin(series, STORE_MAX_SERIES_POINTS);
    ssize_t length = series_encode(series, &folder->series);
    if (length < 0)
        return -ENOMEM;
    unsigned char *trimmed = realloc(folder->series, (size_t)length);
    if (trimmed)
        folder->series = trimmed;
    folder->series_bytes = (size_t)length;
    folder->end_offset_ms = series->points[series->count - 1].offset_ms;
    return 0;
}

int store_put_folder(struct store_writer *writer, struct job_detail *detail,
                     const struct folder_origin *origin, struct error *error)
{
    struct job *job = &detail->job;
    if (!job->source_id[0])
        TEXT_FORMAT(job->source_id, "path-%016" PRIx64,
                    hash_bytes(HASH_START, origin->path, strlen(origin->path)));
    if (ARRAY_RESERVE(writer->folders, writer->folder_capacity, writer->folder_count + 1) < 0)
        return error_no_memory(error);
    struct queued_folder *folder = &writer->folders[writer->folder_count++];
    *folder = (struct queued_folder){
        .path = strdup(origin->path),
        .fingerprint = origin->fingerprint ? (int64_t)origin->fingerprint : UNKNOWN,
        .is_foreign = origin->is_foreign,
        .end_offset_ms = -1,
    };
    if (!folder->path || copy_recording(folder, detail) < 0 ||
        job_queue_add(&writer->folder_jobs, job) < 0)
        return error_no_memory(error);
    writer->recording_bytes +=
        folder->series_bytes + (folder->snapshot ? strlen(folder->snapshot) : 0);
    return flush_if_full(writer, error);
}
