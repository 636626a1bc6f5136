# The same job as in slurm_steps.sh, where Slurm keeps the job's cgroup on each node throughout.
layouts v1 v2
needs_slurm 2
time_limit 300
slurm_conf PrologFlags=Contain
slurm_conf "$(grep '^[A-Z]' "$ROOT/etc/slurm/slurm.conf")"

# shellcheck source=tests/guest/lib/site.bash
source "$ROOT/tests/guest/lib/site.bash"

test_no_step_on_the_second_node_counts_twice() {
    assert_four_steps_add_up
    assert_equal "$(site_sql "SELECT count(DISTINCT cgroup_inode), max(watched) FROM records WHERE host = 'n2'")" \
        '1|task'
}
