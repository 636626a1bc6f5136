# `jobmon mark`, and the phases that it makes.
# shellcheck disable=SC2016 # the inner shells expand them

load helpers
load part_rows

# No regular poll falls inside such a job.
start_fake() {
    fake_sysroot "${1:-v2}"
    jobmon start --strict --sysroot "$SYSROOT" --source cgroup --interval 1h --dir job
}

phases_of_a_cgroup() {
    start_fake "$1"
    set_cpu_ms 700
    set_memory 900*MiB
    set_memory 10*MiB
    jobmon mark --strict load
    set_cpu_ms 1700
    set_memory 300*MiB
    jobmon mark --strict --dir job solve
    set_cpu_ms 5700
    set_memory 20*MiB
    set_counter "$MEMORY_DIR/$2" oom_kill 1
    jobmon mark --strict write
    set_cpu_ms 5900
    jobmon mark --strict load
    set_cpu_ms 6400
    jobmon stop --dir job
    assert_equal "$(parts job phase name,scope,cpu_time_ms,max_rss_bytes,oom_kills)" "load,job,1500,$((300 * MiB)),0
solve,job,4000,$((300 * MiB)),1
write,job,200,$((20 * MiB)),0"
    assert_equal "$(spans_of job load),$(spans_of job solve)" 2,0
    assert_equal "$(jobmon show job --format json | jq '[.parts[] | select(.kind == "phase")] as $all |
        .wall_ms - $all[0].started_offset_ms - ($all | map(.wall_ms) | add)')" 0
}

@test "v2: a phase has its CPU time, memory and OOM kill, and repeats are one part" {
    phases_of_a_cgroup v2 memory.events
}

@test "v1: the same" {
    phases_of_a_cgroup v1 memory.oom_control
}

@test "through /proc, from a subshell and from Python, and without the phase before's memory" {
    cat >script <<'END'
jobmon start --source proc --interval 1h --dir job
jobmon mark --strict big
workload hold 120M burn 300ms touch held wait-for marked &
workload wait-for held
(jobmon mark --strict big)
touch marked
wait
python3 -Sc 'import subprocess; subprocess.run(["jobmon", "mark", "--strict", "small"], check=True)'
workload burn 100ms
jobmon stop --dir job
END
    bash -e script
    assert_equal "$(parts job phase name | paste -sd' ')" 'big small'
    assert_between "$(part job phase big max_rss_bytes)" 120*MiB 170*MiB
    assert_between "$(part job phase small max_rss_bytes)" 1 60*MiB
    assert_between "$(part job phase big cpu_time_ms)" 280 60000
    assert_between "$(part job phase small cpu_time_ms)" 80 60000
}

@test "it finds the monitor of watch, of a start in a subshell or in the background, and by --job-id" {
    bash -ec 'jobmon watch --source proc --dir watched & until jobmon mark --strict a; do :; done
        jobmon stop --dir watched; wait'
    bash -ec 'jobmon start --source proc --dir behind & jobmon mark --strict b || { wait; jobmon mark --strict b; }
        jobmon stop --dir behind'
    bash -ec '(jobmon start --source proc --dir inner; true); jobmon mark --strict c; jobmon stop --dir inner'
    assert_equal "$(parts watched phase name)$(parts behind phase name)$(parts inner phase name)" abc

    workload wait-for never &
    jobmon start --source proc --pid $! --job-id other
    jobmon mark --strict --job-id other d
    jobmon stop --job-id other
    assert_equal "$(parts other phase name)" d
}

@test "a mark in the command of run goes to the run, and to the job around it" {
    jobmon run --quiet --dir alone -- sh -c 'jobmon mark --strict a && jobmon mark --strict --dir alone b'
    assert_equal "$(parts alone phase name | paste -sd' ')" 'a b'
    bash -ec 'jobmon start --source proc --dir job; jobmon run --quiet --dir inner -- jobmon mark --strict c
        jobmon stop --dir job'
    assert_equal "$(parts job phase name)$(parts inner phase name)" cc
}

@test "many names, some at once: the largest stay, and the CPU times still add up" {
    start_fake
    local round i pid pids
    jobmon mark --strict costly
    set_cpu_ms 5000
    for round in {1..8}; do
        pids=()
        for i in {1..5}; do
            jobmon mark --strict "stage-$round$i" &
            pids+=($!)
        done
        for pid in "${pids[@]}"; do
            wait "$pid"
        done
    done
    set_cpu_ms 5100
    jobmon mark --strict last
    jobmon stop --dir job
    assert_equal "$(part job phase costly cpu_time_ms),$(part job phase last name)" 5000,last
    assert_between "$(parts job phase name | wc -l)" 18 30
    assert_contains "$(parts job phase name)" '(other)'
    assert_equal "$(($(parts job phase cpu_time_ms | grep . | paste -sd+)))" 5100
    assert_between "$(stat -c %s job/jobmon.parts)" 1 5*1024
    assert_equal "$(cd job && echo *)" 'cpu_time jobmon.parts jobmon.record jobmon.series max_rss'
}

@test "after a loop of marks, a new phase is still polled early" {
    start_fake
    local i
    for i in {1..60}; do
        jobmon mark --strict odd
        jobmon mark --strict even
    done
    jobmon mark --strict grow
    set_memory 200*MiB
    wait_for file_is job/max_rss $((200 * MiB))
    jobmon stop --dir job
    assert_equal "$(parts job phase name | paste -sd' ')" 'odd even grow'
    assert_between "$(($(spans_of job odd) + $(spans_of job even)))" 3 40
}

@test "a mark lets a stopped monitor go on" {
    start_fake
    kill -STOP "$(monitor_pids)"
    jobmon mark --strict a
    assert_equal "$(parts job phase name)" a
}

@test "odd names stay text, and long ones stay apart" {
    start_fake
    local long name
    long=$(printf 'é%.0s' {1..200})
    for name in "${long}a" "${long}b" $'two\nlines\e[31m 100%' '相 ☃' '(other)' -x; do
        jobmon mark --strict -- "$name"
    done
    run -0 jobmon mark ''
    assert_contains "$output" 'the phase has no name'
    run -2 jobmon mark
    jobmon stop --dir job
    assert_equal "$(parts job phase name | grep -c '^é*~[0-9a-f]\{8\}$')" 2
    assert_equal "$(jobmon show job --format json | jq -c '[.parts[] | select(.kind == "phase") | .name |
        select(startswith("é") | not)] | sort')" '["(other)","-x","two\nlines\u001b[31m 100%","相 ☃"]'
    refute_contains "$(jobmon show job)" $'\e'
}

@test "without a monitor, or with one that has ended or died, it warns and succeeds" {
    run -0 --separate-stderr jobmon mark a
    assert_equal "$output" ''
    assert_contains "$stderr" "was 'jobmon start' run?"
    run -1 jobmon mark --strict --dir nowhere a

    start_fake
    jobmon mark --strict a
    kill -KILL "$(monitor_pids)"
    wait_for no_monitor_left
    run -0 jobmon mark --dir job b
    assert_contains "$output" 'has died'
    assert_equal "$(parts job phase name,scope)" a,partial

    start_fake
    jobmon stop --dir job
    run -0 jobmon mark --dir job b
    assert_contains "$output" 'has ended'
}
