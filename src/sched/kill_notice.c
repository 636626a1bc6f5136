/* Finds a scheduler's word on why it killed a job. */
#include "sched/kill_notice.h"

#include <string.h>

static const struct notice {
    const char *scheduler;
    const char *before_id, *after_id;
    const char *cancelled, *out_of_time; /* later in the same line */
} notices[] = {
    /* "*** JOB 12 ON n1 CANCELLED AT 2026-01-31T08:00:00 DUE TO TIME LIMIT ***" */
    {"slurm", "*** JOB ", " ON ", " CANCELLED AT ", " DUE TO TIME LIMIT ***"},
};

static const struct notice *notice_of(const struct job *job)
{
    for (size_t i = 0; i < ARRAY_LENGTH(notices); i++) {
        if (strcmp(notices[i].scheduler, job->scheduler) == 0)
            return &notices[i];
    }
    return NULL;
}

bool kill_notice_is_expected(const struct job *job)
{
    return notice_of(job) != NULL;
}

enum end_reason kill_notice_find(const struct job *job, struct span output)
{
    const struct notice *notice = notice_of(job);
    char subject[JOB_TEXT_SIZE + 32];
    if (!notice)
        return END_UNKNOWN;
    TEXT_FORMAT(subject, "%s%s%s", notice->before_id,
                job->raw_job_id[0] ? job->raw_job_id : job->job_id, notice->after_id);
    for (struct span line; span_split(&output, '\n', &line);) {
        if (span_contains(line, subject) && span_contains(line, notice->cancelled))
            return span_contains(line, notice->out_of_time) ? END_TIME_LIMIT : END_CANCELLED;
    }
    return END_UNKNOWN;
}
