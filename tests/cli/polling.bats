#!/usr/bin/env bats
# What the monitor makes of the counters, on fake machines.

load helpers

start() {
    jobmon start --strict --sysroot "$SYSROOT" --source cgroup --interval 10ms --dir job "$@"
}

# One sample, and the job is over.
measure_once() {
    start
    jobmon stop --strict --dir job
}

# watch_fed FILE TEXT...: each poll finds the next TEXT in FILE. $output is the number of polls.
watch_fed() {
    # LeakSanitizer cannot work in a traced process.
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 run --separate-stderr feed-reads "$@" -- \
        jobmon watch --sysroot "$SYSROOT" --source cgroup --interval 5ms --dir job --pid 0
}

@test "the files follow the cgroup, in place, on each layout" {
    for layout in v1 v2 hybrid; do
        fake_sysroot "$layout"
        set_memory 8192
        set_cpu_ms 100
        start --dir "$layout"
        assert_equal "$(cat "$layout/max_rss" "$layout/cpu_time")" $'8192\n0'
        inodes=$(stat -c %i "$layout/max_rss" "$layout/cpu_time")
        set_memory 5000000000
        wait_for file_is "$layout/max_rss" 5000000000
        set_memory 4096
        set_cpu_ms 200000100
        wait_for file_is "$layout/cpu_time" 200000000
        jobmon stop --strict --dir "$layout"
        assert_equal "$(cat "$layout/max_rss")" 5000000000
        assert_equal "$(stat -c %i "$layout/max_rss" "$layout/cpu_time")" "$inodes"
    done
    jobmon load .
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT DISTINCT max_rss_bytes, cpu_time_ms FROM jobs')" \
        '5000000000|200000000'
}

@test "memory is anonymous plus shared, by whole keys, without page cache" {
    while IFS='|' read -r layout expected text; do
        fake_sysroot "$layout"
        rewrite "$MEMORY_DIR/memory.stat" "$text"
        [[ $layout == v1 ]] || set_counter "$MEMORY_DIR/memory.peak" 540000000
        measure_once
        assert_equal "$(<job/max_rss)" "$expected" "$text"
    done <<'END'
v2|1048576|anon 1048576\nfile 536870912\n
v2|1074790400|anon 1048576\nfile 1073741824\nshmem 1073741824\n
v2|4096|inactive_anon 1\nanon_thp 2\nanon 4096\nshmem_thp 3\nshmem 0\n
v1|8388608|rss 0\ntotal_rss_huge 2097152\ntotal_rss 8388608\n
END
}

@test "optional counters may be missing or broken" {
    fake_sysroot v2
    rm "$MEMORY_DIR/memory.peak"
    echo nonsense >"$MEMORY_DIR/memory.current"
    watch_fed "$MEMORY_DIR/memory.stat" 'anon '{1..5}
    assert_status 0
    assert_equal "$stderr" ''
    assert_equal "$(<job/max_rss)" 5
    jobmon load job
    assert_equal "$(job_column kernel_peak_bytes,max_swap_bytes)" ,
}

@test "a figure that cannot be measured has no file" {
    fake_sysroot v2
    rm "$MEMORY_DIR"/memory.*
    start
    set_cpu_ms 70
    jobmon stop --dir job
    assert_equal "$(<job/cpu_time)" 70
    refute test -e job/max_rss
}

@test "stop takes a last sample, however long the interval" {
    fake_sysroot v2
    set_memory 4096
    start --interval 60s
    set_memory 8192
    jobmon stop --strict --dir job
    assert_equal "$(<job/max_rss)" 8192
}

@test "CPU time does not fall or wrap when its counter does" {
    fake_sysroot v2
    watch_fed "$CPU_DIR/cpu.stat" 'usage_usec '{0,9000000,500000,500000}
    assert_equal "$(<job/cpu_time)" 9000
}

@test "a reused cgroup counts from the first sample, and its old peak is unknown" {
    fake_sysroot v2
    set_memory 8000000000
    set_memory 4096
    set_cpu_ms 7200000
    start
    set_cpu_ms 7205000
    jobmon stop --dir job
    jobmon load job
    assert_equal "$(job_column cpu_time_ms,max_rss_bytes,kernel_peak_bytes)" 5000,4096,
}

@test "a good poll resets the count of failures" {
    fake_sysroot v2
    watch_fed "$MEMORY_DIR/memory.stat" 'anon 1' bad bad 'anon 2' bad bad 'anon 3'
    assert_status 0
    assert_equal "$output $(<job/max_rss) $stderr" '7 3 '
}

@test "the third failure in a row ends the monitor, with one message and the good values" {
    fake_sysroot v2
    for bad in 'anon 18446744073709551616' 'anon -1' 'anon 12x' '' 'anon 1'$'\n''shmem x'; do
        watch_fed "$MEMORY_DIR/memory.stat" 'anon 4096' "$bad" "$bad" "$bad" 'anon 8192'
        assert_status 1
        assert_equal "$output $(<job/max_rss)" '4 4096' "after '$bad'"
        assert_matches "$stderr" $'^jobmon: gave up after 3 failed polls in a row: memory.stat: [^\n]+$'
    done
    jobmon load job
    assert_equal "$(job_column state | sort -u)" lost
}

@test "a detached monitor gives up into its log" {
    fake_sysroot v1
    start 2>stderr
    rewrite "$CPU_DIR/cpuacct.usage" ''
    wait_for no_monitor_left
    assert_equal "$(grep -c 'failed polls in a row: cpuacct.usage' job/jobmon.log)" 1
    assert_equal "$(<stderr)" ''
}

@test "more memory than the machine has is a failed poll" {
    fake_sysroot v1
    watch_fed "$MEMORY_DIR/memory.stat" 'total_rss '{1048576,9000000000000000,2097152}
    assert_status 0
    assert_equal "$(<job/max_rss)" 2097152
}

@test "1,000 polls, some failing, need no more than 32 descriptors" {
    fake_sysroot v2
    for file in memory.swap.current pids.current hugetlb.{2MB,1GB}.current; do
        echo 0 >"$MEMORY_DIR/$file"
    done
    touch "$MEMORY_DIR"/{cpu,memory,io}.pressure "$MEMORY_DIR/io.stat"
    mapfile -t texts < <(seq 1000 | sed 's/^/anon /; /[37]$/s/$/x/')
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 run prlimit --nofile=32 \
        feed-reads "$MEMORY_DIR/memory.stat" "${texts[@]}" -- \
        jobmon watch --sysroot "$SYSROOT" --source cgroup --interval 1ms --dir job --pid 0
    assert_status 0
    assert_equal "$output $(<job/max_rss)" '1000 1000'
}

@test "counters that are replaced rather than rewritten are followed" {
    fake_sysroot v2
    start
    echo 'anon 12288' >new
    mv new "$MEMORY_DIR/memory.stat"
    wait_for file_is job/max_rss 12288
}

@test "cgroup_root in a config file decides what is read" {
    fake_sysroot v2
    set_memory 4096
    cp -r "$SYSROOT/sys/fs/cgroup" "$SYSROOT/elsewhere"
    echo 'anon 777' >"$SYSROOT/elsewhere/job/memory.stat"
    echo 'cgroup_root = /elsewhere' >site.conf
    start --config site.conf --dir moved
    start --dir usual
    assert_equal "$(cat moved/max_rss usual/max_rss)" $'777\n4096'
}

@test "removing a cgroup that --cgroup names is the job's normal end" {
    fake_sysroot v2
    set_memory 4096
    jobmon watch --sysroot "$SYSROOT" --cgroup /job --pid 0 --interval 200ms --dir job 2>stderr &
    wait_for file_is job/max_rss 4096
    kill -STOP $!
    rm -r "$MEMORY_DIR"
    kill -CONT $!
    wait $!
    jobmon load job
    assert_equal "$(job_column state,max_rss_bytes)$(<stderr)" ended,4096
}

@test "an idle job's folder is not written to" {
    fake_sysroot v2
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -o trace -y -e trace=pread64,pwrite64,write \
        jobmon watch --sysroot "$SYSROOT" --source cgroup --interval 1ms --dir job --pid 0 &
    has_polled() { (($(grep -c memory.stat trace) >= $1)); }
    wait_for has_polled 100
    writes=$(grep -c write trace)
    wait_for has_polled $(($(grep -c memory.stat trace) + 100))
    assert_equal "$(grep -c write trace)" "$writes"
    assert_between "$writes" 1 20
}
