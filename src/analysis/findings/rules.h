/* The rules behind findings.c's table. docs/findings.md lists their thresholds. */
#pragma once

#include "analysis/findings/findings.h"

struct rule_input {
    const struct job *job;
    const struct series *series;   /* never NULL */
    const struct part_list *parts; /* never NULL */
    double threshold;              /* the site's, or else its row's */
};

/*
 * A rule returns whether it applies, and then has written the evidence and the remedy. It may
 * change the title and is_failure that its row gave.
 */
typedef bool finding_rule(const struct rule_input *input, struct finding *finding);

/* Inside a rule: add to the evidence, and set the remedy. */
#define EVIDENCE(...) text_append(finding->evidence, sizeof finding->evidence, __VA_ARGS__)
#define REMEDY(...) TEXT_FORMAT(finding->remedy, __VA_ARGS__)

finding_rule find_oom, find_timeout, find_cancelled, find_lost, find_stall;
finding_rule find_silence, find_memory_growth;
finding_rule find_bad_pinning, find_oversubscription, find_imbalance;
finding_rule find_throttling, find_memory_pressure, find_io_wait;
finding_rule find_idle_cpus, find_idle_memory, find_idle_time;
finding_rule find_gpu_error, find_full_gpu_memory, find_gpu_throttling;
finding_rule find_idle_gpus, find_gpu_starvation, find_low_gpu_use;

/* Adds who was killed, when and where, and what held memory then, as far as each is known. */
void explain_oom_kills(const struct rule_input *input, struct finding *finding);
/* Adds the program behind most of a rise in the job's memory, if there is one. */
void name_growing_program(const struct part_list *parts, int64_t from_ms, int64_t to_ms,
                          int64_t rise_bytes, struct finding *finding);

/* Whether `part` is known and at least that share of a known, positive `whole`. */
static inline bool reaches_share(int64_t part, double share, int64_t whole)
{
    return is_known(part) && whole > 0 && (double)part >= share * (double)whole;
}

/* A metric's growth between two points of a series that both have it, in its column's unit. */
struct series_step {
    int64_t length_ms;
    int64_t growth;
    const struct series_point *from, *to;
};

/* for (struct series_step step = {0}; series_next_step(series, metric, SECOND_MS, &step);) */
bool series_next_step(const struct series *series, enum metric metric, int64_t shortest_ms,
                      struct series_step *step);

/* It did not finish, and the programs that had been writing were last seen busy and silent. */
bool ended_in_silence(const struct rule_input *input);
