/*
 * A record lock of fcntl() survives an exec but not a fork, so one that the caller took is `run`'s.
 * It is lost when `run` closes any descriptor of that file.
 */
#include "run/descriptors.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/detach.h"
#include "base/file.h"

/* Our own descriptors are all close-on-exec, and an inherited one cannot be. */
static bool is_inherited(int fd)
{
    return fcntl(fd, F_GETFD) == 0;
}

static void release(void *context, int fd)
{
    (void)context;
    if (!is_inherited(fd))
        return;
    /* Something must hold the first three, or a stray message would land in a socket of ours. */
    AUTO_CLOSE int null_fd = fd <= STDERR_FILENO ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    if (null_fd < 0 || dup2(null_fd, fd) < 0)
        close(fd);
}

void descriptors_release_all(void)
{
    each_open_descriptor(STDIN_FILENO, release, NULL);
}

static bool kernel_lists_locks(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "4.1") >= 0;
}

/* See show_fd_locks() in the kernel's fs/locks.c. Unlike F_GETLK, this asks no file server. */
static bool may_have_record_lock(int fd)
{
    char path[40], text[1024];
    TEXT_FORMAT(path, "/proc/self/fdinfo/%d", fd);
    if (!kernel_lists_locks() || file_read_at(AT_FDCWD, path, text, sizeof text) < 0)
        return true;
    return strstr(text, " POSIX ") != NULL;
}

static void note_record_lock(void *has_lock, int fd)
{
    if (is_inherited(fd) && may_have_record_lock(fd))
        *(bool *)has_lock = true;
}

static void release_unless_needed(void *has_lock, int fd)
{
    if (fd != STDERR_FILENO && !(*(bool *)has_lock && descriptor_is_file(fd)))
        release(NULL, fd);
}

void descriptors_release(void)
{
    bool has_lock = false;
    each_open_descriptor(STDIN_FILENO, note_record_lock, &has_lock);
    each_open_descriptor(STDIN_FILENO, release_unless_needed, &has_lock);
}
