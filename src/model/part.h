/* A part is something inside a job that has figures of its own. parts.def has the rows. */
#pragma once

#include "model/job_column.h"
#include "model/series.h"

enum part_kind {
    PART_UNKNOWN,
#define KIND(id, ...) PART_##id,
#define FIGURE(...)
#include "model/parts.def"
    PART_KIND_COUNT,
};

enum part_column_id {
    PART_COLUMN_kind,
    PART_COLUMN_name,
    PART_COLUMN_host,
    PART_COLUMN_scope,
#define KIND(...)
#define FIGURE(name, ...) PART_COLUMN_##name,
#include "model/parts.def"
    PART_COLUMN_COUNT,
};

struct part {
    enum part_kind kind;
    enum job_scope scope;
    char name[JOB_TEXT_SIZE];
    char host[JOB_TEXT_SIZE];
#define KIND(...)
#define FIGURE(name, ...) union cell name;
#include "model/parts.def"
    struct series series; /* on the job's time axis; may be empty */
};

struct part_kind_row {
    const char *title;
    size_t fewest_shown;
    const char *table_columns;
};

struct part_column {
    struct field field;
    enum merge_step one_after_other;
    enum column_id of_node;
};

extern const struct part_kind_row part_kinds[PART_KIND_COUNT];
/* NULL at 0, with a NULL after the last. */
extern const char *const part_kind_names[];
extern const struct part_column part_columns[PART_COLUMN_COUNT];

/* Makes everything unknown. */
void part_clear(struct part *part);

/* Zeroed, it is empty. */
struct part_list {
    struct part *items;
    size_t count, capacity;
};

/* Takes the part's series over, even if it fails. Returns 0 or -ENOMEM. */
int parts_append(struct part_list *parts, struct part *part);
void parts_free(struct part_list *parts);

/* The text form, in folders and the database. The caller frees it. NULL if out of memory. */
char *parts_encode(const struct part_list *parts);
/* Appends the whole parts of the kinds that it knows. The error gives the line. */
int parts_decode(struct part_list *parts, struct span text, struct read_notes *notes,
                 struct error *error);
