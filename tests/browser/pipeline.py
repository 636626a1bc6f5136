"""Made-up job folders with programs, phases and steps, whose figures are known.

The job's series is fill-store's: of 10 points, memory is 40% of the peak at the first, the peak at
the seventh, and CPU time grows evenly.
"""

from pathlib import Path
from urllib.parse import quote_from_bytes

from browser import Database, fill_store

GIB = 2**30
SPAN_MS = 10_000
JOB = "job_id=7 name=pipe started=2026-01-01T00:00Z wall_ms=100s series=10"


def part(kind: str, name: str | bytes, **figures: int) -> list[str]:
    text = quote_from_bytes(name.encode() if isinstance(name, str) else name)
    return [f"kind {kind}", f"name {text}", *(f"{key} {value}" for key, value in figures.items())]


def timed(kind: str, name: str | bytes, from_s: int, to_s: int) -> list[str]:
    return part(kind, name, started_offset_ms=from_s * 1000, wall_ms=(to_s - from_s) * 1000)


def program(name: str | bytes, spans: range, gib: float, cpus: float) -> list[str]:
    """It holds so much, and keeps so many CPUs busy, in these of the job's ten spans."""
    size, cpu_ms = int(gib * GIB), int(cpus * SPAN_MS)
    lines = part("program", name, processes=1, max_rss_bytes=size, cpu_time_ms=cpu_ms * len(spans))
    steps = [f"{size // 1024} {cpu_ms}" if at in spans else "0 0" for at in range(10)]
    return [*lines, "at 0 0 0", *(f"at {SPAN_MS} {step}" for step in steps)]


def load(folder: Path, nodes: dict[str, list[list[str]]]) -> Database:
    """`nodes` maps the words that tell each node's folder apart to its parts."""
    spool = folder / "spool"
    for number, (words, parts) in enumerate(nodes.items()):
        line = f"{JOB} scheduler=slurm memory_source=proc scope=job source_id={number} {words}"
        fill_store(f"{spool}/", [line])
        lines = ["jobmon-parts 1", *(line for one in parts for line in one), "end", ""]
        (spool / str(number) / "jobmon.parts").write_text("\n".join(lines))
    database = Database(folder / "jobs.db")
    database.load(spool)
    return database
