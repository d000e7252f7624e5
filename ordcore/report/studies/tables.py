"""The tables step: each table as CSV, Markdown and LaTeX."""

from typing import Any

from tabulate import tabulate

from ordcore.core.files import write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.summary import Summary, Table
from ordcore.report.cells import as_grid, csv_bytes, for_markdown
from ordcore.report.studies.latex import as_latex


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
