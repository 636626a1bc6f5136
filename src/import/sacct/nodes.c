/* Slurm's lists of nodes. */
#include "import/sacct/nodes.h"

#include <string.h>

#define MOST_NODES INT64_C(100000000)

/* Counts what stands between brackets, and gives the first number as it is spelt. 0 if damaged. */
static int64_t count_ranges(struct span ranges, struct span *first)
{
    int64_t count = 0;
    struct span range;
    while (span_split(&ranges, ',', &range)) {
        struct span low_text;
        int64_t low;
        int64_t high;
        span_split(&range, '-', &low_text);
        if (parse_count(low_text, &low) < 0 ||
            parse_count(range.start ? range : low_text, &high) < 0 || high < low ||
            high - low > MOST_NODES)
            return 0;
        if (!count)
            *first = low_text;
        count += high - low + 1;
    }
    return count <= MOST_NODES ? count : 0;
}

int64_t sacct_read_nodes(struct span list, char *first, size_t size)
{
    int64_t finished = 0; /* nodes before the latest comma */
    int64_t current = 1;  /* and after it */
    size_t used = 0;
    for (size_t at = 0; at < list.length && current > 0 && current <= MOST_NODES; at++) {
        struct span piece = {list.start + at, 1};
        const char *close = *piece.start == '[' ? memchr(piece.start, ']', list.length - at) : NULL;
        if (close) {
            size_t length = (size_t)(close - piece.start);
            current *= count_ranges((struct span){piece.start + 1, length - 1}, &piece);
            at += length;
        } else if (*piece.start == ',') {
            finished += current;
            current = 1;
        } else if (strchr("[] (=", *piece.start)) {
            current = 0;
        }
        if (!finished && used + piece.length < size) {
            memcpy(first + used, piece.start, piece.length);
            used += piece.length;
        }
    }
    bool is_list = used && current > 0 && finished + current <= MOST_NODES;
    first[is_list ? used : 0] = '\0';
    return is_list ? finished + current : UNKNOWN;
}
