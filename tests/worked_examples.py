"""Read a page of the docs as its reader would: save its files, and compare its outputs."""

import re

import pytest
from problems import ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def save_files(page, folder):
    """Each block that opens with a file's name, as a comment."""
    for block in blocks(page, "(?:python|yaml|latex|awk)"):
        if named := re.match(r"[#%] (\w+\.\w+)\n", block):
            (folder / named[1]).write_text(block)


def commands(page):
    """Each command of the page, and the lines that it shows after it."""
    for block in blocks(page, "console"):
        joined = re.sub(r" \\\n +", " ", block)
        for typed, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", joined, re.M):
            yield typed, output.splitlines()


def shown_output(page, command):
    return dict(commands(page))[command]


def assert_shown(shown, printed):
    """A line of ... stands for any lines. A number's last digits may differ between machines."""
    decimal = r"([-+]?\d+\.\d+)"
    parts = [re.split(decimal, line + "\n") for line in shown]
    pattern = "".join(
        r"(?:.*\n)*?" if part[0].strip() == "..." else decimal.join(map(re.escape, part[::2]))
        for part in parts
    )
    match = re.fullmatch(pattern, printed)
    assert match, printed
    numbers = [float(number) for part in parts for number in part[1::2]]
    assert list(map(float, match.groups())) == pytest.approx(numbers, abs=0.011), printed
