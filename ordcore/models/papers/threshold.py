"""Models that cut one score into grades, and the features in which that score is linear."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from sklearn.utils.validation import check_is_fitted

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.models.base import OrdinalClassifier
from ordcore.models.link import on_full_scale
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


class ThresholdClassifier(OrdinalClassifier):
    """Predicts the first grade whose threshold lies above the score, or else the top grade."""

    def latent(self, X: Any) -> Floats:
        """The score of each row, on the scale of `thresholds_`."""
        check_is_fitted(self, "objective_")
        return self._scores(self._read_rows(X))

    @property
    def coef_(self) -> Floats:
        if self._score.landmarks is not None:
            raise AttributeError("coef_ exists only with the linear kernel.")
        return self._score.coef

    def _keep(self, score: Score, cuts: Floats, present: Ints) -> None:
        self._score = score
        self.thresholds_ = on_full_scale(cuts, present, len(self.order_))

    def _scores(self, X: Floats) -> Floats:
        return self._score(X)

    def _positions(self, X: Floats) -> Ints:
        # The running maximum first exceeds a score where the thresholds do, in order or not.
        return np.searchsorted(np.maximum.accumulate(self.thresholds_), self._score(X), "right")

    def _arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {"thresholds": self.thresholds_, "coef": self._score.coef}
        if self._score.landmarks is not None:
            arrays |= {"landmarks": self._score.landmarks, "sigma": np.array(self._score.sigma)}
        return arrays

    def _restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.thresholds_ = arrays["thresholds"]
        self._score = Score(arrays["coef"], arrays.get("landmarks"), float(arrays.get("sigma", 1)))
