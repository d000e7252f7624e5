"""Models that cut one score into grades."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ordcore.core.arrays import Floats, Ints
from ordcore.models.base import OrdinalClassifier
from ordcore.models.link import on_full_scale
from ordcore.models.papers.feature_map import Score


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
        self.thresholds_ = on_full_scale(cuts, present, len(self.classes_))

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
