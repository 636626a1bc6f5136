/* Reading the options that a command was given. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "cli/message.h"

const char *option_next(const struct invocation *invocation, const char *name, size_t *at)
{
    while (*at < invocation->option_count) {
        const struct given_option *option = &invocation->options[(*at)++];
        if (strcmp(option->name, name) == 0)
            return option->value;
    }
    return NULL;
}

const char *option_text(const struct invocation *invocation, const char *name, const char *fallback)
{
    const char *value;
    for (size_t at = 0; (value = option_next(invocation, name, &at));)
        fallback = value;
    return fallback;
}

const char *option_filled(const struct invocation *invocation, const char *name)
{
    const char *value = option_text(invocation, name, "");
    return value[0] ? value : NULL;
}

bool option_given(const struct invocation *invocation, const char *name)
{
    return option_text(invocation, name, NULL) != NULL;
}

static int parse_option(const struct invocation *invocation, const char *name,
                        int (*parse)(struct span, int64_t *), const char *expected, int64_t *value)
{
    const char *text = option_text(invocation, name, NULL);
    if (text && parse(span_of(text), value) < 0)
        return say_usage(invocation, "--%s: '%.80s' is not %s", name, text, expected);
    return 0;
}

int option_count(const struct invocation *invocation, const char *name, int64_t highest,
                 int64_t *value)
{
    int status = parse_option(invocation, name, parse_count, "a whole number", value);
    if (status == 0 && option_given(invocation, name) && *value > highest)
        return say_usage(invocation, "--%s: the highest value is %" PRId64, name, highest);
    return status;
}

int option_duration_ms(const struct invocation *invocation, const char *name, int64_t *value)
{
    return parse_option(invocation, name, parse_duration_ms, "a time such as 90s, 2m or 30d",
                        value);
}

int option_size_bytes(const struct invocation *invocation, const char *name, int64_t *value)
{
    return parse_option(invocation, name, parse_size_bytes, "a size such as 512M or 8G", value);
}

int option_instant_ms(const struct invocation *invocation, const char *name, int64_t *value)
{
    return parse_option(invocation, name, parse_instant_or_age_ms,
                        "a date such as 2026-01-31, an RFC 3339 time, or an age such as 7d", value);
}
