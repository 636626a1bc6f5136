load helpers

fact() {
    jq -r "$1" <<<"$output"
}

@test "it names the job's directory and says why" {
    fake_sysroot v2 /system.slice/slurmstepd.scope/job_7
    set_memory_limit 1073741824
    SLURM_JOB_ID=7 SLURM_JOB_NAME=$'fit\e[2J' run jobmon doctor --sysroot "$SYSROOT" --strict
    assert_status 0
    assert_matches "$output" "v2 cgroup /system.slice/slurmstepd.scope/job_7[[:space:]]+\(Slurm's directory"
    assert_matches "$output" 'memory limit +1.0 GiB'
    assert_contains "$output" GPUs
    assert_contains "$output" 'No problems.'
    refute_contains "$output" $'\e'
}

@test "it fits 80 columns and changes nothing" {
    run jobmon doctor
    assert_status 0
    assert_between "$(wc -L <<<"$output")" 40 80
    assert_equal "$(find "$HOME" . -mindepth 1)" ''
}

@test "CSV has a row a fact, and JSON is one object" {
    fake_sysroot hybrid
    set_memory 4096
    run jobmon doctor --sysroot "$SYSROOT" --format csv --interval 2m
    assert_equal "${lines[0]}" key,value
    assert_contains "$output" $'\ncontrollers.memory.version,1\n'
    assert_contains "$output" $'\ncounters.rss_bytes,4096\n'
    assert_contains "$output" $'\nmemory_limit_bytes,\n'
    run jobmon doctor --sysroot "$SYSROOT" --format json --interval 2m
    assert_equal "$(fact .controllers.memory.directory)" "$MEMORY_DIR"
    assert_equal "$(fact .controllers.pressure.version)" 2
    assert_equal "$(fact .settings.interval)" 2m
    assert_equal "$(fact .problems)" '[]'
}

@test "a Slurm job without a cgroup gets the lines for slurm.conf" {
    fake_sysroot v1 /system.slice/slurmd.service
    export SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=2
    run jobmon doctor --sysroot "$SYSROOT" --format json
    assert_status 0
    assert_equal "$(fact .scope)" partial
    assert_contains "$(fact '.problems[0].remedy')" ProctrackType=proctrack/cgroup
    assert_contains "$(fact '.problems[1].remedy')" --all-nodes
    run jobmon doctor --sysroot "$SYSROOT" --strict
    assert_status 1
}

@test "an old kernel, a bad counter and a shared cgroup are each a problem" {
    fake_sysroot v2 /user.slice/session-1.scope
    rm "$MEMORY_DIR/memory.peak"
    run jobmon doctor --sysroot "$SYSROOT" --source cgroup --format json
    assert_contains "$(fact '.problems[0].problem')" shared
    assert_contains "$(fact '.problems[1].remedy')" 5.19
    rewrite "$CPU_DIR/cpu.stat" 'usage_usec 12x\n'
    run jobmon doctor --sysroot "$SYSROOT" --source cgroup --format json
    assert_contains "$(fact '.problems[1].problem')" cpu.stat
}

@test "a cgroup that does not exist is a failure, and the rest is still examined" {
    fake_sysroot v2
    run jobmon doctor --sysroot "$SYSROOT" --cgroup /gone --format json
    assert_status 1
    assert_contains "$(fact '.problems[0].problem')" /gone
    assert_equal "$(fact .spool.status)" ok
}

@test "it says whether the spool, the database and cgroup_parent can be used" {
    fake_sysroot v2
    echo text >file
    run jobmon doctor --sysroot "$SYSROOT" --spool-dir file/spool --database file \
        --cgroup-parent /no/such/parent --format json
    assert_equal "$(fact '.spool.status + " " + .database.status')" 'unusable unusable'
    assert_contains "$(fact '.problems[2].problem')" cgroup_parent
    assert_equal "$(<file)" text

    jobmon start --strict --sysroot "$SYSROOT"
    jobmon stop --strict --sysroot "$SYSROOT"
    jobmon load
    run jobmon doctor --format json
    assert_equal "$(fact .database.detail)" '1 job; can be read and loaded'
    assert_equal "$(fact .spool.detail)" 'can be written'
}
