/* The back-test: each submission is held against the advice from those before it. */
#pragma once

#include "analysis/advice/advice.h"

/*
 * Each list has a use for each of the subject's runs. It reads the advice's scalings, and sets its
 * `memory`, `wall` and `fitted`.
 */
void replay_submissions(const struct subject *subject, const struct use *memory,
                        const struct use *wall, struct advice *advice);
