/* Advice in words: why it is what it is, and how far to trust it. */
#include "analysis/advice/advice.h"

#include <inttypes.h>

#include "analysis/job_facts.h"

#define REMARK(...) \
    (text_append(text, size, "%s", text[0] ? " " : ""), text_append(text, size, __VA_ARGS__))

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void remark_on_need(const struct need *need, const struct scaling *scaling,
                           const char *resource, struct label (*format)(int64_t), char *text,
                           size_t size)
{
    /* Runs that grew or fell with their input are no trend. */
    bool is_constant = scaling->formula.factor == 0;
    if (is_known(need->killed_at))
        REMARK("A run was killed at %s, so its need for %s is unknown and this is a guess above "
               "that.",
               format(need->killed_at).text, resource);
    else if (need->raised_by_partial)
        REMARK("A run that did not finish, or was measured less well, took more %s than the rest.",
               resource);
    else if (is_constant && need->growth > 0)
        REMARK("Its %s grows by about %s a run; this allows for the next few.", resource,
               format_percent(need->growth).text);
    else if (is_constant && need->follows_drop)
        REMARK("Its %s fell for good, so only the last %zu runs count.", resource, need->runs);
}

static void remark_on_scaling(const struct scaling *scaling, const char *resource, const char *tag,
                              struct label (*format)(int64_t), char *text, size_t size)
{
    const struct formula *formula = &scaling->formula;
    if (scaling->rises && formula->factor == 0) {
        REMARK("Its %s rises with %.80s, but a formula needs runs of more sizes, so there is no "
               "advice on it above %g.",
               resource, tag, scaling->largest);
    } else if (formula->factor > 0) {
        REMARK("Its %s follows %.80s, ", resource, tag);
        if (formula->exponent == 1)
            text_append(text, size, "in a straight line");
        else
            text_append(text, size, "to the power of %g", formula->exponent);
        text_append(text, size, ": %s at %g, and %s at %g.",
                    format(amount_at(formula, scaling->smallest, UNKNOWN)).text, scaling->smallest,
                    format(amount_at(formula, scaling->largest, UNKNOWN)).text, scaling->largest);
    } else if (scaling->sizes >= SCALE_FEWEST_SIZES) {
        REMARK("The size (%.80s) does not explain its %s, so that is a constant.", tag, resource);
    } else {
        REMARK("Its %s is a constant: a formula needs %d values of %.80s, and it has %zu.",
               resource, SCALE_FEWEST_SIZES, tag, scaling->sizes);
    }
}

static void remark_on_sizes(const struct advice *advice, char *text, size_t size)
{
    const char *tag = advice->options->scale_tag;
    double at = advice->options->size;
    const struct scaling *seen =
        advice->memory_scaling.sizes ? &advice->memory_scaling : &advice->wall_scaling;
    if (!seen->sizes) {
        REMARK("No finished run has a number in the tag %.80s, so this is a constant.", tag);
        return;
    }
    if (is_known(advice->memory.amount) || advice->memory.runs)
        remark_on_scaling(&advice->memory_scaling, "memory", tag, format_bytes, text, size);
    if (is_known(advice->wall.amount) || advice->wall.runs)
        remark_on_scaling(&advice->wall_scaling, "time", tag, format_duration, text, size);
    /* Runs hold their sizes as floats. */
    if ((float)at > seen->largest && seen->largest > 0)
        REMARK("%g lies outside the sizes seen (%g to %g): it is %.3g times the largest.", at,
               seen->smallest, seen->largest, at / seen->largest);
    else if ((float)at < seen->smallest)
        REMARK("%g lies outside the sizes seen (%g to %g): it is %.3g times the smallest.", at,
               seen->smallest, seen->largest, at / seen->smallest);
    if (advice->runs_without_size)
        REMARK("No formula covers the %zu run%s without a number in that tag.",
               advice->runs_without_size, plural(advice->runs_without_size));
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
    if (!is_known(advice->memory.amount) && !advice->memory.runs)
        REMARK("No finished run has a whole memory figure.");
    else if (basis_counts_cache(advice->basis.chosen))
        REMARK("Memory is from %s, which may count page cache.",
               memory_basis_names[advice->basis.chosen]);
    else if (advice->basis.chosen == BASIS_GRIDENGINE)
        REMARK("Memory is from gridengine, which may give only the largest process's.");
    else if (advice->basis.runs_of_others)
        REMARK("Memory is from %s.", memory_basis_names[advice->basis.chosen]);
    if (advice->basis.runs_of_others)
        REMARK("The memory of %zu run%s from another source cannot lower it.",
               advice->basis.runs_of_others, plural(advice->basis.runs_of_others));
    if (is_known(advice->memory.amount) && advice->basis.other_peak_bytes > advice->memory.amount)
        REMARK("That source shows up to %s of late.",
               format_bytes(advice->basis.other_peak_bytes).text);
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
    if (advice->is_of_trees)
        REMARK("%s", TREE_NOTE);
    if (advice->runs_without_user)
        REMARK("This includes %zu run%s whose user is unknown.", advice->runs_without_user,
               plural(advice->runs_without_user));
    if (advice->likely_crashes)
        REMARK("%zu run%s without an exit status may have crashed, and cannot lower the advice.",
               advice->likely_crashes, plural(advice->likely_crashes));
    if (advice->runs_showing_only_shell)
        REMARK("For %zu run%s the history may have seen only the shell's memory, which cannot "
               "lower the advice.",
               advice->runs_showing_only_shell, plural(advice->runs_showing_only_shell));
    if (advice->lacks_state)
        REMARK("Runs without a state only raise the advice: export it too (for sacct, add State to "
               "--format).");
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
    if (fewest && fewest < NEED_FEW_RUNS && !advice->has_status)
        REMARK("None has an exit status, so check that they succeeded.");
    if (advice->options->scale_tag)
        remark_on_sizes(advice, text, size);
    remark_on_need(&advice->memory, &advice->memory_scaling, "memory", format_bytes, text, size);
    if (advice->first_try.retried)
        REMARK("The first try would have been too small for %zu of its runs.",
               advice->first_try.retried);
    const struct scheduler *scheduler = advice->terms.scheduler;
    if (scheduler && scheduler->memory_warning && is_known(advice->memory.amount))
        REMARK("%s", scheduler->memory_warning);
    remark_on_need(&advice->wall, &advice->wall_scaling, "time", format_duration, text, size);
    if (advice->guesses_engine_time && is_known(advice->wall.amount))
        REMARK("The time allows a minute for Cylc's own work.");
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
