/* A source that is loaded again: a folder that has grown, a stale copy of it, another export. */
#pragma once

#include "merge/record.h"

/* Takes what is new in the columns of `incoming`, and forgets nothing. True if `stored` changed. */
bool record_revise(struct record *stored, const struct record *incoming);

/* Two exports of one run, into the first. The result is the same in either order. */
void combine_exports(struct job *job, const struct job *other);

/* An import that guessed a figure of one node was wrong, if the job turns out to have several. */
void forget_wrong_guesses(struct job *import, int64_t nodes);
