"""Read embeddings, from a column of lists or a .npy file."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.inputs.tables.cells import NumberCells, Vector
from ordcore.inputs.tables.columns import LARGEST
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet

MAX_WIDTH = 8192
MAX_NUMBERS = 2**28
# Lists up to this long, such as [0, 10], are categories if they recur.
MAX_CATEGORY_LIST = 8
# An array is checked so many rows at a time.
BATCH = 3000
# Stands for the array of --features where a column's name would.
ARRAY = "--features"


def holds_embeddings(sheet: Sheet, name: str) -> bool:
    """Whether the cells are lists of numbers, or such lists written out as a CSV file has them."""
    if isinstance(sheet.columns[name], NumberCells):
        return False
    first = next((cell for cell in sheet.columns[name] if not is_blank(cell)), "")
    numbers = _numbers(first)
    if len(numbers) > MAX_CATEGORY_LIST or (isinstance(first, Vector) and (numbers % 1).any()):
        return True
    return len(numbers) > 1 and len(set(sheet.columns[name])) > 0.6 * len(sheet.lines)


def embeddings_in(sheet: Sheet, name: str) -> NDArray[np.float32]:
    """A row for each item, which is NaN where its cell is blank."""
    cells = sheet.columns[name]
    rows = [row for row, cell in enumerate(cells) if not is_blank(cell)]
    if not rows:
        raise InputError(f"{sheet.name}: column {name!r} has no embeddings.")
    width = len(_numbers(cells[rows[0]]))
    _check_shape(len(cells), max(width, 1), f"{sheet.name}: column {name!r}")
    # Single precision, as encoders give them, so that every format gives the same grades.
    vectors = np.full((len(cells), width), np.nan, np.float32)
    for row in rows:
        values = _numbers(cells[row])
        if len(values) != width or not width:
            found = f"{len(values):,} numbers" if len(values) else repr(cells[row][:40])
            raise InputError(
                f"{sheet.where(row)}: column {name!r} has {found}, and not a list of "
                f"{width or 'some'} numbers. If it is no embedding, name it in "
                f"{sheet.option('ignore')}."
            )
        if not (np.abs(values) <= LARGEST).all():
            raise InputError(f"{sheet.where(row)}: the list in {name!r} has NaN or infinity.")
        vectors[row] = values
    return vectors


def read_array(source: Any, sheet: Sheet) -> Any:
    """`source` is an array, or the path of a .npy file, with a row for each of the sheet's."""
    is_file = isinstance(source, str | os.PathLike)
    name = os.path.basename(source) if is_file else "features"
    if is_file and os.path.isfile(source) and os.path.getsize(source) > 8 * MAX_NUMBERS + 2**16:
        raise InputError(f"{name} is larger than the limit of {MAX_NUMBERS:,} numbers.")
    try:
        array = np.lib.format.open_memmap(source, mode="r") if is_file else np.asarray(source)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None
    except Exception as error:  # NumPy passes on whatever parsing the file's header raises.
        raise InputError(f"{name} is not a whole .npy array of numbers: {error}") from None
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.shape[1]:
        raise InputError(
            f"{name} has the shape {array.shape} and the type {array.dtype}. It must be a table of "
            "numbers, with a row for each item."
        )
    _check_shape(len(array), array.shape[1], name)
    if len(array) != len(sheet.lines):
        raise InputError(
            f"{name} has {len(array):,} rows, but {sheet.name} has {len(sheet.lines):,} items. "
            "They must be the same items, in the same order."
        )
    for start in range(0, len(array), BATCH):
        is_sound = (np.abs(array[start : start + BATCH].astype(float)) <= LARGEST).all(axis=1)
        if not is_sound.all():
            raise InputError(f"{name}: row {start + is_sound.argmin() + 1} has NaN or infinity.")
    return array.astype(np.float32, copy=False)


def _check_shape(n_rows: int, width: int, name: str) -> None:
    if width > MAX_WIDTH or n_rows * width > MAX_NUMBERS:
        raise InputError(
            f"{name} has {n_rows:,} rows of {width:,} numbers. The limits are {MAX_WIDTH:,} in a "
            f"row and {MAX_NUMBERS:,} in all."
        )


def _numbers(cell: str) -> Floats:
    """Empty unless the cell is a list of numbers."""
    if isinstance(cell, Vector):
        return cell.values
    if cell[:1] + cell[-1:] != "[]":
        return np.empty(0)
    try:
        return np.array(cell[1:-1].replace(",", " ").split(), np.float64)
    except ValueError:
        return np.empty(0)
