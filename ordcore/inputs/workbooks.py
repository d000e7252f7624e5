"""Rows of cells from an xlsx workbook."""

import io
import re
import warnings
import zipfile
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from ordcore.core.errors import InputError
from ordcore.inputs.numbers import Exact
from ordcore.inputs.text_files import Row

MAX_UNPACKED_BYTES = 2**30


def read_workbook(content: bytes, name: str) -> dict[str, list[Row]]:
    """The rows of each visible sheet."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{name} unpacks to more than 1 GiB. Save it as CSV.")
            sheets = (part for part in archive.namelist() if "worksheets/" in part)
            if any(_has_uncomputed_formula(archive.read(part)) for part in sheets):
                raise InputError(
                    f"{name} has formulas whose values were never computed. "
                    "Open it in a spreadsheet program and save it again."
                )
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return {
                sheet.title: _rows(sheet, archive.read(sheet._worksheet_path))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise InputError(f"{name} is damaged, or is not an xlsx workbook: {error}") from None


def _has_uncomputed_formula(xml: bytes) -> bool:
    empty = rb'<c (?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v\s*/>|<v></v>)?</c>'
    return b"<f" in xml and re.search(empty, xml) is not None


def _rows(sheet: Any, xml: bytes) -> list[Row]:
    sheet.reset_dimensions()  # Some writers state a size that would cut the table short.
    rows = [[_text(cell) for cell in row] for row in sheet.iter_rows()]
    for span in re.findall(rb'<mergeCell ref="([A-Z0-9:]+)"', xml):
        left, top, right, bottom = range_boundaries(span.decode())
        # A cell merged down a column holds for each of those rows.
        for row in rows[top:bottom] if left == right and len(rows[top - 1]) >= left else []:
            if any(row):
                row += [""] * (left - len(row))
                row[left - 1] = rows[top - 1][left - 1]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    width = max(map(len, rows), default=0)
    return [(line, row + [""] * (width - len(row))) for line, row in enumerate(rows, 1) if row]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    if value == int(value) and abs(value) < 1e15:
        padded = re.fullmatch("0+", cell.number_format or "")  # An id that is shown as 007.
        return Exact(str(int(value)).zfill(len(padded[0]) if padded else 0))
    return Exact(repr(value))
