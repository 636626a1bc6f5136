/*
 * OOM kills and freezing. The kernel describes the events of v1 in
 * Documentation/admin-guide/cgroup-v1/memory.rst ("Memory thresholds" and "OOM Control"), and those
 * of v2 under memory.events in Documentation/admin-guide/cgroup-v2.rst.
 */
#include "cgroup/events.h"

#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "cgroup/members.h"

/* v1 notifies before it counts the kill. The gap is under 1 ms, unless the node is busy. */
enum {
    OOM_KILL_DELAY_MS = 1000
};

static int64_t read_counter(int dir_fd, const char *file, const struct metric_source *source)
{
    char text[1024];
    int64_t value;
    ssize_t length = file_read_at(dir_fd, file, text, sizeof text);
    if (length < 0 || counter_parse(source, (struct span){text, (size_t)length}, &value) < 0)
        return UNKNOWN;
    return value;
}

int64_t cgroup_read_metric(struct cgroup_dir dir, enum metric metric)
{
    const struct metric_source *source =
        dir.version == 1 ? &metric_readings[metric].v1 : &metric_readings[metric].v2;
    return dir.version ? read_counter(dir.fd, source->file, source) : UNKNOWN;
}

static int add_v1_kills(void *sum, int dir_fd)
{
    const struct metric_source *source = &metric_readings[METRIC_OOM_KILLS].v1;
    *(int64_t *)sum = add_known(*(int64_t *)sum, read_counter(dir_fd, source->file, source));
    return 0;
}

int64_t cgroup_oom_kills(struct cgroup_dir memory)
{
    const struct metric_source *v2 = &metric_readings[METRIC_OOM_KILLS].v2;
    int64_t kills = memory.version == 2 ? read_counter(memory.fd, v2->file, v2) : UNKNOWN;
    /* On v1 a kill is counted only in the victim's own cgroup. */
    if (memory.version == 1)
        cgroup_each_dir(memory.fd, add_v1_kills, &kills);
    return kills;
}

static int request_event(int event_fd, int dir_fd, const char *file, const char *argument)
{
    char request[64];
    AUTO_CLOSE int file_fd = openat(dir_fd, file, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int control_fd = openat(dir_fd, "cgroup.event_control", O_WRONLY | O_CLOEXEC);
    if (file_fd < 0 || control_fd < 0)
        return -ENOENT;
    TEXT_FORMAT(request, "%d %d%s", event_fd, file_fd, argument);
    return file_write_all(control_fd, request, strlen(request));
}

/* Ignores a failure, so that one removed cgroup does not end the walk. */
static int subscribe(void *event_fd, int dir_fd)
{
    request_event(*(int *)event_fd, dir_fd, "memory.oom_control", "");
    return 0;
}

int cgroup_listen_for_charge(int dir_fd, int64_t charged_bytes)
{
    char level[24];
    TEXT_FORMAT(level, " %lld", (long long)charged_bytes);
    AUTO_CLOSE int event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (event_fd < 0 ||
        request_event(event_fd, dir_fd, metric_readings[METRIC_CHARGED].v1.file, level) < 0)
        return -1;
    return take_fd(&event_fd);
}

/* -1 where cgroup.event_control cannot be written, as in a container. */
static int listen_to(int dir_fd)
{
    AUTO_CLOSE int event_fd = dir_fd < 0 ? -1 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (event_fd < 0 || request_event(event_fd, dir_fd, "memory.oom_control", "") < 0)
        return -1;
    return take_fd(&event_fd);
}

bool cgroup_event_has_fired(int event_fd)
{
    eventfd_t count;
    return event_fd >= 0 && eventfd_read(event_fd, &count) == 0;
}

/* A hash of the cgroups just below, such as Slurm's steps; 0 if there are none. Opens nothing. */
static uint64_t hash_inner_cgroups(int dir_fd)
{
    struct stat status;
    /* A cgroup has two links, and one more for each child (the kernel's fs/kernfs/inode.c). */
    if (fstat(dir_fd, &status) < 0 || status.st_nlink <= 2 || lseek(dir_fd, 0, SEEK_SET) < 0)
        return 0;
    char buffer[2048];
    struct directory directory = {dir_fd, buffer, sizeof buffer};
    uint64_t hash = HASH_START;
    for (struct directory_entry entry; directory_next(&directory, &entry);) {
        if (entry.type == DT_DIR)
            hash = hash_bytes(hash, &entry.inode, sizeof entry.inode);
    }
    return hash;
}

/*
 * An OOM at a step's limit notifies only that step, so subscribe to each. Closing an eventfd ends
 * its subscriptions.
 */
static void follow_inner_cgroups(struct oom_watch *watch)
{
    uint64_t cgroups = hash_inner_cgroups(watch->memory.fd);
    if (cgroups == watch->inner_cgroups)
        return;
    watch->inner_cgroups = cgroups;
    close_fd(&watch->inner_fd);
    watch->inner_fd = cgroups ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
    if (watch->inner_fd >= 0)
        cgroup_each_dir(watch->memory.fd, subscribe, &watch->inner_fd);
}

static int64_t read_own_ooms(const struct oom_watch *watch)
{
    return read_counter(watch->memory.fd, "memory.events.local",
                        &metric_readings[METRIC_LIMIT_OOMS].v2);
}

void oom_watch_open(struct oom_watch *watch, const struct counters *counters,
                    const struct sample *first, enum oom_cgroup kind)
{
    bool is_fresh = kind == OOM_CGROUP_FRESH;
    bool listens = kind != OOM_CGROUP_SHARED && counters_kernel_fd(counters, METRIC_RSS) >= 0;
    struct cgroup_dir memory = counters->cgroups.dirs[CONTROLLER_MEMORY];
    *watch = (struct oom_watch){memory, -1, -1, -1, -1, .kills = UNKNOWN};
    int64_t counter = sample_get(first, METRIC_OOM_KILLS);
    if (memory.version == 2) {
        watch->events_fd = listens ? counters_kernel_fd(counters, METRIC_OOM_KILLS) : -1;
        watch->limit_ooms = is_fresh ? 0 : sample_get(first, METRIC_LIMIT_OOMS);
        watch->own_ooms = watch->limit_ooms > 0 ? read_own_ooms(watch) : 0;
    } else if (memory.version == 1) {
        counter = cgroup_oom_kills(memory);
    }
    if (memory.version == 1 && listens) {
        AUTO_CLOSE int parent_fd = openat(memory.fd, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        watch->above_fd = listen_to(parent_fd);
        watch->own_fd = listen_to(memory.fd);
    }
    if (watch->own_fd >= 0)
        follow_inner_cgroups(watch);
    watch->is_deaf = memory.version == 1 && kind != OOM_CGROUP_SHARED && watch->own_fd < 0;
    watch->counter = is_fresh && is_known(counter) ? 0 : counter;
    if (is_known(counter))
        watch->kills = 0;
    if (counter > watch->counter)
        oom_watch_update(watch, first, OOM_CHECK_EVENT, 0);
}

void oom_watch_close(struct oom_watch *watch)
{
    close_fd(&watch->above_fd);
    close_fd(&watch->own_fd);
    close_fd(&watch->inner_fd);
    watch->events_fd = -1;
}

void oom_watch_poll_fds(const struct oom_watch *watch, struct pollfd fds[OOM_WATCH_FDS])
{
    fds[0] = watch->events_fd >= 0 ? (struct pollfd){watch->events_fd, POLLPRI, 0}
                                   : (struct pollfd){watch->own_fd, POLLIN, 0};
    fds[1] = (struct pollfd){watch->inner_fd, POLLIN, 0};
}

/* Adds the kills that are new. The counter also falls, when a v1 step's cgroup is removed. */
static bool count_kills(struct oom_watch *watch, int64_t counter)
{
    bool rose = is_known(watch->counter) && counter > watch->counter;
    if (rose)
        watch->kills = add_known(watch->kills, counter - watch->counter);
    if (is_known(counter))
        watch->counter = counter;
    return rose;
}

static void update_v2(struct oom_watch *watch, const struct sample *sample)
{
    if (!count_kills(watch, sample_get(sample, METRIC_OOM_KILLS)))
        return;
    int64_t limit_ooms = sample_get(sample, METRIC_LIMIT_OOMS);
    int64_t own_ooms = read_own_ooms(watch);
    if (limit_ooms <= watch->limit_ooms)
        watch->limit = OOM_LIMIT_ABOVE;
    else if (is_known(own_ooms) && own_ooms <= watch->own_ooms)
        watch->limit = OOM_LIMIT_INNER;
    else
        watch->limit = OOM_LIMIT_JOB;
    watch->limit_ooms = limit_ooms;
    watch->own_ooms = own_ooms;
}

static enum oom_limit read_v1_notifications(const struct oom_watch *watch)
{
    /*
     * The kernel notifies from the top down (mem_cgroup_oom_notify() in mm/memcontrol.c), so read
     * from the bottom up.
     */
    bool inner = cgroup_event_has_fired(watch->inner_fd);
    bool own = cgroup_event_has_fired(watch->own_fd);
    if (cgroup_event_has_fired(watch->above_fd))
        return OOM_LIMIT_ABOVE;
    if (own)
        return OOM_LIMIT_JOB;
    return inner ? OOM_LIMIT_INNER : OOM_LIMIT_UNKNOWN;
}

static int has_reached_limit(void *unused, int dir_fd)
{
    static const char *const files[][2] = {
        {"memory.max_usage_in_bytes", "memory.limit_in_bytes"},
        {"memory.memsw.max_usage_in_bytes", "memory.memsw.limit_in_bytes"},
    };
    (void)unused;
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        int64_t peak_bytes;
        int64_t limit_bytes;
        if (file_read_count_at(dir_fd, files[i][0], &peak_bytes) == 0 &&
            file_read_count_at(dir_fd, files[i][1], &limit_bytes) == 0 &&
            peak_bytes >= limit_bytes - limit_bytes / 100)
            return 1;
    }
    return 0;
}

/* Whose limit it was, for a kill that came without a notification. */
static enum oom_limit infer_v1_limit(const struct oom_watch *watch, int64_t now_ms)
{
    /* The machine's OOM killer sends none. */
    if (watch->own_fd >= 0)
        return now_ms > 0 ? OOM_LIMIT_ABOVE : OOM_LIMIT_UNKNOWN;
    if (!watch->is_deaf)
        return OOM_LIMIT_UNKNOWN;
    if (has_reached_limit(NULL, watch->memory.fd))
        return OOM_LIMIT_JOB;
    bool inner_has = cgroup_each_dir(watch->memory.fd, has_reached_limit, NULL) > 0;
    return inner_has ? OOM_LIMIT_INNER : OOM_LIMIT_UNKNOWN;
}

static bool update_v1(struct oom_watch *watch, const struct sample *sample, enum oom_check check,
                      int64_t now_ms)
{
    enum oom_limit notified =
        check != OOM_CHECK_ROUTINE ? read_v1_notifications(watch) : OOM_LIMIT_UNKNOWN;
    uint64_t inner_cgroups = watch->inner_cgroups;
    if (watch->own_fd >= 0)
        follow_inner_cgroups(watch);
    /* Removing a step's cgroup notifies too, so that counts only if a kill follows. */
    bool may_be_removal = notified == OOM_LIMIT_INNER && inner_cgroups != watch->inner_cgroups;
    if (notified != OOM_LIMIT_UNKNOWN && (notified != OOM_LIMIT_INNER || !watch->notified_limit))
        watch->notified_limit = notified;
    if (notified != OOM_LIMIT_UNKNOWN && !may_be_removal)
        watch->expect_kill_until_ms = now_ms + OOM_KILL_DELAY_MS;
    /* A step counts its own kills, and its cgroup goes when it ends. */
    bool must_ask_steps = watch->is_deaf && hash_inner_cgroups(watch->memory.fd);
    if (watch->expect_kill_until_ms == 0 && check == OOM_CHECK_ROUTINE && !must_ask_steps &&
        sample_get(sample, METRIC_OOM_KILLS) <= watch->counter)
        return false;

    if (count_kills(watch, cgroup_oom_kills(watch->memory))) {
        watch->limit = watch->notified_limit != OOM_LIMIT_UNKNOWN ? watch->notified_limit
                                                                  : infer_v1_limit(watch, now_ms);
    } else if (now_ms < watch->expect_kill_until_ms && check != OOM_CHECK_LAST) {
        return true;
    } else if (watch->notified_limit == OOM_LIMIT_JOB && watch->kills <= 0) {
        /*
         * The job's limit can only kill in the job, so a kill went uncounted: the victim's cgroup
         * is gone, or Linux is older than 4.13.
         */
        watch->kills = 1;
        watch->limit = OOM_LIMIT_JOB;
    }
    watch->notified_limit = OOM_LIMIT_UNKNOWN;
    watch->expect_kill_until_ms = 0;
    return false;
}

bool oom_watch_update(struct oom_watch *watch, const struct sample *sample, enum oom_check check,
                      int64_t now_ms)
{
    if (watch->memory.version == 2)
        update_v2(watch, sample);
    return watch->memory.version == 1 && update_v1(watch, sample, check, now_ms);
}

bool cgroup_is_frozen(const struct cgroup_set *cgroups)
{
    static const struct metric_source frozen = {.layout = LAYOUT_KEYED, .key = "frozen"};
    for (enum controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        struct cgroup_dir dir = cgroups->dirs[controller];
        char state[16];
        if (dir.version == 1 && controller == CONTROLLER_FREEZER)
            return file_read_at(dir.fd, "freezer.state", state, sizeof state) > 0 &&
                   state[0] == 'F';
        if (dir.version == 2)
            return read_counter(dir.fd, "cgroup.events", &frozen) == 1;
    }
    return false;
}
