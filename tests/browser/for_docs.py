"""Makes the pictures and the figures of docs/html-report.md.

Usage: /usr/bin/python3 tests/browser/for_docs.py picture|accounts|pipeline FILE, or figures JOBS
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from browser import BUILD, Browser, Database
from demo import demo_lines

COUNT_PY = """
import collections, sys
print(len(collections.Counter(open(sys.argv[1]))))
"""
PIPELINE_SH = """
jobmon start --job-id 1044 --name reads
jobmon mark gen
awk 'BEGIN { while (n++ < 8e6) printf "%.15f %d\\n", rand(), n }' >reads
jobmon mark sort
sort -S 1G reads >sorted
jobmon mark count
python3 count.py sorted
jobmon mark pack
head -c 10M sorted | xz -2 -T2 >sorted.xz
jobmon stop --exit-status $?
"""


def picture(page, folder, output, fragment="", height=737):
    database = Database(folder / "demo.db", demo_lines())
    page.driver.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
    page.open(database.page(), fragment, size=(1100, height))
    page.script("document.getElementById('subject').append(' · made-up data')")
    page.driver.save_screenshot(output)


def accounts(page, folder, output):
    picture(page, folder, output, "view=accounts", 656)


def pipeline(page, folder, output):
    """Runs real programs, and also prints what the README and docs/reports.md show of them."""
    database = Database(folder / "real.db")
    (folder / "count.py").write_text(COUNT_PY)
    (folder / "pipeline.sh").write_text(PIPELINE_SH)
    environment = {
        "PATH": f"{BUILD}:{os.defpath}",
        "LANG": "C.UTF-8",
        "JOBMON_SPOOL_DIR": str(folder / "spool"),
        "JOBMON_DATABASE": str(database.path),
    }
    script = "bash pipeline.sh; jobmon load; jobmon show 1044; "
    script += "jobmon report --parts program --by name"
    subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, check=True)
    page.driver.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
    page.open(database.page(), "job=1044", size=(720, 1100))
    page.script("document.activeElement.blur()")
    last = page.find(".parts[data-kind=phase]")
    bottom = page.script("return arguments[0].getBoundingClientRect().bottom", last)
    page.resize((720, round(bottom) + 12))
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
        "users": lambda: page.press_button("Users"),
        "searching": lambda: page.go("view=table&search=node07"),
    }
    for name, step in steps.items():
        before = page_cpu_s()
        step()
        print(f"{name}: {page_cpu_s() - before:.2f} s")


if __name__ == "__main__":
    tasks: list[Callable[..., None]] = [picture, accounts, pipeline, figures]
    task = {task.__name__: task for task in tasks}[sys.argv[1]]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        browser = Browser(scratch)
        try:
            task(browser, Path(scratch), sys.argv[2])
        finally:
            browser.driver.quit()
