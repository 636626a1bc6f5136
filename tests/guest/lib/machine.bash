# Cgroups, the disk and the ordinary user, the same on every layout. A CGROUP is a path as in
# /proc/PID/cgroup, such as /job or /system.slice/run-1.scope.

TEST_USER=tester TEST_UID=4321
DISK=/run/guest-tests/disk

case $LAYOUT in
v2) HIERARCHIES=(/sys/fs/cgroup) ;;
v1) HIERARCHIES=(/sys/fs/cgroup/{'cpu,cpuacct',cpuset,memory,devices,freezer,blkio,pids,systemd}) ;;
hybrid) HIERARCHIES=(/sys/fs/cgroup/{'cpu,cpuacct',cpuset,memory,devices,freezer,blkio,pids,systemd,unified}) ;;
esac

# cgroup_file CGROUP FILE: print the path of a file such as memory.stat.
cgroup_file() {
    if [[ $LAYOUT == v2 ]]; then
        echo "/sys/fs/cgroup/${1#/}/$2"
    else
        echo "/sys/fs/cgroup/${2%%.*}/${1#/}/$2"
    fi
}

# Create one level, with every controller.
_cgroup_create_level() {
    local dir=$1 parent=${1%/*}
    [[ ! -d ${HIERARCHIES[0]}$dir ]] || return 0
    if [[ $LAYOUT == v2 ]]; then
        echo '+cpuset +cpu +io +memory +pids' >"/sys/fs/cgroup$parent/cgroup.subtree_control"
    fi
    mkdir -p "${HIERARCHIES[@]/%/$dir}"
    echo "$dir" >>/run/guest-tests/cgroups
    if [[ $LAYOUT != v2 ]]; then
        echo 0-1 >"/sys/fs/cgroup/cpuset$dir/cpuset.cpus"
        echo 0 >"/sys/fs/cgroup/cpuset$dir/cpuset.mems"
    fi
}

# cgroup_create CGROUP [memory=SIZE] [cpu=PERCENT] [owner=USER]: with its parents. It is removed
# after the test. `owner` delegates it.
cgroup_create() {
    local path=/${1#/} parts part dir='' option value
    IFS=/ read -ra parts <<<"${path#/}"
    for part in "${parts[@]}"; do
        dir+=/$part
        _cgroup_create_level "$dir"
    done
    for option in "${@:2}"; do
        value=${option#*=}
        case $LAYOUT:$option in
        v2:memory=*) echo "$value" >"/sys/fs/cgroup$path/memory.max" ;;
        *:memory=*) echo "$value" >"/sys/fs/cgroup/memory$path/memory.limit_in_bytes" ;;
        v2:cpu=*) echo "$((value * 1000)) 100000" >"/sys/fs/cgroup$path/cpu.max" ;;
        *:cpu=*) echo "$((value * 1000))" >"/sys/fs/cgroup/cpu$path/cpu.cfs_quota_us" ;;
        *:owner=*) chown -R "$value:" "${HIERARCHIES[@]/%/$path}" ;;
        *) fail "cgroup_create: unknown option $option" ;;
        esac
    done
}

# cgroup_enter CGROUP [PID]: move a process there, by default this shell.
cgroup_enter() {
    local hierarchy
    for hierarchy in "${HIERARCHIES[@]}"; do
        echo "${2:-$BASHPID}" >"$hierarchy/${1#/}/cgroup.procs"
    done
}

# in_cgroup CGROUP COMMAND...: COMMAND is a program, or as_user and a program.
in_cgroup() {
    (_exec_in_cgroup "$@")
}

# spawn_in_cgroup CGROUP COMMAND...: the same in the background, with the program's pid in $!.
spawn_in_cgroup() {
    _exec_in_cgroup "$@" &
}

_exec_in_cgroup() {
    cgroup_enter "$1"
    shift
    [[ $1 != as_user ]] || _exec_as_user "${@:2}"
    exec "$@"
}

# cgroup_remove CGROUP: with all below it. It must hold no process.
cgroup_remove() {
    find "${HIERARCHIES[@]/%//${1#/}}" -depth -type d -delete
}

# cgroup_is_empty CGROUP: no process is in it.
cgroup_is_empty() {
    ! read -r _ <"${HIERARCHIES[0]}/${1#/}/cgroup.procs"
}

# cgroup_cpu_ms CGROUP: print the kernel's count of its CPU time.
cgroup_cpu_ms() {
    local value
    if [[ $LAYOUT == v2 ]]; then
        read -r _ value <"/sys/fs/cgroup/${1#/}/cpu.stat"
        echo $((value / 1000))
    else
        read -r value <"/sys/fs/cgroup/cpuacct/${1#/}/cpuacct.usage"
        echo $((value / 1000000))
    fi
}

remove_cgroups() {
    local dir
    while read -r dir; do
        [[ ! -d ${HIERARCHIES[0]}$dir ]] || cgroup_remove "$dir"
    done </run/guest-tests/cgroups
}

# as_user COMMAND...: run a program as $TEST_USER, with a spool and a database of that user's own.
as_user() {
    (_exec_as_user "$@")
}

_exec_as_user() {
    USER=$TEST_USER LOGNAME=$TEST_USER \
        JOBMON_SPOOL_DIR=$SCRATCH/user-spool JOBMON_DATABASE=$SCRATCH/user.db \
        exec setpriv --reuid "$TEST_UID" --regid "$TEST_UID" --clear-groups "$@"
}

# Load root's spool and the ordinary user's into root's database.
load_spools() {
    local spool spools=()
    for spool in "${JOBMON_SPOOL_DIR:-}" "$SCRATCH/user-spool"; do
        [[ ! -d $spool ]] || spools+=("$spool")
    done
    jobmon load "${spools[@]}" >&2
}

# mount_disk [SIZE]: a new ext4 file system (default 2G) at $DISK, for what needs a page cache.
mount_disk() {
    mkfs.ext4 -qF -m 0 -O ^has_journal -E nodiscard -N 4096 /dev/vda ${1:+"$1"} >/dev/null
    mkdir -p "$DISK"
    mount -o noinit_itable /dev/vda "$DISK"
    chmod 1777 "$DISK"
}

# enable_swap: use the disk as swap instead.
enable_swap() {
    mkswap -q /dev/vda 2>/dev/null
    swapon /dev/vda
}

thaw_disk() {
    [[ ! -d $DISK ]] || fsfreeze --unfreeze "$DISK" 2>/dev/null
}

release_disk() {
    [[ ! -d $DISK ]] || { umount "$DISK"; rmdir "$DISK"; }
    [[ $(</proc/swaps) != */dev/vda* ]] || swapoff /dev/vda
}
