# jobmon show, given the id of an array.
load helpers
load store

# task INDEX WORD...: of array 2000. As in Slurm, the last one has the array's number as its raw id.
task() {
    echo "job_id=2000_$1 array_index=$1 raw_job_id=$((2010 - $1)) name=sweep user=ann scheduler=slurm" \
        "scope=job started=2026-01-01T10:$((10 + $1)) memory_limit_bytes=8G exit_status=0" \
        "wall_ms=$((600 + $1))s cpu_time_ms=500s max_rss_bytes=$((1000 + $1))M ${*:2}"
}

ten_tasks() {
    {
        task 1 exit_status=1 wall_ms=1s cpu_time_ms=1s
        task 2 wall_ms=1h
        task 3 max_rss_bytes=7G
        task 4 exit_status=137 oom_kills=1 max_rss_bytes=8G
        task 4 attempt=2 started=2026-01-01T14:00
        for index in {5..10}; do task "$index"; done
    } | fill-store "$SPOOL/"
}

summary() {
    jobmon show 2000 --format json "$@" |
        jq -c '[.tasks, .states, .max_rss_bytes.max, .wall_ms.p50, [.outliers[].job_id]]'
}

@test "an array has its states, spread and outliers, from folders, the database or both" {
    local expected="[10,{\"succeeded\":9,\"failed\":1},$((7 * GiB)),606000,[\"2000_1\",\"2000_3\",\"2000_2\"]]"
    ten_tasks
    assert_equal "$(summary)" "$expected"
    jobmon load "$SPOOL/2000_10-1-host" "$SPOOL/2000_4-1-host"
    assert_equal "$(summary)" "$expected"
    jobmon load
    jobmon prune --older-than 0
    assert_equal "$(summary)" "$expected"
    run -0 jobmon show 2000
    assert_contains "$output" "10: 9 succeeded, 1 failed; 1 ran more than once"
    assert_matches "$output" $'\nMemory +1001 MiB +1006 MiB +7.0 GiB +7.0 GiB +8.0 GiB'
    assert_matches "$output" $'\n2000_2 .* wall 5.9x'
    assert_between "$(wc -L <<<"$output")" 1 80
    assert_equal "$(jobmon show 2000 --format csv | wc -l)" 11
    assert_contains "$(jobmon show 2000_10)" "Job 2000_10"
}

@test "like tasks have no outlier, and a running or partial one is not in the spread" {
    for index in {1..5}; do task "$index" started=1h; done | fill-store "$SPOOL/"
    fill-store "$SPOOL/" <<<"job_id=2000_6 array_index=6 user=ann state=running started=1s wall_ms=1s"
    folder "$(task 7 started=1h scope=partial wall_ms=1s max_rss_bytes=1M)"
    run -0 jobmon show 2000
    assert_contains "$output" "7: 1 running, 6 succeeded"
    assert_contains "$output" "No task stands out."
    assert_equal "$(jobmon show 2000 --format json | jq .wall_ms.min)" 601000
    assert_equal "$(jobmon top --array-id 2000 --format csv --columns job_id,array_id | tail -1)" 2000_6,2000
}

@test "a limit that differs among the tasks is not given as the array's" {
    ten_tasks
    assert_equal "$(jobmon show 2000 --format json | jq .memory_limit_bytes)" $((8 * GiB))
    folder "$(task 1 attempt=2 started=2026-01-01T15:00 memory_limit_bytes=16G)"
    assert_matches "$(jobmon show 2000)" $'\nMemory [^\n]* 8.0 GiB to 16 GiB'
    assert_equal "$(jobmon show 2000 --format json | jq .memory_limit_bytes)" null
}

@test "an id that came round again means its latest job or array" {
    ten_tasks
    folder "$(task 40 started=2024-01-01)"
    jobmon load
    assert_contains "$(jobmon show 2000)" "other arrays with this id (1)"
    assert_equal "$(jobmon show 2000 --until 2024-12-31 --format json | jq .tasks)" 1
    folder job_id=2000 name=plain started=2026-06-01 wall_ms=1s
    assert_contains "$(jobmon show 2000)" "Job 2000: plain"
}
