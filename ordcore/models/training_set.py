"""Checked training data, in the form that the models use."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import as_numbers, require_finite
from ordcore.core.errors import InputError, listing
from ordcore.data.votes import Comparisons, as_comparisons
from ordcore.models.same_scale import require_same_scale


@dataclass(frozen=True)
class TrainingSet:
    """The labelled rows of positive weight, and what came with them."""

    X: Floats
    position: Ints
    weight: Floats
    rows: Ints
    # As `strict_votes` gives them.
    votes: Comparisons
    privileged: Floats | None = None
    # A number for each row's group, if there are groups.
    group: Ints | None = None

    @property
    def present(self) -> Ints:
        """The positions that have an example."""
        return np.flatnonzero(np.bincount(self.position))

    @property
    def grade(self) -> Ints:
        """Each row's rank among the grades present."""
        return (np.cumsum(np.bincount(self.position) > 0) - 1)[self.position]

    def subset(self, rows: Ints) -> Self:
        privileged = None if self.privileged is None else self.privileged[rows]
        return replace(
            self,
            X=self.X[rows],
            position=self.position[rows],
            weight=self.weight[rows],
            rows=self.rows[rows],
            privileged=privileged,
            group=None if self.group is None else self.group[rows],
        )


def read_comparisons(
    comparisons: Any, X: Floats, names: NDArray[Any] | None, ids: Any = None
) -> Comparisons:
    """Check the comparisons against `X`, whose columns are called `names`."""
    if comparisons is None:
        return no_votes(X.shape[1])
    given = as_comparisons(comparisons)
    votes = given.on_rows_of(X, ids)
    if votes.items.shape[1] != X.shape[1]:
        raise InputError(
            f"The compared items have {votes.items.shape[1]} features, but X has {X.shape[1]}."
        )
    if names is not None and votes.column_names is not None and votes.column_names != list(names):
        raise InputError(
            f"The compared items have the columns {listing(votes.column_names)}, but X has "
            f"{listing(names)}. They must be the same, in the same order."
        )
    same = np.flatnonzero(votes.first == votes.second)
    if len(same):
        warnings.warn(
            f"Skipped {len(same)} of {len(votes.first)} votes that compare an item with itself "
            f"(rows {listing(same, 5)}).",
            stacklevel=4,
        )
    if not given.indexes_x:
        require_same_scale(X, votes.items)
    return votes


def read_privileged(privileged: Any, n_rows: int, used: Ints) -> Floats:
    """The rows that are `used`. One that is all NaN has no privileged values."""
    table = as_numbers(privileged, "privileged", 2)
    if len(table) != n_rows or not table.shape[1]:
        raise InputError(f"privileged has shape {table.shape}, but X has {n_rows} rows.")
    blank = np.isnan(table)
    if len(partly := np.intersect1d(np.flatnonzero(blank.any(axis=1) & ~blank.all(axis=1)), used)):
        raise InputError(
            f"privileged is partly NaN in row {partly[0]}. Fill its blanks, or make the whole "
            "row NaN to say that it has no privileged values."
        )
    require_finite(np.where(blank, 0.0, table), "privileged")
    return table[used]


def no_votes(n_features: int) -> Comparisons:
    nobody = np.empty(0, np.int64)
    return Comparisons.unchecked(nobody, nobody, items=np.empty((0, n_features)))


def strict_votes(votes: Comparisons) -> Comparisons:
    """The votes as the papers' models take them: winner first, with weights that sum to 1.

    Ties are left out, and so are the items that no other vote names.
    """
    votes = votes.where((votes.outcome != 0) & (votes.weight > 0) & (votes.first != votes.second))
    winner, loser = votes.first, votes.second
    if (votes.outcome < 0).any():
        swap = (winner - loser) * (votes.outcome < 0)
        winner, loser = winner - swap, loser + swap
    share = votes.weight / (votes.weight.sum() or 1.0)
    strict = Comparisons.unchecked(winner, loser, items=votes.items, weight=share)
    return strict.among(strict.compared())
