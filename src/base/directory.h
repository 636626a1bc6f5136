/* Lists a directory without allocating, for the monitor: opendir() takes 32 KiB of heap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start with {fd, buffer, sizeof buffer}. The listing begins at the descriptor's position. */
struct directory {
    int fd;
    char *buffer; /* 280 bytes hold the longest entry; more saves system calls */
    size_t size;

    size_t at, length;
    int result; /* 0, or the negative errno that ended the listing */
};

struct directory_entry {
    const char *name; /* valid until the next call */
    uint64_t inode;
    unsigned char type; /* as d_type */
};

/* Skips "." and "..". False at the end, or after an error. */
bool directory_next(struct directory *directory, struct directory_entry *entry);
