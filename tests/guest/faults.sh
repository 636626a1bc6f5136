# Faults that take a real kernel: full, read-only and frozen disks, removed cgroups, a clock that jumps.

layouts v1 v2
only_on v2 test_a_full_disk_that_frees_up test_a_spool_that_goes_read_only \
    test_a_deleted_spool test_a_frozen_file_system test_a_clock_that_jumps

no_monitor_left() {
    local comm name
    for comm in /proc/[0-9]*/comm; do
        if read -r name 2>/dev/null <"$comm" && [[ $name == jobmon* && -e ${comm%/*}/exe ]]; then
            return 1
        fi
    done
}

# peak_reaches BYTES: in the spool's only folder.
peak_reaches() {
    local folders=("$JOBMON_SPOOL_DIR"/*)
    file_at_least "${folders[0]}/max_rss" $(($1))
}

# spawn_job START_OPTION...: in /job, a script that holds 20 MiB, then 60 MiB once the file `grow`
# is there, and exits with 3 once `finish` is. Sets $job.
spawn_job() {
    cgroup_create /job
    # shellcheck disable=SC2016 # for the job's shell
    spawn_in_cgroup /job bash -ec '
        jobmon start --interval 100ms "$@"
        workload hold 20M touch ready wait-for grow hold 40M touch grown wait-for finish
        jobmon stop --exit-status 3
        exit 3' job "$@" 2>stderr
    job=$!
    wait_for test -e ready
}

grow_job() {
    : >grow
    wait_for test -e grown
}

finish_job() {
    local status=0
    : >finish
    wait "$job" || status=$?
    assert_equal "$status" 3 "the job's status"
    wait_for no_monitor_left
}

fill_disk() {
    refute dd if=/dev/zero of="$DISK/filler" bs=1M status=none 2>/dev/null
    sync -f "$DISK"
    refute dd if=/dev/zero of="$DISK/filler" bs=1k status=none oflag=append conv=notrunc 2>/dev/null
}

test_a_full_disk_that_frees_up() {
    mount_disk 8M
    JOBMON_SPOOL_DIR=$DISK/spool
    fill_disk
    spawn_job
    assert_contains "$(<stderr)" 'No space left on device'
    refute peak_reaches 0
    rm "$DISK/filler"
    wait_for peak_reaches 20*MiB

    # Figures are overwritten in place, so a second spell costs none of them.
    fill_disk
    grow_job
    wait_for peak_reaches 60*MiB
    rm "$DISK/filler"
    finish_job
    assert_equal "$(job_column state,exit_status)" failed,3
    assert_between "$(job_column max_rss_bytes)" 60*MiB 68*MiB
}

test_a_spool_that_goes_read_only() {
    mount_disk 8M
    JOBMON_SPOOL_DIR=$DISK/spool
    spawn_job
    wait_for peak_reaches 20*MiB
    # A plain remount is refused while the monitor has files open. This forces it, for each disk.
    echo u >/proc/sysrq-trigger
    wait_for test ! -w "$DISK"
    grow_job
    finish_job
    assert_contains "$(<stderr)" 'Read-only file system'
    assert_between "$(job_column max_rss_bytes)" 20*MiB 68*MiB

    jobmon start 2>stderr
    assert_contains "$(<stderr)" 'Read-only file system'
    wait_for no_monitor_left
    assert_equal "$(jobmon run --quiet -- echo ran 2>stderr)" ran
    assert_contains "$(<stderr)" 'Read-only file system'
}

test_a_deleted_spool() {
    spawn_job
    wait_for peak_reaches 20*MiB
    rm -r "$JOBMON_SPOOL_DIR"
    grow_job
    finish_job
    # stop found no folder, but the monitor's last write brought it back.
    assert_contains "$(<stderr)" 'no folder'
    assert_between "$(job_column max_rss_bytes)" 20*MiB 68*MiB
}

# timed NAME COMMAND...: NAME gets the output and the status, and NAME.ms the time until the
# command's output pipe has closed.
timed() {
    local began ended output status=0
    uptime_ms began
    output=$("${@:2}" 2>&1) || status=$?
    uptime_ms ended
    echo "$output"$'\n'"status $status" >"$1"
    echo $((ended - began)) >"$1.ms"
}

test_a_frozen_file_system() {
    local name
    mount_disk 8M
    JOBMON_SPOOL_DIR=$DISK/spool
    jobmon start --job-id before --interval 100ms --source proc --pid "$BASHPID"
    fsfreeze --freeze "$DISK"
    timed stop jobmon stop --job-id before --exit-status 4 &
    timed start bash -ec 'jobmon start --job-id during; exit 3' &
    timed run jobmon run --job-id run -- bash -c 'echo ran; exit 3' &
    wait
    # The disk is still frozen, so they did not wait for it. The bound allows for emulation.
    for name in stop start run; do
        assert_between "$(<$name.ms)" 3000 20000 "$name's time"
        assert_contains "$(<$name)" 'jobmon: warning: '
    done
    assert_contains "$(<stop)" 'status 0'
    assert_contains "$(<start)" 'status 3'
    assert_contains "$(<run)" 'status 3'
    assert_contains "$(<run)" ran

    # What they left waiting finishes its work and goes.
    thaw_disk
    wait_for no_monitor_left
    assert_equal "$(job_column job_id,state,exit_status --sort job_id)" \
        $'before,failed,4\nduring,ended,\nrun,failed,3'
}

test_removing_a_watched_cgroup_ends_the_job() {
    cgroup_create /job
    jobmon start --cgroup /job --pid 0 --interval 100ms
    spawn_in_cgroup /job workload hold 20M wait-for finish
    wait_for peak_reaches 20*MiB
    : >finish
    wait $!
    cgroup_remove /job
    wait_for no_monitor_left
    assert_equal "$(job_column state)" ended
    assert_between "$(job_column max_rss_bytes)" 20*MiB 28*MiB
}

test_a_cgroup_removed_from_under_its_monitor() {
    local pid pids
    spawn_job
    wait_for peak_reaches 20*MiB
    mapfile -t pids <"${HIERARCHIES[0]}/job/cgroup.procs"
    for pid in "${pids[@]}"; do cgroup_enter / "$pid"; done
    cgroup_remove /job
    wait_for no_monitor_left
    assert_contains "$(cat "$JOBMON_SPOOL_DIR"/*/jobmon.log)" 'the cgroup was removed'
    assert_equal "$(job_column state)" lost
    grow_job
    finish_job
    # The last good figure stays, marked as covering only part of the job.
    assert_equal "$(job_column state,scope)" failed,partial
    assert_between "$(job_column max_rss_bytes)" 20*MiB 28*MiB
}

test_a_clock_that_jumps() {
    local began ended first_second=$EPOCHSECONDS
    trap 'date -s "@$first_second" >/dev/null' RETURN
    uptime_ms began
    spawn_job --stall-after 1h
    date -s '+2 days' >/dev/null
    grow_job
    wait_for peak_reaches 60*MiB
    assert_equal "$(job_column state)" running
    date -s '-5 days' >/dev/null
    assert_equal "$(job_column state)" running
    finish_job
    uptime_ms ended

    local state wall stalled started
    IFS=, read -r state wall stalled started < <(job_column state,wall_ms,stalled_ms,started)
    assert_equal "$state,$stalled" failed,0
    assert_between "$wall" 1 $((ended - began))
    assert_between "$(date -d "$started" +%s)" $((first_second - 1)) $((first_second + 60))
}
