# shellcheck shell=bash
# A soft limit is what the job was granted, and the hard one above it is where it is killed.

# The guest's kernel ignores v1's soft limit, so unit/target_test.c has that.
layouts v2

JOB_CGROUP=/slurm/uid_0/job_7

# limit SOFT HARD
limit() {
    cgroup_create $JOB_CGROUP "memory=$2"
    echo "$1" >"$(cgroup_file $JOB_CGROUP memory.high)"
    # Read outside the job, so that the programs' own pages are not its page cache.
    jobmon --version >/dev/null
    workload sleep 0ms
}

has_waited_ms() {
    local total
    read -r _ _ _ _ total <"$(cgroup_file $JOB_CGROUP memory.pressure)"
    ((${total#total=} / 1000 >= $1))
}

test_a_job_that_is_held_back_is_told_so() {
    limit 64M 96M
    spawn_in_cgroup $JOB_CGROUP sh -c 'jobmon start; workload touch pid hold 90M; jobmon stop'
    wait_for -t 60 has_waited_ms 5000
    kill "$(<pid)"
    wait $!
    assert_equal "$(job_column memory_limit_bytes)" $((64 * MiB))
    assert_contains "$(jobmon show --format json 7)" '"memory-pressure"'
    assert_contains "$(jobmon show --format json 7)" 'slowed it down'
}

test_a_kill_at_the_hard_limit_is_the_jobs_own() {
    local advice
    # Much further apart, and the kernel would hold the job back for minutes.
    limit 127M 128M
    # shellcheck disable=SC2016 # for the job's shell
    in_cgroup $JOB_CGROUP sh -c 'jobmon start --name model; workload hold 200M
        jobmon stop --exit-status $?'
    assert_equal "$(job_column state)" oom
    assert_equal "$(job_column memory_limit_bytes)" $((127 * MiB))
    assert_contains "$(jobmon show --format json 7)" 'It reached its own limit'
    advice=$(jobmon suggest --format csv | sed -n '2s/^model,[0-9]*,\([0-9]*\),.*/\1/p')
    assert_between "$advice" 240*MiB 300*MiB
}
