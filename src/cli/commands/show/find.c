/* jobmon show: finds the rows of one id in the database and the spool, and chooses among them. */
#include <inttypes.h>
#include <string.h>

#include "cli/commands/show/show.h"
#include "cli/message.h"
#include "cli/reading.h"
#include "spool/naming.h"
#include "spool/reader.h"

enum {
    OTHERS_LISTED = 10,
    /* Once the database has the id, only so many folders that are not named for it are read. */
    STRANGE_FOLDERS_READ = 200,
};

/* A candidate's cells: the job columns below, then where the rest of it is. */
enum {
    ATTEMPT,
    STEP,
    HOST,
    STATE,
    STARTED,
    WALL,
    CPU_TIME,
    MEMORY,
    LISTED_COUNT,
    ROW_ID = LISTED_COUNT,
    FOLDER,
    RANK, /* 0 for a whole job, 1 for a step, or RANK_REPLACED */
    CANDIDATE_CELL_COUNT,
    RANK_REPLACED = 2,
};

#define LISTED_COLUMNS "attempt step host state started wall_ms cpu_time_ms max_rss_bytes"

struct search {
    const struct show_request *request;
    struct grid *candidates;
    size_t columns[LISTED_COUNT];
    size_t stored_count; /* the candidates from the database, which come first */
    size_t strange_folders;
    struct error problem; /* the first folder that could not be read */
};

static void set_up(struct search *search)
{
    static const struct column number = {"", "", CELL_COUNT};
    static const struct column text = {"", "", CELL_TEXT};
    struct grid *grid = search->candidates;
    struct span name;
    for (struct span rest = span_of(LISTED_COLUMNS); span_split(&rest, ' ', &name);) {
        search->columns[grid->column_count] = (size_t)job_column_find(name);
        grid->columns[grid->column_count] = job_column(search->columns[grid->column_count]);
        grid->column_count++;
    }
    grid->columns[ROW_ID] = grid->columns[RANK] = &number;
    grid->columns[FOLDER] = &text;
    grid->column_count = CANDIDATE_CELL_COUNT;
}

static bool is_wanted(const struct show_request *request, const struct job *job)
{
    return (!request->job_id || strcmp(request->job_id, job->job_id) == 0) &&
           (!is_known(request->attempt) || request->attempt == job->attempt) &&
           (!request->step || strcmp(request->step, job->step) == 0) &&
           job_filter_matches(request->filter, job);
}

static int add_candidate(struct search *search, const struct job *job, const char *folder,
                         struct error *error)
{
    union cell cells[CANDIDATE_CELL_COUNT];
    for (size_t i = 0; i < LISTED_COUNT; i++)
        cells[i] = job_get(job, search->columns[i]);
    cells[ROW_ID].integer = job->row_id;
    cells[FOLDER].text = folder;
    cells[RANK].integer = job->step[0] != '\0';
    return grid_add(search->candidates, cells, error);
}

static int take_stored(void *context, const struct job *job, struct error *error)
{
    struct search *search = context;
    return is_wanted(search->request, job) ? add_candidate(search, job, NULL, error) : 0;
}

static int search_store(struct search *search, struct store *store, struct error *error)
{
    struct job_filter by_id = {
        {{job_column_find(span_of("job_id")), .value = search->request->job_id}},
        1,
        UNKNOWN,
        UNKNOWN};
    struct job_query query = {&by_id, JOB_ALL_COLUMNS, .with_tags = true};
    int result = store_each_job(store, &query, &(struct job_sink){take_stored, search}, error);
    search->stored_count = search->candidates->count;
    return result;
}

static bool text_is(union cell cell, const char *text)
{
    return strcmp(cell.text ? cell.text : "", text) == 0;
}

/* Whether a stored row was made from this folder, perhaps with other nodes' or an import. */
static bool row_covers(const union cell row[], const struct job *job)
{
    if (!text_is(row[STEP], job->step))
        return false;
    if (!is_known(job->started_ms) || !is_known(row[STARTED].integer))
        return row[STARTED].integer == job->started_ms;
    int64_t row_end_ms = add_known(row[STARTED].integer, row[WALL].integer);
    return row[ATTEMPT].integer == job->attempt && job->started_ms <= row_end_ms &&
           row[STARTED].integer <= add_known(job->started_ms, job->wall_ms);
}

static int take_folder_job(struct search *search, const struct job *job, const char *folder,
                           struct error *error)
{
    for (size_t i = 0; i < search->stored_count; i++) {
        union cell *row = search->candidates->rows[i];
        if (!row_covers(row, job))
            continue;
        /* Of a job that had not ended when it was loaded, the folder knows more. */
        bool went_on = add_known(job->started_ms, job->wall_ms) >
                       add_known(row[STARTED].integer, row[WALL].integer);
        if (!text_is(row[STATE], "running") && !(text_is(row[STATE], "lost") && went_on))
            return 0;
        row[RANK].integer = RANK_REPLACED;
    }
    return add_candidate(search, job, folder, error);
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
    struct job_detail detail;
    job_detail_clear(&detail);
    int result = spool_read(folder, SPOOL_SUMMARY, &detail, error);
    if (result == 0 && is_wanted(search->request, &detail.job)) {
        result = take_folder_job(search, &detail.job, folder->path, error);
    } else if (result < 0 && result != -ENOMEM) {
        note_problem(search, error->text);
        result = 0;
    }
    job_detail_free(&detail);
    return result;
}

static bool can_skip_folder(void *context, const char *path, uint64_t fingerprint)
{
    struct search *search = context;
    const char *name = strrchr(path, '/') + 1;
    (void)fingerprint;
    return search->stored_count && strchr(name, '.') &&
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
    if (request->folder)
        return error_set(error, ENOENT, "no attempt in %.600s matches", request->folder);
    if (search->problem.text[0])
        say_warning("%s", search->problem.text);
    bool is_narrowed =
        is_known(request->attempt) || request->step || !job_filter_is_empty(request->filter);
    return error_set(error, ENOENT,
                     "'%.256s' is neither a job folder nor the id of a job %sin the database or "
                     "the spool; 'jobmon report' and 'jobmon top' list ids",
                     request->job_id, is_narrowed ? "that matches the options " : "");
}

/* Reads the best candidate, and leaves the others. */
static int take_best(struct grid *candidates, struct store *store, struct job_detail *detail,
                     struct error *error)
{
    grid_sort(candidates, &(struct grid_order){{{RANK}, {STARTED, true}, {ATTEMPT, true}}, 3});
    while (candidates->rows[candidates->count - 1][RANK].integer == RANK_REPLACED)
        grid_keep(candidates, candidates->count - 1);
    const union cell *best = candidates->rows[0];
    int result = best[FOLDER].text
                     ? spool_read_path(best[FOLDER].text, SPOOL_EVERYTHING, detail, error)
                     : store_read_detail(store, best[ROW_ID].integer, detail, error);
    grid_reverse(candidates);
    grid_keep(candidates, candidates->count - 1);
    return result;
}

int show_find(const struct settings *settings, const struct show_request *request,
              struct job_detail *detail, struct grid *others, struct error *error)
{
    struct search search = {request, others};
    struct store *store = NULL;
    set_up(&search);
    int result = 0;
    if (request->job_id && settings->database)
        result = store_open(&store, settings->database, STORE_READ, error);
    if (result == 0 && store)
        result = search_store(&search, store, error);
    if (result == 0 || result == -ENOENT)
        result = search_folders(&search, settings->spool_dir, error);
    if (result == 0)
        result = others->count ? take_best(others, store, detail, error)
                               : explain_absence(&search, error);
    store_close(store);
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
    column_choice_add_named(&choice, others, LISTED_COLUMNS);
    int result = grid_write(others, &choice, row_format_find("table"),
                            &(struct table_layout){"cpu_time_ms wall_ms step host"}, stdout, error);
    if (result == 0 && count > others->count)
        reading_print_note("And %zu earlier ones.", count - others->count);
    if (result == 0)
        reading_print_note("Choose one with --attempt, --step, --host or --until.");
    return result;
}
