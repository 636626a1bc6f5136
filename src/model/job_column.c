/* The table of a job's columns, and access to a job's fields through it. */
#include "model/job_column.h"

#include <assert.h>
#include <string.h>

struct field {
    struct column column;
    size_t offset;
    size_t size;
    const char *const *choices;
    double (*derive)(const struct job *job);
    bool is_private;
};

#define AT(member) .offset = offsetof(struct job, member), .size = sizeof(((struct job *)0)->member)
#define PRIVATE(name, type, help) {name, name, type, help}, .is_private = true

// clang-format off
static const struct field fields[] = {
    {{"job_id", "JOB", CELL_TEXT, "the id, as the scheduler shows it"}, AT(job_id)},
    {{"attempt", "TRY", CELL_COUNT, "counts from 1"}, AT(attempt)},
    {{"step", "STEP", CELL_TEXT, "tells the runs inside one job apart; null for a whole job"},
     AT(step)},
    {{"name", "NAME", CELL_TEXT, "the name of the job or task"}, AT(name)},
    {{"scheduler", "SCHEDULER", CELL_TEXT, "the batch system, else the workflow engine"},
     AT(scheduler)},
    {{"cluster", "CLUSTER", CELL_TEXT, "the scheduler's cluster or server"}, AT(cluster)},
    {{"workflow", "WORKFLOW", CELL_TEXT, "the workflow that the job belongs to"}, AT(workflow)},
    {{"cycle", "CYCLE", CELL_TEXT, "Cylc's cycle point"}, AT(cycle)},
    {{"array_index", "INDEX", CELL_COUNT, "the job's place in its array"}, AT(array_index)},
    {{"user", "USER", CELL_TEXT, "who ran it"}, AT(user)},
    {{"host", "HOST", CELL_TEXT, "where it ran; for several nodes, the first"}, AT(host)},
    {{"state", "STATE", CELL_TEXT,
      "running, succeeded, failed, oom, timeout, cancelled, ended or lost"},
     AT(state), .choices = job_state_names},
    {{"exit_status", "EXIT", CELL_COUNT, "128 + N for death by signal N"}, AT(exit_status)},
    {{"started", "STARTED", CELL_INSTANT_MS, "the moment from which CPU time counts"},
     AT(started_ms)},
    {{"wall_ms", "WALL", CELL_DURATION_MS, "elapsed time"}, AT(wall_ms)},
    {{"time_limit_ms", "TIME LIMIT", CELL_DURATION_MS, "the wall time that it was granted"},
     AT(time_limit_ms)},
    {{"cpus", "CPUS", CELL_REAL, "the CPUs that it was granted"}, AT(cpus)},
    {{"cpu_efficiency", "CPU%", CELL_RATIO, "CPU time over wall time and CPUs; 1 is all of it"},
     .derive = job_cpu_efficiency},
    {{"max_rss_bytes", "MEMORY", CELL_BYTES, "peak memory without page cache, spikes included"},
     AT(max_rss_bytes)},
    {{"kernel_peak_bytes", "KERNEL PEAK", CELL_BYTES, "the kernel's high-water mark, cache too"},
     AT(kernel_peak_bytes)},
    {{"memory_limit_bytes", "LIMIT", CELL_BYTES, "the memory that it was granted on one node"},
     AT(memory_limit_bytes)},
    {{"memory_efficiency", "MEM%", CELL_RATIO, "peak memory over the limit"},
     .derive = job_memory_efficiency},
    {{"stalled_ms", "STALLED", CELL_DURATION_MS, "the sum of its spans without progress"},
     AT(stalled_ms)},
    {{"nodes", "NODES", CELL_COUNT, "the nodes that it was granted"}, AT(nodes)},
    {{"nodes_seen", "SEEN", CELL_COUNT, "the nodes that the figures cover"}, AT(nodes_seen)},
    {{"scope", "SCOPE", CELL_TEXT, "job; shared (others' use too); partial (may miss steps)"},
     AT(scope), .choices = job_scope_names},
    {{"memory_source", "MEMORY FROM", CELL_TEXT,
      "cgroup-v1, cgroup-v2, proc, files, sacct or cylc"},
     AT(memory_source), .choices = figure_source_names},
    {{"cpu_source", "CPU FROM", CELL_TEXT, "the same, for CPU time"},
     AT(cpu_source), .choices = figure_source_names},

    {PRIVATE("end_reason", CELL_TEXT, "why the monitor stopped"),
     AT(end_reason), .choices = end_reason_names},
    {PRIVATE("oom_limit", CELL_TEXT, "whose limit an OOM kill enforced"),
     AT(oom_limit), .choices = oom_limit_names},
    {PRIVATE("cpu_quota", CELL_REAL, "the CPU quota, in CPUs"), AT(cpu_quota)},
    {PRIVATE("stalls", CELL_COUNT, "how often it stalled"), AT(stalls)},
    {PRIVATE("last_stall_offset_ms", CELL_DURATION_MS, "when the latest stall began"),
     AT(last_stall_offset_ms)},
    {PRIVATE("last_stall_ms", CELL_DURATION_MS, "the length of the latest stall"),
     AT(last_stall_ms)},
    {PRIVATE("stall_cause", CELL_TEXT, "how the latest stall showed"),
     AT(stall_cause), .choices = stall_cause_names},
    {PRIVATE("id_is_generated", CELL_COUNT, "1 if jobmon made the id up"), AT(id_is_generated)},
    {PRIVATE("source_id", CELL_TEXT, "unique to one monitor's record, wherever it is moved"),
     AT(source_id)},
    {PRIVATE("raw_job_id", CELL_TEXT, "a second id, such as a Slurm array task's own number"),
     AT(raw_job_id)},
    {PRIVATE("workflow_task", CELL_TEXT, "the task in its workflow, such as Cylc's CYCLE/NAME"),
     AT(workflow_task)},
    {PRIVATE("cgroup", CELL_TEXT, "what was measured: a cgroup's path, or pid:N for a tree"),
     AT(cgroup)},
};
// clang-format on

_Static_assert(ARRAY_LENGTH(fields) == JOB_FIELD_COLUMN_COUNT, "update JOB_FIELD_COLUMN_COUNT");

static const struct field *field_of(size_t column)
{
    return column < JOB_FIELD_COLUMN_COUNT ? &fields[column] : NULL;
}

const struct column *job_column(size_t column)
{
    const struct field *field = field_of(column);
    return field ? &field->column : &metrics[column - JOB_FIELD_COLUMN_COUNT].summary;
}

bool job_column_is_public(size_t column)
{
    return !field_of(column) || !fields[column].is_private;
}

bool job_column_is_derived(size_t column)
{
    return field_of(column) && fields[column].derive;
}

const char *const *job_column_choices(size_t column)
{
    return field_of(column) ? fields[column].choices : NULL;
}

int job_column_find(struct span name)
{
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (span_equals(name, job_column(column)->name))
            return (int)column;
    }
    return -1;
}

job_column_set job_columns_named(const char *names)
{
    job_column_set set = 0;
    struct span name;
    for (struct span rest = span_of(names); span_split(&rest, ' ', &name);) {
        int column = job_column_find(name);
        assert(column >= 0);
        set |= column >= 0 ? UINT64_C(1) << column : 0;
    }
    return set;
}

union cell job_get(const struct job *job, size_t column)
{
    const struct field *field = field_of(column);
    if (!field)
        return (union cell){.integer = job->totals[column - JOB_FIELD_COLUMN_COUNT]};
    if (field->derive)
        return (union cell){.real = field->derive(job)};
    const char *member = (const char *)job + field->offset;
    union cell cell;
    if (field->choices) {
        unsigned value;
        memcpy(&value, member, sizeof value);
        cell.text = field->choices[value];
    } else if (field->column.type == CELL_TEXT) {
        cell.text = member[0] ? member : NULL;
    } else {
        memcpy(&cell, member, sizeof cell);
    }
    return cell;
}

bool job_set(struct job *job, size_t column, union cell value)
{
    const struct field *field = field_of(column);
    if (!field) {
        job->totals[column - JOB_FIELD_COLUMN_COUNT] = value.integer;
        return true;
    }
    char *member = (char *)job + field->offset;
    if (field->choices) {
        unsigned choice = value.text ? job_enum_value(field->choices, span_of(value.text)) : 0;
        memcpy(member, &choice, sizeof choice);
        return choice || !value.text;
    }
    if (field->column.type == CELL_TEXT)
        return text_copy(member, field->size, value.text ? value.text : "");
    if (!field->derive)
        memcpy(member, &value, sizeof value);
    return true;
}

void job_unset(struct job *job, size_t column)
{
    enum cell_type type = job_column(column)->type;
    union cell unknown = {.integer = UNKNOWN};
    if (type == CELL_TEXT)
        unknown.text = NULL;
    else if (cell_type_is_real(type))
        unknown.real = NAN;
    job_set(job, column, unknown);
}
