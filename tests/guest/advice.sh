# Under real Slurm: a step runs out of memory, and the advice that follows gets the job through.
layouts v1 v2
time_limit 300
needs_slurm

# Submit the job, with what `suggest` prints pasted into its head.
run_as_advised() {
    jobmon load
    local lines
    lines=$(jobmon suggest --name model --for slurm)
    assert_matches "$lines" '--mem=[0-9]+M.*--cpus-per-task=1'
    slurm_run "$lines"$'\n'"$SCRIPT" --job-name model
}

test_a_killed_job_succeeds_with_the_advised_lines() {
    # shellcheck disable=SC2016 # for the job's shell
    SCRIPT='jobmon start
        srun workload hold 100M sleep 1s
        status=$?
        jobmon stop --exit-status $status
        exit $status'
    slurm_run "$SCRIPT" --job-name model --mem 80M
    assert_equal "$(job_column state --job-id "$JOB")" oom
    assert_contains "$(jobmon show --format json "$JOB")" 'its own limit of 80 MiB'

    run_as_advised
    assert_equal "$(job_column state,memory_limit_bytes --job-id "$JOB")" "succeeded,$((160 * MiB))"

    # With a long history the margin is at its narrowest.
    local peak i
    peak=$(job_column max_rss_bytes --job-id "$JOB")
    export JOBMON_DATABASE=$SCRATCH/long.db JOBMON_SPOOL_DIR=$SCRATCH/new-spool
    mkdir "$JOBMON_SPOOL_DIR"
    for ((i = 0; i < 20; i++)); do
        echo "job_id=old$i name=model state=succeeded max_rss_bytes=$peak wall_ms=5m cpu_time_ms=1m"
    done | fill-store "$JOBMON_DATABASE"
    run_as_advised
    assert_equal "$(job_column state --job-id "$JOB")" succeeded
    assert_between "$(job_column memory_limit_bytes --job-id "$JOB")" "$peak" "$peak+18*MiB"
    assert_matches "$(scontrol show job "$JOB")" 'TimeLimit=00:06:00'
    assert_contains "$(jobmon show "$JOB")" 'No findings.'
}
