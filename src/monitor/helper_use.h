/* What GPU helpers use inside the job's cgroups. It is taken out of the job's figures. */
#pragma once

#include "proc/budget.h"
#include "target/target.h"

enum {
    MAX_HELPERS = 32
};

struct helper_use {
    pid_t pid;
    int64_t start_ticks;
    bool has_ended, was_awaited;
    struct sample use;      /* memory, tasks and CPU times */
    int64_t fleeting_bytes; /* what it may have held beyond that, for a moment */
    char cgroups[2048];     /* the text of /proc/PID/cgroup */
};

/* Zeroed, there are none. The first is the monitor's own; each `jobmon run` in the job adds one. */
struct helper_uses {
    size_t count;
    struct sample of_forgotten; /* the CPU times of those that ended and made room */
    struct sample raw, reduced; /* the job's CPU times at the last poll */
    int64_t searched_bytes;     /* the job's lowest memory since the last search for helpers */
    struct budget budget;
    struct helper_use items[MAX_HELPERS];
};

void helper_uses_add(struct helper_uses *uses, int proc_fd, pid_t pid);

/* Call the first just before the job's cgroups are read, and the second with what they said. */
void helper_uses_read(struct helper_uses *uses, int proc_fd);
void helper_uses_subtract(struct helper_uses *uses, const struct target *target,
                          struct sample *sample);

/* These take NULL for `uses`. `dir` is a cgroup below the job's, or NULL for all of the job. */

/* Of a metric, as of the last poll; 0 if they have none. */
int64_t helper_uses_sum(const struct helper_uses *uses, const char *dir, enum metric metric);
int64_t helper_uses_fleeting_bytes(const struct helper_uses *uses);
/* Takes their memory and CPU time out of a sample of that cgroup. */
void helper_uses_subtract_in(const struct helper_uses *uses, const char *dir,
                             struct sample *sample);
