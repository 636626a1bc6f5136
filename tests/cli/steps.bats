# Steps: Slurm's, from fake cgroups, and each `jobmon run` inside a job.
# shellcheck disable=SC2016 # the inner shells expand them

load helpers
load part_rows

# fake_job v1|v2
fake_job() {
    local path=/system.slice/slurmstepd.scope/job_7
    [[ $1 == v2 ]] || path=/slurm/uid_0/job_7
    fake_sysroot "$1" "$path"
    sed -i 's|job_7$|job_7/step_batch|' "$SYSROOT/proc/self/cgroup"
    export SLURM_JOB_ID=7
    cp -r "$MEMORY_DIR" blank-memory
    cp -r "$CPU_DIR" blank-cpu
}

start_monitor() {
    jobmon start --strict --sysroot "$SYSROOT" --interval 1h --dir job
    MONITOR=$(monitor_pids)
}

# Changes between these two reach the monitor as one.
pause_monitor() {
    wait_for grep -q '^State:.S' "/proc/$MONITOR/status"
    kill -STOP "$MONITOR"
    wait_for grep -q '^State:.T' "/proc/$MONITOR/status"
}

# resume_until NAME SCOPE: a step is partial in the file for as long as it runs.
resume_until() {
    kill -CONT "$MONITOR"
    wait_for has_step "$@"
}

has_step() {
    [[ $(grep -sxF -A1 "name $1" job/jobmon.parts) == *"scope $2" ]]
}

# job_has CPU_MS BYTES
job_has() {
    set_cpu_ms "$1"
    set_memory "$2"
}

# step_has NAME CPU_MS BYTES: makes its cgroups if they are new.
step_has() {
    local MEMORY_DIR=$MEMORY_DIR/step_$1 CPU_DIR=$CPU_DIR/step_$1 _peak_bytes=0
    [[ -d $MEMORY_DIR ]] || cp -r blank-memory "$MEMORY_DIR"
    [[ -d $CPU_DIR ]] || cp -r blank-cpu "$CPU_DIR"
    job_has "$2" "$3"
}

end_step() {
    rm -rf "${MEMORY_DIR:?}/step_$1" "${CPU_DIR:?}/step_$1"
}

steps_in_turn() {
    fake_job "$1"
    step_has batch 100 4*MiB
    step_has extern 10 MiB
    job_has 110 5*MiB
    start_monitor
    pause_monitor
    step_has 0 1000 200*MiB
    job_has 1110 205*MiB
    resume_until 0 partial

    # What it used after the last look is known only from the job's counters.
    pause_monitor
    end_step 0
    step_has batch 300 4*MiB
    step_has 1 50 30*MiB
    job_has 3360 35*MiB
    resume_until 0 job

    pause_monitor
    end_step 1
    job_has 3860 5*MiB
    set_counter "$MEMORY_DIR/$2" oom_kill 1
    resume_until 1 job
    jobmon stop --dir job
    assert_equal "$(parts job step name,scope,cpu_time_ms,max_rss_bytes,oom_kills | sort)" "0,job,3000,$((200 * MiB)),0
1,job,550,$((30 * MiB)),1
batch,job,300,$((4 * MiB)),0"
    assert_equal "$(part job step batch started_offset_ms)" 0
    assert_contains "$(jobmon show job --format json)" 'after its start, in step 1.'
    assert_between "$(part job step 1 started_offset_ms)" "$(part job step 0 started_offset_ms)+1" 600000
}

@test "v2: each step has its figures to its very end, and an idle extern is left out" {
    steps_in_turn v2 memory.events
}

@test "v1: the same" {
    steps_in_turn v1 memory.oom_control
}

@test "a spike at a step's very end is that step's, if no other can have had it" {
    fake_job v2
    step_has batch 100 4*MiB
    step_has 0 100 96*MiB
    job_has 200 100*MiB
    start_monitor
    pause_monitor
    set_memory 500*MiB
    set_memory 4*MiB
    set_counter "$MEMORY_DIR/memory.stat" pgfault $((400 * MiB / 4096))
    end_step 0
    resume_until 0 job
    jobmon stop --dir job
    assert_equal "$(parts job step name,max_rss_bytes | sort | paste -sd' ')" "0,$((496 * MiB)) batch,$((4 * MiB))"
}

@test "steps that end together, or beside one that was never seen, are partial, and the rest is (other)" {
    fake_job v2
    step_has batch 100 4*MiB
    step_has extern 9000 MiB
    step_has 0 1000 10*MiB
    step_has 1 2000 10*MiB
    step_has 2 3000 10*MiB
    job_has 15100 35*MiB
    start_monitor
    pause_monitor
    end_step 0
    end_step 1
    job_has 16100 15*MiB
    kill -CONT "$MONITOR"
    wait_for has_step '(other)' partial

    pause_monitor
    step_has 3 400 0
    end_step 3
    end_step 2
    step_has 4 50 0
    job_has 16750 5*MiB
    resume_until 4 partial
    jobmon stop --dir job
    assert_equal "$(parts job step name,scope,cpu_time_ms | LC_ALL=C sort | paste -sd' ')" \
        '(other),partial,1600 0,partial,1000 1,partial,2000 2,partial,3000 4,job,50 batch,job,100 extern,job,9000'
}

@test "hundreds of steps stay within their share of the file, and the largest stays" {
    fake_job v2
    step_has batch 100 4*MiB
    step_has 0 9000 500*MiB
    job_has 9100 504*MiB
    start_monitor
    local round i
    for round in {1..4}; do
        mkdir "$MEMORY_DIR/step_$round"{00..69}
        for i in "$MEMORY_DIR/step_$round"??; do
            ln blank-cpu/{cpu,memory}.stat "$i"
        done
        rm -r "$MEMORY_DIR/step_$round"??
    done
    jobmon stop --dir job
    assert_equal "$(part job step 0 cpu_time_ms),$(part job step 0 max_rss_bytes)" "9000,$((500 * MiB))"
    assert_between "$(stat -c %s job/jobmon.parts)" 1 4*1024
}

@test "a run inside a script is a step with the run's own figures, and keeps its row" {
    bash -ec 'jobmon start --source proc --interval 1h --dir job
        jobmon run --quiet --name model --dir model -- workload hold 60M burn 200ms
        for i in 1 2; do jobmon run --quiet --name post -- workload burn 50ms; done
        jobmon run --quiet -- true
        jobmon run --quiet --name missing -- ./missing || jobmon stop --dir job'
    assert_equal "$(parts job step name,scope | paste -sd' ')" 'model,job post,job true,job'
    local column
    for column in wall_ms cpu_time_ms max_rss_bytes; do
        assert_equal "$(part job step model $column)" "$(jobmon show model --format json | jq .$column)"
    done
    assert_between "$(part job step post cpu_time_ms)" 90 2000
    assert_between "$(<job/max_rss)" "$(part job step model max_rss_bytes)" GiB
}

@test "a run that srun started finds its job by the id, and is never taken for Slurm's own step" {
    fake_job v2
    step_has batch 100 4*MiB
    job_has 100 4*MiB
    workload wait-for never &
    jobmon start --strict --sysroot "$SYSROOT" --interval 1h --dir job --pid $!
    jobmon run --quiet --name batch -- true
    SLURM_JOB_ID=8 jobmon run --quiet --name stranger -- true
    jobmon stop --dir job
    assert_equal "$(parts job step name | paste -sd,)" 'batch,run batch'
}
