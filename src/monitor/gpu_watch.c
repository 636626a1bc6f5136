/* The helper is started once. When it fails, or the job needs its memory, the figures end. */
#include "monitor/gpu_watch.h"

#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "proc/process.h"

enum {
    LAST_ROUND_WAIT_MS = 500,
    FOLLOW_REQUEST = 1,
    LAST_REQUEST = 2,
    /* More than a socket holds, so that only a helper gone wild reaches it. */
    MOST_READINGS_AT_ONCE = 4096,
};

/* Below the job's memory limit: to start a helper, and to keep one besides what it holds. */
#define ROOM_TO_START_BYTES (64 * MIB)
#define ROOM_TO_STAY_BYTES (16 * MIB)
#define USUAL_HELPER_BYTES (16 * MIB)

static bool lacks_room(const struct plan *plan, int64_t rss_bytes, int64_t room_bytes)
{
    int64_t limit_bytes = plan->target.job.kill_limit_bytes;
    return plan->target.monitor_is_inside && limit_bytes > 0 &&
           limit_bytes - MAX(rss_bytes, 0) < room_bytes;
}

struct gpu_watch *gpu_watch_open(struct plan *plan, struct warner log)
{
    if (!plan->gpu.is_wanted)
        return NULL;
    if (lacks_room(plan, plan->status.rss_bytes, ROOM_TO_START_BYTES)) {
        warner_say(&log, "no GPU figures: the job's memory limit leaves no room for %s",
                   GPU_HELPER_NAME);
        return NULL;
    }
    /* Only the pages of the GPUs that it has are ever touched. */
    struct gpu_watch *watch =
        mmap(NULL, sizeof *watch, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pid_t job_pid = plan->watched.pid ? plan->watched.pid : plan->target.tree_root;
    int result = watch == MAP_FAILED
                     ? -ENOMEM
                     : gpu_helper_start(&watch->helper, &plan->gpu, &plan->target, job_pid);
    if (result < 0) {
        warner_say(&log, "no GPU figures: cannot start %s: %s", GPU_HELPER_NAME, strerror(-result));
        if (watch != MAP_FAILED)
            munmap(watch, sizeof *watch);
        return NULL;
    }
    watch->plan = plan;
    watch->log = log;
    watch->ledger.interval_ms = plan->gpu.interval_ms;
    if (plan->target.monitor_is_inside)
        helper_uses_add(&watch->uses, plan->target.proc_fd, watch->helper.pid);
    return watch;
}

void gpu_watch_close(struct gpu_watch *watch)
{
    if (!watch)
        return;
    gpu_helper_end(&watch->helper);
    munmap(watch, sizeof *watch);
}

void gpu_watch_follow(const struct gpu_watch *watch, pid_t pid)
{
    if (watch)
        gpu_helper_send(&watch->helper,
                        (struct gpu_request){GPU_REQUEST_FOLLOW, FOLLOW_REQUEST, pid});
}

static void give_up(struct gpu_watch *watch, const char *why)
{
    warner_say(&watch->log, "no %sGPU figures: %s", watch->ledger.count ? "more " : "", why);
    watch->has_explained = true;
    gpu_helper_kill(&watch->helper);
}

static void take_reading(struct gpu_watch *watch, const struct gpu_reading *reading)
{
    bool ends_round = reading->status != GPU_MEASURED || reading->index + 1 == reading->count;
    watch->has_last_round |= ends_round && reading->answers == LAST_REQUEST;
    if (reading->status == GPU_MEASURED) {
        gpu_ledger_add(&watch->ledger, reading);
    } else if (reading->status != GPU_NONE_IN_USE) {
        if (watch->plan->gpu.is_expected || reading->status == GPU_DRIVER_FAILED)
            warner_say(&watch->log, "no GPU figures: %s", reading->reason);
        watch->has_explained = true;
    }
}

static void drain(struct gpu_watch *watch)
{
    struct gpu_reading reading;
    for (int i = 0; i < MOST_READINGS_AT_ONCE && watch->helper.channel >= 0; i++) {
        int result = gpu_helper_receive(&watch->helper, &reading);
        if (result == -EAGAIN)
            return;
        if (result == 0)
            take_reading(watch, &reading);
        else if (result == -EPROTO)
            give_up(watch, GPU_HELPER_NAME " is of another release");
        else
            close_fd(&watch->helper.channel);
    }
}

/* Its zombie has its last CPU time and its peak, so it stays until a poll has read those. */
static void reap(struct gpu_watch *watch)
{
    bool is_read = !watch->uses.count || watch->uses.items[0].has_ended;
    if (watch->helper.channel >= 0 || !is_read || !gpu_helper_reap(&watch->helper) ||
        watch->has_explained || watch->has_last_round)
        return;
    char why[64];
    TEXT_FORMAT(why, "%s ended with status %d", GPU_HELPER_NAME,
                process_exit_status(watch->helper.wait_status));
    give_up(watch, why);
}

static int64_t helper_bytes(const struct gpu_watch *watch)
{
    int64_t bytes = helper_uses_sum(&watch->uses, NULL, METRIC_RSS);
    return bytes ? bytes : USUAL_HELPER_BYTES;
}

bool gpu_watch_poll(struct gpu_watch *watch, int64_t now_ms, bool is_last, struct sample *raw)
{
    bool was_running = watch->helper.channel >= 0;
    drain(watch);
    reap(watch);
    if (was_running && !watch->has_noted_oom && watch->plan->target.monitor_is_inside &&
        sample_get(raw, METRIC_OOM_KILLS) > 0) {
        warner_say(&watch->log, "%s held about %s when the job ran out of memory", GPU_HELPER_NAME,
                   format_bytes(helper_bytes(watch)).text);
        watch->has_noted_oom = true;
    }
    if (watch->helper.channel >= 0 && !is_last &&
        lacks_room(watch->plan, sample_get(raw, METRIC_RSS),
                   helper_bytes(watch) + ROOM_TO_STAY_BYTES))
        give_up(watch, GPU_HELPER_NAME " was ended, because the job is near its memory limit");
    bool has_ended = was_running && watch->helper.channel < 0;
    return gpu_ledger_sample(&watch->ledger, now_ms, raw) || has_ended;
}

bool gpu_watch_apply(struct gpu_watch *watch, int64_t origin_ms)
{
    struct plan *plan = watch->plan;
    watch->moment = (struct gpu_moment){origin_ms, plan->target.job.wall_ms,
                                        watch->helper.channel >= 0 || watch->has_last_round};
    gpu_ledger_apply(&watch->ledger, watch->moment, &plan->target.job);
    const int64_t *totals = plan->target.job.totals;
    bool had_totals = watch->has_totals;
    watch->has_totals = is_known(totals[METRIC_GPU_BUSY]) || is_known(totals[METRIC_GPU_MEMORY]);
    return watch->has_totals != had_totals;
}

bool gpu_watch_await_last_round(struct gpu_watch *watch)
{
    if (!gpu_ledger_is_current(&watch->ledger, watch->moment)) {
        if (watch->helper.channel >= 0 && !watch->has_explained &&
            (watch->ledger.count || watch->plan->gpu.is_expected))
            give_up(watch, "the driver had not answered by the job's end");
        return false;
    }
    int64_t deadline_ms = clock_uptime_ms() + LAST_ROUND_WAIT_MS;
    if (!gpu_helper_send(&watch->helper, (struct gpu_request){GPU_REQUEST_LAST, LAST_REQUEST}))
        return false;
    while (!watch->has_last_round && gpu_helper_await(&watch->helper, deadline_ms))
        drain(watch);
    if (!watch->has_last_round)
        warner_say(&watch->log, "no last reading of the GPUs: %s did not answer in time",
                   GPU_HELPER_NAME);
    return watch->ledger.has_new_round;
}
