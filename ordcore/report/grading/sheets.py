"""Rows as a DataFrame, or as the kind of file that a name asks for."""

import io
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordcore.core import progress
from ordcore.core.errors import InputError
from ordcore.grading.rows import Rows
from ordcore.inputs.tables.numbers import Exact
from ordcore.report.cells import csv_bytes

if TYPE_CHECKING:
    import pandas as pd

KINDS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
UNWRITABLE = (".xls", ".xlsm", ".ods", ".json", ".html")
MAX_XLSX_ROWS, MAX_XLSX_TEXT = 1_048_575, 32_767
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check_kind(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if path.suffix.lower() in UNWRITABLE:
            raise InputError(
                f"Cannot write {path.suffix} files. End the name in {', '.join(KINDS)}."
            )


def sheet_bytes(path: Path, table: Rows) -> bytes:
    """CSV, unless the name ends otherwise."""
    kind = path.suffix.lower()
    if kind == ".xlsx":
        return _xlsx_bytes(table)
    if kind == ".parquet":
        return bytes(as_frame(table).to_parquet(index=False))
    if kind == ".jsonl":
        records = (
            dict(zip(table.header, row, strict=True)) for row in zip(*_typed(table), strict=True)
        )
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    return csv_bytes(table.header, table.rows, "\t" if kind == ".tsv" else ",")


def as_frame(table: Rows) -> "pd.DataFrame":
    import pandas as pd  # Slow to import.

    def series(cells: list[Any]) -> pd.Series:
        types = set(map(type, cells))
        return pd.Series(cells, dtype="Int64" if types == {int, type(None)} else None)

    return pd.DataFrame(dict(zip(table.header, map(series, _typed(table)), strict=True)))


def _typed(table: Rows) -> list[list[Any]]:
    return [_typed_column([row[at] for row in table.rows]) for at in range(len(table.header))]


def _typed_column(cells: list[Any]) -> list[Any]:
    """Ids and grades that came as numbers become numbers again, unless that would change one."""
    filled = {cell for cell in cells if cell is not None}
    if all(isinstance(cell, Exact) for cell in cells if cell is not None):
        if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", cell) for cell in filled):
            return [cell and int(cell) for cell in cells]
        if all(f"{float(cell):.12g}" == cell for cell in filled):
            return [cell and float(cell) for cell in cells]
    return [str(cell) if isinstance(cell, str) else cell for cell in cells]


def _xlsx_bytes(table: Rows) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(table.rows) > MAX_XLSX_ROWS:
        raise InputError(
            f"An xlsx file cannot hold {len(table.rows):,} rows. End the name in .csv."
        )
    rows = [[_xlsx_value(value) for value in row] for row in (table.header, *table.rows)]
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, value)
        text.data_type, text.number_format = "s", "@"  # Text, even if it begins with =.
        return text

    with progress.steps("Rows", rows) as each_row:
        for row in each_row:
            sheet.append(list(map(cell, row)))
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def exceeds_a_cell(text: str) -> bool:
    """A workbook counts a character such as an emoji twice."""
    return len(text.encode("utf-16-le")) > 2 * MAX_XLSX_TEXT


def _xlsx_value(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # In a workbook, _x000D_ stands for a character, unless its underscore is written so too.
    text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", _NOT_IN_XML.sub("\ufffd", value))
    if exceeds_a_cell(text):
        raise InputError(
            f"A cell of an xlsx file holds at most {MAX_XLSX_TEXT:,} characters, and "
            f"{value[:30]!r}... has {len(value):,}. End the name in .csv."
        )
    return text or None
