"""Write a command's files all together or not at all, and never over an input."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ordcore.core.errors import InputError
from ordcore.core.files import stage
from ordcore.inputs.tables.reader import Reader, SeveralSheets
from ordcore.inputs.votes.layouts import LAYOUTS, headers_of_votes
from ordcore.report.grading.sheets import check_kind

PAGES = (".html", ".htm")
_VOTE_WORDS = rb"chosen|winner|model.?a|left|ranking|worst"
_SIDES = ("first", "second")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot or must not be written, before any work is done."""
    taken = dict.fromkeys(inputs, "an input")
    for path in filter(None, outputs):
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file, so it cannot be an output.")
        for other, role in taken.items():
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise InputError(
                    f"{path} is also {role}, and would be overwritten. Choose another name."
                )
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not folder.is_dir() or not os.access(path if path.exists() else folder, os.W_OK):
            raise InputError(f"Cannot write {path}.")
        if path.exists() and _may_hold_answers(path):
            raise InputError(f"{path} has answers in it, which would be lost. Choose another name.")
        taken[path] = "another output"


def check_destination(path: Path, n_raters: int, inputs: Sequence[Path]) -> list[Path]:
    """The file of each rater's questions, once it is known that all may be written."""
    if path.suffix.lower() not in PAGES:
        check_kind(path)
    paths = [path]
    if n_raters > 1 and not path.is_dir():
        paths = [path.with_stem(f"{path.stem}-{at + 1}") for at in range(n_raters)]
    check_outputs(paths, inputs)
    return paths


def _may_hold_answers(path: Path) -> bool:
    """Whether the file has votes, or looks like an unreadable file of them."""
    with path.open("rb") as file:
        opening = file.read(10_000).replace(b"\0", b"").lower()
    if opening.startswith(b"<!doctype html"):  # A page keeps its answers in the browser.
        return False
    named = re.search(rb"item.?a\W+item.?b|winner\W+loser", opening) is not None
    is_packed = opening.startswith((b"pk", b"par1", b"\xd0\xcf"))
    if not (named or is_packed or re.search(_VOTE_WORDS, opening)):
        return False
    try:
        sheet = Reader().read(path, headers_of_votes(), path.name)
    except InputError as error:
        return named or isinstance(error, SeveralSheets)
    fitting = [each.columns for each in LAYOUTS if all(map(sheet.get, each.columns.values()))]
    # In a question sheet the items are filled in, but they are no answers.
    answers = [name for each in fitting for role, name in each.items() if role not in _SIDES]
    found = filter(None, map(sheet.get, [*answers, "grade"] if answers else []))
    return any(any(sheet.columns[name]) for name in found)


def write_all(files: Mapping[Path, bytes]) -> None:
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            staged[path] = stage(path.resolve(), content)
            if path.exists():
                shutil.copymode(path, staged[path])
        for path, temporary in staged.items():
            os.replace(temporary, path.resolve())
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
