/* Writing a job's name into other programs' files, so that it stays text there. */
#pragma once

#include "base/text.h"

/* For the rest of a comment line in shell, Cylc with Jinja2, Groovy or YAML. */
void print_as_comment(const char *text, FILE *out);

/* A Groovy string that holds a regular expression which matches just this text. */
void print_as_groovy_pattern(const char *text, bool underscore_may_be_colon, FILE *out);

/* Groovy, Python and HTCondor all read it as the name of a variable. */
bool is_variable_name(const char *text);

/*
 * It needs no quotes. Snakemake has none: it splits RULE:KEY=VALUE, and may run VALUE as Python.
 */
bool is_plain_name(const char *text);

/* Cylc cannot quote a section's name, so other names cannot be written at all. */
bool is_cylc_task_name(const char *text);
