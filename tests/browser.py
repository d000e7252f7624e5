"""Open a page in headless Chromium."""

import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
# The page forbids scripts, so it is measured from a frame around it.
FRAME = """<iframe src="%s" style="width:%dpx;height:800px;border:0" onload="
  const page = this.contentDocument;
  document.querySelector('pre').textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: [...page.images].map(image => image.naturalWidth),
    scripts: page.scripts.length,
    tables: page.querySelectorAll('table').length,
    marked: page.querySelectorAll('.marked').length,
  })"></iframe><pre></pre>"""


def measure(page, width, scratch):
    (scratch / "frame.html").write_text(FRAME % (page.as_uri(), width))
    flags = "--headless --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    command = [
        CHROMIUM,
        *QUIET,
        *flags.split(),
        f"--user-data-dir={scratch / f'profile{width}'}",
        (scratch / "frame.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(re.search(r"<pre>(\{.*\})</pre>", dom)[1])
