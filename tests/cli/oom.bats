#!/usr/bin/env bats
# OOM kills where the monitor gets no notice, or does not outlive them. guest/oom.sh has real ones.

load helpers

start() {
    jobmon start --strict --sysroot "$SYSROOT" --source cgroup --cgroup /job --dir job --interval 20ms
}

oom_evidence() {
    jobmon show job --format json | jq -r '.findings[] | select(.kind == "oom") | .evidence'
}

has_oom() {
    [[ $(oom_evidence) ]]
}

has_no_oom_mark() {
    ! grep -q '^oom_limit job' job/jobmon.record
}

@test "v1 without notifications: a kill at the job's own limit is put down to that limit" {
    fake_sysroot v1
    set_memory_limit 100*MiB
    set_memory 10*MiB
    start
    set_counter "$MEMORY_DIR/memory.max_usage_in_bytes" $((100 * MiB))
    set_counter "$MEMORY_DIR/memory.oom_control" oom_kill 1
    wait_for has_oom
    assert_contains "$(oom_evidence)" 'its own limit of 100 MiB'
}

@test "v1 without notifications: a kill in a step counts, though the step's cgroup then goes" {
    fake_sysroot v1
    set_memory_limit 100*MiB
    set_memory 10*MiB
    start
    mkdir step
    echo $((50 * MiB)) | tee step/memory.limit_in_bytes >step/memory.max_usage_in_bytes
    echo 'oom_kill 1' >step/memory.oom_control
    mv step "$MEMORY_DIR"
    wait_for has_oom
    rm -r "$MEMORY_DIR/step"
    jobmon stop --dir job --exit-status 1
    assert_contains "$(oom_evidence)" 'a limit inside the job'
}

@test "v1 without notifications: a kill far below the limit is blamed on nothing" {
    fake_sysroot v1
    set_memory_limit 100*MiB
    set_memory 10*MiB
    start
    set_counter "$MEMORY_DIR/memory.oom_control" oom_kill 1
    wait_for has_oom
    refute_contains "$(oom_evidence)" 'its own limit'
    refute_contains "$(oom_evidence)" ceiling
}

@test "with memory.oom.group, a job that stops short of its limit is not out of memory" {
    fake_sysroot v2
    set_memory_limit 100*MiB
    echo 1 >"$MEMORY_DIR/memory.oom.group"
    set_memory 10*MiB
    start
    set_memory 95*MiB
    wait_for file_is job/max_rss $((95 * MiB))
    wait_for has_no_oom_mark
    kill -KILL "$(monitor_pids)"
    wait_for no_monitor_left
    jobmon load job
    assert_equal "$(job_column state,oom_kills,max_rss_bytes)" "running,0,$((95 * MiB))"
}
