/* Keeps a job's processes up to date, and counts each one's use exactly once. */
#include "proc/table.h"

#include <time.h>

#include "base/array.h"

enum {
    /* A process that does not run can still lose pages to swap, so it is read now and then. */
    ROUNDS_BETWEEN_IDLE_READS = 32,
    /* malloc maps this much apart: unused pages cost nothing, and growth leaves no holes. */
    FIRST_CAPACITY = 256 * KIB / sizeof(struct member),
};

static size_t position_of(const struct roster *roster, pid_t pid)
{
    size_t low = 0;
    for (size_t high = roster->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (roster->members[middle].process.pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct member *roster_find(const struct roster *roster, pid_t pid)
{
    size_t at = position_of(roster, pid);
    return at < roster->count && roster->members[at].process.pid == pid ? &roster->members[at]
                                                                        : NULL;
}

struct member *roster_parent(const struct roster *roster, const struct process *process)
{
    struct member *parent = roster_find(roster, process->parent);
    return parent && parent->process.start_ticks <= process->start_ticks ? parent : NULL;
}

static bool is_root(const struct roster *roster, const struct member *member)
{
    return member->process.pid == roster->options.root;
}

static bool is_wrapper(const struct roster *roster, const struct member *member)
{
    return roster->options.root_is_wrapper && is_root(roster, member);
}

bool roster_counts(const struct roster *roster, const struct member *member)
{
    return !member->is_monitoring && !is_wrapper(roster, member) &&
           !process_has_exited(&member->process);
}

/* The part of a tally into which reaped children go. */
static int64_t inherited_use(const struct member *member, enum tally tally)
{
    const int64_t values[TALLY_COUNT] = {
        [TALLY_USER_TICKS] = member->process.children_user_ticks,
        [TALLY_SYSTEM_TICKS] = member->process.children_system_ticks,
        [TALLY_MAJOR_FAULTS] = member->process.children_major_faults,
        [TALLY_DEVICE_READ_BYTES] = member->traffic.device_read_bytes,
        [TALLY_DEVICE_WRITTEN_BYTES] = member->traffic.device_written_bytes,
    };
    return member->is_monitoring ? 0 : values[tally];
}

static int64_t whole_use(const struct roster *roster, const struct member *member, enum tally tally)
{
    const int64_t own[TALLY_COUNT] = {
        [TALLY_USER_TICKS] = member->process.user_ticks,
        [TALLY_SYSTEM_TICKS] = member->process.system_ticks,
        [TALLY_MAJOR_FAULTS] = member->process.major_faults,
    };
    bool own_counts = !member->is_monitoring && !is_wrapper(roster, member);
    return inherited_use(member, tally) + (own_counts ? own[tally] : 0);
}

/* Only its owner may read the file, and nobody once it is a zombie. The last reading then stays. */
static void read_traffic(struct roster *roster, struct member *member)
{
    const struct process *process = &member->process;
    struct traffic now;
    if (!roster->wants_traffic || member->is_monitoring || member->traffic_is_current ||
        traffic_read(roster->options.proc_fd, process->pid, is_wrapper(roster, member), &now) < 0)
        return;
    int64_t startup_faults = process->children_minor_faults - member->faults_at_traffic;
    /* A process may be met between its fork and its exec, so its first reads can come late. */
    if (member->traffic.reads == 0)
        startup_faults += process->minor_faults;
    roster->progress_bytes = add_known(
        roster->progress_bytes, traffic_progress_bytes(&member->traffic, &now, startup_faults));
    member->traffic = now;
    member->traffic_is_current = true;
    member->faults_at_traffic = process->children_minor_faults;
}

static void update(struct roster *roster, struct member *member, const struct process *now)
{
    const struct member before = *member;
    bool has_faulted = now->minor_faults != before.process.minor_faults ||
                       now->major_faults != before.process.major_faults;
    member->footprint_is_stale |=
        has_faulted || now->resident_pages != before.process.resident_pages;
    member->waits_yet_moves = has_faulted && before.process.state == 'D';
    member->has_footprint &= now->has_not_executed == before.process.has_not_executed;
    member->process = *now;
    member->process.pid = before.process.pid;
    read_traffic(roster, member);
    for (enum tally tally = 0; tally < TALLY_COUNT; tally++) {
        int64_t growth = inherited_use(member, tally) - inherited_use(&before, tally);
        struct account *account = &roster->accounts[tally];
        account->taken_over = add_known(account->taken_over, MAX(growth, 0));
    }
}

static int64_t read_cpu_clock_ns(const struct roster *roster, pid_t pid)
{
    clockid_t clock;
    struct timespec time;
    if (!roster->is_own_namespace || clock_getcpuclockid(pid, &clock) != 0 ||
        clock_gettime(clock, &time) != 0)
        return 0;
    return (int64_t)time.tv_sec * 1000 * 1000 * 1000 + time.tv_nsec;
}

/* Asking its CPU clock costs a tenth of reading its stat file, which changes only if it runs. */
static bool has_stood_still(const struct roster *roster, const struct member *member,
                            const struct member *parent, int64_t cpu_clock_ns)
{
    bool is_orphaned = parent && (parent->is_gone || process_has_exited(&parent->process));
    bool is_due = (roster->round + (unsigned)member->process.pid) % ROUNDS_BETWEEN_IDLE_READS == 0;
    return cpu_clock_ns && cpu_clock_ns == member->cpu_clock_ns && member->process.state == 'S' &&
           !is_orphaned && !is_due;
}

/* Parents come first: a child that was read, and then reaped, would be in both readings. */
static int refresh_member(struct roster *roster, struct member *member, struct error *error)
{
    if (member->is_read)
        return 0;
    member->is_read = true;
    struct member *parent = roster_parent(roster, &member->process);
    int result = parent ? refresh_member(roster, parent, error) : 0;
    if (result < 0)
        return result;

    struct process now = member->process;
    int64_t cpu_clock_ns = read_cpu_clock_ns(roster, member->process.pid);
    if (!has_stood_still(roster, member, parent, cpu_clock_ns)) {
        result = process_read(roster->options.proc_fd, member->process.pid, &now);
        member->cpu_clock_ns = result == 0 ? cpu_clock_ns : 0;
        member->traffic_is_current = false;
    }
    /* In state X, the parent is taking its counters over. */
    if (result == -ESRCH ||
        (result == 0 && (now.start_ticks != member->process.start_ticks || now.state == 'X')))
        member->is_gone = true;
    else if (result == 0)
        update(roster, member, &now);
    else if (result != -EACCES && result != -EPERM) /* hidepid hides a setuid program */
        return error_system(error, result, "cannot read /proc/%d/stat", member->process.pid);
    return 0;
}

static bool may_pass_to_a_member(const struct roster *roster, const struct member *member)
{
    const struct member *parent = roster_parent(roster, &member->process);
    if (parent && !parent->is_gone)
        return !parent->process.ignores_children;
    for (size_t steps = 0; parent && parent->is_gone && steps < roster->count; steps++)
        parent = roster_parent(roster, &parent->process);
    return parent != NULL;
}

static void drop_the_gone(struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        if (!member->is_gone)
            continue;
        bool is_owed = may_pass_to_a_member(roster, member);
        for (enum tally tally = 0; tally < TALLY_COUNT; tally++) {
            struct account *account = &roster->accounts[tally];
            int64_t *entry = is_owed ? &account->newly_owed : &account->kept;
            *entry = add_known(*entry, whole_use(roster, member, tally));
        }
        roster->has_lost_members = true;
    }
    size_t count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        if (!roster->members[i].is_gone)
            roster->members[count++] = roster->members[i];
    }
    roster->count = count;
}

int roster_refresh(struct roster *roster, bool with_traffic, struct error *error)
{
    roster->wants_traffic = with_traffic;
    roster->round++;
    for (size_t i = 0; i < roster->count; i++)
        roster->members[i].is_read = false;
    for (size_t i = 0; i < roster->count; i++) {
        int result = refresh_member(roster, &roster->members[i], error);
        if (result < 0)
            return result;
    }
    drop_the_gone(roster);
    return 0;
}

int roster_add(struct roster *roster, const struct process *process)
{
    if (roster_find(roster, process->pid))
        return 0;
    if (ARRAY_RESERVE(roster->members, roster->capacity, MAX(roster->count + 1, FIRST_CAPACITY)) <
        0)
        return -ENOMEM;
    /* A fork makes the parent's private pages shared. */
    struct member *parent = roster_parent(roster, process);
    if (parent)
        parent->footprint_is_stale = true;

    size_t at = position_of(roster, process->pid);
    memmove(&roster->members[at + 1], &roster->members[at],
            (roster->count++ - at) * sizeof *roster->members);
    roster->members[at] = (struct member){
        .process = *process,
        .footprint.swap_bytes = UNKNOWN,
        .footprint_is_stale = true,
    };
    return 0;
}

static bool leader_is_monitoring(const struct roster *roster, pid_t pid)
{
    const struct member *leader = roster_find(roster, pid);
    return leader && leader->is_monitoring;
}

static bool serves_a_monitor(const struct roster *roster, const struct member *member)
{
    const struct process *process = &member->process;
    if (strcmp(process->name, MONITOR_PROCESS_NAME) == 0)
        return true;
    if (is_root(roster, member))
        return false;
    const struct member *parent = roster_parent(roster, process);
    if (parent && !is_wrapper(roster, parent))
        return parent->is_monitoring;
    return leader_is_monitoring(roster, process->session) ||
           leader_is_monitoring(roster, process->group);
}

static void mark_monitors(struct roster *roster)
{
    for (bool has_marked = true; has_marked;) {
        has_marked = false;
        for (size_t i = 0; i < roster->count; i++) {
            struct member *member = &roster->members[i];
            if (!member->is_monitoring && serves_a_monitor(roster, member))
                has_marked = member->is_monitoring = true;
        }
    }
}

static void settle_account(struct roster *roster, enum tally tally)
{
    struct account *account = &roster->accounts[tally];
    int64_t repaid = MIN(account->taken_over, account->owed);
    account->kept = add_known(account->kept, account->owed - repaid);
    account->owed = MAX(account->newly_owed - (account->taken_over - repaid), 0);
    account->newly_owed = account->taken_over = 0;

    int64_t total = add_known(account->kept, account->owed);
    for (size_t i = 0; i < roster->count; i++)
        total = add_known(total, whole_use(roster, &roster->members[i], tally));
    account->total = MAX(account->total, total);
}

void roster_settle(struct roster *roster)
{
    mark_monitors(roster);
    for (size_t i = 0; i < roster->count; i++) {
        if (!roster->members[i].is_read)
            read_traffic(roster, &roster->members[i]);
    }
    enum tally end = roster->wants_traffic ? TALLY_COUNT : TALLY_DEVICE_READ_BYTES;
    for (enum tally tally = 0; tally < end; tally++)
        settle_account(roster, tally);
}
