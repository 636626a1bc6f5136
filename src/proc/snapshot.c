/* Writes the snapshot of a job: a paragraph for each kind of process, a line for each wait. */
#include "proc/snapshot.h"

#include "base/array.h"
#include "proc/files.h"
#include "proc/role.h"
#include "proc/thread.h"

enum {
    LINE_SIZE = 1024,
    CLOSING_ROOM = 80,
    THREADS_MAX = 4096, /* of one process */
    WAITS_LISTED = 32,  /* so that one process cannot crowd out the others */
    NAMES_LISTED = 12,
    PIDS_LISTED = 8,
    COMMAND_LINE_MAX = 200,
};

struct output {
    char *text;
    size_t length, room;
    bool is_full;
};

struct entry {
    struct thread thread;
    pid_t lock_holder;
    uint64_t wait; /* a hash, equal for threads that wait alike */
    bool is_listed;
};

/* One process at one moment. */
struct process_snapshot {
    int proc_fd;
    pid_t pid;
    struct entry *entries;
    size_t count, capacity;
    bool is_blocked; /* a thread is in state D, and may hold the memory lock */
    char command_line[COMMAND_LINE_MAX + 1];
};

/* Names and command lines may hold anything, and must not forge lines. */
static void put_line(struct output *output, const char *line)
{
    char printable[2 * LINE_SIZE];
    size_t length = strlen(text_printable(printable, sizeof printable, line));
    output->is_full |= output->length + length + 1 > output->room;
    if (output->is_full)
        return;
    memcpy(output->text + output->length, printable, length);
    output->length += length;
    output->text[output->length++] = '\n';
}

static int add_thread(void *context, pid_t tid)
{
    struct process_snapshot *snapshot = context;
    struct entry entry = {0};
    if (thread_read(snapshot->proc_fd, snapshot->pid, tid, &entry.thread) < 0)
        return 0;
    if (snapshot->count == THREADS_MAX ||
        ARRAY_RESERVE(snapshot->entries, snapshot->capacity, snapshot->count + 1) < 0)
        return -ENOMEM;
    char words[LINE_SIZE];
    thread_describe(&entry.thread, words, sizeof words);
    entry.wait = hash_bytes(HASH_START, words, strlen(words));
    snapshot->is_blocked |= entry.thread.state == 'D';
    snapshot->entries[snapshot->count++] = entry;
    return 0;
}

static void read_command_line(struct process_snapshot *snapshot)
{
    AUTO_CLOSE int fd = proc_file_open(snapshot->proc_fd, snapshot->pid, "cmdline");
    ssize_t length = fd < 0 ? 0 : read(fd, snapshot->command_line, COMMAND_LINE_MAX);
    for (ssize_t i = 0; i < length - 1; i++) {
        if (!snapshot->command_line[i])
            snapshot->command_line[i] = ' ';
    }
}

static void read_snapshot(const struct process_table *table, const struct process *process,
                          bool with_command_line, struct process_snapshot *snapshot)
{
    *snapshot = (struct process_snapshot){
        .proc_fd = table->options.proc_fd,
        .pid = process->pid,
        .entries = snapshot->entries,
        .capacity = snapshot->capacity,
    };
    bool is_whole = proc_each_thread(snapshot->proc_fd, process->pid, add_thread, snapshot) == 0;
    snapshot->is_blocked |= process->state == 'D' || !is_whole;
    if (with_command_line && !snapshot->is_blocked)
        read_command_line(snapshot);
}

/* A hash, never 0, that is equal for processes that differ only in ids, addresses and CPU time. */
static uint64_t signature(const struct process *process, const struct process_snapshot *snapshot)
{
    uint64_t sum = hash_bytes(HASH_START, process->name, strlen(process->name));
    sum = hash_bytes(sum, snapshot->command_line, strlen(snapshot->command_line));
    sum = hash_bytes(sum, &process->state, sizeof process->state);
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct thread *thread = &snapshot->entries[i].thread;
        uint64_t hash = hash_bytes(HASH_START, thread->name, strlen(thread->name));
        hash = hash_bytes(hash, thread->wait_channel, strlen(thread->wait_channel));
        hash = hash_bytes(hash, &thread->state, sizeof thread->state);
        sum += hash_bytes(hash, &thread->call, sizeof thread->call);
    }
    return sum | 1;
}

static const struct entry *find_entry(const struct process_snapshot *snapshot, pid_t tid)
{
    for (size_t i = 0; i < snapshot->count; i++) {
        if (snapshot->entries[i].thread.tid == tid)
            return &snapshot->entries[i];
    }
    return NULL;
}

static bool waits_for_itself(const struct process_snapshot *snapshot, const struct entry *entry)
{
    const struct entry *next = entry;
    for (size_t steps = 0; next && steps < WAITS_LISTED; steps++) {
        next = find_entry(snapshot, next->lock_holder);
        if (next == entry)
            return true;
    }
    return false;
}

/* Lists the threads that wait as `first` does, those of one name together. */
static void put_names(struct output *output, struct process_snapshot *snapshot, size_t first)
{
    char line[LINE_SIZE] = "  ";
    size_t names = 0, unnamed = 0;
    for (size_t i = first; i < snapshot->count; i++) {
        const struct entry *entry = &snapshot->entries[i];
        if (entry->is_listed || entry->wait != snapshot->entries[first].wait)
            continue;
        size_t count = 0;
        int64_t cpu_ms = 0;
        for (struct entry *other = &snapshot->entries[i];
             other < snapshot->entries + snapshot->count; other++) {
            if (other->wait == entry->wait && !strcmp(other->thread.name, entry->thread.name)) {
                other->is_listed = true;
                cpu_ms = add_known(cpu_ms, other->thread.cpu_ms);
                count++;
            }
        }
        const char *comma = names++ ? ", " : "";
        if (names > NAMES_LISTED)
            unnamed += count;
        else if (count == 1)
            text_append(line, sizeof line, "%s%s (thread %d, CPU %s)", comma, entry->thread.name,
                        entry->thread.tid, format_duration(cpu_ms).text);
        else
            text_append(line, sizeof line, "%s%s (%zu threads, CPU %s)", comma, entry->thread.name,
                        count, format_duration(cpu_ms).text);
    }
    if (unnamed)
        text_append(line, sizeof line, " and %zu more", unnamed);
    put_line(output, line);
}

static void put_wait(struct output *output, struct process_snapshot *snapshot, size_t first)
{
    const struct entry *entry = &snapshot->entries[first];
    char line[LINE_SIZE] = "    ";
    put_names(output, snapshot, first);
    thread_describe(&entry->thread, line + strlen(line), sizeof line - strlen(line));
    put_line(output, line);
    const struct entry *holder = find_entry(snapshot, entry->lock_holder);
    if (holder) {
        TEXT_FORMAT(line, "    the lock is held by %s (thread %d)%s", holder->thread.name,
                    holder->thread.tid, waits_for_itself(snapshot, holder) ? ": a deadlock" : "");
        put_line(output, line);
    }
}

static void put_threads(struct output *output, struct process_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count && !snapshot->is_blocked; i++) {
        struct entry *entry = &snapshot->entries[i];
        entry->lock_holder = thread_find_lock_holder(snapshot->proc_fd, &entry->thread);
    }
    /* Threads that wait for a held lock or in the kernel say the most, so they come first. */
    size_t waits = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < snapshot->count && waits < WAITS_LISTED; i++) {
            const struct entry *entry = &snapshot->entries[i];
            if (!entry->is_listed && (pass || entry->lock_holder || entry->thread.state == 'D')) {
                put_wait(output, snapshot, i);
                waits++;
            }
        }
    }
    /* In a large thread pool, each thread waits at its own address. List the rest by name only. */
    size_t first_left = snapshot->count;
    for (size_t i = snapshot->count; i-- > 0;) {
        snapshot->entries[i].wait = snapshot->entries[i].is_listed;
        first_left = snapshot->entries[i].is_listed ? first_left : i;
    }
    if (first_left < snapshot->count) {
        put_names(output, snapshot, first_left);
        put_line(output, "    in other waits, which are left out");
    }
}

/* Names the processes with the signature of member `first`, clears it, and returns their count. */
static size_t put_heading(struct output *output, const struct process_table *table,
                          uint64_t *signatures, size_t first)
{
    const struct process *process = &table->members[first].process;
    const uint64_t wanted = signatures[first];
    char pids[PIDS_LISTED * 16] = "";
    size_t count = 0;
    int64_t ticks = 0;
    for (size_t i = first; i < table->count; i++) {
        const struct process *other = &table->members[i].process;
        if (signatures[i] != wanted)
            continue;
        signatures[i] = 0;
        ticks = add_known(ticks, other->user_ticks + other->system_ticks);
        if (count++ < PIDS_LISTED)
            text_append(pids, sizeof pids, "%s%d", count > 1 ? ", " : "", other->pid);
    }
    char line[LINE_SIZE];
    struct label cpu = format_duration(process_ticks_to_ms(MIN(ticks, INT64_MAX / SECOND_MS)));
    if (count == 1)
        TEXT_FORMAT(line, "%s: process %s, child of %d, state %c, CPU %s", process->name, pids,
                    process->parent, process->state, cpu.text);
    else
        TEXT_FORMAT(line, "%s: %zu processes alike (%s%s), state %c, CPU %s in all; the first:",
                    process->name, count, pids, count > PIDS_LISTED ? ", ..." : "", process->state,
                    cpu.text);
    put_line(output, line);
    return count;
}

static void put_command_line(struct output *output, const struct process_snapshot *snapshot)
{
    char line[LINE_SIZE];
    if (!snapshot->command_line[0])
        return;
    TEXT_FORMAT(line, "  command: %s", snapshot->command_line);
    put_line(output, line);
}

/* A script goes by its own name, so one that only waits for a child is known by that. */
static enum process_role role_in_job(const struct process_table *table,
                                     const struct process *process)
{
    enum process_role role = process_role_of(process->name);
    struct thread thread;
    bool only_waits =
        role == PROCESS_PROGRAM && process->threads == 1 &&
        thread_read(table->options.proc_fd, process->pid, process->pid, &thread) == 0 &&
        thread_waits_for_child(&thread);
    return only_waits ? PROCESS_HELPER : role;
}

/* Returns how many processes did not fit. */
static size_t put_processes(struct output *output, const struct process_table *table,
                            bool with_command_lines, uint64_t *signatures)
{
    struct process_snapshot snapshot = {0};
    size_t left = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct member *member = &table->members[i];
        if (!process_table_is_counted(table, member))
            continue;
        read_snapshot(table, &member->process, with_command_lines, &snapshot);
        signatures[i] = signature(&member->process, &snapshot);
        left++;
    }
    if (left == 0)
        put_line(output, "None of the job's processes is visible.");
    /* The user's programs come first, so that they are read first and are not what is cut off. */
    for (enum process_role role = PROCESS_PROGRAM; role < PROCESS_ROLE_COUNT; role++) {
        for (size_t i = 0; i < table->count && !output->is_full; i++) {
            if (!signatures[i] || role_in_job(table, &table->members[i].process) > role)
                continue;
            size_t count = put_heading(output, table, signatures, i);
            read_snapshot(table, &table->members[i].process, with_command_lines, &snapshot);
            put_command_line(output, &snapshot);
            put_threads(output, &snapshot);
            left -= output->is_full ? 0 : count;
        }
    }
    free(snapshot.entries);
    return left;
}

size_t snapshot_write(const struct process_table *table, bool with_command_lines, char *text,
                      size_t size)
{
    if (size == 0)
        return 0;
    struct output output = {.text = text, .room = size > CLOSING_ROOM ? size - CLOSING_ROOM : 0};
    AUTO_FREE uint64_t *signatures = calloc(table->count + 1, sizeof *signatures);
    size_t left =
        signatures ? put_processes(&output, table, with_command_lines, signatures) : table->count;
    text[output.length] = '\0';
    if (left)
        text_append(text, size, "Left out for lack of room, in whole or in part: %zu %s.\n", left,
                    left == 1 ? "process" : "processes");
    return strlen(text);
}
