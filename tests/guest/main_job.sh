# shellcheck shell=bash
# The main job on real kernels: a line in a script, two files, SQLite, a report.

layouts v1 v2 hybrid
only_on 'v1 v2' test_a_steady_poll_is_small_and_opens_nothing test_an_idle_job_causes_no_writes

# The kernel's counter is read on both sides of start and of stop, which brackets cpu_time.
hold_and_burn() {
    cgroup_enter /job
    cgroup_cpu_ms /job >before_start
    jobmon start --dir job
    cgroup_cpu_ms /job >after_start
    workload hold 100M burn 1s touch held wait-for seen
    cgroup_cpu_ms /job >before_stop
    jobmon stop --dir job --exit-status 0
    cgroup_cpu_ms /job >after_stop
}

test_the_files_the_report_and_the_view_agree_with_the_kernel() {
    cgroup_create /job
    hold_and_burn >output 2>&1 &
    wait_for file_at_least job/max_rss $((100 * MiB))
    : >seen
    wait $!
    assert_equal "$(<output)" ''
    assert_between "$(<job/max_rss)" 100*MiB 108*MiB max_rss
    assert_between "$(<job/cpu_time)" $(($(<before_stop) - $(<after_start) - 1)) \
        $(($(<after_stop) - $(<before_start) + 1)) cpu_time
    assert_between "$(<job/cpu_time)" 1000 60000 cpu_time

    local version=v1
    [[ $LAYOUT != v2 ]] || version=v2
    local expected
    expected="$(<job/max_rss),$(<job/cpu_time),succeeded,job,cgroup-$version,cgroup-$version"
    local columns=max_rss_bytes,cpu_time_ms,state,scope,memory_source,cpu_source
    jobmon load --database db job
    assert_contains "$(jobmon report --database db --format csv --columns $columns)" "$expected"
    assert_equal "$(sqlite3 -csv db "SELECT $columns FROM jobs")" "$expected"
}

status_kib() {
    local name value
    while read -r name value _; do
        [[ $name != "$2:" ]] || echo "$value"
    done <"/proc/$1/status"
}

test_a_steady_poll_is_small_and_opens_nothing() {
    cgroup_create /job memory=256M
    spawn_in_cgroup /job bash -c \
        'jobmon start --dir job --interval 50ms; workload touch ready hold 8M spin 600s; :'
    wait_for test -e ready
    local monitor
    monitor=$(sed -n 's/^monitor.pid //p' job/jobmon.record)
    strace -o trace -p "$monitor" &
    # Now and then a poll also looks at the processes, and more often while the job is young.
    has_had_30_plain_polls() {
        [[ -e trace ]] && awk -F'(' '
            $1 ~ /^p?poll$/ { if (++polls > 30) found = 1; next }
            $1 !~ /^(restart_syscall|pread64|pwrite64|clock_gettime|newfstatat|fstat)$/ { polls = 0 }
            END { exit !found }' trace
    }
    wait_for -t 120 has_had_30_plain_polls
    kill $!
    assert_between "$(status_kib "$monitor" RssAnon)" 1 200 'anonymous KiB'
    assert_between "$(status_kib "$monitor" VmRSS)" 1 2048 'resident KiB'
}

test_an_idle_job_causes_no_writes() {
    cgroup_create /job
    spawn_in_cgroup /job sh -c \
        'jobmon start --dir job --interval 20ms; exec workload touch ready sleep 600s'
    wait_for test -e ready
    local monitor
    monitor=$(sed -n 's/^monitor.pid //p' job/jobmon.record)
    # Counted by the kernel. The job's last steps may still be news, so wait for a quiet stretch.
    io_count() { sed -n "s/^$1: //p" "/proc/$monitor/io"; }
    has_read() { (($(io_count syscr) >= $1)); }
    is_quiet_for_50_polls() {
        local writes
        writes=$(io_count syscw)
        wait_for has_read $(($(io_count syscr) + 200))
        (($(io_count syscw) == writes))
    }
    wait_for -t 40 is_quiet_for_50_polls
}
