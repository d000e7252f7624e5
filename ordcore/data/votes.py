"""Pairwise comparisons: which of two items is above the other."""

import warnings
from collections.abc import Iterable
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import as_numbers, as_weights, require_finite
from ordcore.core.distinct import distinct_values
from ordcore.core.errors import InputError
from ordcore.data.rankings import break_into_pairs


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

    Examples
    --------
    >>> Comparisons([[0.0], [1.0], [2.0]], first=[2, 0], second=[1, 1], outcome=[1, -1])
    Comparisons(2 votes on 3 items)
    """

    # These also serve comparisons that were pickled without them.
    strength: Floats | None = None
    sided = False
    # For comparisons from rankings, the number of the ranking that each pair came from.
    ranking: Ints | None = None
    # Where sided votes were joined with others, which of them are the sided ones.
    has_side: NDArray[np.bool_] | None = None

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
    ) -> None:
        self.column_names = list(items.columns) if hasattr(items, "columns") else None
        self.items = as_numbers(items, "The table of compared items", 2)
        require_finite(self.items, "The table of compared items")
        self.first = _row_numbers(first, "first", len(self.items))
        self.second = _row_numbers(second, "second", len(self.items))
        count = len(self.first)
        if len(self.second) != count:
            raise InputError(f"first has {count} values, but second has {len(self.second)}.")
        self.outcome = _outcomes(outcome, count)
        self.weight = as_weights(weight, count, "weight", "votes")
        self.rater = None if rater is None else as_names(rater, count, "rater", "votes")
        self.ids = None if ids is None else as_names(ids, len(self.items), "ids", "items")
        if self.ids is not None:
            _refuse_repeats(self.ids)
        self.strength = None if strength is None else _strengths(strength, self.outcome)
        if not isinstance(sided, bool | np.bool_):
            raise InputError(f"sided must be True or False, not {sided!r}.")
        self.sided = bool(sided)
        decided = self.outcome[self.outcome != 0]
        if sided and len(decided) >= 30 and np.ptp(decided) == 0:
            raise InputError(
                "sided is True, but the same side wins every vote. `first` must be the item that "
                "was shown first, and not the winner; give the winner in `outcome`."
            )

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
        pairs, count = break_into_pairs(rankings, best_worst)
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
        votes.outcome, votes.ranking = pairs.outcome, pairs.ranking
        return votes

    def __repr__(self) -> str:
        return f"Comparisons({len(self.first)} votes on {len(self.items)} items)"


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


def reweighted(votes: Comparisons, weight: Floats) -> Comparisons:
    """The same votes with other weights. A weight of 0 leaves a vote out."""
    changed = copy(votes)
    changed.weight = weight
    return changed


def as_names(values: Any, count: int, name: str, unit: str) -> NDArray[Any]:
    names = np.asarray(values, dtype=object)
    if names.shape != (count,):
        raise InputError(f"{name} has shape {names.shape}, but there are {count} {unit}.")
    return names


def as_keys(names: NDArray[Any]) -> NDArray[np.str_]:
    """Names as text, so that they can be stored. 7 and 7.0 are one name, and a blank is ""."""
    if set(map(type, values := names.tolist())) <= {str}:
        return np.array(values, str)
    whole = [
        int(name) if isinstance(name, float) and name.is_integer() else name for name in values
    ]
    blanks = _are_blank(names)
    return np.array(
        ["" if blank else str(name) for name, blank in zip(whole, blanks, strict=True)], str
    )


def _refuse_repeats(ids: NDArray[Any]) -> None:
    firsts, codes = distinct_values(ids.tolist())
    if len(firsts) < len(ids):
        again = np.flatnonzero((firsts[codes] != np.arange(len(ids))) & ~_are_blank(ids))
        if len(again):
            raise InputError(f"ids repeats {ids[again[0]]!r} in row {again[0]}.")


def _are_blank(names: NDArray[Any]) -> NDArray[np.bool_]:
    import pandas as pd  # Slow to import, and names that are all text need none.

    return np.asarray(pd.isna(names))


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


def _outcomes(values: ArrayLike | None, count: int) -> Ints:
    if values is None:
        return np.ones(count, np.int64)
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
