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

# qsub_as_advised NAME LINE: the job NAME-advised, with the advice in place of the recipe's limits.
qsub_as_advised() {
    enter_job "$1-advised" "$2"
    advised_lines "$1" gridengine >lines
    sed -e '/^#\$ -l /{r lines' -e 'd}' "$JOBS/job.sh" >job.sh
    submit "$GRIDENGINE_BIN/qsub" -N "$1-advised" job.sh
}

# Two idle ranks, which together are larger than any other job here.
RANKS="UCX_TLS=self,sm HWLOC_COMPONENTS=-linuxio \
    mpiexec -n \$NSLOTS mpi-ranks work $JOBS/seen-ranks 1:40 1:120"

has_all_ranks() {
    local file
    for file in "$JOBS"/.local/state/jobmon/spool/*/max_rss; do
        ! file_at_least "$file" $((160 * MiB)) || return 0
    done
    return 1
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
    qsub_model ranks '-pe mpi 2' "$RANKS"
    wait_for -t 400 has_all_ranks
    : >"$JOBS/seen-ranks"
    # These wait for a quiet machine, so that their monitors are up in time.
    WAIT_STEP_SECONDS=1 wait_for -t 400 gridengine_is_idle
    qsub_model hard '-l h_rt=15' "$UNTIL_KILLED"
    "$GRIDENGINE_BIN/qconf" -mattr queue s_rt 0:0:16 all.q
    qsub_model soft '' "$UNTIL_KILLED"
    WAIT_STEP_SECONDS=1 wait_for -t 400 gridengine_is_idle
    "$GRIDENGINE_BIN/qconf" -mattr queue s_rt INFINITY all.q
    qsub_as_advised ranks "$RANKS"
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
    assert_contains "$(about_jobs show 7)" "ran out of time"
    assert_between "$(advice hard wall_ms)" 20000 600000
}

test_a_job_killed_at_the_soft_limit_of_its_queue_ran_out_of_time() {
    assert_equal "$(rows soft state,time_limit_ms)" timeout,16000
}

test_an_mpi_job_succeeds_with_the_advised_lines() {
    assert_contains "$(<"$JOBS/ranks-advised/lines")" '#$ -pe mpi 2'
    assert_equal "$(rows ranks-advised state,cpus)" succeeded,2
    assert_between "$(rows ranks-advised memory_limit_bytes)" "$(rows ranks max_rss_bytes)" 500*MiB
    assert_between "$(rows ranks-advised time_limit_ms)" 600000 3600000
}

test_the_accounting_joins_the_monitors_rows() {
    wait_for grep -q :ranks-advised: "$SGE_ROOT/$SGE_CELL/common/accounting"
    "$GRIDENGINE_BIN/qacct" -j '*' >qacct.txt
    join_history gridengine qacct.txt
    assert_matches "$(rows sized queue_wait_ms,state)" '^[0-9]+,succeeded$'
    assert_between "$(rows sized max_rss_bytes)" 100*MiB 110*MiB
    assert_equal "$(rows hard state)" timeout
}
