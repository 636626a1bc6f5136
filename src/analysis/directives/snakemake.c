/* Settings for a Snakemake profile, as lists: Snakemake 7.21 does not read the nested form. */
#include <inttypes.h>

#include "analysis/directives/directive_text.h"
#include "analysis/directives/expression.h"
#include "analysis/directives/syntax.h"

static const struct language python = {"float(wildcards['",
                                       "'])",
                                       "a wildcard of the rule",
                                       "input_size_mb",
                                       "input.size_mb",
                                       "pow",
                                       "int"};

/* Executors differ on whether amounts are MB or MiB. Counted in MB, they are enough for both. */
#define MB INT64_C(1000000)

static bool sets_rule(const struct resource_request *request)
{
    return is_plain_name(request->name) && !request->user;
}

bool sets_rule_resources(const struct resource_request *request)
{
    return sets_rule(request) && (is_known(request->memory_bytes) || is_known(request->wall_ms) ||
                                  asks_for_gpus(request));
}

bool sets_rule_threads(const struct resource_request *request)
{
    return sets_rule(request) && is_known(request->cpus);
}

bool sets_rule_retries(const struct resource_request *request)
{
    return sets_rule(request) && asks_for_retries(request);
}

bool sets_rule_expressions(const struct resource_request *request)
{
    return sets_rule_retries(request) || (sets_rule(request) && uses_formula(request));
}

static void print_memory(const struct resource_request *request, FILE *out)
{
    /* The executor for Slurm ignores mem_mb where a rule has mem_mb_per_cpu. */
    bool is_by_cpu = asks_by_cpu(request) && syntax_of_terms(&request->terms) == &slurm_syntax;
    int64_t unit = is_by_cpu ? MB * layout_of(request).cpus_per_node : MB;
    struct expression memory = memory_expression(&python, request, unit);
    fprintf(out, "  - %s:%s=", request->name, is_by_cpu ? "mem_mb_per_cpu" : "mem_mb");
    if (asks_for_retries(request))
        fprintf(out, "%s if attempt < 2 else %s * (attempt - 1)\n",
                first_memory_expression(&python, request, unit).text, memory.text);
    else
        fprintf(out, "%s\n", memory.text);
}

void print_snakemake_resources(const struct resource_request *request, FILE *out)
{
    if (!print_heading_by_name("  # ", request, is_plain_name(request->name), out))
        return;
    print_note_on_size(&python, "  # ", request, out);
    if (is_known(request->memory_bytes))
        print_memory(request, out);
    if (is_known(request->wall_ms))
        fprintf(out, "  - %s:runtime=%s\n", request->name,
                wall_expression(&python, request, MINUTE_MS).text);
    /* It becomes Slurm's --gpus, which counts those of all nodes. */
    if (asks_for_gpus(request))
        fprintf(out, "  - %s:gpu=%" PRId64 "\n", request->name, request->gpus);
}

/* Under Slurm these become --cpus-per-task, and the rule keeps its `tasks`. */
void print_snakemake_threads(const struct resource_request *request, FILE *out)
{
    if (sets_rule_threads(request))
        fprintf(out, "  - %s=%" PRId64 "\n", request->name, layout_of(request).cpus_per_task);
}
