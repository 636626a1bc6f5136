# Which cgroup is the job's, on real kernels.
layouts v1 v2 hybrid

# doctor_says COMMAND...: the sources and the verdict of a doctor that COMMAND runs.
doctor_says() {
    "$@" bash -c 'jobmon doctor --format csv; :' |
        awk -F, '/^(memory_source|cpu_source|controllers.memory.verdict),/ { printf "%s ", $2 }'
}

version() {
    [[ $LAYOUT == v2 ]] && echo cgroup-v2 || echo cgroup-v1
}

test_a_stranger_makes_a_cgroup_shared_even_when_hidden() {
    cgroup_create /job
    assert_equal "$(doctor_says in_cgroup /job as_user)" "$(version) $(version) private "

    spawn_in_cgroup /job setsid workload touch ready wait-for nothing
    wait_for test -e ready
    assert_equal "$(doctor_says in_cgroup /job as_user)" 'proc proc strangers '
    mount -o remount,hidepid=2 /proc
    local hidden
    hidden=$(doctor_says in_cgroup /job as_user) || true
    mount -o remount,hidepid=0 /proc
    assert_equal "$hidden" 'proc proc strangers '
}

test_a_namespace_is_a_container_only_with_its_own_mounts() {
    cgroup_create /box
    assert_equal "$(doctor_says env)" 'proc proc shared '
    assert_equal "$(doctor_says in_cgroup /box unshare --cgroup)" 'proc proc not-visible '

    local mounts='mount -t cgroup2 none /mnt'
    [[ $LAYOUT == v2 ]] || mounts='mount -t tmpfs none /mnt; mkdir /mnt/m /mnt/c
        mount -t cgroup -o memory none /mnt/m; mount -t cgroup -o cpu,cpuacct none /mnt/c'
    assert_equal "$(doctor_says in_cgroup /box unshare --cgroup --mount sh -ec "$mounts; \"\$@\"" sh)" \
        "$(version) $(version) container "
}

test_a_supervisors_cgroup_is_not_taken_for_the_named_process() {
    cgroup_create /supervisor
    cgroup_create /service
    spawn_in_cgroup /service workload hold 40M touch ready wait-for nothing
    local service=$!
    wait_for test -e ready
    in_cgroup /supervisor jobmon start --strict --pid "$service" --dir job
    assert_between "$(<job/max_rss)" 40*MiB 45*MiB
}
