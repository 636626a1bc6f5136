# Phases and runs on a real kernel, without a scheduler.
# shellcheck disable=SC2016 # the jobs expand them
layouts v1 v2
time_limit 400 test_three_phases_through_proc

# shellcheck source=tests/guest/lib/pipeline.bash
source "$ROOT/tests/guest/lib/pipeline.bash"

test_three_phases_through_proc() {
    write_pipeline '--source proc' 'jobmon run --quiet --name 0 --' 'jobmon run --quiet --name 1 --'
    bash pipeline &
    drive_pipeline
    wait $!
    assert_pipeline
}

test_a_spike_and_an_oom_kill_are_in_their_own_phases() {
    cgroup_create /job memory=150M
    in_cgroup /job bash -c 'jobmon start --interval 1h --dir job
        jobmon mark spike; workload spike 80M 0s
        jobmon mark killed; workload hold 300M
        jobmon mark calm; jobmon stop --dir job'
    read_parts
    assert_between "${RSS[phase spike]}" 64*MiB 88*MiB
    assert_between "${RSS[phase killed]}" 130*MiB 151*MiB
    assert_near "${RSS[phase calm]}" 0
    assert_equal "${KILLS[phase spike]},${KILLS[phase killed]},${KILLS[phase calm]}" 0,1,0
}

only_on v2 test_no_other_user_can_mark_and_a_frozen_monitor_holds_nothing_up
test_no_other_user_can_mark_and_a_frozen_monitor_holds_nothing_up() {
    cgroup_create /ice
    jobmon start --source proc --dir job --pid $BASHPID
    jobmon mark --strict before
    chmod -R a+rX job
    refute as_user jobmon mark --strict --dir job stranger

    sed -n 's/^monitor.pid //p' job/jobmon.record >"$(cgroup_file /ice cgroup.procs)"
    echo 1 >"$(cgroup_file /ice cgroup.freeze)"
    wait_for file_contains "$(cgroup_file /ice cgroup.events)" 'frozen 1'
    assert_contains "$(jobmon mark late 2>&1)" 'did not answer in time'
    echo 0 >"$(cgroup_file /ice cgroup.freeze)"
    jobmon mark --strict after
    jobmon stop --dir job
    read_parts
    assert_equal "${SCOPE[phase before]},${SCOPE[phase late]},${SCOPE[phase stranger]:-}" partial,partial,
}
