"""Pairwise comparisons: which of two items is above the other."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ordcore.core.arrays import Ints
from ordcore.core.checks import as_numbers, as_weights, require_finite
from ordcore.core.errors import InputError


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
        A count of equal votes, or the strength of a preference.
    rater : array, optional
        Who cast each vote. Only `Fusion` uses it.
    ids : array of shape (n_items,), optional
        A name for each item, by which `Fusion` knows it again in `fit` and `predict`.

    Examples
    --------
    >>> Comparisons([[0.0], [1.0], [2.0]], first=[2, 0], second=[1, 1], outcome=[1, -1])
    Comparisons(2 votes on 3 items)
    """

    def __init__(
        self,
        items: ArrayLike,
        first: ArrayLike,
        second: ArrayLike,
        outcome: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        rater: ArrayLike | None = None,
        ids: ArrayLike | None = None,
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
            repeated = np.flatnonzero(pd.Index(self.ids).duplicated() & ~pd.isna(self.ids))
            if len(repeated):
                raise InputError(f"ids repeats {self.ids[repeated[0]]!r} in row {repeated[0]}.")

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


def as_names(values: Any, count: int, name: str, unit: str) -> NDArray[Any]:
    names = np.asarray(values, dtype=object)
    if names.shape != (count,):
        raise InputError(f"{name} has shape {names.shape}, but there are {count} {unit}.")
    return names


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
    return outcomes.astype(np.int64)
