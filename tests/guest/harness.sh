# The guest is what the other tests take it for.
layouts v1 v2 hybrid

test_a_cgroup_limits_and_counts_its_command() {
    cgroup_create /outer/job memory=32M cpu=50
    in_cgroup /outer/job as_user workload hold 8M burn 100ms
    assert_between "$(cgroup_cpu_ms /outer/job)" 100 5000
    local status=0
    in_cgroup /outer/job workload hold 64M || status=$?
    assert_equal "$status" 137
}

only_on v2 test_no_signal_is_ignored
test_no_signal_is_ignored() {
    assert_matches "$(grep SigIgn /proc/self/status)" $'\t0+$'
}
