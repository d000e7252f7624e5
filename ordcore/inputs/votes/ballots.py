"""Rankings and best-worst choices, as lists of items from the best down."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.tables.cells import as_cell
from ordcore.inputs.tables.columns import categories_in, numbers_in, value_form
from ordcore.inputs.tables.numbers import is_blank, read_number
from ordcore.inputs.tables.sheet import Sheet, folded, unspaced
from ordcore.inputs.votes.choices import SKIPS
from ordcore.inputs.votes.shapes import UNANSWERED, UNPLACED, Layout

LIST_HEADERS = ("shown", "items", "items_shown", "options")
MAX_FILLED = 2_000_000
# What election offices write for a place that names no single candidate.
EMPTY_PLACES = (*SKIPS, "undervote", "overvote")
# How survey tools head an item's column of ranks. What is not the item is the same in each.
_ITEM_IN_HEADER = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (r".*\[(.+)\]", r".* - (.+)", r"rank[ _.:-]+(.+)", r"(.+?)[ _.-]+rank")
)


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
    keys = [*layout.all_of("ranking"), *layout.all_of("rater")]
    if not keys:
        raise InputError(
            f"{sheet.name} does not say which rows belong to one ranking. Give that column in "
            f"{sheet.option('vote_columns')} ranking=COL."
        )
    keys += [finder.group_column_of(sheet)] if finder.items.is_by_group else []
    rank = _ranks_in(sheet, layout, layout.columns["rank"])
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
    listed = [rankings[name] for name in sorted(rankings)]
    ranks = [{item: float(rank[row]) for item, row in each.items()} for each in listed]
    ballots = _from_ranks(sheet, layout, finder, ranks, [min(each.values()) for each in listed])
    _refuse_restarts(sheet, layout, [list(each.values()) for each in rankings.values()], rank)
    return ballots._replace(skipped=ballots.skipped | {"no answer": len(rank) - len(rows)})


def read_ranks_across(sheet: Sheet, layout: Layout, finder: ItemFinder) -> Ballots:
    """A row is a ranking. Each item has a column, and the cells are the ranks."""
    names = layout.all_of("rank_of")
    ranks: list[dict[int, float]] = [{} for _ in sheet.lines]
    for name, id in zip(names, _items_in_headers(names, finder), strict=True):
        rank = _ranks_in(sheet, layout, name)
        rows = np.flatnonzero(~np.isnan(rank)).tolist()
        for row, item in zip(
            rows, finder.named_in(sheet, name, rows, [id] * len(rows)), strict=True
        ):
            ranks[row][item] = float(rank[row])
    ranks = _with_unranked(sheet, layout, finder, ranks)
    return _from_ranks(sheet, layout, finder, ranks, list(range(len(ranks))))


def read_places(sheet: Sheet, layout: Layout, finder: ItemFinder) -> Ballots:
    """A row is a ranking. Each place has a column, from the best, and the cells are the items."""
    names, rows = layout.all_of("place"), list(range(len(sheet.lines)))
    empty = {*EMPTY_PLACES, *(word for word, each in layout.answers.items() if each == UNANSWERED)}
    written = [
        [cell for cell in _shown_in(sheet, names, row) if folded(cell) not in empty] for row in rows
    ]
    orders = [list(dict.fromkeys(each)) for each in written]
    if count := sum(len(one) > len(other) for one, other in zip(written, orders, strict=True)):
        sheet.notes.append(f"Rows in which an item has two places: {count:,}. The higher counts.")
    at, cells = [row for row in rows for _ in orders[row]], [id for each in orders for id in each]
    if "place" not in layout.stated_roles and all(read_number(cell, ".") for cell in set(cells)):
        span = f"{names[0]}..{names[-1]}"
        raise InputError(
            f"{sheet.name}: the numbers under {listing(map(repr, names))} could be the items in "
            f"those places, or the ranks of items with those names. Give "
            f"{sheet.option('vote_columns')} place={span} for the former, or rank_of={span}."
        )
    items = iter(finder.named_in(sheet, ", ".join(names), at, cells))
    ranks = [{next(items): place + 1.0 for place in range(len(order))} for order in orders]
    return _from_ranks(sheet, layout, finder, _with_unranked(sheet, layout, finder, ranks), rows)


def _with_unranked(
    sheet: Sheet, layout: Layout, finder: ItemFinder, ranks: list[dict[int, float]]
) -> list[dict[int, float]]:
    """An item that a row leaves out lost, if the row is a ballot; but not if it is a race."""
    meaning, groups = layout.settings.get("unranked"), finder.items.groups
    if meaning == "absent":
        return ranks
    keys = [groups[min(each)] if each and finder.items.is_by_group else "" for each in ranks]
    rivals: dict[str, set[int]] = defaultdict(set)
    for key, each in zip(keys, ranks, strict=True):
        rivals[key].update(each)
    partial = [row for row, each in enumerate(ranks) if 0 < len(each) < len(rivals[keys[row]])]
    if partial and meaning is None:
        raise InputError(
            f"{sheet.where(partial[0])} ranks only some of the items, as {len(partial):,} rows do. "
            f"If the others were on offer, as on a ballot, add unranked=last to "
            f"{sheet.option('vote_columns')}. If they took no part, as in a race, add "
            "unranked=absent."
        )
    if sum(len(rivals[keys[row]]) for row in partial) > MAX_FILLED:
        raise InputError(
            f"With unranked=last, the rankings in {sheet.name} would have more than the limit of "
            f"{MAX_FILLED:,} places. Merge equal rows, and give their number in a column `count`."
        )
    return [
        each and dict.fromkeys(rivals[key], np.inf) | each
        for key, each in zip(keys, ranks, strict=True)
    ]


def _items_in_headers(names: list[str], finder: ItemFinder) -> list[str]:
    """Without the question that they share, unless the list of items has them as they are."""
    for pattern in () if set(names) <= set(finder.items.ids) else _ITEM_IN_HEADER:
        matches = list(filter(None, map(pattern.fullmatch, names)))
        around = {(each.string[: each.start(1)], each.string[each.end(1) :]) for each in matches}
        if len(matches) == len(names) and len(around) == 1:
            return [each[1] for each in matches]
    return names


def _ranks_in(sheet: Sheet, layout: Layout, name: str) -> Floats:
    """The lowest is the best. An unplaced item has an infinite rank, and a skipped one NaN."""
    is_reversed = layout.settings.get("better") == "higher"
    if is_reversed and {"rank", "rank_of"}.isdisjoint(layout.stated_roles):
        raise InputError(
            f"better=higher would turn the ranks in {sheet.name} upside down. If that is meant, "
            f"also give rank={name} in {sheet.option('vote_columns')}."
        )
    meaning = {value_form(word) or word: each for word, each in layout.answers.items()}
    said = {
        cell: meaning.get(value_form(cell) or folded(cell)) for cell in set(sheet.columns[name])
    }
    # A rank such as 2nd is its number.
    plain = {
        cell: "" if each in (UNANSWERED, UNPLACED) else match[1] if match else cell
        for cell, each in said.items()
        for match in [re.fullmatch(r"(\d+)(st|nd|rd|th)( choice)?", folded(cell))]
    }
    cells = sheet.columns[name]
    rank = numbers_in(
        replace(sheet, columns=sheet.columns | {name: [plain[cell] for cell in cells]}),
        name,
        f" Or say what it means in {sheet.option('vote_columns')}: if_unplaced=WORD puts an item "
        "last, and if_skip=WORD leaves it out.",
    )
    return np.where(
        [said[cell] == UNPLACED for cell in cells], np.inf, -rank if is_reversed else rank
    )


def _from_ranks(
    sheet: Sheet, layout: Layout, finder: ItemFinder, ranks: list[dict[int, float]], rows: list[int]
) -> Ballots:
    """Each ranking has the rank of each of its items, and starts at its one of the `rows`."""
    kept = [at for at, each in enumerate(ranks) if len(each) > 1]
    if "better" not in layout.settings:
        _refuse_codes(sheet, [ranks[at] for at in kept])
    orders = []
    for rank in (ranks[at] for at in kept):
        best_first = sorted(rank, key=lambda item: (rank[item], finder.items.ids[item]))
        orders.append([list(tie) for _, tie in groupby(best_first, rank.__getitem__)])
    sizes = list(map(len, ranks))
    skipped = {"no answer": sizes.count(0), "a ranking of one": sizes.count(1)}
    return Ballots(orders, [rows[at] for at in kept], skipped, [])


def _refuse_codes(sheet: Sheet, rankings: list[dict[int, float]]) -> None:
    """A rank of 0 or -1 would be the best, but more often marks an item that was not placed."""
    values = {rank for each in rankings for rank in each.values() if rank < np.inf}
    codes = sorted(value for value in values if value <= 0)
    is_scale = len(codes) > 2 or any(value % 1 for value in codes)
    if not codes or is_scale or (codes == [0] and _count_from_zero(rankings)):
        return
    code = f"{codes[0]:g}"
    raise InputError(
        f"{sheet.name} has ranks of {code}, which would be the best, but they do not look like "
        f"first places. If {code} means unplaced, add if_unplaced={code} to "
        f"{sheet.option('vote_columns')}, which puts those items last; or if_skip={code}, which "
        f"leaves them out. If it is the best rank, add better=lower."
    )


def _count_from_zero(rankings: list[dict[int, float]]) -> bool:
    """Whether each has a 0, most have only one, and those items do not trail in the others."""
    n_zeros = [list(each.values()).count(0) for each in rankings]
    if min(n_zeros) == 0 or 2 * sum(count > 1 for count in n_zeros) > len(rankings):
        return False
    # How far each item is behind the middle of a ranking, from -1 to 1, where it has no 0.
    behind = defaultdict(list)
    for each in rankings:
        others = {item: rank for item, rank in each.items() if 0 < rank < np.inf}
        low, high = min(others.values(), default=0), max(others.values(), default=0)
        for item in others if high > low else ():
            behind[item].append((2 * others[item] - low - high) / (high - low))
    zeros = Counter(item for each in rankings for item, rank in each.items() if rank == 0)
    if not (items := [item for item in zeros if item in behind]):
        return True
    times, seen = np.array([[zeros[item], len(behind[item])] for item in items]).T
    total = times @ np.array([np.mean(behind[item]) for item in items])
    # By chance, the total's standard error is at most this.
    return bool(total <= 2 * np.sqrt((times**2 / seen).sum()))


def _refuse_restarts(sheet: Sheet, layout: Layout, rankings: list[list[int]], rank: Floats) -> None:
    """Refuse ties that are more likely several rankings of one name. Each is a list of rows."""
    tied = [rows for rows in rankings if len(set(rank[rows])) < len(rows)]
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


READERS: dict[str, Callable[[Sheet, Layout, ItemFinder], Ballots]] = {
    "ranking": read_rankings,
    "ranks": read_ranks_across,
    "places": read_places,
    "best-worst": read_best_worst,
}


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
