"""Fit `Fusion` to many subsets of the labels, as cross-validation does."""

import warnings
from dataclasses import replace

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.comparisons import Comparisons, as_keys
from ordcore.models.fusion.feature_blocks import read_blocks
from ordcore.models.fusion.fitted import (
    RANDOM_STATE,
    TOL,
    FittedFusion,
    check_features,
    fit_to_labels,
    with_a_column,
    with_votes,
)
from ordcore.models.fusion.from_grades import may_mean_grades
from ordcore.models.fusion.graders import Marks
from ordcore.models.fusion.training import PreparedFit, learn_grades
from ordcore.models.training_set import TrainingSet, no_votes


class SubsetFitter:
    """Learns from the votes once. That stage uses no label, so every subset can share it."""

    def __init__(
        self,
        X: Floats,
        ids: list[str],
        marks: Marks,
        n_grades: int,
        votes: Comparisons | None,
        blocks: Ints | None,
        has_graders: bool,
    ) -> None:
        """The input is already checked. Unless it `has_graders`, each item has one mark at most."""
        self._X, self._ids, self._item_of_label = with_a_column(X), np.array(ids, str), marks.item
        votes = votes or Comparisons(X[:0], [], [])
        check_features(self._X, self._ids, marks.item, votes)
        labels = self._X[marks.item], marks.position.astype(np.int64), marks.weight
        prepared = PreparedFit(
            TrainingSet(*labels, np.arange(len(marks.item)), no_votes(self._X.shape[1])),
            n_grades,
            self._ids[marks.item],
            as_keys(marks.grader) if has_graders else None,
            np.delete(self._X, marks.item, axis=0),
            read_blocks(blocks, X.shape[1]),
        )
        self._prepared = with_votes(prepared, votes, RANDOM_STATE)
        if (stage := self._prepared.stage) is not None:
            # That test is slow, and most votes would fail it in every fold.
            with progress.stage("Testing what the votes mean"):
                self._prepared.may_mean_grades = may_mean_grades(stage, n_grades)

    def fit(self, rows: Ints) -> FittedFusion:
        """A model fitted as if only these rows of X had a grade."""
        fitted = fit_to_labels(self._with_labels(rows), TOL)
        if not fitted.solution.gap <= TOL:
            warnings.warn(
                f"The fit to the labels stopped at a relative gap of {fitted.solution.gap:.2g}, "
                "so its probabilities may be a little off.",
                stacklevel=2,
            )
        return fitted

    def held_out_chances(self, train: Ints, test: Ints) -> tuple[Floats, Floats]:
        """The probabilities of `test`, from the labels of `train`: as it is, and as new items."""
        fit, stage = learn_grades(self._with_labels(train), TOL), self._prepared.stage
        as_new = fit.predictor(self._X[test], None).chances
        as_they_are = as_new.copy()
        if stage is not None:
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
