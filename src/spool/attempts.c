/* Numbers a rerun by the folders that its job has in the spool. */
#include "spool/attempts.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "spool/naming.h"
#include "spool/record.h"

enum {
    /* A job's start is worked out from clock ticks, and so can read a little early. */
    START_SLACK_MS = 100
};

void spool_count_attempts(const char *spool, int64_t attempt_start_ms, struct job *job)
{
    const struct spool_name on_any_host = {job->job_id, "", 0};
    AUTO_CLOSEDIR DIR *listing = opendir(spool);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!spool_name_matches(entry->d_name, &on_any_host))
            continue;
        struct job other;
        struct monitor_status status;
        struct error unused;
        AUTO_CLOSE int fd =
            openat(dirfd(listing), entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (fd < 0 || record_read(fd, &other, &status, &unused) < 0 ||
            strcmp(other.job_id, job->job_id) != 0 || strcmp(other.cluster, job->cluster) != 0 ||
            strcmp(other.scheduler, job->scheduler) != 0)
            continue;
        bool is_earlier = add_known(other.started_ms, START_SLACK_MS) < attempt_start_ms;
        job->attempt = MAX(job->attempt, add_known(other.attempt, is_earlier));
    }
}
