/* Says which program, step and phase a finding is about, from the job's parts. */
#include "analysis/findings/rules.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAMES_LISTED = 3,
    /* A kill is noticed at the poll after it, by which time a step may have ended. */
    NOTICE_MS = 2 * SECOND_MS,
    PROMPT_NOTICE_MS = 200,
};

static bool is_named_program(const struct part *part)
{
    return part->kind == PART_PROGRAM && strcmp(part->name, PART_OTHER) != 0;
}

static int64_t kills_of(const struct part *part)
{
    return MAX(add_known(part->oom_kills.integer, part->probable_oom_kills.integer), 0);
}

static bool is_victim(const struct part *part)
{
    return is_named_program(part) && kills_of(part) > 0;
}

/* Returns the first victim, or NULL if none is known. */
static const struct part *name_victims(const struct rule_input *input, struct finding *finding)
{
    const struct part_list *parts = input->parts;
    const struct part *named[NAMES_LISTED];
    size_t count = 0;
    int64_t explained = 0;
    bool is_inferred = false;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        size_t at = 0;
        while (at < count && strcmp(named[at]->name, part->name) != 0)
            at++;
        if (!is_victim(part) || at == NAMES_LISTED)
            continue;
        if (at == count)
            named[count++] = part;
        explained = add_known(explained, kills_of(part));
        is_inferred |= part->oom_kills.integer <= 0;
    }
    int64_t kills = input->job->totals[METRIC_OOM_KILLS];
    for (size_t i = 0; i < count; i++) {
        if (i == 0)
            EVIDENCE("%s%s", is_inferred ? ", probably " : ": ",
                     explained < kills ? "among them " : "");
        EVIDENCE("%s%.40s", i == 0 ? "" : i + 1 < count ? ", " : " and ", named[i]->name);
    }
    return count ? named[0] : NULL;
}

static bool ran_at(const struct part *part, int64_t at_ms, int64_t notice_ms)
{
    for (size_t i = 0; i < part_span_count(part); i++) {
        struct part_span span = part_span_at(part, i);
        if (span.from_ms <= at_ms && at_ms - notice_ms <= span.to_ms)
            return true;
    }
    return false;
}

/* The one that counted a kill. If several did, the one that ran at the first. NULL if in doubt. */
static const struct part *part_with_kill(const struct rule_input *input, enum part_kind kind)
{
    const struct part *any = NULL, *timely = NULL;
    bool has_others = false;
    for (size_t i = 0; i < input->parts->count; i++) {
        const struct part *part = &input->parts->items[i];
        if (part->kind != kind || part->oom_kills.integer <= 0)
            continue;
        has_others |= any && strcmp(any->name, part->name) != 0;
        any = part;
        /* One that began later lies inside the other, as a step does in the batch script. */
        if (ran_at(part, input->job->first_oom_offset_ms, NOTICE_MS) &&
            (!timely || part->started_offset_ms.integer > timely->started_offset_ms.integer))
            timely = part;
    }
    const struct part *found = has_others ? timely : any;
    return found && strcmp(found->name, PART_OTHER) != 0 ? found : NULL;
}

/* A `jobmon run` without a cgroup of its own counts no kills. NULL unless just one of those ran. */
static const struct part *uncounted_step_at(const struct part_list *parts, int64_t at_ms)
{
    const struct part *found = NULL;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (part->kind != PART_STEP || is_known(part->oom_kills.integer) ||
            !ran_at(part, at_ms, PROMPT_NOTICE_MS))
            continue;
        if (found || strcmp(part->name, PART_OTHER) == 0)
            return NULL;
        found = part;
    }
    return found;
}

static void name_moment(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    const struct part *step = part_with_kill(input, PART_STEP);
    const struct part *phase = part_with_kill(input, PART_PHASE);
    bool has_time = is_known(job->first_oom_offset_ms);
    if (!has_time && !step && !phase)
        return;
    EVIDENCE(job->totals[METRIC_OOM_KILLS] > 1 && has_time ? " The first kill was" : " That was");
    if (has_time)
        EVIDENCE(" %s after its start%s", format_duration(job->first_oom_offset_ms).text,
                 step || phase ? "," : "");
    if (step)
        EVIDENCE(" in step %.40s", step->name);
    if (phase)
        EVIDENCE(" %s phase %.40s", step ? "and" : "in", phase->name);
    step = has_time ? uncounted_step_at(input->parts, job->first_oom_offset_ms) : NULL;
    if (step)
        EVIDENCE(", while step %.40s ran", step->name);
    EVIDENCE(".");
}

/* The next program after `above` by what it held before the kill, on one host. */
static const struct part *next_holder(const struct part_list *parts, const char *host,
                                      const struct part *above)
{
    const struct part *next = NULL;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        int64_t bytes = part->rss_at_oom_bytes.integer;
        int order = above ? compare_numbers(bytes, above->rss_at_oom_bytes.integer) : -1;
        if (is_named_program(part) && (!host || strcmp(part->host, host) == 0) && bytes >= MIB &&
            (order < 0 || (order == 0 && part > above)) &&
            (!next || bytes > next->rss_at_oom_bytes.integer))
            next = part;
    }
    return next;
}

static void name_holders(const struct rule_input *input, const struct part *victim,
                         struct finding *finding)
{
    const struct part *largest = next_holder(input->parts, victim ? victim->host : NULL, NULL);
    if (!largest)
        return;
    EVIDENCE(" When last seen before that, %.40s held %s", largest->name,
             format_bytes(largest->rss_at_oom_bytes.integer).text);
    const struct part *part = largest;
    for (size_t count = 1; count < NAMES_LISTED; count++) {
        part = next_holder(input->parts, largest->host, part);
        if (!part || part->rss_at_oom_bytes.integer < largest->rss_at_oom_bytes.integer / 20)
            break;
        EVIDENCE(", %.40s %s", part->name, format_bytes(part->rss_at_oom_bytes.integer).text);
    }
    if (input->job->nodes_seen > 1)
        EVIDENCE(", on %.64s", largest->host);
    EVIDENCE(".");
}

void explain_oom_kills(const struct rule_input *input, struct finding *finding)
{
    int64_t kills = input->job->totals[METRIC_OOM_KILLS];
    const struct part *victim = NULL;
    if (kills > 0) {
        EVIDENCE("The kernel killed %" PRId64 " of its processes for lack of memory", kills);
        victim = name_victims(input, finding);
        EVIDENCE(".");
    } else {
        EVIDENCE("It was killed for lack of memory.");
    }
    name_moment(input, finding);
    name_holders(input, victim, finding);
}

/* At the last point up to `at_ms`, or UNKNOWN. */
static int64_t rss_at(const struct series *series, int64_t at_ms)
{
    int64_t bytes = UNKNOWN;
    for (size_t i = 0; i < series->count && series->points[i].offset_ms <= at_ms; i++)
        bytes = sample_get(&series->points[i].sample, METRIC_RSS);
    return bytes;
}

/* A program may have ended by `to_ms`, while the job's point there still has its peak. */
static int64_t highest_rss_between(const struct series *series, int64_t from_ms, int64_t to_ms)
{
    int64_t bytes = UNKNOWN;
    for (size_t i = 0; i < series->count && series->points[i].offset_ms <= to_ms; i++) {
        if (series->points[i].offset_ms > from_ms)
            bytes = MAX(bytes, sample_get(&series->points[i].sample, METRIC_RSS));
    }
    return bytes;
}

void name_growing_program(const struct part_list *parts, int64_t from_ms, int64_t to_ms,
                          int64_t rise_bytes, struct finding *finding)
{
    const struct part *found = NULL;
    int64_t middle_ms = to_ms - (to_ms - from_ms) / 3;
    int64_t found_from_bytes = 0, found_to_bytes = 0;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        int64_t from_bytes = rss_at(&part->series, from_ms);
        int64_t to_bytes = highest_rss_between(&part->series, middle_ms, to_ms);
        if (!is_known(from_bytes) && part->series.count)
            from_bytes = sample_get(&part->series.points[0].sample, METRIC_RSS);
        /* One that came late and large is a step up, and not what grows. */
        int64_t middle_bytes = rss_at(&part->series, middle_ms);
        if (is_named_program(part) && from_bytes >= 0 && middle_bytes > from_bytes &&
            to_bytes > middle_bytes && to_bytes - from_bytes > found_to_bytes - found_from_bytes) {
            found = part;
            found_from_bytes = from_bytes;
            found_to_bytes = to_bytes;
        }
    }
    if (found && found_to_bytes - found_from_bytes > rise_bytes / 2)
        EVIDENCE(" Most of that was %.40s, which had reached %s when last seen.", found->name,
                 format_bytes(found_to_bytes).text);
}
