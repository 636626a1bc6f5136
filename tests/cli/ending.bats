#!/usr/bin/env bats
# How a job ended, from `jobmon start` alone.
# shellcheck disable=SC2016 # the job scripts expand their own variables

load helpers

# A parent that does not collect its child, so that any kernel has the status to give.
as_zombie() {
    bash -c '"$@" & exec sleep 600' - "$@" &
}

# A script that has started its monitor, and waits. Sets $SCRIPT and $MONITOR.
spawn_script() {
    as_zombie bash -c "$1"'; jobmon start --dir job --name model; echo $$ >pid; workload wait-for go & wait; :'
    wait_for file_at_least pid 1
    SCRIPT=$(<pid) MONITOR=$(sed -n 's/^monitor.pid //p' job/jobmon.record)
}

ending_of_job() {
    wait_for no_monitor_left
    jobmon load job >&2
    job_column state,exit_status
}

@test "start alone records the script's exit status or signal" {
    for ending in 'exit 0' 'exit 7' 'exit 255' 'kill -TERM $$' 'kill -KILL $$' 'exec workload exit 3'; do
        as_zombie bash -c "jobmon start --name '$ending'; touch started; $ending"
        wait_for test -e started
        wait_for no_monitor_left
        rm started
    done
    assert_equal "$(job_column state,exit_status --sort started | xargs)" \
        'succeeded,0 failed,7 failed,255 failed,143 failed,137 failed,3'
}

@test "a status that the parent has collected is right from Linux 6.15, and never wrong before" {
    bash -c 'jobmon start --dir job; kill -STOP "$(sed -n "s/^monitor.pid //p" job/jobmon.record)"; exit 7' || true
    kill -CONT "$(sed -n 's/^monitor.pid //p' job/jobmon.record)"
    if printf '6.15\n%s\n' "$(uname -r)" | sort -CV; then
        assert_equal "$(ending_of_job)" failed,7
    else
        assert_equal "$(ending_of_job)" ended,
    fi
}

@test "without pidfds, the status comes from the zombie" {
    as_zombie old-kernel bash -c 'jobmon start --dir job; touch started; exit 7'
    wait_for test -e started
    assert_equal "$(ending_of_job)" failed,7
}

@test "the status is the script's, not its wrapper's" {
    as_zombie bash -c '(jobmon start --dir job || true); touch started; exit 7'
    wait_for test -e started
    assert_equal "$(ending_of_job)" failed,7
}

@test "what stop is told stands" {
    bash -c 'jobmon start --dir job; jobmon stop --dir job --exit-status 3; exit 0'
    assert_equal "$(ending_of_job)" failed,3
}

@test "a script that is signalled with its monitor gives its status" {
    spawn_script :
    kill -STOP "$MONITOR"
    kill -TERM "$MONITOR" "$SCRIPT"
    wait_for has_ended "$SCRIPT"
    kill -CONT "$MONITOR"
    assert_equal "$(ending_of_job)" failed,143
    assert_contains "$(jobmon show job)" 'probably cancelled'
}

@test "a job whose monitor was told to end is no good run" {
    spawn_script :
    kill -TERM "$MONITOR"
    assert_equal "$(ending_of_job)" ended,
    assert_contains "$(jobmon show job)" 'probably cancelled'
    assert_equal "$(jobmon suggest --format json | jq '.[0].wall_ms')" null
}

@test "a killed run is not a finished one" {
    jobmon run --dir job --name model -- workload touch ready sleep 600s &
    wait_for test -e ready
    wait_for test -e job/max_rss
    kill -KILL $!
    assert_equal "$(ending_of_job)" cancelled,
    assert_contains "$(jobmon show job)" 'was killed'
    assert_equal "$(jobmon suggest --format json | jq '.[0].wall_ms')" null
}

@test "Slurm's last word in the job's stderr tells a time limit from a cancellation" {
    line() {
        echo "slurmstepd: error: *** JOB $1 ON n1 CANCELLED AT 2026-01-31T08:00:00 $2***"
    }
    export -f line
    line 4 'DUE TO TIME LIMIT ' >4.out # an earlier attempt's
    id=0
    for last in 'line 1 "DUE TO TIME LIMIT "' 'line 2' 'line 33 "DUE TO TIME LIMIT "' : \
        'line 5 "DUE TO PREEMPTION "; jobmon stop --exit-status 0'; do
        SLURM_JOB_ID=$((++id)) old-kernel bash -c "jobmon start; { $last; } >&2; :" 2>>"$id.out"
    done
    wait_for no_monitor_left
    assert_matches "$(job_column state --sort job_id | xargs)" \
        '^timeout cancelled (ended|succeeded) (ended|succeeded) cancelled$'
}

@test "show explains an ending or admits that it cannot" {
    bash -c 'jobmon start --dir good; jobmon stop --dir good --exit-status 0'
    bash -c 'jobmon start --dir bad; jobmon stop --dir bad --exit-status 3'
    bash -c 'jobmon start --dir unknown; jobmon stop --dir unknown; :'
    jobmon start --dir running
    assert_contains "$(jobmon show good)" 'No findings'
    assert_contains "$(jobmon show bad)" 'do not show why'
    assert_contains "$(jobmon show unknown)" 'How it ended is unknown'
    for job in bad unknown running; do
        refute_contains "$(jobmon show "$job")" 'No findings'
    done
}
