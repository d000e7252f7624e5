"""The features in which a threshold model is linear, and the score that results."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.solvers.rbf import rbf, rbf_features

KERNELS = ("linear", "rbf")
# The most numbers that the kernel features may hold: 1 GiB.
MAX_CELLS = 2**27
MAX_LINEAR_FEATURES = 5000


class Score(NamedTuple):
    """coef . x, or with landmarks, coef . rbf(landmarks, x)."""

    coef: Floats
    landmarks: Floats | None = None
    sigma: float = 1.0

    def __call__(self, X: Floats) -> Floats:
        # Not a matrix product, whose last bits would depend on which rows are asked for together.
        scores = np.empty(len(X))
        step = max(1, 2**20 // max(len(self.coef), 1))
        for start in range(0, len(X), step):
            block = X[start : start + step]
            if self.landmarks is not None:
                block = rbf(block, self.landmarks, self.sigma)
            scores[start : start + step] = (block * self.coef).sum(axis=1)
        return scores


class FeatureMap(NamedTuple):
    landmarks: Floats | None = None
    factor: Floats | None = None
    sigma: float = 1.0

    def score(self, w: Floats) -> Score:
        if self.factor is None:
            return Score(w.copy())
        coef = solve_triangular(self.factor, w, lower=True, trans="T", check_finite=False)
        return Score(coef, self.landmarks, self.sigma)


def map_features(
    rows: Floats, kernel: str, sigma: float, max_rank: int
) -> tuple[Floats, FeatureMap]:
    """The features of `rows`, which may be `rows` itself, and the map that gave them."""
    if kernel == "linear":
        if rows.shape[1] > MAX_LINEAR_FEATURES:
            raise InputError(
                f"X has {rows.shape[1]:,} features, and the limit is {MAX_LINEAR_FEATURES:,}. "
                "Reduce them first, for example with sklearn.decomposition.TruncatedSVD."
            )
        return rows, FeatureMap()
    cells = len(rows) * min(max_rank, len(rows))
    if cells > MAX_CELLS:
        raise InputError(
            f"The RBF features of {len(rows):,} rows at max_rank={max_rank} need "
            f"{cells / 2**27:.1f} GiB, and the limit is {MAX_CELLS / 2**27:.0f} GiB. "
            f"Set max_rank to {MAX_CELLS // len(rows)} or less, or use the linear kernel."
        )
    features, chosen = rbf_features(rows, sigma, max_rank)
    return features, FeatureMap(rows[chosen], features[chosen], sigma)
