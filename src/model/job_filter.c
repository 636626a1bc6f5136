/* Matching a job in memory against a filter. The store does the same in SQL. */
#include "model/job_filter.h"

#include <string.h>

#include "base/clock.h"

bool job_filter_is_empty(const struct job_filter *filter)
{
    return !filter->term_count && !is_known(filter->since_ms) && !is_known(filter->until_ms) &&
           !filter->during_to_ms && !filter->findings.count;
}

bool job_filter_are_alternatives(const struct job_filter *filter, size_t term, size_t other)
{
    const struct filter_term *a = &filter->terms[term];
    const struct filter_term *b = &filter->terms[other];
    if (a->column != b->column || a->column >= 0 || !filter->needs_all_tags)
        return a->column == b->column;
    return a->tag_key.length == b->tag_key.length &&
           memcmp(a->tag_key.start, b->tag_key.start, a->tag_key.length) == 0;
}

static bool term_matches(const struct filter_term *term, const struct job *job)
{
    if (term->column >= 0) {
        const char *value = job_get(job, term->column).text;
        struct span rest = span_of(value ? value : "");
        return value && span_skip_prefix(&rest, term->value) &&
               (!rest.length || (term->column == COLUMN_workflow && rest.start[0] == '/'));
    }
    for (struct tag tag = {0}; tags_next(&job->tags, &tag);) {
        if (span_equals(term->tag_key, tag.key))
            return !term->value || strcmp(tag.value, term->value) == 0;
    }
    return false;
}

static bool is_in_time(const struct job_filter *filter, const struct job *job)
{
    if (job->started_ms < filter->since_ms)
        return false;
    if (is_known(filter->until_ms) &&
        (!is_known(job->started_ms) || job->started_ms >= filter->until_ms))
        return false;
    return !filter->during_to_ms ||
           (is_known(job->started_ms) && job->started_ms < filter->during_to_ms &&
            add_known(job->started_ms, MAX(job->wall_ms, 1)) > filter->during_from_ms);
}

bool job_filter_matches(const struct job_filter *filter, const struct job *job)
{
    for (size_t i = 0; i < filter->term_count; i++) {
        bool matched = false;
        for (size_t k = 0; k < filter->term_count && !matched; k++)
            matched =
                job_filter_are_alternatives(filter, i, k) && term_matches(&filter->terms[k], job);
        if (!matched)
            return false;
    }
    return is_in_time(filter, job);
}

bool job_filter_matches_findings(const struct job_filter *filter, const struct job_detail *detail)
{
    return !filter->findings.count || filter->findings.passes(&filter->findings, detail);
}

double job_filter_share_inside(const struct job_filter *filter, const struct job *job)
{
    if (!filter || !filter->during_to_ms || !is_known(job->started_ms) || job->wall_ms <= 0)
        return 1;
    int64_t first_ms = MAX(job->started_ms, filter->during_from_ms);
    int64_t last_ms = MIN(add_known(job->started_ms, job->wall_ms), filter->during_to_ms);
    return last_ms > first_ms ? (double)(last_ms - first_ms) / (double)job->wall_ms : 0;
}

static const char *comma_after(const char *text)
{
    return text[0] ? ", " : "";
}

void job_filter_describe(const struct job_filter *filter, char *text, size_t size)
{
    text[0] = '\0';
    if (!filter)
        return;
    size_t room = size - strlen("...");
    bool fits = true;
    for (size_t i = 0; i < filter->term_count; i++) {
        const struct filter_term *term = &filter->terms[i];
        bool is_tag = term->column < 0;
        struct span key = is_tag ? term->tag_key : span_of(job_column(term->column)->name);
        fits &= text_append(text, room, "%s%s%.*s%s%s", comma_after(text), is_tag ? "tag:" : "",
                            (int)key.length, key.start, term->value ? "=" : "",
                            term->value ? term->value : "");
    }
    if (filter->needs_all_tags)
        fits &= text_append(text, room, "%sall tags", comma_after(text));
    for (size_t i = 0; i < filter->findings.count; i++)
        fits &=
            text_append(text, room, "%sfinding=%s", comma_after(text), filter->findings.kinds[i]);
    const char *const words[] = {"since", "until"};
    const int64_t bounds_ms[] = {filter->since_ms, filter->until_ms};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (is_known(bounds_ms[i]))
            fits &= text_append(text, room, "%s%s %s", comma_after(text), words[i],
                                format_instant(bounds_ms[i]).text);
    }
    if (filter->during_to_ms)
        fits &= text_append(text, room, "%sduring %s..%s", comma_after(text),
                            format_instant(filter->during_from_ms).text,
                            format_instant(filter->during_to_ms).text);
    if (!fits)
        text_append(text, size, "...");
}
