# shellcheck shell=bash
# max_rss against the truth: within 5% or 8 MiB. The workload under srun is in slurm.sh.

layouts v1 v2
only_on v2 test_a_spike_that_pushes_cache_out_at_the_limit

setup() {
    mount_disk
    # Read outside the job, so that the programs' own pages are not its page cache.
    jobmon --version >/dev/null
    workload sleep 0ms
}

# measure MIB INTERVAL WORKLOAD_STEP...: an interval of 1h hides the whole job between two polls.
measure() {
    local truth=$(($1 * MiB)) job=job$((++JOBS))
    local slack=$((truth / 20 > 8 * MiB ? truth / 20 : 8 * MiB))
    cgroup_create "/$job" ${LIMIT:+"memory=$LIMIT"}
    # shellcheck disable=SC2016 # the job's shell expands these
    in_cgroup "/$job" sh -c 'dir=$1 interval=$2; shift 2
        jobmon start --dir "$dir" --interval "$interval"; workload "$@"; jobmon stop --dir "$dir"' \
        - "$job" "${@:2}"
    echo "$(($(<"$job/max_rss") / MiB)) MiB: ${*:3}"
    assert_between "$(<"$job/max_rss")" $((truth - slack)) $((truth + slack)) "${*:3}"
}
JOBS=0

test_memory_is_counted_once_however_it_is_held() {
    measure 400 1s spike 400M 50ms
    measure 400 1s children 8 50M sleep 1500ms
    measure 400 1s hold 400M children 8 0 sleep 1500ms
    measure 400 1s share 400M sleep 1500ms
}

test_page_cache_is_not_memory() {
    measure 0 1s write "$DISK/file" 400M
    measure 0 1s remap "$DISK/file" 10
    rm "$DISK/file"
    measure 0 1h write "$DISK/temporary" 200M delete "$DISK/temporary"
    measure 1 1h churn 1M 250 write "$DISK/temporary" 200M delete "$DISK/temporary"
    measure 0 1s fork-storm 300
}

test_spikes_between_two_polls() {
    measure 400 1h spike 400M 50ms
    measure 200 1h write "$DISK/file" 300M spike 200M 50ms
}

test_a_spike_that_pushes_cache_out_at_the_limit() {
    LIMIT=256M measure 180 1s write "$DISK/file" 200M sleep 1500ms spike 180M 50ms
}

test_an_orphans_cpu_time_is_counted() {
    cgroup_create /job
    in_cgroup /job sh -c 'jobmon start --dir job; workload orphan 1s wait-for counted' &
    wait_for file_at_least job/cpu_time 1000
    : >counted
    wait $!
    assert_between "$(<job/cpu_time)" 1000 "$(cgroup_cpu_ms /job)"
}
