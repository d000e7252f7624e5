"""A file of votes, in any layout, as pairs of items.

A file from `ordcore suggest` also has rows that name one item and give its `grade`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.data.rankings import RankedPairs, break_into_pairs
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import Roster
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, distinct_cells, folded
from ordcore.inputs.votes import question_sheets
from ordcore.inputs.votes.ballots import read_best_worst, read_rankings
from ordcore.inputs.votes.choices import read_choices, read_strengths
from ordcore.inputs.votes.layouts import NOTHING_STATED, UNANSWERED, Layout, find_layout

MAX_COUNT = 1e9
# If one side wins this many votes and loses none, the file must list the winner on that side.
ONE_SIDED = 30
YES, NO = ("1", "1.0", "true", "yes", "y", "x", "tie", "draw"), ("0", "0.0", "false", "no", "n")


@dataclass
class VoteFile:
    name: str
    form: str
    first: Ints
    second: Ints
    outcome: Ints
    # The pairs of a ranking each count for less than one.
    count: Floats
    # As written.
    rater: list[str] | None
    lines: Ints
    # Why rows were left out, and how many.
    skipped: dict[str, int]
    layout: Layout = NOTHING_STATED
    # From 0 for a tie to 1 for the strongest.
    strength: Floats | None = None
    # For pairs from rankings or best-worst choices, a number for the one that each came from.
    ranking: Ints | None = None
    # Whether `first` and `second` can be the order shown; and whether they are taken so.
    has_sides: bool = False
    is_sided: bool = False
    grades: GradeColumn | None = None
    notes: list[str] = field(default_factory=list)
    # Of best-worst choices.
    shown_columns: list[str] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    # In a question sheet, the items of each pair that has no answer, by its line.
    unanswered: dict[int, list[int]] = field(default_factory=dict)

    def without(self, is_skipped: Callable[[int, str], bool], reason: str) -> Self:
        """Skip votes and grades by their line and rater. One line may hold several raters'."""
        raters = self.rater or [""] * len(self.lines)
        kept = ~np.array(list(map(is_skipped, self.lines.tolist(), raters)), bool)
        grades, count = self.grades, len(np.unique(self.lines[~kept]))
        if grades is not None and grades.graders:
            lines = [grades.sheet.lines[row] for row in grades.rows]
            stays = [not skipped for skipped in map(is_skipped, lines, grades.graders)]
            count += stays.count(False)
            grades = grades._replace(
                rows=list(compress(grades.rows, stays)),
                items=list(compress(grades.items, stays)),
                graders=list(compress(grades.graders, stays)),
            )
        if not count:
            return self
        arrays: dict[str, Any] = {
            name: each[kept] for name, each in vars(self).items() if isinstance(each, np.ndarray)
        }
        rater = self.rater and list(compress(self.rater, kept))
        skipped = self.skipped | {reason: count}
        return replace(self, rater=rater, grades=grades, skipped=skipped, **arrays)


def read_votes(sheet: Sheet, roster: Roster, stated: Layout = NOTHING_STATED) -> VoteFile:
    layout = find_layout(sheet, stated)
    sheet.group_column = layout.columns.get("group")
    if question_sheets.is_question_sheet(sheet):
        layout = _as_question_sheet(sheet, roster, layout)
    n_rejected = _remove_rejected(sheet)
    read = _read_pairs if layout.kind in ("choice", "winner") else _read_ballots
    votes, rows, used = read(sheet, roster, layout)
    if name := layout.columns.get("rater"):
        votes.rater = sheet.cells_at(name, rows)
    used += [*layout.columns.values(), sheet.get(roster.group_column or "") or ""]
    used += [sheet.group_column or "", *(_own_columns(sheet) if layout.is_shown_by_us else [])]
    votes.unused_columns = [name for name in sheet.columns if name not in used]
    skipped = votes.skipped | {"a rejected assignment": n_rejected}
    votes.skipped = {reason: count for reason, count in skipped.items() if count}
    votes.layout, votes.notes = layout, sheet.notes
    return votes


def _as_question_sheet(sheet: Sheet, roster: Roster, layout: Layout) -> Layout:
    if roster.group_column is not None and sheet.group_column is None:
        sheet.group_column = sheet.get(question_sheets.group_header(roster.group_column))
    guarded = [sheet.group_column, layout.columns.get("rater"), "grade"]
    question_sheets.remove_formula_guards(sheet, guarded)
    if not question_sheets.has_version(sheet):
        return layout
    return replace(layout, is_sided=True, is_shown_by_us=True)


def _own_columns(sheet: Sheet) -> list[str]:
    """Those that keep the record, and those that show the items."""
    record = question_sheets.ROUND, question_sheets.SAVED, question_sheets.VERSION
    shown = [name for name in sheet.columns if re.fullmatch("[ab]: .*|picture [ab]", name)]
    return [*filter(None, map(sheet.get, record)), *shown]


def _remove_rejected(sheet: Sheet) -> int:
    """MTurk and Toloka also export the work that their user turned down."""
    name = sheet.get("AssignmentStatus") or sheet.get("ASSIGNMENT:status")
    if name is None:
        return 0
    is_kept = [folded(cell) != "rejected" for cell in sheet.columns[name]]
    sheet.keep_rows(is_kept)
    return is_kept.count(False)


def _read_pairs(sheet: Sheet, roster: Roster, layout: Layout) -> tuple[VoteFile, Ints, list[str]]:
    """The votes, the row of each, and the columns that were read besides the layout's."""
    roles = ("first", "second") if layout.kind == "choice" else ("winner", "loser")
    names, grade = [layout.columns[role] for role in roles], sheet.get("grade")
    grade = None if grade in layout.columns.values() else grade
    firsts, seconds = (sheet.columns[name] for name in names)
    answers = sheet.columns[layout.columns.get("choice", names[0])]
    alone = [row for row, id in enumerate(seconds) if not id and firsts[row]] if grade else []
    blank = [] if all(firsts) else [row for row, id in enumerate(firsts) if not id]
    empty = [row for row in blank if not (seconds[row] or answers[row])]
    rows = np.delete(np.arange(len(sheet.lines)), alone + empty)
    first, second = (
        roster.items_of(sheet, name, rows, sheet.cells_at(name, rows)) for name in names
    )
    outcome, strength = np.ones(len(rows), np.int64), None
    if layout.kind == "choice":
        outcome, strength = read_choices(sheet, layout, rows)
    elif "tie" in layout.columns:
        outcome[_are_ties(sheet, layout.columns["tie"], rows)] = 0
    if strength is None and "strength" in layout.columns:
        strength = _strength_column(sheet, layout, rows, outcome)
    count = _counts(sheet, layout, rows, outcome != UNANSWERED)
    skipped, kept = {}, np.ones(len(rows), bool)
    for reason, applies in (
        ("no answer", outcome == UNANSWERED),
        ("an item compared with itself", first == second),
        ("a count of 0", count == 0),
    ):
        skipped[reason] = int((applies & kept).sum())
        kept &= ~applies
    skipped["no answer"] += len(empty)
    taken = slice(None) if kept.all() else kept
    used, pairs = rows[taken], (first[taken], second[taken], outcome[taken], count[taken])
    votes = VoteFile(sheet.name, sheet.form, *pairs, None, np.asarray(sheet.lines)[used], skipped)
    if layout.is_shown_by_us:
        for at in np.flatnonzero(outcome == UNANSWERED):
            votes.unanswered[sheet.lines[rows[at]]] = [int(first[at]), int(second[at])]
    decided = votes.outcome[votes.outcome != 0]
    if strength is not None and len(decided):
        strength = np.where(votes.outcome == 0, 0.0, strength[kept])
        votes.strength = strength / strength.max()
    is_one_sided = len(decided) >= ONE_SIDED and np.ptp(decided) == 0 and not layout.is_shown_by_us
    votes.has_sides = layout.kind == "choice" and not is_one_sided
    votes.is_sided = votes.has_sides and (
        layout.is_sided or {"left", "right"} <= set(map(folded, set(answers)))
    )
    if layout.is_sided and is_one_sided:
        sheet.notes.append("The same side wins every vote, so the sides are not those shown.")
    if grade and (alone or sheet.get("question")):
        votes.grades = _grades(sheet, roster, layout, names[0], alone)
    return votes, used, [grade or "", sheet.get("question") or ""] if votes.grades else []


def _read_ballots(sheet: Sheet, roster: Roster, layout: Layout) -> tuple[VoteFile, Ints, list[str]]:
    is_best_worst = layout.kind == "best-worst"
    ballots = (read_best_worst if is_best_worst else read_rankings)(sheet, layout, roster)
    if not ballots.orders:
        raise InputError(f"{sheet.name} has no {layout.kind} answer with two items or more.")
    pairs, count = break_into_pairs(ballots.orders, is_best_worst)
    counts = _counts(sheet, layout, np.array(ballots.rows), np.ones(count, bool))
    kept = counts[pairs.ranking] > 0
    first, second, outcome, weight, ranking = RankedPairs._make(part[kept] for part in pairs)
    rows = np.array(ballots.rows)[ranking]
    skipped = ballots.skipped | {"a count of 0": int((counts == 0).sum())}
    parts = first, second, outcome, weight * counts[ranking], None, np.array(sheet.lines)[rows]
    votes = VoteFile(sheet.name, sheet.form, *parts, skipped, ranking=ranking)
    votes.shown_columns = ballots.columns
    return votes, rows, list(ballots.columns)


def _are_ties(sheet: Sheet, name: str, rows: Ints) -> NDArray[np.bool_]:
    firsts, codes = distinct_cells(sheet.cells_at(name, rows))
    words = [folded(cell) for cell in sheet.cells_at(name, rows[firsts])]
    for row, word in zip(rows[firsts], words, strict=True):
        if word not in (*YES, *NO) and not is_blank(word):
            raise InputError(f"{sheet.where(row)}: {word!r} in column {name!r} is not yes or no.")
    return np.array([word in YES for word in words], bool)[codes]


def _strength_column(sheet: Sheet, layout: Layout, rows: Ints, outcome: Ints) -> Floats | None:
    """A column that only has the name may be about something else, such as a cheese's strength."""
    try:
        return read_strengths(sheet, layout.columns["strength"], rows.tolist(), outcome)
    except InputError as error:
        if "strength" in layout.stated_roles:
            raise
        sheet.notes.append(f"Strengths of preference are not used. {error}")
        return None


def _counts(sheet: Sheet, layout: Layout, rows: Ints, answered: Ints) -> Floats:
    if (name := layout.columns.get("count")) is None:
        return np.ones(len(rows))
    count = numbers_in(sheet, name)[rows]
    if len(count) >= 10 and (np.diff(count) == 1).all():
        raise InputError(
            f"{sheet.name}: column {name!r} numbers the rows, but that header means how many times "
            "each vote was cast. Rename it."
        )
    bad = np.flatnonzero(~((count >= 0) & (count <= MAX_COUNT)) & answered)
    if len(bad):
        raise InputError(
            f"{sheet.where(rows[bad[0]])}: the count {sheet.columns[name][rows[bad[0]]]!r} is not "
            f"a number from 0 to {MAX_COUNT:,.0f}."
        )
    return count


def _grades(
    sheet: Sheet, roster: Roster, layout: Layout, item_column: str, alone: list[int]
) -> GradeColumn:
    name, choice = sheet.find("grade"), layout.columns.get("choice")
    graded = {row for row, cell in enumerate(sheet.columns[name]) if not is_blank(cell)}
    chosen = [row for row in alone if choice and not is_blank(sheet.columns[choice][row])]
    if mixed := sorted(graded - set(alone)) + chosen:
        raise InputError(
            f"{sheet.where(mixed[0])}: a row with two items takes a choice, and a row with one a "
            "grade."
        )
    items = roster.named_in(sheet, item_column, alone)
    raters = sheet.columns.get(layout.columns.get("rater", ""))
    graders = [(raters and raters[row]) or sheet.name for row in alone]
    return GradeColumn(sheet, name, alone, items, graders)
