/* Adds up the energy that a node's meters show. */
#pragma once

#include "target/meters.h"

/* Zeroed, it is ready. */
struct node_energy {
    int64_t total_uj;
    int64_t covered_ms; /* the time that the total stands for */
    int64_t read_ms;    /* when `values` were read; 0 before the first time */
    int64_t values[MAX_METERS];
};

/* Takes a value for each meter. If any is UNKNOWN, the next call makes up for it. No I/O. */
void node_energy_add(struct node_energy *energy, const struct meters *meters,
                     const int64_t values[], int64_t now_ms);

/* Reads the meters, and adds. Returns the total in millijoules, or UNKNOWN. */
int64_t node_energy_poll(struct node_energy *energy, const struct meters *meters, int64_t now_ms);

bool node_energy_is_due(const struct node_energy *energy, const struct meters *meters,
                        bool is_thorough, bool is_first);

/* Whether the total stands for a job of that length, after a poll of that kind. */
bool node_energy_covers(const struct node_energy *energy, int64_t wall_ms, bool is_thorough,
                        int64_t now_ms);
