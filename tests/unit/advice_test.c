/* Advice on seeded histories, and on each kind of run. */
#include "history.h"

#include <string.h>

#include "analysis/advice/advice.h"

enum {
    SEEDS = 1000
};

static struct run runs[3000];
static size_t run_count;

static void add(const struct job *job)
{
    assert_true(run_count < ARRAY_LENGTH(runs));
    runs[run_count++] = run_of_job(job);
}

static void add_alike(size_t count, double memory_bytes)
{
    while (count--)
        add(finished_job(memory_bytes, HOUR_MS));
}

static void begin_with(size_t count, double memory_bytes)
{
    run_count = 0;
    add_alike(count, memory_bytes);
}

static struct advice advice_for(const struct run *some, size_t count,
                                const struct advice_options *options)
{
    static const struct request_terms terms;
    struct subject subject = {.runs = some, .count = count, .terms = &terms};
    struct advice advice;
    assert_int_equal(advise(&subject, options, &advice), 0);
    return advice;
}

static const struct advice_options plainly;
static const struct advice_options with_retries = {.with_retries = true};

static struct advice advice_now(void)
{
    return advice_for(runs, run_count, &plainly);
}

static int64_t memory_now(void)
{
    return advice_now().memory.amount;
}

static bool remarks_hold(const char *part)
{
    char text[ADVICE_REMARKS_SIZE];
    struct advice advice = advice_now();
    advice_remarks(&advice, text, sizeof text);
    return strstr(text, part);
}

struct shape {
    const char *name;
    double deviation, large_share, large_factor;
    bool is_uniform;
    int least_passes;
};

static double draw(const struct shape *shape, uint64_t *seed)
{
    double size = uniform(seed) < shape->large_share ? shape->large_factor : 1;
    return size * (shape->is_uniform ? 1 + shape->deviation * (2 * uniform(seed) - 1)
                                     : noise(seed, shape->deviation));
}

TEST(fits_the_next_200_runs_without_waste)
{
    static const struct shape shapes[] = {
        {"steady, 2%", 0.02, .least_passes = 999},
        {"noisy, 10%", 0.10, .least_passes = 980},
        {"noisy, 20%", 0.20, .least_passes = 930},
        {"noisy, 30%", 0.30, .least_passes = 780},
        {"even over +-30%", 0.30, .is_uniform = true, .least_passes = 900},
        {"a fifth are 4 times as large", 0.05, 0.2, 4, .least_passes = 980},
        {"a tenth are twice as large", 0.03, 0.1, 2, .least_passes = 980},
        {"half are 1.5 times as large", 0.03, 0.5, 1.5, .least_passes = 980},
    };
    bool all_pass = true;
    for (const struct shape *shape = shapes; shape < shapes + ARRAY_LENGTH(shapes); shape++) {
        int fitting = 0, tight = 0, both = 0, both_for_time = 0;
        for (uint64_t trial = 0; trial < SEEDS; trial++) {
            uint64_t seed = trial * 7919;
            double scale = exp(4 * uniform(&seed));
            for (run_count = 0; run_count < 60;) {
                double size = scale * draw(shape, &seed);
                add(finished_job(size * 200 * MIB, size * 10 * MINUTE_MS));
            }
            struct advice advice = advice_now();
            double memory = (double)advice.memory.amount / (scale * 200 * MIB);
            double wall = (double)advice.wall.amount / (scale * 10 * MINUTE_MS);
            int misses = 0, late = 0;
            double largest = 0;
            for (int i = 0; i < 200; i++) {
                double size = draw(shape, &seed);
                misses += size > memory;
                late += size > wall;
                largest = fmax(largest, size);
            }
            fitting += misses <= 2;
            tight += memory <= 1.35 * largest;
            both += misses <= 2 && memory <= 1.35 * largest;
            both_for_time += late <= 2 && wall <= 1.35 * largest;
        }
        print_message("# %s: of %d, memory fits %d, is tight %d, both %d; time both %d\n",
                      shape->name, SEEDS, fitting, tight, both, both_for_time);
        all_pass &= MIN(both, both_for_time) >= shape->least_passes;
    }
    assert_true(all_pass);
}

TEST(keeps_ahead_of_growth)
{
    static const double rates[] = {0.005, 0.02, 0.05, 0.15};
    for (uint64_t trial = 0; trial < 200; trial++) {
        uint64_t seed = trial;
        double rate = rates[trial % 4];
        bool is_linear = trial % 8 >= 4;
        double sizes[65];
        for (int i = 0; i < 65; i++)
            sizes[i] = (is_linear ? 1 + rate * i : pow(1 + rate, i)) * noise(&seed, 0.01) * GIB;
        for (run_count = 0; run_count < 60;)
            add_alike(1, sizes[run_count]);
        struct advice advice = advice_now();
        assert_true(advice.fitted >= 0.95);
        for (int i = 60; i < 65; i++)
            assert_true((double)advice.memory.amount >= sizes[i]);
        assert_true((double)advice.memory.amount <= 2.4 * sizes[59]);
        assert_true(rate < 0.02 || remarks_hold("memory grows"));
    }
}

TEST(a_step_up_is_not_growth)
{
    for (size_t since = 1; since < 30; since++) {
        begin_with(40, GIB);
        add_alike(since, 3 * GIB);
        assert_in_range(memory_now(), 3 * GIB * 11 / 10, 3 * GIB * 12 / 10);
    }
}

TEST(follows_a_lasting_fall_but_not_a_short_one)
{
    begin_with(45, 8 * GIB);
    add_alike(3, GIB);
    assert_true(memory_now() > 8 * GIB);
    add_alike(12, GIB);
    assert_in_range(memory_now(), GIB * 11 / 10, GIB * 12 / 10);
    assert_true(remarks_hold("only the last 15 runs"));

    int followed = 0;
    for (uint64_t trial = 0; trial < 200; trial++) {
        uint64_t seed = trial;
        for (run_count = 0; run_count < 60;)
            add_alike(1, (run_count < 40 ? 2 : 1) * noise(&seed, 0.05) * GIB);
        followed += memory_now() < GIB * 3 / 2;
    }
    assert_in_range(followed, 198, 200);
}

static void add_array(uint32_t submission, size_t count, double memory_bytes)
{
    add_alike(count, memory_bytes);
    for (size_t i = run_count - count; i < run_count; i++)
        runs[i].submission = submission;
}

TEST(the_order_of_an_arrays_tasks_changes_little)
{
    int64_t advised[2];
    for (int is_rising = 0; is_rising < 2; is_rising++) {
        for (run_count = 0; run_count < 2000;) {
            double share = (double)(is_rising ? run_count + 1 : 2000 - run_count) / 2000;
            add_array(1, 1, share * 8 * GIB);
        }
        advised[is_rising] = memory_now();
        assert_true(isnan(advice_now().fitted));
    }
    assert_in_range(advised[0], 8 * GIB * 11 / 10, 8 * GIB * 12 / 10);
    assert_in_range(advised[1], 8 * GIB * 11 / 10, 8 * GIB * 12 / 10);
}

TEST(arrays_show_a_fall_but_single_runs_after_them_do_not)
{
    run_count = 0;
    for (uint32_t array = 1; array <= 20; array++) {
        add_array(array, 1, 8 * GIB);
        add_array(array, 49, GIB);
    }
    size_t before = run_count;
    add_alike(15, GIB);
    assert_true(memory_now() > 8 * GIB);

    run_count = before;
    for (uint32_t array = 21; array <= 40; array++)
        add_array(array, 50, GIB);
    assert_true(memory_now() < 2 * GIB);
}

/* A log-normal body, of which a tenth is stretched by a Pareto tail. */
static double draw_heavy(uint64_t *seed, double deviation, double tail)
{
    return noise(seed, deviation) * (uniform(seed) < 0.1 ? pow(uniform(seed), -tail) : 1);
}

TEST(a_first_try_saves_on_heavy_tails)
{
    static const struct {
        double deviation, tail;
    } shapes[] = {{0.03, 0}, {0.1, 0.2}, {0.1, 0.5}, {0.3, 0.2}, {0.6, 0.5}};
    for (size_t shape = 0; shape < ARRAY_LENGTH(shapes); shape++) {
        double used = 0, asked[2] = {0}, killed[2] = {0};
        const int trials = 100, tasks = 100;
        for (int trial = 0; trial < trials; trial++) {
            uint64_t seed = (uint64_t)trial * 7919;
            for (run_count = 0; run_count < (size_t)tasks;)
                add_array(1, 1,
                          GIB * draw_heavy(&seed, shapes[shape].deviation, shapes[shape].tail));
            struct advice advice = advice_for(runs, run_count, &with_retries);
            assert_true(advice.first_memory_bytes <= advice.memory.amount);
            for (int task = 0; task < tasks; task++) {
                double need = GIB * draw_heavy(&seed, shapes[shape].deviation, shapes[shape].tail);
                used += need;
                for (int retries = 0; retries < 2; retries++) {
                    double full = (double)advice.memory.amount;
                    double request = retries ? (double)advice.first_memory_bytes : full;
                    killed[retries] += need > request;
                    asked[retries] += request;
                    while (need > request)
                        asked[retries] += request = request < full ? full : 2 * request;
                }
            }
        }
        double count = trials * tasks;
        print_message(
            "# deviation %g, tail %g: plain uses %.0f%% and kills %.1f%%; a first try uses "
            "%.0f%% and retries %.1f%%\n",
            shapes[shape].deviation, shapes[shape].tail, 100 * used / asked[0],
            100 * killed[0] / count, 100 * used / asked[1], 100 * killed[1] / count);
        assert_true(killed[0] < 0.01 * count && killed[1] < 0.1 * count);
        assert_true(asked[1] < 0.99 * asked[0]);
    }
}

static int64_t first_try_now(void)
{
    return advice_for(runs, run_count, &with_retries).first_memory_bytes;
}

TEST(a_first_try_suits_the_common_size)
{
    run_count = 0;
    add_array(1, 90, GIB);
    add_array(1, 10, 10 * GIB);
    assert_in_range(first_try_now(), GIB + 1, GIB * 11 / 10);
    assert_false(is_known(advice_now().first_memory_bytes));

    /* Crashes are no small runs. */
    begin_with(20, 10 * GIB);
    struct job *job = finished_job(GIB, HOUR_MS);
    job->state = STATE_FAILED;
    while (run_count < 500)
        add(job);
    assert_true(first_try_now() > 10 * GIB);

    /* Most runs were killed at a limit that the few small ones fit. */
    job = finished_job(GIB, HOUR_MS);
    job->state = STATE_OOM;
    job->memory_limit_bytes = 2 * GIB;
    for (run_count = 0; run_count < 50;)
        add(job);
    add_alike(5, GIB);
    assert_int_equal(first_try_now(), memory_now());
}

struct growth {
    const char *name;
    double base_mib, factor, exponent;
    double deviation;
    int repeats, least_passes;
};

static double need_at(const struct growth *growth, double size)
{
    return (growth->base_mib + growth->factor * pow(size, growth->exponent)) * MIB;
}

static void add_of_size(double size, double memory_bytes)
{
    add_alike(1, memory_bytes);
    runs[run_count - 1].size = (float)size;
}

static struct advice advice_at_640(const struct growth *growth, uint64_t seed)
{
    static const struct advice_options options = {.scale_tag = "size", .size = 640};
    run_count = 0;
    for (int repeat = 0; repeat < growth->repeats; repeat++) {
        for (int size = 20; size <= 160; size *= 2)
            add_of_size(size, need_at(growth, size) * noise(&seed, growth->deviation));
    }
    return advice_for(runs, run_count, &options);
}

TEST(a_formula_reaches_four_times_the_largest_size)
{
    static const struct growth growths[] = {
        {"straight", 2, 1, 1, 0, 1, 995},
        {"straight", 2, 1, 1, 0.02, 1, 985},
        {"straight", 2, 1, 1, 0.05, 1, 900},
        {"straight", 2, 1, 1, 0.05, 3, 930},
        {"straight", 2, 1, 1, 0.10, 3, 740},
        {"straight", 2, 1, 1, 0.10, 10, 740},
        {"straight from 1000 MiB", 1000, 5, 1, 0.02, 3, 930},
        {"power of 1.2", 50, 2, 1.2, 0.02, 3, 985},
        {"square", 50, 0.1, 2, 0, 1, 995},
        {"square", 50, 0.1, 2, 0.02, 1, 930},
        {"square", 50, 0.1, 2, 0.02, 3, 985},
        {"square", 50, 0.1, 2, 0.05, 3, 890},
        {"square root", 50, 100, 0.5, 0, 1, 995},
        {"square root", 50, 100, 0.5, 0.02, 3, 960},
    };
    bool all_pass = true;
    for (const struct growth *growth = growths; growth < growths + ARRAY_LENGTH(growths);
         growth++) {
        int fitting = 0, passes = 0;
        for (uint64_t trial = 0; trial < SEEDS; trial++) {
            uint64_t seed = ~trial;
            double need = need_at(growth, 640) * noise(&seed, growth->deviation);
            double advised = (double)advice_at_640(growth, trial * 7919).memory.amount;
            fitting += advised >= need;
            passes += advised >= need && advised <= 1.5 * need;
        }
        print_message("# %s, deviation %g, %d runs: of %d, %d fit, and %d within 1.5 times\n",
                      growth->name, growth->deviation, 4 * growth->repeats, SEEDS, fitting, passes);
        all_pass &= passes >= growth->least_passes && fitting >= SEEDS * 95 / 100;
    }
    assert_true(all_pass);
}

TEST(a_size_that_explains_nothing_gives_the_constant)
{
    for (int repeats = 1; repeats <= 9; repeats *= 3) {
        int constants = 0;
        for (uint64_t trial = 0; trial < SEEDS; trial++) {
            struct growth flat = {"flat", 500, 0, 1, 0.05 * (double)(trial % 5), repeats};
            struct advice advice = advice_at_640(&flat, trial * 7919);
            constants +=
                advice.memory_scaling.formula.factor == 0 && advice.memory.amount == memory_now();
        }
        print_message("# flat, %d runs: of %d, %d get the constant\n", 4 * repeats, SEEDS,
                      constants);
        assert_true(constants >= SEEDS * 97 / 100);
    }
}

TEST(a_formula_covers_kills_and_takes_a_first_try)
{
    static const struct advice_options options = {true, "size", 100};
    run_count = 0;
    for (int size = 10; size <= 400; size += 10)
        add_of_size(size, size * 10.0 * MIB);
    struct advice advice = advice_for(runs, run_count, &options);
    assert_in_range(advice.memory.amount, 1100 * MIB, 1200 * MIB);
    assert_in_range(advice.first_memory_bytes, 1000 * MIB, advice.memory.amount - 1);
    assert_true(advice.fitted > 0.9 && advice.fitted > advice_now().fitted);

    struct job *job = finished_job(GIB, HOUR_MS);
    job->state = STATE_OOM;
    job->memory_limit_bytes = 2 * GIB;
    add(job);
    runs[run_count - 1].size = 100;
    assert_true(advice_for(runs, run_count, &options).memory.amount >= 3 * GIB);
}

TEST(clearly_exceeds_a_limit_that_killed)
{
    struct job *job = finished_job(900 * MIB, MINUTE_MS);
    job->state = STATE_OOM;
    job->memory_limit_bytes = 2 * GIB;
    struct run killed = run_of_job(job);
    runs[0] = killed;
    run_count = 1;
    assert_int_equal(memory_now(), 4 * GIB);
    assert_false(is_known(advice_now().wall.amount));

    add_alike(50, GIB);
    assert_int_equal(memory_now(), 3 * GIB);
    assert_true(remarks_hold("killed at 2.0 GiB"));
    add_alike(1, 2.1 * GIB);
    assert_in_range(memory_now(), 5 * GIB / 2, 11 * GIB / 4);
}

TEST(a_ceiling_above_says_nothing_of_the_jobs_own_limit)
{
    begin_with(20, GIB);
    struct job *job = finished_job(GIB, MINUTE_MS);
    job->state = STATE_OOM;
    job->oom_limit = OOM_LIMIT_ABOVE;
    job->memory_limit_bytes = 64 * GIB;
    add(job);
    assert_int_equal(memory_now(), 3 * GIB / 2);
}

TEST(a_timeout_raises_the_time_unless_the_job_hung)
{
    static const enum job_state states[] = {STATE_TIMEOUT, STATE_ENDED, STATE_LOST};
    for (size_t i = 0; i < ARRAY_LENGTH(states); i++) {
        begin_with(20, GIB);
        int64_t usual_ms = advice_now().wall.amount;
        struct job *job = finished_job(GIB, 4 * HOUR_MS);
        job->state = states[i];
        job->time_limit_ms = 4 * HOUR_MS;
        add(job);
        assert_int_equal(advice_now().wall.amount, 6 * HOUR_MS);
        job->stalled_ms = 3 * HOUR_MS + 30 * MINUTE_MS;
        run_count--;
        add(job);
        assert_int_equal(advice_now().wall.amount, usual_ms);
    }
}

TEST(doubtful_runs_never_lower_the_advice)
{
    static const enum job_state states[] = {STATE_FAILED,  STATE_CANCELLED, STATE_LOST,
                                            STATE_RUNNING, STATE_SUCCEEDED, STATE_ENDED};
    static struct run whole[80];
    for (uint64_t trial = 0; trial < 300; trial++) {
        uint64_t seed = trial;
        size_t whole_count = 0;
        run_count = 0;
        for (size_t left = 1 + next_random(&seed) % 80; left > 0; left--) {
            add(finished_job(noise(&seed, 0.2) * GIB * (left > 20 ? 3 : 1),
                             noise(&seed, 0.2) * 1e6));
            whole[whole_count++] = runs[run_count - 1];
            while (next_random(&seed) % 3) {
                struct job *job = finished_job(uniform(&seed) * GIB, uniform(&seed) * 1e6);
                size_t kind = next_random(&seed) % ARRAY_LENGTH(states);
                job->state = states[kind];
                job->scope = kind < 4 ? SCOPE_JOB : kind == 4 ? SCOPE_SHARED : SCOPE_PARTIAL;
                job->totals[METRIC_CPU] = 0;
                add(job);
            }
        }
        struct advice plain = advice_for(whole, whole_count, &plainly);
        struct advice mixed = advice_now();
        assert_true(mixed.memory.amount >= plain.memory.amount);
        assert_true(mixed.wall.amount >= plain.wall.amount);
        assert_true(mixed.cpus >= plain.cpus);
        assert_int_equal(mixed.runs, whole_count);
    }
}

TEST(a_failed_run_raises_it_and_a_shared_one_does_not)
{
    begin_with(20, GIB);
    struct job *job = finished_job(5 * GIB, HOUR_MS);
    job->scope = SCOPE_SHARED;
    add(job);
    assert_true(memory_now() < 2 * GIB);
    job->scope = SCOPE_JOB;
    job->state = STATE_FAILED;
    add(job);
    assert_true(memory_now() > 5 * GIB);

    run_count = 0;
    add(job);
    assert_false(is_known(memory_now()));
    assert_true(remarks_hold("no advice yet"));
}

TEST(few_runs_and_swap_widen_the_margin)
{
    begin_with(1, GIB);
    assert_true(memory_now() >= GIB * 3 / 2);
    assert_true(isnan(advice_now().fitted));
    add_alike(2, GIB);
    assert_in_range(memory_now(), GIB * 5 / 4, GIB * 7 / 5);
    assert_true(remarks_hold("Few runs (3)"));
    add_alike(7, GIB);
    assert_false(remarks_hold("Few runs"));

    struct job *job = finished_job(GIB, HOUR_MS);
    job->state = STATE_ENDED;
    job->totals[METRIC_SWAP] = GIB;
    add(job);
    assert_true(memory_now() > 2 * GIB);
    assert_int_equal(advice_now().runs, 11);
}

TEST(never_mixes_sacct_with_its_own_memory)
{
    struct job *job = finished_job(9 * GIB, HOUR_MS);
    job->memory_source = SOURCE_SACCT;
    for (run_count = 0; run_count < 30;)
        add(job);
    add_alike(4, GIB);
    assert_true(memory_now() > 9 * GIB);
    assert_true(remarks_hold("from sacct"));
    add_alike(1, GIB);
    assert_true(memory_now() < 2 * GIB);
    assert_true(remarks_hold("30 runs from another source"));
}

static int64_t cpus_for(double asked, double busy, int64_t nodes, int64_t nodes_seen)
{
    struct job *job = finished_job(GIB, HOUR_MS);
    job->cpus = asked;
    job->nodes = nodes;
    job->nodes_seen = nodes_seen;
    job->memory_limit_bytes = 10 * GIB;
    job->totals[METRIC_CPU] = (int64_t)(busy * HOUR_MS);
    for (run_count = 0; run_count < 10;)
        add(job);
    return advice_now().cpus;
}

TEST(cpus_follow_use)
{
    assert_int_equal(cpus_for(16, 1.02, 1, 1), 1);
    assert_int_equal(cpus_for(16, 0, 1, 1), 1);
    assert_int_equal(cpus_for(16, 3.6, 1, 1), 4);
    assert_int_equal(cpus_for(16, 13.5, 1, 1), 16);
    assert_int_equal(cpus_for(1, 4, 1, 1), 4);
    assert_false(is_known(cpus_for(16, 0.1, 4, 1)));
    assert_false(is_known(memory_now()));
    assert_true(isnan(advice_now().saved_core_hours));
    assert_true(is_known(advice_now().wall.amount));
    assert_true(remarks_hold("Some nodes had no monitor"));
}

TEST(any_recent_run_raises_the_cpus)
{
    static const enum job_state states[] = {STATE_TIMEOUT, STATE_FAILED, STATE_SUCCEEDED};
    for (size_t i = 0; i < ARRAY_LENGTH(states); i++) {
        begin_with(40, GIB);
        struct job *job = finished_job(GIB, HOUR_MS);
        job->state = states[i];
        job->totals[METRIC_CPU] = HOUR_MS * 158 / 10;
        add(job);
        assert_int_equal(advice_now().cpus, 16);
    }
}

TEST(one_trial_on_fewer_nodes_does_not_change_the_shape)
{
    cpus_for(64, 64, 2, 2);
    add(finished_job(50 * MIB, 20 * SECOND_MS));
    assert_int_equal(advice_now().nodes, 2);
    assert_true(advice_now().wall.amount > HOUR_MS);
    add_alike(4, GIB);
    assert_int_equal(advice_now().nodes, 1);
}

TEST(the_source_of_memory_follows_the_latest_runs)
{
    begin_with(5, GIB);
    struct job *job = finished_job(20 * GIB, HOUR_MS);
    job->memory_source = SOURCE_SACCT;
    while (run_count < 35)
        add(job);
    assert_true(memory_now() > 20 * GIB);
    add_alike(5, GIB);
    assert_true(memory_now() < 2 * GIB);
    assert_true(remarks_hold("shows up to 20 GiB"));
}

TEST(bounds_count_when_no_run_has_finished)
{
    run_count = 0;
    struct job *job = finished_job(GIB / 2.0, HOUR_MS);
    job->state = STATE_OOM;
    job->scope = SCOPE_PARTIAL;
    job->memory_limit_bytes = GIB;
    add(job);
    assert_int_equal(memory_now(), 2 * GIB);
    job = finished_job(40 * GIB, HOUR_MS);
    job->state = STATE_TIMEOUT;
    job->memory_source = SOURCE_SACCT;
    add(job);
    assert_true(memory_now() > 40 * GIB);
}

TEST(names_the_column_that_an_export_lacks)
{
    run_count = 0;
    struct job *job = finished_job(GIB, HOUR_MS);
    job->memory_source = job->cpu_source = SOURCE_SACCT;
    job->state = STATE_UNKNOWN;
    add(job);
    assert_true(remarks_hold("add State"));
    job->state = STATE_SUCCEEDED;
    job->scope = SCOPE_PARTIAL;
    add(job);
    assert_true(remarks_hold("add TRESUsageInTot"));
    assert_false(is_known(memory_now()));
    assert_true(advice_now().wall.amount > HOUR_MS);
    assert_int_equal(advice_now().cpus, 1);
}

TEST(several_nodes_save_on_each_and_other_shapes_are_left_out)
{
    assert_int_equal(cpus_for(64, 7, 4, 4), 8);
    runs[0] = run_of_job(finished_job(40 * GIB, HOUR_MS));
    struct advice advice = advice_now();
    assert_true(advice.memory.amount < 2 * GIB);
    assert_int_equal(advice.runs_on_other_node_counts, 1);
    assert_float_equal(advice.saved_core_hours, 9 * (64 - 8), 1e-3);
    assert_float_equal(advice.saved_gib_hours, 9 * 4 * (10 - (double)advice.memory.amount / GIB),
                       1e-3);
}

/* The replay skips most estimates, and slides its window: neither may change the result. */
TEST(fitted_is_what_asking_before_each_run_gives)
{
    uint64_t seed = 5;
    size_t fits = 0;
    for (run_count = 0; run_count < 1100;) {
        double memory_bytes = noise(&seed, 0.3) * GIB * (run_count / 100 % 2 ? 4 : 1);
        fits += run_count && (double)memory_now() >= floor(memory_bytes);
        add_alike(1, memory_bytes);
    }
    assert_in_range(fits, 1050, 1095);
    assert_float_equal(advice_now().fitted, (double)fits / 1099, 1e-6);
}

TEST(extreme_figures_do_not_overflow)
{
    struct job *job = finished_job(1, 0);
    for (run_count = 0; run_count < 20;) {
        job->max_rss_bytes = job->wall_ms = job->totals[METRIC_CPU] = job->totals[METRIC_SWAP] =
            run_count % 3 ? INT64_MAX : 1;
        job->state = run_count % 7 ? STATE_SUCCEEDED : STATE_OOM;
        add(job);
        runs[run_count - 1].size = run_count % 3 == 1 ? 0 : 0x1p58f * (float)run_count;
    }
    assert_true(memory_now() >= INT64_MAX / 4);
    static const struct advice_options options = {true, "size", 0x1p62};
    assert_true(advice_for(runs, run_count, &options).first_memory_bytes >= INT64_MAX / 8);
}

TEST(gathers_by_name_in_order_and_drops_steps_beside_jobs)
{
    struct runs_by_name all = {0};
    for (int i = 0; i < 3000; i++) {
        char name[16];
        TEXT_FORMAT(name, "n%03d", i * 7 % 1000);
        struct run run = {.started_ms = -i, .is_step = i < 1000 || i % 1000 == 0};
        assert_int_equal(runs_by_name_add(&all, name, &run), 0);
    }
    runs_by_name_finish(&all);
    assert_int_equal(all.count, 1000);
    assert_int_equal(all.groups[0].count, 3);
    for (size_t i = 1; i < all.count; i++) {
        assert_true(strcmp(all.groups[i - 1].name, all.groups[i].name) < 0);
        assert_int_equal(all.groups[i].count, 2);
        assert_true(all.groups[i].runs[0].started_ms < all.groups[i].runs[1].started_ms);
    }
    runs_by_name_free(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fits_the_next_200_runs_without_waste),
        cmocka_unit_test(keeps_ahead_of_growth),
        cmocka_unit_test(a_step_up_is_not_growth),
        cmocka_unit_test(follows_a_lasting_fall_but_not_a_short_one),
        cmocka_unit_test(the_order_of_an_arrays_tasks_changes_little),
        cmocka_unit_test(arrays_show_a_fall_but_single_runs_after_them_do_not),
        cmocka_unit_test(a_first_try_saves_on_heavy_tails),
        cmocka_unit_test(a_first_try_suits_the_common_size),
        cmocka_unit_test(a_formula_reaches_four_times_the_largest_size),
        cmocka_unit_test(a_size_that_explains_nothing_gives_the_constant),
        cmocka_unit_test(a_formula_covers_kills_and_takes_a_first_try),
        cmocka_unit_test(clearly_exceeds_a_limit_that_killed),
        cmocka_unit_test(a_ceiling_above_says_nothing_of_the_jobs_own_limit),
        cmocka_unit_test(a_timeout_raises_the_time_unless_the_job_hung),
        cmocka_unit_test(doubtful_runs_never_lower_the_advice),
        cmocka_unit_test(a_failed_run_raises_it_and_a_shared_one_does_not),
        cmocka_unit_test(few_runs_and_swap_widen_the_margin),
        cmocka_unit_test(never_mixes_sacct_with_its_own_memory),
        cmocka_unit_test(cpus_follow_use),
        cmocka_unit_test(any_recent_run_raises_the_cpus),
        cmocka_unit_test(one_trial_on_fewer_nodes_does_not_change_the_shape),
        cmocka_unit_test(the_source_of_memory_follows_the_latest_runs),
        cmocka_unit_test(bounds_count_when_no_run_has_finished),
        cmocka_unit_test(names_the_column_that_an_export_lacks),
        cmocka_unit_test(several_nodes_save_on_each_and_other_shapes_are_left_out),
        cmocka_unit_test(fitted_is_what_asking_before_each_run_gives),
        cmocka_unit_test(extreme_figures_do_not_overflow),
        cmocka_unit_test(gathers_by_name_in_order_and_drops_steps_beside_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
