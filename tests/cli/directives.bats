# suggest --for, from what a monitor or a history says about a job to the lines for its next run.
load helpers

# sacct_of ROW...: loads an export with these rows.
sacct_of() {
    printf '%s\n' 'JobID|JobName|User|State|Elapsed|TotalCPU|AllocCPUS|NNodes|NTasks|ReqMem|MaxRSS|TRESUsageInTot' \
        "$@" >history.txt
    jobmon load --from sacct history.txt
}

# monitored VARIABLE=VALUE...: a job with those variables that uses 4 GiB, and next to no CPU time.
monitored() {
    fake_sysroot v2 /job
    set_memory 4*GiB
    env "$@" bash -c 'jobmon start --sysroot "$1" --source cgroup
        jobmon stop --sysroot "$1" --exit-status 0; :' - "$SYSROOT"
    jobmon load
}

# advised_mib SHARES: the advice on memory, split into that many.
advised_mib() {
    jobmon suggest --format json | jq ".[0].memory_bytes / $((MiB * $1)) | ceil"
}

# options SYNTAX [OPTION...]: the lines without comments or time, joined by spaces.
options() {
    jobmon suggest --for "$@" | grep -v -e '^ *# ' -e time -e h_rt -e ' -W ' | sed 's/^ *//' | paste -sd' '
}

@test "16 tasks with memory for each CPU stay that, however idle they were" {
    sacct_of '7|ocean|ada|COMPLETED|01:00:00|02:00:00|16|1||2Gc||' \
        '7.0|model||COMPLETED|01:00:00|02:00:00|16|1|16|2Gc|300M|mem=4800M'
    assert_equal "$(options slurm)" "#SBATCH --nodes=1 #SBATCH --ntasks=16 \
#SBATCH --mem-per-cpu=$(advised_mib 16)M #SBATCH --cpus-per-task=1"
    assert_matches "$(options pbs)" '^#PBS -l select=1:ncpus=16:mpiprocs=16:mem=[0-9]+[mg]b:ompthreads=1$'
    assert_equal "$(jobmon suggest --format json | jq '.[0].cpus')" 16
}

@test "a line that holds the whole request keeps what no run tells" {
    sacct_of '7|no-memory|ada|COMPLETED|01:00:00|04:00:00|4|1||200G||' \
        '8|no-cpus|ada|COMPLETED|01:00:00||8|1||2Gc||' \
        '8.batch|batch||COMPLETED|01:00:00||8|1|1|2Gc|4800M|'
    assert_equal "$(options pbs --name no-memory)" '#PBS -l select=1:ncpus=4:mem=200gb'
    assert_contains "$(options pbs --name no-cpus)" 'select=1:ncpus=8:mem='
    assert_matches "$(options slurm --name no-cpus)" '--mem-per-cpu=.* --cpus-per-task=8$'
}

@test "where sacct shows no tasks, the lines say that they are for one" {
    sacct_of '7|ocean|ada|COMPLETED|01:00:00|15:00:00|16|1||32G||' \
        '7.batch|batch||COMPLETED|01:00:00|15:00:00|16|1|1||4800M|mem=4800M'
    assert_matches "$(jobmon suggest --for slurm)" 'for one task.*--mem=.*--cpus-per-task=16'
}

@test "a monitor records Slurm's tasks and memory for each CPU" {
    monitored SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=1 SLURM_NTASKS=16 SLURM_CPUS_ON_NODE=32 \
        SLURM_MEM_PER_CPU=1024
    assert_equal "$(options slurm)" "#SBATCH --nodes=1 #SBATCH --ntasks=16 \
#SBATCH --mem-per-cpu=$(advised_mib 16)M #SBATCH --cpus-per-task=1"
}

@test "a monitor records PBS's ranks" {
    printf 'n1\n%.0s' {1..16} >nodes
    monitored PBS_JOBID=7.server PBS_JOBNAME=ocean NCPUS=1 PBS_NODEFILE="$PWD/nodes"
    assert_contains "$(options pbs)" select=1:ncpus=16:mpiprocs=16:
}

@test "Grid Engine's slots stay for ranks, and are cut for threads" {
    monitored JOB_ID=7 JOB_NAME=ranks NSLOTS=16 NHOSTS=1 PE=openmpi
    assert_contains "$(options gridengine)" "#$ -pe openmpi 16 #$ -l h_rss=$(advised_mib 16)M"
    monitored JOB_ID=8 JOB_NAME=threads NSLOTS=16 NHOSTS=1 PE=shared
    assert_contains "$(options gridengine --name threads)" '#$ -pe shared 1 '
}

IN_CYLC=(CYLC_TASK_NAME=forecast CYLC_TASK_CYCLE_POINT=1)

@test "a Cylc task under LSF gets LSF's directives" {
    monitored "${IN_CYLC[@]}" LSB_JOBID=7 LSB_DJOB_NUMPROC=4
    assert_matches "$(options cylc)" 'directives]]] -n = 1 -R = .*rusage.* -M = [0-9]+[MG]B$'
}

@test "a Cylc task under Torque gets Torque's directives, and so does --for pbs" {
    monitored "${IN_CYLC[@]}" PBS_JOBID=7.server PBS_VERSION=TORQUE-6.1 PBS_NP=4 PBS_NUM_PPN=4
    assert_matches "$(options cylc)" 'directives]]] -l nodes = 1:ppn=4 -l mem = [0-9]+[mg]b$'
    assert_contains "$(options pbs)" '#PBS -l nodes=1:ppn=4 '
}

@test "a Cylc task under Grid Engine gets Grid Engine's directives" {
    monitored "${IN_CYLC[@]}" JOB_ID=7 NSLOTS=4 PE=mpi
    assert_matches "$(options cylc)" 'directives]]] -pe = mpi 4 -l h_rss = [0-9]+[MG] -l mem_free'
}

@test "a process that is known from its Slurm jobs' names is matched with its colons" {
    sacct_of '7|nf-RNA_TRIM_(s1)|ada|COMPLETED|01:00:00|01:00:00|1|1||8G||'
    assert_contains "$(options nextflow)" "withName: 'RNA[_:]TRIM' {"
}

@test "two users' runs of one name never share a place in an engine's file" {
    sacct_of '7|align|ada|COMPLETED|01:00:00|01:00:00|1|1||8G||' \
        '7.batch|batch||COMPLETED|01:00:00|01:00:00|1|1|1||2G|mem=2G' \
        '8|align|bob|COMPLETED|01:00:00|01:00:00|1|1||800G||' \
        '8.batch|batch||COMPLETED|01:00:00|01:00:00|1|1|1||700G|mem=700G'
    assert_equal "$(options snakemake)" ''
    assert_contains "$(options snakemake --user bob)" align:mem_mb=
}

@test "Snakemake retries a rule with the amounts of the formula for its size" {
    local size expression unpacked=$ROOT/.cache/unpacked/usr/lib
    mkdir -p "${DATABASE%/*}"
    for size in 20 40 80 160 20 40 80 160 20 40 80 160; do
        echo "name=align state=succeeded max_rss_bytes=$((size * 2))M tag:size=$size"
    done | fill-store "$DATABASE"
    expression=$(jobmon suggest --retries --scale-with tag:size --for snakemake | sed -n 's/.*align:mem_mb=//p')
    cat >Snakefile <<END
rule align:
    output: "{size}.bam"
    resources: mem_mb=lambda wildcards, input, attempt: $expression
    shell: "echo {resources.mem_mb} >>asked; false"
END
    PYTHONPATH=$unpacked/python3/dist-packages LD_LIBRARY_PATH=$unpacked/x86_64-linux-gnu \
        run snakemake --scheduler greedy --cores 1 --retries 2 640.bam
    local asked_mb first_mb full_mb
    mapfile -t asked_mb <asked
    read -r first_mb full_mb < <(jobmon suggest --retries --scale-with tag:size --at 640 --format json |
        jq -r '.[0] | [.first_memory_bytes, .memory_bytes] | map(. / 1e6 | floor) | @tsv')
    assert_between "${asked_mb[0]}" "$first_mb*9/10" "$first_mb*11/10"
    assert_between "${asked_mb[1]}" "$full_mb*9/10" "$full_mb*11/10"
    assert_equal "${asked_mb[*]:2}" $((2 * asked_mb[1]))
}
