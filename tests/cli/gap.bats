# A monitor that takes no samples for a while.
load helpers
load store

column() {
    jobmon show --format json ./job | jq ".$1"
}

has_passed() {
    (($(date +%s%3N) >= $1))
}

# The time that passes is the input here, so there is nothing else to wait for.
let_pass_ms() {
    wait_for has_passed $(($(date +%s%3N) + $1))
}

start_idle_job() {
    fake_sysroot v2
    set_memory 100*MiB
    jobmon start --sysroot "$SYSROOT" --source cgroup --dir job "$@"
}

@test "a stopped monitor leaves a gap in the charts, where it was" {
    start_idle_job --interval 100ms
    let_pass_ms 1000
    kill -STOP "$(monitor_pids)"
    let_pass_ms 3000
    kill -CONT "$(monitor_pids)"
    let_pass_ms 1000
    jobmon stop --dir job
    assert_between "$(column unsampled_ms)" 2800 "$(column wall_ms)"
    run env LC_ALL=C jobmon show ./job
    assert_contains "$output" 'Memory (?: no samples)'
    assert_matches "$output" '\|#+\?{5,}#+'
    jobmon load job
    assert_contains "$(LC_ALL=C jobmon show "$(rows job_id)")" '?????'
}

@test "an idle job that was polled all along has none, though its series has few points" {
    start_idle_job --interval 2s
    let_pass_ms 8000
    jobmon stop --dir job
    assert_equal "$(column unsampled_ms)" 0
    assert_between "$(column 'series | length')" 2 3
    refute_contains "$(jobmon show ./job)" 'no samples'
}

@test "a job that was suspended with its monitor is not told that its CPUs were idle" {
    local job='scheduler=slurm scope=job state=succeeded started=2026-01-01T00:00Z wall_ms=100m'
    folder "$job job_id=1 cpus=8 cpu_time_ms=160m unsampled_ms=80m"
    folder "$job job_id=2 cpus=8 cpu_time_ms=160m unsampled_ms=0"
    jobmon load
    refute_contains "$(jobmon show 1)" 'idle CPUs'
    assert_contains "$(jobmon show 2)" 'idle CPUs'
}
