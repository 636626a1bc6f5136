/* The activity check and the snapshot, on a fake /proc. */
#include <sys/syscall.h>

#include "fake_proc.h"

static char snapshot[8192];

static void put_io(int pid, int read_bytes, int reads, int written_bytes, int writes)
{
    char text[200];
    TEXT_FORMAT(text, "rchar: %d\nwchar: %d\nsyscr: %d\nsyscw: %d\nread_bytes: 0\nwrite_bytes: 0\n",
                read_bytes, written_bytes, reads, writes);
    put_file(pid, "io", text);
}

static struct proc_activity activity(void)
{
    struct proc_activity result;
    assert_int_equal(proc_tree_activity(fake_tree(), &result), 0);
    return result;
}

TEST(reads_and_writes_are_progress_but_wake_ups_are_not)
{
    PROCESS(100);
    assert_int_equal(activity().io_bytes, UNKNOWN);
    put_io(100, 1000, 1, 0, 0);
    int64_t before = activity().io_bytes;
    put_io(100, 1080, 11, 0, 0); /* a timerfd */
    assert_int_equal(activity().io_bytes, before);
    put_io(100, 1085, 16, 5, 5); /* a pipe to itself */
    assert_int_equal(activity().io_bytes, before);
    put_io(100, 1085, 16, 6, 6); /* a dot in a log */
    assert_int_equal(activity().io_bytes, before + 1);
    put_io(100, 1585, 17, 6, 6);
    assert_int_equal(activity().io_bytes, before + 501);
}

TEST(a_loop_around_sleep_makes_no_progress)
{
    PROCESS(100);
    put_io(100, 1000, 1, 0, 0);
    int64_t before = activity().io_bytes;
    PROCESS(100, .children_faults = 800);
    put_io(100, 41000, 90, 0, 0);
    PROCESS(120, .parent = 100, .faults = 80);
    put_io(120, 4000, 9, 0, 0);
    assert_int_equal(activity().io_bytes, before);
}

TEST(a_hook_is_neither_progress_nor_suspension)
{
    PROCESS(100);
    put_io(100, 0, 0, 0, 0);
    PROCESS(101, .parent = 100, .name = MONITOR_PROCESS_NAME);
    PROCESS(102, .parent = 101, .state = 'T');
    put_io(102, 90000, 3, 90000, 3);
    assert_int_equal(activity().io_bytes, 0);
    assert_false(activity().is_suspended);
    PROCESS(100, .state = 't');
    assert_false(activity().is_suspended);
    PROCESS(100, .state = 'T');
    assert_true(activity().is_suspended);
}

static void put_thread(int pid, int tid, const char *name, const char *channel, long call,
                       int argument)
{
    char file[40], text[80];
    PROCESS(pid, tid, .name = name, .user = 150);
    TEXT_FORMAT(file, "task/%d/wchan", tid);
    put_file(pid, file, channel);
    TEXT_FORMAT(file, "task/%d/syscall", tid);
    TEXT_FORMAT(text, "%ld 0x%x 0x0 0x0 0x0 0x0 0x0 0x7ffc 0x7f00\n", call, argument);
    put_file(pid, file, text);
}

static void take_snapshot(bool with_command_lines, size_t size)
{
    size_t length = proc_tree_snapshot(fake_tree(), with_command_lines, snapshot, size);
    assert_true(length < size);
    assert_int_equal(length, strlen(snapshot));
}

static void assert_says(const char *part)
{
    if (!strstr(snapshot, part))
        fail_msg("'%s' is not in:\n%s", part, snapshot);
}

TEST(threads_that_wait_alike_are_grouped_and_still_named)
{
    PROCESS(100, .threads = 53);
    put_thread(100, 100, "main", "pipe_read", SYS_read, 4);
    put_thread(100, 101, "left", "futex_wait_queue", -1, 0);
    put_thread(100, 102, "right", "futex_wait_queue", -1, 0);
    for (int tid = 110; tid < 160; tid++)
        put_thread(100, tid, "pool", "futex_wait_queue", SYS_futex, 0xbeef);
    take_snapshot(false, sizeof snapshot);
    assert_says("sleeping, waits for input on descriptor 4 (read, in pipe_read)");
    assert_says("left (thread 101, CPU 1.5s)");
    assert_says("right (thread 102, CPU 1.5s)");
    assert_says("sleeping, waits for a lock or a condition (in futex_wait_queue)");
    assert_says(
        "pool (50 threads, CPU 1m15s)\n    sleeping, waits for a lock or a condition at 0xbeef");
}

TEST(processes_that_are_alike_are_grouped)
{
    PROCESS(100, .name = "make");
    for (int pid = 101; pid <= 130; pid++) {
        PROCESS(pid, .parent = 100, .name = "worker", .user = 10);
        put_thread(pid, pid, "worker", "0", 9999, pid);
    }
    take_snapshot(false, sizeof snapshot);
    assert_says("worker: 30 processes alike (101, 102,");
    assert_says("CPU 3.0s in all");
    assert_says("(system call 9999)");
    assert_true(strlen(snapshot) < 400);
}

TEST(a_snapshot_begins_with_the_users_programs)
{
    PROCESS(100, .name = "slurmstepd");
    PROCESS(101, .parent = 100, .name = "run.sh");
    put_thread(101, 101, "run.sh", "do_wait", SYS_wait4, 0);
    PROCESS(102, .parent = 101, .name = "srun");
    PROCESS(103, .parent = 100, .name = "model");
    take_snapshot(false, sizeof snapshot);
    const char *at = snapshot;
    assert_ptr_equal(strstr(at, "model: "), snapshot);
    assert_non_null(at = strstr(at, "run.sh: "));
    assert_non_null(at = strstr(at, "srun: "));
    assert_non_null(strstr(at, "slurmstepd: "));
}

TEST(command_lines_come_only_on_request_and_never_in_state_d)
{
    PROCESS(100, .name = "a\nb");
    put_thread(100, 100, "a\nb", "0", -1, 0);
    put_file(100, "cmdline", "--password=\033x");
    take_snapshot(false, sizeof snapshot);
    assert_says("a\\x0ab: process 100");
    assert_null(strstr(snapshot, "password"));
    take_snapshot(true, sizeof snapshot);
    assert_says("command: --password=\\x1bx");
    PROCESS(100, 101, .state = 'D');
    take_snapshot(true, sizeof snapshot);
    assert_says("blocked in the kernel");
    assert_null(strstr(snapshot, "password"));
}

TEST(a_snapshot_keeps_to_its_size_and_says_so)
{
    for (int pid = 100; pid < 120; pid++) {
        char name[16];
        TEXT_FORMAT(name, "step-%d", pid);
        PROCESS(pid, .parent = pid - 1, .name = name);
    }
    for (size_t size = 1; size < 1000; size += 37) {
        take_snapshot(false, size);
        if (size > 80)
            assert_says("Left out");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKE_TEST(reads_and_writes_are_progress_but_wake_ups_are_not),
        FAKE_TEST(a_loop_around_sleep_makes_no_progress),
        FAKE_TEST(a_hook_is_neither_progress_nor_suspension),
        FAKE_TEST(threads_that_wait_alike_are_grouped_and_still_named),
        FAKE_TEST(processes_that_are_alike_are_grouped),
        FAKE_TEST(command_lines_come_only_on_request_and_never_in_state_d),
        FAKE_TEST(a_snapshot_begins_with_the_users_programs),
        FAKE_TEST(a_snapshot_keeps_to_its_size_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
