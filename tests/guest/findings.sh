# Real jobs give each finding, and a near miss of each gives none. A test's jobs run side by side.
layouts v1 v2
time_limit 300

setup() {
    CGROUPS=()
    CLOCK_SHIFT=0
}

teardown() {
    ((!${CLOCK_SHIFT:-0})) || date -s "-$CLOCK_SHIFT seconds" >/dev/null
}

# launch CGROUP SCRIPT [START_OPTION...]: a monitored job in the background. Its folder is named
# after the cgroup's last part. The script can record its status with `stop`.
launch() {
    local folder=${1##*/}
    # shellcheck disable=SC2016 # for the job's shell
    spawn_in_cgroup "$1" bash -c 'stop() { jobmon stop --dir "$0" --exit-status $?; }
        jobmon start --dir "$0" "${@:2}"
        eval "$1"
        true' "$folder" "${@:2}"
    CGROUPS+=("$1")
    # Many starts at once would crowd the emulated CPUs.
    wait_for test -e "$folder/max_rss"
}

# job 'CGROUP [LIMIT...]' SCRIPT [START_OPTION...]: the same in a new cgroup.
job() {
    local words
    read -ra words <<<"$1"
    cgroup_create "${words[@]}"
    launch "${words[0]}" "${@:2}"
}

finish_jobs() {
    local cgroup
    for cgroup in "${CGROUPS[@]}"; do
        wait_for -t 120 cgroup_is_empty "$cgroup"
    done
}

# expect FOLDER 'KIND...' [WORDS]: just these findings, with the words in what `show` says.
expect() {
    local json rest kinds=()
    json=$(jobmon show --format json "$PWD/$1")
    rest=${json%%\"parts\":*} # parts have a kind too
    while [[ $rest =~ \"kind\":\ *\"([a-z-]+)\"(.*) ]]; do
        kinds+=("${BASH_REMATCH[1]}")
        rest=${BASH_REMATCH[2]}
    done
    if [[ ${kinds[*]} != "$2" || $json != *"${3:-}"* ]]; then
        jobmon show "$PWD/$1"
        jobmon show --format csv "$PWD/$1"
        fail "$1: expected '$2' saying '${3:-}', got '${kinds[*]}'"
    fi
}

# A silent monitor counts as running for three heartbeats.
let_heartbeats_pass() {
    CLOCK_SHIFT=200
    date -s "+$CLOCK_SHIFT seconds" >/dev/null
}

# monitor_in CGROUP: print the pid of the monitor there.
monitor_in() {
    local pid name
    while read -r pid; do
        if read -r name <"/proc/$pid/comm" && [[ $name == jobmon* ]]; then
            echo "$pid"
        fi
    done <"${HIERARCHIES[0]}$1/cgroup.procs"
}

has_finding() {
    [[ $(jobmon show --format json "$PWD/$1") == *"\"$2\""* ]]
}

test_running_out_of_memory() {
    mount_disk
    # The interval is longer than the test, so only the kernel's event can tell the monitor.
    job '/own memory=32M' 'workload hold 64M; workload wait-for go' --interval 10m
    job '/fits memory=32M' 'workload hold 24M sleep 1s'
    job '/cache memory=32M' "workload write $DISK/big 80M read $DISK/big"
    # The ceiling is mostly full of a neighbour that the kernel may not kill.
    cgroup_create /ceiling memory=64M
    cgroup_create /ceiling/neighbour
    spawn_in_cgroup /ceiling/neighbour choom -n -1000 -- workload hold 40M touch full wait-for go
    wait_for test -e full
    job '/ceiling/above memory=48M' 'workload hold 40M'

    job '/victim memory=32M' 'choom -n -500 -- workload hold 24M touch ready wait-for grow hold 40M
        stop'
    local victim_job=$! victim
    wait_for test -e ready
    wait_for file_at_least victim/max_rss $((24 * MiB))
    victim=$(monitor_in /victim)
    echo 1000 >"/proc/$victim/oom_score_adj"
    : >grow
    wait "$victim_job"
    has_ended "$victim"

    wait_for has_finding own oom
    wait_for has_finding above oom
    : >go
    finish_jobs
    expect own oom 'its own limit of 32 MiB'
    expect above oom 'a ceiling above the job'
    expect victim oom 'The monitor died too'
    expect fits ''
    expect cache ''
    assert_between "$(job_column_of cache kernel_peak_bytes)" 30*MiB 33*MiB
}

job_column_of() {
    [[ $(jobmon show --format json "$PWD/$1") =~ \"$2\":\ *([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# throttle_writes CGROUP BYTES_PER_SECOND: to the test disk.
throttle_writes() {
    local device
    device=$(</sys/block/vda/dev)
    if [[ $LAYOUT == v2 ]]; then
        echo "$device wbps=$2" >"$(cgroup_file "$1" io.max)"
    else
        echo "$device $2" >"$(cgroup_file "$1" blkio.throttle.write_bps_device)"
    fi
}

test_growing_slow_and_idle() {
    mount_disk
    job '/sixteen cpu=1600' 'workload sleep 11s'
    job '/two cpu=200' 'workload sleep 11s'
    SLURM_CPUS_ON_NODE=1 job '/slurm/uid_0/job_1 memory=128G' 'workload sleep 11s'
    SLURM_CPUS_ON_NODE=1 job '/slurm/uid_0/job_2 memory=1G' 'workload sleep 11s'
    job /writes-once "dd if=/dev/zero of=$DISK/quick bs=1M count=4 oflag=direct status=none
        workload sleep 12s"
    job '/under-quota cpu=100' 'workload burn 500ms sleep 8s'
    cgroup_create /waits
    throttle_writes /waits $((2 * MiB))
    launch /waits "dd if=/dev/zero of=$DISK/slow bs=1M count=26 oflag=direct status=none"
    job '/ramp memory=64M' 'workload grow 12M 3s sleep 9s'
    job '/leak memory=64M' 'workload grow 3M 12s'
    # Under this quota even `start` would crawl, so the monitor stays outside.
    cgroup_create /quota cpu=5
    jobmon start --cgroup /quota --dir quota
    in_cgroup /quota workload spin 8s
    jobmon stop --dir quota
    finish_jobs
    expect leak memory-growth 'would have reached its limit of 64 MiB'
    expect leak memory-growth 'Most of that was workload'
    expect ramp ''
    expect quota cpu-throttled 'quota of 0.05 CPU'
    expect under-quota ''
    expect waits io-wait
    expect writes-once ''
    expect sixteen idle-cpus 'asked for 16 CPUs'
    expect two ''
    expect job_1 idle-memory 'asked for 128 GiB'
    expect job_2 ''
}

# Past what the finding asks for: 3 s of waiting on v2, and 500 faults on v1, which counts no waits.
has_suffered_from_swapping() {
    if [[ $LAYOUT == v2 ]]; then
        [[ $(</sys/fs/cgroup/thrashes/memory.pressure) =~ total=([0-9]+) ]] &&
            ((BASH_REMATCH[1] > 3500000))
    else
        [[ $(</sys/fs/cgroup/memory/thrashes/memory.stat) =~ total_pgmajfault\ ([0-9]+) ]] &&
            ((BASH_REMATCH[1] > 1000 && SECONDS > 5))
    fi
}

test_swapping() {
    enable_swap
    job '/roomy memory=64M' 'workload hold 24M thrash 1s sleep 5s'
    job '/thrashes memory=16M' 'workload touch thrashing hold 24M thrash 600s'
    SECONDS=0
    wait_for -t 120 has_suffered_from_swapping
    kill "$(<thrashing)"
    finish_jobs
    expect thrashes memory-pressure 'swapped out'
    expect roomy ''
}

# set_frozen CGROUP 0|1
set_frozen() {
    local states=(THAWED FROZEN)
    if [[ $LAYOUT == v2 ]]; then
        echo "$2" >"$(cgroup_file "$1" cgroup.freeze)"
    else
        echo "${states[$2]}" >"$(cgroup_file "$1" freezer.state)"
    fi
}

test_stalls() {
    export JOBMON_STALL_AFTER=4s
    job /stopped 'workload touch stopping raise 19'
    # This one's monitor is frozen with it. The next is watched from outside.
    job /frozen 'workload touch freezing spin 600s'
    wait_for file_at_least freezing 1
    set_frozen /frozen 1
    cgroup_create /watched
    spawn_in_cgroup /watched workload touch asleep sleep 600s
    wait_for test -e asleep
    set_frozen /watched 1
    jobmon start --cgroup /watched --dir watched
    # Its writes reach no block device, like those to a network file system.
    job /trickles "until [[ -e end ]]; do echo >>log; read -rt 0.3 <>$NAP_FIFO; done" \
        --progress log

    # These start last, so when they have stalled the others have had their chance.
    job /deadlock 'workload deadlock wait-for grow hold 20M wait-for end' \
        --on-stall 'echo $$ >hook; exec sleep 600' --on-stall-timeout 10m
    job /timer 'workload touch ticking tick 1s 600s' --on-stall ': >noticed'
    job /spins 'workload touch spinning spin 600s' --progress never-written \
        --on-stall ': >noticed'
    wait_for file_at_least deadlock/hook 1
    wait_for test -e spins/noticed -a -e timer/noticed
    expect deadlock stalled 'until now'
    expect spins stalled 'progress file'
    expect timer stalled 'next to no CPU'
    kill "$(<ticking)" "$(<spinning)"
    local shown
    shown=$(COLUMNS=200 jobmon show "$PWD/deadlock")
    assert_matches "$shown" 'locker-a \(thread[^:]*futex[^:]*held by locker-b'
    assert_matches "$shown" 'locker-b \(thread[^:]*futex[^:]*held by locker-a'

    : >grow
    wait_for file_at_least deadlock/max_rss $((20 * MiB))
    is_running "$(<deadlock/hook)"

    expect watched ''
    jobmon stop --dir watched
    set_frozen /watched 0
    set_frozen /frozen 0
    kill "$(<freezing)"
    kill -CONT "$(<stopping)"
    : >end
    finish_jobs
    wait_for has_ended "$(<deadlock/hook)"
    expect stopped ''
    expect frozen ''
    expect trickles ''
}

# signal_all CGROUP SIGNAL: as a scheduler does.
signal_all() {
    local pids
    mapfile -t pids <"${HIERARCHIES[0]}$1/cgroup.procs"
    kill "-$2" "${pids[@]}" 2>/dev/null || true
}

test_cancelled_timed_out_and_lost() {
    job /cancelled 'workload touch cancel-me sleep 600s; stop'
    job /lost 'workload touch lose-me sleep 600s'
    job /fails 'workload exit 3; stop'
    export SLURM_JOB_START_TIME=$((EPOCHSECONDS - 600)) SLURM_JOB_END_TIME=$EPOCHSECONDS
    SLURM_JOB_ID=3 job /slurm/uid_0/job_3 'workload touch late sleep 600s'
    SLURM_JOB_ID=4 job /slurm/uid_0/job_4 'true; stop'
    wait_for test -e cancel-me -a -e lose-me -a -e late
    kill "$(<cancel-me)"
    signal_all /slurm/uid_0/job_3 TERM
    signal_all /lost KILL
    finish_jobs
    let_heartbeats_pass
    expect cancelled cancelled SIGTERM
    expect job_3 timeout 'limit of 10m00s'
    expect lost lost 'fell silent'
    expect job_4 ''
    expect fails ''
}
