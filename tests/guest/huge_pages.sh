# shellcheck shell=bash
# Reserved huge pages are memory where the limit counts them. Linux 6.12 does not say how many.

layouts v2
guest_kernel 6.12
own_guest

setup() {
    echo 120 >/proc/sys/vm/nr_hugepages
}

teardown() {
    echo 0 >/proc/sys/vm/nr_hugepages
}

# job NAME MOUNT_OPTIONS: 20 MiB, and 200 in huge pages.
job() {
    mount -o "remount,$2" -t cgroup2 cgroup2 /sys/fs/cgroup
    cgroup_create "/$1" memory=256M
    spawn_in_cgroup "/$1" sh -c "jobmon start --dir $1 --interval 100ms
        odd-workload huge 200 fill 20 touch $1.holds wait-for $1.go; jobmon stop --dir $1"
    wait_for test -e "$1.holds"
}

test_huge_pages_are_memory_only_if_they_are_charged() {
    job free rw
    wait_for file_at_least free/max_rss $((20 * MiB))
    : >free.go
    wait $!
    assert_between "$(<free/max_rss)" 20*MiB 28*MiB

    job charged memory_hugetlb_accounting
    wait_for file_at_least charged/max_rss $((220 * MiB))
    : >charged.go
    wait $!
    assert_between "$(<charged/max_rss)" 220*MiB 228*MiB
}
