/* Preloaded into jobmon, and so into SQLite, to fail the call that `torment` has chosen. */
#undef _FILE_OFFSET_BITS /* each function is wanted under its own name */
#undef _FORTIFY_SOURCE

#include "injector.h"

#include <confuse.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

#define REAL(name)                                                               \
    __extension__({                                                              \
        static void *real_;                                                      \
        (__typeof__(name) *)(real_ ? real_ : (real_ = dlsym(RTLD_NEXT, #name))); \
    })

enum call_kind {
    CALL_IO,
    CALL_NEEDS_SPACE,
    CALL_HEAP,
};

static struct injection *injection; /* NULL in the job's own programs */
static int64_t skipped_ms;
static bool spares_heap;

__attribute__((constructor)) static void attach(void)
{
    const char *path = getenv(INJECTION_VARIABLE);
    if (!path || strncmp(program_invocation_short_name, "jobmon", strlen("jobmon")) != 0)
        return;
    int fd = open(path, O_RDWR);
    void *shared = mmap(NULL, sizeof *injection, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        abort();
    close(fd);
    injection = shared;
}

static bool counts(enum fault fault, enum call_kind kind)
{
    if (fault == FAULT_HEAP_ONCE || fault == FAULT_HEAP_ONWARD)
        return kind == CALL_HEAP && !spares_heap;
    if (fault == FAULT_DISK_FULL)
        return kind == CALL_NEEDS_SPACE;
    return kind != CALL_HEAP &&
           (fault == FAULT_IO_ONCE || fault == FAULT_IO_ONWARD || fault == FAULT_KILL);
}

static bool fails(enum call_kind kind, const char *name)
{
    if (!injection || !counts(injection->fault, kind))
        return false;
    enum fault fault = injection->fault;
    long call = ++injection->calls;
    if (call == injection->nth)
        stpcpy(injection->struck, name);
    else if (call < injection->nth ||
             (fault != FAULT_IO_ONWARD && fault != FAULT_HEAP_ONWARD && fault != FAULT_DISK_FULL))
        return false;
    if (fault == FAULT_KILL)
        raise(SIGKILL);
    if (fault == FAULT_DISK_FULL)
        errno = ENOSPC;
    else
        errno = kind == CALL_HEAP ? ENOMEM : EIO;
    return true;
}

#define WRAP(kind, type, failure, name, parameters, arguments)      \
    type name parameters                                            \
    {                                                               \
        return fails(kind, #name) ? failure : REAL(name) arguments; \
    }
#define WRAP_IO(name, parameters, arguments) WRAP(CALL_IO, int, -1, name, parameters, arguments)

// clang-format off
WRAP(CALL_IO, ssize_t, -1, read, (int fd, void *to, size_t size), (fd, to, size))
WRAP(CALL_IO, ssize_t, -1, pread64, (int fd, void *to, size_t size, off64_t at), (fd, to, size, at))
WRAP(CALL_IO, ssize_t, -1, readlink, (const char *path, char *to, size_t size), (path, to, size))
WRAP(CALL_IO, ssize_t, -1, getdents64, (int fd, void *to, size_t size), (fd, to, size))
WRAP(CALL_IO, char *, NULL, realpath, (const char *path, char *to), (path, to))
WRAP(CALL_IO, char *, NULL, getcwd, (char *to, size_t size), (to, size))
WRAP(CALL_IO, DIR *, NULL, opendir, (const char *path), (path))
WRAP(CALL_IO, DIR *, NULL, fdopendir, (int fd), (fd))
WRAP(CALL_IO, struct dirent64 *, NULL, readdir64, (DIR *listing), (listing))
WRAP(CALL_NEEDS_SPACE, int, -1, mkdir, (const char *path, mode_t mode), (path, mode))
WRAP(CALL_NEEDS_SPACE, int, -1, mkdirat, (int at, const char *path, mode_t mode), (at, path, mode))
WRAP_IO(stat64, (const char *path, struct stat64 *to), (path, to))
WRAP_IO(lstat64, (const char *path, struct stat64 *to), (path, to))
WRAP_IO(fstat64, (int fd, struct stat64 *to), (fd, to))
WRAP_IO(fstatat64, (int at, const char *path, struct stat64 *to, int flags), (at, path, to, flags))
WRAP_IO(access, (const char *path, int mode), (path, mode))
WRAP_IO(faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
WRAP_IO(renameat, (int at, const char *from, int to_at, const char *to), (at, from, to_at, to))
WRAP_IO(unlink, (const char *path), (path))
WRAP_IO(unlinkat, (int at, const char *path, int flags), (at, path, flags))
WRAP_IO(ftruncate64, (int fd, off64_t length), (fd, length))
WRAP_IO(flock, (int fd, int operation), (fd, operation))
WRAP_IO(pipe2, (int ends[2], int flags), (ends, flags))
WRAP_IO(socketpair, (int domain, int type, int protocol, int ends[2]), (domain, type, protocol, ends))
WRAP_IO(signalfd, (int fd, const sigset_t *signals, int flags), (fd, signals, flags))
WRAP_IO(fork, (void), ())
WRAP_IO(execve, (const char *path, char *const words[], char *const variables[]), (path, words, variables))
// clang-format on

int openat64(int at, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (fails(flags & O_CREAT ? CALL_NEEDS_SPACE : CALL_IO, "open"))
        return -1;
    return REAL(openat64)(at, path, flags, mode);
}

int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return openat64(AT_FDCWD, path, flags, mode);
}

/* Locks and copies. The other commands cannot fail on an open descriptor. */
int fcntl64(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    bool can_fail = command == F_SETLK || command == F_GETLK || command == F_DUPFD_CLOEXEC;
    return can_fail && fails(CALL_IO, "fcntl") ? -1 : REAL(fcntl64)(fd, command, argument);
}

/* How many bytes may be written, or -1. Overwriting takes no space, and pipes do not fail. */
static ssize_t allowance(int fd, size_t length, off64_t at)
{
    struct stat64 file;
    if (!injection || REAL(fstat64)(fd, &file) < 0 || !S_ISREG(file.st_mode))
        return (ssize_t)length;
    bool grows = at < 0 || at + (off64_t)length > file.st_size;
    if (!fails(grows ? CALL_NEEDS_SPACE : CALL_IO, "write"))
        return (ssize_t)length;
    bool is_cut = errno == ENOSPC && injection->calls == injection->nth && length > 1;
    return is_cut ? (ssize_t)length / 2 : -1;
}

ssize_t write(int fd, const void *bytes, size_t length)
{
    ssize_t allowed = allowance(fd, length, -1);
    return allowed < 0 ? -1 : REAL(write)(fd, bytes, (size_t)allowed);
}

ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t at)
{
    ssize_t allowed = allowance(fd, length, at);
    return allowed < 0 ? -1 : REAL(pwrite64)(fd, bytes, (size_t)allowed, at);
}

/* No trial cuts the power, so none waits for the disk. */
int fsync(int fd)
{
    (void)fd;
    return fails(CALL_IO, "fsync") ? -1 : 0;
}

int fdatasync(int fd)
{
    return fsync(fd);
}

/* dlsym() itself allocates. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

void *malloc(size_t size)
{
    return fails(CALL_HEAP, "malloc") ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails(CALL_HEAP, "calloc") ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails(CALL_HEAP, "realloc") ? NULL : __libc_realloc(block, size);
}

/*
 * These two crash when an allocation inside them fails (glibc 2.36, libconfuse 3.3), so each
 * counts as one allocation, unless a trial asks for more.
 */
#define WRAP_WHOLE(spares, type, failure, name, parameters, arguments) \
    type name parameters                                               \
    {                                                                  \
        if (fails(CALL_HEAP, #name))                                   \
            return failure;                                            \
        spares_heap = spares;                                          \
        type result = REAL(name) arguments;                            \
        spares_heap = false;                                           \
        return result;                                                 \
    }
WRAP_WHOLE(true, struct passwd *, NULL, getpwuid, (uid_t uid), (uid))
WRAP_WHOLE(!injection || !injection->strikes_in_parser, int, CFG_PARSE_ERROR, cfg_parse_buf,
           (cfg_t * parser, const char *text), (parser, text))

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = REAL(clock_gettime)(clock, now);
    if (clock == CLOCK_BOOTTIME) {
        int64_t nanoseconds = now->tv_nsec + skipped_ms % 1000 * 1000000;
        now->tv_sec += skipped_ms / 1000 + nanoseconds / 1000000000;
        now->tv_nsec = nanoseconds % 1000000000;
    }
    return result;
}

/* While stepping, pauses and a monitor's waits take no time. Only a monitor has 3 descriptors. */
int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    if (injection && injection->is_stepping && count >= 3)
        raise(SIGSTOP);
    if (!injection || (count && (count < 3 || !injection->is_stepping)))
        return REAL(poll)(fds, count, timeout_ms);
    skipped_ms += timeout_ms;
    injection->waited_ms += count ? timeout_ms : 0;
    return REAL(poll)(fds, count, 0);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
