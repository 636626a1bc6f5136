# A monitor's life with a fault at every call: start, polls, heartbeats and stop.

load ../cli/helpers
load torment

# The folders were read as they were made. This is the same through the command.
all_folders_load() {
    jobmon load --quiet spools
    assert_equal "$(sqlite3 "$DATABASE" 'PRAGMA integrity_check')" ok
}

# in_a_cgroup LEAST_TRIALS FAULT
in_a_cgroup() {
    fake_sysroot v2 /job
    set_memory_limit 1073741824
    survives "$1" monitor "$2" "$MEMORY_DIR" -- --sysroot "$SYSROOT" --source cgroup --tag a=b
    all_folders_load
}

@test "without a fault the figures are exact" {
    in_a_cgroup 1 none
    assert_equal "$(sqlite3 "$DATABASE" 'SELECT max_rss_bytes, cpu_time_ms, state FROM jobs')" \
        "$((12 * MiB))|25000|failed"
}

@test "each I/O call fails once" {
    in_a_cgroup 150 io-once
}

@test "each I/O call fails, and all after it" {
    in_a_cgroup 150 io-onward
}

@test "the disk fills in the middle of each write" {
    in_a_cgroup 10 disk-full
}

@test "a deleted spool comes back, at the heartbeat or at the end, with all its figures" {
    in_a_cgroup 5 deletion
}

@test "each allocation fails, once or for good, with a config file to read" {
    printf 'stall_after = 5m\non_stall = echo "a b"\n' >jobmon.conf
    export JOBMON_CONFIG=$PWD/jobmon.conf
    in_a_cgroup 20 heap-once
    in_a_cgroup 20 heap-onward
}

@test "a kill before each I/O call, and at random moments" {
    in_a_cgroup 150 kill
    TRIALS=100 in_a_cgroup 100 random-kill
}

@test "the same through /proc, for a job that stalls" {
    local options=(--source proc --stall-after 20s --on-stall 'echo stuck')
    survives 150 monitor io-once -- "${options[@]}"
    survives 10 monitor heap-once -- "${options[@]}"
    all_folders_load
    assert_between "$(sqlite3 "$DATABASE" 'SELECT count(*) FROM records WHERE stalled_ms')" 100 10000 stalls
}

@test "a kill while a requeued job takes over its folder loses nothing of the attempt before" {
    survives 50 requeue kill
    all_folders_load
}

@test "run's command runs once and keeps its status, whatever fails" {
    survives 50 run io-once
    survives 50 run io-onward
    survives 5 run disk-full
    survives 5 run heap-once
    survives 5 run heap-onward
    all_folders_load
}

@test "after a failed first poll, wall time begins where CPU time does" {
    fake_sysroot v2 /job
    mv "$CPU_DIR/cpu.stat" good
    echo nonsense >"$CPU_DIR/cpu.stat"
    jobmon start --sysroot "$SYSROOT" --source cgroup --interval 1h --pid 0 --dir job
    nap 0.1
    mv good "$CPU_DIR/cpu.stat"
    jobmon stop --dir job
    jobmon load job
    assert_equal "$(job_column wall_ms,cpu_time_ms)" 0,0
}

@test "a relative setting in a working directory that was deleted does not fail the job" {
    mkdir gone
    cd gone
    rmdir ../gone
    run jobmon start --spool-dir spool
    assert_status 0
    assert_contains "$output" 'cannot find the current directory'
}
