"""What loading a workflow engine's history costs."""

import random
from pathlib import Path

from measure import row, run_seconds, seconds_and_mib

TRACE_HEADER = (
    "task_id hash native_id name status exit submit duration realtime %cpu peak_rss peak_vmem "
    "rchar wchar"
)


def write_trace(path: Path, tasks: int) -> None:
    """Nextflow's default columns and units: 40 processes, each run once for each sample."""
    chance = random.Random(1)
    with path.open("w") as out:
        print(*TRACE_HEADER.split(), sep="\t", file=out)
        for number in range(tasks):
            minutes, seconds = chance.randrange(1, 60), chance.randrange(50)
            day, second = divmod(number * 2 + chance.randrange(600), 86_400)
            clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
            print(
                number + 1,
                f"{chance.randrange(256):02x}/{chance.randrange(1 << 24):06x}",
                5_000_000 + number,
                f"NFCORE_DEMO:DEMO:STAGE:PROCESS_{number % 40} (sample{number // 40})",
                "COMPLETED",
                0,
                f"2026-03-{day + 1:02} {clock}.{chance.randrange(1000):03}",
                f"{minutes}m {seconds + 9}s",
                f"{minutes}m {seconds}s",
                f"{chance.uniform(50, 400):.1f}%",
                *(f"{chance.uniform(1, 999):.1f} MB" for _ in range(4)),
                sep="\t",
                file=out,
            )


def nextflow() -> None:
    write_trace(Path("trace.txt"), 1_000_000)
    seconds, mib = seconds_and_mib(
        "jobmon", "load", "--quiet", "--from", "nextflow", "trace.txt", "--database", "trace.db"
    )
    bare = run_seconds("sqlite3", "bare.db", ".mode tabs", ".import trace.txt tasks")
    row("load --from nextflow, 1,000,000 tasks", seconds, bare, "s", ".import", 3)
    row("  its memory", mib, 64, "MiB", "limit", 1)
