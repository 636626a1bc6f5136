/* Which records are one job. Whatever asks that question asks it here. */
#pragma once

#include "merge/record.h"

/* False for a step, a generated id and a bare folder, which are always rows of their own. */
bool record_can_merge(const struct record *record);

/* Its period, widened. Two records are one job only if their reaches touch. */
struct period record_reach(const struct record *record);

/* Whether two imports are exports of the same run, and so are stored as one record. */
bool imports_are_one_run(const struct record *a, const struct record *b);

/* Whether two monitors would be one row. */
bool monitors_are_one_job(const struct record *a, const struct record *b);

/*
 * Numbers the groups from 0, and sorts the records by group, then monitors first, then by start.
 * Returns 0 or -ENOMEM.
 */
int match_records(struct record **records, size_t count);

/* The same order, for records that are known to be one group. */
void sort_group(struct record **records, size_t count);

/* How many of the sorted records are in the first one's group. */
size_t match_group_length(struct record *const *records, size_t count);
