/* Bounded text: copies, slices, UTF-8, and making other people's text safe to print. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Part of a text, not terminated. */
struct span {
    const char *start;
    size_t length;
};

struct span span_of(const char *text);
bool span_contains(struct span span, const char *text);
bool span_equals(struct span span, const char *text);
bool span_equals_ignoring_case(struct span span, const char *text);
/* Drops `prefix` from the span and returns true, if it is there. */
bool span_skip_prefix(struct span *span, const char *prefix);
/* Drops spaces, tabs, CR and LF from both ends. */
struct span span_trim(struct span span);
/* Cuts the next field off `rest`. Empty fields count. False once the last one has been taken. */
bool span_split(struct span *rest, char separator, struct span *field);

/* These terminate the result, never cut inside a UTF-8 character, and say whether all fitted. */
bool span_copy(char *buffer, size_t size, struct span span);
bool text_copy(char *buffer, size_t size, const char *text);
bool text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
bool text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);

#define TEXT_COPY(array, text) text_copy(array, sizeof(array), text)
#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)

/* Writes the digits of `value`, unterminated, and returns their count (20 at most). */
size_t text_put_digits(char *buffer, uint64_t value);

/* The length in bytes of the valid UTF-8 character that `text` starts with, or 0. */
size_t utf8_decode(struct span text, uint32_t *code_point);

/*
 * The length of the character that starts `text`. It is 0 for a control character, a direction
 * override or invalid UTF-8.
 */
size_t plain_character_length(struct span text);

/*
 * Copies `text` with \xNN for each byte at which `character_length` returns 0, which takes up to
 * four times the room. Returns `buffer`.
 */
const char *text_escape(char *buffer, size_t size, struct span text,
                        size_t (*character_length)(struct span text));

/* text_escape() with plain_character_length(), for a log or a message. */
const char *text_printable(char *buffer, size_t size, const char *text);

/*
 * Expands a path template: %C becomes values[i] where letters[i] is C, with slashes replaced so
 * that a value stays one component. %% is a percent sign, and any other % stays. False if too long.
 */
bool text_expand(char *buffer, size_t size, const char *template, const char *letters,
                 const char *const values[]);

/* FNV-1a. Start from HASH_START; pass a result back in to go on. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length);
