/* Requests for resources, as the lines that each scheduler or workflow engine reads. */
#pragma once

#include "base/number.h"

/* A figure that is UNKNOWN is left out. */
struct resource_request {
    const char *name;     /* any bytes: they stay text in every syntax */
    const char *remark;   /* for a comment, or "" */
    int64_t memory_bytes; /* on each node */
    int64_t cpus;         /* on all nodes together; a multiple of `nodes` */
    int64_t gpus;         /* likewise */
    int64_t nodes;
    int64_t wall_ms;
    bool uses_select; /* Cylc hands directives on, so it needs those of the system below it */
};

/* Fills in the request at `index`. What it points to lasts until the next call. */
struct request_list {
    void (*get)(const void *context, size_t index, struct resource_request *request);
    const void *context;
    size_t count;
};

/* The names in directive.c's table. */
#define DIRECTIVE_SYNTAXES "slurm|pbs|cylc|nextflow|snakemake"

/* False if there is no such syntax. Errors are left on the stream. */
bool directives_print(const char *syntax, const struct request_list *requests, FILE *out);
