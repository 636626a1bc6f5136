/* jobmon suggest: what each job should ask for. */
#include <string.h>

#include "analysis/advice/advice.h"
#include "analysis/directives/directive.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/reading.h"
#include "render/grid.h"

enum {
    REMARKS_SIZE = 1024,
    MOST_REMARKS_UNDER_TABLE = 20,
};

static const struct option_spec options[] = {
    {"for", DIRECTIVE_SYNTAXES, "print lines to paste into that system's files"},
    {0},
};

static const struct column columns[] = {
    {"name", "NAME", CELL_TEXT, "the name of the job or task"},
    {"runs", "RUNS", CELL_COUNT, "the runs that finished, or were killed for memory or time"},
    {"memory_bytes", "MEMORY", CELL_BYTES, "the memory to ask for on each node"},
    {"cpus", "CPUS", CELL_COUNT, "the CPUs to ask for, on all nodes together"},
    {"wall_ms", "TIME", CELL_DURATION_MS, "the time to ask for"},
    {"fitted", "FITTED", CELL_RATIO, "the share of runs that fitted the advice from earlier runs"},
    {"nodes", "NODES", CELL_COUNT, "the nodes that the advice is for"},
    {"asked_memory_bytes", "MEM NOW", CELL_BYTES, "the memory limit of the latest run"},
    {"asked_cpus", "CPUS NOW", CELL_REAL, "the CPUs that the latest run asked for"},
    {"saved_gib_hours", "GiB-H SAVED", CELL_REAL, "what past runs would have saved in memory"},
    {"saved_core_hours", "CORE-H SAVED", CELL_REAL, "the same in CPUs"},
    {"memory_source", "MEMORY FROM", CELL_TEXT, "jobmon, cylc or sacct"},
    {"note", "NOTE", CELL_TEXT, "why the advice is what it is"},
    {"gpus", "GPUS", CELL_COUNT, "the GPUs to ask for, on all nodes together"},
    {"gpu_memory_bytes", "GPU MEM", CELL_BYTES, "the memory that each GPU must have"},
    {"asked_gpus", "GPUS NOW", CELL_COUNT, "the GPUs that the latest run had"},
    {"saved_gpu_hours", "GPU-H SAVED", CELL_REAL, "what past runs would have saved in GPUs"},
};

/* A table has the wordy columns as remarks below it, and the GPUs' only if some job has any. */
static const char table_columns[] =
    "name runs memory_bytes cpus gpus gpu_memory_bytes wall_ms fitted nodes asked_memory_bytes "
    "asked_cpus asked_gpus saved_gib_hours saved_core_hours saved_gpu_hours";

struct history {
    struct runs_by_name runs;
    size_t nameless;
};

static int take_job(void *context, const struct job *job, struct error *error)
{
    struct history *history = context;
    struct run run = run_of_job(job);
    if (!job->name[0])
        history->nameless++;
    else if (runs_by_name_add(&history->runs, job->name, &run) < 0)
        return error_no_memory(error);
    return 0;
}

static void get_request(const void *context, size_t index, struct resource_request *request)
{
    static char remarks[REMARKS_SIZE];
    const struct named_runs *group = &((const struct runs_by_name *)context)->groups[index];
    struct advice advice = advise(group->runs, group->count);
    advice_remarks(&advice, remarks, sizeof remarks);
    *request = (struct resource_request){
        .name = group->name,
        .remark = remarks,
        .memory_bytes = advice.memory.amount,
        .cpus = advice.cpus,
        .gpus = advice.runs ? advice.gpus.count : UNKNOWN,
        .nodes = advice.nodes,
        .wall_ms = advice.wall.amount,
        .terms = {scheduler_named(advice.uses_select ? "pbs" : "")},
    };
}

static int add_row(struct row_writer *writer, const struct column_choice *choice, const char *name,
                   const struct advice *advice, const char *remarks, bool is_table,
                   struct error *error)
{
    bool has_memory = is_known(advice->memory.amount);
    const union cell cells[ARRAY_LENGTH(columns)] = {
        {.text = name},
        {.integer = (int64_t)advice->runs},
        {.integer = advice->memory.amount},
        {.integer = advice->cpus},
        {.integer = advice->wall.amount},
        {.real = advice->fitted},
        {.integer = is_table && advice->nodes == 1 ? UNKNOWN : advice->nodes},
        {.integer = advice->asked_memory_bytes},
        {.real = advice->asked_cpus},
        {.real = advice->saved_gib_hours},
        {.real = advice->saved_core_hours},
        {.text =
             has_memory && advice->memory.runs ? memory_basis_names[advice->memory_basis] : NULL},
        {.text = remarks[0] ? remarks : NULL},
        {.integer = advice->runs ? advice->gpus.count : UNKNOWN},
        {.integer = advice->gpus.memory.amount},
        {.integer = advice->gpus.asked_count},
        {.real = advice->gpus.saved_hours},
    };
    union cell chosen[ARRAY_LENGTH(columns)];
    for (size_t i = 0; i < choice->count; i++)
        chosen[i] = cells[choice->indexes[i]];
    return rows_add(writer, chosen, error);
}

/* What a table says below its rows. */
struct footer {
    size_t remarked[MOST_REMARKS_UNDER_TABLE];
    size_t remarked_count; /* may exceed the list */
    double saved_gib_hours, saved_core_hours, saved_gpu_hours;
};

static void print_footer(const struct runs_by_name *all, const struct footer *footer)
{
    struct resource_request request;
    putchar('\n');
    for (size_t i = 0; i < MIN(footer->remarked_count, MOST_REMARKS_UNDER_TABLE); i++) {
        get_request(all, footer->remarked[i], &request);
        reading_print_note("%s: %s", request.name, request.remark);
    }
    if (footer->remarked_count > MOST_REMARKS_UNDER_TABLE)
        reading_print_note("%zu more names have notes: see --name NAME, or --format csv.",
                           footer->remarked_count - MOST_REMARKS_UNDER_TABLE);
    if (footer->saved_gib_hours >= 0.05 || footer->saved_core_hours >= 0.05)
        reading_print_note("Where the advice is lower, it would have saved %.1f GiB-hours and %.1f "
                           "core-hours.",
                           footer->saved_gib_hours, footer->saved_core_hours);
    if (footer->saved_gpu_hours >= 0.05)
        reading_print_note("Fewer GPUs would have saved %.1f GPU-hours.", footer->saved_gpu_hours);
    reading_print_note("FITTED is the share of past runs that fitted the advice made from the runs "
                       "before them. --for slurm prints lines to paste.");
}

static bool any_has_gpus(const struct runs_by_name *all)
{
    for (size_t i = 0; i < all->count; i++) {
        for (size_t run = 0; run < all->groups[i].count; run++) {
            if (all->groups[i].runs[run].gpus)
                return true;
        }
    }
    return false;
}

static struct column_choice choose_columns(const struct runs_by_name *all, bool is_table)
{
    struct column_choice choice = {0};
    struct grid grid = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(columns); i++) {
        grid.columns[grid.column_count++] = &columns[i];
        if (!is_table)
            column_choice_add(&choice, i);
    }
    if (is_table)
        column_choice_add_named(&choice, &grid, table_columns);
    if (is_table && !any_has_gpus(all))
        column_choice_drop_gpus(&choice, &grid);
    return choice;
}

static int print_rows(const struct runs_by_name *all, const struct row_format *format,
                      struct error *error)
{
    static const struct table_layout layout = {
        .optional = "saved_core_hours saved_gib_hours saved_gpu_hours asked_cpus "
                    "asked_memory_bytes asked_gpus nodes"};
    bool is_table = row_format_is_for_people(format);
    const struct column *shown[ARRAY_LENGTH(columns)];
    struct column_choice choice = choose_columns(all, is_table);
    for (size_t i = 0; i < choice.count; i++)
        shown[i] = &columns[choice.indexes[i]];
    struct row_writer *writer = NULL;
    int result = rows_begin(&writer, format, shown, choice.count, stdout, error);
    if (result >= 0)
        rows_set_layout(writer, &layout);
    struct footer footer = {0};
    for (size_t i = 0; i < all->count && result >= 0; i++) {
        char remarks[REMARKS_SIZE];
        struct advice advice = advise(all->groups[i].runs, all->groups[i].count);
        advice_remarks(&advice, remarks, sizeof remarks);
        result = add_row(writer, &choice, all->groups[i].name, &advice, remarks, is_table, error);
        if (remarks[0] && footer.remarked_count++ < MOST_REMARKS_UNDER_TABLE)
            footer.remarked[footer.remarked_count - 1] = i;
        footer.saved_gib_hours += fmax(advice.saved_gib_hours, 0);
        footer.saved_core_hours += fmax(advice.saved_core_hours, 0);
        footer.saved_gpu_hours += fmax(advice.gpus.saved_hours, 0);
    }
    result = rows_end(writer, result, error);
    if (result >= 0 && is_table && all->count)
        print_footer(all, &footer);
    return result;
}

static int suggest(const struct invocation *invocation, struct store *store,
                   const struct job_filter *filter, struct history *history, struct error *error)
{
    struct job_query query = {.filter = filter, .columns = run_columns(), .sink_is_quick = true};
    int result =
        store ? store_each_job(store, &query, &(struct job_sink){take_job, history}, error) : 0;
    if (result < 0)
        return result;
    runs_by_name_finish(&history->runs);
    if (history->nameless)
        say("jobs without a name are left out: %zu; see 'jobmon start --name'", history->nameless);
    else if (!history->runs.count)
        reading_say_no_rows(invocation, store);

    const char *syntax = option_text(invocation, "for", NULL);
    if (!syntax)
        return print_rows(&history->runs, format_from_options(invocation), error);
    struct request_list requests = {get_request, &history->runs, history->runs.count};
    if (!directives_print(syntax, &requests, stdout))
        return error_set(error, EINVAL, "no syntax is known for '%s'", syntax);
    return 0;
}

static int run(const struct invocation *invocation)
{
    if (option_given(invocation, "for") && option_given(invocation, "format"))
        return say_usage(invocation, "give --for or --format, not both");
    struct job_filter filter;
    struct store *store;
    int status = filter_from_options(invocation, &filter);
    if (status != 0 || (status = reading_open_store(invocation, &store)) != 0)
        return status;
    struct history history = {0};
    struct error error;
    int result = suggest(invocation, store, &filter, &history, &error);
    runs_by_name_free(&history.runs);
    store_close(store);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}

const struct command suggest_command = {
    .name = "suggest",
    .summary = "say what memory, CPUs, GPUs and time each job should ask for",
    .description =
        "Works out a request for each job name from its past runs: the largest run plus a margin, "
        "which is wider when runs scatter, grow or are few. Memory is for each node.\n"
        "A run that was killed for memory or time puts the advice well above that limit. Runs that "
        "failed, still run or were not seen whole can raise the advice, but never lower it. After "
        "a "
        "lasting fall, only the runs since then count. jobmon's and sacct's memory figures are "
        "never mixed.\n"
        "FITTED is the share of past runs that would have fitted the advice made from the runs "
        "before them. Slurm's lines assume one task: for several, divide the CPUs among them.",
    .example = "jobmon suggest --since 30d\n"
               "jobmon suggest --name model --for slurm",
    .options = {options, format_options, filter_options},
    .settings = "database",
    .run = run,
};
