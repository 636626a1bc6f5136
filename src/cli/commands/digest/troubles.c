/* What failed and what was wasted, and how much of that is worth telling a user. */
#include "cli/commands/digest/troubles.h"

#include <inttypes.h>

#include "base/array.h"

/* Whoever submits a job that fails at once has seen that. */
#define LEAST_FAILED_WALL_MS (10 * MINUTE_MS)

const struct waste_kind waste_kinds[WASTE_KINDS] = {
    {{"idle-gpus", "low-gpu-use", "gpu-starved"}, usage_of_gpus, "GPU-hours", 1},
    {{"idle-cpus"}, usage_of_cpu, "core-hours", 10},
    {{"idle-memory"}, usage_of_memory, "GiB-hours of memory", 50},
};

static struct trouble *trouble_of(struct troubles *troubles, const struct job *job)
{
    char key[sizeof job->user + sizeof job->family];
    char *end = stpcpy(stpcpy(key, job->user) + 1, job->family);
    if (ARRAY_RESERVE(troubles->items, troubles->capacity, troubles->count + 1) < 0)
        return NULL;
    ssize_t number = name_index_number(&troubles->index, (struct span){key, (size_t)(end - key)});
    if (number < 0)
        return NULL;
    struct trouble *trouble = &troubles->items[number];
    if ((size_t)number == troubles->count) {
        *trouble = (struct trouble){strdup(job->user), strdup(job->family)};
        troubles->count++;
    }
    return trouble->user && trouble->family ? trouble : NULL;
}

static void count_cause(struct trouble *trouble, const char *title)
{
    for (size_t i = 0; i < TROUBLE_MAX_CAUSES; i++) {
        struct failure_cause *cause = &trouble->causes[i];
        if (!cause->title || cause->title == title) {
            *cause = (struct failure_cause){title, cause->runs + 1};
            return;
        }
    }
}

static int add_failure(struct trouble *trouble, const struct job *job,
                       const struct findings *findings)
{
    const struct finding *cause = NULL;
    for (size_t i = 0; i < findings->count && !cause; i++)
        cause = findings->items[i].is_failure ? &findings->items[i] : NULL;
    trouble->failures++;
    trouble->kills += job->state != STATE_FAILED;
    trouble->failed_wall_ms = add_known(trouble->failed_wall_ms, job->wall_ms);
    if (cause)
        count_cause(trouble, cause->title);
    if (trouble->last_failure && job->started_ms < trouble->last_failure_ms)
        return 0;

    char text[sizeof job->job_id + sizeof cause->evidence + 64];
    TEXT_FORMAT(text, "job %s.", job->job_id);
    if (cause)
        text_append(text, sizeof text, " %s", cause->evidence);
    else if (job->exit_status > 0)
        text_append(text, sizeof text, " It exited with status %" PRId64 ".", job->exit_status);
    free(trouble->last_failure);
    trouble->last_failure = strdup(text);
    trouble->last_failure_ms = job->started_ms;
    return trouble->last_failure ? 0 : -ENOMEM;
}

static const struct finding *finding_of_waste(const struct findings *findings,
                                              const struct waste_kind *waste)
{
    for (size_t i = 0; i < findings->count; i++) {
        for (size_t k = 0; k < ARRAY_LENGTH(waste->findings) && waste->findings[k]; k++) {
            if (strcmp(findings->items[i].kind, waste->findings[k]) == 0)
                return &findings->items[i];
        }
    }
    return NULL;
}

int troubles_add(struct troubles *troubles, const struct job *job, const struct findings *findings,
                 double share)
{
    struct trouble *trouble = trouble_of(troubles, job);
    if (!trouble)
        return -ENOMEM;
    trouble->runs++;
    for (size_t kind = 0; kind < WASTE_KINDS; kind++) {
        struct usage usage = usage_scaled(waste_kinds[kind].usage_of(job), share);
        const struct finding *finding = finding_of_waste(findings, &waste_kinds[kind]);
        if (!(usage.unused > 0) || !finding)
            continue;
        struct waste *waste = &trouble->wastes[kind];
        waste->runs++;
        usage_add(&waste->usage, usage);
        if (strcmp(finding->kind, waste_kinds[kind].findings[0]) == 0)
            waste->is_in_request = true;
        else if (!waste->remedy && !(waste->remedy = strdup(finding->remedy)))
            return -ENOMEM;
    }
    return job_has_failed(job) ? add_failure(trouble, job, findings) : 0;
}

bool trouble_has_notable_failures(const struct trouble *trouble)
{
    return trouble->kills || trouble->failed_wall_ms >= LEAST_FAILED_WALL_MS;
}

bool trouble_has_notable_waste(const struct trouble *trouble, size_t kind)
{
    return trouble->wastes[kind].usage.unused >= waste_kinds[kind].least_hours;
}

bool trouble_is_in_request(const struct trouble *trouble)
{
    for (size_t kind = 0; kind < WASTE_KINDS; kind++) {
        if (trouble_has_notable_waste(trouble, kind) && trouble->wastes[kind].is_in_request)
            return true;
    }
    return trouble->kills;
}

bool trouble_is_notable(const struct trouble *trouble)
{
    for (size_t kind = 0; kind < WASTE_KINDS; kind++) {
        if (trouble_has_notable_waste(trouble, kind))
            return true;
    }
    return trouble_has_notable_failures(trouble);
}

/* Each kill counts like the least notable waste, and so does each hour that failed. */
static double gravity_of(const struct trouble *trouble)
{
    double gravity = (double)trouble->kills + (double)trouble->failed_wall_ms / HOUR_MS;
    for (size_t kind = 0; kind < WASTE_KINDS; kind++)
        gravity += trouble->wastes[kind].usage.unused / waste_kinds[kind].least_hours;
    return gravity;
}

static int compare_troubles(const void *left, const void *right)
{
    const struct trouble *a = left, *b = right;
    int order = strcmp(a->user, b->user);
    if (!order)
        order = (gravity_of(a) < gravity_of(b)) - (gravity_of(a) > gravity_of(b));
    return order ? order : strcmp(a->family, b->family);
}

void troubles_sort(struct troubles *troubles)
{
    if (troubles->count)
        qsort(troubles->items, troubles->count, sizeof *troubles->items, compare_troubles);
}

void troubles_free(struct troubles *troubles)
{
    for (size_t i = 0; i < troubles->count; i++) {
        free(troubles->items[i].user);
        free(troubles->items[i].family);
        free(troubles->items[i].last_failure);
        for (size_t kind = 0; kind < WASTE_KINDS; kind++)
            free(troubles->items[i].wastes[kind].remedy);
    }
    free(troubles->items);
    name_index_free(&troubles->index);
}
