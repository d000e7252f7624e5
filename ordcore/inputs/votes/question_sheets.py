"""The columns of the files that `suggest` writes and that its page saves.

Version 1 has only `HEADER` and any group. Version 2 says so in a column, and its `item_a` is the
item that was shown first.

A sitting is one person's work on one page or form, however many days and saves it takes. Its id
follows the round's, in the same cell, so that every release keeps two sittings' answers apart.
"""

import re

from ordcore.core.errors import InputError
from ordcore.inputs.tables.sheet import Sheet, unspaced, without_formula_guard

FORMAT = 2
HEADER = ("question", "item_a", "item_b", "choice", "grade")
# Who answered, which call of `suggest` asked, when the page saved the file, and the version.
RATER, ROUND, SAVED, VERSION = "rater", "ordcore_round", "saved_at", "ordcore_format"
BEFORE_SITTING = "/"


def group_header(name: str) -> str:
    """The items' own header, unless it is one of ours, as "question" may well be."""
    ours = map(unspaced, (*HEADER, RATER, ROUND, SAVED, VERSION))
    return "group" if unspaced(name) in ours else name


def is_question_sheet(sheet: Sheet) -> bool:
    return all(map(sheet.get, HEADER))


def has_version(sheet: Sheet) -> bool:
    """Whether it is a question sheet of version 2. One from a later release is refused."""
    if (name := sheet.get(VERSION)) is None:
        return False
    for row, cell in enumerate(sheet.columns[name]):
        if not re.fullmatch(rf"({FORMAT}([.,]0+)?)?", cell):
            raise InputError(
                f"{sheet.where(row)}: column {name!r} has {cell!r}, and this release reads "
                f"{FORMAT}. If a later release wrote the file, upgrade ordcore."
            )
    return True


def remove_formula_guards(sheet: Sheet, names: list[str | None]) -> None:
    for name in filter(None, (sheet.get(name) for name in names if name)):
        sheet.columns[name] = list(map(without_formula_guard, sheet.columns[name]))
