# Slurm 22.05, which tells a job neither its start nor its time limit. It shares slurm.sh's guest.
layouts v1
needs_slurm 2
needs_system run_jobs_under_slurm_22

# shellcheck source=tests/guest/lib/slurm_jobs.bash
source "$ROOT/tests/guest/lib/slurm_jobs.bash"

run_jobs_under_slurm_22() {
    enter_jobs_folder
    submit slow 'workload hold 20M touch slow.ready wait-for nothing' --time=10
    submit silent 'workload hold 20M touch silent.ready wait-for nothing' --time=10 --output=/dev/null
    # Its first run has the count of a job that was restarted once, and so has its second.
    SLURM_RESTART_COUNT=1 submit again '[[ -e again.ready ]] ||
        workload hold 60M sleep 2s touch again.ready wait-for nothing' --requeue
    submit greedy 'workload hold 200M' --mem=64M
    submit_task_with_child

    # The shortest limit is a minute, so move the job's end instead.
    wait_for -t 120 test -e slow.ready -a -e silent.ready
    scontrol update "job=$(<slow.id),$(<silent.id)" endtime=now+1
    wait_for -t 120 test -e again.ready
    slurm_requeue "$(<again.id)"
    finish_jobs
}

test_a_job_killed_for_time_is_timeout_and_is_advised_more() {
    local advice
    assert_equal "$(row slow job_id,state,time_limit_ms)" "$(<slow.id),timeout,"
    refute_contains "$(jobmon show "$(<slow.id)")" 'No findings'
    advice=$(jobmon suggest --name slow --format json | jq -r '.[0] | "\(.memory_bytes) \(.wall_ms)"')
    assert_equal "${advice% *}" null
    assert_between "${advice#* }" "$(row slow wall_ms) + 1" 3600000
}

# Slurm sends TERM to the script alone. Without Slurm's line in the output, the only evidence is the
# script's status, which this kernel gives only if the monitor is quick.
test_the_same_job_without_output_is_explained_or_admitted() {
    assert_contains "$(scontrol show job "$(<silent.id)")" JobState=TIMEOUT
    assert_matches "$(row silent state,exit_status)" '^(ended,|(failed|cancelled),143)$'
    refute_contains "$(jobmon show "$(<silent.id)")" 'No findings'
}

test_a_job_that_outgrows_its_memory_is_oom() {
    assert_equal "$(row greedy job_id,state,oom_kills,memory_limit_bytes)" "$(<greedy.id),oom,1,$((64 * MiB))"
}

test_a_job_that_a_task_submitted_is_its_own_row() {
    assert_task_and_child_are_two_rows
}

test_two_runs_with_one_restart_count_are_two_rows() {
    assert_equal "$(row again job_id | xargs)" "$(<again.id) $(<again.id)"
    assert_between "$(row again max_rss_bytes | head -n 1)" 60*MiB 72*MiB
    assert_between "$(row again max_rss_bytes | tail -n 1)" 1 20*MiB
}
