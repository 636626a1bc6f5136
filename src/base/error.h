/* Errors as text that the caller owns. A function that fails returns a negative errno. */
#pragma once

#include <errno.h>

#include "base/macros.h"

struct error {
    char text[768];
};

/* Receives a problem that does not stop the work. */
struct warner {
    void (*warn)(void *context, const char *message);
    void *context;
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_format_system(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3);
void error_format_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* An errno of either sign as a result: always negative. */
static inline int error_result(int code)
{
    if (code < 0)
        return code;
    return code > 0 ? -code : -EIO;
}

/* These are macros so that static analysis sees the negative result. `error` may be NULL. */

/* Sets the text and yields -code. */
#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), error_result(code))

/* The same, with ": " and the system's words for `code` after the text. */
#define error_system(error, code, ...)                         \
    __extension__({                                            \
        int error_code_ = error_result(code);                  \
        error_format_system(error, -error_code_, __VA_ARGS__); \
        error_code_;                                           \
    })

/* Puts context and ": " before the text already there, and yields `result`. */
#define error_wrap(error, result, ...) (error_format_prefix(error, __VA_ARGS__), (result))

#define error_no_memory(error) error_set(error, ENOMEM, "out of memory")

/* Does nothing if `warner` is NULL. */
void warner_say(const struct warner *warner, const char *format, ...) PRINTF_LIKE(2);
