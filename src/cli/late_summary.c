/* The monitor holds none of the job's descriptors, so the file is opened again by its name. */
#include "cli/late_summary.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "analysis/findings/findings.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/job_summary.h"
#include "monitor/summary_handover.h"
#include "proc/identity.h"
#include "proc/overwriters.h"
#include "spool/summary_mark.h"

enum {
    /* For a wrapper such as `timeout` to follow the script. */
    WRITERS_WAIT_MS = 2000,
    WRITERS_LOOK_MS = 100,
};

/* An inode's number is soon used again, so the time of its birth goes with it, where it is kept. */
struct file_identity {
    int64_t device, inode, born_s, born_ns;
};

/* The same executable writes and reads it. */
struct order {
    char path[PATH_MAX];
    struct file_identity file;
    struct finding_setting kinds[];
};

static size_t order_bytes(void)
{
    return sizeof(struct order) + finding_kind_count() * sizeof(struct finding_setting);
}

/* False for anything but a regular file. An empty path means `fd` itself. */
static bool identify(int fd, const char *path, struct file_identity *identity)
{
    struct statx file;
    if (statx(fd, path, AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_BTIME, &file) < 0)
        return false;
    bool has_birth = file.stx_mask & STATX_BTIME;
    *identity = (struct file_identity){(int64_t)file.stx_dev_major << 32 | file.stx_dev_minor,
                                       (int64_t)file.stx_ino, has_birth ? file.stx_btime.tv_sec : 0,
                                       has_birth ? file.stx_btime.tv_nsec : 0};
    return S_ISREG(file.stx_mode);
}

struct span late_summary_order(pid_t pid, const struct finding_settings *settings)
{
    char link[32];
    struct order *order = calloc(1, order_bytes());
    TEXT_FORMAT(link, "/proc/%d/fd/2", pid);
    if (!order || !identify(AT_FDCWD, link, &order->file) ||
        readlink(link, order->path, sizeof order->path - 1) <= 0) {
        free(order);
        return (struct span){0};
    }
    if (settings->kinds)
        memcpy(order->kinds, settings->kinds, finding_kind_count() * sizeof *settings->kinds);
    return (struct span){(char *)order, order_bytes()};
}

/*
 * Whoever writes to the file without O_APPEND would write into the middle of the summary. One that
 * began before the job is waited for. A younger one may be the next job, and the file its own.
 */
static bool await_other_writers(const char *path)
{
    struct process self;
    int64_t give_up_ms = clock_uptime_ms() + WRITERS_WAIT_MS;
    if (identity_read_process(getpid(), &self) < 0)
        return false;
    for (int64_t ticks; is_known(ticks = overwriters_latest_start_ticks(path));) {
        if (ticks > self.start_ticks || clock_uptime_ms() >= give_up_ms)
            return false;
        poll(NULL, 0, WRITERS_LOOK_MS);
    }
    return true;
}

static int open_same_file(const struct order *order)
{
    struct file_identity now;
    AUTO_CLOSE int fd =
        open(order->path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    bool is_same = fd >= 0 && identify(fd, "", &now) && memcmp(&now, &order->file, sizeof now) == 0;
    return is_same ? take_fd(&fd) : -1;
}

int late_summary_main(int argc, char **argv)
{
    char text[SUMMARY_TEXT_SIZE];
    struct error error;
    AUTO_FREE struct order *order = malloc(order_bytes());
    prctl(PR_SET_NAME, SUMMARY_PROCESS_NAME);
    if (argc != 3 || !order || read(STDIN_FILENO, order, order_bytes()) != (ssize_t)order_bytes())
        return EXIT_FAILURE;
    order->path[sizeof order->path - 1] = '\0';
    const char *dir = argv[1];
    struct finding_settings settings = {order->kinds};
    AUTO_CLOSE int fd = await_other_writers(order->path) ? open_same_file(order) : -1;
    if (fd < 0 || job_summary_format(dir, argv[2], &settings, text, &error) < 0 ||
        !summary_take_turn(dir))
        return EXIT_FAILURE;
    return file_write_all(fd, text, strlen(text)) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
