# `jobmon run` around a program that has the work done elsewhere. `workload` stands in for each.
# shellcheck disable=SC2016,SC2154

load helpers

stand_in() {
    ln -s "$BUILD/tests/programs/workload" "$1"
}

@test "a launcher as the command makes the row partial, with a warning and no advice" {
    local program
    for program in srun ssh qrsh blaunch pbsdsh docker podman systemd-run; do
        stand_in "$program"
        run jobmon run -- "./$program" hold 4M
        assert_contains "$output" "warning: the command works through $program, out of run's sight"
        assert_matches "$output" 'scope +partial'
        assert_equal "$(job_column scope,state --name "$program")" partial,succeeded
    done
    for _ in 1 2 3 4 5; do
        jobmon run --quiet --name hidden -- ./srun hold 4M
        jobmon run --quiet --name seen -- workload hold 4M
    done
    jobmon load
    assert_contains "$(jobmon suggest --name seen --for slurm)" --mem
    refute_contains "$(jobmon suggest --name hidden --for slurm 2>&1)" --mem
}

@test "mpirun is a launcher only in a job of several nodes, and systemd-run not with --scope" {
    stand_in mpirun
    SLURM_JOB_ID=1 SLURM_JOB_NUM_NODES=1 jobmon run --name narrow -- ./mpirun exit 0
    SLURM_JOB_ID=2 SLURM_JOB_NUM_NODES=2 jobmon run --name wide -- ./mpirun exit 0
    ln -s "$(type -P true)" systemd-run
    jobmon run --name in-place -- ./systemd-run --user --scope true
    assert_equal "$(job_column name,scope --sort name)" $'in-place,job\nnarrow,job\nwide,partial'
}

@test "a launcher inside a script makes the row partial as soon as a poll meets it" {
    stand_in flux-job
    jobmon run --interval 20ms --name script -- sh -c './flux-job wait-for go; true' 2>errors &
    is_partial() { [[ $(job_column scope 2>/dev/null) == partial ]]; }
    wait_for is_partial
    touch go
    wait $!
    assert_equal "$(grep -c 'warning: the command works through flux-job' errors)" 1
    assert_equal "$(job_column scope,state)" partial,succeeded
}

@test "the ssh that carries git's data is no launcher" {
    stand_in ssh
    ln -s "$(type -P bash)" git
    jobmon run --interval 20ms --dir job -- ./git -c './ssh hold 16M wait-for go; true' &
    wait_for file_at_least job/max_rss $((16 * MiB))
    touch go
    wait $!
    jobmon load job
    assert_equal "$(job_column scope)" job
}

@test "a launcher that waits is not stalled" {
    stand_in srun
    local options=(--quiet --interval 20ms --stall-after 200ms)
    jobmon run "${options[@]}" --dir launcher -- ./srun wait-for go &
    wait_for test -e launcher/max_rss
    jobmon run "${options[@]}" --stall-after 1s --dir plain -- workload wait-for go &
    wait_for test -e plain/jobmon.snapshot
    touch go
    wait
    [[ ! -e launcher/jobmon.snapshot ]]
}
