"""Makes the picture and the figures of docs/html-report.md.

Usage: /usr/bin/python3 tests/browser/for_docs.py picture FILE | figures JOBS
"""

import resource
import sys
import tempfile
from pathlib import Path

from browser import Browser, Database
from demo import demo_lines


def picture(page, folder, output):
    database = Database(folder / "demo.db", demo_lines())
    page.driver.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
    page.open(database.page(), size=(1100, 737))
    page.script("document.getElementById('subject').append(' · made-up data')")
    page.driver.save_screenshot(output)


def figures(page, folder, jobs):
    def page_cpu_s():
        painted = "requestAnimationFrame(() => setTimeout(arguments[0]))"
        page.driver.execute_async_script(painted)
        metrics = page.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    def children_cpu_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    database = Database(folder / "large.db", made_up=(jobs, 1, 100))
    before = children_cpu_s()
    path = database.page()
    print(f"writing: {children_cpu_s() - before:.2f} s, {path.stat().st_size / 1e6:.1f} MB")
    page.open(path)
    page.driver.execute_cdp_cmd("Performance.enable", {})
    steps = {
        "opening": page.driver.refresh,
        "table": lambda: page.press_button("Table"),
        "sorting": lambda: page.press_button("Memory"),
        "box plots": lambda: page.press_button("Box plots"),
        "time series": lambda: page.press_button("Time series"),
        "searching": lambda: page.go("view=table&search=node07"),
    }
    for name, step in steps.items():
        before = page_cpu_s()
        step()
        print(f"{name}: {page_cpu_s() - before:.2f} s")


if __name__ == "__main__":
    task = {"picture": picture, "figures": figures}[sys.argv[1]]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        browser = Browser(scratch)
        try:
            task(browser, Path(scratch), sys.argv[2])
        finally:
            browser.driver.quit()
