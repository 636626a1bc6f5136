/* Rows as a table for people: human units, fitted to the screen, aligned by libsmartcols. */
#include <ctype.h>
#include <inttypes.h>
#include <libsmartcols.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "model/tags.h"
#include "render/row_format.h"
#include "render/shorten.h"

enum {
    TEXT_ROOM = 4 * TAGS_MAX_BYTES + 1, /* the longest value, with every byte escaped */
    COMFORTABLE_WIDTH = 16,             /* optional columns go before text gets shorter than this */
    TIGHT_WIDTH = 10,
    ID_WIDTH = 32, /* people paste ids into other commands, so few are shortened */
};

struct column_plan {
    size_t natural_width;
    size_t least_width; /* that it may be shortened to */
    struct cut cut;     /* its width is the column's */
    bool is_hidden;
};

struct table_plan {
    const struct row_writer *writer;
    struct column_plan *columns;
    size_t gap;
};

static struct label format_real(double value)
{
    struct label label;
    double size = fabs(value);
    if (size >= 99.5 || size == 0)
        TEXT_FORMAT(label.text, size < 1e15 ? "%.0f" : "%.3g", value);
    else if (value > 0 && value < 0.01)
        TEXT_COPY(label.text, "<0.01");
    else
        TEXT_FORMAT(label.text, "%.*g", size < 1 ? 2 : 3, value);
    return label;
}

/* Electricity is billed in watt hours. */
static struct label format_energy(int64_t joules)
{
    static const char *const units[] = {"Wh", "kWh", "MWh", "GWh"};
    struct label label;
    double value = (double)joules / 3600;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < ARRAY_LENGTH(units); unit++)
        value /= 1000;
    TEXT_FORMAT(label.text, "%.3g %s", value, units[unit]);
    return label;
}

struct label format_cell(enum cell_type type, union cell cell)
{
    struct label label = {"-"};
    if (!cell_is_known(type, cell))
        return label;
    switch (type) {
    case CELL_BYTES:
        return format_bytes(cell.integer);
    case CELL_DURATION_MS:
        return format_duration(cell.integer);
    case CELL_INSTANT_MS: {
        int64_t now_ms = clock_realtime_ms();
        bool is_recent = cell.integer > now_ms - 180 * DAY_MS && cell.integer < now_ms + DAY_MS;
        return format_local_instant(cell.integer, is_recent ? "%b %d %H:%M" : "%Y-%m-%d %H:%M");
    }
    case CELL_REAL:
        return format_real(cell.real);
    case CELL_RATIO:
        return format_percent(cell.real);
    case CELL_ENERGY_J:
        return format_energy(cell.integer);
    default:
        TEXT_FORMAT(label.text, "%" PRId64, cell.integer);
        return label;
    }
}

struct label format_header(const char *header)
{
    struct label words;
    struct span word;
    TEXT_COPY(words.text, header);
    for (struct span rest = span_of(words.text); span_split(&rest, ' ', &word);) {
        char *letters = words.text + (word.start - words.text);
        bool is_short = word.length <= 3 && !span_equals(word, "AT") && !span_equals(word, "JOB");
        bool is_processor = !strncmp(word.start, "CPU", 3) || !strncmp(word.start, "GPU", 3);
        size_t kept = is_short || is_processor ? 3 : 0;
        for (size_t i = kept; i < word.length; i++)
            letters[i] = (char)tolower((unsigned char)letters[i]);
    }
    return words;
}

int table_rows_add(struct row_writer *writer, const union cell cells[], struct error *error)
{
    size_t needed = writer->text_count + writer->column_count;
    if (ARRAY_RESERVE(writer->texts, writer->text_capacity, needed) < 0)
        return error_no_memory(error);
    for (size_t i = 0; i < writer->column_count; i++) {
        char text[TEXT_ROOM];
        if (writer->columns[i]->type == CELL_TEXT && cells[i].text)
            terminal_escape(&writer->terminal, text, sizeof text, span_of(cells[i].text));
        else
            TEXT_COPY(text, format_cell(writer->columns[i]->type, cells[i]).text);
        writer->texts[writer->text_count] = strdup(text);
        if (!writer->texts[writer->text_count])
            return error_no_memory(error);
        writer->text_count++;
    }
    return 0;
}

static const char *text_at(const struct row_writer *writer, size_t row, size_t column)
{
    return writer->texts[row * writer->column_count + column];
}

static bool is_listed(const char *names, const char *wanted)
{
    struct span name;
    for (struct span rest = span_of(names ? names : ""); span_split(&rest, ' ', &name);) {
        if (span_equals(name, wanted))
            return true;
    }
    return false;
}

static struct column_plan measure_column(const struct row_writer *writer, size_t index)
{
    const struct column *column = writer->columns[index];
    char header[TEXT_ROOM];
    terminal_escape(&writer->terminal, header, sizeof header, span_of(column->header));
    size_t header_width = terminal_text_width(span_of(header));
    size_t width = header_width;
    bool is_empty = true;
    for (size_t row = 0; row < writer->row_count; row++) {
        const char *text = text_at(writer, row, index);
        size_t text_width = terminal_text_width(span_of(text));
        width = MAX(width, text_width);
        is_empty &= !*text || strcmp(text, "-") == 0;
    }
    size_t least_width = strcmp(column->name, "job_id") == 0 ? ID_WIDTH : TIGHT_WIDTH;
    if (column->type != CELL_TEXT || is_listed(writer->layout.whole, column->name))
        least_width = width;
    return (struct column_plan){width,
                                MIN(MAX(least_width, header_width), width),
                                {width},
                                is_empty && is_listed(writer->layout.optional, column->name)};
}

static size_t excess_width(const struct table_plan *plan)
{
    size_t width = 0;
    for (size_t i = 0; i < plan->writer->column_count; i++)
        width += plan->columns[i].is_hidden ? 0 : plan->columns[i].cut.width + plan->gap;
    size_t room = plan->writer->terminal.width + plan->gap;
    return width > room ? width - room : 0;
}

/* From natural widths, narrows the widest text until the table fits or all is at `floor`. */
static int narrow_text(struct table_plan *plan, size_t floor)
{
    const struct row_writer *writer = plan->writer;
    for (size_t i = 0; i < writer->column_count; i++)
        plan->columns[i].cut = (struct cut){plan->columns[i].natural_width};
    for (size_t excess = excess_width(plan); excess > 0; excess--) {
        struct column_plan *widest = NULL;
        for (size_t i = 0; i < writer->column_count; i++) {
            struct column_plan *column = &plan->columns[i];
            if (!column->is_hidden && column->cut.width > MAX(floor, column->least_width) &&
                (!widest || column->cut.width > widest->cut.width))
                widest = column;
        }
        if (!widest)
            break;
        widest->cut.width--;
    }
    for (size_t i = 0; i < writer->column_count; i++) {
        struct column_plan *column = &plan->columns[i];
        size_t wanted = column->cut.width;
        if (wanted == column->natural_width)
            continue;
        if (cut_find(&writer->terminal, writer->texts + i, writer->row_count, writer->column_count,
                     wanted, &column->cut) < 0)
            return -ENOMEM;
        if (column->cut.width > wanted) {
            /* It needs more room to keep its values apart, so the others must give way. */
            column->least_width = MIN(column->cut.width, column->natural_width);
            return narrow_text(plan, floor);
        }
    }
    return 0;
}

/* As ps does: the time for today, else the date. */
static void abbreviate_instants(struct table_plan *plan)
{
    const struct row_writer *writer = plan->writer;
    struct label today = format_local_instant(clock_realtime_ms(), "%b %d ");
    for (size_t i = 0; i < writer->column_count; i++) {
        if (writer->columns[i]->type != CELL_INSTANT_MS)
            continue;
        for (size_t row = 0; row < writer->row_count; row++) {
            char *text = writer->texts[row * writer->column_count + i];
            char *space = strrchr(text, ' ');
            if (space && strncmp(text, today.text, strlen(today.text)) == 0)
                memmove(text, space + 1, strlen(space));
            else if (space)
                *space = '\0';
        }
        plan->columns[i] = measure_column(writer, i);
    }
}

/* Hides the columns in `names`, in turn, until the table fits. Then brings back what it can. */
static int drop_columns(struct table_plan *plan, struct span names)
{
    struct span name;
    int result = narrow_text(plan, COMFORTABLE_WIDTH);
    if (result < 0 || !excess_width(plan) || !span_split(&names, ' ', &name))
        return result;
    struct column_plan *column = NULL;
    for (size_t i = 0; i < plan->writer->column_count; i++) {
        if (!plan->columns[i].is_hidden && span_equals(name, plan->writer->columns[i]->name))
            column = &plan->columns[i];
    }
    if (!column)
        return drop_columns(plan, names);
    column->is_hidden = true;
    result = drop_columns(plan, names);
    column->is_hidden = false;
    if (result == 0)
        result = narrow_text(plan, COMFORTABLE_WIDTH);
    column->is_hidden = excess_width(plan) > 0;
    return result < 0 ? result : narrow_text(plan, COMFORTABLE_WIDTH);
}

static int fit(struct table_plan *plan)
{
    const char *optional = plan->writer->layout.optional;
    plan->gap = 2;
    if (optional && excess_width(plan))
        abbreviate_instants(plan);
    int result = drop_columns(plan, span_of(optional ? optional : ""));
    for (size_t gap = 2; gap > 0 && result == 0 && excess_width(plan); gap--) {
        plan->gap = gap;
        result = narrow_text(plan, TIGHT_WIDTH);
    }
    if (result < 0 || !excess_width(plan))
        return result;
    /* It cannot fit, so mangling the names would gain nothing. */
    plan->gap = 2;
    return narrow_text(plan, ID_WIDTH);
}

static int add_line(struct libscols_table *table, const struct table_plan *plan, size_t row)
{
    const struct row_writer *writer = plan->writer;
    struct libscols_line *line = scols_table_new_line(table, NULL);
    int result = line ? 0 : -ENOMEM;
    for (size_t i = 0, shown = 0; i < writer->column_count && result == 0; i++) {
        char buffer[TEXT_ROOM];
        if (plan->columns[i].is_hidden)
            continue;
        const char *text = cut_apply(&writer->terminal, plan->columns[i].cut,
                                     text_at(writer, row, i), buffer, sizeof buffer);
        result = scols_line_set_data(line, shown++, text);
    }
    return result;
}

static int align(struct libscols_table *table, const struct table_plan *plan, FILE *out)
{
    const struct row_writer *writer = plan->writer;
    scols_table_set_stream(table, out);
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
    scols_table_enable_noencoding(table, 1);
    int result = scols_table_set_column_separator(table, plan->gap == 2 ? "  " : " ");
    for (size_t i = 0; i < writer->column_count && result == 0; i++) {
        const struct column *column = writer->columns[i];
        char header[TEXT_ROOM];
        terminal_escape(&writer->terminal, header, sizeof header, span_of(column->header));
        bool is_left = column->type == CELL_TEXT || column->type == CELL_INSTANT_MS;
        if (!plan->columns[i].is_hidden &&
            !scols_table_new_column(table, header, 0, is_left ? 0 : SCOLS_FL_RIGHT))
            result = -ENOMEM;
    }
    for (size_t row = 0; row < writer->row_count && result == 0; row++)
        result = add_line(table, plan, row);
    return result < 0 ? result : scols_print_table(table);
}

/* A row that needs attention is coloured by its state, or by an OOM kill. */
static const char *row_style(const struct row_writer *writer, size_t row)
{
    for (size_t i = 0; i < writer->column_count; i++) {
        if (strcmp(writer->columns[i]->name, KILLED_COLUMN) == 0 && *text_at(writer, row, i))
            return STYLE_RED;
        if (strcmp(writer->columns[i]->name, "state") != 0)
            continue;
        if (is_listed("failed oom timeout", text_at(writer, row, i)))
            return STYLE_RED;
        if (is_listed("cancelled lost", text_at(writer, row, i)))
            return STYLE_YELLOW;
    }
    return "";
}

static void print_lines(const struct row_writer *writer, struct span aligned)
{
    struct span line;
    for (size_t i = 0; i <= writer->row_count && span_split(&aligned, '\n', &line); i++) {
        const char *style =
            terminal_style(&writer->terminal, i ? row_style(writer, i - 1) : STYLE_BOLD);
        while (line.length && line.start[line.length - 1] == ' ')
            line.length--;
        fprintf(writer->out, "%s%.*s%s\n", style, (int)line.length, line.start,
                *style ? STYLE_RESET : "");
    }
}

int table_rows_finish(struct row_writer *writer, struct error *error)
{
    if (!writer->row_count)
        return 0;
    AUTO_FREE struct column_plan *columns = calloc(writer->column_count, sizeof *columns);
    if (!columns)
        return error_no_memory(error);
    for (size_t i = 0; i < writer->column_count; i++)
        columns[i] = measure_column(writer, i);
    struct table_plan plan = {writer, columns};
    AUTO_FREE char *aligned = NULL;
    size_t length = 0;
    FILE *memory = fit(&plan) == 0 ? open_memstream(&aligned, &length) : NULL;
    if (!memory)
        return error_no_memory(error);
    struct libscols_table *table = scols_new_table();
    bool failed = !table || align(table, &plan, memory) < 0 || ferror(memory);
    scols_unref_table(table);
    if (fclose(memory) != 0 || failed || !aligned)
        return error_no_memory(error);
    print_lines(writer, (struct span){aligned, length});
    return 0;
}
