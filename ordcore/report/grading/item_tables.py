"""The table of every item, in which a reader looks one up."""

import io
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, counted
from ordcore.core.normal import Z
from ordcore.grading.grade.grade import Grading
from ordcore.grading.rank.rank import Ranking
from ordcore.grading.rows import Rows
from ordcore.inputs.pictures import Picture
from ordcore.inputs.tables.sheet import Sheet
from ordcore.report.grading import row_tables
from ordcore.report.grading.row_tables import column, left_out, output, shortened, span, table_of
from ordcore.report.pages.charts import Axis
from ordcore.report.pages.tables import Cell, Column, PageTable

MAX_TEXT, MAX_THUMBNAILS, THUMBNAIL_SIDE = 300, 2000, 96


def graded_items(grading: Grading) -> PageTable:
    """From the highest score. Where not all fit, the flagged items go first."""
    project, found, scale = grading.project, grading.assessment, grading.project.grades.scale
    by_need = np.lexsort([-found.score, grading.reasons == ""]).tolist()[: row_tables.MAX_ROWS]
    items = sorted(by_need, key=lambda item: -found.score[item])
    rows = grading.rows._replace(rows=[grading.rows.rows[item] for item in items])
    position = np.where(project.position >= 0, project.position, found.position)[items].tolist()
    is_predicted = (project.position[items] < 0).tolist()
    # The range of a given grade is that of its marks, which says nothing if they are all alike.
    ranges = [
        Cell(span(scale[low], scale[high], ""), low + high) if predicted or low < high else Cell("")
        for low, high, predicted in zip(
            *grading.ranges[:, items].tolist(), is_predicted, strict=True
        )
    ]
    # Rounding must not turn a prediction into a certainty.
    chances = [
        Cell(
            "" if not predicted else ">99%" if chance > 0.99 else f"{chance:.0%}",
            chance if predicted else None,
        )
        for chance, predicted in zip(
            found.probabilities[items, position].round(4).tolist(), is_predicted, strict=True
        )
    ]
    columns = [
        column("Item", [project.ids[item] for item in items]),
        Column("Grade", [Cell(scale[at], at) for at in position], is_filter=True),
        column("Source", rows.column("source"), is_filter=True),
        Column("Range", ranges),
        Column("Chance", chances, is_numeric=True),
        column("Flag", rows.column("reason"), is_filter=True),
        column("Rank", rows.column("rank")),
        *_score_columns(rows),
    ]
    if group := project.items.group_column:
        columns.append(_group_column(group, project.items.written_groups, project.group, items))
    if project.by and project.roles.by and project.roles.by != group:
        names, member = project.by
        columns.append(
            column(project.roles.by, [names[member[at]] for at in items], is_filter=True)
        )
    content, remarks = _content(
        project.sheet, project.roles.texts, project.pictures, items, by_need
    )
    note = (
        "The model gives the range of a predicted grade a probability of at least 90%, and the "
        "chance is that of the grade itself. The range of a given grade is that of its marks. The "
        "interval is that of the score, and can reach more grades than the range does. It is for "
        "95%, and part of a score's error moves the boundaries between the grades with it, which "
        "changes no grade. So for the grade, go by the range."
    )
    if omitted := left_out(len(items), len(project.ids), output("table")):
        note = f"{omitted} Flagged items were taken first, and then the highest scores. {note}"
    return table_of("Items" if omitted else "Every item", columns + content, note + remarks, True)


def ranked_items(ranking: Ranking) -> PageTable:
    voted, most = ranking.voted, row_tables.MAX_ROWS
    rows, items = ranking.rows._replace(rows=ranking.rows.rows[:most]), ranking.row_items[:most]
    ranges = zip(rows.column("rank_low"), rows.column("rank_high"), strict=True)
    columns = [
        column("Item", [voted.items.ids[item] for item in items]),
        column("Rank", rows.column("rank")),
        Column("Range of ranks", [Cell(span(*ends, ",")) for ends in ranges], is_numeric=True),
        *_score_columns(rows),
        column("Votes", rows.column("votes"), ",.1f"),
    ]
    note = "An item's rank is within its range with a probability of 95%. Scores are in logits."
    if voted.baseline is not None:
        columns.append(with_intervals("Beats the baseline", rows, "chance", ".0%"))
        columns.append(with_intervals("Rating", rows, "rating", ".0f"))
        note += f" The baseline is {voted.items.ids[voted.baseline]}."
    if any(board.model.component.any() for board in ranking.boards):
        columns.append(column("Component", rows.column("component"), is_filter=True))
        note += " Items of different components never meet, and cannot be compared."
    if group := voted.items.group_column:
        numbers = np.unique(voted.items.groups, return_inverse=True)[1]
        columns.append(_group_column(group, voted.items.written_groups, numbers, items))
    if voted.by is not None:
        columns.append(column(voted.by, [row[-1] for row in rows.rows], is_filter=True))
    if voted.sheet is not None:
        content, remarks = _content(voted.sheet, voted.texts, voted.pictures, items, items)
        columns, note = columns + content, note + remarks
    omitted = left_out(most, len(ranking.rows.rows), output("table"))
    return table_of(
        "Items" if omitted else "Every item", columns, f"{omitted} {note}".strip(), True
    )


def with_intervals(title: str, rows: Rows, name: str, form: str) -> Column:
    """From the column `name` and the two after it, which are the ends of its interval."""
    at, cells = rows.header.index(name), []
    for value, low, high in (row[at : at + 3] for row in rows.rows):
        ends = "" if low == high else f" ({span(low, high, form)})"
        cells.append(Cell("" if value is None else format(value, form) + ends))
    return Column(title, cells, is_numeric=True)


def _score_columns(rows: Rows) -> list[Column]:
    scores, errors = rows.column("score"), rows.column("se")
    ends = [
        (None, None) if error is None else (score - Z * error, score + Z * error)
        for score, error in zip(scores, errors, strict=True)
    ]
    axis = Axis.around(ends)
    intervals = [
        Cell("") if low is None else Cell(span(low, high), bar=axis.bar(score, low, high))
        for score, (low, high) in zip(scores, ends, strict=True)
    ]
    return [column("Score", scores), Column("95% interval", intervals, is_numeric=True)]


def _group_column(name: str, written: list[str], numbers: Ints, items: list[int]) -> Column:
    """A group that the file spells in several ways is one choice of the filter."""
    spelling = dict(zip(numbers[::-1].tolist(), written[::-1], strict=True))
    return column(name, [spelling[number] for number in numbers[items].tolist()], is_filter=True)


def _content(
    sheet: Sheet,
    text_columns: Sequence[str],
    pictures: Sequence[Picture],
    items: list[int],
    by_need: list[int],
) -> tuple[list[Column], str]:
    """The items' texts and thumbnails, and a remark on what is left out of them."""
    columns, remarks = [], ""
    if pictures:
        chosen = list(dict.fromkeys(by_need))
        with progress.steps("Making thumbnails", chosen[:MAX_THUMBNAILS]) as each_item:
            thumbnails = {item: _thumbnail(pictures[item]) for item in each_item}
        columns.append(Column("Picture", [Cell("", jpeg=thumbnails.get(at, b"")) for at in items]))
        if (n_made := sum(map(bool, thumbnails.values()))) < len(chosen):
            remarks += (
                f" Only {counted(n_made, 'item has', 'items have')} a thumbnail. {sheet.name} has "
                "the pictures."
            )
    texts = {name: sheet.cells_at(name, items) for name in text_columns}
    for name, cells in texts.items():
        columns.append(column(name, [shortened(cell, MAX_TEXT) for cell in cells]))
    if any(cell[MAX_TEXT:] for cells in texts.values() for cell in cells):
        remarks += (
            f" Only the first {MAX_TEXT} characters of a text are shown and searched. The whole "
            f"texts are in {sheet.name}."
        )
    return columns, remarks


def _thumbnail(picture: Picture) -> bytes:
    """Empty if it cannot be read. A ranking does not depend on its pictures."""
    jpeg = io.BytesIO()
    with suppress(InputError):
        image = picture.open()
        image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        image.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()
