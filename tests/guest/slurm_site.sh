# The files of etc/slurm, under a Slurm that keeps CPU time in no cgroup on v1.
layouts v1
needs_slurm 2
time_limit 300
slurm_conf JobAcctGatherType=jobacct_gather/linux
slurm_conf "$(grep '^[A-Z]' "$ROOT/etc/slurm/slurm.conf")"

# shellcheck source=tests/guest/lib/site.bash
source "$ROOT/tests/guest/lib/site.bash"

submit() {
    as_user sbatch --parsable "${@:2}" <<<$'#!/bin/bash\n'"$1"
}

has_rows() {
    (($(/usr/local/bin/jobmon report --format json | jq length) == $1))
}

test_scripts_that_never_mention_jobmon_get_slurms_own_outcome() {
    local good cancelled requeued array odd=$'odd|name\n9|9'
    unset "${!JOBMON_@}"
    good=$(submit 'srun workload hold 40M burn 2s sleep 2s; echo end' --job-name=good --nodes=2 --time=9)
    cancelled=$(submit 'exec workload touch waiting wait-for nothing' --job-name=cancelled)
    requeued=$(submit '((SLURM_RESTART_COUNT)) || exec workload touch held wait-for nothing' \
        --job-name=requeued --requeue)
    array=$(submit 'exit 3' --job-name=bad --array=4)
    submit true --job-name="$odd" >/dev/null
    wait_for -t 120 test -e waiting
    scancel "$cancelled"
    wait_for -t 120 test -e held
    slurm_requeue "$requeued"
    slurm_wait
    wait_for -t 60 has_rows 6
    /usr/local/bin/jobmon load

    has_rows 6
    assert_equal "$(</run/syslog)" ''
    assert_equal "$(<"slurm-$good.out")" end
    assert_equal "$(job good state,exit_status,user,time_limit_ms,nodes_seen,scope,memory_source,cpu_source)" \
        "succeeded,0,$TEST_USER,540000,2,job,cgroup-v1,proc"
    assert_between "$(job good max_rss_bytes)" 40*MiB 55*MiB
    assert_between "$(job good cpu_time_ms)" 4000 "2*$(job good wall_ms)"
    assert_equal "$(job bad job_id,state,exit_status,memory_source)" "${array}_4,failed,3,cgroup-v1"
    assert_equal "$(job cancelled state,memory_source)" cancelled,cgroup-v1
    assert_equal "$(job requeued attempt,state)" $'1,cancelled\n2,succeeded'
}
