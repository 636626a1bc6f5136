# Jobs that have another job's variables: those submitted from a job, and the components of a
# heterogeneous one.

load helpers
load store

SCOPE=/system.slice/slurmstepd.scope
TASK=(SLURM_ARRAY_JOB_ID=100 SLURM_ARRAY_TASK_ID=3)

# job DIRECTORY MEMORY CPU_MS VARIABLE=VALUE...: a Slurm job's monitor, from start to stop.
job() {
    fake_sysroot v2 "$SCOPE/$1"
    set_memory "$2"
    set_cpu_ms "$3"
    env "${@:4}" bash -c 'jobmon start --strict --sysroot "$0" && jobmon stop --strict --sysroot "$0"' \
        "$SYSROOT"
}

task_and_its_job() {
    job job_103 2*GiB 1000 SLURM_JOB_ID=103 SLURM_JOB_NAME=task "${TASK[@]}"
    job job_200 50*GiB 7000 SLURM_JOB_ID=200 SLURM_JOB_NAME=child "${TASK[@]}"
}

# import COLUMNS CELLS...: of jobs that ran from a minute ago until now.
import() {
    local times cells
    times="$(date -d '1 minute ago' +%FT%T)|$(date +%FT%T)"
    {
        echo "$1|Start|End"
        for cells in "${@:2}"; do echo "$cells|$times"; done
    } | jobmon load --from sacct -
}

@test "a job that an array's task submitted is a row of its own, and an import corrects its id" {
    task_and_its_job
    jobmon load
    assert_equal "$(rows name,max_rss_bytes,cpu_time_ms)" \
        "child|$((50 * GiB))|7000"$'\n'"task|$((2 * GiB))|1000"
    cp "$DATABASE" monitors.db
    local expected=$'100_3|task|100|3|succeeded\n200|child|||failed'
    import 'JobID|JobIDRaw|State' '100_3|103|COMPLETED' '200|200|FAILED'
    assert_equal "$(rows job_id,name,array_id,array_index,state)" "$expected"
    cp monitors.db "$DATABASE"
    import 'JobID|State' '200|FAILED' '100_3|COMPLETED'
    assert_equal "$(rows job_id,name,array_id,array_index,state)" "$expected"
}

@test "the record of a task that had no monitor never joins the job that it submitted" {
    job job_200 GiB 7000 SLURM_JOB_ID=200 SLURM_JOB_NAME=child "${TASK[@]}"
    jobmon load
    cp "$DATABASE" monitors.db
    import 'JobID|JobIDRaw|State' '100_3|103|TIMEOUT'
    assert_equal "$(rows 'name, state = "timeout"')" $'child|0\n|1'
    cp monitors.db "$DATABASE"
    import 'JobID|State' '100_3|TIMEOUT' '200|FAILED'
    assert_equal "$(rows job_id,name,state)" $'100_3||timeout\n200|child|failed'
}

@test "an export with only raw ids leaves an array's task its id" {
    job job_103 GiB 1000 SLURM_JOB_ID=103 "${TASK[@]}"
    jobmon load
    import 'JobIDRaw|State' '103|FAILED'
    assert_equal "$(rows job_id,array_index,state)" '100_3|3|failed'
}

@test "a step counts once, in its own job, whatever id an import gives that" {
    local ran='scheduler=slurm user=ann started=2026-01-01T00:00:00Z wall_ms=100s'
    fill-store "$DATABASE" <<END
$ran source_id=a job_id=100_3 raw_job_id=103
$ran source_id=b job_id=100_3 raw_job_id=200
$ran source_id=c job_id=100_3 raw_job_id=200 step=inside
$ran source_id=d job_id=100_3 raw_job_id=201 step=alone
$ran source_id=e job_id=6
$ran source_id=f job_id=6 step=inside
END
    runs() { jobmon report --by scheduler --format csv --columns runs | tail -n 1; }
    assert_equal "$(runs)" 4
    printf '%s\n' 'JobID|JobIDRaw|Start|Elapsed' {'200|200','5+1|6'}'|2026-01-01T00:00:00|00:01:40' |
        jobmon load --from sacct -
    assert_equal "$(rows job_id 'step IS NULL')" $'100_3\n200\n5+1'
    assert_equal "$(runs)" 4
}

@test "two runs of a job that was given its submitter's restart count are two rows" {
    local run='job_id=7 scheduler=slurm attempt=2 wall_ms=100s cgroup=/job_7'
    fill-store "$DATABASE" <<END
$run source_id=a started=2026-01-01T00:00:00Z host=n1 cgroup_inode=50 cpu_time_ms=1
$run source_id=b started=2026-01-01T00:05:00Z host=n1 cgroup_inode=60 cpu_time_ms=20
$run source_id=c started=2026-01-01T00:05:01Z host=n2 cgroup_inode=70 cpu_time_ms=300 watched=task
$run source_id=d started=2026-01-01T00:10:00Z host=n2 cgroup_inode=60 cpu_time_ms=4000
END
    assert_equal "$(rows cpu_time_ms)" $'1\n320\n4000'
}

@test "a job that a Cylc task submitted is not that task" {
    local task=(CYLC_WORKFLOW_ID=w CYLC_TASK_CYCLE_POINT=1 CYLC_TASK_NAME=model "CYLC_TASK_LOG_DIR=$PWD")
    # Cylc writes the id only once sbatch has answered.
    echo CYLC_JOB_RUNNER_NAME=slurm >job.status
    job job_7 GiB 1000 SLURM_JOB_ID=7 SLURM_JOB_NAME=model.1.w "${task[@]}"
    echo CYLC_JOB_ID=7 >>job.status
    job job_70 GiB 1000 SLURM_JOB_ID=70 SLURM_JOB_NAME=archive "${task[@]}"
    printf '%s\n' CYLC_JOB_RUNNER_NAME=slurm CYLC_JOB_ID=8 >job.status
    job job_8 GiB 1000 SLURM_JOB_ID=8 SLURM_JOB_NAME=model.1.w "${task[@]}"
    # A whole workflow may run in one job.
    printf '%s\n' CYLC_JOB_RUNNER_NAME=background CYLC_JOB_ID=4242 >job.status
    job job_9 GiB 1000 SLURM_JOB_ID=9 SLURM_JOB_NAME=all "${task[@]}"
    jobmon load
    assert_equal "$(rows job_id,name,workflow | xargs)" '70|archive| 7|model|w 8|model|w 9|model|w'
}

@test "Cylc's record of a task never joins another job that claims to be the task" {
    local claim='scheduler=slurm workflow=w workflow_task=1/a started=2026-01-01T00:00:00Z wall_ms=100s'
    fill-store "$DATABASE" <<END
$claim job_id=8 state=failed
$claim job_id=7 state=succeeded from=import
END
    assert_equal "$(rows job_id,state)" $'7|succeeded\n8|failed'
}

@test "a job that a Nextflow task submitted is not that task" {
    printf '%s\n' '#!/bin/bash' '#SBATCH -J nf-ALIGN_(s1)' "#SBATCH -o /upload/.command.log" \
        '# NEXTFLOW TASK: ALIGN (s1)' >.command.run
    job job_7 GiB 1000 SLURM_JOB_ID=7 'SLURM_JOB_NAME=nf-ALIGN_(s1)'
    job job_8 GiB 1000 SLURM_JOB_ID=8 SLURM_JOB_NAME=upload
    # The local executor, in one job.
    sed -i /SBATCH/d .command.run
    job job_9 GiB 1000 SLURM_JOB_ID=9 SLURM_JOB_NAME=all
    jobmon load
    assert_equal "$(rows job_id,name | xargs)" '7|ALIGN 8|upload 9|ALIGN'
}

@test "show finds a job by its own number" {
    task_and_its_job
    assert_contains "$(jobmon show 200)" ': child'
    jobmon load
    rm -r "$SPOOL"
    assert_contains "$(jobmon show 200)" ': child'
    assert_contains "$(jobmon show 103)" 'Job 100_3: task'
}

@test "the components of a heterogeneous job are a row each, though their cgroups have no ids" {
    local step=(SLURM_JOB_ID=5 SLURM_STEP_ID=0 SLURM_STEP_NUM_NODES=2)
    local components=(SLURM_HET_SIZE=2 SLURM_JOB_ID_HET_GROUP_{0=5,1=6}
        SLURM_JOB_NODELIST_HET_GROUP_{0=n1,'1=n[1-2]'})
    job sAB12CD34EF500 GiB 1000 SLURM_JOB_ID=5 SLURMD_NODENAME=n1 "${components[@]}"
    job sAB12CD34EF500 GiB 1000 "${step[@]}" SLURMD_NODENAME=n1 "${components[@]}"
    job sAB12CD34EF501 2*GiB 3000 "${step[@]}" SLURMD_NODENAME=n2 "${components[@]}"
    jobmon load
    assert_equal "$(rows job_id,max_rss_bytes,cpu_time_ms)" "5|$GiB|1000"$'\n'"6|$((2 * GiB))|3000"
    import 'JobID|JobIDRaw|State' '5+0|5|COMPLETED' '5+1|6|FAILED'
    assert_equal "$(rows job_id,state,cpu_time_ms)" $'5+0|succeeded|1000\n5+1|failed|3000'

    # Without the components' variables, the names still tell them apart.
    rm -r "$SPOOL" "$DATABASE"
    job sAB12CD34EF500 GiB 1000 "${step[@]}"
    job sAB12CD34EF501 GiB 3000 "${step[@]}"
    jobmon load
    assert_equal "$(rows job_id,cpu_time_ms)" $'5|1000\n5|3000'
}
