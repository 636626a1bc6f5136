#!/usr/bin/env bats
# Node energy, from meters in a fake machine whose Slurm job has all four CPUs.

load helpers

setup() {
    common_setup
    fake_sysroot v2 /system.slice/slurmstepd.scope/job_7
    put devices/system/cpu/online 0-3
    export SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=4
}

# put FILE TEXT: below /sys.
put() {
    mkdir -p "$SYSROOT/sys/${1%/*}"
    rewrite "$SYSROOT/sys/$1" "$2\n"
}

# zone FOLDER NAME MICROJOULES
zone() {
    put "class/powercap/$1/name" "$2"
    put "class/powercap/$1/max_energy_range_uj" 262143328850
    put "class/powercap/$1/energy_uj" "$3"
}

start() {
    jobmon start --strict --sysroot "$SYSROOT" --dir job "$@"
}

energy_j() {
    jobmon stop --dir job
    jobmon load job >&2
    job_column node_energy_j
}

doctor() {
    jobmon doctor --sysroot "$SYSROOT" | tr -s " \n" " "
}

@test "RAPL's packages and memory add up, across a wrap, without what overlaps them" {
    zones() {
        zone intel-rapl:0 package-0 "$1"
        zone intel-rapl:1 package-1 "$2"
        zone intel-rapl:0:1 dram "$3"
        zone intel-rapl:0:0 core "$4"
        zone intel-rapl:2 psys "$4"
        zone intel-rapl-mmio:0 package-0 "$1"
    }
    zones 262043328850 1000000 0 0
    assert_matches "$(doctor)" 'energy meters +3 \(rapl\).*node energy +measured'
    start
    zones 200000000 51000000 7000000 900000000
    assert_equal "$(energy_j)" $((300 + 50 + 7))
}

@test "Cray's counter comes before RAPL" {
    zone intel-rapl:0 package-0 0
    put cray/pm_counters/energy '5000 J 1672839203000000 us'
    start
    zone intel-rapl:0 package-0 9000000
    put cray/pm_counters/energy '5420 J 1672839204000000 us'
    assert_equal "$(energy_j)" 420
}

@test "a meter of power is integrated, and Grace's modules are not added to their parts" {
    local number=0 label
    for label in 'Module Power Socket '{0,1} 'Grace Power Socket 0' 'CPU Power Socket 0'; do
        put "class/hwmon/hwmon$number/device/name" power_meter
        put "class/hwmon/hwmon$number/device/power1_oem_info" "$label"
        put "class/hwmon/hwmon$((number++))/device/power1_average" 500000000
    done
    start --interval 20ms
    has_energy() { jobmon mark look --dir job && grep -q '^node_energy_j ....' job/jobmon.record; }
    wait_for has_energy
    joules=$(energy_j) wall_ms=$(job_column wall_ms)
    assert_between "$joules" "$wall_ms/2-1" "$wall_ms"
}

@test "a job with a part of the node has no node energy, nor has one without a scheduler" {
    zone intel-rapl:0 package-0 0
    SLURM_CPUS_ON_NODE=3 start
    zone intel-rapl:0 package-0 9000000
    assert_equal "$(energy_j)" ''
    assert_contains "$(SLURM_CPUS_ON_NODE=3 doctor)" 'no scheduler has given the job all of this node'

    unset "${!SLURM@}"
    fake_sysroot v2
    put devices/system/cpu/online 0
    zone intel-rapl:0 package-0 0
    assert_contains "$(doctor)" 'no scheduler has given the job all of this node'
}

@test "one package that cannot be read leaves the energy unknown, and doctor names it" {
    assert_contains "$(doctor)" 'this machine has no meter'
    zone intel-rapl:0 package-0 0
    zone intel-rapl:1 package-1 ''
    assert_matches "$(doctor)" 'node energy +not measured: cannot read[^:]*intel-rapl:1/energy_uj'
    start
    zone intel-rapl:0 package-0 9000000
    assert_equal "$(energy_j)" ''
}

@test "energy since a late start is not the job's" {
    zone intel-rapl:0 package-0 0
    SLURM_JOB_START_TIME=$((EPOCHSECONDS - 3600)) start
    zone intel-rapl:0 package-0 9000000
    assert_equal "$(energy_j)" ''
    assert_between "$(job_column wall_ms)" 3600000 4000000
}
