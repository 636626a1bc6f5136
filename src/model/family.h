/*
 * What ran, whatever each run was called. A record holds a family only where an engine gave one.
 * The rest is decided when a row is read, so that a new `family` section applies to old jobs too.
 */
#pragma once

#include "model/job.h"

/* One name pattern of a `family` section. */
struct family_rule {
    char *family;
    char *pattern; /* for fnmatch() */
};

/* The first rule that matches counts. Zeroed, there are none. */
struct family_rules {
    struct family_rule *items;
    size_t count, capacity;
};

/* Replaces the patterns of one family, which keeps its place. Returns 0 or -ENOMEM. */
int family_rules_set(struct family_rules *rules, const char *family, const char *const patterns[],
                     size_t count);
void family_rules_free(struct family_rules *rules);

/* Fills an empty family from what Nextflow or Snakemake put in a batch job's name and comment. */
void family_from_slurm(struct job *job, const char *comment);

/* For a job with no family of its own: its engine's process, else a rule's family, else `name`. */
struct span family_of_name(const struct family_rules *rules, const char *name);

/* Fills an empty family with that. */
void family_settle(const struct family_rules *rules, struct job *job);
