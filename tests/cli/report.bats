# jobmon report: a row a job, and a row a group.
load helpers

fill() {
    fill-store "$DATABASE" "$@"
}

# Print CSV on one line, without its header.
csv() {
    jobmon report --format csv "$@" | tail -n +2 | paste -sd ' '
}

widest_line() {
    wc -L <<<"$1"
}

@test "without a database it says what to do, and CSV and JSON stay valid" {
    run -0 --separate-stderr jobmon report
    assert_equal "$output" ""
    assert_contains "$stderr" "no database yet at $DATABASE"
    assert_contains "$stderr" "jobmon load"
    run -0 --separate-stderr jobmon report --format json --by name
    assert_equal "$output" "[]"
    run -0 --separate-stderr jobmon report --format csv --columns job_id,name
    assert_equal "$output" "job_id,name"
    refute test -e "$DATABASE"
}

@test "a filter that matches nothing is told from an empty database" {
    fill <<<'name=a'
    run -0 jobmon report --name b
    assert_contains "$output" "no job matches, of 1 in the database"
}

@test "a file that is no database is an error" {
    echo 'not a database' >other
    run -1 jobmon report --database other
    assert_contains "$output" other
}

@test "a table has human units, and - for unknown" {
    fill <<'EOF'
job_id=7 name=model state=succeeded started=2020-01-02T03:04Z wall_ms=90s cpu_time_ms=45s cpus=1 max_rss_bytes=1536M memory_limit_bytes=2G
job_id=8 state=ended started=2020-01-03T00:00Z
EOF
    run -0 env COLUMNS=100 jobmon report
    assert_equal "$output" "\
JOB  NAME   STATE      STARTED            WALL  CPU TIME  CPU%   MEMORY    LIMIT  MEM%
7    model  succeeded  2020-01-02 03:04  1m30s       45s   50%  1.5 GiB  2.0 GiB   75%
8    -      ended      2020-01-03 00:00      -         -     -        -        -     -"
}

@test "tables fit the screen and say how many rows they left out" {
    fill 300
    run -0 jobmon report
    assert_between "$(widest_line "$output")" 60 80
    assert_contains "$output" "The latest 20 of 300 jobs; 280 left out."
    assert_equal "${lines[20]%% *}" "$(csv --columns job_id --limit 1)"
    assert_between "$(widest_line "$(COLUMNS=60 jobmon report)")" 40 60
    assert_between "$(widest_line "$(jobmon report --by name,state)")" 60 80
    assert_equal "$(jobmon report --limit 0 | wc -l)" 301
    assert_equal "$(jobmon report --format json | jq length)" 300
}

@test "CSV and JSON hold exactly the view's figures, in any locale" {
    fill 50
    fill <<<'job_id=big started=2026-01-01 max_rss_bytes=5000000000 cpu_time_ms=200000000ms cpus=0.5'
    local columns=job_id,started,max_rss_bytes,cpu_time_ms,oom_kills expected
    expected=$(sqlite3 -csv -header "$DATABASE" "SELECT $columns FROM jobs ORDER BY started")
    assert_equal "$(TZ=Asia/Tokyo LC_ALL=de_DE.UTF-8 jobmon report --format csv --columns "$columns")" \
        "${expected//$'\r'/}"
    assert_equal "$(LC_ALL=de_DE.UTF-8 csv --job-id big --columns cpus,max_rss_bytes)" 0.5,5000000000
    run -0 env LC_ALL=de_DE.UTF-8 jobmon report --format json --job-id big
    assert_equal "$(jq -c '.[0] | [.cpus, .cpu_time_ms, .wall_ms]' <<<"$output")" '[0.5,200000000,null]'
}

@test "filters match exactly, and repeats are alternatives" {
    fill <<'EOF'
job_id=12[1].srv started=2026-01-01T12:00Z state=oom tag:v=1
job_id=121.srv started=2026-01-02T12:00Z state=failed tag:v=2
job_id=12_1 started=2026-01-03T12:00Z state=succeeded
job_id=12_10 started=2026-01-04T12:00Z state=oom
EOF
    assert_equal "$(csv --columns job_id --job-id 12_1)" 12_1
    assert_equal "$(csv --columns job_id --job-id '12[1].srv')" '12[1].srv'
    assert_equal "$(csv --columns job_id --state oom --state failed --since 2026-01-02)" '121.srv 12_10'
    assert_equal "$(csv --columns job_id --tag v --until 2026-01-01)" '12[1].srv'
    assert_equal "$(csv --columns job_id --tag v=2 --tag other=1)" 121.srv
}

@test "--sort, --limit and --columns" {
    fill <<'EOF'
job_id=9 started=2026-01-01T23:00Z max_rss_bytes=3 tag:v=x
job_id=10 started=2026-01-02T12:00Z
job_id=11 started=2026-01-03T12:00Z max_rss_bytes=20
EOF
    assert_equal "$(csv --columns job_id --limit 2)" '10 11'
    assert_equal "$(csv --columns job_id --sort -max_rss_bytes)" '11 9 10'
    assert_equal "$(csv --columns job_id --sort max_rss_bytes --limit 2)" '9 11'
    assert_equal "$(TZ=Asia/Tokyo csv --columns 'job_id, tag:v,day' --job-id 9)" 9,x,2026-01-02
    run -0 jobmon report --columns +tag:v --sort oom_kills
    assert_matches "${lines[0]}" '^JOB .* OOM KILLS  v$'
}

@test "a wrong column is wrong usage, with a hint" {
    run -2 jobmon report --sort -memory
    assert_contains "$output" "did you mean 'max_rss_bytes'?"
    run -2 jobmon report --columns source_id
    run -2 jobmon report --columns ''
    run -2 jobmon report --by nothing
    run -2 jobmon report --by name --sort wall_ms
    assert_contains "$output" "did you mean 'wall_ms_p50'?"
    run -2 jobmon report --by name --format html
    run -0 jobmon report --by name --list-columns
    assert_contains "$output" unused_core_hours
}

@test "steps, retries, scope and missing nodes show whatever the columns" {
    fill <<<'job_id=1 name=plain started=2026-01-01 scope=job attempt=1'
    run -0 jobmon report
    assert_equal "${#lines[@]}" 2
    refute_contains "$output" SCOPE
    fill <<'EOF'
job_id=2 step=2.1 started=2026-01-02 attempt=2
job_id=3 scope=shared started=2026-01-03
job_id=4 scope=partial started=2026-01-04
job_id=5 nodes=4 nodes_seen=1 started=2026-01-05
EOF
    run -0 jobmon report
    assert_matches "${lines[0]}" '^JOB +TRY +STEP .* SCOPE$'
    run -0 jobmon report --columns job_id,max_rss_bytes
    assert_contains "$output" "1 row is a step"
    assert_contains "$output" "1 row is shared"
    assert_contains "$output" "2 rows are partial"
    assert_contains "$output" "1 row covers only some of the job's nodes"
}

@test "hostile names and tags stay text in every format" {
    fill <<'EOF'
name==1+1 max_rss_bytes=1
name=<script>"'\x0a\x1b[2J\xc2\x9b\xff,; max_rss_bytes=2 tag:k\x1b\xff=\x1b]0;x\x07
EOF
    local format by tag=$'tag:k\x1b\xff'
    for format in table csv json; do
        for by in "--columns=name,$tag" "--by=name,$tag"; do
            jobmon report --format "$format" "$by" >out
            iconv -f UTF-8 -t UTF-8 out >/dev/null
            refute grep -qP '[\x00-\x09\x0b-\x1f\x7f-\x9f]' out
        done
    done
    assert_equal "$(jobmon report --columns name --sort max_rss_bytes | wc -l)" 3
    jobmon report --format csv --columns name --sort max_rss_bytes >names.csv
    assert_equal "$(sqlite3 :memory: '.import --csv names.csv t' 'SELECT name FROM t')" \
        "'=1+1"$'\n<script>"\'\n\\x1b[2J\\xc2\\x9b\\xff,;'
    assert_equal "$(jobmon report --format json --sort max_rss_bytes | jq -r '.[].name')" \
        $'=1+1\n<script>"\'\n\x1b[2J\xc2\x9b\xef\xbf\xbd,;'
}

@test "percentiles agree with SQL on random data" {
    awk 'BEGIN {
        srand(7)
        for (i = 0; i < 1500; i++) {
            printf "name=n%d", 40 * rand() ^ 4
            if (rand() < 0.8) printf " max_rss_bytes=%.0f", 9e10 * rand()
            if (rand() < 0.8) printf " cpu_time_ms=%dms", 20 * rand()
            if (rand() < 0.8) printf " wall_ms=%dms", 1e8 * rand()
            print ""
        }
    }' | fill
    local column expected
    for column in max_rss_bytes cpu_time_ms wall_ms; do
        expected=$(sqlite3 -separator , "$DATABASE" "
            SELECT name, count(*), min(value) FILTER (WHERE 100 * place >= 50 * known),
                   min(value) FILTER (WHERE 100 * place >= 95 * known), max(value)
            FROM (SELECT name, $column AS value, count($column) OVER (PARTITION BY name) AS known,
                         row_number() OVER (PARTITION BY name ORDER BY $column NULLS LAST) AS place
                  FROM jobs)
            GROUP BY name ORDER BY 0 + substr(name, 2)" | paste -sd ' ')
        assert_between "$(wc -w <<<"$expected")" 30 40
        assert_equal "$(csv --by name --columns "name,runs,${column}_p50,${column}_p95,${column}_max")" \
            "$expected"
    done
}

@test "totals count neither a step with its job nor a neighbour's use" {
    local job='name=a scheduler=slurm attempt=1 started=2026-01-01 wall_ms=1h cpus=4 memory_limit_bytes=8G'
    fill <<EOF
job_id=1 $job cpu_time_ms=1h max_rss_bytes=2G state=succeeded scope=job
job_id=1 $job cpu_time_ms=1h max_rss_bytes=2G state=succeeded scope=job step=s
job_id=2 $job cpu_time_ms=3h max_rss_bytes=7G state=oom oom_kills=2 scope=job
job_id=3 $job cpu_time_ms=1s max_rss_bytes=1G state=ended oom_kills=9 scope=shared
EOF
    assert_equal "$(csv --by name --columns runs,failures,oom_kills,shared_runs)" 3,1,2,1
    assert_equal "$(csv --by name --columns cpu_efficiency,core_hours,unused_core_hours)" 0.5,8,4
    assert_equal "$(csv --by name --columns memory_efficiency,gib_hours,unused_gib_hours)" 0.625,16,6
    assert_equal "$(csv --by step --columns step,runs,unused_core_hours)" 's,1, ,3,4'
    assert_contains "$(jobmon report --by name)" "shared (1)"
    assert_contains "$(jobmon report --by name)" "Steps (1) are left out"
}

@test "sacct's memory is never mixed with jobmon's silently" {
    fill <<'EOF'
name=both max_rss_bytes=1G memory_source=cgroup-v2
name=both max_rss_bytes=9G memory_source=sacct from=import
name=old max_rss_bytes=9G memory_source=sacct from=import
name=own max_rss_bytes=1G memory_source=proc
EOF
    assert_equal "$(csv --by name --columns name,memory_basis)" 'both,mixed old,sacct own,jobmon'
    assert_contains "$(jobmon report --by name)" "1 group mixes memory from sacct"
    refute_contains "$(jobmon report --by name,memory_source)" mixes
}

@test "groups by day, tag and number, in order, with the unknown last" {
    fill <<'EOF'
started=2026-01-01T23:00Z tag:v=10 attempt=10
started=2026-01-02T01:00Z tag:v=9 attempt=2
started=2026-01-05T12:00Z attempt=2
EOF
    assert_equal "$(TZ=Asia/Tokyo csv --by day --columns day,runs)" '2026-01-02,2 2026-01-05,1'
    assert_equal "$(csv --by day --columns day --limit 2)" '2026-01-02 2026-01-05'
    assert_equal "$(csv --by tag:v --columns tag:v,runs)" '9,1 10,1 ,1'
    assert_equal "$(csv --by attempt --columns attempt --sort runs --limit 1)" 10
    assert_equal "$(jobmon report --by attempt --format json | jq -c 'map(.attempt)')" '[2,10]'
}

@test "each group gets a box plot, in ASCII outside UTF-8" {
    local size
    for size in 1 4 8 12 16; do
        echo "name=a max_rss_bytes=${size}G wall_ms=1m"
    done | fill
    assert_matches "$(jobmon report --by name)" '├(─)+(▒)+█(▒)+(─)+┤'
    run -0 env LC_ALL=C jobmon report --by name
    assert_matches "$output" '\|-+=+#=+-+\|'
    refute env LC_ALL=C grep -qP '[^ -~]' <<<"$output"
    assert_contains "$(jobmon report --by name --plot wall_ms)" "WALL P95"
}

@test "a full disk under the output is a failure" {
    fill 100
    run -1 bash -c 'jobmon report --format json >/dev/full'
    assert_contains "$output" "No space left"
}

@test "the manual names every column of groups and of top" {
    local name
    for name in $({ jobmon report --by name --list-columns --format csv &&
        jobmon top --list-columns --format csv; } | cut -d, -f1); do
        grep -qF "\`$name\`" "$ROOT/docs/reports.md" || fail "docs/reports.md lacks $name"
    done
}
