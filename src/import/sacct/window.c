/* Holds the latest jobs back, in a ring with a hash chain for each id. */
#include "import/sacct/window.h"

#include <string.h>

#include "import/attempts.h"
#include "import/sacct/check.h"
#include "import/sacct/job.h"
#include "import/sacct/steps.h"

enum {
    BUCKET_COUNT = 2 * SACCT_WINDOW_JOBS,
    /* Of texts and steps. */
    MOST_HELD_BYTES = 8 * 1024 * 1024,
    LONGEST_TEXT = 16 * 1024,
    /* A job that scrontab repeats has thousands of attempts; only its latest are searched. */
    LONGEST_WALK = 256,
    CLOCK_SKEW_MS = 60 * 1000,
};

/* A job's line with its steps, or steps that still wait for their job's line. */
struct entry {
    struct sacct_row row; /* its texts lie in `text` */
    struct sacct_usage usage;
    struct sacct_steps steps;
    struct attempt attempt;
    uint64_t id_hash;
    uint64_t steps_seen; /* a bit for each of the first steps */
    bool is_repeated;    /* its line came twice, so its steps will too */
    int64_t line;
    uint64_t older; /* the serial number of the next entry in the bucket */
    char *text;
    size_t text_bytes;
    bool is_job;
};

struct sacct_window {
    const struct job_sink *sink;
    struct problems *problems;
    uint64_t oldest, next; /* serial numbers, from 1 */
    size_t held_bytes;
    struct attempts interrupted;
    struct job job;
    uint64_t buckets[BUCKET_COUNT];
    struct entry entries[SACCT_WINDOW_JOBS];
};

/* Visits the entries that have a row's id and cluster, the newest first. */
struct walk {
    struct sacct_window *window;
    const struct sacct_row *row;
    uint64_t id_hash;
    uint64_t serial;
    int steps;
};

static uint64_t hash_span(uint64_t hash, struct span text)
{
    return hash_bytes(hash, text.start, text.length);
}

static uint64_t *bucket_of(struct sacct_window *window, uint64_t id_hash)
{
    return &window->buckets[(id_hash ^ id_hash >> 32) % BUCKET_COUNT];
}

static struct walk walk_begin(struct sacct_window *window, const struct sacct_row *row)
{
    uint64_t id_hash = hash_span(HASH_START, row->texts[SACCT_ID]);
    return (struct walk){window, row, id_hash, *bucket_of(window, id_hash), 0};
}

static struct entry *walk_next(struct walk *walk)
{
    struct span cluster = walk->row->texts[SACCT_CLUSTER];
    while (walk->serial >= walk->window->oldest && walk->steps++ < LONGEST_WALK) {
        struct entry *entry = &walk->window->entries[walk->serial % SACCT_WINDOW_JOBS];
        struct span other = entry->row.texts[SACCT_CLUSTER];
        walk->serial = entry->older;
        if (entry->id_hash == walk->id_hash &&
            spans_equal(entry->row.texts[SACCT_ID], walk->row->texts[SACCT_ID]) &&
            (!cluster.length || !other.length || spans_equal(cluster, other)))
            return entry;
    }
    return NULL;
}

/* How far an instant lies outside an attempt; 0 if that cannot be told. */
static int64_t distance_ms(const struct attempt *attempt, int64_t instant_ms)
{
    if (!is_known(instant_ms) || !is_known(attempt->start_ms))
        return 0;
    if (instant_ms < attempt->start_ms)
        return attempt->start_ms - instant_ms;
    return is_known(attempt->end_ms) ? MAX(instant_ms - attempt->end_ms, 0) : 0;
}

/* Moves into a job the waiting steps that began within `slack_ms` of it. */
static int adopt_steps(struct sacct_window *window, struct entry *job, int64_t slack_ms)
{
    struct walk walk = walk_begin(window, &job->row);
    for (struct entry *entry; (entry = walk_next(&walk));) {
        if (entry->is_job || distance_ms(&job->attempt, entry->row.numbers[SACCT_START]) > slack_ms)
            continue;
        sacct_usage_add(&job->usage, &entry->usage);
        sacct_usage_clear(&entry->usage);
        window->held_bytes -= job->steps.bytes + entry->steps.bytes;
        int result = sacct_steps_move(&job->steps, &entry->steps);
        window->held_bytes += job->steps.bytes;
        if (result < 0)
            return result;
    }
    return 0;
}

static int pass_to_sink(struct sacct_window *window, const struct entry *entry, struct error *error)
{
    const struct job_sink *sink = window->sink;
    if (sink->steps) {
        sink->steps->count = 0;
        if (sacct_steps_make_parts(&entry->steps, &window->job, sink->steps) < 0)
            return error_no_memory(error);
    }
    return sink->take(sink->context, &window->job, error);
}

static int deliver(struct sacct_window *window, struct entry *entry, struct error *error)
{
    const struct sacct_row *row = &entry->row;
    if (!entry->is_job) {
        if (entry->usage.steps)
            problems_add(window->problems, entry->line,
                         "job %.*s has steps, but no line of its own near them; they are left out",
                         (int)row->texts[SACCT_ID].length, row->texts[SACCT_ID].start);
        return 0;
    }
    /* Local times mislead by an hour when the clocks go back. */
    if (adopt_steps(window, entry, 2 * HOUR_MS) < 0)
        return error_no_memory(error);
    if (!sacct_make_job(row, &entry->usage, &window->job))
        return 0;
    int64_t restarts = row->numbers[SACCT_RESTARTS];
    window->job.attempt = MAX(is_known(restarts) ? restarts + 1 : 0, entry->attempt.number);
    if (attempts_keep(&window->interrupted, &entry->attempt) < 0)
        return error_no_memory(error);
    return pass_to_sink(window, entry, error);
}

static void empty_entry(struct sacct_window *window, struct entry *entry)
{
    window->held_bytes -= entry->text_bytes + entry->steps.bytes;
    sacct_steps_free(&entry->steps);
    free(entry->text);
    entry->text = NULL;
    entry->text_bytes = 0;
}

static int deliver_oldest(struct sacct_window *window, struct error *error)
{
    struct entry *entry = &window->entries[window->oldest % SACCT_WINDOW_JOBS];
    int result = deliver(window, entry, error);
    empty_entry(window, entry);
    window->oldest++;
    return result < 0 ? result : 0;
}

static int keep_row(struct sacct_window *window, struct entry *entry, const struct sacct_row *row)
{
    size_t bytes = 1;
    for (size_t i = 0; i < SACCT_TEXT_COUNT; i++)
        bytes += MIN(row->texts[i].length, LONGEST_TEXT);
    char *text = malloc(bytes);
    if (!text)
        return -ENOMEM;
    empty_entry(window, entry);
    entry->text = text;
    entry->text_bytes = bytes;
    window->held_bytes += bytes;
    entry->row = *row;
    entry->row.step = span_of("");
    for (size_t i = 0; i < SACCT_TEXT_COUNT; i++) {
        size_t length = MIN(row->texts[i].length, LONGEST_TEXT);
        if (length)
            memcpy(text, row->texts[i].start, length);
        entry->row.texts[i] = (struct span){text, length};
        text += length;
    }
    entry->steps_seen = 0;
    entry->is_repeated = false;
    sacct_usage_clear(&entry->usage);
    return 0;
}

/* The caller has made room. NULL for want of memory. */
static struct entry *append(const struct walk *walk, int64_t line)
{
    struct sacct_window *window = walk->window;
    struct entry *entry = &window->entries[window->next % SACCT_WINDOW_JOBS];
    if (keep_row(window, entry, walk->row) < 0)
        return NULL;
    entry->id_hash = walk->id_hash;
    entry->line = line;
    entry->is_job = false;
    entry->older = *bucket_of(window, walk->id_hash);
    *bucket_of(window, walk->id_hash) = window->next++;
    return entry;
}

/* Marks a step as seen. True if it is a duplicate, as in exports that overlap. */
static bool note_step(struct entry *job, struct span name)
{
    enum {
        BATCH_BIT = 62,
        EXTERN_BIT
    };
    int64_t bit;
    if (name.length && (name.start[0] == 'b' || name.start[0] == 'e'))
        bit = name.start[0] == 'b' ? BATCH_BIT : EXTERN_BIT;
    else if (parse_count(name, &bit) < 0 || bit >= BATCH_BIT)
        return job->is_repeated && job->steps_seen;
    bool was_seen = job->steps_seen >> bit & 1;
    job->steps_seen |= UINT64_C(1) << bit;
    return was_seen && job->is_repeated;
}

static int add_step(struct sacct_window *window, struct sacct_row *step, int64_t line)
{
    int64_t start_ms = step->numbers[SACCT_START];
    struct walk walk = walk_begin(window, step);
    struct entry *owner = NULL;
    int64_t nearest_ms = CLOCK_SKEW_MS + 1;
    for (struct entry *entry; nearest_ms > 0 && (entry = walk_next(&walk));) {
        int64_t apart_ms = entry->is_job ? distance_ms(&entry->attempt, start_ms) : 0;
        bool is_same_orphan_step =
            entry->usage.steps && entry->row.numbers[SACCT_START] == start_ms;
        if (apart_ms < nearest_ms && (entry->is_job || is_same_orphan_step)) {
            nearest_ms = apart_ms;
            owner = entry;
        }
    }
    sacct_forget_impossible(step, owner && owner->is_job ? &owner->row : NULL, window->problems,
                            line);
    if (!owner && !(owner = append(&walk, line)))
        return -ENOMEM;
    /* A duplicate step changes no maximum, but its CPU time must not be added again. */
    int64_t cpu_ms = owner->usage.cpu_ms;
    sacct_usage_add_step(&owner->usage, step);
    bool is_duplicate = note_step(owner, step->step);
    if (is_duplicate)
        owner->usage.cpu_ms = cpu_ms;
    window->held_bytes -= owner->steps.bytes;
    int result =
        sacct_steps_add(&owner->steps, step, owner->is_job ? &owner->row : NULL, is_duplicate);
    window->held_bytes += owner->steps.bytes;
    return result;
}

static struct attempt attempt_of(const struct sacct_row *row, uint64_t id_hash)
{
    const int64_t *numbers = row->numbers;
    int64_t state = numbers[SACCT_STATE];
    struct attempt attempt = {
        .job_hash = hash_span(id_hash, row->texts[SACCT_CLUSTER]),
        .start_ms = numbers[SACCT_START],
        .end_ms = numbers[SACCT_END],
        .was_interrupted =
            state == SACCT_REQUEUED || state == SACCT_NODE_FAILED || state == SACCT_RESIZED,
    };
    if (!is_known(attempt.end_ms) && is_known(attempt.start_ms) && is_known(numbers[SACCT_ELAPSED]))
        attempt.end_ms = attempt.start_ms + numbers[SACCT_ELAPSED];
    return attempt;
}

/* A spreadsheet takes the step 12.0 for a number, and writes it as 12. */
static bool is_step_without_suffix(const struct sacct_row *row, const struct entry *job)
{
    const int64_t *own = row->numbers;
    const int64_t *jobs = job->row.numbers;
    int64_t start_ms = own[SACCT_START];
    if (memchr(row->texts[SACCT_ID].start, '_', row->texts[SACCT_ID].length) ||
        distance_ms(&job->attempt, start_ms) > 0)
        return false;
    if ((is_known(own[SACCT_TASKS]) && !is_known(jobs[SACCT_TASKS])) ||
        (is_known(own[SACCT_TASK_MAX_RSS]) && !is_known(jobs[SACCT_TASK_MAX_RSS])) ||
        (!row->texts[SACCT_USER].length && job->row.texts[SACCT_USER].length))
        return true;
    bool starts_inside =
        is_known(start_ms) && start_ms > job->attempt.start_ms && start_ms < job->attempt.end_ms;
    return !job->attempt.was_interrupted &&
           (starts_inside || !spans_equal(row->texts[SACCT_NAME], job->row.texts[SACCT_NAME]));
}

/* Exports that overlap have the same attempt twice. */
static bool is_repeat(const struct sacct_row *row, const struct entry *job)
{
    struct span user = row->texts[SACCT_USER], other_user = job->row.texts[SACCT_USER];
    if (user.length && other_user.length && !spans_equal(user, other_user))
        return false;
    if (is_known(row->numbers[SACCT_START]) || is_known(job->attempt.start_ms))
        return row->numbers[SACCT_START] == job->attempt.start_ms;
    return job->row.numbers[SACCT_STATE] == SACCT_RUNNING ||
           memcmp(row->numbers, job->row.numbers, sizeof row->numbers) == 0;
}

/* Places a new attempt among those of its job, which may have come in any order. */
static void number_attempt(struct sacct_window *window, const struct sacct_row *row,
                           struct attempt *attempt)
{
    struct walk walk = walk_begin(window, row);
    attempt->number = attempts_number(&window->interrupted, attempt);
    for (struct entry *entry; (entry = walk_next(&walk));) {
        struct attempt *other = &entry->attempt;
        if (!entry->is_job || other->number == INT32_MAX)
            continue;
        if (attempt_follows(other, attempt))
            attempt->number = MAX(attempt->number, other->number + 1);
        else if (attempt_follows(attempt, other))
            other->number++;
    }
}

static int add_job(struct sacct_window *window, struct sacct_row *row, int64_t line)
{
    struct walk walk = walk_begin(window, row);
    struct attempt attempt = attempt_of(row, walk.id_hash);
    for (struct entry *entry; (entry = walk_next(&walk));) {
        if (entry->is_job && is_step_without_suffix(row, entry)) {
            problems_remark(window->problems, REMARK_STEP_WITHOUT_SUFFIX, line,
                            "a second line with its job's id is taken for step .0, which a "
                            "spreadsheet writes so");
            return add_step(window, row, line);
        }
        if (!entry->is_job || !is_repeat(row, entry))
            continue;
        /* The steps of a job that was still running come again, with their figures. */
        entry->is_repeated = entry->row.numbers[SACCT_STATE] != SACCT_RUNNING;
        if (entry->is_repeated)
            return 0;
        attempt.number = entry->attempt.number;
        entry->attempt = attempt;
        return keep_row(window, entry, row);
    }
    number_attempt(window, row, &attempt);
    struct entry *entry = append(&walk, line);
    if (!entry)
        return -ENOMEM;
    entry->is_job = true;
    entry->attempt = attempt;
    return adopt_steps(window, entry, 0);
}

struct sacct_window *sacct_window_new(const struct job_sink *sink, struct problems *problems)
{
    struct sacct_window *window = calloc(1, sizeof *window);
    if (window) {
        window->sink = sink;
        window->problems = problems;
        window->oldest = window->next = 1;
    }
    return window;
}

int sacct_window_add(struct sacct_window *window, struct sacct_row *row, int64_t line,
                     struct error *error)
{
    int result = 0;
    while (result == 0 && (window->next - window->oldest == SACCT_WINDOW_JOBS ||
                           window->held_bytes > MOST_HELD_BYTES))
        result = deliver_oldest(window, error);
    if (result < 0 || sacct_never_started(row))
        return result;
    if (!row->step.length)
        sacct_forget_impossible(row, NULL, window->problems, line);
    result = row->step.length ? add_step(window, row, line) : add_job(window, row, line);
    return result < 0 ? error_no_memory(error) : 0;
}

int sacct_window_flush(struct sacct_window *window, struct error *error)
{
    int result = 0;
    while (result == 0 && window->oldest < window->next)
        result = deliver_oldest(window, error);
    return result;
}

void sacct_window_free(struct sacct_window *window)
{
    if (!window)
        return;
    for (; window->oldest < window->next; window->oldest++)
        empty_entry(window, &window->entries[window->oldest % SACCT_WINDOW_JOBS]);
    attempts_free(&window->interrupted);
    free(window);
}
