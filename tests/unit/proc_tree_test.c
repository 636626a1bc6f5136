/* Membership, CPU time and memory of a process tree, on a fake /proc. */
#include "fake_proc.h"
#include "proc/budget.h"
#include "proc/memory.h"
#include "proc/process.h"
#include "proc/rusage_peak.h"

static int64_t poll_for(unsigned wanted, enum metric metric)
{
    struct sample sample = {0};
    assert_int_equal(proc_tree_sample(fake_tree(), wanted, &sample, NULL), 0);
    return sample_get(&sample, metric);
}

static int64_t cpu_ms(void)
{
    return poll_for(PROC_WANT_CPU, METRIC_CPU) / 1000;
}

static int64_t memory_kib(void)
{
    return poll_for(PROC_WANT_MEMORY, METRIC_RSS) / KIB;
}

static void assert_poll_fails(unsigned wanted, const char *part)
{
    struct sample sample = {0};
    struct error error;
    assert_true(proc_tree_sample(fake_tree(), wanted, &sample, &error) < 0);
    assert_non_null(strstr(error.text, part));
}

TEST(a_name_may_hold_anything)
{
    PROCESS(100, .name = "a) R 1 (b", .user = 300, .system = 100);
    assert_int_equal(cpu_ms(), 4000);
    PROCESS(100, .name = "\n) (", .user = 300, .system = 200);
    assert_int_equal(cpu_ms(), 5000);
}

TEST(a_cut_or_damaged_stat_line_is_refused_or_sane)
{
    const char whole[] = "7 (x) S 1 7 7 0 -1 0 1 2 3 4 5 6 7 8 20 0 1 0 99 4096 12 0";
    struct process process;
    for (size_t length = 0; length < (size_t)(strstr(whole, "99") - whole); length++)
        assert_int_equal(process_parse((struct span){whole, length}, &process), -EINVAL);
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char text[sizeof whole];
        memcpy(text, whole, sizeof text);
        for (int change = 0; change < 3; change++)
            text[next_random(&seed) % sizeof text] = "()- 9\n\0x"[next_random(&seed) % 8];
        if (process_parse((struct span){text, sizeof text - 1}, &process) == 0)
            assert_true(process.user_ticks >= 0 && process.parent >= 0 && !process.name[15]);
    }
}

TEST(a_bad_number_fails_the_poll_and_loses_nothing)
{
    PROCESS(100, .user = 100);
    assert_int_equal(cpu_ms(), 1000);
    const char *const bad[] = {"18446744073709551616", "-1", "12x", ""};
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++) {
        char text[128];
        TEXT_FORMAT(text, "100 (x) S 1 0 0 0 -1 0 0 0 0 0 %s 0 0 0 20 0 1 0 0 0 0\n", bad[i]);
        put_file(100, "stat", bad[i][0] ? text : "");
        assert_poll_fails(PROC_WANT_CPU, "/proc/100/stat");
        PROCESS(100, .user = 100);
        TEXT_FORMAT(text, "Pss_Anon: %s kB\n", bad[i]);
        put_file(100, "smaps_rollup", text);
        assert_poll_fails(PROC_WANT_MEMORY, "process 100");
    }
    assert_int_equal(cpu_ms(), 1000);
}

TEST(a_reaped_child_counts_once)
{
    PROCESS(100, .user = 100);
    PROCESS(101, .parent = 100, .user = 200);
    assert_int_equal(cpu_ms(), 3000);
    end_process(101);
    PROCESS(100, .user = 100, .children_user = 250);
    assert_int_equal(cpu_ms(), 3500);
    assert_int_equal(cpu_ms(), 3500);
}

TEST(a_child_that_is_reaped_in_the_middle_of_a_poll_counts_once)
{
    PROCESS(100);
    PROCESS(101, .parent = 100, .user = 200);
    assert_int_equal(cpu_ms(), 2000);
    end_process(101);
    assert_int_equal(cpu_ms(), 2000);
    PROCESS(100, .children_user = 210);
    assert_int_equal(cpu_ms(), 2100);
}

TEST(an_orphan_stays_a_member_and_its_time_outlasts_it)
{
    PROCESS(100);
    PROCESS(101, .parent = 100, .user = 10);
    PROCESS(102, .parent = 101, .user = 100);
    assert_int_equal(cpu_ms(), 1100);
    end_process(101);
    PROCESS(100, .children_user = 10);
    PROCESS(102, .parent = 1, .user = 200);
    assert_int_equal(cpu_ms(), 2100);
    end_process(102);
    PROCESS(100, .children_user = 60);
    assert_int_equal(cpu_ms(), 2600);
}

TEST(a_child_that_dies_with_its_parent_is_not_lost)
{
    PROCESS(100);
    PROCESS(101, .parent = 100, .user = 10);
    PROCESS(102, .parent = 101, .user = 500);
    assert_int_equal(cpu_ms(), 5100);
    end_process(101);
    end_process(102);
    for (int own = 1; own < 5; own++) {
        PROCESS(100, .user = own, .children_user = 10);
        assert_int_equal(cpu_ms(), 5100 + own * 10);
    }
}

TEST(children_that_nobody_waits_for_are_kept)
{
    PROCESS(100);
    PROCESS(101, .parent = 100, .ignores_children = true);
    PROCESS(102, .parent = 101, .user = 100);
    assert_int_equal(cpu_ms(), 1000);
    end_process(102);
    PROCESS(100, .children_user = 30);
    assert_int_equal(cpu_ms(), 1300);
}

TEST(a_reused_pid_is_a_stranger)
{
    PROCESS(100, .start = 5);
    PROCESS(101, .parent = 100, .start = 6, .user = 100);
    assert_int_equal(cpu_ms(), 1000);
    PROCESS(101, .parent = 1, .start = 90, .user = 7000);
    PROCESS(102, .parent = 101, .start = 91, .user = 7000);
    assert_int_equal(cpu_ms(), 1000);
    PROCESS(100, .start = 95, .user = 7000);
    assert_int_equal(cpu_ms(), 1000);
    assert_int_equal(poll_for(PROC_WANT_MEMORY, METRIC_RSS), UNKNOWN);
}

TEST(an_early_orphan_is_known_by_its_group_but_a_pipeline_is_not)
{
    PROCESS(1, .session = 1);
    PROCESS(50, .parent = 1, .session = 50);
    PROCESS(100, .parent = 50, .group = 100, .session = 50);
    PROCESS(101, .parent = 50, .group = 100, .session = 50, .user = 900);
    PROCESS(103, .parent = 1, .group = 100, .session = 50, .user = 100);
    assert_int_equal(cpu_ms(), 1000);
}

TEST(descendants_are_found_after_pids_wrap)
{
    for (int pid = 100; pid > 90; pid--)
        PROCESS(pid, .parent = pid + 1, .user = 1);
    assert_int_equal(cpu_ms(), 100);
}

TEST(where_the_kernel_lists_children_no_other_process_is_read)
{
    PROCESS(100, .threads = 2);
    put_file(100, "task/100/children", "");
    put_file(100, "task/105/children", "7 ");
    PROCESS(7, .parent = 100, .user = 10);
    put_file(7, "task/7/children", "300 301 ");
    PROCESS(300, .parent = 7, .user = 20);
    PROCESS(400, .parent = 100, .user = 900);
    assert_int_equal(cpu_ms(), 300);
}

static int list_members(int members_fd, int (*visit)(void *context, pid_t pid), void *context)
{
    int result = 0;
    for (pid_t pid = 100 + members_fd; result == 0 && pid >= 100; pid--)
        result = visit(context, pid);
    return result;
}

TEST(monitors_and_their_hooks_never_count)
{
    const struct proc_tree_options options = {fake_fd, .each_member = list_members, 5};
    assert_int_equal(proc_tree_open(&tree, &options, NULL), 0);
    assert_poll_fails(PROC_WANT_CPU, "visible");
    PROCESS(100, .parent = 1, .user = 10);
    PROCESS(101, .parent = 1, .name = MONITOR_PROCESS_NAME, .user = 500, .children_user = 500);
    PROCESS(102, .parent = 101, .group = 102, .user = 500);
    PROCESS(103, .parent = 102, .group = 102, .user = 500);
    PROCESS(104, .parent = 1, .group = 102, .user = 500);
    assert_int_equal(cpu_ms(), 100);
    assert_int_equal(poll_for(PROC_WANT_EXTRAS, METRIC_TASKS), 1);
    assert_int_equal(poll_for(PROC_WANT_EXTRAS, METRIC_IO_READ), UNKNOWN);
}

TEST(a_job_that_is_not_visible_leaves_the_cgroups_figure_alone)
{
    struct sample sample = {0};
    assert_poll_fails(PROC_WANT_MEMORY, "visible");
    sample_set(&sample, METRIC_CPU, 5);
    assert_int_equal(proc_tree_sample(fake_tree(), PROC_WANT_MEMORY, &sample, NULL), 0);
    assert_false(sample_has(&sample, METRIC_RSS));
}

TEST(of_a_wrapper_only_the_children_count)
{
    const struct proc_tree_options options = {fake_fd, ROOT_PID, .root_is_wrapper = true};
    assert_int_equal(proc_tree_open(&tree, &options, NULL), 0);
    PROCESS(100, .user = 500, .children_user = 20);
    PROCESS(101, .parent = 100, .user = 10);
    put_file(100, "smaps_rollup", "Pss_Anon: 900 kB\n");
    put_file(101, "smaps_rollup", "Pss_Anon: 4 kB\n");
    assert_int_equal(cpu_ms(), 300);
    assert_int_equal(memory_kib(), 4);
}

/* Processes come and go at random. No poll may see more than was used, or less than it showed. */
TEST(cpu_time_stays_between_what_was_seen_and_what_was_used)
{
    struct fake job[12] = {{100, .parent = 1}};
    uint64_t seed = 7;
    int used = 0, seen = 0, unseen[ARRAY_LENGTH(job)] = {0};
    put_stat(job[0]);
    for (int step = 1; step < 1500; step++) {
        size_t at = next_random(&seed) % ARRAY_LENGTH(job);
        struct fake *one = &job[at], *other = &job[next_random(&seed) % ARRAY_LENGTH(job)];
        if (!one->pid && other->pid) {
            *one = (struct fake){100 + (int)at, .parent = other->pid, .start = step};
            put_stat(*one);
            cpu_ms();
        } else if (one->pid && (at == 0 || next_random(&seed) % 3)) {
            one->user += 5, used += 5, unseen[at] += 5;
            put_stat(*one);
        } else if (one->pid) {
            for (other = job; other < job + ARRAY_LENGTH(job); other++) {
                if (other->pid == one->parent)
                    other->children_user += one->user + one->children_user;
                if (other->parent == one->pid)
                    other->parent = 1;
                if (other->pid)
                    put_stat(*other);
            }
            end_process(one->pid);
            *one = (struct fake){0};
            unseen[at] = 0;
        }
        if (step % 4 == 0) {
            for (size_t i = 0; i < ARRAY_LENGTH(job); i++)
                seen += unseen[i], unseen[i] = 0;
            assert_in_range(cpu_ms(), seen * 10, used * 10);
        }
    }
}

TEST(memory_is_the_share_of_anonymous_and_shared_pages)
{
    PROCESS(100);
    PROCESS(101, .parent = 100, .state = 'Z');
    put_file(100, "smaps_rollup",
             "1000-2000 ---p 00000000 00:00 0 [rollup]\nRss: 9000 kB\nPss: 7000 kB\n"
             "Pss_Anon:  1000 kB\nPss_File: 5800 kB\nPss_Shmem:  200 kB\nSwapPss: 8 kB\n");
    assert_int_equal(memory_kib(), 1200);
    assert_int_equal(poll_for(PROC_WANT_MEMORY, METRIC_SWAP), 8 * KIB);
    /* Half of its pages were freed lazily, and so is half of its share. */
    put_file(100, "smaps_rollup", "Pss_Anon: 1000 kB\nAnonymous: 4000 kB\nLazyFree: 2000 kB\n");
    assert_int_equal(memory_kib(), 500);
}

TEST(older_kernels_are_read_mapping_by_mapping)
{
    char smaps[8192];
    PROCESS(100);
    put_file(100, "smaps_rollup", "Rss: 9000 kB\nPss: 7000 kB\nAnonymous: 2000 kB\n");
    TEXT_FORMAT(smaps,
                "a000-b000 rw-p 0 00:00 0 [heap]\nRss: 2000 kB\nPss: 1000 kB\nAnonymous: 2000 kB\n"
                "b000-c000 r--p 0 08:01 9 /%05000d\nRss: 5000 kB\nPss: 5000 kB\nAnonymous: 0 kB\n"
                "c000-d000 rw-p 0 08:01 9 /lib/c.so\nRss: 40 kB\nPss: 40 kB\nAnonymous: 30 kB\n"
                "d000-e000 rw-s 0 00:05 3 /dev/zero (deleted)\nRss: 400 kB\nPss: 200 kB\n",
                0);
    put_file(100, "smaps", smaps);
    assert_int_equal(memory_kib(), 1230);
    put_file(
        100, "smaps",
        "a000-b000 rw-p 0 00:00 0\nRss: 90 kB\nPss: 90 kB\nAnonymous: 90 kB\nLazyFree: 80 kB\n");
    assert_int_equal(memory_kib(), 10);
}

TEST(a_process_that_cannot_be_read_is_not_nothing)
{
    PROCESS(100);
    assert_poll_fails(PROC_WANT_MEMORY, "process 100");
    put_file(100, "status", "Name:\tx\nVmRSS:\t900 kB\nRssAnon:\t 70 kB\nRssShmem:\t 7 kB\n");
    assert_int_equal(memory_kib(), 77);
}

TEST(a_child_of_vfork_does_not_double_its_parent)
{
    PROCESS(100, .state = 'D', .resident = 2500);
    PROCESS(101, .parent = 100, .flags = 0x40, .resident = 2500);
    put_file(100, "smaps_rollup", "Pss_Anon: 9000 kB\n");
    put_file(101, "smaps_rollup", "Pss_Anon: 9000 kB\n");
    assert_int_equal(memory_kib(), 9000);
    PROCESS(101, .parent = 100, .flags = 0x40, .resident = 2300);
    assert_int_equal(memory_kib(), 18000);
}

static int polls_in_ten_minutes(int64_t cost_us)
{
    struct budget budget = {0};
    int polls = 0;
    for (int64_t now_ms = HOUR_MS; now_ms < HOUR_MS + 10 * MINUTE_MS; now_ms += SECOND_MS) {
        if (budget_allows(&budget, now_ms)) {
            budget_spend(&budget, now_ms, cost_us);
            polls++;
        }
    }
    return polls;
}

TEST(only_expensive_polls_back_off_and_never_for_good)
{
    assert_int_equal(polls_in_ten_minutes(2900), 600);
    assert_in_range(polls_in_ten_minutes(30000), 60, 63);
    assert_int_equal(polls_in_ten_minutes(5000000), 20);
}

static int64_t peak_mib(long resident_mib, long faults, long written_mib, struct page_counts counts)
{
    const struct rusage usage = {
        .ru_maxrss = resident_mib * 1024, .ru_minflt = faults, .ru_oublock = written_mib * 2048};
    int64_t bytes = rusage_peak_bytes(&usage, &counts, 4096);
    return is_known(bytes) ? bytes / MIB : -1;
}

TEST(a_sum_is_outdated_by_a_new_high_much_growth_or_a_large_loss)
{
    struct member member = {.process = {.pid = 100, .state = 'S', .resident_pages = 1010}};
    struct process_table table = {.members = &member, .count = 1};
    struct memory_sum sum = {.highest_resident_pages = 100000, .last_resident_pages = 1000};
    assert_false(memory_sum_is_outdated(&sum, &table, true));
    member.process.resident_pages = 1020;
    assert_true(memory_sum_is_outdated(&sum, &table, true));
    sum.last_resident_pages = 70000;
    member.process.resident_pages = 85000;
    assert_false(memory_sum_is_outdated(&sum, &table, true));
    member.process.resident_pages = 90000;
    assert_true(memory_sum_is_outdated(&sum, &table, true));
    assert_false(memory_sum_is_outdated(&sum, &table, false));
    member.process.resident_pages = 1020;
    sum.last_resident_pages = 100000;
    assert_false(memory_sum_is_outdated(&sum, &table, true));
    table.has_lost_members = true;
    assert_true(memory_sum_is_outdated(&sum, &table, true));
    member.process.resident_pages = 90000;
    assert_false(memory_sum_is_outdated(&sum, &table, true));
    member.process.resident_pages = 104000;
    assert_true(memory_sum_is_outdated(&sum, &table, false));
}

TEST(ru_maxrss_is_a_peak_only_where_faults_account_for_it)
{
    const struct page_counts busy = {INT32_MAX, 0};
    assert_int_equal(peak_mib(402, 102500, 0, busy), 400);
    assert_int_equal(peak_mib(402, 300, 0, (struct page_counts){INT32_MAX, 200}), 400);
    /* A file: mapped once, mapped 40 times, written through a mapping, mapped 16 times. */
    assert_int_equal(peak_mib(402, 6500, 0, busy), -1);
    assert_int_equal(peak_mib(402, 256000, 0, busy), -1);
    assert_int_equal(peak_mib(402, 102500, 400, busy), -1);
    assert_int_equal(peak_mib(402, 102500, 0, (struct page_counts){900, 0}), 3);
    /* A neighbour's huge pages. */
    assert_int_equal(peak_mib(74, 12400, 0, (struct page_counts){INT32_MAX, 10}), -1);
    assert_int_equal(peak_mib(402, 6500, 0, (struct page_counts){INT32_MAX, 900}), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKE_TEST(a_name_may_hold_anything),
        FAKE_TEST(a_cut_or_damaged_stat_line_is_refused_or_sane),
        FAKE_TEST(a_bad_number_fails_the_poll_and_loses_nothing),
        FAKE_TEST(a_reaped_child_counts_once),
        FAKE_TEST(a_child_that_is_reaped_in_the_middle_of_a_poll_counts_once),
        FAKE_TEST(an_orphan_stays_a_member_and_its_time_outlasts_it),
        FAKE_TEST(a_child_that_dies_with_its_parent_is_not_lost),
        FAKE_TEST(children_that_nobody_waits_for_are_kept),
        FAKE_TEST(a_reused_pid_is_a_stranger),
        FAKE_TEST(an_early_orphan_is_known_by_its_group_but_a_pipeline_is_not),
        FAKE_TEST(descendants_are_found_after_pids_wrap),
        FAKE_TEST(where_the_kernel_lists_children_no_other_process_is_read),
        FAKE_TEST(monitors_and_their_hooks_never_count),
        FAKE_TEST(a_job_that_is_not_visible_leaves_the_cgroups_figure_alone),
        FAKE_TEST(of_a_wrapper_only_the_children_count),
        FAKE_TEST(cpu_time_stays_between_what_was_seen_and_what_was_used),
        FAKE_TEST(memory_is_the_share_of_anonymous_and_shared_pages),
        FAKE_TEST(older_kernels_are_read_mapping_by_mapping),
        FAKE_TEST(a_process_that_cannot_be_read_is_not_nothing),
        FAKE_TEST(a_child_of_vfork_does_not_double_its_parent),
        FAKE_TEST(only_expensive_polls_back_off_and_never_for_good),
        FAKE_TEST(a_sum_is_outdated_by_a_new_high_much_growth_or_a_large_loss),
        FAKE_TEST(ru_maxrss_is_a_peak_only_where_faults_account_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
