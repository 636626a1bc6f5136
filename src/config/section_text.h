/* The text of a section: where it ends, and how a word is quoted in it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
    SECTION_MAX_BYTES = 64 * 1024
};

struct section_text {
    size_t length;    /* up to its closing brace; 0 if it is not closed */
    const char *flaw; /* the first place that libconfuse would misread, or NULL */
    struct error cause;
    char bytes[SECTION_MAX_BYTES]; /* with spaces for its comments */
};

/* Copies the section that `text` starts with. */
void section_text_copy(struct section_text *section, struct span text);

/* Prints a title or a value so that libconfuse gives it back. */
void section_text_print_word(const char *word, FILE *out);

/* The same, always in quotes, and on one line. */
void section_text_print_quoted(const char *word, FILE *out);
