/* Sorts a job's processes into programs, and credits each with their CPU time. */
#include "monitor/programs.h"

#include <string.h>

#include "model/part.h"

enum {
    NO_PROGRAM = UINT8_MAX, /* jobmon's own commands, and what there is no room for */
    /* A process that has used no more than this had only been getting ready for its exec. */
    SETTING_UP_US = 50000,
    BUSY_US_PER_MS = 10,
};

double program_weight(const struct programs *programs, const struct program *program)
{
    /* Below these, no program is large. */
    int64_t most_cpu_us = SECOND_MS * 1000;
    int64_t most_bytes = 16 * MIB;
    for (size_t i = 0; i < programs->count; i++) {
        most_cpu_us = MAX(most_cpu_us, programs->items[i].cpu_us);
        most_bytes = MAX(most_bytes, programs->items[i].max_rss_bytes);
    }
    return MAX((double)program->cpu_us / (double)most_cpu_us,
               (double)program->max_rss_bytes / (double)most_bytes) +
           (program->oom_kills || program->probable_oom_kills);
}

struct census {
    struct programs *programs;
    struct process_table *table;
    struct look_time time;
    const struct member *last_named; /* whose name others with its short name can take */
};

/* The lightest makes room, and its use becomes (other). Its living processes are named again. */
static struct program *make_room(struct census *census)
{
    struct programs *programs = census->programs;
    if (programs->count < MAX_PROGRAMS)
        return &programs->items[programs->count++];
    struct program *lightest = NULL;
    double least = 0;
    for (struct program *program = programs->items; program < programs->items + MAX_PROGRAMS;
         program++) {
        /* One that was only just named has yet to be weighed. */
        if (program->most_processes == 0)
            continue;
        double weight = program_weight(programs, program);
        if (!lightest || weight < least) {
            lightest = program;
            least = weight;
        }
    }
    for (size_t i = 0; lightest && i < census->table->count; i++) {
        struct member *member = &census->table->members[i];
        if (program_of(programs, member) == lightest)
            member->program = NO_PROGRAM;
    }
    census->last_named = NULL;
    return lightest;
}

static uint8_t program_named(struct census *census, const char *name, int64_t first_ms)
{
    struct programs *programs = census->programs;
    if (!name[0] || strcmp(name, "jobmon") == 0 || strcmp(name, PART_OTHER) == 0)
        return NO_PROGRAM;
    struct program *program = programs->items;
    while (program < programs->items + programs->count && strcmp(program->name, name) != 0)
        program++;
    if (program == programs->items + programs->count) {
        if (!(program = make_room(census)))
            return NO_PROGRAM;
        *program = (struct program){.first_ms = first_ms};
        TEXT_COPY(program->name, name);
    }
    program->first_ms = MIN(program->first_ms, first_ms);
    return (uint8_t)(program - programs->items + 1);
}

static bool shares_name(const struct member *member, const struct member *other)
{
    return other && other->is_named && other->program != NO_PROGRAM &&
           strcmp(member->process.name, other->process.name) == 0;
}

static void name_member(struct census *census, struct member *member)
{
    const struct process *process = &member->process;
    const struct member *like = process_table_parent(census->table, process);
    if (!process->has_not_executed || !shares_name(member, like))
        like = census->last_named;
    if (shares_name(member, like)) {
        member->program = like->program;
        member->is_named = true;
        return;
    }
    struct program_name name;
    bool may_block = process->state == 'D' && !member->is_paging;
    member->is_named =
        program_name_read(census->table->options.proc_fd, process, !may_block, &name);
    int64_t age_ms = census->time.uptime_ms - process_ticks_to_ms(process->start_ticks);
    int64_t first_ms = MAX(census->time.offset_ms - age_ms, census->time.earlier_offset_ms);
    member->program = program_named(census, name.text, first_ms);
    if (!name.is_interpreted && strcmp(name.text, process->name) == 0 &&
        strlen(name.text) < sizeof process->name - 1)
        census->last_named = member;
}

void programs_credit(struct programs *programs, struct program *program, int64_t cpu_us)
{
    if (!program || cpu_us <= 0)
        return;
    program->cpu_us += cpu_us;
    programs->credited_us += cpu_us;
}

static void count_member(struct census *census, struct member *member)
{
    struct programs *programs = census->programs;
    const struct process *process = &member->process;
    bool is_alive = process_table_is_counted(census->table, member);
    int64_t cpu_us = MAX(member->cpu_clock_ns / 1000,
                         process_ticks_to_ms(process->user_ticks + process->system_ticks) * 1000);
    int64_t used_us = cpu_us - member->credited_us;
    const struct program *before = program_of(programs, member);
    bool is_new = !member->program;
    bool has_grown_out_of_other = member->program == NO_PROGRAM &&
                                  (used_us > SETTING_UP_US || member->footprint.bytes > 16 * MIB);
    bool can_be_named = is_alive && (!process->is_exiting || process->state == 'Z');
    if (can_be_named ? !member->is_named || has_grown_out_of_other
                     : is_new && process_was_killed(process))
        name_member(census, member);

    struct program *program = program_of(programs, member);
    /* Nothing says how much of this came before the job, or before the exec. */
    if (is_new ? process_ticks_to_ms(process->start_ticks) < programs->counts_from_ms
               : program != before && member->credited_us > SETTING_UP_US)
        used_us = 0;
    programs_credit(programs, program, used_us);
    member->credited_us = MAX(member->credited_us, cpu_us);
    int64_t span_ms = census->time.offset_ms - census->time.earlier_offset_ms;
    member->is_busy =
        program && is_alive &&
        (process->state == 'R' || member->was_busy || used_us > MAX(span_ms, 100) * BUSY_US_PER_MS);
    member->was_busy = false;
    programs->busy_members += member->is_busy;
    if (program && is_alive) {
        program->processes++;
        program->last_ms = census->time.offset_ms;
    }
}

void programs_count(struct programs *programs, struct process_table *table, struct look_time time)
{
    struct census census = {programs, table, time};
    programs->busy_members = 0;
    for (size_t i = 0; i < programs->count; i++)
        programs->items[i].processes = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (table->members[i].belongs_to_monitor)
            table->members[i].program = NO_PROGRAM;
        else
            count_member(&census, &table->members[i]);
    }
    for (size_t i = 0; i < programs->count; i++) {
        struct program *program = &programs->items[i];
        program->most_processes = MAX(MAX(program->most_processes, program->processes), 1);
    }
}

bool programs_glance(struct programs *programs, struct process_table *table, int64_t offset_ms)
{
    size_t left = table->is_own_namespace ? programs->busy_members : 0;
    for (size_t i = 0; left && i < table->count; i++) {
        struct member *member = &table->members[i];
        struct program *program = member->is_busy ? program_of(programs, member) : NULL;
        if (!program)
            continue;
        left--;
        int64_t cpu_us = process_table_cpu_clock_ns(table, member->process.pid) / 1000;
        if (cpu_us < member->credited_us || cpu_us == 0)
            return false;
        member->was_busy |= cpu_us > member->credited_us;
        programs_credit(programs, program, cpu_us - member->credited_us);
        member->credited_us = cpu_us;
        program->last_ms = offset_ms;
    }
    return left == 0;
}
