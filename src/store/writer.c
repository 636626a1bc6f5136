/* Batches of folders and imported jobs, and how each becomes a record or revises one. */
#include "store/writer.h"

#include <inttypes.h>

#include "merge/match.h"
#include "merge/revise.h"
#include "merge/steps.h"
#include "model/job_queue.h"
#include "store/later.h"
#include "store/neighbours.h"
#include "store/new_ids.h"
#include "store/rows.h"
#include "store/schema.h"
#include "store/settle.h"

/* A batch takes a few tenths of a second, and its pages fit SQLite's cache. */
enum {
    BATCH_BYTES = 10 * 1024 * 1024,
    BATCH_FOLDERS = 2048,
    STEPS_OVERHEAD_BYTES = 32, /* of the heap, and the pointer */
};

/* What a folder brings besides its job. */
struct queued_folder {
    char *path;
    int64_t fingerprint;
    bool is_foreign;
    struct recording recording;
};

struct store_writer {
    struct store *store;
    const struct warner *warner;
    struct job_queue imports, folder_jobs;
    char **import_steps; /* packed, or NULL, for each of `imports` */
    size_t import_count, import_capacity;
    struct queued_folder *folders;
    size_t folder_count, folder_capacity;
    size_t recording_bytes;
    struct id_list changed_rows, nearby_rows;
    struct new_ids new_ids;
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

static void drop_batch(struct store_writer *writer)
{
    while (writer->import_count)
        free(writer->import_steps[--writer->import_count]);
    /* The next batch may need this room for steps instead. */
    job_queue_free(&writer->imports);
    for (size_t i = 0; i < writer->folder_count; i++) {
        free(writer->folders[i].path);
        recording_free(&writer->folders[i].recording);
    }
    writer->folder_count = writer->recording_bytes = 0;
}

void store_writer_free(struct store_writer *writer)
{
    if (!writer)
        return;
    drop_batch(writer);
    free(writer->import_steps);
    free(writer->folders);
    job_queue_free(&writer->folder_jobs);
    id_list_free(&writer->changed_rows);
    id_list_free(&writer->nearby_rows);
    new_ids_free(&writer->new_ids);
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

/* Each new record starts as a row of its own. Settling merges it with the rows nearby. */
static int add_record(struct store_writer *writer, struct error *error)
{
    struct store *store = writer->store;
    struct record *record = &writer->record;
    writer->counts.added++;
    int result = row_write(store, &record, 1, &record->job.row_id, error);
    if (result == 0 && !record->is_import)
        result = records_write(store, record, error);
    if (result == 0 && record->id && !recording_is_empty(&record->recording))
        result = records_write_recording(store, record, error);
    return result < 0 || !writer->nearby_rows.count
               ? result
               : mark_changed(writer, record->job.row_id, error);
}

static int find_nearby(struct store_writer *writer, struct error *error)
{
    writer->nearby_rows.count = 0;
    if (new_ids_take(&writer->new_ids, &writer->record.job))
        return 0;
    return neighbours_find(writer->store, &writer->record, &writer->nearby_rows, error);
}

/* Adds to a stored record what the one in hand knows, and its recording if it has one. */
static int revise(struct store_writer *writer, struct record *stored, struct error *error)
{
    struct store *store = writer->store;
    bool has_new_columns = record_revise(stored, &writer->record);
    struct recording *incoming = &writer->record.recording;
    int has_new_recording = stored->is_import
                                ? steps_revise(&stored->recording.parts, incoming->parts)
                                : recording_revise(&stored->recording, incoming);
    if (has_new_recording < 0)
        return error_no_memory(error);
    if (!has_new_columns && !has_new_recording) {
        writer->counts.unchanged++;
        return 0;
    }
    writer->counts.updated++;
    int result = stored->id ? records_write(store, stored, error)
                            : row_write(store, &stored, 1, &stored->job.row_id, error);
    if (result == 0 && stored->id && has_new_recording)
        result = records_write_recording(store, stored, error);
    return result < 0 ? result : mark_changed(writer, stored->job.row_id, error);
}

/* Returns 1 if the row holds an earlier export of the run in hand. */
static int revise_import_in(struct store_writer *writer, int64_t row_id, struct error *error)
{
    AUTO_RECORD_LIST struct record_list list = {0};
    int result = records_read_row(writer->store, row_id, MERGE_ROW_AND_PARTS, &list, error);
    for (size_t i = 0; result == 0 && i < list.count; i++) {
        if (imports_are_one_run(list.records[i], &writer->record)) {
            result = revise(writer, list.records[i], error);
            return result < 0 ? result : 1;
        }
    }
    return result;
}

static int write_import(struct store_writer *writer, struct error *error)
{
    int result = find_nearby(writer, error);
    for (size_t i = 0; result == 0 && i < writer->nearby_rows.count; i++)
        result = revise_import_in(writer, writer->nearby_rows.ids[i], error);
    return result == 0 ? add_record(writer, error) : MIN(result, 0);
}

/* Returns 1 if only max_rss and cpu_time are left of a monitor's folder that is loaded already. */
static int is_leftover(struct store_writer *writer, const struct queued_folder *folder,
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

/* The reverse: of a folder that was being copied, max_rss or cpu_time came first. */
static int delete_forerunner(struct store_writer *writer, const struct queued_folder *folder,
                             struct error *error)
{
    const struct job *job = &writer->record.job;
    int64_t row_id;
    int result =
        job_is_bare(job)
            ? 0
            : sql_run(writer->store, &row_id, error,
                      "SELECT row_id FROM records WHERE folder = ? AND source_id GLOB 'path-*'"
                      " AND started IS NULL AND (max_rss_bytes = ? OR cpu_time_ms = ?)",
                      "tii", folder->path, job->max_rss_bytes, job->totals[METRIC_CPU]);
    return result <= 0 ? result : row_delete_with_records(writer->store, row_id, error);
}

/* Sets the id of the record in hand. */
static int write_monitor(struct store_writer *writer, struct error *error)
{
    struct record stored;
    int result = records_find_monitor(writer->store, &writer->record.job, &stored, error);
    if (result == 0 && (result = find_nearby(writer, error)) == 0)
        return add_record(writer, error);
    if (result < 0)
        return result;
    writer->record.id = stored.id;
    result = records_read_recording(writer->store, &stored, MERGE_EVERYTHING, error);
    if (result == 0)
        result = revise(writer, &stored, error);
    recording_free(&stored.recording);
    return result;
}

static int write_folder(struct store_writer *writer, struct queued_folder *folder,
                        struct error *error)
{
    int result = is_leftover(writer, folder, error);
    if (result != 0) {
        writer->counts.unchanged++;
        return MIN(result, 0);
    }
    if ((result = delete_forerunner(writer, folder, error)) < 0)
        return result;
    writer->record.is_foreign = folder->is_foreign;
    writer->record.recording = folder->recording;
    result = write_monitor(writer, error);
    folder->recording = writer->record.recording;
    if (result < 0)
        return result;
    return sql_run(writer->store, NULL, error,
                   "UPDATE records SET folder = ?1, fingerprint = ?2"
                   " WHERE id = ?3 AND (folder IS NOT ?1 OR fingerprint IS NOT ?2)",
                   "tii", folder->path, folder->fingerprint, writer->record.id);
}

static bool take_record(struct store_writer *writer, struct job_queue *queue)
{
    struct record *record = &writer->record;
    if (!job_queue_take(queue, &record->job))
        return false;
    record_reset(record, queue == &writer->imports);
    record->job.row_id = 0;
    record_normalise(record);
    return true;
}

static int settle_changed(struct store_writer *writer, struct error *error)
{
    int result = settle_rows(writer->store, &writer->changed_rows, writer->warner, error);
    writer->counts.problems += MAX(result, 0);
    writer->changed_rows.count = 0;
    return MIN(result, 0);
}

static int write_batch(struct store_writer *writer, struct error *error)
{
    /* A folder that is revised may gain an id unnoticed. */
    if (writer->folder_count)
        new_ids_free(&writer->new_ids);
    int result = new_ids_check(&writer->new_ids, writer->store, error);
    for (size_t i = 0; result == 0 && take_record(writer, &writer->imports); i++) {
        writer->record.recording.parts = writer->import_steps[i];
        result = write_import(writer, error);
    }
    for (size_t i = 0; result == 0 && take_record(writer, &writer->folder_jobs); i++)
        result = write_folder(writer, &writer->folders[i], error);
    return result < 0 ? result : settle_changed(writer, error);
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
    drop_batch(writer);
    writer->committed = writer->counts;
    return 0;
}

static int refresh_batch(struct store_writer *writer, struct error *error)
{
    int result = later_take_stale(writer->store, BATCH_FOLDERS, &writer->changed_rows, error);
    return result < 0 ? result : settle_changed(writer, error);
}

int store_refresh_stale_rows(struct store_writer *writer, struct error *error)
{
    int result;
    for (bool is_first = true; (result = later_has_stale(writer->store, error)) > 0;
         is_first = false) {
        if (!is_first)
            sql_give_way();
        if ((result = sql_begin_writing(writer->store, error)) < 0 ||
            (result = sql_end(writer->store, refresh_batch(writer, error), error)) < 0)
            return result;
        writer->committed = writer->counts;
    }
    return result < 0 ? result
                      : schema_add_filter_indexes(writer->store, (struct column_set){0}, error);
}

static int flush_if_full(struct store_writer *writer, struct error *error)
{
    size_t bytes = writer->imports.length + writer->folder_jobs.length + writer->recording_bytes;
    bool is_full = bytes >= BATCH_BYTES || writer->folder_count >= BATCH_FOLDERS;
    if (!is_full)
        return 0;
    /* Building an index reads the whole table. One on a column that stays empty is cheapest now. */
    struct store *store = writer->store;
    int result = store_flush(writer, error);
    return result < 0 ? result
                      : schema_add_filter_indexes(store, store->layout.filled_columns, error);
}

int store_put_import(struct store_writer *writer, const struct job *job, struct part_list *steps,
                     struct error *error)
{
    char *packed = NULL;
    if (ARRAY_RESERVE(writer->import_steps, writer->import_capacity, writer->import_count + 1) <
            0 ||
        (steps && steps->count && !(packed = steps_pack(steps))))
        return error_no_memory(error);
    writer->import_steps[writer->import_count++] = packed;
    writer->recording_bytes += packed ? strlen(packed) + STEPS_OVERHEAD_BYTES : 0;
    if (job_queue_add(&writer->imports, job) < 0)
        return error_no_memory(error);
    return flush_if_full(writer, error);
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
    };
    if (!folder->path || recording_pack(&folder->recording, detail, RECORDING_MAX_POINTS) < 0 ||
        job_queue_add(&writer->folder_jobs, job) < 0)
        return error_no_memory(error);
    writer->recording_bytes += recording_bytes(&folder->recording);
    return flush_if_full(writer, error);
}
