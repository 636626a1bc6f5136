/* The back-test: each submission is held against the advice from those before it. */
#include "analysis/advice/replay.h"

#include "analysis/advice/submissions.h"

enum fit {
    FIT_UNKNOWN,
    FIT_YES,
    FIT_NO,
};

/* The back-test of one resource. It knows only the submissions before the one under test. */
struct replay {
    const struct use *uses;
    const struct scaling *scaling;
    struct need_history history;
    int64_t advised; /* a lower bound, until a run needs more than that */
    bool is_exact;
    struct formula formula;
    size_t formula_uses; /* that it was fitted to */
};

static void begin_submission(struct replay *replay, size_t first)
{
    replay->advised = need_at_least(&replay->history);
    replay->is_exact = false;
    /* Fitting again only as the history grows by a quarter keeps the time linear. */
    if (replay->scaling->formula.factor > 0 && first > replay->formula_uses * 5 / 4) {
        replay->formula = scale_fit(replay->uses, first, replay->history.margin);
        replay->formula_uses = first;
    }
}

static enum fit test_use(struct replay *replay, const struct use *use)
{
    if (use->quality == FIGURE_NONE)
        return FIT_UNKNOWN;
    int64_t wanted = use->quality == FIGURE_KILLED ? add_known(use->amount, 1) : use->amount;
    if (replay->advised < wanted && !replay->is_exact) {
        replay->advised = need_estimate(&replay->history).amount;
        replay->is_exact = true;
    }
    int64_t advised = amount_at(&replay->formula, use->size, replay->advised);
    if (is_known(advised) && advised < wanted)
        return FIT_NO;
    return is_known(advised) && use->quality == FIGURE_MEASURED ? FIT_YES : FIT_UNKNOWN;
}

void replay_submissions(const struct subject *subject, const struct use *memory,
                        const struct use *wall, struct advice *advice)
{
    /* Assigned one by one, since clearing the histories would cost more than a short replay. */
    struct replay replays[2];
    for (size_t k = 0; k < 2; k++) {
        replays[k].uses = k ? wall : memory;
        replays[k].scaling = k ? &advice->wall_scaling : &advice->memory_scaling;
        replays[k].formula = (struct formula){0};
        replays[k].formula_uses = 0;
        need_begin(&replays[k].history, k ? &wall_margin : &memory_margin);
    }
    size_t outcomes[FIT_NO + 1] = {0};
    for (size_t first = 0, end; first < subject->count; first = end) {
        end = submission_end(subject->runs, subject->count, first);
        begin_submission(&replays[0], first);
        begin_submission(&replays[1], first);
        for (size_t i = first; i < end; i++) {
            enum fit memory_fit = test_use(&replays[0], &memory[i]);
            enum fit wall_fit = test_use(&replays[1], &wall[i]);
            outcomes[MAX(memory_fit, wall_fit)]++;
        }
        for (size_t i = first; i < end; i++) {
            for (struct replay *replay = replays; replay < replays + 2; replay++) {
                const struct use *use = &replay->uses[i];
                need_set_period(&replay->history, &subject->runs[i]);
                need_add(&replay->history, use->amount, use->quality, use->submission);
            }
        }
    }
    advice->memory = need_estimate(&replays[0].history);
    advice->wall = need_estimate(&replays[1].history);
    size_t tested = outcomes[FIT_YES] + outcomes[FIT_NO];
    advice->fitted = tested ? (double)outcomes[FIT_YES] / (double)tested : NAN;
}
