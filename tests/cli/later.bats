# Folders and databases that a later jobmon wrote, as on a site that upgrades host by host.

load helpers
load store

JOB="job_id=7 scheduler=slurm scope=job started=2026-01-01T00:00:00Z wall_ms=100s"

# edit_record FOLDER SED_SCRIPT: and put its check right again.
edit_record() {
    sed -i "$2" "$1/jobmon.record"
    python3 - "$1/jobmon.record" <<'END'
import re, sys
text = open(sys.argv[1], "rb").read()
def mend(block):
    check = 0xcbf29ce484222325
    for byte in block[1]:
        check = (check ^ byte) * 0x100000001b3 % 2**64
    return block[1] + b"check %d\n" % (check >> 1) + block[2]
open(sys.argv[1], "wb").write(re.sub(rb"(?s)(.*?\n)check \d+\n( *\n)", mend, text))
END
}

assert_loads_and_is_kept() {
    jobmon load
    assert_equal "$(rows job_id,max_rss_bytes)" '7|5'
    run -0 jobmon prune --older-than 0
    assert_contains "$output" "kept 1 old job folder with more than this jobmon can read"
    [[ -e $SPOOL/j/jobmon.record ]]
}

fresh_folder() {
    rm -rf "$SPOOL" "$DATABASE"
    folder "$JOB source_id=j host=n1 max_rss_bytes=5 state=ended series=4"
}

@test "unknown names, metrics, parts and files are skipped, and their folder is not pruned" {
    fresh_folder
    edit_record "$SPOOL/j" 's/^wall_ms/qubits 12\n&/; s/^end$/qubit_model Q1\n&/'
    assert_loads_and_is_kept
    fresh_folder
    sed -i '1s/ oom_kills/& qubit_busy/' "$SPOOL/j/jobmon.series"
    assert_loads_and_is_kept
    assert_equal "$(jobmon show 7 --format json | jq '.series | length')" 4
    fresh_folder
    printf '%s\n' 'jobmon-parts 1' 'kind wheel' 'name w' 'wall_ms x' 'kind node' 'name n2' 'spokes 9' end \
        >"$SPOOL/j/jobmon.parts"
    assert_loads_and_is_kept
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT name FROM job_parts ORDER BY 1' | paste -sd' ')" 'n1 n2'
    fresh_folder
    printf '%s\n' 'stopped_ms 5' 'signal 9' >"$SPOOL/j/jobmon.outcome"
    assert_loads_and_is_kept
    fresh_folder
    echo 'jobmon-qubits 1' >"$SPOOL/j/jobmon.qubits"
    assert_loads_and_is_kept
}

@test "a job's own jobmon.out is no later jobmon's file" {
    fresh_folder
    echo 'jobmon: warning' >"$SPOOL/j/jobmon.out"
    jobmon load
    jobmon prune --older-than 0
    assert_equal "$(ls "$SPOOL/j")" jobmon.out
}

@test "an unknown value never passes for a good run or a whole job" {
    fresh_folder
    edit_record "$SPOOL/j" 's/^state .*/state preempted/; s/^scope .*/scope most/; s/^end_reason .*/end_reason other/'
    assert_loads_and_is_kept
    assert_equal "$(rows state,scope)" '|partial'
}

@test "a folder that was not read in full is opened by each load, so a later jobmon gets the rest" {
    fresh_folder
    edit_record "$SPOOL/j" 's/^end$/qubit_model Q1\n&/'
    jobmon load
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT count(*), count(fingerprint) FROM records')" '1|0'
}

later_database() {
    printf '%s\n' "from=import $JOB state=failed" "$JOB job_id=8 host=n1 source_id=a" | fill-store "$DATABASE"
    sqlite3 "$DATABASE" "ALTER TABLE job_rows ADD COLUMN qubits INTEGER; ALTER TABLE records ADD COLUMN qubits INTEGER;
        ALTER TABLE parts ADD COLUMN watts INTEGER; UPDATE job_rows SET qubits = 4, state = 'preempted';
        UPDATE records SET qubits = 4; INSERT INTO parts (row_id, kind, name) SELECT id, 'qubit', 'g' FROM job_rows;
        DROP VIEW jobs; CREATE VIEW jobs AS SELECT job_id, state, qubits, nodes_seen, id AS row_id FROM job_rows"
}

@test "a database with later columns, values and parts is read" {
    later_database
    cp "$DATABASE" before
    assert_equal "$(jobmon report --format csv --columns job_id,state,wall_ms | tail -n +2 | paste -sd' ')" \
        '7,,100000 8,,100000'
    assert_equal "$(jobmon report --parts node --format csv --columns job_id,name | tail -n +2)" 8,n1
    jobmon show 7
    jobmon report --format html >/dev/null
    cmp before "$DATABASE"
}

@test "a load into it keeps them, and leaves the rows that it merged for the later jobmon" {
    later_database
    printf '%s\n' 'JobID|Start|Timelimit' '7|2026-01-01T00:00:00|01:00:00' | jobmon load --from sacct -
    assert_equal "$(rows state,qubits "job_id = '7'")" 'preempted|4'
    folder "$JOB host=n1"
    folder "$JOB job_id=8 host=n2"
    jobmon load
    assert_equal "$(rows job_id,qubits,nodes_seen | paste -sd' ')" '7|4| 8|4|2'
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT state, qubits FROM records WHERE is_import')" 'preempted|4'
    assert_equal "$(sqlite3 "$DATABASE" "SELECT count(*) FROM parts WHERE kind = 'qubit'")" 2
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT count(*) FROM stale_rows JOIN jobs USING (row_id)')" 2
}

@test "rows that an earlier jobmon left are worked out again by the next load" {
    fill-store "$DATABASE" <<<"$JOB host=n1 cpu_time_ms=5"
    sqlite3 "$DATABASE" 'UPDATE job_rows SET cpu_time_ms = NULL; INSERT INTO stale_rows SELECT id, 1 FROM job_rows'
    jobmon load
    assert_equal "$(rows cpu_time_ms)" 5
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT count(*) FROM stale_rows')" 0
}
