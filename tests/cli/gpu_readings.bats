# jobmon-gpu by itself: against the fake NVML, NVIDIA's real library, and made-up AMD machines.
# tests/unit/gpu_test.c has the rules that need a clock of their own.
load helpers
load ../support/gpu

A=GPU-a0000000-1111-2222-3333-444444444444
B=GPU-a0000001-1111-2222-3333-444444444444
C=GPU-a0000002-1111-2222-3333-444444444444

setup() {
    common_setup
    unset "${!CUDA_@}" "${!NVIDIA_@}" "${!ROCR_@}" "${!HIP_@}"
    fake_nvml
    mkdir root
    sleep 600 3>&- &
    JOB=$!
    STRANGER=$$
    GONE=$(($(</proc/sys/kernel/pid_max) + 1))
    HELPER=(jobmon-gpu --sysroot root --pid "$JOB")
}

# once [VARIABLE=VALUE...]: one round.
once() {
    env "$@" "${HELPER[@]}" --once >readings || true
}

# keep_reading [VARIABLE=VALUE...]
keep_reading() {
    : >readings
    env "$@" "${HELPER[@]}" --interval 50ms >readings 3>&- &
}

# chosen [VARIABLE=VALUE...]: print the last digit of each UUID's first group, or why there is none.
chosen() {
    once "$@"
    sed -E 's/^uuid=(GPU|MIG)-a000000(.).*/\2/' readings | paste -sd ' '
}

# shows UUID CONDITION...: of its latest reading. Each is NAME=VALUE, or NAME~RATE for a total that
# has grown at RATE a second, within a tenth, for long enough to tell.
shows() {
    awk -v uuid="uuid=$1" -v conditions="${*:2}" '
        $1 == uuid && / model=/ { for (i = 2; i <= NF; i++) { split($i, pair, "="); got[pair[1]] = pair[2] } }
        END {
            for (i = split(conditions, wanted, " "); i > 0; i--) {
                split(wanted[i], pair, "[=~]")
                value = got[pair[1]]; expected = pair[2] * got["elapsed_ms"] / 1000
                if (wanted[i] ~ /=/ && value "" != pair[2] "") exit 1
                if (wanted[i] ~ /~/ && (got["elapsed_ms"] < 300 || value == "-" ||
                    value < 0.9 * expected || value > 1.1 * expected)) exit 1
            }
        }' readings
}

expect() {
    shows "$@" || fail "expected $*:"$'\n'"$(tail -n 8 readings)"
}

await() {
    wait_for shows "$@" || expect "$@"
}

@test "a granted GPU gives its utilisation, memory, power, energy and throttling" {
    set_gpus 'gpu util=50 memory=3G total=40G power=200 limit=250 throttle=0x4' "process pid=$JOB memory=1G" \
        'gpu util=100 power=70 throttle=0x48' "process pid=$JOB" \
        'gpu util=80 bursts=50/100 throttle=0x88'
    keep_reading CUDA_VISIBLE_DEVICES=0,1,2
    await $A busy_ms~500 energy_mj~200000 throttled_ms~500 power_cap_ms~500 heat_ms=0 spinning_ms=0
    expect $A memory_bytes=$((3 * GiB)) memory_limit_bytes=$((40 * GiB)) power_mw=200000 \
        power_limit_mw=250000 shared=0 xid_count=0 xid=-
    assert_contains "$(<readings)" 'model=NVIDIA A100-SXM4-80GB'
    await $B busy_ms~1000 spinning_ms~1000 heat_ms~1000 slowdown_ms=0
    # Its utilisation reads 0 whenever it is asked: only the driver's samples show the bursts.
    await $C busy_ms~400 slowdown_ms~400

    set_gpus 'gpu memory=1G xids=45,31,79' "process pid=$JOB" 'gpu lost=1 xids=79' gpu
    await $A memory_bytes="$GiB" max_memory_bytes=$((3 * GiB)) xid=31 xid_count=2
    await $B lost=1 xid=79 busy_ms=- energy_mj=- max_memory_bytes=-
}

@test "variables choose GPUs by index, UUID and prefix, up to the first bad entry" {
    set_gpus gpu gpu gpu gpu
    assert_equal "$(chosen CUDA_VISIBLE_DEVICES=3,1)" '3 1'
    assert_equal "$(chosen CUDA_VISIBLE_DEVICES="$C, GPU-a0000000")" '2 0'
    assert_equal "$(chosen CUDA_VISIBLE_DEVICES=1,7,2)" 1
    assert_equal "$(chosen _CONDOR_AssignedGPUs=CUDA2,GPU-a0000003)" '2 3'
    for none in '' -1 10000 NoDevFiles GPU-a000; do
        assert_contains "$(chosen CUDA_VISIBLE_DEVICES=$none)" 'name none of the GPUs'
    done

    CUDA_VISIBLE_DEVICES=2 sleep 600 3>&- &
    wait_for file_is /proc/$!/comm sleep
    HELPER+=(--environment-of $!)
    assert_equal "$(chosen CUDA_VISIBLE_DEVICES=0)" 2
}

@test "in a device cgroup the GPUs are renumbered, and all are the job's" {
    set_gpus 'gpu error=4' gpu 'gpu error=17' gpu
    assert_equal "$(chosen)" '1 3'
    assert_equal "$(chosen CUDA_VISIBLE_DEVICES=1 SLURM_JOB_GPUS=1,3)" 3

    set_gpus gpu gpu
    assert_contains "$(chosen)" 'those that it uses will count'
    assert_equal "$(chosen SLURM_JOB_GPUS=6,7)" '0 1'
    assert_equal "$(chosen SLURM_JOB_GPUS=6,7 CUDA_VISIBLE_DEVICES=6,7)" '0 1'
    assert_contains "$(chosen SLURM_JOB_GPUS=6,7 CUDA_VISIBLE_DEVICES=)" 'name none of the GPUs'
    mkdir -p root/proc/driver/nvidia/gpus/0000:{07,0f,47}:00.0
    assert_equal "$(chosen)" '0 1'
}

@test "without a grant, a GPU counts once the job uses it" {
    set_gpus 'gpu util=90' "process pid=$STRANGER util=90" gpu gpu
    keep_reading
    wait_for file_contains readings 'no figures'
    set_gpus 'gpu util=90' "process pid=$STRANGER util=90" gpu 'gpu memory=2G' "process pid=$JOB"
    await $C found_by_use=1 shared=0 memory_bytes=$((2 * GiB))
    refute_contains "$(<readings)" $A
    refute_contains "$(<readings)" $B
}

@test "on a shared GPU only the job's processes count" {
    set_gpus 'gpu util=95 memory=30G xids=31,48' "process pid=$STRANGER memory=20G util=60" \
        "process pid=$JOB memory=2G util=30" "process pid=$JOB memory=2G kind=graphics" \
        "process pid=$GONE kind=ended util=4000" "process pid=$GONE kind=ended util=50 age_ms=60000" \
        'gpu util=95 memory=20G' "process pid=$STRANGER memory=20G util=95" \
        'gpu util=95 memory=20G' "process pid=$STRANGER util=95" "process pid=$JOB memory=1G kind=mps"
    keep_reading CUDA_VISIBLE_DEVICES=0,1,2
    await $A busy_ms~300 max_memory_bytes=$((2 * GiB)) shared=1 energy_mj=- power_mw=- xid=48 xid_count=1
    await $B busy_ms~0 max_memory_bytes=0 shared=1
    await $C busy_ms=- max_memory_bytes="$GiB"
}

@test "a display server shares a GPU only if it works there, or holds much of it" {
    local display="process pid=$STRANGER kind=graphics"
    set_gpus 'gpu memory=3G' "$display memory=4M" "process pid=$JOB memory=2G" \
        'gpu memory=1G' "$display memory=1G" 'gpu util=20' "$display memory=4M util=20"
    keep_reading CUDA_VISIBLE_DEVICES=0,1,2
    await $A shared=0 energy_mj~60000 memory_bytes=$((3 * GiB))
    await $B shared=1
    await $C shared=1
}

@test "a share of a GPU, by Slurm's shards or MPS, has no energy" {
    set_gpus 'gpu memory=5G' "process pid=$JOB memory=2G"
    for share in SLURM_SHARDS_ON_NODE=1 CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=25; do
        once CUDA_VISIBLE_DEVICES=0 $share
        expect $A shared=1 memory_bytes=$((2 * GiB)) energy_mj=-
    done
}

@test "the job's processes are its descendants and those of its cgroup" {
    bash -c 'bash -c "sleep 600 & echo \$! >grandchild; wait" & wait' 3>&- &
    local root=$!
    wait_for test -s grandchild
    mkdir -p cgroup/step
    : >cgroup/cgroup.procs
    echo "$JOB" >cgroup/step/cgroup.procs
    set_gpus gpu "process pid=$(<grandchild) memory=1G" "process pid=$JOB memory=2G" "process pid=$STRANGER memory=4G"
    HELPER=(jobmon-gpu --sysroot root --pid "$root")
    once CUDA_VISIBLE_DEVICES=0
    expect $A memory_bytes="$GiB"
    HELPER+=(--cgroup-fd 7)
    once CUDA_VISIBLE_DEVICES=0 7<cgroup
    expect $A memory_bytes=$((3 * GiB))
}

@test "in a container, the host's pids are the job's only if the GPU is reserved for it" {
    mkdir -p root/proc/self/ns
    ln -s 'pid:[4026532999]' root/proc/self/ns/pid
    set_gpus 'gpu memory=2G' "process pid=$GONE memory=1G"
    once CUDA_VISIBLE_DEVICES=0
    expect $A memory_bytes=- busy_ms=- energy_mj=-
    once NVIDIA_VISIBLE_DEVICES=5
    expect $A memory_bytes=$((2 * GiB)) shared=0
}

@test "a list of processes may grow, until it is too long to tell whose they are" {
    set_gpus gpu "process pid=$STRANGER" "process pid=$JOB memory=1G"
    keep_reading CUDA_VISIBLE_DEVICES=0
    await $A memory_bytes="$GiB"
    set_gpus gpu "process pid=$STRANGER" "process pid=$GONE copies=500" "process pid=$JOB memory=2G"
    await $A memory_bytes=$((2 * GiB))
    set_gpus gpu "process pid=$STRANGER" "process pid=$GONE copies=5000" "process pid=$JOB memory=3G"
    await $A memory_bytes=-
}

@test "a MIG slice has its own memory, utilisation and Xids, and no energy" {
    local first=MIG-${B#GPU-} second=MIG-${C#GPU-}
    set_gpus gpu 'slice util=90 memory=9G total=40G xids=31' "process pid=$STRANGER" \
        'slice util=20 memory=1G total=10G xids=13' "process pid=$JOB"
    assert_equal "$(chosen CUDA_VISIBLE_DEVICES="MIG-$A/2/0")" 2
    assert_equal "$(chosen CUDA_VISIBLE_DEVICES="$first")" 1
    assert_equal "$(chosen)" 2
    keep_reading CUDA_VISIBLE_DEVICES="$second"
    await "$second" busy_ms~200 slice=1 shared=0 memory_bytes="$GiB" memory_limit_bytes=$((10 * GiB)) \
        energy_mj=- power_mw=- xid=13 xid_count=1
    echo 'fail GpmMigSampleGet 3' >>"$FAKE_NVML"
    await "$second" busy_ms=- memory_bytes="$GiB"
}

@test "a compute instance shares its slice, and does not claim to have had no errors" {
    set_gpus gpu 'slice util=90 memory=9G name=NVIDIA_A100_MIG_1c.3g.20gb' "process pid=$JOB memory=1G"
    keep_reading CUDA_VISIBLE_DEVICES="MIG-${B#GPU-}"
    await "MIG-${B#GPU-}" slice=1 shared=1 memory_bytes="$GiB" xid_count=-
}

@test "each error of the library is explained" {
    local code reason
    while read -r code reason; do
        set_gpus gpu "fail Init_v2 $code"
        assert_contains "$(chosen CUDA_VISIBLE_DEVICES=0)" "$reason"
    done <<END
9 driver is not loaded
18 of different versions
4 may be opened
17 may be opened
999 error 999
END
    set_gpus gpu 'fail GetCount_v2 1'
    assert_contains "$(chosen CUDA_VISIBLE_DEVICES=0)" 'error 1'
    set_gpus gpu 'gpu error=15'
    assert_contains "$(chosen CUDA_VISIBLE_DEVICES=0,1)" 'GPU 1 does not answer'
    assert_equal "$(chosen CUDA_VISIBLE_DEVICES=0)" 0
    : >broken.so
    ln -sf "$PWD/broken.so" nvml/libnvidia-ml.so.1
    assert_contains "$(chosen CUDA_VISIBLE_DEVICES=0)" 'library does not load'
}

UNMEASURED=(max_memory_bytes=- memory_limit_bytes=- power_mw=- busy_ms=- energy_mj=- throttled_ms=-)

@test "calls that fail, are missing or give all ones leave figures unknown" {
    local code call lines
    for code in 1 2 3 4 7 9 10 15 17 18 25 999; do
        lines=('gpu util=50 memory=1G' "process pid=$JOB memory=unknown")
        for call in Rates Samples MemoryInfo MemoryInfo_v2 Consumption Usage Limit Reasons Events; do
            lines+=("fail $call $code")
        done
        set_gpus "${lines[@]}"
        once CUDA_VISIBLE_DEVICES=0
        expect $A "${UNMEASURED[@]}" xid_count=-
    done
    set_gpus 'gpu ones=1 util=50' "process pid=$JOB"
    once CUDA_VISIBLE_DEVICES=0
    expect $A "${UNMEASURED[@]}"

    fake_nvml bare
    once CUDA_VISIBLE_DEVICES=0
    expect $A "${UNMEASURED[@]}" xid_count=-
}

@test "driver 470 and cards without samples or an energy counter still give figures" {
    fake_nvml 470
    set_gpus 'gpu util=40 memory=1G power=150 throttle=0x20' "process pid=$JOB memory=1G" gpu \
        'fail GetSamples 3' 'fail EnergyConsumption 3'
    keep_reading CUDA_VISIBLE_DEVICES=0,1
    await $A busy_ms~400 energy_mj~150000 heat_ms~400 memory_bytes="$GiB"
    await $B memory_bytes=0
}

@test "a card that tells only its processes' memory, as GB10 does" {
    set_gpus gpu "process pid=$JOB memory=5G" gpu 'fail MemoryInfo 3' 'fail MemoryInfo_v2 3'
    once CUDA_VISIBLE_DEVICES=0,1
    expect $B memory_bytes=0
    expect $A memory_bytes=$((5 * GiB)) memory_limit_bytes=-
}

@test "a library that prints, crashes or hangs never gives a wrong line" {
    set_gpus gpu 'print Init_v2'
    run -0 --separate-stderr env CUDA_VISIBLE_DEVICES=0 "${HELPER[@]}" --once
    assert_matches "$output" "^uuid=$A [^"$'\n'"]*\$"

    set_gpus gpu 'crash GetPowerUsage'
    run -139 bash -c 'ulimit -c "$(ulimit -Hc)"; CUDA_VISIBLE_DEVICES=0 exec "$@"' - "${HELPER[@]}"
    assert_equal "$output" ''
    refute compgen -G 'core*'

    set_gpus gpu 'print GetSamples' 'hang GetSamples'
    keep_reading CUDA_VISIBLE_DEVICES=0 2>noise
    wait_for file_contains noise hello
    kill -ALRM $! # its watchdog, ahead of time
    wait_for has_ended $!
    assert_equal "$(<readings)" ''
}

@test "on a channel it answers requests, never blocks, prints nothing, and ends with the monitor" {
    set_gpus 'gpu memory=3G' "process pid=$JOB memory=1G" "process pid=$STRANGER memory=2G" gpu 'print Init_v2'
    CUDA_VISIBLE_DEVICES=0,1 run -0 python3 "$ROOT/tests/nvml/channel.py" "$JOB" "$STRANGER"
    assert_equal "$output" "first: $GiB
after following: $((3 * GiB))
last round, behind a full queue: [0, 1], exit 0
after closing: exit 0"
}

@test "NVIDIA's real libraries have every function that matters, and with no driver give no figures" {
    local library
    for library in current 470 sdk; do
        run -1 --separate-stderr with_real_nvml $library "${HELPER[@]}" --once
        assert_equal "$output" "no figures: NVIDIA's driver is not loaded"
    done
    grep -oP 'X\(\Knvml\w+' "$ROOT/src/gpu/nvml_api.h" | sort >called
    assert_between "$(wc -l <called)" 20 100
    for library in current 470; do
        nm -D --defined-only "$ROOT/.cache/nvidia/$library/libnvidia-ml.so.1" | cut -d' ' -f3 | sort |
            comm -23 called - >"lacks.$library"
    done
    assert_equal "$(<lacks.current)" ''
    run -1 grep -vE 'Gpm|MemoryInfo_v2|EventReasons' lacks.470
}

@test "only jobmon-gpu can load a library" {
    assert_contains "$(nm -D "$BUILD/jobmon-gpu")" dlopen
    refute_contains "$(nm --undefined-only "$BUILD/src/libcore.a")" dlopen
}

# amd_gpu NODE UNIQUE_ID [PROPERTY_LINE...]: sets DEVICE to its folder.
amd_gpu() {
    local node=root/sys/class/kfd/kfd/topology/nodes/$1 minor=$((127 + $1))
    DEVICE=root/sys/class/drm/renderD$minor/device
    mkdir -p "$node"/mem_banks/0 "${node%/*}/0" "$DEVICE/hwmon/hwmon3" root/dev/dri root/sys/class/kfd/kfd/proc
    printf 'cpu_cores_count 64\nsimd_count 0\n' >"${node%/*}/0/properties"
    printf '%s\n' 'simd_count 416' 'gfx_target_version 90010' "drm_render_minor $minor" "unique_id $2" \
        "${@:3}" >"$node/properties"
    echo "size_in_bytes $((24 * GiB))" >"$node/mem_banks/0/properties"
    echo $((1000 + $1)) >"$node/gpu_id"
    : >"root/dev/dri/renderD$minor"
    echo 60 >"$DEVICE/gpu_busy_percent"
    echo $((3 * GiB)) >"$DEVICE/mem_info_vram_used"
    echo $((64 * GiB)) >"$DEVICE/mem_info_vram_total"
    echo 250000000 >"$DEVICE/hwmon/hwmon3/power1_average"
    echo 300000000 >"$DEVICE/hwmon/hwmon3/power1_cap"
    set_gpus 'fail Init_v2 9'
}

# amd_process PID NODE BYTES
amd_process() {
    mkdir -p "root/sys/class/kfd/kfd/proc/$1"
    echo "$3" >"root/sys/class/kfd/kfd/proc/$1/vram_$((1000 + $2))"
}

@test "AMD: figures from sysfs, and from KFD where the GPU is shared" {
    amd_gpu 1 18446744073709551614
    mv "$DEVICE"/hwmon/hwmon3/power1_{average,input}
    amd_process "$JOB" 1 "$GiB"
    amd_process "$STRANGER" 1 8192
    amd_gpu 2 2
    amd_process "$JOB" 2 "$GiB"
    amd_process "$STRANGER" 2 $((2 * GiB))
    keep_reading ROCR_VISIBLE_DEVICES=0,1
    await GPU-fffffffffffffffe busy_ms~600 energy_mj~250000 memory_bytes=$((3 * GiB)) \
        memory_limit_bytes=$((64 * GiB)) power_limit_mw=300000 shared=0 throttled_ms=- xid_count=-
    await GPU-0000000000000002 shared=1 memory_bytes="$GiB" busy_ms=- energy_mj=-
    assert_contains "$(<readings)" 'model=AMD gfx90a'
}

@test "AMD: the variables, a device cgroup, and use choose the GPUs" {
    local node
    for node in 1 2 3; do amd_gpu $node $(((0xa0000000 + node) << 24)); done
    chosen_amd() {
        once "$@"
        sed -E 's/^uuid=GPU-00a000000(.).*/\1/' readings | paste -sd ' '
    }
    assert_equal "$(chosen_amd ROCR_VISIBLE_DEVICES=2,GPU-00a0000001000000)" '3 1'
    assert_equal "$(chosen_amd ROCR_VISIBLE_DEVICES=1,2 CUDA_VISIBLE_DEVICES=1,2)" '2 3'
    assert_equal "$(chosen_amd ROCR_VISIBLE_DEVICES=1,2 HIP_VISIBLE_DEVICES=1)" 3
    assert_equal "$(chosen_amd HIP_VISIBLE_DEVICES=1)" 2
    amd_process "$JOB" 2 "$GiB"
    assert_equal "$(chosen_amd)" 2
    rm root/dev/dri/renderD129
    assert_equal "$(chosen_amd)" '1 3'
    assert_equal "$(chosen_amd ROCR_VISIBLE_DEVICES=1)" 3

    # In a device cgroup the kernel refuses to describe the other GPUs.
    local powerless=()
    ((EUID != 0)) || powerless=(setpriv --bounding-set=-all --inh-caps=-all)
    : >root/dev/dri/renderD129
    chmod 0 root/sys/class/kfd/kfd/topology/nodes/1/properties
    assert_equal "$(chosen_amd "${powerless[@]}")" '2 3'
}

@test "AMD: a meter or memory that is not the GPU's alone is unknown" {
    amd_gpu 1 1 "device_id $((0x7408))"
    amd_gpu 2 2 "device_id $((0x74a0))"
    amd_gpu 3 3 'location_id 1280'
    echo CPX >"$DEVICE/current_compute_partition"
    amd_gpu 4 3 'location_id 1281'
    rm -r "${DEVICE:?}"/*
    for node in 1 2 3 4; do amd_process "$JOB" "$node" "$GiB"; done
    amd_gpu 5 5
    once ROCR_VISIBLE_DEVICES=0,1,2,3,4
    expect GPU-0000000000000005 memory_bytes=- busy_ms=- # KFD lists nobody who holds its 3 GiB
    expect GPU-0000000000000001 power_mw=- energy_mj=- memory_bytes=$((3 * GiB)) busy_ms=0
    expect GPU-0000000000000002 power_mw=- energy_mj=- memory_bytes=- busy_ms=0
    for node in 0 1; do
        expect "GPU-0000000000000003/$node" slice=1 busy_ms=- energy_mj=- memory_bytes="$GiB" \
            memory_limit_bytes=$((24 * GiB))
    done
}

@test "tools/check-gpu passes if jobmon and nvidia-smi agree, and fails if not" {
    mkdir bin
    touch agree differ
    ln -s "$ROOT/tests/nvml/nvidia-smi" bin
    # With figures this small, the tool's margins cover any delay on a loaded machine.
    set_gpus 'gpu util=15 memory=2G power=8' "process pid=$GONE" gpu
    export CUDA_VISIBLE_DEVICES=0 NVIDIA_VISIBLE_DEVICES=0,1 PATH=$PWD/bin:$PATH
    # The job lasts until jobmon has a reading, and then for six of nvidia-smi's rounds.
    local job=(bash -c 'until grep -rqs GPU-a0000000 "$JOBMON_SPOOL_DIR"; do sleep 0.1; done
        goal=$(($(wc -l <"$SMI_LOG") + 12))
        until (($(wc -l <"$SMI_LOG") >= goal)); do sleep 0.1; done')
    SMI_LOG=$PWD/agree run -0 "$ROOT/tools/check-gpu" -- "${job[@]}"
    assert_matches "$output" 'ok +utilisation.*ok +peak memory.*ok +mean power'
    SMI_LOG=$PWD/differ SMI_EXTRA_MIB=900 run -1 "$ROOT/tools/check-gpu" -- "${job[@]}"
    assert_matches "$output" 'ok +utilisation.*FAIL +peak memory'
}
