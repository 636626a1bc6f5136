/* Prometheus's text format. */
#pragma once

#include "render/grid.h"

struct prometheus_family {
    const char *name; /* one that ends in _total is a counter */
    const char *help;
    const char *column; /* the grid's last of that name. Times become seconds. */
    double factor;      /* if set, it turns a real into the family's unit */
    /* For a text column of comma-separated words: each gives a sample of 1, with this label. */
    const char *word_label;
};

/*
 * Prints each family, with a sample for each row that knows the value. The `labels` columns name a
 * row. A repeated series would spoil a whole scrape, so rows that they do not tell apart get a
 * further label, `copy`.
 */
int prometheus_write(const struct grid *grid, const struct column_choice *labels,
                     const struct prometheus_family families[], size_t family_count, FILE *out,
                     struct error *error);

/* A gauge without labels. */
void prometheus_write_single(const char *name, const char *help, size_t value, FILE *out);
