"""The report's size, and how long each tab takes to open beside an empty page.

Without a database it uses the demo's. It needs chromium on PATH.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.support.harness import print_table, run_cli

TABS = ("candidates", "map", "tests", "evaluation", "run")
REPEATS = 5


def time_page_load(browser: Browser, url: str) -> float:
    """Return the median seconds from opening `url` to the first frame that shows its tab."""
    times = []
    for _ in range(REPEATS):
        with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
            start_time = time.perf_counter()
            page.goto(url)
            page.wait_for_selector("main[data-tab]")
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            times.append(time.perf_counter() - start_time)
    return statistics.median(times)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, nargs="?")
    database = parser.parse_args(arguments).database
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH.")
    with tempfile.TemporaryDirectory() as directory:
        report, empty = Path(directory, "report.html"), Path(directory, "empty.html")
        empty.write_text("<main data-tab>Nothing</main>")
        if not database:
            run_cli(database := Path(directory, "demo.duckdb"), "demo")
        measurement = run_cli(database.resolve(), "report", report)
        size = report.stat().st_size / 1e6
        print_table(
            ["MB", "CPU s to write", "Peak GB"],
            [(size, measurement.cpu_seconds, measurement.peak_gb)],
        )
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium)
            empty_page_seconds = time_page_load(browser, empty.as_uri())
            times = ((tab, time_page_load(browser, f"{report.as_uri()}#tab={tab}")) for tab in TABS)
            print_table(
                ["Tab", "Seconds", "Times an empty page"],
                ((tab, seconds, seconds / empty_page_seconds) for tab, seconds in times),
            )
