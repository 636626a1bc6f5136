/* The syntax of one line of a config file. */
#include "config/config_line.h"

#include <limits.h>
#include <string.h>

enum escapes {
    ESCAPES_NONE,
    ESCAPES_QUOTE, /* \" and \\ */
    ESCAPES_BYTES, /* \' and \\, and \n, \t and \xNN */
};

static const struct quoting {
    const char *open, *close;
    enum escapes escapes;
    bool is_literal;
} quotings[] = {
    {"\"", "\"", ESCAPES_QUOTE, false},
    {"'", "'", ESCAPES_NONE, true},
    {"$'", "'", ESCAPES_BYTES, true},
    /* What word processors and mail programs make of quotes. */
    {"\u201c", "\u201d", ESCAPES_NONE, false},
    {"\u201d", "\u201d", ESCAPES_NONE, false},
    {"\u201e", "\u201c", ESCAPES_NONE, false},
    {"\u00ab", "\u00bb", ESCAPES_NONE, false},
    {"\u2018", "\u2019", ESCAPES_NONE, true},
    {"\x93", "\x94", ESCAPES_NONE, false},
    {"\x91", "\x92", ESCAPES_NONE, true},
};

static struct span after(struct span text, size_t count)
{
    return (struct span){text.start + count, text.length - count};
}

static bool drop_suffix(struct span *text, const char *suffix)
{
    size_t length = strlen(suffix);
    if (text->length < length || !span_equals(after(*text, text->length - length), suffix))
        return false;
    text->length -= length;
    return true;
}

struct span config_trim(struct span text)
{
    do
        text = span_trim(text);
    while (span_skip_prefix(&text, NO_BREAK_SPACE) || drop_suffix(&text, NO_BREAK_SPACE));
    return text;
}

bool config_is_comment(struct span text)
{
    return !text.length || text.start[0] == '#' || text.start[0] == ';' ||
           span_skip_prefix(&text, "//") ||
           (span_skip_prefix(&text, "/*") && drop_suffix(&text, "*/"));
}

int config_check_characters(struct span text, struct error *error)
{
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.start[i];
        if (byte < ' ' && byte != '\t')
            return error_set(error, EINVAL, "control character \\x%02x in the line", byte);
    }
    return 0;
}

int config_check_length(size_t length, struct error *error)
{
    if (length < CONFIG_VALUE_SIZE)
        return 0;
    return error_set(error, E2BIG, "the value is longer than %d bytes", CONFIG_VALUE_SIZE - 1);
}

int config_take_key(struct span *line, char key[CONFIG_NAME_SIZE], struct error *error)
{
    size_t length = 0;
    while (length < line->length && line->start[length] != '=' && line->start[length] != ':')
        length++;
    struct span name = config_trim((struct span){line->start, length});
    if (length == line->length || !name.length)
        return error_set(error, EINVAL, "expected 'key = value', not '%.*s'",
                         (int)MIN(line->length, 60), line->start);
    span_copy(key, CONFIG_NAME_SIZE, name);
    for (char *letter = key; *letter; letter++) {
        if (*letter >= 'A' && *letter <= 'Z')
            *letter += 'a' - 'A';
        else if (*letter == '-' || *letter == ' ')
            *letter = '_';
    }
    *line = config_trim(after(*line, length + 1));
    return 0;
}

static int hex_digit(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return (digit | 0x20) >= 'a' && (digit | 0x20) <= 'f' ? (digit | 0x20) - 'a' + 10 : -1;
}

/* Takes one byte of a quoted value. A backslash that starts no escape is itself. */
static char take_quoted_byte(struct span *rest, const struct quoting *quoting)
{
    char byte = rest->start[0];
    *rest = after(*rest, 1);
    if (byte != '\\' || quoting->escapes == ESCAPES_NONE || span_skip_prefix(rest, "\\"))
        return byte;
    if (span_skip_prefix(rest, quoting->close))
        return quoting->close[0];
    if (quoting->escapes != ESCAPES_BYTES)
        return byte;
    if (span_skip_prefix(rest, "n"))
        return '\n';
    if (span_skip_prefix(rest, "t"))
        return '\t';
    int high = rest->length >= 3 && rest->start[0] == 'x' ? hex_digit(rest->start[1]) : -1;
    int low = high >= 0 ? hex_digit(rest->start[2]) : -1;
    if (low < 0 || high + low == 0)
        return byte;
    *rest = after(*rest, 3);
    return (char)(high * 16 + low);
}

/* `rest` starts after the opening quote, and is left after the closing one. */
static int unquote(struct span *rest, const struct quoting *quoting, struct config_value *value,
                   struct error *error)
{
    size_t length = 0;
    while (!span_skip_prefix(rest, quoting->close)) {
        if (!rest->length)
            return error_set(error, EINVAL, QUOTE_NOT_CLOSED);
        if (config_check_length(length + 1, error) < 0)
            return -E2BIG;
        value->text[length++] = take_quoted_byte(rest, quoting);
    }
    value->text[length] = '\0';
    return 0;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* A comment needs a space before it, so that /a#b and /a//b are paths. */
static struct span without_comment(struct span text)
{
    if (text.length && text.start[0] == '#')
        text.length = 0;
    for (size_t at = 1; at < text.length; at++) {
        bool ends_statement =
            text.start[at] == ';' && config_is_comment(config_trim(after(text, at + 1)));
        if (ends_statement || (is_blank(text.start[at - 1]) && config_is_comment(after(text, at))))
            text.length = at;
    }
    return config_trim(text);
}

static int read_unquoted(struct span text, bool is_shell_text, struct config_value *value,
                         struct error *error)
{
    if (!is_shell_text || (text.length && text.start[0] == '#'))
        text = without_comment(text);
    if (config_check_length(text.length, error) < 0)
        return -E2BIG;
    span_copy(value->text, sizeof value->text, text);
    if (drop_suffix(&text, "\\"))
        return error_set(error, EINVAL, "a value cannot go on in the next line");
    if (!is_shell_text && (strchr(value->text, '"') || strchr(value->text, '`') ||
                           drop_suffix(&text, "'") || drop_suffix(&text, "\u201d")))
        return error_set(error, EINVAL, "stray quote; put the whole value in quotes");
    if (!is_shell_text && value->text[0] == '=')
        return error_set(error, EINVAL, "write one '=' between the key and the value");
    return 0;
}

int config_read_value(struct span text, bool is_shell_text, struct config_value *value,
                      struct error *error)
{
    value->is_literal = false;
    /* It would come to light only at a stall, as a command that the shell cannot find. */
    if (is_shell_text && memmem(text.start, text.length, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
        return error_set(error, EINVAL, "the command has a no-break space; type a plain one");
    for (size_t i = 0; i < ARRAY_LENGTH(quotings); i++) {
        struct span rest = text;
        if (!span_skip_prefix(&rest, quotings[i].open))
            continue;
        int result = unquote(&rest, &quotings[i], value, error);
        if (result < 0)
            return result;
        rest = config_trim(rest);
        /* In shell text, "first"; second is two commands. */
        if (is_shell_text && span_skip_prefix(&rest, ";"))
            rest = config_trim(rest);
        if (is_shell_text ? !rest.length || rest.start[0] == '#' : config_is_comment(rest)) {
            value->is_literal = quotings[i].is_literal;
            return 0;
        }
        if (!is_shell_text)
            return error_set(error, EINVAL, "unexpected '%.*s' after the closing quote",
                             (int)MIN(rest.length, 40), rest.start);
        break;
    }
    return read_unquoted(text, is_shell_text, value, error);
}

bool config_is_one_of(const char *text, const char *words)
{
    struct span word;
    for (struct span rest = span_of(words); span_split(&rest, ' ', &word);) {
        if (span_equals_ignoring_case(word, text))
            return true;
    }
    return false;
}

int config_read_switch(const char *text, bool *is_on, struct error *error)
{
    if (!config_is_one_of(text, "true yes on 1 false no off 0"))
        return error_set(error, EINVAL, "'%.80s' is neither true nor false", text);
    *is_on = config_is_one_of(text, "true yes on 1");
    return 0;
}

size_t config_printable_length(const char *text)
{
    char character[8];
    char shown[32];
    uint32_t code_point;
    size_t length = utf8_decode((struct span){text, strnlen(text, 4)}, &code_point);
    span_copy(character, sizeof character, (struct span){text, length});
    bool is_safe = strcmp(text_printable(shown, sizeof shown, character), character) == 0;
    return is_safe && strcmp(character, NO_BREAK_SPACE) != 0 ? length : 0;
}

static bool needs_escapes(const char *text)
{
    for (size_t length; *text; text += length) {
        length = config_printable_length(text);
        if (!length || *text == '\'')
            return true;
    }
    return false;
}

static void print_escaped(const char *text, FILE *out)
{
    fputs("$'", out);
    while (*text) {
        size_t length = config_printable_length(text);
        if (*text == '\'' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else if (*text == '\n')
            fputs("\\n", out);
        else if (length)
            fwrite(text, 1, length, out);
        else
            fprintf(out, "\\x%02x", (unsigned char)*text);
        text += MAX(length, 1);
    }
    fputc('\'', out);
}

void config_print_value(const char *value, bool is_shell_text, FILE *out)
{
    if (value[0] && !is_shell_text && !value[strspn(value, LETTERS_AND_DIGITS "/._-+%@:,")])
        fputs(value, out);
    else if (needs_escapes(value))
        print_escaped(value, out);
    else
        fprintf(out, "'%s'", value);
}

void config_end_line(const char *origin, FILE *out)
{
    char shown[PATH_MAX];
    if (origin)
        fprintf(out, "  # %s", text_printable(shown, sizeof shown, origin));
    fputc('\n', out);
}
