/* Prometheus's text format. */
#include "render/prometheus.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"

enum {
    VALUE_ROOM = 1024,
    LABELS_ROOM = 16 * VALUE_ROOM,
};

/* The rows of a grid of labels. */
enum {
    LABELS_TEXT,
    LABELS_ROW,
    LABELS_COPY,
    LABELS_COLUMN_COUNT,
};

static void append_label(char *labels, const char *name, const char *value)
{
    char printable[VALUE_ROOM];
    char escaped[2 * VALUE_ROOM];
    char *end = escaped;
    for (const char *at = text_printable(printable, sizeof printable, value); *at; at++) {
        if (*at == '\\' || *at == '"')
            *end++ = '\\';
        *end++ = *at;
    }
    *end = '\0';
    text_append(labels, LABELS_ROOM, "%s%s=\"%s\"", *labels ? "," : "", name, escaped);
}

/* A tag's name may hold anything, and a label's only letters, digits and underscores. */
static void name_label(char name[JOB_TEXT_SIZE], const struct column *column)
{
    text_copy(name, JOB_TEXT_SIZE, column->name);
    for (char *at = name; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? *at : '_');
}

static int check_label_names(const struct grid *grid, const struct column_choice *labels,
                             struct error *error)
{
    char names[2][JOB_TEXT_SIZE];
    for (size_t i = 0; i < labels->count; i++) {
        name_label(names[0], grid->columns[labels->indexes[i]]);
        for (size_t k = 0; k < i; k++) {
            name_label(names[1], grid->columns[labels->indexes[k]]);
            if (strcmp(names[0], names[1]) == 0)
                return error_set(error, EINVAL, "two keys would both be the label %s", names[0]);
        }
    }
    return 0;
}

/* A table's rounding would give different values the same label. */
static struct label label_of_number(enum cell_type type, union cell cell)
{
    struct label label;
    if (type == CELL_INSTANT_MS)
        return format_instant(cell.integer);
    if (cell_type_is_real(type))
        TEXT_FORMAT(label.text, "%g", cell.real);
    else
        TEXT_FORMAT(label.text, "%" PRId64, cell.integer);
    return label;
}

static int add_labels(struct grid *named, const struct grid *grid, size_t row,
                      const struct column_choice *labels, struct error *error)
{
    char text[LABELS_ROOM] = "";
    for (size_t i = 0; i < labels->count; i++) {
        const struct column *column = grid->columns[labels->indexes[i]];
        union cell cell = grid->rows[row][labels->indexes[i]];
        struct label number;
        char name[JOB_TEXT_SIZE];
        /* To Prometheus an empty label is an absent one. */
        if (!cell_is_known(column->type, cell) || (column->type == CELL_TEXT && !cell.text[0]))
            continue;
        if (column->type != CELL_TEXT)
            number = label_of_number(column->type, cell);
        name_label(name, column);
        append_label(text, name, column->type == CELL_TEXT ? cell.text : number.text);
    }
    return grid_add(named, (union cell[]){{text}, {.integer = (int64_t)row}, {.integer = 1}},
                    error);
}

static void print_series(const char *name, const union cell named[], const char *word_label,
                         struct span word, FILE *out)
{
    const char *comma = *named[LABELS_TEXT].text ? "," : "";
    fprintf(out, "%s{%s", name, named[LABELS_TEXT].text);
    if (named[LABELS_COPY].integer > 1) {
        fprintf(out, "%scopy=\"%" PRId64 "\"", comma, named[LABELS_COPY].integer);
        comma = ",";
    }
    if (word_label)
        fprintf(out, "%s%s=\"%.*s\"", comma, word_label, (int)word.length, word.start);
    fputs("} ", out);
}

static void print_samples(const struct prometheus_family *family, enum cell_type type,
                          union cell cell, const union cell named[], FILE *out)
{
    struct span word = {0};
    if (type == CELL_TEXT) {
        for (struct span rest = span_of(cell.text); span_split(&rest, ',', &word);) {
            print_series(family->name, named, family->word_label, word, out);
            fputs("1\n", out);
        }
        return;
    }
    print_series(family->name, named, NULL, word, out);
    if (cell_type_is_real(type))
        fprintf(out, "%.15g\n", cell.real * (family->factor > 0 ? family->factor : 1));
    else if (type == CELL_DURATION_MS || type == CELL_INSTANT_MS)
        fprintf(out, "%.3f\n", (double)cell.integer / 1000);
    else
        fprintf(out, "%" PRId64 "\n", cell.integer);
}

static void print_heading(const char *name, const char *help, FILE *out)
{
    const char *suffix = strrchr(name, '_');
    bool is_counter = suffix && strcmp(suffix, "_total") == 0;
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
            is_counter ? "counter" : "gauge");
}

static void print_family(const struct prometheus_family *family, const struct grid *grid,
                         const struct grid *named, FILE *out)
{
    size_t column = grid->column_count - 1;
    while (column && strcmp(grid->columns[column]->name, family->column) != 0)
        column--;
    enum cell_type type = grid->columns[column]->type;
    bool has_heading = false;
    for (size_t i = 0; i < named->count; i++) {
        union cell cell = grid->rows[named->rows[i][LABELS_ROW].integer][column];
        if (!cell_is_known(type, cell))
            continue;
        if (!has_heading)
            print_heading(family->name, family->help, out);
        has_heading = true;
        print_samples(family, type, cell, named->rows[i], out);
    }
}

int prometheus_write(const struct grid *grid, const struct column_choice *labels,
                     const struct prometheus_family families[], size_t family_count, FILE *out,
                     struct error *error)
{
    static const struct column text = {.type = CELL_TEXT};
    static const struct column number = {.type = CELL_COUNT};
    struct grid named = {{&text, &number, &number}, LABELS_COLUMN_COUNT};
    int result = check_label_names(grid, labels, error);
    for (size_t row = 0; row < grid->count && result == 0; row++)
        result = add_labels(&named, grid, row, labels, error);
    grid_sort(&named, &(struct grid_order){{{LABELS_TEXT}}, 1});
    for (size_t i = 1; i < named.count; i++) {
        if (strcmp(named.rows[i][LABELS_TEXT].text, named.rows[i - 1][LABELS_TEXT].text) == 0)
            named.rows[i][LABELS_COPY].integer = named.rows[i - 1][LABELS_COPY].integer + 1;
    }
    for (size_t i = 0; i < family_count && result == 0; i++)
        print_family(&families[i], grid, &named, out);
    grid_clear(&named);
    return result;
}

void prometheus_write_single(const char *name, const char *help, size_t value, FILE *out)
{
    print_heading(name, help, out);
    fprintf(out, "%s %zu\n", name, value);
}
