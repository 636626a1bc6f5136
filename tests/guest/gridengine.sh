# Real jobs under Grid Engine 8.1.9, all through the script of docs/recipes.md. It makes no
# cgroups, and so has no OOM kills.
# shellcheck source=tests/guest/lib/batch.bash
source "$ROOT/tests/guest/lib/batch.bash"
# shellcheck source=tests/guest/lib/gridengine.bash
source "$ROOT/tests/guest/lib/gridengine.bash"

layouts v2
own_guest
needs_system run_gridengine_jobs

# qsub_model NAME 'OPTION...' LINE...
qsub_model() {
    enter_job "$1" "${@:3}"
    # shellcheck disable=SC2086 # several options
    submit "$GRIDENGINE_BIN/qsub" -N "$1" $2 "$JOBS/job.sh"
}

run_gridengine_jobs() {
    prepare_jobs
    gridengine_up
    recipe 'Grid Engine' 1 >"$JOBS/job.sh"
    qsub_model sized '' "$(holds 100 burn 2s)"
    SLURM_JOB_ID=77 qsub_model parallel '-V -pe smp 2 -l h_vmem=500M,h_rt=600' true
    qsub_model rerun '' 'echo >>runs' 'mapfile runs <runs' "((\${#runs[@]} == 3)) || exit 99"
    qsub_model too-large '-l h_vmem=100M' 'workload hold 200M'
    qsub_model array '-t 4-5' "exit \$((SGE_TASK_ID - 4))"
    release_when_seen 100
    # These wait for a quiet machine, so that their monitors are up in time.
    WAIT_STEP_SECONDS=1 wait_for -t 400 gridengine_is_idle
    qsub_model hard '-l h_rt=15' "$UNTIL_KILLED"
    "$GRIDENGINE_BIN/qconf" -mattr queue s_rt 0:0:16 all.q
    qsub_model soft '' "$UNTIL_KILLED"
    WAIT_STEP_SECONDS=1 wait_for -t 400 gridengine_is_idle
    load_ended_jobs
}

test_a_job_has_its_id_limits_and_figures() {
    assert_equal "$(rows sized job_id,attempt,scheduler,partition,user,state,exit_status,scope)" \
        "1,1,gridengine,all.q,$TEST_USER,succeeded,0,job"
    assert_equal "$(rows sized cpus,memory_limit_bytes,time_limit_ms)" "1,$((4 * GiB)),7200000"
    assert_between "$(rows sized max_rss_bytes)" 100*MiB 105*MiB
    assert_between "$(rows sized cpu_time_ms)" 2000 "$(rows sized wall_ms)*2"
}

test_a_parallel_job_has_the_memory_of_all_its_slots() {
    assert_equal "$(rows parallel cpus,memory_limit_bytes,time_limit_ms)" "2,$((1000 * MiB)),600000"
}

test_a_job_is_not_the_slurm_job_that_submitted_it() {
    assert_equal "$(rows parallel job_id,scheduler,state)" 2,gridengine,succeeded
}

test_a_job_that_is_refused_memory_has_failed() {
    assert_equal "$(rows too-large state,memory_limit_bytes)" "failed,$((100 * MiB))"
}

test_each_task_of_an_array_is_a_row() {
    assert_equal "$(rows array job_id,array_index,state,exit_status,time_limit_ms)" \
        "5.4,4,succeeded,0,7200000 5.5,5,failed,1,7200000"
}

test_each_rerun_is_an_attempt() {
    assert_equal "$(rows rerun job_id,attempt,exit_status)" "3,1,99 3,2,99 3,3,0"
}

test_a_job_killed_at_its_hard_limit_ran_out_of_time() {
    assert_equal "$(rows hard state,time_limit_ms)" timeout,15000
    assert_contains "$(about_jobs show 6)" "ran out of time"
    assert_between "$(advice hard wall_ms)" 20000 600000
}

test_a_job_killed_at_the_soft_limit_of_its_queue_ran_out_of_time() {
    assert_equal "$(rows soft state,time_limit_ms)" timeout,16000
}
