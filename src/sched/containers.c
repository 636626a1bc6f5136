/* The ids in the cgroup paths of containers and of systemd's transient units. */
#include <string.h>

#include "sched/systems.h"

enum {
    SHORT_ID_LENGTH = 12 /* as `docker ps` shows it */
};

/* ID, RUNTIME-ID.scope or POD.slice:RUNTIME:ID */
void container_read_path(struct span path, struct job *job)
{
    struct span id = path_name(path);
    text_drop_suffix(&id, ".scope");
    size_t start = id.length;
    while (start > 0 && !strchr("-:", id.start[start - 1]))
        start--;
    id = (struct span){id.start + start, MIN(id.length - start, SHORT_ID_LENGTH)};
    SPAN_COPY(job->job_id, id);
}

void systemd_read_path(struct span path, struct job *job)
{
    SPAN_COPY(job->job_id, path_name(path));
}
