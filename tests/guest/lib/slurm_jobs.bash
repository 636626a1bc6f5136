# For the files that run many jobs side by side before their first test. The tests then read the rows.

JOBS=/run/slurm-jobs

enter_jobs_folder() {
    [[ -d $JOBS ]] || mkdir -m 1777 "$JOBS"
    cd "$JOBS" || return
    export SCRATCH=$JOBS JOBMON_DATABASE=$JOBS/jobmon.db
}

setup() {
    enter_jobs_folder
}

# submit NAME SCRIPT [OPTION...]: as the ordinary user, after `jobmon start`. NAME.id gets its id.
submit() {
    printf '#!/bin/bash\njobmon start\n%s\n' "$2" >"$1"
    as_user sbatch --parsable --job-name="$1" --output=%x.out "${@:3}" "$1" >"$1.id"
}

# row NAME COLUMNS: a line for each of its rows.
row() {
    jobmon report --format csv --name "$1" --columns "$2" --sort started | tail -n +2
}

queue_is_empty() {
    [[ ! $(squeue --noheader --format=%i) ]]
}

finish_jobs() {
    WAIT_STEP_SECONDS=2 wait_for -t 600 queue_is_empty
    jobmon load user-spool
}

# An array's task that submits a job, which then has its array, its memory and its number of tasks.
submit_task_with_child() {
    printf '%s\n' '#!/bin/bash' 'jobmon start' 'workload hold 90M sleep 2s' \
        'jobmon stop --exit-status 0' >child
    submit task 'sbatch --parsable --mem-per-cpu=150 --output=%x.out child >child.id
        workload hold 30M sleep 2s; jobmon stop --exit-status 0' --array=3 --ntasks=2 --nodes=1 --mem=100M
}

assert_task_and_child_are_two_rows() {
    assert_equal "$(row task job_id,state,memory_limit_bytes,ntasks)" "$(<task.id)_3,succeeded,$((100 * MiB)),2"
    assert_between "$(row task max_rss_bytes)" 30*MiB 42*MiB
    assert_equal "$(row child state,memory_limit_bytes,cpus,ntasks)" "succeeded,$((150 * MiB)),1,"
    assert_between "$(row child max_rss_bytes)" 90*MiB 102*MiB
    assert_contains "$(jobmon show "$(<child.id)")" ': child'
}
