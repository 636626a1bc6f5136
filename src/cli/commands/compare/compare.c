/* jobmon compare: two sets of runs side by side. */
#include <string.h>

#include "base/clock.h"
#include "cli/commands/compare/output.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/reading.h"

static const struct option_spec options[] = {
    {"split", "WHEN", "A is the runs started before this date, time or age, and B is the rest"},
    {"fail-over", "PERCENT", "exit with 3 if anything is surely higher, and by more than this"},
    {0},
};

struct selector {
    char key_text[JOB_NAME_SIZE];
    struct job_key key;
    const char *value;
};

struct sides {
    int64_t split_ms; /* or UNKNOWN, to use the selectors */
    struct selector selectors[SIDE_COUNT];
    const char *labels[SIDE_COUNT];
    char split_labels[SIDE_COUNT][80];
    char joint_name[JOB_NAME_SIZE]; /* where the sides are two names; else "" */

    struct runs_by_name runs;
    size_t counts[SIDE_COUNT];
    size_t on_both;
};

static int parse_selector(const struct invocation *invocation, const char *text,
                          struct selector *selector)
{
    const char *equals = strchr(text, '=');
    struct error error;
    if (!equals || !span_copy(selector->key_text, sizeof selector->key_text,
                              (struct span){text, (size_t)(equals - text)}))
        return say_usage(invocation, "'%.80s' is not KEY=VALUE, such as tag:version=2", text);
    if (job_key_parse(selector->key_text, &selector->key, &error) < 0)
        return say_usage(invocation, "%s", error.text);
    selector->value = equals + 1;
    return 0;
}

static int sides_from_options(const struct invocation *invocation, struct sides *sides)
{
    sides->split_ms = UNKNOWN;
    if (option_instant_ms(invocation, "split", &sides->split_ms) != 0)
        return EXIT_USAGE;
    if (invocation->operand_count != (is_known(sides->split_ms) ? 0 : SIDE_COUNT))
        return say_usage(invocation, "give either KEY=A and KEY=B, or --split WHEN");
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        TEXT_FORMAT(sides->split_labels[side], "the runs %s %s", side == SIDE_A ? "before" : "from",
                    format_local_instant(sides->split_ms, "%Y-%m-%d %H:%M:%S").text);
        sides->labels[side] =
            invocation->operand_count ? invocation->operands[side] : sides->split_labels[side];
        if (invocation->operand_count &&
            parse_selector(invocation, sides->labels[side], &sides->selectors[side]) != 0)
            return EXIT_USAGE;
    }
    if (strcmp(sides->labels[SIDE_A], sides->labels[SIDE_B]) == 0)
        return say_usage(invocation, "A and B are the same");
    const struct selector *a = &sides->selectors[SIDE_A];
    const struct selector *b = &sides->selectors[SIDE_B];
    if (strcmp(a->key_text, "name") == 0 && strcmp(b->key_text, "name") == 0)
        TEXT_FORMAT(sides->joint_name, "%.500s / %.500s", a->value, b->value);
    return 0;
}

/* Leaves NAN without --fail-over. */
static int allowed_from_options(const struct invocation *invocation, double *allowed)
{
    const char *text = option_text(invocation, "fail-over", NULL);
    *allowed = NAN;
    if (!text)
        return 0;
    struct span number = span_trim(span_of(text));
    if (number.length && number.start[number.length - 1] == '%')
        number.length--;
    if (parse_decimal(span_trim(number), allowed) < 0)
        return say_usage(invocation, "--fail-over: '%.80s' is not a percentage such as 10%%", text);
    *allowed /= 100;
    return 0;
}

static bool is_on_side(const struct sides *sides, enum side side, const struct job *job)
{
    if (is_known(sides->split_ms))
        return is_known(job->started_ms) &&
               (job->started_ms >= sides->split_ms) == (side == SIDE_B);
    struct key_text scratch;
    const char *value = job_key_text(&sides->selectors[side].key, job, &scratch);
    return value && strcmp(value, sides->selectors[side].value) == 0;
}

static int take_job(void *context, const struct job *job, struct error *error)
{
    struct sides *sides = context;
    bool is_a = is_on_side(sides, SIDE_A, job);
    bool is_b = is_on_side(sides, SIDE_B, job);
    sides->on_both += is_a && is_b;
    if (is_a == is_b)
        return 0;
    struct run run = run_of_job(job);
    run.side = is_a ? SIDE_A : SIDE_B;
    sides->counts[run.side]++;
    const char *name = sides->joint_name[0] ? sides->joint_name : job->name;
    return runs_by_name_add(&sides->runs, name, &run) < 0 ? error_no_memory(error) : 0;
}

static int gather(struct store *store, const struct job_filter *filter, struct sides *sides,
                  struct error *error)
{
    struct job_query query = {.filter = filter, .columns = run_columns(), .sink_is_quick = true};
    for (enum side side = SIDE_A; side < SIDE_COUNT && !is_known(sides->split_ms); side++) {
        column_set_add_all(&query.columns, job_key_columns(&sides->selectors[side].key));
        query.with_tags |= sides->selectors[side].key.kind == KEY_TAG;
    }
    int result =
        store ? store_each_job(store, &query, &(struct job_sink){take_job, sides}, error) : 0;
    if (result >= 0)
        runs_by_name_finish(&sides->runs);
    return result;
}

static void say_what_is_missing(const struct invocation *invocation, struct store *store,
                                const struct sides *sides)
{
    if (sides->on_both)
        say("runs that match both sides are left out: %zu", sides->on_both);
    if (!sides->counts[SIDE_A] && !sides->counts[SIDE_B]) {
        reading_say_no_rows(invocation, store);
        return;
    }
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (!sides->counts[side])
            say("%s is empty: %s", side == SIDE_A ? "A" : "B", sides->labels[side]);
    }
}

static int run(const struct invocation *invocation)
{
    struct sides sides = {0};
    struct job_filter filter;
    struct store *store;
    double allowed;
    if (sides_from_options(invocation, &sides) != 0 ||
        allowed_from_options(invocation, &allowed) != 0 ||
        filter_from_options(invocation, &filter) != 0)
        return EXIT_USAGE;
    if (reading_open_store(invocation, &store) != 0)
        return EXIT_FAILURE;

    struct comparison comparison = {0};
    struct error error;
    int result = gather(store, &filter, &sides, &error);
    if (result >= 0 && compare_runs(&sides.runs, &comparison) < 0)
        result = error_no_memory(&error);
    if (result >= 0)
        result =
            comparison_print(&comparison, sides.labels, format_from_options(invocation), &error);
    int status = result < 0 ? say_failure(&error) : EXIT_SUCCESS;
    if (result >= 0)
        say_what_is_missing(invocation, store, &sides);
    if (result >= 0 && !isnan(allowed))
        status = comparison_gate(&comparison, allowed);
    comparison_free(&comparison);
    runs_by_name_free(&sides.runs);
    store_close(store);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .operands = "[KEY=A KEY=B]",
    .max_operands = SIDE_COUNT,
    .summary = "set two groups of runs side by side, and catch regressions",
    .description =
        "For each job name, shows how memory, CPU time and wall time changed from the runs A to "
        "the "
        "runs B, and whether that is more than the runs' own scatter can explain. KEY is a column, "
        "'day' or tag:NAME.\n"
        "Runs that failed or were not seen whole are left out, and a run that was killed for "
        "memory "
        "or time counts as its limit. jobmon's and sacct's memory figures are never mixed. A name "
        "needs a run on each side and four in all; five on each side are better.\n"
        "With --fail-over the exit status is 3 for a regression or if only B has killed runs, and "
        "1 if no name has enough runs "
        "to tell.",
    .example = "jobmon compare tag:version=1.4 tag:version=1.5 --fail-over 10%\n"
               "jobmon compare --split 2026-03-01 --workflow nightly",
    .options = {options, format_options, filter_options},
    .settings = "database",
    .run = run,
};
