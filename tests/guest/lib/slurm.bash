# For the tests of a file that says needs_slurm.

# For a job's EXIT trap. Slurm kills the monitor as soon as a cancelled script has ended, and an emulated
# monitor may be too slow to record why.
# shellcheck disable=SC2016,SC2034 # for the tests' jobs
AWAIT_MONITOR='until grep -qs ^end_reason "$JOBMON_SPOOL_DIR/$SLURM_JOB_ID".*/jobmon.record; do sleep 0.2; done'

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
