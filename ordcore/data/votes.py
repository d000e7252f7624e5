"""The table of votes. Readers produce it, and everything else takes it.

A new column needs an entry in `COLUMNS`, and an annotation in the class. Selecting, joining and
storing votes then carry it along.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import as_numbers, as_weights, require_finite
from ordcore.core.distinct import occurring
from ordcore.core.errors import InputError
from ordcore.data import vote_columns as checked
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
    "probability": np.nan,
    "cluster": -1,
    "controls": None,
    "proxy": False,
    "file": "",
    "line": 0,
}
# What has a row for each item, besides the features.
OF_ITEMS = ("ids", "groups", "cohorts")


class Comparisons:
    """Votes between rows of a table of items.

    Parameters
    ----------
    items : array or DataFrame of shape (n_items, n_features), or int
        With the same columns, on the same scale, as `X`. Give `len(X)` instead, and the items are
        the rows of the `X` that `fit` gets, as any `Pipeline` has transformed them.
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
    probability : array, optional
        In place of `outcome`, the chance that first is above.
    cluster : array, optional
        Each vote's prompt. `Fusion` does not take the votes of one prompt as independent.
    controls : dict of arrays, optional
        For each control, such as length, first's value less second's. `Fusion` and `BradleyTerry`
        estimate and remove its effect.
    proxy : list, optional
        The raters whose votes only inform the others' scale, such as a machine judge.
    cohorts : array of shape (n_items,), optional
        Sets of items with a level of their own, which the votes that link them estimate.

    Examples
    --------
    >>> Comparisons([[0.0], [1.0], [2.0]], first=[2, 0], second=[1, 1], outcome=[1, -1])
    Comparisons(2 votes on 3 items)
    """

    # These have a row for each item.
    items: Floats
    ids: NDArray[Any] | None
    groups: NDArray[Any] | None
    cohorts: NDArray[Any] | None
    # The names of the items' features, if they came in a DataFrame.
    column_names: list[Any] | None
    # Whether the items are the rows of X, whose features are as yet unknown.
    indexes_x = False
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
    # The chance that first is above, where the vote is one; and else NaN. `outcome` has its side.
    probability: Floats | None
    # The number of the vote's prompt, or -1 if it has none.
    cluster: Ints | None
    # A structured array, with a field for each control.
    controls: NDArray[Any] | None
    # Whether a proxy cast the vote.
    proxy: NDArray[np.bool_] | None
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
        probability: ArrayLike | None = None,
        cluster: ArrayLike | None = None,
        controls: Mapping[str, ArrayLike] | None = None,
        proxy: Any = None,
        cohorts: ArrayLike | None = None,
    ) -> None:
        table = checked.item_table(items)
        first = checked.row_numbers(first, "first", len(table))
        second = checked.row_numbers(second, "second", len(table))
        count = len(first)
        if len(second) != count:
            raise InputError(f"first has {count} values, but second has {len(second)}.")
        self._start(table, first, second)
        self.indexes_x = isinstance(items, Integral)
        self.column_names = list(items.columns) if hasattr(items, "columns") else None
        if outcome is not None:
            self.outcome = checked.outcomes(outcome, count)
            checked.refuse_zeros_for_losses(table, first, second, self.outcome)
        if weight is not None:
            self.weight = as_weights(weight, count, "weight", "votes")
        if rater is not None:
            self.rater = as_names(rater, count, "rater", "votes")
        if ids is not None:
            self.ids = as_names(ids, len(table), "ids", "items")
            refuse_repeats(self.ids)
        if groups is not None:
            self.groups = as_names(groups, len(table), "groups", "items")
        if cohorts is not None:
            self.cohorts = as_names(cohorts, len(table), "cohorts", "items")
        if probability is not None:
            if outcome is not None or strength is not None:
                raise InputError("probability takes the place of outcome and strength.")
            self.probability = checked.probabilities(probability, count)
            self.outcome = np.sign(self.probability - 0.5).astype(np.int64)
        if strength is not None:
            self.strength = checked.strengths(strength, self.outcome)
        if cluster is not None:
            self.cluster = checked.clusters(as_names(cluster, count, "cluster", "votes"))
        if controls is not None:
            self.controls = checked.controls(controls, count)
        if proxy is not None:
            self.proxy = checked.proxy_rows(proxy, self.rater)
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
        vars(self).update(dict.fromkeys([*COLUMNS, *OF_ITEMS, "column_names"]))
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
        n_items = len(checked.item_table(items))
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
        # Set afterwards, since outcomes of only 1 and 0 would be refused as a likely mistake.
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
    def control_columns(self) -> dict[str, Floats]:
        controls = self.controls
        return (
            {}
            if controls is None
            else {name: controls[name] for name in controls.dtype.names or ()}
        )

    @property
    def is_of_proxy(self) -> NDArray[np.bool_]:
        """If all the votes are a proxy's, they have no others to inform, and count as usual."""
        if self.proxy is None or self.proxy.all():
            return np.zeros(len(self.first), bool)
        return self.proxy

    @property
    def n_bought(self) -> float:
        """The weight of the votes that are no proxy's, of which `suggest` would buy more."""
        return float(self.weight[~self.is_of_proxy].sum())

    @property
    def sided(self) -> bool:
        return bool((self.side == SHOWN).any())

    def changed(self, **attributes: Any) -> Self:
        """A copy with other values of some attributes. It shares the remaining arrays."""
        assert attributes.keys() <= vars(self).keys()
        votes = copy(self)
        vars(votes).update(attributes)
        return votes

    def on_rows_of(self, X: Any, ids: Any = None) -> Self:
        """If the votes index the rows of X, a copy that has those as its items, with their ids."""
        if not self.indexes_x:
            return self
        if len(X) != len(self.items):
            raise InputError(
                f"The comparisons index {len(self.items):,} rows of X, but this X has {len(X):,}. "
                "To tune a model, make ordcore.Tuned the last step of the Pipeline. Any other "
                "cross-validation cuts X, and needs a table of items that is already transformed."
            )
        named = (
            self.ids
            if ids is None or self.ids is not None
            else as_names(ids, len(X), "ids", "rows")
        )
        return self.changed(items=as_numbers(X, "X", 2), ids=named, indexes_x=False)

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
        named = {name: vars(self)[name][rows] for name in OF_ITEMS if vars(self)[name] is not None}
        votes = self.changed(first=first, second=second, items=self.items[rows], **named)
        kept = (first >= 0) & (second >= 0)
        votes = votes.where(kept)
        if self.ranking is not None and not kept.all():
            votes.weight = votes.weight / self._ranking_weights()[kept] * votes._ranking_weights()
        return votes

    def turned(self, is_turned: NDArray[np.bool_]) -> Self:
        """The same votes, of which some list their items the other way round."""
        if not is_turned.any():
            return self
        sign, swap = 1 - 2 * is_turned.view(np.int8), (self.first - self.second) * is_turned
        votes = self.changed(
            first=self.first - swap, second=self.second + swap, outcome=self.outcome * sign
        )
        if self.probability is not None:
            votes.probability = np.where(is_turned, 1 - self.probability, self.probability)
        if self.controls is not None:
            turned = {name: sign * each for name, each in self.control_columns.items()}
            votes.controls = checked.as_fields(turned)
        return votes

    def with_identities(self) -> Self:
        """Without ids, and with a row for each side of each vote, equal rows are one item.

        Such a table, as in the tuple form, can show that an item recurs only by repeating it.
        """
        if self.ids is not None or len(self.compared()) != 2 * len(self.first):
            return self
        _, firsts, same = np.unique(self.items, axis=0, return_index=True, return_inverse=True)
        return self.changed(first=firsts[same][self.first], second=firsts[same][self.second])

    def counts(self) -> Floats:
        """How many times each vote, or its ranking, was cast."""
        return self.weight if self.ranking is None else self.weight / self._ranking_weights()

    def ballots(self) -> Floats:
        """As `counts`, but 0 for all the pairs of a ranking except one."""
        if self.ranking is None:
            return self.weight
        is_counted = self.ranking < 0
        is_counted[np.unique(self.ranking, return_index=True)[1]] = True
        return np.asarray(self.counts() * is_counted)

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
