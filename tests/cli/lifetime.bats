#!/usr/bin/env bats
# Living beside the job: the monitor ends when it should, and the job never notices it.
# shellcheck disable=SC2016 # the job scripts expand their own variables

load helpers

setup() {
    common_setup
    fake_sysroot v2
    set_memory 4096
    export SYSROOT FAKE="--sysroot $SYSROOT --source cgroup"
}

# job SCRIPT: runs it as a job script. A script that hangs fails the test.
job() {
    run --separate-stderr timeout 60 bash -c "$1; :"
}

start() {
    jobmon start --strict --sysroot "$SYSROOT" --source cgroup "$@"
}

recorded_pid() {
    sed -n 's/^monitor.pid //p' "$1/jobmon.record"
}

@test "a bare wait does not wait for the monitor" {
    for script in 'jobmon start $FAKE; sleep 0.1 & wait' 'jobmon start $FAKE & sleep 0.1 & wait' \
        'jobmon watch $FAKE --dir w & workload wait-for w/max_rss; jobmon stop --dir w; wait'; do
        job "$script"
        assert_status 0
        assert_equal "$output$stderr" ''
        wait_for no_monitor_left
    done
    assert_equal "$(job_column max_rss_bytes)" $'4096\n4096'
}

@test "the monitor holds none of the job's pipes, nor its directory" {
    for kernel in env old-kernel; do
        # With --pid 0 it outlives the script, so only closing the pipes lets the readers end.
        job "{ $kernel jobmon start \$FAKE --pid 0 --dir $kernel 9>&1 >&8 2>&8 | cat; } 8>&1 | cat"
        assert_status 0
        pid=$(recorded_pid "$kernel")
        is_running "$pid"
        refute_contains "$(readlink "/proc/$pid/fd/"*)" pipe:
        assert_equal "$(readlink "/proc/$pid/cwd")" /
    done
}

@test "no monitor outlives a script that exits at once or is killed, with or without pidfds" {
    for kernel in env old-kernel; do
        for ending in 'exit' 'kill -KILL $$'; do
            "$kernel" bash -c "jobmon start \$FAKE --interval 1h; $ending" || true
        done
    done
    wait_for no_monitor_left
    assert_equal "$(job_column max_rss_bytes | xargs)" '4096 4096 4096 4096'
    refute_contains "$(job_column state)" running
}

@test "a script that is gone before 'start &' has begun leaves no monitor" {
    setsid -w bash -c '{ workload wait-for go; exec jobmon start $FAKE --dir job; } & exit'
    touch go
    wait_for test -e job/max_rss
    wait_for no_monitor_left
}

@test "a watched process that is not yet reaped has ended" {
    for kernel in env old-kernel; do
        bash -c "workload touch $kernel.pid wait-for $kernel.go & exec sleep 600" &
        wait_for file_at_least "$kernel.pid" 1
        "$kernel" jobmon start --sysroot "$SYSROOT" --source cgroup --interval 20ms \
            --pid "$(<"$kernel.pid")"
        touch "$kernel.go"
        wait_for no_monitor_left
    done
}

@test "under set -e, no failure changes the script's exit status" {
    mkdir -p bare/proc/self
    touch file
    printf 'interval = soon\ncolour = red\n' >bad.conf
    for arguments in '--sysroot bare --source cgroup' '$FAKE --dir file/job' '$FAKE --dir /dev/full' \
        '$FAKE --config bad.conf' '$FAKE --config missing.conf' '$FAKE --spool-dir /proc/none'; do
        job "set -e; jobmon start $arguments; jobmon stop --exit-status 7; exit 7"
        assert_status 7
        assert_equal "$output" ''
        assert_contains "$stderr" 'jobmon: warning: '
        job "jobmon start --strict $arguments; exit \$?"
        assert_status 1
    done
}

@test "a closed stderr, a closed pipe and a limit on file size harm nothing" {
    job 'set -e; jobmon start $FAKE --dir a <&- >&- 2>&-; jobmon stop --dir a <&- >&- 2>&-'
    assert_status 0
    assert_equal "$(<a/max_rss)" 4096
    job 'set -e; exec 2> >(:); wait $!; jobmon start --dir /dev/null/x; jobmon stop --dir /none'
    assert_status 0
    job 'set -e; ulimit -f 0; jobmon start $FAKE --dir b 2>/dev/null; jobmon stop 2>/dev/null'
    assert_status 0
}

@test "an option left empty by an unset variable counts as absent" {
    start --name '' --job-id '' --dir ''
    jobmon stop --strict --exit-status '' --dir ''
    assert_equal "$(job_column state)" ended
}

@test "wrong usage exits with 2" {
    for arguments in 'start --interval soon' 'start --pid x' 'start --tag x' 'start --source x' \
        'start --inter 1' 'start extra' 'start --dir' 'stop --exit-status 256' 'watch --strict=1' \
        "start --name $(printf %01024d 0)" 'start --cgroup /a --source proc' 'start --cgroup=' nonsense ''; do
        # shellcheck disable=SC2086
        run --separate-stderr jobmon $arguments
        assert_status 2
        assert_equal "$output" ''
        assert_contains "$stderr" --help
    done
    no_monitor_left
}

@test "schedulers' warnings and suspension do not disturb the monitor" {
    start --dir job --interval 10ms
    for signal in USR1 USR2 XCPU ALRM PIPE STOP CONT; do
        kill "-$signal" "$(recorded_pid job)"
    done
    set_memory 8192
    wait_for file_is job/max_rss 8192
    is_running "$(recorded_pid job)"
}

@test "TERM, INT and HUP give a last sample, even where the script ignores them" {
    bytes=4096
    for signal in TERM INT HUP; do
        (trap '' "$signal" && exec jobmon watch --sysroot "$SYSROOT" --source cgroup \
            --interval 1h --dir "$signal" >out 2>&1) &
        wait_for file_is "$signal/max_rss" "$bytes"
        set_memory $((bytes *= 2))
        kill "-$signal" $!
        wait $!
        assert_equal "$(cat "$signal/max_rss" out)" "$bytes"
    done
}

@test "stop finds its own script's monitor from a subshell, and no other" {
    start --name outer
    job 'jobmon start $FAKE --name inner --job-id 5; (bash -c "jobmon stop --strict --exit-status 3; :")'
    assert_equal "$stderr" ''
    assert_equal "$(job_column name,state,exit_status --sort name)" $'inner,failed,3\nouter,running,'
    old-kernel jobmon stop --strict --exit-status 0
    no_monitor_left
    assert_equal "$(job_column state --name outer)" succeeded
}

@test "stop falls back on the job's id" {
    job 'SLURM_JOB_ID=7 jobmon start $FAKE --pid 0'
    job 'SLURM_JOB_ID=70 jobmon start $FAKE --pid 0'
    job 'jobmon start $FAKE --pid 0 --job-id mine'
    SLURM_JOB_ID=7 jobmon stop --strict --exit-status 1
    jobmon stop --strict --job-id mine --exit-status 0
    assert_equal "$(job_column job_id,state --sort job_id)" $'7,failed\n70,running\nmine,succeeded'
}

@test "stop records the status of a job whose monitor is dead" {
    start --dir job
    kill -KILL "$(recorded_pid job)"
    wait_for no_monitor_left
    run jobmon stop --dir job --exit-status 3
    assert_status 0
    assert_contains "$output" 'had died'
    jobmon load job
    assert_equal "$(job_column state,exit_status,max_rss_bytes,scope)" failed,3,4096,partial
}

@test "a job that went on after its monitor ended is partial, but an epilog's is whole" {
    job 'jobmon start $FAKE --dir wrapped --name wrapped'
    start --dir signalled --name signalled
    kill -TERM "$(recorded_pid signalled)"
    job 'jobmon start $FAKE --dir whole --name whole'
    wait_for no_monitor_left
    workload sleep 1100ms # the part of the job that is not measured
    jobmon stop --dir wrapped --exit-status 0 2>stderr
    assert_contains "$(<stderr)" --pid
    refute jobmon stop --strict --dir signalled
    bash -c 'jobmon stop --strict --dir whole --exit-status 0 || exit'
    jobmon load .
    assert_equal "$(job_column name,state,scope --sort name)" \
        $'signalled,ended,partial\nwhole,succeeded,job\nwrapped,succeeded,partial'
}

@test "a last poll that fails is not passed off as a measurement" {
    start --dir job --interval 1h
    rewrite "$MEMORY_DIR/memory.stat" ''
    jobmon stop --dir job --exit-status 0
    assert_contains "$(<job/jobmon.log)" 'the last poll failed: memory.stat'
    jobmon load job
    assert_equal "$(job_column scope)" partial
}

@test "stop leaves an earlier attempt its status" {
    job 'jobmon start $FAKE --dir job; jobmon stop --dir job --exit-status 1'
    job 'jobmon start $FAKE --dir job --cgroup /none; jobmon stop --dir job --exit-status 0'
    assert_contains "$stderr" 'earlier attempt'
    jobmon load job
    assert_equal "$(job_column state)" failed
}

@test "stop finds a --dir that holds a generated id" {
    start --dir 'out/%j' --name outer
    job 'jobmon start $FAKE --dir out/%j --name inner; jobmon stop --dir out/%j --exit-status 3'
    jobmon load out
    assert_equal "$(job_column name,state --sort name)" $'inner,failed\nouter,running'
}

@test "the job can lock the folder that it names, before or after start" {
    job 'jobmon start --strict $FAKE --dir . && flock --nonblock . true || exit 9'
    assert_status 0
    mkdir job
    flock job bash -c 'jobmon start --strict $FAKE --dir job || exit'
}

@test "a stderr that nobody reads does not hold the job up" {
    mkfifo full
    exec 7<>full
    dd if=/dev/zero of=full bs=4096 oflag=nonblock status=none || true
    timeout 60 jobmon start --dir /dev/null/job 2>&7
}

@test "run records its command's status when the monitor is killed" {
    run jobmon run --dir job -- bash -c \
        'workload wait-for job/max_rss; kill -KILL "$(sed -n "s/^monitor.pid //p" job/jobmon.record)"; exit 3'
    assert_status 3
    jobmon load job
    assert_equal "$(job_column state,exit_status,scope)" failed,3,partial
}

@test "the script in stop's help tells success, failure and cancellation apart on an old kernel" {
    jobmon stop --help | sed '1,/^Example:/d; s/jobmon start/& $FAKE --name "$1"/' >script
    printf '#!/bin/sh\nexec workload $STEPS\n' >model
    chmod +x model
    STEPS='exit 0' old-kernel bash script good
    STEPS='exit 3' run old-kernel bash script bad
    assert_status 3
    STEPS='touch ready sleep 600s' setsid old-kernel bash script cancelled &
    wait_for test -e ready
    kill -TERM $!
    wait_for no_monitor_left
    assert_matches "$(job_column name,state --sort name | xargs)" \
        '^bad,failed cancelled,(ended|failed) good,succeeded$'
}

@test "stop finds the monitor of a script that has become stop by exec" {
    run bash -c 'jobmon start $FAKE; exec jobmon stop --strict --exit-status 0'
    assert_status 0
    assert_equal "$(job_column state)" succeeded
}

@test "a second start in one script warns and leaves, and one after stop is a new job" {
    start
    jobmon start --sysroot "$SYSROOT" --source cgroup 2>stderr
    assert_contains "$(<stderr)" 'another monitor is already writing'
    jobmon stop --exit-status 1
    start
    jobmon stop --exit-status 0
    assert_equal "$(job_column state --sort state)" $'failed\nsucceeded'
}

@test "of many monitors that race for one folder, one gets it" {
    for _ in {1..8}; do
        jobmon start --sysroot "$SYSROOT" --source cgroup --pid $$ --dir job 2>>stderr &
        starters+=($!)
    done
    wait "${starters[@]}"
    assert_equal "$(grep -c 'another monitor' stderr)" 7
    assert_equal "$(cd job && echo *)" 'cpu_time jobmon.record jobmon.series max_rss'
}

@test "jobmon polls by itself where its polling program is missing" {
    cp "$BUILD/jobmon" .
    ./jobmon start --strict --sysroot "$SYSROOT" --source cgroup --interval 10ms --dir job
    set_memory 8192
    wait_for file_is job/max_rss 8192
    ./jobmon stop --strict --dir job
}
