# jobmon top, and what the commands do on a real terminal.
load helpers

start_job() {
    jobmon start --strict --sysroot "$SYSROOT" --source cgroup --interval 20ms --pid 0 "$@"
}

top_csv() {
    jobmon top --format csv --columns "$@" | tail -n +2 | paste -sd ' '
}

top_is() {
    [[ $(top_csv "$1") == "$2" ]]
}

in_tmux() {
    tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

# on_terminal WIDTH HEIGHT SCRIPT
on_terminal() {
    in_tmux new-session -d -x "$1" -y "$2" bash -c "$3; echo finished; read -r"
}

screen_has() {
    [[ $(in_tmux capture-pane -p) == *"$1"* ]]
}

@test "with no spool it says so, and the other formats stay valid" {
    run -0 jobmon top
    assert_contains "$output" "no job is running"
    assert_equal "$(jobmon top --format json)" "[]"
    jobmon top --format prometheus >top.prom
    promtool check metrics <top.prom
    grep -qx 'jobmon_running_jobs 0' top.prom
    run -1 jobmon top missing
}

@test "it shows current memory against the limit, for running jobs only" {
    fake_sysroot v2
    set_memory_limit 1*GiB
    set_memory 512*MiB
    start_job --job-id over --dir "$SPOOL/over"
    jobmon stop --dir "$SPOOL/over"
    start_job --job-id 7 --name model --dir "$SPOOL/7"
    set_memory 256*MiB
    wait_for top_is job_id,rss_bytes,max_rss_bytes,memory_share "7,$((256 * MiB)),$((512 * MiB)),0.25"
    run -0 jobmon top
    assert_equal "${#lines[@]}" 2
    assert_matches "${lines[1]}" '^7 +model .* 256 MiB +1.0 GiB +25%'
    assert_equal "$(top_csv job_id --name other)" ""
}

@test "an idle job's wall time goes on between heartbeats" {
    wall_is_past() {
        (($(top_csv wall_ms) > $1))
    }
    fake_sysroot v2
    start_job --interval 1h
    wait_for -t 30 wall_is_past $(($(top_csv wall_ms) + 50))
}

@test "a job with a finding comes first, from folders outside the spool too" {
    fake_sysroot v2
    start_job --job-id 1 --dir jobs/1
    fake_sysroot v2
    start_job --job-id 2 --dir jobs/2
    set_counter "$MEMORY_DIR/memory.events" oom 1 oom_kill 1
    export JOBMON_SPOOL_DIR=jobs
    wait_for top_is job_id,findings '2,oom 1,'
    unset JOBMON_SPOOL_DIR
    assert_equal "$(top_csv job_id --sort job_id jobs/2 jobs/1)" '1 2'
    assert_matches "$(jobmon top --format prometheus jobs)" 'jobmon_job_finding\{job_id="2"[^}]*kind="oom"\} 1'
}

@test "a bad folder is named, and the rest are shown" {
    fake_sysroot v2
    start_job --job-id 7
    mkdir "$SPOOL/bad"
    echo 12x >"$SPOOL/bad/max_rss"
    run -0 --separate-stderr jobmon top --format csv --columns job_id
    assert_equal "$output" $'job_id\n7'
    assert_contains "$stderr" bad/max_rss
}

@test "Prometheus accepts hostile names, and two monitors of one job repeat no series" {
    local name=$'a"b\\c\n\x1b\xff'
    fake_sysroot v2
    set_memory 4096
    start_job --job-id 7 --name "$name" --dir "$SPOOL/first"
    start_job --job-id 7 --name "$name" --dir "$SPOOL/second"
    jobmon top --format prometheus >top.prom
    promtool check metrics <top.prom
    assert_equal "$(grep -c '^jobmon_job_memory_bytes{.*} 4096$' top.prom)" 1
    assert_contains "$(<top.prom)" 'name="a\"b\\c\\x0a\\x1b\\xff"'

    fake_sysroot v2 /other
    start_job --job-id 7 --name "$name" --dir "$SPOOL/third"
    jobmon top --format prometheus >top.prom
    promtool check metrics <top.prom
    assert_equal "$(grep -c '^jobmon_job_memory_bytes' top.prom)" 2
    assert_equal "$(grep -v '^#' top.prom | sed 's/ [^ ]*$//' | sort | uniq -d)" ""
}

@test "on a terminal it refreshes, fits the height, and quits at q" {
    local id
    fake_sysroot v2
    set_memory 100*MiB
    for id in 1 2 3; do
        start_job --job-id "$id" --dir "$SPOOL/$id"
    done
    on_terminal 80 8 'stty -g >before; jobmon top --refresh 100ms; echo $? >status; stty -g >after'
    wait_for screen_has '100 MiB'
    wait_for screen_has '1 more left out'
    set_memory 200*MiB
    wait_for screen_has '200 MiB'
    jobmon stop --dir "$SPOOL/1"
    wait_for screen_has '2 jobs running'
    in_tmux send-keys q
    wait_for screen_has finished
    assert_equal "$(<status)" 0
    assert_equal "$(<after)" "$(<before)"
}

@test "Ctrl-C leaves the terminal as it was, and --once does not wait" {
    on_terminal 80 24 'trap : INT; stty -g >before; jobmon top --refresh 1h; stty -g >after; jobmon top --once'
    wait_for screen_has '0 jobs running'
    in_tmux send-keys C-c
    wait_for screen_has finished
    assert_equal "$(<after)" "$(<before)"
}

@test "a terminal gets its width and colours, unless NO_COLOR is set" {
    fill-store "$DATABASE" <<<'job_id=7 state=oom wall_ms=1h max_rss_bytes=1G series=9'
    on_terminal 100 99 'NO_COLOR=1 jobmon show 7; NO_COLOR=1 jobmon report; echo plain; read -r; jobmon show 7'
    wait_for screen_has plain
    assert_equal "$(in_tmux capture-pane -p | wc -L)" 100
    refute_contains "$(in_tmux capture-pane -pe)" $'\e['
    in_tmux send-keys Enter
    wait_for screen_has finished
    assert_contains "$(in_tmux capture-pane -pe)" $'\e[31m'
}

@test "it opens no folder of a job that ended long ago, and still finds a job inside one" {
    local running='state=running started=1m wall_ms=1m'
    fill-store "$SPOOL/" <<END
job_id=1 source_id=1.n1.0123456789ab started=2d wall_ms=1h
job_id=2 source_id=outer started=2d wall_ms=1h
job_id=3 source_id=outer/inner $running
job_id=4 source_id=4.n1.0123456789ab $running account=phys
END
    echo damaged >"$SPOOL/1.n1.0123456789ab/max_rss"
    run -0 jobmon top --format csv --columns job_id --sort job_id
    assert_equal "${lines[*]}" "job_id 3 4"
    assert_equal "$(top_csv job_id --account phys,chem)" 4
    assert_equal "$(top_csv job_id --finding oom)" ""
}
