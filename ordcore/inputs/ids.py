"""The names of the items."""

import re

from ordcore.core.errors import InputError
from ordcore.inputs.sheet import Sheet, folded

USUAL_HEADERS = ("id", "item", "item_id", "item id")


def id_column(sheet: Sheet, stated: str | None) -> str | None:
    """The stated column, or else one with a usual header that names every row differently."""
    if stated is not None:
        return sheet.find(stated)
    for name in filter(None, map(sheet.get, USUAL_HEADERS)):
        if folded(name) != "item" or len(set(sheet.columns[name])) == len(sheet.lines):
            return name
    named = [
        name
        for name, cells in sheet.columns.items()
        if re.search(r"[ _.-]id$", folded(name)) and len(set(cells) - {""}) == len(cells)
    ]
    return named[0] if len(named) == 1 else None


def read_ids(sheet: Sheet, name: str | None) -> list[str]:
    """Ids are text, so 007 is not 7. Without a column, the items are numbered from 1."""
    if name is None:
        return [str(at + 1) for at in range(len(sheet.lines))]
    seen: dict[str, int] = {}
    for row, id in enumerate(sheet.columns[name]):
        if not id:
            raise InputError(f"{sheet.where(row)}: the id in column {name!r} is blank.")
        if seen.setdefault(str(id), row) != row:
            raise InputError(
                f"{sheet.where(row)}: the id {id!r} repeats row {sheet.lines[seen[id]]}."
            )
    return list(seen)


def rows_named(sheet: Sheet, name: str, place: dict[str, int], wanted: list[int]) -> list[int]:
    """The item that each of the `wanted` cells of a column names."""
    cells = sheet.columns[name]
    found = [place.get(cells[row], -1) for row in wanted]
    for at in (at for at, item in enumerate(found) if item < 0):
        cell = cells[wanted[at]]
        if (
            cell.startswith("'") and cell[1:] in place
        ):  # As we write an id that looks like a formula.
            found[at] = place[cell[1:]]
            continue
        alike = [
            id
            for id in place
            if folded(id).lstrip("0") == folded(cell).lstrip("0").removesuffix(".0")
        ]
        hint = f" Ids must match exactly: is it {alike[0]!r}?" if alike and cell else ""
        what = f"the id {cell!r}, which is not among the items" if cell else "no id"
        raise InputError(f"{sheet.where(wanted[at])}: column {name!r} has {what}.{hint}")
    return found
