# For a file whose jobs all run side by side before its first test. The tests read their rows.
# shellcheck source=tests/support/recipe.bash
source "$ROOT/tests/support/recipe.bash"

JOBS=/run/batch-jobs
# A model's line. Its memory moves, so its record is up to date even if the monitor is killed too.
# shellcheck disable=SC2034 # for the tests
UNTIL_KILLED='workload grow 1M 900s'

# Gives the ordinary user a home that outlasts the tests, and keeps look-ups off the network.
prepare_jobs() {
    echo '127.0.0.1 localhost' >/etc/hosts
    sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf # or each command waits minutes for DNS
    sed -i "/^$TEST_USER:/s#:/scratch:#:$JOBS:#" /etc/passwd
    install -d -o "$TEST_USER" "$JOBS"
}

# enter_job NAME LINE...: make a folder with these lines as the script ./model, and go there.
enter_job() {
    mkdir -m 777 "$JOBS/$1"
    cd "$JOBS/$1" || return
    printf '%s\n' '#!/bin/bash' "${@:2}" >model
    chmod +x model
}

# A model's line: it holds that much until its monitor has seen it, and then takes further steps.
# holds MIB [STEP...]
holds() {
    echo "workload hold $1M wait-for $JOBS/seen-$1 ${*:2}"
}

# release_when_seen MIB [FOLDER...]: let those go on that hold that much. Each size is one job's.
release_when_seen() {
    wait_for -t 400 _some_peak_is_near "$@"
    : >"$JOBS/seen-$1"
}

_some_peak_is_near() {
    local file bytes
    # shellcheck disable=SC2086 # the folders may be patterns
    for file in "$JOBS"/.local/state/jobmon/spool/*/max_rss ${2:+$2/max_rss}; do
        read -r bytes 2>/dev/null <"$file" || continue
        ((bytes < $1 * MiB || bytes > ($1 + 8) * MiB)) || return 0
    done
    return 1
}

# submit COMMAND...: as the ordinary user, with jobmon's default places.
submit() {
    HOME=$JOBS setpriv --reuid "$TEST_UID" --regid "$TEST_UID" --clear-groups "$@"
}

# load_ended_jobs [FOLDER...]: a monitor that is killed with its job is missed only after 3 minutes.
load_ended_jobs() {
    WAIT_STEP_SECONDS=5 wait_for -t 240 _load_and_find_none_running "$@"
}

_load_and_find_none_running() {
    about_jobs load "$JOBS/.local/state/jobmon/spool" "$@" &&
        [[ $(about_jobs report --format csv --columns state) != *running* ]]
}

# rows NAME COLUMNS: print the rows of that name as CSV without a header, with spaces between them.
rows() {
    local csv
    csv=$(about_jobs report --name "$1" --sort job_id,attempt --format csv --columns "$2")
    csv=${csv//$'\r'/}
    csv=${csv#*$'\n'}
    echo "${csv//$'\n'/ }"
}

# advice NAME COLUMN: print that figure of `jobmon suggest`.
advice() {
    about_jobs suggest --name "$1" --format json | jq ".[0].$2"
}

# advised_lines NAME SYNTAX: from that name's runs so far. A long one that was cancelled is added,
# so that the advised time is enough on a busy machine too.
advised_lines() {
    local JOBMON_DATABASE=$JOBS/advice.db
    export JOBMON_DATABASE
    jobmon load --quiet "$JOBS/.local/state/jobmon/spool"
    fill-store "$JOBMON_DATABASE" <<<"job_id=old-$1 name=$1 user=$TEST_USER state=cancelled wall_ms=10m"
    jobmon suggest --name "$1" --for "$2"
}

# join_history FORMAT FILE: loads it into a copy of the rows, which the test then reads. No row may be
# new but that of DAGMan's own job.
join_history() {
    local columns=job_id,attempt,name before
    cp "$JOBS"/rows.db* "$SCRATCH"
    JOBS=$SCRATCH
    before=$(about_jobs report --sort job_id,attempt --format csv --columns $columns)
    about_jobs load --from "$1" "$2"
    assert_equal "$(about_jobs report --sort job_id,attempt --format csv --columns $columns |
        grep -v dag)" "$before"
}

# about_jobs COMMAND...: a command of jobmon's, on those rows.
about_jobs() {
    jobmon "$@" --database "$JOBS/rows.db"
}
