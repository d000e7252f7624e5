"""The tables step: each table as CSV, Markdown and a LaTeX float that needs only booktabs."""

import re
import textwrap
from typing import Any

import pandas as pd
from tabulate import tabulate

from ordcore.core.files import write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.summary import Summary, Table
from ordcore.report.cells import Grid, as_grid, csv_bytes, for_latex, for_markdown
from ordcore.report.studies.page_fit import Block, Cell, FittedTable

MAX_NOTE_CHARACTERS = 1600


def run(job: Job) -> None:
    tables = Summary.read(job.inputs.summaries[0]).tables
    for file in job.outputs:
        table = tables[file.stem]
        if file.suffix == ".tex":
            write_bytes(file, as_latex(table, file.stem))
        else:
            write_bytes(file, as_csv(table) if file.suffix == ".csv" else as_markdown(table))


def as_csv(table: Table) -> bytes:
    """Every digit is kept, and standard deviations come last. A table with no rows says why."""
    deviations = {(row, column): value for row, column, value in table.deviations}
    columns = sorted({column for _, column in deviations})
    header = [*table.header, *(f"sd, {table.header[column]}" for column in columns)]
    rows: list[list[Any]] = [
        [*row, *(deviations.get((at, column)) for column in columns)]
        for at, row in enumerate(table.rows)
    ]
    return csv_bytes(header, rows or [[table.note] + [""] * (len(header) - 1)])


def as_markdown(table: Table) -> bytes:
    grid = as_grid(table)
    cells = [
        [
            f"**{cell}**" if is_bold else cell
            for cell, is_bold in zip(map(for_markdown, row), bold, strict=True)
        ]
        for row, bold in zip(grid.rows, grid.bold, strict=True)
    ]
    alignment = ["right" if numeric else "left" for numeric in grid.numeric]
    header = list(map(for_markdown, grid.header))
    text = tabulate(
        cells, header, "pipe", disable_numparse=True, colalign=alignment if cells else None
    )
    return f"### {for_markdown(table.title)}\n\n{text}\n\n{for_markdown(table.note)}\n".encode()


def as_latex(table: Table, name: str) -> bytes:
    return grid_as_latex(as_grid(table), table.title, table.note, name)


def grid_as_latex(grid: Grid, title: str, note: str, name: str) -> bytes:
    """A float for each page that it takes. Its label is tab:NAME."""
    note = textwrap.shorten(note, MAX_NOTE_CHARACTERS, placeholder=" ...")
    fitted, label = FittedTable(grid, title, note), f"tab:{name}"
    pages = [[_tabular(fitted, block) for block in page] for page in fitted.pages()]
    floats = []
    for at, page in enumerate(pages):
        caption = rf"\caption{{{for_latex(title)}}}\label{{{label}}}"
        heading = rf"Table~\ref{{{label}}}, continued\par" if at else caption
        ending = [rf"\smallskip\parbox{{\linewidth}}{{{for_latex(note)}}}"] if note else []
        lines = [r"\begin{table}[htbp]", r"\centering", heading, r"\smallskip\footnotesize"]
        lines += [rf"\setlength{{\tabcolsep}}{{{fitted.gap / 2:g}pt}}", "\\medskip\n".join(page)]
        floats.append("\n".join([*lines, *ending, r"\end{table}"]) + "\n")
    # LaTeX can hold back only so many floats.
    return ("\\clearpage\n" if len(floats) > 2 else "").join(floats).encode()


def _tabular(table: FittedTable, block: Block) -> str:
    grid = table.grid
    sides = ["r" if numeric else "l" for numeric in grid.numeric]
    has_spread = [any("±" in row[at] for row in grid.rows) for at in range(len(sides))]

    def cell(row: int, at: int) -> str:
        text = _cell(table.rows[row][at], sides[at], "t", grid.bold[row][at])
        if has_spread[at] and "±" not in grid.rows[row][at]:
            # So that an average lines up with the means above it.
            text += r"\phantom{ $\pm$ 0.000}"
        return text

    frame = pd.DataFrame(
        [[cell(row, at) for at in block.columns] for row in block.rows],
        columns=[_cell(table.header[at], sides[at], "b", False) for at in block.columns],
    )
    column_format = "".join(sides[at] for at in block.columns)
    return f"{frame.style.hide().to_latex(column_format=column_format, hrules=True)}\\par"


def _cell(cell: Cell, side: str, anchor: str, is_bold: bool) -> str:
    lines = [re.sub(r"(?:^|(?<= to ))-(?=\d)", "$-$", for_latex(line)) for line in cell]
    lines = [rf"\textbf{{{line}}}" if is_bold else line for line in lines]
    if len(lines) == 1:
        return lines[0]
    stacked = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"
