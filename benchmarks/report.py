"""How soon a large report answers a search in Chromium."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright

from benchmarks.job_files import OPTIONS, write_job
from benchmarks.processes import ROOT, command
from benchmarks.timing import Row

N_ITEMS, REPEATS, TARGET_SECONDS = 20_000, 5, 2.0
WANTED = "item12345"
WORDS = ["river", "stone", "cloud", "field", "light", "green", "night", "water"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def first_search() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        page = _write_report(Path(name))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        ours, plain = (
            statistics.median(_seconds(browser, page, has_scripts) for _ in range(REPEATS))
            for has_scripts in (True, False)
        )
        check = f"{ours / TARGET_SECONDS:.2f} of the target, {TARGET_SECONDS:g} s"
        work = f"Find one of {N_ITEMS:,} items, in a page of {page.stat().st_size / 1e6:.0f} MB"
        yield Row(work, "The page without scripts", ours, plain, check)


def _write_report(folder: Path) -> Path:
    write_job(folder, N_ITEMS, 200, 5 * N_ITEMS)
    items, rng = pd.read_csv(folder / "items.csv"), np.random.default_rng(0)
    items["text"] = list(map(" ".join, rng.choice(WORDS, (N_ITEMS, 34))))
    items.to_csv(folder / "items.csv", index=False)
    arguments = "--text", "text", "--out", "grades.csv", "--report", "report.html"
    command(ROOT, folder, ("grade", *OPTIONS, *arguments))
    return folder / "report.html"


def _seconds(browser: Browser, path: Path, has_scripts: bool) -> float:
    tab = browser.new_page(java_script_enabled=has_scripts)
    tab.set_default_timeout(300_000)
    started = time.perf_counter()
    tab.goto(path.as_uri())
    if has_scripts:
        # Playwright's own selectors would walk all the rows, which takes longer than the search.
        tab.evaluate("document.querySelector('.view input').focus()")
        tab.keyboard.insert_text(WANTED)
        assert tab.evaluate("document.querySelector('.view td').innerText") == WANTED
        tab.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")
    tab.evaluate("document.body.offsetHeight")  # This waits until the page is laid out.
    seconds = time.perf_counter() - started
    tab.close()
    return seconds
