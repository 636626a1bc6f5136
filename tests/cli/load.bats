# jobmon load: folders, the database file, locks, and loaders that share it.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load store

# hold_lock: another process holds the database until release_lock.
hold_lock() {
    mkfifo commands
    sqlite3 "$DATABASE" <commands >held 3>&- &
    exec 8>commands
    echo "BEGIN IMMEDIATE; SELECT 'held';" >&8
    wait_for file_is held held
}

release_lock() {
    exec 8>&-
}

# A folder that changed within the last tick is always read again.
folders_are_known() {
    jobmon load --quiet
    cp "$DATABASE" settled
    jobmon load --quiet
    cmp -s "$DATABASE" settled
}

@test "with no spool yet it says what to do, and a missing path is a failure" {
    run --separate-stderr jobmon load
    assert_status 0
    assert_contains "$stderr" "jobmon start"
    bare_folder good 1 2
    run --separate-stderr jobmon load missing good/max_rss good
    assert_status 1
    assert_contains "$stderr" "missing: No such file"
    assert_contains "$stderr" "max_rss: Not a directory"
    assert_equal "$output" ""
    assert_equal "$(rows job_id)" good
}

@test "wrong usage is status 2, and creates nothing" {
    local words
    for words in "--from sacct" "--from nothing x" "--lock-timeout soon"; do
        # shellcheck disable=SC2086 # several words
        run jobmon load $words
        assert_status 2
    done
    [[ ! -e $DATABASE ]]
}

@test "the view has a folder's exact numbers, its tags, and null for the unknown" {
    folder job_id=007 started=2026-01-31T08:00:00.900Z wall_ms=10s cpus=0.5 cpu_time_ms=200000000 \
        max_rss_bytes=5000000000 memory_limit_bytes=10000000000 "tag:it's=a\x20b"
    run --separate-stderr jobmon load
    assert_equal "$stderr" "jobmon: loaded 1 job folder: 1 new, 0 updated, 0 unchanged"
    assert_equal "$(rows 'job_id,started,cpu_time_ms,max_rss_bytes,cpu_efficiency,memory_efficiency,quote(oom_kills)')" \
        "007|2026-01-31T08:00:00Z|200000000|5000000000|40000.0|0.5|NULL"
    assert_contains "$(all_rows)" "007|1|it's|a b"
}

@test "similar ids are four rows, and asking for one gives that one" {
    local id ids=('12[1].srv' 121.srv 12_1 12_10)
    printf 'job_id=%s started=1h\n' "${ids[@]}" | fill-store "$SPOOL/"
    for id in "${ids[@]}"; do
        assert_equal "$(job_column job_id --job-id "$id")" "$id"
    done
    assert_equal "$(rows 'count(*)')" 4
}

@test "a running job's row follows it through lost and back, and an old copy changes nothing" {
    local start=$(((EPOCHSECONDS - 3600) * 1000))
    folder source_id=j started=$start state=running wall_ms=1m max_rss_bytes=1
    cp -r "$SPOOL/j" old-copy
    assert_equal "$(job_column state,max_rss_bytes)" lost,1
    folder source_id=j started=$start state=running wall_ms=1h max_rss_bytes=2
    assert_equal "$(job_column state,max_rss_bytes)" running,2
    folder source_id=j started=$start exit_status=0 wall_ms=1h max_rss_bytes=3
    assert_equal "$(job_column state,max_rss_bytes)" succeeded,3
    jobmon load old-copy
    assert_equal "$(rows state,max_rss_bytes)" "succeeded|3"
}

@test "a finished folder is not opened again, until it changes or moves" {
    folder source_id=j started=1h max_rss_bytes=5
    wait_for folders_are_known
    # Writing into a file leaves its folder's times alone.
    cp "$SPOOL/j/jobmon.record" record
    echo junk >"$SPOOL/j/jobmon.record"
    run --separate-stderr jobmon load
    assert_status 0
    assert_contains "$stderr" "0 new, 0 updated, 1 unchanged"
    touch "$SPOOL/j/new-file"
    run jobmon load
    assert_status 1
    cp record "$SPOOL/j/jobmon.record"
    mv "$SPOOL/j" "$SPOOL/moved"
    run --separate-stderr jobmon load
    assert_contains "$stderr" "0 new, 0 updated, 1 unchanged"
    assert_equal "$(rows max_rss_bytes)" 5
}

@test "a job folder inside a finished one is still followed" {
    folder source_id=outer job_id=outer started=1h
    folder source_id=outer/inner job_id=inner state=running max_rss_bytes=1
    wait_for folders_are_known
    echo 2 >"$SPOOL/outer/inner/max_rss"
    assert_equal "$(job_column max_rss_bytes --job-id inner)" 2
}

@test "bare folders are jobs by their path, and links are not followed" {
    bare_folder jobs/a/01 10 1
    bare_folder jobs/b/01 20 2
    bare_folder elsewhere/x 30 3
    ln -s 01 jobs/a/NN
    ln -s ../elsewhere jobs/link
    jobmon load jobs
    bare_folder jobs/a/01 7 4
    jobmon load ./jobs/a/../a/01/ jobs/b
    assert_equal "$(rows job_id,name,state,max_rss_bytes,cpu_time_ms,memory_source | paste -sd' ')" \
        "01|01|ended|20|2|files 01|01|ended|7|4|files"
}

@test "bad folders are named and skipped, the rest load, and the status is 1" {
    folder source_id=good job_id=good
    folder source_id=newer
    sed -i '1s/ 1$/ 99/' "$SPOOL/newer/jobmon.record"
    bare_folder "$SPOOL/text" 12x 1
    mkdir "$SPOOL"/{fifo,huge,link}
    mkfifo "$SPOOL/fifo/jobmon.record"
    truncate -s 100G "$SPOOL/huge/jobmon.record"
    ln -s ../good/jobmon.record "$SPOOL/link/jobmon.record"
    mkdir -p "$SPOOL/deep/$(printf 'd/%.0s' {1..40})"
    run --separate-stderr jobmon load
    assert_status 1
    local name
    for name in newer text fifo huge link deep; do
        assert_contains "$stderr" "$SPOOL/$name/"
    done
    assert_equal "$(rows job_id)" good
}

@test "a row keeps its data whatever becomes of its folder" {
    folder source_id=j job_id=j started=1h wall_ms=100s max_rss_bytes=9M cpu_time_ms=50s series=100
    jobmon load
    local before series
    before=$(all_rows)
    series=$(sqlite3 "$DATABASE" 'SELECT hex(series) FROM recordings')
    truncate -s 500 "$SPOOL/j/jobmon.series"
    touch "$SPOOL/j/changed"
    jobmon load
    truncate -s 100 "$SPOOL/j/jobmon.record"
    rm "$SPOOL/j/changed"
    refute jobmon load
    rm "$SPOOL/j/jobmon.record" # what is left looks like a bare folder
    jobmon load
    jobmon load
    rm -r "$SPOOL/j"
    jobmon load
    assert_equal "$(all_rows)" "$before"
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT hex(series) FROM recordings')" "$series"
}

@test "root takes the user from the folder's owner, whatever the record claims" {
    needs_root
    folder source_id=real job_id=7 user=daemon started=1h max_rss_bytes=1
    cp -r "$SPOOL/real" "$SPOOL/forged"
    echo 999 >"$SPOOL/forged/max_rss"
    chown -R daemon "$SPOOL/real"
    chown -R nobody "$SPOOL/forged"
    jobmon load
    assert_equal "$(rows user,max_rss_bytes | paste -sd' ')" "daemon|1 nobody|999"
}

@test "a file that is not jobmon's, or is a newer jobmon's, is refused untouched" {
    folder job_id=1
    mkdir files
    echo "some notes" >files/text
    sqlite3 files/other 'CREATE TABLE jobs (x)'
    sqlite3 files/wal 'PRAGMA journal_mode = WAL; CREATE TABLE t (x)'
    fill-store files/newer 1
    sqlite3 files/newer 'PRAGMA user_version = 3'
    cp -r files before
    local file command
    for file in text:not other:not wal:not newer:newer; do
        for command in load report "prune --older-than 0 --rows"; do
            # shellcheck disable=SC2086 # several words
            run jobmon $command --database "files/${file%:*}"
            assert_status 1
            assert_matches "$output" "files/${file%:*} .*${file#*:} (a )?jobmon"
        done
    done
    diff -r files before
    mkfifo fifo
    run jobmon load --database fifo
    assert_contains "$output" "not a regular file"
}

@test "an empty file becomes a database, and a name that means something to SQLite is only a name" {
    folder job_id=1
    touch ./:memory:
    jobmon load --database :memory:
    DATABASE=./:memory:
    assert_equal "$(rows job_id)" 1
    assert_equal "$(sqlite3 "$DATABASE" 'PRAGMA journal_mode')" delete
}

@test "a damaged database is reported" {
    fill-store "$DATABASE" 500
    truncate -s 90000 "$DATABASE"
    run jobmon report --format csv
    assert_status 1
    assert_contains "$output" "is damaged"
}

@test "a database of the first format opens, and its records still merge" {
    mkdir -p "${DATABASE%/*}"
    sqlite3 "$DATABASE" <"$ROOT/tests/data/database-1.sql"
    assert_equal "$(jobmon report --format csv --columns job_id,state,max_rss_bytes --tag commit=abc | tr -d '\r' | tail -n +2)" \
        7,timeout,2147483648
    folder job_id=7 scheduler=slurm user=ann host=n3 started=2026-01-01T00:00:00Z cpu_time_ms=1
    jobmon load
    assert_equal "$(rows job_id,nodes_seen,cpu_time_ms | paste -sd' ')" "7|3|90001 8||5000"
}

@test "a database from before a metric existed is read as it is, and gains the column at a load" {
    fill-store "$DATABASE" <<<'job_id=old'
    sqlite3 "$DATABASE" 'DROP VIEW jobs; ALTER TABLE job_rows DROP major_faults; ALTER TABLE records DROP major_faults'
    cp "$DATABASE" before
    run jobmon report --format json --columns job_id,major_faults --sort major_faults
    assert_matches "$output" '"major_faults": ?null'
    cmp "$DATABASE" before
    folder job_id=new major_faults=3
    jobmon load
    assert_equal "$(rows job_id,major_faults | paste -sd' ')" "new|3 old|"
}

@test "a user who can only read gets reports, and a clear no from load" {
    local shared as_reader=()
    shared=$(mktemp -d /tmp/jobmon-shared.XXXXXX)
    fill-store "$shared/db" <<<'job_id=seen'
    fill-store "$shared/spool/" <<<'job_id=new'
    cp "$BUILD/jobmon" "$shared"
    chmod -R a=rX "$shared"
    ((EUID != 0)) || as_reader=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    as_reader+=(env "HOME=$shared" XDG_CONFIG_HOME= "$shared/jobmon")
    run "${as_reader[@]}" report --database "$shared/db"
    local report=$output
    run "${as_reader[@]}" load --database "$shared/db" "$shared/spool"
    chmod -R u+w "$shared"
    rm -r "$shared"
    assert_contains "$report" seen
    assert_status 1
    assert_contains "$output" "read-only for you"
}

@test "a lock that is held for 2 s is waited for" {
    jobmon load
    folder job_id=1
    hold_lock
    jobmon load 3>&- 8>&- &
    local loader=$!
    nap 2
    is_running "$loader"
    release_lock
    wait "$loader"
    assert_equal "$(rows job_id)" 1
}

@test "a lock that is held for good fails clearly, and a rerun adds no duplicates" {
    folder job_id=1
    jobmon load
    folder job_id=2
    hold_lock
    run jobmon load --lock-timeout 100ms
    assert_status 1
    assert_contains "$output" "still locked by another process after 100ms"
    release_lock
    jobmon load
    assert_equal "$(rows job_id | paste -sd' ')" "1 2"
}

@test "neither a reader behind a pager nor an import that waits for input holds up a load" {
    fill-store "$DATABASE" 6000
    mkfifo pager input
    jobmon report --format csv >pager 3>&- &
    exec 7<pager
    read -r -u 7
    jobmon load --from sacct - <input 3>&- 7<&- &
    exec 8>input
    # More than a pipe holds, so the import has begun by the time that this returns.
    { echo 'JobID|State|Elapsed' && seq -f '%.0f|COMPLETED|00:00:01' 9000; } >&8
    folder job_id=meanwhile
    jobmon load --lock-timeout 0
    assert_between "$(wc -l <&7)" 6000 6001
    exec 8>&-
    wait
    assert_equal "$(rows 'count(*)')" 15001
}

@test "eight loaders and a reader share a database while some are killed" {
    local i round pids
    for i in {0..7}; do
        seq -f "job_id=%.0f scheduler=slurm host=n$i started=2026-01-01 wall_ms=9s cpu_time_ms=1 series=5" 40 |
            fill-store "nodes/$i/"
    done
    { echo 'JobID|State|Start|Elapsed' && seq -f '%.0f|FAILED|2026-01-01T00:00:00|00:00:09' 3000; } >sacct.txt
    (while [[ ! -e finished ]]; do
        jobmon report --by state --database shared.db >/dev/null 2>>reader.log || [[ ! -s shared.db ]] || touch reader-failed
        nap 0.02
    done) 3>&- &
    local reader=$!
    for round in 1 2 3; do
        pids=()
        for i in {0..7}; do
            if ((i % 4 == round)); then
                jobmon load --database shared.db --lock-timeout 2m --from sacct sacct.txt 3>&- &
            else
                jobmon load --database shared.db --lock-timeout 2m "nodes/$i" "nodes/$(((i + round) % 8))" 3>&- &
            fi
            pids+=($!)
        done
        # A journal is there only in the middle of a transaction.
        until [[ -e shared.db-journal ]] || has_ended "${pids[round]}"; do :; done
        kill -KILL "${pids[@]:round:4}" 2>/dev/null || true
        for i in "${pids[@]}"; do
            wait "$i" || (($? == 137))
        done
    done
    touch finished
    wait "$reader"
    [[ ! -e reader-failed ]] || fail "$(<reader.log)"
    assert_equal "$(sqlite3 shared.db 'PRAGMA integrity_check')" ok

    local results=()
    for DATABASE in shared.db alone.db; do
        jobmon load --database "$DATABASE" nodes
        jobmon load --database "$DATABASE" --from sacct sacct.txt
        results+=("$(all_rows)")
        assert_equal "$(sqlite3 "$DATABASE" 'SELECT jobs FROM totals')" 3000
    done
    assert_equal "$(rows nodes_seen,cpu_time_ms,state "job_id = '40'")" "8|8|failed"
    [[ ${results[0]} == "${results[1]}" ]]
}

@test "a reader undoes what a killed load left half written" {
    fill-store "$DATABASE" 500
    mkfifo commands
    sqlite3 "$DATABASE" <commands >held 3>&- &
    local writer=$!
    exec 8>commands
    echo "PRAGMA cache_size = 1; BEGIN; UPDATE job_rows SET name = 'undone'; SELECT 'held';" >&8
    wait_for file_is held held
    kill -KILL "$writer"
    wait "$writer" || true
    [[ -s $DATABASE-journal ]]
    run jobmon report --by name
    assert_status 0
    assert_contains "$output" forecast
    refute_contains "$output" undone
}

@test "a slow load shows a counter on a terminal, and erases it" {
    mkfifo input
    script -qefc 'jobmon load --from sacct input' /dev/null >screen </dev/null 3>&- &
    local loader=$! batch=0
    exec 8>input
    echo 'JobID|State|Elapsed' >&8
    feed() {
        seq -f '%.0f|COMPLETED|00:00:01' $((batch * 500 + 1)) $((++batch * 500)) >&8
        file_contains screen "jobs read"
    }
    wait_for feed
    exec 8>&-
    wait "$loader"
    assert_matches "$(<screen)" $'\rjobmon: [0-9]+ jobs read\r +\rjobmon: loaded '"$((batch * 500)) records"
}

@test "a Cylc run brings the job folders under log/job along" {
    local run=cylc-run/demo/run1
    mkdir -p "$run/log"
    sqlite3 "$run/log/db" <"$ROOT/tests/data/cylc-log-db.sql"
    jobmon load --from cylc "$run"
    local count
    count=$(rows 'count(*)')
    fill-store "$run/log/job/" <<<"source_id=20260101T0600Z/forecast/02 job_id=20260101T0600Z/forecast \
        workflow=demo/run1 workflow_task=20260101T0600Z/forecast attempt=2 scheduler=cylc \
        started=$(rows started "attempt = 2") \
        max_rss_bytes=4096 memory_source=proc"
    ln -s 02 "$run/log/job/20260101T0600Z/forecast/NN"
    jobmon load --from cylc "$run"
    assert_equal "$(rows 'count(*)')" "$count"
    assert_equal "$(rows attempt,state,max_rss_bytes "memory_source = 'proc'")" "2|succeeded|4096"
}

@test "the column reference is the one that the table gives" {
    "$ROOT/tools/column-reference" --check --jobmon "$BUILD/jobmon"
}
