# load --from cylc, and stop --cylc-message.
load helpers

CYCLE=20260101T0600Z

setup() {
    common_setup
    RUN=$HOME/cylc-run/demo/run1
    mkdir -p "$RUN/log/job"
    sqlite3 "$RUN/log/db" <"$ROOT/tests/data/cylc-log-db.sql"
}

change() {
    sqlite3 "$RUN/log/db" "$1"
}

in_task() {
    export CYLC_WORKFLOW_ID=demo/run1 CYLC_TASK_CYCLE_POINT=$CYCLE CYLC_TASK_NAME=$1
    export CYLC_TASK_SUBMIT_NUMBER=1 CYLC_TASK_JOB=$CYCLE/$1/01
    export CYLC_TASK_LOG_DIR=$RUN/log/job/$CYLC_TASK_JOB
}

# Leave a monitor that has seen 7 MiB and 250 ms of a job with a limit of 1 GiB.
monitor_task() {
    in_task "$1"
    fake_sysroot v2 /job
    set_memory_limit $((GiB))
    jobmon start --sysroot "$SYSROOT" --source cgroup --pid $$ --dir "$CYLC_TASK_LOG_DIR"
    set_memory $((7 * MiB))
    set_cpu_ms 250
}

# fake_cylc LINE...: the body of a script that stands for cylc.
fake_cylc() {
    mkdir -p bin
    printf '%s\n' '#!/bin/sh' "$@" >bin/cylc
    chmod +x bin/cylc
    PATH=$PWD/bin:$PATH
}

@test "a run loads with its states, times and figures, and is left untouched" {
    cp "$RUN/log/db" before
    ln -s run1 "$RUN/../runN"
    run -0 jobmon load --from cylc "$RUN/../runN"
    assert_equal "$(job_column job_id,attempt,state,exit_status,started,wall_ms --sort started)" \
        "$CYCLE/prep,1,succeeded,0,2026-12-25T06:10:01Z,3000
$CYCLE/forecast,1,failed,,2026-12-25T06:10:08Z,1000
$CYCLE/forecast,2,succeeded,0,2026-12-25T06:10:12Z,2000
$CYCLE/post,1,succeeded,0,2026-12-25T06:10:17Z,1000"
    assert_equal "$(job_column max_rss_bytes,cpu_time_ms,memory_limit_bytes,memory_source \
        --sort started)" '52428800,1500,1073741824,cylc
4000000001,7200000,8589934592,cylc
4000000002,7200000,8589934592,cylc
,,,'
    assert_equal "$(job_column workflow,cycle,scheduler,user --name post)" \
        "demo/run1,$CYCLE,cylc,$(id -un)"
    run -0 jobmon load --from cylc "$RUN"
    assert_contains "$output" '0 new, 0 updated, 4 unchanged'
    cmp before "$RUN/log/db"
}

@test "batch ids, time limits, running jobs, and jobs that never ran" {
    change "UPDATE task_jobs SET job_runner_name = 'slurm', job_id = '77', run_status = 1,
                run_signal = 'XCPU' WHERE name = 'prep';
            UPDATE task_jobs SET run_status = NULL, time_run_exit = NULL WHERE name = 'post';
            UPDATE task_jobs SET run_status = NULL, run_signal = NULL, time_run = NULL,
                submit_status = 1 WHERE name = 'forecast' AND submit_num = 1;
            UPDATE task_jobs SET job_runner_name = 'simulation' WHERE submit_num = 2"
    jobmon load --from cylc "$RUN"
    assert_equal "$(job_column job_id,scheduler,state,wall_ms --sort started)" "77,slurm,timeout,3000
$CYCLE/post,cylc,running,"
}

@test "the latest message counts, and a damaged one is named" {
    change "INSERT INTO task_events VALUES
        ('prep', '$CYCLE', '', 1, 'message debug',
         '_cylc_profiler: {\"max_rss\": 9, \"cpu_time\": null, \"memory_allocated\": 0}'),
        ('forecast', '$CYCLE', '', 1, 'message debug', '_cylc_profiler: {\"max_rss\": 1'),
        ('forecast', '$CYCLE', '', 2, 'message debug',
         '_cylc_profiler: {\"max_rss\": -1, \"cpu_time\": 5.0,
                           \"memory_allocated\": 18446744073709551615}')"
    run -1 jobmon load --from cylc "$RUN"
    assert_contains "$output" "job $CYCLE/forecast/01: the profiler's message is not a JSON object"
    assert_contains "$output" "job $CYCLE/forecast/02: the profiler's max_rss is not a possible"
    assert_equal "$(job_column max_rss_bytes,cpu_time_ms,memory_limit_bytes --sort started)" \
        $'9,,\n,,\n,5,\n,,'
}

@test "a run that was moved keeps its workflow's id" {
    mkdir -p "$RUN/log/job/$CYCLE/prep/01"
    printf '#!/bin/bash -l\n#\n# Workflow: demo/run1\n' >"$RUN/log/job/$CYCLE/prep/01/job"
    mv "$RUN" archive
    jobmon load --from cylc archive
    assert_equal "$(job_column workflow | sort -u)" demo/run1
}

@test "a workflow's folder loads each of its runs, and its name chooses them" {
    mkdir -p "$HOME"/cylc-run/demo/{_cylc-install,run0/log} "$HOME/cylc-run/demo2" scratch/cylc-run/demo
    cp -r "$RUN" "$HOME/cylc-run/demo2"
    cp -r "$RUN" scratch/cylc-run/demo/run2
    ln -s "$PWD/scratch/cylc-run/demo/run2" "$RUN/../run2"
    ln -s run2 "$RUN/../runN"
    echo 'plain text' >"$RUN/../run0/log/db"
    monitor_task extra
    jobmon stop --dir "$CYLC_TASK_LOG_DIR"
    run -1 jobmon load --from cylc "$HOME"/cylc-run/demo{,2}
    assert_contains "$output" 'run0/log/db: not a database of Cylc'
    assert_contains "$output" '13 new, 0 updated, 0 unchanged'
    assert_equal "$(job_column workflow --workflow demo | sort | uniq -c | xargs)" '5 demo/run1 4 demo/run2'
    assert_equal "$(job_column workflow --workflow demo/run2 | sort -u)" demo/run2
}

@test "what is no run is refused" {
    run -1 jobmon load --from cylc "$RUN/log"
    assert_contains "$output" 'has no log/db; give the folder of one run'
    change 'DROP TABLE task_jobs; CREATE VIEW task_jobs AS SELECT 1'
    run -1 jobmon load --from cylc "$RUN"
    assert_contains "$output" 'log/db: not a database of Cylc'
    echo 'plain text' >"$RUN/log/db"
    run -1 jobmon load --from cylc "$RUN"
    assert_contains "$output" 'log/db: not a database of Cylc'
    rm "$RUN/log/db"
    mkfifo "$RUN/log/db"
    run -1 timeout 60 jobmon load --from cylc "$RUN"
    assert_contains "$output" 'is not a regular file'
}

@test "a job folder under log/job joins its submission" {
    local now
    now=$(date -u +%FT%TZ)
    monitor_task prep
    jobmon stop --dir "$CYLC_TASK_LOG_DIR"
    ln -s 01 "$CYLC_TASK_LOG_DIR/../NN"
    change "UPDATE task_jobs SET time_run = '$now', time_run_exit = '$(date -u +%FT%TZ)'
            WHERE name = 'prep'"
    jobmon load --from cylc "$RUN"
    assert_equal "$(job_column state,max_rss_bytes,cpu_time_ms,memory_source --name prep)" \
        "succeeded,$((7 * MiB)),250,cgroup-v2"
}

@test "stop --cylc-message sends the profiler's message, and prints nothing" {
    monitor_task prep
    # shellcheck disable=SC2016 # for the script
    fake_cylc 'printf "%s\n" "$@" >arguments' 'echo noise'
    run -0 jobmon stop --dir "$CYLC_TASK_LOG_DIR" --cylc-message
    assert_equal "$output" ''
    assert_equal "$(<arguments)" "message
--
demo/run1
$CYCLE/prep/01
DEBUG:_cylc_profiler: {\"max_rss\": 7340032, \"cpu_time\": 250, \"memory_allocated\": 1073741824}"
}

@test "a message that cannot be sent is a warning" {
    monitor_task prep
    fake_cylc 'exit 3'
    run -0 jobmon stop --dir "$CYLC_TASK_LOG_DIR" --cylc-message
    assert_contains "$output" "'cylc message' failed with status 3"
    run -1 jobmon stop --dir "$CYLC_TASK_LOG_DIR" --cylc-message --strict
    PATH=$BUILD run -0 jobmon stop --dir "$CYLC_TASK_LOG_DIR" --cylc-message
    assert_contains "$output" "cannot run 'cylc message'"
    CYLC_TASK_JOB='' run -0 jobmon stop --dir "$CYLC_TASK_LOG_DIR" --cylc-message
    assert_contains "$output" 'CYLC_TASK_JOB is not set'
}

@test "a slow cylc does not hold the job, and is left to deliver the message" {
    monitor_task prep
    # shellcheck disable=SC2016 # for the script
    fake_cylc 'workload wait-for go' 'echo "$5" >delivered'
    run -0 jobmon stop --dir "$CYLC_TASK_LOG_DIR" --cylc-message --strict
    assert_equal "$output" ''
    touch go
    wait_for file_contains delivered '"max_rss": 7340032'
}

@test "mark prints the message, whether or not the monitor still runs" {
    local message='DEBUG:_cylc_profiler: {"max_rss": 7340032, "cpu_time": 250, "memory_allocated": 1073741824}'
    monitor_task prep
    run -0 jobmon mark cylc --dir "$CYLC_TASK_LOG_DIR" --print-cylc-message --strict
    assert_equal "$output" "$message"
    set_cpu_ms 300
    jobmon stop --dir "$CYLC_TASK_LOG_DIR" --strict
    run -0 jobmon mark cylc --dir "$CYLC_TASK_LOG_DIR" --print-cylc-message --strict
    assert_equal "$output" "${message/250/300}"
}

@test "a monitor that died gives no message, since its figures are only a piece" {
    monitor_task prep
    kill -KILL "$(monitor_pids)"
    wait_for no_monitor_left
    run -0 --separate-stderr jobmon mark cylc --dir "$CYLC_TASK_LOG_DIR" --print-cylc-message
    assert_equal "$output" ''
    assert_contains "$stderr" 'no message for Cylc'
}

@test "the job script gives the time limit, to the import and to the monitor" {
    local task
    for task in prep post; do
        mkdir -p "$RUN/log/job/$CYCLE/$task/01"
        printf '#!/bin/bash -l\n# Execution time limit: 90.0\n' >"$RUN/log/job/$CYCLE/$task/01/job"
    done
    in_task post
    jobmon start --source proc --pid $$
    jobmon stop
    assert_equal "$(job_column family,time_limit_ms)" post,90000
    jobmon load --from cylc "$RUN"
    assert_equal "$(job_column family,time_limit_ms --name prep)" prep,90000
    assert_equal "$(job_column time_limit_ms --name forecast | sort -u)" ''
}

@test "a command that a task runs is not of the task's family" {
    in_task prep
    jobmon run --quiet -- true
    assert_equal "$(job_column job_id,family)" "$CYCLE/prep,true"
}

@test "advice on time covers a background job from its submission" {
    change "DELETE FROM task_jobs WHERE name != 'prep';
            UPDATE task_jobs SET time_submit_exit = '2026-12-25T06:00:04Z'"
    jobmon load --from cylc "$RUN"
    assert_equal "$(job_column wall_ms)" 3000
    assert_between "$(jobmon suggest --format json | jq '.[0].wall_ms')" 600000 1800000
}
