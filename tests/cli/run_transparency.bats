# `jobmon run` treats its command as `env` does.
# shellcheck disable=SC2016,SC2094,SC2154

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

@test "when the command closes a descriptor, the flock on it is released" {
    mkdir folder
    touch file
    local name
    for name in file folder; do
        (flock 9 && exec jobmon run --quiet -- sh -c 'exec 9<&-; flock -n "$0" true' "$name") 9<"$name"
    done
    (flock 0 && exec jobmon run --quiet -- sh -c 'exec <&-; flock -n file true') <file
}

@test "a record lock that was taken before the exec stays held" {
    local lock='import fcntl, os, sys
fd = os.open("file", os.O_RDWR | os.O_CREAT)
fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
os.set_inheritable(fd, True)
os.set_inheritable(os.open("file", os.O_RDONLY), True)
os.execvp(sys.argv[1], sys.argv[1:])'
    run python3 -c "$lock" jobmon run --quiet -- python3 -c "$lock" true
    assert_contains "$output" BlockingIOError
}

@test "when the command closes a terminal or a socket, the far end sees it at once" {
    run timeout 60 python3 -c 'import os, socket, subprocess
for near, far in os.openpty(), [end.detach() for end in socket.socketpair()]:
    run = subprocess.Popen(["jobmon", "run", "--quiet", "sh", "-c", "exec >&-; read line"],
                           stdin=subprocess.PIPE, stdout=far)
    os.close(far)
    try:
        os.read(near, 1)
    except OSError:
        pass
    run.communicate(b"\n")
    print(run.returncode, end=" ")'
    assert_equal "$output" '0 0 '
}

# with_full_stderr ARGUMENT...: run jobmon with a pipe that is full, and is read only after its end.
# It gets TERM if the file `ready` appears. Prints its status, and what it wrote.
with_full_stderr() {
    run python3 -c 'import fcntl, os, subprocess, sys, time
reader, writer = os.pipe()
size = os.write(writer, b"x" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
run = subprocess.Popen(["jobmon"] + sys.argv[1:], stderr=writer)
os.close(writer)
deadline = time.monotonic() + 30
while run.poll() is None and time.monotonic() < deadline:
    if os.path.exists("ready"):
        run.terminate()
    time.sleep(0.02)
print("status", run.returncode)
run.kill()
print(os.fdopen(reader).read()[size:])' "$@"
}

@test "a full stderr holds up neither the start nor the end, and the messages arrive later" {
    printf 'bad line\n%.0s' {1..30} >bad.conf
    with_full_stderr run --config bad.conf --cgroup-parent /no/such -- workload exit 4
    assert_equal "${lines[0]}" 'status 4'
    assert_contains "$output" 'bad.conf:20:'
    assert_contains "$output" 'not using cgroup_parent'
    assert_contains "$output" 'workload failed with status 4'

    with_full_stderr run -- ./missing
    assert_equal "${lines[0]}" 'status 127'
    with_full_stderr run --memory-limit 1G -- true
    assert_equal "${lines[0]}" 'status 1'
    with_full_stderr run --no-such-option -- true
    assert_equal "${lines[0]}" 'status 2'
}

@test "with a full stderr, TERM still ends the command and run" {
    with_full_stderr run -- workload touch ready wait-for never
    assert_equal "${lines[0]}" 'status -15'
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
        'expect:<2>' 'send:\x03' 'expect:died of SIGINT' 'expect:prompt> '
}

@test "a hang-up reaches the command when run leads the session" {
    on_terminal 'expect:<2>' hang-up -- jobmon run -- sh -c 'echo "<2>"; exec sleep 600'
    assert_contains "$output" 'ended with -1'
}
