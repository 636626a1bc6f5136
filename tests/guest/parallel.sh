# Real OpenMP, MPICH and Python programs give each finding on parallel work, and near misses give
# none. Each job runs until its evidence is in, so no test depends on a share of the CPUs.
# shellcheck disable=SC2016 # the jobs expand them
layouts v2
only_on v1 test_uneven_ranks_are_unbalanced
time_limit 900

setup() {
    # On a starved machine, a program's start is slow enough to count as growth.
    printf '%s\n' 'finding went-silent { threshold = 2 }' \
        'finding memory-growth { enabled = false }' >site.conf
    export JOBMON_CONFIG=$PWD/site.conf JOBMON_INTERVAL=500ms
    # MPICH's default looks for network devices, which takes long under emulation.
    export UCX_TLS=self,sm HWLOC_COMPONENTS=-linuxio
    export WAIT_STEP_SECONDS=0.5
}

# job 'NAME [LIMIT...]' SCRIPT: in a cgroup and a folder of that name.
job() {
    local words
    read -ra words <<<"$1"
    cgroup_create "${words[@]}"
    spawn_in_cgroup "${words[0]}" bash -c 'jobmon start --dir "$0"
        eval "$1"
        true' "${words[0]}" "$2" >"${words[0]}.out" 2>&1
    wait_for -t 120 test -e "${words[0]}/jobmon.record"
}

record_matches() {
    [[ $(<"$1/jobmon.record") =~ $2 ]]
}

# recorded NAME COLUMN LEAST: whether its record has that much by now.
recorded() {
    record_matches "$1" $'\n'"$2 ([0-9]+)" && ((BASH_REMATCH[1] >= $3))
}

has_stopped() {
    ! record_matches "$1" $'\nstate running'
}

# finish STATUS NAME...: the monitors end first, so that a slow exit is no part of the figures.
finish() {
    local name
    for name in "${@:2}"; do
        jobmon stop --dir "$name" --exit-status "$1"
        wait_for -t 120 has_stopped "$name"
    done
    : >end
}

# findings NAME: of the job's row in the database.
findings() {
    jobmon load --quiet "$1"
    record_matches "$1" $'\njob_id ([^\n]+)'
    jobmon show --format json "${BASH_REMATCH[1]}" |
        jq -r '[.findings[] | .kind + ": " + .evidence] | if . == [] then "none" else join("\n") end'
}

is_mostly_crowded() {
    recorded "$1" wall_ms 0 &&
        recorded "$1" crowded_ms "$((BASH_REMATCH[1] > 7500 ? BASH_REMATCH[1] * 2 / 5 : 3000))"
}

test_threads_that_share_a_core_or_are_too_many() {
    job spread 'OMP_NUM_THREADS=2 OMP_PLACES={0},{1} OMP_PROC_BIND=true omp-threads end'
    job few 'OMP_NUM_THREADS=4 omp-threads end'
    job pinned 'OMP_NUM_THREADS=2 OMP_PLACES={0} OMP_PROC_BIND=true omp-threads end'
    job many 'OMP_NUM_THREADS=16 omp-threads end'
    wait_for -t 400 is_mostly_crowded pinned
    wait_for -t 400 is_mostly_crowded many
    # This is a mean, which begins while the threads are still being started.
    wait_for -t 200 recorded many crowded_threads 10
    finish 0 many pinned few spread
    assert_matches "$(findings pinned)" '^bad-pinning: .* 2 threads .* only 1 CPU.* it had 2\. They spent'
    assert_matches "$(findings many)" '^oversubscribed: .* (9|1[0-9]) threads were ready to run on 2 CPUs'
    assert_equal "$(findings spread) $(findings few)" 'none none'
}

# has_findings NAME REGEX
has_findings() {
    [[ $(findings "$1") =~ $2 ]]
}

is_not_silent() {
    record_matches "$1" $'\nsilent_ms 0\n'
}

test_ranks_in_a_deadlock_went_silent() {
    # A slow start in silence would raise the bar. The ranks log to a pipe, which has no position.
    job stuck "until [[ -s ranks.log ]]; do echo starting; read -rt 0.2 <>$NAP_FIFO; done &
        mpiexec -n 2 mpi-ranks deadlock hang | cat >ranks.log"
    # This one stops logging too, but goes on writing its results.
    job elsewhere "until [[ -e hang ]]; do echo step; read -rt 0.1 <>$NAP_FIFO; done
        until [[ -e end ]]; do echo 1 >>results; read -rt 0.1 <>$NAP_FIFO; done"
    wait_for -t 120 file_contains ranks.log 'step 1 '
    # The output must be the ranks' own for half of its time.
    wait_for -t 120 part_has stuck mpi-ranks started_offset_ms
    wait_for -t 400 recorded stuck output_ms $((2 * BASH_REMATCH[2] + 200))
    wait_for -t 120 recorded elsewhere output_ms 200
    # So far the ranks spin just as they will in the deadlock, but they log.
    assert_equal "$(findings stuck)" none
    : >hang
    wait_for -t 120 recorded stuck silent_ms 2000
    WAIT_STEP_SECONDS=2 wait_for -t 400 has_findings stuck '^went-silent: It is probably stuck'
    wait_for -t 120 is_not_silent elsewhere
    finish 1 stuck elsewhere
    assert_matches "$(findings stuck)" '^went-silent: It probably hung: it wrote output regularly'
    assert_equal "$(findings elsewhere)" none
}

# part_has NAME PROGRAM FIGURE: sets BASH_REMATCH[2] to it.
part_has() {
    local lines=$'([a-z_]+ [-0-9]+\n)*'
    [[ -e $1/jobmon.parts && $(<"$1/jobmon.parts") =~ "name $2"$'\n'$lines"$3 "([0-9]+) ]]
}

# part_reaches NAME PROGRAM FIGURE LEAST
part_reaches() {
    part_has "$1" "$2" "$3" && ((BASH_REMATCH[2] >= $4))
}

is_far_apart() {
    part_has "$1" mpi-ranks typical_cpu_ms &&
        part_reaches "$1" mpi-ranks busiest_cpu_ms $((4 * BASH_REMATCH[2] + 4000)) &&
        part_reaches "$1" mpi-ranks largest_rss_bytes $((100 * MiB)) && recorded "$1" wall_ms 10000
}

# ranks_of NAME: sets STARTS to the ticks at which its three ranks started, once they all have.
ranks_of() {
    local pid stat
    STARTS=()
    while read -r pid; do
        if read -ra stat <"/proc/$pid/stat" && [[ ${stat[1]} == '(mpi-ranks)' ]]; then
            STARTS+=("${stat[21]}")
        fi
    done <"${HIERARCHIES[0]}/$1/cgroup.procs" 2>/dev/null
    ((${#STARTS[@]} == 3))
}

# start_ranks NAME SHARE...: only ranks that start within 2 s are compared, and a starved machine
# can take longer. So it may take several tries, and JOB is the name of the last.
start_ranks() {
    local try
    for try in {1..5}; do
        JOB=$1$try
        job "$JOB" "mpiexec -n 3 mpi-ranks work $JOB.end ${*:2}"
        wait_for -t 120 ranks_of "$JOB"
        ((STARTS[2] - STARTS[0] >= 190)) || return 0
        : >"$JOB.end"
    done
    fail 'the ranks never started together'
}

test_uneven_ranks_are_unbalanced() {
    local uneven master
    start_ranks uneven 3:1 3:1 100:100
    uneven=$JOB
    start_ranks master 0:100 20:1 20:1
    master=$JOB
    wait_for -t 400 is_far_apart "$uneven"
    wait_for -t 120 recorded "$master" wall_ms 10000
    finish 0 "$uneven" "$master"
    assert_matches "$(findings "$uneven")" \
        '^unbalanced: Of the processes of mpi-ranks .* one used .* of CPU time.* one held 1[0-9][0-9] MiB'
    assert_equal "$(findings "$master")" none
}

has_named_a_victim() {
    part_has lost pool.py oom_kills || part_has lost pool.py probable_oom_kills
}

test_a_pool_loses_a_worker_to_the_oom_killer() {
    local pool="/usr/bin/python3 $ROOT/tests/programs/pool.py"
    # This one goes first, so that Python's files are not in the other's scarce page cache.
    mkdir apart
    job 'fits memory=112M' "cd apart; $pool 4 32"
    wait_for -t 200 file_contains fits.out 'holding 32'
    finish 0 fits
    mv end apart
    # While its victim dies slowly, the kernel can kill a second process. So only one may be killed.
    echo -1000 >/proc/self/oom_score_adj
    job 'lost memory=112M' "jobmon mark --dir lost prepare
        workload hold 16M touch beside wait-for end &
        workload wait-for beside
        jobmon mark --dir lost solve
        jobmon run --quiet --name workers -- $pool 4 64
        jobmon mark --dir lost tidy
        workload touch ended sleep 600s"
    # A victim that nobody sees dying is named only if it was seen near the job's peak.
    wait_for -t 200 file_contains lost.out 'holding 64'
    wait_for -t 200 part_reaches lost pool.py max_rss_bytes $((76 * MiB))
    : >grow
    wait_for -t 120 has_named_a_victim
    : >end
    wait_for -t 120 test -e ended
    finish 0 lost
    assert_matches "$(findings lost)" '^oom: The kernel killed 1 of its .*(:|probably) pool\.py\. That was'
    assert_matches "$(findings lost)" 'after its start, in phase solve, while step workers ran\. '
    assert_matches "$(findings lost)" ' pool\.py held [789][0-9] MiB, workload 1[67] MiB'
    assert_equal "$(findings fits)" none
}
