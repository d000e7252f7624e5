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

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.data.rankings import break_into_pairs
from ordcore.data.votes import LISTED, SHOWN, WINNER_FIRST, Comparisons, one_side_always_wins
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.options import Options
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, folded
from ordcore.inputs.void_rows import remove_void_rows
from ordcore.inputs.votes import ballots, pairs, question_sheets
from ordcore.inputs.votes.context import Context
from ordcore.inputs.votes.counts import read_counts, rows_are_totals, with_count_column
from ordcore.inputs.votes.shapes import NEEDED_ROLES, UNANSWERED, Layout

# The role of the column that `rank` has a board for each value of, and its key in `extra`.
BY = "--by"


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
    void, marking = remove_void_rows(sheet)
    group = sheet.get(finder.items.group_column or "")
    layout = with_count_column(sheet, layout, [group])
    reading, rows, used = (_read_pairs if layout.pair else _read_ballots)(sheet, finder, layout)
    votes, rater = reading.votes, layout.columns.get("rater")
    if not reading.has_sides:
        votes.side[:] = WINNER_FIRST
    elif sided is not None:
        votes.side[:] = SHOWN if sided else LISTED
    if neutral := layout.columns.get("neutral"):  # On neutral ground nobody is at home.
        votes.side[pairs.are_yes(sheet, neutral, rows)] = WINNER_FIRST
    used += [*layout.columns.values(), *marking, group or ""]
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
    skipped = reading.skipped | void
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


def _read_pairs(
    sheet: Sheet, finder: ItemFinder, layout: Layout
) -> tuple[VoteReading, Ints, list[str]]:
    """The votes, the row of each, and the columns that were read besides the layout's."""
    names, grade = layout.pair, sheet.get("grade")
    grade = None if grade in layout.columns.values() else grade
    firsts, seconds = (sheet.columns[name] for name in names)
    needed = [sheet.columns[name] for name in layout.all_of(*NEEDED_ROLES)]
    alone = [row for row, id in enumerate(seconds) if not id and firsts[row]] if grade else []
    blank = [] if all(firsts) else [row for row, id in enumerate(firsts) if not id]
    empty = [row for row in blank if not any(cells[row] for cells in needed)]
    rows = np.delete(np.arange(len(sheet.lines)), alone + empty)
    first, second = (
        finder.items_of(sheet, name, rows, sheet.cells_at(name, rows)) for name in names
    )
    answers = pairs.read_answers(sheet, layout, rows)
    if answers.at is not None:
        rows, first, second = rows[answers.at], first[answers.at], second[answers.at]
    outcome = answers.outcome
    count = answers.weight * read_counts(sheet, layout, rows, outcome != UNANSWERED)
    skipped, kept = {}, np.ones(len(rows), bool)
    for reason, applies in (
        ("no answer", outcome == UNANSWERED),
        ("an item compared with itself", first == second),
        ("a count of 0", count == 0),
    ):
        skipped[reason] = len(np.unique(rows[applies & kept]))
        kept &= ~applies
    skipped["no answer"] += len(empty)
    votes = Comparisons.unchecked(
        first, second, outcome=outcome, weight=count, probability=answers.probability
    ).where(kept)
    if answers.strength is not None and votes.outcome.any():
        strength = np.where(votes.outcome == 0, 0.0, answers.strength[kept])
        votes.strength = strength / strength.max()
    reading = VoteReading(sheet.name, sheet.form, votes, layout, skipped, sheet.notes)
    if layout.is_shown_by_us:
        for at in np.flatnonzero(outcome == UNANSWERED):
            reading.unanswered[sheet.lines[rows[at]]] = [int(first[at]), int(second[at])]
    _find_sides(sheet, reading)
    if grade and (alone or sheet.get("question")):
        reading.grades = _grades(sheet, finder, layout, names[0], alone)
    return reading, rows[kept], [grade or "", sheet.get("question") or ""] if reading.grades else []


def _find_sides(sheet: Sheet, reading: VoteReading) -> None:
    """Whether the order of the two items can be the one shown, and whether it is taken to be."""
    layout, votes = reading.layout, reading.votes
    is_one_sided = not layout.is_shown_by_us and one_side_always_wins(votes.outcome)
    reading.has_sides = layout.kind != "winner" and not is_one_sided
    words = {folded(cell) for name in layout.all_of("choice") for cell in set(sheet.columns[name])}
    if reading.has_sides and (layout.is_sided or {"left", "right"} <= words):
        votes.side[:] = SHOWN
    elif layout.kind == "wins" and rows_are_totals(sheet, layout):
        votes.side[:] = WINNER_FIRST  # A total is of both orders, unless the user says otherwise.
    if layout.is_sided and is_one_sided:
        sheet.notes.append("The same side wins every vote, so the sides are not those shown.")


def _read_ballots(
    sheet: Sheet, finder: ItemFinder, layout: Layout
) -> tuple[VoteReading, Ints, list[str]]:
    is_best_worst = layout.kind == "best-worst"
    found = ballots.READERS[layout.kind](sheet, layout, finder)
    if not found.orders:
        kind = "best-worst" if is_best_worst else "ranking"
        raise InputError(f"{sheet.name} has no {kind} answer with two items or more.")
    votes, rows = Comparisons.unchecked(**break_into_pairs(found.orders, is_best_worst)), found.rows
    counts = read_counts(sheet, layout, np.array(rows), np.ones(len(rows), bool))
    votes.weight *= counts[votes.ranking]
    votes = votes.where(votes.weight > 0)
    skipped = found.skipped | {"a count of 0": int((counts == 0).sum())}
    reading = VoteReading(sheet.name, sheet.form, votes, layout, skipped, sheet.notes)
    reading.shown_columns = found.columns
    return reading, np.array(rows)[votes.ranking], list(found.columns)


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
