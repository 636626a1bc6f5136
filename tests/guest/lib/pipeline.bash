# A script of three phases with three programs of known size, and what its parts must be.

declare -gA RSS CPU SCOPE KILLS TRUE_CPU

# stage_steps NAME MIB TIME: it first waits to be seen, since a launcher used some of its CPU time.
stage_steps() {
    echo "hold 10M touch $1.pid wait-for $1.go burn $3 hold $(($2 - 10))M touch $1.full wait-for $1.end"
}

# write_pipeline START_OPTIONS LAUNCHER LAUNCHER: the first and the last program get a launcher.
write_pipeline() {
    local name
    for name in align sort call; do
        ln -s "$(type -P workload)" "$name"
    done
    cat >pipeline <<END
jobmon start --strict --interval 200ms --dir job $1
jobmon mark --strict first
$2 ./align $(stage_steps align 200 500ms)
jobmon mark --strict second
./sort $(stage_steps sort 100 700ms)
jobmon mark --strict third
$3 ./call $(stage_steps call 40 300ms)
jobmon stop --dir job
END
}

# has_slept PID COUNT: leaves the count so far in $sleeps.
has_slept() {
    [[ $(<"/proc/$1/status") =~ [[:space:]]voluntary_ctxt_switches:[[:space:]]*([0-9]+) ]]
    sleeps=${BASH_REMATCH[1]}
    ((sleeps >= $2))
}

# has_seen MIB: the monitor's latest reading is about that. Emulation makes /proc's readings rare.
has_seen() {
    [[ $(<job/jobmon.record) =~ monitor.rss_bytes\ +([0-9]+) ]] &&
        ((BASH_REMATCH[1] * 100 >= $1 * MiB * 98))
}

await_polls() {
    local sleeps
    [[ $(<job/jobmon.record) =~ monitor.pid\ +([0-9]+) ]]
    local monitor=${BASH_REMATCH[1]}
    has_slept "$monitor" 0
    wait_for has_slept "$monitor" $((sleeps + 4))
}

# Leads each program through its work, and notes that work's CPU time by the kernel's own count.
drive_pipeline() {
    local stage name before after
    for stage in align=200 sort=100 call=40; do
        name=${stage%=*}
        wait_for -t 120 test -s "$name.pid"
        await_polls
        read -ra before <"/proc/$(<"$name.pid")/stat"
        : >"$name.go"
        wait_for -t 120 test -e "$name.full"
        read -ra after <"/proc/$(<"$name.pid")/stat"
        TRUE_CPU[$name]=$(((after[13] + after[14] - before[13] - before[14]) * 10))
        wait_for -t 90 has_seen "${stage#*=}"
        await_polls
        : >"$name.end"
    done
}

# Fills the arrays above from the folder `job`, by "KIND NAME", and sets JOB_CPU_MS.
read_parts() {
    local kind name scope cpu rss kills
    jobmon load --quiet job
    JOB_CPU_MS=$(sqlite3 "$JOBMON_DATABASE" 'SELECT cpu_time_ms FROM jobs')
    sqlite3 "$JOBMON_DATABASE" 'SELECT kind, name, scope, cpu_time_ms, max_rss_bytes, oom_kills,
        started_offset_ms, wall_ms FROM job_parts' >parts
    cat parts
    while IFS='|' read -r kind name scope cpu rss kills _; do
        # shellcheck disable=SC2034 # for the tests
        RSS[$kind $name]=$rss CPU[$kind $name]=$cpu SCOPE[$kind $name]=$scope KILLS[$kind $name]=$kills
    done <parts
}

# assert_near BYTES MIB [WHAT]: within 5% or 8 MiB.
assert_near() {
    local slack=$(($2 / 20 > 8 ? $2 / 20 : 8))
    assert_between "$1" "($2-$slack)*MiB" "($2+$slack)*MiB" "${3:-memory}"
}

# assert_stage PROGRAM MIB PHASE [STEP]
assert_stage() {
    local part
    echo "the work of $1 took ${TRUE_CPU[$1]} ms"
    for part in "program $1" "phase $3" ${4:+"step $4"}; do
        assert_near "${RSS[$part]:-}" "$2" "$part"
        # Under emulation, launchers and the program's own start and end add much.
        assert_between "${CPU[$part]}" "${TRUE_CPU[$1]}*95/100-20" "${CPU[phase $3]}*105/100" "$part"
    done
}

# cpu_ms_of KIND: of all such parts.
cpu_ms_of() {
    sqlite3 "$JOBMON_DATABASE" "SELECT sum(cpu_time_ms) FROM job_parts WHERE kind = '$1'"
}

assert_pipeline() {
    read_parts
    assert_stage align 200 first 0
    assert_stage sort 100 second
    assert_stage call 40 third 1
    assert_equal "$(cpu_ms_of program)" "$JOB_CPU_MS" "the programs' CPU time"
    assert_between "$(cpu_ms_of phase)" 1 "$JOB_CPU_MS" "the phases' CPU time"
}
