# Grid Engine's reruns and parallel jobs, on made-up files. guest/gridengine.sh has real jobs.
load helpers

# attempt RESTARTED COMMANDS: run job 41 once more, as the daemon would.
attempt() {
    mkdir -p active_jobs/41.1
    echo job_id=41 >active_jobs/41.1/config
    JOB_ID=41 RESTARTED=$1 SGE_JOB_SPOOL_DIR=$PWD/active_jobs/41.1 \
        bash -c "$2; workload sleep 200ms"
    wait_for no_monitor_left
}

@test "each rerun has a number of its own, and so have its steps" {
    local restarted
    for restarted in 0 1 1 1; do
        attempt $restarted 'jobmon start --name job; jobmon run --name step -- true; jobmon stop'
    done
    assert_equal "$(job_column attempt --name job --sort started | paste -sd' ')" "1 2 3 4"
    assert_equal "$(job_column attempt --name step --sort started | paste -sd' ')" "1 2 3 4"
}

@test "a job that a Slurm job submitted with -V is not that Slurm job" {
    fake_sysroot v2 /system.slice/gridengine-exec.service
    cp "$(command -v bash)" sge_shepherd
    SLURM_JOB_ID=7 JOB_ID=41 NSLOTS=1 ./sge_shepherd -c \
        'jobmon start --sysroot "$1" --source cgroup; jobmon stop --sysroot "$1" --exit-status 3; :' \
        - "$SYSROOT"
    assert_equal "$(job_column job_id,scheduler,exit_status)" 41,gridengine,3
}

@test "a parallel job is its whole slice, and its advice warns of h_vmem" {
    local slice=/ocs.slice/ocs-jobs.slice/ocs-jobs-41.slice
    fake_sysroot v2 "$slice"
    set_memory 20*GiB
    cp -r "$MEMORY_DIR" master
    set_counter master/memory.stat anon $((10 * MiB))
    mv master "$MEMORY_DIR/ocs.41.master.scope"
    echo "0::$slice/ocs.41.master.scope" >"$SYSROOT/proc/self/cgroup"
    JOB_ID=41 NSLOTS=8 bash -c \
        'jobmon start --sysroot "$1"; jobmon stop --sysroot "$1" --exit-status 0; :' - "$SYSROOT"
    assert_equal "$(job_column job_id,scope,max_rss_bytes)" "41,job,$((20 * GiB))"
    assert_contains "$(jobmon suggest --format csv)" "Do not set h_vmem"
}

# without_cgroup NAME [COMMAND]: a job that holds 30 MiB, under the system that the variables name.
without_cgroup() {
    bash -c 'jobmon start --cgroup-root /none --name "$1" --dir "$1" --interval 20ms
        '"${2:-workload}"' hold 30M wait-for "$1.seen"
        jobmon stop --dir "$1" --exit-status 0; :' - "$1" 2>"$1.err" &
    wait_for file_at_least "$1/max_rss" $((30 * MiB))
    : >"$1.seen"
    wait $!
    jobmon load "$1"
}

@test "without a cgroup, a job on one node is measured and gets advice" {
    printf '%s\n' n1 n1 >nodes
    JOB_ID=41 NSLOTS=2 NHOSTS=1 without_cgroup gridengine
    PBS_JOBID=5.server PBS_NODEFILE=$PWD/nodes without_cgroup pbs
    local name
    for name in gridengine pbs; do
        assert_equal "$(<$name.err)" ''
        assert_equal "$(job_column scheduler,scope,memory_source --name $name)" $name,job,proc
        assert_between "$(jobmon suggest --name $name --format json | jq '.[0].memory_bytes')" \
            30*MiB 200*MiB
        assert_contains "$(jobmon suggest --name $name --format csv)" 'no cgroup'
    done
    assert_contains "$(jobmon show 41)" 'no cgroup'
}

@test "without a cgroup, a job on several nodes is not whole" {
    printf '%s\n' n1 n2 >nodes
    JOB_ID=41 NSLOTS=2 NHOSTS=2 without_cgroup gridengine
    PBS_JOBID=5.server PBS_NODEFILE=$PWD/nodes without_cgroup pbs
    local name
    for name in gridengine pbs; do
        assert_contains "$(<$name.err)" 'no cgroup of its own'
        assert_equal "$(job_column scope,ntasks --name $name)" partial,2
        assert_equal "$(jobmon suggest --name $name --format json | jq '.[0].memory_bytes')" null
    done
}

@test "without a cgroup, a job whose work a daemon starts is not whole" {
    cp "$(command -v workload)" pbsdsh
    PBS_JOBID=5.server without_cgroup pbs ./pbsdsh
    assert_equal "$(job_column scope)" partial
}
