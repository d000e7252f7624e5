"""A user's table as named columns of text, found among titles and empty rows."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from ordcore.core.errors import InputError, unknown_name
from ordcore.inputs.text_files import DELIMITERS, Row, decode, likely_delimiters, split_rows

MAX_BYTES = 2**30
HEADER_WITHIN = 50
Layouts = Sequence[Sequence[str]]


def folded(text: str) -> str:
    """The form in which headers, grades, categories and choices are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\u200b", "").casefold().split())


@dataclass
class Sheet:
    name: str
    columns: dict[str, list[str]]
    lines: list[int]
    # The delimiter of a text file, or "" for a workbook.
    delimiter: str
    form: str
    notes: list[str] = field(default_factory=list)

    def get(self, wanted: str) -> str | None:
        """The header that means `wanted`, whatever its case, spacing and underscores."""
        for form in (folded, lambda text: folded(text.replace("_", " "))):
            if found := [name for name in self.columns if form(name) == form(wanted)]:
                return found[0]
        return None

    def find(self, wanted: str) -> str:
        if (name := self.get(wanted)) is None:
            raise unknown_name(f"column of {self.name}:", wanted, self.columns)
        return name

    def where(self, row: int) -> str:
        return f"{self.name}, row {self.lines[row]}"


def read_sheet(path: Path, layouts: Layouts, name: str | None = None) -> Sheet:
    """Read the table whose header has all the columns of one of `layouts`.

    If there is none, the likeliest header is taken, so that `Sheet.find` can name what is missing.
    """
    name = name or path.name
    content = _read_bytes(path)
    if content.startswith(b"PK\x03\x04"):
        return _from_workbook(content, name, layouts)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old or encrypted Excel file. Save it as xlsx or CSV.")
    text, encoding = decode(content, name)
    del content
    delimiters = likely_delimiters(text)
    fitting = (each for each in delimiters if _opens_with(text[:2_000_000], each, layouts))
    delimiter = next(fitting, delimiters[0])
    form = f"{encoding}, separated by {DELIMITERS.get(delimiter, repr(delimiter))}"
    return _table(split_rows(text, delimiter, name), layouts, Sheet(name, {}, [], delimiter, form))


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**30} GiB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _from_workbook(content: bytes, name: str, layouts: Layouts) -> Sheet:
    from ordcore.inputs.workbooks import read_workbook  # openpyxl is slow to import.

    sheets = read_workbook(content, name)
    fitting = [
        title
        for title, rows in sheets.items()
        if any(_is_header(cells, layouts) for _, cells in rows[:HEADER_WITHIN])
    ]
    if len(fitting) > 1:
        raise InputError(
            f"{name} has the wanted columns in several sheets ({', '.join(fitting)}). "
            "Hide the others, or save the right one as its own file."
        )
    title = fitting[0] if fitting else max(sheets, key=lambda each: len(sheets[each]), default="")
    return _table(sheets.get(title, []), layouts, Sheet(name, {}, [], "", f"xlsx, sheet {title}"))


def _is_header(cells: list[str], layouts: Layouts) -> bool:
    names = {folded(cell) for cell in cells}
    return any(all(folded(name) in names for name in layout) for layout in layouts)


def _opens_with(text: str, delimiter: str, layouts: Layouts) -> bool:
    try:
        rows = islice(split_rows(text, delimiter, ""), HEADER_WITHIN)
        return any(len(cells) > 1 and _is_header(cells, layouts) for _, cells in rows)
    except InputError:
        return False


def _table(all_rows: Iterable[Row], layouts: Layouts, sheet: Sheet) -> Sheet:
    rows = (row for row in all_rows if any(row[1]))
    opening = list(islice(rows, HEADER_WITHIN))
    if not opening:
        raise InputError(f"{sheet.name} is empty.")
    filled = [sum(map(bool, cells)) for _, cells in opening]
    fitting = [at for at, (_, cells) in enumerate(opening) if _is_header(cells, layouts)]
    wide = next(at for at, count in enumerate(filled) if 2 * count > max(filled))
    start = max(fitting, key=filled.__getitem__) if fitting else wide
    header = opening[start][1]
    if start:
        sheet.notes.append(f"The header is row {opening[start][0]}; what is above it was skipped.")
    last_named = max(at for at, cell in enumerate(header) if cell)
    names = [folded(cell) for cell in header]
    cells_by_column: list[list[str]] = [[] for _ in header]
    for line, cells in chain(opening[start + 1 :], rows):
        if len(cells) != len(header):
            if len(cells) <= last_named or any(cells[len(header) :]):
                raise InputError(
                    f"{sheet.name}, row {line} has {len(cells)} cells, but the header has "
                    f"{len(header)}. Look for a missing or unquoted separator, or a footnote."
                )
            cells = (cells + [""] * len(header))[: len(header)]
        if cells[last_named] == header[last_named] and list(map(folded, cells)) == names:
            raise InputError(f"{sheet.name}, row {line} repeats the header. Remove it.")
        if line - (sheet.lines or [line])[-1] > 1:
            _require_whole_rows(sheet, [column[-1] for column in cells_by_column])
        sheet.lines.append(line)
        for column, cell in zip(cells_by_column, cells, strict=True):
            column.append(cell)
    if not sheet.lines:
        raise InputError(f"{sheet.name} has a header but no rows.")
    last = [column[-1] for column in cells_by_column]
    _require_whole_rows(sheet, last)
    first = next(column for column in cells_by_column if column[-1])
    if folded(first[-1]) in ("total", "totals", "sum", "mean") and first.count(first[-1]) == 1:
        raise InputError(f"{sheet.where(-1)} looks like a summary, not an item. Remove it.")
    _name_columns(sheet, header, cells_by_column)
    return sheet


def _require_whole_rows(sheet: Sheet, cells: list[str]) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    for cell in cells if sheet.delimiter and len(cells) > 2 else []:
        counts = [part.count(sheet.delimiter) for part in cell.splitlines()]
        if len(counts) > 2 and {counts[0] + counts[-1], *counts[1:-1]} == {len(cells) - 1}:
            raise InputError(f"{sheet.where(-1)}: a stray quotation mark swallows the next rows.")


def _name_columns(sheet: Sheet, header: list[str], cells_by_column: list[list[str]]) -> None:
    seen: set[str] = set()
    for at, (title, cells) in enumerate(zip(header, cells_by_column, strict=True), 1):
        if folded(title) in seen:
            raise InputError(f"{sheet.name} has two columns called {title!r}. Rename one.")
        if title:
            seen.add(folded(title))
            sheet.columns[" ".join(title.split())] = cells
        elif not seen and any(cells) and len(set(cells)) == len(cells):
            sheet.notes.append(f"Column {at} has no header and only names the rows: left out.")
        elif any(cells):
            raise InputError(f"{sheet.name}: column {at} has values but no header. Give it one.")
