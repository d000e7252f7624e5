"""A program that reads a workbook, and writes the cells of its visible sheets.

calamine ends the whole process if a sheet needs more memory than there is, as one stray cell far
from the table can. So it gets a process of its own.
"""

import pickle
import sys
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def visible_sheets(path: str, max_cells: int) -> dict[str, tuple[Any, Any]]:
    """Each sheet's rows of values from cell A1, and its merged ranges."""
    book, sheets = CalamineWorkbook.from_path(path), {}
    for each in book.sheets_metadata:
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(each.name)
            bottom, right = sheet.end or (0, 0)
            max_cells -= (bottom + 1) * (right + 1)
            if max_cells < 0:
                raise MemoryError
            sheets[each.name] = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges
    return sheets


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(visible_sheets(sys.argv[1], int(sys.argv[2]))))
