/* jobmon show: finds the rows of one id in the database and the spool, and chooses among them. */
#include <inttypes.h>
#include <string.h>

#include "cli/commands/show/show.h"
#include "cli/message.h"
#include "cli/reading.h"
#include "merge/match.h"
#include "merge/merge.h"
#include "spool/naming.h"
#include "spool/reader.h"

#define NO_SUCH_NODE "the job had no monitor on %.256s"

enum {
    OTHERS_LISTED = 10,
    /* Once the database has the id, only so many folders that are not named for it are read. */
    STRANGE_FOLDERS_READ = 200,
};

/* A candidate's cells: these columns, then where its records are. */
static const enum column_id listed_columns[] = {
    COLUMN_attempt, COLUMN_step,    COLUMN_host,        COLUMN_state,
    COLUMN_started, COLUMN_wall_ms, COLUMN_cpu_time_ms, COLUMN_max_rss_bytes,
};

enum {
    ATTEMPT = 0,
    STARTED = 4,
    LISTED_COUNT = ARRAY_LENGTH(listed_columns),
    ROW_ID = LISTED_COUNT, /* of a stored row */
    FIRST_RECORD,          /* else the place of its group among those merged here */
    IS_STEP,
    NODE, /* whose figures alone are wanted */
    CANDIDATE_CELL_COUNT,
};

struct search {
    const struct show_request *request;
    struct store *store; /* may be NULL */
    struct grid *candidates;
    struct shown_array *tasks;
    int64_t plain_started_ms; /* of the latest candidate that is no task of the array */
    /* The folders that the database lacks something of, then the stored records around them. */
    struct record_list unloaded;
    int64_t stored_count; /* of rows with the id */
    size_t strange_folders;
    bool is_reading_tasks;
    bool lacks_node;      /* a row matches, but for --node */
    struct error problem; /* the first folder that could not be read */
};

static void set_up(struct grid *grid)
{
    static const struct column number = {"", "", CELL_COUNT};
    static const struct column text = {"", "", CELL_TEXT};
    for (size_t i = 0; i < CANDIDATE_CELL_COUNT; i++)
        grid->columns[i] = i < LISTED_COUNT ? job_column(listed_columns[i])
                           : i == NODE      ? &text
                                            : &number;
    grid->column_count = CANDIDATE_CELL_COUNT;
}

static bool has_the_id(const struct show_request *request, const struct job *job)
{
    return !request->job_id || strcmp(request->job_id, job->job_id) == 0 ||
           (job->raw_job_id[0] && strcmp(request->job_id, job->raw_job_id) == 0);
}

/* The options that choose among one job's rows ask for a job. */
static bool is_task(const struct show_request *request, const struct job *job)
{
    return request->job_id && job->array_id[0] && strcmp(request->job_id, job->array_id) == 0 &&
           !job->step[0] && !is_known(request->attempt) && !request->step && !request->node;
}

static bool is_wanted(const struct show_request *request, const struct job *job)
{
    return has_the_id(request, job) &&
           (!is_known(request->attempt) || request->attempt == job->attempt) &&
           (!request->step || strcmp(request->step, job->step) == 0) &&
           job_filter_matches(request->filter, job);
}

/* The node that --node names, or that --host does if it is not the row's own. NULL if none. */
static const char *wanted_node(const struct show_request *request, const struct job *row,
                               struct record *const *records, size_t count)
{
    struct job on_node = *row;
    for (size_t i = 0; i < count; i++) {
        const char *host = records[i]->job.host;
        TEXT_COPY(on_node.host, host);
        if (!records[i]->is_import && (!request->node || strcmp(request->node, host) == 0) &&
            (is_wanted(request, &on_node) || is_wanted(request, row)))
            return host;
    }
    return NULL;
}

static bool may_want_node(const struct show_request *request, const struct job *row)
{
    return request->node || (row->nodes_seen > 1 && !is_wanted(request, row));
}

/* Returns 1 if it has a finding that the filter asks for, or if that asks for none. */
static int has_finding(const struct job_filter *filter, struct record *const *records, size_t count,
                       struct error *error)
{
    AUTO_DETAIL struct job_detail detail;
    job_detail_clear(&detail);
    if (filter->findings.count && merge_records(records, count, MERGE_EVERYTHING, &detail) < 0)
        return error_no_memory(error);
    return job_filter_matches_findings(filter, &detail);
}

static int offer_task(struct search *search, const struct job *row, struct error *error)
{
    struct shown_array *tasks = search->tasks;
    if (job_filter_matches(search->request->filter, row) &&
        (job_array_add(&tasks->array, row, tasks->jobs.length) < 0 ||
         job_queue_add(&tasks->jobs, row) < 0))
        return error_no_memory(error);
    return 0;
}

static int offer(struct search *search, const struct job *row, struct record *const *records,
                 size_t count, int64_t first_record, struct error *error)
{
    const struct show_request *request = search->request;
    int result = has_finding(request->filter, records, count, error);
    if (result <= 0)
        return result;
    if (is_task(request, row))
        return offer_task(search, row, error);
    union cell cells[CANDIDATE_CELL_COUNT];
    cells[NODE].text =
        may_want_node(request, row) ? wanted_node(request, row, records, count) : NULL;
    search->lacks_node |= request->node && !cells[NODE].text && is_wanted(request, row);
    if (!cells[NODE].text && (request->node || !is_wanted(request, row)))
        return 0;
    for (size_t i = 0; i < LISTED_COUNT; i++)
        cells[i] = job_get(row, listed_columns[i]);
    if (request->job_id && strcmp(request->job_id, row->array_id) != 0)
        search->plain_started_ms = MAX(search->plain_started_ms, row->started_ms);
    cells[ROW_ID].integer = row->row_id;
    cells[FIRST_RECORD].integer = first_record;
    cells[IS_STEP].integer = row->step[0] != '\0';
    return grid_add(search->candidates, cells, error);
}

static int offer_stored(void *context, const struct job *row, struct error *error)
{
    struct search *search = context;
    /* Slurm gives one task the array's number as its raw id, and it must not come twice. */
    if (is_task(search->request, row) != search->is_reading_tasks)
        return 0;
    for (size_t i = 0; i < search->unloaded.count; i++) {
        if (search->unloaded.records[i]->job.row_id == row->row_id)
            return 0;
    }
    AUTO_RECORD_LIST struct record_list list = {0};
    int result = may_want_node(search->request, row) || search->request->filter->findings.count
                     ? store_read_records(search->store, row->row_id, &list, error)
                     : 0;
    if (result < 0)
        return result == -ESTALE ? 0 : result;
    sort_group(list.records, list.count);
    return offer(search, row, list.records, list.count, UNKNOWN, error);
}

static struct job_filter filter_by_id(const struct show_request *request, enum column_id column)
{
    return (struct job_filter){{{(int)column, .value = request->job_id}}, 1, UNKNOWN, UNKNOWN};
}

static int offer_stored_by(struct search *search, enum column_id column, struct error *error)
{
    struct job_filter by_id = filter_by_id(search->request, column);
    struct job_query query = {&by_id, column_set_all(), .with_tags = true};
    search->is_reading_tasks = column == COLUMN_array_id;
    return store_each_job(search->store, &query, &(struct job_sink){offer_stored, search}, error);
}

static int offer_all(struct search *search, struct error *error)
{
    struct record_list *list = &search->unloaded;
    int result =
        search->store && list->count ? store_add_neighbours(search->store, list, error) : 0;
    if (result == 0 && match_records(list->records, list->count) < 0)
        return error_no_memory(error);
    for (size_t first = 0, length; result == 0 && first < list->count; first += length) {
        AUTO_DETAIL struct job_detail row;
        job_detail_clear(&row);
        length = match_group_length(list->records + first, list->count - first);
        if (merge_records(list->records + first, length, MERGE_ROW_AND_PARTS, &row) < 0)
            return error_no_memory(error);
        family_settle(search->request->families, &row.job);
        result = offer(search, &row.job, list->records + first, length, (int64_t)first, error);
    }
    if (result < 0 || !search->store)
        return result;
    result = offer_stored_by(search, COLUMN_job_id, error);
    if (result == 0)
        result = offer_stored_by(search, COLUMN_raw_job_id, error);
    return result < 0 ? result : offer_stored_by(search, COLUMN_array_id, error);
}

/* Appends the record that a folder makes. NULL for want of memory. */
static struct record *add_record(struct record_list *list, struct job_detail *folder)
{
    struct record *record = record_list_add(list);
    if (!record || recording_pack(&record->recording, folder, SERIES_MAX_POINTS) < 0)
        return NULL;
    record->job = folder->job;
    record_normalise(record);
    return record;
}

static int take_folder(struct search *search, const struct job_folder *folder,
                       struct job_detail *detail, struct error *error)
{
    struct record_list *list = &search->unloaded;
    struct record *record = add_record(list, detail);
    if (!record)
        return error_no_memory(error);
    record->is_foreign = folder_is_foreign(folder);
    /* Of a job that runs, the folder also knows what it uses now. */
    bool is_running = record->job.state == STATE_RUNNING;
    int is_stored =
        search->store && !is_running ? store_has_record(search->store, record, error) : 0;
    if (is_stored)
        record_list_remove(list, list->count - 1);
    return MIN(is_stored, 0);
}

static void note_problem(void *context, const char *message)
{
    struct search *search = context;
    if (!search->problem.text[0])
        TEXT_COPY(search->problem.text, message);
}

static int visit_folder(void *context, const struct job_folder *folder, struct error *error)
{
    struct search *search = context;
    AUTO_DETAIL struct job_detail detail;
    job_detail_clear(&detail);
    int result = spool_read(folder, SPOOL_SUMMARY, &detail, error);
    if (result == 0 && !has_the_id(search->request, &detail.job) &&
        !is_task(search->request, &detail.job))
        return 0;
    job_detail_free(&detail);
    if (result == 0)
        result = spool_read(folder, SPOOL_EVERYTHING, &detail, error);
    if (result == 0)
        result = take_folder(search, folder, &detail, error);
    else if (result != -ENOMEM)
        note_problem(search, error->text);
    return result == -ENOMEM ? result : 0;
}

static bool can_skip_folder(void *context, const char *path, uint64_t fingerprint)
{
    struct search *search = context;
    const char *name = strrchr(path, '/') + 1;
    (void)fingerprint;
    return search->stored_count > 0 && strchr(name, '.') &&
           !spool_name_matches(name, &(struct spool_name){search->request->job_id, ""}) &&
           ++search->strange_folders > STRANGE_FOLDERS_READ;
}

static int search_folders(struct search *search, const char *spool_dir, struct error *error)
{
    char root[PATH_MAX];
    const char *path = search->request->folder ? search->request->folder : root;
    struct spool_visitor visitor = {can_skip_folder, visit_folder, note_problem, search};
    int result = path == root ? spool_search_root(spool_dir, root, sizeof root, error) : 0;
    if (result == 0)
        result = spool_walk(path, &visitor, error);
    if (result < 0 && result != -ENOENT)
        note_problem(search, error->text);
    return result == -ENOMEM ? result : 0;
}

static int explain_absence(const struct search *search, struct error *error)
{
    const struct show_request *request = search->request;
    if (search->lacks_node)
        return error_set(error, ENOENT, NO_SUCH_NODE, request->node);
    if (request->folder)
        return error_set(error, ENOENT, "no attempt in %.600s matches", request->folder);
    if (search->problem.text[0])
        say_warning("%s", search->problem.text);
    bool is_narrowed = is_known(request->attempt) || request->step || request->node ||
                       !job_filter_is_empty(request->filter);
    return error_set(error, ENOENT,
                     "'%.256s' is neither a job folder nor the id of a job %sin the database or "
                     "the spool; 'jobmon report' and 'jobmon top' list ids",
                     request->job_id, is_narrowed ? "that matches the options " : "");
}

static int merge_shown(struct record *const *records, size_t count, const char *node,
                       struct shown_job *shown, struct error *error)
{
    struct job_detail *detail = &shown->detail;
    int result = node ? merge_one_node(records, count, node, detail)
                      : merge_records(records, count, MERGE_EVERYTHING, detail);
    shown->is_one_node = node && detail->job.nodes != 1;
    if (node && result == -ENOENT)
        return error_set(error, ENOENT, NO_SUCH_NODE, node);
    return result < 0 ? error_no_memory(error) : 0;
}

int show_take_folder(const struct show_request *request, struct job_detail *folder,
                     struct shown_job *shown, struct error *error)
{
    AUTO_RECORD_LIST struct record_list list = {0};
    struct job *job = &folder->job;
    family_settle(request->families, job);
    if (!is_wanted(request, job) || !job_filter_matches_findings(request->filter, folder) ||
        (request->node && strcmp(request->node, job->host) != 0))
        return 0;
    if (!add_record(&list, folder))
        return error_no_memory(error);
    int result = merge_shown(list.records, 1, NULL, shown, error);
    return result < 0 ? result : 1;
}

/* Reads the best candidate, and leaves the others. */
static int take_best(struct search *search, struct shown_job *shown, struct error *error)
{
    struct grid *candidates = search->candidates;
    grid_sort(candidates, &(struct grid_order){{{IS_STEP}, {STARTED, true}, {ATTEMPT, true}}, 3});
    const union cell *best = candidates->rows[0];
    struct record_list *list = &search->unloaded;
    size_t first = (size_t)MAX(best[FIRST_RECORD].integer, 0);
    int result = 0;
    if (!is_known(best[FIRST_RECORD].integer)) {
        record_list_free(list);
        result = store_read_records(search->store, best[ROW_ID].integer, list, error);
        sort_group(list->records, list->count);
    }
    if (result == 0)
        result = merge_shown(list->records + first,
                             match_group_length(list->records + first, list->count - first),
                             best[NODE].text, shown, error);
    grid_reverse(candidates);
    grid_keep(candidates, candidates->count - 1);
    return result;
}

/* Where an id has been both, the later one is meant. */
static int take_array_or_job(struct search *search, struct shown_job *shown, struct error *error)
{
    struct job_array *array = &shown->tasks.array;
    if (job_array_finish(array) < 0)
        return error_no_memory(error);
    if (array->count && array->last_started_ms >= search->plain_started_ms)
        return 0;
    job_array_free(array);
    return search->candidates->count ? take_best(search, shown, error)
                                     : explain_absence(search, error);
}

int show_find(const struct settings *settings, const struct show_request *request,
              struct shown_job *shown, struct grid *others, struct error *error)
{
    struct search search = {request, .candidates = others, .tasks = &shown->tasks,
                            .plain_started_ms = UNKNOWN};
    struct job_filter by_id = filter_by_id(request, COLUMN_job_id);
    set_up(others);
    int result = 0;
    char room[PATH_MAX];
    const char *database = settings_database_to_read(settings, room);
    if (request->job_id && database)
        result = store_open(&search.store, database, STORE_READ, error);
    if (result == 0 && search.store)
        result = store_count_jobs(search.store, &by_id, &search.stored_count, error);
    if (result == 0 || result == -ENOENT)
        result = search_folders(&search, settings->spool_dir, error);
    if (result == 0)
        result = offer_all(&search, error);
    if (result == 0)
        result = take_array_or_job(&search, shown, error);
    if (result >= 0)
        family_settle(&settings->families, &shown->detail.job);
    record_list_free(&search.unloaded);
    store_close(search.store);
    return result;
}

int show_print_others(struct grid *others, struct error *error)
{
    size_t count = others->count;
    if (!count)
        return 0;
    struct terminal terminal = terminal_of(stdout);
    printf("\n%sOther rows with this id%s\n", terminal_style(&terminal, STYLE_BOLD),
           terminal_style(&terminal, STYLE_RESET));
    grid_sort(others, &(struct grid_order){{{STARTED, true}}, 1});
    grid_keep(others, OTHERS_LISTED);
    grid_reverse(others);
    struct column_choice choice = {0};
    for (size_t i = 0; i < LISTED_COUNT; i++)
        column_choice_add(&choice, i);
    int result = grid_write(others, &choice, row_format_find("table"),
                            &(struct table_layout){"cpu_time_ms wall_ms step host"}, stdout, error);
    if (result == 0 && count > others->count)
        reading_print_note("And %zu earlier ones.", count - others->count);
    if (result == 0)
        reading_print_note("Choose one with --attempt, --step, --host or --until.");
    return result;
}
