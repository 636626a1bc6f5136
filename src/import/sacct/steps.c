/* Which steps are kept does not depend on the order of their lines. */
#include "import/sacct/steps.h"

#include <string.h>

#include "import/sacct/job.h"
#include "import/sacct/nodes.h"

enum {
    HEAP_BLOCK_BYTES = 16,
    /* Slurm's own `sleep` in the step `extern` stays far below this. */
    IDLE_EXTERN_BYTES = 16 * MIB,
};

/* Tens of thousands of jobs wait with theirs, so it is a tenth of the size of a part. */
struct sacct_step {
    int64_t start_ms, wall_ms, cpu_ms;
    int64_t rss_bytes;      /* on its fullest node, unless is_total */
    int64_t task_rss_bytes; /* MaxRSS */
    char *host;             /* of a step on one node; NULL if that is its job's only node */
    char name[sizeof "interactive"];
    unsigned nodes : 18;     /* 0 if unknown */
    unsigned oom_steps : 12; /* 1 or 0, but for the folded ones */
    bool is_total : 1;       /* its memory is for all its nodes, whose number is not given */
    bool is_partial : 1;
};

enum {
    MOST_NODES = (1 << 18) - 1,
    MOST_OOM_STEPS = (1 << 12) - 1,
};

static bool is_named(const struct sacct_step *step, const char *name)
{
    return strcmp(step->name, name) == 0;
}

static struct sacct_step read_step(const struct sacct_row *row)
{
    const int64_t *numbers = row->numbers;
    struct sacct_usage usage;
    sacct_usage_clear(&usage);
    sacct_usage_add_step(&usage, row);
    struct sacct_step step = {
        .start_ms = sacct_start_ms(row),
        .wall_ms = sacct_wall_ms(row),
        .cpu_ms = usage.cpu_ms,
        .rss_bytes = usage.memory_is_damaged ? UNKNOWN
                                             : MAX(usage.node_rss_bytes, usage.all_nodes_rss_bytes),
        .task_rss_bytes = numbers[SACCT_TASK_MAX_RSS] > 0 ? numbers[SACCT_TASK_MAX_RSS] : UNKNOWN,
        .nodes = (unsigned)MIN(MAX(sacct_step_nodes(row), 0), MOST_NODES),
        .oom_steps = usage.has_oom,
        .is_total = !usage.memory_is_damaged && is_known(usage.all_nodes_rss_bytes),
        .is_partial = usage.lacks_tasks || numbers[SACCT_STATE] == SACCT_RUNNING,
    };
    /* A spreadsheet writes the step 12.0 as 12. */
    if (!span_copy(step.name, sizeof step.name, row->step.length ? row->step : span_of("0")))
        TEXT_COPY(step.name, PART_OTHER);
    return step;
}

/* Many sites give every job this step. It holds something only if a login joined the job. */
static bool is_idle_extern(const struct sacct_step *step)
{
    return is_named(step, "extern") && step->cpu_ms < SECOND_MS &&
           step->rss_bytes < IDLE_EXTERN_BYTES && !step->oom_steps;
}

/* Above 0 if `a` is the one more worth keeping. */
static int compare_worth(const struct sacct_step *a, const struct sacct_step *b)
{
    int order;
    if ((order = is_named(a, "batch") - is_named(b, "batch")) ||
        (order = compare_numbers(a->oom_steps, b->oom_steps)) ||
        (order = compare_numbers(a->cpu_ms, b->cpu_ms)) ||
        (order = compare_numbers(a->wall_ms, b->wall_ms)) ||
        (order = compare_numbers(a->rss_bytes, b->rss_bytes)))
        return order;
    return strverscmp(b->name, a->name);
}

/* The step with the most memory stays too, since it has the job's peak. */
static struct sacct_step *least_worth_keeping(const struct sacct_steps *steps)
{
    struct sacct_step *fullest = NULL;
    struct sacct_step *least = NULL;
    struct sacct_step *end = steps->items + steps->count;
    for (struct sacct_step *step = steps->items; step < end; step++) {
        if (!is_named(step, PART_OTHER) &&
            (!fullest || step->rss_bytes > fullest->rss_bytes ||
             (step->rss_bytes == fullest->rss_bytes && compare_worth(step, fullest) > 0)))
            fullest = step;
    }
    for (struct sacct_step *step = steps->items; step < end; step++) {
        if (!is_named(step, PART_OTHER) && step != fullest &&
            (!least || compare_worth(step, least) < 0))
            least = step;
    }
    return least;
}

static struct sacct_step *find(const struct sacct_steps *steps, const char *name)
{
    for (size_t i = 0; i < steps->count; i++) {
        if (is_named(&steps->items[i], name))
            return &steps->items[i];
    }
    return NULL;
}

static uint32_t heap_bytes(const struct sacct_step *step)
{
    return (uint32_t)(sizeof *step + (step->host ? strlen(step->host) + 2 * HEAP_BLOCK_BYTES : 0));
}

/* Takes the step's host over, even if it fails. */
static int append(struct sacct_steps *steps, struct sacct_step step)
{
    struct sacct_step *items = realloc(steps->items, (steps->count + 1) * sizeof step);
    if (!items) {
        free(step.host);
        return -ENOMEM;
    }
    steps->items = items;
    items[steps->count++] = step;
    steps->bytes += heap_bytes(&step);
    return 0;
}

static int fold(struct sacct_steps *steps, struct sacct_step step)
{
    struct sacct_step *other = find(steps, PART_OTHER);
    free(step.host);
    step.host = NULL;
    step.nodes = 0;
    TEXT_COPY(step.name, PART_OTHER);
    /* Its total cannot be shared out later, so only its largest task is left of it. */
    if (step.is_total)
        step.rss_bytes = step.task_rss_bytes;
    step.is_partial |= step.is_total;
    step.is_total = false;
    if (!other)
        return append(steps, step);
    if (is_known(step.start_ms) && (!is_known(other->start_ms) || step.start_ms < other->start_ms))
        other->start_ms = step.start_ms;
    other->wall_ms = add_known(other->wall_ms, step.wall_ms);
    other->cpu_ms = add_known(other->cpu_ms, step.cpu_ms);
    other->rss_bytes = MAX(other->rss_bytes, step.rss_bytes);
    other->task_rss_bytes = MAX(other->task_rss_bytes, step.task_rss_bytes);
    other->oom_steps = (unsigned)MIN(other->oom_steps + step.oom_steps, MOST_OOM_STEPS);
    other->is_partial |= step.is_partial;
    return 0;
}

/* The same step again, perhaps from an export with other columns. */
static void take_higher(struct sacct_step *step, const struct sacct_step *again)
{
    if (again->rss_bytes > step->rss_bytes) {
        step->rss_bytes = again->rss_bytes;
        step->is_total = again->is_total;
        step->is_partial = again->is_partial;
    }
    step->wall_ms = MAX(step->wall_ms, again->wall_ms);
    step->cpu_ms = MAX(step->cpu_ms, again->cpu_ms);
    step->task_rss_bytes = MAX(step->task_rss_bytes, again->task_rss_bytes);
    step->oom_steps |= again->oom_steps;
}

static int take(struct sacct_steps *steps, struct sacct_step step, bool is_duplicate)
{
    bool is_folded = is_named(&step, PART_OTHER);
    struct sacct_step *same = is_folded ? NULL : find(steps, step.name);
    is_duplicate |= same && is_known(step.start_ms) && same->start_ms == step.start_ms;
    if (is_duplicate) {
        if (same)
            take_higher(same, &step);
        free(step.host);
        return 0;
    }
    /* Two steps can have one name, since a spreadsheet also writes 12.10 as 12.1. */
    if (same || is_folded)
        return fold(steps, step);
    int result = append(steps, step);
    if (result < 0 || steps->count - (find(steps, PART_OTHER) != NULL) <= SACCT_NAMED_STEPS)
        return result;
    struct sacct_step *least = least_worth_keeping(steps);
    step = *least;
    *least = steps->items[--steps->count];
    steps->bytes -= heap_bytes(&step);
    return fold(steps, step);
}

int sacct_steps_add(struct sacct_steps *steps, const struct sacct_row *row,
                    const struct sacct_row *job, bool is_duplicate)
{
    struct sacct_step step = read_step(row);
    struct span nodes = row->texts[SACCT_NODE_LIST];
    char host[JOB_TEXT_SIZE];
    if (is_idle_extern(&step))
        return 0;
    bool is_on_jobs_nodes = job && spans_equal(nodes, job->texts[SACCT_NODE_LIST]);
    if (!is_on_jobs_nodes && sacct_read_nodes(nodes, host, sizeof host) == 1 &&
        !(step.host = strdup(host)))
        return -ENOMEM;
    return take(steps, step, is_duplicate);
}

int sacct_steps_move(struct sacct_steps *steps, struct sacct_steps *from)
{
    int result = 0;
    while (result == 0 && from->count)
        result = take(steps, from->items[--from->count], false);
    sacct_steps_free(from);
    return result;
}

static void fill_memory(const struct sacct_step *step, const struct job *job, struct part *part)
{
    int64_t bytes = step->rss_bytes;
    if (step->is_total)
        bytes = MAX(job->nodes > 0 ? bytes / job->nodes : UNKNOWN, step->task_rss_bytes);
    part->max_rss_bytes.integer = bytes;
    part->max_task_rss_bytes.integer = step->task_rss_bytes;
    bool is_floor = step->is_partial || (step->is_total && job->nodes != 1);
    part->scope = is_floor ? SCOPE_PARTIAL : SCOPE_JOB;
}

int sacct_steps_make_parts(const struct sacct_steps *steps, const struct job *job,
                           struct part_list *parts)
{
    for (size_t i = 0; i < steps->count; i++) {
        const struct sacct_step *step = &steps->items[i];
        struct part part;
        part_clear(&part);
        part.kind = PART_STEP;
        TEXT_COPY(part.name, step->name);
        /* Slurm runs the batch script on the job's first node. */
        if (step->host || job->nodes == 1 || is_named(step, "batch"))
            TEXT_COPY(part.host, step->host ? step->host : job->host);
        if (step->nodes || job->nodes == 1)
            part.nodes.integer = MAX((int64_t)step->nodes, 1);
        if (is_known(step->start_ms) && is_known(job->started_ms))
            part.started_offset_ms.integer = MAX(step->start_ms - job->started_ms, 0);
        part.wall_ms.integer = step->wall_ms;
        part.cpu_time_ms.integer = step->cpu_ms;
        if (step->oom_steps)
            part.oom_kills.integer = step->oom_steps;
        fill_memory(step, job, &part);
        if (parts_append(parts, &part) < 0)
            return -ENOMEM;
    }
    return 0;
}

void sacct_steps_free(struct sacct_steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        free(steps->items[i].host);
    free(steps->items);
    *steps = (struct sacct_steps){0};
}
