/* Where figures come from, and what each source's figures mean. sources.def has the rows. */
#pragma once

#include "base/number.h"

enum figure_source {
    SOURCE_UNKNOWN,
#define SOURCE(id, ...) SOURCE_##id,
#define HISTORY(id, ...) SOURCE_##id,
#include "model/sources.def"
    SOURCE_COUNT,
};

/* Memory figures can be compared only if they have the same basis. The most trusted is first. */
enum memory_basis {
    BASIS_JOBMON,
#define SOURCE(...)
#define HISTORY(id, ...) BASIS_##id,
#include "model/sources.def"
    BASIS_COUNT,
};

/* In the order in which their records join a row. */
enum source_kind {
    SOURCE_KIND_FILES, /* a folder with nothing but max_rss and cpu_time */
    SOURCE_KIND_MONITOR,
    SOURCE_KIND_BATCH, /* a batch system: it has the last word on how a job ended */
    SOURCE_KIND_ENGINE,
};

struct source {
    enum source_kind kind;
    enum memory_basis basis;
    int64_t resolution_ms;  /* of its times, where that is over 1 */
    int64_t overhead_ms;    /* by how much its wall time may exceed that of the job's script */
    int64_t start_delay_ms; /* how long after its "started" the script may start a monitor */
    int64_t memory_poll_ms; /* between its looks at memory; 0 if it has the kernel's peak */
    bool counts_cache;      /* its memory figure may include page cache */
    bool sees_all_nodes;
    bool may_repeat_monitor; /* its figures may be a monitor's own, passed on by `stop` */
    const char
        *memory_meaning; /* of a history: how its figure differs from jobmon's, in a sentence */
};

extern const struct source sources[SOURCE_COUNT];
/* NULL at 0, with a NULL after the last. */
extern const char *const figure_source_names[];
extern const char *const memory_basis_names[BASIS_COUNT];

bool basis_counts_cache(enum memory_basis basis);

static inline bool source_is_monitor(enum figure_source source)
{
    return sources[source].kind == SOURCE_KIND_MONITOR;
}

static inline bool source_is_batch_system(enum figure_source source)
{
    return sources[source].kind == SOURCE_KIND_BATCH;
}
