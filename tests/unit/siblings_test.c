/* Which processes count as alike, and when they differ, on a fake /proc. */
#include "fake_proc.h"

#include "monitor/siblings.h"

static struct member members[8];
static struct process_table table;
static struct programs programs;
static struct siblings siblings;
static struct part part;
static int64_t now_ms;

static void begin(void)
{
    table = (struct process_table){.options.proc_fd = fake_fd, .members = members};
    programs = (struct programs){.count = 1, .items[0].name = "model"};
    siblings = (struct siblings){0};
    now_ms = 0;
}

static struct member *start(pid_t parent)
{
    struct member *member = &members[table.count++];
    *member = (struct member){.program = 1, .is_busy = true};
    member->process = (struct process){200 + (pid_t)table.count, parent, .state = 'R',
                                       .start_ticks = now_ms / 10};
    return member;
}

/* Ten seconds pass, in which the members use these shares of a CPU. */
static void run(const double shares[])
{
    now_ms += 10 * SECOND_MS;
    for (size_t i = 0; i < table.count; i++)
        members[i].credited_us += (int64_t)(shares[i] * 1e7);
    programs.items[0].processes = (uint32_t)table.count;
    siblings.current_at_ms = now_ms;
    siblings_compare(&siblings, &programs, &table, now_ms, now_ms);
    part_clear(&part);
    TEXT_COPY(part.name, "model");
    siblings_describe(&siblings, &programs, &part);
}

#define RUN(...) run((const double[ARRAY_LENGTH(members)]){__VA_ARGS__})

static void begin_with(size_t count)
{
    begin();
    while (table.count < count)
        start(ROOT_PID);
}

static void end_last(int64_t unseen_ms)
{
    siblings_note_end(&siblings, &members[--table.count], now_ms + unseen_ms);
}

TEST(one_that_works_longer_stands_out_also_after_all_have_ended)
{
    begin_with(3);
    RUN(1, 1, 1);
    assert_int_equal(part.busiest_cpu_ms.integer, UNKNOWN);
    end_last(1000);
    end_last(1000);
    RUN(1);
    RUN(1);
    end_last(1000);
    RUN(0);
    assert_int_equal(part.busiest_cpu_ms.integer, 30000);
    assert_int_equal(part.typical_cpu_ms.integer, 10000);
}

TEST(what_was_not_seen_or_was_handed_on_is_not_compared)
{
    begin_with(2);
    RUN(1, 1);
    end_last(10000);
    RUN(1);
    assert_int_equal(part.busiest_cpu_ms.integer, UNKNOWN);

    begin_with(2);
    RUN(1, 1);
    end_last(0);
    start(ROOT_PID);
    RUN(1, 1);
    RUN(1, 1);
    assert_int_equal(part.busiest_cpu_ms.integer, UNKNOWN);
}

TEST(a_master_is_not_one_of_its_workers)
{
    begin_with(3);
    members[0].footprint.bytes = GIB;
    members[1].footprint.bytes = members[2].footprint.bytes = 100 * MIB;
    put_file(202, "status", "VmHWM: 102400 kB\n");
    RUN(0.1, 1, 1);
    assert_int_equal(part.busiest_cpu_ms.integer, UNKNOWN);
    assert_int_equal(part.largest_rss_bytes.integer, UNKNOWN);

    begin_with(1);
    for (int i = 0; i < 3; i++)
        start(201);
    RUN(1, 0.2, 0.2, 0.2);
    assert_int_equal(part.busiest_cpu_ms.integer, UNKNOWN);
}

/* | parts words. */
static void put_command(pid_t pid, const char *command)
{
    char path[32], words[64];
    TEXT_COPY(words, command);
    for (char *bar = words; (bar = strchr(bar, '|'));)
        *bar++ = '\0';
    put_file(pid, "cmdline", "");
    TEXT_FORMAT(path, "%d/cmdline", pid);
    AUTO_CLOSE int fd = openat(fake_fd, path, O_WRONLY | O_TRUNC);
    assert_int_equal(file_write_all(fd, words, strlen(command) + 1), 0);
}

static bool are_compared(void)
{
    RUN(0.2, 1, 0.2);
    return is_known(part.typical_cpu_ms.integer);
}

static bool are_alike(const char *first, const char *second, const char *third)
{
    begin_with(third ? 3 : 2);
    put_command(201, first);
    put_command(202, second);
    if (third)
        put_command(203, third);
    return are_compared();
}

TEST(another_command_of_one_program_is_not_alike)
{
    assert_false(are_alike("model|view", "model|sort", NULL));
    assert_false(are_alike("python|model|view", "python|model|sort", NULL));
    assert_false(are_alike("python|model|view", "python|model|view", "python|model|sort"));
    assert_false(are_alike("model|serve", "model|work", "model|work"));
    assert_true(are_alike("python|model|--part=9", "python|model|--part=10", NULL));
    assert_true(are_alike("python|-c|track(5)", "python|-c|spawn(7)", "python|-c|spawn(9)"));
}

static bool are_like_forks(const char *input, const char *other_input)
{
    begin_with(2);
    for (size_t i = 0; i < table.count; i++) {
        char path[32];
        members[i].process.has_not_executed = true;
        put_file(members[i].process.pid, "cmdline", "");
        TEXT_FORMAT(path, "%d/fd", members[i].process.pid);
        mkdirat(fake_fd, path, 0700);
        text_append(path, sizeof path, "/0");
        unlinkat(fake_fd, path, 0);
        assert_int_equal(symlinkat(i ? other_input : input, fake_fd, path), 0);
    }
    return are_compared();
}

TEST(the_subshells_of_a_pipeline_are_not_alike)
{
    assert_false(are_like_forks("pipe:[1]", "pipe:[2]"));
    assert_true(are_like_forks("pipe:[1]", "pipe:[1]"));
}

TEST(one_that_waited_for_a_cpu_did_not_have_less_to_do)
{
    begin_with(2);
    put_file(201, "schedstat", "1000 0 9\n");
    put_file(202, "schedstat", "250 750 9\n");
    RUN(1, 0.25);
    assert_int_equal(part.busiest_cpu_ms.integer, UNKNOWN);
}

TEST(workers_that_take_turns_at_holding_much_are_even)
{
    begin_with(3);
    members[1].footprint.bytes = 100 * MIB;
    members[2].footprint.bytes = GIB;
    put_file(202, "status", "VmHWM: 112640 kB\nRssFile: 10240 kB\n");
    RUN(1, 1, 1);
    assert_int_equal(part.largest_rss_bytes.integer, GIB);
    assert_int_equal(part.typical_rss_bytes.integer, 100 * MIB);
    put_file(202, "status", "VmHWM: 1048576 kB\n");
    RUN(1, 1, 1);
    assert_int_equal(part.largest_rss_bytes.integer, UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKE_TEST(one_that_works_longer_stands_out_also_after_all_have_ended),
        FAKE_TEST(what_was_not_seen_or_was_handed_on_is_not_compared),
        FAKE_TEST(a_master_is_not_one_of_its_workers),
        FAKE_TEST(another_command_of_one_program_is_not_alike),
        FAKE_TEST(the_subshells_of_a_pipeline_are_not_alike),
        FAKE_TEST(one_that_waited_for_a_cpu_did_not_have_less_to_do),
        FAKE_TEST(workers_that_take_turns_at_holding_much_are_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
