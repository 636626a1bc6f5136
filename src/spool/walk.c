/* Finding job folders below a path. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "spool/files.h"
#include "spool/naming.h"
#include "spool/reader.h"
#include "spool/record.h"

enum {
    /* Far more than the heartbeats that make a monitor count as lost: a file server's clock errs.
     */
    LONG_SILENCE_MS = 15 * HEARTBEAT_MS
};

struct walk {
    const struct spool_visitor *visitor;
    struct error *error;
    int64_t began_ms;
    char path[PATH_MAX];
};

static uint64_t fingerprint_of(const struct stat *folder)
{
    /*
     * A change in the same tick as the last one would leave the times as they are. So a folder that
     * has only just changed gets a fingerprint that will not come again. Lustre's tick is a second.
     */
    int64_t now_ms = clock_realtime_ms();
    int64_t changed_ms = folder->st_ctim.tv_sec * SECOND_MS + folder->st_ctim.tv_nsec / 1000000;
    int64_t tick_ms = folder->st_ctim.tv_nsec ? 20 : 2 * SECOND_MS;
    const int64_t parts[] = {(int64_t)folder->st_ino, folder->st_ctim.tv_sec,
                             folder->st_ctim.tv_nsec,
                             llabs(now_ms - changed_ms) < tick_ms ? now_ms : 0};
    return hash_bytes(HASH_START, parts, sizeof parts);
}

static void report(const struct walk *walk, int code, const char *what)
{
    struct error problem;
    if (what)
        error_format(&problem, "%.600s: %s", walk->path, what);
    else
        error_format_system(&problem, code, "%s", walk->path);
    walk->visitor->problem(walk->visitor->context, problem.text);
}

static bool marks_a_job_folder(const char *name)
{
    return !strcmp(name, RECORD_FILE) || !strcmp(name, MAX_RSS_FILE) ||
           !strcmp(name, CPU_TIME_FILE);
}

/* A running job's record is rewritten at every heartbeat, so its time mostly tells. */
static bool has_ended(const struct walk *walk, int parent_fd, const char *name)
{
    char path[NAME_MAX + sizeof "/" RECORD_FILE];
    struct stat file;
    stpcpy(stpcpy(path, name), "/" RECORD_FILE);
    if (fstatat(parent_fd, path, &file, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(file.st_mode))
        return false;
    if (file.st_mtime < (walk->began_ms - LONG_SILENCE_MS) / SECOND_MS)
        return true;
    struct job job;
    struct monitor_status status;
    struct error unused;
    AUTO_CLOSE int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && record_read(fd, &job, &status, &unused) == 0 && job.end_reason;
}

static int walk_folder(struct walk *walk, int fd, const struct stat *status, int depth);

/* `walk->path` already ends in its name. Returns 1 if the entry is a folder. */
// NOLINTNEXTLINE(misc-no-recursion): SPOOL_MAX_DEPTH bounds it
static int walk_entry(struct walk *walk, int parent_fd, const struct dirent *entry, int depth)
{
    const struct spool_visitor *visitor = walk->visitor;
    const char *name = entry->d_name;
    bool is_leaf = entry->d_type == DT_DIR && spool_name_is_generated(name);
    if (visitor->wants_only_running && is_leaf && has_ended(walk, parent_fd, name))
        return 1;
    struct stat status;
    int fd = -1;
    if (fstatat(parent_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        if (!S_ISDIR(status.st_mode))
            return 0;
        /* A link count of 2 means no subfolders. Some file systems always say 1. */
        if (visitor->knows && status.st_nlink <= 2 &&
            visitor->knows(visitor->context, walk->path, fingerprint_of(&status)))
            return 1;
        if (visitor->wants_only_running && !is_leaf && status.st_nlink == 2 &&
            has_ended(walk, parent_fd, name))
            return 1;
        if (depth > SPOOL_MAX_DEPTH) {
            report(walk, 0, "folders are nested more than 32 deep");
            return 1;
        }
        fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    /* The owner is that of what was opened, in case the name was swapped meanwhile. */
    if (fd < 0 || fstat(fd, &status) < 0) {
        if (errno != ENOENT)
            report(walk, errno, NULL);
        close_fd(&fd);
        return 0;
    }
    int result = walk_folder(walk, fd, &status, depth);
    return result < 0 ? result : 1;
}

/* Takes `fd` over. */
// NOLINTNEXTLINE(misc-no-recursion): SPOOL_MAX_DEPTH bounds it
static int walk_folder(struct walk *walk, int fd, const struct stat *status, int depth)
{
    struct job_folder folder = {fd, walk->path, status->st_uid, fingerprint_of(status)};
    AUTO_CLOSEDIR DIR *listing = fdopendir(fd);
    if (!listing) {
        report(walk, errno, NULL);
        close(fd);
        return 0;
    }
    size_t length = strlen(walk->path);
    bool is_job_folder = false;
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(listing))) {
        const char *name = entry->d_name;
        int result = 0;
        if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && strcmp(name, ".") != 0 &&
            strcmp(name, "..") != 0) {
            if (text_append(walk->path, sizeof walk->path, "%s%s", length > 1 ? "/" : "", name))
                result = walk_entry(walk, fd, entry, depth + 1);
            else
                report(walk, ENAMETOOLONG, NULL);
            walk->path[length] = '\0';
        }
        if (result < 0)
            return result;
        is_job_folder |= result == 0 && marks_a_job_folder(name);
    }
    if (errno && errno != ENOENT)
        report(walk, errno, NULL);
    return is_job_folder ? walk->visitor->visit(walk->visitor->context, &folder, walk->error) : 0;
}

int spool_walk(const char *path, const struct spool_visitor *visitor, struct error *error)
{
    struct walk walk = {visitor, error, clock_realtime_ms(), ""};
    struct stat status;
    AUTO_CLOSE int fd =
        realpath(path, walk.path) ? open(walk.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_system(error, errno, "%s", path);
    return walk_folder(&walk, take_fd(&fd), &status, 0);
}
