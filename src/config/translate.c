/*
 * The pass in front of libconfuse. It quotes the value of each one-line setting, which libconfuse
 * would cut at a space or a #, and blanks the comments, after which libconfuse miscounts lines.
 */
#include "config/translate.h"

#include <string.h>

#include "base/line_reader.h"
#include "config/config_line.h"
#include "config/section_text.h"

enum {
    LONGEST_LINE_BYTES = 4 * CONFIG_VALUE_SIZE + 1024
};

struct pass {
    const struct config_schema *schema;
    struct translation *translation;
    struct bad_lines *bad;
    const char *next, *end;
    int line;
    int sections_tried;
    FILE *out;
};

static int close_memory_stream(FILE *stream, char *const *text)
{
    bool failed = ferror(stream);
    return fclose(stream) != 0 || failed || !*text ? -ENOMEM : 0;
}

/* Into UTF-8, with a line feed after each line. */
static int decode(struct span content, char **text, size_t *length, struct bad_lines *bad)
{
    struct line_reader lines;
    int result =
        line_reader_open(&lines, (struct byte_source){.memory = content}, LONGEST_LINE_BYTES);
    FILE *out = result == 0 ? open_memstream(text, length) : NULL;
    struct error too_long;
    error_format(&too_long, "the line is longer than %d bytes", LONGEST_LINE_BYTES);
    struct span line;
    while (out && ((result = line_reader_next(&lines, &line)) > 0 || result == -E2BIG)) {
        if (result > 0)
            fwrite(line.start, 1, line.length, out);
        else
            bad_lines_add(bad, (int)lines.line_number, &too_long);
        fputc('\n', out);
    }
    line_reader_free(&lines);
    return !out || close_memory_stream(out, text) < 0 ? -ENOMEM : result;
}

/* Moves on to `place`. Up to there `replacement` is written, or without one the line ends. */
static void move_to(struct pass *pass, const char *place, const char *replacement)
{
    if (replacement)
        fwrite(replacement, 1, (size_t)(place - pass->next), pass->out);
    for (; pass->next < place; pass->next++) {
        pass->line += *pass->next == '\n';
        if (*pass->next == '\n' && !replacement)
            fputc('\n', pass->out);
    }
}

static int skip_block_comment(struct pass *pass, const char *inside, struct error *error)
{
    const char *close = memmem(inside, (size_t)(pass->end - inside), "*/", 2);
    move_to(pass, close ? close + 2 : pass->end, NULL);
    return close ? 0
                 : error_set(error, EINVAL, "the comment is not closed, so the rest is ignored");
}

static int translate_setting(struct pass *pass, const struct config_key *key, struct span text,
                             struct error *error)
{
    struct config_value value;
    int result = config_read_value(text, key->is_shell_text, &value, error);
    if (result < 0)
        return error_wrap(error, result, "%s", key->name);
    fprintf(pass->out, " %s%s = ", value.is_literal ? LITERAL_SECTION " { " : "", key->name);
    section_text_print_quoted(value.text, pass->out);
    fputs(value.is_literal ? " }" : "", pass->out);
    return 0;
}

/* `known` is NULL for a section of a later version, which is skipped whole with `error`. */
static int translate_section(struct pass *pass, const struct config_section *known,
                             struct error *error)
{
    struct section_text text;
    if (++pass->sections_tried > CONFIG_MAX_SECTIONS)
        return error_set(error, E2BIG, "a file may have %d sections at most", CONFIG_MAX_SECTIONS);
    section_text_copy(&text, (struct span){pass->next, (size_t)(pass->end - pass->next)});
    if (!text.length)
        return error_set(error, EINVAL,
                         "expected 'NAME TITLE { ... }' of %d KiB at most: "
                         "is a brace or a quote missing?",
                         SECTION_MAX_BYTES / 1024);
    const char *end = pass->next + text.length;
    if (known && !text.flaw) {
        struct text_place start = {ftell(pass->out), pass->line};
        move_to(pass, end, text.bytes);
        pass->translation->sections[pass->translation->section_count++] =
            (struct section_place){known, start, {ftell(pass->out), pass->line}};
        return 0;
    }
    if (known)
        move_to(pass, text.flaw, NULL);
    bad_lines_add(pass->bad, pass->line, known ? &text.cause : error);
    move_to(pass, end, NULL);
    return 0;
}

/* Whether a { comes before any = or $, on this line or at the start of the next. */
static bool opens_brace(const char *text)
{
    text += strcspn(text, "{=$\n");
    return text[strspn(text, " \t\n")] == '{';
}

/* For a line that is no setting. If it starts no section either, `error` stays as it is. */
static int try_section(struct pass *pass, struct error *error)
{
    char name[CONFIG_NAME_SIZE];
    size_t length = strspn(pass->next, LETTERS_AND_DIGITS "_-");
    span_copy(name, sizeof name, (struct span){pass->next, length});
    const char *similar = NULL;
    for (const struct config_section *known = pass->schema->sections; known->name; known++) {
        if (strcasecmp(name, known->name) == 0)
            return translate_section(pass, known, error);
        if (config_name_resembles(name, known->name))
            similar = known->name;
    }
    if (!length || !strchr(" \t\n{", pass->next[length]) || !opens_brace(pass->next))
        return -EINVAL;
    config_unknown("section", name, similar, error);
    return translate_section(pass, NULL, error);
}

/* Translates what starts at `pass->next`: a line, a block comment or a section. */
static int translate_next(struct pass *pass, struct error *error)
{
    const char *line_end = memchr(pass->next, '\n', (size_t)(pass->end - pass->next));
    struct span line = config_trim((struct span){pass->next, (size_t)(line_end - pass->next)});
    struct span rest = line;
    if (span_skip_prefix(&rest, "/*"))
        return skip_block_comment(pass, rest.start, error);
    /* A carriage return could hide a setting behind a comment. */
    bool is_comment = config_is_comment(line) && !memchr(line.start, '\r', line.length);
    int result = 0;
    if (!is_comment && !span_equals_ignoring_case(line, "[jobmon]")) {
        char name[CONFIG_NAME_SIZE];
        int key = config_take_key(&rest, name, error);
        key = key < 0 ? key : config_find_key(pass->schema->keys, name, error);
        move_to(pass, line.start, NULL);
        if (key < 0 && try_section(pass, error) == 0)
            return 0;
        result = config_check_characters(line, error);
        if (result == 0)
            result = key < 0 ? key : translate_setting(pass, &pass->schema->keys[key], rest, error);
    }
    move_to(pass, line_end + 1, NULL);
    return result;
}

int config_translate(struct span content, const struct config_schema *schema,
                     struct translation *translation, struct bad_lines *bad)
{
    AUTO_FREE char *text = NULL;
    size_t length;
    translation->text = NULL;
    translation->section_count = 0;
    int result = decode(content, &text, &length, bad);
    if (result < 0)
        return result;
    struct pass pass = {schema, translation, bad, text, text + length, .line = 1};
    pass.out = open_memstream(&translation->text, &length);
    if (!pass.out)
        return -ENOMEM;
    while (pass.next < pass.end) {
        struct error error;
        int line = pass.line;
        if (translate_next(&pass, &error) < 0)
            bad_lines_add(bad, line, &error);
    }
    return close_memory_stream(pass.out, &translation->text);
}
