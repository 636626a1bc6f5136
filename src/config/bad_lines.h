/* The bad lines of a config file, named in the file's order whichever pass finds them. */
#pragma once

#include "base/error.h"

enum {
    BAD_LINES_NAMED = 20
};

struct bad_lines {
    int count;
    struct bad_line {
        int line;
        struct error cause;
    } first[BAD_LINES_NAMED];
};

void bad_lines_add(struct bad_lines *bad, int line, const struct error *cause);

/* Says "PATH:LINE: cause" for the first ones, and then how many more there are. */
void bad_lines_report(const struct bad_lines *bad, const char *path, const struct warner *warner);
