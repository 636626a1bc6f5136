/* The pass in front of libconfuse, which puts a config file into libconfuse's syntax. */
#pragma once

#include "config/bad_lines.h"
#include "config/schema.h"

/* A setting that stood in single quotes is put in a section of this name. */
#define LITERAL_SECTION "literal"

enum {
    CONFIG_MAX_SECTIONS = 1000
};

struct text_place {
    long offset;
    int line;
};

struct translation {
    char *text; /* each line is where it was in the file; the caller frees it */
    size_t section_count;
    struct section_place {
        const struct config_section *section;
        struct text_place start, end;
    } sections[CONFIG_MAX_SECTIONS];
};

/* What it cannot translate goes to `bad`, and is left out. Returns 0 or -ENOMEM. */
int config_translate(struct span content, const struct config_schema *schema,
                     struct translation *translation, struct bad_lines *bad);
