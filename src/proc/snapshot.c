/* Writes the snapshot of a job: a paragraph for each kind of process, a line for each wait. */
#include "proc/snapshot.h"

#include "base/array.h"
#include "proc/files.h"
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

struct page {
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
struct portrait {
    int proc_fd;
    pid_t pid;
    struct entry *entries;
    size_t count, capacity;
    bool is_blocked; /* a thread is in state D, and may hold the memory lock */
    char command_line[COMMAND_LINE_MAX + 1];
};

/* Names and command lines may hold anything, and must not forge lines. */
static void put_line(struct page *page, const char *line)
{
    char printable[2 * LINE_SIZE];
    size_t length = strlen(text_printable(printable, sizeof printable, line));
    page->is_full |= page->length + length + 1 > page->room;
    if (page->is_full)
        return;
    memcpy(page->text + page->length, printable, length);
    page->length += length;
    page->text[page->length++] = '\n';
}

static int add_thread(void *context, pid_t tid)
{
    struct portrait *portrait = context;
    struct entry entry = {0};
    if (thread_read(portrait->proc_fd, portrait->pid, tid, &entry.thread) < 0)
        return 0;
    if (portrait->count == THREADS_MAX ||
        ARRAY_RESERVE(portrait->entries, portrait->capacity, portrait->count + 1) < 0)
        return -ENOMEM;
    char words[LINE_SIZE];
    thread_describe(&entry.thread, words, sizeof words);
    entry.wait = hash_bytes(HASH_START, words, strlen(words));
    portrait->is_blocked |= entry.thread.state == 'D';
    portrait->entries[portrait->count++] = entry;
    return 0;
}

static void read_command_line(struct portrait *portrait)
{
    AUTO_CLOSE int fd = proc_file_open(portrait->proc_fd, portrait->pid, "cmdline");
    ssize_t length = fd < 0 ? 0 : read(fd, portrait->command_line, COMMAND_LINE_MAX);
    for (ssize_t i = 0; i < length - 1; i++) {
        if (!portrait->command_line[i])
            portrait->command_line[i] = ' ';
    }
}

static void take_portrait(const struct roster *roster, const struct process *process,
                          bool with_command_line, struct portrait *portrait)
{
    *portrait = (struct portrait){
        .proc_fd = roster->options.proc_fd,
        .pid = process->pid,
        .entries = portrait->entries,
        .capacity = portrait->capacity,
    };
    bool is_whole = proc_each_thread(portrait->proc_fd, process->pid, add_thread, portrait) == 0;
    portrait->is_blocked |= process->state == 'D' || !is_whole;
    if (with_command_line && !portrait->is_blocked)
        read_command_line(portrait);
}

/* Equal for processes that differ only in ids, addresses and CPU time. */
static uint64_t likeness(const struct process *process, const struct portrait *portrait)
{
    uint64_t sum = hash_bytes(HASH_START, process->name, strlen(process->name));
    sum = hash_bytes(sum, portrait->command_line, strlen(portrait->command_line));
    sum = hash_bytes(sum, &process->state, sizeof process->state);
    for (size_t i = 0; i < portrait->count; i++) {
        const struct thread *thread = &portrait->entries[i].thread;
        uint64_t hash = hash_bytes(HASH_START, thread->name, strlen(thread->name));
        hash = hash_bytes(hash, thread->wait_channel, strlen(thread->wait_channel));
        hash = hash_bytes(hash, &thread->state, sizeof thread->state);
        sum += hash_bytes(hash, &thread->call, sizeof thread->call);
    }
    return sum | 1;
}

static const struct entry *find_entry(const struct portrait *portrait, pid_t tid)
{
    for (size_t i = 0; i < portrait->count; i++) {
        if (portrait->entries[i].thread.tid == tid)
            return &portrait->entries[i];
    }
    return NULL;
}

static bool waits_for_itself(const struct portrait *portrait, const struct entry *entry)
{
    const struct entry *next = entry;
    for (size_t steps = 0; next && steps < WAITS_LISTED; steps++) {
        next = find_entry(portrait, next->lock_holder);
        if (next == entry)
            return true;
    }
    return false;
}

/* Lists the threads that wait as `first` does, those of one name together. */
static void put_names(struct page *page, struct portrait *portrait, size_t first)
{
    char line[LINE_SIZE] = "  ";
    size_t names = 0, unnamed = 0;
    for (size_t i = first; i < portrait->count; i++) {
        const struct entry *entry = &portrait->entries[i];
        if (entry->is_listed || entry->wait != portrait->entries[first].wait)
            continue;
        size_t count = 0;
        int64_t cpu_ms = 0;
        for (struct entry *other = &portrait->entries[i];
             other < portrait->entries + portrait->count; other++) {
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
    put_line(page, line);
}

static void put_wait(struct page *page, struct portrait *portrait, size_t first)
{
    const struct entry *entry = &portrait->entries[first];
    char line[LINE_SIZE] = "    ";
    put_names(page, portrait, first);
    thread_describe(&entry->thread, line + strlen(line), sizeof line - strlen(line));
    put_line(page, line);
    const struct entry *holder = find_entry(portrait, entry->lock_holder);
    if (holder) {
        TEXT_FORMAT(line, "    the lock is held by %s (thread %d)%s", holder->thread.name,
                    holder->thread.tid, waits_for_itself(portrait, holder) ? ": a deadlock" : "");
        put_line(page, line);
    }
}

static void put_threads(struct page *page, struct portrait *portrait)
{
    for (size_t i = 0; i < portrait->count && !portrait->is_blocked; i++) {
        struct entry *entry = &portrait->entries[i];
        entry->lock_holder = thread_find_lock_holder(portrait->proc_fd, &entry->thread);
    }
    /* Threads that wait for a held lock or in the kernel say the most, so they come first. */
    size_t waits = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < portrait->count && waits < WAITS_LISTED; i++) {
            const struct entry *entry = &portrait->entries[i];
            if (!entry->is_listed && (pass || entry->lock_holder || entry->thread.state == 'D')) {
                put_wait(page, portrait, i);
                waits++;
            }
        }
    }
    /* A large pool has as many addresses as threads. Its names are still worth having. */
    size_t first_left = portrait->count;
    for (size_t i = portrait->count; i-- > 0;) {
        portrait->entries[i].wait = portrait->entries[i].is_listed;
        first_left = portrait->entries[i].is_listed ? first_left : i;
    }
    if (first_left < portrait->count) {
        put_names(page, portrait, first_left);
        put_line(page, "    in other waits, which are left out");
    }
}

/* Names the processes that are like member `first`, and clears their likeness. Returns how many. */
static size_t put_heading(struct page *page, const struct roster *roster, uint64_t *likenesses,
                          size_t first)
{
    const struct process *process = &roster->members[first].process;
    const uint64_t wanted = likenesses[first];
    char pids[PIDS_LISTED * 16] = "";
    size_t count = 0;
    int64_t ticks = 0;
    for (size_t i = first; i < roster->count; i++) {
        const struct process *other = &roster->members[i].process;
        if (likenesses[i] != wanted)
            continue;
        likenesses[i] = 0;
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
    put_line(page, line);
    return count;
}

/* Returns how many processes did not fit. */
static size_t put_processes(struct page *page, const struct roster *roster, bool with_command_lines,
                            uint64_t *likenesses)
{
    struct portrait portrait = {0};
    size_t left = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        if (!roster_counts(roster, member))
            continue;
        take_portrait(roster, &member->process, with_command_lines, &portrait);
        likenesses[i] = likeness(&member->process, &portrait);
        left++;
    }
    if (left == 0)
        put_line(page, "None of the job's processes is visible.");
    for (size_t i = 0; i < roster->count && !page->is_full; i++) {
        if (!likenesses[i])
            continue;
        size_t count = put_heading(page, roster, likenesses, i);
        take_portrait(roster, &roster->members[i].process, with_command_lines, &portrait);
        if (portrait.command_line[0]) {
            char line[LINE_SIZE];
            TEXT_FORMAT(line, "  command: %s", portrait.command_line);
            put_line(page, line);
        }
        put_threads(page, &portrait);
        left -= page->is_full ? 0 : count;
    }
    free(portrait.entries);
    return left;
}

size_t snapshot_write(const struct roster *roster, bool with_command_lines, char *text, size_t size)
{
    if (size == 0)
        return 0;
    struct page page = {.text = text, .room = size > CLOSING_ROOM ? size - CLOSING_ROOM : 0};
    AUTO_FREE uint64_t *likenesses = calloc(roster->count + 1, sizeof *likenesses);
    size_t left =
        likenesses ? put_processes(&page, roster, with_command_lines, likenesses) : roster->count;
    text[page.length] = '\0';
    if (left)
        text_append(text, size, "Left out for lack of room, in whole or in part: %zu %s.\n", left,
                    left == 1 ? "process" : "processes");
    return strlen(text);
}
