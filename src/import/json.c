/* Finds where each object begins and ends, and leaves the parsing to jansson. */
#include "import/json.h"

#include <string.h>

#include "base/array.h"

#define LARGEST_OBJECT SMALLER_TO_FUZZ(32 * MIB, 4 * KIB)

struct scan {
    struct input *input;
    const char *list;
    json_taker *take;
    void *context;
    int64_t line, depth; /* the depth counts braces only */
    bool in_string, is_escaped, has_list;
    char key[16]; /* the latest string in an outermost object */
    size_t key_length;
    int64_t first_line; /* of the object in hand; 0 between objects */
    bool is_too_large;
    char *text;
    size_t length, capacity;
};

bool input_is_json(const struct input *input)
{
    struct span text = line_reader_peek(&input->lines);
    span_skip_prefix(&text, "\xef\xbb\xbf");
    text = span_trim(text);
    /* A shell's prompt may begin with a bracket too. */
    const char *next = span_skip_prefix(&text, "[")   ? "{]"
                       : span_skip_prefix(&text, "{") ? "\"}"
                                                      : "";
    text = span_trim(text);
    return text.length && text.start[0] && strchr(next, text.start[0]);
}

static int keep(struct scan *scan, const char *from, const char *to)
{
    size_t length = (size_t)(to - from);
    scan->is_too_large |= scan->length + length > LARGEST_OBJECT;
    if (scan->is_too_large || !length)
        return 0;
    if (ARRAY_RESERVE(scan->text, scan->capacity, scan->length + length) < 0)
        return -ENOMEM;
    memcpy(scan->text + scan->length, from, length);
    scan->length += length;
    return 0;
}

static int finish_object(struct scan *scan, struct error *error)
{
    struct problems *problems = &scan->input->problems;
    int64_t line = scan->first_line;
    json_error_t cause;
    json_t *object = scan->is_too_large ? NULL : json_loadb(scan->text, scan->length, 0, &cause);
    int result = object ? scan->take(scan->context, object, line, error) : 0;
    if (scan->is_too_large)
        problems_add(problems, line, "the job takes more than 32 MiB, and is left out");
    else if (!object)
        problems_add(problems, line + MAX(cause.line, 1) - 1, "%s; the job is left out",
                     cause.text);
    json_decref(object);
    scan->first_line = 0;
    scan->length = 0;
    scan->is_too_large = false;
    return result;
}

static bool is_in_list(const struct scan *scan)
{
    return scan->list ? scan->depth == 1 &&
                            span_equals((struct span){scan->key, scan->key_length}, scan->list)
                      : scan->depth == 0;
}

static void pass_string(struct scan *scan, char byte)
{
    scan->in_string = scan->is_escaped || byte != '"';
    scan->is_escaped = !scan->is_escaped && byte == '\\';
    if (scan->in_string && scan->depth == 1 && scan->key_length < sizeof scan->key)
        scan->key[scan->key_length++] = byte;
}

static int scan_block(struct scan *scan, struct span block, struct error *error)
{
    const char *from = block.start;
    const char *end = block.start + block.length;
    int result = 0;
    for (const char *at = from; at < end && result >= 0; at++) {
        scan->line += *at == '\n';
        if (scan->in_string) {
            pass_string(scan, *at);
        } else if (*at == '"') {
            scan->in_string = true;
            scan->key_length = scan->depth == 1 ? 0 : scan->key_length;
        } else if (*at == '[') {
            scan->has_list |= is_in_list(scan);
        } else if (*at == '{') {
            if (!scan->first_line && is_in_list(scan)) {
                scan->first_line = scan->line;
                from = at;
            }
            scan->depth++;
        } else if (*at == '}' && scan->depth && --scan->depth == (scan->list != NULL) &&
                   scan->first_line) {
            result =
                keep(scan, from, at + 1) < 0 ? error_no_memory(error) : finish_object(scan, error);
        }
    }
    return result >= 0 && scan->first_line && keep(scan, from, end) < 0 ? error_no_memory(error)
                                                                        : result;
}

int json_read_objects(struct input *input, const char *list, json_taker *take, void *context,
                      struct error *error)
{
    struct scan scan = {input, list, take, context, .line = 1};
    struct span block;
    int result;
    while ((result = line_reader_next_block(&input->lines, &block)) != 0) {
        result = result < 0 ? input_failed(input, result, error) : scan_block(&scan, block, error);
        if (result < 0)
            break;
    }
    free(scan.text);
    if (result == 0 && scan.depth)
        problems_add(&input->problems, scan.first_line ? scan.first_line : scan.line,
                     "the JSON is cut off, or lacks a brace or a quote; the rest is left out");
    else if (result == 0 && list && !scan.has_list)
        return error_set(error, EINVAL, "%s: the JSON has no list called \"%s\"",
                         input->problems.path, list);
    return result;
}
