"""A whole fit of `Fusion` to checked input, and what it finds.

It needs no scikit-learn, which takes longer to import than a small job takes to grade.
"""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.core.randomness import as_generator
from ordcore.data.votes import Comparisons, as_keys
from ordcore.models.consensus import Marks
from ordcore.models.fusion.labels.corrections import GroupFeatures, main_features
from ordcore.models.fusion.labels.from_grades import may_mean_grades
from ordcore.models.fusion.labels.stage import GradeFit, PreparedFit, learn_grades
from ordcore.models.fusion.predictor import Predictions, Predictor
from ordcore.models.fusion.scores.feature_blocks import read_blocks
from ordcore.models.fusion.votes.raters import lopsided_raters
from ordcore.models.fusion.votes.stage import VoteStage, learn_from_votes
from ordcore.models.ids import Ids, as_ids, warn_unless_linked
from ordcore.models.merged_votes import from_votes
from ordcore.models.training_set import TrainingSet, no_votes
from ordcore.solvers.solution import Solution

MAX_FEATURES = 2000
# The defaults of `Fusion`.
RANDOM_STATE, TOL = 0, 1e-6


@dataclass
class FittedFusion:
    """It works with positions. The names that end in _ are as in `Fusion`."""

    predictor: Predictor
    stage: VoteStage | None
    solution: Solution
    thresholds_: Floats
    vote_trust_: float
    votes_mean_grades_: bool
    rater_trust_: dict[str, float] = field(default_factory=dict)
    side_bias_: dict[str, float] = field(default_factory=dict)
    grader_severity_: dict[str, float] = field(default_factory=dict)
    grader_consistency_: dict[str, float] = field(default_factory=dict)

    def predictions(self, X: Floats, ids: Any = None) -> Predictions:
        return self.predictor(with_a_column(X), as_ids(ids, len(X)))

    def predict_proba(self, X: Floats, ids: Any = None) -> Floats:
        return self.predictions(X, ids).chances

    def latent(self, X: Floats, ids: Any = None) -> Floats:
        return self.predictions(X, ids).scores


def assess(predictor: Predictor, X: Floats, ids: Any) -> tuple[Ints, Floats, Floats, Floats]:
    """Each row's position, score, probabilities and standard error, for the cost of one of them."""
    found = predictor(with_a_column(X), as_ids(ids, len(X)))
    return predictor.decide(found.chances, "mae"), found.scores, found.chances, found.errors


def with_a_column(X: Floats) -> Floats:
    """A table with no columns becomes one of zeros."""
    return X if X.shape[1] else np.zeros((len(X), 1))


def check_features(table: Floats, ids: Ids, labelled: Any, votes: Comparisons) -> None:
    if table.shape[1] > MAX_FEATURES:
        raise InputError(f"X has {table.shape[1]:,} features; Fusion takes {MAX_FEATURES:,}.")
    if (table == table[0]).all() and (votes.items == votes.items[:1]).all():
        warn_unless_linked(ids, labelled, votes)


def with_votes(prepared: PreparedFit, votes: Comparisons, random_state: Any) -> PreparedFit:
    """Add all that is learned from the votes alone."""
    rng, evidence = as_generator(random_state), from_votes(votes)
    seed = int(rng.integers(2**31))
    if evidence is None:
        return replace(prepared, seed=seed)
    _warn_of_lopsided_raters(votes)
    with progress.stage("Learning from the votes"):
        stage = learn_from_votes(evidence, prepared.feature_blocks, rng)
    return replace(prepared, stage=stage, seed=seed)


def fit_to_labels(prepared: PreparedFit, tol: float) -> FittedFusion:
    fit = learn_grades(prepared, tol)
    predictor, strengths = fit.whole_predictor(), fit.strengths
    fitted = FittedFusion(
        predictor,
        prepared.stage,
        strengths.average.solution,
        predictor.grades.mean[1 - prepared.n_grades :],
        strengths.vote_trust(),
        fit.inferred is not None,
    )
    _describe_raters(fitted, fit)
    _warn_of_unlabelled_groups(strengths.groups)
    if prepared.graders is not None and fit.consensus is not None:
        names = np.unique(prepared.graders)
        fitted.grader_severity_ = _by_name(names, fit.consensus.severities)
        fitted.grader_consistency_ = _by_name(names, fit.consensus.consistencies)
    return fitted


def _describe_raters(fitted: FittedFusion, fit: GradeFit) -> None:
    if (stage := fitted.stage) is None:
        return
    names, slopes = stage.evidence.raters, stage.slopes
    # The labels may clearly side with the raters who were turned round. If those are only a few,
    # it is likelier that the grades are in the wrong order.
    if stage.reversed_share >= 0.3 and fit.strengths.chance_of_reversal() > 0.95:
        slopes, fitted.vote_trust_ = -slopes, -fitted.vote_trust_
    if names is not None and len(names) > 1:
        fitted.rater_trust_ = _by_name(names, slopes.clip(min=0.0))
    if len(stage.biases):
        fitted.side_bias_ = _by_name(np.array([""]) if names is None else names, stage.biases)


def _by_name(names: NDArray[np.str_], values: Floats) -> dict[str, float]:
    return dict(zip(names.tolist(), values.tolist(), strict=True))


def _warn_of_unlabelled_groups(groups: GroupFeatures) -> None:
    """From three labelled groups or more, the labels show how far groups differ."""
    if 0 < len(groups.labelled) < 3 and (share := 1 - groups.shares.sum()) >= 0.1:
        warnings.warn(
            f"{share:.0%} of the compared items are in groups that have no label, and that hardly "
            "meet those that have. Their level is a guess, which no estimate of the error covers. "
            "Grade a few items of each group.",
            stacklevel=5,
        )


def _warn_of_lopsided_raters(votes: Comparisons) -> None:
    if named := list(lopsided_raters(votes, lambda: main_features(votes.items))):
        warnings.warn(
            f"One side is chosen more often than the items explain, by {', '.join(named)}. If that "
            "is the side they were shown on, sided=True or --sided removes the bias.",
            stacklevel=5,
        )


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
