# The fake NVML under a real Slurm with GPUs, and the helper's own use in real cgroups.
# shellcheck disable=SC2016 # the jobs' shells expand their own variables
layouts v2
needs_slurm
slurm_conf GresTypes=gpu 'NodeName=DEFAULT Gres=gpu:4'
needs_system run_jobs
time_limit 300

# shellcheck source=tests/support/gpu.bash
source "$ROOT/tests/support/gpu.bash"

JOBS=/run/gpu-jobs

before_slurm() {
    mkdir -p /etc/slurm
    for minor in 0 1 2 3; do
        mknod -m 666 "/dev/nvidia$minor" c 195 "$minor"
    done
    echo 'Name=gpu File=/dev/nvidia[0-3]' >/etc/slurm/gres.conf
}

# in_folder NAME: for a subshell, which gets a folder and a fake machine of its own.
in_folder() {
    SCRATCH=$JOBS/$1
    mkdir -p "$SCRATCH"
    cd "$SCRATCH" || return
    fake_nvml
}

# A `run` brings a second helper into the job. Each holds 40 MiB, and has used 1 s of CPU time.
slurm_job() (
    in_folder slurm
    set_gpus 'gpu util=100 power=300 memory=20G' 'process pid=SCRIPT memory=20G util=100' gpu \
        'gpu util=100 memory=70G' 'process pid=1 memory=70G util=100' gpu \
        'hold Init_v2 40M' 'burn Init_v2 1000'
    slurm_run 'sed -i "s/SCRIPT/$$/" "$FAKE_NVML"
        jobmon start --dir job --interval 500ms
        jobmon mark work --dir job
        CUDA_VISIBLE_DEVICES=0 jobmon run --dir inner --name inner -- \
            workload hold 20M wait-for go 2>/dev/null
        jobmon stop --dir job
        IFS=: read -r _ _ cgroup </proc/self/cgroup
        echo "$(<"/sys/fs/cgroup${cgroup%/step_*}/cpu.stat")" >cpu.stat' \
        --gres=gpu:2 --mem=400M --cpus-per-task=1 &
    wait_for -t 200 grep -qs '^gpu_busy_ms ....' job/jobmon.parts
    wait_for grep -qs ^gpu_memory_limit_bytes inner/jobmon.record
    wait_for recorded_at_least max_rss_bytes $((20 << 20))
    : >go
    wait $!
)

# NVIDIA's library takes 12 MiB, finds no driver and is gone, all between two polls.
brief_job() (
    in_folder brief
    cgroup_create /brief memory=200M
    LD_LIBRARY_PATH=$ROOT/.cache/nvidia/current in_cgroup /brief bash -c 'jobmon start --dir job --gpu on --interval 1h
        read -r monitor < <(sed -n "s/^monitor.pid //p" job/jobmon.record)
        until read -r helper _ <"/proc/$monitor/task/$monitor/children"
            [[ $helper && $(<"/proc/$helper/stat") == *") Z "* ]]; do sleep 0.2; done
        jobmon stop --dir job'
)

tight_job() (
    in_folder tight
    set_gpus gpu 'hold Init_v2 40M'
    cgroup_create /tight memory=150M
    CUDA_VISIBLE_DEVICES=0 in_cgroup /tight bash -c 'jobmon start --dir job --interval 500ms
        workload wait-for measured hold 96M wait-for job/jobmon.log wait-for gone hold 30M
        jobmon stop --dir job --exit-status $?' &
    wait_for -t 200 recorded gpu_memory_limit_bytes >/dev/null
    local helper
    helper=$(pgrep -P "$(recorded monitor.pid)")
    : >measured
    wait_for -t 200 has_ended "$helper"
    : >gone
    wait $!
)

run_jobs() {
    # shellcheck disable=SC2034 # for wait_for
    local job pids=() WAIT_STEP_SECONDS=0.5
    for job in slurm_job brief_job tight_job; do
        "$job" &
        pids+=($!)
    done
    for job in "${pids[@]}"; do
        wait "$job"
    done
}

test_a_job_has_the_gpus_that_slurm_gave_it() {
    jobmon load "$JOBS/slurm/job"
    local parts scope=job peak=$((20 << 30))
    parts=$(jobmon report --parts gpu --format csv --columns name,max_gpu_memory_bytes,scope)
    # A slow guest can start the helper too late for it to cover the job.
    [[ $parts != *partial* ]] || scope=partial peak=
    assert_matches "$parts" "GPU-a0000000[^,]*,$((20 << 30)),$scope"
    assert_matches "$parts" "GPU-a0000001[^,]*,0,$scope"
    refute_contains "$parts" GPU-a0000002
    assert_equal "$(job_column gpus,gpu_model,max_gpu_memory_bytes)" "2,NVIDIA A100-SXM4-80GB,$peak"
    assert_equal "$(grep '^gpus ' "$JOBS/slurm/inner/jobmon.record")" 'gpus 1'
    refute grep -v 'is still waiting' "$JOBS"/slurm/slurm-*.out
}

test_slurm_gives_a_job_the_gpus_of_the_advised_lines() {
    jobmon load "$JOBS/slurm/job"
    local gpus
    gpus=$(jobmon suggest --format json | jq '.[0].gpus')
    assert_between "$gpus" 1 2
    slurm_run "$(jobmon suggest --for slurm)"$'\n''echo "$SLURM_GPUS_ON_NODE" >granted'
    assert_equal "$(<granted)" "$gpus"
}

test_the_helpers_use_is_not_the_jobs() {
    cd "$JOBS/slurm" || return
    local all_us name bytes
    read -r _ all_us <cpu.stat
    assert_between "$(recorded cpu_time_ms)" 1 "$all_us/1000-2000"
    assert_between "$(recorded max_rss_bytes)" 20*MiB 36*MiB
    for name in batch work; do
        bytes=$(sed -n "/^name $name\$/,/^kind/s/^max_rss_bytes //p" job/jobmon.parts)
        assert_between "$bytes" 20*MiB 36*MiB
    done
    assert_between "$(sed -n '/^name batch$/,/^kind/s/^cpu_time_ms //p' job/jobmon.parts)" \
        1 "$all_us/1000-2000"
    refute grep 'name jobmon-gpu' job/jobmon.parts
}

test_a_helper_that_came_and_went_is_no_spike() {
    cd "$JOBS/brief" || return
    assert_between "$(recorded kernel_peak_bytes)" 12*MiB 200*MiB
    assert_between "$(recorded max_rss_bytes)" 0 8*MiB
}

test_the_helper_makes_way_for_a_job_near_its_limit() {
    cd "$JOBS/tight" || return
    assert_contains "$(<job/jobmon.log)" 'the job is near its memory limit'
    jobmon load job
    assert_equal "$(job_column state,oom_kills)" succeeded,0
}
