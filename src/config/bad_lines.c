/* Keeps the first bad lines of a config file, sorted. */
#include "config/bad_lines.h"

void bad_lines_add(struct bad_lines *bad, int line, const struct error *cause)
{
    int place = MIN(bad->count, BAD_LINES_NAMED);
    for (; place > 0 && bad->first[place - 1].line > line; place--) {
        if (place < BAD_LINES_NAMED)
            bad->first[place] = bad->first[place - 1];
    }
    if (place < BAD_LINES_NAMED)
        bad->first[place] = (struct bad_line){line, *cause};
    bad->count++;
}

void bad_lines_report(const struct bad_lines *bad, const char *path, const struct warner *warner)
{
    for (int i = 0; i < MIN(bad->count, BAD_LINES_NAMED); i++)
        warner_say(warner, "%s:%d: %s", path, bad->first[i].line, bad->first[i].cause.text);
    if (bad->count > BAD_LINES_NAMED)
        warner_say(warner, "%s: %d more bad lines", path, bad->count - BAD_LINES_NAMED);
}
