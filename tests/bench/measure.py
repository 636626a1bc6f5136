"""Running programs, measuring them, and printing a row of the result."""

import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

Word = str | Path


def row(
    measure: str, ours: float, peer: float, unit: str, against: str, most: float | None
) -> None:
    """Print a figure beside its peer's. The ratio should be `most` or less."""
    ratio = ours / peer
    verdict = "" if most is None else f"{most:7.3g}  {'met' if ratio <= most else 'MISSED'}"
    print(
        f"{measure:<44}{ours:>9.4g} {unit:<5}{peer:>9.4g} {against:<15}{ratio:7.3f}{verdict}",
        flush=True,
    )


def header() -> None:
    print(f"{'MEASURE':<44}{'JOBMON':>9}{'':6}{'AGAINST':>9}{'':16}{'RATIO':>7}{'TARGET':>7}")


@contextmanager
def background(*command: Word, env: dict[str, str] | None = None) -> Iterator[int]:
    """Run a command for the length of a `with`, and then end it with all its children."""
    with subprocess.Popen(
        command, start_new_session=True, stdout=subprocess.DEVNULL, env=env
    ) as process:
        try:
            yield process.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition: Callable[[], bool], limit_s: float = 600) -> None:
    deadline = time.monotonic() + limit_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the benchmark waited in vain")
        time.sleep(0.05)


def stat_fields(pid: int) -> list[str]:
    """/proc/PID/stat from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()


def cpu_us(pid: int) -> float:
    """All its threads, to the nanosecond, and the children that it has waited for."""
    scheduler_clock = ~pid << 3 | 2
    children_ticks = sum(map(int, stat_fields(pid)[13:15]))
    return time.clock_gettime_ns(scheduler_clock) / 1e3 + children_ticks * 1e6 / os.sysconf(
        "SC_CLK_TCK"
    )


def cpu_us_per_second(pids: list[int], seconds: float) -> list[float]:
    before = [cpu_us(pid) for pid in pids]
    time.sleep(seconds)
    return [(cpu_us(pid) - start) / seconds for pid, start in zip(pids, before, strict=True)]


def field(path: Word, name: str) -> int:
    """The number on the line that starts with `name`."""
    lines = (line.split() for line in Path(path).read_text().splitlines())
    return next(int(words[1]) for words in lines if words and words[0].rstrip(":") == name)


def run_seconds(*command: Word) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def median_seconds(runs: int, *command: Word) -> float:
    return statistics.median(run_seconds(*command) for _ in range(runs))


def seconds_and_mib(*command: Word) -> tuple[float, float]:
    """Wall time and peak resident memory. GNU time is in between, or Python's size would count."""
    seconds = run_seconds("time", "--format=%M", "--output=peak", *command)
    return seconds, int(Path("peak").read_text()) / 1024
