# `jobmon run` treats its command as `env` does.
# shellcheck disable=SC2016,SC2154

load helpers

# same_as_env SCRIPT: "$@" in it stands for the wrapper.
same_as_env() {
    local expected
    expected=$(bash -c "$1" - env)
    [[ $expected ]]
    assert_equal "$(bash -c "$1" - jobmon run --quiet --)" "$expected"
}

on_terminal() {
    run python3 "$ROOT/tests/support/on_terminal.py" "$@"
    assert_status 0
}

in_shell() {
    on_terminal 'expect:prompt> ' "$@" 'send:exit\n' -- \
        env PS1='prompt> ' TERM=dumb HISTFILE= bash --norc -i
}

state_is() {
    [[ $(<"/proc/$1/stat") == *") $2 "* ]]
}

parent_of() {
    local fields
    read -ra fields <"/proc/$1/stat"
    echo "${fields[3]}"
}

@test "the command has the same environment, arguments, descriptors and limits" {
    same_as_env '"$@" env | grep -v ^_= | sort'
    same_as_env '"$@" printf "[%s]" "" "a b" --quiet --'
    same_as_env 'echo in | "$@" sh -c "cat; ls /proc/\$\$/fd; ulimit -a; umask" 7</dev/null'
}

@test "closed standard descriptors stay closed" {
    echo 'for fd in 0 1 2; do [ ! -e /proc/$$/fd/$fd ] || open=$open$fd; done; echo "open: $open" >&8' >probe
    same_as_env '"$@" sh -c "$(<probe)" 8>&1 <&- >&- 2>&-'
    same_as_env '"$@" sh -c "$(<probe)" 8>&1 >&-'
    jobmon run --dir job -- true <&- >&- 2>&-
    [[ -s job/max_rss ]]
}

@test "masks and dispositions pass through, and an ignored SIGCHLD does not lose the status" {
    same_as_env 'env --ignore-signal=CHLD,HUP,PIPE --block-signal=USR1,TERM,RTMIN "$@" grep "^Sig[BI]" /proc/self/status'
    run env --ignore-signal=CHLD jobmon run -- workload exit 9
    assert_status 9
}

@test "a command that is missing gives 127, and one that cannot be run 126" {
    run -127 jobmon run -- ./missing
    assert_equal "$output" "jobmon: cannot run './missing': No such file or directory"
    echo 'exit 5' >script
    run -126 jobmon run -- ./script
    run -126 jobmon run -- /
    chmod +x script
    run -5 jobmon run ./script
}

@test "run dies of the signal that the command died of, and leaves no core of its own" {
    local number
    for number in 9 11; do
        run python3 -c 'import os, resource as r, sys
r.setrlimit(r.RLIMIT_CORE, (r.getrlimit(r.RLIMIT_CORE)[1],) * 2)
status = os.waitpid(os.posix_spawnp("jobmon", sys.argv[1:], os.environ), 0)[1]
print("signal", os.WTERMSIG(status), "core", os.WCOREDUMP(status))' \
            jobmon run -- sh -c "ulimit -c 0; kill -$number \$\$"
        assert_contains "$output" "sh ended by signal $number"
        assert_contains "$output" "signal $number core False"
    done
}

@test "a summary that nobody reads does not change the status" {
    run python3 -c 'import os, subprocess
reader, writer = os.pipe()
os.close(reader)
print(subprocess.call(["jobmon", "run", "workload", "exit", "4"], stderr=writer))'
    assert_equal "$output" 4
}

@test "a signal arrives once, whether it goes to run, to its group or to the command's parent" {
    setsid jobmon run --quiet -- sh -c 'echo $$ >pid; exec signal-log' >log &
    local run=$! name
    wait_for file_contains log ready
    for name in HUP USR1 TERM; do
        kill -"$name" "$run"
        wait_for file_contains log "got $(kill -l "$name")"
    done
    # Real-time signals queue up, so a second delivery could not hide in the first.
    kill -40 -- -"$run"
    wait_for file_contains log 'got 40'
    kill -41 "$(parent_of "$(<pid)")"
    wait_for file_contains log 'got 41'
    env kill -q 77 -s 42 "$run"
    wait_for file_contains log 'got 42'
    kill -RTMAX "$run"
    wait "$run"
    assert_equal "$(tr '\n' , <log)" 'ready,got 1,got 10,got 15,got 40,got 41,got 42 with 77,got 64,'
}

@test "run stops with the command, and goes on with it" {
    jobmon run --quiet -- workload touch pid raise 19 touch first raise 19 exit 6 &
    local run=$! status=0
    wait_for state_is "$run" T
    kill -CONT "$run"
    wait_for test -e first
    wait_for state_is "$run" T
    kill -CONT "$(<pid)"
    wait_for has_ended "$run"
    wait "$run" || status=$?
    assert_equal "$status" 6
}

@test "a job that was stopped as a group goes on when run alone is continued" {
    setsid jobmon run --quiet -- workload touch pid wait-for go &
    local run=$!
    wait_for test -s pid
    kill -STOP -- -"$run"
    wait_for state_is "$(<pid)" T
    touch go
    kill -CONT "$run"
    wait_for has_ended "$run"
    wait "$run"
}

@test "killing run kills the command, and no monitor is left" {
    jobmon run -- workload touch pid wait-for never &
    wait_for test -s pid
    kill -KILL $!
    wait_for has_ended "$(<pid)"
    wait_for no_monitor_left
}

@test "run neither waits for a daemon nor ends it" {
    jobmon run --quiet -- sh -c 'workload touch pid wait-for never >/dev/null 2>&1 & workload wait-for pid'
    wait_for test -s pid
    is_running "$(<pid)"
}

@test "when the command closes a pipe, the reader sees its end at once" {
    jobmon run --quiet -- sh -c 'exec >&-; workload wait-for seen' | { cat; touch seen; }
    assert_equal "${PIPESTATUS[0]}" 0
}

@test "the command reads the terminal, and Ctrl-C reaches it once" {
    on_terminal 'send:hello\n' 'expect:[hello]' expect:ready 'send:\x03' 'expect:got 2' signal:64 \
        -- jobmon run -- sh -c 'read word; echo "[$word]"; exec signal-log'
    assert_equal "$(grep -c 'got 2$' <<<"$output")" 1
    assert_contains "$output" 'ended with 0'
}

@test "Ctrl-Z stops the whole job, and fg resumes it" {
    in_shell 'send:jobmon run -- sh -c '\''echo "<$((1 + 1))>"; read word; echo "[$word]"; exit 3'\''\n' \
        'expect:<2>' 'send:\x1a' expect:Stopped 'expect:prompt> ' 'send:echo "status=$?"\n' \
        expect:status=148 'send:fg\n' 'expect:exit 3' 'send:again\n' 'expect:[again]' \
        'expect:failed with status 3' 'expect:prompt> '
}

@test "Ctrl-C reaches a command that makes its own process group" {
    in_shell 'send:jobmon run -- timeout 600 sh -c '\''echo "<$((1 + 1))>"; exec sleep 600'\''\n' \
        'expect:<2>' 'send:\x03' 'expect:timeout ended by signal 2' 'expect:prompt> '
}

@test "a hang-up reaches the command when run leads the session" {
    on_terminal 'expect:<2>' hang-up -- jobmon run -- sh -c 'echo "<2>"; exec sleep 600'
    assert_contains "$output" 'ended with -1'
}
