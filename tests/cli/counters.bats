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

# device FOLDER MAJOR:MINOR [LOWER_FOLDER...]: as /sys has it. A partition's folder is DISK/NAME.
device() {
    local folder=$SYSROOT/sys/devices/$1 lower
    mkdir -p "$folder" "$SYSROOT/sys/dev/block"
    echo "$2" >"$folder/dev"
    ln -s "$folder" "$SYSROOT/sys/dev/block/$2"
    if [[ $1 == */* ]]; then echo 1 >"$folder/partition"; else mkdir "$folder/slaves"; fi
    for lower in "${@:3}"; do
        ln -s "$SYSROOT/sys/devices/$lower" "$folder/slaves/${lower##*/}"
    done
}

# written MAJOR:MINOR=BYTES...: what jobmon makes of a cgroup that lists these devices.
written() {
    local pair v1=$SYSROOT/sys/fs/cgroup/blkio/job/blkio.throttle.io_service_bytes_recursive
    for pair; do
        if [[ $SYSROOT_LAYOUT == v2 ]]; then
            echo "${pair%=*} rbytes=0 wbytes=${pair#*=} rios=0 wios=1"
        else
            printf "${pair%=*} %s\n" 'Read 0' "Write ${pair#*=}" "Total ${pair#*=}"
        fi
    done >"$SCRATCH/listed"
    if [[ $SYSROOT_LAYOUT == v2 ]]; then cp listed "$MEMORY_DIR/io.stat"; else cp listed "$v1"; fi
    jobmon doctor --sysroot "$SYSROOT" --source cgroup --format json | jq .counters.io_write_bytes
}

@test "I/O through a stack of devices counts once" {
    local layout
    for layout in v1 v2; do
        fake_sysroot $layout
        [[ $layout == v2 ]] || _fake_mount blkio cgroup rw,blkio 5 blkio /job
        device sda 8:0
        device sda/sda2 8:2
        device sdb 8:16
        device sdc 8:32
        device vda 254:0
        device loop0 7:0
        device lvm 253:0 sda/sda2
        device md0 9:0 sdb sdc
        device md0/md0p1 259:0
        device crypt 253:1 md0/md0p1
        device secret 253:2 crypt
        device cycle 253:9 cycle
        assert_equal "$(written 253:0=100 8:0=100)" 100 "$layout: LVM"
        assert_equal "$(written 8:0=130 253:0=100)" 130 "$layout: and a plain partition"
        assert_equal "$(written 8:0=100 8:2=100)" 100 "$layout: a partition"
        assert_equal "$(written 9:0=100 8:16=100 8:32=100)" 100 "$layout: a mirror"
        assert_equal "$(written 9:0=100 8:16=50 8:32=50)" 100 "$layout: stripes"
        assert_equal "$(written 253:2=100 8:16=100 8:32=100)" 100 "$layout: levels not listed"
        assert_equal "$(written 7:0=100 253:0=100 8:0=100)" 100 "$layout: a loop device"
        assert_equal "$(written 7:0=100)" 100 "$layout: whose disk is not listed"
        assert_equal "$(written 8:0=1 8:16=20 254:0=300)" 321 "$layout: separate disks"
        assert_equal "$(written 253:9=100 8:0=7)" 7 "$layout: a cycle"
        rm -r "${SYSROOT:?}/sys/dev"
        assert_equal "$(written 253:0=100 8:0=100)" 100 "$layout: without /sys/dev"
    done
}

kinds() {
    jobmon show --format json "$1" | jq -r '[.findings[].kind] | join(" ")'
}

has_run_for_ms() {
    set_cpu_ms $((SECONDS * 1000))
    (($(jobmon show --format json "$SPOOL"/* | jq .wall_ms) > $1))
}

@test "a job held back at memory.high has that limit, and memory-pressure without pressure files" {
    fake_sysroot v2 /system.slice/slurmstepd.scope/job_7
    set_memory_limit 12*GiB
    set_counter "$MEMORY_DIR/memory.high" $((8 * GiB))
    set_memory 8*GiB
    set_counter "$MEMORY_DIR/memory.events" high 900
    start
    wait_for has_run_for_ms 3000
    finish
    assert_equal "$(rows memory_limit_bytes) $(kinds 7)" "$((8 * GiB)) memory-pressure"
    assert_contains "$(jobmon show 7)" 'held it back 900 times'
    assert_between "$(advised_bytes)" 9*GiB 16*GiB
}

@test "cache that presses on memory.high, and v1's soft limit, hold nothing back" {
    local job='scheduler=slurm scope=job state=succeeded started=2026-01-01T00:00Z wall_ms=100s'
    job+=' memory_limit_bytes=8G kill_limit_bytes=12G'
    folder "$job job_id=1 memory_source=cgroup-v2 max_rss_bytes=7G high_events=900"
    folder "$job job_id=2 memory_source=cgroup-v2 max_rss_bytes=8G high_events=0"
    folder "$job job_id=3 memory_source=cgroup-v1 max_rss_bytes=8G major_faults=9000"
    folder "$job job_id=4 memory_source=cgroup-v1 max_rss_bytes=11G major_faults=9000"
    jobmon load
    assert_equal "$(kinds 1),$(kinds 2),$(kinds 3),$(kinds 4)" ,,,memory-pressure
}

@test "huge pages are not idle memory" {
    local job='scheduler=slurm scope=job state=succeeded started=2026-01-01T00:00Z wall_ms=100s'
    job+=' memory_limit_bytes=48G memory_source=cgroup-v2 max_rss_bytes=1G'
    folder "$job job_id=1 max_hugetlb_bytes=40G"
    folder "$job job_id=2 max_hugetlb_bytes=1G"
    jobmon load
    assert_equal "$(kinds 1),$(kinds 2)" ,idle-memory
}

@test "a kill at the hard limit is the job's own, and advice goes past that limit" {
    fake_sysroot v2 /system.slice/slurmstepd.scope/job_7
    set_memory_limit 12*GiB
    set_counter "$MEMORY_DIR/memory.high" $((8 * GiB))
    set_memory 8*GiB
    start
    set_counter "$MEMORY_DIR/memory.events" high 900 max 1 oom 1 oom_kill 1
    jobmon stop --sysroot "$SYSROOT" --exit-status 137
    jobmon load
    assert_equal "$(rows 'state, max_rss_bytes, memory_limit_bytes')" \
        "oom|$((12 * GiB))|$((8 * GiB))"
    assert_contains "$(jobmon show --format json 7)" 'its own limit of 12 GiB'
    assert_between "$(advised_bytes)" 24*GiB 25*GiB
}

@test "advice allows for memory that came and was freed lazily between two polls" {
    folder 'job_id=1 name=model scope=job state=succeeded started=2026-01-01T00:00Z wall_ms=100s' \
        'memory_source=cgroup-v2 max_rss_bytes=1G possible_rss_bytes=2G'
    jobmon load
    assert_between "$(advised_bytes)" 2*GiB 4*GiB
    assert_contains "$(jobmon suggest --format json)" 'freed memory lazily'
}
