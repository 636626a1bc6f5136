# shellcheck shell=bash
# Through a /proc that hides setuid programs, a job is measured whole or called partial.

layouts v2

setup() {
    install -m 4755 "$(command -v workload)" setuid-workload
    chmod 777 .
    cgroup_create /plain
    cgroup_create /slurm/uid_0/job_7
}

teardown() {
    mount -o remount,hidepid=0 /proc
}

JOBS=0

# job HIDEPID CGROUP PROGRAM: it holds 100 MiB as the user's, under a monitor that reads /proc.
job() {
    local name=job$((++JOBS))
    mount -o "remount,hidepid=$1" /proc
    spawn_in_cgroup "$2" as_user sh -c "jobmon start --source proc --interval 100ms --dir $name
        $3 hold 100M touch $name.holds wait-for $name.go; true"
    wait_for test -e "$name.holds"
    # The last poll is never put off, and the job is still there for it.
    as_user jobmon stop --dir "$name"
    : >"$name.go"
    wait $!
    RESULT="$(sed -n 's/^scope //p' "$name/jobmon.record") $(($(<"$name/max_rss") / MiB / 100))"
}

test_a_hidden_child_makes_the_job_partial() {
    local hidepid cgroup
    for hidepid in 1 2; do
        for cgroup in /plain /slurm/uid_0/job_7; do
            job "$hidepid" "$cgroup" ./setuid-workload
            assert_equal "$RESULT" 'partial 0' "hidepid=$hidepid in $cgroup"
        done
    done
}

test_without_hidepid_a_setuid_child_is_measured() {
    job 0 /plain ./setuid-workload
    assert_equal "$RESULT" 'job 1'
}

test_other_hidden_processes_do_not_make_it_partial() {
    local cgroup daemon
    for cgroup in /plain /slurm/uid_0/job_7; do
        # Like slurmstepd, it is root's and in the job's cgroup. Its children are always new.
        spawn_in_cgroup "$cgroup" setsid sh -c 'while [ ! -e done ]; do sleep 0.5; done'
        daemon=$!
        job 2 "$cgroup" workload
        assert_equal "$RESULT" 'job 1' "in $cgroup"
        : >'done'
        wait "$daemon"
        rm 'done'
    done
}
