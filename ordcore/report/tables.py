"""The tables step: each table as CSV, Markdown and LaTeX."""

from collections.abc import Callable

import pandas as pd
from tabulate import tabulate

from ordcore.core.storage import write_bytes
from ordcore.pipeline.job import Job
from ordcore.pipeline.summary import Summary, Table
from ordcore.report.cells import csv_bytes, for_latex, for_markdown, shown


def run(job: Job) -> None:
    tables = Summary.read(job.inputs.summaries[0]).tables
    for file in job.outputs:
        write_bytes(file, FORMATS[file.suffix](tables[file.stem]))


def as_csv(table: Table) -> bytes:
    """Every digit is kept. A table with no rows says why."""
    return csv_bytes(table.header, table.rows or [[table.note] + [""] * (len(table.header) - 1)])


def as_markdown(table: Table) -> bytes:
    cells = _cells(table, for_markdown)
    for row, column in table.marked:
        cells[row][column] = f"**{cells[row][column]}**"
    alignment = ["right" if numeric else "left" for numeric in numeric_columns(table)]
    header = list(map(for_markdown, table.header))
    grid = tabulate(
        cells, header, "pipe", disable_numparse=True, colalign=alignment if cells else None
    )
    return f"### {for_markdown(table.title)}\n\n{grid}\n\n{for_markdown(table.note)}\n".encode()


def as_latex(table: Table) -> bytes:
    """Needs the booktabs package."""
    cells = _cells(table, for_latex)
    for row, column in table.marked:
        cells[row][column] = rf"\textbf{{{cells[row][column]}}}"
    styler = pd.DataFrame(cells, columns=list(map(for_latex, table.header))).style.hide()
    text: str = styler.to_latex(
        column_format="".join("r" if numeric else "l" for numeric in numeric_columns(table)),
        position_float="centering",
        hrules=True,
        caption=for_latex(f"{table.title}. {table.note}"),
    )
    return text.encode()


FORMATS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}


def numeric_columns(table: Table) -> list[bool]:
    columns = range(len(table.header))
    return [any(isinstance(row[at], int | float) for row in table.rows) for at in columns]


def _cells(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    return [[escape(shown(cell)) for cell in row] for row in table.rows]
