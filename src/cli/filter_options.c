/* The options that choose jobs. */
#include "cli/filter_options.h"

#include <string.h>

#include "analysis/findings/findings.h"
#include "base/calendar.h"
#include "cli/message.h"

const struct option_spec filter_options[] = {
    {"name", "NAME", "only jobs of this name; repeat a filter for alternatives"},
    {"family", "NAME", "only jobs of this family, such as a Nextflow process"},
    {"job-id", "ID", "only the job with this id"},
    {"array-id", "ID[,ID...]", "only the tasks of this array", .is_list = true},
    {"state", "running|succeeded|failed|oom|timeout|cancelled|ended|lost",
     "only jobs in this state, or in one of a list with commas", .is_list = true},
    {"user", "USER[,USER...]", "only this user's jobs", .is_list = true},
    {"account", "NAME[,NAME...]", "only jobs charged to this account", .is_list = true},
    {"partition", "NAME[,NAME...]", "only jobs in this partition or queue", .is_list = true},
    {"qos", "NAME[,NAME...]", "only jobs with this quality of service", .is_list = true},
    {"cluster", "NAME[,NAME...]", "only jobs on this cluster", .is_list = true},
    {"host", "HOST", "only jobs on this host"},
    {"workflow", "NAME", "only jobs of this workflow, or of its runs such as NAME/run1"},
    {"finding", "KIND[,KIND...]", "only jobs with this finding, such as idle-cpus",
     .is_list = true},
    {"tag", "KEY[=VALUE]", "only jobs with this tag"},
    {"all-tags", NULL, "a job must match --tag for every key, not just for one"},
    {"since", "WHEN",
     "only jobs started at or after a local date, an RFC 3339 time or an age (7d)"},
    {"until", "WHEN", "only jobs started before that; a date includes its whole day"},
    {"during", "PERIOD",
     "only jobs that ran in a month (2026-11), a week (2026-W48), a day or FROM..TO, and only "
     "their hours in it"},
    {0},
};

static bool has_finding(const struct finding_filter *filter, const struct job_detail *detail)
{
    struct findings findings;
    findings_of_job(&detail->job, &detail->series, &detail->parts, filter->settings, &findings);
    for (size_t i = 0; i < findings.count; i++) {
        for (size_t k = 0; k < filter->count; k++) {
            if (strcmp(findings.items[i].kind, filter->kinds[k]) == 0)
                return true;
        }
    }
    return false;
}

static int add_finding(const struct invocation *invocation, const char *name,
                       struct finding_filter *filter)
{
    char kinds[1024] = "";
    if (filter->count == FILTER_MAX_FINDINGS)
        return say_usage(invocation, "--finding takes at most %d kinds", FILTER_MAX_FINDINGS);
    for (size_t kind = 0; kind < finding_kind_count(); kind++) {
        text_append(kinds, sizeof kinds, "%s%s", kind ? ", " : "", finding_kind_name(kind));
        if (strcmp(name, finding_kind_name(kind)) == 0) {
            filter->kinds[filter->count++] = name;
            return 0;
        }
    }
    return say_usage(invocation, "--finding: '%.80s' is none of %s", name, kinds);
}

/* The column that an option is named for, or -1. */
static int column_of_option(const char *option)
{
    struct label name;
    TEXT_COPY(name.text, option);
    for (char *dash; (dash = strchr(name.text, '-'));)
        *dash = '_';
    return job_column_find(span_of(name.text));
}

static int add_value(const struct invocation *invocation, const char *option, const char *value,
                     struct job_filter *filter)
{
    struct filter_term term = {column_of_option(option), .value = value};
    if (strcmp(option, "finding") == 0)
        return add_finding(invocation, value, &filter->findings);
    if (strcmp(option, "tag") == 0) {
        struct span rest = span_of(value);
        span_split(&rest, '=', &term.tag_key);
        term.value = rest.start;
    } else if (term.column < 0) {
        return 0;
    }
    if (filter->term_count == FILTER_MAX_TERMS)
        return say_usage(invocation, "more than %d filters", FILTER_MAX_TERMS);
    filter->terms[filter->term_count++] = term;
    return 0;
}

/* `used_bytes` are those of the filter's list_text. */
static int add_list(const struct invocation *invocation, const struct given_option *option,
                    struct job_filter *filter, size_t *used_bytes)
{
    int status = 0;
    struct span item;
    for (struct span rest = span_of(option->value); status == 0 && span_split(&rest, ',', &item);) {
        char *value = filter->list_text + *used_bytes;
        item = span_trim(item);
        if (item.length >= FILTER_LIST_BYTES - *used_bytes)
            return say_usage(invocation, "the lists have over %d bytes", FILTER_LIST_BYTES);
        span_copy(value, item.length + 1, item);
        *used_bytes += item.length + 1;
        status = add_value(invocation, option->name, value, filter);
    }
    return status;
}

static int add_terms(const struct invocation *invocation, struct job_filter *filter)
{
    int status = 0;
    size_t used_bytes = 0;
    for (size_t i = 0; status == 0 && i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];
        const struct option_spec *spec = filter_options;
        while (spec->name && strcmp(spec->name, option->name) != 0)
            spec++;
        if (spec->is_list && strchr(option->value, ','))
            status = add_list(invocation, option, filter, &used_bytes);
        else if (spec->name)
            status = add_value(invocation, option->name, option->value, filter);
    }
    return status;
}

/* People who say "until the 31st" mean the end of that day. An empty bound stays as it is. */
static bool parse_bound(struct span text, bool is_end, int64_t *bound_ms)
{
    int64_t period_ms[2];
    if (!calendar_parse_period(text, &period_ms[0], &period_ms[1]))
        return !text.length || parse_instant_or_age_ms(text, bound_ms) == 0;
    *bound_ms = period_ms[is_end];
    return true;
}

static int read_period(const struct invocation *invocation, struct job_filter *filter)
{
    const char *text = option_text(invocation, "during", NULL);
    if (!text)
        return 0;
    const char *dots = strstr(text, "..");
    int64_t from_ms = 0;
    int64_t to_ms = LAST_INSTANT_MS;
    if (dots ? !parse_bound((struct span){text, (size_t)(dots - text)}, false, &from_ms) ||
                   !parse_bound(span_of(dots + 2), true, &to_ms)
             : !calendar_parse_period(span_of(text), &from_ms, &to_ms))
        return say_usage(invocation,
                         "--during: '%.80s' is not a month such as 2026-11, a week such as "
                         "2026-W48, a year, a date, or FROM..TO such as 2026-11-01..2026-11-15",
                         text);
    if (to_ms <= MAX(from_ms, 0))
        return say_usage(invocation, "--during: '%.80s' ends before it begins, or before 1970",
                         text);
    filter->during_from_ms = from_ms;
    filter->during_to_ms = to_ms;
    return 0;
}

int filter_from_options(const struct invocation *invocation, struct job_filter *filter)
{
    *filter = (struct job_filter){
        .since_ms = UNKNOWN,
        .until_ms = UNKNOWN,
        .needs_all_tags = option_given(invocation, "all-tags"),
        .findings = {.settings = &invocation->settings.findings, .passes = has_finding},
    };
    if (add_terms(invocation, filter) != 0 || read_period(invocation, filter) != 0 ||
        option_instant_ms(invocation, "since", &filter->since_ms) != 0 ||
        option_instant_ms(invocation, "until", &filter->until_ms) != 0)
        return EXIT_USAGE;
    parse_bound(span_of(option_text(invocation, "until", "")), true, &filter->until_ms);
    return 0;
}
