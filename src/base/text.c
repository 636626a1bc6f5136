/* Bounded text: copies, slices, UTF-8, and making other people's text safe to print. */
#include "base/text.h"

#include <stdarg.h>
#include <string.h>
#include <strings.h>

struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

bool span_contains(struct span span, const char *text)
{
    return span.length && memmem(span.start, span.length, text, strlen(text));
}

bool span_equals(struct span span, const char *text)
{
    return strlen(text) == span.length && (!span.length || !memcmp(span.start, text, span.length));
}

bool span_equals_ignoring_case(struct span span, const char *text)
{
    return strlen(text) == span.length &&
           (!span.length || strncasecmp(span.start, text, span.length) == 0);
}

bool span_skip_prefix(struct span *span, const char *prefix)
{
    size_t length = strlen(prefix);
    if (length > span->length || (length && memcmp(span->start, prefix, length) != 0))
        return false;
    span->start += length;
    span->length -= length;
    return true;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct span span_trim(struct span span)
{
    while (span.length && is_blank(span.start[0])) {
        span.start++;
        span.length--;
    }
    while (span.length && is_blank(span.start[span.length - 1]))
        span.length--;
    return span;
}

bool span_split(struct span *rest, char separator, struct span *field)
{
    if (!rest->start)
        return false;
    const char *end = memchr(rest->start, separator, rest->length);
    if (!end) {
        *field = *rest;
        *rest = (struct span){0};
        return true;
    }
    *field = (struct span){rest->start, (size_t)(end - rest->start)};
    *rest = (struct span){end + 1, rest->length - field->length - 1};
    return true;
}

/* Ends a text that was cut at `length`, dropping a last character that lost some bytes. */
static void end_cut_text(char *text, size_t length)
{
    size_t lead = length;
    while (lead > 0 && length - lead < 3 && (text[lead - 1] & 0xc0) == 0x80)
        lead--;
    uint32_t unused;
    if (lead > 0 && (text[lead - 1] & 0xc0) == 0xc0 &&
        !utf8_decode((struct span){text + lead - 1, length - lead + 1}, &unused))
        length = lead - 1;
    text[length] = '\0';
}

bool span_copy(char *buffer, size_t size, struct span span)
{
    size_t length = MIN(span.length, size - 1);
    if (length)
        memmove(buffer, span.start, length);
    buffer[length] = '\0';
    if (length < span.length)
        end_cut_text(buffer, length);
    return length == span.length;
}

bool text_copy(char *buffer, size_t size, const char *text)
{
    return span_copy(buffer, size, span_of(text));
}

__attribute__((format(printf, 3, 0))) static bool format_list(char *buffer, size_t size,
                                                              const char *format, va_list arguments)
{
    int length = vsnprintf(buffer, size, format, arguments);
    if (length >= 0 && (size_t)length < size)
        return true;
    end_cut_text(buffer, length < 0 ? 0 : size - 1);
    return false;
}

bool text_format(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool fitted = format_list(buffer, size, format, arguments);
    va_end(arguments);
    return fitted;
}

bool text_append(char *buffer, size_t size, const char *format, ...)
{
    size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    bool fitted = format_list(buffer + used, size - used, format, arguments);
    va_end(arguments);
    return fitted;
}

size_t text_put_digits(char *buffer, uint64_t value)
{
    size_t count = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        count++;
    for (size_t i = count; i-- > 0; value /= 10)
        buffer[i] = (char)('0' + value % 10);
    return count;
}

size_t utf8_decode(struct span text, uint32_t *code_point)
{
    static const uint32_t lowest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!text.length)
        return 0;
    const unsigned char *bytes = (const unsigned char *)text.start;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    if (length > text.length)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < lowest_of_length[length] || value > 0x10ffff || (value & ~0x7ffU) == 0xd800)
        return 0;
    *code_point = value;
    return length;
}

size_t plain_character_length(struct span text)
{
    uint32_t c = 0;
    size_t length = utf8_decode(text, &c);
    bool is_control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    bool changes_layout = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return is_control || changes_layout ? 0 : length;
}

const char *text_escape(char *buffer, size_t size, struct span text,
                        size_t (*character_length)(struct span text))
{
    static const char hex[] = "0123456789abcdef";
    size_t used = 0;
    while (text.length) {
        size_t length = character_length(text);
        unsigned char byte = (unsigned char)text.start[0];
        const char escape[] = {'\\', 'x', hex[byte >> 4], hex[byte & 15]};
        struct span piece = {text.start, length};
        if (!length) {
            piece = (struct span){escape, sizeof escape};
            length = 1;
        }
        if (used + piece.length >= size)
            break;
        memcpy(buffer + used, piece.start, piece.length);
        used += piece.length;
        text = (struct span){text.start + length, text.length - length};
    }
    buffer[used] = '\0';
    return buffer;
}

const char *text_printable(char *buffer, size_t size, const char *text)
{
    return text_escape(buffer, size, span_of(text), plain_character_length);
}

bool text_expand(char *buffer, size_t size, const char *template, const char *letters,
                 const char *const values[])
{
    size_t used = 0;
    for (const char *at = template; *at; at++) {
        const char *letter = at[0] == '%' && at[1] ? strchr(letters, at[1]) : NULL;
        struct span piece = letter ? span_of(values[letter - letters]) : (struct span){at, 1};
        bool names_a_parent = letter && (span_equals(piece, "..") || span_equals(piece, "."));
        if (letter || (at[0] == '%' && at[1] == '%'))
            at++;
        if (used + piece.length >= size) {
            buffer[used] = '\0';
            return false;
        }
        for (size_t i = 0; i < piece.length; i++) {
            bool escapes = names_a_parent || (letter && piece.start[i] == '/');
            buffer[used++] = (char)(escapes ? '_' : piece.start[i]);
        }
    }
    buffer[used] = '\0';
    return true;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}
