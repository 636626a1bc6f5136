#!/usr/bin/env bats
# The job folder: attempts, names, privacy, and folders that are damaged or not what they seem.

load helpers

setup() {
    common_setup
    fake_sysroot v2
}

# finished_job BYTES [OPTION...]
finished_job() {
    set_memory "$1"
    bash -c 'jobmon start --strict --source cgroup "$@"; :' - --sysroot "$SYSROOT" "${@:2}"
    wait_for no_monitor_left
}

@test "a new attempt starts its files afresh" {
    mkdir job
    echo 123456789 >job/max_rss
    finished_job 42 --dir job
    assert_equal "$(od -An -c job/max_rss | tr -d ' ')" '42\n'
}

@test "a requeued job in the same folder keeps its earlier attempt, and inherits nothing" {
    finished_job 8192 --dir job --job-id 7 --tag first=yes
    jobmon stop --dir job --exit-status 1
    jobmon load job
    finished_job 4096 --dir job --job-id 7
    jobmon load job
    assert_matches "$(job_column job_id,attempt,max_rss_bytes,exit_status --sort attempt)" \
        $'^7,1,8192,1\n7,2,4096,0?$'
    assert_equal "$(job_column attempt --tag first)" 1
}

@test "a folder whose monitor was killed is free for the next attempt" {
    jobmon start --sysroot "$SYSROOT" --source cgroup --dir job
    kill -KILL "$(monitor_pids)"
    finished_job 4096 --dir job
    assert_equal "$(<job/max_rss)" 4096
    test -s job/jobmon.attempt-1/jobmon.record
}

@test "%j and %h are filled in, and an id cannot lead out of its folder" {
    finished_job 1 --dir 'out/%j@%h/100%%' --job-id ../up
    test -s "out/.._up@$(uname -n)/100%/max_rss"
    finished_job 1 --dir 'out/%j/x' --job-id ..
    test -s out/__/x/max_rss
    SLURM_JOB_ID=3 finished_job 1 --spool-dir "$SCRATCH/site/%u"
    test -s "site/$(id -un)/3.$(uname -n)."*/max_rss
}

@test "folders are private whatever the umask" {
    umask 0
    finished_job 1
    assert_equal "$(stat -c %a "$SPOOL" "$SPOOL"/* "$SPOOL"/*/* | uniq)" $'700\n600'
}

@test "any bytes in a name or a tag come back whole" {
    text=$'a b=%41\n\nend\ncheck 1\r\e[0m\xff\\'
    finished_job 1 --name "$text" --tag "k %=$text"
    jobmon load
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT lower(hex(name)) FROM jobs')" \
        "$(printf %s "$text" | od -An -v -tx1 | tr -d ' \n')"
    assert_equal "$(job_column max_rss_bytes --tag "k %=$text")" 1
}

@test "a damaged folder is named with its file, line and cause" {
    finished_job 4096 --dir good
    while IFS='|' read -r damage message; do
        rm -rf job
        cp -r good job
        (cd job && eval "$damage")
        run timeout 60 jobmon load job
        assert_status 1
        assert_contains "$output" "$SCRATCH/job/$message"
    done <<'END'
echo 12x >max_rss|max_rss, line 1: expected digits
: >cpu_time|cpu_time, line 1: expected digits
echo 18446744073709551616 >max_rss|max_rss, line 1: the number is too large
truncate -s 1T max_rss|max_rss: larger than
rm max_rss && mkfifo max_rss|max_rss: not a regular file
ln -sf ../good/max_rss max_rss|max_rss: not a regular file
sed -i '1s/1/2/' jobmon.record|jobmon.record, line 1: format 2 needs a newer jobmon
echo hello >jobmon.record|jobmon.record, line 1: not a jobmon record
truncate -s 20 jobmon.record|jobmon.record, line 2: the record is cut off
sed -i 's/^attempt 1/attempt 9/' jobmon.record|jobmon.record, line
truncate -s 1T jobmon.series|jobmon.series: larger than
echo 'exit_status x' >jobmon.outcome|jobmon.outcome, line 1: bad value for exit_status
END
}

@test "the two files load as an editor saves them" {
    mkdir job
    printf '\xef\xbb\xbf4096\r\n' >job/max_rss
    printf ' 1500' >job/cpu_time
    jobmon load job
    assert_equal "$(job_column job_id,name,state,max_rss_bytes,cpu_time_ms,memory_source)" \
        job,job,ended,4096,1500,files
}

@test "folders nested too deep are refused, and links are not followed" {
    mkdir -p "deep$(printf '/d%.0s' {1..40})" top elsewhere
    echo 1 >elsewhere/max_rss
    ln -s ../elsewhere top/link
    run jobmon load deep top
    assert_status 1
    assert_contains "$output" 'nested more than 32 deep'
    assert_equal "$(job_column job_id)" ''
}
