/*
 * An entry is what a history says about one run: a row of a table, or a set of named values. An
 * importer gives a table of columns, and a function that makes a job of their values.
 */
#pragma once

#include "import/input.h"
#include "import/table/kinds.h"
#include "model/job_column.h"

enum {
    ENTRY_TEXTS = 12,
    ENTRY_NUMBERS = 20,
};

/* By the targets of the columns. What is absent or unreadable is empty, or UNKNOWN. */
struct entry {
    struct span texts[ENTRY_TEXTS];
    int64_t numbers[ENTRY_NUMBERS];
    struct span paragraph; /* all its text, if it has a line for each value */
    int64_t line;
    struct input *input;
    void *state; /* the importer's own, kept from one entry to the next */
};

struct entry_format {
    struct table_format table;
    enum figure_source source;
    const char *cpu_column; /* to name where the CPU time is impossible */
    /* Fills a cleared job. False if the entry gives none. A figure of 0 for use is unknown. */
    bool (*make_job)(const struct entry *entry, struct job *job);
};

struct entry_reader {
    const struct entry_format *format;
    struct entry entry;
    int64_t entries; /* how many there have been, whether or not they gave a job */
    struct midnights midnights;
    struct job job;
};

/* An entry's values are given between entry_begin() and entry_deliver(), and must last till then.
 */
void entry_reader_init(struct entry_reader *reader, const struct entry_format *format,
                       struct input *input, void *state);
void entry_begin(struct entry_reader *reader, int64_t line);
/* Ignores a name that is no column's, and says whether it was one. */
bool entry_put(struct entry_reader *reader, struct span name, struct span text, int64_t line);
/* Returns 0, or the sink's negative errno. */
int entry_deliver(struct entry_reader *reader, struct error *error);

/* Refuses an input that had text, but no entry. */
int entry_finish(const struct entry_reader *reader, struct error *error);
/* Says "PATH:LINE: CAUSE", and how to get a file that loads. */
int entry_refuse(const struct entry_reader *reader, int64_t line, const char *cause,
                 struct error *error);

/* All of that, for each row of a delimited table. */
int entry_read_table(struct entry_reader *reader, struct error *error);

/* For make_job(). */
#define ENTRY_COPY(array, entry, text) span_copy(array, sizeof(array), (entry)->texts[text])
/* Sets `submitted` and the wait, if the start is set and not before it. */
void job_take_submission(struct job *job, int64_t submitted_ms);
/* Sets the two parts and their sum, which is unknown unless both are known. */
void job_take_cpu_parts(struct job *job, int64_t user_ms, int64_t system_ms);
/* From the first to the second, or UNKNOWN. It names an end that comes before the start. */
int64_t entry_time_between(const struct entry *entry, int64_t start_ms, int64_t end_ms);
