"""What loading and reporting cost, at one size and at ten or a hundred times that."""

import random
import subprocess
import time
from pathlib import Path

from measure import median_seconds, row, run_seconds, seconds_and_mib

SACCT_HEADER = (
    "JobID|JobIDRaw|Cluster|User|State|ExitCode|Start|End|Elapsed|Timelimit|NNodes|AllocCPUS|"
    "NodeList|NTasks|ReqMem|MaxRSS|TotalCPU|Account|JobName\n"
)
PERCENTILE_SQL = """
    SELECT name, min(max_rss_bytes) FROM (
        SELECT name, max_rss_bytes,
               cume_dist() OVER (PARTITION BY name ORDER BY max_rss_bytes) AS share
        FROM jobs WHERE max_rss_bytes IS NOT NULL)
    WHERE share >= 0.95 GROUP BY name"""


def write_sacct(path: Path, jobs: int) -> None:
    """A line for each job and one for its batch step: 200 names, 50 users, 10 accounts."""
    chance = random.Random(1)
    with path.open("w") as out:
        out.write(SACCT_HEADER)
        for number in range(1_000_000, 1_000_000 + jobs):
            began = 1_700_000_000 + number * 20 + chance.randrange(7200)
            elapsed = chance.randrange(3600)
            start, end = (
                time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at))
                for at in (began, began + elapsed)
            )
            job = f"{number - number % 10}_{number % 10}" if number // 10 % 4 == 0 else number
            run = f"COMPLETED|0:0|{start}|{end}|00:{elapsed // 60:02}:{elapsed % 60:02}"
            place = f"1|4|n{chance.randrange(500)}"
            cpu = f"{chance.randrange(60):02}:{chance.randrange(60):02}.120"
            name = f"task{chance.randrange(200)}"
            user = number % 50
            out.write(
                f"{job}|{number}|main|u{user}|{run}|02:00:00|{place}||8G||{cpu}|a{user % 10}|"
                f"{name}\n"
            )
            memory = f"{chance.randrange(8_000_000)}K"
            out.write(
                f"{job}.batch|{number}.batch|main||{run}||{place}|1||{memory}|{cpu}|a{user % 10}|"
                "batch\n"
            )


def import_jobs(jobs: int) -> tuple[float, float]:
    write_sacct(Path("sacct.txt"), jobs)
    return seconds_and_mib(
        "jobmon", "load", "--quiet", "--from", "sacct", "sacct.txt", "--database", f"{jobs}.db"
    )


def report_by_name(jobs: int) -> tuple[float, float]:
    return seconds_and_mib("jobmon", "report", "--by", "name", "--database", f"{jobs}.db")


def lookups(jobs: int) -> list[float]:
    """Milliseconds for the default report, for show, and for loading one more job."""
    database = ["--database", f"{jobs}.db"]
    subprocess.run(["fill-store", f"more{jobs}/", "15", "2", "60"], check=True)
    loads = sorted(
        run_seconds("jobmon", "load", "--quiet", folder, *database)
        for folder in Path(f"more{jobs}").iterdir()
    )
    report = median_seconds(15, "jobmon", "report", *database)
    show = median_seconds(15, "jobmon", "show", "1005011", *database)
    return [seconds * 1e3 for seconds in (report, show, loads[len(loads) // 2])]


def million() -> None:
    import_jobs(10_000)
    tenth = import_jobs(100_000)
    seconds, mib = import_jobs(1_000_000)
    bare = run_seconds("sqlite3", "bare.db", ".separator |", ".import sacct.txt jobs")
    row("load --from sacct, 1,000,000 jobs", seconds, bare, "s", ".import", 3)
    row("  its memory", mib, 64, "MiB", "limit", 1)
    row("  its growth", seconds, tenth[0] * 10, "s", "10 x 100,000", 1.25)

    tenth = min(report_by_name(100_000) for _ in range(3))
    seconds, mib = min(report_by_name(1_000_000) for _ in range(3))
    window = min(run_seconds("sqlite3", "1000000.db", PERCENTILE_SQL) for _ in range(2))
    row("report --by name, 1,000,000 jobs", seconds, window, "s", "SQL window", 0.5)
    row("  its growth", seconds, tenth[0] * 10, "s", "10 x 100,000", 1.25)
    row("  its memory's growth", mib, tenth[1] * 10, "MiB", "10 x 100,000", 1.25)

    names = ("The default report", "show", "Loading one more job")
    for name, large, small in zip(names, lookups(1_000_000), lookups(10_000), strict=True):
        row(f"{name}, 1,000,000 jobs", large, small, "ms", "at 10,000", 2)


def load_twice(count: int) -> tuple[float, float]:
    subprocess.run(["fill-store", f"spool{count}/", str(count), "1", "60"], check=True)
    load = ["jobmon", "load", "--quiet", f"spool{count}", "--database", f"spool{count}.db"]
    return run_seconds(*load), median_seconds(5, *load)


def folders() -> None:
    (tenth, _), (first, again) = load_twice(819), load_twice(8192)
    row("Loading 8,192 folders again", again, first, "s", "first load", 0.2)
    row("  the first load's growth", first, tenth * 10, "s", "10 x 819", 1.25)
