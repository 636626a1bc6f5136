/* Decides whether the process that ran `jobmon start` is the job, or only stood around it. */
#include "monitor/wrapper.h"

#include <string.h>

#include "base/pages.h"
#include "proc/identity.h"
#include "proc/lineage.h"

enum {
    /* A subshell may be done with its work in a few milliseconds. */
    LOOK_AGAIN_MS = 1,
    SLOW_LOOK_AGAIN_MS = 20,
    /* Enough for `|| true`, an `echo`, or the rest of a pipeline to end. */
    GRACE_MS = 100,
    BUSY_CPU_MS = 300,
};

/* More than `date` or `mkdir` has resident. */
#define SMALL_PROGRAM_BYTES (5 * MIB)

static void put_on_trial(struct wrapper_trial *trial, const struct plan *plan, pid_t awaited,
                         int64_t now_ms)
{
    bool has_outer = trial->next_outer < plan->outer_count;
    *trial = (struct wrapper_trial){
        awaited,          now_ms, now_ms, UNKNOWN, has_outer ? now_ms + LOOK_AGAIN_MS : INT64_MAX,
        trial->next_outer};
}

void wrapper_trial_begin(struct wrapper_trial *trial, const struct plan *plan, int64_t now_ms)
{
    trial->next_outer = 0;
    put_on_trial(trial, plan, plan->starter, now_ms);
}

static void drop_outer_jobs(struct wrapper_trial *trial, struct plan *plan)
{
    for (; trial->next_outer < plan->outer_count; trial->next_outer++) {
        target_close(&plan->outers[trial->next_outer].target);
        process_handle_close(&plan->outers[trial->next_outer].watched);
    }
    trial->due_ms = INT64_MAX;
    pages_release(plan->outers, sizeof plan->outers);
}

static void note_large_program(void *is_found, const struct process *child)
{
    *(bool *)is_found |= !child->has_not_executed && child->pid > getpid() &&
                         child->resident_pages * getpagesize() > SMALL_PROGRAM_BYTES &&
                         strcmp(child->name, "jobmon") != 0;
}

static bool subshell_runs_a_program(const struct process *subshell)
{
    bool is_found = !subshell->has_not_executed;
    lineage_each_child(subshell->pid, note_large_program, &is_found);
    return is_found;
}

static bool shows_work(struct wrapper_trial *trial, const struct plan *plan,
                       const struct process *process, int64_t now_ms)
{
    int64_t cpu_ticks = process->user_ticks + process->system_ticks;
    if (plan->outers[trial->next_outer].wraps_a_subshell && !plan->batch_script.pid &&
        subshell_runs_a_program(process))
        return true;
    if (!is_known(trial->cpu_ticks) || identity_is_alive(trial->awaited, 0)) {
        trial->free_ms = now_ms;
        trial->cpu_ticks = cpu_ticks;
        return false;
    }
    /* On a busy machine it may only be waiting for its turn to exit. */
    bool is_held_up = process->is_exiting || process->state == 'R' || process->state == 'D';
    return now_ms - trial->free_ms >= GRACE_MS &&
           (!is_held_up || process_ticks_to_ms(cpu_ticks - trial->cpu_ticks) >= BUSY_CPU_MS);
}

void wrapper_trial_look(struct wrapper_trial *trial, struct plan *plan, int64_t now_ms)
{
    struct process process;
    if (now_ms < trial->due_ms)
        return;
    trial->due_ms =
        now_ms + (now_ms - trial->began_ms < GRACE_MS ? LOOK_AGAIN_MS : SLOW_LOOK_AGAIN_MS);
    int result = identity_read_process(plan->watched.pid, &process);
    if (result == 0 ? shows_work(trial, plan, &process, now_ms) : result != -ESRCH)
        drop_outer_jobs(trial, plan);
}

struct outer_job *wrapper_trial_pass_on(struct wrapper_trial *trial, struct plan *plan,
                                        int64_t exit_status, int64_t now_ms)
{
    if (trial->next_outer == plan->outer_count)
        return NULL;
    /* What failed had tried to do something. */
    if (exit_status > 0 && !plan->outers[trial->next_outer].wraps_a_pipeline)
        return NULL;
    struct outer_job *outer = &plan->outers[trial->next_outer++];
    put_on_trial(trial, plan, plan->watched.pid, now_ms);
    return outer;
}
