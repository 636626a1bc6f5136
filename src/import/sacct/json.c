/*
 * The output of sacct --json. The names are those of Slurm's data_parser plugins (parsers.c), and
 * before 23.02 of openapi/dbv0.0.37 and 38 (parse.c).
 */
#include "import/sacct/json.h"

#include <inttypes.h>

#include "import/json.h"
#include "import/sacct/cell.h"
#include "import/sacct/job.h"

struct reading {
    struct problems *problems;
    struct sacct_window *window;
    int64_t line;
};

static const struct {
    const char *path;
    enum sacct_text target;
} job_texts[] = {
    {"name", SACCT_NAME},       {"cluster", SACCT_CLUSTER},     {"user", SACCT_USER},
    {"nodes", SACCT_NODE_LIST}, {"account", SACCT_ACCOUNT},     {"partition", SACCT_PARTITION},
    {"qos", SACCT_QOS},         {"comment/job", SACCT_COMMENT},
};

/* Of jobs and steps alike. Where two rows have one target, a release has only one of them. */
static const struct {
    const char *path;
    enum sacct_number target;
    int64_t unit;
    bool may_be_zero;
} quantities[] = {
    {"time/submission", SACCT_SUBMIT, SECOND_MS},
    {"time/start", SACCT_START, SECOND_MS},
    {"time/end", SACCT_END, SECOND_MS},
    {"time/elapsed", SACCT_ELAPSED, SECOND_MS, true},
    {"time/limit", SACCT_TIME_LIMIT, MINUTE_MS},
    {"restart_cnt", SACCT_RESTARTS, 1},
    {"allocation_nodes", SACCT_NODES, 1},
    {"nodes/count", SACCT_NODES, 1},
    {"tasks/count", SACCT_TASKS, 1},
    {"required/CPUs", SACCT_CPUS_ASKED, 1},
    {"required/memory_per_cpu", SACCT_MEMORY_PER_CPU, MIB},
    {"required/memory_per_node", SACCT_MEMORY_PER_NODE, MIB},
};

/* The member at a path such as time/start, or NULL. */
static json_t *member(json_t *value, const char *path)
{
    char key[32];
    for (struct span rest = span_of(path), name; value && span_split(&rest, '/', &name);) {
        span_copy(key, sizeof key, name);
        value = json_object_get(value, key);
    }
    return value;
}

/* From 23.02 a number may come as {"set": true, "infinite": false, "number": 5}. */
static int64_t number_at(json_t *object, const char *path)
{
    json_t *value = member(object, path);
    if (json_is_object(value))
        value = json_is_true(member(value, "set")) && !json_is_true(member(value, "infinite"))
                    ? member(value, "number")
                    : NULL;
    double number = json_is_number(value) ? json_number_value(value) : -1;
    if (number < 0 || number > (double)HIGHEST_BYTES)
        return UNKNOWN;
    return json_is_integer(value) ? json_integer_value(value) : (int64_t)number;
}

/* The highest numbers of 32 bits are Slurm's marks for "none" and "infinite". */
static int64_t count_at(json_t *object, const char *path)
{
    int64_t count = number_at(object, path);
    return count < INT64_C(0xfffffff0) ? count : UNKNOWN;
}

/* From 23.11 a state is a list, with the state before its flags. */
static struct span text_at(json_t *object, const char *path)
{
    json_t *value = member(object, path);
    const char *text = json_string_value(json_is_array(value) ? json_array_get(value, 0) : value);
    return span_of(text ? text : "");
}

static int64_t cpu_ms_at(json_t *object, const char *path)
{
    json_t *time = member(object, path);
    int64_t seconds = number_at(time, "seconds");
    if (!is_known(seconds) || seconds > HIGHEST_BYTES / SECOND_MS / 4)
        return UNKNOWN;
    return seconds * SECOND_MS + MAX(number_at(time, "microseconds"), 0) / 1000;
}

/* From a list such as [{"type": "gres", "name": "gpu", "count": 2}]. */
static int64_t resource(json_t *list, const char *type, const char *name)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        if (span_equals(text_at(item, "type"), type) && span_equals(text_at(item, "name"), name))
            return number_at(item, "count");
    }
    return UNKNOWN;
}

static int64_t bounded(int64_t count, int64_t unit)
{
    return is_known(count) && count <= HIGHEST_COUNT ? count * unit : UNKNOWN;
}

static void read_allocation(json_t *list, struct sacct_row *row)
{
    int64_t *numbers = row->numbers;
    int64_t typed_gpus = 0;
    numbers[SACCT_CPUS] = bounded(resource(list, "cpu", ""), 1);
    numbers[SACCT_MEMORY_GRANTED] = bounded(resource(list, "mem", ""), MIB);
    numbers[SACCT_ENERGY] = resource(list, "energy", "");
    if (numbers[SACCT_ENERGY] == SACCT_NO_VALUE)
        numbers[SACCT_ENERGY] = UNKNOWN;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        struct span name = text_at(item, "name");
        int64_t count = bounded(number_at(item, "count"), 1);
        if (count > 0 && span_skip_prefix(&name, "gpu:")) {
            row->texts[SACCT_GPU_TYPE] = typed_gpus ? span_of("") : name;
            typed_gpus += count;
        }
    }
    numbers[SACCT_GPUS] = MAX(bounded(resource(list, "gres", "gpu"), 1), typed_gpus);
    if (typed_gpus < numbers[SACCT_GPUS])
        row->texts[SACCT_GPU_TYPE] = span_of("");
}

static void read_common(struct reading *reading, json_t *object, const char *state_path,
                        struct sacct_row *row)
{
    int64_t *numbers = row->numbers;
    sacct_row_clear(row);
    for (size_t i = 0; i < ARRAY_LENGTH(quantities); i++) {
        int64_t count = count_at(object, quantities[i].path);
        if (count >= !quantities[i].may_be_zero)
            numbers[quantities[i].target] = count * quantities[i].unit;
    }
    struct span state = text_at(object, state_path);
    if (state.length &&
        sacct_state_kind.read(&(struct table_cell){state, SACCT_STATE, .numbers = numbers}) < 0)
        cell_report(reading->problems, reading->line,
                    &(struct table_column){state_path, &sacct_state_kind}, state,
                    "it stays unknown");
    numbers[SACCT_TOTAL_CPU] = cpu_ms_at(object, "time/total");
    numbers[SACCT_USER_CPU] = cpu_ms_at(object, "time/user");
    numbers[SACCT_SYSTEM_CPU] = cpu_ms_at(object, "time/system");
    read_allocation(member(object, "tres/allocated"), row);
}

/* What Slurm calls "requested" in a step is its TRESUsageIn. Memory is in bytes, and CPU time in
 * ms. */
static void read_step(struct reading *reading, json_t *step, struct sacct_row *row,
                      struct label *number)
{
    int64_t *numbers = row->numbers;
    json_t *total = member(step, "tres/requested/total");
    read_common(reading, step, "state", row);
    row->texts[SACCT_NODE_LIST] = text_at(step, "nodes/range");
    numbers[SACCT_TASK_MAX_RSS] = resource(member(step, "tres/requested/max"), "mem", "");
    numbers[SACCT_TASK_MEAN_RSS] = resource(member(step, "tres/requested/average"), "mem", "");
    numbers[SACCT_STEP_RSS] = resource(total, "mem", "");
    numbers[SACCT_STEP_CPU] = resource(total, "cpu", "");
    numbers[SACCT_STEP_GPU_MEMORY] = resource(total, "gres", "gpumem");
    numbers[SACCT_STEP_GPU_PERCENT] = bounded(resource(total, "gres", "gpuutil"), 1);
    /* It is "12.batch" from 23.11, {"step_id": "batch"} in 23.02, and "batch" or 0 before. */
    const char *path = member(step, "step/id/step_id") ? "step/id/step_id" : "step/id";
    struct span name = text_at(step, path);
    TEXT_FORMAT(number->text, "%" PRId64, MAX(count_at(step, path), 0));
    for (row->step = span_of(number->text); name.length;)
        span_split(&name, '.', &row->step);
    if (!row->step.length)
        row->step = span_of(number->text);
}

static void read_exit(json_t *code, struct sacct_row *row)
{
    int64_t signal = MAX(count_at(code, "signal/id"), count_at(code, "signal/signal_id"));
    int64_t status = count_at(code, "return_code");
    if (signal <= SACCT_HIGHEST_SIGNAL && status <= 255)
        row->numbers[SACCT_EXIT_STATUS] = signal > 0 ? 128 + signal : status;
}

/* Before 23.02 one member has both kinds of request, and its highest bit says "for each CPU". */
static void read_old_request(json_t *job, struct sacct_row *row)
{
    json_int_t request = json_integer_value(member(job, "required/memory"));
    if (request)
        row->numbers[request < 0 ? SACCT_MEMORY_PER_CPU : SACCT_MEMORY_PER_NODE] =
            bounded(request & INT64_MAX, MIB);
}

static void read_ids(json_t *job, struct sacct_row *row, char id[SACCT_ID_SIZE],
                     struct label *raw_id)
{
    int64_t array = count_at(job, "array/job_id");
    int64_t leader = count_at(job, "het/job_id");
    int64_t offset = count_at(job, "het/job_offset");
    TEXT_FORMAT(raw_id->text, "%" PRId64, count_at(job, "job_id"));
    row->array_index = array > 0 ? count_at(job, "array/task_id") : UNKNOWN;
    if (is_known(row->array_index))
        text_format(id, SACCT_ID_SIZE, "%" PRId64 "_%" PRId64, array, row->array_index);
    else if (leader > 0 && is_known(offset))
        text_format(id, SACCT_ID_SIZE, "%" PRId64 "+%" PRId64, leader, offset);
    else
        text_copy(id, SACCT_ID_SIZE, raw_id->text);
    row->texts[SACCT_ID] = span_of(id);
    row->texts[SACCT_RAW_ID] = span_of(raw_id->text);
}

static int take_job(void *context, json_t *job, int64_t line, struct error *error)
{
    struct reading *reading = context;
    struct sacct_row row, step;
    char id[SACCT_ID_SIZE];
    struct label raw_id, number;
    if (count_at(job, "job_id") <= 0 || !member(job, "time")) {
        problems_add(reading->problems, line, "a job without sacct's job_id and time is left out");
        return 0;
    }
    reading->line = line;
    read_common(reading, job, "state/current", &row);
    read_ids(job, &row, id, &raw_id);
    for (size_t i = 0; i < ARRAY_LENGTH(job_texts); i++)
        row.texts[job_texts[i].target] = text_at(job, job_texts[i].path);
    read_exit(member(job, "exit_code"), &row);
    read_old_request(job, &row);
    row.has_no_start = !is_known(row.numbers[SACCT_START]);
    if (sacct_never_started(&row))
        return 0;
    int result = sacct_window_add(reading->window, &row, line, error);
    json_t *steps = member(job, "steps");
    for (size_t i = 0; result == 0 && i < json_array_size(steps); i++) {
        read_step(reading, json_array_get(steps, i), &step, &number);
        step.texts[SACCT_ID] = row.texts[SACCT_ID];
        step.texts[SACCT_CLUSTER] = row.texts[SACCT_CLUSTER];
        result = sacct_window_add(reading->window, &step, line, error);
    }
    return result;
}

int sacct_read_json(struct input *input, struct sacct_window *window, struct error *error)
{
    return json_read_objects(input, "jobs", take_job, &(struct reading){&input->problems, window},
                             error);
}
