/*
 * A process that is seen dying of SIGKILL as the count of kills rises is the victim. Mostly its
 * parent has already collected it. Then the largest that vanished probably was, since the kernel
 * picks the largest (oom_badness() in mm/oom_kill.c).
 */
#include "monitor/program_victim.h"

enum {
    /* The count can be read before the death is seen, or after. A large process dies slowly. */
    EARLIEST_DEATH_MS = 1500,
    LATEST_DEATH_MS = 3000,
};

static void drop_suspect(struct victim_search *search, size_t place)
{
    for (; place + 1 < ARRAY_LENGTH(search->suspects); place++)
        search->suspects[place] = search->suspects[place + 1];
    search->suspects[place].program = NULL;
}

static void drop_old_suspects(struct victim_search *search, int64_t now_ms)
{
    for (size_t place = ARRAY_LENGTH(search->suspects); place-- > 0;) {
        if (now_ms - search->suspects[place].died_by_ms > EARLIEST_DEATH_MS)
            drop_suspect(search, place);
    }
}

void victim_note_death(struct victim_search *search, struct suspect death)
{
    drop_old_suspects(search, death.died_by_ms);
    for (size_t place = 0; place < ARRAY_LENGTH(search->suspects) && death.program; place++) {
        struct suspect held = search->suspects[place];
        if (!held.program ||
            (death.was_killed == held.was_killed ? death.bytes > held.bytes : death.was_killed)) {
            search->suspects[place] = death;
            death = held;
        }
    }
}

static bool is_likely(const struct suspect *suspect, const struct process_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        if (table->members[i].footprint.bytes / 2 > suspect->bytes)
            return false;
    }
    return suspect->was_seen_late && suspect->bytes >= 4 * MIB;
}

static void note_first_kill(const struct victim_search *search, struct programs *programs)
{
    for (size_t i = 0; i < programs->count; i++)
        programs->items[i].rss_at_oom_bytes = programs->items[i].rss_bytes;
    for (size_t place = 0; place < ARRAY_LENGTH(search->suspects); place++) {
        struct program *program = search->suspects[place].program;
        if (program)
            program->rss_at_oom_bytes =
                MAX(MAX(program->earlier_rss_bytes, search->suspects[place].bytes),
                    program->rss_at_oom_bytes);
    }
}

void victim_search_on(struct victim_search *search, struct programs *programs,
                      const struct process_table *table, int64_t new_kills, int64_t now_ms)
{
    const struct suspect *suspect = search->suspects;
    if (now_ms > search->give_up_ms)
        search->unplaced_kills = 0;
    drop_old_suspects(search, now_ms);
    if (new_kills && !search->has_seen_a_kill)
        note_first_kill(search, programs);
    if (new_kills) {
        search->has_seen_a_kill = true;
        search->unplaced_kills += new_kills;
        search->give_up_ms = now_ms + LATEST_DEATH_MS;
    }
    while (search->unplaced_kills && suspect->program &&
           (suspect->was_killed || is_likely(suspect, table))) {
        struct program *program = suspect->program;
        uint16_t *kills = suspect->was_killed ? &program->oom_kills : &program->probable_oom_kills;
        *kills += *kills < UINT16_MAX;
        search->unplaced_kills--;
        drop_suspect(search, 0);
    }
}
