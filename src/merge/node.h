/* The monitors of one node: which of them read the same counters, and what they come to. */
#pragma once

#include "merge/record.h"

/* A monitor's record, with what its first sample shows. */
struct view {
    const struct record *record;
    /* Without a series: its start, and all its CPU time with its whole wall time to use that in. */
    int64_t first_sample_ms, first_cpu_ms, first_offset_ms;
    size_t counters; /* equal for views of the same counters */
};

/* Returns 0 or -ENOMEM. */
int view_of(const struct record *record, struct view *view);

/* Puts each node's views together, in the order that node_take() needs. */
void views_sort(struct view views[], size_t count);

struct node {
    struct view *views; /* those that count: a shared cgroup's do only if there is nothing else */
    size_t count;
    enum job_scope scope; /* the best of them */
    bool has_period;      /* false if none of them knows its start */
    struct period period; /* by the node's own clock */
    int64_t monitored_ms; /* for how long the views of the best scope saw all use; or UNKNOWN */
    bool has_script;      /* one of them followed the job's script */
};

/* Fills `node` from the first host among the sorted views. Returns how many views that has. */
size_t node_take(struct node *node, struct view views[], size_t count);

/* Whether the job was surely idle here between its monitors, and after them until `end_ms`. */
bool node_gaps_are_idle(const struct node *node, int64_t end_ms);

struct placement {
    int64_t offset_ms; /* of the node's period, from the job's start */
    bool with_series;  /* and the snapshot and the log */
    bool is_alone;     /* the job has no other monitor */
};

/* Fills a cleared `detail` with the node's figures. Returns 0 or -ENOMEM. */
int node_measure(const struct node *node, const struct placement *placement,
                 struct job_detail *detail);

/* A higher rank is a worse view of the job. */
int scope_rank(enum job_scope scope);
