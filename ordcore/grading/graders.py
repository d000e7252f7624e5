"""Grades from several graders: their marks, their consensus, and how they differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, listing
from ordcore.grading.rows import Rows
from ordcore.inputs.ids import USUAL_HEADERS, Roster
from ordcore.inputs.labels import GradeColumn
from ordcore.inputs.reader import Reader, Source, name_of
from ordcore.inputs.sheet import Layouts, Sheet, folded
from ordcore.models.fusion.graders import Consensus, Marks, find_consensus

GRADE_HEADERS = ("grade", "label", "mark", "rating", "score")
FILE_HEADERS = ("picture", "image", "photo", "file", "file_name")
GRADER_HEADERS = ("grader", "expert", "marker", "annotator", "judge", "rater")


class Panel(NamedTuple):
    """Every mark, with its grader as an index into `names`."""

    names: list[str]
    marks: Marks

    @classmethod
    def of(cls, columns: Sequence[GradeColumn], positions: Sequence[Ints]) -> Self:
        written = [
            name for each in columns for name in each.graders or [each.name] * len(each.rows)
        ]
        item, position = np.concatenate([each.items for each in columns]), np.concatenate(positions)
        given = np.flatnonzero(position >= 0)
        spellings = {folded(written[at]): written[at] for at in given[::-1]}
        keys, grader = np.unique([folded(written[at]) for at in given], return_inverse=True)
        marks = Marks(
            item[given].astype(np.int64),
            grader,
            position[given].astype(np.float64),
            np.ones(len(given)),
        )
        return cls([spellings[key] for key in keys], marks)

    def ends(self, n_items: int) -> tuple[Ints, Ints]:
        """Each item's lowest and highest mark. Both are -1 if it has none."""
        item, position = self.marks.item, self.marks.position.astype(np.int64)
        highest = np.full(n_items, -1)
        np.maximum.at(highest, item, position)
        lowest = highest.copy()
        np.minimum.at(lowest, item, position)
        return lowest, highest

    def spreads(self, n_items: int) -> Ints:
        """How many grades apart each item's marks are, beyond what severity explains."""
        item, grader, position, _ = self.marks
        level = pd.Series(position + _consensus(self.marks)[1].severities[grader]).groupby(item)
        spread = (level.max() - level.min()).reindex(range(n_items), fill_value=0.0)
        lowest, highest = self.ends(n_items)
        return np.minimum(spread.round().to_numpy(np.int64), highest - lowest)

    def positions(self, n_items: int, among: Ints | None = None) -> Ints:
        """The average grader's grade of each item, within its marks. Only items `among` count."""
        kept = np.isin(self.marks.item, self.marks.item if among is None else among)
        items, consensus = _consensus(Marks._make(part[kept] for part in self.marks))
        lowest, highest = self.ends(n_items)
        position = np.full(n_items, -1)
        position[items] = consensus.positions.round(6).round().clip(lowest[items], highest[items])
        return position

    def rows(self, model: Any) -> Rows:
        """By the votes and features, `Fusion` can also compare graders who share no item."""
        severity, consistency = _consensus(self.marks)[1][2:]
        if by_number := getattr(model, "grader_severity_", None):
            numbers = list(map(str, range(len(self.names))))
            severity = np.array([by_number[number] for number in numbers])
            consistency = np.array([model.grader_consistency_[number] for number in numbers])
        item, grader, position, _ = self.marks
        steps = np.arange(position.max() + 1)
        # For each mark, how many marks of each grade the other graders gave to its item.
        own = np.unique([item, grader], axis=1, return_inverse=True)[1]
        others = _tally(item, position, steps)[item] - _tally(own, position, steps)[own]
        distance = np.abs(position[:, None] - steps)
        n_pairs, equal, near = (
            np.bincount(grader, (others * (distance <= most)).sum(axis=1))
            for most in (np.inf, 0, 1)
        )
        with np.errstate(invalid="ignore"):
            columns = np.bincount(grader), severity, consistency, equal / n_pairs, near / n_pairs
        header = ["grader", "marks", "severity", "consistency", "agreement", "within_one"]
        return Rows.of_columns(header, [self.names, *columns])


def _consensus(marks: Marks) -> tuple[Ints, Consensus]:
    """The items that have marks, and their consensus from the marks alone."""
    items, item = np.unique(marks.item, return_inverse=True)
    grader, nothing = np.unique(marks.grader, return_inverse=True)[1], np.empty((len(items), 0))
    return items, find_consensus(marks._replace(item=item, grader=grader), nothing, nothing)


def _tally(index: Ints, position: Any, steps: Any) -> Any:
    table = np.zeros((index.max() + 1, len(steps)))
    np.add.at(table, (index, position.astype(np.int64)), 1)
    return table


def headers_of_marks(id_column: str | None) -> Layouts:
    items = [*([id_column] if id_column else []), *USUAL_HEADERS]
    return [
        [item, who, grade] for item in items for who in GRADER_HEADERS for grade in GRADE_HEADERS
    ]


def read_marks(
    source: Source, reader: Reader, roster: Roster, id_column: str, is_of_folder: bool
) -> GradeColumn:
    """A long table: a row for each mark, with its item, grader and grade.

    The grades of a folder's pictures may lack the grader, as they have no column to be in.
    """
    layouts, item_headers = headers_of_marks(id_column), [id_column, "item", "item_id", "id"]
    if is_of_folder:
        item_headers += FILE_HEADERS
        layouts = [[item, grade] for item in item_headers for grade in GRADE_HEADERS]
    sheet = reader.read(source, layouts, name_of(source, "grades"))
    item, grade = _one_of(sheet, item_headers, "item"), _one_of(sheet, GRADE_HEADERS, "grade")
    rows = [row for row, cell in enumerate(sheet.columns[grade]) if cell]
    if is_of_folder and not any(map(sheet.get, GRADER_HEADERS)):
        if unused := [name for name in sheet.columns if name not in (item, grade)]:
            sheet.notes.append(f"Not used: {listing(map(repr, unused))}.")
        return GradeColumn(sheet, grade, rows, roster.named_in(sheet, item, rows))
    grader = _one_of(sheet, GRADER_HEADERS, "grader")
    graders = [sheet.columns[grader][row] for row in rows]
    if "" in graders:
        raise InputError(f"{sheet.where(rows[graders.index('')])}: the grader is blank.")
    items = roster.named_in(sheet, item, rows)
    if list(map(folded, (item, grader, grade))) != ["item", "grader", "grade"]:
        sheet.notes.append(f"Columns: item = {item}, grader = {grader}, grade = {grade}")
    used = item, grader, grade, sheet.get(roster.group_column or "")
    if unused := [name for name in sheet.columns if name not in used]:
        sheet.notes.append(f"Not used: {listing(map(repr, unused))}.")
    if n_repeats := len(rows) - len(set(zip(items, map(folded, graders), strict=True))):
        sheet.notes.append(
            f"{n_repeats:,} marks repeat an item and grader, and are averaged. If they are for "
            "different criteria, grade each one apart."
        )
    return GradeColumn(sheet, grade, rows, items, graders)


def _one_of(sheet: Sheet, headers: Sequence[str], role: str) -> str:
    found = list(dict.fromkeys(filter(None, map(sheet.get, headers))))
    if name := sheet.get(role) or (found[0] if len(found) == 1 else None):
        return name
    raise InputError(
        f"{sheet.name} must have the columns item, grader and grade, but it is not clear which is "
        f"the {role}. It has: {listing(sheet.columns, 20)}."
    )
