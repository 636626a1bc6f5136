"""Programs, phases, steps and nodes in the page's view of a job. page_test.py runs these."""

import functools
from pathlib import Path

from browser import NARROW, Browser, expect, expect_in
from pipeline import GIB, load, part, program, timed
from selenium.webdriver.common.keys import Keys

TWO_NODES = "nodes=2 nodes_seen=1 cpus=4"


@functools.cache
def pipeline_page(folder: Path) -> Path:
    """The job holds 3.8 GiB in its first span, 10 GiB in its seventh and 6.8 GiB in its last."""
    parts = [
        program("sort", range(5), 3, 1.5),
        program("xz", range(5, 10), 8, 1)
        + ["probable_oom_kills 1", f"rss_at_peak_bytes {8 * GIB}"],
        program("bash", range(10), 0.002, 0),
        program("sleep", range(10), 0.001, 0),
        timed("phase", "read", 0, 50),
        timed("phase", "pack", 50, 100),
        timed("step", "batch", 0, 100),
        timed("step", "0", 10, 40),
        timed("step", "index", 30, 80),
    ]
    return load(folder / "pipeline", {"max_rss_bytes=10G cpu_time_ms=200s": parts}).page()


def tooltip_at(page: Browser, figure: int, span: int) -> dict[str, str]:
    """Steps there with the keyboard."""
    plot = page.find(f"#job figure:nth-child({figure}) .plot")
    plot.send_keys(Keys.HOME, *[Keys.ARROW_RIGHT] * span)
    return tooltip(page)


def tooltip(page: Browser) -> dict[str, str]:
    return dict(zip(page.texts("#tooltip dt"), page.texts("#tooltip dd")))


def rows(page: Browser, kind: str) -> list[list[str]]:
    return page.script(
        """return [...document.querySelectorAll(`.parts[data-kind=${arguments[0]}] tr`)]
        .map((row) => [...row.children].map((cell) => cell.textContent))""",
        kind,
    )


def programs_drawn(page: Browser, seconds: float, gibs: list[float]) -> list[str]:
    """At each height of the memory chart, the entry of the legend that has the same colours."""
    return page.script(
        """const [seconds, gibs] = arguments;
        const figure = document.querySelector("#job figure");
        const over = figure.querySelector(".u-over");
        const coloursOf = (canvas, x, y) => {
          const copy = new OffscreenCanvas(8, 8).getContext("2d");
          copy.drawImage(canvas, -Math.round(x), -Math.round(y));
          const {data} = copy.getImageData(0, 0, 8, 8);
          return String([...new Uint32Array(data.buffer)].sort());
        };
        const samples = [...figure.querySelectorAll(".sample:has(.area-swatch)")];
        return gibs.map((gib) => {
          const x = over.offsetLeft + over.offsetWidth * seconds / 100 - 4;
          const y = over.offsetTop + over.offsetHeight * (1 - gib / 10.6) - 4;
          const drawn = coloursOf(figure.querySelector(".plot canvas"), x, y);
          const isSame = (sample) => coloursOf(sample.firstChild, 0, 0) === drawn;
          return samples.find(isSame)?.textContent ?? "";
        })""",
        seconds,
        gibs,
    )


def test_programs_are_stacked_under_the_jobs_own_curve(page: Browser) -> None:
    for scheme in "light", "dark":
        page.open(pipeline_page(page.folder), "job=7", scheme=scheme)
        expect(page.texts("#job figure:first-child .name"), ["xz", "sort", "(other)", "job"])
        expect(programs_drawn(page, 35, [2, 6, 10]), ["sort", "(other)", ""])
        expect(programs_drawn(page, 65, [2, 7, 9]), ["xz", "xz", "(other)"])
        expect(programs_drawn(page, 95, [6, 7.5]), ["xz", ""])
    first = {"Phase": "read", "job": "3.8 GiB", "sort": "3.0 GiB", "(other)": "819 MiB"}
    expect(tooltip_at(page, 1, 0), first)
    expect(tooltip_at(page, 1, 9), {"Phase": "pack", "job": "6.8 GiB", "xz": "6.8 GiB"})
    busy = {"Phase": "read", "Step": "0, index", "job": "2", "sort": "1.5", "(other)": "0.5"}
    expect(tooltip_at(page, 2, 3), busy)


def test_the_pointer_tells_of_the_span_that_it_is_over(page: Browser) -> None:
    page.open(pipeline_page(page.folder), "job=7")
    for pixels, phase in (-6, "read"), (6, "pack"):
        page.actions().move_to_element_with_offset(page.find("#job .u-over"), pixels, 0).perform()
        expect(tooltip(page)["Phase"], phase)


def test_phases_and_steps_line_up_with_the_chart_wide_and_narrow(page: Browser) -> None:
    places = """const axis = document.querySelector("#job .u-over").getBoundingClientRect();
        const seconds = (x) => Math.round(100 * (x - axis.left) / axis.width);
        return [...document.querySelectorAll(".mark")].map((mark) => {
          const {left, right} = mark.getBoundingClientRect();
          return [mark.textContent, seconds(left), seconds(right)];
        })"""
    marks = [["read", 0, 50], ["pack", 50, 100], ["0", 10, 40], ["index", 30, 80]]
    for size in (1280, 800), NARROW:
        page.open(pipeline_page(page.folder), "job=7", size=size)
        expect(page.script(places), marks)
        expect(len(page.texts(".lane")), 3)
        expect(page.overflow(), 0)


def test_the_tables_of_parts_are_those_of_show(page: Browser) -> None:
    page.open(pipeline_page(page.folder), "job=7")
    expect(
        rows(page, "program")[1:],
        [
            ["xz", "1", "8.0 GiB", "8.0 GiB", "50s", "25%", "probably 1"],
            ["sort", "1", "3.0 GiB", "–", "1m15s", "38%", ""],
            ["(2 more)", "–", "–", "–", "0s", "0%", ""],
            ["(other)", "–", "2.0 GiB", "2.0 GiB", "1m15s", "38%", ""],
        ],
    )
    expect(rows(page, "phase")[:2], [["name", "from", "wall"], ["read", "0s", "50s"]])
    expect_in("(2 more): bash, sleep.", page.text(".parts .caption"))
    expect([row[0] for row in rows(page, "step")[1:]], ["batch", "0", "index"])
    expect(rows(page, "node"), [])


def test_each_node_has_a_line_and_memory_is_stacked_for_the_fullest(page: Browser) -> None:
    nodes = {
        f"host=n1 max_rss_bytes=2G cpu_time_ms=100s {TWO_NODES}": [
            program("model", range(10), 0.5, 0.5),
            program("writer", range(10), 0.5, 0.5),
        ],
        f"host=n2 max_rss_bytes=8G cpu_time_ms=300s {TWO_NODES}": [
            program("model", range(10), 3, 3)
        ],
    }
    page.open(load(page.folder / "nodes", nodes).page(), "job=7")
    expect(tooltip_at(page, 1, 6), {"job": "8.0 GiB", "model": "3.0 GiB", "(other)": "5.0 GiB"})
    expect(tooltip_at(page, 2, 6), {"job": "4", "model": "3.5", "writer": "0.5"})
    expect(tooltip_at(page, 3, 6), {"n1": "2.0 GiB", "n2": "8.0 GiB"})
    expect(tooltip_at(page, 4, 6), {"n1": "1", "n2": "3"})
    expect(rows(page, "program")[1], ["model", "2 nodes", "2", "3.0 GiB", "–", "5m50s", "88%"])


def test_of_many_nodes_the_tooltip_has_the_highest_and_the_lowest(page: Browser) -> None:
    nodes = [f"host=n{n} max_rss_bytes={n}G nodes=12 nodes_seen=1" for n in range(1, 13)]
    page.open(load(page.folder / "many", {node: [] for node in nodes}).page(), "job=7")
    expect(list(tooltip_at(page, 2, 6)), [f"n{n}" for n in (12, 11, 10, 9, 4, 3, 2, 1)])


def test_names_of_parts_stay_text(page: Browser) -> None:
    names = [b"</script><img src=x>", b"__proto__", b"bad\xff\x1b", b"long" * 60]
    parts = [program(name, range(10), 1, 0.5) for name in names]
    parts += [timed("phase", name, 10 * at, 10 * at + 10) for at, name in enumerate(names)]
    parts += [part("step", "blank"), part("step", "empty")]
    path = load(page.folder / "names", {"max_rss_bytes=10G cpu_time_ms=200s": parts}).page()
    page.open(path, "job=7", size=NARROW)
    shown = [name.decode(errors="backslashreplace").replace("\x1b", r"\x1b") for name in names]
    expect(page.texts(".mark"), shown)
    assert set(shown) <= set(tooltip_at(page, 1, 0))
    assert set(shown) <= {row[0] for row in rows(page, "program")}
    expect((page.texts("img"), page.overflow()), ([], 0))
