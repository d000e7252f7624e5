"""Weigh blocks of features, such as word counts and an embedding, by what each explains.

Scaled column by column, a wide block would drown a narrow one, whichever has the signal. So each
block gets a share of the total variance. The votes choose the shares for their score, and the
labels those for their correction.
"""

from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.models.fusion.scores.smooth_score import (
    SEARCH_DUELS,
    SEARCH_ITEMS,
    Candidate,
    dense_sample,
    linear_candidate,
)
from ordcore.models.fusion.scores.views import View, make_views, robust_view
from ordcore.solvers.paired.duels import Duels

ALONE = -1
# A block's weight moves by this factor at a time, while that cuts the held-out loss by this share.
STEP, GAIN, MAX_STEPS = 5.0, 0.001, 3
# A smaller sample would need so large a penalty that no weight could show its worth.
ITEMS_PER_COLUMN = 20
# The variance that the features explain in the labels, as a multiple of that of the noise.
SIGNALS = np.array([0.1, 0.3, 1.0, 3.0, 10.0])
MAX_LABELS = 400
# With more blocks than this, not every subset is tried.
MAX_FOR_ALL_SUBSETS = 4


def read_blocks(blocks: Any, n_features: int) -> Ints | None:
    """None if every column stands alone."""
    if blocks is None:
        return None
    numbers = np.asarray(blocks)
    if numbers.shape != (n_features,) or (n_features and numbers.dtype.kind not in "iu"):
        raise InputError(
            f"blocks must have a whole number for each of the {n_features} columns of X, and -1 "
            "for a column that is in no block."
        )
    return np.maximum(numbers.astype(np.int64), ALONE) if (numbers >= 0).any() else None


class EvenBlocks(NamedTuple):
    """A view in which each block has a total variance of 1. Columns that stand alone form one."""

    view: View
    # For each column, from 0.
    block: Ints

    @classmethod
    def fit(cls, X: Floats, view: View, blocks: Ints, power: float = 1.0) -> Self:
        """From the robust view of X. Within a block, the spreads are kept to this `power`."""
        block = np.unique(blocks, return_inverse=True)[1]
        factor = np.where(blocks == ALONE, 1.0, X.std(axis=0) ** power)
        totals = np.bincount(block, view(X).var(axis=0) * factor**2)
        factor /= np.sqrt(np.where(totals > 0, totals, np.inf))[block]
        return cls(View(view.knots, view.values * factor[:, None]), block)

    @property
    def n_blocks(self) -> int:
        return int(self.block.max()) + 1

    def weighed(self, weights: Floats) -> View:
        factor = np.sqrt(weights / weights.sum())[self.block]
        return View(self.view.knots, self.view.values * factor[:, None])


def views_for_duels(X: Floats, duels: Duels, blocks: Ints | None, population: Floats) -> list[View]:
    """The views among which a score chooses, for duels between rows of X."""
    if blocks is None:
        return make_views(population)
    view = robust_view(population)
    even, flatter = (EvenBlocks.fit(population, view, blocks, power) for power in (1.0, 0.5))
    weights = _weights_by_duels(even, X, duels)
    return [even.weighed(weights), flatter.weighed(weights)]


def _weights_by_duels(even: EvenBlocks, X: Floats, duels: Duels) -> Floats:
    """From equal weights, move one at a time while a linear score's held-out loss falls."""
    weights = np.ones(even.n_blocks)
    if even.n_blocks == 1:
        return weights
    n_items = max(SEARCH_ITEMS, ITEMS_PER_COLUMN * X.shape[1])
    if (sample := dense_sample(duels, len(X), n_items, SEARCH_DUELS)) is not None:
        X, duels = X[sample[0]], sample[1]
    viewed = even.view(X)
    best = linear_candidate(even.view, viewed, duels, 0.1)
    # For each move that has failed, the best score at that time. It would only fail there again.
    failed: dict[tuple[int, float], Candidate] = {}
    for block in [*range(even.n_blocks)] * 2:
        for factor in (1 / STEP, STEP):
            if failed.get((block, factor)) is (start := best):
                continue
            for _ in range(MAX_STEPS):
                trial = np.where(np.arange(even.n_blocks) == block, factor * weights, weights)
                rows = viewed * np.sqrt(trial)[even.block]
                found = linear_candidate(even.view, rows, duels, best.penalty)
                if not found.loss < (1 - GAIN) * best.loss:
                    failed[block, factor] = best
                    break
                best, weights = found, trial
            if best is not start:
                break
    return weights


def view_for_labels(even: EvenBlocks, X: Floats, positions: Floats, score: Floats | None) -> View:
    """For a correction to `score`. `X` and `positions` are the labelled items'.

    A few labels cannot settle the weights. So each subset of the blocks counts by its evidence, in
    a Bayesian linear regression of the positions, which is quick since it has a closed form.
    """
    rows = slice(None, None, len(X) // MAX_LABELS + 1)
    known = np.column_stack([np.ones(len(X)), *([] if score is None else [score])])[rows]
    # What is left once the level and the score have explained what they can.
    rest = np.linalg.qr(known, mode="complete")[0][:, known.shape[1] :].T
    viewed, residuals = rest @ even.view(X[rows]), rest @ positions[rows]
    if not residuals @ residuals > 1e-9:
        return even.weighed(np.ones(even.n_blocks))
    weights, log_evidence, n = [], [], even.n_blocks
    counts = range(1, n + 1) if n <= MAX_FOR_ALL_SUBSETS else (1, n - 1, n)
    for subset in (each for count in counts for each in combinations(range(n), count)):
        shares = np.isin(np.arange(n), subset) / len(subset)
        sizes, axes = np.linalg.eigh((viewed * shares[even.block]) @ viewed.T)
        for signal in SIGNALS:
            variances = 1 + signal * sizes
            residual = ((residuals @ axes) ** 2 / variances).sum()
            log_evidence.append(
                -0.5 * (np.log(variances).sum() + len(residuals) * np.log(residual))
            )
            weights.append(shares * signal / (1 + signal))
    return even.weighed(softmax(log_evidence) @ np.array(weights))
