"""Print a script's tables between the marks that they have in the docs."""

import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

MARK = "<!-- figures: {} -->"
PERCENT = ".1%"


def show(name: str, *paragraphs: str) -> None:
    mark = MARK.format(name)
    print(mark, "\n\n".join(paragraphs), mark, sep="\n", end="\n\n", flush=True)


def markdown(table: pd.DataFrame, formats: Mapping[str, str] | None = None) -> str:
    """The index comes first. A fraction has three decimals, unless its column has a format."""

    def cell(column: str, value: object) -> str:
        usual = ".3f" if isinstance(value, float) else ""
        return "" if pd.isna(value) else format(value, (formats or {}).get(column, usual))

    table = table.reset_index()
    rows = [table.columns, *(map(cell, table.columns, row) for row in table.itertuples(False))]
    header, *lines = (f"| {' | '.join(map(str, row))} |" for row in rows)
    return "\n".join([header, "|---" * table.shape[1] + "|", *lines])


def plus_or_minus(means: pd.Series, doubts: pd.Series) -> pd.Series:
    return means.map("{:.3f}".format) + doubts.map(" ± {:.3f}".format)


def machine() -> str:
    cpu = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else None
    processor = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores of {processor}, with Python {platform.python_version()}"
