# Files written by earlier versions. See tests/fixtures/README.md.

load ../cli/helpers
load ../cli/store
load torment

SITE=$ROOT/tests/fixtures/format-1/site

old_database() {
    mkdir -p "${DATABASE%/*}"
    sqlite3 "$DATABASE" <"$SITE/database.sql"
}

figures() {
    grep -oE '[0-9]+(\.[0-9]+)?( [KMGT]iB|[a-z%]*)' || true
}

# same_answer FILE: stdin says what FILE does. It may have more keys, or more columns at the end.
# Text for people may be reworded, but keeps its figures.
same_answer() {
    case $1 in
    *.json)
        # shellcheck disable=SC2016 # jq's variables
        jq -e --slurpfile old "$1" '. as $new | $old[0] as $old
            | all($old | paths; . as $path | ($old | getpath($path)) as $a | ($new | getpath($path)) as $b
                | if $a | type == "object" then ($a | keys) - ($b | keys) == []
                  elif $a | type == "array" then ($a | length) == ($b | length) else $a == $b end)' >/dev/null
        ;;
    *.csv)
        awk 'FILENAME == ARGV[1] { old[++count] = $0 ","; next }
            index($0 ",", old[++seen]) != 1 { print "now: " $0 "\nwas: " old[seen]; differs = 1 }
            END { exit differs || seen != count }' "$1" -
        ;;
    *) figures | diff <(figures <"$1") - ;;
    esac
}

# assert_old_answers COMMAND...: which runs jobmon.
assert_old_answers() {
    local answer words
    while read -r answer words; do
        # shellcheck disable=SC2086 # several words
        "$@" $words | same_answer "$SITE/answers/$answer" || fail "jobmon $words has changed"
    done <"$SITE/questions.txt"
}

assert_old_view() {
    sqlite3 -csv -header "$DATABASE" 'SELECT * FROM jobs ORDER BY started, job_id, step' |
        same_answer "$SITE/answers/view.csv"
}

@test "folders of format 1 give the answers that they gave then" {
    cp -r "$SITE/spool" .
    jobmon load spool
    jobmon load --from sacct "$SITE/sacct.txt"
    assert_old_answers jobmon
}

@test "so does a database of format 1, before and after the load that migrates it" {
    old_database
    cp "$DATABASE" before
    assert_old_answers jobmon
    cmp before "$DATABASE"
    cp -r "$SITE/spool" .
    run -0 jobmon load spool
    assert_contains "$output" "0 new"
    assert_equal "$(sqlite3 "$DATABASE" 'PRAGMA user_version')" 2
    assert_old_answers jobmon
    assert_old_view
}

@test "its jobs gain their nodes and their array's id, without their folders" {
    old_database
    mkdir empty
    jobmon load empty
    assert_equal "$(rows array_id 'array_id NOT NULL')" 109
    assert_equal "$(sqlite3 "$DATABASE" "SELECT p.name, p.cpu_time_ms / 3600000 FROM jobs JOIN job_parts p USING (row_id)
        WHERE job_id = '108' AND step IS NULL" | paste -sd' ')" 'n1|7 n2|6'
}

@test "a user who can only read gets the same answers from it" {
    local shared as_reader=() result=0
    shared=$(mktemp -d /tmp/jobmon-shared.XXXXXX)
    DATABASE=$shared/db old_database
    cp "$BUILD/jobmon" "$shared"
    chmod -R a=rX "$shared"
    ((EUID != 0)) || as_reader=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    as_reader+=(env "HOME=$shared" XDG_CONFIG_HOME= "JOBMON_DATABASE=$shared/db" "$shared/jobmon")
    (assert_old_answers "${as_reader[@]}") || result=$?
    "${as_reader[@]}" report --parts node --format csv >parts || result=$?
    chmod -R u+w "$shared"
    rm -r "$shared"
    ((result == 0))
}

@test "prune removes the folders that a database of format 1 holds, and no other" {
    old_database
    mkdir -p "$SPOOL"
    cp -r "$SITE"/spool/* "$SPOOL"
    echo 'came later' >"$SPOOL/oom/jobmon.snapshot"
    jobmon prune --older-than 0
    assert_equal "$(ls "$SPOOL")" oom
}

@test "the migration survives a kill, a failed call or a full disk at any point" {
    DATABASE=$PWD/before.db old_database
    mkdir -p "$SPOOL"
    cp -r "$SITE/spool/wide-2" "$SPOOL"
    survives 100 load kill
    survives 100 load io-once
    survives 10 load disk-full
}

@test "a job folder of format 1 gives its figures, from the folder and from the database" {
    local source
    cp -r "$ROOT/tests/fixtures/format-1/job" .
    jobmon load job
    run jobmon report --format csv --sort attempt --columns \
        job_id,attempt,name,user,host,state,exit_status,started,wall_ms,cpus,max_rss_bytes,memory_limit_bytes,cpu_time_ms,stalled_ms,tag:commit
    assert_equal "$(tail -n +2 <<<"${output//$'\r'/}")" \
        "41,1,model 100%,ann,n1,failed,1,2026-12-25T10:04:55Z,1422,4,1610612736,2147483648,700,0,abc
41,2,model 100%,ann,n1,succeeded,0,2026-12-25T10:04:57Z,3334,4,1073741824,2147483648,2500,1616,abc"

    for source in ./job 41; do
        jobmon show "$source" --format json >shown
        assert_equal "$(jq -r '[.series[].rss_bytes / 1048576] | unique | join(" ")' shown)" \
            '0 256 768 1024'
        assert_equal "$(jq -r '.series[-1] | "\(.offset_ms) \(.cpu_time_ms)"' shown)" '3334 2500'
        assert_contains "$(jq -r .snapshot shown)" 'waiting for input'
    done
}
