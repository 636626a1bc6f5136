"""The HTML report, as a reader uses it. Any console message or network request fails a test."""

import functools
import math
import sys
import tempfile
import traceback
from operator import itemgetter
from pathlib import Path
from urllib.parse import urlencode

import gpus_test
import parts_test
import reading_test
import site_test
from browser import BUILD, NARROW, Browser, Database, expect, expect_in, number
from demo import demo_lines
from selenium.webdriver.common.keys import Keys

VIEWS = ["Overview", "Table", "Box plots", "Time series"]
FAILURES = ("failed", "oom", "timeout")
NAMES = "#jobs tbody .name"
AWKWARD_NAMES = {
    b"</script><img src=x onerror=console.error(1)>": None,
    b"<!--<script>": None,
    b"a \"b\" 'c' \\ &amp; ${x}": None,
    b"=1+1": None,
    b"__proto__": None,
    "größe-分析".encode(): None,
    b"two\nlines": r"two\x0alines",
    b"\x1b[31mred": r"\x1b[31mred",
    b"bad\xff": r"bad\xff",
    b"bad\xfe": r"bad\xfe",
    "a\u202eb".encode(): r"a\xe2\x80\xaeb",
}
# Each asks for 4 CPUs and 8 GiB for an hour.
ASKS = "scheduler=slurm started=2026-01-01T10:00Z wall_ms=1h cpus=4 memory_limit_bytes=8G"
USES = "cpu_time_ms=1h max_rss_bytes=2G"
REAL_RUN = ["hold", "40M", "burn", "500ms"]
MIXED_JOBS = [
    f"job_id=1 name=own {ASKS} {USES} state=succeeded memory_source=cgroup-v2",
    f"job_id=1 step=a name=own {ASKS} {USES} state=failed memory_source=proc",
    f"job_id=2 name=own {ASKS} {USES} state=succeeded memory_source=sacct from=import",
    f"job_id=3 name=crowd {ASKS} {USES} state=succeeded scope=shared",
    f"job_id=4 name=blank {ASKS}",
]

folder = Path()


@functools.cache
def demo():
    database = Database(folder / "demo.db", demo_lines())
    return database, database.page(), database.rows()


@functools.cache
def mixed_page():
    return Database(folder / "mixed.db", MIXED_JOBS).page()


def matching(page):
    return number(page.text("#matching").split()[0])


def inked_pixels(page, selector):
    """Those with a colour: axes and their labels are grey."""
    return page.script(
        """const canvas = document.querySelector(arguments[0]);
        const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const isColoured = (red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 80;
        return data.filter(isColoured).length""",
        selector,
    )


def test_opens_on_the_failures_and_waste_of_report_by(page):
    database, path, rows = demo()
    groups = database.rows("--by", "name")
    page.open(path)
    failures = sum(row["state"] in FAILURES for row in rows)
    expect(number(page.text("#failures .figure strong")), failures)
    for card, column in (
        ("#unused_cpu", "unused_core_hours"),
        ("#unused_memory", "unused_gib_hours"),
    ):
        total = sum(group[column] for group in groups)
        assert abs(number(page.text(f"{card} .figure strong")) - total) < 0.6
        worst = sorted(groups, key=itemgetter(column), reverse=True)[:6]
        expect(page.texts(f"{card} .name"), [group["name"] for group in worst])
    page.find("#unused_memory .ranked").click()
    expect(set(page.texts(NAMES)), {worst[0]["name"]})
    page.driver.back()
    page.wait_for(lambda: page.texts("#failures h2"))


def test_the_table_sorts_and_turns_pages(page):
    _, path, rows = demo()
    ids = [row["job_id"] for row in sorted(rows, key=lambda row: -row["cpu_time_ms"])]
    page.open(path, "view=table")
    page.press_button("CPU time")
    expect(page.shown_ids(), ids[:50])
    page.press_button("Next")
    expect(page.shown_ids(), ids[50:100])
    page.press_button("CPU time")
    expect(page.shown_ids(), ids[::-1][:50])
    page.press_button("Job")
    expect(page.texts(NAMES)[0], min(row["name"] for row in rows))


def test_filters_combine_and_hold_in_every_view(page):
    _, path, rows = demo()
    page.open(path, "view=table")
    page.choose("state", "oom")
    page.find("#search").send_keys("ALIGN")
    ids = {row["job_id"] for row in rows if row["state"] == "oom" and "align" in row["name"]}
    assert ids
    page.wait_for(lambda: set(page.shown_ids()) == ids)
    page.press_button("Box plots")
    expect(page.texts("#boxes td[data-column=runs]"), [str(len(ids))])
    page.press_button("Time series")
    expect(page.texts(".legend .name"), ["align-reads"])
    page.choose("name", "plot")
    expect_in("No job matches", page.text("#view"))
    page.press_button("Clear filters")
    page.choose("finding", "timeout")
    expect(matching(page), sum(row["state"] == "timeout" for row in rows))


def test_box_plots_match_report_by_and_their_axis(page):
    database, path, _ = demo()
    groups = sorted(database.rows("--by", "name"), key=lambda group: -group["wall_ms_p50"])
    page.open(path, "view=boxes")
    page.press_button("Wall time")
    expect(page.texts("#boxes .name"), [group["name"] for group in groups])
    for scale, place in ("Linear", math.fabs), ("Log", math.log2):
        page.press_button(scale)
        marks = "return [...document.querySelectorAll(arguments[0])].map((e) => e.style.left)"
        lefts = [float(left[:-1]) for left in page.script(marks, "#boxes .tick, #boxes .median")]
        units = {"s": 1e3, "min": 6e4, "h": 3.6e6}
        ticks = [text.split() for text in page.texts("#boxes .tick")]
        low, high = (place(float(size) * units[unit]) for size, unit in (ticks[1], ticks[-1]))
        slope = (lefts[len(ticks) - 1] - lefts[1]) / (high - low)
        for group, left in zip(groups, lefts[len(ticks) :]):
            assert abs(lefts[1] + slope * (place(group["wall_ms_p50"]) - low) - left) < 0.1
    page.actions().move_to_element(page.find("#boxes td")).perform()
    expect_in("Middle half", page.find("#tooltip").text)
    page.find("#boxes td").click()
    expect(page.texts(".legend .name"), [groups[0]["name"]])


def test_the_time_series_opens_a_dot_and_narrows_by_dragging(page):
    _, path, rows = demo()
    page.open(path, "view=time")
    assert inked_pixels(page, "#timeline canvas") > 5000
    page.find("#timeline").send_keys(Keys.END)
    latest = max(rows, key=lambda row: row["started"])["job_id"]
    expect_in(latest, page.find("#tooltip").text)
    page.actions().move_to_element(page.find(".ring")).click().perform()
    expect_in(latest, page.text("#job header"))
    page.press_button("Close")
    drag = page.actions().click_and_hold(page.find(".u-over")).move_by_offset(100, 0)
    drag.move_by_offset(100, 0).release().perform()
    page.wait_for(lambda: page.text("#matching"))
    assert 0.14 < matching(page) / len(rows) < 0.23
    expect(page.find("#job").is_displayed(), False)


def test_a_workflow_runs_across_its_cycle_points(page):
    cycles = [10, 9, 100, 2]
    lines = [f"name=a cycle={n} max_rss_bytes={n}M started=2026-01-01" for n in cycles]
    page.open(Database(folder / "cycles.db", lines).page(), "view=time")
    expect(page.text("#view h2"), "Peak memory by cycle point")
    for cycle in sorted(cycles):
        page.find("#timeline").send_keys(Keys.ARROW_RIGHT)
        expect(page.texts("#tooltip dd")[1], str(cycle))
    page.press_button("Start")
    expect(page.text("#view h2"), "Peak memory by start time")


def test_a_job_shows_its_series_limit_and_findings(page):
    line = f"name=big {ASKS} cpu_time_ms=2h max_rss_bytes=8G state=oom oom_kills=1 oom_limit=job"
    page.open(Database(folder / "one.db", [f"{line} series=3 memory_source=proc"]).page())
    page.find("#failures .ranked").click()
    expect(page.texts("#job .finding h3"), ["out of memory"])
    expect_in("8.0 GiB", page.text("#job .finding p"))
    expect_in("8.0 GiB limit", page.text("#job figcaption"))
    assert inked_pixels(page, "#job canvas") > 1000
    page.find("#job .plot").send_keys(Keys.END, Keys.ARROW_LEFT)
    expect(page.texts("#tooltip strong, #tooltip dd"), ["After 40m00s", "8.0 GiB"])
    page.find("#job figure + figure .plot").send_keys(Keys.END)
    expect(page.texts("#tooltip dd"), ["2"])


def inked_thirds(page, figure):
    """Whether a chart has a coloured pixel in the middle of each third of its time axis."""
    return page.script(
        """const plot = document.querySelectorAll("#job .plot")[arguments[0]];
        const [canvas, over] = ["canvas", ".u-over"].map((part) => plot.querySelector(part));
        const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return [1 / 6, 3 / 6, 5 / 6].map((share) => {
          const column = 4 * Math.round(over.offsetLeft + over.offsetWidth * share);
          const isInColumn = (at) => at % (4 * canvas.width) === column;
          return data.some((red, at) => isInColumn(at) && Math.abs(red - data[at + 2]) > 80);
        })""",
        figure,
    )


def test_time_without_samples_is_a_gap(page):
    job = "max_rss_bytes=1G cpu_time_ms=30m wall_ms=30m series=3 memory_source=proc"
    path = Database(folder / "gap.db", [f"{job} unsampled_ms=10m", job]).page()
    for job_id, has_gap in (1, True), (2, False):
        page.open(path, f"job={job_id}")
        expect("no samples" in page.text("#job figcaption"), has_gap)
        for figure in (0, 1):
            expect(inked_thirds(page, figure), [True, not has_gap, True])


def test_a_job_says_when_its_peak_is_an_estimate(page):
    lines = [f"max_rss_bytes=8G max_rss_sampled_bytes={size}" for size in ("1G", "8G")]
    path = Database(folder / "spike.db", lines).page()
    page.open(path, "job=1")
    expect_in("Polls saw 1.0 GiB", page.text("#job"))
    page.open(path, "job=2")
    assert page.text("#job .gauges") and "estimate" not in page.text("#job")


def test_a_real_run_is_drawn(page):
    database = Database(folder / "real.db")
    workload = BUILD / "tests/programs/workload"
    job = folder / "real"
    database.jobmon("run", "--quiet", "--dir", job, "--interval", "50ms", "--", workload, *REAL_RUN)
    database.load(job)
    page.open(database.page(), f"job={database.rows()[0]['job_id']}")
    expect(page.texts("#job figure h3")[:2], ["Memory", "CPUs in use"])
    assert inked_pixels(page, "#job canvas") > 200


def test_the_keyboard_alone_reaches_a_job_and_returns(page):
    page.open(demo()[1])
    page.type("2", "/", "plot")
    page.wait_for(lambda: set(page.texts(NAMES)) == {"plot"})
    for _ in range(30):
        if page.driver.switch_to.active_element.tag_name != "tr":
            page.type(Keys.TAB)
    page.type(Keys.ARROW_DOWN, Keys.ENTER)
    second = page.shown_ids()[1]
    expect_in(second, page.find("#job header").text)
    page.type(Keys.ESCAPE)
    page.wait_for(lambda: "job=" not in page.driver.current_url)
    expect_in(second, page.driver.switch_to.active_element.text)


def test_other_figures_never_count_silently(page):
    page.open(mixed_page())
    expect(page.texts(".figure strong"), ["0", "6", "12"])
    expect(page.texts("#unused_memory .ranked .tag"), ["partly sacct"])
    expect_in("6 of these GiB-hours rest on sacct", page.text("#unused_memory .caption"))
    expect_in("1 shared", page.text("#unused_cpu .caption"))
    expect_in("Totals leave out 1 step", page.text("#view"))
    page.press_button("Box plots")
    expect(sorted(page.texts("#boxes .tag")), ["sacct", "shared", "step"])
    expect(page.texts("#boxes td[data-column=runs]"), ["1"] * 4)
    expect_in("Not drawn: 1 job", page.text(".caption"))


def test_without_requests_it_opens_on_the_largest_use(page):
    lines = [f"name=a {USES}", f"name=a {USES}", f"name=b {USES}", f"name=c {USES} scope=shared"]
    page.open(Database(folder / "plain.db", lines).page())
    expect(page.texts(".figure strong"), ["0", "3h00m", "2.0 GiB"])
    expect(page.texts("#unused_cpu .amount"), ["2h00m", "1h00m"])


def test_unknown_is_a_dash_and_sorts_last(page):
    page.open(mixed_page(), "view=table")
    for _ in range(2):
        page.press_button("Memory")
        expect(page.texts(NAMES)[-1], "blank")
    expect(page.texts("#jobs tbody tr:last-child .number")[1:], ["–"] * 4 + ["1h00m", "–", "–"])


def test_awkward_names_stay_text(page):
    lines = []
    for name in AWKWARD_NAMES:
        text = "".join(f"\\x{byte:02x}" for byte in name)
        fields = " ".join(
            f"{key}={text}"
            for key in ["name", "job_id", "user", "account", "host", "cycle", "tag:k"]
        )
        lines.append(f"{fields} {ASKS} {USES} state=failed memory_source=proc series=2")
    shown = sorted(text or name.decode() for name, text in AWKWARD_NAMES.items())
    page.open(Database(folder / "names.db", lines).page("--tag", "k", "--tag", "k=</script>"))
    expect_in("tag:k=</script>", page.text("#subject"))
    for view in VIEWS:
        page.press_button(view)
        names = sorted(page.texts("#view .name"))
        assert names == shown if view in ("Table", "Box plots") else set(names) <= set(shown)
    page.press_button("Accounts")
    expect(sorted(page.texts("#view .name")), sorted(shown * 2))
    for job_id in list(shown):
        page.go(urlencode({"job": job_id}))
        shown.remove(page.text("#job-title"))
        expect_in(f"k={page.text('#job-title')}", page.texts("#job dd"))
    expect(page.texts("img"), [])
    expect(len(page.texts("script")), 3)


def test_the_policy_refuses_anything_added_to_the_page(page):
    added = folder / "added.html"
    markup = b"<script>document.title = 'ran'</script><img src=added.png>"
    added.write_bytes(mixed_page().read_bytes().replace(b"<main>", b"<main>" + markup))
    page.open(added)
    expect(page.driver.title, "jobmon report")
    problems = page.take_problems()
    expect(sum("Content Security Policy" in problem for problem in problems), 2)
    assert f"request for {folder.as_uri()}/added.png" in problems, "requests go unnoticed"


def test_a_copy_with_crlf_line_ends_works(page):
    copy = folder / "crlf.html"
    copy.write_bytes(mixed_page().read_bytes().replace(b"\n", b"\r\n"))
    page.open(copy, "view=table")
    expect(len(page.texts(NAMES)), len(MIXED_JOBS))


def test_empty_and_extreme_reports_open(page):
    most = 2**62
    lines = [
        "name=nothing",
        "name=zero started=0 wall_ms=0 cpu_time_ms=0 max_rss_bytes=0 memory_source=proc series=1",
        f"started=2026-01-01 cpu_time_ms={most} max_rss_bytes={most} memory_limit_bytes=1",
    ]
    database = Database(folder / "odd.db", lines)
    for options in ("--name", "absent"), ("--name", "nothing"), ("--name", "zero"), ():
        page.open(database.page(*options), "view=constructor&sort=x&page=-4&job=3&measure=x")
        for fragment in "", "view=table&job=1", "view=boxes&scale=log", "view=time&scale=log":
            page.go(fragment)
            text = page.text("main, #job")
            assert not any(word in text for word in ("NaN", "undefined", "Infinity", "null")), text


def test_a_narrow_window_needs_no_sideways_scrolling(page):
    lines = [*demo_lines()[:60], f"job_id=1 name={'long' * 200} {ASKS} {USES} state=failed"]
    page.open(Database(folder / "narrow.db", lines).page(), "view=time")
    page.resize(NARROW)
    page.wait_for(lambda: page.script("return document.querySelector('canvas').width") < NARROW[0])
    for view in ["Accounts", *VIEWS[::-1]]:
        page.press_button(view)
        expect((view, page.overflow()), (view, 0))
    page.find("#failures .ranked").click()
    expect(page.overflow(), 0)


def test_fifty_thousand_jobs_stay_small_and_say_what_is_left_out(page):
    database = Database(folder / "large.db", made_up=(50_000, 1, 2))
    path = database.page()
    assert path.stat().st_size < 6_000_000
    page.open(path)
    expect_in("50,000 jobs", page.text("#subject"))
    expect_in("are included for 1,000 jobs", page.text("#colophon"))
    page.find("#failures .ranked").click()
    assert page.texts("#job figure")
    page.press_button("Close")
    for view in [*VIEWS, "Users"]:
        page.press_button(view)
        assert len(page.texts("#view *")) < 3000
    page.press_button("Table")
    page.press_button("Started")
    page.find("#jobs td").click()
    expect_in("and not this one's", page.text("#job"))
    page.open(database.page("--limit", "70"))
    expect_in("the latest 70 of 50,000 jobs", page.find("#left-out").text)


def main():
    global folder
    words = sys.argv[1:] or [""]
    tests = {
        name.removeprefix("test_"): test
        for name, test in {
            **globals(),
            **vars(parts_test),
            **vars(gpus_test),
            **vars(reading_test),
            **vars(site_test),
        }.items()
        if name.startswith("test_") and any(word in name for word in words)
    }
    print(f"1..{len(tests)}", flush=True)
    failures = 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        page = Browser(folder)
        try:
            for count, (name, test) in enumerate(tests.items(), 1):
                problems = []
                try:
                    test(page)
                except Exception:
                    problems = traceback.format_exc().splitlines()
                problems += page.take_problems()
                failures += bool(problems)
                result = f"{'not ok' if problems else 'ok'} {count} - {name.replace('_', ' ')}"
                print(result, *problems, sep="\n# ", flush=True)
        finally:
            page.driver.quit()
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
