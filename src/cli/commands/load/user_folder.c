/*
 * SQLite opens files by their paths. So each step of a path is checked from the top down, and is
 * one that only root could swap afterwards.
 */
#include "cli/commands/load/user_folder.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "store/store.h"

enum {
    MOST_LINKS = 40,
    LOCK_PAUSE_MS = 50,
};

struct walk {
    char done[PATH_MAX]; /* checked, and free of links */
    char rest[PATH_MAX];
    int links;
    bool makes_folders;
};

/* Takes the link that `done` ends with off it, and puts the link's target before `rest`. */
static int follow_link(struct walk *walk)
{
    char target[PATH_MAX];
    ssize_t length = readlink(walk->done, target, sizeof target - 1);
    if (length < 0 || ++walk->links > MOST_LINKS)
        return length < 0 ? -errno : -ELOOP;
    target[length] = '\0';
    if (!text_append(target, sizeof target, "/%s", walk->rest))
        return -ENAMETOOLONG;
    *(target[0] == '/' ? walk->done : strrchr(walk->done, '/')) = '\0';
    TEXT_COPY(walk->rest, target);
    return 0;
}

static int take_step(struct walk *walk, struct stat *status)
{
    size_t length = strcspn(walk->rest, "/");
    if (!text_append(walk->done, sizeof walk->done, "/%.*s", (int)length, walk->rest))
        return -ENAMETOOLONG;
    const char *after = walk->rest + length + strspn(walk->rest + length, "/");
    memmove(walk->rest, after, strlen(after) + 1);
    if (lstat(walk->done, status) == 0)
        return 0;
    if (errno != ENOENT || !walk->makes_folders)
        return -errno;
    /* Users must get through it, whatever the umask. */
    mode_t mask = umask(0);
    int result = mkdir(walk->done, 0755) < 0 && errno != EEXIST ? -errno : 0;
    umask(mask);
    return result == 0 && lstat(walk->done, status) < 0 ? -errno : result;
}

static int walk_to_folder_of(const char *path, bool makes_folders, struct error *error)
{
    struct walk walk = {.makes_folders = makes_folders};
    span_copy(walk.rest, sizeof walk.rest,
              (struct span){path, (size_t)(strrchr(path, '/') - path)});
    do {
        struct stat status = {0};
        int result = take_step(&walk, &status);
        const char *step = walk.done + (walk.done[1] == '/');
        if (result == -ENOENT && !makes_folders)
            return 0;
        /* In a sticky folder others cannot replace what is root's, but they could add a journal. */
        bool is_open = S_ISDIR(status.st_mode) && (status.st_mode & (S_IWGRP | S_IWOTH)) &&
                       !((status.st_mode & S_ISVTX) && walk.rest[0]);
        if (result == 0 && (status.st_uid != 0 || is_open))
            return error_set(error, EPERM, "%s %s", step,
                             status.st_uid ? "does not belong to root"
                                           : "can be written by others than root");
        if (result == 0 && S_ISLNK(status.st_mode))
            result = follow_link(&walk);
        if (result < 0)
            return error_system(error, result, "%s", step);
    } while (walk.rest[0]);
    return 0;
}

int user_folder_make(const char *path, struct error *error)
{
    return walk_to_folder_of(path, true, error);
}

/* It lies in the last folder that is the same for all users. No user's name begins with a dot. */
static void lock_path(const char *template, char path[PATH_MAX])
{
    char other[PATH_MAX];
    text_expand(path, PATH_MAX, template, "u", (const char *[]){"1"});
    text_expand(other, sizeof other, template, "u", (const char *[]){"2"});
    size_t same = 0;
    while (path[same] && path[same] == other[same])
        same++;
    path[same] = '\0';
    *strrchr(path, '/') = '\0';
    text_append(path, PATH_MAX, "/.jobmon-lock");
}

int user_folder_check(const char *template, struct error *error)
{
    char path[PATH_MAX];
    lock_path(template, path);
    return walk_to_folder_of(path, false, error);
}

int user_folder_lock(const char *template, struct error *error)
{
    char path[PATH_MAX];
    lock_path(template, path);
    int result = user_folder_make(path, error);
    if (result < 0)
        return result;
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    int64_t deadline_ms = clock_uptime_ms() + STORE_LOCK_TIMEOUT_MS;
    while (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (fd < 0 || errno != EWOULDBLOCK)
            return error_system(error, errno, "cannot lock %s", path);
        if (clock_uptime_ms() > deadline_ms)
            return error_set(error, EBUSY, "another load is still writing them");
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_MS * 1000000L}, NULL);
    }
    return take_fd(&fd);
}
