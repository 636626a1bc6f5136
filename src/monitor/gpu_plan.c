/* Decides whether a job gets a GPU helper, and how often that reports. */
#include "base/self.h"
#include "gpu/presence.h"
#include "monitor/gpu_helper.h"

enum {
    USUAL_INTERVAL_MS = 5000,
    POLLS_IN_A_ROUND = 5,
    ROUNDS_IN_A_STALL = 4,
    SHORTEST_INTERVAL_MS = 50,
};

/* A job that is polled seldom needs few rounds. A stall must be told from the wait for a round. */
static int64_t round_interval_ms(const struct monitor_request *request)
{
    int64_t interval_ms = MIN(request->interval_ms * POLLS_IN_A_ROUND, USUAL_INTERVAL_MS);
    interval_ms = MAX(interval_ms, MIN(request->interval_ms / 2, HOUR_MS));
    if (request->stall_after_ms)
        interval_ms = MIN(interval_ms, request->stall_after_ms / ROUNDS_IN_A_STALL);
    return MAX(interval_ms, SHORTEST_INTERVAL_MS);
}

void gpu_plan_make(struct gpu_plan *plan, const struct monitor_request *request,
                   const struct target *target)
{
    const char *sysroot = request->target.sysroot;
    pid_t environment_of = request->watched_is_named ? request->target.watched : 0;
    bool is_expected = request->gpu == GPU_CHOICE_ON || target->job.gpus > 0;
    if (request->gpu == GPU_CHOICE_OFF ||
        !(is_expected || gpu_may_be_present(sysroot, environment_of)))
        return;
    plan->is_wanted = true;
    plan->is_expected = is_expected;
    plan->environment_of = environment_of;
    plan->interval_ms = round_interval_ms(request);
    if (!self_gpu_executable(plan->program, sizeof plan->program) ||
        (sysroot && !realpath(sysroot, plan->sysroot)))
        plan->program[0] = '\0';
}
