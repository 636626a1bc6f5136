# Containers under a real Podman, which share this machine's /usr and need no image. They all run
# side by side before the first test, and the tests then read the rows.
layouts v1 v2
needs_system run_containers

CONTAINERS=/run/podman-jobs

set_up_podman() {
    mkdir -p /etc/containers
    cat >/etc/containers/storage.conf <<'END'
[storage]
driver = "vfs"
runroot = "/run/containers"
graphroot = "/run/container-storage"
END
    # The guest has no systemd and no network.
    cat >/etc/containers/containers.conf <<'END'
[containers]
netns = "none"
default_ulimits = []
log_driver = "none"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
runtime = "crun"
END
}

# container NAME SCRIPT [OPTION...]: run the script as pid 1, after `jobmon start`, as in the recipe.
# The container's id is left in NAME.id, and Podman's exit status and errors beside it.
container() {
    local status=0 root=/run/podman-roots/$1
    # Podman makes its mount points in the root, so containers that shared one would race.
    mkdir -p "$root"/{usr,etc,tmp}
    ln -s usr/{bin,lib,lib64} "$root"
    printf '#!/bin/bash\njobmon start --strict\n%s\n' "$2" >"$1"
    chmod +x "$1"
    podman run --cidfile "$1.id" "${@:3}" -v /usr:/usr:ro -v /run/guest-tests/bin:/opt:ro \
        -v "$CONTAINERS:/work" --workdir /work -e PATH=/opt:/usr/bin -e JOBMON_SPOOL_DIR=/work/spool \
        --rootfs "$root" "./$1" 2>"$1.errors" || status=$?
    echo "$status" >"$1.status"
}

short_id() {
    head -c 12 "$1.id"
}

job() {
    jobmon report --format csv --name "$1" --columns "$2" | tail -n +2
}

run_containers() {
    local stop='jobmon stop --exit-status $?'
    set_up_podman
    setup
    # The first one also sets up Podman's storage, locks and parent cgroup, which must not race.
    container slow 'workload hold 30M wait-for nothing' --timeout 20 &
    wait_for -t 120 test -e spool
    container fit "workload hold 100M burn 2s sleep 2s; $stop" --memory 256m --cpus 0.5 --cgroupns private &
    container fails "workload hold 20M sleep 2s exit 3; $stop; exit 3" --cgroupns host &
    container greedy "workload hold 200M; $stop" --memory 64m --memory-swap 64m &
    container waits "workload hold 30M sleep 2s & exec perl -e '1 while wait > 0'" --timeout 120 &
    wait
    jobmon load spool
}

# assert_exit NAME STATUS
assert_exit() {
    [[ $(<"$1.status") == "$2" ]] || fail "$1 exited with $(<"$1.status"), not $2: $(<"$1.errors")"
}

setup() {
    mkdir -p "$CONTAINERS"
    cd "$CONTAINERS" || return
    export JOBMON_DATABASE=$CONTAINERS/jobmon.db
}

# In a cgroup namespace the id is hidden, and only the host's name shows it.
test_a_good_run_has_its_limits_and_figures() {
    assert_exit fit 0
    assert_equal "$(job fit scheduler,host,state,exit_status,memory_limit_bytes,cpus,scope,memory_source)" \
        "podman,$(short_id fit),succeeded,0,$((256 * MiB)),0.5,job,cgroup-$LAYOUT"
    assert_between "$(job fit max_rss_bytes)" 100*MiB 108*MiB
    assert_between "$(job fit cpu_time_ms)" 2000 "$(job fit wall_ms) * 55 / 100"
}

test_a_failure_has_its_id_and_status() {
    assert_exit fails 3
    assert_equal "$(job fails job_id,scheduler,state,exit_status,memory_limit_bytes)" \
        "$(short_id fails),podman,failed,3,"
    assert_between "$(job fails max_rss_bytes)" 20*MiB 28*MiB
}

test_a_run_that_outgrows_its_memory_is_oom() {
    assert_equal "$(job greedy state,exit_status,oom_kills,memory_limit_bytes)" "oom,137,1,$((64 * MiB))"
    assert_contains "$(jobmon show "$(job greedy job_id)")" 'limit of 64 MiB'
}

# Podman kills the monitor with the rest, and without warning.
test_a_run_at_its_time_limit_is_no_good_run() {
    assert_matches "$(job slow state)" '^(running|lost)$'
    assert_contains "$(jobmon suggest --name slow)" 'no advice'
}

test_a_first_process_that_waits_for_all_its_children_ends() {
    assert_exit waits 0
    assert_between "$(job waits max_rss_bytes)" 30*MiB 40*MiB
}
