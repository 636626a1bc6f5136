#include "sched/hostlist.h"

#include <string.h>

#include "sched/systems.h"

static struct span drop_start(struct span text, size_t length)
{
    return (struct span){text.start + length, text.length - length};
}

/* In 01-04,9 the first number of each range gives the least width. */
static bool ranges_have(struct span ranges, struct span digits)
{
    int64_t number = bounded_count(digits, 0);
    for (struct span range; is_known(number) && span_split(&ranges, ',', &range);) {
        struct span first = text_before(range, '-');
        struct span last = first.length < range.length ? text_after(range, '-') : first;
        bool has_its_width = digits.length == first.length ||
                             (digits.length > first.length && digits.start[0] != '0');
        if (has_its_width && bounded_count(first, 0) <= number && number <= bounded_count(last, 0))
            return true;
    }
    return false;
}

/* A bracket takes all the digits at its place. */
static bool matches(struct span pattern, struct span host)
{
    for (;;) {
        struct span literal = text_before(pattern, '[');
        if (literal.length > host.length || memcmp(literal.start, host.start, literal.length) != 0)
            return false;
        host = drop_start(host, literal.length);
        if (literal.length == pattern.length)
            return host.length == 0;
        pattern = text_after(pattern, '[');
        struct span digits = {host.start, 0};
        while (digits.length < host.length && host.start[digits.length] >= '0' &&
               host.start[digits.length] <= '9')
            digits.length++;
        if (!ranges_have(text_before(pattern, ']'), digits))
            return false;
        host = drop_start(host, digits.length);
        pattern = text_after(pattern, ']');
    }
}

bool hostlist_has(struct span list, struct span host)
{
    bool is_in_brackets = false;
    for (size_t start = 0, end = 0; host.length && end <= list.length; end++) {
        if (end < list.length && (list.start[end] != ',' || is_in_brackets)) {
            is_in_brackets = list.start[end] == '[' || (is_in_brackets && list.start[end] != ']');
            continue;
        }
        if (matches((struct span){list.start + start, end - start}, host))
            return true;
        start = end + 1;
    }
    return false;
}
