# Findings of rows that were loaded, and a site's settings for them.
load helpers
load store

JOB='job_id=7 scheduler=slurm scope=job state=succeeded started=2026-01-01T00:00Z wall_ms=100s'

# kinds ID: of the job's findings, as `show` has them.
kinds() {
    jobmon show --format json "$1" | jq -r '[.findings[].kind] | join(" ")'
}

# load_four_nodes WORD...: job 7, with these figures on each of its nodes.
load_four_nodes() {
    local host
    rm -rf "$SPOOL" "$DATABASE"
    for host in n1 n2 n3 n4; do
        folder "$JOB host=$host nodes=4 nodes_seen=1 cpus=1 cpu_time_ms=10s $*"
    done
    jobmon load
    assert_equal "$(rows nodes_seen)" 4
}

@test "nodes that each wait for I/O or memory are told so" {
    load_four_nodes io_pressure_ms=90s
    assert_contains "$(kinds 7)" io-wait
    assert_contains "$(jobmon show 7)" '90% of its run'
    load_four_nodes memory_pressure_ms=30s max_rss_bytes=1G memory_limit_bytes=1G \
        memory_source=cgroup-v2
    assert_equal "$(kinds 7)" memory-pressure
}

@test "a little throttling on each node does not add up to a finding" {
    load_four_nodes throttled_ms=10s
    refute_contains "$(kinds 7)" cpu-throttled
    load_four_nodes throttled_ms=30s
    assert_equal "$(kinds 7)" cpu-throttled
}

# configure LINE...
configure() {
    printf '%s\n' "$@" >"$SCRATCH/site.conf"
    export JOBMON_CONFIG=$SCRATCH/site.conf
}

page_has() {
    jobmon report --format html | sed -n '/id="data">/,/<\/script>/p' | grep -qF "$1"
}

@test "show and the page follow the site's thresholds and leave out what it disabled" {
    local job="$JOB cpus=16 cpu_time_ms=800s max_rss_bytes=1G memory_limit_bytes=64G"
    folder "$job memory_source=cgroup-v2 series=10"
    folder "${job/job_id=7/job_id=8}"
    jobmon load
    assert_equal "$(kinds 7)" idle-memory
    page_has 'idle memory'
    refute page_has 'idle CPUs'

    configure 'finding idle-cpus {' 'threshold = 0.5' '}' 'finding idle-memory { enabled = false }'
    assert_equal "$(kinds 7)" idle-cpus
    page_has 'idle CPUs'
    refute page_has 'idle memory'
}

@test "a threshold of 0 is not the default" {
    folder "$JOB cpus=16 cpu_time_ms=100s"
    jobmon load
    assert_equal "$(kinds 7)" idle-cpus
    configure 'finding idle-cpus { threshold = 0 }'
    assert_equal "$(kinds 7)" ''
}

@test "top follows them" {
    top_has() {
        [[ $(jobmon top --format csv --columns job_id,findings | tail -n +2) == "7,$1" ]]
    }
    folder 'job_id=7 scheduler=slurm scope=job state=running started=1h wall_ms=1h cpus=16' \
        'cpu_time_ms=8h oom_kills=1'
    top_has oom
    configure 'finding oom { enabled = false } finding idle-cpus { threshold = 0.6 }'
    top_has idle-cpus
}

@test "run's summary follows them, even beside a key that it does not know" {
    run -143 jobmon run -- bash -c 'kill $$'
    assert_contains "$output" 'probably cancelled'
    configure 'finding cancelled { later = 1  enabled = false }'
    run -143 jobmon run -- bash -c 'kill $$'
    assert_contains "$output" "site.conf:1: finding cancelled: unknown key 'later'"
    assert_contains "$output" 'jobmon show'
    refute_contains "$output" 'probably cancelled'
}

@test "the manual and the docs give each threshold as the program does" {
    local kind row pattern='from ([0-9.]+ to [0-9.]+): (.*) \(default ([0-9.]+)\)' count=0
    while read -r kind; do
        configure "finding $kind { threshold = x }"
        run -1 jobmon config
        [[ $output =~ $pattern ]] || { assert_contains "$output" 'has none' && continue; }
        row="| \`$kind\` | ${BASH_REMATCH[3]} | ${BASH_REMATCH[1]} | ${BASH_REMATCH[2]^} |"
        assert_contains "$(<"$ROOT/docs/findings.md")" "$row"
        row="*$kind*: ${BASH_REMATCH[1]}, by default ${BASH_REMATCH[3]}"
        assert_contains "$(<"$ROOT/man/jobmon.conf.5.scd")" "$row"
        count=$((count + 1))
    done < <(sed -n 's/^ *{"\([a-z-]*\)", ".*/\1/p' "$ROOT/src/analysis/findings/findings.c")
    assert_equal "$count" "$(grep -cE '^\| `[a-z-]+` \| [0-9.]+ \|' "$ROOT/docs/findings.md")"
}
