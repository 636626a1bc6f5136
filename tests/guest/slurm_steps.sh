# The files of etc/slurm, with a job whose second node runs one step after another. Slurm makes that
# node's cgroup anew for each.
layouts v1 v2
needs_slurm 2
time_limit 300
slurm_conf "$(grep '^[A-Z]' "$ROOT/etc/slurm/slurm.conf")"

# shellcheck source=tests/guest/lib/site.bash
source "$ROOT/tests/guest/lib/site.bash"

test_each_step_on_the_second_node_counts() {
    assert_four_steps_add_up
    assert_equal "$(site_sql "SELECT count(DISTINCT cgroup_inode) > 1, min(watched) FROM records WHERE host = 'n2'")" \
        '1|each-step'
}

test_a_node_is_watched_until_its_last_task_ends() {
    # shellcheck disable=SC2016 # the task expands it
    site_job uneven 'srun --ntasks-per-node=2 bash -c "((SLURM_LOCALID)) || exit 0; exec workload sleep 3s burn 3s"' \
        --nodes=2 --ntasks-per-node=2
    # Within 5%. A monitor that left with the first task would have next to nothing.
    assert_between "$(node_cpu_ms n2)" 2850 9000
}
