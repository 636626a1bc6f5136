# `jobmon run`: what it measures and says. run_transparency.bats has how it treats the command.
# shellcheck disable=SC2016,SC2154

load helpers

@test "run sums children, counts shared pages once, and leaves out mapped files" {
    workload write data 48M
    jobmon run --quiet --interval 20ms --dir job -- \
        workload map data hold 16M share 8M children 4 6M touch ready wait-for go &
    wait_for test -e ready
    wait_for file_at_least job/max_rss $((48 * MiB))
    touch go
    wait $!
    assert_between "$(<job/max_rss)" 48*MiB 54*MiB
}

@test "run counts an orphan's CPU time, and short-lived children's" {
    jobmon run --quiet --dir job -- bash -c \
        'workload burners 2 50ms; (workload touch pid burn 200ms &) | cat; while [[ -e /proc/$(<pid) ]]; do sleep 0.05; done'
    assert_between "$(<job/cpu_time)" 300 1500
}

@test "run sees a spike between two polls, but does not take a mapped file for one" {
    jobmon run --quiet --interval 1h --dir spike -- workload spike 64M 1ms
    assert_between "$(<spike/max_rss)" 60*MiB 70*MiB
    workload write data 64M
    jobmon run --quiet --interval 1h --dir mapped -- workload map data
    assert_between "$(<mapped/max_rss)" 0 8*MiB
}

@test "two runs side by side each report their own command" {
    jobmon run --quiet --interval 20ms --dir large -- workload hold 48M burn 400ms touch ready wait-for go &
    jobmon run --quiet --interval 20ms --dir small -- workload hold 8M wait-for go &
    wait_for test -e ready
    wait_for file_at_least large/max_rss $((48 * MiB))
    wait_for file_at_least small/max_rss $((8 * MiB))
    touch go
    wait
    assert_between "$(<large/max_rss)" 48*MiB 54*MiB
    assert_between "$(<small/max_rss)" 8*MiB 14*MiB
    assert_between "$(<small/cpu_time)" 0 300
}

@test "a shell that becomes run does not bring its own children into the figures" {
    bash -c 'workload burn 400ms
        workload hold 48M touch ready wait-for go &
        workload wait-for ready
        exec jobmon run --quiet --dir job -- true'
    assert_between "$(<job/max_rss)" 0 8*MiB
    assert_between "$(<job/cpu_time)" 0 300
}

@test "the summary goes to stderr, and the row has the name and the status" {
    run --separate-stderr jobmon run --dir 'my job' -- workload hold 24M burn 50ms exit 3
    assert_status 3
    assert_equal "$output" ''
    assert_matches "$stderr" 'workload failed with status 3 after [0-9]'
    assert_matches "$stderr" 'memory +2[2-9][.0-9]* MiB at the peak'
    assert_matches "$stderr" 'CPU +[0-9.]+m?s \(user .*, system .*\), [0-9.]+ of [0-9.]+ CPUs? busy'
    assert_contains "$stderr" "jobmon show '$SCRATCH/my job'"

    run jobmon run --quiet --name tidy -- true
    assert_equal "$output" ''
    assert_equal "$(job_column name,state,exit_status,memory_source)" tidy,succeeded,0,proc
}

@test "a command's name cannot steer the terminal" {
    run jobmon run --name $'a\e[2Jb' -- true
    assert_contains "$output" 'a\x1b[2Jb succeeded'
}

@test "the command runs, and is summed up, when nothing can be written" {
    touch file
    run jobmon run --spool-dir file/spool -- workload burn 20ms exit 7
    assert_status 7
    assert_contains "$output" warning
    assert_contains "$output" 'failed with status 7'
}

@test "a monitor that hangs keeps neither signals nor the status from their way" {
    jobmon run --dir job -- signal-log >log 2>errors &
    local run=$! monitor
    wait_for file_contains log ready
    wait_for test -e job/max_rss
    for monitor in $(monitor_pids); do
        [[ $monitor == "$run" ]] || kill -STOP "$monitor"
    done
    kill -RTMAX "$run"
    wait "$run"
    assert_contains "$(<errors)" 'signal-log succeeded'
    assert_contains "$(<errors)" 'not measured'
}

@test "run obeys a config file, its findings too, and names its bad lines" {
    printf '%s\n' "spool_dir = '\$a %% b'" 'nonsense = 1' 'finding cancelled { enabled = false }' >my.conf
    run jobmon run --config my.conf -- workload raise 15
    assert_contains "$output" 'warning: my.conf:2:'
    assert_contains "$output" "$SCRATCH/\$a % b/"
    refute_contains "$output" cancelled
    run jobmon run -- workload raise 15
    assert_contains "$output" cancelled

    echo "spool_dir = $SCRATCH/from-stdin" >my.conf
    assert_equal "$(jobmon run --quiet --config /dev/stdin -- cat <my.conf)" "$(<my.conf)"
    [[ -d from-stdin ]]
}

@test "a limit that cannot apply is an error before the command starts" {
    run jobmon run --memory-limit 1G -- touch ran
    assert_status 1
    assert_contains "$output" cgroup_parent
    run jobmon run --cgroup-parent /no/such/cgroup --cpu-limit 50% -- touch ran
    assert_status 1
    assert_matches "$output" 'cannot apply the limit.*(does not exist|libcgroup)'
    run jobmon run --cgroup-parent /no/such/../cgroup --cpu-limit 50% -- touch ran
    assert_status 1
    assert_contains "$output" "cannot hold '..'"
    local bad
    for bad in --cpu-limit=0 --cpu-limit=x --cpu-limit=-1 --memory-limit=512 --memory-limit=lots; do
        run jobmon run "$bad" -- touch ran
        assert_status 2
        assert_contains "$output" "${bad%=*}"
    done
    [[ ! -e ran ]]
}

@test "without a limit, a cgroup_parent that cannot be used is a warning" {
    run jobmon run --cgroup-parent /no/such/cgroup -- true
    assert_status 0
    assert_matches "$output" 'not using cgroup_parent /no/such/cgroup: .*(does not exist|libcgroup)'
    assert_equal "$(job_column memory_source)" proc
}

@test "killed at its limit where no OOM kill is counted, the summary says what show says" {
    SLURM_JOB_ID=5 SLURM_MEM_PER_NODE=32 jobmon run --interval 5s --dir job -- \
        workload hold 32M wait-for go raise 9 2>summary &
    wait_for file_at_least job/max_rss $((32 * MiB))
    touch go
    wait $! || true
    assert_contains "$(jobmon show job)" 'probably ran out of memory'
    assert_contains "$(<summary)" 'probably ran out of memory'
    refute_contains "$(<summary)" cancelled
}

@test "run does not add up pages that were freed lazily" {
    round=(fill 50 sleep 200 free)
    jobmon run --quiet --interval 20ms --dir job -- odd-workload "${round[@]}" "${round[@]}" \
        "${round[@]}" touch freed wait-for go &
    wait_for test -e freed
    wait_for file_at_least job/max_rss $((50 * MiB))
    touch go
    wait $!
    assert_between "$(<job/max_rss)" 50*MiB 110*MiB
}
