# What the monitor does at a stall: the snapshot, and on_stall.
# shellcheck disable=SC2016 # hooks and job scripts expand their own variables

load helpers

SNAPSHOT=job/jobmon.snapshot

# start_job SCRIPT [START_OPTION...]: a job in the background that stalls soon. Its pid is $JOB_PID.
start_job() {
    bash -c 'jobmon start --source proc --dir job --interval 50ms --stall-after 600ms "$@"
        eval "$0"; true' "$@" 3>&- &
    JOB_PID=$!
}

@test "the hook gets the job's details in variables, and its name stays text" {
    local name='a"; touch owned; "$(touch owned)'
    start_job 'workload wait-for end' --name "$name" --job-id 42 --on-stall \
        'echo "$JOBMON_JOB_ID|$JOBMON_JOB_NAME|$JOBMON_JOB_PID|$JOBMON_JOB_DIR"
        test -s "$JOBMON_SNAPSHOT" && test "$JOBMON_STALLED_MS" -ge 600 && exit 7'
    wait_for file_contains "$SNAPSHOT" 'on_stall ended with status'
    assert_contains "$(<"$SNAPSHOT")" "42|$name|$JOB_PID|$(pwd -P)/job"
    assert_contains "$(<"$SNAPSHOT")" 'status 7'
    [[ ! -e owned && ! -e job/owned ]]
}

@test "a hook that floods and never ends is cut short, with what it started" {
    start_job 'workload wait-for end' --on-stall-timeout 2s \
        --on-stall 'sleep 600 & echo $! >child; yes'
    wait_for file_contains "$SNAPSHOT" 'on_stall was ended after 2.0s'
    assert_contains "$(<"$SNAPSHOT")" 'the output was cut'
    assert_between "$(stat -c %s "$SNAPSHOT")" 20*KiB 48*KiB
    wait_for has_ended "$(<job/child)"
}

@test "the hook is skipped near the memory limit" {
    fake_sysroot v2 /job
    set_memory_limit $((1024 * MiB))
    set_memory $((900 * MiB))
    jobmon start --sysroot "$SYSROOT" --source cgroup --dir job --interval 50ms \
        --stall-after 600ms --on-stall ': >ran'
    wait_for file_contains "$SNAPSHOT" 'on_stall was skipped: the job holds 900 MiB'
    [[ ! -e job/ran ]]
}

@test "command lines are in the snapshot only on request" {
    start_job 'workload touch ready wait-for secret-token'
    wait_for test -e ready
    wait_for file_contains "$SNAPSHOT" workload
    refute_contains "$(<"$SNAPSHOT")" secret-token
    : >secret-token
    wait "$JOB_PID"
    wait_for no_monitor_left
    rm -r job secret-token
    start_job 'workload wait-for secret-token' --stall-command-lines true
    wait_for file_contains "$SNAPSHOT" 'command: workload wait-for secret-token'
}

@test "the snapshot and the finding reach the database" {
    start_job 'workload deadlock wait-for end' --job-id 42
    wait_for file_contains "$SNAPSHOT" locker-b
    : >end
    wait "$JOB_PID"
    wait_for no_monitor_left
    jobmon load job
    rm -r job
    run jobmon show 42
    assert_contains "$output" 'Finding: stalled'
    assert_contains "$output" locker-a
    assert_contains "$output" locker-b
}
