# Under real Slurm, jobs succeed with the lines that `suggest` prints.
layouts v2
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

# mpi_job LINES: two idle ranks of unequal size, which end once the monitor has seen their memory.
mpi_job() {
    local folder=$SCRATCH/$((++MPI_JOBS))
    JOB=$(slurm_submit "$1
        jobmon start --dir $folder --interval 500ms
        export UCX_TLS=self,sm HWLOC_COMPONENTS=-linuxio
        mpiexec -n \$SLURM_NTASKS mpi-ranks work $folder.end 1:20 1:80
        jobmon stop --dir $folder --exit-status \$?" --job-name ranks)
    WAIT_STEP_SECONDS=0.5 wait_for -t 200 file_at_least "$folder/max_rss" $((100 * MiB))
    : >"$folder.end"
    slurm_wait "$JOB"
    jobmon load "$folder"
    assert_equal "$(job_column state,ntasks,cpus --job-id "$JOB")" succeeded,2,2
}

test_an_mpi_job_succeeds_with_lines_in_its_own_terms() {
    MPI_JOBS=0
    mpi_job '#SBATCH --ntasks=2 --mem-per-cpu=300M'
    # A longer run, so that the advised time is enough on a busy machine too.
    fill-store "$JOBMON_DATABASE" <<<"job_id=old name=ranks user=root state=cancelled wall_ms=10m"
    local lines
    lines=$(jobmon suggest --name ranks --for slurm)
    assert_matches "$lines" '--ntasks=2.*--mem-per-cpu=[0-9]+M.*--cpus-per-task=1'
    mpi_job "$lines"
    assert_between "$(job_column memory_limit_bytes --job-id "$JOB")" 100*MiB 400*MiB
}
