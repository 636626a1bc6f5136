/* Memory or time as a function of the size of a run's input. */
#pragma once

#include "analysis/advice/need.h"
#include "analysis/directives/directive.h"

enum {
    SCALE_FEWEST_SIZES = 3
};

struct scaling {
    struct formula formula;   /* none unless it beats a constant */
    size_t sizes;             /* the different ones among the measured runs */
    double smallest, largest; /* of those */
    bool rises;               /* plainly with the size, whether or not a formula fits */
};

/* A number such as 40 or 2.5, or bytes such as 2G. NAN for anything else, and for NULL. */
double scale_parse_size(const char *text);

/* Whether the need at this size is beyond the constant, and no formula says by how much. */
bool is_out_of_reach(const struct scaling *scaling, double size);

/* What the formula gives. `constant` if there is no formula, or the size is NAN. */
int64_t amount_at(const struct formula *formula, double size, int64_t constant);

/* A formula with margins that covers all these uses, or none if they do not rise with their size.
 */
struct formula scale_fit(const struct use *uses, size_t count, const struct need_margin *margin);

/* Fits a formula, and keeps it if it beats a constant on sizes that are held out. 0 or -ENOMEM. */
int scale_choose(const struct use *uses, size_t count, const struct need_margin *margin,
                 struct scaling *scaling);
