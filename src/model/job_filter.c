/* Matching a job in memory against a filter. The store does the same in SQL. */
#include "model/job_filter.h"

#include <string.h>

bool job_filter_is_empty(const struct job_filter *filter)
{
    return !filter->term_count && !is_known(filter->since_ms) && !is_known(filter->until_ms);
}

static bool term_matches(const struct filter_term *term, const struct job *job)
{
    if (term->column >= 0) {
        const char *value = job_get(job, term->column).text;
        return value && strcmp(value, term->value) == 0;
    }
    for (struct tag tag = {0}; tags_next(&job->tags, &tag);) {
        if (span_equals(term->tag_key, tag.key))
            return !term->value || strcmp(tag.value, term->value) == 0;
    }
    return false;
}

bool job_filter_matches(const struct job_filter *filter, const struct job *job)
{
    if (job->started_ms < filter->since_ms)
        return false;
    if (is_known(filter->until_ms) &&
        (!is_known(job->started_ms) || job->started_ms >= filter->until_ms))
        return false;
    for (size_t i = 0; i < filter->term_count; i++) {
        bool matched = false;
        for (size_t k = 0; k < filter->term_count && !matched; k++)
            matched = filter->terms[i].column == filter->terms[k].column &&
                      term_matches(&filter->terms[k], job);
        if (!matched)
            return false;
    }
    return true;
}
