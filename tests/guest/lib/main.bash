# The guest's side of tests/guest/run. $1 has a line "TEST FILE" for each test to run.
# A fork is slow under emulation, so this uses builtins wherever it can.
set -u
[[ -d /run/vm-run ]] || { echo "this runs only in the guest: use tests/guest/run" >&2 && exit 2; }

STATE=/run/guest-tests
NAP_FIFO=$STATE/nap
WAIT_STEP_SECONDS=0.1
export ROOT BUILD LAYOUT NAP_FIFO WAIT_STEP_SECONDS
export PATH=$STATE/bin:/usr/sbin:/usr/bin:/sbin:/bin

# shellcheck source=tests/support/asserts.bash
source "$ROOT/tests/support/asserts.bash"
# shellcheck source=tests/guest/lib/declare.bash
source "$ROOT/tests/guest/lib/declare.bash"
# shellcheck source=tests/guest/lib/machine.bash
source "$ROOT/tests/guest/lib/machine.bash"
# shellcheck source=tests/guest/lib/slurm.bash
source "$ROOT/tests/guest/lib/slurm.bash"

prepare_guest() {
    local program programs=() dir parents=()
    for program in "$BUILD"/jobmon{,-monitor,-gpu} "$BUILD"/tests/programs/*; do
        [[ ! -f $program || ! -x $program ]] || programs+=("$program")
    done
    mkdir -p "$STATE/bin" /scratch
    mount -t tmpfs -o size=90% tmpfs /scratch
    mkfifo -m 666 "$NAP_FIFO" "$STATE/status"
    cp "${programs[@]}" "$STATE/bin"

    # The ordinary user must reach the checkout, even below a private home directory.
    for dir in "$ROOT" "$BUILD"; do
        while [[ $dir ]]; do parents+=("$dir") && dir=${dir%/*}; done
    done
    chmod a+rx "${parents[@]}" "$STATE"/bin/*
    echo "$TEST_USER:x:$TEST_UID:$TEST_UID::/scratch:/bin/bash" >>/etc/passwd
    echo "$TEST_USER:x:$TEST_UID:" >>/etc/group
}

# start_slurm FILE: if FILE asks for it. All files of one boot ask for the same.
start_slurm() (
    # shellcheck source=/dev/null
    source "$1"
    ((_slurm_nodes)) || exit 0
    before_slurm
    SLURM_NODES=$_slurm_nodes SLURM_CONF_EXTRA=$_slurm_conf CGROUP_CONF_EXTRA=$_cgroup_conf \
        "$ROOT/tests/vm/slurm-up"
)

# start_system FILE: what FILE asks for with needs_system, once a boot. A failure fails its tests.
start_system() (
    # shellcheck source=/dev/null
    source "$1"
    local log=$STATE/$_start_system.log start_ms end_ms line
    [[ $_start_system && ! -e $log ]] || exit 0
    uptime_ms start_ms
    (
        trap 'print_failure $?' ERR
        set -eE -o pipefail
        "$_start_system"
    ) >"$log" 2>&1
    # shellcheck disable=SC2181 # in a condition, set -e would be ignored
    (($? == 0)) || while IFS= read -r line; do echo "#   $line"; done <"$log"
    uptime_ms end_ms
    echo "# $_start_system took $((end_ms - start_ms)) ms"
)

# skip REASON
skip() {
    echo "$*" >"$STATE/skipped"
    exit 0
}

# print_failure STATUS: with the calls that led there.
print_failure() {
    local level calls=''
    for ((level = 1; level < ${#FUNCNAME[@]}; level++)); do
        [[ ${FUNCNAME[level]} != test_body ]] || break
        calls+=" ${BASH_SOURCE[level]##*/}:${BASH_LINENO[level - 1]}"
    done
    echo "status $1 from '$BASH_COMMAND' at$calls" >&2
}

# The subshell in which a test runs.
test_body() (
    cd "$SCRATCH" || exit
    export HOME=$SCRATCH JOBMON_SPOOL_DIR=$SCRATCH/spool JOBMON_DATABASE=$SCRATCH/jobmon.db
    trap teardown EXIT
    trap 'print_failure $?' ERR
    set -eE -o pipefail
    shopt -s inherit_errexit
    setup
    "$1"
)

# end_processes_since 'DIR...': kill what the test left, which is every process not in the list.
end_processes_since() {
    local dir round left
    for ((round = 0; round < 100; round++)); do
        left=()
        for dir in /proc/[0-9]*; do
            [[ " $1 " == *" $dir "* || ! -e $dir/exe ]] || left+=("${dir#/proc/}")
        done
        ((${#left[@]})) || return 0
        kill -KILL "${left[@]}" 2>/dev/null
        nap 0.05
    done
}

# run_test NAME FILE
run_test() (
    local area=${2##*/} limit before=(/proc/[0-9]*) status start_ms end_ms note line
    # shellcheck source=/dev/null
    source "$2"
    limit=${_time_limits[$1]:-$_time_limit}
    export SCRATCH=/scratch/${area%.sh}-$1
    mkdir -m 1777 "$SCRATCH"
    : >"$STATE/skipped"
    : >"$STATE/cgroups"
    : >"$STATE/output"

    uptime_ms start_ms
    exec 3<>"$STATE/status"
    set -m # without job control, a background command ignores SIGINT
    {
        test_body "$1" 3>&-
        echo $? >&3
    } >>"$STATE/output" 2>&1 &
    set +m
    disown
    read -r -t "$limit" -u 3 status || status="no end after $limit s"
    uptime_ms end_ms

    note="$((end_ms - start_ms)) ms"
    [[ ! -s $STATE/skipped ]] || note="SKIP $(<"$STATE/skipped")"
    if [[ $status == 0 ]]; then
        echo "ok ${area%.sh}/$1 [$LAYOUT] # $note"
    else
        echo "not ok ${area%.sh}/$1 [$LAYOUT] # $note, status: $status"
    fi
    if [[ $status != 0 ]] || ((VERBOSE)); then
        while IFS= read -r line || [[ $line ]]; do echo "#   $line"; done <"$STATE/output"
    fi

    thaw_disk
    ((!_slurm_nodes)) || slurm_cancel_all
    end_processes_since "${before[*]}"
    release_disk
    remove_cgroups
    rm -rf "$SCRATCH"
)

prepare_guest
read -r _ first_file <<<"$1"
start_slurm "$first_file" || exit
while read -r name file; do
    start_system "$file" </dev/null
    run_test "$name" "$file" </dev/null
done <<<"$1"
