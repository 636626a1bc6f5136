/* The fuzz target for Slurm's lists of nodes. The input is a host's name, a space and a list. */
#include "sched/hostlist.h"

#include <string.h>

#include "fuzz.h"

void fuzz_hostlist(struct span input)
{
    struct span host;
    if (!span_split(&input, ' ', &host) || !input.start)
        return;
    bool has_it = hostlist_has(input, host);
    char longer[8192];
    if (memchr(input.start, '\0', input.length) ||
        !TEXT_FORMAT(longer, "other[1-2],%.*s", (int)input.length, input.start))
        return;
    REQUIRE(!has_it || hostlist_has(span_of(longer), host));
    REQUIRE(hostlist_has(span_of(longer), span_of("other2")));
}
