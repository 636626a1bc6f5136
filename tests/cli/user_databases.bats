# The setting user_databases, with root as the loader and accounts that every system has as users.
# shellcheck disable=SC2154 # bats sets stderr

load helpers

setup() {
    common_setup
    ((EUID == 0)) || skip 'only root can be several users'
    SITE=$(mktemp -d /tmp/jobmon-site.XXXXXX)
    chmod 755 "$SITE"
    cd "$SITE" || return
    install -d -m 1777 spool
    install -d -m 700 -o bin db
    install -d -o daemon home
    cp "$BUILD"/jobmon{,-monitor} .
    printf '%s\n' 'spool_dir = spool/%u' 'database = db/jobmon.db' 'user_databases = users/%u.db' >site.conf
    chmod a+rX jobmon* site.conf
    export JOBMON_CONFIG=$SITE/site.conf
}

teardown() {
    common_teardown && rm -rf "${SITE:-}"
}

# as USER COMMAND...
as() {
    env -u XDG_STATE_HOME -u USER HOME="$SITE/home" PATH="$SITE:$PATH" \
        setpriv --reuid="$1" --regid=65534 --clear-groups "${@:2}"
}

# export_of 'ID USER [STATE [NAME]]'...: as sacct would print them.
export_of() {
    local job id user state name
    echo 'JobID|User|State|Start|End|AllocCPUS|ReqMem|JobName'
    for job; do
        read -r id user state name <<<"$job"
        echo "$id|$user|${state:-COMPLETED}|2026-01-01T00:00:00|2026-01-01T01:00:00|2|8G|${name:-model}"
    done
}

import() {
    export_of "$@" | jobmon load --quiet --from sacct -
}

# folder_of USER WORD...: a finished job's folder in their spool.
folder_of() {
    fill-store "spool/$1/" <<<"started=2026-01-01T00:00:00Z wall_ms=1h scheduler=slurm name=model ${*:2}"
    chown -R "$1" "spool/$1"
}

# seen_by USER [COLUMNS]
seen_by() {
    as "$1" jobmon report --format csv --columns "${2:-job_id}" --sort job_id | tail -n +2 | paste -sd' '
}

# Their file has just what the site's has of them, in every table that reports read.
assert_is_copy() {
    local theirs="(SELECT id FROM job_rows WHERE user = '$1')"
    assert_equal "$(sqlite3 -readonly -cmd '.mode quote' "users/$1.db" \
        'SELECT * FROM jobs ORDER BY row_id; SELECT * FROM job_parts ORDER BY row_id;
        SELECT * FROM job_tags; SELECT * FROM recordings; SELECT id, row_id FROM records ORDER BY id;
        SELECT * FROM totals')" \
        "$(sqlite3 -cmd '.mode quote' db/jobmon.db "SELECT * FROM jobs WHERE row_id IN $theirs ORDER BY row_id;
        SELECT * FROM job_parts WHERE row_id IN $theirs ORDER BY row_id;
        SELECT * FROM job_tags WHERE row_id IN $theirs;
        SELECT * FROM recordings WHERE record_id IN (SELECT id FROM records WHERE row_id IN $theirs);
        SELECT id, row_id FROM records WHERE row_id IN $theirs ORDER BY id; SELECT count(*) FROM $theirs")"
}

@test "with no setting of their own, a user gets their job with Slurm's state, and nobody else's" {
    folder_of daemon job_id=1 max_rss_bytes=1G cpu_time_ms=1h series=20 tag:input=a
    folder_of nobody job_id=2 max_rss_bytes=2G cpu_time_ms=1h series=20 tag:input=secret
    import '1 daemon TIMEOUT' '2 nobody' '3 daemon'
    umask 077
    rm -r users
    jobmon load
    assert_equal "$(seen_by daemon job_id,state,max_rss_bytes)" '1,timeout,1073741824 3,succeeded,'
    assert_equal "$(seen_by nobody)" 2
    assert_is_copy daemon
    assert_equal "$(as daemon jobmon show 1 --format json)" "$(jobmon show 1 --format json)"
    assert_equal "$(as nobody jobmon suggest --format csv)" "$(jobmon suggest --user nobody --format csv)"
    assert_contains "$(as daemon jobmon doctor || true)" "daemon.db: 2 jobs"
    run -1 as daemon jobmon show 2
    run -1 as daemon jobmon report --database users/nobody.db
    assert_contains "$output" 'Permission denied'
    refute grep -q secret users/daemon.db
    assert_equal "$(stat -c '%U %a' users/*.db | paste -sd' ')" 'daemon 400 nobody 400'
}

@test "a running job comes from the spool, before the user has a database" {
    import '1 nobody'
    as daemon jobmon run --quiet --name fresh --interval 50ms -- sh -c 'until [ -e go ]; do sleep 0.05; done' 3>&- &
    top_lists_it() { [[ $(as daemon jobmon top --once --format csv) == *fresh* ]]; }
    wait_for top_lists_it
    local id
    id=$(as daemon jobmon top --once --format json | jq -r '.[0].job_id')
    assert_contains "$(as daemon jobmon show "$id")" running
    refute_contains "$(as nobody jobmon top --once)" fresh
    touch go
    wait $!
    run -0 as daemon jobmon report
    assert_contains "$output" "no database yet at $SITE/users/daemon.db"
    refute_contains "$output" "'jobmon load'"
}

@test "a user's own load has nothing to do, and a database of their own works as ever" {
    folder_of daemon job_id=1
    import '2 daemon'
    run -0 as daemon jobmon load
    assert_contains "$output" 'the site loads your jobs'
    run -1 as daemon jobmon load spool/daemon
    assert_contains "$output" --database
    assert_equal "$(JOBMON_DATABASE=home/mine.db seen_by daemon)" ''
    as daemon jobmon load --database home/mine.db
    assert_equal "$(JOBMON_DATABASE=home/mine.db seen_by daemon)" 1

    sed -i /^database/d site.conf
    assert_equal "$(seen_by daemon)" 2
    as daemon jobmon load
    assert_equal "$(seen_by daemon)" 1
    sed -i '1i database = db/jobmon.db' site.conf
    run -0 as daemon jobmon load
    assert_contains "$output" "--database $SITE/home/.local/state/jobmon/jobmon.db"
}

@test "a user can prune their own folders once the site has loaded them, but no rows" {
    folder_of daemon job_id=1 user=daemon
    jobmon load
    folder_of daemon job_id=2 user=daemon
    run -0 as daemon jobmon prune --older-than 1d
    assert_contains "$output" 'removed 1 job folder'
    assert_contains "$output" 'kept 1 old job folder'
    run -1 as daemon jobmon prune --older-than 1d --rows
    assert_equal "$(seen_by daemon)" 1
}

@test "root's load into another database leaves the users' alone" {
    import '1 daemon'
    export_of '2 daemon' | jobmon load --from sacct - --database other.db
    assert_equal "$(seen_by daemon)" 1
    export_of '3 daemon' | jobmon load --from sacct - --database db/jobmon.db
    assert_equal "$(seen_by daemon)" '1 3'
}

@test "it fills from an existing database, and then follows any loader, merges and prune in place" {
    folder_of daemon job_id=1 host=n1 max_rss_bytes=1G series=9
    export_of '2 daemon' '3 nobody' | as bin jobmon load --from sacct -
    jobmon load --user-databases=
    [[ ! -e users ]]
    jobmon load
    assert_equal "$(seen_by daemon)" '1 2'
    local inode untouched
    inode=$(stat -c %i users/daemon.db) untouched=$(stat -c %z users/nobody.db)

    export_of '1 daemon FAILED' | as bin jobmon load --from sacct -
    folder_of daemon job_id=2 max_rss_bytes=2G series=9
    folder_of daemon job_id=4 started=1h wall_ms=1m
    jobmon load
    assert_equal "$(seen_by daemon job_id,state)" '1,failed 2,succeeded 4,ended'
    assert_is_copy daemon
    assert_equal "$(stat -c %i users/daemon.db) $(stat -c %z users/nobody.db)" "$inode $untouched"

    jobmon prune --older-than 1d --rows
    assert_equal "$(seen_by daemon)/$(seen_by nobody)" 4/
    assert_is_copy daemon
    assert_equal "$(sqlite3 db/jobmon.db 'SELECT count(*) FROM user_changes')" 0
}

@test "a folder that claims another's name or job gets nothing of theirs, and gives them nothing" {
    folder_of daemon job_id=1 user=nobody
    folder_of daemon job_id=2 max_rss_bytes=1G
    import '1 nobody FAILED secret'
    jobmon load --quiet --from sacct - <<'END'
JobID|Account|State|Start|End
2|secret|FAILED|2026-01-01T00:00:00|2026-01-01T01:00:00
END
    jobmon load
    assert_equal "$(jobmon report --format csv --account secret --columns user | tail -n +2)" daemon
    assert_equal "$(seen_by daemon job_id,user,state,max_rss_bytes)" '1,daemon,ended, 2,daemon,ended,1073741824'
    assert_equal "$(seen_by nobody job_id,state)" 1,failed
    refute grep -q secret users/daemon.db
}

@test "odd names and people who have left get no file, and a bare uid gets one" {
    import '1 ../escape' '2 ..' '3 .jobmon-lock' '4 no-such-user' '5 %u' '6 -x' '7 00' '8 4294967295' '9 54321'
    assert_equal "$(find . -name '*.db' | sort | paste -sd' ')" './db/jobmon.db ./users/54321.db'
    assert_equal "$(seen_by 54321)" 9
}

@test "a folder that a user could change is refused, and the site's database is still loaded" {
    mkdir target
    install -d -m 1777 sticky
    install -d -m 775 group
    install -d home/roots
    as daemon ln -s "$SITE/target" sticky/link
    ln -s home/roots through
    local place
    for place in sticky/%u.db group/%u.db home/%u.db home/roots/%u.db sticky/link/%u.db through/%u.db; do
        JOBMON_USER_DATABASES=$place run -1 import '1 daemon'
        assert_matches "$output" 'not up to date: .*(does not belong to|by others than) root'
    done
    assert_contains "$(JOBMON_USER_DATABASES=group/%u.db jobmon doctor || true)" 'only root can change'
    install -d -o daemon each/daemon
    JOBMON_USER_DATABASES=each/%u/jobs.db run -1 import '1 daemon' '2 nobody'
    assert_equal "$(find . -name '*.db' | sort | paste -sd' ')" './db/jobmon.db ./each/nobody/jobs.db'

    ln -s target users
    jobmon load
    assert_equal "$(seen_by daemon)" 1
    run -2 jobmon load --user-databases all.db
    assert_contains "$output" 'lacks %u'
}

@test "a file that was changed, removed, locked or replaced by a link is made anew" {
    import '1 daemon'
    as daemon chmod 666 users/daemon.db
    as daemon sqlite3 users/daemon.db 'PRAGMA journal_mode = MEMORY; DELETE FROM job_rows'
    jobmon load
    assert_equal "$(seen_by daemon) $(stat -c %a users/daemon.db)" '1 400'

    rm users/daemon.db
    jobmon load
    assert_is_copy daemon

    echo kept >victim
    ln -sf ../victim users/daemon.db
    import '2 daemon'
    assert_equal "$(<victim) $(stat -c %U victim)" 'kept root'

    mkfifo commands
    as daemon sqlite3 users/daemon.db <commands >held 3>&- &
    exec 8>commands
    echo 'BEGIN; SELECT count(*) FROM jobs;' >&8
    wait_for file_is held 2
    import '3 daemon'
    exec 8>&-
    assert_equal "$(seen_by daemon)" '1 2 3'
}

@test "after a kill at any step a user gets whole answers or a plain no, and the next load mends it" {
    local call nth id=1 refusals=0
    import '1 daemon'
    for call in pwrite64 fsync unlink rename fchown; do
        for nth in 1 2 3; do
            ((++id))
            export_of "$id daemon" | jobmon load --quiet --from sacct - --user-databases=
            [[ $call != rename && $call != fchown ]] || chmod 600 users/daemon.db
            ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e "inject=/^$call:signal=KILL:when=$nth" \
                -P "$SITE"/users/daemon.db -P "$SITE"/users/daemon.db-journal -P "$SITE"/users/.jobmon-draft \
                jobmon load --quiet || true
            run as daemon jobmon report --format csv --columns job_id
            if ((status)); then
                assert_contains "$output" 'a load was interrupted'
                ((++refusals))
            else
                assert_between "$((${#lines[@]} - 1))" "id - 1" id
            fi
            jobmon load --quiet
            assert_is_copy daemon
        done
    done
    ((refusals > 0))
    assert_equal "$(find users -type f | sort | paste -sd' ')" 'users/.jobmon-lock users/daemon.db'
}
