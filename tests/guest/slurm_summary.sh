# --summary under a real Slurm, which kills the monitor as soon as the script has ended.
layouts v2
needs_slurm 2
time_limit 300

test_stop_ends_the_output_with_a_summary_of_all_nodes() {
    # The recipe in docs/recipes.md.
    slurm_run 'jobmon start --summary --all-nodes --dir folder
        trap "jobmon stop --dir folder" EXIT
        until [[ -e folder/n2/max_rss ]]; do sleep 1; done
        srun --nodes=1 --ntasks=1 --nodelist=n2 workload hold 60M wait-for go &
        until read -r bytes <folder/n2/max_rss && ((bytes > 60 << 20)); do sleep 1; done
        : >go
        wait
        echo end' --job-name=wide --nodes=2 --mem=200M
    assert_matches "$(<"slurm-$JOB.out")" "^end
jobmon:   wide ended after [^ ]*
  memory  [67][0-9] MiB at the peak.*, 3[0-9]% of the limit of 200 MiB
.*
  more    jobmon show $JOB$"
    assert_equal "$(grep -c '^jobmon:' "slurm-$JOB.out")" 1
    refute grep 'of 2 nodes' "slurm-$JOB.out"
}
