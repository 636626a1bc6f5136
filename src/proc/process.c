/* Reads and parses /proc/PID/stat. */
#include "proc/process.h"

#include <limits.h>
#include <signal.h>
#include <string.h>

#include "base/error.h"
#include "proc/files.h"

/* Numbered as in proc(5). */
enum stat_field {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_GROUP = 5,
    FIELD_SESSION = 6,
    FIELD_FLAGS = 9,
    FIELD_MINOR_FAULTS = 10,
    FIELD_CHILDREN_MINOR_FAULTS = 11,
    FIELD_MAJOR_FAULTS = 12,
    FIELD_CHILDREN_MAJOR_FAULTS = 13,
    FIELD_USER = 14,
    FIELD_SYSTEM = 15,
    FIELD_CHILDREN_USER = 16,
    FIELD_CHILDREN_SYSTEM = 17,
    FIELD_THREADS = 20,
    FIELD_START = 22,
    FIELD_RESIDENT = 24,
    FIELD_IGNORED_SIGNALS = 33,
    FIELD_EXIT_SIGNAL = 38,
    FIELD_COUNT,
    FIELD_EXIT_CODE = 52, /* read only when it matters */
};

enum {
    FLAG_EXITING = 0x4,              /* PF_EXITING in the kernel's include/linux/sched.h */
    FLAG_FORKED_WITHOUT_EXEC = 0x40, /* PF_FORKNOEXEC */
};

/* Far above any real counter, and low enough for sums and changes of unit to stay in range. */
#define COUNTER_MAX (INT64_C(1) << 44)

static bool parse_counter(struct span text, int64_t *value)
{
    return parse_count(text, value) == 0 && *value <= COUNTER_MAX;
}

static bool parse_small_counter(struct span text, uint32_t *counter)
{
    int64_t value;
    if (!parse_counter(text, &value))
        return false;
    *counter = (uint32_t)MIN(value, UINT32_MAX);
    return true;
}

static bool parse_int(struct span text, int *number)
{
    int64_t value;
    if (parse_count(text, &value) < 0 || value > INT_MAX)
        return false;
    *number = (int)value;
    return true;
}

static bool parse_fields(const struct span *fields, struct process *process)
{
    return parse_int(fields[FIELD_PARENT], &process->parent) &&
           parse_int(fields[FIELD_GROUP], &process->group) &&
           parse_int(fields[FIELD_SESSION], &process->session) &&
           parse_counter(fields[FIELD_MINOR_FAULTS], &process->minor_faults) &&
           parse_counter(fields[FIELD_CHILDREN_MINOR_FAULTS], &process->children_minor_faults) &&
           parse_small_counter(fields[FIELD_MAJOR_FAULTS], &process->major_faults) &&
           parse_small_counter(fields[FIELD_CHILDREN_MAJOR_FAULTS],
                               &process->children_major_faults) &&
           parse_counter(fields[FIELD_USER], &process->user_ticks) &&
           parse_counter(fields[FIELD_SYSTEM], &process->system_ticks) &&
           parse_counter(fields[FIELD_CHILDREN_USER], &process->children_user_ticks) &&
           parse_counter(fields[FIELD_CHILDREN_SYSTEM], &process->children_system_ticks) &&
           parse_int(fields[FIELD_THREADS], &process->threads) &&
           parse_counter(fields[FIELD_START], &process->start_ticks);
}

static bool has_bits(struct span text, int64_t bits)
{
    int64_t value;
    return parse_count(text, &value) == 0 && (value & bits);
}

/* `rest` begins with field number FIELD_COUNT. */
static void parse_wait_status(struct span rest, struct process *process)
{
    struct span field;
    int wait_status;
    for (int number = FIELD_COUNT; span_split(&rest, ' ', &field); number++) {
        if (number == FIELD_EXIT_CODE && parse_int(field, &wait_status)) {
            process->has_wait_status = true;
            process->wait_status = (uint16_t)wait_status;
        }
    }
}

int process_parse(struct span text, struct process *process)
{
    if (text.length == 0)
        return -EINVAL;
    /* A name may hold anything, so it runs from the first parenthesis to the last. */
    const char *open = memchr(text.start, '(', text.length);
    const char *close = memrchr(text.start, ')', text.length);
    if (!open || !close || close < open)
        return -EINVAL;

    struct span fields[FIELD_COUNT] = {0};
    struct span rest =
        span_trim((struct span){close + 1, (size_t)(text.start + text.length - close - 1)});
    size_t count = FIELD_STATE;
    while (count < FIELD_COUNT && span_split(&rest, ' ', &fields[count]))
        count++;
    if (count <= FIELD_START || fields[FIELD_STATE].length != 1)
        return -EINVAL;
    /* A process that is reaped during the read has group -1 (the kernel's fs/proc/array.c). */
    if (span_equals(fields[FIELD_GROUP], "-1"))
        return -ESRCH;

    *process = (struct process){.state = fields[FIELD_STATE].start[0]};
    struct span pid = span_trim((struct span){text.start, (size_t)(open - text.start)});
    if (!parse_int(pid, &process->pid) || !parse_fields(fields, process))
        return -EINVAL;
    process->is_thread = span_equals(fields[FIELD_EXIT_SIGNAL], "-1");
    process->has_not_executed = has_bits(fields[FIELD_FLAGS], FLAG_FORKED_WITHOUT_EXEC);
    process->is_exiting = has_bits(fields[FIELD_FLAGS], FLAG_EXITING);
    if (process->is_exiting || process_has_exited(process))
        parse_wait_status(rest, process);
    process->ignores_children = has_bits(fields[FIELD_IGNORED_SIGNALS], 1 << (SIGCHLD - 1));
    if (!parse_counter(fields[FIELD_RESIDENT], &process->resident_pages))
        process->resident_pages = UNKNOWN;
    memcpy(process->name, open + 1, MIN((size_t)(close - open - 1), sizeof process->name - 1));
    return 0;
}

int process_read(int proc_fd, pid_t pid, struct process *process)
{
    char text[1280];
    ssize_t length = proc_file_read(proc_fd, pid, "stat", text, sizeof text);
    if (length < 0)
        return (int)length;
    return process_parse((struct span){text, (size_t)length}, process);
}

int64_t process_ticks_to_ms(int64_t ticks)
{
    long ticks_per_second = sysconf(_SC_CLK_TCK);
    return ticks * SECOND_MS / (ticks_per_second > 0 ? ticks_per_second : 100);
}
