/* From the cells of a line to a row. */
#include "import/sacct/line.h"

#include <string.h>

#include "import/sacct/cut.h"
#include "import/sacct/nodes.h"

enum {
    MOST_STEPS_OF_SEARCH = 20000,
    BYTES_A_STEP = 256,
};

struct sacct_line {
    const struct layout *layout;
    const struct cells *cells;
    int64_t number;
    struct sacct_reading *reading;
};

static bool is_padded(struct span text)
{
    return text.length && ((unsigned char)text.start[0] <= ' ' ||
                           (unsigned char)text.start[text.length - 1] <= ' ');
}

/* JobIDRaw stands in for a JobID that is missing. */
static const struct table_column *column_at(const struct sacct_line *line, size_t index)
{
    return index == line->layout->key_column ? sacct_format.columns : line->layout->columns[index];
}

static bool read_cell(const struct sacct_line *line, size_t index, struct span text,
                      struct sacct_row *row)
{
    const struct table_column *column = column_at(line, index);
    if (!column || !column->kind || (row->step.length && column->is_for_jobs_only))
        return true;
    if (layout_cell_is_cut(line->layout, index, text)) {
        problems_remark(line->reading->problems, REMARK_CUT, line->number,
                        "values that end in + are cut off, and stay unknown; to have them, export "
                        "the history with: " SACCT_COMMAND);
        sacct_read_cut_cell(column, text, row);
        return true;
    }
    if (is_padded(text) && (column->content != HOLDS_ANYTHING || line->layout->is_spaced))
        text = span_trim(text);
    if (!text.length)
        return index != line->layout->key_column;
    int result = column->kind->read(&(struct table_cell){
        text, column->target, row->texts, row->numbers, &line->reading->midnights, row});
    row->is_rounded |= result == CELL_ROUNDED;
    return result >= 0 || (index != line->layout->key_column && cell_is_null(text));
}

static void report_bad_cell(const struct sacct_line *line, size_t index, struct span text)
{
    cell_report(line->reading->problems, line->number, column_at(line, index), text,
                index == line->layout->key_column ? "the line is left out" : "it stays unknown");
}

/* sacct prints MM:SS, which looks like a spreadsheet's HH:MM. Start and End tell which it is. */
static void check_short_elapsed(const struct sacct_line *line, struct sacct_row *row)
{
    const int64_t *numbers = row->numbers;
    int64_t as_hours_ms = numbers[SACCT_ELAPSED] > 0 ? numbers[SACCT_ELAPSED] : 0;
    if (!as_hours_ms || as_hours_ms >= DAY_MS || !is_known(numbers[SACCT_START]) ||
        !is_known(numbers[SACCT_END]) ||
        llabs(numbers[SACCT_END] - numbers[SACCT_START] - 60 * as_hours_ms) > MINUTE_MS)
        return;
    for (size_t i = 0; i < line->layout->named_count; i++) {
        const struct table_column *column = line->layout->columns[i];
        struct span text = line->cells->cells[i];
        if (column && column->kind == &clock_duration_kind && column->target == SACCT_ELAPSED &&
            text.length <= sizeof "00:00" - 1) {
            report_bad_cell(line, i, text);
            row->numbers[SACCT_ELAPSED] = UNKNOWN;
            row->unreadable |= NUMBER_BIT(SACCT_ELAPSED);
        }
    }
}

static bool read_id(const struct sacct_line *line, struct span text, struct sacct_row *row)
{
    const struct layout *layout = line->layout;
    if (layout_cell_is_cut(layout, layout->key_column, text))
        return sacct_read_cut_id(line->reading,
                                 &(struct table_row){layout, line->cells, line->number}, row);
    if (!read_cell(line, layout->key_column, text, row)) {
        report_bad_cell(line, layout->key_column, text);
        return false;
    }
    if (!layout->delimiter_length)
        span_copy(line->reading->job_id, sizeof line->reading->job_id, row->texts[SACCT_ID]);
    return true;
}

static bool read_cells(const struct sacct_line *line, const struct span cells[],
                       struct sacct_row *row)
{
    const struct layout *layout = line->layout;
    sacct_row_clear(row);
    row->has_only_raw_id = layout->columns[layout->key_column] != sacct_format.columns;
    if (!read_id(line, cells[layout->key_column], row))
        return false;
    for (size_t i = 0; i < layout->named_count; i++) {
        if (i == layout->key_column || read_cell(line, i, cells[i], row))
            continue;
        report_bad_cell(line, i, cells[i]);
        if (!layout->columns[i]->kind->is_text)
            row->unreadable |= NUMBER_BIT(layout->columns[i]->target);
    }
    return true;
}

/* A line has surplus cells if a value holds the delimiter. This tries each way to rejoin them. */
struct search {
    const struct sacct_line *line;
    size_t cell_count;
    struct span joined[TABLE_MOST_COLUMNS];
    int steps_left;
    int parses;
    bool parses_differ;
    struct sacct_row *agreed;
};

/* Keeps only the values on which all parses of the line agree. */
static void merge_parse(struct search *search)
{
    struct sacct_row row;
    struct sacct_row *agreed = search->agreed;
    read_cells(search->line, search->joined, search->parses++ ? &row : agreed);
    for (size_t i = 0; search->parses > 1 && i < SACCT_TEXT_COUNT; i++) {
        if (!spans_equal(agreed->texts[i], row.texts[i])) {
            agreed->texts[i].length = 0;
            /* Only Snakemake's comments matter, and those are plain. */
            search->parses_differ |= i != SACCT_COMMENT;
        }
    }
    for (size_t i = 0; search->parses > 1 && i < SACCT_NUMBER_COUNT; i++) {
        if (agreed->numbers[i] != row.numbers[i]) {
            agreed->numbers[i] = UNKNOWN;
            agreed->unreadable |= NUMBER_BIT(i);
            search->parses_differ = true;
        }
    }
}

/* With commas for delimiters, these belong to a list of resources and not to the text beside it. */
static bool has_resource_item(struct span text)
{
    static const char *const keys[] = {
        "billing=", "cpu=", "mem=", "vmem=", "node=", "energy=", "pages=", "fs/", "gres/"};
    struct span item;
    while (span_split(&text, ',', &item)) {
        for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
            if (span_skip_prefix(&item, keys[i]))
                return true;
        }
    }
    return false;
}

static bool is_node_list(struct span text)
{
    char first[JOB_TEXT_SIZE];
    return !text.length || span_equals(text, "None assigned") ||
           is_known(sacct_read_nodes(text, first, sizeof first));
}

static bool is_plausible(const struct sacct_line *line, size_t column, struct span text)
{
    struct sacct_row scratch;
    const struct table_column *known = line->layout->columns[column];
    if (known && strcmp(known->name, "WorkDir") == 0)
        return !text.length || text.start[0] == '/';
    if (known && (known->kind == &text_kind || known->kind == &sacct_name_kind) &&
        (has_resource_item(text) || (known->target == SACCT_NODE_LIST && !is_node_list(text))))
        return false;
    sacct_row_clear(&scratch);
    return column < line->layout->named_count ? read_cell(line, column, text, &scratch)
                                              : !span_trim(text).length;
}

static void search_from(struct search *search, size_t column, size_t cell)
{
    const struct layout *layout = search->line->layout;
    const struct cells *cells = search->line->cells;
    if (column == layout->count) {
        if (cell == search->cell_count)
            merge_parse(search);
        return;
    }
    size_t surplus = search->cell_count - cell - (layout->count - column);
    size_t most = layout_may_hold_delimiter(layout, column) ? cell + surplus : cell;
    for (size_t last = cell; last <= most && search->steps_left-- > 0; last++) {
        if (last > cell && (cells->was_quoted[cell] || cells->was_quoted[last]))
            break;
        const char *start = cells->cells[cell].start;
        const char *end = cells->cells[last].start + cells->cells[last].length;
        search->joined[column] = (struct span){start, (size_t)(end - start)};
        search->steps_left -= (int)(search->joined[column].length / BYTES_A_STEP);
        if (is_plausible(search->line, column, search->joined[column]))
            search_from(search, column + 1, last + 1);
    }
}

/* A step is kept with all its figures marked unreadable, so that its job's are not trusted. */
static bool give_up(const struct sacct_line *line, struct sacct_row *row)
{
    const struct layout *layout = line->layout;
    table_report_cell_count(line->reading->problems,
                            &(struct table_row){layout, line->cells, line->number});
    sacct_row_clear(row);
    row->unreadable = UINT64_MAX;
    return layout->key_column < line->cells->count &&
           read_cell(line, layout->key_column, line->cells->cells[layout->key_column], row) &&
           row->step.length;
}

static bool read_with_surplus(const struct sacct_line *line, struct sacct_row *row)
{
    struct search search = {
        .line = line,
        .cell_count = line->cells->count,
        .steps_left = MOST_STEPS_OF_SEARCH,
        .agreed = row,
    };
    search_from(&search, 0, 0);
    if (search.parses && search.steps_left > 0) {
        if (search.parses_differ)
            problems_add(line->reading->problems, line->number,
                         "several cells may hold '%s', and those stay unknown; choose another "
                         "--delimiter",
                         line->layout->delimiter);
        return row->texts[SACCT_ID].length > 0;
    }
    return layout_rejoin(line->layout, line->cells, search.joined)
               ? read_cells(line, search.joined, row)
               : give_up(line, row);
}

bool sacct_line_read(struct sacct_reading *reading, const struct table_row *cells,
                     struct sacct_row *row)
{
    const struct sacct_line *line =
        &(struct sacct_line){cells->layout, cells->cells, cells->line, reading};
    if (line->cells->count < line->layout->named_count)
        return give_up(line, row);
    if (line->cells->count > line->layout->count)
        return read_with_surplus(line, row);
    if (!read_cells(line, line->cells->cells, row))
        return false;
    check_short_elapsed(line, row);
    return true;
}
