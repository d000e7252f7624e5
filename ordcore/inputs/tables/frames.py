"""A sheet from columns that have types: those of a DataFrame or a Parquet file."""

from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.distinct import distinct_values, in_order_of_appearance
from ordcore.core.errors import InputError
from ordcore.inputs.tables.cells import MAX_CELLS, MAX_DEPTH, NumberCells, as_cell
from ordcore.inputs.tables.sheet import KnownCells, Sheet

MAX_UNPACKED_BYTES = 2**29
# Rows are unpacked a few at a time, since one long text may stand for every cell of a column.
BATCH_ROWS = 256


def sheet_of_frame(frame: pd.DataFrame, name: str, form: str = "DataFrame") -> Sheet:
    """Rows are numbered from 1. A named index is a column, and so is one of text."""
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError(f"{name} has several levels of column names. Give each column one name.")
    if not len(frame):
        raise InputError(f"{name} has no rows.")
    sheet = Sheet(name, {}, array("q", np.arange(1, len(frame) + 1).tobytes()), "", form)
    columns = [*_index_columns(frame), *frame.items()]
    flat = [each for title, values in columns for each in _as_columns(str(title), values)]
    sheet.name_columns([as_cell(title) for title, _ in flat], [cells for _, cells in flat])
    for title, values in columns:
        if isinstance(values.dtype, pd.CategoricalDtype) and (found := sheet.get(str(title))):
            sheet.categories[found] = list(map(as_cell, values.dtype.categories))
            if values.dtype.ordered:
                sheet.orders[found] = sheet.categories[found]
    return sheet


def _index_columns(frame: pd.DataFrame) -> Iterator[tuple[Any, Any]]:
    index = frame.index
    if index.names == [None] and index.inferred_type == "string":
        index = index.rename("id")
    for level, title in enumerate(index.names):
        if title is not None and title not in frame.columns:
            yield title, index.get_level_values(level)


def _as_columns(title: str, values: Any) -> Iterable[tuple[str, Any]]:
    if values.dtype not in (np.dtype(np.float64), np.dtype(np.int64)):
        return _written(title, values)
    return [(title, NumberCells(values.to_numpy(), lambda: next(iter(_written(title, values)))[1]))]


def _written(title: str, values: Any) -> Iterable[tuple[str, list[str]]]:
    """Ids and answers repeat, so each is turned into a cell only once."""
    dtype = values.dtype
    is_number = (dtype.kind in "iub" or dtype == np.float64) and getattr(dtype, "isnative", True)
    is_text = isinstance(dtype, pd.StringDtype)
    if (
        is_number
        or isinstance(dtype, pd.CategoricalDtype)
        or (is_text and dtype.storage == "pyarrow")
    ):
        codes, found = pd.factorize(values, use_na_sentinel=False)
        return [
            (title, KnownCells(list(map(as_cell, found.tolist())), in_order_of_appearance(codes)))
        ]
    # pandas would compare Python's own strings only up to a NUL character.
    if (is_text or dtype == np.dtype(object)) and set(map(type, texts := values.tolist())) == {str}:
        distinct = distinct_values(texts)
        return [(title, KnownCells([as_cell(texts[at]) for at in distinct.firsts], distinct))]
    return _flattened(title, values.array)


def _flattened(
    title: str, values: Iterable[Any], depth: int = 0
) -> Iterator[tuple[str, list[str]]]:
    """The fields of a column of records become columns, with names such as meta.length."""
    values = list(values)
    fields = dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)
    others = (value for value in values if not isinstance(value, dict))
    if not fields or depth == MAX_DEPTH or any(map(as_cell, others)):
        yield title, list(map(as_cell, values))
        return
    for key in fields:
        inner = (value.get(key) if isinstance(value, dict) else None for value in values)
        yield from _flattened(f"{title}.{key}", inner, depth + 1)


def read_parquet(path: Path, name: str) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            _check_size(file.metadata, name)
            batches, size = [], 0
            for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                batches.append(batch)
                size += batch.nbytes
                if size > MAX_UNPACKED_BYTES:
                    raise MemoryError
            table = pa.Table.from_batches(batches, file.schema_arrow)
        frame = table.to_pandas(integer_object_nulls=True, use_threads=False)
    except MemoryError:
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB. Leave "
            "out the columns that are not needed, or give embeddings as a .npy file."
        ) from None
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name} is damaged, or is not a Parquet file: {error}") from None
    return sheet_of_frame(frame, name, "Parquet")


def _check_size(metadata: Any, name: str) -> None:
    """From what the file says of itself, before anything is unpacked."""
    if (n_cells := metadata.num_rows * metadata.num_columns) > MAX_CELLS:
        raise InputError(f"{name} has {n_cells:,} cells, and the limit is {MAX_CELLS:,}.")
    columns = range(metadata.num_columns)
    if any(metadata.schema.column(at).max_definition_level > 2 * MAX_DEPTH for at in columns):
        raise InputError(f"{name} is nested more deeply than the limit of {MAX_DEPTH} levels.")
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(at) for group in groups for at in columns]
    size = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks)
    if size > MAX_UNPACKED_BYTES:
        raise MemoryError
