/* Generated ids, default names, and the user's overrides. */
#include "target/naming.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <time.h>

#include "base/host.h"
#include "base/user.h"

enum {
    GENERATED_ID_LENGTH = 10
};

/*
 * 48 bits from the host, the moment and the pid. It starts with a letter, so that it is never a
 * scheduler's id and no spreadsheet takes it for a number.
 */
static void generate_id(const char *host, char id[JOB_TEXT_SIZE])
{
    static const char symbols[] = "kmnpqrstvwxzbcdfghj0123456789aey";
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t facts[] = {now.tv_sec, now.tv_nsec, getpid()};
    uint64_t bits = hash_bytes(hash_bytes(HASH_START, facts, sizeof facts), host, strlen(host));
    bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    bits >>= 16;
    for (int i = GENERATED_ID_LENGTH - 1; i >= 0; i--, bits >>= 5)
        id[i] = symbols[bits & 31];
    id[GENERATED_ID_LENGTH] = '\0';
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

static bool is_interpreter(const char *program)
{
    static const char *const patterns[] = {"sh",   "[bd]ash", "[ackz]sh", "mksh",    "tcsh", "fish",
                                           "perl", "python*", "ruby",     "Rscript", "julia"};
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++) {
        if (fnmatch(patterns[i], program, 0) == 0)
            return true;
    }
    return false;
}

/* Uses the script's file name, else the program's. Other arguments may hold secrets. */
static void name_after_process(pid_t pid, struct job *job)
{
    char path[40], words[2 * PATH_MAX];
    TEXT_FORMAT(path, "/proc/%d/cmdline", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, words, sizeof words - 1);
    if (length <= 0)
        return;
    words[length] = '\0';

    /* A program may rewrite its whole command line into the first word. */
    const char *argument = words + strlen(words) + 1;
    if (argument >= words + length)
        words[strcspn(words, " ")] = '\0';
    const char *program = base_name(words + (words[0] == '-')); /* a login shell is -bash */
    TEXT_COPY(job->name, program);
    if (!is_interpreter(program))
        return;
    /* After any other switch, the next word may be code or the switch's value. */
    while (argument < words + length && argument[0] == '-' &&
           !argument[1 + strspn(argument + 1, strstr(program, "sh") ? "eluvx" : "uw")])
        argument += strlen(argument) + 1;
    bool is_script = argument < words + length && argument[0] && argument[0] != '-' &&
                     argument[-2] != '-' && !strstr(argument, "/fd/");
    if (is_script)
        TEXT_COPY(job->name, base_name(argument));
}

static void choose_name(struct job *job, const struct target_request *request)
{
    if (request->name || request->command_name)
        TEXT_COPY(job->name, request->name ? request->name : request->command_name);
    else if (!job->name[0] && request->cgroup)
        TEXT_COPY(job->name, base_name(request->cgroup));
    else if (!job->name[0] && request_first_process(request))
        name_after_process(request_first_process(request), job);
}

/* The engine's tags follow the user's, where there is room. */
static void put_tags_first(struct job *job, const struct tags *own)
{
    struct error no_room;
    struct tags engines = job->tags;
    job->tags = *own;
    for (struct tag tag = {0}; tags_next(&engines, &tag);) {
        if (!tags_get(own, tag.key))
            (void)tags_set(&job->tags, span_of(tag.key), span_of(tag.value), &no_room);
    }
}

bool naming_is_task(const struct job *job, const struct job_origin *origin)
{
    return origin->engine && origin->engine->task_is_a_run && job->workflow_task[0] &&
           strcmp(job->name, job->family) == 0;
}

void naming_complete(struct job *job, const struct target_request *request,
                     const struct job_origin *origin)
{
    if (!job->host[0])
        host_name(job->host, sizeof job->host);
    if (!job->user[0])
        user_name(geteuid(), job->user, sizeof job->user);
    if (!is_known(job->attempt))
        job->attempt = 1;
    if (request->tags)
        put_tags_first(job, request->tags);
    choose_name(job, request);

    bool is_task = naming_is_task(job, origin);
    if (request_is_for_command(request) && !is_task)
        job->family[0] = '\0';
    if (request_is_for_command(request) && (!is_task || scheduler_is_batch(origin->scheduler))) {
        if (job->job_id[0] && (scheduler_is_batch(origin->scheduler) || origin->engine))
            generate_id(job->host, job->step);
        else
            job->job_id[0] = '\0';
    }

    if (request->job_id) {
        TEXT_COPY(job->job_id, request->job_id);
        job->raw_job_id[0] = '\0';
    } else if (!job->job_id[0]) {
        generate_id(job->host, job->job_id);
        job->id_is_generated = 1;
    }
}
