/* Builds error texts without allocating. */
#include "base/error.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

void error_format(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

/* Joins two parts. A long path in the context must not push the cause out. */
static void join(struct error *error, const char *context, const char *cause)
{
    size_t cause_length = MIN(strlen(cause), sizeof error->text / 3 * 2);
    int room = (int)(sizeof error->text - cause_length - sizeof ": ");
    text_format(error->text, sizeof error->text, "%.*s: %s", room, context, cause);
}

void error_format_system(struct error *error, int code, const char *format, ...)
{
    if (!error)
        return;
    struct error context;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context.text, sizeof context.text, format, arguments);
    va_end(arguments);
    join(error, context.text, strerror(code));
}

void error_format_prefix(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    struct error context;
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context.text, sizeof context.text, format, arguments);
    va_end(arguments);
    join(error, context.text, cause.text);
}

void warner_say(const struct warner *warner, const char *format, ...)
{
    if (!warner)
        return;
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    warner->warn(warner->context, message.text);
}
