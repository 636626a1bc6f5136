# start --summary without a stop: the summary is added to a stderr that is a file.
load helpers

setup() {
    common_setup
    # shellcheck disable=SC2016 # the job expands it
    printf '%s\n' 'jobmon start --summary --name model --dir job "$@"' 'echo first >&2' 'eval "$WORK"' \
        'echo last >&2' >job.sh
    export WORK=:
}

# The monitor keeps its pid as it becomes the program that prints.
await_monitor() {
    wait_for has_ended "$(awk '$1 == "monitor.pid" { print $2 + 0 }' job/jobmon.record)"
}

SUMMARY=$'jobmon:   model (succeeded|ended) after [^\n]*\n  memory .*\n  more    jobmon show [^\n]*job'

@test "it follows the job's output, and a later stop does not repeat it" {
    bash job.sh 2>log
    await_monitor
    assert_matches "$(<log)" $'^first\nlast\n'"$SUMMARY\$"
    refute_contains "$(jobmon stop --dir job --summary 2>&1)" memory
}

@test "after a stop it is not added again" {
    WORK='jobmon stop --dir job' bash job.sh 2>log
    await_monitor
    assert_matches "$(<log)" $'^first\n'"$SUMMARY"$'\nlast$'
}

@test "it has the settings that start had, even with a large environment" {
    fake_sysroot v2 /job
    WORK="source '$ROOT/tests/support/sysroot.bash'; set_counter '$MEMORY_DIR/memory.events' oom_kill 1"
    bash job.sh --sysroot "$SYSROOT" --source cgroup 2>log
    await_monitor
    assert_contains "$(<log)" '  finding '
    set_counter "$MEMORY_DIR/memory.events" oom_kill 0
    echo 'finding oom { enabled = false }' >conf
    LARGE=$(printf '%20000s' '') bash job.sh --sysroot "$SYSROOT" --source cgroup --config conf 2>log
    await_monitor
    assert_contains "$(<log)" '  memory '
    refute_contains "$(<log)" '  finding '
}

@test "a pipe gets none, and is not held open" {
    sleep 1000 &
    assert_equal "$(bash job.sh --pid $! 2>&1)" $'first\nlast'
    kill $!
    await_monitor
    assert_matches "$(jobmon stop --dir job 2>&1)" "jobmon:   model "
}

@test "a file that was replaced, or removed, is left alone" {
    WORK='mv log moved; echo new >log' bash job.sh 2>log
    await_monitor
    assert_equal "$(cat moved log)" $'first\nlast\nnew'
    WORK='rm log' bash job.sh 2>log
    await_monitor
    refute test -e log
    WORK='rm log; mkfifo log' bash job.sh 2>log
    await_monitor
}

@test "nobody is left to write over it" {
    { bash job.sh && await_monitor && echo next; } >log 2>&1
    assert_equal "$(<log)" $'first\nlast\nnext'
    # Whoever appends does no harm.
    { bash job.sh && await_monitor && echo next; } >>appended 2>&1
    assert_matches "$(<appended)" $'^first\nlast\n'"$SUMMARY"$'\nnext$'
}
