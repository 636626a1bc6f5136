# Slurm 24.11 on Linux 6.12, with the files of etc/slurm. Each job is seen twice: by the script's own
# `jobmon start`, in one database, and by the site's monitors and Slurm's record, in another.
layouts v2
guest_kernel 6.12
guest_release trixie
needs_slurm 3
slurm_conf "$(grep '^[A-Z]' "$ROOT/etc/slurm/slurm.conf")"
# Only backfilling starts a heterogeneous job.
slurm_conf SchedulerParameters=batch_sched_delay=0,bf_interval=2
needs_system run_jobs_under_slurm_24

# shellcheck source=tests/guest/lib/site.bash
source "$ROOT/tests/guest/lib/site.bash"
# shellcheck source=tests/guest/lib/slurm_jobs.bash
source "$ROOT/tests/guest/lib/slurm_jobs.bash"

# site NAME COLUMNS: from the site's database.
site() (
    unset "${!JOBMON_@}"
    job "$@"
)

site_has_every_ending() {
    [[ $(site_sql "SELECT count(*) FROM jobs") == 10 ]]
}

run_jobs_under_slurm_24() {
    enter_jobs_folder
    submit slow 'workload hold 20M wait-for nothing' --time=1 --nodelist=n3
    submit first 'srun workload hold 20M burn 1s sleep 2s : workload hold 60M burn 2s sleep 2s' \
        --ntasks=1 --mem=150M --nodelist=n1 : --job-name=second --ntasks=1 --mem=170M --nodelist=n2
    submit fit 'srun workload hold 50M burn 2s sleep 2s; jobmon stop --exit-status $?' \
        --nodes=1 --ntasks=2 --mem=300M --time=9 --account=physics
    submit fails 'workload hold 10M sleep 2s exit 3; jobmon stop --exit-status $?; exit 3'
    submit greedy 'workload hold 200M' --mem=64M
    submit all_killed 'workload hold 10M sleep 2s grow 20M 60s; echo survived' --mem=64M --oom-kill-step=1
    submit_task_with_child
    submit cancelled 'workload touch waiting wait-for nothing'
    wait_for -t 300 test -e waiting
    scancel "$(<cancelled.id)"
    finish_jobs
    unset "${!JOBMON_@}"
    wait_for -t 60 site_has_every_ending
    /usr/local/bin/jobmon load
}

test_the_versions_are_the_new_ones() {
    assert_matches "$(sinfo --version) $(uname -r)" ' 24\.11\..* 6\.12\.'
    assert_equal "$(</run/syslog)" ''
}

test_a_good_job_has_its_limits_and_figures() {
    local view columns=job_id,user,state,exit_status,memory_limit_bytes,cpus,ntasks,time_limit_ms,account
    for view in row site; do
        assert_equal "$("$view" fit "$columns,scope,memory_source")" \
            "$(<fit.id),$TEST_USER,succeeded,0,$((300 * MiB)),2,2,540000,physics,job,cgroup-v2"
        assert_between "$("$view" fit max_rss_bytes)" 100*MiB 120*MiB
        assert_between "$("$view" fit cpu_time_ms)" 4000 "2 * $("$view" fit wall_ms)"
    done
    assert_equal "$(<fit.out)" ''
}

test_a_failure_and_a_cancellation() {
    local view
    for view in row site; do
        assert_equal "$("$view" fails job_id,state,exit_status,time_limit_ms)" "$(<fails.id),failed,3,"
    done
    assert_equal "$(site cancelled job_id,state)" "$(<cancelled.id),cancelled"
    assert_cancelled "$(row cancelled state)" user-spool/"$(<cancelled.id)".*/jobmon.record
}

test_a_job_at_its_time_limit_is_timeout() {
    local view
    for view in row site; do
        assert_equal "$("$view" slow job_id,state,time_limit_ms)" "$(<slow.id),timeout,60000"
        assert_between "$("$view" slow wall_ms)" 59000 150000
    done
}

test_a_job_that_outgrows_its_memory_is_oom() {
    local view
    for view in row site; do
        assert_equal "$("$view" greedy job_id,state,oom_kills,memory_limit_bytes)" \
            "$(<greedy.id),oom,1,$((64 * MiB))"
    done
}

test_an_oom_kill_of_the_whole_step_is_oom() {
    local view
    refute_contains "$(<all_killed.out)" survived
    for view in row site; do
        assert_equal "$("$view" all_killed job_id,state,memory_limit_bytes)" \
            "$(<all_killed.id),oom,$((64 * MiB))"
    done
}

test_a_job_that_a_task_submitted_is_its_own_row() {
    assert_task_and_child_are_two_rows
    assert_equal "$(site task job_id,array_index)" "$(<task.id)_3,3"
    assert_equal "$(site child job_id,array_id,array_index,memory_source)" "$(<child.id),,,cgroup-v2"
}

test_each_component_of_a_heterogeneous_job_is_a_row() {
    local id columns=job_id,state,nodes,ntasks,memory_limit_bytes,scope,memory_source
    id=$(<first.id)
    assert_equal "$(site first $columns)" "$id,succeeded,1,1,$((150 * MiB)),job,cgroup-v2"
    # It has no script, so only its step was seen.
    assert_matches "$(site second $columns)" "^$((id + 1)),succeeded,1,1,$((170 * MiB)),(job|partial),cgroup-v2\$"
    assert_between "$(site first max_rss_bytes)" 20*MiB 40*MiB
    assert_between "$(site second max_rss_bytes)" 60*MiB 72*MiB
}
