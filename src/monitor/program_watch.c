/*
 * Between looks, only the CPU clocks of the busy processes are read. As long as those explain the
 * job's CPU time, and its memory stays, there is nothing new to see.
 */
#include "monitor/program_watch.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "monitor/program_memory.h"

enum {
    /* Looks get half the usual budget. Those that matter most may borrow further ahead. */
    COST_FACTOR = 2,
    ROUTINE_BURST_MS = 30000,
    TELLING_BURST_MS = 120000,
    MOST_FORCED_LOOKS = 12,
    LONGEST_GAP_MS = 120000,
    /* Two polls this close saw the same processes. */
    MOMENT_MS = 300,
    /* A few times what a look takes: in all, for each thread, and for each MiB. */
    LOOK_US = 200,
    LOOK_THREAD_US = 50,
    LOOK_MIB_US = 6,
    MOST_BACKGROUND_US_PER_MS = 100,
    GLANCE_US = 2,       /* for each busy process */
    FIGURES_BYTES = 400, /* of one program's lines, with room to spare */
};

enum urge {
    NO_LOOK,
    ROUTINE_LOOK,
    TELLING_LOOK,
    FORCED_LOOK,
};

static int64_t rss_of(const struct sample *sample)
{
    return MAX(sample_get(sample, METRIC_RSS), 0);
}

static bool differs(int64_t bytes, int64_t other_bytes)
{
    return llabs(bytes - other_bytes) > MAX(MAX(bytes, other_bytes) / 50, 2 * MIB);
}

static int64_t unexplained_us_of(const struct program_watch *watch, const struct part_poll *poll)
{
    return poll->cpu_us - watch->looked_cpu_us -
           (watch->programs.credited_us - watch->looked_credited_us);
}

static bool has_unexplained_use(const struct program_watch *watch, const struct part_poll *poll)
{
    int64_t used_us = poll->cpu_us - watch->looked_cpu_us;
    int64_t span_ms = poll->point->offset_ms - watch->looked_ms;
    int64_t unexplained_us =
        unexplained_us_of(watch, poll) - span_ms * watch->background_us_per_ms * 3 / 2;
    int64_t faults = MAX(sample_get(poll->raw, METRIC_PAGE_FAULTS), 0) - watch->looked_faults;
    return unexplained_us > MIN(MAX(poll->cpu_us / 50, 20000), 1000000) ||
           faults > MAX(watch->looked_bytes / 2, 16 * MIB) / getpagesize() ||
           (used_us > 1000 && span_ms > LONGEST_GAP_MS);
}

static enum urge urge_of(const struct program_watch *watch, const struct part_poll *poll)
{
    int64_t bytes = rss_of(poll->raw);
    bool is_out_of_memory = poll->is_out_of_memory || watch->victims.unplaced_kills;
    /* No later look can tell whose a spike was. Some forced looks are still left for a kill. */
    if (poll->is_last || (is_out_of_memory && watch->forced_looks < MOST_FORCED_LOOKS) ||
        (poll->spike_pid && watch->forced_looks < MOST_FORCED_LOOKS / 2))
        return FORCED_LOOK;
    if (!watch->has_looked || is_out_of_memory || poll->is_boundary || poll->spike_pid)
        return TELLING_LOOK;
    if (bytes - bytes / 8 > watch->looked_peak_bytes && differs(bytes, watch->looked_peak_bytes))
        return TELLING_LOOK;
    if (differs(bytes, watch->looked_bytes) || differs(watch->peak_bytes, watch->looked_peak_bytes))
        return differs(bytes, watch->polled_bytes) ? ROUTINE_LOOK : TELLING_LOOK;
    return watch->has_missed_an_end || has_unexplained_use(watch, poll) ? ROUTINE_LOOK : NO_LOOK;
}

static bool can_afford(const struct program_watch *watch, enum urge urge, int64_t now_ms)
{
    int64_t burst_ms = urge == TELLING_LOOK ? TELLING_BURST_MS : ROUTINE_BURST_MS;
    return urge == FORCED_LOOK || budget_debt_ms(&watch->budget, now_ms) <= burst_ms;
}

static void note_death(struct program_watch *watch, const struct member *member, int64_t now_ms)
{
    struct program *program = program_of(&watch->programs, member);
    bool was_seen_late = watch->polled_ms - watch->looked_ms <= MOMENT_MS ||
                         watch->looked_bytes >= watch->peak_bytes - watch->peak_bytes / 5;
    if (program && !member->is_noted_as_dying)
        victim_note_death(&watch->victims,
                          (struct suspect){program, member->footprint.bytes, now_ms,
                                           process_was_killed(&member->process), was_seen_late});
}

static void note_end(void *context, const struct process_table *table, const struct member *member)
{
    struct program_watch *watch = context;
    struct program *program = program_of(&watch->programs, member);
    note_death(watch, member, table->scanned_at_ms);
    siblings_note_end(&watch->siblings, member, table->scanned_at_ms);
    if (watch->ended_count++ == 0)
        watch->ended_program = program;
    else if (watch->ended_program != program)
        watch->ended_program = NULL;
    watch->ended_credited_us += member->credited_us;
}

/* What they used between the last poll and their end shows in their parent, once it has reaped. */
static void credit_ended(struct program_watch *watch, const struct process_table *table)
{
    if (is_known(table->ended_ticks))
        programs_credit(&watch->programs, watch->ended_program,
                        process_ticks_to_ms(table->ended_ticks) * 1000 - watch->ended_credited_us);
}

/* The peak lies between the last look and this one, if it is not at this one. */
static void share_out_peak(struct program_watch *watch, const struct part_poll *poll)
{
    int64_t bytes = rss_of(poll->raw);
    if (watch->peak_bytes <= watch->looked_peak_bytes)
        return;
    int64_t nearly_bytes = watch->peak_bytes - watch->peak_bytes / 10;
    bool is_now = bytes >= MAX(nearly_bytes, watch->looked_bytes);
    bool was_then =
        !is_now &&
        (watch->looked_bytes >= nearly_bytes ||
         (poll->point->offset_ms - watch->looked_ms <= MOMENT_MS && watch->looked_bytes > bytes));
    /* A rise too small to have been worth a look leaves the shares as they are. */
    if (!is_now && !differs(watch->peak_bytes, watch->looked_peak_bytes))
        return;
    watch->looked_peak_bytes = watch->peak_bytes;
    for (size_t i = 0; i < watch->programs.count; i++) {
        struct program *program = &watch->programs.items[i];
        /* One that came or went in between may have held anything. */
        bool has_stayed = !program->rss_bytes == !program->earlier_rss_bytes;
        if (is_now || was_then)
            program->rss_at_peak_bytes = is_now ? program->rss_bytes : program->earlier_rss_bytes;
        else if (has_stayed)
            program->rss_at_peak_bytes = MIN(program->rss_bytes, program->earlier_rss_bytes);
        else
            program->rss_at_peak_bytes = UNKNOWN;
    }
}

/* A process's own high-water mark has shown that a spike was its doing. */
static void credit_spike(struct program_watch *watch, const struct part_poll *poll,
                         const struct process_table *table, bool is_new_peak)
{
    const struct member *member = process_table_find(table, poll->spike_pid);
    struct program *program = member ? program_of(&watch->programs, member) : NULL;
    if (!program)
        return;
    /* Its siblings may have grown since, so they count only if they were there before. */
    int64_t siblings_bytes =
        MAX(MIN(program->rss_bytes, program->earlier_rss_bytes) - member->footprint.bytes, 0);
    int64_t bytes = MIN(poll->spike_process_bytes + siblings_bytes, watch->peak_bytes);
    program->max_rss_bytes = MAX(program->max_rss_bytes, bytes);
    if (is_new_peak)
        program->rss_at_peak_bytes = MAX(program->rss_at_peak_bytes, bytes);
}

static void take_stock(struct program_watch *watch, const struct part_poll *poll,
                       struct proc_tree *tree)
{
    struct programs *programs = &watch->programs;
    struct process_table *table = proc_tree_table(tree);
    int64_t offset_ms = poll->point->offset_ms;
    bool has_dying_member = false;
    credit_ended(watch, table);
    programs_count(programs, table, (struct look_time){poll->now_ms, offset_ms, watch->looked_ms});
    for (size_t i = 0; i < table->count; i++) {
        struct member *member = &table->members[i];
        /* A main thread can exit by itself, and leave the process running. */
        if (process_was_killed(&member->process) ||
            (member->process.is_exiting && member->process.threads <= 1)) {
            note_death(watch, member, poll->now_ms);
            member->is_noted_as_dying = true;
            has_dying_member |= member->process.state != 'Z';
        }
    }
    programs_measure(programs, tree, poll->raw, poll->probe->wanted_from_proc & PROC_WANT_MEMORY);
    bool is_new_peak = watch->peak_bytes > watch->looked_peak_bytes;
    share_out_peak(watch, poll);
    credit_spike(watch, poll, table, is_new_peak);
    victim_search_on(&watch->victims, programs, table, poll->new_oom_kills, poll->now_ms);
    history_choose_lanes(&watch->history, programs);

    int64_t other_bytes = watch->looked_bytes = rss_of(poll->raw);
    for (size_t i = 0; i < programs->count; i++)
        other_bytes -= programs->items[i].rss_bytes;
    /* A process that is exiting no longer shows its memory, but the job still has it. */
    if (!differs(watch->looked_bytes, watch->polled_bytes) && !has_dying_member &&
        !watch->ended_count)
        watch->other_max_bytes = MAX(watch->other_max_bytes, other_bytes);
    watch->looked_ms = offset_ms;
    watch->looked_faults = MAX(sample_get(poll->raw, METRIC_PAGE_FAULTS), 0);
    watch->looked_cpu_us = poll->cpu_us;
    watch->looked_credited_us = programs->credited_us;
    watch->has_looked = true;
    watch->has_missed_an_end = false;
}

static bool look(struct program_watch *watch, const struct part_poll *poll, bool needs_scan)
{
    struct proc_tree *tree = probe_tree(poll->probe, NULL);
    watch->is_impossible = !tree || !proc_tree_table(tree)->is_live;
    if (watch->is_impossible)
        return false;
    struct process_table *table = proc_tree_table(tree);
    table->on_end = note_end;
    table->on_end_context = watch;
    if (needs_scan)
        watch->ended_count = watch->ended_credited_us = 0;
    bool has_scan = !needs_scan || proc_tree_scan(tree) == 0;
    if (has_scan)
        take_stock(watch, poll, tree);
    watch->ended_program = NULL;
    watch->ended_count = watch->ended_credited_us = 0;
    return has_scan;
}

/* A virtual machine's CPU clock runs on while its host is busy. That must not cost it its looks. */
static int64_t cost_of_look_us(const struct part_poll *poll, int64_t measured_us)
{
    if (!poll->probe->tree)
        return measured_us;
    const struct process_table *table = proc_tree_table(poll->probe->tree);
    int64_t most_us = LOOK_US + rss_of(poll->raw) / MIB * LOOK_MIB_US;
    for (size_t i = 0; i < table->count; i++)
        most_us += MAX(table->members[i].process.threads, 1) * (int64_t)LOOK_THREAD_US;
    return MIN(measured_us, most_us);
}

/* Returns whether the programs' figures are those of this poll. */
static bool glance_or_look(struct program_watch *watch, const struct part_poll *poll)
{
    struct programs *programs = &watch->programs;
    bool is_in_debt = !can_afford(watch, TELLING_LOOK, poll->now_ms);
    if (watch->has_looked && (!is_in_debt || programs->busy_members <= HISTORY_LANES)) {
        watch->has_missed_an_end |=
            !programs_glance(programs, proc_tree_table(poll->probe->tree), poll->point->offset_ms);
        budget_borrow(&watch->budget, poll->now_ms,
                      (int64_t)programs->busy_members * GLANCE_US * COST_FACTOR);
    }
    enum urge urge = urge_of(watch, poll);
    if (urge == NO_LOOK || !can_afford(watch, urge, poll->now_ms))
        return urge == NO_LOOK;
    watch->forced_looks += urge == FORCED_LOOK && is_in_debt;
    int64_t rate =
        unexplained_us_of(watch, poll) / MAX(poll->point->offset_ms - watch->looked_ms, 1);
    size_t busy_members = programs->busy_members;
    int64_t began_us = clock_own_cpu_us();
    bool has_looked = look(watch, poll, true);
    /* A trickle that no busy process explains, such as many timers, is not worth another look. */
    bool is_trickle = programs->busy_members <= busy_members && rate <= MOST_BACKGROUND_US_PER_MS;
    watch->background_us_per_ms = is_trickle ? (uint8_t)MAX(rate, 0) : 0;
    budget_borrow(&watch->budget, poll->now_ms,
                  cost_of_look_us(poll, clock_own_cpu_us() - began_us) * COST_FACTOR);
    return has_looked;
}

static void note_figures(struct program_watch *watch, const struct part_poll *poll)
{
    watch->siblings.current_at_ms = poll->now_ms;
    if (poll->is_thorough || watch->looked_ms == watch->polled_ms)
        siblings_compare(&watch->siblings, &watch->programs, proc_tree_table(poll->probe->tree),
                         poll->now_ms, watch->polled_ms);
    history_add(&watch->history, &watch->programs, poll->point->offset_ms);
    watch->other_cpu_us = MAX(sample_get(&poll->point->sample, METRIC_CPU), 0);
    for (size_t i = 0; i < watch->programs.count; i++)
        watch->other_cpu_us -= watch->programs.items[i].cpu_us;
    watch->has_news = true;
}

bool program_watch_poll(struct program_watch *watch, const struct part_poll *poll)
{
    struct probe *probe = poll->probe;
    if (watch->is_impossible)
        return false;
    watch->peak_bytes = MAX(watch->peak_bytes, rss_of(&poll->point->sample));
    watch->polled_ms = poll->point->offset_ms;
    if (poll->is_first && !poll->counts_from_zero)
        watch->programs.counts_from_ms = poll->now_ms;
    int64_t earlier_peak_bytes = watch->looked_peak_bytes;
    bool is_current = false;
    /* Through /proc, each poll is a look already. Else `start` should not have to wait for one. */
    if (probe->wanted_from_proc & PROC_WANT_MEMORY)
        is_current = probe->tree && proc_tree_table(probe->tree)->scanned_at_ms >= poll->now_ms &&
                     look(watch, poll, false);
    else if (!poll->is_first)
        is_current = glance_or_look(watch, poll);
    watch->polled_bytes = rss_of(poll->raw);
    if (is_current)
        note_figures(watch, poll);
    bool is_due = (watch->victims.has_seen_a_kill && watch->victims.give_up_ms >= poll->now_ms) ||
                  poll->is_boundary || differs(watch->looked_peak_bytes, earlier_peak_bytes) ||
                  (poll->is_thorough && poll->has_changed && watch->has_news);
    watch->has_news &= !is_due;
    return is_due;
}

static void describe(const struct program_watch *watch, const struct program *program,
                     struct part *part)
{
    TEXT_COPY(part->name, program->name);
    part->started_offset_ms.integer = program->first_ms;
    part->wall_ms.integer = MAX(program->last_ms - program->first_ms, 0);
    part->cpu_time_ms.integer = program->cpu_us / 1000;
    part->processes.integer = program->most_processes;
    /* One that was seen only as it died had its memory no longer. */
    if (program->max_rss_bytes > 0) {
        part->max_rss_bytes.integer = program->max_rss_bytes;
        part->rss_at_peak_bytes.integer = program->rss_at_peak_bytes;
    }
    if (watch->victims.has_seen_a_kill && program->rss_at_oom_bytes > 0)
        part->rss_at_oom_bytes.integer = program->rss_at_oom_bytes;
    if (program->oom_kills)
        part->oom_kills.integer = program->oom_kills;
    if (program->probable_oom_kills)
        part->probable_oom_kills.integer = program->probable_oom_kills;
    siblings_describe(&watch->siblings, &watch->programs, part);
}

void program_watch_put(const struct program_watch *watch, struct parts_text *text)
{
    const struct programs *programs = &watch->programs;
    size_t limit_bytes = text->limit_bytes;
    struct part part;
    for (size_t i = 0; programs->count && i <= programs->count; i++) {
        part_clear(&part);
        part.kind = PART_PROGRAM;
        if (i == programs->count) {
            TEXT_COPY(part.name, PART_OTHER);
            part.cpu_time_ms.integer = MAX(watch->other_cpu_us, 0) / 1000;
            part.max_rss_bytes.integer = watch->other_max_bytes;
            parts_text_put(text, &part);
            break;
        }
        describe(watch, &programs->items[i], &part);
        if (!parts_text_put(text, &part))
            continue;
        /* Points leave room for the figures of the programs that follow. */
        text->limit_bytes = limit_bytes - (programs->count - i) * FIGURES_BYTES;
        history_put(&watch->history, &programs->items[i], text);
        text->limit_bytes = limit_bytes;
    }
}
