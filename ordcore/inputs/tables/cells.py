"""Typed values as cells of text, so that every format is read by the same rules."""

import datetime
import json
import math
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.inputs.tables.numbers import Exact

# The most cells that a workbook's sheet, a Parquet file or a JSON file may have.
MAX_CELLS = 10_000_000
# How deeply records may be nested.
MAX_DEPTH = 20
# Lists of numbers up to this long keep their text, since they may be ids.
SHORT_LIST = 64


class Vector(str):
    """A cell that holds a list of numbers, such as an embedding."""

    values: Floats

    def __new__(cls, values: Any) -> Self:
        array = np.asarray(values, np.float64)
        is_short = len(array) <= SHORT_LIST
        text = str(np.asarray(values).tolist()) if is_short else f"[{len(array)} numbers]"
        cell = super().__new__(cls, text)
        cell.values = array
        return cell


class NumberCells(Sequence[str]):
    """A column of numbers, which is written out as text only if something asks for its cells."""

    def __init__(self, numbers: NDArray[Any], write: Callable[[], list[str]]) -> None:
        self.numbers, self._write = numbers, write

    @cached_property
    def cells(self) -> list[str]:
        return self._write()

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Any) -> Any:
        if "cells" in vars(self):
            return self.cells[at]
        found = self.numbers[at].tolist()
        return list(map(as_cell, found)) if isinstance(at, slice) else as_cell(found)

    def __delitem__(self, at: slice) -> None:
        del self.cells[at]
        self.numbers = np.delete(self.numbers, at)

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)


def has_no_empty_cell(cells: Sequence[str]) -> bool:
    return not np.isnan(cells.numbers).any() if isinstance(cells, NumberCells) else all(cells)


def as_cell(value: Any) -> str:
    if type(value) is float and math.isfinite(value) and not value.is_integer():  # The usual case.
        return Exact(value)
    if isinstance(value, str):
        # JSON can hold half of a surrogate pair, which no output could.
        return value.strip() if value.isascii() else value.encode(errors="replace").decode().strip()
    if isinstance(value, list | tuple | np.ndarray | dict):
        return _nested(value)
    if _is_missing(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value)
    if isinstance(value, int | np.integer):
        return Exact(value)
    if isinstance(value, float | np.floating | Decimal):
        # Whole numbers become floats in workbooks, and in pandas beside blanks.
        number = float(value)
        is_whole = number.is_integer() and abs(number) < 1e15
        return Exact(int(number) if is_whole else value) if np.isfinite(number) else str(number)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)


def _is_missing(value: Any) -> bool:
    if value is None or type(value) in (int, float):
        return value is None or value != value
    import pandas as pd  # Slow to import, and most files need none.

    return bool(pd.isna(value))


def _nested(value: Any) -> str:
    if not len(value):
        return ""
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "iuf":
        return Vector(value)
    if not isinstance(value, dict) and _are_numbers(value):
        return Vector(value)
    return as_cell(json.dumps(value, ensure_ascii=False, default=_plain))


def _are_numbers(values: Any) -> bool:
    types = set(map(type, values))
    if not all(issubclass(each, float | np.number) or each is int for each in types):
        return False
    return int not in types or not max(map(abs, values)) >= 2**63


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
