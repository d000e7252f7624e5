"""What a study's statistics step hands to the report: findings, tables and figures' captions."""

import json
from dataclasses import dataclass, field
from math import isnan
from pathlib import Path
from typing import Any, Self

from ordcore.storage import write_json

MEASURE_NAMES = {"mze": "MZE", "mae": "MAE", "c_error": "1 - C", "mmae": "MMAE"}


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
class Summary:
    title: str
    findings: list[str] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    # Numbers that only a figure shows.
    plotted: dict[str, Any] = field(default_factory=dict)

    def write(self, path: str | Path) -> None:
        tables = {name: vars(table) for name, table in self.tables.items()}
        write_json(Path(path), vars(self) | {"tables": tables})

    @classmethod
    def read(cls, path: str | Path) -> Self:
        content = json.loads(Path(path).read_bytes())
        return cls(**content | {"tables": {n: Table(**t) for n, t in content["tables"].items()}})


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    return None if isinstance(cell, float) and isnan(cell) else cell
