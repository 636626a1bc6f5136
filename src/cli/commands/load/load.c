/* jobmon load: puts job folders, or a scheduler's history, into the database. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "cli/commands/load/folders.h"
#include "cli/commands/load/user_databases.h"
#include "cli/message.h"
#include "import/history.h"
#include "spool/reader.h"

struct import {
    struct load *load;
    bool store_failed;
    struct part_list steps;
};

static int take_import(void *context, const struct job *job, struct error *error)
{
    struct import *import = context;
    progress_count(&import->load->progress);
    int result = store_put_import(import->load->writer, job, &import->steps, error);
    import->store_failed = result < 0;
    return result;
}

static int take_folders(void *context, const char *path, struct error *error)
{
    struct import *import = context;
    int result = load_folders(import->load, path, error);
    import->store_failed = result < 0;
    return result;
}

static int load_history(struct load *load, const struct importer *source, const char *path,
                        const char *header, struct error *error)
{
    struct import import = {load, false};
    struct job_sink sink = {take_import, &import, &import.steps, take_folders};
    int problems = importer_read(source, path, header, &sink, &load->progress.problems, error);
    parts_free(&import.steps);
    if (import.store_failed)
        return problems;
    if (problems < 0)
        warner_say(&load->progress.problems, "%s", error->text);
    load->problems += problems < 0 ? 1 : problems;
    return 0;
}

static int load_all(struct load *load, const struct invocation *invocation,
                    const struct importer *source, const char *spool, struct error *error)
{
    const char *header = option_text(invocation, "header", NULL);
    int result = 0;
    /* There is no spool before the first job, and that is no failure. */
    if (spool[0] && (access(spool, F_OK) == 0 || errno != ENOENT))
        result = load_folders(load, spool, error);
    for (char **path = invocation->operands; result == 0 && *path; path++)
        result = source ? load_history(load, source, *path, header, error)
                        : load_folders(load, *path, error);
    if (result == 0)
        result = store_flush(load->writer, error);
    return result < 0 ? result : store_refresh_stale_rows(load->writer, error);
}

static void say_summary(const struct load *load, struct load_counts counts, const char *spool,
                        bool is_import)
{
    int64_t unchanged = counts.unchanged + load->unopened;
    int64_t total = counts.added + counts.updated + unchanged;
    if (total)
        say("loaded %" PRId64 " %s%s: %" PRId64 " new, %" PRId64 " updated, %" PRId64 " unchanged",
            total, is_import ? "record" : "job folder", plural(total), counts.added, counts.updated,
            unchanged);
    else if (spool[0] && !load->problems)
        say("no job folders in %s yet; put 'jobmon start' in a job script", spool);
    else if (!load->problems)
        say("found no %s", is_import ? "jobs that have started" : "job folders");
}

static int find_source(const struct invocation *invocation, const struct importer **found)
{
    const char *name = option_text(invocation, "from", NULL);
    *found = NULL;
    for (enum figure_source source = 0; name && source < SOURCE_COUNT; source++) {
        if (importers[source].operand && strcmp(figure_source_names[source], name) == 0)
            *found = &importers[source];
    }
    if (name && !*found)
        return say_usage(invocation, "--from: '%.80s' is not one of: %s", name, &importer_names[1]);
    if (option_given(invocation, "header") && !(*found && (*found)->takes_header))
        return say_usage(invocation, "--header is for a history in a table, as with --from sacct");
    if (*found && !invocation->operand_count)
        return say_usage(invocation, "--from %s needs a %s", name, (*found)->operand);
    return 0;
}

static int run_load(const struct invocation *invocation)
{
    const struct importer *source;
    int64_t lock_timeout_ms = STORE_LOCK_TIMEOUT_MS;
    if (find_source(invocation, &source) != 0 ||
        option_duration_ms(invocation, "lock-timeout", &lock_timeout_ms) != 0)
        return EXIT_USAGE;
    int status;
    if (user_databases_take_over_load(invocation, &status))
        return status;
    struct error error;
    char spool[PATH_MAX] = "";
    if (!invocation->operand_count &&
        spool_search_root(invocation->settings.spool_dir, spool, sizeof spool, &error) < 0)
        return say_failure(&error);

    bool is_quiet = option_given(invocation, "quiet");
    struct load load = {0};
    progress_start(&load.progress, "jobs read", !is_quiet);
    int result = store_open_within(&load.store, invocation->settings.database, STORE_WRITE,
                                   lock_timeout_ms, &error);
    if (result == 0)
        result = store_writer_new(&load.writer, load.store, &load.progress.problems, &error);
    if (result == 0)
        result = load_all(&load, invocation, source, spool, &error);
    progress_clear(&load.progress);
    if (result == 0) {
        struct load_counts counts = store_writer_counts(load.writer);
        load.problems += counts.problems;
        load.problems +=
            user_databases_update(&invocation->settings, load.store, &load.progress.problems);
        if (!is_quiet)
            say_summary(&load, counts, spool, source != NULL);
    }
    store_writer_free(load.writer);
    store_close(load.store);
    if (result < 0)
        return say_failure(&error);
    return load.problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct option_spec load_options[] = {
    {"from", &importer_names[1],
     "import a history: each PATH is a file, plain or gzip (- for stdin), or a Cylc run directory"},
    {"header", "LIST", "the columns of a history that has no header, with commas"},
    {"lock-timeout", "TIME", "how long to wait for another process's lock (default 20s)"},
    {"quiet", NULL, "print nothing but problems"},
    {0},
};

const struct command load_command = {
    .name = "load",
    .operands = "[PATH...]",
    .max_operands = ANY_NUMBER,
    .summary = "put job folders, or a scheduler's history, into the database",
    .description =
        "Loads the job folders at or under each PATH, or else the spool. It follows no link below "
        "PATH. Loading again is safe and quick: a running job's row is brought up to date, and "
        "nothing is counted twice. Several loads can run at once.\n"
        "A job's monitors, its nodes and the scheduler's record of it become one row, in whatever "
        "order they are loaded. A folder or line that cannot be read is named and skipped, the "
        "rest is loaded, and the exit status is 1.",
    .example = "jobmon load && jobmon report\n"
               "jobmon load --from sacct history.txt\n"
               "jobmon load --from nextflow trace.txt\n"
               "jobmon load --from cylc ~/cylc-run/demo/run1",
    .options = {load_options},
    .settings = "spool_dir database user_databases",
    .run = run_load,
};
