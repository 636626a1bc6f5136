# `jobmon run` with and without a cgroup of its own, and a job beside a neighbour.
# shellcheck disable=SC2016
layouts v1 v2
only_on v2 test_what_v2_forbids_is_explained test_a_run_inside_a_run_stays_under_its_limit
only_on v2 test_a_process_in_state_d_holds_up_neither_polls_nor_the_snapshot

setup() {
    cgroup_create /site/users/parent
    cgroup_create /site/users/shell
}

# The caller and the parent are in one delegated tree, some levels below the root.
delegate() {
    chown -R "$TEST_USER:" "${HIERARCHIES[@]/%//site/users}"
}

no_cgroup_left() {
    local hierarchy
    for hierarchy in "${HIERARCHIES[@]}"; do
        ! compgen -G "$hierarchy/site/users/parent/jobmon-*" >/dev/null || return
    done
}

RUN=(jobmon run --cgroup-parent /site/users/parent)

# check_limits [as_user]
check_limits() {
    local status=0 output
    output=$(in_cgroup /site/users/shell "$@" "${RUN[@]}" --memory-limit 32M --cpu-limit 0.8 --name hog -- \
        workload hold 64M 2>&1) || status=$?
    assert_equal "$status" 137 "$output"
    no_cgroup_left
    assert_equal "$(job_column state,memory_limit_bytes,cpus,scope,memory_source,cpu_source)" \
        "oom,$((32 * MiB)),0.8,job,cgroup-$LAYOUT,cgroup-$LAYOUT"
}

test_root_gets_limits_and_leaves_no_cgroup() {
    check_limits
}

test_a_user_gets_limits_under_a_delegated_parent() {
    delegate
    check_limits as_user
}

test_a_cpu_limit_slows_the_command() {
    local wall_ms cpu_ms
    "${RUN[@]}" --cpu-limit 20% -- workload spin 1.5s
    IFS=, read -r wall_ms cpu_ms < <(job_column wall_ms,cpu_time_ms)
    assert_between "$cpu_ms" 20 $((wall_ms / 5 + 150))
}

test_a_daemon_lives_on_and_the_cgroup_goes() {
    delegate
    in_cgroup /site/users/shell as_user "${RUN[@]}" --memory-limit 64M -- \
        sh -c 'sleep 600 & echo $! >pid'
    no_cgroup_left
    assert_contains "$(<"/proc/$(<pid)/cgroup")" /site/users/shell
    refute_contains "$(<"/proc/$(<pid)/cgroup")" jobmon
}

test_no_cgroup_is_left_when_run_is_killed() {
    "${RUN[@]}" -- workload touch pid sleep 600 &
    wait_for test -s pid
    refute no_cgroup_left
    kill -KILL $!
    wait_for has_ended "$(<pid)"
    wait_for no_cgroup_left

    # With the whole group killed, nobody is left to tidy up but the next run.
    setsid "${RUN[@]}" -- workload touch second sleep 600 &
    wait_for test -s second
    kill -KILL -- -$!
    wait $! || true
    wait_for has_ended "$(<second)"
    "${RUN[@]}" -- true
    no_cgroup_left
}

test_a_parent_that_is_not_delegated_refuses_limits() {
    local output status=0
    output=$(as_user "${RUN[@]}" --memory-limit 64M -- touch ran 2>&1) || status=$?
    assert_equal "$status" 1
    assert_contains "$output" 'not delegated'
    [[ ! -e ran ]]
}

test_what_v2_forbids_is_explained() {
    local output
    delegate
    output=$(as_user "${RUN[@]}" --memory-limit 64M -- touch ran 2>&1) || true
    assert_contains "$output" 'inside the delegated tree'
    no_cgroup_left
    output=$(in_cgroup /site/users/shell jobmon run --cgroup-parent /site/users/shell --cpu-limit 1 -- \
        touch ran 2>&1) || true
    assert_contains "$output" 'it holds processes'
    [[ ! -e ran ]]
}

test_a_run_inside_a_run_stays_under_its_limit() {
    local status=0
    "${RUN[@]}" --memory-limit 32M -- "${RUN[@]}" -- workload hold 64M || status=$?
    assert_equal "$status" 137
    no_cgroup_left
}

test_the_command_stays_in_its_schedulers_job() {
    local job=/slurm/uid_0/job_7/step_batch output
    cgroup_create "$job"
    output=$(in_cgroup "$job" "${RUN[@]}" --quiet -- cat /proc/self/cgroup)
    refute_contains "$output" jobmon-run
    output=$(in_cgroup "$job" "${RUN[@]}" --memory-limit 64M -- true 2>&1) || true
    assert_contains "$output" 'out of its Slurm job'
}

test_a_neighbour_in_a_shared_cgroup_does_not_count() {
    local session=/user.slice/user-0.slice/session-1.scope used_ms
    cgroup_create "$session"
    spawn_in_cgroup "$session" workload hold 500M touch neighbour spin 600
    wait_for test -e neighbour
    in_cgroup "$session" bash -c 'jobmon start --dir job --interval 250ms
        workload hold 60M children 4 10M touch ready wait-for go
        jobmon stop --dir job
        times >used' &
    wait_for file_at_least job/max_rss $((100 * MiB))
    : >go
    wait $!
    assert_between "$(<job/max_rss)" 100*MiB 108*MiB
    used_ms=$(awk -F '[ms ]+' '{ sum += $1 * 60 + $2 + $3 * 60 + $4 } END { printf "%d", sum * 1000 }' used)
    assert_between "$(<job/cpu_time)" $((used_ms / 2)) $((used_ms + 20))
}

test_a_process_in_state_d_holds_up_neither_polls_nor_the_snapshot() {
    mount_disk 64M
    fsfreeze --freeze "$DISK"
    jobmon run --dir job --interval 200ms --stall-after 1s --stall-command-lines true -- \
        workload hold 20M write "$DISK/file" 4K &
    wait_for file_at_least job/max_rss $((20 * MiB))
    wait_for file_contains job/jobmon.snapshot 'blocked in the kernel (state D), waits to open a file'
    thaw_disk
    wait $!
}
