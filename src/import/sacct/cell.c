/* Readers for the kinds of cell in sacct's output. What a spreadsheet has garbled is an error. */
#include "import/sacct/cell.h"

#include <string.h>

static struct span after(struct span text, size_t count)
{
    return (struct span){text.start + count, text.length - count};
}

static size_t leading_digits(struct span text)
{
    size_t count = 0;
    while (count < text.length && text.start[count] >= '0' && text.start[count] <= '9')
        count++;
    return count;
}

/* Splits 12, 12_3, 12+1 or 12_[4-9], and a step's name after a dot. 1.2E+07 is none of them. */
static int split_id(struct span text, struct span *id, struct span *step)
{
    size_t length = leading_digits(text);
    if (length && length + 1 < text.length &&
        (text.start[length] == '_' || text.start[length] == '+')) {
        size_t digits = leading_digits(after(text, length + 1));
        if (text.start[length + 1] == '[') {
            *id = (struct span){text.start, MIN(length + 2, SACCT_ID_SIZE - 1)};
            return 0;
        }
        length += digits ? digits + 1 : 0;
    }
    if (!length || length >= SACCT_ID_SIZE)
        return -EINVAL;
    if (length < text.length) {
        struct span rest = after(text, length + 1);
        size_t digits = leading_digits(rest);
        if (text.start[length] != '.' || !rest.length ||
            (digits && digits < rest.length && rest.start[digits] != '+'))
            return -EINVAL;
        *step = rest;
    }
    *id = (struct span){text.start, length};
    return 0;
}

static int read_id(const struct table_cell *cell)
{
    struct sacct_row *row = cell->row;
    struct span *id = &row->texts[SACCT_ID];
    if (split_id(cell->text, id, &row->step) < 0)
        return -EINVAL;
    size_t digits = leading_digits(*id);
    if (id->start[id->length - 1] == '[')
        row->has_no_start = true;
    else if (digits < id->length && id->start[digits] == '_')
        return parse_count(after(*id, digits + 1), &row->array_index);
    return 0;
}

/* JobID says whether this is a step: a data tool may have made 125.0 of the job 125. */
static int read_raw_id(const struct table_cell *cell)
{
    struct span step;
    return split_id(cell->text, &cell->texts[SACCT_RAW_ID], &step);
}

/* At its default widths, sacct ends a name that it has cut with a plus. */
static int read_name(const struct table_cell *cell)
{
    bool is_cut = cell->text.start[cell->text.length - 1] == '+';
    bool is_absent = span_equals(cell->text, "(null)") || span_equals(cell->text, "Unknown");
    return is_cut || is_absent ? 0 : text_kind.read(cell);
}

static const struct {
    const char *name, *code;
    enum sacct_state state;
} states[] = {
    {"COMPLETED", "CD", SACCT_COMPLETED},
    {"FAILED", "F", SACCT_FAILED},
    {"CANCELLED", "CA", SACCT_CANCELLED},
    {"TIMEOUT", "TO", SACCT_TIMED_OUT},
    {"OUT_OF_MEMORY", "OOM", SACCT_OUT_OF_MEMORY},
    {"RUNNING", "R", SACCT_RUNNING},
    {"PENDING", "PD", SACCT_NOT_STARTED},
    {"REQUEUED", "RQ", SACCT_REQUEUED},
    {"PREEMPTED", "PR", SACCT_REQUEUED},
    {"REQUEUE_HOLD", "RH", SACCT_REQUEUED},
    {"REQUEUE_FED", "RF", SACCT_REQUEUED},
    {"NODE_FAIL", "NF", SACCT_NODE_FAILED},
    {"BOOT_FAIL", "BF", SACCT_NODE_FAILED},
    {"LAUNCH_FAILED", "LF", SACCT_NODE_FAILED},
    {"SPECIAL_EXIT", "SE", SACCT_NODE_FAILED},
    {"DEADLINE", "DL", SACCT_TIMED_OUT},
    {"RESIZING", "RS", SACCT_RESIZED},
    {"REVOKED", "RV", SACCT_NOT_STARTED},
    {"RESV_DEL_HOLD", "RD", SACCT_NOT_STARTED},
    {"SUSPENDED", "S", SACCT_RUNNING},
    {"STOPPED", "ST", SACCT_RUNNING},
    {"COMPLETING", "CG", SACCT_RUNNING},
    {"CONFIGURING", "CF", SACCT_RUNNING},
    {"SIGNALING", "SI", SACCT_RUNNING},
    {"STAGE_OUT", "SO", SACCT_RUNNING},
};

int64_t sacct_state_starting(struct span start)
{
    int64_t found = UNKNOWN;
    for (size_t i = 0; i < ARRAY_LENGTH(states); i++) {
        /* CANCELLED goes on with " by 1000". */
        size_t length = MIN(start.length, strlen(states[i].name));
        if (memcmp(start.start, states[i].name, length) != 0)
            continue;
        if (is_known(found) && found != states[i].state)
            return UNKNOWN;
        found = states[i].state;
    }
    return found;
}

static int read_state(const struct table_cell *cell)
{
    struct span word = cell->text;
    const char *space = memchr(word.start, ' ', word.length);
    if (space) {
        word.length = (size_t)(space - word.start);
        struct span rest = after(cell->text, word.length);
        if (!span_skip_prefix(&rest, " by ") && !span_skip_prefix(&rest, " BY "))
            return -EINVAL;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(states); i++) {
        if (span_equals_ignoring_case(word, word.length > 3 ? states[i].name : states[i].code))
            return cell_store(cell, 0, states[i].state);
    }
    return -EINVAL;
}

/* STATUS:SIGNAL, of which one is 0. A spreadsheet takes it for a time: 0:125 may become 2:05. */
static int read_exit(const struct table_cell *cell)
{
    int64_t parts[3] = {0};
    struct span rest = cell->text;
    struct span part;
    for (size_t i = 0; span_split(&rest, ':', &part); i++) {
        if (i == ARRAY_LENGTH(parts) || parse_count(part, &parts[i]) < 0 || parts[i] > 255)
            return -EINVAL;
    }
    if ((parts[0] && parts[1]) || parts[2])
        return -EINVAL;
    if (parts[1] > SACCT_HIGHEST_SIGNAL)
        return 0;
    return cell_store(cell, 0, parts[1] ? 128 + parts[1] : parts[0]);
}

static int read_instant(const struct table_cell *cell)
{
    struct sacct_row *row = cell->row;
    int64_t instant_ms = 0;
    int result = parse_history_instant(cell->text, cell->midnights, &instant_ms);
    if (result < 0 && cell->target == SACCT_START)
        row->has_no_start |= cell_is_null(cell->text);
    return cell_store(cell, result, instant_ms);
}

static int read_units_of(const struct table_cell *cell, int64_t unit_ms)
{
    int64_t count = 0;
    int result = parse_whole(cell->text, HIGHEST_COUNT, &count);
    return cell_store(cell, result, result == 0 ? count * unit_ms : 0);
}

static int read_seconds(const struct table_cell *cell)
{
    return read_units_of(cell, SECOND_MS);
}

static int read_minutes(const struct table_cell *cell)
{
    return read_units_of(cell, MINUTE_MS);
}

/* Some releases print a ? where they have lost the unit, and then the number means nothing. */
static bool has_lost_its_unit(struct span text)
{
    return text.start[text.length - 1] == '?';
}

static int read_size(const struct table_cell *cell)
{
    int64_t bytes = 0;
    if (has_lost_its_unit(cell->text))
        return 0;
    int result = parse_size(cell->text, 1, &bytes);
    /* --units=G prints 8M as 0.01G. */
    bool is_coarse = result == 0 && cell->text.length > 2 && memcmp(cell->text.start, "0.", 2) == 0;
    return cell_store(cell, is_coarse ? CELL_ROUNDED : result, bytes);
}

/* Before Slurm 21.08 a request ends in n for each node or c for each CPU. */
static int read_request(const struct table_cell *cell)
{
    struct span text = cell->text;
    int64_t bytes = 0;
    if (has_lost_its_unit(text))
        return 0;
    int per = text.start[text.length - 1] | 0x20;
    text.length -= per == 'n' || per == 'c';
    if (parse_size(text, MIB, &bytes) < 0)
        return -EINVAL;
    int target = per == 'n'   ? SACCT_MEMORY_PER_NODE
                 : per == 'c' ? SACCT_MEMORY_PER_CPU
                              : cell->target;
    /* Old records have the flag for "each CPU" inside the number of MiB. */
    const int64_t per_cpu_flag = (INT64_C(1) << 31) * MIB;
    if (bytes >= per_cpu_flag && bytes < per_cpu_flag + HIGHEST_COUNT / 128 * MIB) {
        target = SACCT_MEMORY_PER_CPU;
        bytes -= per_cpu_flag;
    }
    cell->numbers[target] = bytes;
    return 0;
}

/* Where a meter failed, Slurm has a number near 2^64, or one of its own for "no value". */
static int read_energy(const struct table_cell *cell)
{
    const int64_t highest_j = INT64_C(1) << 50;
    int64_t joules = 0;
    int result = parse_whole(cell->text, highest_j, &joules);
    bool is_number = leading_digits(cell->text) == cell->text.length;
    return (result < 0 && is_number) || joules == SACCT_NO_VALUE ? 0
                                                                 : cell_store(cell, result, joules);
}

struct resources {
    struct span cpu, memory, nodes, gpus, gpu_memory, gpu_percent;
    struct span gpu_type; /* empty if there are several */
    int64_t typed_gpus;
};

static struct span *place_of(struct resources *found, struct span name)
{
    if (span_skip_prefix(&name, "gres/gpu"))
        return !name.length                ? &found->gpus
               : span_equals(name, "mem")  ? &found->gpu_memory
               : span_equals(name, "util") ? &found->gpu_percent
                                           : NULL;
    return span_equals(name, "cpu")    ? &found->cpu
           : span_equals(name, "mem")  ? &found->memory
           : span_equals(name, "node") ? &found->nodes
                                       : NULL;
}

static int take_resource(struct resources *found, struct span name, struct span value)
{
    if (span_skip_prefix(&name, "gres/gpu:")) {
        int64_t count;
        if (parse_number(value, &count) < 0 || memchr(name.start, '\0', name.length))
            return -EINVAL;
        if (count)
            found->gpu_type = found->typed_gpus ? (struct span){0} : name;
        found->typed_gpus = MIN(found->typed_gpus + count, HIGHEST_COUNT);
        return 0;
    }
    struct span *place = place_of(found, name);
    if (place && place->start)
        return -EINVAL;
    if (place)
        *place = value;
    return 0;
}

/* Picks from a list such as billing=4,cpu=4,mem=16G,node=1. */
static int split_resources(struct span list, struct resources *found)
{
    *found = (struct resources){0};
    const char *end = list.start + list.length;
    for (const char *at = list.start; at < end;) {
        const char *equals = NULL;
        const char *item = at;
        for (; at < end && *at != ','; at++)
            equals = *at == '=' ? at : equals;
        if (!equals || take_resource(found, (struct span){item, (size_t)(equals - item)},
                                     (struct span){equals + 1, (size_t)(at - equals - 1)}) < 0)
            return -EINVAL;
        at += at < end;
    }
    return 0;
}

/* A column of its own wins over the same figure in a list. */
static int read_allocation(const struct table_cell *cell, enum sacct_number cpus,
                           enum sacct_number nodes, enum sacct_number gpus)
{
    struct resources found;
    int64_t values[] = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    if (split_resources(cell->text, &found) < 0 ||
        (found.cpu.start && parse_number(found.cpu, &values[0]) < 0) ||
        (found.nodes.start && parse_number(found.nodes, &values[1]) < 0) ||
        (found.memory.start && parse_size(found.memory, MIB, &values[2]) < 0) ||
        (found.gpus.start && parse_number(found.gpus, &values[3]) < 0))
        return -EINVAL;
    /* gres/gpu counts the GPUs of every type again. */
    if (found.typed_gpus && found.typed_gpus >= values[3]) {
        values[3] = found.typed_gpus;
        if (gpus == SACCT_GPUS)
            cell->texts[SACCT_GPU_TYPE] = found.gpu_type;
    }
    const int targets[] = {(int)cpus, (int)nodes, cell->target, (int)gpus};
    for (size_t i = 0; i < ARRAY_LENGTH(targets); i++) {
        if (!is_known(cell->numbers[targets[i]]))
            cell->numbers[targets[i]] = values[i];
    }
    return 0;
}

static int read_granted(const struct table_cell *cell)
{
    return read_allocation(cell, SACCT_CPUS, SACCT_NODES, SACCT_GPUS);
}

static int read_asked(const struct table_cell *cell)
{
    return read_allocation(cell, SACCT_CPUS_ASKED, SACCT_NODES_ASKED, SACCT_GPUS_ASKED);
}

static int read_usage(const struct table_cell *cell)
{
    struct resources found;
    int64_t cpu_ms = UNKNOWN;
    int64_t bytes = UNKNOWN;
    if (split_resources(cell->text, &found) < 0 ||
        (found.cpu.start && parse_clock_duration(found.cpu, &cpu_ms) < 0) ||
        (found.memory.start && parse_size(found.memory, 1, &bytes) < 0))
        return -EINVAL;
    cell->numbers[SACCT_STEP_CPU] = cpu_ms;
    /* A driver's nonsense must not cost the step its memory and CPU time. */
    int64_t number;
    if (found.gpu_memory.start && parse_size(found.gpu_memory, 1, &number) == 0)
        cell->numbers[SACCT_STEP_GPU_MEMORY] = number;
    if (found.gpu_percent.start && parse_number(found.gpu_percent, &number) == 0)
        cell->numbers[SACCT_STEP_GPU_PERCENT] = number;
    return cell_store(cell, 0, bytes);
}

const struct cell_kind sacct_id_kind = {read_id, "a job id such as 12, 12_3 or 12.batch", true};
const struct cell_kind sacct_raw_id_kind = {read_raw_id, "a job's number", true};
const struct cell_kind sacct_name_kind = {read_name, "a name", true};
const struct cell_kind sacct_state_kind = {read_state, "one of Slurm's states"};
const struct cell_kind sacct_exit_kind = {read_exit, "an exit code such as 1:0 or 0:9"};
const struct cell_kind sacct_instant_kind = {read_instant, "a time such as 2026-01-31T08:00:00"};
const struct cell_kind sacct_seconds_kind = {read_seconds, "a whole number of seconds"};
const struct cell_kind sacct_minutes_kind = {read_minutes, "a whole number of minutes"};
const struct cell_kind sacct_size_kind = {read_size, "a size such as 6044K"};
const struct cell_kind sacct_request_kind = {read_request, "a request such as 16G or 4Gc"};
const struct cell_kind sacct_granted_kind = {read_granted, "a list such as cpu=4,mem=16G"};
const struct cell_kind sacct_asked_kind = {read_asked, "a list such as cpu=4,mem=16G"};
const struct cell_kind sacct_usage_kind = {read_usage, "a list such as cpu=00:00:45,mem=4G"};
const struct cell_kind sacct_energy_kind = {read_energy, "a whole number of joules"};
