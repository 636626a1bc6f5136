# Real jobs under HTCondor 23.9, all through the files of docs/recipes.md.
# shellcheck source=tests/guest/lib/batch.bash
source "$ROOT/tests/guest/lib/batch.bash"
# shellcheck source=tests/guest/lib/htcondor.bash
source "$ROOT/tests/guest/lib/htcondor.bash"

layouts v2
guest_kernel 6.12
guest_release trixie
guest_memory 1536
own_guest
needs_system run_htcondor_jobs

# enter_recipe HEADING NAME LINE...: a job's folder, with the recipe's two files.
enter_recipe() {
    enter_job "${@:2}"
    recipe "$1" 1 >job.sub
    recipe "$1" 2 >job.sh
    chmod +x job.sh
}

# submit_with COMMAND...: these go before the recipe's `queue`.
submit_with() {
    local command options=()
    for command in "batch_name = ${PWD##*/}" 'output = out' 'error = err' "$@"; do
        options+=(-append "$command")
    done
    submit condor_submit "${options[@]}" job.sub
}

# submit_lines LINES: they replace the recipe's requests.
submit_lines() {
    local lines
    mapfile -t lines <<<"$1"
    submit_with "${lines[@]}"
}

# made_up_advice OPTION...: lines from runs that grow with their tag `size`, most of them small.
made_up_advice() {
    local id=0 size
    for size in 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 40 80 160 160; do
        echo "job_id=$((++id)) name=made-up state=succeeded wall_ms=$((size * 30))s cpu_time_ms=1m" \
            "max_rss_bytes=$((size * 2))M started=$((id * 7 % 26 + 1))h tag:size=$size"
    done | fill-store "$PWD/history.db"
    jobmon suggest --database history.db --for htcondor "$@"
}

run_htcondor_jobs() {
    prepare_jobs
    htcondor_up
    enter_recipe HTCondor sized "$(holds 100 burn 2s)"
    WAIT_STEP_SECONDS=1 wait_for -t 300 submit_with 'request_cpus = 2'
    enter_recipe HTCondor retried 'exit 3'
    submit_with 'max_retries = 1'
    enter_recipe HTCondor too-large "$(holds 60 hold 300M)"
    submit_with 'request_memory = 128M'
    enter_recipe 'Without a shared file system' sent "$(command -v workload) hold 40M wait-for $JOBS/seen-40"
    cp "$(command -v jobmon)" .
    submit_with
    enter_recipe HTCondor dag true
    sed 's/^queue$/queue 2/' job.sub >pair.sub
    printf '%s\n' 'JOB align pair.sub' 'JOB count job.sub' >rna.dag
    submit condor_submit_dag rna.dag
    release_when_seen 100
    release_when_seen 60
    release_when_seen 40 '/var/lib/condor/execute/*/usage.*'
    enter_recipe HTCondor raised 'workload hold 200M'
    submit_lines "$(made_up_advice --retries)"
    enter_recipe HTCondor scaled true
    submit_lines "size = 640"$'\n'"$(made_up_advice --scale-with tag:size)"
    # These wait for a quiet machine, so that their monitors are up in time.
    WAIT_STEP_SECONDS=2 wait_for -t 500 htcondor_is_idle
    enter_recipe HTCondor held "$UNTIL_KILLED"
    submit_with 'allowed_execute_duration = 20'
    enter_recipe HTCondor removed "$UNTIL_KILLED"
    submit_with 'periodic_remove = JobStatus == 2 && time() - EnteredCurrentStatus > 40'
    WAIT_STEP_SECONDS=2 wait_for -t 500 htcondor_is_idle
    enter_recipe HTCondor sized-advised 'workload hold 100M'
    submit_lines "$(advised_lines sized htcondor)"
    WAIT_STEP_SECONDS=2 wait_for -t 500 htcondor_is_idle
    load_ended_jobs "$JOBS"/sent/usage.*
}

test_a_job_has_its_id_limits_and_figures() {
    assert_equal "$(rows sized job_id,attempt,scheduler,user,state,exit_status,scope,memory_source)" \
        "1.0,1,htcondor,$TEST_USER,succeeded,0,job,cgroup-v2"
    assert_equal "$(rows sized cpus,memory_limit_bytes,time_limit_ms)" "2,$((2 * GiB)),7200000"
    assert_between "$(rows sized max_rss_bytes)" 100*MiB 105*MiB
    assert_between "$(rows sized cpu_time_ms)" 2000 "$(rows sized wall_ms)*2"
}

test_each_retry_is_an_attempt() {
    assert_equal "$(rows retried job_id,attempt,state,exit_status)" "2.0,1,failed,3 2.0,2,failed,3"
}

test_a_job_that_outgrows_its_request_ran_out_of_memory() {
    assert_equal "$(rows too-large state,memory_limit_bytes)" "oom,$((128 * MiB))"
}

test_a_folder_comes_back_without_a_shared_file_system() {
    assert_equal "$(rows sent job_id,state,scope)" 4.0,succeeded,job
    assert_between "$(rows sent max_rss_bytes)" 40*MiB 48*MiB
}

test_the_nodes_of_a_dag_have_their_own_names() {
    assert_equal "$(rows count workflow,array_index,state)" rna.dag,,succeeded
    assert_matches "$(rows align job_id,workflow,array_index)" \
        '^[0-9]+\.0,rna\.dag,0 [0-9]+\.1,rna\.dag,1$'
}

test_a_job_held_for_its_duration_ran_out_of_time() {
    assert_equal "$(rows held state,time_limit_ms)" timeout,20000
    assert_between "$(advice held wall_ms)" 30000 600000
}

test_a_job_removed_by_its_own_rule_ran_out_of_time() {
    assert_equal "$(rows removed state,time_limit_ms)" timeout,40000
}

test_a_job_succeeds_with_the_advised_lines() {
    assert_equal "$(rows sized-advised state,cpus)" succeeded,1
    assert_between "$(rows sized-advised memory_limit_bytes)" 100*MiB 384*MiB
    assert_between "$(rows sized-advised time_limit_ms)" 600000 3600000
}

test_a_job_that_outgrows_its_first_try_gets_more() {
    assert_matches "$(rows raised attempt,state)" '^(1,[a-z]+ )?2,succeeded$'
}

test_a_formula_gives_a_job_the_memory_and_time_for_its_size() {
    assert_equal "$(rows scaled state)" succeeded
    assert_between "$(rows scaled memory_limit_bytes)" 1280*MiB 2*GiB
    assert_between "$(rows scaled time_limit_ms)" 640*30000 640*60000
}

test_the_history_joins_the_monitors_rows() {
    condor_history -long >history.txt
    join_history htcondor history.txt
    assert_equal "$(rows sized state)" succeeded
    assert_between "$(rows sized max_rss_bytes)" 100*MiB 110*MiB
    assert_equal "$(rows removed state)" timeout
}
