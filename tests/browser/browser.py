"""Makes reports with jobmon, and drives them in headless Chromium."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("JOBMON_BUILD", ROOT / "build")).resolve()
WIDE, NARROW = (1280, 800), (390, 800)
CHROMIUM_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-dev-shm-usage
    --lang=en-US"""


def expect(actual, expected):
    assert actual == expected, f"expected {expected!r}, got {actual!r}"


def expect_in(part, text):
    assert part in text, f"{part!r} is not in {text!r}"


def fill_store(destination, lines, made_up=()):
    command = [BUILD / "tests/programs/fill-store", destination, *map(str, made_up)]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


class Database:
    """Filled from fill-store's lines, or with a count of made-up jobs."""

    def __init__(self, path, lines=(), made_up=()):
        self.path = path
        fill_store(path, lines, made_up)

    def jobmon(self, *arguments):
        command = [BUILD / "jobmon", *arguments]
        environment = {"TZ": "UTC", "HOME": str(self.path.parent)}
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout

    def load(self, *arguments):
        self.jobmon("load", "--quiet", "--database", self.path, *arguments)

    def report(self, *options):
        return self.jobmon("report", "--database", self.path, *options)

    def rows(self, *options):
        return json.loads(self.report("--format", "json", *options))

    def page(self, *options):
        path = self.path.with_suffix(".html")
        path.write_bytes(self.report("--format", "html", *options))
        return path


def loaded(folder, lines=(), sacct=()):
    """Job folders from fill-store's lines, and the lines of a sacct export, through `load`."""
    spool = folder / "spool"
    spool.mkdir(parents=True)
    fill_store(f"{spool}/", lines)
    database = Database(folder / "jobs.db")
    database.load(spool)
    if sacct:
        (folder / "sacct.txt").write_text("\n".join([*sacct, ""]))
        database.load("--from", "sacct", folder / "sacct.txt")
    return database


def number(text):
    return float(text.replace(",", ""))


class Browser:
    def __init__(self, folder):
        self.folder = Path(folder)
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or ""
        for flag in [*CHROMIUM_FLAGS.split(), f"--user-data-dir={folder}/profile"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = Service(shutil.which("chromedriver") or "", env={**os.environ, "TZ": "UTC"})
        self.driver = webdriver.Chrome(service=service, options=options)
        self.driver.set_script_timeout(120)
        self.driver.get("about:blank")
        self.visits = 0
        self.take_problems()

    def open(self, page, fragment="", size=WIDE, scheme="light"):
        self.resize(size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        # A new query loads the file afresh, where a new fragment alone would not.
        self.visits += 1
        self.driver.get(f"{page.as_uri()}?{self.visits}#{fragment}")

    def go(self, fragment):
        """Changes the address within the page, and waits until the page has followed."""
        source = "onhashchange = () => arguments[1](); location.hash = arguments[0]"
        self.driver.execute_async_script(source, fragment)

    def resize(self, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def take_problems(self):
        """Every console message since the last call, and every request but for a report itself."""
        problems = [entry["message"] for entry in self.driver.get_log("browser")]
        for entry in self.driver.get_log("performance"):
            event = json.loads(entry["message"])["message"]
            if event["method"] == "Network.requestWillBeSent":
                url, kind = event["params"]["request"]["url"], event["params"].get("type")
                is_report = kind == "Document" and url.startswith(("file:", "about:"))
                # Chromium's own date field has an icon, which it makes from a data URL.
                if not is_report and not url.startswith("data:image/svg+xml"):
                    problems.append(f"request for {url}")
        return problems

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        source = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.script(source, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def shown_ids(self):
        return [text.lstrip("∿ ") for text in self.texts("#jobs td[data-column=name] .muted")]

    def shown(self, selector):
        """The names, or else the texts, of the elements that a reader can see."""
        source = """return [...document.querySelectorAll(arguments[0])]
            .filter((e) => e.checkVisibility()).map((e) => e.name || e.textContent)"""
        return self.script(source, selector)

    def fragment(self):
        return self.script("return location.hash.slice(1)")

    def overflow(self) -> int:
        """By how many pixels the widest part of the page needs scrolling sideways."""
        return self.script(
            """return Math.max(...[...document.querySelectorAll("html, #job, .scroller")]
            .map((e) => e.scrollWidth - e.clientWidth))"""
        )

    def press_button(self, label):
        self.driver.find_element(By.XPATH, f"//button[.='{label}']").click()

    def choose(self, menu, value):
        Select(self.find(f"select[name={menu}]")).select_by_value(value)

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def type(self, *keys):
        self.actions().send_keys(*keys).perform()

    def wait_for(self, condition):
        WebDriverWait(self.driver, 60, poll_frequency=0.02).until(lambda _: condition())
