# shellcheck shell=bash disable=SC2016 # the job scripts expand their own variables
# Spikes below the kernel's mark, which only a live process's own mark can show.

layouts v2

HUGE_PAGES=/sys/kernel/mm/transparent_hugepage/enabled

setup() {
    [[ $(<"$HUGE_PAGES") =~ \[(.*)\] ]] && HUGE_PAGES_BEFORE=${BASH_REMATCH[1]}
    echo never >"$HUGE_PAGES"
    mount_disk
    export DISK
    jobmon --version >/dev/null
    workload sleep 0ms
}

teardown() {
    echo "$HUGE_PAGES_BEFORE" >"$HUGE_PAGES"
}

# measure MIB WORKLOAD_STEP...: the monitor is stopped meanwhile, so that no poll falls inside.
# Before it starts, a temporary file raises the kernel's mark, and the steps in $BESIDE run.
measure() {
    local truth=$(($1 * MiB)) job=job$((++JOBS))
    local slack=$((truth / 20 > 4 * MiB ? truth / 20 : 4 * MiB))
    cgroup_create "/$job"
    in_cgroup "/$job" bash -ec 'dir=$1; shift
        workload write "$DISK/temporary" 300M delete "$DISK/temporary"
        workload ${BESIDE-} touch $dir.beside wait-for $dir.end &
        workload wait-for $dir.beside
        jobmon start --dir $dir --interval 1h
        kill -STOP "$(sed -n "s/^monitor.pid //p" $dir/jobmon.record)"
        workload "$@" touch $dir.done wait-for $dir.end &
        workload wait-for $dir.done
        jobmon stop --dir $dir
        : >$dir.end; wait' - "$job" "${@:2}"
    echo "$(($(<"$job/max_rss") / MiB)) MiB: ${*:2}"
    assert_between "$(<"$job/max_rss")" $((truth - slack)) $((truth + slack)) "${*:2}"
    rm -f "$DISK/file"
}
JOBS=0

test_a_spike_in_a_process_that_lives_on() {
    measure 150 spike 150M 0ms
    measure 150 write "$DISK/file" 200M delete "$DISK/file" spike 150M 0ms
    BESIDE='hold 100M' measure 230 hold 30M spike 100M 0ms
    echo always >"$HUGE_PAGES"
    measure 150 spike 150M 0ms
}

test_a_mapped_file_is_no_spike() {
    workload write "$DISK/cached" 150M
    measure 0 remap "$DISK/cached" 1
    measure 1 remap "$DISK/cached" 1 churn 1M 250
    measure 0 write-mapped "$DISK/file" 100M delete "$DISK/file"
    measure 0 write "$DISK/file" 100M write-mapped "$DISK/file" 100M
}
