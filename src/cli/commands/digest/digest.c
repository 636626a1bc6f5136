/* jobmon digest: for each user, what failed or was wasted, and what to change. */
#include <string.h>

#include "analysis/findings/findings.h"
#include "cli/commands/digest/letter.h"
#include "cli/commands/suggest/gather.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/reading.h"

struct digest {
    const struct settings *settings;
    struct store *store;
    struct job_filter filter;
    struct troubles troubles;
    struct advice_history history;
};

static int take_job(void *context, const struct job *job, struct error *error)
{
    struct digest *digest = context;
    if (job->state == STATE_RUNNING)
        return 0;
    AUTO_DETAIL struct job_detail detail;
    struct findings findings;
    job_detail_clear(&detail);
    int result = store_read_evidence(digest->store, job, &detail, error);
    if (result < 0)
        return result;
    findings_of_job(&detail.job, &detail.series, &detail.parts, &digest->settings->findings,
                    &findings);
    double share = job_filter_share_inside(&digest->filter, job);
    return troubles_add(&digest->troubles, job, &findings, share) < 0 ? error_no_memory(error) : 0;
}

/* Advice rests on all of a user's runs: last week's alone could hide a larger one. */
static int gather_advice(struct digest *digest, struct error *error)
{
    struct job_filter of_users = {.since_ms = UNKNOWN, .until_ms = UNKNOWN};
    for (size_t i = 0; i < digest->filter.term_count; i++) {
        if (digest->filter.terms[i].column == COLUMN_user)
            of_users.terms[of_users.term_count++] = digest->filter.terms[i];
    }
    digest->history.keys[digest->history.key_count++] =
        (struct job_key){.kind = KEY_COLUMN, .column = COLUMN_family};
    return advice_gather(digest->store, &of_users, &digest->history, error);
}

static int gather(struct digest *digest, struct error *error)
{
    struct job_query query = {&digest->filter, column_set_all(), .without_covered_steps = true};
    int result = store_each_job(digest->store, &query, &(struct job_sink){take_job, digest}, error);
    troubles_sort(&digest->troubles);
    return result < 0 ? result : gather_advice(digest, error);
}

/* `writer` is NULL for plain text. */
static int print_letters(const struct digest *digest, struct row_writer *writer,
                         struct error *error)
{
    const struct trouble *troubles = digest->troubles.items;
    bool has_printed = false;
    int result = 0;
    for (size_t first = 0, next = 0; next < digest->troubles.count && result == 0; first = next) {
        const char *user = troubles[first].user;
        while (next < digest->troubles.count && strcmp(troubles[next].user, user) == 0)
            next++;
        AUTO_FREE char *text = NULL;
        size_t length;
        FILE *out = open_memstream(&text, &length);
        result =
            out ? letter_print(troubles + first, next - first, &digest->history, out) : -ENOMEM;
        if ((out && fclose(out) != 0) || result < 0)
            return error_no_memory(error);
        if (length && writer)
            result = rows_add(
                writer, (union cell[]){{.text = user[0] ? user : NULL}, {.text = text}}, error);
        else if (length)
            printf("%s%s", has_printed ? "\n\n" : "", text);
        has_printed |= length > 0;
    }
    return result;
}

static int print(const struct digest *digest, const struct row_format *format, struct error *error)
{
    static const struct column user = {"user", "USER", CELL_TEXT, "whom the text is for"};
    static const struct column text = {"text", "TEXT", CELL_TEXT, "the text"};
    static const struct column *const columns[] = {&user, &text};
    if (row_format_is_for_people(format))
        return print_letters(digest, NULL, error);
    struct row_writer *writer = NULL;
    int result = rows_begin(&writer, format, columns, ARRAY_LENGTH(columns), stdout, error);
    return rows_end(writer, result < 0 ? result : print_letters(digest, writer, error), error);
}

static int run(const struct invocation *invocation)
{
    struct digest digest = {&invocation->settings};
    int status = filter_from_options(invocation, &digest.filter);
    if (status != 0 || (status = reading_open_store(invocation, &digest.store)) != 0)
        return status;
    struct error error;
    int result = digest.store ? gather(&digest, &error) : 0;
    if (result == 0)
        result = print(&digest, format_from_options(invocation), &error);
    if (!digest.store)
        reading_say_no_rows(invocation, NULL);
    advice_history_free(&digest.history);
    troubles_free(&digest.troubles);
    store_close(digest.store);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}

const struct command digest_command = {
    .name = "digest",
    .summary = "write each user a short text on what failed or was wasted",
    .description =
        "For each user, says what failed and why, what was wasted, and which lines to change. It "
        "sends nothing, and prints nothing for a user with nothing worth saying.\n"
        "The filters choose the finished jobs that it tells of. Its advice rests on all of that "
        "user's runs. CSV and JSON have a row for each text.",
    .example = "jobmon digest --during 7d..\n"
               "jobmon digest --during 2026-11 --format json",
    .options = {format_options, filter_options},
    .settings = "database",
    .run = run,
};
