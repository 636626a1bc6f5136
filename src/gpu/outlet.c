/* Where jobmon-gpu's readings go, and its requests come from. */
#include "gpu/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define FIGURE(name)                              \
    {                                             \
#name, offsetof(struct gpu_reading, name) \
    }
#define CAUSE(name, cause)                                         \
    {                                                              \
        name, offsetof(struct gpu_reading, throttled_by_ms[cause]) \
    }

static const struct {
    const char *name;
    size_t offset;
} figures[] = {
    FIGURE(memory_bytes),
    FIGURE(max_memory_bytes),
    FIGURE(memory_limit_bytes),
    FIGURE(power_mw),
    FIGURE(power_limit_mw),
    FIGURE(busy_ms),
    FIGURE(spinning_ms),
    FIGURE(energy_mj),
    FIGURE(throttled_ms),
    CAUSE("power_cap_ms", GPU_THROTTLE_POWER_CAP),
    CAUSE("heat_ms", GPU_THROTTLE_HEAT),
    CAUSE("slowdown_ms", GPU_THROTTLE_HARDWARE),
    FIGURE(xid_count),
    FIGURE(xid),
};

bool outlet_open(struct outlet *outlet, int channel_fd)
{
    *outlet = (struct outlet){channel_fd, NULL};
    if (channel_fd < 0) {
        int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        outlet->text = fd < 0 ? NULL : fdopen(fd, "w");
        return outlet->text && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    }
    /* NVML may run nvidia-modprobe, which must not hold the channel open. */
    outlet->channel_fd = fcntl(channel_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(channel_fd);
    int null_fd = open("/dev/null", O_RDWR);
    bool is_quiet = dup2(null_fd, STDOUT_FILENO) >= 0 && dup2(null_fd, STDERR_FILENO) >= 0;
    if (null_fd > STDERR_FILENO)
        close(null_fd);
    return outlet->channel_fd >= 0 && is_quiet;
}

static void print_reading(FILE *text, const struct gpu_reading *reading)
{
    if (reading->status != GPU_MEASURED) {
        fprintf(text, "no figures: %s\n", reading->reason);
        return;
    }
    fprintf(text, "uuid=%s elapsed_ms=%" PRId64, reading->uuid,
            reading->at_ms - reading->started_ms);
    for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
        int64_t value = *(const int64_t *)((const char *)reading + figures[i].offset);
        if (is_known(value))
            fprintf(text, " %s=%" PRId64, figures[i].name, value);
        else
            fprintf(text, " %s=-", figures[i].name);
    }
    fprintf(text, " shared=%d slice=%d lost=%d found_by_use=%d model=%s\n",
            !!(reading->flags & GPU_IS_SHARED), !!(reading->flags & GPU_IS_SLICE),
            !!(reading->flags & GPU_IS_LOST), !!(reading->flags & GPU_IS_FOUND_BY_USE),
            reading->model);
}

/* Unasked rounds leave half of the queue free, so that the last one always fits. */
static bool has_room(int fd)
{
    int queued, size;
    socklen_t length = sizeof size;
    return ioctl(fd, SIOCOUTQ, &queued) < 0 ||
           getsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, &length) < 0 || queued < size / 2;
}

bool outlet_send(const struct outlet *outlet, const struct gpu_reading *round, size_t count,
                 bool was_asked_for)
{
    if (outlet->text) {
        for (size_t i = 0; i < count; i++)
            print_reading(outlet->text, &round[i]);
        return fflush(outlet->text) == 0;
    }
    if (!was_asked_for && !has_room(outlet->channel_fd))
        return true;
    for (size_t i = 0; i < count; i++) {
        if (send(outlet->channel_fd, &round[i], sizeof *round, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
            return errno == EAGAIN || errno == ENOBUFS || errno == ENOMEM;
    }
    return true;
}

int outlet_wait(const struct outlet *outlet, int64_t wait_ms, struct gpu_request *request)
{
    struct pollfd channel = {outlet->channel_fd, POLLIN, 0};
    if (poll(&channel, 1, (int)MAX(wait_ms, 0)) <= 0)
        return 0;
    ssize_t length = recv(channel.fd, request, sizeof *request, MSG_DONTWAIT);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
        return -1;
    return length == sizeof *request;
}
