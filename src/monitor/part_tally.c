/* Adds up phases or steps by name, in bounded room. It does no I/O. */
#include "monitor/part_tally.h"

#include <inttypes.h>

#include "base/array.h"

enum {
    /* What an entry's figures and its last span take in the text, and what another span takes. */
    ENTRY_TEXT_BYTES = 165,
    SPAN_TEXT_BYTES = 27,
    MAX_SPANS = 32,
    FILTER_BITS = 4096,
    FILTER_HASHES = 3,
    NAME_HASH_BYTES = 9,
};

/* The text form has %XX for a control character and for the percent sign. */
static size_t text_bytes_of(char byte)
{
    return (unsigned char)byte < ' ' || byte == '%' || byte == 0x7f ? 3 : 1;
}

static size_t length_within(const char *name, size_t text_bytes)
{
    size_t length = 0;
    for (; name[length] && text_bytes_of(name[length]) <= text_bytes; length++)
        text_bytes -= text_bytes_of(name[length]);
    return length;
}

void part_name_shorten(char name[PART_NAME_SIZE], const char *whole)
{
    bool fits = !whole[length_within(whole, PART_NAME_SIZE - 1)];
    text_copy(name,
              fits ? PART_NAME_SIZE
                   : length_within(whole, PART_NAME_SIZE - 1 - NAME_HASH_BYTES) + 1,
              whole);
    uint64_t hash = hash_bytes(HASH_START, whole, strlen(whole));
    if (!fits)
        text_append(name, PART_NAME_SIZE, "~%08" PRIx32, (uint32_t)(hash ^ hash >> 32));
}

static size_t filter_bit(const char *name, int which)
{
    uint64_t hash = hash_bytes(HASH_START, name, strlen(name));
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(hash >> (48 - 16 * which)) % FILTER_BITS;
}

static bool may_have_been_folded(const struct part_tally *tally, const char *name)
{
    bool has_all = tally->folded_names != NULL;
    for (int which = 0; has_all && which < FILTER_HASHES; which++)
        has_all = bitset_has(tally->folded_names, filter_bit(name, which));
    return has_all;
}

static void remember_folded(struct part_tally *tally, const char *name)
{
    if (!tally->folded_names)
        tally->folded_names = calloc(BITSET_WORDS(FILTER_BITS), sizeof *tally->folded_names);
    tally->has_lost_count |= !tally->folded_names;
    for (int which = 0; tally->folded_names && which < FILTER_HASHES; which++)
        bitset_put(tally->folded_names, filter_bit(name, which), true);
}

static bool is_other(const char *name)
{
    return strcmp(name, PART_OTHER) == 0;
}

static int64_t length_ms(struct part_span span)
{
    return span.to_ms - span.from_ms;
}

static void add_use(struct part_use *sum, struct part_use use)
{
    sum->cpu_us = add_known(sum->cpu_us, use.cpu_us);
    sum->max_rss_bytes = MAX(sum->max_rss_bytes, use.max_rss_bytes);
    sum->oom_kills = add_known(sum->oom_kills, use.oom_kills);
    sum->is_partial |= use.is_partial;
}

static void drop_span(struct part_tally *tally, size_t index)
{
    tally->span_count--;
    memmove(&tally->spans[index], &tally->spans[index + 1],
            (tally->span_count - index) * sizeof *tally->spans);
}

/* A finding names the phase and the step of an OOM kill by their spans, so those stay. */
static int64_t worth_of_span(const struct tally_span *kept)
{
    return kept->has_kill ? INT64_MAX : length_ms(kept->span);
}

static void keep_span(struct part_tally *tally, struct tally_span span)
{
    if (tally->span_count == MAX_SPANS) {
        size_t least = 0;
        for (size_t i = 1; i < tally->span_count; i++) {
            if (worth_of_span(&tally->spans[i]) <= worth_of_span(&tally->spans[least]))
                least = i;
        }
        if (worth_of_span(&span) <= worth_of_span(&tally->spans[least]))
            return;
        drop_span(tally, least);
    }
    if (ARRAY_RESERVE(tally->spans, tally->span_capacity, tally->span_count + 1) < 0)
        return;
    size_t at = tally->span_count++;
    for (; at && tally->spans[at - 1].span.from_ms > span.span.from_ms; at--)
        tally->spans[at] = tally->spans[at - 1];
    tally->spans[at] = span;
}

/* Widens `span` over `other` if the two meet, and takes that one's time off the entry. */
static bool absorb(struct tally_entry *entry, struct tally_span *span, struct tally_span other)
{
    if (other.entry != span->entry || other.span.to_ms < span->span.from_ms ||
        other.span.from_ms > span->span.to_ms)
        return false;
    entry->wall_ms -= length_ms(other.span);
    span->span = (struct part_span){MIN(span->span.from_ms, other.span.from_ms),
                                    MAX(span->span.to_ms, other.span.to_ms)};
    span->has_kill |= other.has_kill;
    return true;
}

static void add_span(struct part_tally *tally, struct tally_span span)
{
    struct tally_entry *entry = &tally->entries[span.entry];
    struct tally_span last = {entry->last, span.entry, entry->last_has_kill};
    for (size_t i = tally->span_count; i-- > 0;) {
        if (absorb(entry, &span, tally->spans[i]))
            drop_span(tally, i);
    }
    bool is_apart = !absorb(entry, &span, last);
    bool is_earlier = is_apart && span.span.to_ms < last.span.from_ms;
    if (is_apart)
        keep_span(tally, is_earlier ? span : last);
    if (!is_earlier) {
        entry->last = span.span;
        entry->last_has_kill = span.has_kill;
    }
    entry->started_ms = MIN(entry->started_ms, span.span.from_ms);
    /* The cap is for overlaps with spans that were dropped. */
    entry->wall_ms =
        MIN(entry->wall_ms + length_ms(span.span), entry->last.to_ms - entry->started_ms);
}

static struct tally_entry *find(const struct part_tally *tally, const char *name)
{
    for (size_t i = 0; i < tally->count; i++) {
        if (strcmp(tally->entries[i].name, name) == 0)
            return &tally->entries[i];
    }
    return NULL;
}

enum {
    MEASURES = 3
};

static int64_t measure_of(const struct tally_entry *entry, int which)
{
    const int64_t values[MEASURES] = {entry->wall_ms, entry->use.cpu_us, entry->use.max_rss_bytes};
    return is_other(entry->name) ? 0 : MAX(values[which], 0);
}

/*
 * An entry may be large in time, in CPU time or in memory. Those with an OOM kill go after the
 * others, and the leader in each measure last. Returns `count` if none can go.
 */
static size_t find_smallest(const struct part_tally *tally)
{
    const struct tally_entry *leaders[MEASURES] = {0};
    for (size_t i = 0; i < tally->count; i++) {
        for (int which = 0; which < MEASURES; which++) {
            int64_t highest = leaders[which] ? measure_of(leaders[which], which) : 0;
            if (measure_of(&tally->entries[i], which) > highest)
                leaders[which] = &tally->entries[i];
        }
    }
    size_t smallest = tally->count;
    double least = INFINITY;
    for (size_t i = 0; i < tally->count; i++) {
        const struct tally_entry *entry = &tally->entries[i];
        double size = entry->use.oom_kills > 0 ? MEASURES : 0;
        for (int which = 0; which < MEASURES; which++) {
            if (leaders[which] == entry)
                size += 3 * MEASURES;
            else if (leaders[which])
                size +=
                    (double)measure_of(entry, which) / (double)measure_of(leaders[which], which);
        }
        if (size <= least && !is_other(entry->name)) {
            least = size;
            smallest = i;
        }
    }
    return smallest;
}

static void fold(struct part_tally *tally, size_t index)
{
    struct tally_entry *entry = &tally->entries[index];
    struct tally_entry *other = find(tally, PART_OTHER);
    remember_folded(tally, entry->name);
    if (!other) {
        TEXT_COPY(entry->name, PART_OTHER);
        return;
    }
    uint16_t other_index = (uint16_t)(other - tally->entries);
    for (size_t i = tally->span_count; i-- > 0;) {
        if (tally->spans[i].entry == index)
            drop_span(tally, i);
    }
    add_use(&other->use, entry->use);
    other->started_ms = MIN(other->started_ms, entry->started_ms);
    other->wall_ms += entry->wall_ms - length_ms(entry->last);
    add_span(tally, (struct tally_span){entry->last, other_index, entry->last_has_kill});

    *entry = tally->entries[--tally->count];
    for (size_t i = 0; i < tally->span_count; i++) {
        if (tally->spans[i].entry == tally->count)
            tally->spans[i].entry = (uint16_t)index;
    }
}

static size_t entry_text_bytes(const char *name)
{
    size_t bytes = ENTRY_TEXT_BYTES;
    for (; *name; name++)
        bytes += text_bytes_of(*name);
    return bytes;
}

static bool has_room_for(const struct part_tally *tally, const char *name)
{
    size_t bytes = (size_t)MAX_SPANS * SPAN_TEXT_BYTES + entry_text_bytes(name);
    for (size_t i = 0; i < tally->count; i++)
        bytes += entry_text_bytes(tally->entries[i].name);
    return bytes <= tally->text_bytes;
}

static struct tally_entry *find_or_add(struct part_tally *tally, const char *name,
                                       enum tally_name naming, int64_t from_ms)
{
    struct tally_entry *entry = find(tally, name);
    for (size_t smallest; !entry && !has_room_for(tally, name) &&
                          (smallest = find_smallest(tally)) < tally->count;) {
        fold(tally, smallest);
        entry = find(tally, name);
    }
    if (entry || ARRAY_RESERVE(tally->entries, tally->capacity, tally->count + 1) < 0)
        return entry;
    entry = &tally->entries[tally->count++];
    *entry = (struct tally_entry){.use = NO_USE, .started_ms = from_ms, .last = {from_ms, from_ms}};
    TEXT_COPY(entry->name, name);
    entry->use.is_partial =
        naming == NAME_MAY_REPEAT && !is_other(name) && may_have_been_folded(tally, name);
    return entry;
}

void part_tally_add(struct part_tally *tally, const char *name, enum tally_name naming,
                    struct part_span span, struct part_use use)
{
    struct tally_entry *entry = find_or_add(tally, name, naming, span.from_ms);
    tally->has_lost_count |= !entry;
    if (!entry)
        return;
    add_use(&entry->use, use);
    add_span(tally,
             (struct tally_span){span, (uint16_t)(entry - tally->entries), use.oom_kills > 0});
}

int part_tally_copy(struct part_tally *copy, const struct part_tally *tally)
{
    *copy = (struct part_tally){tally->kind, tally->text_bytes,
                                .has_lost_count = tally->has_lost_count};
    if (ARRAY_RESERVE(copy->entries, copy->capacity, tally->count) < 0 ||
        ARRAY_RESERVE(copy->spans, copy->span_capacity, tally->span_count) < 0)
        return -ENOMEM;
    for (; copy->count < tally->count; copy->count++)
        copy->entries[copy->count] = tally->entries[copy->count];
    for (; copy->span_count < tally->span_count; copy->span_count++)
        copy->spans[copy->span_count] = tally->spans[copy->span_count];
    return 0;
}

void part_tally_free(struct part_tally *tally)
{
    free(tally->entries);
    free(tally->spans);
    free(tally->folded_names);
    *tally = (struct part_tally){tally->kind, tally->text_bytes};
}

void part_tally_put(const struct part_tally *tally, enum job_scope scope, const char *unfinished,
                    struct parts_text *text)
{
    for (size_t i = 0; i < tally->count; i++) {
        const struct tally_entry *entry = &tally->entries[i];
        bool is_piece =
            entry->use.is_partial || tally->has_lost_count || !strcmp(entry->name, unfinished);
        struct part part;
        part_clear(&part);
        part.kind = tally->kind;
        part.scope = is_piece && scope == SCOPE_JOB ? SCOPE_PARTIAL : scope;
        TEXT_COPY(part.name, entry->name);
        part.started_offset_ms.integer = entry->started_ms;
        part.wall_ms.integer = entry->wall_ms;
        part.cpu_time_ms.integer = metric_column_value(METRIC_CPU, entry->use.cpu_us);
        part.max_rss_bytes.integer = entry->use.max_rss_bytes;
        part.oom_kills.integer = entry->use.oom_kills;
        if (!parts_text_put(text, &part) || entry->last.from_ms == entry->started_ms)
            continue;
        for (size_t span = 0; span < tally->span_count; span++) {
            if (tally->spans[span].entry == i)
                parts_text_put_span(text, tally->spans[span].span);
        }
        parts_text_put_span(text, entry->last);
    }
}
