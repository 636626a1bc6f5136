/* Writes what `doctor` found as text, CSV or JSON. */
#include "cli/commands/doctor/sheet.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/clock.h"
#include "render/json.h"

enum {
    LABEL_WIDTH = 20,
    LINE_SIZE = 8192,
};

static const struct column key_column = {"key", "KEY", CELL_TEXT};
static const struct column value_column = {"value", "VALUE", CELL_TEXT};
static const struct column *const csv_columns[] = {&key_column, &value_column};

static void note_no_memory(struct sheet *sheet)
{
    sheet->result = error_no_memory(&sheet->error);
}

void sheet_begin(struct sheet *sheet, const char *format)
{
    *sheet = (struct sheet){.is_for_people = strcmp(format, "table") == 0};
    if (sheet->is_for_people) {
        sheet->terminal = terminal_of(stdout);
    } else if (strcmp(format, "csv") == 0) {
        sheet->result = rows_begin(&sheet->rows, row_format_find(format), csv_columns,
                                   ARRAY_LENGTH(csv_columns), stdout, &sheet->error);
    } else {
        sheet->object = json_object();
        if (!sheet->object)
            note_no_memory(sheet);
    }
}

void sheet_heading(struct sheet *sheet, const char *heading)
{
    if (!sheet->is_for_people)
        return;
    printf("%s%s%s%s\n", sheet->has_heading ? "\n" : "",
           terminal_style(&sheet->terminal, STYLE_BOLD), heading,
           terminal_style(&sheet->terminal, STYLE_RESET));
    sheet->has_heading = true;
}

void sheet_line(struct sheet *sheet, const char *label, const char *format, ...)
{
    if (!sheet->is_for_people)
        return;
    char lead[64], text[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    TEXT_FORMAT(lead, "  %-*s ", LABEL_WIDTH, label);
    terminal_print_wrapped(&sheet->terminal, lead, text, stdout);
}

/* The object called `name` in `parent`, made if need be. NULL if memory ran out. */
static json_t *member_object(json_t *parent, const char *name)
{
    if (!name || !parent)
        return parent;
    if (!json_object_get(parent, name) && json_object_set_new(parent, name, json_object()) < 0)
        return NULL;
    return json_object_get(parent, name);
}

static const char *csv_value(enum cell_type type, union cell value, struct label *room)
{
    if (!cell_is_known(type, value))
        return NULL;
    if (type == CELL_TEXT)
        return value.text;
    if (type == CELL_INSTANT_MS)
        *room = format_instant(value.integer);
    else if (cell_type_is_real(type))
        TEXT_FORMAT(room->text, "%g", value.real);
    else
        TEXT_FORMAT(room->text, "%" PRId64, value.integer);
    return room->text;
}

void sheet_fact(struct sheet *sheet, struct fact_key key, enum cell_type type, union cell value)
{
    if (sheet->is_for_people || sheet->result < 0)
        return;
    if (sheet->object) {
        json_t *owner = member_object(member_object(sheet->object, key.section), key.subject);
        if (!owner || json_object_set_new(owner, key.name, json_of_cell(type, value)) < 0)
            note_no_memory(sheet);
        return;
    }
    char name[128];
    struct label room;
    TEXT_FORMAT(name, "%s%s%s%s%s", key.section ? key.section : "", key.section ? "." : "",
                key.subject ? key.subject : "", key.subject ? "." : "", key.name);
    union cell cells[] = {{.text = name}, {.text = csv_value(type, value, &room)}};
    sheet->result = rows_add(sheet->rows, cells, &sheet->error);
}

void sheet_text(struct sheet *sheet, struct fact_key key, const char *text)
{
    sheet_fact(sheet, key, CELL_TEXT, (union cell){.text = text && text[0] ? text : NULL});
}

void sheet_problem(struct sheet *sheet, const char *remedy, const char *format, ...)
{
    if (sheet->problem_count == SHEET_MAX_PROBLEMS)
        return;
    struct problem *problem = &sheet->problems[sheet->problem_count++];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    TEXT_COPY(problem->remedy, remedy);
}

static int print_json(struct sheet *sheet)
{
    json_t *list = json_array();
    bool is_whole = json_object_set_new(sheet->object, "problems", list) == 0;
    for (size_t i = 0; is_whole && i < sheet->problem_count; i++) {
        json_t *entry = json_object();
        is_whole = json_array_append_new(list, entry) == 0 &&
                   !json_object_set_new(entry, "problem", json_of_text(sheet->problems[i].text)) &&
                   !json_object_set_new(entry, "remedy", json_of_text(sheet->problems[i].remedy));
    }
    int result = json_print_new(is_whole ? json_incref(sheet->object) : NULL, JSON_INDENT(2),
                                stdout, &sheet->error);
    if (result >= 0)
        putchar('\n');
    return result;
}

static void print_problems(struct sheet *sheet)
{
    sheet_heading(sheet, sheet->problem_count ? "Problems" : "No problems.");
    for (size_t i = 0; i < sheet->problem_count; i++) {
        const struct problem *problem = &sheet->problems[i];
        sheet_text(sheet, (struct fact_key){.name = "problem"}, problem->text);
        sheet_text(sheet, (struct fact_key){.name = "remedy"}, problem->remedy);
        if (sheet->is_for_people) {
            terminal_print_wrapped(&sheet->terminal, "  - ", problem->text, stdout);
            terminal_print_wrapped(&sheet->terminal, "    Remedy: ", problem->remedy, stdout);
        }
    }
}

int sheet_end(struct sheet *sheet)
{
    if (!sheet->object)
        print_problems(sheet);
    else if (sheet->result >= 0)
        sheet->result = print_json(sheet);
    json_decref(sheet->object);
    return sheet->rows ? rows_end(sheet->rows, sheet->result, &sheet->error) : sheet->result;
}
