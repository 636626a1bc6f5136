# What a site asks of its history: filters, periods, groups and Prometheus's metrics.
load helpers
load store

JOB='scheduler=slurm scope=job cpus=4 memory_source=cgroup-v2 cpu_source=cgroup-v2 exit_status=0'

# Print CSV on one line, without its header.
csv() {
    jobmon report --format csv "$@" | tail -n +2 | paste -sd ' '
}

ids() {
    csv --columns job_id --sort job_id "$@"
}

@test "each of the scheduler's columns is a filter, and takes a list" {
    folder "$JOB job_id=1 user=ann account=phys partition=short qos=low cluster=a name=x,y"
    folder "$JOB job_id=2_1 array_index=1 user=bob account=chem partition=long exit_status=1"
    folder "$JOB job_id=3 user=cy account=it's qos=high cluster=b family=align"
    jobmon load
    assert_equal "$(ids --account "phys, it's")" "1 3"
    assert_equal "$(ids --account phys,chem --partition long)" 2_1
    assert_equal "$(ids --qos high --qos low --cluster b)" 3
    assert_equal "$(ids --array-id 2)" 2_1
    assert_equal "$(ids --family align)" 3
    assert_equal "$(ids --user ann,bob --state oom,failed)" 2_1
    assert_equal "$(ids --name x,y)" 1
    run -2 jobmon report --state oom,broken
    run -2 jobmon report --user "$(printf 'u%.0s' {1..9000}),v"
}

@test "--all-tags wants every key, and any of one key's values" {
    folder "job_id=1 tag:a=1 tag:b=1"
    folder "job_id=2 tag:a=2 tag:b=1"
    folder "job_id=3 tag:a=1"
    jobmon load
    assert_equal "$(ids --tag a=1 --tag b=1)" "1 2 3"
    assert_equal "$(ids --tag a=1 --tag b=1 --all-tags)" 1
    assert_equal "$(ids --tag a=1 --tag a=2 --tag b --all-tags)" "1 2"
    run -1 jobmon show 3 --tag a --tag b --all-tags
}

@test "--during counts only the hours inside the local period" {
    export TZ=CET-1CEST,M3.5.0,M10.5.0/3
    local use='account=a wall_ms=10h cpu_time_ms=10h memory_limit_bytes=2G max_rss_bytes=1G gpus=1'
    folder "$JOB $use job_id=1 started=2025-10-31T20:00 host=n1"
    folder "$JOB $use job_id=2 started=2025-11-30T23:00"
    folder "$JOB $use job_id=3 started=2025-10-31T14:00"
    folder "$JOB $use job_id=4 started=2025-12-01T00:00"
    folder "$JOB job_id=5 started=2025-11-01T00:00"
    folder "$JOB job_id=6"
    jobmon load
    assert_equal "$(ids --during 2025-11)" "1 2 5"
    assert_equal "$(ids --during 2025-10-31..2025-10-31)" "1 3"
    assert_equal "$(ids --during 2025-12..)" "2 4"
    local hours=(--by account --account a --columns 'core_hours,unused_core_hours,gib_hours,gpu_hours')
    assert_equal "$(csv "${hours[@]}" --during 2025-11)" 28,21,14,7
    assert_equal "$(csv "${hours[@]}" --during 2025)" "$(csv "${hours[@]}")"
    assert_equal "$(csv --parts node --by name --columns cpu_hours --during 2025-11)" 6
    assert_contains "$(jobmon report --by account --during 2025-11)" " CORE-H"
    jobmon show 1 --during 2025-11
    run -1 jobmon show 3 --during 2025-11
    local bad
    for bad in 2025-13 2025-W53 2025-W00 2025-Wxx november 2025-12..2025-10 ''; do
        run -2 jobmon report --during "$bad"
    done
}

@test "under --during, each day, week or month has what a report of it alone has" {
    export TZ=CET-1CEST,M3.5.0,M10.5.0/3
    local use='account=a cpu_time_ms=10h memory_limit_bytes=2G max_rss_bytes=1G'
    folder "$JOB $use job_id=1 started=2025-10-24T12:00 wall_ms=240h"
    folder "$JOB $use job_id=2 started=2025-09-30T23:00 wall_ms=4h"
    folder "$JOB $use job_id=3 started=2025-12-28T22:00 wall_ms=3h"
    jobmon load
    local figures=runs,core_hours,unused_core_hours,gib_hours key period row rows
    for key in day=15 week=6 month=4; do
        rows=$(jobmon report --during 2025-09..2026-01 --by "${key%=*}" --format csv \
            --columns "${key%=*},$figures" | tail -n +2)
        assert_equal "$(wc -l <<<"$rows")" "${key#*=}"
        while IFS=, read -r period row; do
            assert_equal "$row" "$(csv --by account --during "$period" --columns "$figures")"
        done <<<"$rows"
    done
    # The clocks went back on that day, and 2026 has the last days of 2025 in its first week.
    assert_equal "$(csv --by day --during 2025-10-26 --columns core_hours)" $((25 * 4))
    assert_equal "$(ids --during 2026-W01)" 3
    assert_equal "$(csv --by month --during 2025-11 --columns month,core_hours)" 2025-11,$((59 * 4))
    assert_equal "$(csv --by month --columns month,runs --job-id 1)" 2025-10,1
}

@test "core-hours include jobs whose use is unknown or partial" {
    printf '%s\n' 'JobID|Account|State|Start|Elapsed|AllocCPUS|NNodes' \
        '1|a|COMPLETED|2025-11-02T00:00:00|02:00:00|8|1' >sacct.txt
    jobmon load --from sacct sacct.txt
    local hours=(--by account --columns 'core_hours,unused_core_hours,unmeasured_cpu_runs')
    assert_equal "$(csv "${hours[@]}")" 16,,1
    folder "$JOB job_id=2 account=a wall_ms=1h cpu_time_ms=1h"
    jobmon load
    assert_equal "$(csv "${hours[@]}")" 20,3,1
    folder "$JOB job_id=3 started=2025-11-02T00:20 wall_ms=10m cpu_time_ms=5m"
    jobmon load
    printf '%s\n' 'JobID|Account|State|Start|Elapsed|AllocCPUS' \
        '3|a|COMPLETED|2025-11-02T00:00:00|01:00:00|4' | jobmon load --from sacct -
    assert_equal "$(rows scope 'job_id = 3')" partial
    assert_equal "$(csv "${hours[@]}")" 24,3,2
}

@test "weeks are ISO's, and a stem has no numbers or ids" {
    local name number=0
    for name in md_7 md_120 lr0.01 lr3 ci-3f9a2c1 ci-0e1d2c3b-aaaa-4bcd-8def-0123456789ab decaded; do
        folder "job_id=$((++number)) name=$name started=2025-12-2$((number + 2))T12:00"
    done
    jobmon load
    assert_equal "$(csv --by stem --columns stem,runs)" 'ci-*,2 decaded,1 lr*,2 md_*,2'
    assert_equal "$(csv --by week --columns week,runs)" '2025-W52,6 2026-W01,1'
    assert_equal "$(csv --job-id 7 --columns day,week,month)" 2025-12-29,2026-W01,2025-12
}

@test "--finding and --by finding agree with show, also where it takes the series" {
    local long="$JOB started=2025-11-01T00:00 wall_ms=1h"
    folder "$long job_id=1 name=a cpu_time_ms=4h time_limit_ms=2h"
    folder "$long job_id=2 name=b cpu_time_ms=1m time_limit_ms=2d"
    folder "$long job_id=3 name=c cpu_time_ms=4h time_limit_ms=2d"
    folder "$long job_id=4 name=d cpu_time_ms=1m io_read_bytes=100G series=60 cpus=1"
    jobmon load
    assert_equal "$(jobmon show 4 --format json | jq -r '.findings[].kind')" io-wait
    assert_equal "$(ids --finding idle-cpus,io-wait)" "2 4"
    assert_equal "$(ids --finding idle-time --limit 1)" 2
    assert_contains "$(jobmon report --finding idle-time --limit 1)" "1 of 2 jobs"
    assert_equal "$(csv --by finding --columns finding,runs)" "idle-cpus,1 idle-time,2 io-wait,1 ,1"
    assert_equal "$(jobmon suggest --finding idle-cpus --format json | jq length)" 1
    jobmon show 4 --finding io-wait
    run -1 jobmon show 4 --finding idle-time
    echo 'finding idle-time { enabled = false }' >jobmon.conf
    assert_equal "$(ids --finding idle-time --config jobmon.conf)" ""
    run -2 jobmon report --finding idle
    assert_contains "$output" idle-time
}

@test "more groups than are held at once give the same rows as SQL" {
    seq 45000 | awk '{ print "from=import name=n" $1 % 21000, "wall_ms=" $1, "started=" $1 }' |
        fill-store "$DATABASE"
    local sql="SELECT name, count(*), max(wall_ms) FROM jobs GROUP BY name ORDER BY length(name), name"
    jobmon report --by name --format csv --columns name,runs,wall_ms_max | tail -n +2 >ours.csv
    sqlite3 -csv "$DATABASE" "$sql" | cmp - ours.csv
    assert_equal "$(csv --by name --columns name --sort -wall_ms_max --limit 2)" "n3000 n2999"
    assert_contains "$(jobmon report --by name)" "latest 20 of 21000 groups"
}

@test "a load gives an older file the indexes that filters use" {
    mkdir -p "${DATABASE%/*}"
    sqlite3 "$DATABASE" <"$ROOT/tests/data/database-1.sql"
    local before column
    before=$(ids --user "$(rows user 'user IS NOT NULL' | head -1)")
    [[ $before ]]
    assert_equal "$(ids --account a)" ""
    jobmon load
    assert_equal "$(ids --user "$(rows user 'user IS NOT NULL' | head -1)")" "$before"
    for column in user name account array_id; do
        assert_contains "$(sqlite3 "$DATABASE" "EXPLAIN QUERY PLAN SELECT * FROM jobs WHERE $column = 'x'")" \
            "rows_by_$column"
    done
}

# A running job and a finished one, each with every figure that the dashboard reads.
export_metrics() {
    local job="$JOB user=ann account=phys partition=gpu memory_limit_bytes=8G max_rss_bytes=1G gpus=1"
    folder "$job job_id=1 started=1d wall_ms=1h cpu_time_ms=1h gpu_busy_ms=30m tag:git-ref=a\"b"
    folder "$job job_id=2 state=running started=1h wall_ms=1h cpu_time_ms=1m gpu_busy_ms=1m series=9"
    jobmon load
    jobmon top --format prometheus >top.prom
    jobmon report --by account,partition,user --during 30d.. --format prometheus >totals.prom
}

@test "Prometheus gets the totals of finished jobs, and running jobs' accounts" {
    export_metrics
    cat top.prom totals.prom | promtool check metrics
    assert_contains "$(<top.prom)" 'account="phys",partition="gpu"} '
    local labels='{account="phys",partition="gpu",user="ann"}'
    grep -qxF "jobmon_finished_runs$labels 1" totals.prom
    grep -qxF "jobmon_finished_cpu_unused_seconds$labels 10800" totals.prom
    jobmon report --by tag:git-ref,memory_limit_bytes --format prometheus >tags.prom
    promtool check metrics <tags.prom
    assert_contains "$(<tags.prom)" "{tag_git_ref=\"a\\\"b\",memory_limit_bytes=\"$((8 * GiB))\"} 1"
    run -1 jobmon report --by tag:a-b,tag:a.b --format prometheus
    run -2 jobmon report --format prometheus
}

@test "each query of the Grafana dashboard has an answer in Prometheus's engine" {
    export_metrics
    grep -hv '^#' top.prom totals.prom |
        jq -R 'capture("(?<series>.*) (?<values>[^ ]+)$")' >series.json
    jq --slurpfile series series.json '{tests: [{
        interval: "1m",
        input_series: $series,
        promql_expr_test: [.panels[].targets[].expr | gsub("[$]account"; "phys") | gsub("[$]partition"; ".*")
            | {expr: "count(\(.) >= 0) > bool 0", exp_samples: [{labels: "{}", value: 1}]}]
    }]}' "$ROOT/etc/grafana/jobmon.json" >test.yml
    assert_between "$(grep -c '"expr"' test.yml)" 10 100
    promtool test rules test.yml
}
