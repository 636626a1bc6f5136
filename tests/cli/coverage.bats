# Which source a figure comes from, when monitors and exports saw different pieces of a job.

load helpers
load store

DAY=2026-01-01
MONITOR="job_id=7 scheduler=slurm name=model host=n1 scope=job nodes=1 nodes_seen=1 end_reason=process-exit
    memory_source=cgroup-v2 cpu_source=cgroup-v2"
HEADER='JobID|JobName|State|Start|Elapsed|NNodes|AllocCPUS|NTasks|ReqMem|MaxRSS|TotalCPU'

# monitor NAME TIME WORD...: a folder of job 7 that began at that time of the day.
monitor() {
    folder "${MONITOR//$'\n'/ } source_id=$1 started=${DAY}T$2Z ${*:3}"
}

# export_job ELAPSED CPUS MAX_RSS TOTAL_CPU [NODES]: sacct's lines for job 7, which asked for 16 GiB.
export_job() {
    printf '%s\n' "$HEADER" "7|model|COMPLETED|${DAY}T00:00:00|$1|${5:-1}|$2||16Gn||$4" \
        "7.batch|batch|COMPLETED|${DAY}T00:00:00|$1|1|$2|1||$3|$4" >sacct.txt
}

# in_either_order COLUMNS EXPECTED: the spool and sacct.txt give that, whichever is loaded first.
in_either_order() {
    rm -f "$DATABASE"
    jobmon load --quiet
    jobmon load --quiet --from sacct sacct.txt
    assert_equal "$(rows "$1" | paste -sd' ')" "$2"
    local first
    first=$(all_rows)
    rm "$DATABASE"
    jobmon load --quiet --from sacct sacct.txt
    jobmon load --quiet
    assert_equal "$(all_rows)" "$first" "the rows in the other order"
}

# cells COMMAND...: its CSV without the header.
cells() {
    jobmon "$@" --format csv | tail -n +2
}

@test "a monitor that ended after 80 ms does not override sacct, or lower advice" {
    monitor brief 00:00:00 wall_ms=80 max_rss_bytes=512K max_rss_sampled_bytes=512K cpu_time_ms=5 \
        io_read_bytes=1 series=2
    export_job 00:02:50 1 12G 02:40
    in_either_order wall_ms,max_rss_bytes,memory_source,cpu_time_ms,cpu_source,scope,io_read_bytes \
        "170000|$((12 * GiB))|sacct|160000|sacct|job|"
    assert_between "$(jobmon suggest --format json | jq '.[0].memory_bytes')" 12*GiB 64*GiB
    assert_contains "$(jobmon show 7)" "only 80ms of its 2m50s"
}

@test "of a piece and sacct, each figure is the higher, with its source" {
    monitor brief 00:00:00 wall_ms=60s max_rss_bytes=14G cpu_time_ms=50s oom_kills=1
    export_job 00:02:50 1 12G 02:40
    in_either_order max_rss_bytes,memory_source,cpu_time_ms,cpu_source,oom_kills \
        "$((14 * GiB))|cgroup-v2|160000|sacct|1"
}

@test "a monitor that saw the whole job, give or take 5 s or 5%, keeps its figures" {
    local case wall seen source
    for case in 00:00:20/15s/cgroup-v2 00:00:20/14s/sacct 01:00:00/57m/cgroup-v2 01:00:00/56m/sacct; do
        IFS=/ read -r wall seen source <<<"$case"
        monitor m 00:00:00 "wall_ms=$seen" max_rss_bytes=1G cpu_time_ms=1s
        export_job "$wall" 1 12G 00:10
        in_either_order memory_source,cpu_source "$source|$source"
    done
}

@test "a shared monitor's figures give way to sacct's, and so do its limit, kills and chart" {
    monitor shared 00:00:00 scope=shared wall_ms=170s max_rss_bytes=200G memory_limit_bytes=250G \
        cpu_time_ms=9h cpus=64 max_cache_bytes=9G oom_kills=3 series=9
    export_job 00:02:50 1 12G 02:40
    sed -i s/COMPLETED/FAILED/ sacct.txt
    in_either_order max_rss_bytes,memory_limit_bytes,cpu_time_ms,cpus,scope,max_cache_bytes,oom_kills,state \
        "$((12 * GiB))|$((16 * GiB))|160000|1.0|job|||failed"
    assert_equal "$(cells show 7)" ''
    export_job 00:02:50 1 '' 02:40
    in_either_order max_rss_bytes,cpu_time_ms,scope "$((200 * GiB))|160000|shared"
}

@test "a shared monitor that saw the whole job shows that a later one of its own cgroup did not" {
    monitor shared 00:00:00 scope=shared wall_ms=20m cpu_time_ms=9h
    monitor late 00:10:00 wall_ms=10m cpu_time_ms=5m
    jobmon load --quiet
    assert_equal "$(rows wall_ms,cpu_time_ms,scope)" "1200000|300000|partial"
}

@test "an export of a running job joins a monitor that starts later, but not a restart's" {
    printf '%s\n' "$HEADER" "7|model|RUNNING|${DAY}T00:00:00|00:10:00|1|1||16Gn||" >sacct.txt
    monitor late 00:15:00 wall_ms=5m attempt=1
    in_either_order attempt 1
    monitor late 00:15:00 wall_ms=5m attempt=2
    in_either_order attempt "1 2"
}

@test "an allocation of 8 h with a monitor for one srun of 40 s left 16 core-hours idle" {
    local at
    export_job 08:00:00 2 100M 00:40
    for at in 00:00:05 07:59:10; do
        monitor step "$at" wall_ms=40s cpus=2 cpu_time_ms=39s max_rss_bytes=90M watched=task
        in_either_order started,wall_ms,scope "${DAY}T00:00:00Z|28800000|job"
        assert_equal "$(jobmon report --by name --format json | jq '.[0].unused_core_hours | round')" 16
    done
}

@test "a job that nobody saw whole is partial, and neither counts as waste nor lowers advice" {
    monitor step 00:00:05 wall_ms=40s cpus=2 cpu_time_ms=39s max_rss_bytes=90M
    export_job 08:00:00 2 '' ''
    in_either_order wall_ms,cpu_time_ms,scope "28800000|39000|partial"
    assert_equal "$(cells report --by name --columns unused_core_hours,runs)" ,1
    assert_equal "$(jobmon suggest --format json | jq '.[0].memory_bytes')" null
}

@test "a job is partial without a monitor on each node, or if its monitor was lost" {
    monitor first 00:00:00 nodes=2 wall_ms=1h cpus=2 cpu_time_ms=1h max_rss_bytes=1G
    folder job_id=8 scope=job started=1d wall_ms=1h state=running
    jobmon load
    assert_equal "$(rows job_id,state,scope | paste -sd' ')" "7|ended|partial 8|lost|partial"
    # The script's own node still shows how long the job takes.
    assert_equal "$(jobmon suggest --format json | jq -c '.[0] | [.memory_bytes, .wall_ms > 0]')" '[null,true]'
    export_job 01:00:00 4 1G 03:00:00 2
    in_either_order scope,nodes_seen,cpus,cpu_time_ms "job|2|4.0|10800000 partial|||"
}

# step CPU_MS_AT_START CPU_MS_AT_END: a real monitor on n2, in the cgroup of Slurm job 7.
step() {
    set_cpu_ms "$1"
    SLURM_JOB_ID=7 jobmon start --sysroot "$SYSROOT" --pid $$ --interval 20ms --dir "$SPOOL/step-$((++STEPS))"
    set_cpu_ms "$2"
    jobmon stop --dir "$SPOOL/step-$STEPS"
    wait_for no_monitor_left
}

@test "monitors that follow one another add up if the counter began again, and not if it went on" {
    fake_sysroot v2 /system.slice/n2_slurmstepd.scope/job_7
    step 20 14000
    step 20 33000
    step 20 9000
    assert_equal "$(job_column cpu_time_ms)" 56000
    assert_equal "$(jobmon show 7 --format json | jq '.series[-1].cpu_time_ms')" 56000
    rm -r "$SPOOL" "$DATABASE"
    step 20 14000
    step 14020 47000
    step 47020 56000
    assert_equal "$(job_column cpu_time_ms)" 56000
}

@test "a new cgroup is told by its number, even if it has soon used more than the last" {
    monitor a 00:00:00 wall_ms=10s cpu_time_ms=1s cgroup_inode=5 first_sample=1s first_cpu=1s series=3
    monitor b 00:00:00 wall_ms=30s cpu_time_ms=9s cgroup_inode=6 first_sample=20s first_cpu=2s series=3
    assert_equal "$(job_column cpu_time_ms)" 10000
    rm "$DATABASE"
    monitor b 00:00:00 wall_ms=30s cpu_time_ms=9s cgroup_inode=5 first_sample=20s first_cpu=2s series=3
    assert_equal "$(job_column cpu_time_ms)" 9000
}

@test "a late monitor of a parent cgroup holds the steps before it, and is not added to them" {
    monitor a 00:00:00 scope=partial wall_ms=10s cpu_time_ms=10s first_sample=1s first_cpu=1s series=3
    monitor b 00:00:10 scope=partial wall_ms=10s cpu_time_ms=10s first_sample=1s first_cpu=1s series=3
    assert_equal "$(job_column cpu_time_ms)" 20000
    monitor c 00:00:00 scope=partial wall_ms=30s cpu_time_ms=30s first_sample=25s first_cpu=25s series=3
    assert_equal "$(job_column cpu_time_ms)" 30000
}

@test "time without a monitor on a node is idle only if each step there gets one" {
    local case
    for case in each-step/job task/partial; do
        rm -f "$DATABASE"
        monitor script 00:00:00 nodes=2 wall_ms=1h cpu_time_ms=1h
        monitor step 00:20:00 nodes=2 host=n2 wall_ms=10m cpu_time_ms=10m "watched=${case%/*}"
        assert_equal "$(job_column wall_ms,cpu_time_ms,scope)" "3600000,4200000,${case#*/}"
    done
}

@test "a second node whose monitor starts 2 s late makes no spike" {
    local node="nodes=2 cpus=64 cpu_time_ms=3840s series=60" late
    monitor a 00:00:00 "$node" wall_ms=60s
    for late in '00:00:00 wall_ms=60s first_sample=2s' '00:00:01.950 wall_ms=58050 first_sample=50ms'; do
        rm -f "$DATABASE"
        monitor b "${late%% *}" "$node" host=n2 "${late#* }" first_cpu=128s
        jobmon load
        jobmon show 7 --format json >shown
        assert_between "$(jq '[.series[].cpu_rate | numbers] | max | round' shown)" 128 129
        assert_equal "$(jq '.series[-1].cpu_time_ms' shown)" 7680000
    done
}

@test "two nodes whose clocks are 6 minutes apart ran for 10" {
    monitor a 00:00:00 nodes=2 wall_ms=10m cpus=1 cpu_time_ms=10m series=9
    monitor b 00:06:00 nodes=2 host=n2 wall_ms=10m cpus=1 cpu_time_ms=10m series=9 watched=task
    assert_equal "$(job_column started,wall_ms,cpu_efficiency,scope)" "${DAY}T00:00:00Z,600000,1,job"
    assert_equal "$(jobmon show 7 --format json | jq '.series[-1].offset_ms')" 600000
}

@test "steps on two nodes at different times, with no script's monitor, are not taken for the job" {
    monitor a 00:00:00 nodes=2 wall_ms=10m cpu_time_ms=10m watched=task
    monitor b 00:20:00 nodes=2 host=n2 wall_ms=10m cpu_time_ms=10m watched=task
    assert_equal "$(job_column cpu_time_ms,scope)" 1200000,partial
}

@test "a cut of an export takes nothing from the full one, in either order" {
    local full=$ROOT/tests/data/sacct/parsable2.txt alone cut
    jobmon load --from sacct "$full"
    alone=$(all_rows)
    # The name may hold a bar, so it is left out too.
    for cut in 1-10,12,15,17,18 1-10,15,17 1,3,7,8,19 1,7,9; do
        cut -d'|' -f "$cut" "$full" >part
        rm "$DATABASE"
        jobmon load --from sacct "$full" part
        assert_equal "$(all_rows)" "$alone" "after the columns $cut"
        rm "$DATABASE"
        jobmon load --from sacct part
        jobmon load --from sacct "$full"
        assert_equal "$(all_rows)" "$alone" "before the columns $cut"
    done
}

@test "a limit that an export guessed for one node goes when the job turns out to have two" {
    monitor a 00:00:00 nodes=2 wall_ms=60s
    printf '%s\n' 'JobID|Start|ReqMem' "7|${DAY}T00:00:00|16G" >sacct.txt
    in_either_order nodes,memory_limit_bytes "2|"
}

cylc_run() {
    RUN=$HOME/cylc-run/demo/run1
    mkdir -p "$RUN/log"
    sqlite3 "$RUN/log/db" <"$ROOT/tests/data/cylc-log-db.sql"
    sqlite3 "$RUN/log/db" "DELETE FROM task_jobs WHERE name != 'prep'; ${1:-}"
    TASK="workflow=demo/run1 workflow_task=20260101T0600Z/prep job_id=20260101T0600Z/prep scheduler=cylc"
}

@test "last year's timeout of a Cylc task is not that of a new run under the same workflow id" {
    cylc_run "UPDATE task_jobs SET run_signal = 'XCPU', run_status = 1,
        time_run = '2025-01-01T00:00:00Z', time_run_exit = '2025-01-01T01:00:00Z'"
    jobmon load --from cylc "$RUN"
    folder "$TASK started=1m wall_ms=414"
    jobmon load
    assert_equal "$(rows state,wall_ms | paste -sd' ')" "ended|414 timeout|3600000"
}

@test "a Cylc retry is one row with the monitor of the site's prolog, and its requeue is another" {
    fake_sysroot v2 /system.slice/slurmstepd.scope/job_7
    set_cpu_ms 9000
    export SLURM_JOB_ID=7 SLURM_JOB_NAME=prep.1.demo
    jobmon start --sysroot "$SYSROOT" --pid $$ --dir "$SPOOL/prolog"
    export CYLC_WORKFLOW_ID=demo CYLC_TASK_CYCLE_POINT=1 CYLC_TASK_NAME=prep CYLC_TASK_SUBMIT_NUMBER=2
    jobmon start --sysroot "$SYSROOT" --pid $$ --dir "$SPOOL/task"
    assert_equal "$(jobmon top --format csv --columns job_id | tail -n +2)" 7
    assert_equal "$(job_column job_id,name,attempt,cpu_time_ms)" 7,prep,2,9000
    jobmon run --sysroot "$SYSROOT" --quiet -- true
    rm -r "$DATABASE" "$SPOOL/task"
    jobmon load
    assert_equal "$(cells report --by job_id --columns runs)" 1
    SLURM_RESTART_COUNT=1 jobmon start --sysroot "$SYSROOT" --pid $$ --dir "$SPOOL/requeued"
    jobmon load
    assert_equal "$(rows 'count(*)' 'step IS NULL')" 2
}

@test "figures that went through Cylc's message are no second view of the job" {
    cylc_run
    folder "$TASK started=2026-12-25T06:10:01Z wall_ms=3s scope=shared max_rss_bytes=50M cpu_time_ms=1500" \
        memory_source=cgroup-v2
    jobmon load
    jobmon load --from cylc "$RUN"
    assert_equal "$(rows state,scope,memory_source)" "succeeded|shared|cgroup-v2"
}

# slurm_task END: Cylc's record of Slurm's job 7, whose profiler saw 50 MiB and a limit of 1 GiB.
slurm_task() {
    cylc_run "UPDATE task_jobs SET job_runner_name = 'slurm', job_id = '7', time_submit = '${DAY}T00:00:00Z',
        time_run = '${DAY}T00:00:00Z', time_run_exit = '${DAY}T$1Z'; ${2:-}"
    jobmon load --quiet --from cylc "$RUN"
}

@test "an export from while a job ran takes nothing from Cylc's record of its end" {
    local columns=state,wall_ms,max_rss_bytes,scope whole="succeeded|14400000|$((50 * MiB))|job"
    slurm_task 04:00:00
    printf '%s\n' "$HEADER" "7|model|RUNNING|${DAY}T00:00:00|00:05:00|1|4||16Gn||" \
        "7.0|x|COMPLETED|${DAY}T00:00:00|00:01:00|1|4|1||10M|00:10" | jobmon load --from sacct -
    assert_equal "$(rows "$columns")" "$whole"
    monitor brief 00:00:00 wall_ms=6m max_rss_bytes=10M cpu_time_ms=1s
    jobmon load
    assert_equal "$(rows "$columns")" "$whole"
}

@test "a monitor that was stopped early in a Cylc task is a piece of it" {
    local case end profile expected
    for case in "00:02:50/1/170000|cylc|job" "00:00:20/1/20000|cylc|job" "00:02:50/0/170000|cgroup-v2|partial" \
        "00:00:20/0/80|cgroup-v2|job"; do
        IFS=/ read -r end profile expected <<<"$case"
        rm -rf "$DATABASE" "$HOME/cylc-run"
        slurm_task "$end" "DELETE FROM task_events WHERE NOT $profile"
        monitor brief 00:00:00 wall_ms=80 max_rss_bytes=512K cpu_time_ms=5 end_reason=stop
        jobmon load --quiet
        assert_equal "$(rows wall_ms,memory_source,scope)" "$expected" "$case"
    done
}

@test "the CPUs and the limit that sacct states beat a shared cgroup's and Cylc's" {
    printf '%s\n' "$HEADER" "7|model|COMPLETED|${DAY}T00:00:00|01:00:00|1|4||16Gn||" >sacct.txt
    monitor shared 00:00:00 scope=shared wall_ms=1h max_rss_bytes=100G cpu_time_ms=9h cpus=64 memory_limit_bytes=250G
    in_either_order cpus,memory_limit_bytes,scope "4.0|$((16 * GiB))|shared"
    slurm_task 01:00:00
    assert_equal "$(rows cpus,memory_limit_bytes,scope)" "4.0|$((16 * GiB))|job"
}

@test "exports of an array task under its id, its number and both are one row in any order" {
    local order file head='State|Start|Elapsed|TotalCPU' line="COMPLETED|${DAY}T00:00:00|01:00:00|02:00:00"
    printf '%s\n' "JobID|$head" "120_3|$line" >id
    printf '%s\n' "JobIDRaw|$head" "123|$line" >raw
    printf '%s\n' "JobID|JobIDRaw|$head" "120_3|123|$line" >both
    for order in 'id raw both' 'raw id both' 'id both raw' 'raw both id' 'both id raw' 'both raw id'; do
        rm -f "$DATABASE"
        for file in $order; do
            jobmon load --quiet --from sacct "$file"
        done
        assert_equal "$(rows job_id,cpu_time_ms)" '120_3|7200000' "$order"
    done
}

@test "a folder that was loaded when only cpu_time had been copied is one row once it is whole" {
    monitor m 00:00:00 wall_ms=1m cpu_time_ms=17
    mv "$SPOOL/m" whole
    bare_folder "$SPOOL/other" 4096 17
    mkdir "$SPOOL/m"
    echo 17 >"$SPOOL/m/cpu_time"
    jobmon load
    cp whole/* "$SPOOL/m"
    jobmon load
    assert_equal "$(rows job_id,cpu_time_ms | paste -sd' ')" '7|17 other|17'
}

@test "memory from Cylc's profiler has the basis cylc" {
    cylc_run
    jobmon load --from cylc "$RUN"
    assert_equal "$(cells report --by name --columns memory_basis)" cylc
    folder job_id=2 name=prep started=1d max_rss_bytes=1 memory_source=proc
    jobmon load
    assert_equal "$(cells report --by name --columns memory_basis)" mixed
}

@test "a local Snakemake task asked for no CPUs, so it wasted none" {
    SNAKEMAKE_RULE=align jobmon run --quiet --name align -- sleep 0.1
    folder job_id=2 name=boxed scheduler=docker started=1d wall_ms=1h cpus=8 cpu_time_ms=1 scope=job
    folder job_id=3 name=capped scheduler=docker started=1d wall_ms=1h cpus=2 cpu_quota=2 cpu_time_ms=1h scope=job
    assert_equal "$(job_column scheduler --name align)" snakemake
    assert_equal "$(cells report --by name --columns name,core_hours,unused_core_hours | paste -sd' ')" \
        "align,, boxed,, capped,2,1"
}

# sqlite_steps COMMAND...: how many steps SQLite's virtual machine takes for it.
sqlite_steps() {
    STEP_COUNT_FILE=$PWD/steps LD_PRELOAD=$BUILD/tests/programs/libcount-steps.so \
        ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 "$@" >/dev/null
    cat steps
}

# runs_with_steps COUNT WORDS: that many runs of one id, an hour apart, each with a step. In WORDS, #
# is the run's number.
runs_with_steps() {
    awk -v count="$1" -v words="$2" 'BEGIN {
        for (run = 1; run <= count; run++) {
            own = words; gsub("#", run, own)
            line = own " wall_ms=60s cpu_time_ms=1s started=" 2 * run "h source_id=" run
            print line " name=model"
            print line "s name=tool step=s" run
        }
    }' | fill-store "spool$1/"
}

@test "the work of a load and a report grows in line with the runs of one id" {
    local task='job_id=1/model workflow_task=1/model scheduler=cylc' words count work
    for words in "$task workflow=w" "$task workflow=w/run#" 'job_id=7 scheduler=pbs'; do
        work=()
        for count in 200 1000; do
            rm -rf "spool$count" "$DATABASE"
            runs_with_steps "$count" "$words"
            work+=("$(sqlite_steps jobmon load --quiet "spool$count")" "$(sqlite_steps jobmon report --by name)")
        done
        assert_equal "$(cells report --by name --columns name,runs)" model,1000
        assert_between "${work[2]}" "${work[0]}" "work[0] * 7"
        assert_between "${work[3]}" "${work[1]}" "work[1] * 7"
    done
}
