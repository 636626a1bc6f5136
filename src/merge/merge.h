/*
 * The merge rules, without I/O. A row depends only on the set of records, so the order of loading
 * never shows. docs/database.md gives the rules in words.
 */
#pragma once

#include "merge/record.h"
#include "model/series.h"

/* revise.c: one source, heard twice. */

/* Whether two imports are exports of one run. */
bool imports_are_one_run(const struct record *a, const struct record *b);
/* Takes what is new in `news`, and forgets nothing. Returns whether `stored` changed. */
bool record_revise(struct record *stored, const struct record *news);

/* match.c: which records are one row. */

/*
 * Numbers the groups from 0, and sorts the records by group, then monitors first, then by start.
 * Returns 0 or -ENOMEM.
 */
int match_records(struct record **records, size_t count);

/* fold.c: what the row says. */

/* Takes one group, as match_records() left it. It may reorder the monitors. */
void fold_records(struct record **records, size_t count, struct job *row);
/* Sorts monitors' records by host, and on each host the best view of the job first. */
void sort_by_node(struct record **monitors, size_t count);
/* Whether that metric is summed over nodes. Otherwise the highest node's counts. */
bool metric_adds_over_nodes(enum metric metric);

/* fold_series.c */

/* Lays `other` over `series`: as another node's, or as another view of the same node. */
int fold_series(struct series *series, const struct series *other, bool is_another_node);
