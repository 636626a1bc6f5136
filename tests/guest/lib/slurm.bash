# For the tests of a file that says needs_slurm.

# slurm_submit SCRIPT [SBATCH_OPTION...]: submit the text of a bash script and print the job's id.
# Its output goes to slurm-ID.out.
slurm_submit() {
    sbatch --parsable "${@:2}" <<<$'#!/bin/bash\n'"$1"
}

# slurm_run SCRIPT [SBATCH_OPTION...]: the same, and wait for its end. The id is left in $JOB.
# This is seconds quicker than `sbatch --wait`, which polls rarely.
slurm_run() {
    JOB=$(slurm_submit "$@")
    slurm_wait "$JOB"
}

# slurm_wait [ID]: until that job, or every job, has left the queue.
slurm_wait() {
    WAIT_STEP_SECONDS=0.5 wait_for -t 150 _slurm_is_done "$@"
}

_slurm_is_done() {
    [[ ! $(squeue --noheader --format=%i ${1:+--jobs="$1"}) ]]
}

slurm_cancel_all() {
    _slurm_is_done || { scancel --partition=main && slurm_wait; }
}

# slurm_requeue ID: requeue a running job, without the two minutes for which Slurm would hold it back.
slurm_requeue() {
    scontrol requeue "$1"
    WAIT_STEP_SECONDS=0.5 wait_for -t 120 _slurm_is_pending "$1"
    scontrol update "job=$1" starttime=now
}

_slurm_is_pending() {
    [[ $(squeue --noheader --format=%T --jobs="$1") == PENDING ]]
}

# assert_cancelled STATE RECORD: Slurm kills the monitor right after the script, and an emulated monitor
# is sometimes too slow to record the end. Only then may the row lack it.
assert_cancelled() {
    if [[ $(<"$2") == *$'\nend_reason '* ]]; then
        assert_equal "$1" cancelled
    else
        assert_matches "$1" '^(running|lost)$'
    fi
}
