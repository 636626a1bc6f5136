/* The table of syntaxes for requests. */
#include "analysis/directives/directive.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/directives/directive_text.h"

static int64_t in_units(int64_t amount, int64_t unit)
{
    return (amount + unit - 1) / unit;
}

/* 8G, or 1200M where it is not whole GiB. */
static struct label size_text(int64_t bytes, const char *mib_suffix, const char *gib_suffix)
{
    struct label label;
    int64_t mib = in_units(bytes, MIB);
    TEXT_FORMAT(label.text, "%" PRId64 "%s", mib % 1024 ? mib : mib / 1024,
                mib % 1024 ? mib_suffix : gib_suffix);
    return label;
}

/* Schedulers enforce whole minutes. */
static int64_t minutes_of(const struct resource_request *request)
{
    return in_units(request->wall_ms, MINUTE_MS);
}

static struct label clock_text(const struct resource_request *request)
{
    struct label label;
    int64_t minutes = minutes_of(request);
    TEXT_FORMAT(label.text, "%02" PRId64 ":%02" PRId64 ":00", minutes / 60, minutes % 60);
    return label;
}

static bool asks_for_memory_or_time(const struct resource_request *request)
{
    return is_known(request->memory_bytes) || is_known(request->wall_ms);
}

static bool asks_for_gpus(const struct resource_request *request)
{
    return request->gpus > 0;
}

/* What each node must have. */
static bool asks_for_hardware(const struct resource_request *request)
{
    return is_known(request->cpus) || is_known(request->memory_bytes) || asks_for_gpus(request);
}

static bool asks_for_anything(const struct resource_request *request)
{
    return asks_for_hardware(request) || is_known(request->wall_ms);
}

static bool uses_select(const struct resource_request *request)
{
    return request->terms.scheduler && request->terms.scheduler->uses_select;
}

static void print_comment(const char *lead, const struct resource_request *request, FILE *out)
{
    fputs(lead, out);
    print_as_comment(request->name, out);
    fputs(request->remark[0] ? ": " : "", out);
    print_as_comment(request->remark, out);
    fputc('\n', out);
}

static void print_slurm_options(const char *lead, const char *equals,
                                const struct resource_request *request, FILE *out)
{
    if (request->nodes > 1 && asks_for_anything(request))
        fprintf(out, "%s--nodes%s%" PRId64 "\n", lead, equals, request->nodes);
    if (is_known(request->memory_bytes))
        fprintf(out, "%s--mem%s%s\n", lead, equals,
                size_text(request->memory_bytes, "M", "G").text);
    /* How a job on several nodes splits its CPUs into tasks is unknown, so leave that to it. */
    if (is_known(request->cpus))
        fprintf(out, "%s--%s%s%" PRId64 "\n", lead,
                request->nodes > 1 ? "mincpus" : "cpus-per-task", equals,
                request->cpus / request->nodes);
    if (asks_for_gpus(request))
        fprintf(out, "%s--gres%sgpu:%" PRId64 "\n", lead, equals, request->gpus / request->nodes);
}

static void print_pbs_select(const char *lead, const struct resource_request *request, FILE *out)
{
    if (!asks_for_hardware(request))
        return;
    fprintf(out, "%s%" PRId64, lead, request->nodes);
    if (is_known(request->cpus))
        fprintf(out, ":ncpus=%" PRId64, request->cpus / request->nodes);
    if (is_known(request->memory_bytes))
        fprintf(out, ":mem=%s", size_text(request->memory_bytes, "mb", "gb").text);
    if (asks_for_gpus(request))
        fprintf(out, ":ngpus=%" PRId64, request->gpus / request->nodes);
    fputc('\n', out);
}

static void print_slurm(const struct resource_request *request, FILE *out)
{
    print_comment("# ", request, out);
    print_slurm_options("#SBATCH ", "=", request, out);
    if (is_known(request->wall_ms))
        fprintf(out, "#SBATCH --time=%s\n", clock_text(request).text);
}

static void print_pbs(const struct resource_request *request, FILE *out)
{
    print_comment("# ", request, out);
    print_pbs_select("#PBS -l select=", request, out);
    if (is_known(request->wall_ms))
        fprintf(out, "#PBS -l walltime=%s\n", clock_text(request).text);
}

static void print_cylc(const struct resource_request *request, FILE *out)
{
    if (!is_cylc_task_name(request->name)) {
        print_comment("    # Left out, as no task can have this name: ", request, out);
        return;
    }
    print_comment("    # ", request, out);
    if (asks_for_anything(request))
        fprintf(out, "    [[%s]]\n", request->name);
    if (is_known(request->wall_ms))
        fprintf(out, "        execution time limit = PT%" PRId64 "M\n", minutes_of(request));
    if (!asks_for_hardware(request))
        return;
    fputs("        [[[directives]]]\n", out);
    if (uses_select(request))
        print_pbs_select("            -l select = ", request, out);
    else
        print_slurm_options("            ", " = ", request, out);
}

static void print_nextflow(const struct resource_request *request, FILE *out)
{
    print_comment("    // ", request, out);
    if (!asks_for_anything(request))
        return;
    fputs("    withName: ", out);
    print_as_groovy_pattern(request->name, out);
    fputs(" {\n", out);
    if (is_known(request->memory_bytes))
        fprintf(out, "        memory = '%s'\n",
                size_text(request->memory_bytes, " MB", " GB").text);
    if (is_known(request->cpus))
        fprintf(out, "        cpus = %" PRId64 "\n", request->cpus / request->nodes);
    if (is_known(request->wall_ms))
        fprintf(out, "        time = '%" PRId64 "m'\n", minutes_of(request));
    if (asks_for_gpus(request))
        fprintf(out, "        accelerator = %" PRId64 "\n", request->gpus / request->nodes);
    /* Its executor for Slurm ignores `accelerator`. */
    if (asks_for_gpus(request) && !uses_select(request))
        fprintf(out,
                "        clusterOptions = '--gres=gpu:%" PRId64 "' // add any that it has now\n",
                request->gpus / request->nodes);
    fputs("    }\n", out);
}

static bool sets_rule_resources(const struct resource_request *request)
{
    return is_snakemake_rule_name(request->name) &&
           (asks_for_memory_or_time(request) || asks_for_gpus(request));
}

static bool sets_rule_threads(const struct resource_request *request)
{
    return is_snakemake_rule_name(request->name) && is_known(request->cpus);
}

/* As a list: Snakemake 7.21, for one, does not read the nested form. */
static void print_snakemake_resources(const struct resource_request *request, FILE *out)
{
    if (!is_snakemake_rule_name(request->name)) {
        print_comment("  # Left out, as no rule can have this name: ", request, out);
        return;
    }
    print_comment("  # ", request, out);
    /* Executors differ on whether these are MB or MiB. Counted in MB, they are enough for both. */
    if (is_known(request->memory_bytes))
        fprintf(out, "  - %s:mem_mb=%" PRId64 "\n", request->name,
                in_units(request->memory_bytes, 1000000));
    if (is_known(request->wall_ms))
        fprintf(out, "  - %s:runtime=%" PRId64 "\n", request->name, minutes_of(request));
    if (asks_for_gpus(request))
        fprintf(out, "  - %s:gpu=%" PRId64 "\n", request->name, request->gpus / request->nodes);
}

static void print_snakemake_threads(const struct resource_request *request, FILE *out)
{
    if (sets_rule_threads(request))
        fprintf(out, "  - %s=%" PRId64 "\n", request->name, request->cpus / request->nodes);
}

/* One pass over the requests. */
struct section {
    void (*print)(const struct resource_request *request, FILE *out);
    /* The opening and closing are printed only if this is true of some request. */
    bool (*fills_it)(const struct resource_request *request);
    const char *opening, *between, *closing;
};

static const struct syntax {
    const char *name;
    struct section sections[2];
} syntaxes[] = {
    {"slurm", {{print_slurm, asks_for_anything, "", "\n", ""}}},
    {"pbs", {{print_pbs, asks_for_anything, "", "\n", ""}}},
    {"cylc", {{print_cylc, asks_for_anything, "[runtime]\n", "\n", ""}}},
    {"nextflow", {{print_nextflow, asks_for_anything, "process {\n", "\n", "}\n"}}},
    {"snakemake",
     {{print_snakemake_resources, sets_rule_resources, "set-resources:\n", "", ""},
      {print_snakemake_threads, sets_rule_threads, "set-threads:\n", "", ""}}},
};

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
    for (size_t i = 0; i < requests->count; i++) {
        requests->get(requests->context, i, &request);
        fputs(i ? section->between : "", out);
        section->print(&request, out);
    }
    fputs(is_filled ? section->closing : "", out);
}

bool directives_print(const char *syntax, const struct request_list *requests, FILE *out)
{
    for (const struct syntax *row = syntaxes; row < syntaxes + ARRAY_LENGTH(syntaxes); row++) {
        if (strcmp(row->name, syntax) != 0)
            continue;
        for (size_t i = 0; i < ARRAY_LENGTH(row->sections) && row->sections[i].print; i++)
            print_section(&row->sections[i], requests, out);
        return true;
    }
    return false;
}
