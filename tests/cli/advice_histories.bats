# suggest, on histories that went through `load`.

load helpers

HEADER='JobID|JobName|User|State|Start|Elapsed|AllocCPUS|NNodes|ReqMem|MaxRSS|TotalCPU|Comment'

# job ID NAME USER MINUTE ELAPSED RSS [STATE [COMMENT]]: sacct's lines. MINUTE counts from a fixed day.
job() {
    local start=$((1750000000 + $4 * 60))
    echo "$1|$2|$3|${7:-COMPLETED}|$start|$5|1|1|${REQUEST:-800G}||$5|${8:-}"
    echo "$1.batch|batch||${7:-COMPLETED}|$start|$5|1|1||$6|$5|"
}

# array ID FIRST LAST RSS: tasks of `scan` that start a minute apart, on a day of their own.
array() {
    awk -v id="$1" -v first="$2" -v last="$3" -v rss="$4" 'BEGIN {
        for (task = first; task <= last; task++) {
            rest = sprintf("COMPLETED|%d|01:00:00|1|1", 1750000000 + id * 86400 + task * 60)
            print id "_" task "|scan|ann|" rest "|64G||01:00:00|"
            print id "_" task ".batch|batch||" rest "||" rss "|01:00:00|"
        } }'
}

load_sacct() {
    { echo "$HEADER" && cat; } | jobmon load --from sacct -
}

# advice FILTER [OPTION...]: apply jq's FILTER to the rows.
advice() {
    jobmon suggest "${@:2}" --format json | jq -r "$1"
}

table() {
    jobmon suggest "$@" | tr '\n' ' '
}

@test "an array whose last tasks are small has not fallen, and cannot test itself" {
    { array 1 1 200 6G && array 1 201 212 500M; } | load_sacct
    assert_between "$(advice '.[0].memory_bytes')" 6*GiB+1 7*GiB
    assert_equal "$(advice '.[0].fitted')" null
    refute_contains "$(table)" 'fell for good'
    assert_contains "$(table)" 'all submitted together'
}

@test "the first tasks of a long array count" {
    { array 1 1 10 40G && array 1 11 600 4G; } | load_sacct
    assert_between "$(advice '.[0].memory_bytes')" 40*GiB+1 46*GiB
    assert_between "$(advice '.[0].first_memory_bytes' --retries)" 4*GiB+1 4500*MiB
    assert_equal "$(advice '.[0].first_memory_bytes')" null
}

@test "the back-test holds out a whole array, also while another is running" {
    {
        array 1 1 20 1G
        array 2 1 30 5G
        array 2 31 40 1G
        array 1 1470 1479 1G
    } | load_sacct
    assert_equal "$(advice '.[0].fitted')" 0.25
}

@test "jobs that were submitted in one minute are one submission" {
    {
        echo "$HEADER|Submit"
        for id in {1..40}; do
            job "$id" loop ann "$id" 01:00:00 $((id <= 28 ? 6000 : 500))M
        done | sed 's/$/|1750000000/'
    } | jobmon load --from sacct -
    assert_between "$(advice '.[0].memory_bytes')" 6000*MiB+1 7*GiB
}

@test "small jobs beside larger ones, or in a burst between them, are no fall" {
    for id in {1..40}; do
        job "$id" loop ann "$id" 01:00:00 $((id <= 28 ? 6000 : 500))M
        job "10$id" series ann $((id * 60)) 01:00:00 $((id <= 28 ? 6000 : 500))M
        job "20$id" trials ann $((id <= 28 ? id * 1440 : 29 * 1440 + id)) 00:00:50 \
            $((id <= 28 ? 6000 : 500))M
    done | load_sacct
    assert_between "$(advice '.[0].memory_bytes' --name trials)" 6000*MiB+1 7*GiB
    assert_between "$(advice '.[0].memory_bytes' --name loop)" 6000*MiB+1 7*GiB
    assert_between "$(advice '.[0].memory_bytes' --name series)" 500*MiB+1 GiB
}

@test "a short run's MaxRSS, if it is the shell's, gives no advice on memory" {
    for id in {1..12}; do
        job "$id" quick ann "$id" 00:00:20 1200K
        job "10$id" polled ann "$id" 00:00:20 2G
        job "20$id" small ann "$id" 00:10:00 1200K
    done | load_sacct
    assert_equal "$(advice '.[0] | "\(.memory_bytes) \(.wall_ms > 20000)"' --name quick)" 'null true'
    refute_contains "$(jobmon suggest --name quick --for slurm)" --mem
    assert_contains "$(table --name quick)" "only the shell's memory"
    assert_between "$(advice '.[0].memory_bytes' --name polled)" 2*GiB 3*GiB
    assert_between "$(advice '.[0].memory_bytes' --name small)" 2*MiB 20*MiB
}

@test "an engine's Slurm jobs get advice for their process or rule, as one sample" {
    local uuid=5f0c2a9e-1b7d-4c3e-9a55-0d6f8e2b7c41
    for id in {1..40}; do
        job "$id" "nf-TRIM_(s$id)" ann "$id" 01:00:00 $((id <= 28 ? 6000 : 500))M
        job "10$id" "$uuid" ann "$id" 01:00:00 $((id <= 28 ? 3000 : 500))M COMPLETED \
            "rule_align_wildcards_A$id"
    done | load_sacct
    assert_equal "$(advice '.[] | "\(.name) \(.runs) \(.fitted)"')" $'TRIM 40 null\nalign 40 null'
    assert_between "$(advice '.[0].memory_bytes')" 6000*MiB+1 7*GiB
    assert_between "$(advice '.[1].memory_bytes')" 3000*MiB+1 4*GiB
    assert_equal "$(advice length --by name)" 41
}

@test "two users' scripts of one name get advice each" {
    for id in {1..10}; do
        job "$id" run.sh bob "$id" 01:00:00 700G
        job "10$id" run.sh ann "$id" 01:00:00 2G
    done | load_sacct
    assert_equal "$(advice '.[] | "\(.name) \(.user) \(.memory_bytes / 1073741824 | floor)"')" \
        $'run.sh ann 2\nrun.sh bob 770'
    assert_matches "$(table)" 'USER.*run\.sh +ann .*run\.sh +bob '
    assert_equal "$(advice '.[].name' --by user,state)" $'ann / succeeded\nbob / succeeded'
}

@test "the table puts kills and savings first, and folds names with one run" {
    {
        for id in {1..3}; do
            REQUEST=2G job "$id" a-fine ann "$id" 01:00:00 1500M
            REQUEST=100G job "1$id" b-wasteful ann "$id" 01:00:00 1G
            REQUEST=10G job "2$id" c-roomy ann "$id" 01:00:00 1G
            REQUEST=1G job "3$id" d-killed ann "$id" 01:00:00 1G OUT_OF_MEMORY
        done
        REQUEST=2G job 41 e-once ann 1 01:00:00 1G
    } | load_sacct
    assert_equal "$(jobmon suggest | awk '/^[a-e]-[a-z]* / { print $1 }' | xargs)" \
        'b-wasteful d-killed c-roomy a-fine'
    assert_equal "$(table | grep -o 'Each of 3 rows: Memory is from\|Memory is from')" \
        'Each of 3 rows: Memory is from'
    assert_contains "$(table)" 'Not shown: 1 name with one run'
    assert_contains "$(table --name e-once)" 'e-once '
    assert_equal "$(advice '[.[] | .name[:1] + (.kills | tostring)] | join(" ")')" 'a0 b0 c0 d3 e0'
}

# task ID SECONDS CPU_PERCENT MIB: a row of a trace in raw units, which copies outputs for 50 minutes.
task() {
    local start=$((1750000000000 + $1 * 60000))
    printf '%s\t' "$1" "ab/$1" "ALIGN (s$1)" COMPLETED "$start" "$((start + ($2 + 3000) * 1000))" \
        "$(($2 * 1000))" "$3"
    echo $(($4 * MiB))
}

@test "a trace: peaks that missed the program do not lower the first try, and staging takes time" {
    {
        printf 'task_id\thash\tname\tstatus\tstart\tcomplete\trealtime\t%%cpu\tpeak_rss\n'
        for id in {1..40}; do
            task "$id" 1000 2300 $((id <= 10 ? 30000 + id : 3))
        done
    } >trace.txt
    jobmon load --from nextflow trace.txt
    assert_between "$(advice '.[0].first_memory_bytes' --retries)" 30010*MiB 31500*MiB
    assert_between "$(advice '.[0].wall_ms')" 4000000 5000000
    assert_equal "$(advice '.[0] | "\(.name) \(.memory_source) \(.fitted)"')" 'ALIGN nextflow null'
    assert_contains "$(table)" 'Nextflow adds up'
}

# load_trace: reads lines of ID PROCESS TAG MINUTE MIB, for tasks that used one CPU of 8 for an hour.
load_trace() {
    awk -v OFS='\t' 'BEGIN { print "native_id\tname\tstatus\tstart\trealtime\t%cpu\tpeak_rss\tcpus" }
        { print $1, $2 " (" $3 ")", "COMPLETED", 1750000000 + $4 * 60 "000", 3600000, 100, $5 " MB", 8 }' |
        jobmon load --from nextflow -
}

@test "sacct's lower figure for a task does not replace the trace's" {
    for id in {1..12}; do echo "$id ALIGN s$id $id 3000"; done | load_trace
    for id in {1..12}; do job "$id" "nf-ALIGN_(s$id)" ann "$id" 01:00:00 300M; done | load_sacct
    assert_equal "$(advice '.[] | "\(.runs) \(.memory_source)"')" '12 nextflow'
    assert_between "$(advice '.[0].memory_bytes')" 3000*MiB+1 4*GiB
}

@test "a process's Slurm jobs count beside a trace of smaller tasks, whatever its colons" {
    for id in {1..12}; do job "$id" "nf-RNA_ALIGN_(s$id)" ann "$id" 01:00:00 30G; done | load_sacct
    job 50 RNA_ALIGN ann 1 01:00:00 1G | load_sacct
    for id in {101..112}; do echo "$id RNA:ALIGN t$id $((id + 9000)) 1000"; done | load_trace
    assert_equal "$(advice '.[] | "\(.name) \(.runs)"')" $'RNA:ALIGN 24\nRNA_ALIGN 1'
    assert_between "$(advice '.[0].memory_bytes')" 30*GiB+1 35*GiB
}

@test "a trace's CPUs are a request, and savings that are unknown are not 0" {
    for id in {1..12}; do echo "$id ALIGN s$id $id 3000"; done | load_trace
    assert_equal "$(advice '.[0] | "\(.asked_cpus) \(.saved_core_hours)"')" '8 84'
    assert_contains "$(table)" 'would have saved 84.0 core-hours.'
}

@test "a need that rises with the size, and has no formula, gets no advice beyond the sizes seen" {
    printf '%s\n' '1 BENT 20 1 40' '2 BENT 80 2 640' '3 BENT 160 3 2560' \
        '4 TWO 20 4 200' '5 TWO 160 5 1600' | load_trace
    set -- --scale-with tag:tag --at
    assert_equal "$(advice '[.[].memory_bytes] | @json' "$@" 640 --retries)" '[null,null]'
    assert_contains "$(table "$@" 640)" 'Its memory rises with tag'
    assert_between "$(advice '.[0].wall_ms' "$@" 640)" 3600000 2*3600000
    assert_between "$(advice '.[0].memory_bytes' "$@" 160)" 2560*MiB+1 4*GiB
}

@test "tools/score-advice holds advice from half of a trace against the rest" {
    {
        printf 'task_id\thash\tname\tstatus\tstart\tcomplete\trealtime\t%%cpu\tpeak_rss\n'
        for id in {1..60}; do
            task "$id" 1000 100 $((1000 + id % 10))
        done
    } >trace.txt
    run -0 "$ROOT/tools/score-advice" --halves 2 --jobmon "$BUILD/jobmon" trace.txt
    assert_matches "$output" '60 tasks.*suggest +used +8[5-9]\..*killed +0\.0%.*retries +used +9[5-9]\.'
}

# folders: job folders from fill-store's lines, which are then loaded.
folders() {
    mkdir -p "$SPOOL"
    sed 's/^/scope=job memory_source=cgroup-v2 cpu_source=cgroup-v2 host=n1 /' | fill-store "$SPOOL/"
    jobmon load
}

@test "quick runs without a status may be crashes, and lower nothing" {
    for day in {10..29}; do
        echo "name=cut job_id=a$day exit_status=0 started=2025-03-$day wall_ms=1h max_rss_bytes=8G" \
            state=succeeded
        echo "name=cut job_id=b$day state=ended started=2025-04-$day wall_ms=55m max_rss_bytes=1G"
        for name in crashing leaner; do
            echo "name=$name job_id=$name$day state=ended started=2025-03-$day wall_ms=1h" \
                "cpu_time_ms=4h max_rss_bytes=8G"
        done
        echo "name=crashing job_id=c$day state=ended started=2025-04-$day wall_ms=20m" \
            "cpu_time_ms=1m max_rss_bytes=1G"
        echo "name=leaner job_id=l$day state=ended started=2025-04-$day wall_ms=1h" \
            "cpu_time_ms=4h max_rss_bytes=1G"
    done | folders
    assert_equal "$(job_column state --name crashing | sort -u)" ended
    assert_between "$(advice '.[0].memory_bytes' --name cut)" 8*GiB 10*GiB
    assert_between "$(advice '.[0].memory_bytes' --name crashing)" 8*GiB 10*GiB
    assert_between "$(advice '.[0].first_memory_bytes' --name crashing --retries)" 8*GiB 10*GiB
    assert_between "$(advice '.[0].wall_ms' --name crashing)" 3600000 4500000
    assert_contains "$(table --name crashing)" '20 runs without an exit status'
    assert_between "$(advice '.[0].memory_bytes' --name leaner)" 1*GiB 2*GiB
}

@test "Cylc's time is that of the whole job, and not of its script alone" {
    local run=$HOME/cylc-run/demo/run1
    mkdir -p "$run/log/job"
    sqlite3 "$run/log/db" <"$ROOT/tests/data/cylc-log-db.sql"
    sqlite3 "$run/log/db" "UPDATE task_jobs SET time_run_exit = '2026-12-25T06:10:31Z'
                           WHERE name = 'prep'; DELETE FROM task_events"
    echo name=prep scheduler=cylc workflow=demo/run1 cycle=20260101T0600Z attempt=1 \
        {job_id,workflow_task}=20260101T0600Z/prep "user=$(id -un)" state=succeeded exit_status=0 \
        started=2026-12-25T06:10:10Z wall_ms=3s cpu_time_ms=3s max_rss_bytes=1G | folders
    assert_between "$(advice '.[0].wall_ms' --name prep)" 56000 120000
    jobmon load --from cylc "$run"
    assert_equal "$(job_column wall_ms --name prep)" 3000
    assert_between "$(advice '.[0].wall_ms' --name prep)" 40000 60000
}

@test "from real runs of 20 to 160 MiB, the advice for 640 fits the real job" {
    for size in 20 40 80 160; do
        jobmon run --name sized --tag "mb=$size" -- workload hold "${size}M" sleep 100ms
        jobmon run --name flat --tag "mb=$size" -- workload hold 50M sleep 100ms
    done
    jobmon run --name large -- workload hold 640M sleep 100ms
    local need
    need=$(job_column max_rss_bytes --name large)
    set -- --scale-with tag:mb --at 640
    assert_between "$(advice '.[0].memory_bytes' --name sized "$@")" "$need" "$need*3/2"
    assert_contains "$(table --name sized "$@")" 'it is 4 times the largest'
    assert_equal "$(advice '.[0].memory_bytes' --name flat "$@")" \
        "$(advice '.[0].memory_bytes' --name flat)"
    assert_contains "$(table --name flat "$@")" 'does not explain its memory'
    assert_contains "$(table --name large "$@")" 'No finished run has a number in the tag mb'
}

@test "time follows the size too, and a crash without a status does not bend the formula" {
    for size in 20 40 80 160; do
        echo "name=sort job_id=$size tag:gb=${size}G state=ended started=2025-03-01" \
            "wall_ms=$((size * size))s max_rss_bytes=$((size * 10))M"
        echo "name=sort job_id=1$size tag:gb=${size}G state=ended started=2025-03-02" \
            "wall_ms=2s max_rss_bytes=5M"
    done | folders
    set -- --scale-with tag:gb --at 640G
    assert_between "$(advice '.[0].wall_ms' "$@")" 640*640*1000 640*640*1500
    assert_between "$(advice '.[0].memory_bytes' "$@")" 6400*MiB 9600*MiB
    assert_contains "$(table "$@")" 'to the power of 2'
}

@test "suggest refuses keys and sizes that make no sense" {
    local words
    for words in '--by colour' '--by name,' '--at 5' '--scale-with name' \
        '--scale-with tag:a --at much' '--scale-with tag:a --at -1'; do
        # shellcheck disable=SC2086 # several words
        run jobmon suggest $words
        assert_status 2
    done
}
