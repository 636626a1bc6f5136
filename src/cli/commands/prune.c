/* jobmon prune: removes old job folders once the database has them, and old rows if asked. */
#include "store/prune.h"

#include <inttypes.h>
#include <limits.h>

#include "base/clock.h"
#include "cli/commands/load/user_databases.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "spool/claim.h"
#include "spool/removal.h"

/* A folder that is cut off may be a copy under way, until it has stood still for this long. */
#define COPY_WAIT_MS HOUR_MS

struct pruning {
    struct store *store; /* NULL if there is no database yet */
    int64_t cutoff_ms;
    bool is_dry_run;
    bool store_failed;
    struct progress progress;
    int64_t folders, rows, problems;
    int64_t not_loaded, too_new, still_arriving; /* old folders that were kept */
};

static void note_problem(void *context, const char *message)
{
    struct pruning *pruning = context;
    pruning->problems++;
    warner_say(&pruning->progress.problems, "%s", message);
}

/* A bare folder has no start, so it never is: jobmon may not have written it. */
static bool is_old_and_finished(const struct job *job, int64_t cutoff_ms)
{
    if (job->state == STATE_RUNNING || !is_known(job->started_ms))
        return false;
    /* A silent monitor may only be suspended with its job. */
    if (job->state == STATE_LOST && job->end_reason == END_SILENCE)
        cutoff_ms = MIN(cutoff_ms, clock_realtime_ms() - DAY_MS);
    return add_known(job->started_ms, job->wall_ms) < cutoff_ms;
}

static void remove_folder(struct pruning *pruning, const struct job_folder *folder)
{
    struct error error;
    /* Its monitor is only suspended, or a new one has just taken it. */
    if (folder_is_locked(folder->fd))
        return;
    if (pruning->is_dry_run) {
        char printable[4 * PATH_MAX];
        progress_clear(&pruning->progress);
        puts(text_printable(printable, sizeof printable, folder->path));
    } else if (folder_remove(folder, &error) < 0) {
        note_problem(pruning, error.text);
        return;
    }
    pruning->folders++;
}

/* Removes an old folder if nothing of it would be lost. */
static int remove_if_stored(struct pruning *pruning, const struct job_folder *folder,
                            struct job_detail *detail, struct error *error)
{
    if (detail->notes.has_unknown || folder_has_unknown_file(folder)) {
        pruning->too_new++;
        return 0;
    }
    int is_stored = pruning->store ? store_holds_folder(pruning->store, detail, error) : 0;
    if (is_stored == 0) {
        pruning->not_loaded++;
        /* Files can grow unnoticed after a load has taken their folder for finished. */
        if (!pruning->is_dry_run && pruning->store)
            folder_touch(folder);
    } else if (is_stored > 0 && detail->notes.is_cut_off && detail->job.end_reason != END_SILENCE &&
               folder_quiet_ms(folder) < COPY_WAIT_MS) {
        pruning->still_arriving++;
    } else if (is_stored > 0) {
        remove_folder(pruning, folder);
    }
    return MIN(is_stored, 0);
}

static int prune_folder(void *context, const struct job_folder *folder, struct error *error)
{
    struct pruning *pruning = context;
    progress_count(&pruning->progress);
    AUTO_DETAIL struct job_detail detail;
    job_detail_clear(&detail);
    int result = spool_read(folder, SPOOL_SUMMARY, &detail, error);
    if (result == 0 && is_old_and_finished(&detail.job, pruning->cutoff_ms)) {
        job_detail_free(&detail);
        result = spool_read(folder, SPOOL_EVERYTHING, &detail, error);
    }
    if (result < 0 && result != -EAGAIN && result != -ENOENT)
        note_problem(pruning, error->text);
    if (result < 0 || !is_old_and_finished(&detail.job, pruning->cutoff_ms))
        return 0;
    result = remove_if_stored(pruning, folder, &detail, error);
    pruning->store_failed = result < 0;
    return result;
}

static int prune_under(struct pruning *pruning, const char *path, struct error *error)
{
    struct spool_visitor visitor = {
        .visit = prune_folder, .problem = note_problem, .context = pruning};
    int result = spool_walk(path, &visitor, error);
    if (result < 0 && !pruning->store_failed)
        note_problem(pruning, error->text);
    return pruning->store_failed ? result : 0;
}

static int prune_folders(struct pruning *pruning, const struct invocation *invocation,
                         struct error *error)
{
    int result = 0;
    for (char **path = invocation->operands; result == 0 && *path; path++)
        result = prune_under(pruning, *path, error);
    if (invocation->operand_count)
        return result;
    char spool[PATH_MAX];
    result = spool_search_root(invocation->settings.spool_dir, spool, sizeof spool, error);
    if (result < 0 || (access(spool, F_OK) < 0 && errno == ENOENT))
        return result;
    return prune_under(pruning, spool, error);
}

/* Pruning never creates a database. */
static int open_store(struct pruning *pruning, const char *path, bool writes, struct error *error)
{
    int result = store_open(&pruning->store, path, STORE_READ, error);
    if (result < 0 || !writes)
        return result == -ENOENT ? 0 : result;
    store_close(pruning->store);
    return store_open(&pruning->store, path, STORE_WRITE, error);
}

static void say_kept(int64_t count, const char *why)
{
    if (count)
        say("kept %" PRId64 " old job folder%s %s", count, plural(count), why);
}

static void say_summary(const struct pruning *pruning, bool with_rows)
{
    char rows[64] = "";
    if (with_rows)
        TEXT_FORMAT(rows, " and %" PRId64 " row%s", pruning->rows, plural(pruning->rows));
    (void)fflush(stdout);
    say("%s %" PRId64 " job folder%s%s", pruning->is_dry_run ? "would remove" : "removed",
        pruning->folders, plural(pruning->folders), rows);
    say_kept(pruning->not_loaded, "that the database lacks; run 'jobmon load' first");
    say_kept(pruning->too_new,
             "with more than this jobmon can read; load and prune with a newer one");
    say_kept(pruning->still_arriving, "whose files are cut off, in case a copy is under way");
}

static int run_prune(const struct invocation *invocation)
{
    int64_t age_ms = UNKNOWN;
    if (option_duration_ms(invocation, "older-than", &age_ms) != 0)
        return EXIT_USAGE;
    if (!is_known(age_ms))
        return say_usage(invocation, "say how old, as in --older-than 30d");
    bool with_rows = option_given(invocation, "rows");
    if (with_rows && invocation->operand_count)
        return say_usage(invocation, "--rows removes all old rows, not only those of a PATH; prune "
                                     "the folders first, then the rows");
    bool is_quiet = option_given(invocation, "quiet");
    struct pruning pruning = {.cutoff_ms = clock_realtime_ms() - age_ms,
                              .is_dry_run = option_given(invocation, "dry-run")};
    progress_start(&pruning.progress, "job folders checked", !is_quiet);
    struct error error;
    /* What a user's own database holds, the site's holds too. Rows are the site's to remove. */
    char room[PATH_MAX];
    const char *database = with_rows ? invocation->settings.database
                                     : settings_database_to_read(&invocation->settings, room);
    int result = open_store(&pruning, database, with_rows && !pruning.is_dry_run, &error);
    /* Folders go first: once its row is gone, a folder no longer counts as loaded. */
    if (result == 0)
        result = prune_folders(&pruning, invocation, &error);
    progress_clear(&pruning.progress);
    if (result == 0 && with_rows && pruning.store)
        result = store_prune_rows(pruning.store, pruning.cutoff_ms, pruning.is_dry_run,
                                  &pruning.rows, &error);
    if (result == 0 && with_rows && pruning.store && !pruning.is_dry_run)
        pruning.problems +=
            user_databases_update(&invocation->settings, pruning.store, &pruning.progress.problems);
    store_close(pruning.store);
    if (!is_quiet && (result == 0 || pruning.folders || pruning.rows))
        say_summary(&pruning, with_rows);
    if (result < 0)
        return say_failure(&error);
    return pruning.problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct option_spec prune_options[] = {
    {"older-than", "TIME", "only jobs that ended longer ago than this, such as 30d; required"},
    {"rows", NULL, "remove such jobs from the database too; takes no PATH"},
    {"dry-run", NULL, "list the folders and count the rows, but remove nothing"},
    {"quiet", NULL, "print no summary"},
    {0},
};

const struct command prune_command = {
    .name = "prune",
    .operands = "[PATH...]",
    .max_operands = ANY_NUMBER,
    .summary = "remove old job folders that are loaded, and old rows if asked",
    .description =
        "Removes the job folders at or under each PATH, or else in the spool, whose jobs are "
        "finished, old enough, and in the database with all that the folder says. Reports and "
        "'show' go on working from the database.\n"
        "Only jobmon's own files are removed. A folder that holds anything else stays, and so does "
        "one with nothing but max_rss and cpu_time.",
    .example = "jobmon load && jobmon prune --older-than 30d\n"
               "jobmon prune --older-than 730d --rows --dry-run",
    .options = {prune_options},
    .settings = "spool_dir database user_databases",
    .run = run_prune,
};
