/*
 * A step's cgroup goes when the step ends, and its last figures go with it. But the job's counters
 * keep them. So what the job used and no living step did is the ended step's, provided that no
 * other step can have used it.
 */
#include "monitor/step_watch.h"

#include <sys/stat.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/directory.h"
#include "cgroup/events.h"
#include "monitor/blind_spot.h"

enum {
    STEPS_TEXT_BYTES = 4 * 1024,
    MAX_LIVE_STEPS = 64,
    /* Work is counted at these, whatever it took, so that a slow moment costs no figures. */
    POLL_CPU_US = 200,
    STEP_CPU_US = 80,
    /* The counters are read one after the other, while the steps run on. */
    CPU_NOISE_US = 20000,
    CPU_NOISE_DIVISOR = 100,
};

/* What one look at the steps has found. */
struct look {
    const struct part_poll *poll;
    struct step_reading reading;
    int64_t offset_ms;
    int64_t job_cpu_us, job_kills; /* just before the steps were read */
    int64_t new_count, highest_number;
    size_t ended_count;
    bool leaves_some_out;
    bool has_seen_all; /* every step that ran since the last look is in the list */
};

/* Where the steps are listed. The sum of CPU times has to be exact, so its hierarchy comes first.
 */
static struct cgroup_dir job_dir(const struct target *target)
{
    const struct cgroup_dir *dirs = target->cgroups.dirs;
    return dirs[dirs[CONTROLLER_CPUACCT].version ? CONTROLLER_CPUACCT : CONTROLLER_MEMORY];
}

static void begin(struct step_watch *watch, const struct target *target)
{
    watch->ended = (struct part_tally){PART_STEP, STEPS_TEXT_BYTES};
    watch->unseen = NO_USE;
    watch->highest_number = -1;
    watch->job_high_bytes = UNKNOWN;
    if (target->cgroups_are_fresh && job_dir(target).version && !target->job.step[0])
        watch->scheme = step_scheme_of(target->job.scheduler);
    if (watch->scheme)
        cgroup_notices_open(&watch->notices, job_dir(target).fd);
}

void step_watch_close(struct step_watch *watch)
{
    if (watch->scheme)
        cgroup_notices_close(&watch->notices);
    part_tally_free(&watch->ended);
    free(watch->live);
}

int step_watch_notice_fd(const struct step_watch *watch, int64_t now_ms, int64_t *from_ms)
{
    bool is_allowed = budget_allows(&watch->notice_budget, now_ms);
    *from_ms = is_allowed ? INT64_MAX : budget_allows_from_ms(&watch->notice_budget);
    return watch->scheme && is_allowed ? watch->notices.signal_fd : -1;
}

static int64_t look_cpu_us(const struct step_watch *watch)
{
    return STEP_CPU_US * (int64_t)watch->count;
}

void step_watch_take_notice(struct step_watch *watch, int64_t now_ms)
{
    watch->changes |= cgroup_notices_take(&watch->notices);
    budget_spend(&watch->notice_budget, now_ms, POLL_CPU_US + look_cpu_us(watch));
}

/* A cgroup's directory is last changed as its step is set up. */
static int64_t start_of(const struct step_watch *watch, const struct look *look, const char *dir)
{
    struct stat status;
    if (fstatat(job_dir(look->reading.target).fd, dir, &status, 0) < 0)
        return look->offset_ms;
    int64_t age_ms =
        clock_realtime_ms() - status.st_mtim.tv_sec * SECOND_MS - status.st_mtim.tv_nsec / 1000000;
    return MAX(look->offset_ms - MAX(age_ms, 0), watch->looked_ms);
}

static struct live_step *find_or_add(struct step_watch *watch, struct look *look, const char *dir)
{
    const char *name;
    enum step_role role = step_of_dir(watch->scheme, dir, &name);
    if (role == STEP_NONE)
        return NULL;
    for (size_t i = 0; i < watch->count; i++) {
        if (strcmp(watch->live[i].name, name) == 0)
            return &watch->live[i];
    }
    if (watch->count == MAX_LIVE_STEPS || strlen(name) >= sizeof watch->live->name ||
        ARRAY_RESERVE(watch->live, watch->capacity, watch->count + 1) < 0) {
        look->leaves_some_out = true;
        return NULL;
    }
    struct live_step *step = &watch->live[watch->count++];
    bool began_with_job = role != STEP_WORK && look->poll->is_first;
    *step = (struct live_step){"", role, began_with_job ? 0 : start_of(watch, look, dir), NO_USE};
    TEXT_COPY(step->name, name);
    int64_t number;
    if (role == STEP_WORK && parse_count(span_of(name), &number) == 0)
        look->highest_number = MAX(look->highest_number, number);
    look->new_count++;
    if (role == STEP_WORK)
        watch->began_ms = look->poll->now_ms;
    return step;
}

static int read_steps(struct step_watch *watch, struct look *look)
{
    char buffer[512];
    struct directory directory = {job_dir(look->reading.target).fd, buffer, sizeof buffer};
    if (lseek(directory.fd, 0, SEEK_SET) < 0)
        return error_result(errno);
    for (size_t i = 0; i < watch->count; i++)
        watch->live[i].is_listed = false;
    for (struct directory_entry entry; directory_next(&directory, &entry);) {
        struct live_step *step = find_or_add(watch, look, entry.name);
        if (!step)
            continue;
        /* One that cannot be read has ended only if it is gone. */
        step->is_listed = live_step_read(step, entry.name, &look->reading) ||
                          faccessat(directory.fd, entry.name, F_OK, 0) == 0;
    }
    for (size_t i = 0; i < watch->count; i++)
        look->ended_count += !watch->live[i].is_listed;
    return directory.result;
}

/* Notices are not counted. But steps are numbered in turn, so a gap shows one that was missed. */
static bool has_seen_all(const struct step_watch *watch, const struct look *look, unsigned changes)
{
    if (look->leaves_some_out || look->poll->is_first)
        return false;
    if (!(changes & CGROUP_MADE) || (!(changes & CGROUP_REMOVED) && !look->ended_count))
        return true;
    return look->new_count && look->highest_number - watch->highest_number == look->new_count;
}

static void note_unseen(struct step_watch *watch, const struct look *look)
{
    if (!watch->unseen.is_partial)
        watch->unseen_span.from_ms = watch->looked_ms;
    watch->unseen_span.to_ms = look->offset_ms;
    watch->unseen.is_partial = true;
}

static void settle_cpu_time(struct step_watch *watch, const struct look *look)
{
    if (!is_known(look->job_cpu_us) || (look->has_seen_all && !look->ended_count))
        return;
    int64_t steps_us = watch->ended_cpu_us;
    for (size_t i = 0; i < watch->count; i++)
        steps_us = add_known(steps_us, watch->live[i].use.cpu_us);
    /* This falls when a step that was left out joins the list. */
    int64_t unseen_us = MAX(look->job_cpu_us - steps_us, 0);
    int64_t new_us = MAX(unseen_us - MAX(watch->unseen.cpu_us, 0), 0);
    bool is_one_steps = look->has_seen_all && look->ended_count == 1;
    for (size_t i = 0; i < watch->count; i++) {
        struct part_use *use = &watch->live[i].use;
        if (!watch->live[i].is_listed && is_one_steps)
            use->cpu_us = add_known(use->cpu_us, new_us);
        else if (!watch->live[i].is_listed)
            use->is_partial |= new_us > MAX(CPU_NOISE_US, use->cpu_us / CPU_NOISE_DIVISOR);
    }
    if (is_one_steps)
        return;
    watch->unseen.cpu_us = unseen_us;
    if (new_us && unseen_us > CPU_NOISE_US)
        note_unseen(watch, look);
}

/* A kill that no step's own counter showed is that of the only step that can have had it. */
static void settle_kills(struct step_watch *watch, const struct look *look)
{
    const struct target *target = look->reading.target;
    int64_t kills = look->job_kills - watch->ended_kills;
    bool counters_fall = target->cgroups.dirs[CONTROLLER_MEMORY].version == 1;
    struct live_step *suspect = NULL;
    size_t suspects = 0;
    for (size_t i = 0; i < watch->count; i++) {
        struct live_step *step = &watch->live[i];
        kills -= MAX(step->use.oom_kills, 0);
        if (!step->is_listed || (counters_fall && step->role == STEP_WORK)) {
            suspect = step;
            suspects++;
        }
    }
    if (kills <= 0 || (!suspects && look->has_seen_all && !counters_fall))
        return;
    if (suspects == 1 && look->has_seen_all) {
        suspect->use.oom_kills = add_known(suspect->use.oom_kills, kills);
        return;
    }
    watch->ended_kills += kills;
    watch->unseen.oom_kills = add_known(watch->unseen.oom_kills, kills);
    note_unseen(watch, look);
    for (size_t i = 0; i < watch->count; i++) {
        if (!watch->live[i].is_listed && watch->live[i].use.oom_kills == 0)
            watch->live[i].use.oom_kills = UNKNOWN;
    }
}

/* At the job's highest since the last look, a step held at least what the others cannot have. */
static void settle_memory(struct step_watch *watch, const struct look *look)
{
    const struct sample *job = look->poll->raw;
    const struct sample before = memory_reading_sample(&watch->job_memory);
    int64_t held_bytes = 0, possible_bytes = 0, faulted_bytes = 0;
    for (size_t i = 0; i < watch->count; i++) {
        const struct live_step *step = &watch->live[i];
        if (!step->is_listed)
            continue;
        held_bytes = add_known(held_bytes, step->rss_bytes);
        possible_bytes = add_known(possible_bytes, step->possible_bytes);
        faulted_bytes = add_known(faulted_bytes, step->faulted_bytes);
    }
    int64_t stepless_bytes = MAX(MAX(sample_get(job, METRIC_RSS), 0) - held_bytes, 0);
    int64_t high_bytes = MAX(MAX(watch->job_high_bytes, 0) - watch->stepless_bytes, 0);
    for (size_t i = 0; i < watch->count; i++) {
        struct live_step *step = &watch->live[i];
        int64_t others_bytes = possible_bytes - (step->is_listed ? step->possible_bytes : 0);
        if (look->has_seen_all && look->ended_count == !step->is_listed)
            live_step_raise(step, high_bytes - others_bytes);
        if (step->is_listed)
            continue;
        int64_t new_bytes = MAX(faulted_bytes_between(&before, job) - faulted_bytes, 0);
        step->use.is_partial |= peak_may_be_unseen(
            look->offset_ms - watch->seen_ms, look->offset_ms - step->started_ms,
            MAX(step->use.max_rss_bytes, 0), add_known(step->rss_bytes, new_bytes));
    }
    watch->stepless_bytes = stepless_bytes;
}

/* The scheduler's own process lives in a spare step, and wakes now and then. */
static bool is_worth_showing(const struct live_step *step, int64_t wall_ms)
{
    return step->role != STEP_SPARE || step->use.max_rss_bytes > 16 * MIB ||
           step->use.cpu_us / 1000 > SECOND_MS + wall_ms / 100 || step->use.oom_kills > 0;
}

static void add_to_tally(struct part_tally *tally, const struct live_step *step, int64_t end_ms)
{
    if (is_worth_showing(step, end_ms - step->started_ms))
        part_tally_add(tally, step->name, NAME_IS_UNIQUE,
                       (struct part_span){step->started_ms, MAX(end_ms, step->started_ms)},
                       step->use);
}

static void retire_ended(struct step_watch *watch, const struct look *look)
{
    size_t kept = 0;
    for (size_t i = 0; i < watch->count; i++) {
        struct live_step *step = &watch->live[i];
        if (step->is_listed) {
            watch->live[kept++] = *step;
            continue;
        }
        watch->ended_cpu_us = add_known(watch->ended_cpu_us, step->use.cpu_us);
        watch->ended_kills = add_known(watch->ended_kills, step->use.oom_kills);
        add_to_tally(&watch->ended, step, look->offset_ms);
    }
    watch->count = kept;
}

static int64_t kills_in_steps(const struct step_watch *watch)
{
    int64_t kills = watch->ended_kills;
    for (size_t i = 0; i < watch->count; i++)
        kills = add_known(kills, watch->live[i].use.oom_kills);
    return kills;
}

/* True if a step has begun or ended. */
static bool look_at_steps(struct step_watch *watch, const struct part_poll *poll)
{
    const struct target *target = poll->probe->target;
    const struct cgroup_dir *dirs = target->cgroups.dirs;
    watch->changes |= cgroup_notices_take(&watch->notices);
    /* The poll may have been a cheap one, from before the step ended. */
    int64_t kills = watch->changes & CGROUP_REMOVED ? cgroup_oom_kills(dirs[CONTROLLER_MEMORY]) : 0;
    kills = MAX(MAX(kills, target->job.totals[METRIC_OOM_KILLS]), 0);
    struct look look = {
        poll,
        {target, poll->raw, kills > kills_in_steps(watch), poll->probe->helpers},
        poll->point->offset_ms,
        cgroup_read_metric(dirs[CONTROLLER_CPUACCT], METRIC_CPU),
        kills,
        .highest_number = watch->highest_number,
    };
    if (is_known(look.job_cpu_us))
        look.job_cpu_us -= helper_uses_sum(poll->probe->helpers, NULL, METRIC_CPU);
    if (read_steps(watch, &look) < 0)
        return false;
    look.has_seen_all =
        has_seen_all(watch, &look, watch->changes | cgroup_notices_peek(&watch->notices));
    settle_cpu_time(watch, &look);
    settle_kills(watch, &look);
    settle_memory(watch, &look);
    retire_ended(watch, &look);
    watch->changes = 0;
    watch->highest_number = look.highest_number;
    watch->looked_ms = look.offset_ms;
    watch->job_memory = memory_reading_of(poll->raw);
    watch->job_cpu_us = sample_get(poll->raw, METRIC_CPU);
    watch->job_high_bytes = UNKNOWN;
    return look.ended_count || watch->began_ms == poll->now_ms;
}

static size_t count_work_steps(const struct step_watch *watch)
{
    size_t count = 0;
    for (size_t i = 0; i < watch->count; i++)
        count += watch->live[i].role == STEP_WORK;
    return count;
}

/* While only the script runs, the job's own polls tell its memory. Two steps can trade theirs. */
static bool memory_may_have_moved(const struct step_watch *watch, const struct part_poll *poll)
{
    size_t work_steps = count_work_steps(watch);
    if (!work_steps)
        return false;
    const struct sample before = memory_reading_sample(&watch->job_memory);
    return sample_distance(&before, poll->raw, METRIC_RSS) >= MIB ||
           watch->job_high_bytes > add_known(sample_get(poll->raw, METRIC_RSS), MIB) ||
           faulted_bytes_between(&before, poll->raw) >= 8 * MIB;
}

bool step_watch_poll(struct step_watch *watch, const struct part_poll *poll)
{
    if (poll->is_first)
        begin(watch, poll->probe->target);
    if (!watch->scheme)
        return false;
    watch->job_high_bytes =
        MAX(watch->job_high_bytes, sample_get(&poll->point->sample, METRIC_RSS));
    bool has_moved = memory_may_have_moved(watch, poll);
    bool has_run = sample_get(poll->raw, METRIC_CPU) != watch->job_cpu_us;
    bool must_look = poll->is_first || poll->is_last || poll->new_oom_kills || watch->changes;
    bool may_look = !must_look &&
                    (has_moved || (has_run && poll->is_thorough && !poll->is_boundary)) &&
                    budget_allows(&watch->routine_budget, poll->now_ms);
    if (may_look)
        budget_spend(&watch->routine_budget, poll->now_ms, look_cpu_us(watch));
    bool has_changed = (must_look || may_look) && look_at_steps(watch, poll);
    watch->polled_ms = poll->point->offset_ms;
    if (must_look || may_look || !has_moved)
        watch->seen_ms = watch->polled_ms;
    watch->is_finished = poll->is_last;
    return has_changed;
}

void step_watch_add_run(struct step_watch *watch, const struct inbox_message *run,
                        struct part_span span)
{
    char name[PART_NAME_SIZE + 4];
    bool is_taken = watch->scheme && step_name_is_taken(watch->scheme, run->name);
    TEXT_FORMAT(name, "%s%s", is_taken ? "run " : "", run->name);
    part_tally_add(&watch->ended, name, NAME_MAY_REPEAT, span, inbox_message_use(run));
}

void step_watch_put(const struct step_watch *watch, struct parts_text *text)
{
    struct part_tally all;
    if (part_tally_copy(&all, &watch->ended) == 0) {
        if (watch->unseen.is_partial)
            part_tally_add(&all, PART_OTHER, NAME_MAY_REPEAT, watch->unseen_span, watch->unseen);
        for (size_t i = 0; i < watch->count; i++) {
            struct live_step step = watch->live[i];
            step.use.is_partial |= !watch->is_finished;
            add_to_tally(&all, &step, watch->polled_ms);
        }
        part_tally_put(&all, SCOPE_JOB, "", text);
    }
    part_tally_free(&all);
}
