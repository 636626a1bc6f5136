/* Whatever messages a monitor accepts must add up to parts that can be read back. */
#include "monitor/inbox.h"

#include <string.h>

#include "fuzz.h"

void fuzz_inbox(struct span input)
{
    static char buffer[64 * 1024];
    struct part_tally tally = {PART_STEP, 1500};
    struct inbox_message message;
    for (size_t at = 0; at + sizeof message <= input.length; at += sizeof message) {
        memcpy(&message, input.start + at, sizeof message);
        if (!inbox_message_is_valid(&message))
            continue;
        struct part_span span = {MAX(message.at_ms - MAX(message.wall_ms, 0), 0), message.at_ms};
        part_tally_add(&tally, message.name, NAME_MAY_REPEAT, span, inbox_message_use(&message));
    }
    struct parts_text text;
    struct part_list parts = {0};
    parts_text_begin(&text, buffer, sizeof buffer / 2);
    part_tally_put(&tally, SCOPE_JOB, "", &text);
    parts_text_end(&text);
    REQUIRE(parts_decode(&parts, span_of(buffer), &(struct read_notes){0}, NULL) == 0);
    REQUIRE(parts.count == tally.count);
    parts_free(&parts);
    part_tally_free(&tally);
}
