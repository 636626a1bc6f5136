/* Fitting base + factor * size^exponent. docs/advice.md has the method; tests measure it. */
#include "analysis/advice/scale.h"

#include "analysis/compare/student_t.h"

enum {
    MOST_POINTS = 256, /* that shape the curve; its margin covers every run */
    FOLDS = 5,
    /* Exponents are in twentieths. */
    STRAIGHT = 20,
    LOWEST_EXPONENT = 5,
    HIGHEST_EXPONENT = 60,
};

/* A few runs can lie on a curve by chance, so none is taken to fit more closely than this. */
static const double LEAST_DEVIATION = 0.005;

double scale_parse_size(const char *text)
{
    struct span number = span_trim(span_of(text ? text : ""));
    double size;
    int64_t bytes;
    if (parse_decimal(number, &size) >= 0)
        return size < 0x1p63 ? size : NAN;
    return parse_size_bytes(number, &bytes) >= 0 ? (double)bytes : NAN;
}

static double value_at(const struct formula *formula, double size)
{
    return formula->base + formula->factor * pow(size, formula->exponent);
}

bool is_out_of_reach(const struct scaling *scaling, double size)
{
    /* Runs hold their sizes as floats. */
    return scaling->rises && scaling->formula.factor == 0 && (float)size > scaling->largest;
}

int64_t amount_at(const struct formula *formula, double size, int64_t constant)
{
    if (formula->factor == 0 || isnan(size))
        return constant;
    return (int64_t)ceil(fmin(value_at(formula, size), 0x1p61));
}

static bool is_point(const struct use *use)
{
    return use->quality == FIGURE_MEASURED && !isnan(use->size);
}

/* Amounts include the least margin, so that jitter in the smallest runs does not seem large. */
struct points {
    double sizes[MOST_POINTS + 1], amounts[MOST_POINTS + 1];
    size_t count;
    size_t runs; /* that they are a sample of */
};

static void add_point(struct points *points, const struct use *use,
                      const struct need_margin *margin)
{
    points->sizes[points->count] = use->size;
    points->amounts[points->count++] = (double)use->amount + (double)margin->least;
}

static void take_points(const struct use *uses, size_t count, const struct need_margin *margin,
                        struct points *points)
{
    const struct use *largest = NULL;
    points->count = points->runs = 0;
    for (const struct use *use = uses; use < uses + count; use++) {
        points->runs += is_point(use);
        if (is_point(use) && (!largest || use->size > largest->size))
            largest = use;
    }
    size_t stride = points->runs / MOST_POINTS + 1;
    size_t seen = 0;
    for (const struct use *use = uses; use < uses + count; use++) {
        if (is_point(use) && (seen++ % stride == 0 || use == largest))
            add_point(points, use, margin);
    }
}

struct curve {
    struct formula formula; /* without margins; its base may be negative */
    double squares;         /* of the points' errors, as shares */
    double spread;          /* of the powers: the factor's variance is the errors' over this */
};

/* Least squares of the errors as shares, since scatter grows with the need. */
static struct curve fit_powers(const struct points *points, const double *powers, int twentieths)
{
    double weight = 0, power_sum = 0, amount_sum = 0;
    for (size_t i = 0; i < points->count; i++) {
        double inverse = 1 / points->amounts[i];
        weight += inverse * inverse;
        power_sum += inverse * inverse * powers[i];
        amount_sum += inverse;
    }
    double mean_power = power_sum / weight, mean_amount = amount_sum / weight;
    double spread = 0, product = 0, squares = 0;
    for (size_t i = 0; i < points->count; i++) {
        double inverse = 1 / points->amounts[i];
        double power = (powers[i] - mean_power) * inverse, amount = 1 - mean_amount * inverse;
        spread += power * power;
        product += power * amount;
        squares += amount * amount;
    }
    double factor = spread > 1e-18 * mean_power * power_sum ? product / spread : 0;
    return (struct curve){
        {mean_amount - factor * mean_power, factor, (double)twentieths / STRAIGHT},
        fmax(squares - factor * product, 0),
        spread};
}

static double variance_of(const struct curve *curve, size_t freedom)
{
    return fmax(freedom ? curve->squares / (double)freedom : 0, LEAST_DEVIATION * LEAST_DEVIATION);
}

/* A straight line, unless the points clearly bend. Bending down needs more proof, as it may kill.
 */
static struct curve fit_curve(const struct points *points)
{
    struct curve line = fit_powers(points, points->sizes, STRAIGHT);
    if (points->count < 4 || line.formula.factor <= 0)
        return line;
    double powers[ARRAY_LENGTH(points->sizes)], steps[ARRAY_LENGTH(points->sizes)];
    for (size_t i = 0; i < points->count; i++) {
        steps[i] = pow(points->sizes[i], 1.0 / STRAIGHT);
        powers[i] = pow(steps[i], LOWEST_EXPONENT);
    }
    struct curve curves[HIGHEST_EXPONENT + 1];
    const struct curve *best = &line;
    for (int twentieths = LOWEST_EXPONENT; twentieths <= HIGHEST_EXPONENT; twentieths++) {
        curves[twentieths] = fit_powers(points, powers, twentieths);
        if (curves[twentieths].squares < best->squares)
            best = &curves[twentieths];
        for (size_t i = 0; i < points->count; i++)
            powers[i] *= steps[i];
    }
    size_t freedom = points->count - 3;
    double variance = variance_of(best, freedom);
    double chance = student_t_p_value(sqrt((line.squares - best->squares) / variance), freedom);
    if (best == &line || chance > (best->formula.exponent > 1 ? 0.1 : 0.04))
        return line;
    /* Of the curves that fit about as well, the steepest is the safest beyond the points. */
    const struct curve *steepest = best;
    while (steepest < &curves[HIGHEST_EXPONENT] && steepest[1].squares <= best->squares + variance)
        steepest++;
    return *steepest;
}

/* Raises a curve until it covers every run, and then by the margins that a constant gets. */
static struct formula with_margins(struct formula formula, const struct use *uses, size_t count,
                                   const struct need_margin *margin)
{
    double highest = 0, highest_bound = 0, runs = 0, log_sum = 0, log_squares = 0;
    for (const struct use *use = uses; use < uses + count; use++) {
        if (use->quality == FIGURE_NONE || isnan(use->size))
            continue;
        double ratio =
            ((double)use->amount + (double)margin->least) / value_at(&formula, use->size);
        if (use->quality != FIGURE_MEASURED) {
            highest_bound = fmax(highest_bound,
                                 ratio * (use->quality == FIGURE_KILLED ? 1.5 : 1 + margin->share));
            continue;
        }
        highest = fmax(highest, ratio);
        runs++;
        log_sum += log(ratio);
        log_squares += log(ratio) * log(ratio);
    }
    double deviation = sqrt(fmax(log_squares - log_sum * log_sum / runs, 0) / fmax(runs - 1, 1));
    double reach = fmin(exp(log_sum / runs + NEED_TAIL_DEVIATIONS * deviation),
                        highest * exp(NEED_WIDEST_REACH));
    double rise =
        fmax(highest * (1 + margin->share), reach) + highest * need_share_for_few((size_t)runs);
    rise = fmax(rise, highest_bound);
    return (struct formula){formula.base * rise, formula.factor * rise, formula.exponent};
}

/* Also gives the chance that runs which do not depend on their size show such a slope. */
static struct formula fit(const struct use *uses, size_t count, const struct need_margin *margin,
                          double *chance)
{
    struct points points;
    take_points(uses, count, margin, &points);
    struct curve curve = points.count < 2 ? (struct curve){0} : fit_curve(&points);
    *chance = 1;
    if (!(curve.formula.factor > 0))
        return (struct formula){0};
    size_t freedom = points.count - (curve.formula.exponent == 1 ? 2 : 3);
    double error = sqrt(variance_of(&curve, freedom) / curve.spread);
    if (freedom)
        *chance = student_t_p_value(curve.formula.factor / error, freedom);
    /* Far beyond the points only the slope counts, so it gets a margin of its own. */
    curve.formula.factor += error;
    curve.formula.base = fmax(curve.formula.base, (double)margin->least);
    return with_margins(curve.formula, uses, count, margin);
}

struct formula scale_fit(const struct use *uses, size_t count, const struct need_margin *margin)
{
    double chance;
    return fit(uses, count, margin, &chance);
}

/* What asking for `asked` costs, over the need. Each kill is paid for, and doubles the request. */
static double log_cost(int64_t asked, const struct use *use)
{
    double bytes = fmax((double)asked, 1);
    double paid = bytes;
    while (bytes < (double)use->amount)
        paid += bytes *= 2;
    return log(paid / fmax((double)use->amount, 1));
}

/*
 * Holds out every fifth size, with all its runs, five times over. `sorted` are measured runs by
 * size, and each has its size's rank as its `submission`. `rest` is room for as many.
 */
static bool beats_a_constant(const struct use *sorted, size_t count,
                             const struct need_margin *margin, struct use *rest)
{
    double gain = 0;
    for (uint32_t fold = 0; fold < FOLDS; fold++) {
        struct need_history history;
        size_t kept = 0;
        need_begin(&history, margin);
        for (const struct use *use = sorted; use < sorted + count; use++) {
            if (use->submission % FOLDS == fold)
                continue;
            rest[kept++] = *use;
            need_add(&history, use->amount, FIGURE_MEASURED, 1);
        }
        int64_t constant = need_estimate(&history).amount;
        struct formula formula = scale_fit(rest, kept, margin);
        for (const struct use *use = sorted; use < sorted + count; use++) {
            if (use->submission % FOLDS == fold)
                gain += log_cost(constant, use) -
                        log_cost(amount_at(&formula, use->size, constant), use);
        }
    }
    return gain > 0;
}

static int compare_sizes(const void *left, const void *right)
{
    float a = ((const struct use *)left)->size;
    float b = ((const struct use *)right)->size;
    return (a > b) - (a < b);
}

/* The largest size needed the most, and half as much again as any run of the smallest. */
static bool rises_plainly(const struct use *sorted, size_t count, const struct need_margin *margin)
{
    const struct use *neediest = sorted;
    double of_smallest = 0;
    for (const struct use *use = sorted; use < sorted + count; use++) {
        neediest = use->amount > neediest->amount ? use : neediest;
        if (use->size == sorted->size)
            of_smallest = fmax(of_smallest, (double)use->amount);
    }
    return count && neediest->size == sorted[count - 1].size &&
           (double)neediest->amount > 1.5 * of_smallest + (double)margin->least;
}

int scale_choose(const struct use *uses, size_t count, const struct need_margin *margin,
                 struct scaling *scaling)
{
    *scaling = (struct scaling){.smallest = NAN, .largest = NAN};
    AUTO_FREE struct use *sorted = calloc(2 * count, sizeof *sorted);
    if (!sorted)
        return -ENOMEM;
    size_t points = 0;
    for (const struct use *use = uses; use < uses + count; use++) {
        if (is_point(use))
            sorted[points++] = *use;
    }
    qsort(sorted, points, sizeof *sorted, compare_sizes);
    for (size_t i = 0; i < points; i++) {
        scaling->sizes += !i || sorted[i].size > sorted[i - 1].size;
        scaling->smallest = sorted[0].size;
        scaling->largest = sorted[i].size;
        sorted[i].submission = (uint32_t)scaling->sizes;
    }
    scaling->rises = rises_plainly(sorted, points, margin);
    if (scaling->sizes < SCALE_FEWEST_SIZES)
        return 0;
    double chance;
    struct formula formula = fit(uses, count, margin, &chance);
    if (chance < 0.05 && beats_a_constant(sorted, points, margin, sorted + count))
        scaling->formula = formula;
    return 0;
}
