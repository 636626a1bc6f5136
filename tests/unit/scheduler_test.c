/* Each row of the scheduler table: from a cgroup's path and the environment to a job. */
#include "machine.h"

#include <sys/prctl.h>

#include "model/job_column.h"
#include "render/rows.h"
#include "sched/scheduler.h"

#define ID64 "73051af271105c07e1f493b34856a77e665e3b0b4fc72f76c807dfbffeb881bd"
#define SLURM_V2 "/system.slice/slurmstepd.scope"
#define CYLC                                                                                  \
    "CYLC_TASK_CYCLE_POINT=20260101T0600Z;CYLC_TASK_NAME=forecast;CYLC_TASK_SUBMIT_NUMBER=2;" \
    "CYLC_WORKFLOW_ID=demo/run1"
#define CYLC_TASK                                                                 \
    "cycle=20260101T0600Z family=forecast workflow_run=20260101T0600Z demo/run1 " \
    "workflow_task=20260101T0600Z/forecast"

struct example {
    const char *directory; /* the job's own; "" for none */
    const char *below;     /* the rest of the process's cgroup */
    const char *variables;
    const char *expected; /* every column that is known, in their order */
};

static void describe(const struct job *job, char *text, size_t size)
{
    text[0] = '\0';
    for (size_t i = 0; i < JOB_COLUMN_COUNT; i++) {
        const struct column *column = job_column(i);
        union cell cell = job_get(job, i);
        if (cell_is_known(column->type, cell))
            text_append(text, size, "%s%s=%s", text[0] ? " " : "", column->name,
                        column->type == CELL_TEXT ? cell.text
                                                  : format_cell(column->type, cell).text);
    }
}

static void check(const struct example examples[], size_t count)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        char cgroup[PATH_MAX], found[PATH_MAX] = "";
        TEXT_FORMAT(cgroup, "%s%s", example->directory, example->below);
        set_environment(example->variables);
        struct job_dir dir = scheduler_find_dir(cgroup);
        if (dir.scheduler)
            span_copy(found, sizeof found, dir.path);
        assert_string_equal(found, example->directory);

        struct job job;
        job_clear(&job);
        scheduler_describe(&dir, true, &job);
        describe(&job, found, sizeof found);
        assert_string_equal(found, example->expected);
    }
}

#define CHECK(...)                                          \
    static const struct example examples[] = {__VA_ARGS__}; \
    check(examples, ARRAY_LENGTH(examples))

TEST(slurm)
{
    CHECK(
        {"/slurm/uid_0/job_7", "/step_batch/task_0",
         "SLURM_JOB_ID=7;SLURM_JOB_NAME=fit;SLURM_CLUSTER_NAME=hpc;SLURM_CPUS_ON_NODE=4;"
         "SLURM_MEM_PER_CPU=512;SLURM_JOB_NUM_NODES=2;SLURM_RESTART_COUNT=2",
         "job_id=7 attempt=3 name=fit scheduler=slurm cluster=hpc user=root cpus=4 "
         "memory_limit_bytes=2.0 GiB nodes=2 memory_per_cpu_bytes=512 MiB"},
        {"/slurm_n2/uid_0/job_7", "/step_extern", "", "job_id=7 scheduler=slurm user=root host=n2"},
        {SLURM_V2 "/job_13", "/step_0/user/task_0",
         "SLURM_JOB_ID=13;SLURM_ARRAY_JOB_ID=12;SLURM_ARRAY_TASK_ID=0;SLURM_MEM_PER_NODE=0",
         "job_id=12_0 attempt=1 scheduler=slurm array_index=0 raw_job_id=13"},
        {"/system.slice/n1_slurmstepd.scope/sAB12CD34EF500", "/step_batch/user/task_0", "",
         "job_id=sAB12CD34EF500 scheduler=slurm host=n1"},
        {SLURM_V2 "/sAB12CD34EF500", "/step_batch/user/task_0", "SLURM_JOB_ID=9",
         "job_id=9 attempt=1 scheduler=slurm raw_job_id=sAB12CD34EF500"},
        {"", "/system.slice/slurmd.service", "SLURM_JOB_ID=9;SLURM_MEM_PER_NODE=300",
         "job_id=9 attempt=1 scheduler=slurm memory_limit_bytes=300 MiB"},
        {"", SLURM_V2 "/system", "", ""});
}

TEST(slurm_gives_the_start_and_the_time_limit)
{
    struct job job;
    job_clear(&job);
    set_environment("SLURM_JOB_ID=7;SLURM_JOB_START_TIME=1700000000;SLURM_JOB_END_TIME=1700003600");
    scheduler_describe(&(struct job_dir){0}, true, &job);
    assert_int_equal(job.started_ms, 1700000000000);
    assert_int_equal(job.time_limit_ms, HOUR_MS);
}

TEST(a_slurm_step_reports_the_cpus_of_the_job)
{
#define IN_STEP "SLURM_JOB_ID=7;SLURM_CPUS_ON_NODE=1;SLURM_JOB_NUM_NODES=3;"
    CHECK({"", "/", IN_STEP "SLURM_STEP_NUM_NODES=3;SLURM_NODEID=2;SLURM_JOB_CPUS_PER_NODE=4(x2),8",
           "job_id=7 attempt=1 scheduler=slurm cpus=8 nodes=3"},
          {"", "/", IN_STEP "SLURM_STEP_NUM_NODES=1;SLURM_NODEID=0;SLURM_JOB_CPUS_PER_NODE=4(x3)",
           "job_id=7 attempt=1 scheduler=slurm cpus=4 nodes=3"},
          {"", "/", IN_STEP "SLURM_STEP_NUM_NODES=1;SLURM_NODEID=0;SLURM_JOB_CPUS_PER_NODE=4(x2),8",
           "job_id=7 attempt=1 scheduler=slurm nodes=3"});
}

TEST(pbs_and_torque)
{
    plant("/nodes", "a\na\nb\na\n");
    CHECK(
        {"/pbs_jobs.service/jobid/12[3].srv", "",
         "PBS_JOBID=12[3].srv;PBS_JOBNAME=fit;NCPUS=8;PBS_NODEFILE=@/nodes",
         "job_id=12[3].srv name=fit scheduler=pbs cluster=srv array_index=3 cpus=8 nodes=2 "
         "ntasks=4"},
        {"/site.service/jobid/77.srv", "", "", "job_id=77.srv scheduler=pbs cluster=srv"},
        {"/pbspro/77.srv", "", "", "job_id=77.srv scheduler=pbs cluster=srv"},
        {"/pbspro.slice/pbspro-77\\x5b1\\x5d.my\\x2dsrv.slice", "", "",
         "job_id=77[1].my-srv scheduler=pbs cluster=my-srv array_index=1"},
        {"/pbs_jobs.service/jobs/77.4", "/child", "", "job_id=77[4] scheduler=pbs array_index=4"},
        {"/pbs_jobs.service/jobs/77", "", "PBS_JOBID=77.srv",
         "job_id=77.srv scheduler=pbs cluster=srv"},
        {"/torque/5[2].batch", "",
         "PBS_JOBID=5[2].batch;PBS_JOBNAME=fit-2;PBS_NUM_PPN=40;PBS_WALLTIME=3600",
         "job_id=5[2].batch name=fit scheduler=torque cluster=batch array_index=2 "
         "time_limit_ms=1h00m cpus=40"},
        {"", "/", "PBS_JOBID=5.b;PBS_VERSION=TORQUE-6.1", "job_id=5.b scheduler=torque cluster=b"},
        {"", "/", "PBS_JOBID=5.b", "job_id=5.b scheduler=pbs cluster=b"});
}

TEST(lsf)
{
    CHECK({"/lsf/c1/job.88[3].1234.1700000000", "",
           "LSB_JOBID=88;LSB_JOBINDEX=3;LSB_JOBNAME=fit[3];LSB_MCPU_HOSTS=first-host 4 second 2 ",
           "job_id=88[3] name=fit scheduler=lsf cluster=c1 array_index=3 cpus=4 nodes=2 ntasks=6"},
          {"/lsf/c1/job.88.1234.1700000000", "", "LSB_JOBID=88;LSB_JOBINDEX=0;LSB_DJOB_NUMPROC=2",
           "job_id=88 scheduler=lsf cluster=c1 cpus=2"});
}

TEST(grid_engine)
{
    CHECK({"/UGE/41.1", "", "JOB_ID=41;JOB_NAME=fit;SGE_TASK_ID=undefined;NSLOTS=2;RESTARTED=0",
           "job_id=41 attempt=1 name=fit scheduler=gridengine cpus=2"},
          {"/ocs.slice/ocs-jobs.slice/ocs.41.7.scope", "",
           "JOB_ID=41;SGE_TASK_ID=7;RESTARTED=1;NHOSTS=2;NSLOTS=8;PE=mpi",
           "job_id=41.7 attempt=2 scheduler=gridengine array_index=7 nodes=2 ntasks=8 "
           "parallel_environment=mpi"},
          {"", "/", "JOB_ID=41;NSLOTS=1;PE=submitters",
           "job_id=41 attempt=1 scheduler=gridengine cpus=1"},
          {"", "/", "JOB_ID=41;JOB_NAME=from-a-build-server", ""});
}

TEST(a_parallel_grid_engine_job_is_its_slice)
{
#define OCS_JOBS "/ocs.slice/ocs-jobs.slice"
    CHECK({OCS_JOBS "/ocs-jobs-41.slice", "/ocs.41.master.scope", "JOB_ID=41;NSLOTS=8",
           "job_id=41 attempt=1 scheduler=gridengine cpus=8"},
          {OCS_JOBS "/ocs-jobs-41.slice", "/ocs.41-1.n2.scope", "JOB_ID=40",
           "job_id=41 scheduler=gridengine"},
          {OCS_JOBS "/ocs-jobs-41.7.slice", "/ocs.41.7.1.n2.scope", "",
           "job_id=41.7 scheduler=gridengine"});
}

TEST(grid_engine_keeps_limits_in_the_spool)
{
#define SPOOL "SGE_JOB_SPOOL_DIR=@/active_jobs/41.1"
    plant("/active_jobs/41.1/config", "h_vmem=500M\nhost_slots=2\njob_id=41\n");
    CHECK({"", "/", "JOB_ID=41;NHOSTS=2;NSLOTS=8;" SPOOL,
           "job_id=41 attempt=1 scheduler=gridengine cpus=2 memory_limit_bytes=1000 MiB nodes=2 "
           "ntasks=8 memory_per_cpu_bytes=500 MiB"},
          {"", "/", "JOB_ID=42;" SPOOL, "job_id=42 attempt=1 scheduler=gridengine"});
}

TEST(an_htcondor_job_starts_when_its_time_limit_does)
{
#define STARTED "ClusterId = 30\nProcId = 0\nJobCurrentStartDate = 1700000000\n"
    struct job job;
    set_environment("_CONDOR_JOB_AD=@/ad");
    job_clear(&job);
    plant("/ad", STARTED "AllowedJobDuration = 90\nAllowedExecuteDuration = 60\n");
    scheduler_describe(&(struct job_dir){0}, true, &job);
    assert_int_equal(job.started_ms, UNKNOWN);
    plant("/ad", STARTED "AllowedJobDuration = 90\n");
    scheduler_describe(&(struct job_dir){0}, true, &job);
    assert_int_equal(job.started_ms, 1700000000000);
}

TEST(the_nodes_of_a_dag_have_their_own_names)
{
#define NODE "ClusterId = 30\nProcId = 0\nCmd = \"/bin/sh\"\nDAGNodeName = \"align\"\n"
    plant("/usual", NODE "JobBatchName = \"rna.dag+29\"\n");
    plant("/named", NODE "JobBatchName = \"c++\"\n");
    CHECK({"", "/", "_CONDOR_JOB_AD=@/usual",
           "job_id=30.0 attempt=1 name=align scheduler=htcondor workflow=rna.dag"},
          {"", "/", "_CONDOR_JOB_AD=@/named",
           "job_id=30.0 attempt=1 name=align scheduler=htcondor workflow=c++"});
}

TEST(the_launcher_beats_variables_that_leaked)
{
    static const char *const cases[][2] = {
        {"sge_shepherd", "41"}, {"sbatchd", "88"}, {"pbs_mom", "5.b"},
        {"slurmstepd", "7"},    {"bash", "f2Ab3"}, {"condor_starter", "f2Ab3"},
    };
    set_environment(
        "FLUX_JOB_ID=f2Ab3;SLURM_JOB_ID=7;PBS_JOBID=5.b;LSB_JOBID=88;JOB_ID=41;NSLOTS=1");
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct job job;
        job_clear(&job);
        assert_int_equal(prctl(PR_SET_NAME, cases[i][0]), 0);
        scheduler_describe(&(struct job_dir){.caller = getpid()}, true, &job);
        assert_string_equal(job.job_id, cases[i][1]);
    }
}

TEST(htcondor)
{
    plant("/ad", "RequestMemory = ifthenelse(MemoryUsage =!= undefined,MemoryUsage,1)\n"
                 "MemoryProvisioned = 2048\nRequestCpus = 2\nClusterId = 30\nProcId = 4\n"
                 "Cmd = \"/home/u/fit.sh\"\nNumJobStarts = 1\nOwner = \"u\"\n"
                 "GlobalJobId = \"ap1#30.4#1700000000\"\n");
    CHECK(
        {"/system.slice/htcondor/slot1_1.slice", "/slot1_1.scope", "_CONDOR_JOB_AD=@/ad",
         "job_id=30.4 attempt=2 name=fit.sh scheduler=htcondor cluster=ap1 array_index=4 user=u "
         "cpus=2 memory_limit_bytes=2.0 GiB"},
        {"/htcondor/condor_execute_slot1@node", "", "_CONDOR_JOB_AD=@/gone", "scheduler=htcondor"});
}

TEST(flux)
{
#define FLUX_UNITS "/user.slice/user-500.slice/user@500.service/app.slice"
    CHECK({FLUX_UNITS "/imp-shell-0-f2Ab3.service", "", "FLUX_JOB_ID=ƒ2Ab3;FLUX_JOB_NNODES=2",
           "job_id=ƒ2Ab3 scheduler=flux nodes=2"},
          {FLUX_UNITS "/shell-3-f2Ab3.service", "",
           "FLUX_JOB_ID=f9z;FLUX_JOB_SIZE=4;FLUX_ENCLOSING_ID=f2Ab3",
           "job_id=f2Ab3 scheduler=flux"});
}

TEST(containers_and_units)
{
    CHECK({"/system.slice/run-u12.service", "", "", "job_id=run-u12.service scheduler=systemd"},
          {"/user.slice/run-r0a1.scope", "", "", "job_id=run-r0a1.scope scheduler=systemd"},
          {"/system.slice/docker-" ID64 ".scope", "", "", "job_id=73051af27110 scheduler=docker"},
          {"/docker/" ID64, "", "", "job_id=73051af27110 scheduler=docker"},
          {"/machine.slice/libpod-" ID64 ".scope", "/container", "",
           "job_id=73051af27110 scheduler=podman"},
          {"/kubepods/burstable/pod1-2/" ID64, "", "", "job_id=73051af27110 scheduler=kubernetes"},
          {"/kubepods.slice/kubepods-pod1_2.slice/docker-" ID64 ".scope", "", "",
           "job_id=73051af27110 scheduler=kubernetes"},
          {"/system.slice/kubepods-burstable-pod1_2.slice:cri-containerd:" ID64, "", "",
           "job_id=73051af27110 scheduler=kubernetes"},
          {"", "/machine.slice/libpod-conmon-" ID64 ".scope", "", ""},
          {"", "/docker/" ID64 "/system.slice/cron.service", "", ""});
}

TEST(the_path_beats_variables_that_leaked)
{
    CHECK({SLURM_V2 "/job_71", "/step_batch", "SLURM_JOB_ID=7;SLURM_JOB_NAME=outer",
           "job_id=71 scheduler=slurm"},
          {"/pbspro/77.srv", "", "SLURM_JOB_ID=7;PBS_JOBID=77.srv",
           "job_id=77.srv scheduler=pbs cluster=srv"},
          {SLURM_V2 "/job_7/step_0/user/task_0/htcondor/slot1", "", "SLURM_JOB_ID=7",
           "scheduler=htcondor"},
          {SLURM_V2 "/job_7", "/step_0/docker/" ID64, "", "job_id=7 scheduler=slurm"});
}

TEST(engines_merge_with_the_batch_system)
{
    plant("/new/.command.run", "#!/bin/bash\n### ---\n### name: 'QC:ALIGN (sample 1)'\n");
    plant("/old/.command.run", "#!/bin/bash\n#SBATCH -J nf-x\n# NEXTFLOW TASK: align (2)\n");
    CHECK({SLURM_V2 "/job_7", "/step_batch", "SLURM_JOB_ID=7;SLURM_JOB_NAME=long.name;" CYLC,
           "job_id=7 attempt=2 name=forecast scheduler=slurm workflow=demo/run1 " CYLC_TASK
           " batch_attempt=1"},
          {"/docker/" ID64, "", CYLC,
           "job_id=20260101T0600Z/forecast attempt=2 name=forecast scheduler=cylc "
           "workflow=demo/run1 " CYLC_TASK},
          {"", "/",
           "NXF_TASK_WORKDIR=@/new;NXF_WORKFLOW_NAME=rna;NXF_WORKFLOW_RUN=r;NXF_TASK_PID=9",
           "job_id=9 name=QC:ALIGN scheduler=nextflow workflow=rna family=QC:ALIGN workflow_run=r "
           "workflow_task=QC:ALIGN (sample 1)"},
          {"/pbspro/7.s", "", "NXF_TASK_WORKDIR=@/old;NXF_WORKFLOW_RUN=r;NXF_TASK_PID=9",
           "job_id=7.s name=align scheduler=pbs cluster=s family=align workflow_run=r "
           "workflow_task=align (2) batch_attempt=1"},
          {"", "/", "SNAKEMAKE_RULE=map;SNAKEMAKE_WORKFLOW=rna",
           "name=map scheduler=snakemake workflow=rna family=map"});
}

TEST(shared_cgroups_are_known_by_name)
{
    static const char *const shared[] = {
        "/user.slice/user-1000.slice/session-4.scope",
        "/user.slice/user-1000.slice",
        "/user.slice/user-1.slice/user@1.service/app.slice/vte-spawn-1a.scope",
        "/user.slice/user-1.slice/user@1.service/app.slice/app-org.kde.konsole-2.scope",
        "/system.slice/cron.service",
        "/system.slice/sshd.service",
        "/system.slice/slurmd.service",
        "/init.scope",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(shared); i++)
        assert_non_null(scheduler_shared_cgroup(shared[i]));
    assert_null(scheduler_shared_cgroup("/system.slice/backup.service"));
    assert_null(scheduler_shared_cgroup("/system.slice/cron.service/job1"));
}

TEST(gpus_are_counted_on_this_node)
{
    static const struct {
        const char *variables;
        int64_t gpus;
    } cases[] = {
        {"SLURM_JOB_ID=1;SLURM_GPUS_ON_NODE=2;CUDA_VISIBLE_DEVICES=0", 2},
        {"SLURM_JOB_ID=1;SLURM_JOB_GPUS=1,2,5", 3},
        {"SLURM_JOB_ID=1;SLURM_JOB_NUM_NODES=1;SLURM_STEP_NUM_NODES=1;SLURM_GPUS_ON_NODE=1;"
         "SLURM_JOB_GPUS=0,1",
         2},
        {"SLURM_JOB_ID=1;SLURM_JOB_NUM_NODES=2;SLURM_STEP_NUM_NODES=2;SLURM_GPUS_ON_NODE=1;"
         "SLURM_JOB_GPUS=0,1",
         1},
        {"SLURM_JOB_ID=1;CUDA_VISIBLE_DEVICES=0", UNKNOWN},
        {"PBS_JOBID=1.s;CUDA_VISIBLE_DEVICES=GPU-a1,GPU-b2", 2},
        {"PBS_JOBID=1.s;CUDA_VISIBLE_DEVICES=", UNKNOWN},
        {"LSB_JOBID=1;CUDA_VISIBLE_DEVICES_ORIG=2,3;CUDA_VISIBLE_DEVICES=0", 2},
        {"FLUX_JOB_ID=f1;CUDA_VISIBLE_DEVICES=-1", UNKNOWN},
        {"JOB_ID=1;SGE_ROOT=/sge;SGE_TASK_ID=undefined;SGE_HGR_gpu=gpu0 gpu1", 2},
        {"CUDA_VISIBLE_DEVICES=0", UNKNOWN},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct job job;
        job_clear(&job);
        set_environment(cases[i].variables);
        scheduler_describe(&(struct job_dir){0}, true, &job);
        if (job.gpus != cases[i].gpus)
            fail_msg("%s: %jd GPUs", cases[i].variables, (intmax_t)job.gpus);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_MACHINE(slurm),
        ON_A_MACHINE(slurm_gives_the_start_and_the_time_limit),
        ON_A_MACHINE(a_slurm_step_reports_the_cpus_of_the_job),
        ON_A_MACHINE(gpus_are_counted_on_this_node),
        ON_A_MACHINE(pbs_and_torque),
        ON_A_MACHINE(lsf),
        ON_A_MACHINE(grid_engine),
        ON_A_MACHINE(a_parallel_grid_engine_job_is_its_slice),
        ON_A_MACHINE(grid_engine_keeps_limits_in_the_spool),
        ON_A_MACHINE(an_htcondor_job_starts_when_its_time_limit_does),
        ON_A_MACHINE(the_nodes_of_a_dag_have_their_own_names),
        ON_A_MACHINE(the_launcher_beats_variables_that_leaked),
        ON_A_MACHINE(htcondor),
        ON_A_MACHINE(flux),
        ON_A_MACHINE(containers_and_units),
        ON_A_MACHINE(the_path_beats_variables_that_leaked),
        ON_A_MACHINE(engines_merge_with_the_batch_system),
        cmocka_unit_test(shared_cgroups_are_known_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
