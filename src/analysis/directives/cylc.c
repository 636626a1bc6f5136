/* Settings for Cylc's [runtime]. It hands directives on to the batch system below it. */
#include <inttypes.h>

#include "analysis/directives/directive_text.h"
#include "analysis/directives/expression.h"
#include "analysis/directives/syntax.h"

bool sets_cylc_task(const struct resource_request *request)
{
    return is_cylc_task_name(request->name) && !request->user && asks_for_anything(request);
}

void print_cylc(const struct resource_request *request, FILE *out)
{
    if (!print_heading_by_name("    # ", request, is_cylc_task_name(request->name), out))
        return;
    print_note_on_constants("    # ", request, out);
    fprintf(out, "    [[%s]]\n", request->name);
    if (is_known(request->wall_ms))
        fprintf(out, "        execution time limit = PT%" PRId64 "M\n", minutes_of(request));
    if (!asks_for_hardware(request))
        return;
    const struct batch_syntax *syntax = likely_syntax_of_terms(&request->terms);
    if (!syntax) {
        fprintf(out, "        # No directives are known for %s.\n",
                request->terms.scheduler->title);
        return;
    }
    fputs("        [[[directives]]]\n", out);
    syntax->print_hardware(&(struct option_writer){out, "            ", "            # ", true},
                           request);
}
