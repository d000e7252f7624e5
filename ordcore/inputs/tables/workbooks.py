"""Rows of cells from an xlsx, xls or ods workbook."""

import io
import pickle
import re
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ordcore.core.errors import InputError
from ordcore.inputs.tables import workbook_cells
from ordcore.inputs.tables.cells import MAX_CELLS, as_cell
from ordcore.inputs.tables.numbers import Exact
from ordcore.inputs.tables.text_files import Row

MAX_UNPACKED_BYTES = 2**30
XLSX_INDEX = "xl/workbook.xml"


class Workbook:
    def __init__(self, content: bytes, name: str) -> None:
        self._content, self._name = content, name
        self.kind, self._awaits_computing = "xls", False
        if content.startswith(b"PK"):
            self._inspect_archive()
        sheets = self._read_cells()
        self._sheets = {title: cells for title, cells in sheets.items() if cells is not None}
        self.too_large = [title for title in sheets if title not in self._sheets]
        # Of the visible sheets that are not empty.
        self.titles = [title for title, (rows, _) in self._sheets.items() if rows]

    def opening(self, title: str, n_rows: int) -> Iterator[list[str]]:
        rows = (row for row in self._sheets[title][0] if row.count("") < len(row))
        return (list(map(as_cell, row)) for row in islice(rows, n_rows))

    def rows(self, title: str) -> list[Row]:
        values, merged = self._sheets[title]
        rows = [[cell if cell == "" else as_cell(cell) for cell in row] for row in values]
        if self.kind == "xlsx":
            self._add_what_only_openpyxl_shows(title, rows)
        for (top, left), (bottom, right) in merged or []:
            # A cell merged down a column holds for each of those rows.
            for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else []:
                if any(row):
                    row[left] = rows[top][left]
        return list(enumerate(rows, 1))

    def _inspect_archive(self) -> None:
        try:
            with zipfile.ZipFile(io.BytesIO(self._content)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(f"{self._name} unpacks to more than 1 GiB. Save it as CSV.")
                self.kind = "ods" if "content.xml" in archive.namelist() else "workbook"
                if XLSX_INDEX in archive.namelist():
                    with archive.open(XLSX_INDEX) as index:
                        flag = re.search(rb'fullCalcOnLoad="(1|true)"', index.read(2**24))
                    self.kind, self._awaits_computing = "xlsx", flag is not None
        except InputError:
            raise
        except Exception as error:  # zipfile passes on whatever its decompressors raise.
            raise self._damaged(error) from None

    def _read_cells(self) -> dict[str, tuple[Any, Any] | None]:
        # calamine says what is wrong with a file only if its name ends as its format does.
        with tempfile.NamedTemporaryFile(suffix=f".{self.kind}") as copy:
            copy.write(self._content)
            copy.flush()
            command = [sys.executable, "-P", workbook_cells.__file__, copy.name, str(MAX_CELLS)]
            done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode == 0:
            return dict(pickle.loads(done.stdout))
        told = done.stderr.decode(errors="replace").strip()
        if done.returncode < 0 or "MemoryError" in told or workbook_cells.is_about_size(told):
            raise too_large(self._name)
        raise self._damaged(told.rpartition("\n")[2].partition(": ")[2])

    def _add_what_only_openpyxl_shows(self, title: str, rows: list[list[str]]) -> None:
        """Formulas, errors such as #DIV/0!, and the zeros of an id that is shown as 007."""
        results, size = [], (len(rows), len(rows[0]))
        for cell in self._xlsx_cells(title, *size):
            row, at = rows[cell.row - 1], cell.column - 1
            if cell.data_type == "f":
                results.append((cell.coordinate, row, at))
            elif cell.data_type == "e":
                row[at] = cell.value
            if isinstance(row[at], Exact) and re.fullmatch("00+", cell.number_format or ""):
                row[at] = Exact(row[at].zfill(len(cell.number_format)))
        # A formula that was computed as "" has the type of text.
        uncomputed = {name: None for name, row, at in results if not row[at]}
        for cell in self._xlsx_cells(title, *size, as_computed=True) if uncomputed else []:
            uncomputed.pop(cell.coordinate, None)
            if cell.data_type == "e":
                rows[cell.row - 1][cell.column - 1] = cell.value
        # Some programs store 0 for every formula, and leave the computing to the next.
        if self._awaits_computing and all(row[at] == "0" for _, row, at in results):
            uncomputed = {name: None for name, _, _ in results}
        if uncomputed:
            raise InputError(
                f"{self._name} has formulas whose values were never computed, such as in "
                f"{next(iter(uncomputed))}. Open it in a spreadsheet program, and save it again."
            )

    def _xlsx_cells(
        self, title: str, n_rows: int, n_columns: int, as_computed: bool = False
    ) -> Iterator[Any]:
        import openpyxl  # It is slow to import.

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
                book = openpyxl.load_workbook(
                    io.BytesIO(self._content), read_only=True, data_only=as_computed
                )
                # It sees no sheet in a Strict workbook.
                for sheet in (each for each in book.worksheets if each.title == title):
                    for row in sheet.iter_rows(1, n_rows, 1, n_columns):
                        yield from (
                            cell
                            for cell in row
                            if cell.value is not None or cell.data_type == "str"
                        )
        except Exception as error:  # openpyxl passes on whatever its parsers raise.
            raise self._damaged(error) from None

    def _damaged(self, cause: object) -> InputError:
        return InputError(
            f"{self._name} is damaged or encrypted, or is not an xlsx, xls or ods workbook: {cause}"
        )


def too_large(what: str) -> InputError:
    return InputError(
        f"{what} spans more than the limit of {MAX_CELLS:,} cells, or more than memory holds. "
        "Delete any stray cell far from the table, or save it as CSV."
    )
