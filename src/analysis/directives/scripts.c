/* The batch systems that read a request from the comments of a job script. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "analysis/directives/directive_text.h"
#include "analysis/directives/expression.h"
#include "analysis/directives/syntax.h"

/* A key is --long, -s or "-l resource". Cylc joins it to its value by the same rule. */
PRINTF_LIKE(3)
static void option(const struct option_writer *writer, const char *key, const char *format, ...)
{
    const char *equals = key[1] == '-' || strchr(key, ' ') ? "=" : " ";
    /* Cylc takes off one pair of quotes. */
    const char *quote = writer->is_cylc && format[0] == '"' ? "'" : "";
    fprintf(writer->out, "%s%s%s%s", writer->lead, key, writer->is_cylc ? " = " : equals, quote);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(writer->out, format, arguments);
    va_end(arguments);
    fprintf(writer->out, "%s\n", quote);
}

static void note(const struct option_writer *writer, const char *text)
{
    fprintf(writer->out, "%s%s\n", writer->comment, text);
}

static int64_t memory_of_a_cpu(const struct resource_request *request)
{
    return in_units(request->memory_bytes, MAX(layout_of(request).cpus_per_node, 1));
}

static int64_t memory_of_all_nodes(const struct resource_request *request)
{
    return MIN(request->memory_bytes, INT64_MAX / request->nodes) * request->nodes;
}

static void print_slurm(const struct option_writer *writer, const struct resource_request *request)
{
    struct layout layout = layout_of(request);
    bool gives_cpus = is_known(request->cpus) || asks_by_cpu(request);
    if (request->terms.may_hide_tasks && gives_cpus && layout.nodes == 1 && layout.cpus > 1)
        note(writer, "This is for one task. If the job has several, as for mpirun, divide "
                     "--cpus-per-task by their number.");
    /* The memory was measured with this many tasks on a node, so Slurm must not pack them. */
    if (layout.nodes > 1 || layout.tasks)
        option(writer, "--nodes", "%" PRId64, layout.nodes);
    if (layout.tasks)
        option(writer, "--ntasks", "%" PRId64, layout.tasks);
    if (layout.tasks && layout.nodes > 1 && layout.tasks % layout.nodes == 0)
        option(writer, "--ntasks-per-node", "%" PRId64, layout.tasks / layout.nodes);
    if (asks_by_cpu(request))
        option(writer, "--mem-per-cpu", "%s", size_text(memory_of_a_cpu(request), "M", "G").text);
    else if (is_known(request->memory_bytes))
        option(writer, "--mem", "%s", size_text(request->memory_bytes, "M", "G").text);
    if (gives_cpus)
        option(writer, layout.nodes > 1 && !layout.tasks ? "--mincpus" : "--cpus-per-task",
               "%" PRId64, layout.cpus_per_task);
    if (asks_for_gpus(request))
        option(writer, "--gres", "gpu:%" PRId64, request->gpus / layout.nodes);
}

/* Nodes that are alike. */
struct chunk {
    int64_t nodes;
    int64_t tasks, cpus; /* on each; 0 if unknown */
};

/* Joins the nodes that have a task more, if any, and the others. */
static void print_chunks(const struct option_writer *writer, const char *key,
                         const struct resource_request *request,
                         void (*describe)(struct chunk, const struct resource_request *, char *,
                                          size_t))
{
    struct layout layout = layout_of(request);
    int64_t fuller = layout.tasks % layout.nodes;
    struct chunk rest = {layout.nodes - fuller, layout.tasks / layout.nodes,
                         MAX(layout.cpus_per_node, 0)};
    char text[400] = "";
    if (fuller) {
        describe((struct chunk){fuller, rest.tasks + 1, rest.cpus + layout.cpus_per_task}, request,
                 text, sizeof text);
        text_append(text, sizeof text, "+");
    }
    describe(rest, request, text, sizeof text);
    option(writer, key, "%s", text);
}

static void describe_pbs_chunk(struct chunk chunk, const struct resource_request *request,
                               char *text, size_t size)
{
    text_append(text, size, "%" PRId64, chunk.nodes);
    if (chunk.cpus)
        text_append(text, size, ":ncpus=%" PRId64, chunk.cpus);
    if (chunk.tasks > 1)
        text_append(text, size, ":mpiprocs=%" PRId64, chunk.tasks);
    /* One line holds the whole request, and without mem the job would get the site's default. */
    int64_t bytes =
        is_known(request->memory_bytes) ? request->memory_bytes : request->asked_memory_bytes;
    if (bytes > 0)
        text_append(text, size, ":mem=%s", size_text(bytes, "mb", "gb").text);
    if (asks_for_gpus(request))
        text_append(text, size, ":ngpus=%" PRId64, request->gpus / request->nodes);
    if (chunk.tasks > 1)
        text_append(text, size, ":ompthreads=%" PRId64, chunk.cpus / chunk.tasks);
}

static void print_pbs(const struct option_writer *writer, const struct resource_request *request)
{
    print_chunks(writer, "-l select", request, describe_pbs_chunk);
}

static void describe_torque_chunk(struct chunk chunk, const struct resource_request *request,
                                  char *text, size_t size)
{
    text_append(text, size, "%" PRId64, chunk.nodes);
    if (chunk.cpus)
        text_append(text, size, ":ppn=%" PRId64, chunk.cpus);
    if (asks_for_gpus(request))
        text_append(text, size, ":gpus=%" PRId64, request->gpus / request->nodes);
}

static void print_torque(const struct option_writer *writer, const struct resource_request *request)
{
    print_chunks(writer, "-l nodes", request, describe_torque_chunk);
    if (asks_by_cpu(request))
        option(writer, "-l pmem", "%s", size_text(memory_of_a_cpu(request), "mb", "gb").text);
    else if (is_known(request->memory_bytes))
        option(writer, "-l mem", "%s", size_text(memory_of_all_nodes(request), "mb", "gb").text);
}

static void print_gridengine(const struct option_writer *writer,
                             const struct resource_request *request)
{
    struct layout layout = layout_of(request);
    const char *environment = request->terms.parallel_environment;
    if (is_plain_name(environment) && is_known(layout.cpus)) {
        option(writer, "-pe", "%s %" PRId64, environment, layout.cpus);
    } else if (layout.cpus > 1) {
        note(writer, "Sites name their parallel environments: see qconf -spl.");
        option(writer, "-pe", "%s %" PRId64, layout.nodes > 1 ? "mpi" : "smp", layout.cpus);
    }
    /* Both are for each slot. One is the limit, and the other finds a host that has the room. */
    if (is_known(request->memory_bytes)) {
        option(writer, "-l h_rss", "%s", size_text(memory_of_a_cpu(request), "M", "G").text);
        option(writer, "-l mem_free", "%s", size_text(memory_of_a_cpu(request), "M", "G").text);
    }
    if (asks_for_gpus(request) && layout.cpus_per_node > 1)
        note(writer, "Where your site counts gpu for each slot, divide it by a host's slots.");
    if (asks_for_gpus(request))
        option(writer, "-l gpu", "%" PRId64, request->gpus / layout.nodes);
}

/* Units and /host are spelt out, since each site chooses what a bare number means. */
static void print_lsf(const struct option_writer *writer, const struct resource_request *request)
{
    struct layout layout = layout_of(request);
    int64_t slots = layout.tasks ? layout.tasks : layout.cpus;
    char needs[160] = "span[hosts=1]";
    if (is_known(slots))
        option(writer, "-n", "%" PRId64, slots);
    if (layout.nodes > 1)
        TEXT_FORMAT(needs, "span[ptile=%" PRId64 "]", in_units(MAX(slots, 1), layout.nodes));
    if (layout.tasks && layout.cpus_per_task > 1)
        text_append(needs, sizeof needs, " affinity[core(%" PRId64 ")]", layout.cpus_per_task);
    if (is_known(request->memory_bytes))
        text_append(needs, sizeof needs, " rusage[mem=%s/host]",
                    size_text(request->memory_bytes, "MB", "GB").text);
    option(writer, "-R", "\"%s\"", needs);
    /* A site may hold each process, each host or the whole job to this. */
    if (is_known(request->memory_bytes))
        option(writer, "-M", "%s", size_text(memory_of_all_nodes(request), "MB", "GB").text);
    if (asks_for_gpus(request))
        option(writer, "-gpu", "\"num=%" PRId64 "\"", request->gpus / layout.nodes);
}

const struct batch_syntax slurm_syntax = {"#SBATCH ", print_slurm, "--time", ":00"};
const struct batch_syntax pbs_syntax = {"#PBS ", print_pbs, "-l walltime", ":00"};
const struct batch_syntax torque_syntax = {"#PBS ", print_torque, "-l walltime", ":00"};
const struct batch_syntax gridengine_syntax = {"#$ ", print_gridengine, "-l h_rt", ":00"};
const struct batch_syntax lsf_syntax = {"#BSUB ", print_lsf, "-W", ""};

void print_script_lines(const struct batch_syntax *syntax, const struct resource_request *request,
                        FILE *out)
{
    /* Torque goes by the name of PBS too, and knows no select. */
    if (syntax == &pbs_syntax && syntax_of_terms(&request->terms) == &torque_syntax)
        syntax = &torque_syntax;
    struct option_writer writer = {out, syntax->lead, "# "};
    /* A job's name must not come first, in case bsub takes "# BSUB" for "#BSUB". */
    print_heading(syntax == &lsf_syntax ? "# For " : "# ", request, out);
    print_note_on_constants("# ", request, out);
    if (asks_for_hardware(request))
        syntax->print_hardware(&writer, request);
    if (is_known(request->wall_ms))
        option(&writer, syntax->time_option, "%02" PRId64 ":%02" PRId64 "%s",
               minutes_of(request) / 60, minutes_of(request) % 60, syntax->seconds);
}
