/* Giving private memory back to the kernel. */
#include "base/pages.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void release(char *start, size_t bytes, bool only_if_empty)
{
    size_t page_bytes = (size_t)getpagesize();
    for (size_t at = -(uintptr_t)start % page_bytes; at + page_bytes <= bytes; at += page_bytes) {
        char *page = start + at;
        if (!only_if_empty) {
            madvise(page, (bytes - at) / page_bytes * page_bytes, MADV_DONTNEED);
            return;
        }
        if (!page[0] && memcmp(page, page + 1, page_bytes - 1) == 0)
            madvise(page, page_bytes, MADV_DONTNEED);
    }
}

void pages_release(void *start, size_t bytes)
{
    release(start, bytes, false);
}

void pages_release_empty(void *start, size_t bytes)
{
    release(start, bytes, true);
}
