/* What a column's row says about merging. merge/ applies it, and docs/database.md lists it. */
#pragma once

#include <stdbool.h>

/* How two monitors' records relate. */
enum relation {
    SAME_COUNTERS,   /* on one node, they read the same counters */
    ONE_AFTER_OTHER, /* on one node, and the counters began again in between */
    OTHER_NODE,
    RELATION_COUNT,
};

/* What becomes of two values. A known value beats an unknown one, except in the last three. */
enum merge_step {
    KEEP_FIRST,
    KEEP_LAST,
    KEEP_HIGHEST,
    KEEP_LOWEST,
    ADD_UP,
    ADD_BOTH,        /* the sum if both are known, since one alone is a piece */
    FOLLOW_LEADER,   /* the value from the record that gave the column `leader` */
    ADD_WITH_LEADER, /* the sum over the records that know the column `leader` */
};

/* How a column is chosen among monitors and imports. */
enum column_role {
    ROLE_OWN_RULE,    /* merge/ has code for it, or it describes one record and not the row */
    ROLE_FACT,        /* the first record that knows it: monitors, then imports */
    ROLE_ENGINE_FACT, /* the same, but a workflow engine knows better than the batch system */
    ROLE_HIGHEST,     /* the highest that any record gives */
    ROLE_USE,         /* measured, so it depends on who saw how much of the job */
    ROLE_GRANT,       /* from the source that saw all of `leader`, else from any */
};

struct merge_rule {
    enum column_role role;
    enum merge_step steps[RELATION_COUNT]; /* for ROLE_USE and ROLE_GRANT */
};

static inline bool merge_rule_is_for_figures(const struct merge_rule *rule)
{
    return rule->role == ROLE_USE || rule->role == ROLE_GRANT;
}

static inline bool merge_step_adds(enum merge_step step)
{
    return step == ADD_UP || step == ADD_BOTH;
}

// clang-format off
#define MERGE_OWN_RULE    {ROLE_OWN_RULE}
#define MERGE_FACT        {ROLE_FACT}
#define MERGE_ENGINE_FACT {ROLE_ENGINE_FACT}
#define MERGE_HIGHEST     {ROLE_HIGHEST}
#define MERGE_PEAK        {ROLE_USE, {KEEP_HIGHEST, KEEP_HIGHEST, KEEP_HIGHEST}}
#define MERGE_TOTAL       {ROLE_USE, {KEEP_HIGHEST, ADD_UP, ADD_UP}}
#define MERGE_WHOLE       {ROLE_USE, {KEEP_HIGHEST, ADD_BOTH, ADD_BOTH}}
/* A share of the wall time, which does not grow with the number of nodes. */
#define MERGE_WAIT        {ROLE_USE, {KEEP_HIGHEST, ADD_UP, KEEP_HIGHEST}}
#define MERGE_WITH_LEADER {ROLE_USE, {FOLLOW_LEADER, FOLLOW_LEADER, FOLLOW_LEADER}}
// clang-format on
