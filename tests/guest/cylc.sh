# A real Cylc runs the recipe of docs/engines.md, and then the advice that follows from it.
# shellcheck source=tests/support/recipe.bash
source "$ROOT/tests/support/recipe.bash"

layouts v2
time_limit 1800

# play RUN GRAPH LINES: the workflow demo, with these lines at its end.
play() {
    mkdir -p "cylc-run/demo/$1"
    cat >"cylc-run/demo/$1/flow.cylc" <<END
[scheduler]
    [[events]]
        stall timeout = PT0S
[scheduling]
    [[graph]]
        R1 = $2
$(recipe Cylc 1 engines)
$(recipe "Figures for Cylc's own interface" 2 engines)
    [[flaky]]
        script = echo \$\$ >~/job-pid; ~/flaky
        execution retry delays = PT0S
        execution time limit = PT1H
    [[slow]]
        script = ~/slow
        execution time limit = PT40S
$3
END
    cylc play --no-detach "demo/$1"
    jobmon load --from cylc ~/cylc-run/demo
}

# rows RUN TASK COLUMNS
rows() {
    job_column "$3" --workflow "demo/$1" --name "$2" --sort attempt | paste -sd' '
}

# ask RUN SQL: Cylc's own database.
ask() {
    sqlite3 "cylc-run/demo/$1/log/db" "$2" | paste -sd' '
}

# Puts on the PATH a `cylc` that has lib/cylc_server.py do its work.
install_cylc() {
    mkdir bin python
    # Debian 12 lacks pyuv, which its Cylc imports but uses only for `cylc scan`.
    : >python/pyuv.py
    printf '%s\n' 'Name: pyuv' 'Version: 1.4.0' >python/pyuv-1.4.0.egg-info
    mkfifo python/calls
    cat >bin/cylc <<END
#!/bin/bash
mkfifo $PWD/python/\$\$
exec 9<>$PWD/python/\$\$
echo \$\$ >$PWD/python/calls
read -r -u 9 status
exit \$status
END
    chmod +x bin/cylc
    PATH=$PWD/bin:$PATH
    echo "PATH=$PATH" >.profile
    # Python must leave jobmon enough of the CPUs to answer within its 5 s.
    PYTHONPATH=$PWD/python nice python3 "$ROOT/tests/guest/lib/cylc_server.py" "$PWD/python"
}

setup() {
    install_cylc
    printf '%s\n' '#!/bin/bash' '[[ -e ~/tried ]] || { : >~/tried; exit 3; }' \
        'exec workload hold 200M wait-for ~/seen' >flaky
    printf '%s\n' '#!/bin/bash' 'exec workload grow 1K 1800s' >slow
    chmod +x flaky slow
}

release_flaky_when_seen() {
    WAIT_STEP_SECONDS=1 wait_for -t 1500 \
        file_at_least cylc-run/demo/run1/log/job/1/flaky/02/jobmon/max_rss $((200 * MiB))
    : >seen
}

test_a_retry_and_a_timeout_are_recorded_and_the_advice_runs() {
    release_flaky_when_seen &
    play run1 'flaky & slow?' ''
    assert_equal "$(rows run1 flaky family,attempt,state,exit_status,time_limit_ms,scope)" \
        'flaky,1,failed,3,3600000,job flaky,2,succeeded,0,3600000,job'
    assert_equal "$(rows run1 slow state,exit_status,time_limit_ms,scope)" timeout,152,40000,job
    assert_between "$(rows run1 flaky max_rss_bytes | cut -d' ' -f2)" 200*MiB 400*MiB

    # The row lasts until Cylc's last message, whose time is in whole seconds.
    local reported_ms
    reported_ms=$(ask run1 "SELECT 1000 * (unixepoch(time_run_exit) - unixepoch(time_run))
                            FROM task_jobs WHERE submit_num = 2")
    assert_between "$(rows run1 flaky wall_ms | cut -d' ' -f2)" "$reported_ms-1000" 1800000

    # The figures reach the scheduler however the job ends.
    assert_equal "$(ask run1 "SELECT name, submit_num, substr(message, 17) ->> 'max_rss' >= 200 << 20
                              FROM task_events WHERE message GLOB '_cylc_profiler: *' ORDER BY 1, 2")" \
        'flaky|1|0 flaky|2|1 slow|1|0'
    # Cylc kills a job by the pid that its first message found.
    assert_contains "$(<cylc-run/demo/run1/log/job/1/flaky/02/job.status)" "CYLC_JOB_PID=$(<job-pid)"$'\n'
    assert_equal "$(cat cylc-run/demo/run1/log/job/1/*/0?/job.err | grep jobmon: || true)" ''

    local advised_ms
    advised_ms=$(jobmon suggest --workflow demo --name flaky --format json |
        jq '.[0].wall_ms / 60000 | ceil * 60000')
    assert_between "$advised_ms" "$reported_ms" 3540000
    play run2 flaky "$(jobmon suggest --workflow demo --for cylc)"
    assert_equal "$(rows run2 flaky state,time_limit_ms)" "succeeded,$advised_ms"
}

teardown() {
    tail -n 20 cylc-run/demo/*/log/job/1/*/0?/job.{err,status} || true
}
