"""Read the items' names and groups, and find the item that a cell names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, listing
from ordcore.data.items import Items
from ordcore.inputs.folders import is_folder
from ordcore.inputs.options import Options
from ordcore.inputs.tables.columns import groups_in
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, distinct_cells, folded, without_formula_guard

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
        if re.search(r"[ _.-]id$", folded(name)) or name == sheet.response_id
        if len(set(cells) - {""}) == len(cells)
    ]
    # A survey's own question for an id says more than the number that its tool gave.
    named = [name for name in named if name != sheet.response_id] or named
    return named[0] if len(named) == 1 else None


def read_ids(
    sheet: Sheet, name: str | None, groups: Sequence[str] | None = None, advice: str = ""
) -> list[str]:
    """Ids are text, so 007 is not 7. Without a column, the items are numbered from 1.

    With `groups`, an id need only be unique within its group, and the group becomes part of it.
    """
    if name is None:
        return [f"{number}" for number in range(1, len(sheet.lines) + 1)]
    seen: dict[str, int] = {}
    for row, id in enumerate(sheet.columns[name]):
        if not id:
            raise InputError(f"{sheet.where(row)}: the id in column {name!r} is blank.")
        key = str(id) if groups is None else within_group(groups[row], id)
        if seen.setdefault(key, row) != row:
            raise InputError(
                f"{sheet.where(row)}: the id {key!r} repeats row {sheet.lines[seen[key]]}.{advice}"
            )
    return list(seen)


def within_group(group: str, id: str) -> str:
    return f"{group} / {id}"


def read_items(
    sheet: Sheet, id: str | None, group: str | None, is_by_group: bool | None = None
) -> Items:
    """The rows of an items file. By default, the ids show whether they go by group."""
    written = [] if id is None else list(sheet.columns[id])
    if group is None:
        advice = " If ids repeat from one prompt or batch to the next, name that in "
        ids = read_ids(sheet, id, advice=f"{advice}{sheet.option('group')}.")
        return Items(ids, written or list(ids), id)
    groups = groups_in(sheet, group, range(len(sheet.lines)))
    if is_by_group is None:
        is_by_group = len(set(written)) < len(written)
    ids = read_ids(sheet, id, groups if is_by_group else None)
    written_groups = list(sheet.columns[group])
    return Items(ids, written or list(ids), id, group, groups, written_groups, is_by_group)


class ItemFinder:
    """Finds the items that files of votes and marks name.

    An id that the items lack is added to them, if it `adds_unknown_ids`. Otherwise that is a
    mistake, and the message ends with the `advice`.
    """

    def __init__(self, items: Items, adds_unknown_ids: bool = False, advice: str = "") -> None:
        self.items, self.adds_unknown_ids, self._advice = items, adds_unknown_ids, advice

    @cached_property
    def _place(self) -> dict[str, int]:
        return {id: at for at, id in enumerate(self.items.ids)}

    def named_in(
        self, sheet: Sheet, column: str, rows: Sequence[int], cells: Sequence[str] | None = None
    ) -> list[int]:
        """The item that each of the `rows` names in a column, or else in its one of `cells`."""
        cells = sheet.cells_at(column, rows) if cells is None else cells
        return list(self.items_of(sheet, column, np.array(rows, np.int64), cells).tolist())

    def items_of(self, sheet: Sheet, column: str, rows: Ints, cells: Sequence[str]) -> Ints:
        """As `named_in`, for many rows: each distinct cell is looked up once."""
        groups = self._groups_of(sheet, rows.tolist()) if self.items.is_by_group else None
        keys = cells if groups is None else list(map(within_group, groups, cells))
        firsts, codes = distinct_cells(keys)
        found = np.array([self._place.get(keys[at], -1) for at in firsts.tolist()], np.int64)
        for code in np.flatnonzero(found < 0).tolist():
            at = int(firsts[code])
            cell, row = cells[at], int(rows[at])
            plain = without_formula_guard(cell)
            key = str(plain) if groups is None else within_group(groups[at], plain)
            if key not in self._place:
                if not self.adds_unknown_ids or is_blank(cell) or folded(cell) in ("tie", "draw"):
                    raise self._unknown(f"{sheet.where(row)}: column {column!r}", cell, key)
                self._add(key, plain, sheet, row)
            found[code] = self._place[key]
        return found[codes]

    def add_rows_to(self, sheet: Sheet, are_named: bool = True) -> None:
        """Give each added item a row in the items' table, which is blank but for its name.

        If they `are_named`, the sheet's notes list them, so that a mistyped id can be seen.
        """
        items, n_listed = self.items, len(sheet.lines)
        if not (added := items.ids[n_listed:]):
            return
        names = {items.group_column: items.written_groups, items.id_column: items.written_ids}
        for name, cells in sheet.columns.items():
            more = names[name][n_listed:] if name in names else [""] * len(added)
            sheet.columns[name] = [*cells, *more]
        if are_named:
            sheet.notes.append(f"Items added to the list: {len(added):,} ({listing(added, 5)}).")
        sheet.notes += self.lookalikes()

    def lookalikes(self) -> Iterator[str]:
        """A remark on ids that are probably one item, spelt in two ways."""
        spellings = defaultdict(list)
        for id in self.items.ids:
            spellings[loose_form(id)].append(id)
        if alike := [" and ".join(map(repr, ids)) for ids in spellings.values() if len(ids) > 1]:
            yield (
                f"Ids must match exactly, so these count as different items: {listing(alike, 3)}. "
                "If they are the same, spell them alike."
            )

    def _groups_of(self, sheet: Sheet, rows: Sequence[int]) -> list[str]:
        return groups_in(sheet, self.group_column_of(sheet), rows)

    def group_column_of(self, sheet: Sheet) -> str:
        assert self.items.group_column is not None
        if name := sheet.group_column or sheet.get(self.items.group_column):
            return name
        raise InputError(
            f"{sheet.name} has no column {self.items.group_column!r}, which is needed to tell the "
            "items of one group from those of another. If a file of votes has another name for it, "
            f"give that in {sheet.option('vote_columns')} group=COL."
        )

    def _add(self, key: str, written: str, sheet: Sheet, row: int) -> None:
        if self.items.group_column is not None:
            self.items.groups += self._groups_of(sheet, [row])
            self.items.written_groups.append(sheet.columns[self.group_column_of(sheet)][row])
        self._place[key] = len(self.items.ids)
        self.items.ids.append(key)
        self.items.written_ids.append(written)

    def _unknown(self, where: str, cell: str, key: str) -> InputError:
        if not cell:
            return InputError(f"{where} has no id.")
        if self.adds_unknown_ids:
            return InputError(
                f"{where} has {cell!r} where an id should be. If it is one, list all the items "
                "in a file of their own."
            )
        alike = [id for id in self.items.ids if loose_form(id) == loose_form(key)]
        # A picture's id has its folder and its ending, which are easily left out.
        alike += [
            id for id in self.items.ids if key in (PurePosixPath(id).stem, PurePosixPath(id).name)
        ]
        hint = f" Ids must match exactly: is it {alike[0]!r}?" if alike else self._advice
        return InputError(f"{where} has the id {key!r}, which is not among the items.{hint}")


def finder_of_listed(items: Items, sheet: Sheet, options: Options) -> ItemFinder:
    """For the items of a table, which with --add-items may be only some of them."""
    # An added item would have no value for these, and none can be filled in.
    needs = {
        "--text": options.text,
        "--images": options.images or is_folder(options.items),
        "--features": options.features is not None,
        "--cohort": options.cohort,
    }
    needed = next(filter(needs.get, needs), None)
    if options.add_items and needed:
        raise InputError(
            f"With {needed}, {sheet.name} must have a row for every item, so --add-items cannot "
            "add any."
        )
    advice = f" If {sheet.name} lists only some of the items, --add-items adds the others."
    advice += f" The votes then need the column {options.group!r} too." * bool(options.group)
    can_add = not (needed or sheet.option.in_config)
    return ItemFinder(items, bool(options.add_items), advice if can_add else "")


def loose_form(id: str) -> str:
    """The same for spellings that probably mean one item, such as 007 and 7.0."""
    return folded(id).lstrip("0").removesuffix(".0").rstrip(".,;")
