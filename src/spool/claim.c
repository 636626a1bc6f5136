/*
 * Takes a job folder. On one machine, a lock on the folder shows that its monitor is alive. That
 * needs no lock server, since network file systems lock directories locally. Between machines, the
 * heartbeat shows it, and creating the record with O_EXCL settles a race.
 *
 * The locks are fcntl() read locks, so that a job that calls flock() on its --dir never waits for
 * them. Read locks do not exclude each other, so a claimant takes one, and backs off if another
 * process holds one too.
 */
#include "spool/claim.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "spool/files.h"

enum {
    SILENT_HEARTBEATS = 3,
    HANDOVER_WAIT_MS = 3000,
    HANDOVER_STEP_MS = 5,
    MAX_NUMBER = 100000,
};

/* The bytes of the folder that are locked. */
enum lock_byte {
    LOCK_CLAIMING,
    LOCK_OWNING,
};

static bool set_lock(int dir_fd, enum lock_byte byte, short type)
{
    return fcntl(dir_fd, F_SETLK, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1}) ==
           0;
}

static bool another_holds(int dir_fd, enum lock_byte byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(dir_fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool folder_is_locked(int dir_fd)
{
    return another_holds(dir_fd, LOCK_CLAIMING) || another_holds(dir_fd, LOCK_OWNING);
}

void folder_unlock(int dir_fd)
{
    set_lock(dir_fd, LOCK_OWNING, F_UNLCK);
}

/* -EAGAIN: another is claiming it just now. -EALREADY: another has it. -ENOLCK: no locks here. */
static int lock_folder(int dir_fd)
{
    if (!set_lock(dir_fd, LOCK_CLAIMING, F_RDLCK))
        return -ENOLCK;
    int result = another_holds(dir_fd, LOCK_CLAIMING) ? -EAGAIN : 0;
    if (result == 0 && another_holds(dir_fd, LOCK_OWNING))
        result = -EALREADY;
    if (result == 0 && !set_lock(dir_fd, LOCK_OWNING, F_RDLCK))
        result = -ENOLCK;
    set_lock(dir_fd, LOCK_CLAIMING, F_UNLCK);
    return result;
}

/* The monitor that has the folder, or had it last. */
struct owner {
    int result; /* of reading its record */
    bool is_live;
    struct job job;
    struct monitor_status status;
};

bool record_seems_live(const struct job *job, const struct monitor_status *status, int64_t now_ms)
{
    return job->end_reason == END_UNKNOWN &&
           status->updated_ms > now_ms - (int64_t)SILENT_HEARTBEATS * HEARTBEAT_MS;
}

static bool process_is_gone(int64_t pid)
{
    return pid > 0 && pid <= INT_MAX && kill((pid_t)pid, 0) < 0 && errno == ESRCH;
}

/* The lock's holder is still starting, or its job has ended and it is about to exit. */
static bool is_starting_or_ending(const struct owner *owner, const struct monitor_status *self)
{
    return owner->result < 0 || owner->job.end_reason != END_UNKNOWN ||
           (owner->status.pid_namespace == self->pid_namespace &&
            process_is_gone(owner->status.watched_pid));
}

static bool is_later_attempt(const struct job *job, const struct job *earlier)
{
    return strcmp(job->job_id, earlier->job_id) == 0 && job->attempt > earlier->attempt;
}

/* Locks the folder unless a live monitor has it, and reads its owner's record. */
static void lock_or_find_owner(int dir_fd, const struct job *job, const struct monitor_status *self,
                               struct owner *owner)
{
    for (int waited_ms = 0;; waited_ms += HANDOVER_STEP_MS) {
        struct error unused;
        int locking = lock_folder(dir_fd);
        bool locked = locking == 0;
        owner->is_live = locking == -EALREADY || locking == -EAGAIN;
        owner->result = record_read(dir_fd, &owner->job, &owner->status, &unused);
        if (owner->is_live && (locking == -EAGAIN || is_starting_or_ending(owner, self)) &&
            waited_ms < HANDOVER_WAIT_MS) {
            /* Wait a random time, so that two claimants do not collide again. */
            poll(NULL, 0, 1 + (int)(clock_own_cpu_us() % (2 * (int64_t)HANDOVER_STEP_MS)));
            continue;
        }
        if (owner->is_live || owner->result < 0)
            return;
        bool is_local = is_known(self->boot) && owner->status.boot == self->boot;
        bool is_dead = is_local && (locked || process_is_gone(owner->status.pid));
        owner->is_live = !is_dead && !is_later_attempt(job, &owner->job) &&
                         record_seems_live(&owner->job, &owner->status, clock_realtime_ms());
        return;
    }
}

/* The first subfolder without a record: a new one, or one left by an interrupted move. */
static int open_aside(int dir_fd)
{
    char name[32];
    for (int number = 1; number < MAX_NUMBER; number++) {
        TEXT_FORMAT(name, EARLIER_ATTEMPT_PREFIX "%d", number);
        bool is_new = mkdirat(dir_fd, name, 0700) == 0;
        if (!is_new && errno != EEXIST)
            return error_result(errno);
        AUTO_CLOSE int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (is_new && fd < 0)
            return error_result(errno);
        if (is_new || (fd >= 0 && faccessat(fd, RECORD_FILE, F_OK, AT_SYMLINK_NOFOLLOW) < 0 &&
                       errno == ENOENT))
            return take_fd(&fd);
    }
    return -EEXIST;
}

/* Moves the files into a subfolder, which `load` reads like any job folder. */
static int set_aside(int dir_fd)
{
    AUTO_CLOSE int aside_fd = open_aside(dir_fd);
    if (aside_fd < 0)
        return aside_fd;
    /*
     * The two number files are dropped, as the record holds their values. Moving them would leave
     * a moment in which they looked like a job of their own.
     */
    for (const char *const *file = folder_files; *file; file++) {
        bool is_number = !strcmp(*file, MAX_RSS_FILE) || !strcmp(*file, CPU_TIME_FILE);
        int result =
            is_number ? unlinkat(dir_fd, *file, 0) : renameat(dir_fd, *file, aside_fd, *file);
        if (result < 0 && errno != ENOENT)
            return error_result(errno);
    }
    return 0;
}

static int make_room(int dir_fd, const struct owner *owner, struct job *job)
{
    if (owner->result == -ENOENT)
        return 0;
    const struct job *earlier = &owner->job;
    /* Few schedulers count attempts. The same id, begun after the last one ended, is a new one. */
    if (owner->result == 0 && strcmp(job->job_id, earlier->job_id) == 0 &&
        job->attempt <= earlier->attempt &&
        job->started_ms >= add_known(earlier->started_ms, earlier->wall_ms))
        job->attempt = add_known(earlier->attempt, 1);
    return set_aside(dir_fd);
}

static int create_record(int dir_fd, const struct job *job, const struct monitor_status *status)
{
    AUTO_CLOSE int fd = openat(dir_fd, RECORD_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? -EALREADY : error_result(errno);
    int result = record_write(fd, job, status);
    if (result == 0)
        result = folder_file_flush(fd);
    if (result < 0)
        unlinkat(dir_fd, RECORD_FILE, 0);
    return result < 0 ? result : take_fd(&fd);
}

static int open_folder(struct folder_place *place, bool *is_new)
{
    *is_new = mkdir(place->path, 0700) == 0;
    if (!*is_new && errno == ENOENT) {
        char *slash = strrchr(place->path, '/');
        *slash = '\0';
        int result = file_make_directories(place->path, place->is_in_spool ? 0700 : 0777);
        *slash = '/';
        if (result < 0)
            return result;
        *is_new = mkdir(place->path, 0700) == 0;
    }
    if (!*is_new && errno != EEXIST)
        return error_result(errno);
    int fd = open(place->path,
                  O_RDONLY | O_DIRECTORY | O_CLOEXEC | (place->is_in_spool ? O_NOFOLLOW : 0));
    return fd < 0 ? error_result(errno) : fd;
}

static bool is_same_target(const struct job *a, const struct job *b)
{
    bool same_id = a->id_is_generated == b->id_is_generated &&
                   (is_known(a->id_is_generated) || strcmp(a->job_id, b->job_id) == 0);
    return same_id && strcmp(a->name, b->name) == 0 && strcmp(a->cgroup, b->cgroup) == 0;
}

static bool is_ours(int dir_fd)
{
    struct stat folder;
    return fstat(dir_fd, &folder) == 0 && folder.st_uid == geteuid();
}

/* Takes an existing folder. -EEXIST: it is in the spool, and another job's. */
static int take_over(int dir_fd, bool is_in_spool, struct job *job,
                     const struct monitor_status *status)
{
    if (is_in_spool && !is_ours(dir_fd))
        return -EEXIST;
    /* On the heap, which can shrink again. The stack's pages would stay resident. */
    AUTO_FREE struct owner *owner = malloc(sizeof *owner);
    if (!owner)
        return -ENOMEM;
    lock_or_find_owner(dir_fd, job, status, owner);
    if (owner->is_live && (!is_in_spool || owner->result < 0 || is_same_target(job, &owner->job)))
        return -EALREADY;
    if (is_in_spool)
        return owner->result == -ENOENT ? 0 : -EEXIST;
    return make_room(dir_fd, owner, job);
}

static int claim_path(struct folder_place *place, struct job *job,
                      const struct monitor_status *status, struct claim *claim)
{
    bool is_new;
    AUTO_CLOSE int dir_fd = open_folder(place, &is_new);
    if (dir_fd < 0)
        return dir_fd;
    int locking = is_new ? lock_folder(dir_fd) : -EAGAIN;
    bool is_free = locking == 0 || locking == -ENOLCK;
    int result = is_free ? 0 : take_over(dir_fd, place->is_in_spool, job, status);
    int record_fd = result < 0 ? result : create_record(dir_fd, job, status);
    if (record_fd < 0)
        return record_fd;
    if (!is_new) {
        /* Remove another program's values, which would stay if ours are never known. */
        unlinkat(dir_fd, MAX_RSS_FILE, 0);
        unlinkat(dir_fd, CPU_TIME_FILE, 0);
    }
    *claim = (struct claim){take_fd(&dir_fd), record_fd};
    return 0;
}

int folder_rename(struct folder_place *place, const char *path, struct job *job,
                  const struct monitor_status *status)
{
    char numbered[PATH_MAX];
    TEXT_COPY(numbered, path);
    for (int number = 2; rename(place->path, numbered) < 0; number++) {
        if ((errno != ENOTEMPTY && errno != EEXIST) || number == MAX_NUMBER)
            return error_result(errno);
        AUTO_CLOSE int dir_fd = open(numbered, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (dir_fd >= 0 && take_over(dir_fd, true, job, status) == -EALREADY)
            return -EALREADY;
        if (!TEXT_FORMAT(numbered, "%s.%d", path, number))
            return -ENAMETOOLONG;
    }
    TEXT_COPY(place->path, numbered);
    return 0;
}

int folder_claim(struct folder_place *place, struct job *job, const struct monitor_status *status,
                 struct claim *claim, struct error *error)
{
    size_t length = strlen(place->path);
    int result = claim_path(place, job, status, claim);
    for (int number = 2; result == -EEXIST && place->is_in_spool && number < MAX_NUMBER; number++) {
        bool fits = text_format(place->path + length, sizeof place->path - length, ".%d", number);
        result = fits ? claim_path(place, job, status, claim) : -ENAMETOOLONG;
    }
    if (result == -EALREADY)
        error_format(error, "another monitor is already writing to %s", place->path);
    else if (result < 0)
        error_format_system(error, -result, "cannot create the job folder %s", place->path);
    if (result < 0)
        place->path[length] = '\0';
    return result;
}
