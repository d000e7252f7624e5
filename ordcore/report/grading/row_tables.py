"""Rows of results as tables for a page or a notebook."""

from ordcore.grading.rows import Rows
from ordcore.pipeline.summary import Table

PREVIEW_ROWS, MAX_TEXT = 10, 80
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
    "The mean grade and each grade's share, had every item been graded, with 95% intervals from "
    "low to high. The mean of grades that are words is of their positions, from 1."
)
BOUNDARIES = (
    "At each score, the grades up to the lower one are as likely as those from the upper one. Its "
    "95% interval is from low to high. The items are the nearest on either side."
)


def as_table(title: str, rows: Rows, note: str = "", most: int = 200) -> Table:
    """The first `most` rows, with long texts cut short, and without empty columns."""
    if len(rows.rows) > most:
        note = f"The first {most:,} of {len(rows.rows):,} rows. {note}"
    shown = [
        [
            cell[:MAX_TEXT] + "..." if isinstance(cell, str) and cell[MAX_TEXT:] else cell
            for cell in row
        ]
        for row in rows.rows[:most]
    ]
    columns = range(len(rows.header))
    empty = [at for at in columns if all(row[at] in (None, "") for row in shown)]
    return Table(
        title, rows.header, shown, note, short_columns=list(columns), csv_only_columns=empty
    )


def people_tables(raters: Rows | None, graders: Rows | None, most: int = 200) -> list[Table]:
    """Flagged raters come first."""
    tables = [as_table("Graders", graders, GRADERS, most)] if graders else []
    if raters and any(raters.column("rater")):
        flag = raters.header.index("flag")
        flagged_first = raters._replace(rows=sorted(raters.rows, key=lambda row: not row[flag]))
        tables.append(as_table("Raters", flagged_first, RATERS, most))
    return tables


def share_tables(shares: Rows | None, most: int = 200) -> list[Table]:
    return [as_table(f"Grades by {shares.header[0]}", shares, SHARES, most)] if shares else []


def notebook_html(findings: list[str], rows: Rows, more: list[Table], read: list[str]) -> str:
    from ordcore.report.html import render  # Slow to import.

    tables = [as_table("Table", rows, "All are in `.table`.", PREVIEW_ROWS), *more]
    return render("notebook.html", findings=findings, tables=tables, read=read).decode()
