/* Reads a job ad. Of its expressions, it knows only the usual ways to write a time limit. */
#include "sched/job_ad.h"

#include <ctype.h>
#include <string.h>

#include "sched/systems.h"

struct span job_ad_text(struct span ad, const char *name)
{
    struct span value = setting_text(ad, name);
    if (span_skip_prefix(&value, "\""))
        text_drop_suffix(&value, "\"");
    return value;
}

/* In lower case, and without spaces or brackets. False if it does not fit. */
static bool flatten(struct span expression, char *flat, size_t size)
{
    size_t length = 0;
    for (size_t i = 0; i < expression.length && length < size; i++) {
        if (!strchr(" ()", expression.start[i]))
            flat[length++] = (char)tolower((unsigned char)expression.start[i]);
    }
    if (length < size)
        flat[length] = '\0';
    return length < size;
}

/* 600, or 10 * 60 */
static int64_t product(struct span expression)
{
    char flat[64];
    if (!flatten(expression, flat, sizeof flat))
        return UNKNOWN;
    int64_t result = 1;
    for (struct span rest = span_of(flat), text; span_split(&rest, '*', &text);) {
        int64_t factor = bounded_count(text, 1);
        if (!is_known(factor) || factor > UINT32_MAX / result)
            return UNKNOWN;
        result *= factor;
    }
    return result;
}

int64_t job_ad_product(struct span ad, const char *name)
{
    return product(setting_text(ad, name));
}

static bool skip_any(struct span *text, const char *const prefixes[])
{
    while (*prefixes && !span_skip_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* [JobStatus == 2 &&] time() - START > LIMIT. Any other condition may never come true. */
static int64_t limit_of_condition_s(struct span ad, struct span condition)
{
    static const char *const now[] = {"time-", "currenttime-", NULL};
    static const char *const start[] = {"enteredcurrentstatus>", "jobcurrentstartdate>",
                                        "jobcurrentstartexecutingdate>", "shadowbday>", NULL};
    char flat[256];
    if (!flatten(condition, flat, sizeof flat))
        return UNKNOWN;
    struct span text = span_of(flat);
    if (!span_skip_prefix(&text, "jobstatus==2&&"))
        text_drop_suffix(&text, "&&jobstatus==2");
    if (!skip_any(&text, now) || !skip_any(&text, start))
        return UNKNOWN;
    span_skip_prefix(&text, "=");
    if (!text.length || !isalpha((unsigned char)text.start[0]))
        return product(text);
    char name[sizeof flat];
    SPAN_COPY(name, text);
    return job_ad_product(ad, name);
}

/* Any of the conditions that || joins outside brackets is enough to end the job. */
static int64_t limit_of_policy_s(struct span ad, struct span policy)
{
    /* A string could hold a bracket, and ?: binds more loosely than ||. */
    if (memchr(policy.start, '"', policy.length) || memchr(policy.start, '?', policy.length))
        return UNKNOWN;
    int64_t limit_s = UNKNOWN;
    for (size_t at = 0, first = 0, depth = 0; at <= policy.length; at++) {
        struct span rest = {policy.start + at, policy.length - at};
        if (span_skip_prefix(&rest, "(")) {
            depth++;
        } else if (span_skip_prefix(&rest, ")")) {
            depth--;
        } else if (!depth && (!rest.length || span_skip_prefix(&rest, "||"))) {
            struct span condition = {policy.start + first, at - first};
            limit_s = lowest_known(limit_s, limit_of_condition_s(ad, condition));
            first = ++at + 1;
        }
    }
    return limit_s;
}

int64_t job_ad_time_limit_ms(struct span ad)
{
    const int64_t limits_s[] = {
        job_ad_product(ad, "AllowedExecuteDuration"),
        job_ad_product(ad, "AllowedJobDuration"),
        limit_of_policy_s(ad, setting_text(ad, "PeriodicRemove")),
        limit_of_policy_s(ad, setting_text(ad, "PeriodicHold")),
    };
    int64_t limit_s = UNKNOWN;
    for (size_t i = 0; i < ARRAY_LENGTH(limits_s); i++)
        limit_s = lowest_known(limit_s, limits_s[i]);
    return is_known(limit_s) ? limit_s * SECOND_MS : UNKNOWN;
}
