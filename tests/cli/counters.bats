# Machines whose counters and limits mislead, from the monitor to the row, its findings and advice.
load helpers
load store

start() {
    jobmon start --sysroot "$SYSROOT" --source cgroup --interval 20ms --name model
}

finish() {
    jobmon stop --sysroot "$SYSROOT" --exit-status 0
    jobmon load
}

memory_is() {
    file_is "$SPOOL"/*/max_rss $(($1))
}

advised_bytes() {
    jobmon suggest --format json | jq '.[0].memory_bytes'
}

@test "v1 without total_shmem: shared memory is the cache that cannot be dropped" {
    fake_sysroot v1
    rm "$MEMORY_DIR/memory.stat"
    set_counter "$MEMORY_DIR/memory.stat" total_rss $((GiB)) total_cache $((32 * GiB)) \
        total_inactive_file $((GiB)) total_active_file $((GiB))
    start
    finish
    assert_equal "$(rows 'max_rss_bytes, max_cache_bytes')" "$((31 * GiB))|$((2 * GiB))"
}

# A job with 1 GiB, on a machine with 48 GiB of huge pages.
huge_machine() {
    fake_sysroot v2 /system.slice/slurmstepd.scope/job_7
    echo "Hugetlb: $((48 * 1024 * 1024)) kB" >>"$SYSROOT/proc/meminfo"
    set_memory_limit 48*GiB
    set_memory GiB
}

@test "huge pages that count against the limit are memory, and advice allows for them" {
    huge_machine
    set_counter "$MEMORY_DIR/memory.stat" hugetlb $((40 * GiB))
    set_counter "$MEMORY_DIR/memory.current" $((41 * GiB))
    start
    finish
    assert_equal "$(rows 'max_rss_bytes, max_hugetlb_bytes')" "$((41 * GiB))|$((40 * GiB))"
    assert_between "$(advised_bytes)" 42*GiB 70*GiB
}

@test "so they are where the mount charges them and memory.stat has no key for them" {
    huge_machine
    sed -i '/cgroup2/s/$/,memory_hugetlb_accounting/' "$SYSROOT/proc/self/mountinfo"
    set_counter "$MEMORY_DIR/memory.stat" kernel $((GiB))
    set_counter "$MEMORY_DIR/memory.current" $((42 * GiB))
    start
    wait_for memory_is 41*GiB
}

@test "huge pages that the limit does not count are not memory" {
    huge_machine
    set_counter "$MEMORY_DIR/hugetlb.2MB.current" $((40 * GiB))
    set_counter "$MEMORY_DIR/memory.current" $((2 * GiB))
    start
    finish
    assert_equal "$(rows 'max_rss_bytes, max_hugetlb_bytes')" "$((GiB))|$((40 * GiB))"
}
