/* One user's text in a digest: short, polite, and narrow enough for a mail. */
#include "cli/commands/digest/letter.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "cli/progress.h"
#include "render/terminal.h"

enum {
    MOST_FAMILIES = 5,
    PARAGRAPH_SIZE = 2048,
};

PRINTF_LIKE(3)
static void print_paragraph(FILE *out, const char *lead, const char *format, ...)
{
    static const struct terminal mail = {.width = 72, .is_utf8 = true};
    char text[PARAGRAPH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    terminal_print_wrapped(&mail, lead, text, out);
}

static void print_failures(const struct trouble *trouble, FILE *out)
{
    if (trouble->runs == 1) {
        print_paragraph(out, "- ", "Its one run failed: %s", trouble->last_failure);
        return;
    }
    char causes[256] = "";
    for (size_t i = 0; i < TROUBLE_MAX_CAUSES && trouble->causes[i].title; i++)
        text_append(causes, sizeof causes, "%s%" PRId64 " %s", i ? ", " : " (",
                    trouble->causes[i].runs, trouble->causes[i].title);
    if (trouble->failures == 1)
        print_paragraph(out, "- ", "1 of %" PRId64 " runs failed: %s", trouble->runs,
                        trouble->last_failure);
    else
        print_paragraph(out, "- ", "%" PRId64 " of %" PRId64 " runs failed%s%s. The latest was %s",
                        trouble->failures, trouble->runs, causes, causes[0] ? ")" : "",
                        trouble->last_failure);
}

static int compare_with_subject(const void *key, const void *item)
{
    const struct trouble *trouble = key;
    const struct subject *subject = item;
    int order = strcmp(trouble->family, subject->name);
    return order ? order : strcmp(trouble->user, subject->user);
}

static void get_request(const void *context, size_t index, struct resource_request *request)
{
    (void)index;
    *request = *(const struct resource_request *)context;
}

/* For a job that ran under no system whose lines jobmon knows. */
static void print_amounts(const struct resource_request *request, FILE *out)
{
    char text[256] = "";
    if (is_known(request->memory_bytes))
        text_append(text, sizeof text, ", %s of memory", format_bytes(request->memory_bytes).text);
    if (is_known(request->cpus))
        text_append(text, sizeof text, ", %" PRId64 " CPU%s", request->cpus, plural(request->cpus));
    if (is_known(request->gpus))
        text_append(text, sizeof text, ", %" PRId64 " GPU%s", request->gpus, plural(request->gpus));
    if (is_known(request->wall_ms))
        text_append(text, sizeof text, ", %s", format_duration(request->wall_ms).text);
    print_paragraph(out, "- ", "By its runs so far, it could ask for%s.", text + 1);
}

static int print_advice(const struct trouble *trouble, const struct advice_history *history,
                        FILE *out)
{
    static const struct advice_options plain;
    const struct subject *subject = history->count
                                        ? bsearch(trouble, history->subjects, history->count,
                                                  sizeof *subject, compare_with_subject)
                                        : NULL;
    struct advice advice;
    int result = subject ? advise(subject, &plain, &advice) : 0;
    if (!subject || result < 0)
        return result;
    char remarks[ADVICE_REMARKS_SIZE];
    advice_remarks(&advice, remarks, sizeof remarks);
    struct resource_request request = advice_request(subject, &advice, "");
    request.user = NULL;
    if (!is_known(request.memory_bytes) && !is_known(request.cpus) && !is_known(request.wall_ms))
        return 0;
    if (remarks[0])
        print_paragraph(out, "- ", "%s", remarks);
    const char *syntax = directive_syntax_of(&request);
    if (!syntax) {
        print_amounts(&request, out);
        return 0;
    }
    fputs("- By its runs so far, it could ask for this:\n\n", out);
    directives_print(syntax, &(struct request_list){get_request, &request, 1}, out);
    return 0;
}

static int print_trouble(const struct trouble *trouble, const struct advice_history *history,
                         FILE *out)
{
    fputc('\n', out);
    print_paragraph(out, "", "%s:", trouble->family[0] ? trouble->family : "Jobs without a name");
    if (trouble_has_notable_failures(trouble))
        print_failures(trouble, out);
    for (size_t kind = 0; kind < WASTE_KINDS; kind++) {
        const struct waste *waste = &trouble->wastes[kind];
        if (trouble_has_notable_waste(trouble, kind))
            print_paragraph(out, "- ", "%" PRId64 " run%s left %.0f of %.0f %s unused.%s%s",
                            waste->runs, plural(waste->runs), waste->usage.unused,
                            waste->usage.reserved, waste_kinds[kind].unit, waste->remedy ? " " : "",
                            waste->remedy ? waste->remedy : "");
    }
    return trouble_is_in_request(trouble) ? print_advice(trouble, history, out) : 0;
}

int letter_print(const struct trouble *troubles, size_t count, const struct advice_history *history,
                 FILE *out)
{
    int64_t runs = 0, notable = 0;
    for (size_t i = 0; i < count; i++) {
        runs += troubles[i].runs;
        notable += trouble_is_notable(&troubles[i]);
    }
    if (!notable)
        return 0;
    print_paragraph(out, "", "Hello%s%s,", troubles->user[0] ? " " : "", troubles->user);
    fputc('\n', out);
    print_paragraph(out, "", "Here is what stood out in %" PRId64 " job%s of yours.", runs,
                    plural(runs));
    int result = 0;
    for (size_t i = 0, printed = 0; i < count && printed < MOST_FAMILIES && result == 0; i++) {
        if (trouble_is_notable(&troubles[i])) {
            result = print_trouble(&troubles[i], history, out);
            printed++;
        }
    }
    fputc('\n', out);
    if (notable > MOST_FAMILIES)
        print_paragraph(out, "", "That leaves out %" PRId64 " more, which mattered less.",
                        notable - MOST_FAMILIES);
    print_paragraph(out, "",
                    "'jobmon show ID' explains a job, and 'jobmon suggest' has advice for all "
                    "of them. A request that fits often starts sooner. Thank you.");
    return result;
}
