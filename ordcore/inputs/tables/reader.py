"""Read a table from a file of any format that we know, or from a DataFrame."""

import csv
import os
import re
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Union

from ordcore.core import progress
from ordcore.core.errors import InputError, listing
from ordcore.inputs.options import Options
from ordcore.inputs.tables import json_files
from ordcore.inputs.tables.cells import has_no_empty_cell
from ordcore.inputs.tables.footers import remove_footer
from ordcore.inputs.tables.grid import HEADER_WITHIN, fill_from_grid
from ordcore.inputs.tables.sheet import Layouts, OptionNames, Sheet, folded, has_layout
from ordcore.inputs.tables.surveys import find_survey, possible_headers, remove_other_rows
from ordcore.inputs.tables.text_files import DELIMITERS, decode, split_rows
from ordcore.inputs.tables.workbooks import Workbook, too_large

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 2**30
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# gzip, xz and Zstandard.
COMPRESSED_MARKS = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
Source: TypeAlias = Union[str, os.PathLike[str], "pd.DataFrame"]


@dataclass
class Reader:
    """`sheets` are the ones to take where a workbook has several with the wanted columns."""

    sheets: Sequence[str] = ()
    encoding: str | None = None
    option: OptionNames = field(default_factory=OptionNames)
    # What messages call a file that is a copy under another name.
    names: Mapping[Path, str] = field(default_factory=dict)
    # For each workbook's name: the first table read from it, and its sheets that are still unread.
    _unread: dict[str, tuple[Sheet, list[str]]] = field(default_factory=dict)
    _read: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, options: Options, **others: Any) -> Self:
        """A reader with those of the options that concern every table."""
        return cls(options.sheet, options.encoding, **others)

    def read(
        self, source: Source, layouts: Layouts, name: str, unlike: Layouts = (), first: Layouts = ()
    ) -> Sheet:
        """The table that has all the columns of one of `layouts`. Messages call it `name`.

        In a workbook, a sheet that has the columns of one of `first` is taken before the others,
        and one that has those of one of `unlike` after them.
        """
        try:
            with progress.stage(f"Reading {name}"):
                if isinstance(source, str | os.PathLike):
                    sheet = self._read_file(Path(source), layouts, name, unlike, first)
                    sheet.folder = Path(source).parent
                else:
                    from ordcore.inputs.tables.frames import (
                        sheet_of_frame,  # pandas is slow to import.
                    )

                    sheet = _with_one_header(sheet_of_frame(source, name), layouts)
                    sheet = _without_footer(sheet, layouts)
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}.") from None
        except MemoryError:
            raise InputError(f"{name} is too large for the memory that is free.") from None
        sheet.option = self.option
        remove_other_rows(sheet)
        return sheet

    def name_of(self, source: Source, role: str) -> str:
        """What messages call a table: a file's name, or else its role, such as "items"."""
        if isinstance(source, str | os.PathLike):
            return self.names.get(Path(source), Path(source).name)
        import pandas as pd

        if not isinstance(source, pd.DataFrame):
            raise InputError(f"{role} must be a path or a pandas DataFrame, not {type(source)}.")
        return role

    def account_for_sheets(self) -> None:
        """After the last `read`: note the sheets that were left, and refuse an unused choice."""
        seen = [*self._read, *(title for _, titles in self._unread.values() for title in titles)]
        for title in (each for each in self.sheets if folded(each) not in map(folded, self._read)):
            found = f"The sheets are {listing(dict.fromkeys(seen), 30)}." if seen else ""
            raise InputError(
                f"{self.option('sheet')} names {title!r}, but no sheet of that name has the wanted "
                f"columns. {found or 'No input is a workbook.'}"
            )
        for sheet, titles in self._unread.values():
            if titles:
                sheet.notes.append(
                    f"Other sheets, which were not read: {listing(titles)}. "
                    f"{self.option('sheet')} chooses one."
                )

    def _read_file(
        self, path: Path, layouts: Layouts, name: str, unlike: Layouts, first: Layouts
    ) -> Sheet:
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 2**30} GiB.")
        with path.open("rb") as file:
            opening = file.read(1000)
            if opening.startswith(b"PAR1"):
                from ordcore.inputs.tables.frames import read_parquet

                return _without_footer(read_parquet(path, name), layouts)
            if opening.startswith(COMPRESSED_MARKS):
                raise InputError(f"{name} is compressed. Unpack it first.")
            if size > json_files.MAX_BYTES and json_files.OPENING.match(opening.decode("latin-1")):
                raise InputError(
                    f"{name} is larger than the limit for JSON, {json_files.MAX_BYTES // 2**20} "
                    "MiB. Save it as Parquet."
                )
            content = opening + file.read()
        if content.startswith(WORKBOOK_MARKS):
            return self._from_workbook(Workbook(content, name), layouts, name, unlike, first)
        advice = f"Save it as UTF-8, or name its encoding in {self.option('encoding')}."
        text, encoding = decode(content, name, self.encoding, advice)
        del content
        if json_files.OPENING.match(text) or path.suffix.lower() == ".jsonl":
            sheet = _without_footer(json_files.read_json(text, name), layouts)
        else:
            sheet = _from_delimited(text, layouts, name, encoding)
        if not encoding.startswith("UTF-") and (cell := _accented_cell(sheet)):
            # A study's notes go into its tables, so they must not quote a column that it ignores.
            letter = next(each for each in cell if not each.isascii())
            shown = (
                f"one letter is {letter!r}"
                if self.option.in_config
                else f"one cell is {cell[:40]!r}"
            )
            sheet.notes.append(
                f"Read as {encoding}, {shown}. If that is garbled, name the "
                f"encoding in {self.option('encoding')}, such as cp1250 or cp1251."
            )
        return sheet

    def _from_workbook(
        self, book: Workbook, layouts: Layouts, name: str, unlike: Layouts, first: Layouts
    ) -> Sheet:
        fitting, others = _sheets_with(book, layouts), _sheets_with(book, unlike)
        for title in book.too_large:
            if not fitting or folded(title) in map(folded, self.sheets):
                raise too_large(f"{name}, sheet {title},")
        if not book.titles:
            raise InputError(f"{name} is empty.")
        fitting = [title for title in fitting if title not in others] or fitting
        named = [title for title in book.titles if folded(title) in map(folded, self.sheets)]
        unread = [title for title in named if title not in self._read]
        # A named sheet that was read already, as the items' was, need not be the one meant now.
        sure = _sheets_with(book, first)
        fitting = [title for title in fitting if not sure or title in (*sure, *unread)] or fitting
        free = [title for title in book.titles if title not in others] or book.titles
        titles = [title for title in fitting if title in named] or fitting or unread[:1] or free
        if len(titles) > 1 and (fitting or not layouts):
            raise InputError(
                f"{name} has the wanted columns in several sheets ({', '.join(titles)}). "
                f"Choose one with {self.option('sheet')}."
            )
        title = titles[0]
        sheet = Sheet(name, {}, [], "", f"{book.kind}, sheet {title}")
        earliest, left = self._unread.get(name, (sheet, book.titles + book.too_large))
        self._unread[name] = earliest, [each for each in left if each != title]
        self._read.append(title)
        return fill_from_grid(sheet, book.rows(title), layouts)


def _sheets_with(book: Workbook, layouts: Layouts) -> list[str]:
    return [
        title
        for title in book.titles
        if _header_width(list(book.opening(title, HEADER_WITHIN)), layouts)
    ]


def _header_width(opening: Sequence[Sequence[str]], layouts: Layouts) -> int:
    """0 if these first rows of a table have no header with the wanted columns."""
    headers = possible_headers(opening)
    return max((len(cells) for cells in headers if has_layout(cells, layouts)), default=0)


def _with_one_header(sheet: Sheet, layouts: Layouts) -> Sheet:
    """pandas takes the further rows of a survey's header for data, and names the blank headers."""
    titles = [re.sub(r"^Unnamed: \d+$", "", name) for name in sheet.columns]
    columns = list(sheet.columns.values())
    opening = [[cells[row] for cells in columns] for row in range(min(len(sheet.lines), 5))]
    survey = find_survey([titles, *opening]) if any(titles) and any(opening[0]) else None
    if survey is None or survey.start:
        return sheet
    n_rows = survey.end - 1
    if len(sheet.lines) == n_rows:
        raise InputError(f"{sheet.name} has a header but no rows.")
    sheet.notes.append(f"The header goes on to row {n_rows}, as {survey.tool} writes it.")
    sheet.columns, sheet.lines = {}, sheet.lines[n_rows:]
    sheet.name_columns(survey.header(sheet, layouts), [cells[n_rows:] for cells in columns])
    return sheet


def _without_footer(sheet: Sheet, layouts: Layouts) -> Sheet:
    """And without empty rows; but where there are only grades, such a row is an ungraded item."""
    has_only_wanted = any(len(layout) == len(sheet.columns) for layout in layouts)
    if not has_only_wanted and not any(map(has_no_empty_cell, sheet.columns.values())):
        is_filled = list(map(any, zip(*sheet.columns.values(), strict=True)))
        if any(is_filled) and not all(is_filled):
            sheet.keep_rows(is_filled)
    remove_footer(sheet, list(sheet.columns), list(sheet.columns.values()), layouts)
    return sheet


def _from_delimited(text: str, layouts: Layouts, name: str, encoding: str) -> Sheet:
    delimiter = _delimiter(text[:2_000_000], layouts)
    form = f"{encoding}, separated by {DELIMITERS.get(delimiter, repr(delimiter))}"
    sheet = Sheet(name, {}, array("q"), delimiter, form)
    return fill_from_grid(sheet, split_rows(text, delimiter, name), layouts)


def _delimiter(text: str, layouts: Layouts) -> str:
    """The one that the file states, or that gives a header with the wanted columns."""
    if stated := re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE):
        return stated[1]
    widths = {each: _header_width(_opening(text, each), layouts) for each in DELIMITERS}
    if max(widths.values()) > 1:
        return max(widths, key=widths.__getitem__)
    try:
        return csv.Sniffer().sniff(text[:10_000], "".join(DELIMITERS)).delimiter
    except csv.Error:  # As with a single column.
        return ","


def _opening(text: str, delimiter: str) -> list[list[str]]:
    """The first rows, as far as this delimiter can split them."""
    rows = []
    with suppress(InputError):
        for _, cells in islice(split_rows(text, delimiter, ""), HEADER_WITHIN):
            rows.append(cells)
    return rows


def _accented_cell(sheet: Sheet) -> str | None:
    cells = (cell for column in (*sheet.columns.values(), sheet.columns) for cell in column)
    for cell in (each for each in cells if not each.isascii()):
        start = next(at for at, character in enumerate(cell) if not character.isascii())
        return cell[max(0, start - 20) :]
    return None
