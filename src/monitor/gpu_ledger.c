/* A sum over GPUs is unknown if any of them is, since a smaller number would pass for the whole. */
#include "monitor/gpu_ledger.h"

#include "monitor/coverage.h"

enum {
    /* A round is late once this much more than the interval has passed. */
    GRACE_MS = 5000,
    SETTLING_MS = 20000,
    SPINNING_PERCENT = 90,
    /* Of text, with room to spare. */
    FIGURES_BYTES = 520,
    POINT_BYTES = 40,
};

#define FIGURE(member) offsetof(struct gpu_reading, member)

static int64_t growth(int64_t before, int64_t after)
{
    return is_known(before) && is_known(after) ? MAX(after - before, 0) : UNKNOWN;
}

static int64_t in_thousands(int64_t value)
{
    return is_known(value) ? value / 1000 : UNKNOWN;
}

static struct gpu_point merge_points(const struct gpu_point *points, size_t count)
{
    struct gpu_point merged = points[count - 1];
    for (size_t i = 0; i < count; i++)
        merged.memory_bytes = MAX(merged.memory_bytes, points[i].memory_bytes);
    return merged;
}

static void add_point(struct ledger_entry *gpu, const struct gpu_reading *reading)
{
    struct gpu_point *points = gpu->points;
    size_t count = gpu->point_count;
    struct gpu_point point = {reading->at_ms,
                              MAX(reading->recent_max_memory_bytes, reading->memory_bytes),
                              reading->busy_ms, reading->energy_mj};
    if (count >= 2 && points[count - 1].at_ms - points[count - 2].at_ms < gpu->step_ms) {
        points[count - 1] = merge_points((struct gpu_point[]){points[count - 1], point}, 2);
        return;
    }
    if (count == GPU_HISTORY_POINTS) {
        count /= 2;
        for (size_t i = 0; i < count; i++)
            points[i] = merge_points(&points[2 * i], 2);
        gpu->step_ms = (points[count - 1].at_ms - points[0].at_ms) / (int64_t)count;
    }
    points[count] = point;
    gpu->point_count = count + 1;
}

static void note_rates(struct ledger_entry *gpu, const struct gpu_reading *reading)
{
    const struct gpu_reading *before = &gpu->latest;
    int64_t span_ms = gpu->point_count ? reading->at_ms - before->at_ms : 0;
    int64_t busy_ms = growth(before->busy_ms, reading->busy_ms);
    bool is_known_span = span_ms > 0 && is_known(busy_ms);
    if (is_known_span && busy_ms > 0)
        gpu->busy_at_ms = reading->at_ms;
    gpu->is_spinning = is_known_span && growth(before->spinning_ms, reading->spinning_ms) >
                                            span_ms * SPINNING_PERCENT / 100;
}

void gpu_ledger_add(struct gpu_ledger *ledger, const struct gpu_reading *reading)
{
    struct ledger_entry *gpu = &ledger->gpus[reading->index];
    struct gpu_reading *latest = &gpu->latest;
    bool is_lost = reading->flags & GPU_IS_LOST;
    ledger->count = MAX(ledger->count, reading->count);
    if (reading->index + 1 == reading->count) {
        ledger->has_new_round = true;
        ledger->round_ms = reading->at_ms;
    }
    ledger->has_changed |= is_lost != gpu->is_lost || reading->xid_count != latest->xid_count;
    gpu->is_lost = is_lost;
    if (is_lost && gpu->point_count) {
        latest->xid_count = reading->xid_count;
        latest->xid = reading->xid;
        return;
    }
    ledger->has_changed |= reading->busy_ms != latest->busy_ms ||
                           reading->memory_bytes != latest->memory_bytes ||
                           reading->max_memory_bytes != latest->max_memory_bytes;
    /* `top` reads the end of the series, which must show that the GPU has fallen idle. */
    ledger->has_changed |= gpu->busy_at_ms && latest->at_ms - gpu->busy_at_ms < SETTLING_MS;
    ledger->recent_max_bytes = MAX(ledger->recent_max_bytes, reading->recent_max_memory_bytes);
    note_rates(gpu, reading);
    add_point(gpu, reading);
    *latest = *reading;
}

static int64_t figure_of(const struct ledger_entry *gpu, size_t figure)
{
    const int64_t *value = (const int64_t *)((const char *)&gpu->latest + figure);
    return gpu->point_count && !gpu->is_lost ? *value : UNKNOWN;
}

static int64_t fold(const struct gpu_ledger *ledger, size_t figure, enum metric_fold how)
{
    int64_t result = UNKNOWN;
    for (size_t i = 0; i < ledger->count; i++) {
        const struct ledger_entry *gpu = &ledger->gpus[i];
        int64_t value = figure_of(gpu, figure);
        if (!is_known(value))
            return UNKNOWN;
        result = how == FOLD_PEAK ? MAX(result, value) : add_known(result, value);
    }
    return result;
}

/*
 * Rounds reach the polls after varying delays. So that this makes no peaks, a total rises between
 * two polls no faster than it did between their rounds. What is held back fills the next dip.
 */
static int64_t pace(struct paced_total *total, int64_t read, int64_t read_ms, int64_t now_ms)
{
    if (!is_known(read))
        return UNKNOWN;
    double most = (double)read;
    if (total->read_ms) {
        double rate = (double)(read - total->read) / (double)MAX(read_ms - total->read_ms, 1);
        most = (double)total->shown + MAX(rate * (double)(now_ms - total->shown_ms), 0);
    }
    *total =
        (struct paced_total){read, read_ms, most < (double)read ? (int64_t)most : read, now_ms};
    return total->shown;
}

bool gpu_ledger_sample(struct gpu_ledger *ledger, int64_t now_ms, struct sample *sample)
{
    if (!ledger->has_new_round)
        return false;
    int64_t memory_bytes = fold(ledger, FIGURE(memory_bytes), FOLD_PEAK);
    int64_t busy_ms = fold(ledger, FIGURE(busy_ms), FOLD_TOTAL);
    int64_t energy_mj = fold(ledger, FIGURE(energy_mj), FOLD_TOTAL);
    if (is_known(memory_bytes))
        sample_set(sample, METRIC_GPU_MEMORY, MAX(memory_bytes, ledger->recent_max_bytes));
    busy_ms = pace(&ledger->busy_ms, busy_ms, ledger->round_ms, now_ms);
    if (is_known(busy_ms))
        sample_set(sample, METRIC_GPU_BUSY, MIN(busy_ms, INT64_MAX / 1000) * 1000);
    sample_set(sample, METRIC_GPU_ENERGY,
               pace(&ledger->energy_mj, energy_mj, ledger->round_ms, now_ms));
    bool has_changed = ledger->has_changed;
    ledger->has_new_round = ledger->has_changed = false;
    ledger->recent_max_bytes = 0;
    return has_changed;
}

static int64_t silent_ms(const struct ledger_entry *gpu, struct gpu_moment moment)
{
    return MAX(moment.origin_ms + moment.wall_ms - gpu->latest.at_ms, 0);
}

static bool is_current(const struct gpu_ledger *ledger, const struct ledger_entry *gpu,
                       struct gpu_moment moment)
{
    return moment.helper_runs && gpu->point_count && !gpu->is_lost &&
           silent_ms(gpu, moment) <= ledger->interval_ms + GRACE_MS;
}

bool gpu_ledger_is_current(const struct gpu_ledger *ledger, struct gpu_moment moment)
{
    for (size_t i = 0; i < ledger->count; i++) {
        if (is_current(ledger, &ledger->gpus[i], moment))
            return true;
    }
    return false;
}

static bool covers_job(const struct gpu_ledger *ledger, const struct ledger_entry *gpu,
                       struct gpu_moment moment)
{
    return gpu->point_count && !gpu->is_lost &&
           readings_cover_job(gpu->latest.at_ms - gpu->latest.started_ms,
                              is_current(ledger, gpu, moment) ? silent_ms(gpu, moment) : 0,
                              moment.wall_ms);
}

void gpu_ledger_apply(const struct gpu_ledger *ledger, struct gpu_moment moment, struct job *job)
{
    int64_t count = (int64_t)ledger->count;
    if (!count)
        return;
    bool is_whole = count >= job->gpus;
    const struct gpu_reading *fullest = &ledger->gpus[0].latest;
    for (size_t i = 0; i < ledger->count; i++) {
        const struct ledger_entry *gpu = &ledger->gpus[i];
        is_whole &= covers_job(ledger, gpu, moment);
        if (gpu->point_count && gpu->latest.max_memory_bytes > fullest->max_memory_bytes)
            fullest = &gpu->latest;
    }
    int64_t busy_ms = is_whole ? fold(ledger, FIGURE(busy_ms), FOLD_TOTAL) : UNKNOWN;
    job->gpus = MAX(job->gpus, count);
    TEXT_COPY(job->gpu_model, ledger->gpus[0].latest.model);
    job->gpu_memory_limit_bytes = fullest->protocol ? fullest->memory_limit_bytes : UNKNOWN;
    /* The last round comes a moment after the job's end. */
    job->totals[METRIC_GPU_BUSY] = MIN(busy_ms, moment.wall_ms * count);
    job->totals[METRIC_GPU_MEMORY] =
        is_whole ? fold(ledger, FIGURE(max_memory_bytes), FOLD_PEAK) : UNKNOWN;
    job->totals[METRIC_GPU_ENERGY] =
        is_whole ? in_thousands(fold(ledger, FIGURE(energy_mj), FOLD_TOTAL)) : UNKNOWN;
}

struct gpu_signs gpu_ledger_signs(const struct gpu_ledger *ledger, struct gpu_moment moment)
{
    struct gpu_signs signs = {.all_spin = ledger->count > 0};
    for (size_t i = 0; i < ledger->count; i++) {
        const struct ledger_entry *gpu = &ledger->gpus[i];
        bool spins = gpu->is_spinning && is_current(ledger, gpu, moment);
        signs.work_ms =
            add_known(signs.work_ms, MAX(gpu->latest.busy_ms, 0) - MAX(gpu->latest.spinning_ms, 0));
        signs.some_spin |= spins;
        signs.all_spin &= spins;
    }
    return signs;
}

static void describe(const struct gpu_reading *reading, struct gpu_moment moment, struct part *part)
{
    const int64_t *by_ms = reading->throttled_by_ms;
    int64_t slowed_ms = add_known(by_ms[GPU_THROTTLE_HEAT], by_ms[GPU_THROTTLE_HARDWARE]);
    part->kind = PART_GPU;
    TEXT_COPY(part->name, reading->uuid);
    TEXT_COPY(part->gpu_model, reading->model);
    part->started_offset_ms.integer = MAX(reading->started_ms - moment.origin_ms, 0);
    part->wall_ms.integer = MAX(reading->at_ms - reading->started_ms, 0);
    part->max_gpu_memory_bytes.integer = reading->max_memory_bytes;
    part->gpu_memory_limit_bytes.integer = reading->memory_limit_bytes;
    part->gpu_energy_j.integer = in_thousands(reading->energy_mj);
    part->gpu_busy_ms.integer = reading->busy_ms;
    part->gpu_power_limit_w.integer = in_thousands(reading->power_limit_mw);
    part->gpu_capped_ms.integer = by_ms[GPU_THROTTLE_POWER_CAP];
    /* The hardware's slowdown is often for heat, and that time counts once. */
    part->gpu_throttled_ms.integer = MIN(slowed_ms, reading->throttled_ms);
    part->gpu_hot_ms.integer = by_ms[GPU_THROTTLE_HEAT];
    part->gpu_spinning_ms.integer = reading->spinning_ms;
    part->gpu_errors.integer = reading->xid_count;
    part->gpu_xid.integer = reading->xid;
    part->gpu_is_shared.integer = (reading->flags & GPU_IS_SHARED) != 0;
    part->gpu_is_slice.integer = (reading->flags & GPU_IS_SLICE) != 0;
}

/* Puts all of the GPU's history in at most `most_points`, or none of it. */
static void put_points(const struct ledger_entry *gpu, int64_t origin_ms, size_t most_points,
                       struct parts_text *text)
{
    char *first_point = text->at;
    size_t stride = (gpu->point_count + most_points - 1) / most_points;
    for (size_t i = 0; i < gpu->point_count; i += stride) {
        struct gpu_point point = merge_points(&gpu->points[i], MIN(stride, gpu->point_count - i));
        if (!parts_text_put_gpu_point(text, MAX(point.at_ms - origin_ms, 0), point.memory_bytes,
                                      point.busy_ms, point.energy_mj)) {
            text->at = first_point;
            return;
        }
    }
}

void gpu_ledger_put(const struct gpu_ledger *ledger, struct gpu_moment moment, size_t room_bytes,
                    struct parts_text *text)
{
    size_t limit_bytes = text->limit_bytes;
    size_t end_bytes = MIN((size_t)(text->at - text->start) + room_bytes, limit_bytes);
    size_t share_bytes = room_bytes / MAX(ledger->count, 1);
    size_t most_points = (share_bytes - MIN(share_bytes, FIGURES_BYTES)) / POINT_BYTES;
    text->limit_bytes = end_bytes;
    for (size_t i = 0; i < ledger->count; i++) {
        const struct ledger_entry *gpu = &ledger->gpus[i];
        struct part part;
        if (!gpu->point_count)
            continue;
        part_clear(&part);
        describe(&gpu->latest, moment, &part);
        part.scope = covers_job(ledger, gpu, moment) ? SCOPE_JOB : SCOPE_PARTIAL;
        if (parts_text_put(text, &part) && most_points >= 2)
            put_points(gpu, moment.origin_ms, most_points, text);
    }
    text->limit_bytes = limit_bytes;
}
