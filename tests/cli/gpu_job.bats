#!/usr/bin/env bats
# Jobs with GPUs, from start to the row, against the fake NVML.
# shellcheck disable=SC2016 # the jobs' shells expand their own variables

load helpers
# shellcheck source=tests/support/gpu.bash
source "$ROOT/tests/support/gpu.bash"

setup() {
    common_setup
    fake_nvml
    # As in a container that was given both.
    export NVIDIA_VISIBLE_DEVICES=0,1 JOBMON_INTERVAL=20ms
    set_gpus 'gpu util=100 power=300' gpu
}

# start_job [OPTION...]: a job that lasts until end_job. Sets JOB_PID and MONITOR.
start_job() {
    workload wait-for go 3>&- &
    JOB_PID=$!
    jobmon start --strict --dir job --source proc --pid "$JOB_PID" "$@"
    MONITOR=$(recorded monitor.pid)
}

end_job() {
    : >go
    wait_for no_monitor_left
    jobmon load job
}

helper_pid() {
    pgrep -x -P "$MONITOR" jobmon-gpu
}

gpu_parts() {
    jobmon report --parts gpu --format csv --columns "$1" | tr -d '\r' | tail -n +2
}

@test "a job's GPUs give its figures, its parts and its series" {
    start_job
    wait_for recorded_at_least gpu_busy_ms 1000
    set_gpus 'gpu util=100 power=300 memory=30G' "process pid=$JOB_PID util=100" \
        'gpu memory=1G' "process pid=$JOB_PID"
    wait_for recorded_at_least max_gpu_memory_bytes $((30 << 30))
    end_job
    assert_equal "$(job_column gpus,gpu_model,max_gpu_memory_bytes)" \
        "2,NVIDIA A100-SXM4-80GB,$((30 << 30))"
    IFS=, read -r busy_ms energy_j wall_ms < <(job_column gpu_busy_ms,gpu_energy_j,wall_ms)
    assert_between "$busy_ms" 1000 "$wall_ms"
    # They draw 360 W. On a loaded machine, time passes between reading the clock and the meters.
    assert_between "$energy_j" "$busy_ms*180/1000" "($wall_ms+2000)*360/1000"
    assert_equal "$(gpu_parts scope,max_gpu_memory_bytes | sort)" "job,$((1 << 30))
job,$((30 << 30))"
    file_contains job/jobmon.parts gpu_at
    assert_contains "$(jobmon show job --format csv)" ",$((30 << 30)),"
    refute grep -s 'GPU figures' job/jobmon.log
}

@test "stop takes a last round, long before the next is due, and so does run" {
    start_job --interval 1h --stall-after 0
    wait_for eval 'jobmon mark look --dir job && recorded gpu_memory_limit_bytes'
    set_gpus 'gpu memory=17G' "process pid=$JOB_PID" gpu
    jobmon stop --dir job
    # The wait has a bound, which a loaded machine can pass.
    file_contains job/jobmon.parts "max_gpu_memory_bytes $((17 << 30))" ||
        file_contains job/jobmon.log 'no last reading'

    rm -r job
    set_gpus 'gpu util=100 power=300' gpu
    run -7 jobmon run --dir job -- bash -c \
        'until grep -qs "^gpu_busy_ms ...." job/jobmon.record; do sleep 0.1; done; exit 7'
    assert_equal "$(recorded gpus)" 2
    assert_between "$(recorded gpu_busy_ms)" 1000 "$(recorded wall_ms)*2"
}

@test "no helper is started without a GPU, or with gpu off" {
    unset NVIDIA_VISIBLE_DEVICES
    for how in 'CUDA_VISIBLE_DEVICES= auto' 'CUDA_VISIBLE_DEVICES=-1 auto' 'CUDA_VISIBLE_DEVICES=0 off'; do
        env "${how% *}" jobmon start --dir job --gpu "${how#* }"
        # The monitor answers a mark only after the point at which it starts a helper.
        jobmon mark ready --dir job --strict
        refute pgrep -P "$(recorded monitor.pid)"
        jobmon stop --dir job
        refute grep -i gpu job/jobmon.{record,log,parts}
        rm -r job
    done
    run -2 jobmon start --gpu maybe
    JOBMON_GPU=maybe run jobmon config
    assert_contains "$output" "'maybe' is not one of auto|on|off"
}

@test "auto looks where a GPU can be opened, and on looks anywhere" {
    unset NVIDIA_VISIBLE_DEVICES
    fake_sysroot v2
    reason() { jobmon doctor --sysroot "$SYSROOT" --source cgroup --format csv "$@"; }
    assert_contains "$(reason)" 'it can open none'
    refute_contains "$(reason --gpu on)" 'it can open none'
    mkdir "$SYSROOT/dev"
    touch "$SYSROOT"/dev/nvidia{ctl,0}
    refute_contains "$(reason)" 'it can open none'
}

@test "a driver that prints, crashes or hangs leaves the job's output and status alone" {
    for fault in print crash hang; do
        set_gpus gpu gpu "$fault Init_v2"
        # `run` reads to the end of both pipes, so whatever held one would hang the test.
        run -3 --separate-stderr bash -c 'jobmon start --dir "$0" --gpu on
            until pgrep -x jobmon-gpu -P "$(sed -n "s/^monitor.pid //p" "$0/jobmon.record")" ||
                [[ -e $0/jobmon.log ]]; do sleep 0.05; done >/dev/null
            [[ $0 != crash ]] || until [[ -e $0/jobmon.log ]]; do sleep 0.05; done
            echo out; exit 3' "$fault"
        assert_equal "$output|$stderr" 'out|'
        wait_for no_monitor_left
    done
    file_contains crash/jobmon.log 'jobmon-gpu ended with status 139'
    file_contains hang/jobmon.log 'the driver had not answered'
    refute grep '^gpu_busy_ms' {crash,hang}/jobmon.record
}

@test "the helper holds none of the job's files, and dies with a monitor that is killed" {
    set_gpus gpu gpu 'hang Init_v2'
    start_job 7>held
    wait_for helper_pid
    helper=$(helper_pid)
    assert_equal "$(readlink "/proc/$helper/fd/"[012] | sort -u)" /dev/null
    refute_contains "$(readlink "/proc/$helper/fd/"*)" "$SCRATCH/held"
    refute_contains "$(readlink "/proc/$helper/fd/"*)" "$SCRATCH/job"
    kill -KILL "$MONITOR"
    wait_for has_ended "$helper"
}

@test "a helper that dies is not restarted, and its piece is not the job's total" {
    start_job
    wait_for recorded gpu_busy_ms
    kill -KILL "$(helper_pid)"
    wait_for file_contains job/jobmon.log 'no more GPU figures: jobmon-gpu ended with status 137'
    wait_for eval '! recorded gpu_busy_ms'
    refute helper_pid
    end_job
    assert_equal "$(job_column gpus,gpu_busy_ms,max_gpu_memory_bytes,gpu_energy_j)" 2,,,
    assert_equal "$(gpu_parts scope)" $'partial\npartial'
}

@test "GPUs that were granted count even where they cannot be measured" {
    export SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=1 SLURM_GPUS_ON_NODE=4
    start_job
    wait_for recorded gpu_memory_limit_bytes
    assert_contains "$(jobmon doctor)" "Only 2 of the job's 4 GPUs"
    wait_for grep -qs '^gpu_busy_ms ....' job/jobmon.parts
    end_job
    assert_equal "$(job_column gpus,gpu_busy_ms,max_gpu_memory_bytes)" 4,,
}

@test "NVIDIA's library without a driver, and its stub, give no figures, and doctor says why" {
    export SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=1 SLURM_GPUS_ON_NODE=2
    for library in current 470 sdk; do
        run -3 --separate-stderr with_real_nvml "$library" bash -c '
            jobmon start --dir "$0" 2>/dev/null # it warns that the job has no cgroup
            until [[ -e $0/jobmon.log ]]; do sleep 0.05; done
            jobmon stop --dir "$0"; echo out; exit 3' "$library"
        assert_equal "$output|$stderr" 'out|'
        assert_matches "$(<"$library/jobmon.log")" 'no GPU figures: .*driver'
        assert_equal "$(grep '^\(max_\)\?gpu' "$library/jobmon.record")" 'gpus 2'
        run -0 with_real_nvml "$library" jobmon doctor
        assert_matches "$output" 'There are no GPU figures: [^.]*driver'
        refute_contains "$output" WARNING
    done
}

@test "doctor lists the GPUs" {
    run -0 jobmon doctor
    assert_matches "$output" 'GPU 1 +NVIDIA A100-SXM4-80GB,[[:space:]]+GPU-a0000001-[-0-9]+, 80 GiB'
    assert_contains "$(jobmon doctor --format csv)" gpu.measured,2
}

@test "work on a GPU is progress and no silence, and full utilisation at idle power is a stall" {
    mkfifo never
    cat never 3>&- &
    jobmon start --dir job --source proc --pid $! --stall-after 1s
    wait_for recorded_at_least gpu_busy_ms 2500
    # A loaded machine may have held the helper back for a second, but not throughout.
    assert_between "$(recorded stalled_ms)" 0 "$(recorded wall_ms)-2000"
    jobmon mark look --dir job
    wait_for recorded silent_ms
    assert_between "$(recorded silent_ms)" 0 "$(recorded wall_ms)-2000"
    set_gpus 'gpu util=100 power=65' 'gpu util=100 power=65'
    wait_for file_contains job/jobmon.record 'stall_cause gpu-spinning'
}

@test "56 slices are all kept" {
    local lines=() names=() position=0 name
    for _ in {1..8}; do
        lines+=(gpu)
        ((++position))
        for _ in {1..7}; do
            lines+=('slice util=50 memory=1G total=10G')
            printf -v name MIG-%08x $((0xa0000000 + position++))
            names+=("$name")
        done
    done
    set_gpus "${lines[@]}"
    CUDA_VISIBLE_DEVICES=$(IFS=, && echo "${names[*]}") start_job
    wait_for recorded gpus
    end_job
    assert_equal "$(job_column gpus)" 56
    assert_equal "$(gpu_parts name | sort -u | wc -l)" 56
}

@test "the summary has a line for the GPUs" {
    run -0 jobmon run --dir job -- bash -c \
        'until grep -qs "^gpu_busy_ms ...." job/jobmon.record; do sleep 0.1; done'
    assert_matches "$output" '  GPU +([0-9.]+ of 2 GPUs busy|use not measured; it had 2).*A100'
}
