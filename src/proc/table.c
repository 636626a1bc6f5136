/* Keeps a job's processes up to date, and counts each one's use exactly once. */
#include "proc/table.h"

#include <time.h>

#include "base/array.h"
#include "base/clock.h"
#include "proc/unseen.h"

enum {
    /* A process that does not run can still lose pages to swap, so it is read now and then. */
    SCANS_BETWEEN_IDLE_READS = 32,
    /* Fewer than a shell's fork takes, let alone an exec. */
    EXIT_FAULTS_MAX = 24,
    /* malloc() uses mmap at this size, so unused pages cost nothing and growth leaves no holes. */
    FIRST_CAPACITY = 256 * KIB / sizeof(struct member),
};

static size_t position_of(const struct process_table *table, pid_t pid)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->members[middle].process.pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct member *process_table_find(const struct process_table *table, pid_t pid)
{
    size_t at = position_of(table, pid);
    return at < table->count && table->members[at].process.pid == pid ? &table->members[at] : NULL;
}

struct member *process_table_parent(const struct process_table *table,
                                    const struct process *process)
{
    struct member *parent = process_table_find(table, process->parent);
    return parent && parent->process.start_ticks <= process->start_ticks ? parent : NULL;
}

static bool is_root(const struct process_table *table, const struct member *member)
{
    return member->process.pid == table->options.root;
}

static bool is_wrapper(const struct process_table *table, const struct member *member)
{
    return table->options.root_is_wrapper && is_root(table, member);
}

bool process_table_is_counted(const struct process_table *table, const struct member *member)
{
    return !member->belongs_to_monitor && !is_wrapper(table, member) &&
           !process_has_exited(&member->process);
}

/* The part of a counter to which the kernel adds reaped children. */
static int64_t children_use(const struct member *member, enum process_counter counter)
{
    const int64_t values[COUNTER_COUNT] = {
        [COUNTER_USER_TICKS] = member->process.children_user_ticks,
        [COUNTER_SYSTEM_TICKS] = member->process.children_system_ticks,
        [COUNTER_MAJOR_FAULTS] = member->process.children_major_faults,
        [COUNTER_DEVICE_READ_BYTES] = member->io.device_read_bytes,
        [COUNTER_DEVICE_WRITTEN_BYTES] = member->io.device_written_bytes,
    };
    return member->belongs_to_monitor ? 0 : values[counter];
}

static int64_t total_use(const struct process_table *table, const struct member *member,
                         enum process_counter counter)
{
    const int64_t own[COUNTER_COUNT] = {
        [COUNTER_USER_TICKS] = member->process.user_ticks,
        [COUNTER_SYSTEM_TICKS] = member->process.system_ticks,
        [COUNTER_MAJOR_FAULTS] = member->process.major_faults,
    };
    bool own_counts = !member->belongs_to_monitor && !is_wrapper(table, member);
    return children_use(member, counter) + (own_counts ? own[counter] : 0);
}

/* /proc/PID/io is unreadable for another user or a zombie. The last reading then stays. */
static void read_io(struct process_table *table, struct member *member)
{
    const struct process *process = &member->process;
    struct io_counters now;
    if (!table->wants_io || member->belongs_to_monitor || member->io_is_current ||
        io_counters_read(table->options.proc_fd, process->pid, is_wrapper(table, member), &now) < 0)
        return;
    int64_t startup_faults = (uint32_t)process->children_minor_faults - member->faults_at_io;
    /* A process first seen between fork and exec has yet to load its program. */
    if (member->io.read_bytes == 0)
        startup_faults += process->minor_faults;
    table->progress_bytes =
        add_known(table->progress_bytes, io_progress_bytes(&member->io, &now, startup_faults));
    member->io = now;
    member->io_is_current = true;
    member->faults_at_io = (uint32_t)process->children_minor_faults;
}

static void update(struct process_table *table, struct member *member, const struct process *now)
{
    const struct member before = *member;
    bool has_faulted = now->minor_faults != before.process.minor_faults ||
                       now->major_faults != before.process.major_faults;
    member->footprint_is_stale |=
        has_faulted || now->resident_pages != before.process.resident_pages;
    member->is_paging = has_faulted && before.process.state == 'D';
    member->has_footprint &= now->has_not_executed == before.process.has_not_executed;
    member->is_named &= now->has_not_executed == before.process.has_not_executed &&
                        strcmp(now->name, before.process.name) == 0;
    if (!member->belongs_to_monitor)
        table->reaped_faults += now->children_minor_faults - before.process.children_minor_faults;
    member->is_new = false;
    member->process = *now;
    member->process.pid = before.process.pid;
    read_io(table, member);
    for (enum process_counter counter = 0; counter < COUNTER_COUNT; counter++) {
        int64_t growth = children_use(member, counter) - children_use(&before, counter);
        struct counter_sum *sum = &table->sums[counter];
        sum->reaped_growth = add_known(sum->reaped_growth, MAX(growth, 0));
    }
}

int64_t process_table_cpu_clock_ns(const struct process_table *table, pid_t pid)
{
    /* MAKE_PROCESS_CPUCLOCK() of Linux. clock_getcpuclockid() would add a system call. */
    clockid_t clock = (clockid_t)(~(unsigned)pid << 3 | 2);
    struct timespec time;
    if (!table->is_own_namespace || pid <= 0 || clock_gettime(clock, &time) != 0)
        return 0;
    return (int64_t)time.tv_sec * 1000 * 1000 * 1000 + time.tv_nsec;
}

/* Reading a CPU clock costs a tenth of reading stat, which changes only if the process runs. */
static bool has_not_run(const struct process_table *table, const struct member *member,
                        const struct member *parent, int64_t cpu_clock_ns)
{
    bool is_orphaned = parent && (parent->is_gone || process_has_exited(&parent->process));
    bool is_due =
        (table->scan_count + (unsigned)member->process.pid) % SCANS_BETWEEN_IDLE_READS == 0;
    return cpu_clock_ns && cpu_clock_ns == member->cpu_clock_ns && member->process.state == 'S' &&
           !is_orphaned && !is_due;
}

/* Reads the parent first. Otherwise a child reaped between the two reads would count twice. */
static int refresh_member(struct process_table *table, struct member *member, struct error *error)
{
    if (member->is_read)
        return 0;
    member->is_read = true;
    struct member *parent = process_table_parent(table, &member->process);
    int result = parent ? refresh_member(table, parent, error) : 0;
    if (result < 0)
        return result;

    struct process now = member->process;
    int64_t cpu_clock_ns = process_table_cpu_clock_ns(table, member->process.pid);
    if (!has_not_run(table, member, parent, cpu_clock_ns)) {
        result = process_read(table->options.proc_fd, member->process.pid, &now);
        member->cpu_clock_ns = result == 0 ? cpu_clock_ns : 0;
        member->io_is_current = false;
        member->has_run_since_footprint = true;
        /* Writing again to a page that was freed lazily takes no page fault. */
        member->footprint_is_stale |= member->footprint.lazy_free_kib > 0;
    }
    if (result < 0 && !member->belongs_to_monitor)
        unseen_note_if_hidden(table, member->process.pid);
    /* In state X, its counters are being added to its parent's. */
    if (result == -ESRCH ||
        (result == 0 && (now.start_ticks != member->process.start_ticks || now.state == 'X')))
        member->is_gone = true;
    else if (result == 0)
        update(table, member, &now);
    else if (result != -EACCES && result != -EPERM) /* hidepid hides a setuid program */
        return error_system(error, result, "cannot read /proc/%d/stat", member->process.pid);
    return 0;
}

static bool may_be_reaped_by_member(const struct process_table *table, const struct member *member)
{
    const struct member *parent = process_table_parent(table, &member->process);
    if (parent && !parent->is_gone)
        return !parent->process.ignores_children;
    for (size_t steps = 0; parent && parent->is_gone && steps < table->count; steps++)
        parent = process_table_parent(table, &parent->process);
    return parent != NULL;
}

/* Any process faults as it starts. So if the reaped faults are all known, none ran unseen. */
static int64_t ticks_of_ended(const struct process_table *table)
{
    int64_t unknown_faults = table->reaped_faults;
    int64_t ticks = table->sums[COUNTER_USER_TICKS].reaped_growth +
                    table->sums[COUNTER_SYSTEM_TICKS].reaped_growth;
    for (size_t i = 0; i < table->count; i++) {
        const struct process *process = &table->members[i].process;
        if (!table->members[i].is_gone)
            continue;
        unknown_faults -= process->minor_faults + process->children_minor_faults;
        ticks -= process->children_user_ticks + process->children_system_ticks;
    }
    return unknown_faults >= 0 && unknown_faults <= EXIT_FAULTS_MAX ? ticks : UNKNOWN;
}

static void drop_ended(struct process_table *table)
{
    table->ended_ticks = ticks_of_ended(table);
    for (size_t i = 0; i < table->count; i++) {
        const struct member *member = &table->members[i];
        if (!member->is_gone)
            continue;
        bool is_pending = may_be_reaped_by_member(table, member);
        for (enum process_counter counter = 0; counter < COUNTER_COUNT; counter++) {
            struct counter_sum *sum = &table->sums[counter];
            int64_t *entry = is_pending ? &sum->newly_pending : &sum->unclaimed;
            *entry = add_known(*entry, total_use(table, member, counter));
        }
        unseen_note_end(table, member);
        if (table->on_end)
            table->on_end(table->on_end_context, table, member);
        table->has_lost_members = true;
    }
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (!table->members[i].is_gone)
            table->members[count++] = table->members[i];
    }
    table->count = count;
}

int process_table_begin_scan(struct process_table *table, bool with_io, struct error *error)
{
    int64_t now_ms = clock_uptime_ms();
    table->since_scan_ms = now_ms - table->scanned_at_ms;
    table->scanned_at_ms = now_ms;
    table->wants_io = with_io;
    table->scan_count++;
    table->reaped_faults = 0;
    for (size_t i = 0; i < table->count; i++)
        table->members[i].is_read = false;
    for (size_t i = 0; i < table->count; i++) {
        int result = refresh_member(table, &table->members[i], error);
        if (result < 0)
            return result;
    }
    drop_ended(table);
    return 0;
}

int process_table_add(struct process_table *table, const struct process *process)
{
    if (process_table_find(table, process->pid))
        return 0;
    if (ARRAY_RESERVE(table->members, table->capacity, MAX(table->count + 1, FIRST_CAPACITY)) < 0)
        return -ENOMEM;
    /* A fork makes the parent's private pages shared. */
    struct member *parent = process_table_parent(table, process);
    if (parent)
        parent->footprint_is_stale = true;

    size_t at = position_of(table, process->pid);
    memmove(&table->members[at + 1], &table->members[at],
            (table->count++ - at) * sizeof *table->members);
    table->members[at] = (struct member){
        .process = *process,
        .footprint = NO_FOOTPRINT,
        .footprint_is_stale = true,
        .is_new = true,
    };
    return 0;
}

static bool leader_belongs_to_monitor(const struct process_table *table, pid_t pid)
{
    const struct member *leader = process_table_find(table, pid);
    return leader && leader->belongs_to_monitor;
}

static bool descends_from_monitor(const struct process_table *table, const struct member *member)
{
    const struct process *process = &member->process;
    if (strcmp(process->name, MONITOR_PROCESS_NAME) == 0)
        return true;
    if (is_root(table, member))
        return false;
    const struct member *parent = process_table_parent(table, process);
    if (parent && !is_wrapper(table, parent))
        return parent->belongs_to_monitor;
    return leader_belongs_to_monitor(table, process->session) ||
           leader_belongs_to_monitor(table, process->group);
}

static void mark_monitors(struct process_table *table)
{
    for (bool has_marked = true; has_marked;) {
        has_marked = false;
        for (size_t i = 0; i < table->count; i++) {
            struct member *member = &table->members[i];
            if (!member->belongs_to_monitor && descends_from_monitor(table, member))
                has_marked = member->belongs_to_monitor = true;
        }
    }
}

static void update_sum(struct process_table *table, enum process_counter counter)
{
    struct counter_sum *sum = &table->sums[counter];
    int64_t matched = MIN(sum->reaped_growth, sum->pending);
    sum->unclaimed = add_known(sum->unclaimed, sum->pending - matched);
    sum->pending = MAX(sum->newly_pending - (sum->reaped_growth - matched), 0);
    sum->newly_pending = sum->reaped_growth = 0;

    int64_t total = add_known(sum->unclaimed, sum->pending);
    for (size_t i = 0; i < table->count; i++)
        total = add_known(total, total_use(table, &table->members[i], counter));
    sum->total = MAX(sum->total, total);
}

void process_table_finish_scan(struct process_table *table)
{
    mark_monitors(table);
    for (size_t i = 0; i < table->count; i++) {
        if (!table->members[i].is_read)
            read_io(table, &table->members[i]);
    }
    enum process_counter end = table->wants_io ? COUNTER_COUNT : COUNTER_DEVICE_READ_BYTES;
    for (enum process_counter counter = 0; counter < end; counter++)
        update_sum(table, counter);
}
