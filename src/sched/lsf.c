/* What LSF's cgroup path and variables say about a job. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/host.h"
#include "sched/systems.h"

/* /lsf/CLUSTER/job.ID[INDEX].N.N */
void lsf_read_path(struct span path, struct job *job)
{
    struct span id = text_before(text_after(path_name(path), '.'), '.');
    SPAN_COPY(job->job_id, id);
    SPAN_COPY(job->cluster, path_name(path_parent(path)));
    job->array_index = bounded_count(text_before(text_after(id, '['), ']'), 1);
}

static bool is_this_host(struct span host)
{
    char own[HOST_NAME_MAX + 1];
    host_name(own, sizeof own);
    own[strcspn(own, ".")] = '\0';
    return span_equals_ignoring_case(text_before(host, '.'), own);
}

/* "HOST SLOTS HOST SLOTS..." */
static void read_hosts(const char *hosts, struct job *job)
{
    struct span rest = span_trim(span_of(hosts));
    int64_t nodes = 0, all_slots = UNKNOWN, first_slots = UNKNOWN, own_slots = UNKNOWN;
    for (struct span host, slots;
         span_split(&rest, ' ', &host) && span_split(&rest, ' ', &slots);) {
        all_slots = add_known(all_slots, bounded_count(slots, 1));
        if (nodes++ == 0)
            first_slots = bounded_count(slots, 1);
        if (is_this_host(host))
            own_slots = bounded_count(slots, 1);
    }
    job->nodes = nodes > 0 ? nodes : UNKNOWN;
    /* On one host, the slots may as well be for threads. */
    job->ntasks = nodes > 1 ? all_slots : UNKNOWN;
    /* LSF may know this machine by another name. The script runs on the first host. */
    job->cpus = cpus_of(is_known(own_slots) ? own_slots : first_slots);
}

bool lsf_read_environment(struct job *job)
{
    const char *id = variable_text("LSB_JOBID");
    if (!id || !id_agrees(job, id))
        return false;
    VARIABLE_COPY(job->name, "LSB_JOBNAME");
    job->array_index = MAX(job->array_index, variable_count("LSB_JOBINDEX", 1));

    char suffix[24] = "";
    if (is_known(job->array_index))
        TEXT_FORMAT(suffix, "[%" PRId64 "]", job->array_index);
    TEXT_FORMAT(job->job_id, "%s%s", id, suffix);
    /* An array's tasks are named NAME[INDEX]. Drop the index, so that they group by name. */
    struct span name = span_of(job->name);
    if (text_drop_suffix(&name, suffix))
        job->name[name.length] = '\0';

    const char *hosts = variable_text("LSB_MCPU_HOSTS");
    if (hosts)
        read_hosts(hosts, job);
    else
        job->cpus = cpus_of(variable_count("LSB_DJOB_NUMPROC", 1));
    return true;
}
