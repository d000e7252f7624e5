"""Rows of results as tables for a page or a notebook."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ordcore.grading.rows import Rows
from ordcore.report.pages.tables import Cell, Column, PageTable

PREVIEW_ROWS, PREVIEW_TEXT = 10, 80
# A browser takes seconds to open a page with more.
MAX_ROWS = 50_000
RATERS = (
    "Agreement is the share of a rater's preferences that the other raters' scores share. Misfit "
    "is near 1 for a typical rater, and higher for a surprising one. Side bias is in logits, for "
    "the first side. Weight is how much a vote counts beside a typical one."
)
GRADERS = (
    "Severity is in grades below the average grader. Consistency is the share of a grader's "
    "variance that is not noise. Agreement is how often another grader gave the same item the "
    "same grade, or one within one."
)
SHARES = (
    "The mean grade and each grade's share, had every item been graded, with 95% intervals. The "
    "mean of grades that are words is of their positions, from 1."
)


def column(name: str, values: Sequence[Any], form: str = "z.2f", is_filter: bool = False) -> Column:
    """A float is shown in this `form`, and None as a blank."""

    def text(value: Any) -> str:
        if isinstance(value, float):
            return format(value, form)
        return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

    is_numeric = any(isinstance(value, int | float) for value in values)
    return Column(name, [Cell(text(value)) for value in values], is_numeric, is_filter)


def span(low: Any, high: Any, form: str = "z.2f") -> str:
    """An interval in words, or its one value if both ends read alike."""
    ends = [] if low is None else [format(low, form), format(high, form)]
    return " to ".join(dict.fromkeys(ends))


def shortened(text: str, length: int) -> str:
    return text[:length] + "..." if text[length:] else text


def table_of(
    title: str, columns: Sequence[Column], note: str = "", is_for_lookup: bool = False
) -> PageTable:
    """Without the columns that are empty."""
    filled = [each for each in columns if any(cell.text or cell.jpeg for cell in each.cells)]
    return PageTable(title, filled, note, is_for_lookup=is_for_lookup)


def as_table(
    title: str,
    rows: Rows,
    note: str = "",
    whole: str = "",
    most: int = MAX_ROWS,
    form: str = "z.2f",
) -> PageTable:
    """The first `most` rows. `whole` says where the reader finds them all."""
    note = f"{left_out(most, len(rows.rows), whole)} {note}".strip()
    cells = zip(*rows.rows[:most], strict=True)
    columns = [column(name, each, form) for name, each in zip(rows.header, cells, strict=False)]
    return table_of(title, columns, note)


def left_out(n_shown: int, n_rows: int, whole: str) -> str:
    if n_rows <= n_shown:
        return ""
    return f"This shows {n_shown:,} of {n_rows:,} rows. All of them are in {whole}."


def in_words(rows: Rows) -> Rows:
    """With "Side bias" for the header side_bias. It must have no header of the user's."""
    return rows._replace(header=[name.replace("_", " ").capitalize() for name in rows.header])


def people_tables(
    raters: Rows | None, graders: Rows | None, most: int = MAX_ROWS
) -> list[PageTable]:
    """Flagged raters come first."""
    tables = []
    if graders:
        tables.append(as_table("Graders", in_words(graders), GRADERS, output("graders"), most))
    if raters and any(raters.column("rater")):
        flag = raters.header.index("flag")
        raters = raters._replace(rows=sorted(raters.rows, key=lambda row: not row[flag]))
        tables.append(as_table("Raters", in_words(raters), RATERS, output("raters"), most))
    return tables


def output(name: str) -> str:
    """Where a table of the result is, for users of the command and of Python."""
    option = "out" if name == "table" else name
    return f"the file that --{option} writes, or result.{name} in Python"


def preview(title: str, rows: Rows, name: str, most: int = PREVIEW_ROWS) -> PageTable:
    """The start of one of a result's DataFrames, with long texts cut short."""
    start = [
        [shortened(cell, PREVIEW_TEXT) if isinstance(cell, str) else cell for cell in row]
        for row in rows.rows[:most]
    ]
    note = left_out(most, len(rows.rows), f"`.{name}`")
    return as_table(title, rows._replace(rows=start), note, form="z.3f")


def notebook_html(findings: list[str], rows: Rows, more: list[PageTable], read: list[str]) -> str:
    from ordcore.report.html import render  # Slow to import.

    tables = [preview("Table", rows, "table"), *(replace(each, is_folded=True) for each in more)]
    return render("notebook.html", findings=findings, tables=tables, read=read).decode()
