# What jobmon makes of machines that were captured from real kernels.
load helpers

# unpack NAME: into ./sysroot, and export the job's variables.
unpack() {
    local capture=$ROOT/tests/data/captures/$1.txt folders variables
    rm -rf sysroot
    mapfile -t folders < <(grep '^/' "$capture")
    mkdir -p "${folders[@]/#/sysroot}"
    awk '/^\// { folder = "sysroot" $0; next }
         { file = substr($1, 1, length($1) - 1); sub(/^ +[^ ]+ /, ""); print >(folder "/" file) }' \
        "$capture"
    unset "${!SLURM@}"
    [[ -e sysroot/env ]] || return 0
    mapfile -t variables <sysroot/env
    export "${variables[@]}"
}

# expect NAME KEYS VALUES: what doctor says of that capture.
expect() {
    unpack "$1"
    assert_equal "$1 $(jobmon doctor --sysroot sysroot --format json |
        jq -r "[$2] | map(. // \"-\" | tostring) | join(\" \")")" "$1 $3"
}

SOURCES='.memory_source, .cpu_source, .scope, .memory_limit_bytes, .counters.rss_bytes, .counters.cpu_time_ms'

@test "a cgroup of the job's own is read" {
    expect v1 "$SOURCES" 'cgroup-v1 cgroup-v1 job 536870912 84688896 2981'
    expect hybrid "$SOURCES" 'cgroup-v1 cgroup-v1 job 536870912 84697088 2536'
    expect v2 "$SOURCES" 'cgroup-v2 cgroup-v2 job 536870912 84537344 2207'
    expect v2-ns "$SOURCES" 'cgroup-v2 cgroup-v2 job 536870912 85024768 5921'
    expect v2-no-memory-controller "$SOURCES" 'proc cgroup-v2 job - - 1308'
}

@test "the machine's root is never read as the job" {
    local name
    for name in v1-root v2-root hybrid-root; do
        expect "$name" "$SOURCES, .controllers.memory.verdict" 'proc proc job - - - shared'
    done
    for name in v1-ns-inherited-mount v2-ns-inherited-mount; do
        expect "$name" "$SOURCES, .controllers.memory.verdict" 'proc proc job - - - not-visible'
    done
}

@test "under Slurm the job's directory is read, from the script and from a step" {
    local keys="$SOURCES, .job_id, .name, .cpus"
    expect slurm-v1-batch "$keys" 'cgroup-v1 cgroup-v1 job 314572800 1216512 3675 1 job.sh 2'
    expect slurm-v1-step "$keys" 'cgroup-v1 cgroup-v1 job 314572800 111964160 8932 1 job.sh 2'
    expect slurm-hybrid-batch "$keys" 'cgroup-v1 cgroup-v1 job 314572800 1228800 2932 1 job.sh 2'
    expect slurm-hybrid-step "$keys" 'cgroup-v1 cgroup-v1 job 314572800 112025600 7284 1 job.sh 2'
    expect slurm-v2-batch "$keys" 'cgroup-v2 cgroup-v2 job 314572800 1339392 3445 1 job.sh 2'
    expect slurm-v2-step "$keys" 'cgroup-v2 cgroup-v2 job 314572800 111824896 8957 1 job.sh 2'
}

@test "with jobacct_gather/linux only v1 lacks CPU time" {
    expect slurm-v1-jobacct-linux-batch "$SOURCES" 'cgroup-v1 proc job 104857600 1032192 -'
    expect slurm-v2-jobacct-linux-batch "$SOURCES" 'cgroup-v2 cgroup-v2 job 104857600 1175552 978'
}

@test "a monitor records a captured Slurm step as its whole job" {
    unpack slurm-v2-step
    jobmon start --strict --sysroot sysroot
    jobmon stop --strict --sysroot sysroot
    assert_equal "$(job_column job_id,cluster,max_rss_bytes,cpu_time_ms)" 1,test,111824896,8957
}
