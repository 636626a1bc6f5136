/* Counts and names what an import could not read. */
#include "import/problems.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>

enum {
    MOST_PROBLEMS_NAMED = 100
};

void problems_add(struct problems *problems, int64_t line, const char *format, ...)
{
    problems->count += problems->count < INT_MAX;
    if (problems->count > MOST_PROBLEMS_NAMED)
        return;
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (line)
        warner_say(problems->warner, "%s:%" PRId64 ": %s", problems->path, line, text);
    else
        warner_say(problems->warner, "%s: %s", problems->path, text);
}

void problems_remark(struct problems *problems, enum remark remark, int64_t line, const char *text)
{
    if (!(problems->remarks_made >> remark & 1))
        warner_say(problems->warner, "%s:%" PRId64 ": %s", problems->path, line, text);
    problems->remarks_made |= 1U << remark;
}

int problems_finish(const struct problems *problems)
{
    if (problems->count > MOST_PROBLEMS_NAMED)
        warner_say(problems->warner, "%s: %d more problems", problems->path,
                   problems->count - MOST_PROBLEMS_NAMED);
    return problems->count;
}
