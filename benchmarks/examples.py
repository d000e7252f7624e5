"""The images of the docs' worked examples: a method's figure, and a report's table of items."""

import re
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import draws
from benchmarks.processes import ROOT, command
from benchmarks.report import QUIET

GRADE = "grade items.csv --label grade --order poor,fair,good --text notes --comparisons votes.csv"


def focus(folder: Path, images: Path) -> None:
    """Run the study of the page that shows the figure."""
    pages = (page.read_text() for page in ROOT.glob("docs/**/*.md"))
    [page] = (text for text in pages if "images/focus.png" in text)
    for content, name in re.findall(r"^```\w+\n(# (\w+\.\w+)\n.*?)^```", page, re.S | re.M):
        (folder / name).write_text(content)
    command(ROOT, folder, ("run", "--config", "study.yaml", "--cores", 1))
    shutil.copy(folder / "results" / "figures" / "focus.png", images)


def report(folder: Path, images: Path) -> None:
    """The first six of the flagged items."""
    command(ROOT, folder, ("example", "."))
    command(ROOT, folder, (*GRADE.split(), "--out", "grades.csv", "--report", "report.html"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = browser.new_page(viewport={"width": 1000, "height": 2000})
        tab.goto((folder / "report.html").as_uri())
        view = tab.locator(".view").first
        view.locator("label", has_text="Flag").first.locator("select").select_option(index=1)
        top, last = view.bounding_box(), view.locator("tbody tr").nth(5).bounding_box()
        assert top and last
        height = last["y"] + last["height"] - top["y"]
        clip = {"x": 0, "y": top["y"], "width": 1000, "height": height}
        tab.screenshot(path=images / "report.png", clip=clip)


def main() -> None:
    images = draws.parser(__doc__).parse_args().keep or Path()
    for draw in (focus, report):
        with tempfile.TemporaryDirectory() as folder:
            draw(Path(folder), images)


if __name__ == "__main__":
    main()
