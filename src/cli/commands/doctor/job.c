/* `doctor` on the job: who runs it, where its use is read, and why there. */
#include <string.h>

#include "base/clock.h"
#include "cgroup/counters.h"
#include "cli/commands/doctor/doctor.h"
#include "model/job_column.h"
#include "target/survey.h"

#define OWN_CGROUP_REMEDY                                                                       \
    "give the job a cgroup of its own, such as with `systemd-run --user --scope ./script`, or " \
    "set cgroup_parent and use `jobmon run`"

struct job_check {
    struct sheet *sheet;
    const struct target_request *request;
    struct target target;
    struct survey survey;
};

struct sentence {
    char text[PATH_MAX + 256];
};

static const char *const ownership_names[] = {
    [OWNERSHIP_MISSING] = "missing",     [OWNERSHIP_HIDDEN] = "not-visible",
    [OWNERSHIP_SHARED] = "shared",       [OWNERSHIP_STRANGERS] = "strangers",
    [OWNERSHIP_ELSEWHERE] = "elsewhere", [OWNERSHIP_UNCHECKED] = "unchecked",
    [OWNERSHIP_PRIVATE] = "private",     [OWNERSHIP_CONTAINER] = "container",
    [OWNERSHIP_NAMED] = "named",         [OWNERSHIP_JOB] = "job",
};

static struct sentence explain_ownership(const struct survey *survey,
                                         const struct controller_cgroup *cgroup)
{
    static const char *const plain[] = {
        [OWNERSHIP_MISSING] = "no cgroup hierarchy has this controller",
        [OWNERSHIP_HIDDEN] = "not visible through any mount",
        [OWNERSHIP_STRANGERS] = "shared with processes that are not visible from here",
        [OWNERSHIP_ELSEWHERE] = "the watched process is not in it",
        [OWNERSHIP_UNCHECKED] = "not known to be the job's own",
        [OWNERSHIP_PRIVATE] = "it holds only the job's processes",
        [OWNERSHIP_NAMED] = "named by --cgroup",
    };
    struct sentence why;
    if (cgroup->ownership == OWNERSHIP_SHARED)
        TEXT_FORMAT(why.text, "shared: it is %s", cgroup->shared_with);
    else if (cgroup->ownership == OWNERSHIP_STRANGERS && cgroup->stranger)
        TEXT_FORMAT(why.text, "shared with other processes, such as %d", cgroup->stranger);
    else if (cgroup->ownership == OWNERSHIP_JOB)
        TEXT_FORMAT(why.text, "%s's directory for the whole job", survey->dir.scheduler->title);
    else if (cgroup->ownership == OWNERSHIP_CONTAINER)
        TEXT_FORMAT(why.text, "made for this job by %s",
                    survey->dir.scheduler ? survey->dir.scheduler->title : "a container runtime");
    else
        TEXT_COPY(why.text, plain[cgroup->ownership]);
    return why;
}

static struct sentence job_directory(const struct controller_cgroup *cgroup)
{
    struct sentence path = {""};
    if (cgroup->place->version)
        TEXT_FORMAT(path.text, "%.*s", (int)MAX(cgroup->level, 1), cgroup->place->path);
    return path;
}

static void show_job_facts(struct job_check *check)
{
    const struct job *job = &check->target.job;
    static const enum column_id shown[] = {
        COLUMN_job_id,        COLUMN_attempt,
        COLUMN_name,          COLUMN_scheduler,
        COLUMN_cluster,       COLUMN_workflow,
        COLUMN_cycle,         COLUMN_array_index,
        COLUMN_user,          COLUMN_host,
        COLUMN_started,       COLUMN_time_limit_ms,
        COLUMN_cpus,          COLUMN_memory_limit_bytes,
        COLUMN_nodes,         COLUMN_scope,
        COLUMN_memory_source, COLUMN_cpu_source,
        COLUMN_cpu_quota,     COLUMN_cgroup,
        COLUMN_account,       COLUMN_partition,
        COLUMN_qos,           COLUMN_ntasks,
        COLUMN_gpus,
    };
    for (size_t i = 0; i < ARRAY_LENGTH(shown); i++)
        sheet_fact(check->sheet, (struct fact_key){.name = job_column(shown[i])->name},
                   job_column(shown[i])->type, job_get(job, shown[i]));
}

static void show_job(struct job_check *check)
{
    struct sheet *sheet = check->sheet;
    const struct job *job = &check->target.job;
    const struct job_origin *origin = &check->survey.origin;
    sheet_heading(sheet, "Job");
    sheet_line(sheet, "scheduler", "%s", origin->scheduler ? origin->scheduler->title : "none");
    if (job->cluster[0])
        sheet_line(sheet, "cluster", "%s", job->cluster);
    if (origin->engine)
        sheet_line(sheet, "workflow engine", "%s%s%s", origin->engine->title,
                   job->workflow[0] ? ", workflow " : "", job->workflow);
    if (job->id_is_generated == 1)
        sheet_line(sheet, "id", "generated at each start");
    else
        sheet_line(sheet, "id", "%s, attempt %jd", job->job_id, (intmax_t)job->attempt);
    sheet_line(sheet, "name", "%s", job->name[0] ? job->name : "-");
    sheet_line(sheet, "user and host", "%s on %s", job->user, job->host);
    sheet_line(sheet, "memory limit", "%s",
               is_known(job->memory_limit_bytes) ? format_bytes(job->memory_limit_bytes).text
                                                 : "none found");
    sheet_line(sheet, "CPUs", "%s%s", format_cell(CELL_REAL, (union cell){.real = job->cpus}).text,
               isnan(job->cpu_quota) ? "" : ", under a quota");
    sheet_line(sheet, "time limit", "%s",
               is_known(job->time_limit_ms) ? format_duration(job->time_limit_ms).text
                                            : "none found");
}

static void show_source(struct job_check *check, const char *label, enum controller controller,
                        enum figure_source source)
{
    const struct controller_cgroup *cgroup = &check->survey.controllers[controller];
    struct sentence why = explain_ownership(&check->survey, cgroup);
    if (source == SOURCE_CGROUP_V1 || source == SOURCE_CGROUP_V2) {
        sheet_line(check->sheet, label, "from the v%d cgroup %s (%s)", cgroup->place->version,
                   job_directory(cgroup).text, why.text);
        return;
    }
    struct sentence reason;
    if (check->request->source == CHOOSE_PROC)
        TEXT_COPY(reason.text, "as --source asks");
    else if (controller_cgroup_is_own(cgroup))
        TEXT_COPY(reason.text, "the job's cgroup lacks this controller");
    else if (cgroup->ownership == OWNERSHIP_MISSING)
        reason = why;
    else
        TEXT_FORMAT(reason.text, "cgroup %s: %s", cgroup->place->path, why.text);

    if (source != SOURCE_PROC)
        sheet_line(check->sheet, label, "not measured (%s)", reason.text);
    else if (check->target.members_fd >= 0)
        sheet_line(check->sheet, label, "from /proc, for each process in %s (%s)",
                   check->target.job.cgroup, reason.text);
    else
        sheet_line(check->sheet, label, "from /proc, for process %d and its descendants (%s)",
                   check->target.tree_root, reason.text);
}

static void show_sources(struct job_check *check)
{
    static const char *const scopes[] = {
        [SCOPE_JOB] = "job: all of its use on this node, and nobody else's",
        [SCOPE_SHARED] = "shared: the figures include others' use",
        [SCOPE_PARTIAL] = "partial: some of the job's processes may be missed",
    };
    const struct job *job = &check->target.job;
    sheet_heading(check->sheet, "Measured");
    show_source(check, "memory", CONTROLLER_MEMORY, job->memory_source);
    show_source(check, "CPU time", CONTROLLER_CPUACCT, job->cpu_source);
    if (is_known(job->started_ms))
        sheet_line(check->sheet, "counted from", "%s",
                   format_local_instant(job->started_ms, "%Y-%m-%d %H:%M:%S").text);
    else
        sheet_line(check->sheet, "counted from", "%s",
                   check->target.cgroups_are_fresh ? "the job's start" : "the first sample");
    sheet_line(check->sheet, "scope", "%s", scopes[job->scope]);

    const char *unmeasured = "network traffic, the bytes that go to network "
                             "file systems, and nodes on which no monitor runs";
    sheet_line(check->sheet, "not measured", "%s", unmeasured);
    sheet_text(check->sheet, (struct fact_key){.name = "not_measured"}, unmeasured);
}

static void show_controllers(struct job_check *check)
{
    struct sheet *sheet = check->sheet;
    sheet_heading(sheet, "Controllers");
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        const struct controller_cgroup *cgroup = &check->survey.controllers[c];
        const struct cgroup_place *place = cgroup->place;
        const char *name = cgroup_controller_name(c);
        struct sentence why = explain_ownership(&check->survey, cgroup);
        char directory[PATH_MAX] = "";
        if (controller_cgroup_is_visible(cgroup))
            cgroup_place_file(place, cgroup->level, NULL, directory);

        sheet_fact(sheet, (struct fact_key){"controllers", name, "version"}, CELL_COUNT,
                   (union cell){.integer = place->version ? place->version : UNKNOWN});
        sheet_text(sheet, (struct fact_key){"controllers", name, "path"},
                   place->version ? place->path : NULL);
        sheet_text(sheet, (struct fact_key){"controllers", name, "directory"}, directory);
        sheet_text(sheet, (struct fact_key){"controllers", name, "verdict"},
                   ownership_names[cgroup->ownership]);
        sheet_text(sheet, (struct fact_key){"controllers", name, "reason"}, why.text);

        if (!place->version)
            sheet_line(sheet, name, "none");
        else if (c > 0 && place == cgroup[-1].place)
            sheet_line(sheet, name, "v%d, the same", place->version);
        else
            sheet_line(sheet, name, "v%d %s (%s)", place->version, place->path,
                       controller_cgroup_is_own(cgroup) ? "the job's" : why.text);
    }
}

static void show_counters(struct job_check *check)
{
    struct sheet *sheet = check->sheet;
    struct sample sample = {0};
    struct counters counters;
    struct error error;
    counters_open(&counters, &check->target.cgroups, check->target.proc_fd);
    if (counters_read(&counters, true, &sample, &error) < 0)
        sheet_problem(sheet, "check that the path is a cgroup file system, or use --source proc",
                      "A poll fails: %s.", error.text);
    counters_close(&counters);

    char lacking[METRIC_COUNT * (METRIC_NAME_MAX_BYTES + 2)] = "";
    sheet_heading(sheet, "Counters in the job's cgroups, now");
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct column *column = &metrics[metric].series;
        union cell value = {.integer = metric_column_value(metric, sample_get(&sample, metric))};
        sheet_fact(sheet, (struct fact_key){"counters", NULL, column->name}, column->type, value);
        if (sample_has(&sample, metric))
            sheet_line(sheet, column->name, "%s", format_cell(column->type, value).text);
        else if (metric == METRIC_KERNEL_PEAK ||
                 (metric < METRIC_RECORDED_COUNT && metric_readings[metric].v2.file[0]))
            text_append(lacking, sizeof lacking, "%s%s", lacking[0] ? ", " : "", column->name);
    }
    if (lacking[0])
        sheet_line(sheet, "lacking", "%s",
                   sample_is_empty(&sample) ? "all: no cgroup is read" : lacking);

    if (sample_has(&sample, METRIC_RSS) && !sample_has(&sample, METRIC_KERNEL_PEAK))
        sheet_problem(sheet, "Linux 5.19 or later has memory.peak; until then, shorten --interval",
                      "This kernel keeps no high-water mark, so a spike between two polls is "
                      "missed.");
}

static const char *cgroup_remedy(const struct survey *survey,
                                 const struct controller_cgroup *cgroup)
{
    const struct scheduler *scheduler = survey->origin.scheduler;
    if (cgroup->ownership == OWNERSHIP_HIDDEN)
        return "mount the cgroup file system at /sys/fs/cgroup in this namespace, or point "
               "cgroup_root at it";
    if (scheduler_is_batch(scheduler))
        return scheduler->remedy;
    if (controller_cgroup_is_own(cgroup))
        return "enable the controller in the parent's cgroup.subtree_control; under systemd, set "
               "MemoryAccounting=yes and CPUAccounting=yes for the unit";
    return OWN_CGROUP_REMEDY;
}

static void note_problems(struct job_check *check)
{
    struct sheet *sheet = check->sheet;
    const struct job *job = &check->target.job;
    const struct survey *survey = &check->survey;
    const struct controller_cgroup *memory = &survey->controllers[CONTROLLER_MEMORY];
    const struct controller_cgroup *cpu = &survey->controllers[CONTROLLER_CPUACCT];
    bool is_as_asked = check->request->source == CHOOSE_PROC;
    bool is_batch = scheduler_is_batch(survey->origin.scheduler);

    if (job->scope == SCOPE_SHARED)
        sheet_problem(sheet, "leave out --source cgroup and --cgroup, or " OWN_CGROUP_REMEDY,
                      "The cgroup is shared, so the figures include other processes' use.");
    else if (job->scope == SCOPE_PARTIAL && check->request->cgroup)
        sheet_problem(sheet, "name the job's own directory", "That cgroup is only part of a job.");
    else if (job->scope == SCOPE_PARTIAL)
        sheet_problem(sheet, cgroup_remedy(survey, memory),
                      "The job has no cgroup of its own, so processes that the scheduler starts "
                      "for it, such as steps, are missed.");
    else if (!is_as_asked && !check->target.cgroups.dirs[CONTROLLER_MEMORY].version)
        sheet_problem(sheet, cgroup_remedy(survey, memory), "%s",
                      job->memory_source ? "Memory comes from /proc, which costs more and misses "
                                           "spikes between polls and OOM kills."
                                         : "Memory cannot be measured.");
    else if (!is_as_asked && !check->target.cgroups.dirs[CONTROLLER_CPUACCT].version)
        sheet_problem(sheet, cgroup_remedy(survey, cpu), "%s",
                      job->cpu_source ? "CPU time comes from /proc, which costs more and can miss "
                                        "processes that live between two polls."
                                      : "CPU time cannot be measured.");

    if (is_batch && job->nodes > 1)
        sheet_problem(sheet,
                      scheduler_named(job->scheduler)->on_all_nodes
                          ? scheduler_named(job->scheduler)->on_all_nodes
                          : "start a monitor on each node, with a spool that they share",
                      "The job has %jd nodes, and one monitor sees only its own.",
                      (intmax_t)job->nodes);
}

bool doctor_check_job(struct sheet *sheet, const struct monitor_request *asked)
{
    const struct target_request *request = &asked->target;
    struct job_check check;
    struct error error;
    check.sheet = sheet;
    check.request = request;
    bool is_found = target_find_explained(request, &check.target, &check.survey, NULL, &error) == 0;
    show_job_facts(&check);
    if (is_found) {
        show_job(&check);
        show_sources(&check);
        note_problems(&check);
    } else {
        sheet_problem(sheet,
                      "check --cgroup, --source, --sysroot and cgroup_root against the "
                      "controllers' paths",
                      "Nothing can be measured: %s.", error.text);
    }
    if (check.survey.controllers[0].place)
        show_controllers(&check);
    if (is_found) {
        show_counters(&check);
        doctor_check_devices(sheet, asked, &check.target);
    }
    target_close(&check.target);
    return is_found;
}
