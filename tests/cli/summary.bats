# --summary, printed by `stop`; and the programs in the summary of `run`.
load helpers
load store

count_summaries() {
    grep -c '^jobmon:   ' <<<"$1" || true
}

# A job of 100 MiB in a cgroup with a limit of 1 GiB, whose monitor is still running.
start_job() {
    fake_sysroot v2 /job
    set_memory_limit "$GiB"
    set_memory $((100 * MiB))
    jobmon start --sysroot "$SYSROOT" --source cgroup --name model --dir job "$@"
}

@test "stop --summary says on stderr what the job used, and how it ended" {
    start_job
    set_cpu_ms 7000
    run -0 --separate-stderr jobmon stop --dir job --summary --exit-status 3
    assert_equal "$output" ''
    # shellcheck disable=SC2154 # run sets it
    assert_matches "$stderr" "^jobmon:   model failed with status 3 after [^
]*
  memory  100 MiB at the peak, 10% of the limit of 1.0 GiB
  CPU     7.0s.*
  more    jobmon show .*job$"
}

@test "start --summary, or the setting, makes a plain stop print it, once" {
    start_job --summary 2> >(cat >from-start)
    assert_equal "$(count_summaries "$(jobmon stop --dir job --summary=false 2>&1)")" 0
    assert_equal "$(count_summaries "$(jobmon stop --dir job 2>&1)")" 1
    assert_equal "$(jobmon stop --dir job 2>&1; jobmon stop --dir job --summary 2>&1)" ''
    refute test -s from-start

    # The next attempt in that folder starts afresh.
    start_job
    assert_equal "$(jobmon stop --dir job 2>&1)" ''
    echo 'summary = true' >conf
    assert_equal "$(count_summaries "$(jobmon stop --dir job --config conf 2>&1)")" 1

    jobmon load job
    jobmon prune --older-than 0 job
    refute compgen -G 'job/*'
}

@test "of several stops at once, one prints it" {
    start_job
    jobmon stop --dir job
    assert_equal "$(count_summaries "$(for _ in 1 2 3 4 5 6; do jobmon stop --dir job --summary 2>&1 & done; wait)")" 1
}

@test "a summary that cannot be made is a warning, and does not fail the job" {
    start_job
    jobmon stop --dir job
    printf '%s\n' 'jobmon-parts 1' 'kind program' 'cpu_time_ms soon' end >job/jobmon.parts
    run -0 jobmon stop --dir job --summary
    assert_matches "$output" '^jobmon: warning: no summary: .*jobmon.parts'
    run -2 jobmon stop --summary=perhaps
}

JOB='job_id=7 name=model scheduler=slurm scope=job started=2026-01-01T00:00:00Z wall_ms=30m time_limit_ms=2h nodes=2 nodes_seen=1
    cpus=2 memory_limit_bytes=64G'

# node HOST PEAK PROGRAM...: a PROGRAM is "NAME MIB CPU_MINUTES".
node() {
    local program name mib minutes
    folder "${JOB//$'\n'/} source_id=7.$1.0 host=$1 cpu_time_ms=50m max_rss_bytes=$2 max_rss_sampled_bytes=$2"
    {
        echo 'jobmon-parts 1'
        for program in "${@:3}"; do
            read -r name mib minutes <<<"$program"
            printf '%s\n' 'kind program' "name $name" "max_rss_bytes $((mib * MiB))" \
                "rss_at_peak_bytes $((mib * MiB))" "cpu_time_ms $((minutes * 60000))"
        done
        echo end
    } >"$SPOOL/7.$1.0/jobmon.parts"
}

summary_of_n1() {
    rm -f "$SPOOL"/7.n1.0/jobmon.summary
    jobmon stop --dir "$SPOOL/7.n1.0" --summary --exit-status 0 "$@" 2>&1
}

@test "it has all the job's nodes, its largest programs and its findings" {
    node n1 2G 'bash 2 0' 'gzip 5 6' 'solve 500 40' 'sort%1B 2048 1' 'awk 1 3'
    assert_contains "$(summary_of_n1)" 'partial: these figures are from 1 of 2 nodes'
    node n2 600M 'solve 600 50'
    run -0 summary_of_n1
    assert_matches "$output" "^jobmon:   model succeeded after 30m00s, 25% of the limit of 2h00m
  memory  2.0 GiB at the peak, 3% of the limit of 64 GiB
  CPU     1h40m, 3.33 of 4 CPUs busy
  largest sort.x1b: 2.0 GiB, 1m00s of CPU time
          solve: 600 MiB, 1h30m of CPU time
          gzip: 5.0 MiB, 6m00s of CPU time
  finding It asked for 64 GiB.*
  more    jobmon show 7$"
    echo 'finding idle-memory { enabled = false }' >conf
    refute_contains "$(summary_of_n1 --config conf)" 'It asked for'
}

@test "no program is called the largest if more went unseen" {
    node n1 2G 'bash 2 5' '(other) 2048 45'
    run -0 summary_of_n1
    assert_contains "$output" '  CPU '
    refute_contains "$output" largest
}

hog_was_seen_full() {
    jobmon show job --format json 2>&1 |
        jq -e 'any(.parts[]; .name == "hog" and .max_rss_bytes >= 80 * 1048576)' >/dev/null 2>&1
}

@test "the summary of run names the largest programs" {
    cp "$BUILD/tests/programs/workload" hog
    jobmon run --dir job --interval 20ms -- sh -c './hog hold 80M wait-for go; true' 2>summary &
    wait_for hog_was_seen_full
    touch go
    wait $!
    assert_matches "$(<summary)" $'\n(  largest| {9}) hog: 8[0-9] MiB'
}
