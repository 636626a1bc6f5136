/* The limits in HTCondor's job ad and in Grid Engine's spool. */
#include "machine.h"

#include "sched/gridengine_spool.h"
#include "sched/job_ad.h"

struct example {
    const char *text;
    int64_t expected;
};

#define CHECK(read, ...)                                                                           \
    static const struct example examples[] = {__VA_ARGS__};                                        \
    for (size_t i = 0; i < ARRAY_LENGTH(examples); i++) {                                          \
        if (read(span_of(examples[i].text)) != examples[i].expected)                               \
            fail_msg("%s gives %jd", examples[i].text, (intmax_t)read(span_of(examples[i].text))); \
    }

#define REMOVE "PeriodicRemove = "
#define ELAPSED "(time() - EnteredCurrentStatus)"

TEST(an_ad_gives_its_shortest_time_limit)
{
    CHECK(job_ad_time_limit_ms, {"AllowedExecuteDuration = 600", 10 * MINUTE_MS},
          {"AllowedExecuteDuration = 7200\nAllowedJobDuration = 60 * 60", HOUR_MS},
          {REMOVE "(JobStatus == 2) && " ELAPSED " > (2 * 3600)", 2 * HOUR_MS},
          {"PeriodicHold = CurrentTime - JobCurrentStartDate >= 60 && JobStatus == 2", MINUTE_MS},
          {REMOVE "(NumJobStarts > 3) || " ELAPSED " > MaxRuntime\nMaxRuntime = 60", MINUTE_MS});
}

TEST(a_condition_that_may_not_end_the_job_is_no_limit)
{
    CHECK(job_ad_time_limit_ms, {REMOVE "false\nMaxRuntime = 60", UNKNOWN},
          {REMOVE "JobStatus == 5 && " ELAPSED " > 60", UNKNOWN},
          {REMOVE ELAPSED " > 60 && RemoteUserCpu < 1", UNKNOWN},
          {REMOVE "JobStatus == 5 && (NumHolds > 1 || " ELAPSED " > 60)", UNKNOWN},
          {REMOVE ELAPSED " > 60 || IsTest ? false : true", UNKNOWN},
          {REMOVE "!(" ELAPSED " > 60)", UNKNOWN}, {REMOVE ELAPSED " > 60 + 60", UNKNOWN},
          {REMOVE ELAPSED " > Missing", UNKNOWN}, {REMOVE "time() - QDate > 60", UNKNOWN},
          {"AllowedJobDuration = 4000000000 * 4000000000", UNKNOWN});
}

TEST(memory_is_for_each_slot_unless_it_is_for_the_job)
{
    CHECK(gridengine_memory_limit_bytes, {"h_vmem=500M\nhost_slots=2", 1000 * MIB},
          {"h_vmem=1.5G\nh_vmem_is_consumable_job=1\nhost_slots=2", 1536 * MIB},
          {"h_vmem=2g\ns_vmem=INFINITY", 2000000000}, {"h_vmem=2G\nh_rss=4096", 4096},
          {"h_vmem=INFINITY", UNKNOWN}, {"h_vmem=0", UNKNOWN}, {"h_vmem=9999999999T", UNKNOWN});
}

/* `times` stands before fourteen limits that are all INFINITY, and has | for each NUL. */
static int64_t time_limit_ms(struct span times)
{
    static const char *const kinds[] = {"cpu", "fsize", "data", "stack", "core", "rss", "vmem"};
    char config[512] = "", job[512];
    TEXT_FORMAT(job, "all.q|00:05:00||%.*s|", (int)times.length, times.start);
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        text_append(config, sizeof config, "h_%s=INFINITY\ns_%s=INFINITY\n", kinds[i], kinds[i]);
        text_append(job, sizeof job, "INFINITY|INFINITY|");
    }
    struct span bytes = {job, strlen(job) + 1};
    for (char *bar = job; (bar = strchr(bar, '|')); bar++)
        *bar = '\0';
    return gridengine_time_limit_ms(span_of(config), bytes);
}

TEST(the_spooled_job_gives_the_lower_of_its_two_times)
{
    CHECK(time_limit_ms, {"INFINITY|600", 10 * MINUTE_MS}, {"0:9:0|600", 9 * MINUTE_MS},
          {"48::|INFINITY", 2 * DAY_MS}, {"INFINITY|INFINITY", UNKNOWN}, {"1:30|1:2:3:4", UNKNOWN});
}

TEST(a_spooled_job_of_another_form_gives_no_time)
{
    static const char job[] = "\0"
                              "540\0"
                              "600\0INFINITY\0";
    assert_int_equal(
        gridengine_time_limit_ms(span_of("s_cpu=INFINITY"), (struct span){job, sizeof job}),
        UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ad_gives_its_shortest_time_limit),
        cmocka_unit_test(a_condition_that_may_not_end_the_job_is_no_limit),
        cmocka_unit_test(memory_is_for_each_slot_unless_it_is_for_the_job),
        cmocka_unit_test(the_spooled_job_gives_the_lower_of_its_two_times),
        cmocka_unit_test(a_spooled_job_of_another_form_gives_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
