/* suggest's rows, the order of its table, and the notes below that. */
#include "cli/commands/suggest/output.h"

#include "cli/commands/suggest/notes.h"
#include "cli/reading.h"
#include "render/grid.h"

enum {
    MOST_SINGLE_RUNS = 20,
};

static const struct column columns[] = {
    {"name", "NAME", CELL_TEXT, "the family, or the value of --by"},
    {"runs", "RUNS", CELL_COUNT, "the runs that finished, or were killed for memory or time"},
    {"memory_bytes", "ASK MEM", CELL_BYTES, "the memory to ask for on each node"},
    {"cpus", "ASK CPUS", CELL_COUNT, "the CPUs to ask for, on all nodes together"},
    {"wall_ms", "ASK TIME", CELL_DURATION_MS, "the time to ask for"},
    {"fitted", "FITTED", CELL_RATIO,
     "the share of runs that fitted the advice from earlier submissions"},
    {"nodes", "NODES", CELL_COUNT, "the nodes that the advice is for"},
    {"asked_memory_bytes", "HAD MEM", CELL_BYTES, "the memory limit of the latest run"},
    {"asked_cpus", "HAD CPUS", CELL_REAL, "the CPUs that the latest run asked for"},
    {"saved_gib_hours", "SAVES GiB-H", CELL_REAL, "what past runs would have saved in memory"},
    {"saved_core_hours", "SAVES CPU-H", CELL_REAL, "the same in CPUs"},
    {"memory_source", "MEMORY FROM", CELL_TEXT, "jobmon, or the history that it was loaded from"},
    {"note", "NOTE", CELL_TEXT, "why the advice is what it is"},
    {"gpus", "ASK GPUS", CELL_COUNT, "the GPUs to ask for, on all nodes together"},
    {"gpu_memory_bytes", "GPU MEM", CELL_BYTES, "the memory that each GPU must have"},
    {"asked_gpus", "HAD GPUS", CELL_COUNT, "the GPUs that the latest run had"},
    {"saved_gpu_hours", "SAVES GPU-H", CELL_REAL, "what past runs would have saved in GPUs"},
    {"first_memory_bytes", "TRY FIRST", CELL_BYTES, "with --retries, the memory to ask for first"},
    {"user", "USER", CELL_TEXT, "whose runs they are"},
    {"kills", "KILLED", CELL_COUNT, "the runs that were killed for memory or time"},
};

struct printer {
    const struct advice_history *history;
    const struct advice_options *options;
    bool is_table;
    struct column_choice choice;
    struct row_writer *writer;
    struct notes notes;
};

static int add_row(struct printer *printer, const struct subject *subject, struct error *error)
{
    struct advice advice;
    char remarks[ADVICE_REMARKS_SIZE];
    if (advise(subject, printer->options, &advice) < 0)
        return error_no_memory(error);
    advice_remarks(&advice, remarks, sizeof remarks);
    /* This explains an empty `fitted`, which lines to paste do not have. */
    if (advice.submissions == 1 && advice.runs > 1 + advice.likely_crashes)
        text_append(
            remarks, sizeof remarks,
            "%sIts runs were all submitted together, so none is left to test the advice on.",
            remarks[0] ? " " : "");
    bool is_table = printer->is_table;
    if (is_table && notes_add(&printer->notes, subject, remarks) < 0)
        return error_no_memory(error);
    const union cell cells[ARRAY_LENGTH(columns)] = {
        {.text = subject->name},
        {.integer = (int64_t)advice.runs},
        {.integer = advice.memory.amount},
        {.integer = advice.cpus},
        {.integer = advice.wall.amount},
        /* 100% must mean all. */
        {.real = is_table && advice.fitted < 1 ? fmin(advice.fitted, 0.99) : advice.fitted},
        {.integer = is_table && advice.nodes == 1 ? UNKNOWN : advice.nodes},
        {.integer = advice.asked_memory_bytes},
        {.real = advice.asked_cpus},
        {.real = advice.saved_gib_hours},
        {.real = advice.saved_core_hours},
        {.text = advice.memory.runs ? memory_basis_names[advice.basis.chosen] : NULL},
        {.text = remarks[0] ? remarks : NULL},
        {.integer = advice.runs ? advice.gpus.count : UNKNOWN},
        {.integer = advice.gpus.memory.amount},
        {.integer = advice.gpus.asked_count},
        {.real = advice.gpus.saved_hours},
        {.integer = advice.first_memory_bytes},
        {.text = subject->user[0] ? subject->user : NULL},
        {.integer = is_table && !advice.kills ? UNKNOWN : (int64_t)advice.kills},
    };
    union cell chosen[ARRAY_LENGTH(columns)];
    for (size_t i = 0; i < printer->choice.count; i++)
        chosen[i] = cells[printer->choice.indexes[i]];
    return rows_add(printer->writer, chosen, error);
}

static int begin_rows(struct printer *printer, const struct column **shown,
                      const struct row_format *format, struct error *error)
{
    for (size_t i = 0; i < printer->choice.count; i++)
        shown[i] = &columns[printer->choice.indexes[i]];
    return rows_begin(&printer->writer, format, shown, printer->choice.count, stdout, error);
}

static int print_all(struct printer *printer, const struct row_format *format, struct error *error)
{
    const struct column *shown[ARRAY_LENGTH(columns)];
    for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
        column_choice_add(&printer->choice, i);
    int result = begin_rows(printer, shown, format, error);
    for (size_t i = 0; i < printer->history->count && result >= 0; i++)
        result = add_row(printer, &printer->history->subjects[i], error);
    return rows_end(printer->writer, result, error);
}

/* What following advice would gain. */
enum gain {
    GAIN_KILLS,
    GAIN_GIB_HOURS,
    GAIN_CORE_HOURS,
    GAIN_GPU_HOURS,
    GAIN_COUNT,
};

struct entry {
    const struct subject *subject;
    float gains[GAIN_COUNT];
    float rank;
    bool has_gpus;
};

/* The rows of a table, in their order. */
struct ranking {
    struct entry *entries;
    size_t count;
    size_t folded; /* names with one run that are left out */
    double totals[GAIN_COUNT];
    bool has_gpus;
    bool has_basis[BASIS_COUNT];
};

static int compare_ranks(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    if (a->gains[GAIN_KILLS] != b->gains[GAIN_KILLS])
        return a->gains[GAIN_KILLS] > b->gains[GAIN_KILLS] ? -1 : 1;
    return (a->subject > b->subject) - (a->subject < b->subject);
}

/* One run says little. A few stay if they were killed, or if there is nothing else to show. */
static void fold_single_runs(struct ranking *ranking)
{
    bool has_repeats = false;
    for (size_t i = 0; i < ranking->count; i++)
        has_repeats |= ranking->entries[i].subject->count > 1;
    size_t kept = 0;
    size_t singles = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        const struct entry *entry = &ranking->entries[i];
        if (entry->subject->count > 1 ||
            ((entry->gains[GAIN_KILLS] > 0 || !has_repeats) && singles++ < MOST_SINGLE_RUNS)) {
            ranking->has_gpus |= entry->has_gpus;
            ranking->entries[kept++] = *entry;
        }
    }
    ranking->folded = ranking->count - kept;
    ranking->count = kept;
}

/* The gains have no common unit, so a row ranks by its largest share of any total. */
static int rank_subjects(const struct printer *printer, struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++) {
        struct advice advice;
        struct entry *entry = &ranking->entries[i];
        entry->subject = &printer->history->subjects[i];
        if (advise(entry->subject, printer->options, &advice) < 0)
            return -ENOMEM;
        const double gains[GAIN_COUNT] = {(double)advice.kills, advice.saved_gib_hours,
                                          advice.saved_core_hours, advice.gpus.saved_hours};
        for (enum gain gain = 0; gain < GAIN_COUNT; gain++) {
            entry->gains[gain] = (float)fmax(gains[gain], 0);
            ranking->totals[gain] += fmax(gains[gain], 0);
        }
        ranking->has_basis[advice.basis.chosen] |= advice.memory.runs > 0;
        entry->has_gpus = is_known(advice.gpus.asked_count);
    }
    for (struct entry *entry = ranking->entries; entry < ranking->entries + ranking->count;
         entry++) {
        /* The 1 keeps the whole of a trifling total from coming first. */
        for (enum gain gain = 0; gain < GAIN_COUNT; gain++)
            entry->rank =
                fmaxf(entry->rank, (float)(entry->gains[gain] / (ranking->totals[gain] + 1)));
    }
    qsort(ranking->entries, ranking->count, sizeof *ranking->entries, compare_ranks);
    fold_single_runs(ranking);
    return 0;
}

/* A table has the wordy columns as remarks below it, and others only where they say something. */
static void choose_table_columns(struct printer *printer, bool has_gpus)
{
    struct grid grid = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
        grid.columns[grid.column_count++] = &columns[i];
    struct column_choice *choice = &printer->choice;
    column_choice_add_named(choice, &grid,
                            printer->history->has_several_users ? "name user runs" : "name runs");
    if (printer->options->with_retries)
        column_choice_add_named(choice, &grid, "first_memory_bytes");
    column_choice_add_named(choice, &grid,
                            "memory_bytes cpus gpus gpu_memory_bytes wall_ms nodes fitted kills "
                            "asked_memory_bytes asked_cpus asked_gpus saved_gib_hours "
                            "saved_core_hours saved_gpu_hours");
    if (!has_gpus)
        column_choice_drop_gpus(choice, &grid);
}

static void print_footer(const struct printer *printer, const struct ranking *ranking)
{
    const double *totals = ranking->totals;
    for (const struct source *source = sources; source < sources + SOURCE_COUNT; source++) {
        if (source->memory_meaning && ranking->has_basis[source->basis])
            reading_print_note("%s", source->memory_meaning);
    }
    if (ranking->folded)
        reading_print_note(
            "Not shown: %zu name%s with one run. --format csv has all, and --by stem "
            "joins names that differ only in numbers.",
            ranking->folded, ranking->folded == 1 ? "" : "s");
    char saved[128] = "";
    if (totals[GAIN_GIB_HOURS] >= 0.05)
        TEXT_FORMAT(saved, "%.1f GiB-hours", totals[GAIN_GIB_HOURS]);
    if (totals[GAIN_CORE_HOURS] >= 0.05)
        text_append(saved, sizeof saved, "%s%.1f core-hours", saved[0] ? " and " : "",
                    totals[GAIN_CORE_HOURS]);
    if (saved[0])
        reading_print_note("Where the advice is lower, it would have saved %s.", saved);
    if (totals[GAIN_GPU_HOURS] >= 0.05)
        reading_print_note("Fewer GPUs would have saved %.1f GPU-hours.", totals[GAIN_GPU_HOURS]);
    reading_print_note(
        "ASK is what to ask for, and HAD is what the latest run had. %sFITTED is the "
        "share of runs that would have fitted the advice from earlier submissions. "
        "--for slurm prints lines to paste.",
        printer->options->with_retries
            ? "Begin with TRY FIRST, and retry a killed job with ASK MEM. "
            : "");
}

static int print_table(struct printer *printer, const struct row_format *format,
                       struct error *error)
{
    static const struct table_layout layout = {
        .optional = "saved_core_hours saved_gpu_hours asked_cpus saved_gib_hours "
                    "asked_memory_bytes asked_gpus kills nodes"};
    const struct column *shown[ARRAY_LENGTH(columns)];
    AUTO_FREE struct entry *entries = calloc(printer->history->count, sizeof *entries);
    struct ranking ranking = {entries, printer->history->count};
    if (!entries || rank_subjects(printer, &ranking) < 0)
        return error_no_memory(error);
    choose_table_columns(printer, ranking.has_gpus);
    int result = begin_rows(printer, shown, format, error);
    if (result >= 0)
        rows_set_layout(printer->writer, &layout);
    for (size_t i = 0; i < ranking.count && result >= 0; i++)
        result = add_row(printer, entries[i].subject, error);
    result = rows_end(printer->writer, result, error);
    if (result >= 0) {
        putchar('\n');
        notes_print(&printer->notes);
        print_footer(printer, &ranking);
    }
    notes_free(&printer->notes);
    return result;
}

int advice_print(const struct advice_history *history, const struct advice_options *options,
                 const struct row_format *format, struct error *error)
{
    struct printer printer = {history, options, row_format_is_for_people(format)};
    if (!printer.is_table)
        return print_all(&printer, format, error);
    return history->count ? print_table(&printer, format, error) : 0;
}
