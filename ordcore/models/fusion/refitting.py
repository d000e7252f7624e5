"""Fit `Fusion` to many subsets of the labels, as cross-validation does."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.models.fusion.estimator import Fusion
from ordcore.models.fusion.graders import Marks
from ordcore.models.fusion.training import PreparedFit, learn_grades
from ordcore.models.known_items import as_ids


class SubsetFitter:
    """Learns from the votes once. That stage uses no label, so every subset can share it."""

    def __init__(
        self,
        model: Fusion,
        X: Floats,
        y: Any,
        comparisons: Any,
        ids: Any,
        marks: Marks | None = None,
    ) -> None:
        """Several graders' `marks` take the place of y."""
        self._model, self._X, self._ids = model, X, as_ids(ids, len(X))
        item, graders = np.arange(len(X)), None
        if marks is not None:
            others = np.setdiff1d(item, marks.item)
            item, blanks = np.append(marks.item, others), np.full(len(others), np.nan)
            y, graders = np.append(marks.position, blanks), np.append(marks.grader, blanks)
            X, ids = X[item], np.asarray(ids, object)[item]
        self._prepared = model._prepare(model._read(X, y, None, comparisons, ids, graders))
        self._item_of_label = item[self._prepared.data.rows]

    def fit(self, rows: Ints) -> Fusion:
        """A model fitted as if only these rows of X had a grade."""
        model = copy(self._model)
        model._record(model._solve(self._with_labels(rows), None))
        return model

    def held_out_chances(self, train: Ints, test: Ints) -> tuple[Floats, Floats]:
        """The probabilities of `test`, from the labels of `train`: as it is, and as new items."""
        fit, stage = learn_grades(self._with_labels(train), self._model.tol), self._prepared.stage
        as_new = fit.predictor(self._model._read_rows(self._X[test]), None).chances
        as_they_are = as_new.copy()
        if stage is not None and stage.evidence.ids is not None and self._ids is not None:
            places = stage.evidence.places_of(self._ids[test])
            as_they_are[places >= 0] = fit.predict_compared(places[places >= 0]).chances
            as_new[places >= 0] = fit.chances_as_new(places[places >= 0])
        return as_they_are, as_new

    def _with_labels(self, rows: Ints) -> PreparedFit:
        whole = self._prepared
        kept = np.isin(self._item_of_label, rows)
        left_out = np.unique(self._item_of_label, return_index=True)[1]
        left_out = np.sort(left_out[~kept[left_out]])
        return replace(
            whole,
            data=whole.data.subset(np.flatnonzero(kept)),
            ids=None if whole.ids is None else whole.ids[kept],
            unlabelled=np.vstack([whole.unlabelled, whole.data.X[left_out]]),
            graders=None if whole.graders is None else whole.graders[kept],
        )
