/* Groups of jobs, and what counts towards their totals. */
#include <string.h>

#include "analysis/group.h"
#include "unit.h"

/* One hour on 4 CPUs and 8 GiB, of which it used one CPU and 2 GiB. */
static struct job wasteful_job(const char *name)
{
    struct job job;
    job_clear(&job);
    TEXT_COPY(job.name, name);
    TEXT_COPY(job.scheduler, "slurm");
    job.state = STATE_SUCCEEDED;
    job.scope = SCOPE_JOB;
    job.wall_ms = job.totals[METRIC_CPU] = HOUR_MS;
    job.cpus = 4;
    job.max_rss_bytes = 2 * GIB;
    job.memory_limit_bytes = 8 * GIB;
    return job;
}

static void expect_usage(struct usage usage, double used, double granted, double reserved,
                         double unused)
{
    if (fabs(usage.used - used) + fabs(usage.granted - granted) + fabs(usage.reserved - reserved) +
            fabs(usage.unused - unused) <
        1e-9)
        return;
    fail_msg("got %g %g %g %g", usage.used, usage.granted, usage.reserved, usage.unused);
}

static struct groups groups_by(const char *first, const char *second)
{
    struct groups groups = {.key_count = second ? 2 : 1};
    assert_int_equal(job_key_parse(first, &groups.keys[0], NULL), 0);
    if (second)
        assert_int_equal(job_key_parse(second, &groups.keys[1], NULL), 0);
    return groups;
}

TEST(unused_is_what_was_asked_for_and_not_used)
{
    struct job job = wasteful_job("a");
    expect_usage(usage_of_cpu(&job), 1, 4, 4, 3);
    expect_usage(usage_of_memory(&job), 2, 8, 8, 6);
    job.totals[METRIC_CPU] = 5 * HOUR_MS;
    expect_usage(usage_of_cpu(&job), 5, 4, 4, 0);
    job.state = STATE_OOM;
    expect_usage(usage_of_memory(&job), 8, 8, 8, 0);
}

TEST(memory_counts_on_the_nodes_that_were_seen)
{
    struct job job = wasteful_job("a");
    job.nodes = 4;
    expect_usage(usage_of_memory(&job), 8, 32, 32, 24);
    job.nodes_seen = 2;
    expect_usage(usage_of_memory(&job), 4, 16, 16, 12);
}

TEST(doubtful_figures_are_no_waste)
{
    struct job job = wasteful_job("a");
    for (job.scope = SCOPE_SHARED; job.scope <= SCOPE_PARTIAL; job.scope++) {
        bool was_its_own = job.scope == SCOPE_PARTIAL;
        expect_usage(usage_of_cpu(&job), 0, 0, 4 * was_its_own, 0);
        expect_usage(usage_of_memory(&job), 0, 0, 8 * was_its_own, 0);
    }
    job = wasteful_job("a step");
    TEXT_COPY(job.step, "1");
    expect_usage(usage_of_cpu(&job), 1, 4, 0, 0);
    expect_usage(usage_of_memory(&job), 2, 8, 0, 0);
    job = wasteful_job("on a laptop");
    job.scheduler[0] = '\0';
    expect_usage(usage_of_cpu(&job), 1, 4, 0, 0);
    job = wasteful_job("running");
    job.state = STATE_RUNNING;
    expect_usage(usage_of_memory(&job), 0, 0, 8, 0);
    job = wasteful_job("unmeasured");
    job.max_rss_bytes = job.totals[METRIC_CPU] = UNKNOWN;
    expect_usage(usage_of_cpu(&job), 0, 0, 4, 0);
    expect_usage(usage_of_memory(&job), 0, 0, 8, 0);
}

TEST(keys_never_run_together)
{
    static const char *const cases[][2] = {
        {"ab", "t=c"}, {"a", "t=bc"}, {"a", "t="}, {"a", "u=1"}, {"", "t=a"}};
    struct groups groups = groups_by("name", "tag:t");
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(cases); i++) {
        struct job job = wasteful_job(cases[i / 2][0]);
        assert_int_equal(tags_add(&job.tags, cases[i / 2][1], NULL), 0);
        assert_int_equal(groups_add(&groups, &job), 0);
    }
    assert_int_equal(groups.count, ARRAY_LENGTH(cases));
    groups_free(&groups);
}

TEST(many_groups_keep_their_own_values)
{
    enum {
        GROUPS = 3000
    };
    struct groups groups = groups_by("array_index", NULL);
    struct job job = wasteful_job("a");
    for (int64_t i = 0; i < 3 * (int64_t)GROUPS; i++) {
        job.max_rss_bytes = job.array_index = i % GROUPS;
        assert_int_equal(groups_add(&groups, &job), 0);
    }
    assert_int_equal(groups.count, GROUPS);
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = groups.items[i];
        assert_int_equal(group->runs, 3);
        assert_int_equal(group->values[FIGURE_MEMORY].items[2], group->keys[0].integer);
    }
    groups_free(&groups);
}

TEST(kills_are_unknown_until_seen_and_never_a_neighbours)
{
    struct groups groups = groups_by("name", NULL);
    struct job job = wasteful_job("a");
    job.scope = SCOPE_SHARED;
    job.totals[METRIC_OOM_KILLS] = 7;
    assert_int_equal(groups_add(&groups, &job), 0);
    const struct group *group = groups.items[0];
    assert_false(is_known(group->oom_kills));
    job = wasteful_job("a");
    job.state = STATE_OOM;
    assert_int_equal(groups_add(&groups, &job), 0);
    assert_int_equal(group->oom_kills, 1);
    assert_int_equal(group->failures, 1);
    groups_free(&groups);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unused_is_what_was_asked_for_and_not_used),
        cmocka_unit_test(memory_counts_on_the_nodes_that_were_seen),
        cmocka_unit_test(doubtful_figures_are_no_waste),
        cmocka_unit_test(keys_never_run_together),
        cmocka_unit_test(many_groups_keep_their_own_values),
        cmocka_unit_test(kills_are_unknown_until_seen_and_never_a_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
