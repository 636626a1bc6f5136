/* The parsers of the cgroup and mount tables, and the walks over a cgroup's members. */
#include "base/number.h"
#include "cgroup/members.h"
#include "cgroup/tables.h"
#include "machine.h"

TEST(a_line_splits_at_two_colons_and_decodes_nothing)
{
    struct cgroup_line line;
    assert_true(cgroup_parse_line(span_of("4:cpu,cpuacct:/a:b/x\\x2dy z"), &line));
    assert_true(span_equals(line.controllers, "cpu,cpuacct"));
    assert_true(span_equals(line.path, "/a:b/x\\x2dy z"));

    static const char *const bad[] = {"", "0", "0:", "0::", "0::job", "x::/job", ":memory:/job"};
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
        assert_false(cgroup_parse_line(span_of(bad[i]), &line));
}

TEST(a_mount_is_read_whatever_its_tags_and_source)
{
    static const char *const lines[] = {
        "30 20 0:25 /a\\134b /my\\040cg rw - cgroup cgroup rw,memory",
        "30 20 0:25 /a\\134b /my\\040cg rw shared:4 master:2 - cgroup cgroup rw,memory",
        "30 20 0:25 /a\\134b /my\\040cg rw - cgroup - rw,memory",
        "30 20 0:25 /a\\134b /my\\040cg rw - cgroup  rw,memory",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
        struct cgroup_mount mount;
        assert_true(cgroup_parse_mount(span_of(lines[i]), &mount));
        assert_int_equal(mount.version, 1);
        assert_string_equal(mount.root, "/a\\b");
        assert_string_equal(mount.point, "/my cg");
        assert_true(cgroup_list_has(mount.options, "memory"));
    }
}

TEST(other_mounts_and_broken_lines_are_passed_over)
{
    static const char *const lines[] = {
        "",
        "30 20 0:25 / /cg rw - tmpfs cgroup2 rw",
        "30 20 0:25 / /cg rw cgroup2 cgroup2 rw",
        "30 20 0:25 / /cg rw -",
        "30 20 0:25 / /c\\000g rw - cgroup2 cgroup2 rw",
        "30 20 0:25 / cg rw - cgroup2 cgroup2 rw",
    };
    struct cgroup_mount mount;
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++)
        assert_false(cgroup_parse_mount(span_of(lines[i]), &mount));
}

TEST(names_and_paths_match_whole)
{
    assert_false(cgroup_list_has(span_of("cpuset,cpuacct"), "cpu"));
    assert_true(cgroup_path_is_within(span_of("/p1/c"), span_of("/p1")));
    assert_true(cgroup_path_is_within(span_of("/p1"), span_of("/p1")));
    assert_true(cgroup_path_is_within(span_of("/..x"), span_of("/")));
    assert_true(cgroup_path_is_within(span_of("/../j2"), span_of("/..")));
    assert_false(cgroup_path_is_within(span_of("/p10"), span_of("/p1")));
    assert_false(cgroup_path_is_within(span_of("/../j2"), span_of("/")));
    assert_false(cgroup_path_is_within(span_of("/"), span_of("/..")));
}

TEST(a_normal_path_has_no_dots_or_extra_slashes)
{
    char path[PATH_MAX], long_name[PATH_MAX];
    assert_true(cgroup_path_normalize(span_of("a//./b/"), path));
    assert_string_equal(path, "/a/b");
    assert_true(cgroup_path_normalize(span_of("/"), path));
    assert_string_equal(path, "");
    memset(long_name, 'x', sizeof long_name);
    assert_false(cgroup_path_normalize((struct span){long_name, PATH_MAX - 1}, path));
}

TEST(cpu_lists_are_counted)
{
    assert_int_equal(cgroup_count_cpus(span_of("0-3,8,10-11\n")), 7);
    static const char *const bad[] = {"", "\n", "3-1", "1-", "-1", "1,,2", "0-99999999999", "a"};
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
        assert_false(is_known(cgroup_count_cpus(span_of(bad[i]))));
}

static int add_pid(void *sum, pid_t pid)
{
    *(int64_t *)sum += pid;
    return 0;
}

static int stop_at_seven(void *context __attribute__((unused)), pid_t pid)
{
    return pid == 7 ? 42 : 0;
}

TEST(every_pid_below_a_cgroup_is_visited_each_time)
{
    static char many[8000];
    int64_t expected = 5 + 7;
    for (int pid = 10000; pid < 11000; expected += pid++)
        text_append(many, sizeof many, "%d\n", pid);
    plant("/job/cgroup.procs", "5\n");
    plant("/job/a/b/cgroup.procs", "7");
    plant("/job/c/cgroup.procs", many);
    plant("/job/removed/memory.stat", "");
    plant("/other/cgroup.procs", "9\n");

    AUTO_CLOSE int fd = open(planted("/job"), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int walk = 0; walk < 2; walk++) {
        int64_t sum = 0;
        assert_int_equal(cgroup_each_pid(fd, add_pid, &sum), 0);
        assert_int_equal(sum, expected);
    }
    assert_int_equal(cgroup_each_pid(fd, stop_at_seven, NULL), 42);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_splits_at_two_colons_and_decodes_nothing),
        cmocka_unit_test(a_mount_is_read_whatever_its_tags_and_source),
        cmocka_unit_test(other_mounts_and_broken_lines_are_passed_over),
        cmocka_unit_test(names_and_paths_match_whole),
        cmocka_unit_test(a_normal_path_has_no_dots_or_extra_slashes),
        cmocka_unit_test(cpu_lists_are_counted),
        ON_A_MACHINE(every_pid_below_a_cgroup_is_visited_each_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
