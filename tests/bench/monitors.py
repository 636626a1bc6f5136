"""What a monitor costs. It reads the cgroup that the benchmark runs in, and changes none."""

import os
import re
import statistics
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from measure import Word, background, cpu_us_per_second, field, row, stat_fields, wait_until

# By then a monitor has stopped looking closely at its young job.
SETTLING_S = 30
MEASURING_S = 30
TRIALS = 3
PRMON = ["prmon", "-i", "1", "-m", "-s", "-d", "nvidiamon", "-d", "netmon", "-l", "error"]


def watch(folder: str, source: str, pid: int) -> list[Word]:
    return ["jobmon", "watch", "--dir", folder, "--source", source, "--pid", str(pid)]


def own_counter_files() -> list[Path]:
    """memory.stat and the CPU counter, on the usual mounts."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    paths = {name: path.lstrip("/") for _, names, path in lines for name in names.split(",")}
    root = Path("/sys/fs/cgroup")
    if "memory" not in paths:
        return [root / paths[""] / "memory.stat", root / paths[""] / "cpu.stat"]
    return [
        root / "memory" / paths["memory"] / "memory.stat",
        root / "cpuacct" / paths["cpuacct"] / "cpuacct.usage",
    ]


class Cost(NamedTuple):
    """CPU in microseconds a second, and memory in KiB."""

    by_cgroup: float
    by_proc: float
    prmon: float
    bare_loop: float
    anonymous: float
    anonymous_by_proc: float
    resident: float
    prmon_resident: float


def require_programs(folder: str, processes: int) -> None:
    """A monitor that had not followed the processes would be cheap for the wrong reason."""
    counts = re.findall(r"^processes (\d+)$", Path(folder, "jobmon.parts").read_text(), re.M)
    if max(map(int, counts)) < processes:
        raise RuntimeError(f"{folder}: no program has {processes} processes")


def measure_cost(processes: int, trial: int) -> Cost:
    """All four watch one job at once. One process spins, and the others wake twice a second."""
    others = f"for ((i = 1; i < {processes}; i++)); do workload hold 1M tick 500ms 3600s & done"
    with ExitStack() as stack:
        job = stack.enter_context(
            background("bash", "-c", f"{others}; exec workload hold 8M spin 3600s")
        )
        commands: list[list[Word]] = [
            watch(f"cgroup{processes}.{trial}", "cgroup", job),
            watch(f"proc{processes}.{trial}", "proc", job),
            [*PRMON, "-p", str(job)],
            ["bare-loop", *own_counter_files(), "first", "second"],
        ]
        pids = [stack.enter_context(background(*command)) for command in commands]
        time.sleep(SETTLING_S)
        by_cgroup, by_proc, prmon, bare_loop = cpu_us_per_second(pids, MEASURING_S)
        ours, theirs = f"/proc/{pids[0]}/status", f"/proc/{pids[2]}/status"
        anonymous = field(ours, "RssAnon"), field(f"/proc/{pids[1]}/status", "RssAnon")
        resident = field(ours, "VmRSS"), field(theirs, "VmRSS")
        require_programs(f"cgroup{processes}.{trial}", processes)
    return Cost(by_cgroup, by_proc, prmon, bare_loop, *anonymous, *resident)


def cpu_of_job(processes: int, most_of_prmon: float) -> None:
    # One trial's ratio to the bare loop can be off by a tenth, so the middle one of several counts.
    trials = [measure_cost(processes, trial) for trial in range(TRIALS if processes == 1 else 1)]
    cost = sorted(trials, key=lambda trial: trial.by_cgroup / trial.bare_loop)[len(trials) // 2]
    size = f"{processes} process{'es' if processes > 1 else ''}"
    row(f"CPU, {size}", cost.by_cgroup, cost.prmon, "us/s", "prmon", most_of_prmon)
    most_of_loop = 1.5 if processes == 1 else None
    row(f"CPU, {size}", cost.by_cgroup, cost.bare_loop, "us/s", "bare loop", most_of_loop)
    most_by_proc = 1 if processes > 1 else None
    row(f"CPU through /proc, {size}", cost.by_proc, cost.prmon, "us/s", "prmon", most_by_proc)
    row(f"Anonymous memory, {size}", cost.anonymous, 200, "KiB", "limit", 1)
    row(f"Anonymous memory through /proc, {size}", cost.anonymous_by_proc, 200, "KiB", "limit", 1)
    if processes == 1:
        row("Resident memory", cost.resident, 2048, "KiB", "limit", 1)
        row("Resident memory", cost.resident, cost.prmon_resident, "KiB", "prmon", None)


def cpu() -> None:
    cpu_of_job(1, 1 / 3)
    cpu_of_job(200, 1 / 30)


def share_of_cpu(what: str, script: str, processes: int, meeting_s: int) -> None:
    """From before the job's first fork. Meeting many processes has a cost that comes only once."""
    with ExitStack() as stack:
        job = stack.enter_context(background("bash", "-c", f"sleep 2; {script}"))
        sources = ("cgroup", "proc")
        pids = [
            stack.enter_context(background(*watch(f"{source}{processes}", source, job)))
            for source in sources
        ]

        def measure(label: str, seconds: int, most: float | None) -> None:
            for source, cost in zip(sources, cpu_us_per_second(pids, seconds), strict=True):
                row(f"CPU by {source}, {label}", cost, 1e6, "us/s", "one CPU", most)

        if meeting_s:
            measure(f"{what}, first {meeting_s} s", meeting_s, None)
        measure(what, 2 * meeting_s or 60, 0.005)
        for source in sources:
            require_programs(f"{source}{processes}", processes)


def many_processes() -> None:
    share_of_cpu("100,000 short processes", "exec workload fork-storm 100000 spin 3600s", 1, 0)
    others = "for _ in {2..5000}; do workload hold 64K tick 4s 3600s & done"
    share_of_cpu("5,000 processes", f"{others}; exec workload spin 3600s", 5000, 60)


def own_cgroup() -> None:
    """In the guest, since this machine's cgroups may be v1, and are not ours to create."""
    tests = Path(__file__).resolve().parent.parent
    command: list[Word] = [tests / "guest/run", "--verbose", tests / "bench/own_cgroup.sh"]
    output = subprocess.check_output(command, text=True, cwd=tests.parent)
    trials = [list(map(int, line.split())) for line in re.findall(r"\bcost ([\d ]+)", output)]
    ours, bare_loop, prmon, anonymous = sorted(trials, key=lambda t: t[0] / t[1])[len(trials) // 2]
    row("CPU in its own cgroup on v2, emulated", ours, prmon, "us/s", "prmon", 1 / 3)
    row("CPU in its own cgroup on v2, emulated", ours, bare_loop, "us/s", "bare loop", 1.5)
    row("Anonymous memory there", anonymous, 200, "KiB", "limit", 1)


def after_polls(polls: int, *options: Word) -> tuple[int, int, int]:
    """Anonymous KiB, resident KiB and write calls of a monitor whose clock runs fast."""
    preload = f"{os.environ['JOBMON_BUILD']}/tests/bench/libfast-clock.so"
    env = os.environ | {"LD_PRELOAD": preload, "FAST_CLOCK_WAITS": str(polls)}
    with background(
        *watch(f"polls{polls}", "cgroup", 0), "--stall-after", "0", *options, env=env
    ) as pid:
        wait_until(lambda: stat_fields(pid)[0] == "T")
        status = f"/proc/{pid}/status"
        return field(status, "RssAnon"), field(status, "VmRSS"), field(f"/proc/{pid}/io", "syscw")


def old_age() -> None:
    with background("workload", "spin", "3600s"):
        young, old = after_polls(100_000), after_polls(1_000_000)
    # Where the stack and the libraries land differs by a few pages from run to run.
    row("Anonymous memory after 1,000,000 polls", old[0], young[0], "KiB", "after 100,000", 1.1)
    row("Resident memory after 1,000,000 polls", old[1], 2048, "KiB", "limit", 1)


def idle() -> None:
    """On a made-up cgroup, since no real one here stands still. A guest test has real ones."""
    cgroup = Path("sysroot/sys/fs/cgroup/job")
    cgroup.mkdir(parents=True)
    Path("sysroot/proc/self").mkdir(parents=True)
    Path("sysroot/proc/self/cgroup").write_text("0::/job\n")
    (cgroup / "memory.stat").write_text("anon 4096\n")
    (cgroup / "cpu.stat").write_text("usage_usec 1000\n")
    hour, two_hours = (after_polls(polls, "--sysroot", "sysroot")[2] for polls in (3630, 7230))
    row("Writes in an idle hour", two_hours - hour, 60, "", "heartbeats", 1)


def start_and_stop() -> None:
    def milliseconds(commands: str) -> float:
        script = f'began=$EPOCHREALTIME; {commands}; echo "$began $EPOCHREALTIME"'
        began, ended = subprocess.check_output(["bash", "-ec", script]).split()
        return (float(ended) - float(began)) * 1e3

    ours = "jobmon start --strict; jobmon stop --strict"
    pairs = [(milliseconds(ours), milliseconds("/bin/true; /bin/true")) for _ in range(200)]
    jobmon, true = (statistics.median(times) for times in zip(*pairs, strict=True))
    row("start and stop", jobmon, true, "ms", "/bin/true twice", 10)


def file_operations() -> None:
    """What one job asks of the file system that holds its folder."""
    script = "jobmon start --strict; jobmon stop --strict --exit-status 0"
    subprocess.run(["bash", "-c", script], check=True)
    subprocess.run(["strace", "-fy", "-o", "trace", "bash", "-c", f"{script}; :"], check=True)
    lines = [line for line in Path("trace").read_text().splitlines() if "/spool/" in line]
    kinds = {
        "creates": r"mkdir|O_CREAT",
        "renames": r"rename",
        "writes": r" p?write(64)?\(",
        "syncs": r"sync\(",
    }
    counts = (
        f"{sum(bool(re.search(pattern, line)) for line in lines)} {kind}"
        for kind, pattern in kinds.items()
    )
    print(f"Starting and stopping a job: {', '.join(counts)}")


def crowd_of(count: int) -> tuple[float, float]:
    """The mean CPU of so many monitors, and their share in the busiest tenth of a second."""
    with ExitStack() as stack:
        job = stack.enter_context(background("workload", "spin", "3600s"))
        folders = [f"crowd{count}/{number}" for number in range(count)]
        pids = [
            stack.enter_context(background(*watch(folder, "cgroup", job))) for folder in folders
        ]
        records = [Path(folder, "jobmon.record") for folder in folders]
        wait_until(lambda: all(Path(folder, "cpu_time").exists() for folder in folders))
        time.sleep(SETTLING_S)
        mean = statistics.mean(cpu_us_per_second(pids, MEASURING_S))
        tenths = Counter(field(record, "monitor.updated_ms") % 1000 // 100 for record in records)
    return mean, max(tenths.values()) / count


def crowd() -> None:
    (alone, _), (each, busiest) = crowd_of(1), crowd_of(1000)
    row("CPU of each of 1,000 monitors", each, alone, "us/s", "one alone", 1.5)
    row("Their polls in the busiest tenth of a second", busiest * 100, 10, "%", "even spread", 2)
