# Which records become one row, and what that row says.

load helpers
load store

T=started=2026-01-01T00:00:00Z
JOB="job_id=7 scheduler=slurm user=ann scope=job $T wall_ms=100s"
SACCT="from=import $JOB memory_source=sacct cpu_source=sacct"

# merged COLUMNS EXPECTED LINE...: the lines, a load each, give these rows; and so they do in
# reverse, and then all over again.
merged() {
    local columns=$1 expected=$2 lines=() i forwards
    for ((i = 3; i <= $#; i++)); do
        lines+=("source_id=s$i ${!i}")
    done
    rm -f "$DATABASE"
    for ((i = 0; i < ${#lines[@]}; i++)); do
        fill-store "$DATABASE" <<<"${lines[i]}"
    done
    assert_equal "$(rows "$columns" | paste -sd' ')" "$expected"
    forwards=$(all_rows)
    rm "$DATABASE"
    printf '%s\n' "${lines[@]}" | tac | fill-store "$DATABASE"
    printf '%s\n' "${lines[@]}" | fill-store "$DATABASE"
    assert_equal "$(all_rows)" "$forwards" "the rows in the other order"
}

@test "two monitors in one job count once, and the better view wins" {
    merged cpu_time_ms,max_rss_bytes,cpus,nodes_seen,scope "900|50|4.0|1|job" \
        "$JOB host=a cgroup=/j cpus=4 nodes_seen=1 cpu_time_ms=900 max_rss_bytes=40" \
        "$JOB host=a cgroup=pid:9 cpus=4 nodes_seen=1 cpu_time_ms=800 max_rss_bytes=50" \
        "$JOB host=a cgroup=/ scope=shared cpu_time_ms=99999 max_rss_bytes=99999"
}

@test "nodes add their CPU time and CPUs, and the highest memory counts" {
    local node="$JOB nodes=3 nodes_seen=1 cpus=2"
    merged host,nodes,nodes_seen,cpus,cpu_time_ms,cpu_efficiency,max_rss_bytes,stalled_ms,state \
        "n2|3|2|4.0|200000|0.5|70|0|timeout" \
        "$node host=n10 cpu_time_ms=150s max_rss_bytes=70 stalled_ms=0 state=lost" \
        "$node host=n2 cpu_time_ms=50s max_rss_bytes=30 stalled_ms=60s state=ended" \
        "$SACCT nodes=3 cpus=6 state=timeout"
}

@test "an exit status ends a job of several nodes, and an OOM kill on any node explains it" {
    merged state,exit_status "succeeded|0" "$JOB host=a state=succeeded exit_status=0" \
        "$JOB host=b state=running"
    merged state,exit_status,oom_kills "oom|1|2" "$JOB host=a state=failed exit_status=1 oom_kills=0" \
        "$JOB host=b state=oom oom_kills=2"
    merged state running "$JOB host=a state=ended" "$JOB host=b state=running"
    merged state ended "$JOB host=a state=ended end_reason=signal" "$JOB host=b state=ended end_reason=stop"
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT end_reason FROM job_rows')" stop
}

@test "steps, generated ids, other clusters and other cgroups of a made-up id stay apart" {
    merged "count(*)" 3 "$JOB" "$JOB step=a" "$JOB step=b"
    merged "count(*)" 2 "$JOB id_is_generated=1" "$JOB id_is_generated=1"
    merged "count(*)" 3 "$JOB cluster=a" "$JOB cluster=b" "$SACCT cluster=c"
    merged "count(*)" 2 "job_id=x $T cgroup=pid:1" "job_id=x $T cgroup=pid:2" "job_id=x $T cgroup=pid:2"
}

@test "a requeued job is two rows, and the second inherits nothing" {
    local again=started=2026-01-01T00:01:45Z
    merged attempt,max_rss_bytes,state,cpu_time_ms "1|8192|cancelled|5 2|4096|succeeded|" \
        "$JOB max_rss_bytes=8192 cpu_time_ms=5 state=ended" \
        "$JOB attempt=2 $again max_rss_bytes=4096 state=ended" \
        "$SACCT state=cancelled" "$SACCT $again state=succeeded"
    # PBS does not count reruns.
    merged max_rss_bytes "4096 8192" "$JOB scheduler=pbs max_rss_bytes=8192" \
        "$JOB scheduler=pbs $again max_rss_bytes=4096"
}

@test "an id that is reused six years later is another job" {
    local later=started=2032-01-01T00:00:00Z
    merged started,state,max_rss_bytes "2026-01-01T00:00:00Z|failed|1 2032-01-01T00:00:00Z|timeout|2" \
        "$JOB max_rss_bytes=1" "$JOB $later max_rss_bytes=2" \
        "$SACCT state=failed" "$SACCT $later state=timeout"
}

@test "an import gives the state and what is missing; the monitor keeps its measurements" {
    merged state,exit_status,cluster,name,max_rss_bytes,memory_source,cpu_time_ms,cpu_source,time_limit_ms \
        "cancelled|143|main|mine|10|cgroup-v2|77|sacct|3600000" \
        "$JOB name=mine state=ended max_rss_bytes=10 memory_source=cgroup-v2 tag:k=v" \
        "$SACCT cluster=main name=job.sh state=cancelled exit_status=143 max_rss_bytes=99 cpu_time_ms=77 time_limit_ms=1h"
    merged state,exit_status "cancelled|" "$JOB state=succeeded exit_status=0" "$SACCT state=cancelled"
    merged state oom "$JOB state=oom oom_kills=1" "$SACCT state=failed"
    merged state succeeded "$JOB state=succeeded" "$SACCT state=running"
}

@test "a monitor that missed most of its job is partial" {
    merged state,scope,wall_ms "succeeded|partial|18000000" "$JOB state=lost" \
        "$SACCT wall_ms=5h state=succeeded"
    merged state,scope "succeeded|partial" "$JOB state=ended max_rss_bytes=5 memory_source=proc" \
        "$SACCT wall_ms=5h state=succeeded"
}

@test "an array task is found by either of its ids" {
    merged job_id,max_rss_bytes,state "120_3|5|failed" "$JOB job_id=125 max_rss_bytes=5" \
        "$SACCT job_id=120_3 raw_job_id=125 state=failed"
    merged job_id,state "120_3|failed" "$JOB job_id=120_3 raw_job_id=125" "$SACCT job_id=125 state=failed"
    merged job_id "120_3" "$SACCT job_id=120_3 raw_job_id=125" "$SACCT job_id=125"
}

@test "a later export updates a running job, and an earlier one takes nothing back" {
    merged state,wall_ms,max_rss_bytes,user,time_limit_ms "failed|100000||ann|60000" \
        "$SACCT state=running wall_ms=10s max_rss_bytes=5 time_limit_ms=1m" "$SACCT state=failed"
}

@test "an export without start times joins a job only where there is no doubt" {
    local timeless="from=import job_id=7 state=failed"
    merged state,max_rss_bytes "failed|1" "$JOB max_rss_bytes=1" "$timeless"
    merged "count(*)" 3 "$JOB" "$JOB started=2032-01-01" "$timeless"
}

@test "Cylc joins by workflow, task and submit number, under a batch system or not" {
    local task="workflow=w workflow_task=1/a $T wall_ms=9s"
    local alone="$task job_id=1/a scheduler=cylc"
    merged workflow,attempt,state,max_rss_bytes "v|1|ended|3 w|1|failed|1 w|2|succeeded|2" \
        "$alone max_rss_bytes=1" "$alone attempt=2 max_rss_bytes=2" \
        "$alone workflow=v max_rss_bytes=3 state=ended" \
        "from=import $alone state=failed" "from=import $alone attempt=2 state=succeeded"
    merged job_id,state,max_rss_bytes "7|timeout|1" "$JOB $task wall_ms=100s max_rss_bytes=1" \
        "from=import $alone state=failed max_rss_bytes=9" "$SACCT state=timeout"
    merged name,attempt,workflow,state "a|2|w|timeout" "$SACCT name=a.1.w state=timeout" \
        "from=import $JOB $task name=a attempt=2 state=failed"
}

@test "another user's folder neither joins nor alters a job" {
    merged user,max_rss_bytes,state "ann|1|failed eve|999|ended" \
        "from=foreign $JOB source_id=same max_rss_bytes=1" "$SACCT state=failed" \
        "from=foreign $JOB source_id=same user=eve max_rss_bytes=999 state=ended"
    merged user,state "ann|failed eve|ended" "$SACCT state=failed" "from=foreign $JOB user=eve state=ended"
}

@test "a real export and a real folder are one row, in either order" {
    folder "job_id=125 scheduler=slurm $T wall_ms=9s max_rss_bytes=4096 memory_source=cgroup-v2"
    printf '%s\n' 'JobID|JobIDRaw|User|State|Start|Elapsed|MaxRSS' \
        '120_3|125|ann|TIMEOUT|2026-01-01T00:00:00|00:00:10|' \
        '120_3.batch|125.batch||CANCELLED|2026-01-01T00:00:00|00:00:10|1G' >sacct.txt
    jobmon load
    jobmon load --from sacct sacct.txt
    assert_equal "$(rows job_id,state,max_rss_bytes,memory_source)" "120_3|timeout|4096|cgroup-v2"
    local first
    first=$(all_rows)
    rm "$DATABASE"
    jobmon load --from sacct - <sacct.txt
    jobmon load
    assert_equal "$(all_rows)" "$first"
    cp "$DATABASE" before
    jobmon load --from sacct sacct.txt
    cmp "$DATABASE" before
}
