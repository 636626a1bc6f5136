# GPUs and energy in rows that were loaded: merging, sacct, findings, advice and what is printed.
load helpers
load store

GIB=$((1 << 30))
JOB='name=train scheduler=slurm scope=job started=2026-01-01T00:00Z wall_ms=1h cpu_source=cgroup-v2'

# gpu PERCENT GIB [LINE...]: a GPU of 80 GiB that was watched for an hour. A later line wins.
gpu() {
    printf '%s\n' 'kind gpu' 'name GPU-@' 'gpu_model H100' 'wall_ms 3600000' \
        "gpu_memory_limit_bytes $((80 * GIB))" "max_gpu_memory_bytes $(($2 * GIB))" \
        'gpu_energy_j 360000'
    [[ $1 == - ]] || echo "gpu_busy_ms $(($1 * 36000))"
    (($# == 2)) || printf '%s\n' "${@:3}"
}

# node ID HOST WORDS GPU...: one monitor's folder. By default 8 CPUs, half of them busy.
# Its record has figures of 0 for the GPUs, which the parts raise.
node() {
    local number=0 part
    folder "$JOB state=succeeded cpus=8 cpu_time_ms=4h job_id=$1 host=$2 gpus=$(($# - 3))" \
        "gpu_model=H100 gpu_busy_ms=0 gpu_energy_j=0 max_gpu_memory_bytes=0 $3"
    {
        echo 'jobmon-parts 1'
        for part in "${@:4}"; do
            echo "${part/@/$2-$((number++))}"
        done
        echo end
    } >"$SPOOL/$1-1-$2/jobmon.parts"
}

sacct() {
    printf '%s\n' "$@" | TZ=UTC jobmon load --from sacct -
}

kinds() {
    jobmon show --format json "$1" | jq -r '[.findings[].kind] | join(" ")'
}

# said ID: the evidence and the remedies.
said() {
    jobmon show --format json "$1" | jq -r '.findings[] | .evidence, .remedy'
}

FIGURES='gpus, round(gpu_efficiency, 2), max_gpu_memory_bytes >> 30, gpu_energy_j'
TWO='nodes=2 nodes_seen=1'

@test "GPUs and energy add up over nodes, and memory is the fullest GPU's" {
    node 1 n1 "$TWO node_energy_j=1000" "$(gpu 100 10)" "$(gpu 60 30)"
    node 1 n2 "$TWO node_energy_j=2000" "$(gpu 40 50 "gpu_memory_limit_bytes $((64 * GIB))")" \
        "$(gpu 0 0)"
    jobmon load
    assert_equal "$(rows "$FIGURES, gpu_memory_limit_bytes >> 30, node_energy_j, gpu_model")" \
        '4|0.5|50|1440000|64|3000|H100'
    assert_equal "$(jobmon report --parts gpu --format csv --columns name,gpu_efficiency | sed 1d |
        tr -d '\r' | xargs)" 'GPU-n1-0,1 GPU-n1-1,0.6 GPU-n2-0,0.4 GPU-n2-1,0'
}

@test "a figure of only some GPUs, nodes or time is unknown" {
    node 1 n1 'gpu_busy_ms=1h' "$(gpu 100 10)" "$(gpu - 10)"
    node 2 n1 'gpu_busy_ms=30m max_gpu_memory_bytes=10G' "$(gpu 50 10 'wall_ms 1800000')"
    node 3 n1 "$TWO gpu_busy_ms=1h node_energy_j=1000" "$(gpu 100 10)"
    node 4 n1 "$TWO node_energy_j=1000" "$(gpu 100 10)"
    node 4 n2 "$TWO gpus=1"
    node 5 n1 'gpus=2 gpu_busy_ms=1h' "$(gpu 100 10)"
    node 6 n1 '' "$(gpu 100 10)"
    folder "$JOB job_id=6 host=n1 gpus=1" # the monitor has given up on its helper
    jobmon load
    assert_equal "$(rows "job_id, $FIGURES, node_energy_j" | xargs)" \
        '1|2||10|720000| 2|1|||| 3||||| 4|2|||| 5|2|||| 6|1||||'
    assert_equal "$(kinds 1)$(kinds 2)$(kinds 3)$(kinds 4)$(kinds 5)" ''
    assert_contains "$(jobmon show 2 | xargs -0 | tr -s ' \n' ' ')" 'not measured for all of them'
}

@test "sacct gives the GPUs, their model and memory, and the energy" {
    sacct 'JobID|State|AllocTRES|TRESUsageInTot|ConsumedEnergyRaw' \
        '1|COMPLETED|cpu=4,gres/gpu:a100=2,gres/gpu=2,node=1||5000' \
        '1.0|COMPLETED|cpu=4,gres/gpu=1|gres/gpumem=30G,gres/gpuutil=90|4000' \
        '1.1|COMPLETED|cpu=4,gres/gpu=2|gres/gpumem=40G,gres/gpuutil=200|1000' \
        '2|COMPLETED|gres/gpu:a100=1,gres/gpu:v100=2||0' \
        '2.batch|COMPLETED||gres/gpumem=0,gres/gpuutil=0|0' \
        '3|COMPLETED|cpu=1,gres/gpux=1,gres/shard=2||18446744073709551614' \
        '4|RUNNING|gres/gpu=3,gres/gpu:a100=1||70'
    assert_equal "$(rows "job_id, gpu_model, $FIGURES, node_energy_j" | xargs)" \
        '1|a100|2||30||5000 2||3|||| 3|||||| 4||3||||'
    assert_contains "$(jobmon show 1 | tr -s ' \n' ' ')" 'includes any other job on the node'
    run sacct 'JobID|AllocTRES|ConsumedEnergyRaw' '5|gres/gpu=many|' '6||1.5K'
    assert_status 1
    assert_contains "$output" AllocTRES
    assert_contains "$output" joules
}

@test "sacct's peak utilisation shows an idle GPU, and its 0 without memory shows nothing" {
    local id usage=('1G,gres/gpuutil=0' '1G,gres/gpuutil=9' '1G,gres/gpuutil=40' '0,gres/gpuutil=0')
    for id in 1 2 3 4; do
        sacct 'JobID|State|Elapsed|AllocTRES|TRESUsageInTot' "$id|COMPLETED|01:00:00|gres/gpu=1|" \
            "$id.batch|COMPLETED|01:00:00|gres/gpu=1|gres/gpumem=${usage[id - 1]}"
    done
    assert_equal "$(kinds 1),$(kinds 2),$(kinds 3),$(kinds 4)" 'idle-gpus,low-gpu-use,,'
    assert_equal "$(rows 'count(gpu_efficiency)')" 0
}

@test "a monitor's figures beat sacct's, which fill in what it missed, in either order" {
    local lines=('JobID|State|Start|Elapsed|NNodes|AllocTRES|TRESUsageInTot|ConsumedEnergyRaw')
    local id first
    for id in 1 2 3; do
        lines+=("$id|COMPLETED|2026-01-01T00:00:00|01:00:00|$((id == 2 ? 2 : 1))|gres/gpu:h100=2||9000"
            "$id.0|COMPLETED|2026-01-01T00:00:00|01:00:00||gres/gpu=2|gres/gpumem=60G|")
    done
    node 1 n1 node_energy_j=1000 "$(gpu 100 10)" "$(gpu 50 10)"
    node 2 n1 "$TWO node_energy_j=1000" "$(gpu 100 10)"
    node 3 n1 '' "$(gpu 100 40)"
    jobmon load
    sacct "${lines[@]}"
    assert_equal "$(rows "job_id, gpu_model, $FIGURES, node_energy_j" | xargs)" \
        '1|H100|2|0.75|10|720000|1000 2|H100|2||30||9000 3|H100|2||40||9000'
    first=$(all_rows)
    rm "$DATABASE"
    sacct "${lines[@]}"
    jobmon load
    assert_equal "$(all_rows)" "$first"
}

@test "idle-gpus counts the GPUs that did no work, and gives the line to change" {
    node 1 n1 '' "$(gpu 90 20)" "$(gpu 0 1 'gpu_busy_ms 300')" "$(gpu 0 0)" "$(gpu 0 0)"
    node 2 n1 scheduler=pbs "$(gpu 0 0)"
    node 3 n1 '' "$(gpu 90 20)" "$(gpu 1 20)"
    node 4 n1 'state=failed exit_status=1 wall_ms=1m' "$(gpu 0 0 'wall_ms 60000')"
    node 5 n1 "$TWO" "$(gpu 90 20)"
    node 5 n2 "$TWO" "$(gpu 0 0)"
    jobmon load
    assert_equal "$(kinds 1),$(kinds 2),$(kinds 3),$(kinds 4),$(kinds 5)" \
        'idle-gpus,idle-gpus,,,idle-gpus'
    assert_matches "$(said 1)" 'had 4 GPUs and used 1 of them.*3h00m.*--gres=gpu:1'
    assert_matches "$(said 2)" 'did not use it.*ngpus=1'
    assert_contains "$(said 5)" 'fewer nodes'
}

@test "low-gpu-use says whether a slice would do" {
    node 1 n1 '' "$(gpu 10 6)"
    node 2 n1 '' "$(gpu 10 30)"
    node 3 n1 '' "$(gpu 10 6 'gpu_is_slice 1')"
    node 4 n1 '' "$(gpu 26 6)"
    # Its work may be in a container that a daemon started, so that GPU is not called idle either.
    node 5 n1 '' "$(gpu 0 0 'gpu_is_shared 1')"
    jobmon load
    assert_equal "$(kinds 1),$(kinds 2),$(kinds 3),$(kinds 4),$(kinds 5)" \
        'low-gpu-use,low-gpu-use,low-gpu-use,,'
    assert_matches "$(said 1)" '10% of its run.*6.0 GiB.*would fit a MIG slice'
    refute_contains "$(said 2)$(said 3)" slice
}

@test "gpu-starved needs full CPUs and a GPU that waits" {
    node 1 n1 'cpus=2 cpu_time_ms=118m' "$(gpu 20 20)"
    node 2 n1 'cpus=2 cpu_time_ms=100m' "$(gpu 40 20)"
    node 3 n1 'cpus=2 cpu_time_ms=118m' "$(gpu 55 20)"
    jobmon load
    assert_equal "$(kinds 1),$(kinds 2),$(kinds 3)" 'gpu-starved,,'
    assert_matches "$(said 1)" '20% of its run.*2 CPUs were at 98%.*--cpus-per-task=4'
}

@test "a full GPU, a throttled one and an Xid error are found, and their near misses are not" {
    node 1 n1 'state=failed exit_status=1' "$(gpu 90 20)" "$(gpu 90 79)"
    node 2 n1 '' "$(gpu 90 75 'gpu_capped_ms 3000000' 'gpu_throttled_ms 300000' 'gpu_errors 0')"
    node 3 n1 '' "$(gpu 90 20 'gpu_throttled_ms 900000' 'gpu_hot_ms 900000')"
    node 4 n1 'state=failed exit_status=1' "$(gpu 0 0 'gpu_errors 2' 'gpu_xid 79')"
    node 5 n1 '' "$(gpu 90 20 'gpu_errors 1' 'gpu_xid 31')"
    jobmon load
    assert_equal "$(kinds 1),$(kinds 2),$(kinds 3),$(kinds 4),$(kinds 5)" \
        'gpu-memory-full,,gpu-throttled,gpu-error,gpu-error'
    assert_matches "$(said 1)" '79 GiB of 80 GiB.*why it failed'
    assert_matches "$(said 3)" 'GPU-n1-0 on n1 .* heat for 15m00s, 25%'
    assert_matches "$(said 4)" 'Xid 79, the GPU fell off the bus.*administrator'
    assert_matches "$(said 5)" 'Xid 31.*bug in the program'
    assert_equal "$(jobmon report --parts gpu --by name --format json |
        jq -c '.[0] | [.runs, .gpu_errors, .gpu_throttled_ms, .partial_runs]')" '[5,3,1200000,0]'
}

@test "a stall with GPUs that spin is called a hung collective" {
    local stall='end_reason=time-limit stalls=1 stalled_ms=50m last_stall_ms=50m last_stall_offset_ms=10m'
    node 1 n1 "$stall stall_cause=gpu-spinning" "$(gpu 99 20)"
    node 2 n1 "$stall stall_cause=quiet" "$(gpu 10 20)"
    jobmon load
    assert_matches "$(said 1)" 'fully busy at idle power for 50m00s.*hung collective'
    assert_equal "$(kinds 2)" 'timeout stalled'
    refute_contains "$(said 2)" collective
}

# advised NAME FILTER: of suggest's row.
advised() {
    jobmon suggest --name "$1" --format json | jq -c ".[0] | $2"
}

@test "a GPU job keeps the CPUs that its GPUs need" {
    local cpus='cpus=32 cpu_time_ms=90m' busy
    busy=$(gpu 90 20)
    node 1 n1 "$cpus name=fed" "$busy" "$busy" "$busy" "$busy"
    node 2 n1 "$cpus name=waits" "$(gpu 30 20)"
    folder "$JOB $cpus job_id=3 name=plain state=succeeded"
    jobmon load
    assert_contains "$(said 1)" 'Ask for 8 CPUs'
    assert_equal "$(kinds 2)" ''
    assert_contains "$(said 3)" 'Ask for 2 CPUs'
    assert_equal "$(advised fed .cpus) $(advised waits .cpus) $(advised plain '[.cpus, .gpus]')" \
        '8 32 [2,null]'
}

@test "suggest advises the GPUs that were used and their memory, in each syntax" {
    local id
    for id in {1..10}; do
        node "$id" n1 '' "$(gpu 90 20)" "$(gpu $((id == 3 ? 90 : 0)) 1)" "$(gpu 0 0)" "$(gpu 0 0)"
    done
    jobmon load
    assert_equal "$(advised train "[.gpus, .asked_gpus, .saved_gpu_hours, .gpu_memory_bytes / $GIB]")" \
        '[2,4,20,22]'
    assert_matches "$(jobmon suggest)" 'GPUS +GPU MEM.*Each GPU needs 22 GiB'
    assert_contains "$(jobmon suggest --for slurm)" $'\n#SBATCH --gres=gpu:2\n'
    assert_matches "$(jobmon suggest --for pbs)" 'select=1:ncpus=8:ngpus=2'
    assert_contains "$(jobmon suggest --for cylc)" '--gres = gpu:2'
    assert_matches "$(jobmon suggest --for nextflow)" "accelerator = 2.*'--gres=gpu:2'"
    assert_contains "$(jobmon suggest --for snakemake)" '- train:gpu=2'
}

@test "advice on GPUs never kills a job" {
    node 1 n1 name=unused "$(gpu 0 0)" "$(gpu 0 0)"
    node 2 n1 'name=failed state=failed exit_status=1' "$(gpu 90 79)" "$(gpu 0 0)"
    node 3 n1 name=snug "$(gpu 90 76)"
    node 4 n1 "name=uneven $TWO" "$(gpu 90 9)" "$(gpu 90 9)"
    node 4 n2 "name=uneven $TWO" "$(gpu 0 0)" "$(gpu 0 0)"
    node 5 n1 name=failed "$(gpu - 9)" "$(gpu 0 0)"
    jobmon load
    sacct 'JobID|JobName|State|Elapsed|AllocTRES|TRESUsageInTot' \
        '9|summed|COMPLETED|01:00:00|gres/gpu=4|' '9.0||COMPLETED|01:00:00||gres/gpumem=72G'
    assert_equal "$(advised unused .gpus) $(advised uneven .gpus)" '1 4'
    assert_equal "$(advised failed "[.gpus, .gpu_memory_bytes > 80 * $GIB]")" '[2,true]'
    assert_equal "$(advised snug ".gpu_memory_bytes / $GIB")" 80
    assert_equal "$(advised summed '[.gpus, .gpu_memory_bytes]')" '[4,null]'
}

@test "report --by sums GPU hours, and calls idle only those that were measured" {
    node 1 n1 '' "$(gpu 100 10)" "$(gpu 0 0)" "$(gpu 0 0)" "$(gpu 0 0)"
    node 2 n1 '' "$(gpu - 10)" "$(gpu - 10)"
    node 3 n1 name=unknown "$(gpu - 10)"
    folder "$JOB job_id=4 name=plain state=succeeded"
    jobmon load
    assert_equal "$(jobmon report --by name --format json |
        jq -c 'map([.name, .gpu_hours, .unused_gpu_hours, .gpu_efficiency])')" \
        '[["plain",null,null,null],["train",6,3,0.25],["unknown",1,null,null]]'
    assert_contains "$(jobmon report --by name)" 'IDLE GPU-H'
    assert_contains "$(jobmon report)" 'GPU%'
}

@test "compare finds a rise in GPU memory" {
    local id
    for id in 1 2 3 4 5 6; do
        node "$id" n1 "tag:v=$((id > 3))" "$(gpu 90 $((id > 3 ? 40 : 20)))"
    done
    jobmon load
    run jobmon compare tag:v=0 tag:v=1 --fail-over 10%
    assert_status 3
    assert_matches "$output" 'GPU memory +3/3 +20 GiB +40 GiB +\+100.0%.*GPU time[^%]*\+0.0%'
}

TOTALS='series=10 gpu_busy_ms=90m gpu_energy_j=720000 max_gpu_memory_bytes=40G'

@test "show has the GPUs' gauges, table and charts" {
    node 1 n1 "$TOTALS node_energy_j=3600000" "$(gpu 100 40)" "$(gpu 50 10)"
    jobmon load
    run jobmon show 1
    assert_matches "$output" 'GPU model +2 x H100.*GPUs +1.5 of 2 on average.* 75%'
    assert_matches "$output" 'GPU memory 40 GiB of 80 GiB'
    assert_contains "$output" '200 Wh for the GPUs (200 W), 1 kWh for the node (1000 W)'
    assert_matches "$output" 'GPU-n1-1 +50% +10 GiB +80 GiB +100 Wh'
    assert_matches "$output" 'GPUs in use.*Memory of the fullest GPU.*GPU power in watts. +200 '
    assert_matches "$output" 'Node power in watts. +1000 '
}

@test "top and Prometheus have a running job's GPUs" {
    node 1 n1 "$TOTALS state=running started=1h" "$(gpu 100 40)" "$(gpu 50 10)"
    assert_matches "$(jobmon top --once)" 'GPUS BUSY.* 1\.5 '
    run jobmon top --format prometheus
    assert_matches "$output" 'jobmon_job_gpus_busy\{[^}]*\} 1.5'
    assert_matches "$output" 'jobmon_job_gpu_seconds_total\{[^}]*\} 5400.000'
    assert_matches "$output" 'jobmon_job_gpu_energy_joules_total\{[^}]*\} 720000'
    assert_equal "$(jobmon top --format json | jq '.[0].gpu_power_w')" 200
}

@test "a job without GPUs is told nothing about them" {
    folder "$JOB job_id=1 state=succeeded cpus=8 cpu_time_ms=4h max_rss_bytes=1G series=10"
    folder "$JOB job_id=2 state=running started=1h series=10"
    jobmon load
    run bash -ec 'jobmon show 1; jobmon report; jobmon report --by name; jobmon suggest
        jobmon suggest --for slurm; jobmon top --once; jobmon top --format prometheus
        jobmon compare job_id=1 job_id=2'
    assert_status 0
    refute_contains "${output,,}" gpu
    refute_contains "${output,,}" energy
}
