"""What a study's statistics step hands to the report: a verdict, tables and figures' captions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isnan
from pathlib import Path
from typing import Any, Self


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Any]]
    note: str = ""
    # The (row, column) of each cell to be shown in bold.
    marked: list[Any] = field(default_factory=list)
    # The (row, column, standard deviation) of each cell that is a mean.
    deviations: list[Any] = field(default_factory=list)
    # Columns that are shown to three decimals, as means are. The others get four.
    short_columns: list[int] = field(default_factory=list)
    # The rows and columns that only the CSV file has, so that its layout is always the same.
    csv_only_rows: list[int] = field(default_factory=list)
    csv_only_columns: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rows = [[_plain(cell) for cell in row] for row in self.rows]

    @classmethod
    def of(cls, title: str, frame: Any, note: str) -> Self:
        """From a DataFrame. Its column "sd, NAME" holds the standard deviations of column NAME."""
        header = [name for name in frame.columns if not name.startswith("sd, ")]
        table = cls(title, header, frame[header].astype(object).to_numpy().tolist(), note)
        table.deviations = [
            (row, column, _plain(value))
            for column, name in enumerate(header)
            for row, value in enumerate(frame.get(f"sd, {name}", []))
        ]
        return table

    @classmethod
    def stacked(cls, heading: str, parts: Mapping[str, Self]) -> Self:
        """Tables with one header, one under another. A new first column holds their keys."""
        first = next(iter(parts.values()))
        whole = replace(first, header=[heading, *first.header], rows=[], marked=[], deviations=[])
        whole.csv_only_rows, whole.csv_only_columns = [], [at + 1 for at in first.csv_only_columns]
        whole.short_columns = [at + 1 for at in first.short_columns]
        for key, part in parts.items():
            above = len(whole.rows)
            whole.marked += [(above + row, column + 1) for row, column in part.marked]
            whole.deviations += [(above + row, at + 1, sd) for row, at, sd in part.deviations]
            whole.csv_only_rows += [above + row for row in part.csv_only_rows]
            whole.rows += [[key, *row] for row in part.rows]
        return whole

    def mark_best(self, columns: Any, rows: range | None = None, sign: int = 1) -> Self:
        """In each row, the least of the columns; or with a `sign` of -1, the greatest."""
        for row in range(len(self.rows)) if rows is None else rows:
            cells = {at: self.rows[row][at] for at in columns if self.rows[row][at] is not None}
            best = min((sign * value for value in cells.values()), default=0.0)
            self.marked += [
                (row, at) for at, value in cells.items() if sign * value <= best + 1e-10
            ]
        return self

    def mark_significant(self, columns: range, below: float) -> Self:
        for at, row in enumerate(self.rows):
            self.marked += [
                (at, c) for c in columns if isinstance(row[c], float) and row[c] < below
            ]
        return self

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]


@dataclass
class LineChart:
    """A figure of one of the summary's tables. The other fields name its columns."""

    table: str
    x: str
    y: str
    # A line for each value of one column, in a panel for each value of another.
    line: str
    panel: str
    # Half the height of a band round each line.
    band: str | None = None
    log_x: bool = False


@dataclass
class Summary:
    title: str
    # What else there is to say after the verdict. Any claim of significance is from its test.
    findings: list[str] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    # The first figure leads the study.
    captions: dict[str, str] = field(default_factory=dict)
    charts: dict[str, LineChart] = field(default_factory=dict)
    # Numbers that only a figure shows, for a study that has drawings of its own in ordcore.report.
    plotted: dict[str, Any] = field(default_factory=dict)
    # The study's one answer, and the test that it rests on.
    verdict: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The keys of the tables and figures that repeat a paper's own analysis. They are shown apart.
    from_paper: list[str] = field(default_factory=list)
    # What each of the study's measures means, as a sentence.
    measures: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> Self:
        content = json.loads(path.read_bytes())
        tables = {name: Table(**table) for name, table in content["tables"].items()}
        charts = {name: LineChart(**chart) for name, chart in content["charts"].items()}
        return cls(**content | {"tables": tables, "charts": charts})


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    return None if isinstance(cell, float) and isnan(cell) else cell
