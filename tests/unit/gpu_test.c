/* A job's share of a GPU, from looks at made-up times; and what needs no driver. */
#include <string.h>
#include <sys/stat.h>

#include "gpu/amd_files.h"
#include "gpu/choice.h"
#include "gpu/presence.h"
#include "gpu/tally.h"
#include "unit.h"

static struct gpu_process job = {100, OWNER_JOB, .percent = 20, .memory_bytes = GIB};
static struct gpu_process stranger = {200, OWNER_STRANGER, .percent = 70, .memory_bytes = 8 * GIB};

/* A second at 90% and 100 W, by the job alone. */
static struct gpu_look usual_look(void)
{
    struct gpu_look look = {NOTHING_SEEN, .has_processes = true, .has_process_percents = true,
                            .process_count = 1, .processes = &job};
    look.at_ms = SECOND_MS;
    look.percent = 90;
    look.memory_bytes = 9 * GIB;
    look.power_mw = 100000;
    look.power_limit_mw = 700000;
    return look;
}

/* Adds `count` such looks, `look.at_ms` apart. A tally's very first takes no time. */
static struct gpu_reading play(struct gpu_tally *tally, struct gpu_look look, int count)
{
    int64_t span_ms = look.at_ms;
    for (int i = 0; i < count; i++) {
        look.at_ms = tally->at_ms + (tally->has_looked ? span_ms : 0);
        look.busy_us =
            is_known(look.percent) ? (look.at_ms - tally->at_ms) * 10 * look.percent : UNKNOWN;
        gpu_tally_add(tally, &look);
    }
    struct gpu_reading reading;
    gpu_tally_report(tally, &reading);
    return reading;
}

static int64_t energy_after(const int64_t *counters_mj, size_t count, int64_t span_ms)
{
    struct gpu_tally tally = {0};
    struct gpu_look look = usual_look();
    int64_t energy_mj = UNKNOWN;
    look.at_ms = span_ms;
    for (size_t i = 0; i < count; i++) {
        look.energy_counter_mj = counters_mj[i];
        int64_t later_mj = play(&tally, look, 1).energy_mj;
        assert_true(later_mj >= energy_mj);
        energy_mj = later_mj;
    }
    return energy_mj;
}

#define ENERGY_AFTER(span_ms, ...)                                                             \
    energy_after((int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), \
                 span_ms)

TEST(energy_follows_the_counter_and_power_bridges_its_gaps)
{
    assert_int_equal(ENERGY_AFTER(1000, 5000, 12000, 25000), 20000);
    assert_int_equal(ENERGY_AFTER(1000, 5000, 12000, 3, 7003), 7000 + 100000 + 7000);
    assert_int_equal(ENERGY_AFTER(1000, 5000, INT64_C(1) << 50), 100000);
    assert_int_equal(ENERGY_AFTER(1000, 5000, UNKNOWN, 9000, 16000), 207000);
}

TEST(a_counter_that_power_belies_is_not_believed)
{
    assert_int_equal(ENERGY_AFTER(1000, 906, 1004, 950, 1010), 300000);
    assert_int_equal(ENERGY_AFTER(1000, 5000, 9005000), 100000);
}

TEST(a_slow_counter_is_awaited_and_a_frozen_one_is_not_counted_twice)
{
    assert_int_equal(ENERGY_AFTER(20, 5000, 5000, 5000, 5600), 600);
    assert_int_equal(ENERGY_AFTER(1000, 50, 50, 50, 50, 50), 400000);
    assert_int_equal(ENERGY_AFTER(1000, 50, 50, 50, 50, 400050, 407050), 407000);
}

TEST(a_total_that_misses_a_clear_part_is_unknown)
{
    struct gpu_tally tally = {0};
    struct gpu_look silent = {NOTHING_SEEN, .at_ms = SECOND_MS};
    play(&tally, usual_look(), 101);
    assert_int_equal(play(&tally, silent, 2).busy_ms, 90000);
    struct gpu_reading reading = play(&tally, silent, 10);
    assert_false(is_known(reading.busy_ms) || is_known(reading.energy_mj) ||
                 is_known(reading.max_memory_bytes));
}

TEST(time_beyond_the_drivers_history_is_not_guessed)
{
    struct gpu_tally tally = {0};
    struct gpu_look look = usual_look();
    look.energy_counter_mj = 1000;
    play(&tally, look, 1);
    look.at_ms = 45 * SECOND_MS;
    look.energy_counter_mj = 801000;
    struct gpu_reading reading = play(&tally, look, 1);
    assert_false(is_known(reading.busy_ms));
    assert_int_equal(reading.energy_mj, 800000);
}

TEST(a_stranger_counts_for_the_spans_on_both_sides_of_it)
{
    struct gpu_tally tally = {0};
    struct gpu_look shared = usual_look();
    shared.processes = (struct gpu_process[]){job, stranger};
    shared.process_count = 2;
    play(&tally, usual_look(), 3);
    assert_int_equal(play(&tally, shared, 1).memory_bytes, GIB);
    struct gpu_reading reading = play(&tally, usual_look(), 2);
    assert_int_equal(reading.busy_ms, 900 + 900 + 200 + 200 + 900);
    assert_int_equal(reading.flags, GPU_IS_SHARED);
    assert_false(is_known(reading.energy_mj));
}

TEST(a_list_that_fails_does_not_give_a_strangers_use_to_the_job)
{
    struct gpu_tally tally = {0};
    struct gpu_look look = usual_look();
    look.processes = &stranger;
    play(&tally, look, 2);
    look.has_processes = false;
    look.process_count = 0;
    struct gpu_reading reading = play(&tally, look, 3);
    assert_false(is_known(reading.busy_ms) || is_known(reading.memory_bytes));
}

TEST(a_process_that_came_and_went_is_the_jobs_only_on_an_unshared_gpu)
{
    struct gpu_look look = usual_look();
    look.processes = &(struct gpu_process){300, OWNER_GONE, .has_ended = true, .percent = 90};
    assert_int_equal(play(&(struct gpu_tally){0}, look, 3).busy_ms, 1800);
    assert_false(is_known(play(&(struct gpu_tally){.is_granted_as_share = true}, look, 3).busy_ms));
}

TEST(work_between_two_looks_has_unknown_memory)
{
    struct gpu_tally tally = {0};
    struct gpu_look empty = usual_look();
    empty.process_count = 0;
    empty.percent = 0;
    assert_int_equal(play(&tally, empty, 3).max_memory_bytes, 0);
    empty.percent = 50;
    assert_false(is_known(play(&tally, empty, 1).max_memory_bytes));
    assert_int_equal(play(&tally, usual_look(), 1).max_memory_bytes, 9 * GIB);
}

TEST(a_gpu_found_by_use_stops_counting_when_the_job_leaves_it)
{
    struct gpu_tally tally = {.is_by_use = true};
    struct gpu_look look = usual_look();
    play(&tally, look, 3);
    look.process_count = 0;
    struct gpu_reading left = play(&tally, look, 1);
    look.process_count = 1;
    look.processes = &stranger;
    struct gpu_reading reading = play(&tally, look, 10);
    assert_int_equal(reading.busy_ms, left.busy_ms);
    assert_int_equal(reading.energy_mj, 300000);
    assert_int_equal(reading.memory_bytes, 0);
    assert_int_equal(reading.flags, GPU_IS_FOUND_BY_USE);
}

TEST(in_a_container_memory_without_a_process_gives_a_stranger_away)
{
    struct gpu_tally tally = {.may_hide_strangers = true};
    struct gpu_look empty = usual_look();
    empty.process_count = 0;
    play(&tally, empty, 1);
    assert_int_equal(play(&tally, usual_look(), 1).flags, 0);
    assert_int_equal(play(&tally, empty, 2).flags, GPU_IS_SHARED);
    assert_int_equal(play(&tally, usual_look(), 5).memory_bytes, GIB);
    empty.memory_bytes = 0;
    play(&tally, empty, 1);
    assert_int_equal(play(&tally, usual_look(), 1).memory_bytes, 9 * GIB);
}

TEST(spinning_needs_full_utilisation_low_power_and_still_memory)
{
    struct gpu_look look = usual_look();
    assert_int_equal(play(&(struct gpu_tally){0}, look, 2).spinning_ms, 0);
    look.percent = 100;
    assert_int_equal(play(&(struct gpu_tally){0}, look, 2).spinning_ms, 1000);
    look.memory_activity_percent = 10;
    assert_int_equal(play(&(struct gpu_tally){0}, look, 2).spinning_ms, 0);
    look.memory_activity_percent = 0;
    look.power_mw = 300000;
    assert_int_equal(play(&(struct gpu_tally){0}, look, 2).spinning_ms, 0);
}

TEST(the_recent_maximum_starts_again_with_each_reading)
{
    struct gpu_tally tally = {0};
    struct gpu_look look = usual_look();
    look.at_ms = 0;
    gpu_tally_add(&tally, &look);
    look.memory_bytes = GIB;
    assert_int_equal(play(&tally, look, 1).recent_max_memory_bytes, 9 * GIB);
    assert_int_equal(play(&tally, look, 1).recent_max_memory_bytes, GIB);
}

TEST(indices_of_mixed_cards_count_only_in_pci_order)
{
    static const struct gpu_list list = {{{"GPU-aa", "T4"}, {"GPU-bb", "A100", .index = 1}}, 2};
    struct gpu_variables variables = {{[VAR_CUDA_VISIBLE_DEVICES] = "0"}};
    struct gpu_choice choice;
    gpu_choose(&list, &variables, false, &choice);
    assert_true(choice.is_by_use && choice.count == 2);
    variables.values[VAR_CUDA_DEVICE_ORDER] = "PCI_BUS_ID";
    gpu_choose(&list, &variables, false, &choice);
    assert_true(!choice.is_by_use && choice.count == 1);
}

static int64_t energy_in(int format, int revision, size_t offset, uint64_t counter)
{
    char bytes[120] = {sizeof bytes, 0, (char)format, (char)revision};
    memcpy(bytes + offset, &counter, sizeof counter);
    return amd_metrics_parse((struct span){bytes, sizeof bytes}).energy_counter_mj;
}

TEST(amds_energy_counter_is_read_only_in_known_versions)
{
    assert_int_equal(energy_in(1, 3, 24, 0x18000), 1500);
    assert_int_equal(energy_in(1, 5, 88, 0x18000), 1500);
    assert_false(is_known(energy_in(1, 0, 24, 0x18000)));
    assert_false(is_known(energy_in(1, 6, 24, 0x18000)));
    assert_false(is_known(energy_in(2, 1, 24, 0x18000)));
    assert_false(is_known(energy_in(1, 3, 24, UINT64_MAX)));
}

static bool is_present_with(const char *sysroot, const char *name, const char *value)
{
    clearenv();
    setenv(name, value, 1);
    return gpu_may_be_present(sysroot, 0);
}

TEST(a_helper_is_wanted_for_a_granted_or_an_open_gpu)
{
    char root[] = "/tmp/jobmon-gpu-test-XXXXXX", dev[64], control[64], card[64];
    assert_non_null(mkdtemp(root));
    TEXT_FORMAT(dev, "%s/dev", root);
    TEXT_FORMAT(control, "%s/nvidiactl", dev);
    TEXT_FORMAT(card, "%s/nvidia3", dev);
    assert_true(mkdir(dev, 0700) == 0 && mkfifo(control, 0600) == 0);
    assert_false(is_present_with(root, "NVIDIA_VISIBLE_DEVICES", "all"));
    assert_true(is_present_with(root, "CUDA_VISIBLE_DEVICES", "GPU-6a96bd13"));
    assert_true(is_present_with(root, "ROCR_VISIBLE_DEVICES", "0"));
    assert_true(is_present_with(root, "SLURM_JOB_GPUS", "3"));
    assert_int_equal(mkfifo(card, 0600), 0);
    assert_true(is_present_with(root, "OTHER", ""));
    assert_false(is_present_with(root, "CUDA_VISIBLE_DEVICES", ""));
    assert_false(is_present_with(root, "CUDA_VISIBLE_DEVICES", "10000"));
    assert_true(unlink(card) == 0 && unlink(control) == 0 && rmdir(dev) == 0 && rmdir(root) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energy_follows_the_counter_and_power_bridges_its_gaps),
        cmocka_unit_test(a_counter_that_power_belies_is_not_believed),
        cmocka_unit_test(a_slow_counter_is_awaited_and_a_frozen_one_is_not_counted_twice),
        cmocka_unit_test(a_total_that_misses_a_clear_part_is_unknown),
        cmocka_unit_test(time_beyond_the_drivers_history_is_not_guessed),
        cmocka_unit_test(a_stranger_counts_for_the_spans_on_both_sides_of_it),
        cmocka_unit_test(a_list_that_fails_does_not_give_a_strangers_use_to_the_job),
        cmocka_unit_test(a_process_that_came_and_went_is_the_jobs_only_on_an_unshared_gpu),
        cmocka_unit_test(work_between_two_looks_has_unknown_memory),
        cmocka_unit_test(a_gpu_found_by_use_stops_counting_when_the_job_leaves_it),
        cmocka_unit_test(in_a_container_memory_without_a_process_gives_a_stranger_away),
        cmocka_unit_test(spinning_needs_full_utilisation_low_power_and_still_memory),
        cmocka_unit_test(the_recent_maximum_starts_again_with_each_reading),
        cmocka_unit_test(indices_of_mixed_cards_count_only_in_pci_order),
        cmocka_unit_test(amds_energy_counter_is_read_only_in_known_versions),
        cmocka_unit_test(a_helper_is_wanted_for_a_granted_or_an_open_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
