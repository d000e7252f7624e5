"""Checked training data, in the form that the models use."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.core.outliers import are_outliers, ordinary_range
from ordcore.data.votes import Comparisons, as_comparisons

# How many times wider, narrower or further off than X the compared items may lie in silence.
SCALE_RATIO = 4.0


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
        )


def read_comparisons(comparisons: Any, X: Floats, names: NDArray[Any] | None) -> Comparisons:
    """Check the comparisons against `X`, whose columns are called `names`."""
    if comparisons is None:
        return no_votes(X.shape[1])
    votes = as_comparisons(comparisons)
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
    _warn_of_scale(X, votes.items)
    return votes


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


def _warn_of_scale(X: Floats, items: Floats) -> None:
    X, items = X[:: len(X) // 500 + 1], items[:: len(items) // 500 + 1]
    if not _scales_differ(X, items):
        return
    ordinary = (rows[~are_outliers(rows, ordinary_range(rows)).any(axis=1)] for rows in (X, items))
    if _scales_differ(*ordinary):
        warnings.warn(
            "The compared items are on a very different scale from X. Transform both in the same "
            'way; in a Pipeline, use transform_input=["comparisons"] with the tuple form.',
            stacklevel=5,
        )


def _scales_differ(X: Floats, items: Floats) -> bool:
    if min(len(X), len(items)) < 8:
        return False
    X, items = X.T.copy(), items.T.copy()  # NumPy reduces contiguous rows several times as fast.
    varied = (np.ptp(X, axis=1) > 0) & (np.ptp(items, axis=1) > 0)
    if not varied.any():
        return False
    spread, item_spread = X.std(axis=1)[varied] + 1e-300, items.std(axis=1)[varied] + 1e-300
    apart = np.abs(X.mean(axis=1) - items.mean(axis=1))[varied] / np.maximum(spread, item_spread)
    ratio = np.maximum(np.maximum(spread / item_spread, item_spread / spread), 2 * apart)
    return bool(ratio.max() > SCALE_RATIO and np.median(ratio) > SCALE_RATIO)
