/* Appends JSON values. A page holds a million of them, so none costs an allocation of its own. */
#include "render/html/json.h"

#include "base/array.h"

void html_json_free(struct html_json *json)
{
    free(json->bytes);
    *json = (struct html_json){0};
}

void html_json_span(struct html_json *json, struct span span)
{
    if (json->is_out_of_memory || !span.length)
        return;
    if (ARRAY_RESERVE(json->bytes, json->capacity, json->length + span.length) < 0) {
        json->is_out_of_memory = true;
        return;
    }
    memcpy(json->bytes + json->length, span.start, span.length);
    json->length += span.length;
}

void html_json_raw(struct html_json *json, const char *text)
{
    html_json_span(json, span_of(text));
}

void html_json_integer(struct html_json *json, int64_t value)
{
    if (!is_known(value)) {
        html_json_raw(json, "null");
        return;
    }
    char digits[20];
    size_t length = text_put_digits(digits, (uint64_t)(value < 0 ? -value : value));
    html_json_raw(json, value < 0 ? "-" : "");
    html_json_span(json, (struct span){digits, length});
}

/* Without a "<", nothing can end the element or open a comment. */
static void append_escaped(struct html_json *json, const char *printable)
{
    for (const char *rest = printable; *rest;) {
        size_t length = strcspn(rest, "\"\\<");
        html_json_span(json, (struct span){rest, length});
        rest += length;
        if (!*rest)
            break;
        html_json_raw(json, *rest == '<' ? "\\u003c" : *rest == '"' ? "\\\"" : "\\\\");
        rest++;
    }
}

void html_json_text(struct html_json *json, const char *text)
{
    if (!text) {
        html_json_raw(json, "null");
        return;
    }
    html_json_raw(json, "\"");
    for (struct span rest = span_of(text); rest.length;) {
        char piece[256];
        char printable[4 * sizeof piece];
        span_copy(piece, sizeof piece, rest);
        append_escaped(json, text_printable(printable, sizeof printable, piece));
        rest = (struct span){rest.start + strlen(piece), rest.length - strlen(piece)};
    }
    html_json_raw(json, "\"");
}

void html_json_cell(struct html_json *json, enum cell_type type, union cell cell)
{
    if (type == CELL_TEXT) {
        html_json_text(json, cell.text);
    } else if (!cell_type_is_real(type)) {
        html_json_integer(json, cell.integer);
    } else if (isfinite(cell.real)) {
        char digits[32];
        TEXT_FORMAT(digits, "%.7g", cell.real);
        html_json_raw(json, digits);
    } else {
        html_json_raw(json, "null");
    }
}
