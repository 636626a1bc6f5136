/* The comment above a request's lines. */
#include "analysis/directives/directive_text.h"
#include "analysis/directives/syntax.h"

void print_heading(const char *lead, const struct resource_request *request, FILE *out)
{
    fputs(lead, out);
    print_as_comment(request->name, out);
    if (request->user) {
        fputs(", as run by ", out);
        print_as_comment(request->user[0] ? request->user : "an unknown user", out);
    }
    fputs(request->remark[0] ? ": " : "", out);
    print_as_comment(request->remark, out);
    fputc('\n', out);
}

bool print_heading_by_name(const char *lead, const struct resource_request *request, bool name_fits,
                           FILE *out)
{
    print_heading(lead, request, out);
    if (!name_fits)
        fprintf(out, "%sLeft out, as that name cannot be written here.\n", lead);
    else if (request->user)
        fprintf(out, "%sLeft out, as other users ran it too: choose one with --user.\n", lead);
    return name_fits && !request->user && asks_for_anything(request);
}
