# shellcheck shell=bash disable=SC2016 # the job's script expands its own variables
# What a monitor costs in a job's own cgroup on v2. monitors.py reads the lines that this prints.

layouts v2
time_limit 900

SETTLING_S=30 MEASURING_S=30 TRIALS=3

cpu_ns() {
    local file sum=0 ns _
    for file in /proc/"$1"/task/*/schedstat; do
        read -r ns _ <"$file"
        sum=$((sum + ns))
    done
    echo "$sum"
}

test_cost() {
    local monitor pids before trial i us_per_s
    mount_disk
    cd "$DISK" || return
    cgroup_create /job memory=256M
    spawn_in_cgroup /job sh -c 'jobmon start --strict --dir job; exec workload hold 8M spin 900s'
    local job=$!
    wait_for test -e job/cpu_time
    monitor=$(sed -n 's/^monitor.pid //p' job/jobmon.record)
    spawn_in_cgroup /job "$BUILD/tests/bench/bare-loop" /sys/fs/cgroup/job/{memory,cpu}.stat first second
    pids=("$monitor" $!)
    prmon -i 1 -m -s -d nvidiamon -d netmon -l error -p "$job" &
    pids+=($!)
    sleep "$SETTLING_S"
    for ((trial = 0; trial < TRIALS; trial++)); do
        for i in 0 1 2; do before[i]=$(cpu_ns "${pids[i]}"); done
        sleep "$MEASURING_S"
        for i in 0 1 2; do us_per_s[i]=$((($(cpu_ns "${pids[i]}") - before[i]) / 1000 / MEASURING_S)); done
        echo "cost ${us_per_s[*]} $(awk '/^RssAnon/ { print $2 }' "/proc/$monitor/status")"
    done
}
