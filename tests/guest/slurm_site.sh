# docs/site.md, word for word: with slurmdbd, two nodes and two users, under a Slurm that keeps CPU
# time in no cgroup on v1. The jobs run in the last minutes of November 2026.
layouts v1
needs_slurm 2
time_limit 400
slurm_conf JobAcctGatherType=jobacct_gather/linux SlurmUser=slurm SlurmdTimeout=0 MinJobAge=3600
slurm_conf AccountingStorageType=accounting_storage/slurmdbd AccountingStoreFlags=job_comment
needs_system run_a_month_of_jobs

# shellcheck source=tests/support/recipe.bash
source "$ROOT/tests/support/recipe.bash"

JOBS=/scratch/jobs OTHER=other ROWS=9

# follow HEADING [NUMBER]: run that block of the page.
follow() {
    bash -e -o pipefail -c "$(recipe "$1" "${2:-1}" site)"
}

# stand_in NAME SCRIPT
stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"/usr/local/bin/$1"
    chmod +x "/usr/local/bin/$1"
}

before_slurm() {
    export PATH=/usr/local/bin:$PATH
    date --set '2026-11-30 23:00' >/dev/null
    sed -i /^slurm:/d /etc/passwd /etc/group
    printf '%s\n' slurm:x:4320:4320::/nonexistent:/bin/sh "$OTHER:x:4322:4322::/scratch:/bin/bash" >>/etc/passwd
    printf '%s\n' slurm:x:4320: "$OTHER:x:4322:" >>/etc/group

    # As the package would leave it. The programs look for ../etc.
    mkdir -p /etc/slurm /etc/cron.d /usr/local/bin
    ln -sf /run/guest-tests/bin/jobmon /usr/bin/jobmon
    ln -s /etc /run/guest-tests/etc
    rm -rf /usr/share/jobmon
    ln -s "$ROOT/etc" /usr/share/jobmon
    cp "$ROOT/etc/jobmon.conf" /etc
    : >/etc/slurm/slurm.conf

    install -d -m 1777 /run/mail
    install -m 666 /dev/null /run/syslog
    stand_in logger 'cat >>/run/syslog'
    stand_in systemctl 'echo "$@" >>/run/systemctl'
    # shellcheck disable=SC2016 # the script expands it
    stand_in mail '{ echo "$2"; cat; } >"/run/mail/.$$"; mv "/run/mail/.$$" "/run/mail/$4.$$"'

    follow '1. On every host'
    follow '2. On the controller' 2>/dev/null
    follow '3. On the nodes'
    follow "The summary in Slurm's own mail"
    slurm_conf "$(grep '^[A-Z]' /etc/slurm/slurm.conf)"
}

setup() {
    unset "${!JOBMON_@}"
    export PATH=/usr/local/bin:$PATH
}

# run_timer NAME [VARIABLE=VALUE]: the command of its service, if the page has enabled it.
run_timer() {
    local unit=$ROOT/etc/systemd/$1.service variables
    grep -q "^enable --now.* $1.timer" /run/systemctl
    mapfile -t variables < <(sed -n 's/^Environment=//p' "$unit")
    env -i PATH=/usr/bin "${variables[@]}" "${@:2}" sh -c "$(sed -n 's/^ExecStart=//p' "$unit")"
}

# as USER COMMAND...: with no setting of their own.
as() {
    env -i PATH="$PATH" HOME=/scratch setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"
}

# submit USER NAME SCRIPT [OPTION...]
submit() {
    as "$1" sbatch --parsable --job-name="$2" --output="$JOBS/%j.out" "${@:4}" <<<$'#!/bin/bash\n'"$3"
}

# rows USER COLUMNS [FILTER...]
rows() {
    as "$1" jobmon report --format csv --columns "$2" --sort job_id,attempt "${@:3}" | tail -n +2
}

# So that a test leaves the site's as it was.
use_copy_of_database() {
    cp /shared/jobmon/db/jobmon.db copy.db
    export JOBMON_DATABASE=copy.db
}

has_rows() {
    (($(rows root job_id | wc -l) == $1))
}

top_lists() {
    [[ $(as "$1" jobmon top --once --format csv) == *"$2"* ]]
}

is_december() {
    [[ $(printf '%(%m)T') == 12 ]]
}

accounting_is_complete() {
    [[ $(sacct --allusers --allocations --duplicates --noheader --starttime 2026-11-30 --format End |
        grep -c 2026) == "$ROWS" ]]
}

run_a_month_of_jobs() {
    setup
    install -d -m 1777 "$JOBS"
    cd "$JOBS" || return
    sacctmgr --immediate --quiet <<END
add account physics,biology
add user $TEST_USER account=physics
add user $OTHER account=biology
END
    local cancelled requeued
    submit "$TEST_USER" good 'srun workload hold 40M burn 2s sleep 2s; echo end' \
        --nodes=2 --ntasks=2 --time=9 --account=physics --mail-type=BEGIN,END >good.id
    cancelled=$(submit "$TEST_USER" cancelled 'exec workload touch started wait-for nothing' --account=physics)
    requeued=$(submit "$OTHER" requeued '((SLURM_RESTART_COUNT)) || exec workload touch held wait-for nothing' \
        --requeue --account=biology)
    submit "$OTHER" bad 'exit 3' --array=4-5 --account=biology --mail-type=FAIL >array.id
    submit "$OTHER" $'odd|name\n9|9' true --account=biology --comment=$'a|b\nc'
    wait_for -t 240 test -e started
    wait_for -t 60 top_lists "$TEST_USER" cancelled
    as "$TEST_USER" jobmon show "$cancelled" >show.own
    as "$OTHER" jobmon top --once --format csv >top.other
    scancel "$cancelled"
    wait_for -t 240 test -e held
    slurm_requeue "$requeued"
    slurm_wait

    # Only now, with no job running, may the clock jump. These two run into December.
    date --set '2026-11-30 23:59:50'
    submit "$TEST_USER" 5f0c2a64-1b7e-4c3d-9a58-2e6b7d41c0f3 'workload wait-for december' \
        --cpus-per-task=2 --account=physics --comment=rule_align_wildcards_a >rule.id
    submit "$OTHER" late 'workload wait-for december' --account=biology
    wait_for -t 60 is_december
    nap 5
    touch december
    slurm_wait
    wait_for -t 120 has_rows "$ROWS"
    wait_for -t 120 accounting_is_complete
    run_timer jobmon-load
}

test_scripts_that_never_mention_jobmon_get_slurms_own_outcome() {
    has_rows "$ROWS"
    assert_equal "$(</run/syslog)" ''
    assert_equal "$(<"$JOBS/$(<"$JOBS/good.id").out")" end
    good() { rows "$TEST_USER" "$1" --name good; }
    assert_equal "$(good state,exit_status,user,time_limit_ms,nodes_seen,scope,memory_source,cpu_source)" \
        "succeeded,0,$TEST_USER,540000,2,job,cgroup-v1,proc"
    assert_equal "$(good account,partition,qos,cluster,ntasks)" physics,main,normal,test,2
    assert_between "$(good queue_wait_ms)" 0 600000
    assert_between "$(good max_rss_bytes)" 40*MiB 55*MiB
    assert_between "$(good cpu_time_ms)" 4000 "2*$(good wall_ms)"
    assert_equal "$(rows "$TEST_USER" family --job-id "$(<"$JOBS/rule.id")")" align
    assert_equal "$(rows "$TEST_USER" state,memory_source --name cancelled)" cancelled,cgroup-v1
    assert_equal "$(rows "$OTHER" attempt,state --name requeued)" $'1,cancelled\n2,succeeded'
    assert_equal "$(rows "$OTHER" array_index,state,exit_status,memory_source --array-id "$(<"$JOBS/array.id")")" \
        $'4,failed,3,cgroup-v1\n5,failed,3,cgroup-v1'
}

test_each_user_sees_their_own_jobs_and_no_others() {
    local user good
    good=$(<"$JOBS/good.id")
    for user in "$TEST_USER" "$OTHER"; do
        assert_equal "$(rows "$user" all)" "$(rows root all --user "$user")"
    done
    assert_equal "$(as "$TEST_USER" jobmon show "$good")" "$(jobmon show "$good")"
    assert_contains "$(as "$TEST_USER" jobmon suggest --name good --format csv)" good
    assert_contains "$(<"$JOBS/show.own")" running
    refute_contains "$(<"$JOBS/top.other")" cancelled
    refute as "$OTHER" jobmon show "$good"
    assert_equal "$(as "$OTHER" find /shared/jobmon -type f -readable ! -user "$OTHER" 2>/dev/null)" ''

    run_timer jobmon-prune
    run_timer jobmon-prune KEEP_FOR=1s
    assert_contains "$(as "$TEST_USER" jobmon show "$good")" succeeded
}

# Core-seconds, as lines of ACCOUNT|NUMBER.
november_by_jobmon() {
    jobmon report --during 2026-11 --by account --format json "$@" |
        jq -r '.[] | "\(.account)|\(.core_hours * 3600 | round)"' | sort
}

november_by_sreport() {
    sreport --noheader --parsable2 -t seconds cluster AccountUtilizationByUser start=2026-11-01 end=2026-12-01 \
        format=Login,Account,Used | sed -n '/^|root/d; s/^|//p' | sort
}

has_rolled_up() {
    sacctmgr --immediate --quiet rollup 2026-11-30T23:00 2026-12-01T00:00
    [[ $(november_by_sreport) ]]
}

test_the_months_core_hours_agree_with_sreport() {
    local account seconds truth measured cpus
    use_copy_of_database
    follow "4. With Slurm's accounting"
    follow 'The monthly report' 1 | tee month
    assert_matches "$(<month)" 'physics +[23] '
    follow 'The monthly report' 2
    assert_contains "$(head -c 100 2026-11.html)" html

    wait_for -t 120 has_rolled_up
    truth=$(november_by_sreport)
    JOBMON_DATABASE=sacct.db follow "4. With Slurm's accounting"
    assert_equal "$(november_by_jobmon --database sacct.db)" "$truth"
    # A row with the monitors' times may lack 5 s or 5% of Slurm's. A job that is slow to die has more.
    while IFS='|' read -r account seconds; do
        measured=$(november_by_jobmon --account "$account")
        cpus=$(rows root cpus --database copy.db --account "$account" --during 2026-11 | paste -sd+)
        echo "sreport has $account|$seconds, and jobmon $measured"
        assert_between "${measured#*|}" "$seconds * 95 / 100 - 7 * ($cpus)" "$seconds + 30 * ($cpus)"
    done <<<"$truth"
}

test_sacct_loads_into_the_same_rows() {
    local columns=job_id,attempt,user,account,partition,qos,cluster,submitted,array_id,state,cpus,nodes
    local before page
    before=$(rows root "$columns")
    for page in "4. With Slurm's accounting" 'Earlier jobs'; do
        cp /shared/jobmon/db/jobmon.db joined.db
        JOBMON_DATABASE=joined.db follow "$page"
        assert_equal "$(rows root "$columns" --database joined.db)" "$before"
        JOBMON_DATABASE=$page.db follow "$page"
        assert_equal "$(rows root "$columns" --database "$page.db")" "$before"
    done
    as "$TEST_USER" bash -c "$(recipe Slurm 1 import) --database own.db"
    columns+=,family
    assert_equal "$(rows root "$columns" --database own.db)" "$(rows "$TEST_USER" "$columns")"
}

send_held_mail() {
    sh -c "$(cut -d' ' -f7- /etc/cron.d/jobmon-mail)"
    [[ ! $(ls /var/spool/jobmon-mail) ]]
}

test_users_get_their_mail() {
    assert_matches "$(cat "/run/mail/$TEST_USER".*)" '^Slurm Job_id=[0-9]+ Name=good Began[^'$'\n'']*$'
    rm /run/mail/*
    WAIT_STEP_SECONDS=2 wait_for -t 120 send_held_mail
    head -n 5 /run/mail/*
    assert_equal "$(tail -n +2 "/run/mail/$TEST_USER".*)" "$(jobmon show "$(<"$JOBS/good.id")")"
    assert_equal "$(tail -n +2 "/run/mail/$OTHER".*)" "$(jobmon show "$(<"$JOBS/array.id")")"
    rm /run/mail/*

    # These jobs are too small to be worth a word, so one user gets large ones.
    use_copy_of_database
    jobmon load --from sacct - <<END
JobID|User|State|Start|End|AllocCPUS|ReqMem|JobName
901|$OTHER|OUT_OF_MEMORY|2026-11-28T00:00:00|2026-11-29T00:00:00|64|64G|bigmodel
902|$OTHER|OUT_OF_MEMORY|2026-11-29T00:00:00|2026-11-30T00:00:00|64|64G|bigmodel
END
    follow 'A weekly mail to each user'
    assert_contains "$(cat "/run/mail/$OTHER".*)" bigmodel
    assert_equal "$(tail -n +2 "/run/mail/$OTHER".*)" "$(jobmon digest --during 7d.. --user "$OTHER")"
    refute grep -rq bigmodel /run/mail --exclude="$OTHER.*"
}
