"""A site's page: the command line's filters, and the view by account. page_test.py runs these."""

import functools
from pathlib import Path

from browser import NARROW, Browser, Database, expect, expect_in, loaded, number
from reading_test import KILLED, SUCCEEDS

FIGURES = {
    "runs": "runs",
    "failures": "failures",
    "cpu": "core_hours",
    "unused_cpu": "unused_core_hours",
    "memory": "gib_hours",
    "unused_memory": "unused_gib_hours",
}


def site_job(n: int) -> str:
    """They start a day and a half apart from 2025-11-20, and last 30 hours."""
    array = f"job_id={900 + n % 3}_{n} array_id={900 + n % 3}" if n % 4 == 0 else ""
    return (
        f"{KILLED if n % 7 == 0 else SUCCEEDS} {array} name=task{n % 6} family=kind{n % 2} "
        f"account={'abc'[n % 3] if n else ''} user=user{n % 4} partition=p{n % 5} qos=q{n % 7} "
        f"cluster=c{n // 30} started={1763632800000 + n * 129600000} wall_ms=30h cpus={2 + n * n} "
        f"cpu_time_ms=45h memory_limit_bytes=16G max_rss_bytes={1 + n % 9}G "
        f"scope={'shared' if n == 11 else 'job'}"
    )


@functools.cache
def site(folder: Path) -> Database:
    """The use of the job from sacct is unknown."""
    export = [
        "JobID|JobName|User|Account|State|Start|Elapsed|AllocCPUS|ReqMem",
        "77|blank|user9|a|COMPLETED|2025-12-05T10:00:00|07:00:00|11|8G",
    ]
    return loaded(folder / "site", [site_job(n) for n in range(40)], export)


def group_rows(page: Browser, selector: str = "tr") -> list[dict[str, str]]:
    return page.script(
        """return [...document.querySelectorAll(`#groups tbody ${arguments[0]}`)].map((row) =>
        Object.fromEntries([...row.children].map((cell) =>
          [cell.dataset.column, cell.firstChild.textContent])))""",
        selector,
    )


def expect_groups(rows: list[dict[str, str]], groups: list[dict], key: str) -> None:
    expect([row["name"] for row in rows], [group[key] or f"(no {key})" for group in groups])
    for row, group in zip(rows, groups):
        for shown, column in FIGURES.items():
            if group[column] is None:
                expect(row[shown], "–")
            else:
                assert abs(number(row[shown]) - group[column]) < 0.51, (column, row, group)


def test_each_menu_chooses_the_jobs_that_its_option_does(page: Browser):
    database = site(page.folder)
    page.open(database.page(), "view=table")
    page.press_button("More filters")
    chosen = {
        "account": "b",
        "partition": "p2",
        "qos": "q3",
        "cluster": "c1",
        "array_id": "901",
        "finding": "idle-memory",
    }
    for menu, value in chosen.items():
        ids = {row["job_id"] for row in database.rows(f"--{menu.replace('_', '-')}", value)}
        page.choose(menu, value)
        assert 0 < len(ids) < 40
        expect((menu, set(page.shown_ids())), (menu, ids))
        page.go("view=table")
    for menu in "family", "month", "week":
        group = database.rows("--by", menu)[1]
        page.go(f"view=table&{menu}={group[menu]}")
        expect((page.shown("select.active"), len(page.shown_ids())), ([menu], group["runs"]))


def test_two_dates_choose_whole_days(page: Browser):
    database = site(page.folder)
    page.open(database.page(), "view=table")
    page.press_button("More filters")
    page.find("input[name=since]").send_keys("11262025")
    page.find("input[name=until]").send_keys("12032025")
    rows = database.rows("--since", "2025-11-26", "--until", "2025-12-03")
    expect(set(page.shown_ids()), {row["job_id"] for row in rows})


def test_a_filter_in_use_is_always_seen(page: Browser):
    page.open(site(page.folder).page("--account", "a"), "qos=q3&account=b")
    expect(page.shown("#more-filters select"), ["qos"])
    expect(page.texts(".chip"), ["account: b ×"])


def test_accounts_and_their_users_are_the_groups_of_report_by(page: Browser):
    database = site(page.folder)
    for period in (), ("--during", "2025-12"):
        page.open(database.page(*period), "view=accounts")
        accounts = database.rows("--by", "account", "--sort", "-core_hours", *period)
        expect_groups(group_rows(page, ".outer"), accounts, "account")
        pairs = database.rows("--by", "account,user", "--sort", "-core_hours", *period)
        users = [one for each in accounts for one in pairs if one["account"] == each["account"]]
        expect_groups(group_rows(page, ".inner"), users, "user")
        expect("inside the report's period" in page.text("#view"), bool(period))
    page.find("#groups .inner").click()
    expect_in(f"of {users[0]['runs']} jobs", page.text("#failures .figure"))
    expect(page.shown("select.active"), ["account", "user"])
    page.open(database.page(), "view=accounts", size=NARROW)
    page.press_button("User")
    page.choose("sort", "-unused_memory")
    expect_groups(
        group_rows(page), database.rows("--by", "user", "--sort", "-unused_gib_hours"), "user"
    )
    page.press_button("More filters")
    expect(page.overflow(), 0)


def test_a_later_page_of_users_names_their_account(page: Browser):
    lines = [f"{SUCCEEDS} account=big user=user{n} cpus={n}" for n in range(1, 52)]
    page.open(loaded(page.folder / "crowd", lines).page(), "view=accounts")
    page.press_button("Next")
    expect(page.texts("#groups .name"), ["big", "user2", "user1"])


def test_one_users_report_has_none_of_a_sites_controls(page: Browser):
    job = f"{SUCCEEDS} user=me account=lab partition=cpu qos=normal cluster=main"
    lines = [f"{job} name=n{day} started=2026-01-{day:02}" for day in (5, 6, 20)]
    database = loaded(page.folder / "plain-user", lines)
    # Weeks can be told apart only in the second.
    for until, controls in ("2026-01-10", ["name"]), ("2026-01-31", ["name", "More filters"]):
        page.open(database.page("--until", until))
        expect(page.shown("#filters :is(select, button, [type=date])"), controls)
        expect(len(page.texts("#views button")), 4)


def test_an_engines_slurm_jobs_are_ranked_and_drawn_by_family(page: Browser):
    """Each of the engines' jobs wastes less than the plain one, and each family more."""
    run = "0f8fad5b-d9cb-469f-a165-70867728950e"
    jobs = [(f"nf-ALIGN_(sample{n})", "", "COMPLETED") for n in range(4)]
    jobs += [(f"nf-ALIGN_(large{n})", "", "OUT_OF_MEMORY") for n in range(2)]
    jobs += [(run, f"rule_sort_wildcards_{n}", "COMPLETED") for n in range(3)]
    jobs += [(run, "rule_index", "COMPLETED"), ("plain", "", "COMPLETED")]
    export = ["JobID|JobName|Comment|State|Start|Elapsed|AllocCPUS|TotalCPU|ReqMem|MaxRSS"]
    for n, (name, comment, state) in enumerate(jobs, 1):
        rest = f"{state}|2026-01-{n:02}T10:00:00|01:00:00|1|01:00:00"
        limit = "12G" if name == "plain" else "8G"
        export += [f"{n}|{name}|{comment}|{rest}|{limit}|", f"{n}.batch|batch||{rest}||2G"]
    database = loaded(page.folder / "engines", sacct=export)
    groups = database.rows("--by", "family", "--sort", "-unused_gib_hours")
    families = [group["family"] for group in groups]
    expect(families, ["ALIGN", "sort", "plain", "index"])
    page.open(database.page())
    expect(page.texts("#unused_memory .name"), families)
    expect(page.texts("#failures .name"), ["ALIGN"])
    expect_in("33% of 6 runs", page.text("#failures .ranked"))
    page.find("#unused_memory .ranked").click()
    expect((page.shown("select.active"), len(page.shown_ids())), (["family"], groups[0]["runs"]))
    page.go("view=time")
    expect(sorted(page.texts(".legend .name")), sorted(families))
    page.go("view=boxes&boxSort=-runs")
    expect(sorted(page.texts("#boxes .name")), sorted(families))
    page.find("#boxes .name").click()
    expect(page.texts(".legend .name"), ["ALIGN"])
    page.go("job=7")
    page.press_button("All runs of this family →")
    expect(page.texts(".legend .name"), ["sort"])


def test_a_workflow_includes_its_runs(page: Browser):
    flows = ["two/run1", "two/run1", "two/run2", "twofold", "one", ""]
    lines = [f"{SUCCEEDS} job_id={n} workflow={flow}" for n, flow in enumerate(flows, 1)]
    database = loaded(page.folder / "runs", lines)
    page.open(database.page(), "view=table")
    for workflow, count in ("two", 3), ("two/run1", 2), ("twofold", 1):
        ids = {row["job_id"] for row in database.rows("--workflow", workflow)}
        page.choose("workflow", workflow)
        expect((set(page.shown_ids()), len(ids)), (ids, count))
    page.open(database.page("--workflow", "two/run1"))
    expect(page.shown("select[name=workflow]"), [])
