/* The memory of one process. The kernel's Documentation/filesystems/proc.rst has the fields. */
#include "proc/footprint.h"

#include <errno.h>
#include <string.h>

#include "proc/files.h"

static uint32_t kib_of(int64_t bytes)
{
    return is_known(bytes) ? (uint32_t)MIN(MAX(bytes, 0) / KIB, SWAP_UNKNOWN - 1) : SWAP_UNKNOWN;
}

/* The kernel does not divide LazyFree among the processes that map it, so this does. */
static int64_t lazy_free_share(int64_t lazy_free, int64_t anon_share, int64_t anon)
{
    if (lazy_free <= 0 || anon <= 0)
        return 0;
    return (int64_t)((double)anon_share * (double)MIN(lazy_free, anon) / (double)anon);
}

/* Pss_Anon and Pss_Shmem came with Linux 5.3. */
static int read_rollup(int proc_fd, pid_t pid, struct footprint *footprint)
{
    int64_t anon_share, shmem_share, anon, lazy_free, swap_share;
    const struct proc_field fields[] = {
        {"Pss_Anon", &anon_share}, {"Pss_Shmem", &shmem_share}, {"Anonymous", &anon},
        {"LazyFree", &lazy_free},  {"SwapPss", &swap_share},
    };
    int result = proc_fields_read(proc_fd, pid, "smaps_rollup", fields, ARRAY_LENGTH(fields));
    if (result < 0)
        return result;
    if (!is_known(anon_share))
        return -ENODATA;
    shmem_share = MAX(shmem_share, 0);
    lazy_free = lazy_free_share(lazy_free, anon_share, anon);
    *footprint = (struct footprint){
        .bytes = anon_share - lazy_free + shmem_share,
        .swap_kib = kib_of(swap_share),
        .shmem_kib = kib_of(shmem_share),
        .lazy_free_kib = kib_of(lazy_free),
        .uncertain_kib = kib_of(MAX(anon, anon_share) - anon_share + shmem_share),
    };
    return 0;
}

struct smaps_walk {
    struct {
        int64_t bytes, swap_bytes, shmem_bytes, lazy_free_bytes, uncertain_bytes;
    } sum;
    size_t mappings;
    /* Of the mapping being read. */
    bool is_shmem;
    int64_t resident, share, anon, lazy_free, swap_share;
};

/* smaps does not name the file system, so shared memory is known by where it usually lives. */
static bool names_shared_memory(struct span header)
{
    static const char *const prefixes[] = {
        " /dev/shm/", " /run/shm/", " /dev/zero", " /SYSV", " /memfd:",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
        if (memmem(header.start, header.length, prefixes[i], strlen(prefixes[i])))
            return true;
    }
    return false;
}

static void end_mapping(struct smaps_walk *walk)
{
    int64_t counted = walk->share;
    if (!walk->is_shmem && walk->anon < walk->resident)
        counted = (int64_t)((double)walk->share * (double)walk->anon / (double)walk->resident);
    int64_t lazy_free = lazy_free_share(walk->lazy_free, counted, walk->anon);
    walk->sum.bytes = add_known(walk->sum.bytes, counted - lazy_free);
    walk->sum.shmem_bytes = add_known(walk->sum.shmem_bytes, walk->is_shmem ? counted : 0);
    walk->sum.lazy_free_bytes = add_known(walk->sum.lazy_free_bytes, lazy_free);
    walk->sum.swap_bytes = add_known(walk->sum.swap_bytes, walk->swap_share);
    walk->sum.uncertain_bytes = add_known(walk->sum.uncertain_bytes,
                                          walk->is_shmem ? counted : MAX(walk->anon - counted, 0));
    walk->resident = walk->share = walk->anon = walk->lazy_free = 0;
    walk->swap_share = UNKNOWN;
}

static int visit_smaps_line(void *context, struct span line)
{
    struct smaps_walk *walk = context;
    /* Keys start with a capital, and a mapping's header with an address. */
    if (line.length && (line.start[0] < 'A' || line.start[0] > 'Z')) {
        end_mapping(walk);
        walk->mappings++;
        walk->is_shmem = names_shared_memory(line);
        return 0;
    }
    const struct proc_field fields[] = {
        {"Rss", &walk->resident},       {"Pss", &walk->share},          {"Anonymous", &walk->anon},
        {"LazyFree", &walk->lazy_free}, {"SwapPss", &walk->swap_share},
    };
    return proc_fields_parse_line(fields, ARRAY_LENGTH(fields), line);
}

static int read_smaps(int proc_fd, pid_t pid, struct footprint *footprint)
{
    struct smaps_walk walk = {.sum.swap_bytes = UNKNOWN, .swap_share = UNKNOWN};
    int result = proc_file_each_part(proc_fd, pid, "smaps", '\n', visit_smaps_line, &walk);
    if (result < 0)
        return result;
    if (walk.mappings == 0)
        return -ENODATA;
    end_mapping(&walk);
    *footprint = (struct footprint){walk.sum.bytes, kib_of(walk.sum.swap_bytes),
                                    kib_of(walk.sum.shmem_bytes), kib_of(walk.sum.lazy_free_bytes),
                                    kib_of(walk.sum.uncertain_bytes)};
    return 0;
}

int footprint_read_status(int proc_fd, pid_t pid, struct footprint *footprint)
{
    int64_t anon, shmem, swap;
    const struct proc_field fields[] = {
        {"RssAnon", &anon}, {"RssShmem", &shmem}, {"VmSwap", &swap}};
    int result = proc_fields_read(proc_fd, pid, "status", fields, ARRAY_LENGTH(fields));
    if (result < 0)
        return result;
    if (!is_known(anon))
        return -ENODATA;
    *footprint = (struct footprint){.bytes = add_known(anon, shmem),
                                    .swap_kib = kib_of(swap),
                                    .shmem_kib = kib_of(MAX(shmem, 0))};
    return 0;
}

static int pick_other_thread(void *context, pid_t tid)
{
    return tid == *(const pid_t *)context ? 0 : tid;
}

static bool is_unavailable(int result)
{
    return result == -ESRCH || result == -ENODATA || result == -EACCES || result == -EPERM;
}

/* An exiting process gives up its memory some time before it becomes a zombie. */
static bool has_no_memory(int proc_fd, pid_t pid)
{
    struct process now;
    int result = process_read(proc_fd, pid, &now);
    return result == -ESRCH || (result == 0 && (process_has_exited(&now) || now.is_exiting));
}

int footprint_read(int proc_fd, const struct process *process, struct footprint *footprint)
{
    pid_t pid = process->pid;
    /* Once the main thread has exited, only the other threads' files show the memory. */
    if (process->state == 'Z') {
        int other = proc_each_thread(proc_fd, pid, pick_other_thread, &pid);
        pid = other > 0 ? other : pid;
    }
    int result = read_rollup(proc_fd, pid, footprint);
    if (is_unavailable(result))
        result = read_smaps(proc_fd, pid, footprint);
    if (is_unavailable(result))
        result = footprint_read_status(proc_fd, pid, footprint);
    if (is_unavailable(result) && has_no_memory(proc_fd, pid)) {
        *footprint = NO_FOOTPRINT;
        return 0;
    }
    return result == -ESRCH ? -ENOENT : result;
}
