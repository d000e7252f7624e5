"""Rankings and best-worst choices, as lists of items from the best down."""

import json
import re
from collections import defaultdict
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.tables.cells import as_cell
from ordcore.inputs.tables.columns import categories_in, numbers_in
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, folded, unspaced
from ordcore.inputs.votes.layouts import Layout

LIST_HEADERS = ("shown", "items", "items_shown", "options")


class Ballots(NamedTuple):
    # Items from the best down. An inner list holds those that tie.
    orders: list[list[Any]]
    # For each, its first row in the sheet.
    rows: list[int]
    skipped: dict[str, int]
    # Those that were read besides the layout's.
    columns: list[str]


def read_rankings(sheet: Sheet, layout: Layout, finder: ItemFinder) -> Ballots:
    """A row gives one item's rank, from 1 for the best. Raters may reuse a ranking's name."""
    keys = [name for role, name in layout.columns.items() if role.startswith("ranking")]
    keys += [layout.columns["rater"]] if "rater" in layout.columns else []
    if not keys:
        raise InputError(
            f"{sheet.name} does not say which rows belong to one ranking. Give that column in "
            f"{sheet.option('vote_columns')} ranking=COL."
        )
    keys += [finder.group_column_of(sheet)] if finder.items.is_by_group else []
    rank = numbers_in(sheet, layout.columns["rank"])
    rows = np.flatnonzero(~np.isnan(rank)).tolist()
    items = dict(zip(rows, finder.named_in(sheet, layout.columns["item"], rows), strict=True))
    names = list(zip(*(categories_in(sheet, key) for key in keys), strict=True))
    rankings: dict[Any, dict[int, int]] = defaultdict(dict)
    for row, item in items.items():
        if is_blank(sheet.columns[keys[0]][row]):
            raise InputError(f"{sheet.where(row)}: column {keys[0]!r} is blank. Fill it in.")
        if (earlier := rankings[names[row]].setdefault(item, row)) != row:
            raise InputError(
                f"{sheet.where(row)}: the item {finder.items.ids[item]!r} is already in this "
                f"ranking, in row {sheet.lines[earlier]}. Rows are one ranking if they agree in "
                f"{listing(map(repr, keys))}; ranking=COL can be repeated to add a column."
            )
    _check_ranks(sheet, layout, [list(each.values()) for each in rankings.values()], rank)
    orders, first_rows = [], []
    for row_of in (rankings[name] for name in sorted(rankings) if len(rankings[name]) > 1):
        best_first = sorted(
            row_of.values(), key=lambda row: (rank[row], finder.items.ids[items[row]])
        )
        ties = groupby(best_first, rank.__getitem__)
        orders.append([[items[row] for row in tie] for _, tie in ties])
        first_rows.append(min(best_first))
    skipped = {"no answer": len(rank) - len(rows), "a ranking of one": len(rankings) - len(orders)}
    return Ballots(orders, first_rows, skipped, [])


def _check_ranks(sheet: Sheet, layout: Layout, rankings: list[list[int]], rank: Floats) -> None:
    """Refuse ties that more likely mean something else. Each ranking is a list of rows."""
    tied = [rows for rows in rankings if len(set(rank[rows])) < len(rows)]
    if 2 * sum((rank[rows] == 0).sum() > 1 for rows in tied) > len(rankings):
        raise InputError(
            f"{sheet.name}: most rankings have several ranks of 0, which would be the best. If 0 "
            "means unplaced, give those items one shared last rank."
        )
    for name in (name for name in sheet.columns if tied and name not in layout.columns.values()):
        if all(_splits_into_rankings(rows, rank, sheet.columns[name]) for rows in tied):
            raise InputError(
                f"{sheet.where(tied[0][0])}: the ranks start again for each {name!r}, so these "
                f"look like several rankings. If so, give each column that names a ranking in "
                f"{sheet.option('vote_columns')}: ranking=COL,ranking={name}. If not, remove it."
            )


def _splits_into_rankings(rows: list[int], rank: Floats, cells: list[str]) -> bool:
    parts = defaultdict(list)
    for row in rows:
        parts[cells[row]].append(rank[row])
    return all(sorted(part) == list(range(1, max(len(part), 2) + 1)) for part in parts.values())


def read_best_worst(sheet: Sheet, layout: Layout, finder: ItemFinder) -> Ballots:
    """A row names the best and the worst, and all the items shown or just the others."""
    names = layout.columns["best"], layout.columns["worst"]
    best, worst = (sheet.columns[name] for name in names)
    rows = [row for row, each in enumerate(best) if each or worst[row]]
    skipped = {"no answer": len(best) - len(rows)}
    if not rows:
        return Ballots([], [], skipped, [])
    columns = [sheet.find(name) for name in layout.shown] or _shown_columns(sheet, layout, rows)
    shown = [_shown_in(sheet, columns, row) for row in rows]
    lists_all = any(best[row] in each for row, each in zip(rows, shown, strict=True))
    for row, each in zip(rows, shown, strict=True):
        if best[row] == worst[row]:
            raise InputError(f"{sheet.where(row)}: {best[row]!r} is both the best and the worst.")
        if len(set(each)) < len(each):
            raise InputError(f"{sheet.where(row)}: an item is shown twice ({listing(each)}).")
        for name in (name for name in names if lists_all and sheet.columns[name][row] not in each):
            raise InputError(
                f"{sheet.where(row)}: column {name!r} has {sheet.columns[name][row]!r}, which is "
                f"not among the items shown ({listing(each)})."
            )
    orders = [
        [best[row], *sorted(set(each) - {best[row], worst[row]}), worst[row]]
        for row, each in zip(rows, shown, strict=True)
    ]
    at = [row for row, order in zip(rows, orders, strict=True) for _ in order]
    cells = [cell for order in orders for cell in order]
    items = iter(finder.named_in(sheet, ", ".join([*names, *columns]), at, cells))
    return Ballots([[next(items) for _ in order] for order in orders], rows, skipped, columns)


def _shown_columns(sheet: Sheet, layout: Layout, rows: list[int]) -> list[str]:
    """The one column of lists, or family such as item1, item2, that has the best and the worst."""
    families = defaultdict(list)
    for name in (name for name in sheet.columns if name not in layout.columns.values()):
        if match := re.fullmatch(r"(\D*)\d+|(|.*[ _.-]|item|option)[a-z]", folded(name)):
            families[unspaced(match[1] or match[2] or "")].append(name)
    options = [family for family in families.values() if len(family) > 1]
    options += [[name] for name in map(sheet.get, LIST_HEADERS) if name]
    best = sheet.columns[layout.columns["best"]]
    fitting = [
        columns
        for columns in options
        if 2 * sum(best[row] in _shown_in(sheet, columns, row) for row in rows[:50])
        > len(rows[:50])
    ]
    if len(fitting) != 1:
        raise InputError(
            f"{sheet.name}: it is not clear which columns have the items shown, among which are "
            f"the best and the worst. Name them in {sheet.option('vote_columns')} "
            "shown=COL,shown=COL,..."
        )
    return fitting[0]


def _shown_in(sheet: Sheet, columns: list[str], row: int) -> list[str]:
    """A single column holds a list: as JSON or Python write one, or with ; | or , between."""
    if len(columns) > 1:
        return [cell for name in columns if not is_blank(cell := sheet.columns[name][row])]
    cell = sheet.columns[columns[0]][row]
    if cell.startswith("["):
        try:
            return list(map(as_cell, json.loads(cell)))
        except (ValueError, RecursionError):
            cell = cell.strip("[]").replace("'", "")
    separator = next((each for each in ";|" if each in cell), ",")
    return [part.strip() for part in cell.split(separator) if part.strip()]
