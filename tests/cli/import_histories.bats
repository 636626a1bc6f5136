# load --from nextflow, snakemake, gridengine, htcondor and pbs. data/histories/README.md says where
# the files are from.
load helpers

HISTORIES=$ROOT/tests/data/histories

# import SOURCE PATH...: must succeed without a word.
import() {
    run -0 jobmon load --quiet --from "$@"
    assert_equal "$output" ''
}

rows() { job_column "$1" --sort job_id,attempt 2>/dev/null; }

sql() { sqlite3 "$DATABASE" "$1"; }

@test "nextflow: a raw trace" {
    import nextflow "$HISTORIES/nextflow-raw.txt"
    assert_equal "$(rows job_id,attempt,family,tag:tag,state,exit_status,wall_ms,cpu_time_ms,max_rss_bytes)" \
        "501,1,DEMO:ALIGN,s 1,succeeded,0,120000,$((120000 * 3505 / 1000)),$((1536 * MiB))
502,1,DEMO:ALIGN,s2,oom,137,60000,,
503,2,DEMO:ALIGN,s2,succeeded,0,200000,200000,$((6144 * MiB))
504,1,DEMO:SUM,,timeout,140,570000,,"
    assert_equal "$(rows started,queue_wait_ms,cpus,memory_limit_bytes,time_limit_ms,partition,memory_source | head -n 1)" \
        "2026-03-01T08:00:10Z,10000,4,$((4096 * MiB)),3600000,short,nextflow"
    assert_equal "$(sql "SELECT limited_span_ms FROM job_rows WHERE job_id = '501'")" 130000
    assert_contains "$(jobmon show 501)" 'Nextflow adds up'
}

@test "nextflow: a cached task counts once, and stays with the run that ran it" {
    local first=$HISTORIES/nextflow-raw.txt second=$HISTORIES/nextflow-resumed.txt expected
    local runs='SELECT group_concat(job_id) FROM (SELECT * FROM job_rows ORDER BY job_id) GROUP BY workflow_run ORDER BY 1'
    TZ=UTC import nextflow "$first" "$second"
    expected=$(rows job_id,attempt,started,wall_ms,max_rss_bytes,memory_limit_bytes)
    assert_equal "$(sql "$runs")" $'501,502,503,504\n601'
    assert_contains "$expected" "601,1,2026-03-02T08:00:12Z,3598000,$((201 * MiB / 2)),"
    rm "$DATABASE"
    TZ=UTC import nextflow "$second" "$first" "$second"
    assert_equal "$(rows job_id,attempt,started,wall_ms,max_rss_bytes,memory_limit_bytes)" "$expected"
    assert_equal "$(sql "$runs")" $'501,502,503,504\n601'
}

@test "nextflow: a trace and sacct make one row" {
    printf '%s\n' 'JobID|JobName|State|Start|Elapsed|Account' \
        '502|nf-DEMO_ALIGN_(s2)|CANCELLED|1772352009|00:01:02|lab' >sacct.txt
    import sacct sacct.txt
    import nextflow "$HISTORIES/nextflow-raw.txt"
    assert_equal "$(rows job_id,scheduler,family,state,account | grep ^502)" 502,slurm,DEMO:ALIGN,cancelled,lab
}

@test "snakemake: a folder of benchmarks, whose names give the rules" {
    cp -r "$HISTORIES/benchmarks" .
    mkdir benchmarks/sort
    cp benchmarks/pipe.tsv benchmarks/sort/s1.benchmark.txt
    cp benchmarks/pipe.tsv benchmarks/s2.sort.benchmark.txt
    echo 'no benchmark' >benchmarks/notes.txt
    touch -d 2026-03-01T08:00:20Z benchmarks/pipe.tsv
    import snakemake benchmarks
    import snakemake benchmarks/sort/s1.benchmark.txt
    assert_equal "$(rows job_id,family,state,wall_ms,cpu_time_ms,max_rss_bytes)" \
        "align.s1,align,succeeded,14896,1150,$(((20888 * MiB + 50) / 100))
pipe,pipe,succeeded,18003,1420,$(((40437 * MiB + 50) / 100))
sort.s1,sort,succeeded,18003,1420,$(((40437 * MiB + 50) / 100))
sort.s2,sort,succeeded,18003,1420,$(((40437 * MiB + 50) / 100))"
    assert_equal "$(job_column started --name pipe)" 2026-03-01T08:00:01Z
    assert_equal "$(sql 'SELECT count(DISTINCT workflow_run) FROM job_rows')" 1
}

@test "snakemake: the extended form, in TSV and in JSON, with repeats" {
    printf '%s\t' s h:m:s max_rss cpu_time jobid rule_name wildcards params threads resources >a.tsv
    echo input_size_mb >>a.tsv
    local values=(0:00:09 NA 3 1 map "{'sample': 'A, 1'}" '{}' 2 "{'_cores': 2, 'mem_mb': 500, 'runtime': 5}")
    local seconds
    for seconds in 9.5 9.7; do
        printf '%s\t' "$seconds" "${values[@]}"
        echo "{'x': 1.5, 'y': 20.25}"
    done >>a.tsv
    echo '{"s": 4.0, "max_rss": 10.5, "params": {"s": 1}, "rule_name": "map", "wildcards": {"sample": "B"}}' >b.jsonl
    import snakemake a.tsv b.jsonl
    assert_equal "$(rows attempt,family,tag:sample,tag:input_size_mb,wall_ms,cpus,max_rss_bytes,memory_limit_bytes,time_limit_ms)" \
        "1,map,\"A, 1\",21.750,9500,2,,500000000,300000
2,map,\"A, 1\",21.750,9700,2,,500000000,300000
1,map,B,,4000,,$((21 * MiB / 2)),,"
}

@test "gridengine: the accounting file and qacct give the same rows" {
    local columns=job_id,attempt,state,exit_status,wall_ms,time_limit_ms,cpus,max_rss_bytes,memory_limit_bytes
    local expected="1,1,timeout,137,15000,15000,1,$((10744 * 1024)),
7,1,succeeded,0,14000,,2,$((257452 * 1024)),$((800 * MiB))
8,1,cancelled,99,6000,,1,$((42340 * 1024)),
8,2,cancelled,99,3000,,1,$((83272 * 1024)),
8,3,succeeded,0,3000,,1,$((124264 * 1024)),"
    TZ=UTC import gridengine "$HISTORIES/qacct.txt"
    assert_equal "$(rows $columns)" "$expected"
    import gridengine "$HISTORIES/gridengine-accounting"
    assert_equal "$(rows $columns | grep '^[178],')" "$expected"
    assert_equal "$(rows job_id,array_id,user,partition,queue_wait_ms | grep '^2\.')" \
        $'2.1,2,user1,all.q,14000\n2.2,2,user1,all.q,13000'
    assert_equal "$(sql "SELECT parallel_environment, memory_per_cpu_bytes FROM job_rows WHERE job_id = '7'")" \
        "smp|$((400 * MiB))"
}

@test "gridengine: Univa's qacct, the file in JSON, and the further tasks of a parallel job" {
    printf '%s\n' ======== 'jobnumber    5' 'start_time   03/01/2026 08:00:00.250' 'exit_status  137' \
        'failed       44  : execd enforced h_rt limit' 'ru_maxrss    2048' 'maxrss       3.000M' >qacct.txt
    local job='"job_number": 6, "start_time": 1772352000000000, "granted_pe": "mpi", "slots": 4, "exit_status": 0'
    printf '{%s, %s, "usage": {"rusage": {"ru_wallclock": 60, "ru_maxrss": 100}, "eusage": {"cpu": %s}}}\n' \
        "$job" '"hostname": "n2", "pe_taskid": "1.n2"' 100.5 \
        "$job" '"hostname": "n1", "pe_taskid": "NONE", "submission_time": 1772351000000000' 20 >accounting.jsonl
    TZ=UTC import gridengine qacct.txt accounting.jsonl
    assert_equal "$(rows job_id,started,state,cpu_time_ms,max_rss_bytes,ntasks,scope)" \
        "5,2026-03-01T08:00:00Z,timeout,,$((3 * MiB)),,job
6,2026-03-01T08:00:00Z,succeeded,120500,102400,4,partial"
}

@test "gridengine: one rank's memory is not that of two" {
    local environment id=0
    for environment in mpi smp; do
        printf '%s\n' ======== "jobnumber    $((++id))" "jobname $environment" 'ru_wallclock 600' \
            'qsub_time 03/01/2026 08:00:00' 'exit_status 0' "granted_pe $environment" 'slots 2' \
            'ru_maxrss 3000000' 'maxvmem 5G'
    done | import gridengine -
    assert_equal "$(rows name,scope)" $'mpi,partial\nsmp,job'
    refute_contains "$(jobmon suggest --name mpi --for gridengine)" h_rss
    assert_matches "$(jobmon suggest --name smp --for gridengine)" 'largest process.*h_rss'
}

@test "htcondor: both forms give the same rows, and a short job's memory lowers no advice" {
    local form
    for form in txt json; do
        rm -f "$DATABASE"
        import htcondor "$HISTORIES/condor_history.$form"
        assert_equal "$(rows job_id,attempt,name,state,exit_status,wall_ms,time_limit_ms,cpu_time_ms,memory_limit_bytes,scope)" \
            "2.0,1,job.sh,succeeded,0,97000,600000,10000,$((384 * MiB)),partial
4.0,1,oom,oom,,44000,,2000,$((128 * MiB)),partial
5.0,1,slow,timeout,143,26000,20000,1000,$((384 * MiB)),partial
6.0,2,retry,failed,3,8000,,1000,$((384 * MiB)),partial"
    done
    printf '%s\n' 'ClusterId = 9' 'ProcId = 0' 'JobStatus = 4' 'ExitCode = 0' 'NumJobStarts = 1' \
        'JobCurrentStartDate = 1772352000' 'CompletionDate = 1772355600' 'ResidentSetSize = 2.0E+03' '' \
        'ClusterId = 10' 'ProcId = 0' 'JobStatus = 3' 'NumJobStarts = 0' >more.txt
    import htcondor more.txt
    assert_equal "$(rows job_id,wall_ms,max_rss_bytes,scope | tail -n 1)" 9.0,3600000,2048000,job
}

@test "pbs: the logs of OpenPBS and of Torque" {
    import pbs "$HISTORIES/pbs.log"
    assert_equal "$(rows job_id,attempt,scheduler,name,account,state,exit_status,wall_ms,cpu_time_ms)" \
        '11.head,1,pbs,md,,cancelled,,240000,
11.head,2,pbs,md,big science,succeeded,0,1800000,27000000
12[3].head,1,pbs,sweep,p,timeout,,610000,600000
13[2].old,1,torque,fit,,cancelled,143,100000,90000'
    assert_equal "$(rows cpus,nodes,ntasks,array_id,max_rss_bytes,memory_limit_bytes,scope | tail -n 3)" \
        "16,2,16,,$((2048 * MiB)),$((8192 * MiB)),job
1,1,,12,$MiB,,job
6,2,6,13,$MiB,$((3072 * MiB)),partial"
}

@test "pbs: the chunks of a request are ranks" {
    local select id=0
    for select in 4:ncpus=1 2:ncpus=8:mpiprocs=2+1:ncpus=1 1:ncpus=8; do
        echo "03/01/2026 08:00:00;E;$((++id)).head;start=1772352000 Resource_List.select=$select"
    done | import pbs -
    assert_equal "$(rows job_id,ntasks)" $'1.head,4\n2.head,5\n3.head,'
}

@test "every history may be compressed, have CRLF and a BOM, and be loaded again" {
    local pair source file expected
    for pair in nextflow:nextflow-raw.txt gridengine:qacct.txt gridengine:gridengine-accounting \
        htcondor:condor_history.txt htcondor:condor_history.json pbs:pbs.log sacct:sacct-24.11.json; do
        source=${pair%:*} file=$HISTORIES/${pair#*:}
        rm -f "$DATABASE"
        import "$source" "$file"
        expected=$(rows job_id | wc -l)
        { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$file"; } | gzip >saved.gz
        run -0 jobmon load --from "$source" - <saved.gz
        assert_contains "$output" "0 new, 0 updated, $expected unchanged"
    done
}

@test "a file of another kind is refused with what to give instead" {
    local source
    for source in nextflow snakemake gridengine htcondor pbs; do
        run -1 jobmon load --from "$source" "$ROOT/tests/data/sacct/parsable2.txt"
        assert_matches "$output" 'parsable2.txt.*(give the|export the history)'
    done
    assert_equal "$(rows job_id)" ''
}

@test "an impossible value is named and left unknown" {
    printf '%s\n' native_id,name,realtime,%cpu,peak_rss '1,A,1000,90000000,1 GB' '2,A,1000,50,900 TB' >trace.csv
    run -1 jobmon load --from nextflow trace.csv
    assert_contains "$output" 'trace.csv:2: %cpu gives'
    assert_contains "$output" "trace.csv:3: peak_rss '900 TB' is not a possible size"
    assert_equal "$(rows cpu_time_ms,max_rss_bytes)" ",$((1024 * MiB))"$'\n500,'
    run -1 jobmon load --from pbs - <<<'x;E;3;start=1772352000 end=1772351000'
    assert_contains "$output" 'stdin:1: the job ends before it starts'
}

# joins SOURCE FILE COLUMNS EXPECTED: the folder `job` and the history are one row, in either order.
joins() {
    local order
    for order in before after; do
        rm -f "$DATABASE"
        [[ $order == after ]] || import "$1" "$2"
        jobmon load --quiet job
        [[ $order == before ]] || import "$1" "$2"
        assert_equal "$(rows "$3,memory_source")" "$4,cgroup-v2" "$1 loaded $order the folder"
    done
    rm -r job
}

# monitor VARIABLE=VALUE...: a short job in the folder `job`. Sets NOW to its start.
monitor() {
    env "$@" jobmon start --sysroot "$SYSROOT" --source cgroup --pid $$ --dir job
    set_memory $((7 * MiB))
    jobmon stop --dir job
    NOW=$(date +%s -d "$(jobmon show job --format json | jq -r .started)")
}

@test "a batch system's history joins the monitor's row" {
    fake_sysroot v2 /job
    monitor JOB_ID=7 SGE_TASK_ID=2
    printf '%s\n' ==== 'jobnumber  7' 'taskid  2' "start_time  $NOW" 'ru_wallclock  0' 'exit_status  3' >history
    joins gridengine history job_id,state 7.2,failed

    monitor PBS_JOBID=8.head PBS_VERSION=TORQUE-6
    echo "x;E;8.head;start=$NOW end=$NOW run_count=1 Exit_status=-27" >history
    joins pbs history job_id,state 8.head,oom

    printf '%s\n' 'ClusterId = 9' 'ProcId = 0' >ad
    monitor _CONDOR_JOB_AD="$PWD/ad"
    printf '%s\n' 'JobStatus = 3' 'NumJobStarts = 1' "JobCurrentStartDate = $NOW" | cat ad - >history
    joins htcondor history job_id,state 9.0,cancelled
}

@test "an engine's history joins the monitor's row" {
    fake_sysroot v2 /job
    echo "### name: 'ALIGN (s1)'" >.command.run
    local variable
    for variable in SLURM_JOB_ID NXF_TASK_PID; do
        monitor NXF_WORKFLOW_NAME=demo $variable=41
        printf '%s\n' native_id,name,status,start,realtime "41,ALIGN (s1),FAILED,$NOW,0" >history
        joins nextflow history job_id,workflow,family,state 41,demo,ALIGN,failed
    done
    rm .command.run

    monitor SNAKEMAKE_RULE=align SNAKEMAKE_WORKFLOW=demo SNAKEMAKE_TASK=align.s1 SNAKEMAKE_ATTEMPT=2
    printf 's\tmax_rss\n2.0\t5.0\n' >align.s1.tsv
    touch -d "@$((NOW + 2))" align.s1.tsv
    joins snakemake align.s1.tsv job_id,attempt,workflow,state align.s1,2,demo,succeeded
}
