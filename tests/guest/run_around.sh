# What `run` learns from the cgroups around its command.
# shellcheck disable=SC2016
layouts v1 v2

JOB_DIR=/pbs_jobs.service/jobid/7.server

setup() {
    cgroup_create "$JOB_DIR" memory=64M
}

test_work_that_a_daemon_does_in_the_job_makes_the_row_partial() {
    spawn_in_cgroup "$JOB_DIR" jobmon run --dir job -- workload wait-for finished 2>summary
    wait_for test -e job/max_rss
    in_cgroup "$JOB_DIR" workload burn 4s
    : >finished
    wait $!
    assert_contains "$(<summary)" "of the command's CPU time was used out of run's sight"
    jobmon load job
    assert_equal "$(job_column scope)" partial
}

test_a_neighbour_that_came_and_went_is_not_the_commands_work() {
    mkfifo begin
    spawn_in_cgroup "$JOB_DIR" bash -c 'jobmon run --dir job -- workload wait-for finished &
        read -r <begin; workload burn 3s; : >finished; wait'
    wait_for test -e job/max_rss
    echo >begin
    wait $!
    jobmon load job
    assert_equal "$(job_column scope,state)" job,succeeded
}

test_a_launcher_is_seen_in_a_cgroup_of_the_commands_own() {
    cgroup_create /parent
    ln -s "$(type -P workload)" docker
    jobmon run --cgroup-parent /parent --interval 100ms -- bash -c './docker sleep 4s; true'
    assert_equal "$(job_column scope,memory_source)" "partial,cgroup-$LAYOUT"
}

test_an_oom_kill_goes_to_the_run_that_it_hit() {
    in_cgroup "$JOB_DIR" bash -c '
        jobmon run --name bystander --dir bystander -- workload wait-for finished exit 1 &
        workload wait-for bystander/max_rss
        jobmon run --name victim --dir victim -- workload wait-for victim/max_rss hold 200M 2>summary
        : >finished; wait
        jobmon run --name killed --dir killed -- workload wait-for killed/max_rss raise 9
        jobmon run --name parent --dir parent -- \
            bash -c "workload wait-for parent/max_rss hold 200M || exit 1"
        true'
    assert_contains "$(<summary)" 'for lack of memory'
    jobmon load bystander victim killed parent
    assert_matches "$(job_column name,state,oom_kills --sort name | xargs)" \
        '^bystander,failed, killed,(failed|cancelled), parent,oom,1 victim,oom,1$'
}
