/* The text form of a list of parts, in folders and in the database. */
#pragma once

#include "model/part.h"

/* Writes the text a part at a time, without allocating. What would pass the limit is left out. */
struct parts_text {
    char *start, *at;
    size_t limit_bytes;
    int64_t offset_ms, cpu_ms; /* of the part's last point */
    int64_t gpu_busy_ms, gpu_energy_mj;
};

/* The size of the buffer that a text of at most `limit_bytes` needs. */
size_t parts_text_buffer_bytes(size_t limit_bytes);
void parts_text_begin(struct parts_text *text, char *buffer, size_t limit_bytes);

/* Puts the part's figures. Its spans and points may follow, each in the order of time. */
bool parts_text_put(struct parts_text *text, const struct part *part);
bool parts_text_put_span(struct parts_text *text, struct part_span span);
bool parts_text_put_point(struct parts_text *text, int64_t offset_ms, int64_t rss_bytes,
                          int64_t cpu_ms);
/* A GPU's point: the most memory since the last one, and two totals. Each may be UNKNOWN. */
bool parts_text_put_gpu_point(struct parts_text *text, int64_t offset_ms, int64_t memory_bytes,
                              int64_t busy_ms, int64_t energy_mj);

/* Terminates the text, and returns its length. */
size_t parts_text_end(struct parts_text *text);

/* The caller frees it. NULL if out of memory. */
char *parts_encode(const struct part_list *parts);

/* Whether the text is a mix of two versions, as a read that races a write can be. */
bool parts_text_is_torn(struct span text);

/* Appends the whole parts of the kinds that it knows. The error gives the line. */
int parts_decode(struct part_list *parts, struct span text, struct read_notes *notes,
                 struct error *error);
