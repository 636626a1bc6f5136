# suggest and compare, from a database to their output and exit status.

load helpers

setup() {
    common_setup
    mkdir -p "${DATABASE%/*}"
}

# runs COUNT WORDS...: lines for fill-store, of jobs that succeeded unless WORDS say otherwise.
runs() {
    local i
    for ((i = 0; i < $1; i++)); do
        echo "state=succeeded scheduler=slurm scope=job memory_source=cgroup-v2" \
            "cpu_source=cgroup-v2 started=2025-03-01 cpus=1 wall_ms=1h cpu_time_ms=1h" \
            "max_rss_bytes=1G ${*:2}"
    done
}

fill() {
    fill-store "$DATABASE"
}

# field FILTER COMMAND...: apply jq's FILTER to jobmon's JSON.
field() {
    jobmon "${@:2}" --format json | jq -r "$1"
}

@test "suggest gives a request, its back-test and the savings" {
    runs 20 name=model cpus=16 cpu_time_ms=4h memory_limit_bytes=16G | fill
    run jobmon suggest --format csv
    assert_status 0
    assert_matches "${lines[0]}" '^name,runs,memory_bytes,cpus,wall_ms,fitted,'
    assert_between "$(field '.[0].memory_bytes' suggest)" 1126*MiB 1200*MiB
    assert_between "$(field '.[0].wall_ms' suggest)" 69*60000 72*60000
    assert_equal "$(field '.[0] | "\(.runs) \(.cpus) \(.fitted) \(.saved_core_hours)"' suggest)" \
        '20 4 1 240'

    run jobmon suggest
    assert_matches "$output" 'model +20 +1\.1 GiB +4 '
    assert_contains "${output//$'\n'/ }" '240.0 core-hours'
    refute grep -E '^.{81}' <<<"$output"
}

@test "suggest goes by the order of starts, not of loading, and obeys filters" {
    {
        runs 20 name=model started=2025-06-01 host=b
        runs 20 name=model max_rss_bytes=8G host=a
    } | fill
    assert_between "$(field '.[0].memory_bytes' suggest)" 1024*MiB 1200*MiB
    assert_between "$(field '.[0].memory_bytes' suggest --host a)" 8192*MiB 9600*MiB
}

@test "suggest says when runs are few, killed, unfinished or from sacct" {
    {
        runs 2 name=few
        runs 1 name=killed state=oom memory_limit_bytes=2G
        runs 3 name=unfinished state=running
        runs 12 name=imported from=import memory_source=sacct cpu_source=sacct
    } | fill
    run jobmon suggest
    assert_contains "$output" 'few: Few runs (2), so the margin is wider.'
    assert_contains "$output" 'killed: A run was killed at 2.0 GiB'
    assert_contains "$output" 'imported: Memory is from sacct'
    assert_equal "$(field '.[0].memory_bytes' suggest --name unfinished)" null
    assert_equal "$(field '.[0].memory_bytes' suggest --name killed)" $((4096 * 1024 * 1024))
}

@test "a step gets advice under its own name, and never counts as a run of its job" {
    {
        runs 1 name=model job_id=7
        runs 1 name=model job_id=7 step=1 max_rss_bytes=1M
        runs 1 name=align job_id=7 step=2 max_rss_bytes=100M memory_limit_bytes=9G
    } | fill
    assert_equal "$(field '[.[] | "\(.name) \(.runs) \(.saved_gib_hours)"] | join(", ")' suggest)" \
        'align 1 null, model 1 null'
}

@test "a name cannot add a line or a command to what suggest prints" {
    # shellcheck disable=SC2016 # the name holds it as text
    runs 12 'name=x\x0a#SBATCH\x20--exclusive\x0a$(touch\x20owned)\x1b[2J\xff' | fill
    jobmon suggest --for slurm >lines.sh
    assert_equal "$(grep -c '^#SBATCH' lines.sh)" 3
    bash lines.sh
    [[ ! -e owned ]]
    for choice in --for={slurm,pbs,cylc,nextflow,snakemake} --format=table; do
        jobmon suggest "$choice" >printed
        refute env LC_ALL=C grep -e '[^[:print:]…]' -e '^#SBATCH --ex' printed
    done
}

@test "suggest with nothing to go on, or the wrong options" {
    run --separate-stderr jobmon suggest --format json
    assert_status 0
    assert_equal "$(jq length <<<"$output")" 0
    run jobmon suggest --for cron
    assert_status 2
    run jobmon suggest --for slurm --format csv
    assert_status 2
}

fill_with_regression() {
    local size
    for size in 980 990 1000 1010 1020; do
        runs 1 name=model tag:v=1 host=a "max_rss_bytes=${size}M"
        runs 1 name=model tag:v=2 host=b "max_rss_bytes=$((size * 12 / 10))M" started=2025-04-01
    done | fill
}

@test "compare chooses its sides by tag, column, day or date" {
    fill_with_regression
    local summary='[.[] | "\(.metric) \(.change * 100 | round) \(.verdict)"] | join(", ")'
    local expected='max_rss_bytes 20 higher, cpu_time_ms 0 same, wall_ms 0 same'
    assert_equal "$(field "$summary" compare tag:v=1 tag:v=2)" "$expected"
    assert_equal "$(field "$summary" compare host=a host=b)" "$expected"
    assert_equal "$(field "$summary" compare day=2025-03-01 day=2025-04-01)" "$expected"
    assert_equal "$(field "$summary" compare --split 2025-04-01)" "$expected"
    run jobmon compare tag:v=1 tag:v=2
    assert_status 0
    assert_matches "$output" 'model +memory +5/5 +1000 MiB +1\.2 GiB +\+20\.0% .* higher'
}

@test "the gate fails only for a rise past its threshold" {
    fill_with_regression
    run jobmon compare tag:v=1 tag:v=2 --fail-over 10%
    assert_status 3
    assert_contains "$output" 'regression: model: memory +20.0%'
    run jobmon compare tag:v=1 tag:v=2 --fail-over 25
    assert_status 0
    run jobmon compare tag:v=2 tag:v=1 --fail-over 10%
    assert_status 0
}

@test "the gate fails when only the new runs time out" {
    {
        runs 5 name=model tag:v=1 wall_ms=58m time_limit_ms=1h
        runs 5 name=model tag:v=2 state=timeout time_limit_ms=1h
    } | fill
    run jobmon compare tag:v=1 tag:v=2 --fail-over 10%
    assert_status 3
    assert_contains "$output" "5 of B's runs were killed"
}

@test "a gate that cannot tell does not pass" {
    run jobmon compare tag:v=1 tag:v=2 --fail-over 10%
    assert_status 1
    {
        runs 1 name=model tag:v=1
        runs 1 name=model tag:v=2 max_rss_bytes=2G
    } | fill
    run jobmon compare tag:v=1 tag:v=2 --fail-over 10%
    assert_status 1
    assert_contains "$output" 'too few runs to tell'
    run jobmon compare tag:v=1 tag:v=typo --fail-over 10%
    assert_status 1
    assert_contains "$output" 'B is empty: tag:v=typo'
}

@test "compare does not set sacct's memory against jobmon's" {
    {
        runs 5 name=model from=import memory_source=sacct cpu_source=sacct max_rss_bytes=500M
        runs 5 name=model started=2025-04-01
    } | fill
    run jobmon compare --split 2025-03-15 --fail-over 10%
    assert_status 0
    assert_contains "$output" 'memory is not compared'
}

@test "compare sets two names against each other" {
    { runs 4 name=old && runs 4 name=new wall_ms=30m; } | fill
    assert_equal "$(field '.[2] | "\(.name) \(.verdict)"' compare name=old name=new)" \
        'old / new lower'
}

@test "compare refuses sides and thresholds that make no sense" {
    local words
    for words in '' host=a 'host=a host=a' 'host=a b' 'colour=a colour=b' '--split soon' \
        '--split 7d host=a host=b' 'host=a host=b --fail-over much'; do
        # shellcheck disable=SC2086 # several words
        run jobmon compare $words
        assert_status 2
    done
}
