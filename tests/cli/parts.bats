# Parts: a job's nodes in show, report and SQL. And the columns that schedulers fill.

load helpers
load store

JOB="job_id=7 name=model scheduler=slurm scope=job nodes=2 nodes_seen=1 cpus=4 memory_limit_bytes=8G"

two_nodes() {
    folder "$JOB host=n1 started=2026-01-01T00:00:00Z wall_ms=100s cpu_time_ms=400s max_rss_bytes=1G series=10"
    folder "$JOB host=n2 started=2026-01-01T00:00:02Z wall_ms=98s cpu_time_ms=40s max_rss_bytes=6G series=7" \
        watched=task oom_kills=1
}

node_figures() {
    jobmon show 7 --format json | jq -r '.parts[] | [.kind, .name, .host, .started_offset_ms, .wall_ms,
        .cpu_time_ms, .max_rss_bytes, (.series | map(.rss_bytes) | max), .series[-1].cpu_time_ms] | join(" ")'
}

@test "each node has its figures and its series, from folders, from the database and from both" {
    local expected="node n1 n1 0 100000 400000 $GiB $GiB 400000
node n2 n2 2000 98000 40000 $((6 * GiB)) $((6 * GiB)) 40000"
    two_nodes
    assert_equal "$(node_figures)" "$expected"
    jobmon load "$SPOOL/7-1-n1"
    assert_equal "$(node_figures)" "$expected"
    jobmon load
    assert_equal "$(node_figures)" "$expected"
    refute_contains "$(jobmon show 7)" "Other rows"
    jobmon prune --older-than 0
    [[ ! $(ls "$SPOOL") ]]
    assert_equal "$(node_figures)" "$expected"
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT job_id, kind, p.name, p.cpu_time_ms, p.cpu_efficiency
        FROM jobs JOIN job_parts p USING (row_id)' | paste -sd' ')" "7|node|n1|400000|1.0 7|node|n2|40000|0.1"
}

@test "show has a table for several nodes, and none for one" {
    two_nodes
    run -0 jobmon show 7
    assert_matches "$output" $'\nNodes\nNAME .* CPU TIME .* MEMORY .*OOM KILLS\n'
    assert_matches "$output" $'\nn1 .* 6m40s +100% +1.0 GiB'
    assert_matches "$output" $'\nn2 .* 40s +10% +6.0 GiB'
    folder job_id=8 host=n1 started=1h wall_ms=1s
    refute_contains "$(jobmon show 8)" Nodes
}

@test "a node is not called the first just because its monitor began first" {
    folder "$JOB host=n1 started=2026-01-01T00:00:02Z wall_ms=98s"
    folder "$JOB host=n2 started=2026-01-01T00:00:00Z wall_ms=100s"
    assert_contains "$(jobmon show 7 --host n2)" "n2, one of 2 nodes"
    rm -r "$SPOOL"
    two_nodes
    assert_contains "$(jobmon show 7)" "n1, the first of 2 nodes"
    assert_contains "$(jobmon show 7 --host n2)" "n2, one of 2 nodes"
}

@test "--node shows one node alone, and so does --host for any but the first" {
    two_nodes
    jobmon load
    jobmon prune --older-than 0
    local option
    for option in --node --host; do
        run -0 jobmon show 7 "$option" n2
        assert_contains "$output" "n2, one of 2 nodes"
        assert_contains "$output" "This is one node, not the whole job."
        assert_equal "$(jobmon show 7 "$option" n2 --format json | jq -c '[.cpu_time_ms, .cpus, .scope]')" \
            '[40000,4,"job"]'
    done
    assert_equal "$(jobmon show 7 --node n1 --format json | jq .cpu_time_ms)" 400000
    assert_equal "$(jobmon show 7 --host n1 --format json | jq .cpu_time_ms)" 440000
    run -1 jobmon show 7 --node n3
}

@test "between two steps on a node, its chart shows no memory" {
    local step="$JOB host=n2 wall_ms=20s cpu_time_ms=20s max_rss_bytes=6G series=9 watched=each-step"
    folder "$JOB host=n1 started=2026-01-01T00:00:00Z wall_ms=100s cpu_time_ms=400s max_rss_bytes=1G series=10"
    folder "$step source_id=a started=2026-01-01T00:00:00Z"
    folder "$step source_id=b started=2026-01-01T00:01:20Z"
    assert_matches "$(jobmon show 7 --node n2 | sed -n '/^Memory$/,/┼/p' | tail -n 2 | head -n 1)" '█ {30,}(█)+$'
    assert_equal "$(jobmon show 7 --format json | jq -c '[.series[] | select(.offset_ms == 80000).rss_bytes <= 1073741824]')" \
        '[true]'
}

@test "an OOM kill is explained on the node where it happened, and --host finds that node" {
    folder "$JOB host=n1 started=2026-01-01T00:00:00Z wall_ms=100s max_rss_bytes=1G oom_kills=0 exit_status=137"
    folder "$JOB host=n2 started=2026-01-01T00:00:00Z wall_ms=100s max_rss_bytes=8G oom_kills=1 watched=task"
    jobmon load
    assert_equal "$(jobmon show 7 --node n1 --format json | jq -c '[.state, .findings[].kind]')" '["oom"]'
    assert_equal "$(jobmon show 7 --node n2 --format json | jq -c '[.findings[].kind]')" '["oom"]'
    assert_equal "$(jobmon report --parts node --host n2 --format csv --columns job_id,name | tail -n +2)" 7,n2
    run -1 jobmon show 7 --node n3
    assert_contains "$output" "no monitor on n3"
}

@test "of many nodes, the table keeps those that stand out" {
    local node
    for node in {1..100}; do
        echo "$JOB nodes=100 host=n$node started=2026-01-01 wall_ms=100s cpu_time_ms=${node}s" \
            "max_rss_bytes=$((node == 50 ? 7 : 1))G"
    done | fill-store "$DATABASE"
    run -0 jobmon show 7
    assert_equal "$(grep -oE '^n[0-9]+' <<<"$output" | paste -sd' ')" \
        "$(echo n{100..93} n50 n{8..1})"
    assert_equal "$(jobmon show 7 --format json | jq '.parts | length')" 100
}

@test "report --parts lists them with their jobs, and sums them up by name" {
    two_nodes
    folder job_id=8 name=plot host=n2 started=2026-02-01 wall_ms=5s cpu_time_ms=2s max_rss_bytes=7G
    folder job_id=9 name=other host=n2 started=2026-03-01 wall_ms=5s cpu_time_ms=9h scope=shared
    jobmon load
    assert_equal "$(jobmon report --parts node --format csv --columns job_id,job_name,name,cpu_time_ms --until 2026-02-02)" \
        "job_id,job_name,name,cpu_time_ms
7,model,n1,400000
7,model,n2,40000
8,plot,n2,2000"
    assert_equal "$(jobmon report --parts node --by name --format csv | cut -d, -f1-7)" \
        "name,runs,wall_ms,cpu_time_ms,max_rss_bytes,oom_kills,shared_runs
n1,1,100000,400000,$GiB,,0
n2,3,103000,42000,$((7 * GiB)),1,1"
    assert_matches "$(jobmon report --parts node --limit 1)" $'\n9 .* shared\n\nThe latest 1 of 4'
    run -2 jobmon report --parts node --by user
    run -2 jobmon report --parts wheel
}

@test "parts in a folder reach the row, and a bad line is named" {
    folder source_id=j job_id=7 host=n1 started=40d wall_ms=9s
    printf '%s\n' 'jobmon-parts 1' 'kind node' 'name n%209' 'host n9' 'cpu_time_ms 5' end >"$SPOOL/j/jobmon.parts"
    jobmon load
    jobmon prune --older-than 30d
    [[ ! -e $SPOOL/j ]]
    assert_equal "$(jobmon show 7 --format json | jq -c '.parts | map([.name, .cpu_time_ms])')" \
        '[["n1",null],["n 9",5]]'
    folder source_id=bad job_id=8
    printf '%s\n' 'jobmon-parts 1' 'kind node' 'wall_ms soon' end >"$SPOOL/bad/jobmon.parts"
    run -1 jobmon load
    assert_contains "$output" "bad/jobmon.parts, line 3: bad value for wall_ms"
}

QUEUE_COLUMNS=account,partition,qos,submitted,queue_wait_ms,time_efficiency,array_id,ntasks

@test "the new columns come after the released ones" {
    jobmon load
    assert_matches "$(jobmon report --format csv)" ",oom_kills,$QUEUE_COLUMNS"
    assert_matches "$(sqlite3 "$DATABASE" "SELECT group_concat(name) FROM pragma_table_info('jobs')")" \
        ",oom_kills,row_id,$QUEUE_COLUMNS"
}

@test "Slurm's variables and sacct each fill them, and together fill all" {
    fake_sysroot v2 /system.slice/slurmstepd.scope/job_125
    SLURM_JOB_ID=125 SLURM_ARRAY_JOB_ID=120 SLURM_ARRAY_TASK_ID=3 SLURM_JOB_ACCOUNT=physics \
        SLURM_JOB_PARTITION=short SLURM_JOB_QOS=high SLURM_NTASKS=16 \
        jobmon start --sysroot "$SYSROOT" --pid $$
    assert_equal "$(job_column "$QUEUE_COLUMNS")" physics,short,high,,,,120,16
    printf '%s\n' 'JobID|Account|Partition|QOS|Submit|Start|Elapsed|Timelimit|NTasks|AllocCPUS' \
        '30_1|bio|long|normal|2026-01-01T00:00:00|2026-01-01T00:05:00|00:15:00|01:00:00||8' \
        '30_1.batch|bio|||2026-01-01T00:05:00|2026-01-01T00:05:00|00:15:00||1|8' \
        '30_1.0|bio|||2026-01-01T00:05:00|2026-01-01T00:05:00|00:15:00||4|8' \
        '31|chemistry+|long||Unknown|2026-01-01T00:05:00|00:15:00|UNLIMITED||8' \
        '31.batch||||Unknown|2026-01-01T00:05:00|00:15:00||1|8' | jobmon load --from sacct -
    assert_equal "$(job_column "$QUEUE_COLUMNS" --job-id 30_1)" \
        bio,long,normal,2026-01-01T00:00:00Z,300000,0.25,30,4
    assert_equal "$(job_column "$QUEUE_COLUMNS" --job-id 31)" ,long,,,,,,
    assert_contains "$(jobmon show 30_1)" "account bio, partition long, QOS normal, waited 5m00s"
}

@test "the queue of PBS, LSF and Grid Engine is the partition" {
    fake_sysroot v2 /job
    local start=(jobmon start --sysroot "$SYSROOT" --source cgroup --pid $$)
    PBS_JOBID='1[2].s' PBS_QUEUE=workq PBS_ACCOUNT=a "${start[@]}" --dir "$SPOOL/1"
    LSB_JOBID=2 LSB_JOBINDEX=5 LSB_QUEUE=normal LSB_PROJECT_NAME=b "${start[@]}" --dir "$SPOOL/2"
    JOB_ID=3 SGE_TASK_ID=7 QUEUE=all.q SGE_ACCOUNT=c "${start[@]}" --dir "$SPOOL/3"
    printf '%s\n' 'ClusterId = 4' 'ProcId = 1' 'AcctGroup = "d"' 'QDate = 1767225600' \
        'JobCurrentStartDate = 1767225660' >ad
    _CONDOR_JOB_AD=ad "${start[@]}" --dir "$SPOOL/4"
    assert_equal "$(job_column array_id,partition,account,queue_wait_ms --sort job_id | paste -sd' ')" \
        "1,workq,a, 2,normal,b, 3,all.q,c, 4,,d,60000"
}
