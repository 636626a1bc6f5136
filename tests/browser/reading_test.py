"""That the page does not mislead: its figures, links and history. page_test.py runs these."""

import functools
import json
import shlex
from pathlib import Path

from browser import NARROW, Browser, expect, expect_in, fill_store, loaded, number
from selenium.webdriver.common.keys import Keys

OWN = "scheduler=slurm scope=job memory_source=cgroup-v2 cpu_source=cgroup-v2"
HOUR = f"{OWN} wall_ms=1h cpus=1 cpu_time_ms=1h"
SUCCEEDS = f"{HOUR} exit_status=0"
KILLED = f"{HOUR} exit_status=137 oom_kills=1 oom_limit=job"
SACCT_HEADER = "JobID|JobName|State|Start|Elapsed|AllocCPUS|TotalCPU|ReqMem|MaxRSS"


def day(number: int) -> str:
    return f"started=2026-01-{number:02}T10:00Z"


def sacct_job(job_id: int, name: str, start: str) -> list[str]:
    """For an hour, it uses 2 GiB of 8."""
    rest = f"COMPLETED|{start}|01:00:00|1|01:00:00"
    return [f"{job_id}|{name}|{rest}|8G|", f"{job_id}.batch|batch|{rest}||2G"]


@functools.cache
def history_page(folder: Path) -> Path:
    """Of 112 runs of `model`, two are killed for memory. `call` has one run far above the rest."""
    model = [
        f"name=model {day(1 + run % 28)} memory_limit_bytes=8G max_rss_bytes={3000 + run}M "
        + (KILLED if run in (50, 60) else SUCCEEDS)
        for run in range(112)
    ]
    call = [
        f"name=call {day(1)} memory_limit_bytes=64G max_rss_bytes={size} {SUCCEEDS}"
        for size in ("4G", "4710M", "13G")
    ]
    return loaded(folder / "history", model + call).page()


def test_a_name_with_rows_from_two_sources_is_ranked_by_its_total(page: Browser):
    lines = [
        f"job_id=1 name=both {day(1)} {SUCCEEDS} memory_limit_bytes=8G max_rss_bytes=2G",
        f"job_id=2 name=single {day(1)} {SUCCEEDS} memory_limit_bytes=11G max_rss_bytes=2G",
    ]
    export = [SACCT_HEADER, *sacct_job(3, "both", "2026-01-02T10:00:00")]
    database = loaded(page.folder / "sources", lines, export)
    groups = database.rows("--by", "name", "--sort", "-unused_gib_hours")
    expect((groups[0]["name"], groups[0]["memory_basis"]), ("both", "mixed"))
    page.open(database.page())
    expect(page.texts("#unused_memory .name"), [group["name"] for group in groups])
    amounts = [number(text) for text in page.texts("#unused_memory .amount")]
    expect(amounts, [group["unused_gib_hours"] for group in groups])
    expect(page.texts("#unused_memory .tag"), ["partly sacct"])


def test_a_link_opens_its_job_in_a_later_report_or_says_that_it_is_gone(page: Browser):
    folder = page.folder / "links"
    database = loaded(folder, [f"job_id=5 name=linked {day(2)} {SUCCEEDS}"])
    page.open(database.page(), "view=table")
    page.find("#jobs td").click()
    link = page.fragment()
    # The id comes round again, and the scheduler moves the linked run's start.
    later = [f"job_id={n} name=other {day(20)} {SUCCEEDS} source_id=new{n}" for n in (5, 6)]
    fill_store(
        f"{folder}/spool/", [*later, f"job_id=5 step=a name=step {day(2)} {SUCCEEDS} source_id=a"]
    )
    database.load(folder / "spool")
    export = [SACCT_HEADER, "5|linked|COMPLETED|2026-01-02T09:50:00|01:10:00|1|01:00:00|8G|"]
    (folder / "sacct.txt").write_text("\n".join([*export, ""]))
    database.load("--from", "sacct", folder / "sacct.txt")
    page.open(database.page(), link)
    expect(page.text("#job-title"), "linked")
    expect_in("09:50", page.text("#job header"))
    page.open(database.page("--since", "2026-01-10"), link)
    expect(page.find("#job-title").text, "Job 5 is not in this report")
    page.go("job=5")
    expect(page.text("#job-title"), "other")


def test_back_returns_to_the_view_before(page: Browser):
    def view():
        return page.fragment(), page.texts("#job-title, #matching"), page.shown_ids()

    def close():
        page.press_button("Close")
        page.wait_for(lambda: "job=" not in page.fragment())

    def search():
        for text in "ca", "call":
            page.find("#search").send_keys(text[-2:])
            page.wait_for(lambda text=text: page.fragment().endswith(f"search={text}"))

    page.open(history_page(page.folder), "view=table")
    steps = [
        lambda: page.find("#jobs td").click(),
        close,
        lambda: page.press_button("Memory"),
        lambda: page.choose("state", "succeeded"),
        search,
    ]
    before = []
    for step in steps:
        before.append(view())
        step()
    for seen in reversed(before):
        page.driver.back()
        page.wait_for(lambda seen=seen: view() == seen)
    page.driver.forward()
    page.wait_for(lambda: page.texts("#job-title"))


def test_box_plots_mark_runs_that_were_killed_below_their_limit(page: Browser):
    page.open(history_page(page.folder), "view=boxes&boxSort=name")
    call, model = "#boxes tbody tr:first-child", "#boxes tbody tr:last-child"
    expect([len(page.texts(f"{row} .spare")) for row in (call, model)], [1, 0])
    expect(page.texts("#boxes .kills"), ["2 killed"])
    expect_in("killed for memory", page.text(".legend"))
    page.find(f"{model} .killed").click()
    expect(page.text("#job .state"), "oom")
    page.go("view=boxes&name=model")
    assert "never reached" not in page.text("#view")


def test_the_overview_gives_the_median_peak_and_the_largest(page: Browser):
    page.open(history_page(page.folder))
    _, call = page.texts("#unused_memory .ranked > .muted")
    expect(call, "median 4.6 GiB, largest 13 GiB, limit 64 GiB")
    expect(page.texts("#unused_memory .kills"), ["2 killed"])


def test_a_share_of_failures_is_of_all_runs(page: Browser):
    path = history_page(page.folder)
    page.open(path)
    page.press_button("All failures →")
    page.press_button("Overview")
    for fragment in None, "finding=oom", "search=model+oom":
        if fragment:
            page.go(fragment)
        expect(page.text("#matching"), "2 of 115 jobs")
        expect_in("2% of 112 runs", page.text("#failures .ranked"))


def test_a_report_of_failures_alone_claims_no_share(page: Browser):
    database = loaded(page.folder / "only", [f"{day(1)} {KILLED}", f"{day(1)} {SUCCEEDS}"])
    for option in "--state", "--finding":
        page.open(database.page(option, "oom"))
        expect(page.texts("#failures .ranked > .muted"), ["latest 2026-01-01"])


def test_the_search_finds_states_and_findings(page: Browser):
    page.open(history_page(page.folder), "view=table")
    page.find("#search").send_keys("oom")
    page.wait_for(lambda: sorted(page.shown_ids()) == ["51", "61"])
    page.go("view=table&search=idle-memory")
    expect(set(page.texts("#jobs .name")), {"call"})


def test_all_runs_of_a_name_keeps_the_workflow(page: Browser):
    runs = [("one", KILLED), ("one", SUCCEEDS), ("two", SUCCEEDS)]
    lines = [f"name=a workflow={flow} {day(1)} max_rss_bytes=1G {end}" for flow, end in runs]
    page.open(loaded(page.folder / "flows", lines).page(), "view=table&workflow=one&state=oom")
    page.find("#jobs td").click()
    page.press_button("All runs of this name →")
    expect((page.text("#matching"), page.shown("select.active")), ("2 of 3 jobs", ["workflow"]))


def test_the_show_line_shows_that_run(page: Browser):
    runs = [
        f"job_id=7 attempt=1 {day(1)} {KILLED}",
        f"job_id=7 attempt=2 {day(2)} {SUCCEEDS}",
        f"job_id=7 attempt=2 step=it's {day(2)} {SUCCEEDS}",
        f"job_id=7 attempt=1 {day(20)} {SUCCEEDS}",
        f"job_id=1/a workflow=one workflow_task=1/a {day(3)} {SUCCEEDS} scheduler=cylc",
        f"job_id=1/a workflow=two workflow_task=1/a {day(3)} {SUCCEEDS} scheduler=cylc",
        f"job_id=-8 attempt=1 {day(4)} {KILLED}",
    ]
    lines = [f"{run} name=run{at} source_id={at}" for at, run in enumerate(runs)]
    database = loaded(page.folder / "show", lines)
    for options, count in ((), len(runs)), (("--name", "run0"), 1):
        page.open(database.page(*options), "view=table")
        expect(len(page.shown_ids()), count)
        for row in range(count):
            page.script("document.querySelectorAll('#jobs tbody tr')[arguments[0]].click()", row)
            _, command, *words = shlex.split(page.text("#job footer code"))
            shown = database.jobmon(command, "--database", database.path, "--format=json", *words)
            expect(json.loads(shown)["name"], page.text("#job-title"))


def test_a_job_has_the_remark_and_the_ratios_of_show(page: Browser):
    uses = f"{HOUR} cpus=3 max_rss_bytes=5G memory_limit_bytes=7G time_limit_ms=150m {day(1)}"
    database = loaded(page.folder / "remarks", [f"{uses} exit_status={n}" for n in ("0", "1", "")])
    page.open(database.page())
    remarks = set()
    for row in database.rows():
        page.go(f"job={row['job_id']}")
        text = database.jobmon("show", "--database", database.path, row["job_id"]).decode()
        shares = [f"{row[f'{what}_efficiency']:.0%}" for what in ("memory", "cpu", "time")]
        expect([share.split()[0] for share in page.texts("#job .gauge > :last-child")], shares)
        for remark in page.texts("#job p.finding"):
            expect_in(remark, " ".join(text.replace("`", "").split()))
            remarks.add(remark)
    assert len(remarks) >= 2


def trend_heights(page: Browser, shares: list[float]) -> list[int]:
    """In pixels from the bottom, the top of what is coloured at these shares of the width."""
    return page.script(
        """const [canvas, over] = ["canvas", ".u-over"].map((s) => document.querySelector(s));
        const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return arguments[0].map((share) => {
          const column = 4 * Math.round(over.offsetLeft + over.offsetWidth * share);
          const isInked = (red, at) =>
            at % (4 * canvas.width) === column && Math.abs(red - data[at + 2]) > 80;
          return canvas.height - Math.floor(data.findIndex(isInked) / (4 * canvas.width));
        })""",
        shares,
    )


def test_a_trend_rises_to_its_end_but_ignores_a_last_outlier(page: Browser):
    sizes = {"rises": [68, 84, 102, 122], "level": [100, 100, 100, 100, 200]}
    lines = [
        f"name={name} {day(1 + at)} max_rss_bytes={size}M {SUCCEEDS}"
        for name, runs in sizes.items()
        for at, size in enumerate(runs)
    ]
    page.open(loaded(page.folder / "trend", lines).page(), "view=time&name=rises")
    heights = trend_heights(page, [0.1, 0.25, 0.75, 0.9])
    assert heights[3] - heights[2] >= heights[1] - heights[0] > 10, heights
    page.go("view=time&name=level")
    expect(*trend_heights(page, [0.1, 0.9]))


def test_long_names_that_differ_in_the_middle_can_be_told_apart(page: Browser):
    head, tail = "variant_calling_of_the_cohort_", "_realigned_and_recalibrated"
    names = [f"cohort_sample_{n}_realigned_reads" for n in (1, 2)]
    names += [f"{head * 2}{a}{tail * 2}{b}{tail}" for a in ("case", "ctrl") for b in "12"]
    lines = [f"name={name} {day(1)} {KILLED} max_rss_bytes=1G" for name in names]
    page.open(loaded(page.folder / "long", lines).page(), size=NARROW)
    is_cut = """return [...document.querySelectorAll("#view .name")].some((e) =>
        e.scrollWidth > e.clientWidth || e.getBoundingClientRect().right > innerWidth)"""
    for view in "overview", "table", "boxes", "time":
        page.go(f"view={view}&page=0")
        labels = page.texts("#failures .name" if view == "overview" else "#view .name")
        expect((view, len(set(labels)), page.script(is_cut)), (view, len(names), False))
        assert max(map(len, labels)) < 60


def test_a_phone_can_choose_any_order(page: Browser):
    page.open(history_page(page.folder), "view=table")
    headers = len(page.shown("#jobs th"))
    expect(page.shown("select[name=sort]"), [])
    page.open(history_page(page.folder), "view=table", size=NARROW)
    at_first = page.shown_ids()
    page.press_button("Memory")
    expect(page.shown_ids()[0], "115")
    expect(len(page.texts("select[name=sort] option")), 2 * headers)
    page.choose("sort", "-started")
    expect(page.shown_ids(), at_first)
    page.press_button("Box plots")
    page.choose("sort", "-runs")
    expect(page.texts("#boxes .name"), ["model", "call"])


def test_a_drag_between_two_cycle_points_chooses_nothing(page: Browser):
    lines = [f"name=a cycle={n} max_rss_bytes=1G {day(n)} {SUCCEEDS}" for n in (1, 2, 3, 4)]
    page.open(loaded(page.folder / "drag", lines).page(), "view=time")

    def drag(start, length):
        held = page.actions().move_to_element_with_offset(page.find(".u-over"), start, 0)
        held.click_and_hold().move_by_offset(length / 2, 0).move_by_offset(length / 2, 0)
        held.release().perform()
        page.driver.execute_async_script("setTimeout(arguments[0])")

    drag(-40, 80)
    expect((page.fragment(), page.texts(".chip")), ("view=time", []))
    drag(200, -400)
    expect(page.texts(".chip"), ["from 2 to 3 ×"])


def test_a_damaged_time_in_the_address_is_dropped(page: Browser):
    page.open(history_page(page.folder), "since=17x&until=1e99")
    expect((page.texts(".chip"), page.text("#matching")), ([], ""))
    second, third = 1767312000000, 1767398400000
    page.go(f"since=soon&until={second}")
    expect(page.texts(".chip"), ["to 2026-01-02 00:00 ×"])
    page.go(f"since={third}&until={second}")
    expect(page.text("#matching"), "4 of 115 jobs")
    page.find(".chip").send_keys(Keys.ENTER)
    expect(page.text("#matching"), "")


def test_the_theme_follows_the_system_until_it_is_chosen_and_survives_a_reload(page: Browser):
    red = "return Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    page.open(history_page(page.folder), "view=time", scheme="dark")
    assert page.script(red) < 50
    page.press_button("Light theme")
    assert page.script(red) > 200
    page.driver.refresh()
    assert page.script(red) > 200
    page.press_button("Dark theme")
    page.open(history_page(page.folder), scheme="light")
    assert page.script(red) > 200
