"""What a study's statistics step hands to the report: findings, tables and figures' captions."""

import json
from dataclasses import asdict, dataclass, field
from math import isnan
from pathlib import Path
from typing import Any, Self

from ordcore.core.storage import write_json


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Any]]
    note: str = ""
    # The (row, column) of each cell to be shown in bold.
    marked: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rows = [[_plain(cell) for cell in row] for row in self.rows]

    @classmethod
    def of(cls, title: str, frame: Any, note: str) -> Self:
        """From a DataFrame."""
        return cls(title, list(frame.columns), frame.astype(object).to_numpy().tolist(), note)

    def mark_least(self, columns: range, rows: range | None = None) -> Self:
        for row in range(len(self.rows)) if rows is None else rows:
            cells = {at: self.rows[row][at] for at in columns if self.rows[row][at] is not None}
            least = min(cells.values(), default=0.0)
            self.marked += [(row, at) for at, value in cells.items() if value <= least + 1e-10]
        return self

    def mark_significant(self, columns: range) -> Self:
        for at, row in enumerate(self.rows):
            self.marked += [(at, c) for c in columns if isinstance(row[c], float) and row[c] < 0.05]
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


@dataclass
class Summary:
    title: str
    findings: list[str] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    charts: dict[str, LineChart] = field(default_factory=dict)
    # Numbers that only a figure shows, for a study that has drawings of its own in ordcore.report.
    plotted: dict[str, Any] = field(default_factory=dict)

    def write(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> Self:
        content = json.loads(path.read_bytes())
        tables = {name: Table(**table) for name, table in content["tables"].items()}
        charts = {name: LineChart(**chart) for name, chart in content["charts"].items()}
        return cls(**content | {"tables": tables, "charts": charts})


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    return None if isinstance(cell, float) and isnan(cell) else cell
