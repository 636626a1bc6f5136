# Jobs under a real Slurm with two nodes.
layouts v1 v2
only_on v2 test_arrays_requeues_cancellations_and_second_monitors
needs_slurm 2
time_limit 300

# job NAME COLUMNS: from the database as it is, a line an attempt.
job() {
    jobmon report --format csv --name "$1" --columns "$2" --sort attempt,job_id | tail -n +2
}

test_steps_count_and_the_output_is_untouched() {
    local id
    id=$(as_user sbatch --parsable --job-name=fit --mem=400M --ntasks=2 --nodes=1 <<'END'
#!/bin/bash
jobmon start
srun --ntasks=1 workload children 8 25M sleep 3s
END
    )
    slurm_wait
    assert_equal "$(<"slurm-$id.out")" ''
    assert_equal "$(job_column job_id,name,user,scheduler,cluster,memory_limit_bytes,cpus,scope,memory_source)" \
        "$id,fit,$TEST_USER,slurm,test,$((400 * MiB)),2,job,cgroup-$LAYOUT"
    assert_between "$(job fit max_rss_bytes)" 200*MiB 225*MiB
}

test_arrays_requeues_cancellations_and_second_monitors() {
    local array requeued cancelled
    # The recipe in docs/recipes.md.
    # shellcheck disable=SC2016 # the job expands it
    local recipe='set -e; jobmon start
        trap '\''status=$?; [ $status = 0 ] || jobmon stop --exit-status $status'\'' EXIT'
    mkfifo never
    cancelled=$(slurm_submit "$recipe
        : >waiting; read -r <never
        jobmon stop --exit-status 0" --job-name=cancelled)
    requeued=$(slurm_submit "jobmon start
        ((SLURM_RESTART_COUNT)) || exec workload hold 60M sleep 2s touch held wait-for nothing" \
        --job-name=requeued --requeue)
    array=$(slurm_submit "$recipe
        ((SLURM_ARRAY_TASK_ID == 1)) || exit 3
        jobmon stop --exit-status 0" --job-name=array --array=1-2)
    slurm_submit 'jobmon start; jobmon start --dir second 2>&1; workload hold 50M burn 2s sleep 2s' \
        --job-name=twice >/dev/null

    wait_for -t 120 test -e waiting
    scancel "$cancelled"
    wait_for -t 120 test -e held
    slurm_requeue "$requeued"
    slurm_wait
    load_spools
    jobmon load second

    assert_equal "$(job array job_id,array_index,state,exit_status)" \
        "${array}_1,1,succeeded,0"$'\n'"${array}_2,2,failed,3"
    assert_cancelled "$(job cancelled state)" "$JOBMON_SPOOL_DIR/$cancelled".*/jobmon.record
    assert_equal "$(job requeued job_id,attempt)" "$requeued,1"$'\n'"$requeued,2"
    assert_between "$(job requeued max_rss_bytes | head -n 1)" 60*MiB 70*MiB
    assert_between "$(job requeued max_rss_bytes | tail -n 1)" 1 20*MiB
    assert_between "$(job twice max_rss_bytes)" 50*MiB 60*MiB
    assert_equal "$(job twice nodes_seen)" 1
}

test_all_nodes_are_seen_and_the_job_keeps_its_resources() {
    # The second step takes every CPU and all the memory, and would wait if the monitors held any.
    # shellcheck disable=SC2016 # the job expands it
    slurm_run 'jobmon start --all-nodes --tag kept=yes --dir folder
        until [[ -e folder/n2/max_rss ]]; do sleep 1; done
        srun --exact bash -c "exec workload hold \$((SLURM_NODEID ? 80 : 10))M burn 1s sleep 2s" &
        wait
        jobmon stop --dir folder --exit-status 0
        echo end' --job-name=wide --nodes=2 --ntasks-per-node=1 --cpus-per-task=2 --mem=200M
    assert_equal "$(<"slurm-$JOB.out")" end
    assert_matches "$(scontrol --details show job "$JOB")" 'JobState=COMPLETED.*DerivedExitCode=0:0'
    jobmon load folder/n2
    assert_equal "$(job wide host,cpus,memory_limit_bytes)" "n2,2,$((200 * MiB))"
    assert_equal "$(jobmon report --format csv --tag kept=yes --columns name)" $'name\nwide'
    jobmon load folder
    assert_equal "$(job wide job_id,host,nodes,nodes_seen,cpus,state)" "$JOB,n1,2,2,4,succeeded"
    assert_between "$(job wide max_rss_bytes)" 80*MiB 95*MiB
    refute_contains "$(jobmon show "$JOB")" cancelled
}
