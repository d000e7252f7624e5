"""The tables step: each table as CSV, Markdown and LaTeX."""

from collections.abc import Callable
from pathlib import Path

from ordcore.report.cells import csv_bytes, for_latex, for_markdown, shown
from ordcore.storage import write_bytes
from ordcore.studies.steps import Step
from ordcore.studies.summary import Summary, Table


def run(step: Step) -> None:
    tables = Summary.read(step.inputs["summary"][0]).tables
    for file in map(Path, step.outputs):
        write_bytes(file, FORMATS[file.suffix](tables[file.stem]))


def as_csv(table: Table) -> bytes:
    """Every digit is kept. A table with no rows says why."""
    return csv_bytes(table.header, table.rows or [[table.note] + [""] * (len(table.header) - 1)])


def as_markdown(table: Table) -> bytes:
    rule = ["---:" if numeric else "---" for numeric in numeric_columns(table)]
    rows = [list(map(for_markdown, table.header)), rule, *_cells(table, for_markdown, "**%s**")]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"### {for_markdown(table.title)}\n\n{grid}\n\n{for_markdown(table.note)}\n".encode()


def as_latex(table: Table) -> bytes:
    """Needs the booktabs package."""
    rows = [list(map(for_latex, table.header)), *_cells(table, for_latex, r"\textbf{%s}")]
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{for_latex(f'{table.title}. {table.note}')}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
        "",
    ]
    return "\n".join(lines).encode()


FORMATS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}


def numeric_columns(table: Table) -> list[bool]:
    columns = range(len(table.header))
    return [any(isinstance(row[at], int | float) for row in table.rows) for at in columns]


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    cells = [[escape(shown(cell)) for cell in row] for row in table.rows]
    for row, column in table.marked:
        cells[row][column] = bold % cells[row][column]
    return cells
