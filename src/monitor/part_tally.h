/* Adds up phases or steps by name, in bounded room. The smallest are folded into `(other)`. */
#pragma once

#include "model/part_text.h"

enum {
    PART_NAME_SIZE = 64
};

/* Cuts a long name, and ends it with a hash of the whole so that it stays apart from others. */
void part_name_shorten(char name[PART_NAME_SIZE], const char *whole);

/* Each may be UNKNOWN. */
struct part_use {
    int64_t cpu_us, max_rss_bytes, oom_kills;
    bool is_partial;
};

#define NO_USE ((struct part_use){UNKNOWN, UNKNOWN, UNKNOWN})

struct tally_entry {
    char name[PART_NAME_SIZE];
    struct part_use use;
    int64_t started_ms, wall_ms;
    struct part_span last;
    bool last_has_kill;
};

struct tally_span {
    struct part_span span;
    uint16_t entry;
    bool has_kill;
};

/* Set `kind` and `text_bytes`, and zero the rest. */
struct part_tally {
    enum part_kind kind;
    size_t text_bytes; /* its share of the parts file */
    struct tally_entry *entries;
    size_t count, capacity;
    struct tally_span *spans; /* before each entry's last: the longest ones, in the order of time */
    size_t span_count, span_capacity;
    uint64_t *folded_names; /* a Bloom filter: if one comes back, its entry is only a piece */
    bool has_lost_count;    /* memory ran out, so any entry may be only a piece */
};

enum tally_name {
    NAME_MAY_REPEAT,
    NAME_IS_UNIQUE,
};

/* Spans of one name that touch or overlap become one. The name just added is never folded. */
void part_tally_add(struct part_tally *tally, const char *name, enum tally_name naming,
                    struct part_span span, struct part_use use);

/* Returns 0 or -ENOMEM. In either case the caller frees the copy. */
int part_tally_copy(struct part_tally *copy, const struct part_tally *tally);
void part_tally_free(struct part_tally *tally);

/* `scope` is that of whole entries. The one named `unfinished`, which may be "", is partial. */
void part_tally_put(const struct part_tally *tally, enum job_scope scope, const char *unfinished,
                    struct parts_text *text);
