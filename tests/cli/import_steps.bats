# The steps of imported jobs, alone and beside those that monitors saw.
load helpers
load store

HEADER='JobID|State|Start|Elapsed|NNodes|NodeList|NTasks|MaxRSS|AveRSS|TotalCPU'
DAY=2026-03-01T
MONITOR="job_id=7 scheduler=slurm scope=job started=${DAY}08:00:01Z wall_ms=599s exit_status=0"

# export_of FILE LINE...
export_of() {
    printf '%s\n' "$HEADER" "${@:2}" >"$1"
}

# steps [COLUMNS]: in seconds and MiB. `show` must say the same as the view.
steps() {
    local columns='name, host, scope, started_offset_ms / 1000, wall_ms / 1000, cpu_time_ms / 1000,
        max_rss_bytes / 1048576, oom_kills'
    assert_equal "$(jobmon show 7 --format json |
        jq -r '.parts[] | select(.kind == "step") | "\(.name) \(.cpu_time_ms // "") \(.max_rss_bytes // "")"')" \
        "$(sqlite3 -separator ' ' "$DATABASE" "SELECT name, cpu_time_ms, max_rss_bytes FROM job_parts WHERE kind = 'step'")" >&2 ||
        return
    sqlite3 "$DATABASE" "SELECT ${1:-$columns} FROM job_parts WHERE kind = 'step'"
}

# monitor HOST NODES STEP...: a STEP is "NAME FROM_S WALL_S CPU_S MIB".
monitor() {
    local step name from wall cpu mib
    folder "$MONITOR source_id=$1 host=$1 nodes=$2 nodes_seen=1 cpu_time_ms=1s max_rss_bytes=1G"
    {
        echo 'jobmon-parts 1'
        for step in "${@:3}"; do
            read -r name from wall cpu mib <<<"$step"
            printf '%s\n' 'kind step' "name $name" 'scope job' "started_offset_ms $((from * 1000))" \
                "wall_ms $((wall * 1000))" "cpu_time_ms $((cpu * 1000))" "max_rss_bytes $((mib * MiB))"
        done
        echo end
    } >"$SPOOL/$1/jobmon.parts"
}

load_source() {
    if [[ -d $1 ]]; then jobmon load --quiet "$1"; else jobmon load --quiet --from sacct "$1"; fi
}

# assert_any_order EXPECTED SOURCE...: from each source round to the one before it, both ways.
assert_any_order() {
    local sources=("${@:2}") first direction i count=$(($# - 1))
    for ((first = 0; first < count; first++)); do
        for direction in 1 $((count > 2 ? count - 1 : 0)); do
            ((direction)) || continue
            rm -f "$DATABASE"
            for ((i = 0; i < count; i++)); do load_source "${sources[(first + i * direction) % count]}"; done
            assert_equal "$(steps)" "$1" "from source $first, by $direction"
        done
    done
    for i in "${sources[@]}"; do
        [[ -d $i ]] || assert_contains "$(jobmon load --from sacct "$i" 2>&1)" '0 new, 0 updated'
    done
}

two_node_job() {
    export_of history \
        "7|FAILED|${DAY}08:00:00|00:10:00|2|n[1-2]||||" \
        "7.batch|FAILED|${DAY}08:00:00|00:10:00|1|n1|1|20M|20M|00:05" \
        "7.extern|COMPLETED|${DAY}08:00:00|00:10:00|2|n[1-2]|2|1M|1M|00:00.002" \
        "7.0|COMPLETED|${DAY}08:00:10|00:05:00|2|n[1-2]|8|150M|100M|30:00" \
        "7.1|COMPLETED|${DAY}08:06:00|00:00:00|1|n1|1|0|0|00:00.300" \
        "7.2|OUT_OF_MEMORY|${DAY}08:07:00|00:01:00|1|n2|4|900M||02:00"
}

@test "an imported job has its steps, in show, in SQL and in report" {
    two_node_job
    # Step 0 held 8 times 100 MiB on two nodes. Of step 2, only the largest of four tasks is known.
    assert_any_order 'batch|n1|job|0|600|5|20|
0||job|10|300|1800|400|
1|n1|job|360|0|0||
2|n2|partial|420|60|120|900|1' history
    assert_equal "$(steps 'nodes, max_task_rss_bytes / 1048576' | paste -sd' ')" '1|20 2|150 1| 1|900'
    assert_matches "$(jobmon show 7)" $'\nSteps\nNAME .*\nbatch .*\n0 .* 400 MiB  *30m'
    assert_equal "$(jobmon report --parts step --host n2 --format csv --columns job_id,name,oom_kills)" \
        $'job_id,name,oom_kills\n7,2,1'
    jobmon prune --rows --older-than 0
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT count(*) FROM parts')" 0
}

@test "lines in any order, or twice, give the same steps, and a requeued job's stay with their attempt" {
    local export=$ROOT/tests/data/sacct/parsable2.txt expected form
    load_source "$export"
    expected=$(all_rows)
    assert_equal "$(sqlite3 "$DATABASE" "SELECT attempt, p.host, p.cpu_time_ms FROM jobs JOIN job_parts p
        USING (row_id) WHERE job_id = '140' ORDER BY 1" | paste -sd' ')" '1|n01|50000 2|n02|40000'
    { head -n 1 "$export" && tail -n +2 "$export" | tac; } >reversed
    cat "$export" "$export" >twice
    for form in reversed twice; do
        rm "$DATABASE"
        load_source "$form"
        assert_equal "$(all_rows)" "$expected" "$form"
    done
}

# many_steps COUNT: step N takes N + 1 s of CPU time. Step 3 is the fullest, and step 5 is killed.
many_steps() {
    local n
    echo "7|COMPLETED|${DAY}08:00:00|00:10:00|1|n1||||"
    for ((n = 0; n < $1; n++)); do
        printf '7.%d|%s|%s08:%02d:%02d|00:00:02|1|n1|1|%dM||%02d:%02d\n' "$n" \
            "$( ((n == 5)) && echo OUT_OF_MEMORY || echo COMPLETED)" "$DAY" $((n / 60)) $((n % 60)) \
            $((n == 3 ? 999 : 10)) $(((n + 1) / 60)) $(((n + 1) % 60))
    done
}

@test "of many steps the largest are kept, and the rest add up to (other)" {
    local expected
    export_of history "$(many_steps 100)"
    export_of reversed "$(many_steps 100 | tac)"
    export_of earlier "$(many_steps 50 | sed '1s/COMPLETED/RUNNING/')"
    cat history history >twice
    load_source history
    assert_equal "$(steps name | paste -sd' ')" "3 5 $(seq -s' ' 71 99) (other)"
    assert_equal "$(steps 'sum(cpu_time_ms), sum(wall_ms)')" '5050000|200000'
    expected=$(steps)
    assert_any_order "$expected" reversed earlier twice

    # The monitor names a step that the export folded, and folded others that the export names.
    monitor n1 1 '10 9 2 11 12' '(other) 0 198 5039 999'
    jobmon load
    assert_equal "$(steps name | paste -sd' ')" "3 5 10 $(seq -s' ' 71 99) (other)"
    assert_equal "$(steps 'sum(cpu_time_ms)')" 5050000
}

@test "exports with other columns, or from while the job ran, add up in any order" {
    export_of running "7|RUNNING|${DAY}08:00:00|00:01:00|1|n1||||" \
        "7.0|RUNNING|${DAY}08:00:10|00:00:50|1|n1|1|||00:00:00"
    load_source running
    assert_equal "$(steps)" '0|n1|partial|10|50|||'
    HEADER='JobID|State|Start|Elapsed|TotalCPU' export_of cpu "7|COMPLETED|${DAY}08:00:00|00:10:00|09:00" \
        "7.0|COMPLETED|${DAY}08:00:10|00:05:00|04:00" "7.1|COMPLETED|${DAY}08:06:00|00:04:00|05:00"
    HEADER='JobID|Start|NTasks|MaxRSS' export_of memory "7|${DAY}08:00:00||" "7.0|${DAY}08:00:10|1|70M"
    assert_any_order $'0|n1|job|10|300|240|70|\n1||job|360|240|300||' running cpu memory
}

@test "a step that monitors saw whole keeps their figures, and the export adds those that they missed" {
    two_node_job
    monitor n1 2 'batch 0 599 4 18' '0 10 299 900 380' 'prepare 2 5 1 9'
    monitor n2 2 '0 10 299 899 390' '2 420 59 118 2000'
    # The row starts when the monitors did, a second after the export's job.
    assert_any_order 'batch|n1|job|0|599|5|18|
prepare|n1|job|2|5|1|9|
0|n1|job|10|299|900|380|
0|n2|job|10|299|899|390|
1|n1|job|359|0|0||
2|n2|job|420|59|120|2000|1' history "$SPOOL/n1" "$SPOOL/n2"
}

@test "a step that monitors saw only a piece of is the export's, with the higher figures" {
    two_node_job
    monitor n1 2 'batch 0 100 2 50' '0 10 299 900 380'
    assert_any_order 'batch|n1|job|0|600|5|50|
0||job|10|300|1800|400|
1|n1|job|360|0|0||
2|n2|partial|420|60|120|900|1' history "$SPOOL/n1"
}
