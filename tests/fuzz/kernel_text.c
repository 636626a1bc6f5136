/* Fuzz targets for what the kernel writes, or a --sysroot makes up. */
#include <string.h>

#include "cgroup/counters.h"
#include "cgroup/tables.h"
#include "fuzz.h"
#include "proc/files.h"
#include "proc/program_name.h"
#include "proc/runnable.h"

/* A mount point, escaped as the kernel does it, must come back unchanged. */
static void check_mount_round_trip(struct span path)
{
    static char line[4 * PATH_MAX + 64];
    static struct cgroup_mount mount;
    if (path.length > PATH_MAX - 2 || memchr(path.start, '\0', path.length))
        return;
    char *at = stpcpy(line, "30 20 0:25 / /");
    for (size_t i = 0; i < path.length; i++) {
        if (strchr(" \t\n\\", path.start[i]))
            at += sprintf(at, "\\%03o", (unsigned)path.start[i]);
        else
            *at++ = path.start[i];
    }
    stpcpy(at, " rw - cgroup2 cgroup2 rw");
    REQUIRE(cgroup_parse_mount(span_of(line), &mount));
    REQUIRE(mount.version == 2 && span_equals(path, mount.point + 1));
}

void fuzz_tables(struct span input)
{
    static struct cgroup_mount mount = {.root = "/"};
    struct span top = span_of("/");
    struct span rest = input;
    for (struct span line; span_split(&rest, '\n', &line);) {
        struct cgroup_line parsed;
        if (cgroup_parse_mount(line, &mount)) {
            REQUIRE(mount.root[0] == '/' && mount.point[0] == '/');
            REQUIRE(span_is_inside(mount.options, line));
            REQUIRE(!cgroup_list_has(mount.options, "cpu") || mount.options.length >= 3);
        } else if (cgroup_parse_line(line, &parsed)) {
            REQUIRE(span_is_inside(parsed.path, line) && span_is_inside(parsed.controllers, line));
            if (span_equals(top, "/") && cgroup_path_is_within(parsed.path, top))
                REQUIRE(!memmem(parsed.path.start, parsed.path.length, "/../", 4));
            if (cgroup_path_is_within(parsed.path, top))
                REQUIRE(parsed.path.length >= top.length);
            top = parsed.path;
        }
        int64_t cpus = cgroup_count_cpus(line);
        REQUIRE(!is_known(cpus) || cpus > 0);
    }
    check_mount_round_trip(input);
}

static void check_counter(const struct metric_source *source, struct span input)
{
    int64_t value = -1;
    if (source->file[0] && counter_parse(source, input, &value) == 0)
        REQUIRE(value >= 0);
}

void fuzz_counters(struct span input)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        check_counter(&metric_readings[metric].v1, input);
        check_counter(&metric_readings[metric].v2, input);
    }
}

/* Whatever a process calls itself, its counters are read from the right place. */
static void check_any_name(struct span name)
{
    static const char tail[] = ") S 1 2 3 0 -1 0 0 0 0 0 300 100 0 0 20 0 1 0 77 0 9\n";
    char text[128] = "42 (";
    struct process process;
    name.length = MIN(name.length, 64);
    char *end = stpcpy(mempcpy(text + strlen(text), name.start, name.length), tail);
    REQUIRE(process_parse((struct span){text, (size_t)(end - text)}, &process) == 0);
    REQUIRE(process.pid == 42 && process.user_ticks == 300 && process.start_ticks == 77);
}

void fuzz_process(struct span input)
{
    struct process process;
    if (process_parse(input, &process) == 0) {
        REQUIRE(process.pid >= 0 && strlen(process.name) < sizeof process.name);
        REQUIRE(process_ticks_to_ms(process.user_ticks + process.system_ticks +
                                    process.children_user_ticks + process.children_system_ticks) >=
                0);
    }
    check_any_name(input);
    double share = schedstat_wait_share(input);
    REQUIRE(!(share < 0) && !(share > 1));

    int64_t value = 0;
    const struct proc_field fields[] = {{"Pss_Anon", &value}, {"rchar", &value}};
    for (struct span line; span_split(&input, '\n', &line);) {
        if (proc_fields_parse_line(fields, ARRAY_LENGTH(fields), line) == 0)
            REQUIRE(value >= 0);
    }
}

/* The words are on lines here. A name is the executable's or a piece of one word, with no path. */
void fuzz_command_line(struct span input)
{
    struct program_name name = {"executable"};
    struct command_reader reader = {&name, "short"};
    struct span rest = input;
    for (struct span word; span_split(&rest, '\n', &word) && !command_reader_take(&reader, word);)
        continue;
    size_t length = strnlen(name.text, sizeof name.text);
    REQUIRE(length < sizeof name.text && !strchr(name.text, '/') && !strchr(name.text, '\n'));
    REQUIRE(!length || !strcmp(name.text, "executable") ||
            memmem(input.start, input.length, name.text, length));
}
