/* A steady stretch is one point. When the points run out, the two closest become one. */
#include "monitor/program_history.h"

#include <string.h>

static const double LEAST_WEIGHT = 0.02;
/* So that two programs of about one size do not take a lane from each other. */
static const double WEIGHT_TO_REPLACE = 1.5;

static void give_lane(struct program_history *history, struct program *program, size_t lane)
{
    program->lane = (uint8_t)(lane + 1);
    for (size_t i = 0; i < history->count; i++)
        history->points[i].rss_bytes[lane] = history->points[i].cpu_ms[lane] = 0;
    history->opening_bytes[lane] = 0;
}

void history_choose_lanes(struct program_history *history, struct programs *programs)
{
    struct program *owners[HISTORY_LANES] = {0};
    for (size_t i = 0; i < programs->count; i++) {
        if (programs->items[i].lane)
            owners[programs->items[i].lane - 1] = &programs->items[i];
    }
    for (size_t i = 0; i < programs->count; i++) {
        struct program *program = &programs->items[i];
        double weight =
            program->lane || !program->processes ? 0 : program_weight(programs, program);
        double least = weight / WEIGHT_TO_REPLACE;
        size_t chosen = HISTORY_LANES;
        for (size_t lane = 0; weight >= LEAST_WEIGHT && lane < HISTORY_LANES; lane++) {
            double held = owners[lane] ? program_weight(programs, owners[lane]) : 0;
            if (held < least) {
                least = held;
                chosen = lane;
            }
        }
        if (chosen == HISTORY_LANES)
            continue;
        if (owners[chosen])
            owners[chosen]->lane = 0;
        give_lane(history, owners[chosen] = program, chosen);
    }
}

static float sum_of(const float bytes[HISTORY_LANES])
{
    float sum = 0;
    for (size_t lane = 0; lane < HISTORY_LANES; lane++)
        sum += bytes[lane];
    return sum;
}

static void absorb(struct history_point *point, const struct history_point *next)
{
    if (sum_of(next->rss_bytes) >= sum_of(point->rss_bytes))
        memcpy(point->rss_bytes, next->rss_bytes, sizeof point->rss_bytes);
    memcpy(point->cpu_ms, next->cpu_ms, sizeof point->cpu_ms);
    point->offset_ms = next->offset_ms;
}

static bool are_close(float a, float b, float tolerance)
{
    return a - b <= tolerance && b - a <= tolerance;
}

static bool goes_on_steadily(const struct program_history *history,
                             const struct history_point *next)
{
    const struct history_point *last = &history->points[history->count - 1], *before = last - 1;
    float tolerance_bytes = MAX(sum_of(last->rss_bytes) / 50, (float)MIB);
    float last_ms = (float)MAX(last->offset_ms - before->offset_ms, 1);
    float next_ms = (float)(next->offset_ms - last->offset_ms);
    for (size_t lane = 0; lane < HISTORY_LANES; lane++) {
        float expected_ms = (last->cpu_ms[lane] - before->cpu_ms[lane]) / last_ms * next_ms;
        /* The last term allows for a tick, and for the float's own rounding. */
        float tolerance_ms = (expected_ms + next_ms) / 8 + 20 + last->cpu_ms[lane] / 1e6F;
        if (!are_close(next->rss_bytes[lane], history->opening_bytes[lane], tolerance_bytes) ||
            !are_close(next->cpu_ms[lane] - last->cpu_ms[lane], expected_ms, tolerance_ms))
            return false;
    }
    return true;
}

static void merge_closest(struct program_history *history)
{
    struct history_point *points = history->points;
    size_t closest = 1;
    for (size_t i = 2; i + 1 < history->count; i++) {
        if (points[i + 1].offset_ms - points[i - 1].offset_ms <
            points[closest + 1].offset_ms - points[closest - 1].offset_ms)
            closest = i;
    }
    absorb(&points[closest], &points[closest + 1]);
    memmove(&points[closest + 1], &points[closest + 2],
            (--history->count - closest - 1) * sizeof *points);
}

void history_add(struct program_history *history, const struct programs *programs,
                 int64_t offset_ms)
{
    struct history_point next = {offset_ms};
    for (size_t i = 0; i < programs->count; i++) {
        const struct program *program = &programs->items[i];
        if (program->lane) {
            next.rss_bytes[program->lane - 1] = (float)program->rss_bytes;
            next.cpu_ms[program->lane - 1] = (float)program->cpu_us / 1000;
        }
    }
    /* The first point is the job's start. */
    history->count = MAX(history->count, 1);
    if (history->count > 1 && goes_on_steadily(history, &next)) {
        absorb(&history->points[history->count - 1], &next);
        return;
    }
    if (history->count == HISTORY_POINTS)
        merge_closest(history);
    history->points[history->count++] = next;
    memcpy(history->opening_bytes, next.rss_bytes, sizeof next.rss_bytes);
}

void history_put(const struct program_history *history, const struct program *program,
                 struct parts_text *text)
{
    char *first_point = text->at;
    for (size_t i = 0; program->lane && i < history->count; i++) {
        const struct history_point *point = &history->points[i];
        if (!parts_text_put_point(text, point->offset_ms,
                                  (int64_t)point->rss_bytes[program->lane - 1],
                                  (int64_t)point->cpu_ms[program->lane - 1])) {
            text->at = first_point;
            return;
        }
    }
}
