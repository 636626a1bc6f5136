/* Writing a job's name into other programs' files, so that it stays text there. */
#include "analysis/directives/directive_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

struct character {
    struct span bytes;
    uint32_t code; /* the byte itself, where it is not UTF-8 */
};

static bool next_character(struct span *rest, struct character *character)
{
    if (!rest->length)
        return false;
    size_t length = utf8_decode(*rest, &character->code);
    if (!length) {
        character->code = (unsigned char)rest->start[0];
        length = 1;
    }
    character->bytes = (struct span){rest->start, length};
    *rest = (struct span){rest->start + length, rest->length - length};
    return true;
}

static bool is_among(uint32_t code, const char *characters)
{
    return code < 0x80 && strchr(characters, (int)code);
}

/*
 * Groovy reads \u even in comments, Cylc joins lines at \, Jinja2 acts on {, and YAML has line ends
 * other than LF.
 */
static bool is_special_in_comments(uint32_t code)
{
    return is_among(code, "\\{") || code == 0x2028 || code == 0x2029 || code == 0xfffe ||
           code == 0xffff;
}

void print_as_comment(const char *text, FILE *out)
{
    struct character character;
    for (struct span rest = span_of(text); next_character(&rest, &character);) {
        char alone[8];
        char printable[32];
        span_copy(alone, sizeof alone, character.bytes);
        if (!is_special_in_comments(character.code)) {
            fputs(text_printable(printable, sizeof printable, alone), out);
            continue;
        }
        for (const char *byte = alone; *byte; byte++)
            fprintf(out, "\\x%02x", (unsigned char)*byte);
    }
}

void print_as_groovy_pattern(const char *text, bool underscore_may_be_colon, FILE *out)
{
    struct character character;
    fputc('\'', out);
    for (struct span rest = span_of(text); next_character(&rest, &character);) {
        if (character.code == '_' && underscore_may_be_colon)
            fputs("[_:]", out);
        else if (is_among(character.code, WORD_CHARACTERS ":- "))
            fputc((int)character.code, out);
        else
            fprintf(out, "\\\\x{%" PRIx32 "}", character.code);
    }
    fputc('\'', out);
}

bool is_variable_name(const char *text)
{
    const size_t longest = 64;
    size_t length = strspn(text, WORD_CHARACTERS);
    return length > 0 && length <= longest && !text[length] && !isdigit((unsigned char)text[0]);
}

bool is_plain_name(const char *text)
{
    return strspn(text, WORD_CHARACTERS) > 0 && !text[strspn(text, WORD_CHARACTERS "-.")];
}

bool is_cylc_task_name(const char *text)
{
    /* Settings under "root" would reach every task. */
    return strspn(text, WORD_CHARACTERS) > 0 && !text[strspn(text, WORD_CHARACTERS "-+%@")] &&
           strcmp(text, "root") != 0;
}
