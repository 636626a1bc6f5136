# load --from sacct. The files in data/sacct are what sacct 22.05 printed, with the options in
# their names, for one set of made-up jobs in its database. unit/sacct_test.c has the finer cases.
load helpers

EXPORTS=$ROOT/tests/data/sacct
FIGURES=job_id,attempt,name,state,exit_status,started,wall_ms,time_limit_ms,cpus,nodes,host
FIGURES+=,memory_limit_bytes,max_rss_bytes,cpu_time_ms
EXPECTED='101,1,model,succeeded,0,2026-03-01T08:01:00Z,4188000,7200000,4,1,n01,17179869184,4294967296,15805000
102,1,a|b,timeout,,2026-03-01T08:01:40Z,86410000,86400000,8,2,n02,8589934592,6442450944,688000004
103,1,hog,oom,,2026-03-01T08:03:20Z,30000,600000,1,1,n01,1610612736,1610612736,29500
120_3,1,sweep,failed,1,2026-03-01T08:05:00Z,10000,,1,1,n03,104857600,,9000
130+0,1,het,succeeded,0,2026-03-01T08:06:40Z,60000,600000,1,1,n01,62914560,,
130+1,1,het,succeeded,0,2026-03-01T08:06:40Z,60000,600000,2,1,n02,73400320,,
140,1,again,cancelled,,2026-03-01T08:08:20Z,60000,600000,1,1,n01,104857600,8388608,50000
140,2,again,cancelled,,2026-03-01T08:11:40Z,60000,600000,1,1,n02,104857600,4194304,40000'

# import_lines LINE...: into an empty database.
import_lines() {
    rm -f "$DATABASE"
    printf '%s\n' "$@" | jobmon load --quiet --from sacct -
}

assert_loads_as_expected() {
    rm -f "$DATABASE"
    run -0 jobmon load --quiet --from sacct "$1"
    assert_equal "$output" ''
    assert_equal "$(job_column "$FIGURES" --sort job_id,attempt)" "$EXPECTED" "$1"
}

@test "each of sacct's own forms gives the same rows" {
    local form
    for form in parsable2 parsable-noconvert delimiter-comma format-all; do
        assert_loads_as_expected "$EXPORTS/$form.txt"
    done
    run -0 jobmon load --from sacct "$EXPORTS/format-all.txt"
    assert_contains "$output" '0 new, 0 updated, 8 unchanged'
}

@test "an export that went through Windows, or was sorted or joined, gives the same rows" {
    local export=$EXPORTS/parsable2.txt
    sed 's/$/\r/' "$export" | iconv -f UTF-8 -t UTF-16 >windows
    { printf '\xef\xbb\xbfJobs of March\n\n' && sed 's/|/";"/g; s/a";"b/a|b/; s/.*/"&"\r/' "$export"; } |
        sed -E 's/([0-9])T([0-9])/\1 \2/g' >sheet
    { head -n 1 "$export" && tail -n +2 "$export" | tac; } >reversed
    cat "$export" "$EXPORTS/format-all.txt" >joined
    local form
    for form in windows sheet reversed joined; do
        assert_loads_as_expected "$form"
    done
}

@test "the default widths load, and a value that is cut off is unknown" {
    run -0 jobmon load --quiet --from sacct "$EXPORTS/default.txt"
    assert_contains "$output" 'default.txt:9: values that end in + are cut off'
    assert_equal "$(job_column job_id,name,state,exit_status,cpus --sort job_id,attempt | head -n 4)" \
        "$(head -n 4 <<<"$EXPECTED" | cut -d , -f 1,3,4,5,9)"
    # The command that it gives prints the columns of our sample.
    assert_contains "$output" "$(head -n 1 "$EXPORTS/parsable2.txt" | tr '|' , |
        sed 's/JobName/Account,Partition,QOS,Comment,Submit,ConsumedEnergyRaw,&/')"
}

@test "a bad cell or line is named, and the rest loads" {
    run -1 import_lines 'JobID|State|MaxRSS' '1|FAILED|1.2E+09' '2' '3|COMPLETED|1K'
    assert_contains "$output" "stdin:2: MaxRSS '1.2E+09' is not a size"
    assert_contains "$output" 'stdin:3: expected 3 cells, not 1'
    assert_equal "$(job_column job_id,state,max_rss_bytes --sort job_id)" $'1,failed,\n3,succeeded,1024'
}

@test "endless or unreadable input is refused at once" {
    run -1 timeout 60 jobmon load --from sacct /dev/zero
    assert_contains "$output" "no header line has the column 'JobID'"
    run -1 jobmon load --from sacct .
    assert_contains "$output" 'Is a directory'
    run -1 jobmon load --from sacct missing
    assert_contains "$output" 'missing: No such file'
}

@test "efficiency may pass 1, and is unknown without wall time or used CPU time" {
    import_lines 'JobID|TotalCPU|Elapsed|AllocCPUS|CPUTimeRAW' '1|00:00:40|00:00:10|1|10' \
        '2|00:00:40|00:00:00|1|0' '3||00:06:40|1|400'
    assert_equal "$(job_column cpu_time_ms,cpu_efficiency --sort job_id)" $'40000,4\n40000,\n,'
}

@test "times are in the local zone" {
    TZ=Europe/Berlin import_lines 'JobID|Start' '1|2025-10-26T01:30:00'
    assert_equal "$(job_column started)" 2025-10-25T23:30:00Z
}

@test "an id that Slurm reuses years later is another job" {
    import_lines 'JobID|Start|Elapsed' '114|2020-01-01T00:00:00|00:01:00' \
        '114|2026-01-01T00:00:00|00:01:00'
    assert_equal "$(job_column job_id,attempt)" $'114,1\n114,1'
}

@test "an epilog's one line joins the monitor's row, in either order" {
    local start
    start=$(date +%FT%T)
    fake_sysroot v2 /job
    SLURM_JOB_ID=125 SLURM_CLUSTER_NAME=test jobmon start --sysroot "$SYSROOT" --source cgroup \
        --pid $$ --dir job
    set_memory $((7 * MiB))
    jobmon stop --dir job
    printf '%s\n' 'JobID|JobIDRaw|Cluster|State|ExitCode|Start|End' \
        "120_3|125|test|TIMEOUT|0:15|$start|$(date +%FT%T)" >line
    local expected=120_3,timeout,143,$((7 * MiB))
    jobmon load job
    jobmon load --from sacct - <line
    assert_equal "$(job_column job_id,state,exit_status,max_rss_bytes)" "$expected"
    rm "$DATABASE"
    jobmon load --from sacct - <line
    jobmon load job
    assert_equal "$(job_column job_id,state,exit_status,max_rss_bytes)" "$expected"
}

@test "a step's OOM kill counts although its job completed" {
    import_lines 'JobID|State|MaxRSS' '7|COMPLETED|' '7.0|OUT_OF_MEMORY|1G'
    assert_equal "$(job_column state,oom_kills)" succeeded,1
}

@test "without NTasks, one task's memory is not taken for a whole step's" {
    import_lines 'JobID|State|AllocCPUS|MaxRSS' '7|COMPLETED|32|' '7.0|COMPLETED|32|2G' \
        '8|COMPLETED|32|' '8.batch|COMPLETED|32|2G'
    assert_equal "$(job_column job_id,scope --sort job_id)" $'7,partial\n8,job'
}

@test "the year that Slurm gives a job without a time limit is no limit" {
    import_lines 'JobID|State|Timelimit' '1|COMPLETED|365-00:00:00' '2|COMPLETED|364-00:00:00'
    assert_equal "$(job_column job_id,time_limit_ms --sort job_id)" $'1,\n2,31449600000'
}

@test "at the default widths, a step finds its job although its id is cut off" {
    local row='%-12s %10s %10s %10s %10s \n'
    # shellcheck disable=SC2059
    printf "$row" JobID JobName Partition State MaxRSS ------------ ---------- ---------- ---------- ---------- \
        12345678 long_name+ main COMPLETED '' 12345678.ba+ batch '' COMPLETED 5K \
        12345679_10 a main CANCELLED+ '' 12345679_10+ batch '' OUT_OF_ME+ 6K \
        12345680_10+ b main FAILED '' 12345680_10+ batch '' FAILED 7K \
        12345681 c main COMPLETED '' 12345681.ba+ batch '' COMPLETED 1K 12345681.0 c '' COMPLETED 123456789+ >default.txt
    run -1 jobmon load --from sacct default.txt
    assert_contains "$output" "default.txt:7: JobID '12345680_10+' is cut off"
    assert_equal "$(job_column job_id,name,state,max_rss_bytes,oom_kills --sort job_id)" \
        $'12345678,,succeeded,5120,\n12345679_10,a,cancelled,6144,1\n12345681,c,succeeded,,'
    assert_contains "$(jobmon report --parts step --format csv --columns job_id,name)" 12345678,batch
}

@test "a file without a header is told of --header, and loads with it" {
    tail -n +2 "$EXPORTS/parsable2.txt" >bare.txt
    run -1 jobmon load --from sacct bare.txt
    assert_contains "$output" 'name the columns with --header'
    jobmon load --from sacct --header "$(head -n 1 "$EXPORTS/parsable2.txt" | tr '|' ,)%30" bare.txt
    assert_equal "$(job_column "$FIGURES" --sort job_id,attempt)" "$EXPECTED"
    run -1 jobmon load --from sacct --header State,Elapsed bare.txt
    assert_contains "$output" '--header must name each column'
    run -2 jobmon load --from pbs --header a,b bare.txt
}

@test "gzip loads, and is named if it is cut off" {
    gzip <"$EXPORTS/parsable2.txt" >export.gz
    assert_loads_as_expected export.gz
    head -c -20 export.gz >cut.gz
    run -1 jobmon load --from sacct cut.gz
    assert_contains "$output" 'cut.gz: the compressed data is damaged or cut off'
}

@test "the JSON of each release gives the same rows" {
    local file
    for file in "$ROOT"/tests/data/histories/sacct-*.json; do
        rm -f "$DATABASE"
        jobmon load --from sacct "$file"
        assert_equal "$(job_column "$FIGURES,ntasks,gpus,gpu_model,node_energy_j" --sort job_id)" \
            "7,1,\"md {\"\"a\"\"}\",succeeded,0,2026-03-01T08:01:00Z,600000,3600000,4,1,n01,$((8000 * MiB)),$((2048 * MiB)),2001500,4,1,a100,
9_3,1,sweep,failed,137,2026-03-01T08:01:00Z,600000,3600000,4,1,n01,$((8000 * MiB)),$((1024 * MiB)),30250,,1,a100," "$file"
        assert_equal "$(sqlite3 "$DATABASE" 'SELECT memory_per_cpu_bytes FROM job_rows ORDER BY job_id')" $((2000 * MiB))
        assert_equal "$(sqlite3 "$DATABASE" 'SELECT name FROM job_parts ORDER BY name')" $'0\nbatch\nbatch'
    done
    sed '2s/"name":/"name"/' "$file" | head -c -30 >damaged.json
    run -1 jobmon load --from sacct damaged.json
    assert_contains "$output" "damaged.json:2: ':' expected"
    assert_contains "$output" 'the JSON is cut off'
    assert_contains "$output" '1 unchanged'
}

@test "the JSON of a real Slurm 22.05" {
    local file=$EXPORTS/one-job.json
    jobmon load --from sacct "$file"
    assert_equal "$(job_column name,state,wall_ms,max_rss_bytes)" "$(jq -r '.jobs[0] | "good,succeeded,\(.time.elapsed * 1000),\(
        [.steps[] | (.tres.requested.total[] | select(.type == "mem").count) / .nodes.count] | max)"' "$file")"
}

@test "a request with the flag for each CPU in it, or of 0, gives way to what was granted" {
    import_lines 'JobID|ReqMem|AllocTRES' '1|2147485648Mn|cpu=4,mem=8000M' '2|0n|cpu=4,mem=8000M' '3|0n|cpu=4'
    assert_equal "$(job_column memory_limit_bytes --sort job_id | xargs)" "$((8000 * MiB)) $((8000 * MiB))"
}

@test "more CPU time than a job can have had is named, and unknown" {
    run -1 import_lines 'JobID|State|AllocCPUS|Elapsed|TotalCPU' '1|COMPLETED|1|00:10:00|700-00:00:00' \
        '1.batch|COMPLETED|1|00:10:00|700-00:00:00' '1.0|COMPLETED|1|00:10:00|00:01:00' '2|COMPLETED|1|00:10:00|10:00:00'
    assert_contains "$output" 'stdin:2: TotalCPU of 700d'
    assert_equal "$(job_column job_id,cpu_time_ms --sort job_id)" $'1,\n2,36000000'
}

@test "hours that were reserved need no figure of use" {
    import_lines 'JobID|State|Elapsed|AllocCPUS|ReqMem' '1|COMPLETED|02:00:00|4|8G'
    assert_equal "$(jobmon report --by state --format csv --columns core_hours,gib_hours | tail -n 1)" 8,16
}

@test "an engine's process or rule is read out of a job's name and comment" {
    import_lines 'JobID|Comment|State|JobName' '1||FAILED|nf-TRIM_(s1)' \
        '2|rule_align_wildcards_A|FAILED|0b5e1c2a-7f3d-4e6b-9a8c-1d2e3f4a5b6c'
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT family FROM jobs ORDER BY job_id')" $'TRIM\nalign'
}

@test "a line with another user's name does not take over a job's row" {
    import_lines 'JobID|User|Start|MaxRSS' '1|u1|1772352000|1K' '1|u2|1772352000|9K'
    assert_equal "$(job_column user,max_rss_bytes --sort user)" $'u1,1024\nu2,9216'
}
