/* Imports the history of a Cylc run: each submission that ran is one attempt. */
#include "import/cylc/run.h"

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

struct run {
    char folder[PATH_MAX];
    char workflow[JOB_TEXT_SIZE];
    char user[JOB_TEXT_SIZE];
    const struct job_sink *sink;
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
    struct error cause;
    if (submission->profile.length && cylc_profile_parse(submission->profile, job, &cause) < 0)
        add_problem(run, cause.text);
    return run->sink->take(run->sink->context, job, error);
}

static int find_database(const char *path, struct run *run, char database[PATH_MAX],
                         struct error *error)
{
    struct stat status;
    if (!realpath(path, run->folder))
        return error_system(error, errno, "%s", path);
    if (!text_format(database, PATH_MAX, "%s/log/db", run->folder))
        return error_system(error, ENAMETOOLONG, "%s", path);
    int code = stat(database, &status) < 0 ? errno : 0;
    if (code == ENOENT || code == ENOTDIR)
        return error_set(error, ENOENT,
                         "%s has no log/db; give the folder of one run, such as "
                         "~/cylc-run/NAME/runN",
                         path);
    if (code != 0)
        return error_system(error, code, "%s", database);
    if (!S_ISREG(status.st_mode))
        return error_set(error, EINVAL, "%s is not a regular file", database);
    user_name(status.st_uid, run->user, sizeof run->user);
    return 0;
}

int cylc_read_run(const char *path, const struct job_sink *sink, const struct warner *warner,
                  struct error *error)
{
    char database[PATH_MAX];
    struct run run = {.sink = sink, .problems = {.path = database, .warner = warner}};
    int result = find_database(path, &run, database, error);
    if (result < 0)
        return result;
    run.workflow_is_guessed = !workflow_from_path(&run);
    result = cylc_database_read(database, &(struct cylc_sink){take_submission, &run}, error);
    return result < 0 ? result : problems_finish(&run.problems);
}
