"""Fit `Fusion` to many subsets of the labels, as cross-validation does."""

from copy import copy
from typing import Any

from ordcore.core.arrays import Floats, Ints
from ordcore.models.fusion.estimator import Fusion


class SubsetFitter:
    """Learns from the votes once. That stage uses no label, so every subset can share it."""

    def __init__(self, model: Fusion, X: Floats, y: Any, comparisons: Any, ids: Any) -> None:
        self._model = model
        self._prepared = model._prepare(model._read(X, y, None, comparisons, ids))

    def fit(self, rows: Ints) -> Fusion:
        """A model fitted as if only these rows of X had a grade."""
        model = copy(self._model)
        model._record(model._solve(self._prepared.with_labels(rows), None))
        return model
