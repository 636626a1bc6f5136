# The recipes of docs/engines.md: Snakemake's under the real program, and Nextflow's in a wrapper.
# Cylc's scheduler is a daemon, so its recipe runs in tests/guest/cylc.sh.
load helpers
load ../support/recipe

# new_workflow <RULES: in the folder rnaseq.
new_workflow() {
    mkdir -p rnaseq
    cd rnaseq || return
    cp "$ROOT/etc/snakemake/jobmon.smk" .
    { recipe Snakemake 1 engines && cat; } >Snakefile
    local unpacked=$ROOT/.cache/unpacked/usr/lib
    export PYTHONPATH=$unpacked/python3/dist-packages LD_LIBRARY_PATH=$unpacked/x86_64-linux-gnu
    export JOBMON_INTERVAL=50ms
}

# The usual scheduler needs a solver that is not installed.
snakemake() {
    command snakemake --scheduler greedy "$@"
}

# rows NAME COLUMNS
rows() {
    job_column "$2" --name "$1" --sort started | paste -sd' '
}

# How many runs of a workflow the rows are from.
runs() {
    cat "$SPOOL"/*/jobmon.record | grep '^workflow_run' | sort -u | wc -l
}

# release_when_seen MIB: lets a workload go on, once a monitor has seen it hold that much.
release_when_seen() {
    wait_for -t 120 some_peak_is_at_least $(($1 * MiB))
    touch seen
}

some_peak_is_at_least() {
    local file
    for file in "$SPOOL"/*/max_rss; do
        ! file_at_least "$file" "$1" || return 0
    done
    return 1
}

@test "Snakemake: any rule runs as it would, and is a row with its request, attempt and status" {
    echo 'open(snakemake.output[0], "w").close()' >"$SCRATCH/script.py"
    new_workflow <<'END'
shell.prefix("set -eu -o pipefail; export OWN=prefix; ")
rule all:
    input: "piped", "s1.bam", "it's 2.bam", "lines", "scripted", "block", "flaky", "broken"
rule piped:
    output: "piped"
    shell: "mkdir made && true | workload hold 100M wait-for seen >{output}"
rule align:
    input: "Snakefile"
    output: "{sample}.bam"
    threads: 2
    resources: mem_mb=300, runtime=5
    shell: "cd .. && WHO=me printenv WHO >rnaseq/{output:q}"
rule lines:
    output: "lines"
    shell:
        """
        trap 'echo trapped >>{output}' EXIT
        echo $OWN ${{SNAKEMAKE_RULE:-hidden}} >{output} # a comment at the end"""
rule scripted:
    output: "scripted"
    script: "../script.py"
rule block:
    output: "block"
    run:
        shell("true")
        shell("touch {output}")
rule flaky:
    output: "flaky"
    retries: 1
    resources: mem_mb=lambda wildcards, attempt: 100 * attempt
    shell: "test -e tried || {{ touch tried; exit 3; }}; touch {output}"
rule broken:
    output: "broken"
    shell: "(exit 4) | touch {output}"
END
    release_when_seen 100 3>&- &
    run -1 snakemake --cores 4 --keep-going
    refute_contains "$output" jobmon
    assert_equal "$(cat s1.bam "it's 2.bam" lines)" $'me\nme\nprefix hidden\ntrapped'

    assert_equal "$(job_column family,attempt,state,exit_status --sort family,attempt | paste -sd' ')" \
        "$(echo align,1,succeeded,0{,} block,1,succeeded,0 broken,1,failed,4 flaky,1,failed,3 \
            flaky,2,succeeded,0 {lines,piped,scripted},1,succeeded,0)"
    assert_equal "$(job_column scheduler,workflow,scope,step | sort -u)" snakemake,rnaseq,job,
    assert_between "$(rows piped max_rss_bytes)" 100*MiB 150*MiB
    assert_equal "$(job_column job_id,cpus,memory_limit_bytes,time_limit_ms --tag sample=s1)" \
        align.s1,2,300000000,300000
    assert_equal "$(rows flaky memory_limit_bytes)" '100000000 200000000'
    assert_equal "$(jobmon show --format json align.s1 | jq -r .tags.input_size_mb)" \
        "$(stat -c %s Snakefile | awk '{ printf "%.3f", $1 / 2^20 }')"
    assert_equal "$(runs)" 1
}

@test "Snakemake: a workflow runs again with the advice, and without jobmon" {
    new_workflow <<'END'
rule all:
    input: expand("{sample}.bam", sample=list("abc"))
rule align:
    output: "{sample}.bam"
    resources: mem_mb=8000
    shell: "workload hold 100M wait-for seen touch {output}"
END
    release_when_seen 100 3>&- &
    snakemake --cores 3
    rm ./*.bam
    eval "$(recipe Snakemake 2 engines)"
    local advised_mb
    advised_mb=$(grep -oP 'align:mem_mb=\K\d+$' advised/config.yaml)
    assert_between "$advised_mb" 105 1000
    assert_equal "$(rows align state,memory_limit_bytes)" \
        "$(echo succeeded,8000000000{,,} "succeeded,${advised_mb}000000"{,,})"

    assert_equal "$(runs)" 2

    rm ./*.bam
    PATH=${PATH//"$BUILD:"/} snakemake --cores 1 a.bam
    assert_equal "$(job_column name | wc -l)" 6
}

@test "Snakemake: with the advice on retries, only the large sample is tried twice" {
    # The rule stands in for a scheduler, and ends a try that has asked for too little.
    new_workflow <<'END'
rule all:
    input: expand("{sample}.bam", sample=range(12))
rule align:
    output: "{sample}.bam"
    params: mib=lambda wildcards: 200 if wildcards.sample == "0" else 20
    resources: mem_mb=8000
    shell: "(({resources.mem_mb} > {params.mib})) || exit 9; touch {output}"
END
    # A retry pays only where jobs take long, so the history is of such jobs.
    local sample
    mkdir -p benchmarks/align
    for sample in {0..11}; do
        printf 's\th:m:s\tmax_rss\n36000\t10:00:00\t%s\n' $((sample ? 20 : 200)) >"benchmarks/align/$sample.tsv"
    done
    touch -d yesterday benchmarks/align/*
    jobmon load --from snakemake benchmarks
    local advice expression
    advice=$(jobmon suggest --for snakemake --retries)
    expression=$(grep -oP 'align:mem_mb=\K.*' <<<"$advice")
    # Snakemake 7 takes an expression only in the rule, as the advice says.
    sed -i "s|mem_mb=8000|mem_mb=lambda wildcards, attempt: $expression|" Snakefile
    snakemake --cores 4 --retries "$(grep -oP '^retries: \K.*' <<<"$advice")"
    assert_equal "$(job_column job_id,attempt --state failed)" align.0,1
    assert_equal "$(job_column job_id,attempt,state | grep ,2,)" align.0,2,succeeded
}

@test "Snakemake: a rule's own batch job is one row, with Snakemake's process in it" {
    new_workflow <<'END'
rule flaky:
    output: "flaky"
    shell: "test -e tried || {{ touch tried; exit 3; }}; touch {output}"
END
    # shellcheck disable=SC2016 # for the script
    printf '%s\n' '#!/bin/sh' 'JOB_ID=$$ SGE_TASK_ID=undefined NSLOTS=2 "$1"' >submit
    chmod +x submit
    # CI makes Snakemake look at its jobs each second.
    CI=true snakemake --cluster-sync ./submit --jobs 1 --retries 1
    assert_equal "$(rows flaky scheduler,step,family,cpus,attempt,state)" \
        'gridengine,,flaky,2,1,failed gridengine,,flaky,2,2,succeeded'
    assert_between "$(job_column max_rss_bytes --state succeeded)" 10*MiB 1000*MiB
    assert_equal "$(runs)" 1
}

@test "Snakemake: two runs at once are kept apart, though their tasks have one name" {
    local run
    for run in 1 2; do
        SNAKEMAKE_WORKFLOW=rnaseq SNAKEMAKE_RUN=$run SNAKEMAKE_RULE=qc SNAKEMAKE_TASK=qc \
            jobmon run --quiet --name qc -- workload touch "$run" wait-for $((3 - run)) 3>&- &
    done
    wait
    assert_equal "$(rows qc job_id,state)" 'qc,succeeded qc,succeeded'
}

@test "Snakemake: inside one batch job, each rule is a step with its own request" {
    SLURM_JOB_ID=7 SLURM_MEM_PER_NODE=64000 SNAKEMAKE_RULE=qc SNAKEMAKE_TASK=qc SNAKEMAKE_MEM_MB=300 \
        jobmon run --quiet --name qc -- true
    assert_matches "$(rows qc job_id,step,family,memory_limit_bytes)" '^7,[a-z0-9]+,qc,300000000$'
}

@test "Nextflow: a task has its process, its sample and its status" {
    local config
    config=$(recipe Nextflow 1 engines)
    mkdir -p work/ab/cdef
    cd work/ab/cdef
    {
        echo '# NEXTFLOW TASK: QC:ALIGN (s1)'
        # What Groovy makes of the strings.
        sed -n 's/^ *"\(.*\)"[ +]*$/\1/p' <<<"$config" | tr -d '\n\134' |
            sed 's/${workflow.sessionId}/4f0c/; s/${task.attempt}/2/'
        printf '%s\n' ' --source proc' 'cd .. && export NXF_TASK_WORKDIR=$PWD' nxf_main_ret=3
        sed -n "s/^ *afterScript = '\(.*\)'$/\1/p" <<<"$config"
    } >.command.run
    bash -ue .command.run &
    wait $!
    assert_equal "$(job_column job_id,family,workflow,attempt,exit_status --tag tag=s1)" \
        "$!,QC:ALIGN,rnaseq,2,3"
    assert_matches "$(jobmon show $!)" 'tag.*s1'
    assert_matches "$(cat "$SPOOL"/*/jobmon.record)" 'workflow_run.4f0c'
}
