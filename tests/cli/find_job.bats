# From where a job runs to its row.
load helpers

record() {
    jobmon start --strict --sysroot "$SYSROOT" "$@"
    jobmon stop --strict --sysroot "$SYSROOT"
}

@test "a PBS job's CPU time counts from its start" {
    fake_sysroot v1 /pbspro.service/jobid/77.srv
    set_cpu_ms 9000
    record
    assert_equal "$(job_column job_id,scheduler,cpu_time_ms)" 77.srv,pbs,9000
}

@test "in the scheduler's own service, the machine's CPU hours are never the job's" {
    fake_sysroot v1 /
    set_cpu_ms 36000000
    mkdir -p "$MEMORY_DIR/system.slice/slurmd.service"
    cp "$MEMORY_DIR"/memory.* "$MEMORY_DIR/system.slice/slurmd.service"
    printf '4:memory:/system.slice/slurmd.service\n3:cpu,cpuacct:/\n' >"$SYSROOT/proc/self/cgroup"
    SLURM_JOB_ID=7 record --source cgroup
    assert_equal "$(job_column scope,cpu_time_ms)" shared,0
}

@test "a scheduler's job without a cgroup warns once and is partial" {
    SLURM_JOB_ID=7 run --separate-stderr bash -c 'jobmon start --cgroup-root /none; jobmon stop'
    assert_equal "${#stderr_lines[@]}" 1
    assert_contains "${stderr_lines[0]}" 'no cgroup of its own'
    assert_equal "$(job_column job_id,scope,memory_source)" 7,partial,proc
}

@test "a job without a scheduler is named after its script, never after an argument" {
    echo 'jobmon start --strict && jobmon stop --strict' >nightly.sh
    bash -eu ./nightly.sh secret
    assert_equal "$(job_column name)" nightly.sh
    rm -r "$SPOOL" "$DATABASE"
    bash -c '. ./nightly.sh; true' secret
    assert_equal "$(job_column name)" bash
}

@test "a Nextflow task is recognised from its folder" {
    printf '#!/bin/bash\n# NEXTFLOW TASK: ALIGN (s1)\njobmon start; jobmon stop\n' >.command.run
    bash .command.run
    assert_equal "$(job_column name,scheduler)" ALIGN,nextflow
}

@test "--all-nodes outside Slurm, or without srun, warns and still monitors this host" {
    run jobmon start --all-nodes --dir first
    assert_status 0
    assert_contains "$output" 'needs a Slurm job'
    [[ -e first/cpu_time ]]
    run env SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=2 PATH=/none "$BUILD/jobmon" start --all-nodes --strict
    assert_status 1
    assert_contains "$output" 'cannot run srun'
}

@test "--all-nodes passes the options on, and none of the job's shape" {
    mkdir bin
    printf '#!/bin/sh\nenv >variables\nprintf "%%s\\n" "$@" >part && mv part words\necho noise\n' >bin/srun
    chmod +x bin/srun
    fake_sysroot v2 /slurm/uid_0/job_7
    export SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=3 SLURM_NTASKS=96 SLURMD_NODENAME=n1
    PATH=$PWD/bin:$PATH run jobmon start --all-nodes --strict --sysroot "$SYSROOT" --dir job \
        --name 'a b;c' --interval 5s
    assert_status 0
    assert_equal "$output" ''
    wait_for test -e words
    assert_contains "$(<words)" $'--nodes=3\n--ntasks=3\n'
    assert_contains "$(<words)" $'\nwatch\n--pid=0\n'"--sysroot=$SYSROOT"$'\n--dir=job/%h\n--name=a b;c\n--interval=5s'
    assert_contains "$(<variables)" SLURM_JOB_ID=7
    refute_contains "$(<variables)" SLURM_NTASKS
}

@test "nested scripts that give one --job-id count once, and two runs stay apart" {
    local start='jobmon start --strict --source proc --job-id 5'
    bash -c "$start; bash -c '$start; jobmon stop; :'; jobmon stop; :"
    assert_equal "$(job_column job_id)" 5
    jobmon run --quiet --job-id 6 -- true
    jobmon run --quiet --job-id 6 -- true
    assert_equal "$(job_column job_id --job-id 6)" $'6\n6'
}

@test "a --pid that does not exist is named" {
    fake_sysroot v2
    run jobmon start --sysroot "$SYSROOT" --pid 2147483647
    assert_status 0
    assert_contains "$output" 'no process 2147483647'
}
