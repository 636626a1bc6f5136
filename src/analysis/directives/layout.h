/* How a request is spread over nodes and tasks, and its amounts in the units of schedulers. */
#pragma once

#include "analysis/directives/directive.h"

struct layout {
    int64_t nodes;
    int64_t tasks;         /* on all nodes; 0 unless it is known to have several */
    int64_t cpus;          /* on all nodes: the advice, else what it had, else UNKNOWN */
    int64_t cpus_per_task; /* without tasks, those of a node */
    int64_t cpus_per_node; /* on the node with the fewest */
};

struct layout layout_of(const struct resource_request *request);

/* Whether the job asked for memory by the CPU, and the advice can be put that way too. */
bool asks_by_cpu(const struct resource_request *request);
bool asks_for_gpus(const struct resource_request *request);
/* CPUs, memory or GPUs. */
bool asks_for_hardware(const struct resource_request *request);
bool asks_for_anything(const struct resource_request *request);

/* Rounded up. */
int64_t in_units(int64_t amount, int64_t unit);
/* Schedulers enforce whole minutes. */
int64_t minutes_of(const struct resource_request *request);
/* 8G, or 1200M where it is not whole GiB. */
struct label size_text(int64_t bytes, const char *mib_suffix, const char *gib_suffix);
