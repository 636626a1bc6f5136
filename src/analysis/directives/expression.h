/* Amounts that depend on the try or on an input's size, for the systems that work them out. */
#pragma once

#include "analysis/directives/directive.h"

struct expression {
    char text[400];
};

/* How a system spells a formula. */
struct language {
    const char *before_tag, *after_tag; /* make the tag's name its number */
    const char *source;                 /* what that name must then be, in words */
    const char *own_tag, *own_size; /* a tag whose number it knows by itself, and how; or NULL */
    const char *power;              /* a function of two numbers */
    const char *round_down;         /* a function of one, or "" where fractions are fine */
};

bool asks_for_retries(const struct resource_request *request);

/* It has a formula, and its tag has a name that a variable can have. */
bool uses_formula(const struct resource_request *request);

/* A comment on where the formula's size comes from, if there is anything to say. */
void print_note_on_size(const struct language *language, const char *lead,
                        const struct resource_request *request, FILE *out);

/* For a system that works nothing out: comments on which amounts it gets, if there were others. */
void print_note_on_constants(const char *lead, const struct resource_request *request, FILE *out);

/* These give a number of `unit`s: by the formula where there is one, else the constant. */
struct expression memory_expression(const struct language *language,
                                    const struct resource_request *request, int64_t unit);
struct expression first_memory_expression(const struct language *language,
                                          const struct resource_request *request, int64_t unit);
struct expression wall_expression(const struct language *language,
                                  const struct resource_request *request, int64_t unit);
