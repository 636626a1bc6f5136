/* A /proc made of files, for the tests of src/proc. */
#pragma once

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "proc/tree.h"
#include "unit.h"

#define FAKE_TEST(name) cmocka_unit_test_setup_teardown(name, fake_setup, fake_teardown)

enum {
    ROOT_PID = 100
};

/* What is left out takes a plain value. Times are ticks, of which Linux has 100 a second. */
struct fake {
    int pid, tid, parent, group, session;
    const char *name;
    char state;
    int user, system, children_user, start, threads, faults, children_faults, resident, flags;
    bool ignores_children;
};

static char fake_dir[PATH_MAX];
static int fake_fd;
static struct proc_tree *tree;

static inline int remove_entry(const char *path, const struct stat *status, int kind,
                               struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline int fake_setup(void **state)
{
    (void)state;
    TEXT_FORMAT(fake_dir, "%s/proc.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    fake_fd = mkdtemp(fake_dir) ? open(fake_dir, O_RDONLY | O_DIRECTORY) : -1;
    return fake_fd < 0;
}

static inline int fake_teardown(void **state)
{
    (void)state;
    proc_tree_close(tree);
    tree = NULL;
    close(fake_fd);
    return nftw(fake_dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void put_file(int pid, const char *name, const char *text)
{
    char path[PATH_MAX];
    TEXT_FORMAT(path, "%s/%d/%s", fake_dir, pid, name);
    char *slash = strrchr(path, '/');
    *slash = '\0';
    assert_int_equal(file_make_directories(path, 0700), 0);
    *slash = '/';
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(file_write_all(fd, text, strlen(text)), 0);
}

static inline void put_stat(struct fake fake)
{
    char text[512], name[40];
    TEXT_FORMAT(text,
                "%d (%s) %c %d %d %d 0 -1 %d %d %d 0 0 %d %d %d 0 20 0 %d 0 %d 4096 %d "
                "18446744073709551615 0 0 0 0 0 0 0 %d 0 0 0 0 17 0 0 0\n",
                fake.tid ? fake.tid : fake.pid, fake.name ? fake.name : "model",
                fake.state ? fake.state : 'S', fake.parent, fake.group, fake.session, fake.flags,
                fake.faults, fake.children_faults, fake.user, fake.system, fake.children_user,
                MAX(fake.threads, 1), fake.start, fake.resident, fake.ignores_children << 16);
    TEXT_FORMAT(name, "task/%d/stat", fake.tid);
    put_file(fake.pid, fake.tid ? name : "stat", text);
}

#define PROCESS(...) put_stat((struct fake){__VA_ARGS__})

static inline void end_process(int pid)
{
    char path[PATH_MAX];
    TEXT_FORMAT(path, "%s/%d", fake_dir, pid);
    assert_int_equal(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* The first use opens a tree at ROOT_PID, unless the test has opened another. */
static inline struct proc_tree *fake_tree(void)
{
    const struct proc_tree_options options = {.proc_fd = fake_fd, .root = ROOT_PID};
    if (!tree)
        assert_int_equal(proc_tree_open(&tree, &options, NULL), 0);
    return tree;
}
