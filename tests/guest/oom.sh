# shellcheck shell=bash disable=SC2016 # the job scripts expand their own variables
# OOM kills that take the monitor too, or that it is not told of, and jobs that make cgroups.

layouts v1 v2
time_limit 400 test_a_job_that_is_killed_as_a_group_is_out_of_memory
only_on v2 test_a_job_that_is_killed_as_a_group_is_out_of_memory \
    test_a_job_that_lives_at_its_limit_is_not test_a_job_can_enable_controllers_below_itself
only_on v1 test_a_kill_without_notifications_is_put_down_to_the_jobs_limit

# killed_as_group NAME WORKLOAD_STEP...
# The monitor races the kernel. An emulated CPU can stand still while the other runs on, so a job
# whose ending went unrecorded gets two more tries.
killed_as_group() {
    local name row
    for name in "$1"-{1,2,3}; do
        cgroup_create "/$name" memory=96M
        echo 1 >"$(cgroup_file "/$name" memory.oom.group)"
        in_cgroup "/$name" bash -c 'jobmon start --name "$0" --interval "$INTERVAL"; workload "$@"; :' "$name" "${@:2}" || true
        wait_for cgroup_is_empty "/$name"
        cgroup_remove "/$name"
        row=$(job_column state,oom_kills --name "$name")
        [[ $row == running,0 || $row == lost,0 ]] || break
    done
    assert_equal "$1: $row" "$1: oom,1"
}

test_a_job_that_is_killed_as_a_group_is_out_of_memory() {
    mount_disk
    export INTERVAL=1s
    killed_as_group at-once hold 300M
    killed_as_group slowly hold 70M grow 10M 60s
    # Cache presses on the limit for longer than the ration of extra polls would last.
    INTERVAL=1h killed_as_group after-files write "$DISK/file" 150M remap "$DISK/file" 3 hold 300M
    INTERVAL=1h killed_as_group unannounced sleep 6s hold 300M
}

test_a_job_that_lives_at_its_limit_is_not() {
    mount_disk
    cgroup_create /job memory=96M
    echo 1 >"$(cgroup_file /job memory.oom.group)"
    in_cgroup /job bash -c 'jobmon start; workload hold 70M write "$0" 150M; jobmon stop --exit-status 0' "$DISK/file"
    assert_equal "$(job_column state,oom_kills)" succeeded,0
    assert_between "$(job_column max_rss_bytes)" 70*MiB 78*MiB
}

test_a_kill_without_notifications_is_put_down_to_the_jobs_limit() {
    cgroup_create /job memory=48M
    in_cgroup /job unshare --mount bash -c 'mount -o remount,bind,ro /sys/fs/cgroup/memory
        jobmon start --dir job --interval 1h; workload hold 100M; jobmon stop --dir job --exit-status $?'
    assert_contains "$(jobmon show job | xargs -0 | tr -s ' \n' ' ')" 'its own limit of 48 MiB'
}

# v2 lets a cgroup have either processes or controllers for those below it.
test_a_job_can_enable_controllers_below_itself() {
    cgroup_create /job memory=256M
    in_cgroup /job bash -ec 'job=/sys/fs/cgroup/job
        jobmon start --dir job
        mkdir $job/main
        for pid in $(<$job/cgroup.procs); do echo "$pid" >$job/main/cgroup.procs || true; done
        echo +memory >$job/cgroup.subtree_control
        workload hold 50M sleep 1500ms
        jobmon stop --strict --dir job --exit-status 0'
    assert_between "$(<job/max_rss)" 50*MiB 58*MiB
}
