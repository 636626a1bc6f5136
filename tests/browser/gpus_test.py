"""GPUs and energy in the page. page_test.py runs these."""

from pathlib import Path

from browser import Browser, Database, expect, expect_in
from parts_test import rows, tooltip_at
from pipeline import GIB, SPAN_MS, load, part


def gpu(name: str, percent: int, gib: int) -> list[str]:
    """It draws 100 W throughout the job's 100 s."""
    figures = part(
        "gpu",
        name,
        wall_ms=100_000,
        gpu_busy_ms=percent * 1000,
        max_gpu_memory_bytes=gib * GIB,
        gpu_memory_limit_bytes=80 * GIB,
        gpu_energy_j=10_000,
    )
    step = f"gpu_at {SPAN_MS} {gib * GIB // 1024} {percent * SPAN_MS // 100} {100 * SPAN_MS}"
    return [*figures, "gpu_at 0 0 0 0", *[step] * 10]


def gpu_page(folder: Path) -> Path:
    words = "gpus=2 gpu_model=H100 gpu_busy_ms=80s gpu_energy_j=20000 max_gpu_memory_bytes=40G"
    return load(folder / "gpus", {words: [gpu("GPU-a", 80, 40), gpu("GPU-b", 0, 1)]}).page()


def test_a_job_with_gpus_has_their_charts_table_and_waste(page: Browser):
    path = gpu_page(page.folder)
    page.open(path)
    expect_in("60% of the", page.text("#unused_gpu header"))
    page.open(path, "view=table")
    expect(page.text("#jobs td[data-column=gpu_share]"), "40%")
    page.open(path, "job=7")
    expect_in("40% of 2 GPUs", page.text("#job .gauges"))
    expect_in("used 1 of them", page.text("#job .finding"))
    titles = ["GPUs in use", "Utilisation by GPU", "GPU memory", "Power"]
    expect(page.texts("#job figure h3"), titles)
    expect(tooltip_at(page, 2, 3), {"GPU-a": "80%", "GPU-b": "0%"})
    expect(tooltip_at(page, 3, 3), {"GPU-a": "40 GiB", "GPU-b": "1.0 GiB"})
    expect(tooltip_at(page, 4, 3), {"GPUs": "200 W"})
    expect(rows(page, "gpu")[1], ["GPU-a", "80%", "40 GiB", "80 GiB", "2.78 Wh"])


def test_a_page_without_gpus_says_nothing_of_them(page: Browser):
    job = "job_id=7 scheduler=slurm wall_ms=1h cpus=4 cpu_time_ms=1h max_rss_bytes=1G series=10"
    path = Database(page.folder / "no-gpus.db", [f"{job} memory_source=proc"]).page()
    for view in "", "view=table", "job=7":
        page.open(path, view)
        text = page.text("#job" if view == "job=7" else "#view")
        assert "CPU" in text and "GPU" not in text and "Power" not in text, text
