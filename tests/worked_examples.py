"""Read a page of the docs as its reader would: save its files, and compare its outputs."""

import re

from problems import ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def save_files(page, folder):
    """Each block that opens with a file's name, as a comment."""
    for block in blocks(page, "(?:python|yaml|latex)"):
        if named := re.match(r"[#%] (\w+\.\w+)\n", block):
            (folder / named[1]).write_text(block)


def shown_output(page, command):
    """The lines that the page shows after a command."""
    for block in blocks(page, "console"):
        for typed, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            if typed == command:
                return output.splitlines()
    raise LookupError(command)
