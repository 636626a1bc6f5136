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

/* The name of the part that stands for what was too small to keep, or was not seen. */
#define PART_OTHER "(other)"

/* On the job's time axis. */
struct part_span {
    int64_t from_ms, to_ms;
};

struct part_spans {
    struct part_span *items;
    size_t count, capacity;
};

struct part {
    enum part_kind kind;
    enum job_scope scope;
    char name[JOB_TEXT_SIZE];
    char host[JOB_TEXT_SIZE];
#define KIND(...)
#define FIGURE(name, ...) union cell name;
#define TEXT_FIGURE(name, size, ...) char name[size];
#include "model/parts.def"
    struct series series;    /* on the job's time axis; may be empty */
    struct part_spans spans; /* of one that ran more than once; perhaps not all of them */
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
/* Frees its series and its spans. */
void part_free(struct part *part);
#define AUTO_PART __attribute__((cleanup(part_free)))

/* Returns 0 or -ENOMEM. */
int part_add_span(struct part *part, struct part_span span);
/* When it ran: its spans, or else the one that its start and wall time give. */
size_t part_span_count(const struct part *part);
struct part_span part_span_at(const struct part *part, size_t index);

/* Zeroed, it is empty. */
struct part_list {
    struct part *items;
    size_t count, capacity;
};

/* Takes the part's series and spans over, even if it fails. Returns 0 or -ENOMEM. */
int parts_append(struct part_list *parts, struct part *part);
void parts_free(struct part_list *parts);
