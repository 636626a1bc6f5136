# shellcheck shell=bash
# The row of docs/accuracy.md that needs Slurm.

layouts v1 v2
needs_slurm
# shellcheck source=tests/bench/accuracy.bash
source "$ROOT/tests/bench/accuracy.bash"

test_workload_under_srun() {
    slurm_run "$(accuracy_script 1s 'srun workload children 8 50M sleep 3s')" --mem=600
    print_figures '8 children of 50 under srun'
}
