/* Shortens a column of text in the middle, without making two values look the same. */
#include "render/shorten.h"

#include <errno.h>
#include <string.h>

struct text_hashes {
    uint64_t shortened_hash, whole_hash;
};

static const char *ellipsis(const struct terminal *terminal)
{
    return terminal->is_utf8 ? "…" : "~";
}

static void cut_parts(struct cut cut, struct span text, struct span *head, struct span *tail)
{
    *head = terminal_text_head(text, cut.head);
    *tail = terminal_text_tail(text, cut.width - 1 - terminal_text_width(*head));
}

static bool is_short_enough(struct cut cut, struct span text)
{
    return text.length <= cut.width || terminal_text_width(text) <= cut.width;
}

const char *cut_apply(const struct terminal *terminal, struct cut cut, const char *text,
                      char *buffer, size_t size)
{
    struct span head;
    struct span tail;
    if (is_short_enough(cut, span_of(text)))
        return text;
    cut_parts(cut, span_of(text), &head, &tail);
    text_format(buffer, size, "%.*s%s%s", (int)head.length, head.start, ellipsis(terminal),
                tail.start);
    return buffer;
}

static struct text_hashes hash_text(const struct terminal *terminal, struct cut cut,
                                    struct span text)
{
    struct span head;
    struct span tail;
    uint64_t whole = hash_bytes(HASH_START, text.start, text.length);
    if (is_short_enough(cut, text))
        return (struct text_hashes){whole, whole};
    cut_parts(cut, text, &head, &tail);
    uint64_t hash = hash_bytes(HASH_START, head.start, head.length);
    hash = hash_bytes(hash, ellipsis(terminal), strlen(ellipsis(terminal)));
    return (struct text_hashes){hash_bytes(hash, tail.start, tail.length), whole};
}

static int compare_shortened(const void *a, const void *b)
{
    uint64_t first = ((const struct text_hashes *)a)->shortened_hash;
    uint64_t second = ((const struct text_hashes *)b)->shortened_hash;
    return (first > second) - (first < second);
}

static bool all_differ(struct text_hashes hashes[], size_t count)
{
    qsort(hashes, count, sizeof *hashes, compare_shortened);
    for (size_t i = 1; i < count; i++) {
        if (hashes[i].shortened_hash == hashes[i - 1].shortened_hash &&
            hashes[i].whole_hash != hashes[i - 1].whole_hash)
            return false;
    }
    return true;
}

int cut_find(const struct terminal *terminal, char *const texts[], size_t count, size_t stride,
             size_t width, struct cut *cut)
{
    static const size_t head_eighths[] = {5, 3, 8, 0};
    AUTO_FREE struct text_hashes *hashes = calloc(count + 1, sizeof *hashes);
    if (!hashes)
        return -ENOMEM;
    /* This ends, at the latest, at a width that shortens nothing. */
    for (width = MAX(width, 2);; width += 1 + width / 16) {
        for (size_t choice = 0; choice < ARRAY_LENGTH(head_eighths); choice++) {
            *cut = (struct cut){width, (width - 1) * head_eighths[choice] / 8};
            for (size_t i = 0; i < count; i++)
                hashes[i] = hash_text(terminal, *cut, span_of(texts[i * stride]));
            if (all_differ(hashes, count))
                return 0;
        }
    }
}
