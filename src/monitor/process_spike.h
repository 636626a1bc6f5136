/* Estimates a spike from one process's own high-water mark, which page cache does not raise. */
#pragma once

#include "model/metric.h"

/* Zeroed, it is that of a process that has just started. */
struct process_memory {
    int64_t peak_bytes;      /* VmHWM: the most that it has had mapped and resident, files too */
    int64_t anon_bytes;      /* RssAnon */
    int64_t shmem_bytes;     /* RssShmem */
    int64_t file_bytes;      /* RssFile */
    int64_t faults;          /* that needed no I/O */
    int64_t unwritten_bytes; /* file pages that it dirtied, less what it passed to write() */
};

struct process_evidence {
    const struct sample *before, *after; /* the job's, raw */
    struct process_memory process_before, process_after;
    int64_t page_bytes, huge_page_bytes;
};

/* The most memory that the job's page faults between two samples can have brought in. */
int64_t process_spike_faulted_bytes(const struct process_evidence *evidence);

/*
 * The job's memory when the process was at its mark, or UNKNOWN if the evidence is unclear.
 * Otherwise it also gives the process's part of that.
 */
int64_t process_spike_estimate(const struct process_evidence *evidence, int64_t *process_bytes);

/* The process's part of a spike that the job is known to have had, if its mark rose by as much. */
int64_t process_spike_part(const struct process_evidence *evidence, int64_t job_spike_bytes);
