# Programs, phases and steps in show and in report --parts.

load helpers
load store

JOB="name=pipe scheduler=slurm scope=job started=2026-01-01 wall_ms=100s series=10"

# job FOLDER WORD... <PARTS: a line a part, as KIND NAME FIGURE=VALUE... A value's commas are spaces.
job() {
    folder "$JOB source_id=$*"
    {
        echo 'jobmon-parts 1'
        sed -E 's/^(\S+) (\S+)/kind=\1 name=\2/' | tr ' =,' '\n  '
        echo end
    } >"$SPOOL/$1/jobmon.parts"
}

# points KIB CPU_MS FIRST LAST: a program's use in those of the job's ten spans.
points() {
    local span
    printf 'at=0,0,0'
    for span in {1..10}; do
        printf ' at=10000,%s' "$( ((span >= $3 && span <= $4)) && echo "$1,$2" || echo 0,0)"
    done
}

pipeline() {
    job a job_id=7 host=n1 max_rss_bytes=1G cpu_time_ms=200s <<EOF
program bash processes=2 max_rss_bytes=$((3 * MiB)) cpu_time_ms=1600
program sort processes=1 max_rss_bytes=$((600 * MiB)) cpu_time_ms=100000 $(points 614400 20000 1 5)
program sleep processes=1 max_rss_bytes=$MiB cpu_time_ms=400
program xz processes=4 max_rss_bytes=$((700 * MiB)) rss_at_peak_bytes=$((700 * MiB)) cpu_time_ms=79000 oom_kills=1 $(points 716800 15800 6 10)
phase pack started_offset_ms=50000 wall_ms=50000 cpu_time_ms=100000 max_rss_bytes=$GiB
phase read started_offset_ms=0 wall_ms=40000 cpu_time_ms=20000 span=0,20000 span=30000,50000
step batch started_offset_ms=0 wall_ms=100000
step 10 started_offset_ms=30000 wall_ms=50000
step 9 started_offset_ms=10000 wall_ms=30000
EOF
}

# table TITLE [ARGUMENT...]: its lines, with one space between cells.
table() {
    jobmon show "${2:-7}" "${@:3}" | sed -n "/^$1\$/,/^\$/p" | sed '1d;/^$/d' | tr -s ' '
}

@test "programs come largest first, with the trivial ones in one line and a kill marked" {
    pipeline
    assert_equal "$(table Programs | head -n 5)" "NAME PROCESSES MEMORY AT JOB PEAK CPU TIME CPU SHARE OOM KILLS
xz 4 700 MiB 700 MiB 1m19s 40% 1
sort 1 600 MiB - 1m40s 50%
(2 more) - - - 2.0s 1%
(other) - 324 MiB 324 MiB 19s 10%"
    assert_contains "$(table Programs)" "(2 more): bash, sleep."
}

@test "phases and steps come in time order, and are marked under both charts" {
    pipeline
    assert_equal "$(table Phases)" "NAME FROM WALL MEMORY CPU TIME MEAN CPUS
read 0s 40s - 20s 0.5
pack 50s 50s 1.0 GiB 1m40s 2"
    assert_equal "$(table Steps | cut -d' ' -f1 | paste -sd' ')" "NAME batch 9 10"
    local spans="
   phase  [read]   [read][pack---------]
    step     [9------]
                   [10-----------]"
    run -0 env LC_ALL=C COLUMNS=40 jobmon show 7
    assert_contains "$output" " largest  [sort---------][xz-----------]$spans"
    assert_contains "$output" " busiest  [sort---------][xz-----------]$spans"
    assert_equal "$(jobmon show 7 --format json |
        jq -c '.parts[] | select(.name == "read" or .name == "9").spans | map(.from_offset_ms, .to_offset_ms)')" \
        "[0,20000,30000,50000]
[10000,40000]"
    assert_equal "$(jobmon show 7 --format json | jq -c '.parts[] | select(.name == "xz").series[-1] |
        [.offset_ms, .rss_bytes, .cpu_time_ms, .cpu_rate]')" "[100000,$((700 * MiB)),79000,1.58]"
}

@test "the name of a brief phase runs on into the free space after it" {
    job a job_id=7 max_rss_bytes=1G <<EOF
phase prepare started_offset_ms=0 wall_ms=10000
phase assemble started_offset_ms=40000 wall_ms=10000
phase polish started_offset_ms=60000 wall_ms=40000
EOF
    assert_contains "$(LC_ALL=C COLUMNS=40 jobmon show 7)" "   phase  [prepare    [asse~[polish----]"
}

@test "a program with no room for its name is not marked, and a trivial (other) is not listed" {
    job a job_id=7 max_rss_bytes=1G cpu_time_ms=200s <<EOF
program sort max_rss_bytes=$GiB cpu_time_ms=80000 $(points 1048576 20000 1 4)
program gzip max_rss_bytes=$GiB cpu_time_ms=20000 $(points 1048576 20000 5 5)
program xz max_rss_bytes=$GiB rss_at_peak_bytes=$GiB cpu_time_ms=99000 $(points 1048576 19800 6 10)
EOF
    run -0 env LC_ALL=C COLUMNS=40 jobmon show 7
    assert_contains "$output" " busiest  [sort------]   [xz-----------]"
    refute_contains "$output" "(other)"
}

@test "there is no table where it would repeat the job's own figures" {
    job a job_id=7 max_rss_bytes=1G cpu_time_ms=200s <<EOF
program bash max_rss_bytes=$((3 * MiB)) cpu_time_ms=10
program model processes=8 max_rss_bytes=$GiB rss_at_peak_bytes=$GiB cpu_time_ms=185000 $(points 1000 18500 1 10)
phase all started_offset_ms=0 wall_ms=100000
step batch started_offset_ms=0 wall_ms=100000 max_rss_bytes=$MiB
step 0 started_offset_ms=1000 wall_ms=99000 max_rss_bytes=$GiB
EOF
    run -0 jobmon show 7
    assert_contains "$output" $'\nProgram    model, 8 processes\n'
    refute grep -E '^(Programs|Phases|Steps| +(largest|phase|step) )' <<<"$output"
}

@test "names stay text, and nothing is wider than the screen" {
    local long width locale
    long=$(printf 'long%.0s' {1..50})
    job a job_id=7 max_rss_bytes=1G cpu_time_ms=200s <<EOF
program $long max_rss_bytes=$GiB cpu_time_ms=90000 probable_oom_kills=1 $(points 999999 18000 1 5)
program %1B[31m%FF max_rss_bytes=$GiB cpu_time_ms=90000 $(points 999999 18000 6 10)
phase %1B]0;x%07 started_offset_ms=0 wall_ms=50000
phase $(printf '%%E5%%88%%86%.0s' {1..60}) started_offset_ms=50000 wall_ms=50000
EOF
    for width in 40 80 200; do
        for locale in C C.UTF-8; do
            run -0 env LC_ALL=$locale COLUMNS=$width jobmon show 7
            assert_between "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" 30 "$width"
            assert_contains "$output" '\x1b]0;x\x07'
            assert_contains "$output" 'probably 1'
            refute_contains "$output" $'\e'
            [[ $locale != C ]] || refute env LC_ALL=C grep '[^ -~]' <<<"$output"
        done
    done
}

@test "of many steps the table keeps those that stand out, and the chart says what it leaves out" {
    local step
    for step in {1..40}; do
        echo "step $step started_offset_ms=${step}000 wall_ms=50000 cpu_time_ms=${step}00 oom_kills=$((step == 20))"
    done | job a job_id=7 max_rss_bytes=1G
    assert_equal "$(table Steps | grep -oE '^[0-9]+' | paste -sd' ')" "$(echo {1..8} 20 {33..40})"
    assert_contains "$(jobmon show 7)" "and 36 not drawn"
}

two_nodes() {
    job a job_id=7 host=n1 nodes=2 nodes_seen=1 max_rss_bytes=2G cpu_time_ms=100s <<EOF
program model processes=2 max_rss_bytes=$GiB rss_at_peak_bytes=$GiB cpu_time_ms=60000
program writer processes=1 max_rss_bytes=$GiB rss_at_peak_bytes=$GiB cpu_time_ms=40000
phase solve started_offset_ms=10000 wall_ms=50000 cpu_time_ms=50000
step 0 started_offset_ms=10000 wall_ms=50000 cpu_time_ms=50000 max_rss_bytes=$GiB
EOF
    job b job_id=7 host=n2 nodes=2 nodes_seen=1 max_rss_bytes=8G cpu_time_ms=260s <<EOF
program model processes=4 max_rss_bytes=$((8 * GiB)) rss_at_peak_bytes=$((7 * GiB)) cpu_time_ms=260000
step 0 started_offset_ms=9000 wall_ms=52000 cpu_time_ms=130000 max_rss_bytes=$((8 * GiB))
EOF
}

@test "what ran on several nodes has one line" {
    two_nodes
    assert_equal "$(table Programs | head -n 3)" "NAME WHERE PROCESSES MEMORY AT JOB PEAK CPU TIME CPU SHARE
model 2 nodes 6 8.0 GiB 7.0 GiB 5m20s 89%
writer n1 1 1.0 GiB - 40s 11%"
    assert_contains "$(table Steps)" "0 2 nodes 9.0s 52s 8.0 GiB 3m00s"
    assert_contains "$(table Phases)" "those of the node that marked it"
    assert_contains "$(table Programs 7 --node n1)" "model 2 1.0 GiB 1.0 GiB 1m00s 60%"
}

@test "an imported step says on how many nodes it ran" {
    printf '%s\n' 'JobID|Start|Elapsed|TotalCPU|NNodes|NodeList' \
        '7|2026-01-01T00:00:00|00:10:00|00:09:00|3|n[1-3]' \
        '7.batch|2026-01-01T00:00:00|00:10:00|00:01:00|1|n1' \
        '7.0|2026-01-01T00:02:00|00:04:00|00:08:00|3|n[1-3]' | jobmon load --from sacct -
    assert_equal "$(table Steps | sed -n 2,3p | cut -d' ' -f1-7)" "batch n1 0s 10m00s - 1m00s 0.1
0 3 nodes 2m00s 4m00s - 8m00s"
}

by_name() {
    jobmon report --by name --format csv --parts "$1" --columns "$2" "${@:3}" | tail -n +2 | grep -v '^(other)'
}

@test "report sums up each name over all runs, the costliest first" {
    two_nodes
    job c job_id=8 host=n1 max_rss_bytes=4G cpu_time_ms=3240s <<<"program writer max_rss_bytes=$((3 * GiB)) cpu_time_ms=3200000"
    job d job_id=9 host=n1 cpu_time_ms=9h scope=shared <<<"program model cpu_time_ms=9000000"
    jobmon load
    assert_equal "$(by_name program name,runs,shared_runs,cpu_time_ms,max_rss_bytes)" "writer,2,0,3240000,$((3 * GiB))
model,2,1,320000,$((8 * GiB))"
    assert_equal "$(by_name program name,cpu_hours,cpu_share | head -n 1)" writer,0.9,0.9
    assert_equal "$(by_name program name,cpu_time_ms,cpu_share --host n2)" model,260000,1
    assert_equal "$(by_name step name,runs,wall_ms,cpu_share,partial_runs)" 0,1,52000,0.5,0
    assert_equal "$(by_name phase name,runs,partial_runs)" solve,1,1
    assert_equal "$(jobmon report --parts program --by name | head -n 2 | tr -s ' ')" \
        "NAME RUNS CPU TIME CPU HOURS CPU SHARE MEMORY SHARED
writer 2 54m00s 0.9 90% 3.0 GiB 0"
}

@test "report names a part's host only where jobs have several" {
    two_nodes
    job c job_id=8 host=n1 <<<"step 0 wall_ms=1000"
    jobmon load
    assert_matches "$(jobmon report --parts step --job-id 7 | tr -s ' ')" \
        $'^JOB JOB NAME NAME HOST FROM WALL MEMORY CPU TIME\n7 pipe 0 n2 .*\n7 pipe 0 n1 '
    refute_contains "$(jobmon report --parts step --job-id 8)" HOST
}
