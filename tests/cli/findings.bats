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
