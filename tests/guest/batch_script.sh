# shellcheck shell=bash disable=SC2016 # the job scripts expand their own variables
# A batch job's row stands for its whole script, whichever of its commands started the monitor.
layouts v2
needs_slurm 2
time_limit 300

test_a_monitor_that_a_command_of_the_script_starts() {
    printf '#!/bin/bash\njobmon start\n' >helper
    printf '#!/bin/bash\njobmon start\nworkload hold 20M sleep 2s\njobmon --version\n' >inner
    chmod +x helper inner
    slurm_submit './helper; workload hold 60M sleep 3s; jobmon stop --exit-status 4' --job-name=helped
    slurm_submit './inner; :' --job-name=last
    slurm_submit './inner; workload hold 60M sleep 12s; exit 4' --job-name=first
    slurm_wait
    assert_equal "$(job_column state,exit_status,scope --name helped)" failed,4,job
    assert_between "$(job_column max_rss_bytes --name helped)" 60*MiB 70*MiB
    assert_matches "$(job_column state,scope --name last)" '^(succeeded|ended),job$'
    assert_equal "$(job_column state,exit_status,scope --name first)" ended,,partial
}
