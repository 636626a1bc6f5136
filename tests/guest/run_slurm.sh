# `jobmon run` in a job of a real Slurm. It shares the boot of slurm.sh.
# shellcheck disable=SC2016 # the jobs expand them
layouts v2
needs_slurm 2
time_limit 300

# row NAME COLUMNS
row() {
    jobmon report --format csv --name "$1" --columns "$2" | tail -n +2
}

test_a_run_of_srun_is_partial_and_a_run_inside_srun_is_whole() {
    ln -s "$(type -P srun)" launch
    slurm_run 'model=(workload hold 200M sleep 3s)
        jobmon run --name direct -- srun "${model[@]}"
        jobmon run --name script -- bash -c "srun ${model[*]}; true"
        jobmon run --name renamed -- ./launch "${model[@]}"
        srun jobmon run --name inside -- "${model[@]}"
        jobmon run --name local -- workload hold 20M sleep 1s' --mem=400M --ntasks=1
    load_spools
    local name
    for name in direct script renamed; do
        assert_equal "$(row $name scope,state)" partial,succeeded "$name"
    done
    # Emulation makes polls so dear that they may miss the script's srun. Its step then shows it.
    cat "slurm-$JOB.out"
    assert_equal "$(grep -c 'warning: the command works through' "slurm-$JOB.out")" 3
    assert_contains "$(<"slurm-$JOB.out")" 'warning: the command works through srun'
    assert_contains "$(<"slurm-$JOB.out")" 'warning: the command works through a step of the job'
    assert_equal "$(row inside scope),$(row local scope)" job,job
    assert_between "$(row inside max_rss_bytes)" 195*MiB 210*MiB
    refute_contains "$(jobmon suggest --name direct --for slurm 2>&1)" --mem
}

test_a_step_beside_the_run_is_not_its_work() {
    slurm_run '(workload wait-for ready; srun workload burn 2s; : >done) &
        jobmon run --name beside -- workload touch ready wait-for done' --ntasks=1
    assert_equal "$(job_column scope,state)" job,succeeded
}

test_an_oom_kill_is_named_in_the_summary() {
    slurm_run 'jobmon run --dir job -- workload wait-for job/max_rss hold 300M' --mem=100M --ntasks=1
    assert_contains "$(<"slurm-$JOB.out")" 'The kernel killed 1 of its processes for lack of memory'
    refute_contains "$(<"slurm-$JOB.out")" 'probably cancelled'
    assert_contains "$(jobmon show job)" 'for lack of memory'
}
