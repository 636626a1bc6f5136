# Fake machines for --sysroot, with counters that change while a monitor holds them open.
#
# A counter is always padded to one width, so that a single write replaces it and a reader never
# meets a file that is empty or half new.

# rewrite FILE TEXT: put exactly TEXT (printf %b escapes) in FILE, keeping its inode.
rewrite() {
    local text LC_ALL=C
    printf -v text %b "$2"
    if [[ ! -e $1 ]]; then
        printf %s "$text" >"$1"
        return
    fi
    # bash itself would write a line at a time.
    printf %s "$text" | dd of="$1" bs=1M iflag=fullblock conv=notrunc status=none
    truncate -s "${#text}" "$1"
}

_padded() {
    printf -v "$1" %20s "$2"
    printf -v "$1" %s "${!1// /0}"
}

# set_counter FILE NUMBER: a file of one number.
# set_counter FILE KEY NUMBER [KEY NUMBER...]: these lines of a keyed file; the others stay.
set_counter() {
    local file=$1 text=$'\n' number line
    shift
    if (($# == 1)); then
        _padded number "$1"
        rewrite "$file" "$number\n"
        return
    fi
    [[ ! -s $file ]] || text+=$(<"$file")$'\n'
    while (($#)); do
        _padded number "$2"
        line=$'\n'"$1 [^"$'\n'"]*"
        if [[ $text =~ $line ]]; then
            text=${text/"${BASH_REMATCH[0]}"/$'\n'"$1 $number"}
        else
            text+="$1 $number"$'\n'
        fi
        shift 2
    done
    rewrite "$file" "${text#$'\n'}"
}

# fake_sysroot v1|v2|hybrid [CGROUP]: a machine of 64 GiB whose process is in CGROUP (default
# /job), which has used nothing and has no limit. Sets SYSROOT, and the cgroup's MEMORY_DIR and
# CPU_DIR.
fake_sysroot() {
    local path=${2:-/job}
    SYSROOT=$(mktemp -d "$BATS_TEST_TMPDIR/sysroot.XXXXXX") SYSROOT_LAYOUT=$1 _peak_bytes=0
    mkdir -p "$SYSROOT/proc/self"
    printf '%s:  %s kB\n' MemTotal 67108864 MemFree 60000000 SwapTotal 0 >"$SYSROOT/proc/meminfo"
    echo '20 1 8:1 / / rw - ext4 /dev/sda1 rw' >"$SYSROOT/proc/self/mountinfo"
    case $1 in
    v1) _fake_v1 "$path" ;;
    v2) _fake_v2 "$path" ;;
    hybrid)
        _fake_v1 "$path"
        _fake_mount unified cgroup2 rw 0 '' "$path"
        ;;
    *) fail "fake_sysroot: unknown layout $1" ;;
    esac
}

# _fake_mount FOLDER TYPE OPTIONS HIERARCHY_ID CONTROLLERS CGROUP
_fake_mount() {
    local point=/sys/fs/cgroup${1:+/$1}
    mkdir -p "$SYSROOT$point$6"
    : >"$SYSROOT$point$6/cgroup.procs"
    echo "3$4 20 0:3$4 / $point rw,nosuid - $2 $2 $3" >>"$SYSROOT/proc/self/mountinfo"
    echo "$4:$5:$6" >>"$SYSROOT/proc/self/cgroup"
}

_fake_v2() {
    _fake_mount '' cgroup2 rw 0 '' "$1"
    MEMORY_DIR=$SYSROOT/sys/fs/cgroup$1 CPU_DIR=$SYSROOT/sys/fs/cgroup$1
    echo 'cpuset cpu io memory pids' >"$SYSROOT/sys/fs/cgroup/cgroup.controllers"
    echo 'cpuset cpu io memory pids' >"$MEMORY_DIR/cgroup.controllers"
    echo max >"$MEMORY_DIR/memory.max"
    echo 'max 100000' >"$CPU_DIR/cpu.max"
    set_counter "$MEMORY_DIR/memory.stat" anon 0 file 0 shmem 0 pgfault 0 pgmajfault 0
    set_counter "$MEMORY_DIR/memory.events" low 0 high 0 max 0 oom 0 oom_kill 0
    set_counter "$MEMORY_DIR/memory.current" 0
    set_counter "$MEMORY_DIR/memory.peak" 0
    set_cpu_ms 0
}

_fake_v1() {
    _fake_mount memory cgroup rw,memory 4 memory "$1"
    _fake_mount cpu,cpuacct cgroup rw,cpu,cpuacct 3 cpu,cpuacct "$1"
    MEMORY_DIR=$SYSROOT/sys/fs/cgroup/memory$1 CPU_DIR=$SYSROOT/sys/fs/cgroup/cpu,cpuacct$1
    echo 9223372036854771712 >"$MEMORY_DIR/memory.limit_in_bytes"
    echo -1 >"$CPU_DIR/cpu.cfs_quota_us"
    echo 100000 >"$CPU_DIR/cpu.cfs_period_us"
    set_counter "$MEMORY_DIR/memory.stat" total_cache 0 total_rss 0 total_shmem 0 \
        total_pgpgin 0 total_pgfault 0 total_pgmajfault 0
    set_counter "$MEMORY_DIR/memory.oom_control" oom_kill_disable 0 under_oom 0 oom_kill 0
    set_counter "$MEMORY_DIR/memory.usage_in_bytes" 0
    set_counter "$MEMORY_DIR/memory.max_usage_in_bytes" 0
    set_cpu_ms 0
}

# set_memory ANON_BYTES [SHMEM_BYTES [CACHE_BYTES]]: the usage and the kernel's peak follow.
set_memory() {
    local anon=$(($1)) shmem=$((${2:-0})) cache=$((${3:-0} + ${2:-0})) usage=current peak=peak
    if [[ $SYSROOT_LAYOUT == v2 ]]; then
        set_counter "$MEMORY_DIR/memory.stat" anon "$anon" shmem "$shmem" file "$cache"
    else
        set_counter "$MEMORY_DIR/memory.stat" total_rss "$anon" total_shmem "$shmem" \
            total_cache "$cache"
        usage=usage_in_bytes peak=max_usage_in_bytes
    fi
    ((anon + cache < _peak_bytes)) || _peak_bytes=$((anon + cache))
    set_counter "$MEMORY_DIR/memory.$usage" $((anon + cache))
    set_counter "$MEMORY_DIR/memory.$peak" "$_peak_bytes"
}

# set_cpu_ms MILLISECONDS: all of it user time.
set_cpu_ms() {
    if [[ $SYSROOT_LAYOUT == v2 ]]; then
        set_counter "$CPU_DIR/cpu.stat" usage_usec $(($1 * 1000)) user_usec $(($1 * 1000)) \
            system_usec 0
    else
        set_counter "$CPU_DIR/cpuacct.usage" $(($1 * 1000000))
        set_counter "$CPU_DIR/cpuacct.stat" user $(($1 / 10)) system 0
    fi
}

# set_memory_limit BYTES
set_memory_limit() {
    if [[ $SYSROOT_LAYOUT == v2 ]]; then
        set_counter "$MEMORY_DIR/memory.max" $(($1))
    else
        set_counter "$MEMORY_DIR/memory.limit_in_bytes" $(($1))
    fi
}
