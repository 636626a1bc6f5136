# shellcheck shell=bash
# The table of docs/accuracy.md.

layouts v1 v2
time_limit 900
# shellcheck source=tests/bench/accuracy.bash
source "$ROOT/tests/bench/accuracy.bash"

# compare LABEL INTERVAL WORKLOAD_STEP...
compare() {
    cgroup_create "/job$((++JOBS))"
    in_cgroup "/job$JOBS" sh -c "$(accuracy_script "$2" "workload ${*:3}")"
    print_figures "$1"
    rm -f "$DISK/file"
}
JOBS=0

test_workloads() {
    mount_disk
    compare '50 ms spike of 400' 1s spike 400M 50ms
    compare '8 children of 50' 1s children 8 50M sleep 3s
    compare '400 shared by 8 children' 1s hold 400M children 8 0 sleep 3s
    compare 'shared mapping of 400' 1s share 400M sleep 3s
    compare 'writes a file of 400' 1s write "$DISK/file" 400M
    compare 'an orphan burns 3 s' 1s orphan 3s sleep 5s
    for interval in 1s 1h; do
        compare "churn, temporary file ($interval)" $interval \
            churn 1M 250 write "$DISK/file" 200M delete "$DISK/file"
        compare "spike of 200, then a file ($interval)" $interval \
            sleep 300ms spike 200M 50ms write "$DISK/file" 150M
        compare "200 in tmpfs, deleted ($interval)" $interval \
            sleep 300ms write /dev/shm/file 200M delete /dev/shm/file
        compare "spike of 200 below a peak ($interval)" $interval \
            write "$DISK/file" 300M delete "$DISK/file" sleep 2s spike 200M 50ms
        compare "the same, and it lives on ($interval)" $interval \
            write "$DISK/file" 300M delete "$DISK/file" sleep 2s spike 200M 50ms sleep 2s
    done
}
