/* The options that choose jobs. */
#include "cli/filter_options.h"

#include <string.h>

#include "base/clock.h"
#include "cli/message.h"

const struct option_spec filter_options[] = {
    {"name", "NAME", "only jobs of this name; repeat a filter for alternatives"},
    {"job-id", "ID", "only the job with this id"},
    {"state", "running|succeeded|failed|oom|timeout|cancelled|ended|lost",
     "only jobs in this state"},
    {"user", "USER", "only this user's jobs"},
    {"host", "HOST", "only jobs on this host"},
    {"workflow", "NAME", "only jobs of this workflow"},
    {"tag", "KEY[=VALUE]", "only jobs with this tag"},
    {"since", "WHEN",
     "only jobs started at or after a local date, an RFC 3339 time or an age (7d)"},
    {"until", "WHEN", "only jobs started before that; a date includes its whole day"},
    {0},
};

/* Whether the option is a filter on a column or a tag, and if so its term. */
static bool term_of_option(const struct given_option *option, struct filter_term *term)
{
    if (strcmp(option->name, "tag") == 0) {
        struct span rest = span_of(option->value);
        *term = (struct filter_term){.column = -1};
        span_split(&rest, '=', &term->tag_key);
        term->value = rest.start;
        return true;
    }
    for (const struct option_spec *spec = filter_options; spec->name; spec++) {
        if (strcmp(spec->name, option->name) == 0) {
            const char *column = strcmp(spec->name, "job-id") == 0 ? "job_id" : spec->name;
            *term = (struct filter_term){job_column_find(span_of(column)), .value = option->value};
            return term->column >= 0;
        }
    }
    return false;
}

/* People who say "until the 31st" mean the end of that day. */
static int64_t end_of_day_ms(int64_t midnight_ms)
{
    /* A day lasts 23 to 25 hours, so 36 hours on it is the next day in any zone. */
    struct label next_day = format_local_instant(midnight_ms + 36 * HOUR_MS, "%Y-%m-%d");
    int64_t end_ms = midnight_ms + DAY_MS;
    parse_instant_ms(span_of(next_day.text), &end_ms);
    return end_ms;
}

int filter_from_options(const struct invocation *invocation, struct job_filter *filter)
{
    filter->term_count = 0;
    filter->since_ms = filter->until_ms = UNKNOWN;
    for (size_t i = 0; i < invocation->option_count; i++) {
        struct filter_term term;
        if (!term_of_option(&invocation->options[i], &term))
            continue;
        if (filter->term_count == FILTER_MAX_TERMS)
            return say_usage(invocation, "more than %d filters", FILTER_MAX_TERMS);
        filter->terms[filter->term_count++] = term;
    }
    if (option_instant_ms(invocation, "since", &filter->since_ms) != 0 ||
        option_instant_ms(invocation, "until", &filter->until_ms) != 0)
        return EXIT_USAGE;
    const char *until = option_text(invocation, "until", "");
    if (strlen(until) == strlen("YYYY-MM-DD") && until[4] == '-')
        filter->until_ms = end_of_day_ms(filter->until_ms);
    return 0;
}
