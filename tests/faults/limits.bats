# The limits of docs/reliability.md: the largest input works, and a larger one is refused quickly.

load ../cli/helpers
load ../cli/store

# capped ARGUMENT...: jobmon with 128 MiB of address space and 5 s of CPU time.
capped() {
    run bash -c 'ulimit -v 131072 -t 5 && exec timeout 120 jobmon "$@"' capped "$@"
}

# refused STATUS MESSAGE ARGUMENT...
refused() {
    capped "${@:3}"
    assert_status "$1"
    assert_contains "$output" "$2"
    assert_between "${#output}" 1 2000 "the message's length"
}

# letters COUNT
letters() {
    head -c "$1" /dev/zero | tr '\0' "${2:-x}"
}

@test "the longest name, id and tags come back whole, even if every byte needs escaping" {
    local name id value
    name=$(letters 1023 %) id=$(letters 255 %) value=$(letters 4093 %)
    capped run --quiet --name "$name" --job-id "$id" --tag "k=$value" -- true
    assert_status 0
    assert_equal "$(job_column name,job_id,tag:k)" "$name,$id,$value"

    refused 2 'longer than 1023 bytes' start --name "x$name"
    refused 2 'longer than 255 bytes' start --job-id "x$id"
    refused 2 '4096 bytes in all' start --tag "k=x$value"
    no_monitor_left
}

@test "a name from the scheduler that is too long is cut, and never stops the job" {
    export SLURM_JOB_ID=5 SLURM_JOB_NAME
    SLURM_JOB_NAME=$(letters 100000)
    capped start --strict --source proc
    assert_status 0
    wait_for no_monitor_left
    assert_equal "$(job_column name)" "$(letters 1023)"
}

@test "64 tags" {
    capped run --quiet --tag=k{1..64}=v -- true
    assert_status 0
    assert_equal "$(job_column tag:k1,tag:k64)" v,v
    refused 2 'can have 64 tags' start --tag=k{1..65}=v
}

@test "options, filters, keys and columns" {
    fill-store "$DATABASE" <<<'job_id=256 tag:a=b'
    capped report --format csv --columns job_id --job-id={1..256}
    assert_contains "$output" 256
    refused 2 'more than 256 filters' report --job-id={1..257}
    refused 2 '4096 options at most' report --limit={1..4097}
    refused 2 'at most 4 keys' report --by name,user,host,state,day
    refused 2 'at most 8 columns' report --sort name,user,host,state,cpus,nodes,step,scope,attempt
    refused 2 'at most 32 tags' report --columns "$(printf 'tag:k%d,' {1..33})name"
}

@test "paths and times" {
    refused 2 'longer than 4095 bytes' load --database "/$(letters 4095)"
    refused 1 'too long' start --strict --dir "/$(letters 4095)"
    refused 1 'too long' start --strict --dir "$(letters 256)"
    refused 2 'longer than 3650d' start --interval 3651d
    no_monitor_left
}

@test "a config file, a line of it and a value" {
    { letters $((MiB - 15)) '\n' && echo 'interval = 7ms'; } >largest.conf
    capped config --config largest.conf
    assert_contains "$output" 'interval = 7ms'
    echo >>largest.conf
    refused 1 '1 MiB at most' config --config largest.conf
    truncate -s 100G huge.conf
    refused 1 '1 MiB at most' config --config huge.conf

    echo "on_stall = $(letters 8192)" >value.conf
    refused 1 'value.conf:1: on_stall: the value is longer than 8191' config --config value.conf
    letters 500000 >line.conf
    refused 1 'line.conf:1: the line is longer than' config --config line.conf
    refused 0 'on_stall is longer than 4095 bytes' start --on-stall "$(letters 4096)"
}

@test "each file of a job folder, while the other folders load" {
    local file
    folder job_id=good
    for file in jobmon.record:49152 jobmon.parts:56320 jobmon.series:90112 jobmon.snapshot:49152 jobmon.outcome:1024 \
        max_rss:256 cpu_time:256; do
        folder source_id=bad job_id=bad stalls=1
        truncate -s 100G "$SPOOL/bad/${file%:*}"
        refused 1 "bad/${file%:*}: larger than ${file#*:} bytes" load
        assert_equal "$(rows job_id)" good
        rm -r "$SPOOL/bad"
    done
}

@test "folders 32 deep" {
    local deepest
    deepest=$SPOOL$(printf '/d%.0s' {1..31})/deepest
    bare_folder "$deepest" 1 1
    bare_folder "$deepest$(printf '/d%.0s' {1..1000})" 2 2
    refused 1 'nested more than 32 deep' load
    assert_equal "$(rows job_id)" deepest
}

@test "sacct: a line, its cells, and input without end" {
    local header='JobID|State|Start|Elapsed|JobName' rest='FAILED|2026-01-01T00:00:00|00:00:09'
    { echo "$header" && printf %s "1|$rest|" && letters 200000000 && printf '\n%s\n' "2|$rest|b"; } |
        { refused 1 'stdin:2: the line is longer than 1 MiB' load --from sacct -; }
    assert_equal "$(rows job_id)" 2

    { echo "${header%|*}" && printf %s "3|$rest" && letters 1000000 '|' && echo x; } >cells.txt
    refused 1 'cells.txt:2:' load --from sacct cells.txt

    refused 1 'no header' load --from sacct /dev/zero
}

@test "other histories: an object of JSON, a paragraph, and input without end" {
    { printf '{"jobs": [{"name": "' && letters 40000000 && echo '"}]}'; } |
        { refused 1 'stdin:1: the job takes more than 32 MiB' load --from sacct -; }
    yes 'ClusterId = 1' | { refused 1 'more than 1 MiB' load --from htcondor -; }
    local source
    for source in nextflow snakemake gridengine htcondor pbs; do
        refused 1 /dev/zero load --from "$source" /dev/zero
    done
}

@test "a cgroup's files" {
    fake_sysroot v2 /job
    truncate -s 100G "$MEMORY_DIR/memory.stat"
    refused 1 'memory.stat: File too large' watch --sysroot "$SYSROOT" --source cgroup --interval 1ms --pid 0
    truncate -s 100G "$SYSROOT/proc/self/cgroup"
    refused 1 'File too large' start --strict --sysroot "$SYSROOT" --source cgroup
}
