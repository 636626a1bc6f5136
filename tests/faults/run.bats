# Nothing that `run` does before or after its command may keep the command from running or ending.

load ../cli/helpers
load torment

# runs_despite FUNCTION_OR_PATH [OPTION...]: with that hanging for ever, the command runs, and `run`
# ends as it did and lets go of its pipes.
runs_despite() {
    run timeout -s KILL 40 env LD_PRELOAD="$BUILD/tests/faults/hang.so" HANG_IN="$1" \
        jobmon run "${@:2}" -- sh -c 'echo ran; exit 3'
    assert_status 3
    assert_contains "$output" $'ran\n'
    assert_contains "$output" 'failed with status 3'
}

@test "the config folder hangs: variables and flags still apply" {
    JOBMON_SPOOL_DIR=spool runs_despite "$XDG_CONFIG_HOME" --name kept
    assert_contains "$output" 'warning: not using the config files: a file system or the look-up of the user took over 2.0s'
    wait_for no_monitor_left
    jobmon load spool
    assert_equal "$(job_column name,exit_status)" kept,3
}

@test "the look-up of the user hangs" {
    unset HOME XDG_CONFIG_HOME XDG_STATE_HOME
    runs_despite getpwuid '--spool-dir=~/spool'
    assert_contains "$output" 'not using the config files'
}

@test "the spool hangs" {
    runs_despite "$SCRATCH/spool" --spool-dir spool
    assert_contains "$output" 'the monitor did not answer'
}

@test "cgroup_root hangs while the cgroup is made" {
    run jobmon run --cgroup-parent /no/such -- true
    [[ $output != *libcgroup* ]] || skip 'libcgroup cannot be used here'
    runs_despite "$SCRATCH/cgroups" --cgroup-root cgroups --cgroup-parent /no/such
    assert_contains "$output" 'not using cgroup_parent /no/such: the cgroups did not answer within 5.0s'
}

@test "each allocation fails, inside libconfuse too" {
    printf 'stall_after = 5m\non_stall = echo "a b"\nfinding oom { enabled = true }\n' >jobmon.conf
    export JOBMON_CONFIG=$PWD/jobmon.conf
    ulimit -c 0
    survives 80 run heap-once
    survives 80 run heap-onward
}

# storm TARGET SIGNAL: 1,200 bursts at a command that is running, and 100 at one that is starting.
storm() {
    local command=(jobmon run --quiet -- signal-log --stoppable)
    assert_equal "$(stop-storm "$1" "$2" 4 300 "${command[@]}")" 0 'runs that stayed stopped'
    assert_equal "$(stop-storm "$1" "$2" 100 1 "${command[@]}")" 0 'runs that never started'
}

@test "stops and continues in quick succession, to the command" {
    storm command STOP
}

@test "the same to run" {
    storm run TSTP
}

@test "the same to the process group" {
    storm group TSTP
    storm group STOP
}
