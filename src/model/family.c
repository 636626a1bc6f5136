/* What ran, whatever each run was called. */
#include "model/family.h"

#include <fnmatch.h>
#include <string.h>

#include "base/array.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
    UUID_LENGTH = 36
};

static void free_rule(struct family_rule *rule)
{
    free(rule->family);
    free(rule->pattern);
}

int family_rules_set(struct family_rules *rules, const char *family, const char *const patterns[],
                     size_t count)
{
    if (ARRAY_RESERVE(rules->items, rules->capacity, rules->count + count + 1) < 0)
        return -ENOMEM;
    struct family_rule *end = rules->items + rules->count;
    struct family_rule *first = rules->items;
    while (first < end && strcmp(first->family, family) != 0)
        first++;
    struct family_rule *next = first;
    for (; next < end && strcmp(next->family, family) == 0; next++)
        free_rule(next);
    size_t later_count = (size_t)(end - next);
    memmove(first + count, next, later_count * sizeof *next);
    size_t made = 0;
    for (; made < count; made++) {
        first[made] = (struct family_rule){strdup(family), strdup(patterns[made])};
        if (!first[made].family || !first[made].pattern) {
            free_rule(&first[made]);
            break;
        }
    }
    memmove(first + made, first + count, later_count * sizeof *next);
    rules->count = (size_t)(first - rules->items) + made + later_count;
    return made < count ? -ENOMEM : 0;
}

void family_rules_free(struct family_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        free_rule(&rules->items[i]);
    free(rules->items);
    *rules = (struct family_rules){0};
}

/* Nextflow names a job nf-PROCESS or nf-PROCESS_(TAG), with _ for each colon. Empty for others. */
static struct span nextflow_process(const char *name)
{
    if (strncmp(name, "nf-", strlen("nf-")) != 0)
        return span_of("");
    name += strlen("nf-");
    size_t length = strspn(name, WORD_CHARACTERS ":");
    bool has_tag = length && name[length - 1] == '_' && name[length] == '(';
    return (struct span){name, has_tag ? length - 1 : name[length] ? 0 : length};
}

/* Snakemake names all jobs of a run by one UUID, which may follow a prefix. */
static bool ends_with_uuid(const char *name)
{
    size_t length = strlen(name);
    return length >= UUID_LENGTH &&
           strspn(name + length - UUID_LENGTH, "0123456789abcdef-") == UUID_LENGTH;
}

void family_from_slurm(struct job *job, const char *comment)
{
    if (job->family[0])
        return;
    struct span rule = span_of(comment);
    if (!span_skip_prefix(&rule, "rule_") || !ends_with_uuid(job->name)) {
        span_copy(job->family, sizeof job->family, nextflow_process(job->name));
        return;
    }
    const char *wildcards = strstr(rule.start, "_wildcards_");
    if (wildcards)
        rule.length = (size_t)(wildcards - rule.start);
    span_copy(job->family, sizeof job->family, rule);
    TEXT_COPY(job->workflow_run, job->name);
}

struct span family_of_name(const struct family_rules *rules, const char *name)
{
    struct span process = nextflow_process(name);
    if (process.length || !name[0])
        return process;
    for (size_t i = 0; rules && i < rules->count; i++) {
        if (fnmatch(rules->items[i].pattern, name, 0) == 0)
            return span_of(rules->items[i].family);
    }
    return span_of(name);
}

void family_settle(const struct family_rules *rules, struct job *job)
{
    if (!job->family[0])
        span_copy(job->family, sizeof job->family, family_of_name(rules, job->name));
}
