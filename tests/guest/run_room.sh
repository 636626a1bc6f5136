# Limits on processes: what `run` and `start` take of them.
# shellcheck disable=SC2016
layouts v1 v2
only_on v2 test_the_same_under_ulimit_u test_a_limit_that_cannot_be_seen test_start_takes_four_pids_and_keeps_one

setup() {
    cgroup_create /job/inner
}

limit_pids() {
    echo "$1" >"$(cgroup_file /job pids.max)"
}

# fills_its_room COUNT WRAPPER...: under `run`, a command can be COUNT processes.
fills_its_room() {
    local steps=(touch ran)
    (($1 == 1)) || steps=(children $(($1 - 1)) 4K "${steps[@]}")
    rm -f ran
    "${@:2}" jobmon run -- workload "${steps[@]}" 2>stderr || fail "with room for $1: $(<stderr)"
    [[ -e ran ]]
    assert_contains "$(<stderr)" 'running without a monitor: too few processes are left'
}

test_the_command_gets_all_of_a_tight_pids_max() {
    local count
    for count in 1 2 3 4 5 8 32; do
        limit_pids "$count"
        fills_its_room "$count" in_cgroup /job/inner
    done
    limit_pids 33
    in_cgroup /job/inner jobmon run --dir job -- workload children 29 4K
    [[ -s job/max_rss ]]
}

test_the_same_under_ulimit_u() {
    local count
    for count in 1 3 5 32; do
        fills_its_room "$count" as_user prlimit --nproc="$count"
    done
    assert_equal "$(as_user prlimit --nproc=33:40 jobmon run --dir job -- \
        bash -c 'ulimit -Su; ulimit -Hu')" $'33\n40'
    [[ -s job/max_rss ]]
}

test_a_limit_that_cannot_be_seen() {
    local count
    for count in 2 3 4; do
        limit_pids "$count"
        fills_its_room "$count" in_cgroup /job/inner unshare --cgroup
    done
}

test_start_takes_four_pids_and_keeps_one() {
    spawn_in_cgroup /job/inner bash -c 'jobmon start --strict; exec workload touch ready wait-for go'
    wait_for test -e ready
    assert_equal "$(<"$(cgroup_file /job pids.peak)")" 5 'the script and four more'
    assert_equal "$(<"$(cgroup_file /job pids.current)")" 2 'the script and the monitor'
    : >go
    wait $!
    wait_for file_is "$(cgroup_file /job pids.current)" 0

    limit_pids 4
    in_cgroup /job/inner bash -ec 'jobmon start; workload children 2 4K; true' 2>stderr
    assert_contains "$(<stderr)" 'warning: cannot start the monitor'
}
