# jobmon prune: what goes, and above all what stays.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load store

left() {
    (cd "$SPOOL" && echo *)
}

@test "only old, finished, loaded folders go, and their rows stay" {
    local old="started=40d wall_ms=1h max_rss_bytes=1"
    folder source_id=old job_id=old "$old" series=9 stalls=1 snapshot=threads
    folder source_id=lost job_id=lost "$old" state=running
    folder source_id=recent job_id=recent started=40d wall_ms=20d
    folder source_id=running job_id=running started=40d wall_ms=40d state=running
    folder source_id=changed job_id=changed "$old"
    bare_folder "$SPOOL/bare" 1 1
    touch -d '1 year ago' "$SPOOL"/bare{,/*}
    jobmon load
    local before
    before=$(all_rows)
    echo 2 >"$SPOOL/changed/max_rss"
    folder source_id=unloaded "$old"

    run --separate-stderr jobmon prune --older-than 30d --dry-run
    assert_equal "$(sort <<<"$output")" "$SPOOL/lost"$'\n'"$SPOOL/old"
    assert_contains "$stderr" "would remove 2 job folders"
    assert_equal "$(left)" "bare changed lost old recent running unloaded"

    run jobmon prune --older-than 30d
    assert_status 0
    assert_contains "$output" "removed 2 job folders"
    assert_contains "$output" "kept 2 old job folders that the database lacks"
    assert_equal "$(left)" "bare changed recent running unloaded"
    assert_equal "$(all_rows)" "$before"
}

@test "a monitor that has only lately gone silent keeps its folder" {
    folder source_id=suspended started=2h wall_ms=1h state=running
    assert_equal "$(job_column state)" lost
    jobmon prune --older-than 0
    assert_equal "$(left)" suspended
}

@test "a folder whose lock a monitor holds is kept" {
    folder source_id=j started=40d state=running
    jobmon load
    python3 -c 'import fcntl, os, subprocess, sys
fcntl.lockf(os.open(sys.argv[1], os.O_RDONLY), fcntl.LOCK_SH)
subprocess.run(sys.argv[2:], check=True)' "$SPOOL/j" jobmon prune --older-than 0
    assert_equal "$(left)" j
}

@test "a real job is loaded as it runs, pruned once it has ended, and still shown" {
    fake_sysroot v2 /job
    set_memory 4096
    jobmon start --sysroot "$SYSROOT" --source cgroup --job-id real --dir jobs/j
    jobmon load jobs
    jobmon prune --older-than 0 jobs
    assert_equal "$(rows state,max_rss_bytes)" "running|4096"
    set_memory 8192
    jobmon stop --dir jobs/j --exit-status 0
    wait_for no_monitor_left
    jobmon load jobs
    jobmon prune --older-than 0 jobs
    [[ ! -e jobs/j ]]
    assert_equal "$(rows state,max_rss_bytes)" "succeeded|8192"
    assert_contains "$(jobmon show real --format csv)" ,8192,
}

@test "nothing that jobmon did not write is removed" {
    folder source_id=j started=40d max_rss_bytes=1
    fill-store elsewhere/ <<<'source_id=linked job_id=linked started=40d'
    echo results >"$SPOOL/j/job.out"
    ln -s "$SCRATCH/elsewhere" "$SPOOL/link"
    jobmon load "$SPOOL" elsewhere
    jobmon prune --older-than 30d
    assert_equal "$(ls -A "$SPOOL/j")" job.out
    [[ -e elsewhere/linked/jobmon.record ]]
    jobmon prune --older-than 30d elsewhere
    [[ ! -e elsewhere/linked && -d elsewhere ]]
}

@test "--rows removes old jobs with all that belongs to them" {
    folder job_id=old started=40d max_rss_bytes=1 series=9 tag:k=v
    folder job_id=new started=1d max_rss_bytes=1 series=9 tag:k=v
    jobmon load
    printf '%s\n' 'from=import job_id=imported started=50d state=failed' \
        'from=import job_id=running started=50d state=running' 'from=import job_id=timeless' |
        fill-store "$DATABASE"
    cp "$DATABASE" before
    run -2 jobmon prune --older-than 30d --rows /a/typing/mistake
    run jobmon prune --older-than 30d --rows --dry-run
    assert_contains "$output" "would remove 1 job folder and 2 rows"
    cmp "$DATABASE" before
    run jobmon prune --older-than 30d --rows
    assert_contains "$output" "removed 1 job folder and 2 rows"
    jobmon load
    assert_equal "$(rows job_id | paste -sd' ')" "new running timeless"
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT jobs, (SELECT count(*) FROM records),
        (SELECT count(*) FROM recordings), (SELECT count(*) FROM job_tags) FROM totals')" "3|1|1|1"
}

@test "without a database nothing goes and none is made" {
    folder source_id=j started=40d
    run jobmon prune --older-than 1d --rows
    assert_status 0
    assert_contains "$output" "run 'jobmon load' first"
    [[ -d $SPOOL/j && ! -e $DATABASE ]]
}

@test "a damaged folder is named and kept, and the rest are pruned" {
    folder source_id=bad job_id=bad started=40d
    folder source_id=good job_id=good started=40d
    jobmon load
    echo junk >"$SPOOL/bad/jobmon.record"
    run jobmon prune --older-than 1d
    assert_status 1
    assert_contains "$output" "$SPOOL/bad/"
    assert_equal "$(left)" bad
}

@test "the age is required" {
    run jobmon prune
    assert_status 2
    run jobmon prune --older-than soon
    assert_status 2
}

# A real monitor's finished folder with a long series, a snapshot and a log, in ./finished.
finished_folder() {
    fake_sysroot v2 /job
    jobmon start --sysroot "$SYSROOT" --source cgroup --job-id real --dir finished --interval 10ms \
        --stall-after 200ms --pid $$
    local size
    for size in {1..20}; do
        set_memory $((size * MiB))
        wait_for file_is finished/max_rss $((size * MiB))
    done
    wait_for test -s finished/jobmon.snapshot
    jobmon stop --dir finished --exit-status 3
    wait_for no_monitor_left
    echo 'a message' >finished/jobmon.log
    WHOLE=$(jobmon show finished --format json)
    mkdir -p "$SPOOL/copy"
}

# A load does not trust the times of a folder that has only just changed.
has_stood_still() {
    (($(date +%s%3N) - $(stat -c %.3Z "$1" | tr -d .) > 50))
}

assert_nothing_is_lost() {
    jobmon load
    jobmon prune --older-than 0
    jobmon load
    jobmon prune --older-than 0
    [[ ! -e $SPOOL/copy ]]
    assert_equal "$(jobmon show real --format json)" "$WHOLE"
}

@test "a folder that was loaded while it was being copied in loses nothing" {
    finished_folder
    cp finished/jobmon.record "$SPOOL/copy"
    jobmon load
    run -0 jobmon prune --older-than 0
    assert_contains "$output" "kept 1 old job folder whose files are cut off"
    cp finished/* "$SPOOL/copy"
    run -0 jobmon prune --older-than 0
    assert_contains "$output" "kept 1 old job folder that the database lacks"
    assert_nothing_is_lost
}

@test "nor does one whose last file was only half there, which changes no time of the folder" {
    finished_folder
    local file
    for file in jobmon.{series,snapshot,outcome,log}; do
        rm -f "$DATABASE"
        cp -r finished/. "$SPOOL/copy"
        truncate -s $(($(stat -c %s "finished/$file") / 2)) "$SPOOL/copy/$file"
        wait_for has_stood_still "$SPOOL/copy"
        jobmon load --quiet || true
        cat "finished/$file" >"$SPOOL/copy/$file"
        jobmon prune --older-than 0
        [[ -e $SPOOL/copy/jobmon.record ]] || assert_equal "$(jobmon show real --format json)" "$WHOLE"
        assert_nothing_is_lost
    done
}

@test "a folder that stays cut off goes once it has stood still for an hour" {
    finished_folder
    cp finished/jobmon.record "$SPOOL/copy"
    touch -d '2 hours ago' "$SPOOL/copy"
    jobmon load
    jobmon prune --older-than 0
    [[ ! -e $SPOOL/copy ]]
}
