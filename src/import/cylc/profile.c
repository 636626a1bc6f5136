/* The message in which Cylc's profiler (cylc/flow/scripts/profiler.py) reports a job's use. */
#include "import/cylc/profile.h"

#include <inttypes.h>
#include <jansson.h>

/* Above this a double is inexact, and a limit is cgroup v1's way to say "none". */
#define HIGHEST_FIGURE 9007199254740992.0

static struct label format_figure(int64_t figure)
{
    struct label label = {"null"};
    if (is_known(figure))
        TEXT_FORMAT(label.text, "%" PRId64, figure);
    return label;
}

bool cylc_profile_format(const struct job *job, char message[CYLC_PROFILE_SIZE])
{
    text_format(message, CYLC_PROFILE_SIZE,
                CYLC_PROFILE_PREFIX "{\"max_rss\": %s, \"cpu_time\": %s, \"memory_allocated\": %s}",
                format_figure(job->max_rss_bytes).text, format_figure(job->totals[METRIC_CPU]).text,
                format_figure(MAX(job->memory_limit_bytes, 0)).text);
    return is_known(job->max_rss_bytes) || is_known(job->totals[METRIC_CPU]);
}

static int read_figure(const json_t *figures, const char *key, bool may_be_unlimited,
                       int64_t *figure, struct error *error)
{
    const json_t *value = json_object_get(figures, key);
    double number = json_is_number(value) ? json_number_value(value) : -1;
    if (!value || json_is_null(value) || (may_be_unlimited && number > HIGHEST_FIGURE))
        return 0;
    if (number < 0 || number > HIGHEST_FIGURE)
        return error_set(error, EINVAL, "the profiler's %s is not a possible number", key);
    *figure = llround(number);
    return 0;
}

int cylc_profile_parse(struct span message, struct job *job, struct error *error)
{
    json_error_t cause;
    if (!span_skip_prefix(&message, CYLC_PROFILE_PREFIX))
        return error_set(error, EINVAL, "not a message of the profiler");
    json_t *figures = json_loadb(message.start, message.length, JSON_DECODE_INT_AS_REAL, &cause);
    if (!json_is_object(figures)) {
        json_decref(figures);
        return error_set(error, EINVAL, "the profiler's message is not a JSON object: '%.*s'",
                         (int)MIN(message.length, 80), message.start);
    }
    int64_t memory_bytes = UNKNOWN;
    int64_t limit_bytes = UNKNOWN;
    int result = read_figure(figures, "max_rss", false, &memory_bytes, error);
    if (read_figure(figures, "cpu_time", false, &job->totals[METRIC_CPU], error) < 0)
        result = -EINVAL;
    if (read_figure(figures, "memory_allocated", true, &limit_bytes, error) < 0)
        result = -EINVAL;
    json_decref(figures);

    /* The profiler reports 0 for a size that it could not read. */
    if (memory_bytes > 0) {
        job->max_rss_bytes = memory_bytes;
        job->memory_source = SOURCE_CYLC;
    }
    if (limit_bytes > 0)
        job->memory_limit_bytes = limit_bytes;
    if (is_known(job->totals[METRIC_CPU]))
        job->cpu_source = SOURCE_CYLC;
    return result;
}
