# Assertions and waits shared by the command-line and guest tests. None of them forks.

# shellcheck disable=SC2034 # for the tests
KiB=1024 MiB=$((1024 * 1024)) GiB=$((1024 * 1024 * 1024))

# fail MESSAGE...
fail() {
    printf '%s\n' "$*" >&2
    return 1
}

# assert_equal ACTUAL EXPECTED [WHAT]
assert_equal() {
    [[ $1 == "$2" ]] || fail "${3:-value}: expected '$2', got '$1'"
}

# assert_between ACTUAL LOW HIGH [WHAT]: integers, both ends included.
assert_between() {
    if [[ ! $1 =~ ^-?[0-9]+$ ]] || (($1 < $2 || $1 > $3)); then
        fail "${4:-value}: expected $(($2)) to $(($3)), got '$1'"
    fi
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected '$2' in:"$'\n'"$1"
}

# refute_contains TEXT PART
refute_contains() {
    [[ $1 != *"$2"* ]] || fail "did not expect '$2' in:"$'\n'"$1"
}

# assert_matches TEXT REGEX
assert_matches() {
    [[ $1 =~ $2 ]] || fail "expected a match of '$2' in:"$'\n'"$1"
}

# refute COMMAND...: `! COMMAND` never fails a test, since `set -e` ignores it.
refute() {
    if "$@"; then
        fail "expected to fail: $*"
    fi
}

# uptime_ms VARIABLE: a clock that setting the date does not move.
uptime_ms() {
    local _seconds
    read -r _seconds _ </proc/uptime
    printf -v "$1" %d "$((10#${_seconds/./} * 10))"
}

# nap SECONDS: sleep by reading a FIFO that nobody writes to.
nap() {
    read -r -t "$1" <>"$NAP_FIFO" || true
}

# wait_for [-t SECONDS] COMMAND...: repeat COMMAND until it succeeds, 60 s at most by default.
wait_for() {
    local _limit=60 _start _now
    if [[ $1 == -t ]]; then
        _limit=$2
        shift 2
    fi
    uptime_ms _start
    until "$@"; do
        uptime_ms _now
        if ((_now - _start > _limit * 1000)); then
            fail "still false after $_limit s: $*"
            return
        fi
        nap "$WAIT_STEP_SECONDS"
    done
}

# Conditions for wait_for.

# file_is FILE TEXT: the first line is TEXT.
file_is() {
    local line
    [[ -e $1 ]] && read -r line <"$1" && [[ $line == "$2" ]]
}

# file_at_least FILE NUMBER
file_at_least() {
    local line
    [[ -e $1 ]] && read -r line <"$1" && [[ $line =~ ^[0-9]+$ ]] && ((10#$line >= $2))
}

# file_contains FILE PART
file_contains() {
    [[ -e $1 && $(<"$1") == *"$2"* ]]
}

# is_running PID: a zombie is not.
is_running() {
    local stat
    read -r stat 2>/dev/null <"/proc/$1/stat" && [[ ${stat##*) } != [ZX]* ]]
}

# has_ended PID
has_ended() {
    ! is_running "$1"
}

# job_column COLUMNS [REPORT_OPTION...]: load the spool, then print the columns as CSV, a line a
# job and no header.
job_column() {
    local csv
    load_spools || return
    csv=$(jobmon report --format csv --columns "$@") || return
    csv=${csv//$'\r'/}
    [[ $csv != *$'\n'* ]] || printf '%s\n' "${csv#*$'\n'}"
}
