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
SCAN_SQL = "SELECT count(*), sum(wall_ms) FROM job_rows NOT INDEXED WHERE {} = '{}'"
MONTHLY_REPORT = ("report", "--by", "account", "--during", "2024-08")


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
            busy = chance.randrange(elapsed + 1)
            cpu = f"{busy // 60:02}:{busy % 60:02}.120"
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


def filtered_reports(database: str) -> None:
    for column, value in (("user", "u7"), ("name", "task7"), ("account", "a7")):
        ours = median_seconds(9, "jobmon", "report", f"--{column}", value, "--database", database)
        scan = median_seconds(5, "sqlite3", database, SCAN_SQL.format(column, value))
        row(f"report --{column}, 1,000,000 jobs", ours * 1e3, scan * 1e3, "ms", "SQL scan", 0.2)
    for name, form in (("report --by job_id: its memory", "table"), ("  as CSV", "csv")):
        by_id = ("report", "--by", "job_id", "--format", form, "--database", database)
        row(name, seconds_and_mib("jobmon", *by_id)[1], 128, "MiB", "limit", 1)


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

    filtered_reports("1000000.db")

    names = ("The default report", "show", "Loading one more job")
    for name, large, small in zip(names, lookups(1_000_000), lookups(10_000), strict=True):
        row(f"{name}, 1,000,000 jobs", large, small, "ms", "at 10,000", 2)


def site_tasks(jobs: int) -> list[float]:
    """Seconds for a load, a monthly report and advice. Both sizes have the whole of that month."""
    database = Path(f"{jobs}.db")
    seconds = [import_jobs(jobs)[0]]
    for command in (MONTHLY_REPORT, ("suggest",)):
        seconds.append(median_seconds(3, "jobmon", *command, "--database", database))
    database.unlink()
    return seconds


def ten_million(jobs: int = 10_000_000) -> None:
    """It needs 8 GB of disk."""
    names = ("load --from sacct", "report --by account --during", "suggest")
    for name, small, large in zip(names, site_tasks(jobs // 10), site_tasks(jobs), strict=True):
        row(f"{name}, {jobs:,} jobs", large, small, "s", f"at {jobs // 10:,}", 12.5)


def finished_folders(count: int = 100_000) -> None:
    """fill-store dates each record by its job's end, and is told to name folders as monitors do."""
    chance = random.Random(1)
    jobs = "".join(
        f"job_id={number} source_id={number}.n1.{chance.getrandbits(48):012x} scheduler=slurm"
        " started=2d wall_ms=1h cpu_time_ms=1h max_rss_bytes=1G\n"
        for number in range(count)
    )
    subprocess.run(["fill-store", "spool/"], input=jobs, text=True, check=True)
    ours = median_seconds(5, "jobmon", "top", "--once", "--format", "csv", "spool")
    bare = median_seconds(5, "find", "spool", "-maxdepth", "1", "-size", "-0")
    row(f"top --once, {count:,} finished folders", ours, bare, "s", "a stat of each", 2)


def load_twice(count: int) -> tuple[float, float]:
    subprocess.run(["fill-store", f"spool{count}/", str(count), "1", "60"], check=True)
    load = ["jobmon", "load", "--quiet", f"spool{count}", "--database", f"spool{count}.db"]
    return run_seconds(*load), median_seconds(5, *load)


def folders() -> None:
    (tenth, _), (first, again) = load_twice(819), load_twice(8192)
    row("Loading 8,192 folders again", again, first, "s", "first load", 0.2)
    row("  the first load's growth", first, tenth * 10, "s", "10 x 819", 1.25)
