# jobmon digest, on histories that went through `load`.
load helpers

# load_jobs 'USER|NAME|STATE|EXIT|DAY|ELAPSED|CPUS|CPU TIME|REQUEST|PEAK'...
load_jobs() {
    local job user name state exit day elapsed cpus cpu_time request peak
    {
        echo 'JobID|User|JobName|State|ExitCode|Start|Elapsed|AllocCPUS|TotalCPU|ReqMem|MaxRSS|NNodes|NTasks'
        for job; do
            IFS='|' read -r user name state exit day elapsed cpus cpu_time request peak <<<"$job"
            job="$state|$exit|2026-11-${day}T00:00:00|$elapsed|$cpus|$cpu_time"
            echo "$((++LAST_ID))|$user|$name|$job|$request||1|"
            echo "$LAST_ID.batch||batch|$job||$peak|1|1"
        done
    } | jobmon load --quiet --from sacct -
}

text_of() {
    jobmon digest --format json "${@:2}" | jq -r --arg user "$1" '.[] | select(.user == $user).text'
}

one_line() {
    tr -s '\n ' ' '
}

@test "each user is told of their own failures and waste, and a frugal one of nothing" {
    load_jobs 'u1|model|OUT_OF_MEMORY|0:125|01|01:00:00|1|00:59:00|4G|4000M' \
        'u1|model|OUT_OF_MEMORY|0:125|02|01:00:00|1|00:59:00|4G|4000M' \
        'u1|model|COMPLETED|0:0|03|01:00:00|1|00:59:00|4G|3G' \
        'u2|model|COMPLETED|0:0|01|10:00:00|16|10:00:00|64G|2G' \
        'u2|model|COMPLETED|0:0|02|10:00:00|16|10:00:00|64G|2G' \
        'u2|plot|FAILED|3:0|03|00:30:00|1|00:29:00|1G|900M' \
        'u3|model|COMPLETED|0:0|01|10:00:00|1|09:50:00|4G|3G' \
        'u3|typo|FAILED|127:0|02|00:00:01|1|00:00:01|4G|1M'
    assert_equal "$(jobmon digest --format json | jq -r '.[].user' | xargs)" 'u1 u2'
    assert_equal "$(jobmon digest --user u3 2>&1)" ''
    assert_equal "$(jobmon digest --user u1)" "$(text_of u1)"
    assert_contains "$(text_of u1 | one_line)" '2 of 3 runs failed (2 out of memory). The latest was job 2.'
    refute_contains "$(text_of u1)" unused
    assert_contains "$(text_of u2)" '2 runs left 300 of 320 core-hours unused'
    assert_contains "$(text_of u2)" '2 runs left 1240 of 1280 GiB-hours of memory unused'
    assert_contains "$(text_of u2 | one_line)" 'Its one run failed: job 6. It exited with status 3.'
    local user
    for user in u1 u2; do
        assert_equal "$(text_of $user | grep '^#SBATCH')" \
            "$(jobmon suggest --user $user --name model --for slurm | grep '^#SBATCH')"
    done
}

@test "the filters choose what is told, but the advice still fits an earlier, larger run" {
    load_jobs 'u1|model|COMPLETED|0:0|01|10:00:00|1|09:50:00|64G|40G' \
        'u1|model|COMPLETED|0:0|20|10:00:00|1|09:50:00|64G|2G'
    assert_contains "$(text_of u1 --since 2026-11-15)" '1 run left 620 of 640 GiB-hours'
    assert_between "$(text_of u1 --since 2026-11-15 | sed -n 's/^#SBATCH --mem=\([0-9]*\)G$/\1/p')" 41 200
    assert_contains "$(text_of u1 --during 2026-11-20T05:00..)" '1 run left 310 of 320 GiB-hours'
    assert_equal "$(jobmon digest --until 2026-11-15)" ''
}

@test "with --during, a long job is told of in the week in which it ends" {
    load_jobs 'u1|model|TIMEOUT|0:0|01|9-00:00:00|1|9-00:00:00|8G|7G'
    assert_contains "$(text_of u1 --during 2026-11-08.. | one_line)" 'ran out of time'
    assert_equal "$(text_of u1 --during 2026-11-15..)" ''
}

@test "GPUs that waited for the CPUs count as waste" {
    fill-store "$SPOOL/" <<<"job_id=1 user=u1 name=train scheduler=slurm scope=job exit_status=0 \
        started=2026-01-01 wall_ms=5h cpus=1 cpu_time_ms=5h cpu_source=cgroup-v2 gpus=4 gpu_busy_ms=2h"
    jobmon load
    assert_equal "$(jobmon report --by finding --columns finding --format csv | tail -n +2)" gpu-starved
    assert_matches "$(text_of u1 | one_line)" '1 run left 18 of 20 GPU-hours unused.* Try 2 CPUs'
    refute_contains "$(text_of u1)" cpus-per-task=1
}

@test "a finding that the site has turned off is not told" {
    load_jobs 'u1|model|COMPLETED|0:0|20|10:00:00|1|09:50:00|64G|2G'
    echo 'finding idle-memory { enabled = false }' >quiet.conf
    assert_contains "$(jobmon digest)" unused
    assert_equal "$(jobmon digest --config quiet.conf)" ''
}

@test "a text has the five gravest families, and their names stay text" {
    local hours jobs=()
    for hours in 11 12 13 14 15 16 17; do
        jobs+=("u1|m$hours"$'\e[2J'"|COMPLETED|0:0|01|$hours:00:00|8|$hours:00:00|1G|900M")
    done
    load_jobs "${jobs[@]}"
    assert_equal "$(jobmon digest | grep -o '^m[0-9]*' | xargs)" 'm17 m16 m15 m14 m13'
    assert_contains "$(jobmon digest)" 'leaves out 2 more'
    refute_contains "$(jobmon digest)" $'\e'
}

@test "without a database there is no text" {
    assert_equal "$(jobmon digest --format json 2>/dev/null | jq length)" 0
}
