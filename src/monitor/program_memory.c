/*
 * A process's exact share takes a walk of its page tables, which holds up its own mmap() calls. Its
 * size costs next to nothing, and with the job's total that mostly settles each program's share.
 */
#include "monitor/program_memory.h"

#include "proc/memory.h"

/* About 25 ms of walking. */
#define MOST_WALKED_BYTES (4 * GIB)

/* Of one program's processes, with shared pages counted in each. */
struct sizes {
    int64_t anon_bytes, largest_anon_bytes;
    int64_t unforked_anon_bytes; /* each of these has pages of its own */
    int64_t shmem_bytes, largest_shmem_bytes;
};

static void add_up_shares(struct programs *programs, const struct process_table *table)
{
    for (size_t i = 0; i < programs->count; i++)
        programs->items[i].rss_bytes = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct program *program = program_of(programs, &table->members[i]);
        if (program)
            program->rss_bytes += table->members[i].footprint.bytes;
    }
}

static void add_size(struct sizes *sizes, const struct member *member)
{
    const struct footprint *size = &member->footprint;
    int64_t anon_bytes = size->bytes - size->shmem_kib * KIB;
    sizes->anon_bytes += anon_bytes;
    sizes->largest_anon_bytes = MAX(sizes->largest_anon_bytes, anon_bytes);
    sizes->unforked_anon_bytes += member->process.has_not_executed ? 0 : anon_bytes;
    sizes->shmem_bytes += size->shmem_kib * KIB;
    sizes->largest_shmem_bytes = MAX(sizes->largest_shmem_bytes, size->shmem_kib * KIB);
}

/* Gives each program the least that it can hold. False if the shares are worth reading. */
static bool deduce_shares(struct programs *programs, const struct process_table *table,
                          const struct sample *job)
{
    struct sizes sizes[MAX_PROGRAMS] = {0};
    struct sizes all = {0};
    for (size_t i = 0; i < table->count; i++) {
        const struct program *program = program_of(programs, &table->members[i]);
        add_size(&all, &table->members[i]);
        if (program)
            add_size(&sizes[program - programs->items], &table->members[i]);
    }
    int64_t job_bytes = sample_get(job, METRIC_RSS);
    int64_t job_anon_bytes = job_bytes - MAX(sample_get(job, METRIC_SHMEM), 0);
    int64_t counted_again_bytes = MAX(all.anon_bytes - job_anon_bytes, 0);
    int64_t least_bytes = 0;
    int64_t doubtful_bytes = 0;
    for (size_t i = 0; i < programs->count; i++) {
        const struct sizes *own = &sizes[i];
        int64_t bytes = MAX(MAX(own->largest_anon_bytes, own->unforked_anon_bytes),
                            own->anon_bytes - counted_again_bytes) +
                        own->largest_shmem_bytes;
        programs->items[i].rss_bytes = bytes;
        least_bytes += bytes;
        doubtful_bytes += own->anon_bytes + own->shmem_bytes - bytes;
    }
    int64_t tolerance_bytes = MAX(job_bytes / 50, 2 * MIB);
    return all.anon_bytes + all.shmem_bytes > MOST_WALKED_BYTES ||
           (MIN(doubtful_bytes, job_bytes - least_bytes) <= tolerance_bytes &&
            (least_bytes - job_bytes <= tolerance_bytes || all.shmem_bytes <= tolerance_bytes));
}

/* The processes are read a moment after the job, and may have grown since. */
static void fit_into_job(struct programs *programs, int64_t job_bytes)
{
    int64_t sum_bytes = 0;
    for (size_t i = 0; i < programs->count; i++)
        sum_bytes += programs->items[i].rss_bytes;
    for (size_t i = 0; sum_bytes > job_bytes && i < programs->count; i++) {
        int64_t *bytes = &programs->items[i].rss_bytes;
        *bytes = (int64_t)((double)*bytes * (double)job_bytes / (double)sum_bytes);
    }
}

void programs_measure(struct programs *programs, struct proc_tree *tree, const struct sample *job,
                      bool has_shares)
{
    struct process_table *table = proc_tree_table(tree);
    for (size_t i = 0; i < programs->count; i++)
        programs->items[i].earlier_rss_bytes = programs->items[i].rss_bytes;
    if (!has_shares && sample_has(job, METRIC_RSS)) {
        memory_read_sizes(table);
        has_shares = !deduce_shares(programs, table, job) && proc_tree_read_shares(tree) == 0;
    }
    if (has_shares)
        add_up_shares(programs, table);
    fit_into_job(programs, MAX(sample_get(job, METRIC_RSS), 0));
    for (size_t i = 0; i < programs->count; i++) {
        struct program *program = &programs->items[i];
        program->max_rss_bytes = MAX(program->max_rss_bytes, program->rss_bytes);
    }
}
