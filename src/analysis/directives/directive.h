/* Requests for resources, as the lines that each scheduler or workflow engine reads. */
#pragma once

#include "analysis/directives/terms.h"

/* An amount as base + factor * size^exponent. A factor of 0 means that there is no formula. */
struct formula {
    double base, factor, exponent;
};

/* A figure that is UNKNOWN is left out. Texts may hold any bytes: they stay text in every syntax.
 */
struct resource_request {
    const char *name;
    const char *remark;   /* for a comment, or "" */
    int64_t memory_bytes; /* on each node */
    int64_t cpus;         /* on all nodes together */
    int64_t gpus;         /* likewise; a multiple of `nodes` */
    int64_t nodes;
    int64_t wall_ms;
    struct request_terms terms;
    double asked_cpus; /* stand in for unknown `cpus` where other lines depend on them; or NAN */
    int64_t asked_memory_bytes; /* likewise; or not above 0 */
    const char *user;           /* NULL, unless other users have requests of the same name */

    /* Above 0, the tries ask for this, then for memory_bytes, and then for twice that. */
    int64_t first_memory_bytes;

    /* The tag whose number is the size, or NULL. A system that takes no formula gets the constants.
     */
    const char *scale_tag;
    struct formula memory_formula, first_memory_formula, wall_formula;
};

/* Fills in the request at `index`. What it points to lasts until the next call. */
struct request_list {
    void (*get)(const void *context, size_t index, struct resource_request *request);
    const void *context;
    size_t count;
};

/* The names in directive.c's table. */
#define DIRECTIVE_SYNTAXES "slurm|pbs|torque|gridengine|lsf|htcondor|cylc|nextflow|snakemake"

/* The syntax of the job's engine, else of its batch system; or NULL. */
const char *directive_syntax_of(const struct resource_request *request);

/* False if there is no such syntax. Errors are left on the stream. */
bool directives_print(const char *syntax, const struct request_list *requests, FILE *out);
