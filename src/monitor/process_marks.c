/* Keeps each large process's figures from one look to the next. It never resets a mark. */
#include "monitor/process_marks.h"

#include "base/array.h"
#include "base/clock.h"
#include "cgroup/members.h"
#include "monitor/spike.h"
#include "proc/files.h"
#include "proc/io.h"
#include "target/own_process.h"

enum {
    MAX_MARKS = 256,
    TICK_MS = 10,
};

/* A change of less than this is not worth reading a file for. */
#define SMALL_BYTES (8 * MIB)

struct look {
    struct process_marks *marks;
    int proc_fd;
    struct process_evidence evidence;
    int64_t huge_faults;
    bool leaves_some_out;
    int64_t spike_bytes, known_spike_bytes;
};

static bool read_memory(int proc_fd, const struct process *process, struct process_memory *memory)
{
    struct io_counters io;
    const struct proc_field fields[] = {
        {"VmHWM", &memory->peak_bytes},
        {"RssAnon", &memory->anon_bytes},
        {"RssShmem", &memory->shmem_bytes},
        {"RssFile", &memory->file_bytes},
    };
    if (proc_fields_read(proc_fd, process->pid, "status", fields, ARRAY_LENGTH(fields)) < 0 ||
        io_counters_read(proc_fd, process->pid, false, &io) < 0)
        return false;
    memory->faults = process->minor_faults;
    memory->unwritten_bytes = io.device_written_bytes - io.written_bytes;
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        if (!is_known(*fields[i].value))
            return false;
    }
    return true;
}

static struct process_mark *find_mark(const struct process_marks *marks,
                                      const struct process *process)
{
    for (size_t i = 0; i < marks->count; i++) {
        if (marks->marks[i].pid == process->pid &&
            marks->marks[i].start_ticks == process->start_ticks)
            return &marks->marks[i];
    }
    return NULL;
}

static struct process_mark *add_mark(struct process_marks *marks)
{
    if (marks->count == MAX_MARKS ||
        ARRAY_RESERVE(marks->marks, marks->capacity, marks->count + 1) < 0)
        return NULL;
    return &marks->marks[marks->count++];
}

static bool has_changed(const struct look *look, const struct process *process,
                        const struct process_memory *before)
{
    int64_t page_bytes = look->evidence.page_bytes;
    int64_t faults = MAX(process->minor_faults - before->faults, 0);
    int64_t faulted_bytes =
        faults * page_bytes + MIN(faults, look->huge_faults) * look->evidence.huge_page_bytes;
    int64_t resident_bytes = before->anon_bytes + before->shmem_bytes + before->file_bytes;
    /* On v1 the faults do not tell huge pages from small ones. */
    bool may_be_huge =
        is_known(look->known_spike_bytes) && faults >= SMALL_BYTES / look->evidence.huge_page_bytes;
    return faulted_bytes >= SMALL_BYTES || may_be_huge ||
           llabs(MAX(process->resident_pages, 0) * page_bytes - resident_bytes) >= SMALL_BYTES;
}

static void note_spike(struct look *look, pid_t pid)
{
    int64_t process_bytes = UNKNOWN;
    int64_t spike_bytes = process_spike_estimate(&look->evidence, &process_bytes);
    look->spike_bytes = MAX(look->spike_bytes, spike_bytes);
    if (!is_known(spike_bytes))
        process_bytes = process_spike_part(&look->evidence, look->known_spike_bytes);
    if (process_bytes <= look->marks->spike_process_bytes)
        return;
    look->marks->spike_pid = pid;
    look->marks->spike_process_bytes = process_bytes;
}

static int look_at(void *context, pid_t pid)
{
    struct look *look = context;
    struct process_marks *marks = look->marks;
    struct process_evidence *evidence = &look->evidence;
    struct process process;
    if (pid <= 0 || process_read(look->proc_fd, pid, &process) < 0 ||
        process_is_monitoring(&process))
        return 0;
    struct process_mark *mark = find_mark(marks, &process);
    evidence->process_before = mark ? mark->memory : (struct process_memory){0};
    if (mark)
        mark->is_seen = true;
    if (!has_changed(look, &process, &evidence->process_before) ||
        !read_memory(look->proc_fd, &process, &evidence->process_after))
        return 0;

    /* Without its earlier figures, an old process's mark may be from any time. */
    bool is_new = process_ticks_to_ms(process.start_ticks) + TICK_MS >= marks->looked_ms;
    if (marks->has_looked && (mark || is_new || !marks->has_left_some_out))
        note_spike(look, pid);
    mark = mark ? mark : add_mark(marks);
    if (mark)
        *mark = (struct process_mark){pid, true, process.start_ticks, evidence->process_after};
    look->leaves_some_out |= !mark;
    return 0;
}

static void drop_ended(struct process_marks *marks)
{
    size_t kept = 0;
    for (size_t i = 0; i < marks->count; i++) {
        if (marks->marks[i].is_seen) {
            marks->marks[kept] = marks->marks[i];
            marks->marks[kept++].is_seen = false;
        }
    }
    marks->count = kept;
}

/* A job that has faulted in enough for a new peak, or that has grown and so needs new figures. */
static bool is_worth_a_look(const struct process_marks *marks,
                            const struct process_evidence *evidence)
{
    int64_t faulted_bytes = process_spike_faulted_bytes(evidence);
    return faulted_bytes >= SMALL_BYTES &&
           (add_known(sample_get(&marks->looked, METRIC_RSS), faulted_bytes) >
                marks->job_peak_bytes ||
            sample_distance(&marks->looked, evidence->after, METRIC_RSS) >= SMALL_BYTES);
}

int64_t process_marks_poll(struct process_marks *marks, const struct process_marks_poll *poll)
{
    int64_t shown_bytes = MAX(sample_get(poll->raw, METRIC_RSS), poll->spike_bytes);
    marks->spike_pid = 0;
    marks->spike_process_bytes = 0;
    marks->highest_bytes = MAX(marks->highest_bytes, shown_bytes);
    marks->job_peak_bytes = MAX(marks->job_peak_bytes, shown_bytes);
    if (!sample_has(poll->raw, METRIC_PAGE_FAULTS) ||
        (marks->has_looked && !sample_distance(&marks->looked, poll->raw, METRIC_PAGE_FAULTS)))
        return UNKNOWN;
    int64_t page_bytes = getpagesize();
    struct look look = {
        marks,
        poll->proc_fd,
        {&marks->looked, poll->raw, .page_bytes = page_bytes,
         .huge_page_bytes = spike_huge_page_bytes(page_bytes)},
        sample_distance(&marks->looked, poll->raw, METRIC_THP_FAULTS),
        .spike_bytes = UNKNOWN,
        .known_spike_bytes = poll->spike_bytes,
    };
    if (marks->has_looked && !is_known(poll->spike_bytes) &&
        !is_worth_a_look(marks, &look.evidence))
        return UNKNOWN;
    int64_t now_ms = clock_uptime_ms();
    if (!poll->is_last && !budget_allows(&marks->budget, now_ms))
        return UNKNOWN;

    int64_t began_us = clock_own_cpu_us();
    cgroup_each_pid(poll->cgroup_fd, look_at, &look);
    drop_ended(marks);
    budget_spend(&marks->budget, now_ms, clock_own_cpu_us() - began_us);
    int64_t spike_bytes =
        look.spike_bytes > marks->highest_bytes + 2 * MIB ? look.spike_bytes : UNKNOWN;
    marks->has_looked = true;
    marks->has_left_some_out = look.leaves_some_out;
    marks->looked = *poll->raw;
    marks->looked_ms = now_ms;
    marks->highest_bytes = shown_bytes;
    marks->job_peak_bytes = MAX(marks->job_peak_bytes, spike_bytes);
    return spike_bytes;
}

void process_marks_close(struct process_marks *marks)
{
    free(marks->marks);
    *marks = (struct process_marks){0};
}
