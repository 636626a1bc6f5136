/* jobmon suggest: what each job should ask for. */
#include "cli/commands/suggest/gather.h"
#include "cli/commands/suggest/output.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/reading.h"

static const struct option_spec options[] = {
    {"by", "KEY[,KEY...]", "advice for each value of KEY, as in report; the default is family"},
    {"retries", NULL, "add a smaller first try, for jobs that are retried when they are killed"},
    {"scale-with", "tag:NAME", "memory and time as functions of this tag's number"},
    {"at", "VALUE", "with --scale-with, the advice for this number"},
    {"for", DIRECTIVE_SYNTAXES, "print lines to paste into that system's files"},
    {0},
};

struct suggestion {
    char key_texts[GROUP_MAX_KEYS][JOB_NAME_SIZE];
    struct advice_history history;
    struct advice_options options;
};

static int read_keys(const struct invocation *invocation, struct suggestion *suggestion)
{
    struct advice_history *history = &suggestion->history;
    struct span name;
    struct error error;
    for (struct span rest = span_of(option_text(invocation, "by", "family"));
         span_split(&rest, ',', &name);) {
        if (history->key_count == GROUP_MAX_KEYS)
            return say_usage(invocation, "--by takes at most %d keys", GROUP_MAX_KEYS);
        char *text = suggestion->key_texts[history->key_count];
        span_copy(text, JOB_NAME_SIZE, span_trim(name));
        if (job_key_parse(text, &history->keys[history->key_count++], &error) < 0)
            return say_usage(invocation, "--by: %s", error.text);
    }
    return 0;
}

static int read_options(const struct invocation *invocation, struct suggestion *suggestion)
{
    const char *scale = option_text(invocation, "scale-with", NULL);
    const char *at = option_text(invocation, "at", NULL);
    struct job_key key = {0};
    struct error error;
    if (option_given(invocation, "for") && option_given(invocation, "format"))
        return say_usage(invocation, "give --for or --format, not both");
    if (scale && (job_key_parse(scale, &key, &error) < 0 || key.kind != KEY_TAG))
        return say_usage(invocation, "--scale-with: '%.80s' is not tag:NAME", scale);
    if (at && !scale)
        return say_usage(invocation, "--at needs --scale-with");
    suggestion->history.scale_tag = key.tag;
    suggestion->options =
        (struct advice_options){option_given(invocation, "retries"), key.tag, scale_parse_size(at)};
    if (at && isnan(suggestion->options.size))
        return say_usage(invocation, "--at: '%.80s' is not a number such as 640 or 2G", at);
    return read_keys(invocation, suggestion);
}

struct request_source {
    const struct suggestion *suggestion;
    char *remarks;
    int *result;
};

static void get_request(const void *context, size_t index, struct resource_request *request)
{
    const struct request_source *source = context;
    const struct advice_options *given = &source->suggestion->options;
    const struct subject *subject = &source->suggestion->history.subjects[index];
    struct advice advice;
    if (advise(subject, given, &advice) < 0) {
        *source->result = -ENOMEM;
        *request =
            (struct resource_request){subject->name, "", UNKNOWN, UNKNOWN, UNKNOWN, 1, UNKNOWN};
        return;
    }
    advice_remarks(&advice, source->remarks, ADVICE_REMARKS_SIZE);
    *request = advice_request(subject, &advice, source->remarks);
}

static int print_lines(const struct suggestion *suggestion, const char *syntax, struct error *error)
{
    char remarks[ADVICE_REMARKS_SIZE];
    int result = 0;
    struct request_source source = {suggestion, remarks, &result};
    struct request_list requests = {get_request, &source, suggestion->history.count};
    if (!directives_print(syntax, &requests, stdout))
        return error_set(error, EINVAL, "no syntax is known for '%s'", syntax);
    return result < 0 ? error_no_memory(error) : 0;
}

static int suggest(const struct invocation *invocation, struct store *store,
                   const struct job_filter *filter, struct suggestion *suggestion,
                   struct error *error)
{
    struct advice_history *history = &suggestion->history;
    int result = advice_gather(store, filter, history, error);
    if (result < 0)
        return result;
    if (history->nameless_jobs && option_given(invocation, "by"))
        say("jobs without %s are left out: %zu", option_text(invocation, "by", ""),
            history->nameless_jobs);
    else if (history->nameless_jobs)
        say("jobs without a name are left out: %zu; see 'jobmon start --name'",
            history->nameless_jobs);
    else if (!history->count)
        reading_say_no_rows(invocation, store);

    const char *syntax = option_text(invocation, "for", NULL);
    if (syntax)
        return print_lines(suggestion, syntax, error);
    return advice_print(history, &suggestion->options, format_from_options(invocation), error);
}

static int run(const struct invocation *invocation)
{
    struct suggestion suggestion = {0};
    struct job_filter filter;
    struct store *store;
    int status = read_options(invocation, &suggestion);
    if (status != 0 || (status = filter_from_options(invocation, &filter)) != 0 ||
        (status = reading_open_store(invocation, &store)) != 0)
        return status;
    struct error error;
    int result = suggest(invocation, store, &filter, &suggestion, &error);
    advice_history_free(&suggestion.history);
    store_close(store);
    return result < 0 ? say_failure(&error) : EXIT_SUCCESS;
}

const struct command suggest_command = {
    .name = "suggest",
    .summary = "say what memory, CPUs, GPUs and time each job should ask for",
    .description =
        "Works out a request for each user's runs of each family: the largest run plus a margin, "
        "which is wider when runs scatter, grow or are few. Memory is for each node. A table puts "
        "the largest savings and the most kills first, and leaves out names with one run.\n"
        "A run that was killed for memory or time puts the advice well above that limit. Runs that "
        "failed, still run or were not seen whole can raise the advice, but never lower it. After "
        "a lasting fall, only the runs since then count. The tasks of an array or of one run of a "
        "workflow are one submission, and always count together.\n"
        "FITTED is the share of past runs that would have fitted the advice made from the "
        "submissions before theirs.",
    .example = "jobmon suggest --since 30d\n"
               "jobmon suggest --family model --for slurm\n"
               "jobmon suggest --retries --for nextflow\n"
               "jobmon suggest --scale-with tag:input_mb --at 640",
    .options = {options, format_options, filter_options},
    .settings = "database",
    .run = run,
};
