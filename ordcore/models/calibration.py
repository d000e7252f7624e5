"""Probabilities for models that have none: a cumulative link on held-out scores."""

from copy import copy
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.folds import stratified_splits
from ordcore.models.link import Link, on_full_scale
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.threshold.cumulative_link import solve_link
from ordcore.solvers.threshold.likelihood import base_rate_cuts
from ordcore.solvers.threshold.problem import Labels

FOLDS = 5
# On scores of unit spread. It keeps the slope finite when a few labels happen to be separable.
RIDGE = 0.05


class Calibration:
    """Holds the training set until probabilities are wanted, as they cost five more fits."""

    def __init__(self, model: Any, data: TrainingSet | None, link: Link | None = None) -> None:
        self._model, self._data, self._link = copy(model), data, link
        if model is not None:
            vars(self._model).pop("_calibration", None)

    def link(self) -> Link:
        data, model = self._data, self._model
        if self._link is None:
            assert data is not None
            self._link = _calibrate(model, data)
            self._data = self._model = None
        return self._link


def _calibrate(model: Any, data: TrainingSet) -> Link:
    data = data.subset(np.lexsort([*data.X.T, data.position]))  # Row order must not matter.
    held_out = np.zeros(len(data.X))
    for train, test in stratified_splits(data.position, FOLDS, np.random.default_rng(0)):
        part = data.subset(train)
        if len(part.present) > 1:
            refit = copy(model)
            refit._solve(refit._prepare(part), None)
            scores = refit._scores(data.X)
            centre, spread = _standard(scores, data.weight)
            held_out[test] = (scores[test] - centre) / spread
    labels = Labels(data.grade, data.weight, len(data.present))
    link = solve_link(held_out[:, None], labels, RIDGE, 1e-10).variables
    if link[0] < 0:  # Held-out scores that run backwards are chance: give the base rates.
        link = np.append(0.0, base_rate_cuts(labels))
    centre, spread = _standard(model._scores(data.X), data.weight)
    slope = float(link[0] / spread)
    return Link(slope, on_full_scale(link[1:] + slope * centre, data.present, len(model.classes_)))


def _standard(scores: Floats, weight: Floats) -> tuple[float, float]:
    centre = float(np.average(scores, weights=weight))
    spread = float(np.sqrt(np.average((scores - centre) ** 2, weights=weight)))
    return centre, spread if spread > 1e-12 * max(abs(centre), 1e-3) else np.inf
