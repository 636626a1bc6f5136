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

# says ID: the evidence and the remedy of each finding.
says() {
    jobmon show --format json "$1" | jq -r '.findings[] | .evidence + " " + .remedy'
}

# load_alone WORD...
load_alone() {
    rm -rf "$SPOOL" "$DATABASE"
    folder "$@"
    jobmon load
}

advised_cpus() {
    jobmon suggest --format json | jq -r '.. | .cpus? // empty'
}

@test "bad pinning explains idle CPUs, and does not shrink the advice" {
    local job="$JOB name=model cpus=8 cpu_time_ms=100s cpu_source=cgroup-v2"
    local pinned='crowded_threads=8 crowded_cpus=1 pinned_from_cpus=8 crowded_wait_share=0.875'
    load_alone "$job $pinned crowded_ms=90s"
    assert_equal "$(kinds 7),$(advised_cpus)" bad-pinning,8
    assert_matches "$(says 7)" '90% of its run, 8 threads .* only 1 CPU: .* it had 8.* 88% .*OMP_PLACES'
    assert_contains "$(jobmon suggest)" pinned
    load_alone "$job $pinned crowded_ms=20s"
    assert_equal "$(kinds 7),$(advised_cpus)" idle-cpus,1
}

@test "many threads are oversubscribed, but not a few, nor under a quota" {
    local job="$JOB cpus=2 cpu_time_ms=200s crowded_ms=90s crowded_cpus=2"
    load_alone "$job crowded_threads=32"
    assert_equal "$(kinds 7)" oversubscribed
    assert_matches "$(says 7)" '32 threads were ready to run on 2 CPUs.*OMP_NUM_THREADS=2 '
    load_alone "$job crowded_threads=5"
    assert_equal "$(kinds 7)" ''
    load_alone "$job crowded_threads=3 crowded_cpus=1"
    assert_equal "$(kinds 7)" ''
    load_alone "$job crowded_threads=32 throttled_ms=100s"
    assert_equal "$(kinds 7)" cpu-throttled
}

is_oversubscribed() {
    [[ $(kinds job) == oversubscribed ]]
}

@test "through /proc, eight processes that spin on one CPU are oversubscribed" {
    local cpu
    cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    taskset -c "$cpu" bash -c 'jobmon start --source proc --interval 200ms --dir job
        for _ in {1..8}; do workload spin 600s & done; wait' >/dev/null 2>&1 3>&- &
    wait_for test -e job/jobmon.record
    WAIT_STEP_SECONDS=0.5 wait_for -t 120 is_oversubscribed
    assert_matches "$(says job)" ' [6-9] threads were ready to run on 1 CPU'
}

@test "a silence counts if it is long, unusual and busy, and the job did not get through" {
    local job="$JOB wall_ms=1h time_limit_ms=2h cpus=2 cpu_time_ms=2h state=failed exit_status=1" miss
    job+=' silent_ms=40m silent_cpus=2 output_ms=20m output_gap_ms=1m'
    load_alone "$job state=timeout end_reason=time-limit exit_status=143"
    assert_equal "$(kinds 7)" 'timeout went-silent'
    assert_matches "$(says 7)" 'probably hung: .* for 20m00s, at least every 1m00s, .* for 40m00s'
    refute_contains "$(says 7)" 'Ask for more time'
    load_alone "$job"
    assert_equal "$(kinds 7)" went-silent
    for miss in 'state=succeeded exit_status=0' silent_ms=9m output_gap_ms=11m silent_cpus=0.1 output_ms=50s \
        exit_status=139 'oom_kills=1 first_oom_offset_ms=59m'; do
        load_alone "$job $miss"
        refute_contains "$(kinds 7)" went-silent
    done
    # A second node that has no output of its own changes nothing, unless it writes results.
    job+=' nodes=2 nodes_seen=1'
    load_alone "$job host=n1"
    folder "${job% output_ms*} nodes=2 nodes_seen=1 host=n2 silent_ms=1h"
    jobmon load
    assert_contains "$(kinds 7)" went-silent
    load_alone "$job host=n1"
    folder "${job% output_ms*} nodes=2 nodes_seen=1 host=n2 silent_ms=0"
    jobmon load
    refute_contains "$(kinds 7)" went-silent
}

# load_two_nodes WORDS WORDS: of n1 and of n2.
load_two_nodes() {
    local job="$JOB name=model nodes=2 nodes_seen=1 cpus=8 cpu_time_ms=800s cpu_source=cgroup-v2"
    job+=' max_rss_bytes=2G memory_limit_bytes=8G'
    load_alone "$job host=n1 $1"
    folder "$job host=n2 $2"
    jobmon load
}

@test "nodes that differ widely in work or memory are unbalanced" {
    load_two_nodes '' cpu_time_ms=10s
    assert_contains "$(says 7)" 'Node n1 kept 8.0 of its 8 CPUs busy, and n2 only 0.1 of 8.'
    load_two_nodes '' max_rss_bytes=7G
    assert_equal "$(kinds 7)" unbalanced
    assert_contains "$(says 7)" 'Node n2 held 7.0 GiB, and n1 only 2.0 GiB.'
    load_two_nodes '' 'cpu_time_ms=500s max_rss_bytes=3G'
    assert_equal "$(kinds 7)" ''
    load_two_nodes max_rss_bytes=7G 'cpus=2 cpu_time_ms=200s'
    assert_equal "$(kinds 7)" ''
}

@test "advice on CPUs goes by the busiest node" {
    load_two_nodes '' cpu_time_ms=10s
    assert_equal "$(kinds 7),$(advised_cpus)" unbalanced,16
    assert_contains "$(jobmon suggest)" unevenly
    load_two_nodes cpu_time_ms=200s cpu_time_ms=10s
    assert_equal "$(advised_cpus)" 4
    assert_contains "$(kinds 7)" idle-cpus
    load_two_nodes cpu_time_ms=400s cpu_time_ms=400s
    assert_equal "$(advised_cpus)" 8
    refute_contains "$(jobmon suggest)" unevenly
}

# load_with_parts WORDS PART...: a job, and its parts, each as its lines with commas between.
load_with_parts() {
    rm -rf "$SPOOL" "$DATABASE"
    folder "$JOB host=n1 source_id=job $1"
    printf '%s\n' 'jobmon-parts 1' "${@:2}" end | tr , '\n' >"$SPOOL/job/jobmon.parts"
    jobmon load
}

@test "oom names the victim, the moment and what held memory, as far as they are known" {
    local job='state=oom oom_kills=1 first_oom_offset_ms=62s'
    local sort="kind program,name sort,rss_at_oom_bytes $((3 * GiB))"
    local others=("kind program,name gzip,rss_at_oom_bytes $GiB" "kind program,name sh,rss_at_oom_bytes $MiB"
        'kind step,name batch,oom_kills 0' 'kind step,name 0,oom_kills 1' 'kind phase,name merge,oom_kills 1')
    load_with_parts "$job" "$sort,oom_kills 1" "${others[@]}"
    assert_contains "$(says 7)" 'memory: sort. That was 1m02s after its start, in step 0 and phase merge.'
    assert_contains "$(says 7)" 'sort held 3.0 GiB, gzip 1.0 GiB.'
    load_with_parts "$job oom_kills=2" "$sort,probable_oom_kills 1"
    assert_contains "$(says 7)" 'memory, probably among them sort. The first kill was 1m02s after its start.'
    load_with_parts "$job" "$sort" 'kind program,name (other),oom_kills 1'
    assert_contains "$(says 7)" 'for lack of memory. That was'
    # These runs had no cgroup, and so no count of kills.
    local run='kind step,wall_ms 20000,started_offset_ms'
    load_with_parts "$job" "$run 40000,name early" "$run 60000,name align"
    assert_contains "$(says 7)" 'after its start, while step align ran.'
    load_with_parts "$job" "$run 50000,name beside" "$run 60000,name align"
    assert_contains "$(says 7)" '1m02s after its start.'
}

@test "a quiet program that follows one that printed has not gone silent" {
    local job='wall_ms=1h cpus=1 cpu_time_ms=1h state=failed exit_status=1'
    job+=' silent_ms=40m silent_cpus=1 output_ms=19m output_gap_ms=1m'
    local make='kind program,name make,started_offset_ms 0,cpu_time_ms 600000'
    local model='kind program,name model,cpu_time_ms 2400000,started_offset_ms'
    load_with_parts "$job" "$make" "$model $((18 * 60000))"
    assert_equal "$(kinds 7)" ''
    load_with_parts "$job state=timeout end_reason=time-limit time_limit_ms=1h" "$make" "$model $((18 * 60000))"
    assert_contains "$(says 7)" 'Ask for more time'
    load_with_parts "$job" "$make" "$model $((10 * 60000))"
    assert_equal "$(kinds 7)" went-silent
}

@test "like processes that differ widely are unbalanced" {
    local job='cpu_time_ms=150s max_rss_bytes=2G' ranks='kind program,name solver'
    load_with_parts "$job" "$ranks,busiest_cpu_ms 90000,typical_cpu_ms 20000"
    assert_contains "$(says 7)" 'of solver that ran side by side, one used 1m30s of CPU time, and the others about 20s'
    load_with_parts "$job" "$ranks,largest_rss_bytes $GiB,typical_rss_bytes $((200 * MiB))"
    assert_contains "$(says 7)" 'one held 1.0 GiB, and the others about 200 MiB'
    load_with_parts "$job" "$ranks,busiest_cpu_ms 90000,typical_cpu_ms 50000" \
        "kind program,name brief,busiest_cpu_ms 9000,typical_cpu_ms 100,largest_rss_bytes $((90 * MiB)),typical_rss_bytes 1"
    assert_equal "$(kinds 7)" ''
}

@test "a time limit far above the need is a finding only of a batch job that finished" {
    local id
    folder "$JOB job_id=1 time_limit_ms=1d queue_wait_ms=3h"
    folder "$JOB job_id=2 time_limit_ms=1h"
    folder "$JOB job_id=3 time_limit_ms=1d wall_ms=6h"
    folder "$JOB job_id=4 time_limit_ms=1d exit_status=1"
    folder "$JOB job_id=5 time_limit_ms=1d scope=partial"
    folder "$JOB job_id=6 time_limit_ms=1d step=1"
    folder "$JOB job_id=7 time_limit_ms=1d state=running started=20m wall_ms=20m"
    folder "$JOB job_id=8 time_limit_ms=1d scheduler=cylc"
    jobmon load
    assert_contains "$(jobmon show 1)" "It asked for 1d00h and ran for 1m40s, after 3h00m in the queue."
    for id in {2..8}; do
        refute_contains "$(kinds "$id")" idle-time
    done
}

@test "an engine's task that has a partition ran under a batch system" {
    local task="$JOB scheduler=nextflow wall_ms=1h cpus=8 cpu_time_ms=1h time_limit_ms=6d"
    folder "$task job_id=1 max_rss_bytes=200M memory_limit_bytes=12G partition=long"
    folder "$task job_id=2 max_rss_bytes=200M memory_limit_bytes=12G"
    jobmon load
    assert_equal "$(kinds 1)" "idle-cpus idle-memory idle-time"
    assert_equal "$(kinds 2)" ""
    assert_equal "$(jobmon report --by job_id --columns unused_core_hours --format csv | sed -n 2p)" 7
}
