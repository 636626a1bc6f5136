# jobmon show: one job, from the database, its folder or the spool.
load helpers

fill() {
    fill-store "$DATABASE"
}

field() {
    jobmon show --format json "${@:2}" 2>/dev/null | jq -c "$1"
}

start_job() {
    jobmon start --strict --sysroot "$SYSROOT" --source cgroup --interval 20ms --pid 0 "$@"
}

shows() {
    [[ $(field "$1" "${@:3}") == "$2" ]]
}

JOB='job_id=7 name=model scheduler=slurm started=2026-01-01T10:00Z wall_ms=1h time_limit_ms=2h'
JOB+=' cpus=16 cpu_time_ms=1h max_rss_bytes=6G memory_limit_bytes=8G scope=job series=60'

@test "it sets use against the request, with charts and findings" {
    fill <<<"$JOB state=succeeded tag:v=2"
    run -0 jobmon show 7
    assert_equal "${lines[0]}" "Job 7: model"
    assert_matches "$output" 'Memory +6.0 GiB of 8.0 GiB +(█)+(░)+ +75%'
    assert_matches "$output" 'CPUs +1 of 16 on average .* 6%'
    assert_matches "$output" 'Wall time +1h00m of 2h00m .* 50%'
    assert_matches "$output" '8.0 GiB ┤(╌)+ limit'
    assert_contains "$output" "CPUs in use"
    assert_contains "$output" "Finding: idle CPUs"
    assert_contains "$output" "v=2"
    assert_between "$(wc -L <<<"$output")" 70 80
}

@test "it is ASCII outside UTF-8, and fits a narrow screen" {
    fill <<<"$JOB state=oom host=n\\xc3\\xb8de"
    run -0 env LC_ALL=C COLUMNS=50 jobmon show 7
    assert_contains "$output" '####'
    refute env LC_ALL=C grep -qP '[^ -~]' <<<"$output"
    assert_between "$(wc -L <<<"$output")" 40 50
}

@test "what is unknown is said to be, and is never drawn" {
    fill <<<'job_id=7 memory_limit_bytes=1G'
    run -0 jobmon show 7
    assert_matches "$output" 'Memory +unknown; the limit was 1.0 GiB'
    assert_matches "$output" 'CPUs +unknown'
    refute_contains "$output" '░'
    refute_contains "$output" '┼'
    assert_equal "$(field '[.max_rss_bytes, .series, .snapshot]' 7)" '[null,[],null]'
}

@test "a peak that is largely an estimate is called one" {
    fill <<'EOF'
job_id=spike max_rss_bytes=400M max_rss_sampled_bytes=20M
job_id=steady max_rss_bytes=400M max_rss_sampled_bytes=390M
job_id=tiny max_rss_bytes=3M max_rss_sampled_bytes=1M
EOF
    assert_contains "$(COLUMNS=200 jobmon show spike)" "400 MiB is an estimate"
    refute_contains "$(jobmon show steady)" estimate
    refute_contains "$(jobmon show tiny)" estimate
}

@test "CSV and JSON give the series" {
    fill <<<"$JOB state=oom tag:v=2"
    jobmon show 7 --format csv >series.csv
    assert_equal "$(sqlite3 :memory: '.import --csv series.csv s' \
        'SELECT count(*), max(0 + rss_bytes), max(0 + cpu_time_ms), max(0 + offset_ms) FROM s')" \
        "60|$((6 * GiB))|3600000|3600000"
    assert_equal "$(field '[.job_id, .tags.v, .findings[0].kind, (.series | length)]' 7)" \
        '["7","2","oom",60]'
    assert_equal "$(field '[.series[].cpu_rate] | unique' 7)" '[1]'
}

@test "of one id's rows it shows the latest whole job, and offers the rest" {
    fill <<'EOF'
job_id=7 attempt=1 started=2026-01-01 wall_ms=1h max_rss_bytes=1
job_id=7 attempt=2 started=2026-01-02 wall_ms=1h max_rss_bytes=2
job_id=7 attempt=2 started=2026-01-02T00:10 wall_ms=1m max_rss_bytes=3 step=s
job_id=70 attempt=1 started=2026-01-03 wall_ms=1h max_rss_bytes=4
EOF
    assert_equal "$(field .max_rss_bytes 7)" 2
    assert_equal "$(field .max_rss_bytes 7 --attempt 1)" 1
    assert_equal "$(field .max_rss_bytes 7 --until 2026-01-01)" 1
    assert_equal "$(field .max_rss_bytes 7 --step s)" 3
    run -0 jobmon show 7
    assert_matches "$output" 'Other rows with this id.*1 B.*3 B.*--attempt'
    run -1 jobmon show 7 --attempt 3
}

@test "an unknown job is a failure that says where to look" {
    run -1 --separate-stderr jobmon show 7 --format json
    assert_equal "$output" ""
    assert_contains "$stderr" "'7' is neither a job folder nor the id of a job"
}

@test "an id may look like a folder that is no job's" {
    fill <<<'job_id=1/model max_rss_bytes=5'
    mkdir -p 1/model
    assert_equal "$(field .max_rss_bytes 1/model)" 5
}

@test "a damaged folder is named" {
    mkdir job
    echo 12x >job/max_rss
    run -1 jobmon show job
    assert_contains "$output" job/max_rss
}

@test "the snapshot and all other text stay text" {
    fill <<'EOF'
job_id=7 name=\x1b[2J\xff host=\x1b[1m tag:\xff\x1b=\x0a stalls=1 stalled_ms=1h snapshot=worker\x09futex_wait\x0d\x0a\x1b]0;x\x07\xff
EOF
    local format
    for format in table json; do
        jobmon show 7 --format "$format" >out
        iconv -f UTF-8 -t UTF-8 out >/dev/null
        refute grep -qP '[\x00-\x09\x0b-\x1f\x7f-\x9f]' out
    done
    assert_contains "$(jobmon show 7)" $'  worker    futex_wait\n  \\x1b]0;x\\x07\\xff'
}

@test "a running job shows by its folder, and by its id before and after a load" {
    fake_sysroot v2
    set_memory 4096
    start_job --job-id 7 --dir "$SPOOL/job"
    assert_equal "$(field '[.state, .rss_bytes]' "$SPOOL/job")" '["running",4096]'
    assert_equal "$(field .max_rss_bytes 7)" 4096
    jobmon load
    set_memory 8192
    wait_for shows .max_rss_bytes 8192 7
    run -0 jobmon show 7
    assert_matches "$output" 'Now +8.0 KiB'
    refute_contains "$output" "Other rows"

    jobmon stop --dir "$SPOOL/job" --exit-status 3
    assert_equal "$(field '[.state, .rss_bytes]' 7)" '["failed",null]'
    jobmon load
    refute_contains "$(jobmon show 7)" "Other rows"
    rm -r "$SPOOL"
    assert_equal "$(field '[.max_rss_bytes, ([.series[].rss_bytes] | max)]' 7)" '[8192,8192]'
}

@test "a real deadlock shows in top, and show names both threads" {
    workload deadlock sleep 300s 3>&- &
    disown
    jobmon start --pid $! --job-id 7 --source proc --interval 50ms --stall-after 500ms
    names_threads() {
        [[ $(jobmon show 7) == *'Finding: stalled'*'At the latest stall'*locker-[ab]*locker-[ab]* ]]
    }
    wait_for names_threads
    assert_matches "$(jobmon top)" $'\n7 .* stalled'
}

@test "a new attempt in the spool comes before a loaded one, which its folder still holds" {
    fake_sysroot v2
    set_memory 8192
    start_job --job-id 7 --dir "$SPOOL/job"
    jobmon stop --dir "$SPOOL/job"
    jobmon load
    fake_sysroot v2
    set_memory 4096
    start_job --job-id 7 --dir "$SPOOL/job"
    assert_equal "$(field '[.attempt, .max_rss_bytes]' 7)" '[2,4096]'
    assert_equal "$(field .max_rss_bytes 7 --attempt 1)" 8192
    assert_equal "$(field .max_rss_bytes "$SPOOL/job" --attempt 1)" 8192
}
