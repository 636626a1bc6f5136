/* The source table, expanded. */
#include "model/source.h"

const struct source sources[SOURCE_COUNT] = {
#define SOURCE(id, name, ...) [SOURCE_##id] = {__VA_ARGS__},
#define HISTORY(id, name, importer, ...) [SOURCE_##id] = {.basis = BASIS_##id, __VA_ARGS__},
#include "model/sources.def"
};

const char *const figure_source_names[] = {
    NULL,
#define SOURCE(id, name, ...) name,
#define HISTORY(id, name, ...) name,
#include "model/sources.def"
    NULL,
};

const char *const memory_basis_names[BASIS_COUNT] = {
    "jobmon",
#define SOURCE(...)
#define HISTORY(id, name, ...) name,
#include "model/sources.def"
};

bool basis_counts_cache(enum memory_basis basis)
{
    enum figure_source source = SOURCE_UNKNOWN + 1;
    while (sources[source].basis != basis)
        source++;
    return sources[source].counts_cache;
}
