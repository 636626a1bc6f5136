/* A monitor has a part for a step on its own host. An export has one for the whole step. */
#include "merge/steps.h"

#include <string.h>

#include "merge/node.h"
#include "model/part_text.h"

#define AUTO_PARTS __attribute__((cleanup(parts_free)))

enum {
    /* Each export is bounded, but many could each list other steps. */
    MOST_JOINED_STEPS = 128
};

static bool is_other(const struct part *step)
{
    return strcmp(step->name, PART_OTHER) == 0;
}

static bool is_step_named(const struct part *part, const char *name)
{
    return part->kind == PART_STEP && strcmp(part->name, name) == 0;
}

static struct part *step_named(const struct part_list *parts, const char *name)
{
    for (size_t i = 0; i < parts->count; i++) {
        if (is_step_named(&parts->items[i], name))
            return &parts->items[i];
    }
    return NULL;
}

static void raise_to(union cell *figure, union cell other)
{
    figure->integer = MAX(figure->integer, other.integer);
}

int steps_compare(const struct part *a, const struct part *b)
{
    int order;
    if ((order = is_other(a) - is_other(b)) ||
        (order = cell_compare(CELL_COUNT, a->started_offset_ms, b->started_offset_ms)) ||
        (order = !is_step_named(a, "batch") - !is_step_named(b, "batch")) ||
        (order = strverscmp(a->name, b->name)))
        return order;
    return strverscmp(a->host, b->host);
}

static int compare_items(const void *a, const void *b)
{
    return steps_compare(a, b);
}

char *steps_pack(struct part_list *steps)
{
    if (steps->count > 1)
        qsort(steps->items, steps->count, sizeof *steps->items, compare_items);
    return parts_encode(steps);
}

static int unpack(const char *text, struct part_list *steps, struct read_notes *notes)
{
    return text && parts_decode(steps, span_of(text), notes, NULL) == -ENOMEM ? -ENOMEM : 0;
}

/* The scope describes the memory, and so goes with the higher figure. */
static void join_step(struct part *step, const struct part *other)
{
    int order = cell_compare(CELL_BYTES, other->max_rss_bytes, step->max_rss_bytes);
    if (order > 0 || (order == 0 && scope_rank(other->scope) < scope_rank(step->scope)))
        step->scope = other->scope;
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++) {
        const struct field *field = &part_columns[i].field;
        union cell theirs = field_get(field, other);
        if (i != PART_COLUMN_scope &&
            cell_compare(field->column.type, theirs, field_get(field, step)) > 0)
            field_set(field, step, theirs);
    }
}

enum {
    MERIT_IS_FOLDED,
    MERIT_FIGURES,
    MERIT_CPU,
    MERIT_WALL,
    MERIT_COUNT
};

static void weigh(const struct part_list *steps, int64_t merits[MERIT_COUNT])
{
    bool has_memory = false;
    merits[MERIT_CPU] = merits[MERIT_WALL] = UNKNOWN;
    for (size_t i = 0; i < steps->count; i++) {
        merits[MERIT_CPU] = add_known(merits[MERIT_CPU], steps->items[i].cpu_time_ms.integer);
        merits[MERIT_WALL] = add_known(merits[MERIT_WALL], steps->items[i].wall_ms.integer);
        has_memory |= is_known(steps->items[i].max_rss_bytes.integer);
    }
    merits[MERIT_IS_FOLDED] = step_named(steps, PART_OTHER) != NULL;
    merits[MERIT_FIGURES] = has_memory + is_known(merits[MERIT_CPU]);
}

/* Above 0 if `a` says more. An export from while the job ran has less time. */
static int compare_lists(const struct part_list *a, const struct part_list *b)
{
    int64_t of_a[MERIT_COUNT];
    int64_t of_b[MERIT_COUNT];
    weigh(a, of_a);
    weigh(b, of_b);
    for (size_t i = 0; i < MERIT_COUNT; i++) {
        if (of_a[i] != of_b[i])
            return of_a[i] > of_b[i] ? 1 : -1;
    }
    return 0;
}

/* Sets *joined to the packed steps of both. The lists are those of `stored` and `incoming`. */
static int join_lists(struct part_list *ours, const struct part_list *theirs, const char *stored,
                      const char *incoming, char **joined)
{
    size_t count = ours->count;
    for (size_t i = 0; i < theirs->count; i++)
        count += !step_named(ours, theirs->items[i].name);
    /* What one export names, the other may have folded. So a folded list is taken whole. */
    if (count > MOST_JOINED_STEPS || step_named(ours, PART_OTHER) ||
        step_named(theirs, PART_OTHER)) {
        int order = compare_lists(ours, theirs);
        *joined = strdup((order ? order : strcmp(stored, incoming)) > 0 ? stored : incoming);
        return *joined ? 0 : -ENOMEM;
    }
    for (size_t i = 0; i < theirs->count; i++) {
        struct part *same = step_named(ours, theirs->items[i].name);
        if (same)
            join_step(same, &theirs->items[i]);
        else if (parts_append(ours, &theirs->items[i]) < 0)
            return -ENOMEM;
    }
    *joined = steps_pack(ours);
    return *joined ? 0 : -ENOMEM;
}

int steps_revise(char **stored, const char *incoming)
{
    if (!incoming || (*stored && strcmp(*stored, incoming) == 0))
        return 0;
    if (!*stored)
        return (*stored = strdup(incoming)) ? 1 : -ENOMEM;
    AUTO_PARTS struct part_list ours = {0};
    AUTO_PARTS struct part_list theirs = {0};
    struct read_notes notes = {0};
    char *joined;
    if (unpack(*stored, &ours, &notes) < 0 || unpack(incoming, &theirs, &notes) < 0 ||
        join_lists(&ours, &theirs, *stored, incoming, &joined) < 0)
        return -ENOMEM;
    bool has_changed = strcmp(joined, *stored) != 0;
    free(*stored);
    *stored = joined;
    return has_changed;
}

/* What the monitors' parts for one step come to. */
struct sighting {
    struct part sum; /* with the host of the first */
    int64_t hosts;
    bool saw_all_its_time;
    bool lacks_cpu, lacks_memory; /* on some host */
};

static bool has_figures(const struct part *step)
{
    return is_known(step->cpu_time_ms.integer) || is_known(step->max_rss_bytes.integer);
}

static void add_sighting(struct sighting *seen, const struct part *part, int64_t whole_ms)
{
    struct part *sum = &seen->sum;
    if (!seen->hosts++) {
        TEXT_COPY(sum->host, part->host);
        sum->started_offset_ms = part->started_offset_ms;
    }
    seen->saw_all_its_time &= scope_rank(part->scope) == 0 &&
                              (!is_known(whole_ms) ||
                               part->wall_ms.integer >= whole_ms - job_coverage_slack_ms(whole_ms));
    seen->lacks_cpu |= !is_known(part->cpu_time_ms.integer);
    seen->lacks_memory |= !is_known(part->max_rss_bytes.integer);
    raise_to(&sum->wall_ms, part->wall_ms);
    if (part->scope == SCOPE_SHARED)
        return;
    raise_to(&sum->max_rss_bytes, part->max_rss_bytes);
    sum->cpu_time_ms.integer = add_known(sum->cpu_time_ms.integer, part->cpu_time_ms.integer);
    sum->oom_kills.integer = add_known(sum->oom_kills.integer, part->oom_kills.integer);
}

static void remove_steps_named(struct part_list *parts, const char *name)
{
    for (size_t i = parts->count; i-- > 0;) {
        if (!is_step_named(&parts->items[i], name))
            continue;
        part_free(&parts->items[i]);
        parts->items[i] = parts->items[--parts->count];
    }
}

/* The monitors' own times and memory stand. A step's cgroup can go before its last CPU is read. */
static void add_whole_sighting(struct part *step, const struct sighting *seen)
{
    const struct part *sum = &seen->sum;
    if (is_known(sum->started_offset_ms.integer))
        step->started_offset_ms = sum->started_offset_ms;
    if (is_known(sum->wall_ms.integer))
        step->wall_ms = sum->wall_ms;
    if (seen->lacks_memory) {
        raise_to(&step->max_rss_bytes, sum->max_rss_bytes);
    } else {
        step->max_rss_bytes = sum->max_rss_bytes;
        step->scope = SCOPE_JOB;
    }
    raise_to(&step->oom_kills, sum->oom_kills);
}

static void add_piece(struct part *step, const struct part *piece)
{
    if ((!is_known(step->cpu_time_ms.integer) && is_known(piece->cpu_time_ms.integer)) ||
        (!is_known(step->max_rss_bytes.integer) && is_known(piece->max_rss_bytes.integer)))
        step->scope = SCOPE_PARTIAL;
    if (!is_known(step->started_offset_ms.integer))
        step->started_offset_ms = piece->started_offset_ms;
    raise_to(&step->wall_ms, piece->wall_ms);
    raise_to(&step->max_rss_bytes, piece->max_rss_bytes);
    if (piece->oom_kills.integer > 0)
        raise_to(&step->oom_kills, piece->oom_kills);
}

/* Leaves either the monitors' parts for the step, or one part that has the best of both. */
static int take_step(struct job_detail *detail, struct part *step)
{
    struct part_list *parts = &detail->parts;
    struct sighting seen = {.saw_all_its_time = true};
    part_clear(&seen.sum);
    for (size_t i = 0; i < parts->count; i++) {
        if (is_step_named(&parts->items[i], step->name))
            add_sighting(&seen, &parts->items[i], step->wall_ms.integer);
    }
    if (!seen.hosts)
        return parts_append(parts, step);
    int64_t nodes = is_known(step->nodes.integer) ? step->nodes.integer : detail->job.nodes;
    bool is_whole = seen.saw_all_its_time && seen.hosts >= nodes;
    bool adds_to_theirs = (step->oom_kills.integer > 0 && seen.sum.oom_kills.integer <= 0) ||
                          (seen.lacks_cpu && is_known(step->cpu_time_ms.integer)) ||
                          (seen.lacks_memory && is_known(step->max_rss_bytes.integer));
    if (seen.saw_all_its_time && !adds_to_theirs &&
        (!has_figures(step) || (is_whole && seen.hosts > 1)))
        return 0;
    if (is_whole)
        add_whole_sighting(step, &seen);
    else
        add_piece(step, &seen.sum);
    raise_to(&step->cpu_time_ms, seen.sum.cpu_time_ms);
    if (seen.hosts == 1 && nodes <= 1)
        TEXT_COPY(step->host, seen.sum.host);
    remove_steps_named(parts, step->name);
    return parts_append(parts, step);
}

/* A step that the export folded and a monitor names must not count twice. */
static void unfold_named(struct part_list *imported, const struct part_list *parts)
{
    struct part *other = step_named(imported, PART_OTHER);
    for (size_t i = 0; other && i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        int64_t number;
        if (part->kind != PART_STEP || parse_count(span_of(part->name), &number) < 0 ||
            step_named(imported, part->name))
            continue;
        other->wall_ms.integer = UNKNOWN;
        if (is_known(other->cpu_time_ms.integer) && part->cpu_time_ms.integer > 0)
            other->cpu_time_ms.integer =
                MAX(other->cpu_time_ms.integer - part->cpu_time_ms.integer, 0);
        if (part->oom_kills.integer > 0 && other->oom_kills.integer > 0)
            other->oom_kills.integer--;
    }
}

static void move_to_rows_start(struct part *step, int64_t import_start_ms, const struct job *row)
{
    int64_t *offset_ms = &step->started_offset_ms.integer;
    if (is_known(*offset_ms) && is_known(import_start_ms) && is_known(row->started_ms))
        *offset_ms = MAX(add_known(*offset_ms, import_start_ms) - row->started_ms, 0);
}

int steps_take_imported(struct job_detail *detail, struct record *const *records, size_t count)
{
    AUTO_FREE char *packed = NULL;
    int64_t started_ms = UNKNOWN;
    bool lists_all = false;
    for (size_t i = 0; i < count; i++) {
        const struct record *record = records[i];
        if (!record->is_import || !record->recording.parts)
            continue;
        if (steps_revise(&packed, record->recording.parts) < 0)
            return -ENOMEM;
        started_ms = MAX(started_ms, record->job.started_ms);
        lists_all |= record->job.state != STATE_RUNNING;
    }
    AUTO_PARTS struct part_list imported = {0};
    int result = unpack(packed, &imported, &detail->notes);
    /* What a monitor folded is in a finished job's export. Beside a running one's, it stays. */
    if (lists_all)
        remove_steps_named(&detail->parts, PART_OTHER);
    bool may_add = !step_named(&detail->parts, PART_OTHER);
    unfold_named(&imported, &detail->parts);
    for (size_t i = 0; result == 0 && i < imported.count; i++) {
        struct part *step = &imported.items[i];
        move_to_rows_start(step, started_ms, &detail->job);
        if (may_add || (!is_other(step) && step_named(&detail->parts, step->name)))
            result = take_step(detail, step);
    }
    return result;
}
