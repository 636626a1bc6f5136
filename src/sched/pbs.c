/* What the cgroup paths and variables of PBS and Torque say about a job. */
#include "sched/pbs.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "base/host.h"
#include "sched/systems.h"

void pbs_take_id(struct job *job, struct span id)
{
    SPAN_COPY(job->job_id, id);
    SPAN_COPY(job->cluster, text_after(id, '.'));
    job->array_index = bounded_count(text_before(text_after(id, '['), ']'), 0);
}

/* systemd writes a bracket or a dash in a unit's name as \xNN. */
static void unescape_unit(struct span name, char id[JOB_TEXT_SIZE])
{
    size_t length = 0;
    for (size_t at = 0; at < name.length && length < JOB_TEXT_SIZE - 1; at++) {
        const char *text = name.start + at;
        id[length] = text[0];
        if (name.length - at >= 4 && text[0] == '\\' && text[1] == 'x' &&
            isxdigit((unsigned char)text[2]) && isxdigit((unsigned char)text[3])) {
            id[length] = (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
            at += 3;
        }
        length++;
    }
    id[length] = '\0';
}

void pbs_read_path(struct span path, struct job *job)
{
    struct span name = path_name(path);
    char id[JOB_TEXT_SIZE];
    int64_t index = bounded_count(text_after(name, '.'), 0);
    if (text_drop_suffix(&name, ".slice"))
        unescape_unit(text_after(name, '-'), id);
    else if (is_known(index)) /* PBS Pro on v2 calls 12[3] 12.3 */
        TEXT_FORMAT(id, "%.*s[%" PRId64 "]", (int)text_before(name, '.').length, name.start, index);
    else
        SPAN_COPY(id, name);
    pbs_take_id(job, span_of(id));
}

static int compare_hosts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct node_file {
    int64_t nodes, lines, lines_here; /* each may be UNKNOWN */
};

static bool is_same_host(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");
    return length == strcspn(b, ".") && strncmp(a, b, length) == 0;
}

/* A host may go by another name there. The script runs on the first, so that stands in. */
static int64_t count_lines_here(const char **hosts, size_t count)
{
    char here[JOB_TEXT_SIZE];
    int64_t own_lines = 0, first_lines = 0;
    host_name(here, sizeof here);
    for (size_t i = 0; i < count; i++) {
        own_lines += is_same_host(hosts[i], here);
        first_lines += strcmp(hosts[i], hosts[0]) == 0;
    }
    return own_lines ? own_lines : first_lines;
}

/* It names a host once for each rank (PBS) or CPU (Torque), in any order. */
static struct node_file read_node_file(void)
{
    struct node_file file = {UNKNOWN, UNKNOWN, UNKNOWN};
    AUTO_FREE char *text = variable_file("PBS_NODEFILE");
    AUTO_FREE const char **hosts = NULL;
    size_t count = 0, capacity = 0;
    for (char *rest = text, *host; (host = strsep(&rest, " \t\r\n"));) {
        if (!host[0])
            continue;
        if (ARRAY_RESERVE(hosts, capacity, count + 1) < 0)
            return file;
        hosts[count++] = host;
    }
    if (count == 0)
        return file;
    file.lines = (int64_t)count;
    file.lines_here = count_lines_here(hosts, count);
    qsort(hosts, count, sizeof *hosts, compare_hosts);
    file.nodes = 1;
    for (size_t i = 1; i < count; i++)
        file.nodes += strcmp(hosts[i - 1], hosts[i]) != 0;
    return file;
}

/* Returns false if the variables are not this job's. */
static bool read_common(struct job *job, struct node_file *file)
{
    const char *id = variable_text("PBS_JOBID");
    if (!id || !id_agrees(job, id))
        return false;
    pbs_take_id(job, span_of(id));
    if (!is_known(job->array_index))
        job->array_index = variable_count("PBS_ARRAY_INDEX", 0);
    VARIABLE_COPY(job->name, "PBS_JOBNAME");
    *file = read_node_file();
    job->nodes = file->nodes;
    job->ntasks = file->lines;
    return true;
}

/*
 * NCPUS is the first chunk's ompthreads, which by default are all its CPUs (job_nodes_inner() in
 * OpenPBS's start_exec.c). With more ranks than that, it must be each rank's share.
 */
bool pbs_read_environment(struct job *job)
{
    struct node_file file;
    if (!read_common(job, &file))
        return false;
    int64_t threads = variable_count("NCPUS", 1);
    job->cpus = cpus_of(threads);
    if (file.lines_here > threads)
        job->cpus *= (double)file.lines_here;
    return true;
}

void torque_drop_index(struct job *job)
{
    char suffix[24];
    struct span name = span_of(job->name);
    if (is_known(job->array_index) && TEXT_FORMAT(suffix, "-%" PRId64, job->array_index) &&
        text_drop_suffix(&name, suffix))
        job->name[name.length] = '\0';
}

bool torque_read_environment(struct job *job)
{
    /* The two share most of their variables. Without a path, the version tells them apart. */
    const char *version = variable_text("PBS_VERSION");
    bool is_torque = job->job_id[0] || (version && strncmp(version, "TORQUE", 6) == 0);
    struct node_file file;
    if (!is_torque || !read_common(job, &file))
        return false;

    /* PBS_NUM_PPN is the first node's, and 1 under -l procs=N. */
    job->cpus =
        cpus_of(is_known(file.lines_here) ? file.lines_here : variable_count("PBS_NUM_PPN", 1));
    int64_t limit_s = variable_count("PBS_WALLTIME", 1);
    job->time_limit_ms = is_known(limit_s) ? limit_s * SECOND_MS : UNKNOWN;
    torque_drop_index(job);
    return true;
}
