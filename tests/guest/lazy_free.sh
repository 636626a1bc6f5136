# shellcheck shell=bash
# Pages given back with MADV_FREE are not memory, until they are written again.

layouts v1 v2
only_on v2 test_freed_pages_through_proc

setup() {
    jobmon --version >/dev/null
    odd-workload sleep 0
}
JOBS=0

# in_step 'START_OPTIONS' MIB 'STEPS' [MIB 'STEPS']...: after each group of steps, the job waits
# until the monitor reads MIB. Sets PEAK.
in_step() {
    local options=$1 job=job$((++JOBS)) steps=() more levels=() level stage=0
    shift
    while (($#)); do
        read -ra more <<<"$2"
        levels+=("$1")
        steps+=("${more[@]}" touch "$job.at${#levels[@]}" wait-for "$job.go${#levels[@]}")
        shift 2
    done
    cgroup_create "/$job"
    # shellcheck disable=SC2016 # the job's shell expands these
    in_cgroup "/$job" sh -c 'dir=$1 options=$2; shift 2
        jobmon start --dir "$dir" --interval 100ms $options; odd-workload "$@"
        jobmon stop --dir "$dir"' - "$job" "$options" "${steps[@]}" &
    for level in "${levels[@]}"; do
        wait_for test -e "$job.at$((++stage))"
        [[ $level == any ]] || wait_for -t 60 memory_is "$job" "$level"
        : >"$job.go$stage"
    done
    wait $!
    PEAK=$(<"$job/max_rss")
    echo "$((PEAK / MiB)) MiB"
}

memory_is() {
    local key value
    while read -r key value; do
        [[ $key != monitor.rss_bytes ]] || return $((value / MiB < $2 || value / MiB > $2 + 8))
    done <"$1/jobmon.record"
    return 1
}

five_rounds() {
    local round=(100 'free fill 100')
    in_step "$1" 100 'fill 100' "${round[@]}" "${round[@]}" "${round[@]}" "${round[@]}" any free
    assert_between "$PEAK" 100*MiB 108*MiB
}

reuse() {
    in_step "$1" 100 'fill 100' 10 'free fill 10' 110 'reuse-first' 210 'fill 100'
    assert_between "$PEAK" 210*MiB 220*MiB
}

test_freed_pages_do_not_add_up() {
    five_rounds ''
}

test_pages_that_are_used_again_count_again() {
    reuse ''
}

test_freed_pages_through_proc() {
    five_rounds '--source proc'
    reuse '--source proc'
}

test_rounds_that_no_poll_meets_are_not_added_up_but_admitted() {
    cgroup_create /job
    # shellcheck disable=SC2016 # the job's shell expands it
    in_cgroup /job sh -c 'jobmon start --dir job --interval 1h
        kill -STOP "$(sed -n "s/^monitor.pid //p" job/jobmon.record)"
        odd-workload fill 50 free fill 50 free fill 50 free touch freed wait-for end &
        workload wait-for freed; jobmon stop --dir job; : >end; wait'
    assert_between "$(<job/max_rss)" 0 58*MiB
    assert_matches "$(jobmon show job | tr -s ' \n' ' ')" 'may have held up to 1[45][0-9] MiB'
}

test_locked_pages_are_not_taken_for_freed() {
    in_step '' 100 'lock 100' 150 'fill 50' 100 free
    assert_between "$PEAK" 150*MiB 158*MiB
}

test_swap_cache_hides_no_memory() {
    enable_swap
    in_step '' 100 'fill 100' any 'page-out reuse' 150 'fill 50' 100 free
    assert_between "$PEAK" 150*MiB 158*MiB
}
