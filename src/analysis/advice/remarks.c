/* Advice in words: why it is what it is, and how far to trust it. */
#include "analysis/advice/advice.h"

#include <inttypes.h>

#define REMARK(...) \
    (text_append(text, size, "%s", text[0] ? " " : ""), text_append(text, size, __VA_ARGS__))

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void remark_on_need(const struct need *need, const char *resource,
                           struct label (*format)(int64_t), char *text, size_t size)
{
    if (is_known(need->killed_at))
        REMARK("A run was killed at %s, so its need for %s is unknown and this is a guess above "
               "that.",
               format(need->killed_at).text, resource);
    else if (need->raised_by_partial)
        REMARK("A run that was not seen to finish took more %s than those that did.", resource);
    else if (need->growth > 0)
        REMARK("Its %s grows by about %s a run; this allows for the next few.", resource,
               format_percent(need->growth).text);
    else if (need->follows_drop)
        REMARK("Its %s fell for good, so only the last %zu runs count.", resource, need->runs);
}

static void remark_on_gpus(const struct gpu_advice *gpus, char *text, size_t size)
{
    if (!is_known(gpus->count))
        return;
    if (!gpus->is_measured)
        REMARK("No finished run shows how many GPUs it uses, so their number stays.");
    else if (gpus->uses_none)
        REMARK("No run did any work on a GPU: try it without one.");
    else if (gpus->count < gpus->asked_count)
        REMARK("It asked for %" PRId64 " GPUs and needs %" PRId64 ".", gpus->asked_count,
               gpus->count);
    if (gpus->is_starved)
        REMARK("Its CPUs were full while its GPUs waited: try more CPUs than this.");
    if (is_known(gpus->memory.killed_at))
        REMARK("A run failed with a GPU of %s full, so as a guess each GPU needs %s.",
               format_bytes(gpus->memory.killed_at).text, format_bytes(gpus->memory.amount).text);
    else if (gpus->fills_its_gpus)
        REMARK("Keep to GPUs of %s: there is too little to spare for smaller ones.",
               format_bytes(gpus->memory.amount).text);
    else if (is_known(gpus->memory.amount) && !gpus->uses_none)
        REMARK("Each GPU needs %s of memory.", format_bytes(gpus->memory.amount).text);
}

static void remark_on_sources(const struct advice *advice, char *text, size_t size)
{
    if (!is_known(advice->memory.amount))
        REMARK("No finished run has a whole memory figure.");
    else if (basis_counts_cache(advice->memory_basis))
        REMARK("Memory is from %s, which may count page cache.",
               memory_basis_names[advice->memory_basis]);
    else if (advice->runs_of_other_bases)
        REMARK("Memory is from %s alone.", memory_basis_names[advice->memory_basis]);
    if (advice->runs_of_other_bases)
        REMARK("The memory of %zu run%s from another source is not mixed in.",
               advice->runs_of_other_bases, plural(advice->runs_of_other_bases));
    if (is_known(advice->memory.amount) && advice->other_basis_peak_bytes > advice->memory.amount)
        REMARK("That source shows up to %s of late.",
               format_bytes(advice->other_basis_peak_bytes).text);
}

static void remark_on_nodes(const struct advice *advice, char *text, size_t size)
{
    if (advice->nodes > 1)
        REMARK("Memory is for each of %" PRId64 " nodes, and CPUs for all together.",
               advice->nodes);
    if (advice->runs_on_other_node_counts)
        REMARK("Left out: %zu run%s on another number of nodes.", advice->runs_on_other_node_counts,
               plural(advice->runs_on_other_node_counts));
}

static void remark_on_gaps(const struct advice *advice, char *text, size_t size)
{
    if (advice->lacks_state)
        REMARK("Runs without a state only raise the advice: add State to sacct's --format.");
    if (advice->lacks_step_totals)
        REMARK(
            "For steps of several tasks, sacct gave one task's memory: add TRESUsageInTot to its "
            "--format.");
    if (advice->frees_lazily)
        REMARK("Runs freed memory lazily between polls, and this allows for all of it at once: a "
               "shorter --interval tells more.");
    if (advice->misses_nodes)
        REMARK("Some nodes had no monitor, so those runs only raise memory and CPUs: use `jobmon "
               "start --all-nodes`.");
}

void advice_remarks(const struct advice *advice, char *text, size_t size)
{
    text[0] = '\0';
    if (!advice->runs) {
        REMARK("No run was seen whole and to its end, so there is no advice yet.");
        remark_on_gaps(advice, text, size);
        return;
    }
    size_t fewest = advice->memory.runs && advice->wall.runs
                        ? MIN(advice->memory.runs, advice->wall.runs)
                        : MAX(advice->memory.runs, advice->wall.runs);
    if (fewest && fewest < NEED_FEW_RUNS)
        REMARK("Few runs (%zu), so the margin is wider.", fewest);
    remark_on_need(&advice->memory, "memory", format_bytes, text, size);
    if (advice->memory_warning && is_known(advice->memory.amount))
        REMARK("%s", advice->memory_warning);
    remark_on_need(&advice->wall, "time", format_duration, text, size);
    if (advice->cpus > advice->nodes && (double)advice->cpus <= advice->asked_cpus / 2 &&
        advice->cpu_reason != CPUS_FOR_GPUS)
        REMARK("It asked for %g CPUs; if it uses them in bursts, allow more time with fewer.",
               advice->asked_cpus);
    if (advice->cpu_reason == CPUS_FOR_CROWDING)
        REMARK("A run's threads were pinned to too few CPUs, so this allows a CPU for each.");
    if (advice->cpu_reason == CPUS_FOR_BUSIEST_NODE)
        REMARK("Its nodes were unevenly busy, so this gives each the CPUs that the busiest used.");
    if (advice->cpu_reason == CPUS_FOR_GPUS)
        REMARK("The CPUs are more than it kept busy, so that its GPUs need not wait for them.");
    remark_on_gpus(&advice->gpus, text, size);
    remark_on_sources(advice, text, size);
    remark_on_nodes(advice, text, size);
    remark_on_gaps(advice, text, size);
}
