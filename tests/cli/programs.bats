# Programs: what the monitor records of them through /proc, and how they add up in a row.

load helpers
load store

# program JOB NAME FIELD
program() {
    jobmon show "$1" --format json | jq --arg name "$2" ".parts[] | select(.kind == \"program\" and .name == \$name) | .$3"
}

has_program() {
    [[ $(program "$1" "$2" "max_rss_bytes // 0" 2>/dev/null) -ge ${3:-1} ]]
}

cpu_time_is_shared_out() {
    jobmon show "$1" --format json | jq -e '.cpu_time_ms == ([.parts[] | select(.kind == "program").cpu_time_ms] | add)'
}

named() {
    ln -s "$(command -v workload)" "$1"
}

@test "each program has its memory, its processes and its CPU time, with shared pages counted once" {
    named pool && named loner
    bash -c 'jobmon start --dir job --source proc --interval 50ms
        ./pool hold 60M children 3 10M wait-for first; ./loner hold 30M burn 300ms touch burnt wait-for second; :' &
    wait_for has_program job pool $((88 * MiB))
    touch first
    wait_for test -e burnt
    wait_for eval '(($(program job loner "cpu_time_ms // 0") + 0 >= 290))'
    touch second
    wait_for no_monitor_left
    assert_between "$(program job pool max_rss_bytes)" 88*MiB 98*MiB
    assert_between "$(program job pool rss_at_peak_bytes)" 88*MiB 98*MiB
    assert_equal "$(program job pool processes) $(program job loner rss_at_peak_bytes)" '4 0'
    assert_between "$(program job loner max_rss_bytes)" 29*MiB 38*MiB
    assert_between "$(program job loner 'series | map(.rss_bytes) | max')" 29*MiB 38*MiB
    cpu_time_is_shared_out job
}

@test "a script goes by its own name, and no argument is kept" {
    printf '#!/bin/sh\nworkload name "w SECRET" wait-for go; :\n' >'step one.sh'
    chmod +x 'step one.sh'
    bash -c 'jobmon start --dir job --source proc --interval 50ms
        ./step\ one.sh SECRET & sh -c "workload wait-for go; : SECRET" SECRET; wait' &
    wait_for has_program job 'step one.sh'
    wait_for has_program job sh
    wait_for has_program job workload
    touch go
    wait_for no_monitor_left
    refute grep -r SECRET job
    refute grep -q '^name jobmon' job/jobmon.parts
}

@test "what no look caught is (other), and is not guessed" {
    named brief
    bash -c 'jobmon start --dir job --source proc
        monitor=$(sed -n "s/^monitor.pid //p" job/jobmon.record)
        kill -STOP "$monitor"; ./brief burn 300ms; jobmon stop --dir job'
    assert_equal "$(program job brief cpu_time_ms)" ''
    assert_between "$(program job '(other)' cpu_time_ms)" 280 5000
    cpu_time_is_shared_out job
}

@test "of many programs the largest stay, in a file of bounded size" {
    local i
    named large
    for i in {1..40}; do named "a-small-program-with-a-name-that-goes-on-$i"; done
    bash -c 'jobmon start --dir job --source proc --interval 50ms
        for small in ./a-small-*; do $small wait-for go & done
        ./large hold 50M wait-for go; wait' &
    wait_for has_program job large $((49 * MiB))
    touch go
    wait_for no_monitor_left
    assert_between "$(grep -c '^kind program' job/jobmon.parts)" 2 25
    assert_between "$(program job large max_rss_bytes)" 49*MiB 58*MiB
    cpu_time_is_shared_out job
}

JOB="job_id=7 scheduler=slurm scope=job nodes_seen=1 started=2026-01-01T00:00:00Z wall_ms=100s"

# programs FOLDER 'NAME CPU_MS AT_PEAK_BYTES'...
programs() {
    local row
    {
        echo 'jobmon-parts 1'
        # shellcheck disable=SC2086 # three words
        for row in "${@:2}"; do printf 'kind program\nname %s\ncpu_time_ms %s\nrss_at_peak_bytes %s\n' $row; done
        echo end
    } >"$1/jobmon.parts"
}

shares() {
    jobmon load >&2
    sqlite3 "$DATABASE" "SELECT name, host, cpu_time_ms, rss_at_peak_bytes FROM job_parts
        WHERE kind = 'program' ORDER BY host, name" | paste -sd' '
}

@test "on each node, the programs add up to it" {
    folder "$JOB nodes=2 host=n1 cpu_time_ms=100s max_rss_bytes=1000"
    folder "$JOB nodes=2 host=n2 cpu_time_ms=50s max_rss_bytes=2000"
    folder "$JOB nodes=2 host=n3 cpu_time_ms=7s max_rss_bytes=10"
    programs "$SPOOL/7-1-n1" 'a 60000 700' 'b 30000 0'
    programs "$SPOOL/7-1-n2" 'a 60000 2000' 'b 40000 0'
    assert_equal "$(shares)" "(other)|n1|10000|300 a|n1|60000|700 b|n1|30000|0 \
(other)|n2|0|0 a|n2|30000|2000 b|n2|20000|0 (other)|n3|7000|10"
}

@test "of two monitors on a node, the shares of the peak are those of the higher one" {
    local step="job_id=7 scheduler=slurm scope=job nodes_seen=1 host=n1 wall_ms=20s cpu_time_ms=20s watched=each-step"
    folder "$step source_id=a cgroup_inode=1 started=2026-01-01T00:00:00Z max_rss_bytes=1000"
    programs "$SPOOL/a" 'a 15000 400' 'b 5000 600'
    folder "$step source_id=b cgroup_inode=2 started=2026-01-01T00:01:00Z max_rss_bytes=3000"
    programs "$SPOOL/b" 'b 19000 2900'
    assert_equal "$(shares)" '(other)|n1|1000|100 a|n1|15000|0 b|n1|24000|2900'
}

@test "a list that a kill has torn is left out, and the row stays" {
    folder "$JOB host=n1 cpu_time_ms=100s max_rss_bytes=1000"
    printf 'jobmon-parts 1\nkind program\nname a\ncpu_time_ms 6ogram\nend 123\n' >"$SPOOL/7-1-n1/jobmon.parts"
    assert_equal "$(shares)" ''
    assert_equal "$(job_column cpu_time_ms)" 100000
}
