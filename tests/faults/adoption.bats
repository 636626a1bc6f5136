#!/usr/bin/env bats
# The slow case of a job that waits for its own monitor. cli/wrappers.bats has the others.

load ../cli/helpers

@test "a job that only asks for ended children now and then is not held up for good" {
    timeout 200 reaper become bash -c 'jobmon start --dir job; exec reaper polling sleep 2'
    assert_contains "$(<job/jobmon.log)" 'became a child of the job'
}
