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
from ordcore.data.rankings import break_into_pairs
from ordcore.data.votes import LISTED, SHOWN, WINNER_FIRST, Comparisons, one_side_always_wins
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.options import Options
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, distinct_cells, folded
from ordcore.inputs.votes import question_sheets
from ordcore.inputs.votes.ballots import read_best_worst, read_rankings
from ordcore.inputs.votes.choices import read_choices, read_strengths
from ordcore.inputs.votes.context import Context
from ordcore.inputs.votes.layouts import UNANSWERED, Layout

MAX_COUNT = 1e9
# The role of the column that `rank` has a board for each value of, and its key in `extra`.
BY = "--by"
YES, NO = ("1", "1.0", "true", "yes", "y", "x", "tie", "draw"), ("0", "0.0", "false", "no", "n")


@dataclass
class VoteReading:
    """What was read from one file: its votes, and how they were understood."""

    name: str
    form: str
    votes: Comparisons
    layout: Layout
    # Why rows were left out, and how many.
    skipped: dict[str, int]
    notes: list[str]
    # Whether the two items' columns can be the order in which they were shown.
    has_sides: bool = False
    grades: GradeColumn | None = None
    # Of best-worst choices.
    shown_columns: list[str] = field(default_factory=list)
    # In a question sheet, the items of each pair that has no answer, by its line.
    unanswered: dict[int, list[int]] = field(default_factory=dict)

    def without(self, is_skipped: Callable[[int, str], bool], reason: str) -> Self:
        """Skip votes and grades by their line and rater. One line may hold several raters'."""
        votes, grades = self.votes, self.grades
        assert votes.line is not None
        raters = [""] * len(votes.line) if votes.rater is None else votes.rater.tolist()
        kept = ~np.array(list(map(is_skipped, votes.line.tolist(), raters)), bool)
        count = len(np.unique(votes.line[~kept]))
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
        skipped = self.skipped | {reason: count}
        return replace(self, votes=votes.where(kept), grades=grades, skipped=skipped)


def read_vote_sheet(
    sheet: Sheet, layout: Layout, finder: ItemFinder, options: Options, context: Context
) -> VoteReading:
    """Unless `options.sided` says, the layout decides whether the first item was shown first."""
    layout, sided = context.with_columns(sheet, layout), options.sided
    if by := options.by and sheet.get(options.by):
        layout = replace(layout, columns={**layout.columns, BY: by})
    sheet.group_column = layout.columns.get("group")
    if question_sheets.is_question_sheet(sheet):
        layout = _as_question_sheet(sheet, finder, layout)
    n_rejected = _remove_rejected(sheet)
    read = _read_pairs if layout.kind in ("choice", "winner") else _read_ballots
    reading, rows, used = read(sheet, finder, layout)
    votes, rater = reading.votes, layout.columns.get("rater")
    if not reading.has_sides:
        votes.side[:] = WINNER_FIRST
    elif sided is not None:
        votes.side[:] = SHOWN if sided else LISTED
    used += [*layout.columns.values(), sheet.get(finder.items.group_column or "") or ""]
    used += [sheet.group_column or "", *(_own_columns(sheet) if layout.is_shown_by_us else [])]

    def column(name: str) -> NDArray[Any]:
        return np.fromiter(sheet.cells_at(name, rows), object, len(rows))

    extra = {name: column(name) for name in sheet.columns if name not in used}
    reading.votes = context.read(sheet, layout, rows, votes).changed(
        rater=column(rater) if rater else None,
        file=np.broadcast_to(np.array(sheet.name, object), len(rows)),
        line=np.asarray(sheet.lines)[rows],
        extra=extra | ({BY: column(by)} if by else {}),
    )
    skipped = reading.skipped | {"a rejected assignment": n_rejected}
    reading.skipped = {reason: count for reason, count in skipped.items() if count}
    return reading


def _as_question_sheet(sheet: Sheet, finder: ItemFinder, layout: Layout) -> Layout:
    if finder.items.group_column is not None and sheet.group_column is None:
        sheet.group_column = sheet.get(question_sheets.group_header(finder.items.group_column))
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


def status_column(sheet: Sheet) -> str | None:
    """MTurk and Toloka also export the work that their user turned down, and mark it there."""
    return sheet.get("AssignmentStatus") or sheet.get("ASSIGNMENT:status")


def _remove_rejected(sheet: Sheet) -> int:
    if (name := status_column(sheet)) is None:
        return 0
    is_kept = [folded(cell) != "rejected" for cell in sheet.columns[name]]
    sheet.keep_rows(is_kept)
    return is_kept.count(False)


def _read_pairs(
    sheet: Sheet, finder: ItemFinder, layout: Layout
) -> tuple[VoteReading, Ints, list[str]]:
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
        finder.items_of(sheet, name, rows, sheet.cells_at(name, rows)) for name in names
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
    votes = Comparisons.unchecked(first, second, outcome=outcome, weight=count).where(kept)
    if strength is not None and votes.outcome.any():
        strength = np.where(votes.outcome == 0, 0.0, strength[kept])
        votes.strength = strength / strength.max()
    reading = VoteReading(sheet.name, sheet.form, votes, layout, skipped, sheet.notes)
    if layout.is_shown_by_us:
        for at in np.flatnonzero(outcome == UNANSWERED):
            reading.unanswered[sheet.lines[rows[at]]] = [int(first[at]), int(second[at])]
    is_one_sided = not layout.is_shown_by_us and one_side_always_wins(votes.outcome)
    reading.has_sides = layout.kind == "choice" and not is_one_sided
    if reading.has_sides and (
        layout.is_sided or {"left", "right"} <= set(map(folded, set(answers)))
    ):
        votes.side[:] = SHOWN
    if layout.is_sided and is_one_sided:
        sheet.notes.append("The same side wins every vote, so the sides are not those shown.")
    if grade and (alone or sheet.get("question")):
        reading.grades = _grades(sheet, finder, layout, names[0], alone)
    return reading, rows[kept], [grade or "", sheet.get("question") or ""] if reading.grades else []


def _read_ballots(
    sheet: Sheet, finder: ItemFinder, layout: Layout
) -> tuple[VoteReading, Ints, list[str]]:
    is_best_worst = layout.kind == "best-worst"
    ballots = (read_best_worst if is_best_worst else read_rankings)(sheet, layout, finder)
    if not ballots.orders:
        raise InputError(f"{sheet.name} has no {layout.kind} answer with two items or more.")
    votes = Comparisons.unchecked(**break_into_pairs(ballots.orders, is_best_worst))
    counts = _counts(sheet, layout, np.array(ballots.rows), np.ones(len(ballots.orders), bool))
    votes.weight *= counts[votes.ranking]
    votes = votes.where(votes.weight > 0)
    skipped = ballots.skipped | {"a count of 0": int((counts == 0).sum())}
    reading = VoteReading(sheet.name, sheet.form, votes, layout, skipped, sheet.notes)
    reading.shown_columns = ballots.columns
    return reading, np.array(ballots.rows)[votes.ranking], list(ballots.columns)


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
    sheet: Sheet, finder: ItemFinder, layout: Layout, item_column: str, alone: list[int]
) -> GradeColumn:
    name, choice = sheet.find("grade"), layout.columns.get("choice")
    graded = {row for row, cell in enumerate(sheet.columns[name]) if not is_blank(cell)}
    chosen = [row for row in alone if choice and not is_blank(sheet.columns[choice][row])]
    if mixed := sorted(graded - set(alone)) + chosen:
        raise InputError(
            f"{sheet.where(mixed[0])}: a row with two items takes a choice, and a row with one a "
            "grade."
        )
    items = finder.named_in(sheet, item_column, alone)
    raters = sheet.columns.get(layout.columns.get("rater", ""))
    graders = [(raters and raters[row]) or sheet.name for row in alone]
    return GradeColumn(sheet, name, alone, items, graders)
