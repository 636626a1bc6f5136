/* The text of a section. The rules for comments and quotes follow libconfuse's src/lexer.l. */
#include "config/section_text.h"

#include <string.h>

#include "config/config_line.h"

enum {
    DEEPEST_BRACES = 8 /* so that a file of unclosed sections is not searched again for each */
};

static bool is_among(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static size_t length_before(struct span text, const char *stops)
{
    size_t length = 0;
    while (length < text.length && !is_among(text.start[length], stops))
        length++;
    return length;
}

/* The length of the comment, or of what else counts as a space, that `text` starts with. */
static size_t blank_length(struct span text, char before)
{
    struct span rest = text;
    bool starts_word = is_among(before, " \t\n{}(),=+\"'");
    if (starts_word && span_skip_prefix(&rest, "/*")) {
        const char *close = memmem(rest.start, rest.length, "*/", 2);
        return close ? (size_t)(close + 2 - text.start) : text.length;
    }
    if (span_skip_prefix(&rest, "#") || (starts_word && span_skip_prefix(&rest, "//")) ||
        (is_among(before, " \t\n") && span_skip_prefix(&rest, ";")))
        return length_before(text, "\r\n");
    if (span_skip_prefix(&rest, NO_BREAK_SPACE))
        return strlen(NO_BREAK_SPACE);
    return is_among(text.start[0], " \t\n;") ? 1 : 0;
}

static void note_flaw(struct section_text *section, const char *place, const char *cause)
{
    if (section->flaw)
        return;
    section->flaw = place;
    error_format(&section->cause, "%s", cause);
}

/* The length of the quoted text, or else the one byte, that `text` starts with. */
static size_t token_length(struct section_text *section, struct span text)
{
    char quote = text.start[0];
    if (quote != '"' && quote != '\'')
        return 1;
    size_t at = 1;
    for (bool is_escaped = false; at < text.length && text.start[at] != '\n'; at++) {
        if (text.start[at] == quote && !is_escaped)
            return at + 1;
        is_escaped = !is_escaped && text.start[at] == '\\';
    }
    note_flaw(section, text.start, QUOTE_NOT_CLOSED);
    return at;
}

/* libconfuse drops a bare *, and puts nothing in place of a variable that is not set. */
static void check_token(struct section_text *section, struct span token, char before)
{
    struct error error;
    bool has_variable = (before == '$' && token.start[0] == '{') ||
                        (token.start[0] == '"' && memmem(token.start, token.length, "${", 2));
    if (has_variable)
        note_flaw(section, token.start, "a section has no variables; single quotes keep a ${");
    if (token.start[0] == '*')
        note_flaw(section, token.start, "put a word with a * in quotes");
    if (config_check_characters(token, &error) < 0)
        note_flaw(section, token.start, error.text);
}

void section_text_copy(struct section_text *section, struct span text)
{
    int depth = 0;
    size_t title_end = length_before(text, "\n");
    text.length = MIN(text.length, SECTION_MAX_BYTES);
    section->length = 0;
    section->flaw = NULL;
    for (size_t at = 0; at < text.length && !section->length;) {
        struct span rest = {text.start + at, text.length - at};
        const char *before = at ? &section->bytes[at - 1] : " ";
        size_t length = blank_length(rest, *before);
        for (size_t i = 0; i < length; i++)
            section->bytes[at++] = rest.start[i] == '\n' ? '\n' : ' ';
        if (length)
            continue;
        depth += (rest.start[0] == '{') - (rest.start[0] == '}');
        bool lacks_opening_brace = depth == 0 && at > title_end && rest.start[0] != '}';
        if (depth < 0 || depth > DEEPEST_BRACES || lacks_opening_brace)
            return;
        length = token_length(section, rest);
        check_token(section, (struct span){rest.start, length}, *before);
        memcpy(section->bytes + at, rest.start, length);
        at += length;
        if (depth == 0 && rest.start[0] == '}')
            section->length = at;
    }
}

void section_text_print_quoted(const char *word, FILE *out)
{
    fputc('"', out);
    for (size_t length; *word; word += MAX(length, 1)) {
        length = is_among(*word, "\"\\$") ? 0 : config_printable_length(word);
        if (length)
            fwrite(word, 1, length, out);
        else
            fprintf(out, "\\x%02x", (unsigned char)*word);
    }
    fputc('"', out);
}

void section_text_print_word(const char *word, FILE *out)
{
    if (word[0] && !word[strspn(word, LETTERS_AND_DIGITS "._-")])
        fputs(word, out);
    else
        section_text_print_quoted(word, out);
}
