"""A made-up month of jobs, from a fixed seed, as lines for fill-store.

Run it to print them. The tests and the picture in the docs both use it.
"""

import random
from dataclasses import dataclass
from typing import Any

GIB = 2**30
MINUTE_MS = 60_000
DAY_MS = 1440 * MINUTE_MS
FIRST_DAY_MS = 1_762_128_000_000  # 2025-11-03
DAYS = 28


@dataclass
class Task:
    name: str
    runs_a_day: int
    gib: float
    limit_gib: int
    minutes: float
    limit_minutes: int
    cpus: int
    busy: float
    scatter: float
    growth: float = 0  # of its memory, over the month
    workflow: str = ""
    account: str = "weather"
    users: tuple[str, ...] = ("ops",)


GENOMICS: dict[str, Any] = {"account": "genomics", "users": ("user1", "user2", "user2", "user3")}
TASKS = [
    Task("forecast", 4, 19, 32, 95, 180, 32, 0.9, 0.05, growth=0.68, workflow="weather"),
    Task("assimilate", 4, 40, 48, 38, 60, 32, 0.71, 0.06, workflow="weather"),
    Task("postprocess", 4, 1.4, 32, 42, 120, 16, 0.08, 0.2, workflow="weather"),
    Task("fetch-obs", 4, 0.15, 4, 6, 15, 1, 0.06, 0.45, workflow="weather"),
    Task("align-reads", 9, 7.5, 12, 110, 180, 8, 0.85, 0.24, **GENOMICS),
    Task("call-variants", 6, 4.5, 64, 55, 480, 4, 0.55, 0.35, **GENOMICS),
    Task("train-model", 1, 27, 40, 410, 720, 24, 0.3, 0.15, account="vision", users=("user4",)),
    Task("build-mesh", 2, 12, 24, 24, 60, 8, 0.49, 0.25, users=("user5",)),
    Task("plot", 5, 0.7, 2, 1.5, 10, 1, 0.95, 0.3, users=("user5", "user1")),
]


def outcome(task, rss, wall, luck):
    """The state, and the figures as that ending leaves them."""
    if rss >= task.limit_gib * GIB:
        return "oom exit_status=137 oom_kills=1 oom_limit=job", task.limit_gib * GIB, wall * 0.6
    if wall >= task.limit_minutes * MINUTE_MS:
        return "timeout exit_status=143", rss, task.limit_minutes * MINUTE_MS
    if luck < 0.008:
        return "failed exit_status=1", rss * 0.6, wall * 0.2
    return "succeeded exit_status=0", rss, wall


def job_line(task, job_id, days_in, dice):
    size = task.gib * (1 + task.growth * days_in / DAYS) * dice.lognormvariate(0, task.scatter)
    minutes = task.minutes * dice.lognormvariate(0, task.scatter)
    state, rss, wall = outcome(task, size * GIB, minutes * MINUTE_MS, dice.random())
    cpu = wall * task.cpus * task.busy * dice.uniform(0.9, 1.05)
    started = FIRST_DAY_MS + days_in * DAY_MS + dice.uniform(0, 50) * MINUTE_MS
    cycle = f"202511{3 + int(days_in):02}T{int(days_in % 1 * 24):02}00Z" if task.workflow else ""
    return (
        f"job_id={job_id} name={task.name} state={state} started={started:.0f} wall_ms={wall:.0f} "
        f"max_rss_bytes={rss:.0f} cpu_time_ms={cpu:.0f} cpus={task.cpus} "
        f"memory_limit_bytes={task.limit_gib}G time_limit_ms={task.limit_minutes}m "
        f"workflow={task.workflow} cycle={cycle} user={task.users[job_id % len(task.users)]} "
        f"account={task.account} partition={'long' if task.limit_minutes > 120 else 'short'} "
        f"host=node{dice.randint(1, 24):02} scheduler=slurm scope=job series=40 "
        "memory_source=cgroup-v2 cpu_source=cgroup-v2"
    )


def demo_lines():
    dice = random.Random(5)
    runs = [(n / task.runs_a_day, task) for task in TASKS for n in range(DAYS * task.runs_a_day)]
    runs.sort(key=lambda run: run[0])
    return [job_line(task, 48001 + n, days_in, dice) for n, (days_in, task) in enumerate(runs)]


if __name__ == "__main__":
    print("\n".join(demo_lines()))
