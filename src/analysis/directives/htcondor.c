/* Commands for HTCondor's submit file. */
#include <inttypes.h>

#include "analysis/directives/expression.h"
#include "analysis/directives/syntax.h"

static const struct language classads = {"$(", ")", "a variable of the submit file", .power = "pow",
                                         .round_down = "int"};

/* A job that outgrows its memory is held with code 34. Starts also count evictions. */
#define MEMORY_HOLDS "(NumHoldsByReason.JobOutOfResources ?: 0)"

static void print_memory(const struct resource_request *request, FILE *out)
{
    struct expression memory = memory_expression(&classads, request, MIB);
    if (!asks_for_retries(request)) {
        fprintf(out, "request_memory = %s\n", memory.text);
        return;
    }
    fprintf(out, "request_memory = max({%s, %s * " MEMORY_HOLDS "})\n",
            first_memory_expression(&classads, request, MIB).text, memory.text);
    fputs("periodic_release = HoldReasonCode =?= 34 && " MEMORY_HOLDS " <= 2\n", out);
}

void print_htcondor(const struct resource_request *request, FILE *out)
{
    struct layout layout = layout_of(request);
    print_heading("# ", request, out);
    print_note_on_size(&classads, "# ", request, out);
    if (layout.nodes > 1 && asks_for_hardware(request))
        fprintf(out, "universe = parallel\nmachine_count = %" PRId64 "\n", layout.nodes);
    if (is_known(request->cpus))
        fprintf(out, "request_cpus = %" PRId64 "\n", in_units(layout.cpus, layout.nodes));
    if (is_known(request->memory_bytes))
        print_memory(request, out);
    if (asks_for_gpus(request))
        fprintf(out, "request_gpus = %" PRId64 "\n", request->gpus / layout.nodes);
    /* $INT() leaves a number in the job's ad, so that its monitor knows the limit. */
    if (uses_formula(request) && request->wall_formula.factor > 0)
        fprintf(out,
                "advised_minutes = %s\nallowed_execute_duration = 60 * $INT(advised_minutes)\n",
                wall_expression(&classads, request, MINUTE_MS).text);
    else if (is_known(request->wall_ms))
        fprintf(out, "allowed_execute_duration = %" PRId64 "\n", 60 * minutes_of(request));
}
