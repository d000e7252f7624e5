"""A program that reads a workbook, and writes the cells of its visible sheets.

calamine ends the whole process if a sheet needs more memory than there is, as one stray cell far
from the table can. So it gets a process of its own.
"""

import pickle
import sys
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def visible_sheets(path: str, max_cells: int) -> dict[str, tuple[Any, Any] | None]:
    """Each sheet's rows of values from cell A1, and its merged ranges; or None if too large."""
    book = CalamineWorkbook.from_path(path)
    sheets: dict[str, tuple[Any, Any] | None] = {}
    for each in book.sheets_metadata:
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet:
            sheets[each.name] = None
            try:
                sheet = book.get_sheet_by_name(each.name)
            except CalamineError as error:
                if is_about_size(error):
                    continue
                raise
            bottom, right = sheet.end or (0, 0)
            if (n_cells := (bottom + 1) * (right + 1)) <= max_cells:
                max_cells -= n_cells
                sheets[each.name] = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges
    return sheets


def is_about_size(error: object) -> bool:
    """calamine has limits of its own, and no class of error for them."""
    return "limit exceeded" in str(error)


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(visible_sheets(sys.argv[1], int(sys.argv[2]))))
