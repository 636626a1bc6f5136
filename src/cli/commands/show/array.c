/* jobmon show: an array as a whole. */
#include <inttypes.h>

#include "base/clock.h"
#include "cli/commands/show/show.h"
#include "cli/reading.h"
#include "render/json.h"
#include "render/plot.h"

enum {
    OUTLIERS_LISTED = 10
};

static const struct {
    const char *label, *word;
    enum column_id column, limit;
} figures[FIGURE_COUNT] = {
    [FIGURE_MEMORY] = {"Memory", "memory", COLUMN_max_rss_bytes, COLUMN_memory_limit_bytes},
    [FIGURE_CPU] = {"CPU time", "CPU", COLUMN_cpu_time_ms, NO_COLUMN},
    [FIGURE_WALL] = {"Wall time", "wall", COLUMN_wall_ms, COLUMN_time_limit_ms},
};

static const enum column_id task_columns[] = {
    COLUMN_job_id,      COLUMN_array_index, COLUMN_attempt,       COLUMN_host,
    COLUMN_state,       COLUMN_exit_status, COLUMN_started,       COLUMN_wall_ms,
    COLUMN_cpu_time_ms, COLUMN_scope,       COLUMN_max_rss_bytes,
};

/* These follow a task's columns. */
enum {
    WHY = ARRAY_LENGTH(task_columns),
    GRAVITY,
    TASK_CELL_COUNT,
};

/* Fills in why the task stands out, or leaves `why` empty. The graver, the higher the result. */
static double explain_task(const struct job_array *array, const struct array_task *task,
                           const struct job *job, char why[SHOW_LINE_ROOM])
{
    double gravity = 0;
    why[0] = '\0';
    for (enum group_figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double ratio = job_array_outlier_ratio(array, task, figure);
        /* CPU time mostly follows wall time, and a task that was cut short is low in all. */
        bool is_implied =
            (figure == FIGURE_CPU && !isnan(job_array_outlier_ratio(array, task, FIGURE_WALL))) ||
            (ratio < 1 && !job_seems_to_have_finished(job));
        if (isnan(ratio) || is_implied)
            continue;
        text_append(why, SHOW_LINE_ROOM, "%s%s %.*fx", why[0] ? ", " : "", figures[figure].word,
                    ratio < 1 ? 2 : 1, ratio);
        gravity = fmax(gravity, fabs(log(fmax(ratio, 0.01))));
    }
    if (!job_has_failed(job) && job->state != STATE_LOST)
        return gravity;
    if (!why[0])
        text_copy(why, SHOW_LINE_ROOM, job_state_names[job->state]);
    /* Where many failed alike, the rare endings and the odd figures say more. */
    return gravity + (double)OUTLIERS_LISTED / 4 / (double)array->states[job->state];
}

static int list_tasks(const struct shown_array *shown, bool only_outliers, struct grid *grid,
                      struct error *error)
{
    static const struct column why_column = {"outlier", "STANDS OUT BY", CELL_TEXT};
    static const struct column gravity_column = {"", "", CELL_REAL};
    for (size_t i = 0; i < WHY; i++)
        grid->columns[grid->column_count++] = job_column(task_columns[i]);
    grid->columns[grid->column_count++] = &why_column;
    grid->columns[grid->column_count++] = &gravity_column;
    int result = 0;
    for (size_t i = 0; result == 0 && i < shown->array.count; i++) {
        const struct array_task *task = &shown->array.tasks[i];
        struct job job;
        char why[SHOW_LINE_ROOM];
        union cell cells[TASK_CELL_COUNT];
        job_queue_read(&shown->jobs, task->place, &job);
        for (size_t k = 0; k < WHY; k++)
            cells[k] = job_get(&job, task_columns[k]);
        cells[GRAVITY].real = explain_task(&shown->array, task, &job, why);
        cells[WHY].text = why[0] ? why : NULL;
        if (why[0] || !only_outliers)
            result = grid_add(grid, cells, error);
    }
    if (only_outliers)
        grid_sort(grid, &(struct grid_order){{{GRAVITY, true}}, 1});
    return result;
}

static const char *state_name(enum job_state state)
{
    return state ? job_state_names[state] : "unknown";
}

static void print_facts(const struct terminal *terminal, const struct job_array *array,
                        const struct job *latest)
{
    char line[SHOW_LINE_ROOM];
    TEXT_FORMAT(line, "Array %s%s%s", latest->array_id, latest->name[0] ? ": " : "", latest->name);
    show_print_heading(terminal, "", line);
    TEXT_FORMAT(line, "%zu", array->count);
    const char *before = ": ";
    for (enum job_state state = 0; state < ARRAY_LENGTH(array->states); state++) {
        if (!array->states[state])
            continue;
        text_append(line, sizeof line, "%s%zu %s", before, array->states[state], state_name(state));
        before = ", ";
    }
    if (array->retried)
        text_append(line, sizeof line, "; %zu ran more than once", array->retried);
    show_print_field(terminal, "Tasks", line);
    if (is_known(array->first_started_ms))
        TEXT_COPY(line, format_local_instant(array->first_started_ms, "%Y-%m-%d %H:%M:%S %Z").text);
    if (array->last_started_ms > array->first_started_ms)
        show_append_part(line, "the last after ",
                         format_duration(array->last_started_ms - array->first_started_ms).text);
    show_append_part(line, "by ", latest->user);
    show_print_field(terminal, is_known(array->first_started_ms) ? "Started" : "Run", line);
    show_append_part(line, "cluster ", latest->cluster);
    show_append_part(line, "account ", latest->account);
    show_append_part(line, "partition ", latest->partition);
    show_print_field(terminal, "Queue", line);
}

/* Of the tasks that have one. They differ where a task was retried with more. */
struct limits {
    int64_t lowest, highest;
};

static struct limits limits_of(const struct shown_array *shown, enum column_id column)
{
    struct limits limits = {UNKNOWN, UNKNOWN};
    for (size_t i = 0; column != NO_COLUMN && i < shown->array.count; i++) {
        struct job job;
        job_queue_read(&shown->jobs, shown->array.tasks[i].place, &job);
        int64_t limit = job_get(&job, column).integer;
        if (is_known(limit) && (!is_known(limits.lowest) || limit < limits.lowest))
            limits.lowest = limit;
        limits.highest = MAX(limits.highest, limit);
    }
    return limits;
}

static int print_spreads(const struct terminal *terminal, const struct shown_array *shown,
                         struct error *error)
{
    static const struct column columns[] = {
        {"figure", "", CELL_TEXT},           {"lowest", "LOWEST", CELL_TEXT},
        {"p50", "MEDIAN", CELL_TEXT},        {"p95", "P95", CELL_TEXT},
        {"highest", "HIGHEST", CELL_TEXT},   {"limit", "LIMIT", CELL_TEXT},
        {"plot", "0 TO HIGHEST", CELL_TEXT},
    };
    struct grid grid = {0};
    struct column_choice all = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(columns); i++) {
        grid.columns[grid.column_count++] = &columns[i];
        column_choice_add(&all, i);
    }
    int result = 0;
    for (enum group_figure figure = 0; result == 0 && figure < FIGURE_COUNT; figure++) {
        const struct spread *spread = &shown->array.spreads[figure];
        if (!spread->count)
            continue;
        enum cell_type type = job_column(figures[figure].column)->type;
        struct limits limits = limits_of(shown, figures[figure].limit);
        const int64_t values[] = {spread->lowest, spread->p50, spread->p95, spread->highest,
                                  limits.lowest};
        struct label labels[ARRAY_LENGTH(values)];
        union cell cells[ARRAY_LENGTH(columns)] = {{figures[figure].label}};
        for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
            labels[i] = format_cell(type, (union cell){.integer = values[i]});
            cells[1 + i].text = is_known(values[i]) ? labels[i].text : NULL;
        }
        struct label *limit = &labels[ARRAY_LENGTH(values) - 1];
        if (limits.highest != limits.lowest)
            text_append(limit->text, sizeof limit->text, " to %s",
                        format_cell(type, (union cell){.integer = limits.highest}).text);
        struct plot plot = plot_box(
            terminal, &(struct plot_axis){type, 22, 0, (double)MAX(spread->highest, 1)},
            &(struct box){spread->lowest, spread->p25, spread->p50, spread->p75, spread->highest});
        cells[1 + ARRAY_LENGTH(values)].text = plot.text;
        result = grid_add(&grid, cells, error);
    }
    if (grid.count)
        putchar('\n');
    if (result == 0)
        result = grid_write(&grid, &all, row_format_find("table"),
                            &(struct table_layout){"plot p95 limit", "plot"}, stdout, error);
    grid_clear(&grid);
    return result;
}

static void print_notes(const struct shown_array *shown)
{
    const struct job_array *array = &shown->array;
    size_t shared = 0;
    size_t partial = 0;
    size_t with_cache = 0;
    for (size_t i = 0; i < array->count; i++) {
        struct job job;
        job_queue_read(&shown->jobs, array->tasks[i].place, &job);
        shared += job.scope == SCOPE_SHARED;
        partial += job.scope == SCOPE_PARTIAL;
        with_cache += sources[job.memory_source].counts_cache;
    }
    if (array->states[STATE_RUNNING])
        reading_print_note("The spread leaves out running tasks (%zu).",
                           array->states[STATE_RUNNING]);
    if (shared)
        reading_print_note(
            "The spread leaves out the memory and CPU time of tasks in a shared cgroup (%zu).",
            shared);
    if (partial)
        reading_print_note("The spread leaves out partial tasks (%zu), which may have used more.",
                           partial);
    if (with_cache)
        reading_print_note("Memory from a scheduler (%zu of %zu) may include page cache.",
                           with_cache, array->count);
    if (array->other_rows)
        reading_print_note("Rows of other arrays with this id (%zu) are left out. --until, --user "
                           "or --cluster chooses another.",
                           array->other_rows);
}

static int print_outliers(const struct terminal *terminal, const struct job *latest,
                          struct grid *outliers, struct error *error)
{
    size_t count = outliers->count;
    putchar('\n');
    if (!count) {
        puts("No task stands out.");
        return 0;
    }
    show_print_heading(terminal, "", "Outliers, against the median");
    struct column_choice choice = {0};
    column_choice_add_named(&choice, outliers,
                            "job_id host state wall_ms cpu_time_ms max_rss_bytes outlier");
    grid_keep(outliers, OUTLIERS_LISTED);
    int result = grid_write(outliers, &choice, row_format_find("table"),
                            &(struct table_layout){"cpu_time_ms host", "outlier"}, stdout, error);
    if (result == 0 && count > outliers->count)
        reading_print_note("And %zu more, which --format csv lists.", count - outliers->count);
    if (result == 0)
        reading_print_note("`jobmon show %s` explains one task, and `jobmon report --array-id %s "
                           "--by finding` counts their findings.",
                           outliers->rows[0][0].text, latest->array_id);
    return result;
}

static json_t *json_of_spread(const struct spread *spread)
{
    static const char *const names[] = {"count", "min", "p25", "p50", "p75", "p95", "max"};
    const int64_t values[] = {spread->count, spread->lowest, spread->p25,    spread->p50,
                              spread->p75,   spread->p95,    spread->highest};
    json_t *object = json_object();
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        object = json_with_member(object, names[i],
                                  json_of_cell(CELL_COUNT, (union cell){.integer = values[i]}));
    return object;
}

static int print_json(const struct shown_array *shown, const struct job *latest,
                      const struct grid *outliers, struct error *error)
{
    static const enum column_id columns[] = {COLUMN_array_id, COLUMN_name,    COLUMN_cluster,
                                             COLUMN_user,     COLUMN_account, COLUMN_partition};
    const struct job_array *array = &shown->array;
    json_t *object = json_object();
    for (size_t i = 0; i < ARRAY_LENGTH(columns); i++) {
        const struct column *column = job_column(columns[i]);
        object = json_with_member(object, column->name,
                                  json_of_cell(column->type, job_get(latest, columns[i])));
    }
    for (enum group_figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figures[figure].limit == NO_COLUMN)
            continue;
        const struct column *column = job_column(figures[figure].limit);
        struct limits limits = limits_of(shown, figures[figure].limit);
        union cell cell = {.integer = limits.lowest == limits.highest ? limits.lowest : UNKNOWN};
        object = json_with_member(object, column->name, json_of_cell(column->type, cell));
    }
    object = json_with_member(object, "tasks", json_integer((json_int_t)array->count));
    json_t *states = json_object();
    for (enum job_state state = 0; state < ARRAY_LENGTH(array->states); state++) {
        if (array->states[state])
            states = json_with_member(states, state_name(state),
                                      json_integer((json_int_t)array->states[state]));
    }
    object = json_with_member(object, "states", states);
    for (enum group_figure figure = 0; figure < FIGURE_COUNT; figure++)
        object = json_with_member(object, job_column(figures[figure].column)->name,
                                  json_of_spread(&array->spreads[figure]));
    json_t *list = json_array();
    for (size_t i = 0; i < outliers->count; i++)
        list = json_with_item(list, json_of_row(outliers->columns, GRAVITY, outliers->rows[i]));
    int result =
        json_print_new(json_with_member(object, "outliers", list), JSON_INDENT(2), stdout, error);
    if (result == 0)
        putchar('\n');
    return result;
}

static int print_text(const struct shown_array *shown, const struct job *latest,
                      struct grid *outliers, struct error *error)
{
    struct terminal terminal = terminal_of(stdout);
    print_facts(&terminal, &shown->array, latest);
    int result = print_spreads(&terminal, shown, error);
    if (result < 0)
        return result;
    print_notes(shown);
    return print_outliers(&terminal, latest, outliers, error);
}

int show_print_array(const struct shown_array *shown, const struct row_format *format,
                     struct error *error)
{
    struct job latest;
    struct grid tasks = {0};
    struct column_choice all = {0};
    bool is_csv = format == row_format_find("csv");
    job_queue_read(&shown->jobs, shown->array.latest_place, &latest);
    for (size_t i = 0; i < GRAVITY; i++)
        column_choice_add(&all, i);
    int result = list_tasks(shown, !is_csv, &tasks, error);
    if (result == 0 && is_csv)
        result = grid_write(&tasks, &all, format, &(struct table_layout){0}, stdout, error);
    else if (result == 0 && row_format_is_for_people(format))
        result = print_text(shown, &latest, &tasks, error);
    else if (result == 0)
        result = print_json(shown, &latest, &tasks, error);
    grid_clear(&tasks);
    return result;
}
