"""The uncertainty of the scores.

Votes say nothing of the level of a set of items that never meet the others, so each score is
measured from the mean of its set, unless anchors place that. For a few items the covariance is
solved for, and for many it is sampled.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.randomness import stream
from ordcore.solvers.paired.precision import Precision

MAX_EXACT = 600
# How many columns are solved for at once, and the most numbers of a table that stays in the cache.
WIDE, NARROW, MAX_NUMBERS = 128, 32, 2**19
# The squared error of a solution, in standard deviations of any direction.
OF_DRAWS, OF_COVARIANCES = 0.01, 1e-4


class Posterior(NamedTuple):
    variances: Floats
    # A row for each draw of the scores' errors.
    draws: NDArray[np.float32]
    covariance: Floats | None

    def of_leads(self, first: Ints, second: Ints) -> Floats:
        """The variance of each difference of two scores."""
        if self.covariance is None:
            return np.asarray(((self.draws[:, first] - self.draws[:, second]) ** 2).mean(axis=0))
        both = self.variances[first] + self.variances[second]
        return np.asarray((both - 2 * self.covariance[first, second]).clip(min=0.0))

    def with_anchors(
        self, errors: Floats, is_anchor: NDArray[np.bool_], is_linked: NDArray[np.bool_]
    ) -> "Posterior":
        """Add the anchors' own errors. The items linked to them share the mean of those."""
        shares = is_anchor / is_anchor.sum()
        own = (errors * stream("anchors").standard_normal(self.draws.shape)).astype(np.float32)
        draws = self.draws + own + np.outer(own @ shares, is_linked).astype(np.float32)
        variances = self.variances + errors**2 + is_linked * (shares**2 @ errors**2)
        if self.covariance is None:
            return Posterior(variances, draws, None)
        root = np.diag(errors) + np.outer(is_linked, shares * errors)
        return Posterior(variances, draws, self.covariance + root @ root.T)


class Centring:
    """Subtracts from each item's row the mean of its set."""

    def __init__(self, component: Ints, is_anchored: bool) -> None:
        """If the items are anchored, those of set 0 stay as they are."""
        self._component = component
        self.shares = (1 / np.bincount(component))[component] * (
            (component > 0) | (not is_anchored)
        )
        self._averaging = coo_array((self.shares, (component, np.arange(len(component))))).tocsr()

    def __call__(self, table: Any) -> Any:
        return table - (self._averaging @ table).astype(table.dtype)[self._component]


def posterior_of_scores(precision: Precision, centring: Centring, n_draws: int) -> Posterior:
    """The scores are the first variables."""
    n_items, rng = len(centring.shares), stream("ranks")
    if n_items <= MAX_EXACT:
        covariance = covariance_of(precision, centring(np.eye(n_items)))
        sizes, axes = np.linalg.eigh(covariance)
        root = (axes * np.sqrt(sizes.clip(min=0.0))) @ axes.T
        draws = rng.standard_normal((n_draws, n_items), np.float32) @ root.astype(np.float32)
        return Posterior(covariance.diagonal().clip(min=0.0), draws, covariance)
    # A draw's negative is as likely, and tells as much about the other tail.
    n_pairs = -(-n_draws // 2)
    width = _width(precision, n_pairs)
    # An item's variance given all the others is known exactly, so only the rest is sampled.
    own = ((1 - centring.shares) / precision.diagonal[:n_items]).astype(np.float32)
    rest, starts = np.zeros(n_items), range(0, n_pairs, width)
    draws = np.empty((2, n_pairs, n_items), np.float32)
    with progress.steps("Sampling the scores' errors", starts) as each_start:
        for start in each_start:
            noise = precision.noise(width, rng)
            errors = centring(precision.solve(noise, OF_DRAWS)[:n_items])
            draws[0, start : start + width] = errors.T[: n_pairs - start]
            rest += ((errors - own[:, None] * noise[:n_items]) ** 2).mean(axis=1) / len(starts)
    np.negative(draws[0], out=draws[1])
    return Posterior((1 - centring.shares) * own + rest, draws.reshape(-1, n_items)[:n_draws], None)


def covariance_of(precision: Precision, contrasts: Floats, start: int = 0) -> Floats:
    """Each column of `contrasts` has the factors of the variables from `start` on."""
    rows, count = slice(start, start + len(contrasts)), contrasts.shape[1]
    # In these units a solution's size is at least about 1, so that its error is relative.
    units = np.sqrt((1 / precision.diagonal[rows]) @ contrasts**2) + 1e-300
    solved, width = np.empty(contrasts.shape), _width(precision, count)
    with progress.steps("Solving for the errors", range(0, count, width)) as each_start:
        for at in each_start:
            right = np.zeros((precision.size, min(width, count - at)))
            right[rows] = (contrasts / units)[:, at : at + width]
            solved[:, at : at + width] = precision.solve(right, OF_COVARIANCES)[rows]
    covariance = contrasts.T @ (solved * units)
    return np.asarray((covariance + covariance.T) / 2)


def _width(precision: Precision, count: int) -> int:
    return WIDE if count > NARROW and WIDE * precision.size <= MAX_NUMBERS else NARROW
