# For the tests of the site recipe, with the files of etc/slurm.

before_slurm() {
    mkdir -p /etc/slurm /usr/local/bin /shared/jobmon/{spool,db}
    chmod 1777 /shared/jobmon/spool
    cp "$ROOT"/etc/slurm/jobmon-* /etc/slurm
    printf '#!/bin/sh\nexec %s --config %s\n' "$BUILD/jobmon \"\$@\"" "$ROOT/etc/slurm/jobmon.conf" \
        >/usr/local/bin/jobmon
    printf '#!/bin/sh\ncat >>/run/syslog\n' >/usr/local/bin/logger
    chmod +x /usr/local/bin/{jobmon,logger}
}

job() {
    /usr/local/bin/jobmon report --format csv --name "$1" --columns "$2" --sort attempt,job_id |
        tail -n +2
}

site_sql() {
    sqlite3 -cmd '.timeout 60000' /shared/jobmon/db/jobmon.db "$1"
}

has_succeeded() {
    [[ $(job "$1" state 2>/dev/null) == succeeded ]]
}

# site_job NAME SCRIPT [OPTION...]: run it to its end, and load it. The id is left in $JOB.
site_job() {
    unset "${!JOBMON_@}"
    JOB=$(as_user sbatch --parsable --job-name="$1" "${@:3}" <<<$'#!/bin/bash\n'"$2")
    slurm_wait "$JOB"
    wait_for -t 60 has_succeeded "$1"
    /usr/local/bin/jobmon load
}

node_cpu_ms() {
    site_sql "SELECT p.cpu_time_ms FROM jobs JOIN job_parts p USING (row_id)
        WHERE job_id = '$JOB' AND p.name = '$1'"
}

# Each node burns 14 s in four steps. Emulation adds to that, so the truth is what each task's own
# cgroup had counted when the task ended.
assert_four_steps_add_up() {
    cat >task <<'END'
#!/bin/bash
workload burn "$1"s
step=$(sed -n 's/^0:://p; s/^[0-9]*:cpu[a-z,]*acct[a-z,]*://p' /proc/self/cgroup | head -n 1)
step=${step%/task_*} step=${step%/user}
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    read -r _ used <"/sys/fs/cgroup$step/cpu.stat" && echo "$SLURMD_NODENAME $((used / 1000))"
else
    read -r used <"/sys/fs/cgroup/cpuacct$step/cpuacct.usage" && echo "$SLURMD_NODENAME $((used / 1000000))"
fi
END
    chmod +x task
    # shellcheck disable=SC2016 # the job expands it
    site_job steps 'for seconds in 2 5 4 3; do srun ./task $seconds; done' --nodes=2 --account=physics
    local truth_ms
    truth_ms=$(awk '$1 == "n2" { sum += $2 } END { print sum }' "slurm-$JOB.out")
    /usr/local/bin/jobmon show "$JOB"
    echo "n2: $(node_cpu_ms n2) ms, and its tasks counted $truth_ms"
    assert_between "$truth_ms" 14000 60000
    assert_between "$(node_cpu_ms n2)" "$truth_ms * 95 / 100" "$truth_ms * 115 / 100"
    assert_equal "$(job steps cpu_time_ms,nodes_seen,account,partition)" \
        "$(($(node_cpu_ms n1) + $(node_cpu_ms n2))),2,physics,main"
    # Slurm kills a step's monitor right after its task. If a starved one has not recorded the end
    # by then, the time until the next step is unaccounted for, and `partial` is the right answer.
    local monitors ends
    IFS='|' read -r monitors ends < <(site_sql "SELECT count(*), count(nullif(end_reason = 'process-exit', 0))
        FROM records WHERE host = 'n2' AND job_id = '$JOB' AND watched = 'each-step'")
    echo "$ends of $monitors monitors saw their step end"
    assert_matches "$(job steps scope)" "^(job$( ((ends == monitors)) || echo '|partial'))\$"
    assert_between "$(job steps queue_wait_ms)" 0 60000
}
