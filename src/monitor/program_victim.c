/*
 * A process that is seen dying of SIGKILL as the count of kills rises is the victim. Mostly its
 * parent has already collected it. Then the largest that vanished probably was, since the kernel
 * picks the largest (oom_badness() in mm/oom_kill.c).
 */
#include "monitor/program_victim.h"

enum {
    /* The count can be read just before the death is seen, or just after. */
    EARLIEST_DEATH_MS = 500,
    LATEST_DEATH_MS = 2000,
};

void victim_note_death(struct victim_search *search, struct suspect death)
{
    const struct suspect *best = &search->suspect;
    bool is_likelier =
        death.was_killed == best->was_killed ? death.bytes > best->bytes : death.was_killed;
    if (!best->program || is_likelier || death.died_by_ms - best->died_by_ms > EARLIEST_DEATH_MS)
        search->suspect = death;
}

static bool is_likely(const struct suspect *suspect, const struct process_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        if (table->members[i].footprint.bytes / 2 > suspect->bytes)
            return false;
    }
    return suspect->was_seen_late && suspect->bytes >= 4 * MIB;
}

void victim_search_on(struct victim_search *search, struct programs *programs,
                      const struct process_table *table, int64_t new_kills, int64_t now_ms)
{
    struct suspect *suspect = &search->suspect;
    if (now_ms > search->give_up_ms)
        search->unplaced_kills = 0;
    if (now_ms - suspect->died_by_ms > EARLIEST_DEATH_MS)
        suspect->program = NULL;
    for (size_t i = 0; new_kills && !search->has_seen_a_kill && i < programs->count; i++) {
        struct program *program = &programs->items[i];
        program->rss_at_oom_bytes = program->rss_bytes;
        if (program == suspect->program)
            program->rss_at_oom_bytes =
                MAX(MAX(program->earlier_rss_bytes, suspect->bytes), program->rss_bytes);
    }
    if (new_kills) {
        search->has_seen_a_kill = true;
        search->unplaced_kills += new_kills;
        search->give_up_ms = now_ms + LATEST_DEATH_MS;
    }
    if (!search->unplaced_kills || !suspect->program ||
        !(suspect->was_killed || is_likely(suspect, table)))
        return;
    uint16_t *kills =
        suspect->was_killed ? &suspect->program->oom_kills : &suspect->program->probable_oom_kills;
    *kills += *kills < UINT16_MAX;
    search->unplaced_kills--;
    suspect->program = NULL;
}
