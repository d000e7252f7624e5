"""The table of votes. Readers produce it, and everything else takes it.

A new column needs an entry in `COLUMNS`, and an annotation in the class. Selecting, joining and
storing votes then carry it along.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import as_numbers, as_weights, require_finite
from ordcore.core.distinct import occurring
from ordcore.core.errors import InputError
from ordcore.data.names import as_names, refuse_repeats
from ordcore.data.rankings import break_into_pairs, pair_weights

# The values of `side`: the file lists the winner first; it lists the items in an order that may be
# the one shown; or the first item is known to have been shown first.
WINNER_FIRST, LISTED, SHOWN = 0, 1, 2
# Each column that has a value for every vote. When tables are joined, one that lacks a column gets
# the value given here.
COLUMNS: dict[str, Any] = {
    "first": None,
    "second": None,
    "outcome": None,
    "weight": None,
    "side": None,
    "strength": 1.0,
    "rater": "",
    "ranking": -1,
    "file": "",
    "line": 0,
}


class Comparisons:
    """Votes between rows of a table of items.

    Parameters
    ----------
    items : array or DataFrame of shape (n_items, n_features)
        With the same columns, on the same scale, as `X`.
    first, second : integer arrays of shape (n_votes,)
        Rows of `items`.
    outcome : array of 1 (first is above; the default), 0 (a tie) or -1
    weight : array, optional
        A count of equal votes.
    rater : array, optional
        Who cast each vote. Only `Fusion` uses it.
    ids : array of shape (n_items,), optional
        A name for each item, by which `Fusion` knows it again in `fit` and `predict`.
    strength : array, optional
        How clear each preference was, such as 1 for "slightly" and 3 for "much"; 0 for a tie.
        Only `Fusion` uses it.
    sided : bool
        Whether `first` was shown first, or on the left. `Fusion` and `BradleyTerry` then estimate
        and remove the raters' bias for a side. Otherwise swapping a vote's sides changes nothing.
    groups : array of shape (n_items,), optional
        Each item's prompt, batch or class. `Fusion` lets the labels set the level of each.

    Examples
    --------
    >>> Comparisons([[0.0], [1.0], [2.0]], first=[2, 0], second=[1, 1], outcome=[1, -1])
    Comparisons(2 votes on 3 items)
    """

    # These have a row for each item.
    items: Floats
    ids: NDArray[Any] | None
    groups: NDArray[Any] | None
    # The names of the items' features, if they came in a DataFrame.
    column_names: list[Any] | None
    # These have a row for each vote.
    first: Ints
    second: Ints
    outcome: Ints
    # A count. The pairs of a ranking each count for less than one.
    weight: Floats
    side: NDArray[np.int8]
    strength: Floats | None
    rater: NDArray[Any] | None
    # The number of the ranking that a pair came from, or -1 for a vote on that pair alone.
    ranking: Ints | None
    # Where the vote was read.
    file: NDArray[Any] | None
    line: Ints | None
    # Any further columns, such as those of a file that have no role, by their headers.
    extra: dict[str, NDArray[Any]]

    def __init__(
        self,
        items: ArrayLike,
        first: ArrayLike,
        second: ArrayLike,
        outcome: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        rater: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        *,
        strength: ArrayLike | None = None,
        sided: bool = False,
        groups: ArrayLike | None = None,
    ) -> None:
        table = as_numbers(items, "The table of compared items", 2)
        require_finite(table, "The table of compared items")
        first = _row_numbers(first, "first", len(table))
        second = _row_numbers(second, "second", len(table))
        count = len(first)
        if len(second) != count:
            raise InputError(f"first has {count} values, but second has {len(second)}.")
        self._start(table, first, second)
        self.column_names = list(items.columns) if hasattr(items, "columns") else None
        if outcome is not None:
            self.outcome = _outcomes(outcome, count)
        if weight is not None:
            self.weight = as_weights(weight, count, "weight", "votes")
        if rater is not None:
            self.rater = as_names(rater, count, "rater", "votes")
        if ids is not None:
            self.ids = as_names(ids, len(table), "ids", "items")
            refuse_repeats(self.ids)
        if groups is not None:
            self.groups = as_names(groups, len(table), "groups", "items")
        if strength is not None:
            self.strength = _strengths(strength, self.outcome)
        if not isinstance(sided, bool | np.bool_):
            raise InputError(f"sided must be True or False, not {sided!r}.")
        if sided and one_side_always_wins(self.outcome):
            raise InputError(
                "sided is True, but the same side wins every vote. `first` must be the item that "
                "was shown first, and not the winner; give the winner in `outcome`."
            )
        self.side[:] = SHOWN if sided else LISTED

    def _start(self, items: Floats, first: Ints, second: Ints) -> None:
        """One vote in each row, which the first item won."""
        vars(self).update(dict.fromkeys([*COLUMNS, "ids", "groups", "column_names"]))
        self.items, self.first, self.second, self.extra = items, first, second, {}
        self.outcome, self.weight = np.ones(len(first), np.int64), np.ones(len(first))
        self.side = np.full(len(first), LISTED, np.int8)

    @classmethod
    def unchecked(cls, first: Any, second: Any, **attributes: Any) -> Self:
        """From arrays that are known to be sound. `items` is empty unless it is given."""
        votes = cls.__new__(cls)
        votes._start(np.empty((0, 0)), first, second)
        return votes.changed(**attributes)

    @classmethod
    def from_rankings(
        cls,
        items: ArrayLike,
        rankings: Iterable[Any],
        *,
        best_worst: bool = False,
        weight: ArrayLike | None = None,
        rater: ArrayLike | None = None,
        ids: ArrayLike | None = None,
    ) -> Self:
        """The pairs that rankings imply, weighted so that they do not count as independent.

        Each ranking lists rows of `items` from the highest to the lowest. An inner list holds
        items that tie. With `best_worst`, the best is first, the worst is last, and the order of
        the others means nothing. `weight` and `rater` have one value for each ranking.

        >>> votes = Comparisons.from_rankings([[0.0], [1.0], [2.0]], [[2, 1, 0], [2, [0, 1]]])
        >>> votes.outcome.tolist(), votes.weight.tolist()
        ([1, 1, 1, 1, 1, 0], [0.75, 0.75, 0.75, 0.75, 0.75, 0.75])
        """
        pairs: Any = cls.unchecked(**break_into_pairs(rankings, best_worst))
        count = pairs.ranking[-1] + 1
        n_items = len(as_numbers(items, "The table of compared items", 2))
        for side in (pairs.first, pairs.second):
            unknown = np.flatnonzero(~np.isin(side, np.arange(n_items)))
            if len(unknown):
                raise InputError(
                    f"Ranking {pairs.ranking[unknown[0]]} has {side[unknown[0]].item()!r}, but it "
                    f"must list rows of the items, which are numbered from 0 to {n_items - 1}."
                )
        weights = pairs.weight * as_weights(weight, count, "weight", "rankings")[pairs.ranking]
        if rater is not None:
            rater = as_names(rater, count, "rater", "rankings")[pairs.ranking]
        votes = cls(items, pairs.first, pairs.second, None, weights, rater, ids)
        # Set afterwards, since outcomes of only 1 and 0 would be warned of as a likely mistake.
        return votes.changed(outcome=pairs.outcome, ranking=pairs.ranking)

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        """The votes of several tables about the same items."""
        if len(tables) == 1:
            return tables[0]

        own, n_rankings = [table.columns for table in tables], 0
        for columns in (each for each in own if "ranking" in each):
            numbers = columns["ranking"]
            columns["ranking"] = np.where(numbers < 0, -1, numbers + n_rankings)
            n_rankings += numbers.max(initial=-1) + 1
        sizes = [len(table.first) for table in tables]
        extra = _stacked([table.extra for table in tables], sizes, {})
        votes = tables[0].changed(**_stacked(own, sizes, COLUMNS), extra=extra)
        if votes.strength is not None:
            votes.strength = votes.strength * (votes.outcome != 0)
        return votes

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        """Those of `COLUMNS` that these votes have."""
        return {name: vars(self)[name] for name in COLUMNS if vars(self)[name] is not None}

    @property
    def sided(self) -> bool:
        return bool((self.side == SHOWN).any())

    def changed(self, **attributes: Any) -> Self:
        """A copy with other values of some attributes. It shares the remaining arrays."""
        assert attributes.keys() <= vars(self).keys()
        votes = copy(self)
        vars(votes).update(attributes)
        return votes

    def where(self, kept: NDArray[Any]) -> Self:
        """The votes that a mask or a list of rows picks. The items stay as they are."""
        if kept.dtype == bool and kept.all():
            return self
        extra = {name: values[kept] for name, values in self.extra.items()}
        return self.changed(**{name: a[kept] for name, a in self.columns.items()}, extra=extra)

    def among(self, rows: Ints) -> Self:
        """The votes between these items, with no other item. Item i of the result is rows[i].

        A ranking that loses items is weighted as the shorter one that is left.
        """
        if np.array_equal(rows, np.arange(len(self.items))):
            return self
        place = np.full(len(self.items), -1)
        place[rows] = np.arange(len(rows))
        first, second = place[self.first], place[self.second]
        votes = self.changed(
            first=first,
            second=second,
            items=self.items[rows],
            ids=None if self.ids is None else self.ids[rows],
            groups=None if self.groups is None else self.groups[rows],
        )
        kept = (first >= 0) & (second >= 0)
        votes = votes.where(kept)
        if self.ranking is not None and not kept.all():
            votes.weight = votes.weight / self._ranking_weights()[kept] * votes._ranking_weights()
        return votes

    def _ranking_weights(self) -> Floats:
        """1 for a vote that is of no ranking."""
        assert self.ranking is not None
        weights, at = np.ones(len(self.first)), self.ranking >= 0
        weights[at] = pair_weights(self.first[at], self.second[at], self.ranking[at])
        return weights

    def compared(self) -> Ints:
        """The rows of the items that have a vote."""
        return occurring(len(self.items), self.first, self.second)

    def __repr__(self) -> str:
        return f"Comparisons({len(self.first)} votes on {len(self.items)} items)"


def one_side_always_wins(outcome: Ints) -> bool:
    """Whether so many votes go to one side, and none to the other, that it must be the winner's."""
    decided = outcome[outcome != 0]
    return bool(len(decided) >= 30 and np.ptp(decided) == 0)


def as_comparisons(comparisons: Any) -> Comparisons:
    """Accept the tuple form (A, B) too, in which row i of A is above row i of B."""
    if isinstance(comparisons, Comparisons):
        return comparisons
    if not isinstance(comparisons, tuple | list) or len(comparisons) != 2:
        raise InputError(
            "comparisons must be an ordcore.Comparisons, or a tuple (A, B) in which row i of A "
            f"is above row i of B, not a {type(comparisons).__name__}."
        )
    tables, columns = [], []
    for side, name in zip(comparisons, ("comparisons[0]", "comparisons[1]"), strict=True):
        tables.append(as_numbers(side, name, 2))
        require_finite(tables[-1], name)
        columns += [list(side.columns)] if hasattr(side, "columns") else []
    if tables[0].shape != tables[1].shape:
        raise InputError(
            f"The two sides of comparisons differ in shape: {tables[0].shape} "
            f"and {tables[1].shape}."
        )
    if columns and columns[0] != columns[-1]:
        raise InputError("The two sides of comparisons differ in their columns or their order.")
    rows = np.arange(len(tables[0]))
    votes = Comparisons(np.vstack(tables), rows, rows + len(rows))
    votes.column_names = columns[0] if columns else None
    return votes


def _stacked(
    tables: list[dict[str, Any]], sizes: list[int], absent: Mapping[str, Any]
) -> dict[str, NDArray[Any]]:
    """Each column of any table, through all of them. A gap gets its `absent` value, or a blank."""
    dtypes = {name: values.dtype for table in tables for name, values in table.items()}
    stacked = {}
    for name, dtype in dtypes.items():
        blank = np.nan if dtype.kind in "biuf" else np.array("", object)
        gap = np.array(absent[name], dtype) if absent.get(name) is not None else blank
        parts = [
            table[name] if name in table else np.full(size, gap)
            for table, size in zip(tables, sizes, strict=True)
        ]
        stacked[name] = np.concatenate(parts)
    return stacked


def _strengths(values: ArrayLike, outcome: Ints) -> Floats:
    strength = as_weights(values, len(outcome), "strength", "votes")
    if len(bad := np.flatnonzero((strength == 0) != (outcome == 0))):
        raise InputError(
            f"strength is {strength[bad[0]]:g} in row {bad[0]}, where outcome is "
            f"{outcome[bad[0]]}. A tie has the strength 0, and any other vote a positive one."
        )
    return strength


def _row_numbers(values: ArrayLike, name: str, n_items: int) -> Ints:
    if np.asarray(values).dtype.kind in "bUS":
        raise InputError(f"{name} must hold row numbers of the items, not text or booleans.")
    numbers = as_numbers(values, name, 1)
    bad = np.flatnonzero(~((numbers >= 0) & (numbers < n_items) & (numbers == np.floor(numbers))))
    if len(bad):
        raise InputError(
            f"{name} is {numbers[bad[0]]:g} in row {bad[0]} of the votes, but the items' rows "
            f"are numbered from 0 to {n_items - 1}."
        )
    return numbers.astype(np.int64)


def _outcomes(values: ArrayLike, count: int) -> Ints:
    meaning = "1 (first is above), 0 (a tie) or -1 (second is above)"
    if np.asarray(values).dtype == bool:
        raise InputError(f"outcome is boolean, so False would be read as a tie. Use {meaning}.")
    outcomes = as_numbers(values, "outcome", 1)
    if len(outcomes) != count:
        raise InputError(f"outcome has {len(outcomes)} values for {count} votes.")
    bad = np.flatnonzero(~np.isin(outcomes, (-1, 0, 1)))
    if len(bad):
        raise InputError(f"outcome is {outcomes[bad[0]]:g} in row {bad[0]}. Use {meaning}.")
    if count >= 30 and outcomes.min() == 0 and 0.35 < outcomes.mean() < 0.65:
        warnings.warn(
            f"outcome has only 1 and 0, so {1 - outcomes.mean():.0%} of the votes are ties. If 0 "
            "means that the second item won, use -1.",
            stacklevel=3,
        )
    return outcomes.astype(np.int64)
