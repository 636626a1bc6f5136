# Phases, steps and programs in a job of a real Slurm. It shares the boot of slurm.sh.
layouts v2
needs_slurm 2
time_limit 300

# shellcheck source=tests/guest/lib/pipeline.bash
source "$ROOT/tests/guest/lib/pipeline.bash"

test_three_phases_two_of_them_in_steps() {
    write_pipeline '' srun srun
    JOB=$(slurm_submit 'exec bash pipeline' --mem=400M --ntasks=1)
    drive_pipeline
    slurm_wait "$JOB"
    cat "slurm-$JOB.out"
    assert_pipeline
    assert_near "${RSS[step batch]}" 100
    assert_equal "${SCOPE[phase second]},${SCOPE[step batch]},${SCOPE[step (other)]:-}" job,job,
    assert_between "$(cpu_ms_of step)" "$JOB_CPU_MS*97/100" "$JOB_CPU_MS*103/100"
}
