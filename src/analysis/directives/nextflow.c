/* Settings for the scope `process` of nextflow.config. */
#include <inttypes.h>

#include "analysis/directives/directive_text.h"
#include "analysis/directives/expression.h"
#include "analysis/directives/syntax.h"

/* A directive's closure sees the process's inputs, and `task` has its other directives. */
static const struct language groovy = {
    "(", " as double)", "an input of the process", "tag", "(task.tag as double)", "Math.pow", ""};

static void print_memory(const struct resource_request *request, FILE *out)
{
    struct expression memory = memory_expression(&groovy, request, MIB);
    if (asks_for_retries(request)) {
        fprintf(out,
                "        memory = { 1.MB * (task.attempt == 1 ? %s : %s * (task.attempt - 1)) }\n",
                first_memory_expression(&groovy, request, MIB).text, memory.text);
        /* A program that is refused memory can end with any status, or leave none. */
        fputs("        errorStrategy = 'retry'\n        maxRetries = 2\n", out);
    } else if (uses_formula(request) && request->memory_formula.factor > 0) {
        fprintf(out, "        memory = { 1.MB * %s }\n", memory.text);
    } else {
        fprintf(out, "        memory = '%s'\n",
                size_text(request->memory_bytes, " MB", " GB").text);
    }
}

/* Nextflow has Slurm stop a task 30 s before its limit, and Slurm may do so a minute sooner. */
#define EARLY_SIGNAL_MS (90 * SECOND_MS)

static void print_time(const struct resource_request *request, int64_t extra_ms, FILE *out)
{
    struct resource_request longer = *request;
    longer.wall_ms = add_known(longer.wall_ms, extra_ms);
    longer.wall_formula.base += (double)extra_ms;
    struct expression minutes = wall_expression(&groovy, &longer, MINUTE_MS);
    if (uses_formula(request) && request->wall_formula.factor > 0)
        fprintf(out, "        time = { 1.min * %s }\n", minutes.text);
    else
        fprintf(out, "        time = '%sm'\n", minutes.text);
}

bool sets_nextflow_process(const struct resource_request *request)
{
    return !request->user && asks_for_anything(request);
}

void print_nextflow(const struct resource_request *request, FILE *out)
{
    if (!print_heading_by_name("    // ", request, true, out))
        return;
    struct layout layout = layout_of(request);
    bool is_slurm = likely_syntax_of_terms(&request->terms) == &slurm_syntax;
    print_note_on_size(&groovy, "    // ", request, out);
    fputs("    withName: ", out);
    print_as_groovy_pattern(request->name, request->terms.name_hides_colons, out);
    fputs(" {\n", out);
    if (is_known(request->memory_bytes))
        print_memory(request, out);
    /* For Slurm this becomes --cpus-per-task, and the tasks are in the process's clusterOptions. */
    if (is_known(request->cpus))
        fprintf(out, "        cpus = %" PRId64 "\n",
                is_slurm ? layout.cpus_per_task : in_units(layout.cpus, layout.nodes));
    if (is_known(request->wall_ms))
        print_time(request, is_slurm ? EARLY_SIGNAL_MS : 0, out);
    if (asks_for_gpus(request))
        fprintf(out, "        accelerator = %" PRId64 "\n", request->gpus / layout.nodes);
    /* Its executor for Slurm ignores `accelerator`. */
    if (asks_for_gpus(request) && is_slurm)
        fprintf(out,
                "        clusterOptions = '--gres=gpu:%" PRId64 "' // add any that it has now\n",
                request->gpus / layout.nodes);
    fputs("    }\n", out);
}
