/* Gives what each poll saw to the current phase. The time before the first mark is in none. */
#include "monitor/phase_watch.h"

#include "monitor/blind_spot.h"
#include "monitor/inbox.h"
#include "proc/table.h"

enum {
    PHASES_TEXT_BYTES = 5 * 1024,
    /* About the most memory that a CPU can fill. */
    FILLED_BYTES_PER_US = 4096,
};

static void count_until(struct phase_watch *watch, int64_t offset_ms, struct part_use use)
{
    struct part_span span = {watch->counted_ms, MAX(offset_ms, watch->counted_ms)};
    watch->counted_ms = span.to_ms;
    watch->peak_bytes = MAX(watch->peak_bytes, use.max_rss_bytes);
    if (watch->name[0])
        part_tally_add(&watch->tally, watch->name, NAME_MAY_REPEAT, span, use);
}

static void begin(struct phase_watch *watch, const char *name, struct part_use use)
{
    watch->tally.kind = PART_PHASE;
    watch->tally.text_bytes = PHASES_TEXT_BYTES;
    TEXT_COPY(watch->name, name);
    watch->began_ms = watch->counted_ms;
    watch->peak_bytes = watch->written_peak_bytes = MAX(use.max_rss_bytes, 0);
    count_until(watch, watch->counted_ms, use);
}

void phase_watch_begin(struct phase_watch *watch, const char *name, int64_t rss_bytes)
{
    begin(watch, name, (struct part_use){UNKNOWN, rss_bytes, UNKNOWN});
}

void phase_watch_begin_late(struct phase_watch *watch, const char *name, int64_t offset_ms)
{
    const struct part_use unseen = {UNKNOWN, UNKNOWN, UNKNOWN, .is_partial = true};
    count_until(watch, offset_ms, unseen);
    /* A full queue has turned later marks away, so nothing says which phase this is. */
    begin(watch, ++watch->late_marks < INBOX_QUEUE_LENGTH ? name : PART_OTHER, unseen);
}

void phase_watch_raise(struct phase_watch *watch, int64_t from_ms, int64_t rss_bytes)
{
    if (from_ms >= watch->began_ms)
        count_until(watch, watch->counted_ms, (struct part_use){UNKNOWN, rss_bytes, UNKNOWN});
}

static bool is_through_proc(const struct part_poll *poll)
{
    return poll->probe->wanted_from_proc & PROC_WANT_MEMORY;
}

/* Through /proc, a poll that is over its budget repeats the last reading. */
static bool is_fresh(const struct part_poll *poll)
{
    struct proc_tree *tree = is_through_proc(poll) ? poll->probe->tree : NULL;
    return !tree || proc_tree_table(tree)->scanned_at_ms >= poll->now_ms;
}

/* /proc has no count of the job's page faults, so its CPU time has to tell. */
static int64_t unseen_growth_bytes(const struct phase_watch *watch, const struct part_poll *poll)
{
    if (!is_through_proc(poll))
        return faulted_bytes_between(poll->before, poll->raw);
    return MIN(MAX(poll->cpu_us - watch->seen_cpu_us, 0), HOUR_MS * 1000) * FILLED_BYTES_PER_US;
}

static struct part_use use_since_last_poll(const struct phase_watch *watch,
                                           const struct part_poll *poll)
{
    const struct sample *totals = &poll->point->sample;
    if (watch->late_marks)
        return (struct part_use){UNKNOWN, sample_get(poll->raw, METRIC_RSS), UNKNOWN};
    int64_t cpu_us = sample_get(totals, METRIC_CPU);
    struct part_use use = {
        is_known(cpu_us) && is_known(watch->cpu_us) ? cpu_us - watch->cpu_us : UNKNOWN,
        sample_get(totals, METRIC_RSS),
        sample_has(totals, METRIC_OOM_KILLS) ? poll->new_oom_kills : UNKNOWN,
    };
    if (poll->is_boundary || poll->is_last) {
        int64_t offset_ms = poll->point->offset_ms;
        use.is_partial = peak_may_be_unseen(
            offset_ms - watch->seen_ms, offset_ms - watch->began_ms,
            MAX(watch->peak_bytes, use.max_rss_bytes),
            add_known(sample_get(poll->before, METRIC_RSS), unseen_growth_bytes(watch, poll)));
    }
    return use;
}

bool phase_watch_poll(struct phase_watch *watch, const struct part_poll *poll)
{
    count_until(watch, poll->point->offset_ms,
                watch->name[0] ? use_since_last_poll(watch, poll) : NO_USE);
    watch->cpu_us = sample_get(&poll->point->sample, METRIC_CPU);
    if (is_fresh(poll)) {
        watch->seen_ms = poll->point->offset_ms;
        watch->seen_cpu_us = poll->cpu_us;
    }
    watch->late_marks = 0;
    watch->is_finished = poll->is_last;
    /* A scheduler may kill the monitor without warning. */
    bool has_grown =
        watch->peak_bytes - watch->written_peak_bytes > MAX(8 * MIB, watch->peak_bytes / 20);
    if (has_grown)
        watch->written_peak_bytes = watch->peak_bytes;
    return watch->name[0] && has_grown;
}

void phase_watch_put(const struct phase_watch *watch, enum job_scope scope, struct parts_text *text)
{
    part_tally_put(&watch->tally, scope, watch->is_finished ? "" : watch->name, text);
}

void phase_watch_close(struct phase_watch *watch)
{
    part_tally_free(&watch->tally);
}
