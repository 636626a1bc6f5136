/* Sets of small numbers, in arrays of words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BITSET_WORDS(count) (((count) + 63) / 64)

static inline bool bitset_has(const uint64_t words[], size_t member)
{
    return words[member / 64] >> member % 64 & 1;
}

static inline void bitset_put(uint64_t words[], size_t member, bool is_in)
{
    uint64_t *word = &words[member / 64];
    *word = (*word & ~(UINT64_C(1) << member % 64)) | (uint64_t)is_in << member % 64;
}

/* The lowest member from `from` on, or `count` if there is none below that. */
static inline size_t bitset_next(const uint64_t words[], size_t count, size_t from)
{
    for (; from < count; from = (from / 64 + 1) * 64) {
        uint64_t rest = words[from / 64] >> from % 64;
        size_t member = rest ? from + (size_t)__builtin_ctzll(rest) : count;
        if (member < count)
            return member;
    }
    return count;
}
