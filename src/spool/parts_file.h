/* Rewrites jobmon.parts in place, which spares a file server a create and a rename each time. */
#pragma once

#include "model/part_text.h"

struct parts_file {
    int fd;
    bool is_stale; /* the owner sets it, and while it is false nothing is written */
    bool has_gpus;
    uint64_t written_hash;
    /* Puts all the parts that there are. */
    void (*put_parts)(void *context, struct parts_text *text);
    void *context;
};

/* It creates no file for a list without parts, and writes none that has not changed. */
int parts_file_write(struct parts_file *file, int dir_fd, int record_fd);
