"""Find the table in a grid of cells, among titles, empty rows and what is written under it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ordcore.core import progress
from ordcore.core.errors import InputError, listing
from ordcore.inputs.tables.footers import remove_footer
from ordcore.inputs.tables.sheet import Layouts, Sheet, folded, has_layout
from ordcore.inputs.tables.surveys import find_survey
from ordcore.inputs.tables.text_files import Row

HEADER_WITHIN = 50
# Rows are taken so many at a time. More would keep the garbage collector busy.
BATCH = 200
# MTurk ends its header with these, for the requester to fill in, and writes no cells for them.
REVIEW_HEADERS = ["approve", "reject"]


def fill_from_grid(sheet: Sheet, all_rows: Iterable[Row], layouts: Layouts) -> Sheet:
    """If no row has the columns of a layout, the likeliest header is taken.

    `Sheet.find` can then name what is missing.
    """
    rows = (row for row in all_rows if any(row[1]))
    opening = list(islice(rows, HEADER_WITHIN))
    if not opening:
        raise InputError(f"{sheet.name} is empty.")
    grid = [cells for _, cells in opening]
    if survey := find_survey(grid):
        start, end, header = survey.start, survey.end, survey.header(sheet, layouts)
        lines = listing(line for line, _ in opening[start:end])
        sheet.notes.append(f"Rows {lines} are the header, as {survey.tool} writes it.")
    else:
        start = _header_row(grid, layouts)
        end, header = start + 1, grid[start]
    if start:
        sheet.notes.append(f"The header is row {opening[start][0]}; what is above it was skipped.")
    with progress.stage("Rows") as counter:
        body = _with_review_cells(header, chain(opening[end:], rows))
        cells_by_column, short_rows = _gather(sheet, header, body, counter)
    remove_footer(sheet, header, cells_by_column, layouts)
    if short_rows and short_rows[0][0] <= sheet.lines[-1]:
        raise _wrong_length(sheet, *short_rows[0], len(header))
    sheet.name_columns(header, cells_by_column)
    return sheet


def _header_row(grid: list[list[str]], layouts: Layouts) -> int:
    filled = [sum(map(bool, cells)) for cells in grid]
    fitting = [at for at, cells in enumerate(grid) if has_layout(cells, layouts)]
    wide = next(at for at, count in enumerate(filled) if 2 * count > max(filled))
    return max(fitting, key=filled.__getitem__) if fitting else wide


def _with_review_cells(header: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    """Only these cells may be left out. Any other short row may have lost a separator."""
    missing = [""] * len(REVIEW_HEADERS)
    width = len(header) - len(missing)
    if list(map(folded, header[width:])) != REVIEW_HEADERS:
        return rows
    return ((line, cells + missing if len(cells) == width else cells) for line, cells in rows)


def _gather(
    sheet: Sheet, header: list[str], rows: Iterator[Row], counter: progress.Stage
) -> tuple[list[list[str]], list[tuple[int, int]]]:
    """The cells of each column; and the line and length of each row that is too short."""
    last_named = max(at for at, cell in enumerate(header) if cell)
    names, short_rows = [folded(cell) for cell in header], []
    cells_by_column: list[list[str]] = [[] for _ in header]
    while batch := list(islice(rows, BATCH)):
        counter.done += len(batch)
        if columns := _plain_columns(sheet, header, last_named, batch):
            sheet.lines.extend(range(batch[0][0], batch[-1][0] + 1))
            for column, more in zip(cells_by_column, columns, strict=True):
                column += more
            continue
        for line, cells in batch:
            if len(cells) != len(header):
                if any(cells[len(header) :]):
                    raise _wrong_length(sheet, line, len(cells), len(header))
                if len(cells) <= last_named:
                    short_rows.append((line, len(cells)))
                if len(short_rows) > HEADER_WITHIN:  # Too many for notes under the table.
                    raise _wrong_length(sheet, *short_rows[0], len(header))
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
    _require_whole_rows(sheet, [column[-1] for column in cells_by_column])
    return cells_by_column, short_rows


def _plain_columns(
    sheet: Sheet, header: list[str], last_named: int, batch: list[Row]
) -> list[tuple[str, ...]]:
    """Empty unless each row has one line and the right length, and none can be a header."""
    lines, rows = zip(*batch, strict=True)
    follow_on = sheet.lines and lines[-1] - sheet.lines[-1] == len(lines)
    if not follow_on or set(map(len, rows)) != {len(header)}:
        return []
    columns = list(zip(*rows, strict=True))
    return [] if header[last_named] in columns[last_named] else columns


def _wrong_length(sheet: Sheet, line: int, length: int, width: int) -> InputError:
    return InputError(
        f"{sheet.name}, row {line} has {length} cells, but the header has {width}. "
        "Look for a missing or unquoted separator, or a footnote."
    )


def _require_whole_rows(sheet: Sheet, cells: list[str]) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    for cell in cells if sheet.delimiter and len(cells) > 2 else []:
        counts = [part.count(sheet.delimiter) for part in cell.splitlines()]
        if len(counts) > 2 and {counts[0] + counts[-1], *counts[1:-1]} == {len(cells) - 1}:
            raise InputError(f"{sheet.where(-1)}: a stray quotation mark swallows the next rows.")
