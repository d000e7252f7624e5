"""Open a page in headless Chromium."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


@contextmanager
def opened(path, width=1280, has_scripts=True):
    """The page in a tab. It must ask for nothing from outside, and show no error or dialog."""
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        size, events = {"width": width, "height": 800}, []
        page = chromium.new_page(viewport=size, java_script_enabled=has_scripts)
        page.set_default_timeout(120_000)
        page.goto("about:blank")
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda each: events.append(str(each)))
        page.on("request", lambda request: events.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert [each for each in events if not each.startswith("data:")] == [path.as_uri()]


def out_of_view(page):
    """The texts of any cells and figures that reach past the right edge, once all is unfolded."""
    return page.evaluate("""() => {
      document.querySelectorAll("details").forEach((each) => { each.open = true; });
      return [...document.querySelectorAll("h1, h2, p, th, td, figure *")]
        .filter((each) => each.getBoundingClientRect().right > innerWidth)
        .map((each) => each.textContent);
    }""")


def printed(page, pdf):
    """The text of each sheet of A4."""
    page.pdf(path=pdf, format="A4")
    text = subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, check=True)
    return text.stdout.decode().split("\f")[:-1]
