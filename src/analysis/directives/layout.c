/* How a request is spread over nodes and tasks. */
#include "analysis/directives/layout.h"

#include <inttypes.h>

struct layout layout_of(const struct resource_request *request)
{
    int64_t nodes = MAX(request->nodes, 1);
    int64_t tasks = request->terms.tasks >= MAX(nodes, 2) ? request->terms.tasks : 0;
    int64_t cpus = request->cpus;
    if (!is_known(cpus) && request->asked_cpus > 0)
        cpus = (int64_t)ceil(fmin(request->asked_cpus, INT32_MAX));
    if (!is_known(cpus) && !tasks)
        return (struct layout){nodes, 0, UNKNOWN, UNKNOWN, UNKNOWN};
    cpus = terms_round_cpus(&request->terms, MAX(cpus, 1), nodes);
    int64_t per_task = cpus / MAX(tasks, nodes);
    return (struct layout){nodes, tasks, cpus, per_task, MAX(tasks / nodes, 1) * per_task};
}

bool asks_by_cpu(const struct resource_request *request)
{
    return request->terms.memory_is_per_cpu && is_known(request->memory_bytes) &&
           is_known(layout_of(request).cpus);
}

bool asks_for_gpus(const struct resource_request *request)
{
    return request->gpus > 0;
}

bool asks_for_hardware(const struct resource_request *request)
{
    return is_known(request->cpus) || is_known(request->memory_bytes) || asks_for_gpus(request);
}

bool asks_for_anything(const struct resource_request *request)
{
    return asks_for_hardware(request) || is_known(request->wall_ms);
}

int64_t in_units(int64_t amount, int64_t unit)
{
    return amount / unit + (amount % unit > 0);
}

int64_t minutes_of(const struct resource_request *request)
{
    return in_units(request->wall_ms, MINUTE_MS);
}

struct label size_text(int64_t bytes, const char *mib_suffix, const char *gib_suffix)
{
    struct label label;
    int64_t mib = in_units(bytes, MIB);
    TEXT_FORMAT(label.text, "%" PRId64 "%s", mib % 1024 ? mib : mib / 1024,
                mib % 1024 ? mib_suffix : gib_suffix);
    return label;
}
