/* What failed and what was wasted, for each user's runs of each family. */
#pragma once

#include "analysis/usage.h"
#include "base/name_index.h"
#include "model/finding.h"

enum {
    TROUBLE_MAX_CAUSES = 4,
    WASTE_KINDS = 3,
};

struct waste_kind {
    /* A run's waste counts only if it has one of these. A smaller request mends only the first. */
    const char *findings[3];
    struct usage (*usage_of)(const struct job *job);
    const char *unit;
    double least_hours; /* that are worth a letter */
};

extern const struct waste_kind waste_kinds[WASTE_KINDS];

struct trouble {
    char *user, *family; /* either may be "" */
    int64_t runs;

    int64_t failures, kills; /* a kill is a failure for want of memory or time */
    int64_t failed_wall_ms;
    struct failure_cause {
        const char *title; /* a finding's */
        int64_t runs;
    } causes[TROUBLE_MAX_CAUSES]; /* up to a NULL title; the other failures have no finding */
    int64_t last_failure_ms;
    char *last_failure; /* a sentence or two on it, or NULL */

    struct waste {
        int64_t runs;
        struct usage usage;
        bool is_in_request; /* for some of the runs */
        char *remedy;       /* for the first of the others, or NULL */
    } wastes[WASTE_KINDS];
};

/* Zeroed, it is empty. */
struct troubles {
    struct trouble *items;
    size_t count, capacity;
    struct name_index index;
};

/* `share` of the job's hours count. Returns 0 or -ENOMEM. */
int troubles_add(struct troubles *troubles, const struct job *job, const struct findings *findings,
                 double share);

/* By user, and for each the gravest first. Nothing may be added afterwards. */
void troubles_sort(struct troubles *troubles);
void troubles_free(struct troubles *troubles);

bool trouble_has_notable_failures(const struct trouble *trouble);
bool trouble_has_notable_waste(const struct trouble *trouble, size_t kind);
bool trouble_is_notable(const struct trouble *trouble);

/* Whether another request could mend it. */
bool trouble_is_in_request(const struct trouble *trouble);
