"""Rows as the kind of file that a name asks for: CSV, TSV or xlsx."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError
from ordcore.report.cells import csv_bytes

MAX_XLSX_ROWS = 1_048_575


def check_kind(path: Path | None) -> None:
    if path and path.suffix.lower() in (".xls", ".xlsm", ".ods", ".json", ".parquet", ".html"):
        raise InputError(f"Cannot write {path.suffix} files. End the name in .csv, .tsv or .xlsx.")


def sheet_bytes(path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> bytes:
    if path.suffix.lower() != ".xlsx":
        return csv_bytes(header, rows, "\t" if path.suffix.lower() == ".tsv" else ",")
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(rows) > MAX_XLSX_ROWS:
        raise InputError(f"An xlsx file cannot hold {len(rows):,} rows. End the name in .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type, text.number_format = "s", "@"  # Text, even if it begins with =.
        return text

    for row in (header, *rows):
        sheet.append([cell(value) for value in row])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
