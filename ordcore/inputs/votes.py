"""Files of votes: `winner,loser`, or `item_a,item_b,choice`; with `rater` and `count` if wanted.

A file from `ordcore suggest` also has rows that name one item and give its `grade`.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.inputs.columns import Options, numbers_in
from ordcore.inputs.ids import rows_named
from ordcore.inputs.labels import read_grades
from ordcore.inputs.numbers import is_blank
from ordcore.inputs.sheet import Sheet, folded, read_sheet

LAYOUTS = [
    ("winner", "loser"),
    *((f"item{s}a", f"item{s}b", "choice") for s in ("_", " ", "-", "")),
]
CHOICES = {"a": 1, "b": -1, "tie": 0}
UNANSWERED = 2
MAX_COUNT = 1e9


@dataclass
class VoteFile:
    name: str
    form: str
    first: Ints
    second: Ints
    outcome: Ints
    count: Floats
    rater: list[str] | None
    lines: Ints
    # Why rows were left out, and how many.
    skipped: dict[str, int]
    # The item, the position of its grade, and where it was given.
    labels: list[tuple[int, int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # False if the file lists the winner first, and not the item that was shown first.
    has_sides: bool = True


def read_votes(path: Path, ids: list[str], grades: list[str], file: str | None = None) -> VoteFile:
    """`file` is its name in messages."""
    sheet = read_sheet(path, LAYOUTS, file)
    layouts = list({tuple(map(sheet.find, each)) for each in LAYOUTS if all(map(sheet.get, each))})
    if len(layouts) != 1:
        raise InputError(
            f"{sheet.name} must have either the columns winner,loser or item_a,item_b,choice. "
            f"It has: {listing(sheet.columns)}."
        )
    names, place = list(layouts[0]), {id: at for at, id in enumerate(ids)}
    optional = {name: sheet.get(name) for name in ("rater", "count", "grade", "question")}
    if unused := [name for name in sheet.columns if name not in (*names, *optional.values())]:
        sheet.notes.append(f"Not used: {listing(map(repr, unused))}.")
    alone = (
        []
        if optional["grade"] is None
        else [r for r, id in enumerate(sheet.columns[names[1]]) if not id]
    )
    rows = np.setdiff1d(np.arange(len(sheet.lines)), alone).tolist()
    first, second = (np.array(rows_named(sheet, name, place, rows), np.int64) for name in names[:2])
    outcome = np.ones(len(rows), np.int64)
    if len(names) == 3:
        outcome[:] = [_outcome(sheet, names, row) for row in rows]
    count = _counts(sheet, optional["count"], rows, outcome != UNANSWERED)
    skipped, kept = {}, np.ones(len(rows), bool)
    for reason, applies in (
        ("no answer", outcome == UNANSWERED),
        ("an item compared with itself", first == second),
        ("a count of 0", count == 0),
    ):
        if (applies & kept).any():
            skipped[reason] = int((applies & kept).sum())
        kept &= ~applies
    used = np.array(rows, np.int64)[kept]
    rater = (
        [folded(sheet.columns[optional["rater"]][row]) for row in used]
        if optional["rater"]
        else None
    )
    labels = _labels(sheet, names, place, alone, grades) if optional["grade"] else []
    return VoteFile(
        sheet.name,
        sheet.form,
        first[kept],
        second[kept],
        outcome[kept],
        count[kept],
        rater,
        np.array(sheet.lines)[used],
        skipped,
        labels,
        sheet.notes,
        len(names) == 3,
    )


def _outcome(sheet: Sheet, names: list[str], row: int) -> int:
    first, second, choice = (sheet.columns[name][row] for name in names)
    by_word = CHOICES.get(choice if choice in CHOICES else folded(choice))
    by_id = 1 if choice == first else -1 if choice == second else None
    if by_word is not None and by_id is not None and by_word != by_id and first != second:
        raise InputError(
            f"{sheet.where(row)}: the choice {choice!r} could be a side or an item's id, and they "
            "disagree. Use the columns winner,loser, or rename the item."
        )
    if (outcome := by_word if by_id is None else by_id) is not None:
        return outcome
    if is_blank(choice):
        return UNANSWERED
    if (folded(choice) == folded(first)) != (folded(choice) == folded(second)):
        return 1 if folded(choice) == folded(first) else -1
    raise InputError(
        f"{sheet.where(row)}: the choice {choice!r} is none of a, b, tie, {first!r} and {second!r}."
    )


def _counts(sheet: Sheet, name: str | None, rows: list[int], answered: Ints) -> Floats:
    if name is None:
        return np.ones(len(rows))
    count = numbers_in(sheet, name)[rows]
    bad = np.flatnonzero(~((count >= 0) & (count <= MAX_COUNT)) & answered)
    if len(bad):
        raise InputError(
            f"{sheet.where(rows[bad[0]])}: the count {sheet.columns[name][rows[bad[0]]]!r} is not "
            f"a number from 0 to {MAX_COUNT:,.0f}."
        )
    return count


def _labels(
    sheet: Sheet, names: list[str], place: dict[str, int], alone: list[int], grades: list[str]
) -> list[tuple[int, int, str]]:
    position = read_grades(sheet, sheet.find("grade"), grades, Options(order="the items' scale"))[1]
    graded_pairs = np.setdiff1d(np.flatnonzero(position >= 0), alone).tolist()
    chosen_alone = [
        r for r in alone if len(names) == 3 and not is_blank(sheet.columns[names[2]][r])
    ]
    for row in graded_pairs + chosen_alone:
        raise InputError(
            f"{sheet.where(row)}: a row with two items takes a choice, and a row with one a grade."
        )
    items = rows_named(sheet, names[0], place, alone)
    return [
        (item, int(position[row]), sheet.where(row))
        for item, row in zip(items, alone, strict=True)
        if position[row] >= 0
    ]
