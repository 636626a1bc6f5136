/* Imports the history of Cylc runs: each submission that ran is one attempt. */
#include "import/cylc/run.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/user.h"
#include "import/cylc/database.h"
#include "import/cylc/profile.h"
#include "import/problems.h"
#include "sched/engines.h"
#include "sched/scheduler.h"

/* For the runs in a workflow's folder. */
struct search {
    const struct job_sink *sink;
    const struct warner *warner;
    int runs, problems;
    bool sink_failed;
};

struct run {
    char folder[PATH_MAX];
    char workflow[JOB_TEXT_SIZE];
    char user[JOB_TEXT_SIZE];
    struct search *search;
    struct problems problems;
    bool workflow_is_guessed;
    struct job job;
};

/* The id is the path below cylc-run. For a run that was moved: NAME/runN, else the last name. */
static bool workflow_from_path(struct run *run)
{
    static const char root[] = "/cylc-run/";
    const char *id = NULL;
    for (const char *at = run->folder; (at = strstr(at, root)); at++)
        id = at + sizeof root - 1;
    bool is_certain = id != NULL;
    if (!id) {
        int64_t number;
        id = strrchr(run->folder, '/') + 1;
        struct span last = span_of(id);
        if (span_skip_prefix(&last, "run") && parse_count(last, &number) == 0 &&
            id - 1 > run->folder)
            id = (const char *)memrchr(run->folder, '/', (size_t)(id - 1 - run->folder)) + 1;
    }
    TEXT_COPY(run->workflow, id);
    return is_certain;
}

static struct cylc_script script_of(const struct run *run, const struct cylc_submission *submission)
{
    char path[PATH_MAX];
    bool fits = TEXT_FORMAT(path, "%s/log/job/%s/%s/%02" PRId64, run->folder,
                            submission->cycle.start, submission->name.start, submission->number);
    return cylc_read_script(fits ? path : NULL);
}

static void add_problem(struct run *run, const char *cause)
{
    problems_add(&run->problems, 0, "job %s/%02" PRId64 ": %s", run->job.workflow_task,
                 run->job.attempt, cause);
}

static int64_t read_time(struct run *run, struct span text)
{
    int64_t instant_ms = UNKNOWN;
    struct error error;
    if (text.length && parse_instant_ms(text, &instant_ms) < 0) {
        error_format(&error, "'%.60s' is not a time; it stays unknown", text.start);
        add_problem(run, error.text);
    }
    return instant_ms;
}

static enum job_state state_of(const struct cylc_submission *submission)
{
    if (!is_known(submission->status))
        return submission->ended.length ? STATE_ENDED : STATE_RUNNING;
    if (submission->status == 0)
        return STATE_SUCCEEDED;
    /* Cylc enforces a time limit with XCPU, and so do some batch systems. */
    bool timed_out =
        span_equals(submission->signal, "XCPU") || span_equals(submission->signal, "SIGXCPU");
    return timed_out ? STATE_TIMEOUT : STATE_FAILED;
}

static bool really_ran(const struct cylc_submission *submission)
{
    static const char *const modes_without_job[] = {"simulation", "skip"};
    for (size_t i = 0; i < ARRAY_LENGTH(modes_without_job); i++) {
        if (span_equals_ignoring_case(submission->runner, modes_without_job[i]) ||
            span_equals_ignoring_case(submission->platform, modes_without_job[i]))
            return false;
    }
    return submission->started.length || submission->status == 0 || submission->signal.length;
}

static void fill_names(struct run *run, const struct cylc_submission *submission)
{
    struct job *job = &run->job;
    const struct scheduler *batch_system = scheduler_of_cylc_runner(submission->runner);
    bool has_batch_id = batch_system && submission->runner_job_id.length;
    TEXT_COPY(job->workflow, run->workflow);
    cylc_name_task(job, submission->cycle.start, submission->name.start);
    TEXT_COPY(job->job_id, has_batch_id ? submission->runner_job_id.start : job->workflow_task);
    TEXT_COPY(job->scheduler, has_batch_id ? batch_system->name : "cylc");
    TEXT_COPY(job->user, run->user);
    job->attempt = submission->number;
}

static int take_submission(void *context, const struct cylc_submission *submission,
                           struct error *error)
{
    struct run *run = context;
    struct job *job = &run->job;
    if (!really_ran(submission))
        return 0;
    if (!submission->cycle.length || !submission->name.length || submission->number < 1) {
        problems_add(&run->problems, 0, "a job without its cycle, name or number is left out");
        return 0;
    }
    /* A job script has the original id, even if the run was moved. */
    struct cylc_script script = script_of(run, submission);
    if (run->workflow_is_guessed && script.workflow[0])
        TEXT_COPY(run->workflow, script.workflow);
    run->workflow_is_guessed = false;
    job_clear(job);
    job->imported_from = SOURCE_CYLC;
    fill_names(run, submission);
    job->time_limit_ms = script.time_limit_ms;
    job->state = state_of(submission);
    if (job->state == STATE_SUCCEEDED)
        job->exit_status = 0;
    job->started_ms = read_time(run, submission->started);
    int64_t ended_ms = read_time(run, submission->ended);
    if (is_known(job->started_ms) && ended_ms >= job->started_ms)
        job->wall_ms = ended_ms - job->started_ms;
    /* The start is reported only once Python has loaded. A background job's limit runs earlier. */
    int64_t submitted_ms = read_time(run, submission->submitted);
    if (span_equals(submission->runner, "background") && is_known(submitted_ms) &&
        ended_ms >= submitted_ms)
        job->limited_span_ms = ended_ms - submitted_ms;
    struct error cause;
    if (submission->profile.length && cylc_profile_parse(submission->profile, job, &cause) < 0)
        add_problem(run, cause.text);
    int result = run->search->sink->take(run->search->sink->context, job, error);
    run->search->sink_failed = result < 0;
    return result;
}

static int read_run(struct search *search, const char *folder, struct error *error)
{
    char database[PATH_MAX];
    struct stat status;
    struct run run = {.search = search, .problems = {.path = database, .warner = search->warner}};
    if (!realpath(folder, run.folder))
        return error_system(error, errno, "%s", folder);
    if (!TEXT_FORMAT(database, "%s/log/db", run.folder))
        return error_system(error, ENAMETOOLONG, "%s", folder);
    if (stat(database, &status) < 0)
        return error_system(error, errno, "%s", database);
    if (!S_ISREG(status.st_mode))
        return error_set(error, EINVAL, "%s is not a regular file", database);
    user_name(status.st_uid, run.user, sizeof run.user);
    run.workflow_is_guessed = !workflow_from_path(&run);
    int result = cylc_database_read(database, &(struct cylc_sink){take_submission, &run}, error);
    return result < 0 ? result : problems_finish(&run.problems);
}

static bool holds(const char *folder, const char *name, char path[PATH_MAX])
{
    return text_format(path, PATH_MAX, "%s/%s", folder, name) &&
           (access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR));
}

/* A run that cannot be read does not keep the others from loading. */
static int take_run(struct search *search, const char *folder, struct error *error)
{
    char logs[PATH_MAX];
    int result = read_run(search, folder, error);
    if (result < 0 && search->sink_failed)
        return result;
    if (result < 0)
        warner_say(search->warner, "%s", error->text);
    search->problems += result < 0 ? 1 : result;
    search->runs++;
    const struct job_sink *sink = search->sink;
    return sink->take_folders && holds(folder, "log/job", logs)
               ? sink->take_folders(sink->context, logs, error)
               : 0;
}

/* runN is a second name for the latest run. A run itself may be a link to another disk. */
static int may_hold_runs(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "runN") != 0 &&
           strcmp(entry->d_name, "_cylc-install") != 0;
}

static int find_runs(struct search *search, const char *folder, struct error *error)
{
    char path[PATH_MAX];
    if (holds(folder, "log/db", path))
        return take_run(search, folder, error);
    struct dirent **entries;
    int count = scandir(folder, &entries, may_hold_runs, versionsort);
    if (count < 0)
        return error_system(error, errno, "%s", folder);
    int result = 0;
    for (int i = 0; i < count; i++) {
        char run[PATH_MAX];
        if (result == 0 && TEXT_FORMAT(run, "%s/%s", folder, entries[i]->d_name) &&
            holds(run, "log/db", path))
            result = take_run(search, run, error);
        free(entries[i]);
    }
    free(entries);
    return result;
}

int cylc_read_run(const char *path, const struct job_sink *sink, const struct warner *warner,
                  struct error *error)
{
    struct search search = {sink, warner};
    int result = find_runs(&search, path, error);
    if (result == 0 && !search.runs)
        return error_set(error, ENOENT,
                         "%s has no log/db; give the folder of one run, such as "
                         "~/cylc-run/NAME/run1, or the folder above it",
                         path);
    return result < 0 ? result : search.problems;
}
