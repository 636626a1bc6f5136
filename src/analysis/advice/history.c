/* From jobs to subjects: by key and by user, with each submission in one piece. */
#include "analysis/advice/history.h"

#include "analysis/advice/crashes.h"
#include "analysis/advice/submissions.h"
#include "base/array.h"

struct column_set advice_history_columns(const struct advice_history *history)
{
    struct column_set columns = COLUMN_SET(COLUMN_user);
    column_set_add_all(&columns, run_columns());
    column_set_add_all(&columns, submission_columns());
    column_set_add_all(&columns, terms_columns());
    for (size_t i = 0; i < history->key_count; i++)
        column_set_add_all(&columns, job_key_columns(&history->keys[i]));
    return columns;
}

bool advice_history_reads_tags(const struct advice_history *history)
{
    bool reads_tags = history->scale_tag;
    for (size_t i = 0; i < history->key_count; i++)
        reads_tags |= history->keys[i].kind == KEY_TAG;
    return reads_tags;
}

/* False if the job has no value for any key. */
static bool name_job(const struct advice_history *history, const struct job *job, char *name,
                     size_t size)
{
    bool has_value = false;
    size_t length = 0;
    for (size_t i = 0; i < history->key_count; i++) {
        struct key_text scratch;
        const char *value = job_key_text(&history->keys[i], job, &scratch);
        has_value |= value != NULL;
        text_copy(name + length, size - length, value ? value : "-");
        if (i + 1 < history->key_count) {
            text_append(name, size, " / ");
            length = strlen(name);
        }
    }
    return has_value;
}

/* An unknown user's number is 0, so that those runs come first. */
static int number_user(struct advice_history *history, const char *user, struct run *run)
{
    if (!user[0])
        return 0;
    ssize_t number = name_index_number(&history->user_numbers, span_of(user));
    if (number < 0 || ARRAY_RESERVE(history->users, history->user_capacity, (size_t)number + 1) < 0)
        return -ENOMEM;
    TEXT_COPY(history->users[number], user);
    run->user = (uint32_t)number + 1;
    return 0;
}

static int number_terms(struct advice_history *history, const struct job *job, struct run *run)
{
    struct request_terms terms = terms_of_job(job);
    ssize_t number = name_index_number(&history->terms_numbers,
                                       (struct span){(const char *)&terms, sizeof terms});
    if (number < 0 ||
        ARRAY_RESERVE(history->terms, history->terms_capacity, (size_t)number + 1) < 0)
        return -ENOMEM;
    history->terms[number] = terms;
    run->terms = (uint32_t)number;
    return 0;
}

int advice_history_take(void *context, const struct job *job, struct error *error)
{
    struct advice_history *history = context;
    char name[GROUP_MAX_KEYS * JOB_NAME_SIZE];
    if (!name_job(history, job, name, sizeof name)) {
        history->nameless_jobs++;
        return 0;
    }
    struct run run = run_of_job(job);
    run.submission = submission_of_job(job);
    if (history->scale_tag)
        run.size = (float)scale_parse_size(tags_get(&job->tags, history->scale_tag));
    if (number_user(history, job->user, &run) < 0 || number_terms(history, job, &run) < 0 ||
        runs_by_name_add(&history->runs, name, &run) < 0)
        return error_no_memory(error);
    return 0;
}

static int compare_users(const void *a, const void *b)
{
    return strcmp(((const struct subject *)a)->user, ((const struct subject *)b)->user);
}

static int add_subjects(struct advice_history *history, const struct named_runs *group)
{
    struct run *end = group->runs + group->count;
    /* A trace names no user. If the rest are all one user's, it is that user's too. */
    size_t unowned = group->runs[0].user ? 0 : runs_of_first_user(group->runs, group->count);
    bool is_adopted =
        unowned && unowned < group->count && group->runs[unowned].user == end[-1].user;
    size_t first_subject = history->count;
    for (struct run *runs = group->runs; runs < end;) {
        size_t count = is_adopted ? group->count : runs_of_first_user(runs, (size_t)(end - runs));
        uint32_t user = runs[count - 1].user;
        if (ARRAY_RESERVE(history->subjects, history->capacity, history->count + 1) < 0)
            return -ENOMEM;
        history->subjects[history->count++] = (struct subject){
            .name = group->name,
            .user = user ? history->users[user - 1] : "",
            .runs = runs,
            .count = count,
            .terms = history->terms,
            .runs_without_user = is_adopted ? unowned : 0,
            .shares_name = count < group->count,
        };
        if (history->scale_tag)
            qsort(runs, count, sizeof *runs, run_compare_sizes);
        mark_likely_crashes(runs, count);
        if (history->scale_tag || is_adopted)
            qsort(runs, count, sizeof *runs, run_compare_starts);
        submissions_gather(runs, count);
        runs += count;
    }
    qsort(history->subjects + first_subject, history->count - first_subject,
          sizeof *history->subjects, compare_users);
    return 0;
}

/* Slurm knows Nextflow's process A:B as A_B. Apart, one's advice would override the other's. */
static int take_runs_without_colons(struct advice_history *history, size_t number)
{
    struct runs_by_name *all = &history->runs;
    char name[GROUP_MAX_KEYS * JOB_NAME_SIZE];
    TEXT_COPY(name, all->groups[number].name);
    if (!strchr(name, ':'))
        return 0;
    for (char *colon; (colon = strchr(name, ':'));)
        *colon = '_';
    ssize_t twin_number = name_index_number(&all->index, span_of(name));
    if (twin_number < 0 || (size_t)twin_number >= all->count)
        return (int)MIN(twin_number, 0);
    struct named_runs *twin = &all->groups[twin_number];
    size_t kept = 0;
    for (const struct run *run = twin->runs; run < twin->runs + twin->count; run++) {
        if (!history->terms[run->terms].name_hides_colons)
            twin->runs[kept++] = *run;
        else if (runs_by_name_add(all, all->groups[number].name, run) < 0)
            return -ENOMEM;
    }
    twin->count = kept;
    return 0;
}

int advice_history_finish(struct advice_history *history, struct error *error)
{
    for (size_t i = 0; i < history->runs.count; i++) {
        if (take_runs_without_colons(history, i) < 0)
            return error_no_memory(error);
    }
    runs_by_name_finish(&history->runs);
    history->has_several_users = history->user_numbers.count > 1;
    for (size_t i = 0; i < history->runs.count; i++) {
        if (history->runs.groups[i].count && add_subjects(history, &history->runs.groups[i]) < 0)
            return error_no_memory(error);
    }
    return 0;
}

void advice_history_free(struct advice_history *history)
{
    free(history->subjects);
    free(history->users);
    free(history->terms);
    runs_by_name_free(&history->runs);
    name_index_free(&history->user_numbers);
    name_index_free(&history->terms_numbers);
    *history = (struct advice_history){0};
}
