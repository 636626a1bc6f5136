/* Follows one cohort of like processes for each program, and keeps the widest spreads. */
#include "monitor/siblings.h"

#include <string.h>
#include <unistd.h>

#include "proc/files.h"
#include "proc/runnable.h"

enum {
    TOGETHER_MS = 2000,
    COMMANDS_COMPARED = 4,
    ARGUMENTS_COMPARED = 32,
    LONGEST_CHECK_GAP_MS = 60000,
};

static uint64_t hash_of(const char *name)
{
    return hash_bytes(HASH_START, name, strlen(name));
}

static void tally_add(struct tally *tally, int64_t value)
{
    tally->least = tally->count++ ? MIN(tally->least, value) : value;
    tally->most = MAX(tally->most, value);
    tally->sum = add_known(tally->sum, value);
}

static void keep_wider(struct spread *kept, const struct spread *other)
{
    if (other->most - other->typical > kept->most - kept->typical)
        *kept = *other;
}

static bool is_wide(int64_t most, int64_t typical)
{
    return most > typical + typical / 10;
}

static bool is_late(const struct cohort *cohort, const struct member *member)
{
    return process_ticks_to_ms(llabs(member->process.start_ticks - cohort->start_ticks)) >
           TOGETHER_MS;
}

void siblings_note_end(struct siblings *siblings, const struct member *member, int64_t now_ms)
{
    if (!member->program || member->program > MAX_PROGRAMS)
        return;
    struct cohort *cohort = &siblings->cohorts[member->program - 1];
    if (!cohort->parent || member->process.parent != cohort->parent || is_late(cohort, member))
        return;
    int64_t cpu_ms = member->credited_us / 1000;
    int64_t seen_ms = siblings->current_at_ms - process_ticks_to_ms(member->process.start_ticks);
    int64_t cpus = MAX(cpu_ms / MAX(seen_ms, SECOND_MS), 1);
    tally_add(&cohort->ended_cpu_ms, cpu_ms);
    cohort->unseen_cpu_ms = MAX(cohort->unseen_cpu_ms, (now_ms - siblings->current_at_ms) * cpus);
}

/* Hashes of what a process was told to do. */
struct task {
    size_t words;
    uint64_t first_argument;
    uint64_t rest; /* without digits, since like processes are often numbered */
};

static int hash_word(void *context, struct span word)
{
    struct task *task = context;
    if (task->words == 1)
        task->first_argument = hash_bytes(HASH_START, word.start, word.length);
    for (size_t i = 0; task->words > 1 && i < word.length; i++) {
        if (word.start[i] < '0' || word.start[i] > '9')
            task->rest = hash_bytes(task->rest, &word.start[i], 1);
    }
    return ++task->words > ARGUMENTS_COMPARED;
}

/* A fork has its parent's command line. A pool's share one stdin, and a pipeline's do not. */
static bool read_task_of_fork(int proc_fd, pid_t pid, struct task *task)
{
    char link[32], input[64];
    stpcpy(link + text_put_digits(link, (uint64_t)pid), "/fd/0");
    ssize_t length = readlinkat(proc_fd, link, input, sizeof input);
    if (length > 0)
        task->first_argument = hash_bytes(HASH_START, input, (size_t)length);
    return length > 0;
}

static bool read_task(int proc_fd, const struct process *process, struct task *task)
{
    *task = (struct task){.rest = HASH_START};
    if (process->has_not_executed)
        return read_task_of_fork(proc_fd, process->pid, task);
    /* In state D it may hold its memory lock, which this read would wait for. */
    return process->state != 'D' &&
           proc_file_each_part(proc_fd, process->pid, "cmdline", '\0', hash_word, task) >= 0 &&
           task->words;
}

/* Tells a pool of workers from the stages of `tool.py view | tool.py sort`. */
static bool have_one_task(const struct process_table *table, uint8_t program, pid_t parent)
{
    struct task tasks[COMMANDS_COMPARED];
    size_t count = 0;
    for (size_t i = 0; i < table->count && count < COMMANDS_COMPARED; i++) {
        const struct member *member = &table->members[i];
        if (member->program == program && member->process.parent == parent)
            count += read_task(table->options.proc_fd, &member->process, &tasks[count]);
    }
    for (size_t i = 1; i < count; i++) {
        /* Python starts a helper ahead of the workers that it spawns. */
        bool may_differ = i == 1 && count > 2;
        if (tasks[i].first_argument != tasks[i - 1].first_argument ||
            (tasks[i].rest != tasks[i - 1].rest && !may_differ))
            return false;
    }
    return true;
}

/* With the parent that most of the program's processes have, by a majority vote. */
static void begin_cohort(struct cohort *cohort, const struct process_table *table, uint8_t program)
{
    const struct process *leader = NULL;
    size_t votes = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct member *member = &table->members[i];
        if (member->program != program || !process_table_is_counted(table, member))
            continue;
        if (!votes)
            leader = &member->process;
        votes = member->process.parent == leader->parent ? votes + 1 : votes - 1;
    }
    if (votes)
        *cohort = (struct cohort){leader->parent, .start_ticks = leader->start_ticks};
}

struct roll_call {
    struct tally cpu_ms; /* the ended ones' too */
    struct tally bytes;  /* without the first, which may be a master that holds all the data */
    const struct member *busiest, *slowest, *smallest;
    size_t alive;
    bool has_latecomer;
};

static struct roll_call call_roll(const struct cohort *cohort, const struct process_table *table,
                                  uint8_t program)
{
    struct roll_call roll = {cohort->ended_cpu_ms};
    bool is_first = true;
    for (size_t i = 0; i < table->count; i++) {
        const struct member *member = &table->members[i];
        if (member->program != program || member->process.parent != cohort->parent)
            continue;
        roll.has_latecomer |= is_late(cohort, member);
        if (is_late(cohort, member))
            continue;
        tally_add(&roll.cpu_ms, member->credited_us / 1000);
        if (!process_table_is_counted(table, member))
            continue;
        roll.alive++;
        if (!roll.busiest || member->credited_us > roll.busiest->credited_us)
            roll.busiest = member;
        if (member->is_busy && (!roll.slowest || member->credited_us < roll.slowest->credited_us))
            roll.slowest = member;
        if (!is_first && (!roll.smallest || member->footprint.bytes < roll.bytes.least))
            roll.smallest = member;
        if (!is_first)
            tally_add(&roll.bytes, member->footprint.bytes);
        is_first = false;
    }
    return roll;
}

/* The others' mean without the least busy, which may be a master. UNKNOWN if none is left. */
static int64_t typical_cpu_ms(const struct tally *cpu_ms)
{
    if (cpu_ms->count > 2)
        return (cpu_ms->sum - cpu_ms->most - cpu_ms->least) / (cpu_ms->count - 2);
    return cpu_ms->count == 2 && cpu_ms->least >= cpu_ms->most / 20 ? cpu_ms->least : UNKNOWN;
}

/* With the time that it waited for a CPU. */
static double wanted_cpu_us(int proc_fd, const struct member *member)
{
    double share = thread_read_wait_share(proc_fd, member->process.pid);
    return (double)member->credited_us / (share < 1 ? 1 - share : 1);
}

static int64_t peak_bytes_of(int proc_fd, const struct member *member)
{
    int64_t peak_bytes, file_bytes;
    const struct proc_field fields[] = {{"VmHWM", &peak_bytes}, {"RssFile", &file_bytes}};
    int result =
        proc_fields_read(proc_fd, member->process.pid, "status", fields, ARRAY_LENGTH(fields));
    return result == 0 && is_known(peak_bytes) ? peak_bytes - MAX(file_bytes, 0) : UNKNOWN;
}

static void compare_work(struct cohort *cohort, const struct roll_call *roll, int proc_fd,
                         bool may_read)
{
    int64_t most_ms = roll->cpu_ms.most;
    int64_t typical_ms = typical_cpu_ms(&roll->cpu_ms);
    bool differs = is_known(typical_ms) && is_wide(most_ms, typical_ms) &&
                   cohort->unseen_cpu_ms <= (most_ms - typical_ms) / 3;
    if (differs && may_read && roll->slowest &&
        is_wide(roll->busiest->credited_us, roll->slowest->credited_us) &&
        wanted_cpu_us(proc_fd, roll->slowest) >= 0.75 * wanted_cpu_us(proc_fd, roll->busiest) &&
        !cohort->ended_cpu_ms.count)
        cohort->held_up_at_ms = most_ms;
    /* Getting less of a busy machine is no imbalance, unless the gap goes on growing without it. */
    differs &= most_ms > 2 * cohort->held_up_at_ms;
    cohort->work.most = differs ? most_ms : 0;
    cohort->work.typical = differs ? typical_ms : 0;
}

static void compare_memory(struct cohort *cohort, const struct roll_call *roll, int proc_fd,
                           bool may_read)
{
    const struct tally *bytes = &roll->bytes;
    if (bytes->count < 2 || !roll->smallest || (int64_t)roll->alive < roll->cpu_ms.count)
        return;
    int64_t typical_bytes = (bytes->sum - bytes->most) / (bytes->count - 1);
    if (is_wide(bytes->most, typical_bytes) && bytes->most - typical_bytes >= 16 * MIB) {
        /* Workers may take turns at holding much, which only their own peaks show. */
        int64_t peak_bytes = may_read ? peak_bytes_of(proc_fd, roll->smallest) : UNKNOWN;
        if (!is_known(peak_bytes))
            return;
        cohort->memory.most = bytes->most;
        cohort->memory.typical = MIN(MAX(typical_bytes, peak_bytes), bytes->most);
    } else if (bytes->most >= cohort->memory.most / 2) {
        cohort->memory.most = cohort->memory.typical = 0;
    }
}

static void keep_spreads(struct spread *work, struct spread *memory, const struct cohort *cohort)
{
    if (!cohort->is_unlike) {
        keep_wider(work, &cohort->work);
        keep_wider(memory, &cohort->memory);
    }
}

void siblings_compare(struct siblings *siblings, const struct programs *programs,
                      const struct process_table *table, int64_t now_ms, int64_t age_ms)
{
    bool may_read = now_ms >= siblings->check_due_ms;
    if (may_read)
        siblings->check_due_ms = now_ms + MIN(age_ms / 5, LONGEST_CHECK_GAP_MS);
    for (size_t i = 0; i < programs->count; i++) {
        struct cohort *cohort = &siblings->cohorts[i];
        uint8_t program = (uint8_t)(i + 1);
        bool is_new = !cohort->parent && programs->items[i].processes >= 2;
        if (is_new) {
            begin_cohort(cohort, table, program);
            cohort->work.name_hash = cohort->memory.name_hash = hash_of(programs->items[i].name);
        }
        if (!cohort->parent)
            continue;
        struct roll_call roll = call_roll(cohort, table, program);
        if (is_new && roll.alive >= 2)
            cohort->is_unlike = !have_one_task(table, program, cohort->parent);
        /* Where a new one takes over from one that has ended, they need not be equal. */
        cohort->is_unlike |= (roll.has_latecomer && roll.alive) ||
                             cohort->work.name_hash != hash_of(programs->items[i].name);
        if (!cohort->is_unlike) {
            compare_work(cohort, &roll, table->options.proc_fd, may_read);
            compare_memory(cohort, &roll, table->options.proc_fd, may_read);
        }
        if (roll.alive < (is_new ? 2U : 1U)) {
            keep_spreads(&siblings->work, &siblings->memory, cohort);
            *cohort = (struct cohort){0};
        }
    }
}

void siblings_describe(const struct siblings *siblings, const struct programs *programs,
                       struct part *part)
{
    struct spread work = siblings->work, memory = siblings->memory;
    for (size_t i = 0; i < programs->count; i++)
        keep_spreads(&work, &memory, &siblings->cohorts[i]);
    if (work.most && work.name_hash == hash_of(part->name)) {
        part->busiest_cpu_ms.integer = work.most;
        part->typical_cpu_ms.integer = work.typical;
    }
    if (memory.most && memory.name_hash == hash_of(part->name)) {
        part->largest_rss_bytes.integer = memory.most;
        part->typical_rss_bytes.integer = memory.typical;
    }
}
