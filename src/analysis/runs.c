/* Jobs reduced to what advice and comparisons need, and gathered by name. */
#include "analysis/runs.h"

#include <signal.h>

#include "analysis/gpu_facts.h"
#include "analysis/job_facts.h"
#include "base/array.h"

struct column_set run_columns(void)
{
    return COLUMN_SET(
        COLUMN_name, COLUMN_step, COLUMN_scheduler, COLUMN_partition, COLUMN_cycle,
        COLUMN_limited_span_ms, COLUMN_cgroup, COLUMN_state, COLUMN_exit_status, COLUMN_started,
        COLUMN_wall_ms, COLUMN_time_limit_ms, COLUMN_cpus, COLUMN_max_rss_bytes,
        COLUMN_memory_limit_bytes, COLUMN_stalled_ms, COLUMN_nodes, COLUMN_nodes_seen, COLUMN_scope,
        COLUMN_memory_source, COLUMN_cpu_source, COLUMN_end_reason, COLUMN_oom_limit,
        COLUMN_cpu_quota, COLUMN_cpu_time_ms, COLUMN_max_swap_bytes, COLUMN_oom_kills,
        COLUMN_monitored_ms, COLUMN_kill_limit_bytes, COLUMN_possible_rss_bytes, COLUMN_crowded_ms,
        COLUMN_crowded_threads, COLUMN_busiest_node_cpu_ms, COLUMN_gpus, COLUMN_gpus_used,
        COLUMN_gpu_busy_ms, COLUMN_max_gpu_memory_bytes, COLUMN_gpu_memory_limit_bytes);
}

static void set_figure(struct run *run, enum resource resource, int64_t value,
                       enum figure_quality quality)
{
    run->figures[resource] = value;
    run->quality[resource] = (uint8_t)(value >= 0 ? quality : FIGURE_NONE);
}

static bool ran_out_of_memory(const struct job *job)
{
    if (job->scope == SCOPE_SHARED)
        return false;
    bool died_unexplained = job->state == STATE_LOST || job->exit_status == 128 + SIGKILL;
    return job->state == STATE_OOM || job->totals[METRIC_OOM_KILLS] > 0 ||
           (died_unexplained && source_is_monitor(job->memory_source) &&
            job_memory_efficiency(job) >= 0.9);
}

/*
 * A history polls, and its first poll finds only the shell. That is all that it has of a run which
 * ends before the second, unless a large figure shows that the site polls more often. And no
 * program keeps CPUs busy in less than a MiB for each.
 */
static bool shows_only_shell(const struct job *job)
{
    int64_t poll_ms = sources[job->memory_source].memory_poll_ms;
    if (!poll_ms || job->max_rss_bytes <= 0 || job->wall_ms < 0)
        return false;
    if (job->wall_ms < poll_ms)
        return job->max_rss_bytes < 64 * MIB;
    double busy_cpus = (double)MAX(job->totals[METRIC_CPU], 0) / (double)job->wall_ms;
    return (double)job->max_rss_bytes * (double)MAX(job->nodes, 1) < busy_cpus * MIB;
}

static enum end_doubt end_doubt_of(const struct job *job)
{
    if (job->state != STATE_ENDED || is_known(job->exit_status))
        return DOUBT_NONE;
    return job->end_reason == END_STOP ? DOUBT_NO_STATUS : DOUBT_NO_STOP;
}

static void take_memory(struct run *run, const struct job *job, enum figure_quality quality)
{
    run->memory_basis = (uint8_t)sources[job->memory_source].basis;
    if (!ran_out_of_memory(job)) {
        /* A scheduler shows 0 for a job that ended before its first poll. */
        set_figure(run, RESOURCE_MEMORY, job->max_rss_bytes > 0 ? job->max_rss_bytes : UNKNOWN,
                   quality);
        return;
    }
    bool limit_ran_out = job->oom_limit == OOM_LIMIT_JOB || job->oom_limit == OOM_LIMIT_UNKNOWN;
    set_figure(run, RESOURCE_MEMORY,
               MAX(job->max_rss_bytes, limit_ran_out ? job_kill_limit_bytes(job) : UNKNOWN),
               FIGURE_KILLED);
}

static void take_wall(struct run *run, const struct job *job, enum figure_quality quality)
{
    /* More time would not have helped a job that hung. */
    if (quality != FIGURE_MEASURED && job->stalled_ms > 0 && job->stalled_ms >= job->wall_ms / 2)
        set_figure(run, RESOURCE_WALL, MAX(job->wall_ms, job->stalled_ms) - job->stalled_ms,
                   FIGURE_AT_LEAST);
    else if (job_ran_out_of_time(job))
        set_figure(run, RESOURCE_WALL, MAX(job->wall_ms, job->time_limit_ms), FIGURE_KILLED);
    else
        set_figure(run, RESOURCE_WALL, job->wall_ms, quality);
}

static void take_engine_time(struct run *run, const struct job *job)
{
    if (run->is_step || job->wall_ms < 0 || run->quality[RESOURCE_WALL] == FIGURE_KILLED)
        return;
    if (job->limited_span_ms >= 0) {
        run->engine_ms = (uint32_t)MIN(MAX(job->limited_span_ms - job->wall_ms, 0), INT32_MAX);
    } else if (job->cycle[0] && job_was_monitored_throughout(job)) {
        /* Cylc's work around a script has taken 53 s on a busy host. */
        run->engine_ms = MINUTE_MS;
        run->guesses_engine_time = true;
    }
}

static void raise_least_cpus(struct run *run, double cpus, enum cpu_reason reason)
{
    if (!(cpus > 0) || cpus <= run->least_cpus)
        return;
    run->least_cpus = (float)cpus;
    run->least_cpus_reason = (uint8_t)reason;
}

static void take_least_cpus(struct run *run, const struct job *job)
{
    /* What a crowded job used is what it could get, and not what it needs. */
    double threads = (double)job->crowded_threads * (double)MAX(job->nodes_seen, 1);
    if (job_was_crowded(job, CROWDED_SHARE))
        raise_least_cpus(run, fmin(threads, job->cpus), CPUS_FOR_CROWDING);
    raise_least_cpus(run, job_cpus_by_busiest_node(job), CPUS_FOR_BUSIEST_NODE);
    raise_least_cpus(run, job_cpus_to_feed_gpus(job), CPUS_FOR_GPUS);
}

static uint16_t in_units(int64_t amount, int64_t unit)
{
    return (uint16_t)(amount > 0 ? MIN((amount - 1) / unit + 1, UINT16_MAX) : 0);
}

static void take_gpus(struct run *run, const struct job *job, enum figure_quality quality)
{
    int64_t bytes = job->totals[METRIC_GPU_MEMORY];
    int64_t limit_bytes = job->gpu_memory_limit_bytes;
    bool ran_out = job->state == STATE_FAILED && limit_bytes > 0 &&
                   (double)bytes >= GPU_FULL_SHARE * (double)limit_bytes;
    set_figure(run, RESOURCE_GPU_TIME, job->totals[METRIC_GPU_BUSY], quality);
    if (ran_out && quality != FIGURE_NONE)
        set_figure(run, RESOURCE_GPU_MEMORY, limit_bytes, FIGURE_KILLED);
    else
        set_figure(run, RESOURCE_GPU_MEMORY, bytes,
                   job_gpu_memory_is_a_floor(job) ? MIN(quality, FIGURE_AT_LEAST) : quality);
    if (job->gpus <= 0)
        return;
    int64_t needed = job_gpus_needed(job);
    run->gpus = in_units(job->gpus, run->nodes);
    /* A program that opens a GPU may fail without one, however little it does there. */
    run->gpus_needed = is_known(needed) ? in_units(MAX(needed, 1), run->nodes) : 0;
    run->gpu_limit_gib = in_units(limit_bytes, GIB);
    run->used_no_gpu = needed == 0;
    run->starved_gpus = job_starves_gpus(job, needed, GPU_WAITING_SHARE);
}

struct run run_of_job(const struct job *job)
{
    bool is_step = job->step[0];
    bool misses_nodes = !is_step && job_misses_nodes(job) && job->nodes_seen > 0;
    /* An engine's history states a task's CPUs even where nothing held it to them. */
    bool asked_for_cpus = job_asked_for_cpus(job) || job->cpu_source == SOURCE_NEXTFLOW ||
                          job->cpu_source == SOURCE_SNAKEMAKE;
    double to_all_nodes = misses_nodes ? (double)job->nodes / (double)job->nodes_seen : 1;
    struct run run = {
        .started_ms = job->started_ms,
        .swap_bytes = MAX(job->totals[METRIC_SWAP], 0),
        .doubtful_bytes = job->max_rss_bytes > 0 && job->possible_rss_bytes > job->max_rss_bytes
                              ? job->possible_rss_bytes - job->max_rss_bytes
                              : 0,
        .memory_limit_bytes = is_step ? UNKNOWN : job->memory_limit_bytes,
        .cpus = !is_step && asked_for_cpus ? (float)(job->cpus * to_all_nodes) : NAN,
        .sequence = (uint32_t)job->row_id,
        .size = NAN,
        .nodes = is_step ? 1 : (uint32_t)MIN(MAX(job->nodes, 1), INT32_MAX),
        .is_step = is_step,
        .end_doubt = end_doubt_of(job),
        .shows_only_shell = shows_only_shell(job) && !ran_out_of_memory(job),
        .misses_nodes = misses_nodes,
        .lacks_state = job->state == STATE_UNKNOWN,
        .is_tree = job_was_measured_as_tree(job),
        .is_running = job->state == STATE_RUNNING,
        /* A row without CPU time is from a history, and the coarsest counts in seconds. */
        .resolution_ms = (uint16_t)(job->cpu_source ? MAX(sources[job->cpu_source].resolution_ms, 1)
                                                    : SECOND_MS),
    };
    /* sacct's other partial rows are the periods of a resized job, which are `ended`. */
    bool lacks_only_memory = job->scope == SCOPE_PARTIAL && job->state != STATE_ENDED &&
                             source_is_batch_system(job->memory_source) &&
                             !source_is_monitor(job->cpu_source);
    run.lacks_step_totals = lacks_only_memory && job->memory_source == SOURCE_SACCT;
    /* The script lasts as long as the job, whatever its other nodes did. */
    bool lacks_only_nodes = misses_nodes && job_was_monitored_throughout(job);
    bool is_whole = job_seems_to_have_finished(job) && job->scope != SCOPE_SHARED &&
                    (job->scope != SCOPE_PARTIAL || lacks_only_memory || lacks_only_nodes) &&
                    !ran_out_of_memory(job) && !job_ran_out_of_time(job);
    enum figure_quality quality = is_whole ? FIGURE_MEASURED : FIGURE_AT_LEAST;
    take_wall(&run, job, quality);
    quality = job->scope == SCOPE_SHARED ? FIGURE_NONE : quality;
    bool misses_memory = misses_nodes || lacks_only_memory || run.shows_only_shell;
    take_memory(&run, job, misses_memory ? MIN(quality, FIGURE_AT_LEAST) : quality);
    /* An idle first node says nothing about the others. */
    set_figure(&run, RESOURCE_CPU_TIME, job->totals[METRIC_CPU],
               misses_nodes ? MIN(quality, FIGURE_AT_LEAST) : quality);
    take_engine_time(&run, job);
    take_least_cpus(&run, job);
    take_gpus(&run, job, quality);
    return run;
}

int runs_by_name_add(struct runs_by_name *all, const char *name, const struct run *run)
{
    ssize_t number = name_index_number(&all->index, span_of(name));
    if (number < 0)
        return -ENOMEM;
    if ((size_t)number >= all->count) {
        if (ARRAY_RESERVE(all->groups, all->capacity, all->count + 1) < 0)
            return -ENOMEM;
        all->groups[all->count] = (struct named_runs){.name = strdup(name)};
        if (!all->groups[all->count].name)
            return -ENOMEM;
        number = (ssize_t)all->count++;
    }
    struct named_runs *group = &all->groups[number];
    if (ARRAY_RESERVE(group->runs, group->capacity, group->count + 1) < 0)
        return -ENOMEM;
    group->runs[group->count++] = *run;
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct named_runs *)a)->name, ((const struct named_runs *)b)->name);
}

int run_compare_starts(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    if (a->started_ms != b->started_ms)
        return a->started_ms < b->started_ms ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static int compare_users(const void *left, const void *right)
{
    int order =
        compare_numbers(((const struct run *)left)->user, ((const struct run *)right)->user);
    return order ? order : run_compare_starts(left, right);
}

size_t runs_of_first_user(const struct run *runs, size_t count)
{
    size_t taken = 1;
    while (taken < count && runs[taken].user == runs[0].user)
        taken++;
    return taken;
}

static void drop_steps_beside_jobs(struct named_runs *group)
{
    size_t kept = 0;
    for (size_t first = 0, end; first < group->count; first = end) {
        end = first + runs_of_first_user(group->runs + first, group->count - first);
        bool has_jobs = false;
        for (size_t i = first; i < end; i++)
            has_jobs |= !group->runs[i].is_step;
        for (size_t i = first; i < end; i++) {
            if (!has_jobs || !group->runs[i].is_step)
                group->runs[kept++] = group->runs[i];
        }
    }
    group->count = kept;
}

void runs_by_name_finish(struct runs_by_name *all)
{
    if (all->count)
        qsort(all->groups, all->count, sizeof *all->groups, compare_names);
    for (size_t i = 0; i < all->count; i++) {
        qsort(all->groups[i].runs, all->groups[i].count, sizeof(struct run), compare_users);
        drop_steps_beside_jobs(&all->groups[i]);
    }
}

void runs_by_name_free(struct runs_by_name *all)
{
    for (size_t i = 0; i < all->count; i++) {
        free(all->groups[i].name);
        free(all->groups[i].runs);
    }
    free(all->groups);
    name_index_free(&all->index);
    *all = (struct runs_by_name){0};
}
