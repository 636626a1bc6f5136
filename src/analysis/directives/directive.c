/* The table of syntaxes for requests. */
#include "analysis/directives/directive.h"

#include <string.h>

#include "analysis/directives/syntax.h"

/* One pass over the requests. */
struct section {
    /* The opening and closing are printed only if this is true of some request. */
    bool (*fills_it)(const struct resource_request *request);
    const char *opening;
    void (*print)(const struct resource_request *request, FILE *out); /* or NULL */
    const char *between, *closing;
};

static const char note_for_older_snakemake[] =
    "# A profile can hold expressions from Snakemake 8 on, and wildcards in them from 9.22.\n"
    "# Before that, put each in its rule: mem_mb=lambda wildcards, input, attempt: EXPRESSION\n";

static const struct syntax {
    const char *name; /* also that of its row in the table of schedulers */
    const struct batch_syntax *script;
    const char *also_read_by;
    struct section sections[4];
} syntaxes[] = {
    {"slurm", &slurm_syntax},
    {"pbs", &pbs_syntax},
    {"torque", &torque_syntax, "moab"},
    {"gridengine", &gridengine_syntax},
    {"lsf", &lsf_syntax},
    {"htcondor", .sections = {{asks_for_anything, "", print_htcondor, "\n", ""}}},
    {"cylc", .sections = {{sets_cylc_task, "[runtime]\n", print_cylc, "\n", ""}}},
    {"nextflow", .sections = {{sets_nextflow_process, "process {\n", print_nextflow, "\n", "}\n"}}},
    {"snakemake",
     .sections = {{sets_rule_expressions, note_for_older_snakemake},
                  {sets_rule_resources, "set-resources:\n", print_snakemake_resources, "", ""},
                  {sets_rule_threads, "set-threads:\n", print_snakemake_threads, "", ""},
                  {sets_rule_retries, "retries: 2\n"}}},
};

static const struct syntax *syntax_named(const char *name)
{
    for (const struct syntax *row = syntaxes; row < syntaxes + ARRAY_LENGTH(syntaxes); row++) {
        if (strcmp(row->name, name) == 0 ||
            (row->also_read_by && strcmp(row->also_read_by, name) == 0))
            return row;
    }
    return NULL;
}

static const struct syntax *syntax_of_system(const struct scheduler *system)
{
    return system ? syntax_named(system->name) : NULL;
}

const char *directive_syntax_of(const struct resource_request *request)
{
    const struct request_terms *terms = &request->terms;
    const struct syntax *row = syntax_of_system(terms->engine ? terms->engine : terms->scheduler);
    return row ? row->name : NULL;
}

const struct batch_syntax *syntax_of_terms(const struct request_terms *terms)
{
    const struct syntax *row = syntax_of_system(terms->scheduler);
    return row ? row->script : NULL;
}

const struct batch_syntax *likely_syntax_of_terms(const struct request_terms *terms)
{
    return scheduler_is_batch(terms->scheduler) ? syntax_of_terms(terms) : &slurm_syntax;
}

static void print_section(const struct section *section, const struct request_list *requests,
                          FILE *out)
{
    struct resource_request request;
    bool is_filled = false;
    for (size_t i = 0; i < requests->count && !is_filled; i++) {
        requests->get(requests->context, i, &request);
        is_filled = section->fills_it(&request);
    }
    fputs(is_filled ? section->opening : "", out);
    if (!section->print)
        return;
    for (size_t i = 0; i < requests->count; i++) {
        requests->get(requests->context, i, &request);
        fputs(i ? section->between : "", out);
        section->print(&request, out);
    }
    fputs(is_filled ? section->closing : "", out);
}

bool directives_print(const char *syntax, const struct request_list *requests, FILE *out)
{
    const struct syntax *row = syntax_named(syntax);
    if (!row)
        return false;
    for (size_t i = 0; row->script && i < requests->count; i++) {
        struct resource_request request;
        requests->get(requests->context, i, &request);
        fputs(i ? "\n" : "", out);
        print_script_lines(row->script, &request, out);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(row->sections) && row->sections[i].fills_it; i++)
        print_section(&row->sections[i], requests, out);
    return true;
}
