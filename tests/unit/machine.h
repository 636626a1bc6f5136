/* A made-up machine in a temporary folder, and an empty environment, for each test. */
#pragma once

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "unit.h"

#define ON_A_MACHINE(test) cmocka_unit_test_setup_teardown(test, machine_create, machine_remove)

static char machine[64];

/* The real path of a file on the machine. It lasts until the next call. */
static inline const char *planted(const char *path)
{
    static char real[PATH_MAX];
    assert_true(TEXT_FORMAT(real, "%s%s", machine, path));
    return real;
}

static inline void plant(const char *path, const char *content)
{
    char folder[PATH_MAX];
    assert_true(TEXT_FORMAT(folder, "%s%.*s", machine, (int)(strrchr(path, '/') - path), path));
    assert_int_equal(file_make_directories(folder, 0700), 0);
    AUTO_CLOSE int fd = open(planted(path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_int_equal(file_write_all(fd, content, strlen(content)), 0);
}

static inline void plant_in(const char *folder, const char *name, const char *content)
{
    char path[PATH_MAX];
    assert_true(TEXT_FORMAT(path, "%s/%s", folder, name));
    plant(path, content);
}

/* Makes "A=1;B=2" the whole environment. An @ that starts a value stands for the machine. */
static inline void set_environment(const char *assignments)
{
    assert_int_equal(clearenv(), 0);
    struct span rest = span_of(assignments);
    for (struct span value, name; span_split(&rest, ';', &value) && value.length;) {
        char name_text[64], value_text[PATH_MAX];
        assert_true(span_split(&value, '=', &name));
        span_copy(name_text, sizeof name_text, name);
        const char *start = span_skip_prefix(&value, "@") ? machine : "";
        TEXT_FORMAT(value_text, "%s%.*s", start, (int)value.length, value.start);
        assert_int_equal(setenv(name_text, value_text, 1), 0);
    }
}

static inline int machine_create(void **state __attribute__((unused)))
{
    TEXT_COPY(machine, "/tmp/jobmon-machine.XXXXXX");
    return mkdtemp(machine) && clearenv() == 0 ? 0 : -1;
}

static inline int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                               int type __attribute__((unused)),
                               struct FTW *place __attribute__((unused)))
{
    return remove(path);
}

static inline int machine_remove(void **state __attribute__((unused)))
{
    return nftw(machine, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
