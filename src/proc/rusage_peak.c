/*
 * Anonymous and shared memory is faulted in a page at a time. A mapped file is read 64 KiB or more
 * at a time (fault_around_bytes in the kernel's mm/memory.c). So if there was about one fault for
 * each page of ru_maxrss, the peak was not mapped files.
 */
#include "proc/rusage_peak.h"

#include "base/file.h"

enum {
    PROGRAM_BYTES = 2 * MIB, /* the C library and the loader, which any process has resident */
    /* Pages of larger programs come without faults; start-up and freed memory add faults. */
    FEWER_FAULTS_BYTES = 8 * MIB,
    FEWER_FAULTS_DIVISOR = 16,
    MORE_FAULTS_BYTES = 16 * MIB,
    MORE_FAULTS_DIVISOR = 32,
    MOSTLY_HUGE_DIVISOR = 4,
    BLOCK_BYTES = 512,
    PAGE_TABLE_ENTRY_BYTES = 8,
};

struct page_counts page_counts_read(void)
{
    struct page_counts counts = {UNKNOWN, UNKNOWN};
    char text[16384];
    ssize_t length = file_read_at(-1, "/proc/vmstat", text, sizeof text);
    struct span rest = {text, (size_t)MAX(length, 0)};
    for (struct span line, key; span_split(&rest, '\n', &line);) {
        int64_t value;
        if (!span_split(&line, ' ', &key) || !line.length || parse_count(line, &value) < 0)
            continue;
        if (span_equals(key, "thp_fault_alloc"))
            counts.huge_faults = value;
        else if (span_skip_prefix(&key, "pgalloc_"))
            counts.allocated = add_known(counts.allocated, value);
    }
    return counts;
}

static int64_t growth(int64_t before, int64_t after)
{
    return is_known(before) && after >= before ? after - before : UNKNOWN;
}

struct page_counts page_counts_since(const struct page_counts *before)
{
    struct page_counts now = page_counts_read();
    return (struct page_counts){growth(before->allocated, now.allocated),
                                growth(before->huge_faults, now.huge_faults)};
}

static bool accounts_for(int64_t faulted_bytes, int64_t resident_bytes)
{
    int64_t excess = faulted_bytes - resident_bytes;
    return excess >= -(FEWER_FAULTS_BYTES + resident_bytes / FEWER_FAULTS_DIVISOR) &&
           excess <= MORE_FAULTS_BYTES + resident_bytes / MORE_FAULTS_DIVISOR;
}

int64_t rusage_peak_bytes(const struct rusage *usage, const struct page_counts *meanwhile,
                          int64_t page_bytes)
{
    int64_t resident = usage->ru_maxrss * KIB;
    /* Writing to a mapped file also faults page by page, but shows as output. */
    int64_t faulted = usage->ru_minflt * page_bytes - (int64_t)usage->ru_oublock * BLOCK_BYTES;
    /* Huge faults are counted for the whole machine, and a stranger's few must not close a gap. */
    if (faulted < resident / MOSTLY_HUGE_DIVISOR && !accounts_for(faulted, resident) &&
        meanwhile->huge_faults > 0 && meanwhile->huge_faults <= usage->ru_minflt)
        faulted += meanwhile->huge_faults * page_bytes * (page_bytes / PAGE_TABLE_ENTRY_BYTES);
    if (!accounts_for(faulted, resident))
        return UNKNOWN;
    int64_t bytes = MIN(faulted, resident - PROGRAM_BYTES);
    if (is_known(meanwhile->allocated))
        bytes = MIN(bytes, meanwhile->allocated * page_bytes);
    return bytes > 0 ? bytes : UNKNOWN;
}
