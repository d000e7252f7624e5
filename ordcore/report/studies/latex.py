"""Tables and figures as LaTeX floats. A table needs only booktabs."""

import re
import textwrap

import pandas as pd

from ordcore.pipeline.summary import Table
from ordcore.report.cells import as_grid, for_latex
from ordcore.report.studies.page_fit import Block, Cell, FittedTable

MAX_NOTE_CHARACTERS = 1600


def as_latex(table: Table, name: str) -> bytes:
    """A float for each page that it takes. Its label is tab:NAME."""
    note = textwrap.shorten(table.note, MAX_NOTE_CHARACTERS, placeholder=" ...")
    fitted, label = FittedTable(as_grid(table), table.title, note), f"tab:{name}"
    pages = [[_tabular(fitted, block) for block in page] for page in fitted.pages()]
    floats = []
    for at, page in enumerate(pages):
        caption = rf"\caption{{{for_latex(table.title)}}}\label{{{label}}}"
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
    lines = [re.sub(r"^-(?=\d)", "$-$", for_latex(line)) for line in cell]
    lines = [rf"\textbf{{{line}}}" if is_bold else line for line in lines]
    if len(lines) == 1:
        return lines[0]
    stacked = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"
