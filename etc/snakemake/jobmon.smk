# Measures every rule with jobmon. Copy this file beside your Snakefile, and add to that:
#
#     include: "jobmon.smk"
#
# Snakemake's shell.prefix() cannot name a rule, so this wraps the functions that start a job.
# Where they or jobmon are not found, the workflow runs as it would without this file.


def _measure_rules_with_jobmon() -> None:
    import contextlib, os, shlex, shutil, subprocess, sys, threading, types, uuid
    from typing import Any

    try:
        from snakemake.executors.local import Executor
    except ImportError:  # before Snakemake 8
        from snakemake.executors import CPUExecutor as Executor
    run_job = Executor.cached_or_run
    format_spawned_job = Executor.format_job_exec
    shell_module = sys.modules["snakemake.shell"]

    # Snakemake starts itself again for a `run:` block or a shadow rule, and in a cluster's job.
    mode = dict(zip(sys.argv, sys.argv[1:])).get("--mode")
    is_spawned = mode in ("1", "subprocess")
    is_on_cluster = mode in ("2", "remote")
    is_set_up = shell_module.sp is not subprocess
    jobmon = shutil.which("jobmon")
    if not jobmon or is_spawned or is_set_up:
        return
    if not is_on_cluster:
        os.environ["SNAKEMAKE_RUN"] = str(uuid.uuid4())
    folder = os.path.abspath(workflow.basedir)
    if os.path.basename(folder) == "workflow":
        folder = os.path.dirname(folder)
    workflow_name = os.environ.get("SNAKEMAKE_WORKFLOW") or os.path.basename(folder)

    def describe(job: Any) -> "dict[str, str]":
        tags = {key: str(value) for key, value in job.wildcards.items()}
        task = ".".join([job.rule.name, *tags.values()])
        with contextlib.suppress(Exception):  # an input may be remote, or a pipe that is gone
            tags.setdefault("input_size_mb", format(job.input.size_mb, ".3f"))
        return {
            "SNAKEMAKE_WORKFLOW": workflow_name,
            "SNAKEMAKE_RULE": job.rule.name,
            "SNAKEMAKE_TASK": task,
            "SNAKEMAKE_ATTEMPT": str(job.attempt),
            "SNAKEMAKE_TAGS": "\n".join(map("=".join, tags.items())),
        }

    def request(job: Any) -> "dict[str, str]":
        return {
            "SNAKEMAKE_THREADS": str(job.threads),
            "SNAKEMAKE_MEM_MB": str(job.resources.get("mem_mb")),
            "SNAKEMAKE_RUNTIME": str(job.resources.get("runtime")),
        }

    # Each job has a thread to itself while it runs.
    this_thread = threading.local()

    def under_jobmon(interpreter: str, script: str) -> "list[str]":
        job, variables = this_thread.job, this_thread.variables
        measure = [jobmon, "run", "--quiet", "--name", job.rule.name, "--"]
        # A job that the rule submits must not pass for the rule.
        hide = ["-u" + key for key in variables if key not in os.environ]
        setting = map("=".join, variables.items())
        return ["/usr/bin/env", *setting, *measure, "/usr/bin/env", *hide, interpreter, "-c", script]

    # A batch job's limits apply to Snakemake's own process too, so all of that job is measured.
    def run_batch_job(executor: Any, job: Any, *arguments: Any) -> None:
        variables = {**os.environ, **describe(job)}
        subprocess.call([jobmon, "start"], env=variables)
        status = "1"
        try:
            run_job(executor, job, *arguments)
            status = "0"
        finally:
            subprocess.call([jobmon, "stop", "--exit-status", status], env=variables)

    def run_any_job(executor: Any, job: Any, *arguments: Any) -> None:
        if is_on_cluster and len(list(job.dag.needrun_jobs(exclude_finished=False))) == 1:
            return run_batch_job(executor, job, *arguments)
        this_thread.job, this_thread.variables = job, {**describe(job), **request(job)}
        try:
            run_job(executor, job, *arguments)
        finally:
            this_thread.job = None

    def format_measured_job(executor: Any, job: Any) -> str:
        script = format_spawned_job(executor, job)
        if not getattr(this_thread, "job", None):
            return script
        return shlex.join(under_jobmon("/bin/sh", script))

    def start_shell(script: str, **options: Any) -> Any:
        job = getattr(this_thread, "job", None)
        # Neither one command of a `run:` block, nor a question to a program, is the whole job.
        if not job or job.is_run or options.get("stdout") == subprocess.PIPE:
            return subprocess.Popen(script, **options)
        command = under_jobmon(options.get("executable") or "/bin/sh", script)
        return subprocess.Popen(command, **{**options, "shell": False, "executable": None})

    Executor.cached_or_run = run_any_job
    Executor.format_job_exec = format_measured_job
    shell_module.sp = types.SimpleNamespace(**{**vars(subprocess), "Popen": start_shell})


try:
    _measure_rules_with_jobmon()
except (AttributeError, ImportError, KeyError) as _error:
    logger.warning("jobmon.smk does not know this Snakemake, and measures nothing: " + str(_error))
