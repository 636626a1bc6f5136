/* How `compare` prints its result, and what the result means for a gate. */
#include "cli/commands/compare/output.h"

#include "cli/message.h"
#include "cli/reading.h"

enum {
    MOST_DOUBTS = 20
};

static const struct {
    const char *column, *word;
    struct label (*format)(int64_t);
} resources[RESOURCE_COUNT] = {
    [RESOURCE_MEMORY] = {"max_rss_bytes", "memory", format_bytes},
    [RESOURCE_CPU_TIME] = {"cpu_time_ms", "CPU time", format_duration},
    [RESOURCE_WALL] = {"wall_ms", "wall time", format_duration},
    [RESOURCE_GPU_MEMORY] = {"max_gpu_memory_bytes", "GPU memory", format_bytes},
    [RESOURCE_GPU_TIME] = {"gpu_busy_ms", "GPU time", format_duration},
};

static const struct column data_columns[] = {
    {"name", "NAME", CELL_TEXT, "the name of the job or task"},
    {"metric", "METRIC", CELL_TEXT, "the job's column, such as max_rss_bytes"},
    {"runs_a", "RUNS A", CELL_COUNT, "the runs of A that count"},
    {"runs_b", "RUNS B", CELL_COUNT, "the runs of B that count"},
    {"a", "A", CELL_COUNT, "A's typical value, in the metric's unit"},
    {"b", "B", CELL_COUNT, "B's typical value"},
    {"change", "CHANGE", CELL_RATIO, "from A to B; 0.2 is a fifth more"},
    {"scatter", "SCATTER", CELL_RATIO, "the standard deviation of single runs, as a share"},
    {"p_value", "P", CELL_REAL, "the chance of such a change between like runs"},
    {"verdict", "VERDICT", CELL_TEXT, "same, higher, lower, killed, or why there is none"},
    {"memory_source", "MEMORY FROM", CELL_TEXT, "jobmon, cylc or sacct"},
};

/* Units differ from row to row, so a table's cells are made here. */
static const struct column table_columns[] = {
    {"name", "NAME", CELL_TEXT},
    {"metric", "METRIC", CELL_TEXT},
    {"runs", "RUNS", CELL_TEXT},
    {"a", "A", CELL_TEXT},
    {"b", "B", CELL_TEXT},
    {"change", "CHANGE", CELL_TEXT},
    {"scatter", "SCATTER", CELL_RATIO},
    {"verdict", "VERDICT", CELL_TEXT},
};

static struct label format_change(double change)
{
    struct label label = {"-"};
    if (change >= 9.995)
        TEXT_FORMAT(label.text, "x%.0f", fmin(change + 1, 1e18));
    else if (!isnan(change))
        TEXT_FORMAT(label.text, "%+.1f%%", fabs(change) < 0.0005 ? 0 : change * 100);
    return label;
}

static int add_data_row(struct row_writer *writer, const struct difference *difference,
                        struct error *error)
{
    const union cell cells[ARRAY_LENGTH(data_columns)] = {
        {.text = difference->name},
        {.text = resources[difference->resource].column},
        {.integer = (int64_t)difference->runs[SIDE_A]},
        {.integer = (int64_t)difference->runs[SIDE_B]},
        {.integer = difference->typical[SIDE_A]},
        {.integer = difference->typical[SIDE_B]},
        {.real = difference->change},
        {.real = difference->scatter},
        {.real = difference->p_value},
        {.text = verdict_names[difference->verdict]},
        {.text =
             difference->has_memory_basis ? memory_basis_names[difference->memory_basis] : NULL},
    };
    return rows_add(writer, cells, error);
}

static int add_table_row(struct row_writer *writer, const struct difference *difference,
                         struct error *error)
{
    struct label runs;
    TEXT_FORMAT(runs.text, "%zu/%zu", difference->runs[SIDE_A], difference->runs[SIDE_B]);
    struct label a = resources[difference->resource].format(difference->typical[SIDE_A]);
    struct label b = resources[difference->resource].format(difference->typical[SIDE_B]);
    struct label change = format_change(difference->change);
    const union cell cells[ARRAY_LENGTH(table_columns)] = {
        {.text = difference->name},
        {.text = resources[difference->resource].word},
        {.text = runs.text},
        {.text = a.text},
        {.text = b.text},
        {.text = change.text},
        {.real = difference->scatter},
        {.text = verdict_names[difference->verdict]},
    };
    return rows_add(writer, cells, error);
}

static bool lost_many(const struct difference *difference, enum side side)
{
    return difference->unusable[side] * 4 > difference->runs[side];
}

/* Whether the figures need a caveat. If so, it is put in `text`. */
static bool has_caveat(const struct difference *difference, char *text, size_t size)
{
    const char *word = resources[difference->resource].word;
    size_t killed = difference->killed[SIDE_A] + difference->killed[SIDE_B];
    if (difference->verdict == VERDICT_SOURCES_DIFFER)
        text_format(text, size,
                    "memory is not compared: A and B have it from different sources, "
                    "and sacct's may count page cache");
    else if (difference->runs_of_other_bases)
        text_format(text, size, "memory is from %s alone; runs from other sources left out: %zu",
                    memory_basis_names[difference->memory_basis], difference->runs_of_other_bases);
    else if (killed)
        text_format(text, size,
                    "%s is a lower bound: runs killed at their limit, %zu of A and "
                    "%zu of B, count as that limit",
                    word, difference->killed[SIDE_A], difference->killed[SIDE_B]);
    else if (difference->resource == RESOURCE_WALL &&
             (lost_many(difference, SIDE_A) || lost_many(difference, SIDE_B)))
        text_format(text, size,
                    "runs left out, as they failed or were not seen whole: %zu of A and %zu of B",
                    difference->unusable[SIDE_A], difference->unusable[SIDE_B]);
    else
        return false;
    return true;
}

static void say_caveats(const struct comparison *comparison)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        char text[200];
        if (has_caveat(&comparison->differences[i], text, sizeof text) && count++ < MOST_DOUBTS)
            say("%s: %s", comparison->differences[i].name, text);
    }
    if (count > MOST_DOUBTS)
        say("%zu more notes like these: narrow it down with --name", count - MOST_DOUBTS);
}

int comparison_print(const struct comparison *comparison, const char *const labels[SIDE_COUNT],
                     const struct row_format *format, struct error *error)
{
    static const struct table_layout layout = {.optional = "scatter",
                                               .whole = "metric runs a b change verdict"};
    bool is_table = row_format_is_for_people(format);
    const struct column *shown[ARRAY_LENGTH(data_columns)];
    size_t count = is_table ? ARRAY_LENGTH(table_columns) : ARRAY_LENGTH(data_columns);
    for (size_t i = 0; i < count; i++)
        shown[i] = is_table ? &table_columns[i] : &data_columns[i];
    struct row_writer *writer = NULL;
    int result = rows_begin(&writer, format, shown, count, stdout, error);
    if (result >= 0)
        rows_set_layout(writer, &layout);
    for (size_t i = 0; i < comparison->count && result >= 0; i++)
        result =
            (is_table ? add_table_row : add_data_row)(writer, &comparison->differences[i], error);
    result = rows_end(writer, result, error);
    if (result < 0)
        return result;
    if (is_table && comparison->count) {
        putchar('\n');
        reading_print_note("A is %s, and B is %s. 'same' means that the change is within what the "
                           "runs' own scatter can explain.",
                           labels[SIDE_A], labels[SIDE_B]);
    }
    /* So that messages follow the rows where both go to one log. */
    if (fflush(stdout) != 0)
        return error_system(error, errno, "cannot write the output");
    say_caveats(comparison);
    return 0;
}

int comparison_gate(const struct comparison *comparison, double allowed)
{
    size_t judged = 0;
    size_t regressions = 0;
    size_t doubts = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        const char *word = resources[difference->resource].word;
        judged += difference_is_judged(difference);
        regressions += difference_is_regression(difference, allowed);
        if (difference->verdict == VERDICT_KILLED) {
            say("regression: %s: %zu of B's runs were killed at their limit of %s, and none of A's",
                difference->name, difference->killed[SIDE_B], word);
        } else if (difference_is_regression(difference, allowed)) {
            say("regression: %s: %s %s, past the %g%% allowed", difference->name, word,
                format_change(difference->change).text, allowed * 100);
        } else if (difference->change > allowed && doubts++ < MOST_DOUBTS) {
            say_warning("%s: %s %s, but these runs cannot tell that from chance", difference->name,
                        word, format_change(difference->change).text);
        }
    }
    if (regressions)
        return EXIT_REGRESSION;
    if (judged)
        return EXIT_SUCCESS;
    say("too few runs to tell: the gate needs a name with a finished run on each side, and four in "
        "all");
    return EXIT_FAILURE;
}
