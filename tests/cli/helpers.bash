# Loaded by every command-line test. A file with a setup or teardown of its own calls common_setup
# or common_teardown from it. See tests/README.md.

bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd -P)
BUILD=${JOBMON_BUILD:-$ROOT/build}
[[ $BUILD == /* ]] || BUILD=$PWD/$BUILD

# shellcheck source=tests/support/asserts.bash
source "$ROOT/tests/support/asserts.bash"
# shellcheck source=tests/support/sysroot.bash
source "$ROOT/tests/support/sysroot.bash"

setup() {
    common_setup
}

teardown() {
    common_teardown
}

# Leave the test in an empty folder, with a home of its own and no trace of a scheduler.
common_setup() {
    [[ -x $BUILD/jobmon ]] || fail "$BUILD/jobmon is not built"
    unset "${!JOBMON_@}" "${!SLURM@}" "${!PBS_@}" "${!LSB_@}" "${!SGE_@}" "${!FLUX_@}" \
        "${!CYLC_@}" "${!NXF_@}" "${!SNAKEMAKE_@}" "${!_CONDOR_@}" "${!KUBERNETES_@}" "${!LC_@}" \
        {CUDA,ROCR,HIP,NVIDIA}_VISIBLE_DEVICES \
        JOB_ID JOB_NAME NSLOTS NCPUS RESTARTED INVOCATION_ID NO_COLOR COLUMNS LANGUAGE
    SCRATCH=$BATS_TEST_TMPDIR/work
    export HOME=$BATS_TEST_TMPDIR/home
    export XDG_CONFIG_HOME=$HOME/.config XDG_STATE_HOME=$HOME/.local/state
    export XDG_CACHE_HOME=$HOME/.cache XDG_DATA_HOME=$HOME/.local/share
    export PATH=$BUILD:$BUILD/tests/programs:$PATH:$ROOT/.cache/unpacked/usr/bin
    export LANG=C.UTF-8 TZ=UTC
    # shellcheck disable=SC2034 # for the tests
    SPOOL=$XDG_STATE_HOME/jobmon/spool DATABASE=$XDG_STATE_HOME/jobmon/jobmon.db
    NAP_FIFO=$BATS_TEST_TMPDIR/nap WAIT_STEP_SECONDS=0.02

    # A detached monitor has no stderr, so sanitizers report to files, which teardown looks for.
    local log="log_path='$BATS_TEST_TMPDIR/sanitizer'"
    export ASAN_OPTIONS=$log UBSAN_OPTIONS=$log:print_stacktrace=1:halt_on_error=1

    # Every process that the test starts inherits this, however far it detaches.
    export STARTED_BY_TEST=$BATS_TEST_TMPDIR
    mkdir -p "$HOME" "$SCRATCH"
    mkfifo "$NAP_FIFO"
    cd "$SCRATCH" || return
}

common_teardown() {
    local report status=0
    wait_for -t 10 _end_started_processes || status=1
    for report in "$BATS_TEST_TMPDIR"/sanitizer.*; do
        [[ ! -s $report ]] || { cat "$report" && status=1; }
    done
    return "$status"
}

_end_started_processes() {
    local pids
    mapfile -t pids < <(started_pids)
    ((${#pids[@]})) || return 0
    kill -KILL "${pids[@]}" 2>/dev/null
    return 1
}

# Print the pid of each live program that this test started.
started_pids() (
    export -n STARTED_BY_TEST
    grep -lsxzF "STARTED_BY_TEST=$STARTED_BY_TEST" /proc/[0-9]*/environ | cut -d/ -f3 || true
)

# Print those of them that are jobmon's own.
monitor_pids() {
    local pid name
    for pid in $(started_pids); do
        if read -r name 2>/dev/null <"/proc/$pid/comm" && [[ $name == jobmon* ]]; then
            echo "$pid"
        fi
    done
}

# A condition for wait_for.
no_monitor_left() {
    [[ ! $(monitor_pids) ]]
}

load_spools() {
    jobmon load >&2
}

# assert_status N: of the last `run`.
assert_status() {
    ((status == $1)) || fail "expected status $1, got $status:"$'\n'"$output"$'\n'"${stderr:-}"
}
