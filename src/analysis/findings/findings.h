/* Explains a job. Findings are worked out when they are shown, from the evidence that was kept. */
#pragma once

#include "model/finding.h"
#include "model/part.h"

/* The main figure of a kind, which a site may change. */
struct finding_threshold {
    double by_default, lowest, highest;
    const char *meaning; /* NULL if the kind has no threshold */
};

/* Kinds are numbered from 0. */
size_t finding_kind_count(void);
const char *finding_kind_name(size_t kind);
const struct finding_threshold *finding_kind_threshold(size_t kind);

/* A healthy job has none. `series` and `parts` may be NULL, which leaves out what needs them. */
void findings_of_job(const struct job *job, const struct series *series,
                     const struct part_list *parts, const struct finding_settings *settings,
                     struct findings *findings);

/* What to say above the findings, or in their place. NULL where they say enough. */
const char *findings_remark(const struct job *job, const struct findings *findings);
