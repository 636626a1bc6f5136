/* Finding and reading job folders. Their owners are not trusted. */
#pragma once

#include <sys/types.h>

#include "model/job_detail.h"

enum {
    SPOOL_MAX_DEPTH = 32
};

struct job_folder {
    int fd;
    const char *path; /* absolute, without links above where the walk began */
    uid_t owner;
    /*
     * Made of the folder's own inode and times. A finished folder with the same fingerprint still
     * has the same content. A running job's files change without it.
     */
    uint64_t fingerprint;
};

/* It belongs to neither the caller nor root, so it is trusted only about its owner. */
static inline bool folder_is_foreign(const struct job_folder *folder)
{
    return folder->owner != geteuid() && folder->owner != 0;
}

struct spool_visitor {
    /* Optional. True for a folder that is finished and has no subfolders, so need not be opened. */
    bool (*knows)(void *context, const char *path, uint64_t fingerprint);
    /* A negative result stops the walk and is returned. */
    int (*visit)(void *context, const struct job_folder *folder, struct error *error);
    /* A folder that cannot be entered, or lies too deep. The message names it. The walk goes on. */
    void (*problem)(void *context, const char *message);
    void *context;
    bool wants_only_running; /* lets the walk pass over jobs that have plainly ended */
};

/*
 * Visits each job folder at or under `path`, a folder's subfolders before it. Follows no link below
 * `path`. Earlier attempts in a folder are subfolders, and are visited like any other.
 */
int spool_walk(const char *path, const struct spool_visitor *visitor, struct error *error);

enum spool_depth {
    SPOOL_SUMMARY,
    SPOOL_SERIES,
    SPOOL_EVERYTHING, /* with the parts, the snapshot and the log */
};

/*
 * Fills a cleared `detail`, and works out the job's state as of now. The user is the folder's
 * owner, unless that is the caller or root. -EAGAIN: a monitor is only just starting there. The
 * error names the file. In every case the caller calls job_detail_free().
 */
int spool_read(const struct job_folder *folder, enum spool_depth depth, struct job_detail *detail,
               struct error *error);

/* The same for one folder by its path. -ENOENT if that is no job folder. */
int spool_read_path(const char *path, enum spool_depth depth, struct job_detail *detail,
                    struct error *error);

/* Whether only a change of the folder's fingerprint can change what spool_read() gives. */
bool spool_job_is_final(const struct job_detail *detail);

/*
 * Where to look for the caller's jobs, given the spool_dir template. %u is the caller; for root it
 * is every user, so the path ends before that component.
 */
int spool_search_root(const char *spool_dir, char *path, size_t size, struct error *error);
