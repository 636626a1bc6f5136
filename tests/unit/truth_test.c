/* Random sets of monitors and exports of a job whose use is known, loaded in random orders. */
#include "store_fixture.h"

#include "base/clock.h"
#include "import/sacct/sacct.h"

enum {
    MOST_NODES = 3,
    MOST_STEPS = 4,
    CPUS_A_NODE = 4,
    LIMIT_GIB = 16,
    MOST_SOURCES = 64,
    EXPORT_BYTES = 4096,
};

/* A step runs on the first `nodes` nodes, alike on each. Between steps nothing runs. */
struct step {
    int64_t from_ms, to_ms, busy_cpus, memory_bytes, nodes;
};

struct truth {
    int64_t nodes, wall_ms, step_count;
    struct step steps[MOST_STEPS];
    int64_t skew_ms[MOST_NODES];
    bool keeps_cgroups; /* PrologFlags=Contain */
};

struct use {
    int64_t cpu_ms, memory_bytes;
};

static struct use use_between(const struct truth *truth, int64_t node, int64_t from_ms,
                              int64_t to_ms)
{
    struct use use = {0, MIB};
    for (const struct step *step = truth->steps; step < truth->steps + truth->step_count; step++) {
        int64_t overlap_ms = MIN(step->to_ms, to_ms) - MAX(step->from_ms, from_ms);
        if (node < step->nodes && overlap_ms > 0)
            use = (struct use){use.cpu_ms + overlap_ms * step->busy_cpus,
                               MAX(use.memory_bytes, step->memory_bytes)};
    }
    return use;
}

static struct use whole_use(const struct truth *truth)
{
    struct use whole = {0};
    for (int64_t node = 0; node < truth->nodes; node++) {
        struct use use = use_between(truth, node, 0, truth->wall_ms);
        whole = (struct use){whole.cpu_ms + use.cpu_ms, MAX(whole.memory_bytes, use.memory_bytes)};
    }
    return whole;
}

/* Each step takes over a tenth of the job, so none can hide in the 5% that coverage allows. */
static struct truth make_truth(uint64_t *seed)
{
    struct truth truth = {1 + below(seed, MOST_NODES), (1 + below(seed, 4)) * 400 * SECOND_MS,
                          1 + below(seed, MOST_STEPS), .keeps_cgroups = below(seed, 2)};
    int64_t slot_ms = truth.wall_ms / truth.step_count / SECOND_MS * SECOND_MS;
    for (int64_t i = 0; i < truth.step_count; i++) {
        int64_t pause_ms = below(seed, 2) ? SECOND_MS : slot_ms / 4 / SECOND_MS * SECOND_MS;
        truth.steps[i] = (struct step){i * slot_ms + pause_ms, (i + 1) * slot_ms,
                                       1 + below(seed, CPUS_A_NODE), (1 + below(seed, 15)) * GIB,
                                       i ? 1 + below(seed, truth.nodes) : truth.nodes};
    }
    for (int64_t node = 1; node < truth.nodes; node++)
        truth.skew_ms[node] = below(seed, 4) ? 0 : (below(seed, 2) ? 6 : -6) * MINUTE_MS;
    return truth;
}

struct source_set {
    struct job_detail monitors[MOST_SOURCES];
    char exports[MOST_SOURCES][EXPORT_BYTES];
    size_t monitor_count, export_count;
    bool shows_the_end; /* without that, no rule can tell a piece from a shorter job */
};

/* A monitor whose counters began at `counted_ms`, and which polled from `first_ms` to `end_ms`. */
struct watch {
    int64_t node, counted_ms, first_ms, end_ms;
    enum watched_process watched;
    int64_t cgroup_inode;
};

static struct job *add_monitor(struct source_set *set, const struct truth *truth,
                               struct watch watch)
{
    struct job_detail *detail = &set->monitors[set->monitor_count];
    struct job *job = &detail->job;
    struct use use = use_between(truth, watch.node, watch.counted_ms, watch.end_ms);
    job_detail_clear(detail);
    TEXT_FORMAT(job->source_id, "monitor-%zu", set->monitor_count++);
    TEXT_FORMAT(job->host, "n%" PRId64, watch.node);
    TEXT_COPY(job->job_id, "7");
    TEXT_COPY(job->scheduler, "slurm");
    job->started_ms = START_MS + truth->skew_ms[watch.node] + watch.counted_ms;
    job->wall_ms = watch.end_ms - watch.counted_ms;
    job->totals[METRIC_CPU] = use.cpu_ms;
    job->max_rss_bytes = use.memory_bytes;
    job->memory_source = job->cpu_source = SOURCE_CGROUP_V2;
    job->memory_limit_bytes = LIMIT_GIB * GIB;
    job->cpus = CPUS_A_NODE;
    job->nodes = truth->nodes;
    job->nodes_seen = 1;
    job->scope = SCOPE_JOB;
    job->state = STATE_ENDED;
    job->end_reason = END_PROCESS_EXIT;
    job->watched = watch.watched;
    job->cgroup_inode = watch.cgroup_inode;
    const int64_t polls_ms[] = {watch.first_ms, watch.end_ms};
    for (size_t i = 0; i < ARRAY_LENGTH(polls_ms); i++) {
        struct series_point point = {polls_ms[i] - watch.counted_ms};
        sample_set(&point.sample, METRIC_CPU,
                   use_between(truth, watch.node, watch.counted_ms, polls_ms[i]).cpu_ms * 1000);
        assert_int_equal(series_append(&detail->series, &point), 0);
    }
    return job;
}

static void add_script_monitor(struct source_set *set, const struct truth *truth, uint64_t *seed)
{
    struct watch watch = {0, 0, 50, truth->wall_ms, .cgroup_inode = UNKNOWN};
    int64_t kind = below(seed, 10);
    int64_t moment_ms = truth->wall_ms / 10 + below(seed, truth->wall_ms * 3 / 4);
    if (kind == 0 || kind == 1)
        watch.end_ms = below(seed, 2) ? 80 : moment_ms;
    if (kind == 2 || kind == 3)
        watch.first_ms = moment_ms;
    if (kind == 3) /* a cgroup that is older than the job counts from the first sample */
        watch.counted_ms = moment_ms;
    struct job *job = add_monitor(set, truth, watch);
    set->shows_the_end |= watch.counted_ms == 0 && watch.end_ms == truth->wall_ms;
    if (kind == 1) {
        job->state = STATE_LOST;
        job->end_reason = END_SILENCE;
    } else if (kind == 4) {
        job->scope = SCOPE_SHARED;
        job->max_rss_bytes += 200 * GIB;
        job->totals[METRIC_CPU] += DAY_MS;
    } else if (kind == 5) {
        job->scope = SCOPE_PARTIAL;
        job->memory_source = job->cpu_source = SOURCE_PROC;
        job->max_rss_bytes /= 3;
        job->totals[METRIC_CPU] /= 3;
    }
}

static void add_step_monitors(struct source_set *set, const struct truth *truth, int64_t node,
                              uint64_t *seed)
{
    bool has_prolog = node > 0 && below(seed, 2);
    bool knows_inodes = below(seed, 2);
    bool keeps_cgroup = node == 0 || truth->keeps_cgroups;
    for (int64_t i = 0; i < truth->step_count; i++) {
        const struct step *step = &truth->steps[i];
        struct watch watch = {node,
                              keeps_cgroup ? 0 : step->from_ms,
                              step->from_ms + 50,
                              step->to_ms,
                              has_prolog && !keeps_cgroup ? WATCHED_EACH_STEP : WATCHED_TASK,
                              knows_inodes ? 1 + i * !keeps_cgroup : UNKNOWN};
        for (int64_t copies = has_prolog + (below(seed, 3) == 0); node < step->nodes && copies > 0;
             copies--) {
            add_monitor(set, truth, watch);
            watch.first_ms += (step->to_ms - step->from_ms) / 2;
        }
    }
}

static struct label clock_text(int64_t duration_ms)
{
    struct label text;
    int64_t seconds = duration_ms / SECOND_MS;
    TEXT_FORMAT(text.text, "%02d:%02d:%02d", (int)(seconds / 3600), (int)(seconds / 60 % 60),
                (int)(seconds % 60));
    return text;
}

/* Appends the cells whose bits are set. */
static void add_line(char *text, unsigned kept, const char *line)
{
    struct span cell;
    unsigned place = 0;
    for (struct span rest = span_of(line); span_split(&rest, '|', &cell); place++) {
        if (kept >> place & 1)
            text_append(text, EXPORT_BYTES, "%s%.*s", place ? "|" : "", (int)cell.length,
                        cell.start);
    }
    text_append(text, EXPORT_BYTES, "\n");
}

/* The whole of sacct's output or some of its columns, from after the job or while it ran. */
static void add_export(struct source_set *set, const struct truth *truth, uint64_t *seed)
{
    enum {
        ALWAYS = 0x1f,
        ALL = 0x7ff
    };
    char *text = set->exports[set->export_count++];
    char line[400];
    unsigned kept = below(seed, 3) ? ALWAYS | (unsigned)below(seed, ALL + 1) : ALL;
    int64_t at_ms = below(seed, 5) ? truth->wall_ms : truth->wall_ms / 2;
    bool has_steps = below(seed, 4);
    set->shows_the_end |= at_ms == truth->wall_ms;
    text[0] = '\0';
    add_line(text, kept,
             "JobID|State|Start|Elapsed|AllocCPUS|NNodes|NTasks|ReqMem|MaxRSS|TotalCPU|AveRSS");
    TEXT_FORMAT(line, "7|%s|%s|%s|%" PRId64 "|%" PRId64 "||%" PRId64 "G||%s|",
                at_ms < truth->wall_ms ? "RUNNING" : "COMPLETED", format_instant(START_MS).text,
                clock_text(at_ms).text, truth->nodes * CPUS_A_NODE, truth->nodes,
                truth->nodes * LIMIT_GIB, clock_text(whole_use(truth).cpu_ms).text);
    add_line(text, kept, line);
    for (int64_t i = 0; has_steps && i < truth->step_count && truth->steps[i].to_ms <= at_ms; i++) {
        const struct step *step = &truth->steps[i];
        int64_t task_kib = step->memory_bytes / CPUS_A_NODE / KIB;
        int64_t tasks = step->nodes * CPUS_A_NODE;
        TEXT_FORMAT(line,
                    "7.%" PRId64 "|COMPLETED|%s||%" PRId64 "|%" PRId64 "|%" PRId64 "||%" PRId64
                    "K|%s|%" PRId64 "K",
                    i, format_instant(START_MS + step->from_ms).text, tasks, step->nodes, tasks,
                    task_kib,
                    clock_text((step->to_ms - step->from_ms) * step->busy_cpus * step->nodes).text,
                    task_kib);
        add_line(text, kept, line);
    }
}

static void make_sources(struct source_set *set, const struct truth *truth, uint64_t *seed)
{
    set->monitor_count = set->export_count = 0;
    set->shows_the_end = false;
    /* The scheduler's clock is the first node's, so that node must have a monitor to join it by. */
    for (int64_t count = 1 + below(seed, 2); count > 0; count--)
        add_script_monitor(set, truth, seed);
    for (int64_t node = 0; node < truth->nodes; node++)
        add_step_monitors(set, truth, node, seed);
    for (int64_t count = below(seed, 4); count > 0; count--)
        add_export(set, truth, seed);
}

static int put_import(void *context, const struct job *job, struct error *failure)
{
    (void)context;
    return store_put_import(fixture.writer, job, NULL, failure);
}

static void load_shuffled(struct source_set *set, uint64_t *seed)
{
    size_t order[2 * MOST_SOURCES];
    size_t count = set->monitor_count + set->export_count;
    run_sql("BEGIN; DELETE FROM job_rows; DELETE FROM records; DELETE FROM recordings;"
            "DELETE FROM parts; COMMIT");
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)below(seed, (int64_t)i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++) {
        if (order[i] < set->monitor_count) {
            put_detail(&set->monitors[order[i]], false);
        } else {
            struct input input = {{.memory = span_of(set->exports[order[i] - set->monitor_count])},
                                  {"export"},
                                  &(struct job_sink){put_import}};
            assert_int_equal(input_read(&input, sacct_read, &error), 0);
        }
        if (below(seed, 2))
            flush();
    }
    flush();
}

static struct source_set sources_in_use;

static void print_sources(const struct source_set *set)
{
    for (size_t i = 0; i < set->monitor_count; i++) {
        const struct job *job = &set->monitors[i].job;
        print_error("%s: from %" PRId64 " for %" PRId64 " ms, CPU %" PRId64 " ms, inode %" PRId64
                    ", watched %d, scope %d, state %d\n",
                    job->host, job->started_ms - START_MS, job->wall_ms, job->totals[METRIC_CPU],
                    job->cgroup_inode, job->watched, job->scope, job->state);
    }
    for (size_t i = 0; i < set->export_count; i++)
        (void)fputs(set->exports[i], stderr);
}

static void check_figure(uint64_t trial, const char *name, int64_t value, int64_t truth,
                         bool is_whole)
{
    if (!is_known(value) || (value <= truth && (!is_whole || value >= truth - truth / 20)))
        return;
    print_sources(&sources_in_use);
    fail_msg("trial %" PRIu64 ": %s is %" PRId64 ", and the truth %" PRId64, trial, name, value,
             truth);
}

TEST(the_row_is_always_the_same_never_above_the_truth_and_whole_if_it_says_so)
{
    struct source_set *set = &sources_in_use;
    const char *trials = getenv("STORE_TEST_TRIALS");
    uint64_t trial_count = trials ? strtoull(trials, NULL, 10) : 400;
    uint64_t whole = 0;
    uint64_t whole_by_monitors_of_nodes = 0;
    for (uint64_t trial = 0; trial < trial_count; trial++) {
        uint64_t seed = trial;
        struct truth truth = make_truth(&seed);
        struct job row;
        struct digest first = {0};
        make_sources(set, &truth, &seed);
        for (int round = 0; round < 3; round++) {
            load_shuffled(set, &seed);
            struct digest digest = digest_of(NULL);
            first = round ? first : digest;
            if (digest.count == 1 && digest.sum == first.sum)
                continue;
            print_sources(set);
            fail_msg("trial %" PRIu64 ", round %d: %" PRId64 " rows, or another", trial, round,
                     digest.count);
        }
        each_job(&(struct job_query){.columns = column_set_all()}, copy_job, &row);
        bool is_whole = row.scope == SCOPE_JOB && row.state != STATE_RUNNING && set->shows_the_end;
        check_figure(trial, "wall_ms", row.wall_ms, truth.wall_ms, is_whole);
        check_figure(trial, "cpus", isnan(row.cpus) ? UNKNOWN : (int64_t)row.cpus,
                     truth.nodes * CPUS_A_NODE, is_whole);
        check_figure(trial, "the limit", row.memory_limit_bytes, LIMIT_GIB * GIB, true);
        if (row.scope != SCOPE_SHARED) {
            check_figure(trial, "CPU time", row.totals[METRIC_CPU], whole_use(&truth).cpu_ms,
                         is_whole);
            check_figure(trial, "memory", row.max_rss_bytes, whole_use(&truth).memory_bytes,
                         is_whole);
        }
        whole += is_whole;
        whole_by_monitors_of_nodes += is_whole && truth.nodes > 1 && !set->export_count;
        for (size_t i = 0; i < set->monitor_count; i++)
            job_detail_free(&set->monitors[i]);
    }
    /* Calling every row partial would pass all of the above. */
    assert_true(whole > trial_count / 3);
    assert_true(whole_by_monitors_of_nodes > trial_count / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(the_row_is_always_the_same_never_above_the_truth_and_whole_if_it_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
