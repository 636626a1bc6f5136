#!/usr/bin/env bats
# Which process is the job, however `jobmon start` is wrapped.
# shellcheck disable=SC2016 # the job scripts expand their own variables

load helpers

WRAPPED=('timeout 60 jobmon start $OPTIONS' '(jobmon start $OPTIONS || true)'
    '{ jobmon start $OPTIONS; } 2>&1 | tee log' 'x=$(jobmon start $OPTIONS; :)'
    '( (timeout 60 env A=1 nice jobmon start $OPTIONS; :); echo started >log)'
    'setup() { jobmon start $OPTIONS; return 0; }; setup | cat'
    '/usr/bin/time -o log jobmon start $OPTIONS' 'flock lock jobmon start $OPTIONS'
    'sh -c "jobmon start $OPTIONS 2>/dev/null || true"' 'sh shim/jobmon start $OPTIONS'
    '(jobmon start $OPTIONS 2>&1 | grep warning) || true')

setup() {
    common_setup
    mkdir shim
    printf '%q "$@"\n' "$BUILD/jobmon" >shim/jobmon
}

# A script that holds 60 MiB until its monitor has seen that.
write_script() {
    printf '%s\n' "$1" 'workload hold 60M touch held wait-for go' "${2:-:}" >job.sh
    rm -f held go
}

has_seen_memory() {
    local file
    for file in "$SPOOL"/*/max_rss job/max_rss; do
        [[ -e $file ]] && file_at_least "$file" $((60 * MiB)) && return
    done
    return 1
}

run_script() {
    "$@" bash job.sh 2>stderr &
    wait_for has_seen_memory
    touch go
    wait $! || true
    wait_for no_monitor_left
}

forget_jobs() {
    rm -rf "$SPOOL" "$DATABASE"* job
}

@test "behind a wrapper or in a subshell, the job is the script" {
    export OPTIONS='--source proc --interval 50ms'
    for kernel in env old-kernel; do
        for start in "${WRAPPED[@]}"; do
            write_script "$start" 'jobmon stop --strict --exit-status 7'
            run_script "$kernel"
            assert_equal "$start: $(<stderr)$(job_column name,state,exit_status,scope)" \
                "$start: job.sh,failed,7,job"
            assert_between "$(job_column max_rss_bytes)" 60*MiB 68*MiB
            forget_jobs
        done
    done
}

@test "a named folder stays in place while the script takes over from its wrapper" {
    export OPTIONS='--source proc --interval 50ms --dir job'
    for start in "${WRAPPED[@]}"; do
        write_script "$start; stat -c %i job/max_rss >inode"
        run_script env
        assert_equal "$(stat -c %i job/max_rss)" "$(<inode)"
        jobmon load job
        assert_equal "$(job_column name,attempt,scope)" job.sh,1,job
        forget_jobs
    done
}

@test "stop finds the monitor straight after a wrapped start" {
    for OPTIONS in '' '--dir job' '--dir job/%j'; do
        for start in "${WRAPPED[@]}"; do
            OPTIONS=$OPTIONS bash -c "$start; jobmon stop --strict \$OPTIONS --exit-status 3; exit \$?"
            wait_for no_monitor_left
            [[ ! $OPTIONS ]] || jobmon load job
            assert_equal "$start: $(job_column state,exit_status,scope)" "$start: failed,3,job"
            forget_jobs
        done
    done
}

@test "subshells that go on to do work are jobs of their own" {
    cat >job.sh <<'END'
(jobmon start --source proc --interval 50ms --dir a; workload hold 20M sleep 300ms wait-for go; :) &
(jobmon start --source proc --interval 50ms --dir b; exec workload hold 40M sleep 300ms wait-for go) &
wait
workload hold 80M touch held wait-for end
END
    bash job.sh &
    wait_for file_at_least a/max_rss $((20 * MiB))
    wait_for file_at_least b/max_rss $((40 * MiB))
    touch go
    wait_for test -e held
    wait_for no_monitor_left
    touch end
    assert_between "$(<a/max_rss)" 20*MiB 28*MiB
    assert_between "$(<b/max_rss)" 40*MiB 48*MiB
}

@test "a wrapped start in a script that has a monitor adds no second job" {
    export OPTIONS='--source proc --interval 50ms'
    write_script 'jobmon start $OPTIONS; (jobmon start $OPTIONS || true)'
    run_script env
    assert_equal "$(job_column name)" job.sh
}

@test "a script that ends at once does not pass its monitor on, and nor does --pid" {
    bash -c 'jobmon start; :'
    bash -c 'jobmon start 2>&1 && exit 0'
    sh -c 'jobmon start || exit'
    (jobmon start --pid "$BASHPID" || true)
    wait_for no_monitor_left
}

@test "a monitor that came too late for its script does not call that a whole job" {
    setsid -w bash -c '{ workload wait-for go; exec jobmon start --dir job; } & exit'
    touch go
    wait_for test -e job/jobmon.record
    wait_for no_monitor_left
    jobmon load job
    assert_equal "$(job_column exit_status,scope)" ,partial
}

@test "stop takes --dir as a path, not as a pattern" {
    for dir in 'o[1]' 'o*' 'o?' 'o\x'; do
        bash -c 'jobmon start --dir "$1/%j"; jobmon stop --strict --dir "$1/%j" --exit-status 4; :' - "$dir"
    done
    jobmon load .
    assert_equal "$(job_column exit_status | xargs)" '4 4 4 4'
}

@test "a job that adopts its monitor, and waits for all its children, ends" {
    for kernel in env old-kernel; do
        timeout 60 "$kernel" reaper become bash -c 'jobmon start --source proc --interval 1h --dir a
            jobmon start --source proc --interval 50ms --dir b --pid 0
            exec reaper blocking workload hold 30M wait-for go' &
        wait_for file_at_least b/max_rss $((30 * MiB))
        touch go
        wait $!
        assert_contains "$(<a/jobmon.log)" 'became a child of the job'
        jobmon load a b
        assert_equal "$(job_column scope | xargs)" 'partial partial'
        rm -r a b go "$DATABASE"*
    done
}

@test "an adopted monitor stays while the job waits for its own commands, or for input" {
    mkfifo input
    timeout 60 reaper become bash -c 'jobmon start --dir job; for i in {1..500}; do /bin/true; done
        read -t 1.5 <>input; sleep 1.5; jobmon stop --strict --dir job --exit-status 0; exit $?'
    jobmon load job
    assert_equal "$(job_column state,scope)" succeeded,job
}
