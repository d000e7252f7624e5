"""Fit `Fusion` to checked input. The estimator and the commands both do that here.

It needs no scikit-learn, which takes longer to import than a small job takes to grade.
"""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import totals
from ordcore.core.errors import InputError
from ordcore.core.randomness import as_generator
from ordcore.data.marks import Marks
from ordcore.data.votes import Comparisons
from ordcore.latent.merged_votes import merge_votes
from ordcore.latent.sides import rater_biases
from ordcore.models.fusion.labels.corrections import Corrections, GroupFeatures, main_features
from ordcore.models.fusion.labels.from_grades import may_mean_grades
from ordcore.models.fusion.labels.stage import FusionInput, GradeFit, learn_grades
from ordcore.models.fusion.parts import Parts
from ordcore.models.fusion.predictor import Predictions, Predictor
from ordcore.models.fusion.votes.stage import VoteStage, learn_from_votes
from ordcore.models.ids import Ids, warn_unless_linked, with_a_column
from ordcore.models.training_set import no_votes
from ordcore.solvers.solution import Solution

MAX_FEATURES, MANY_DUELS = 2000, 50_000
# The defaults of `Fusion`.
RANDOM_STATE, TOL, ALL_PARTS = 0, 1e-6, Parts()
# A side is looked into if a rater's votes favour it by this many standard errors, and this share.
SUSPECT_ERRORS, SUSPECT_SHARE, MAX_NAMED = 4.0, 0.55, 10


class FusionFit(NamedTuple):
    predictor: Predictor
    # The fitted attributes of `Fusion`, such as "vote_trust_", by their names.
    attributes: dict[str, Any]
    solution: Solution
    grade_fit: GradeFit


class FusionFitter:
    """Learns from the votes once. That stage uses no label, so fits to any marks can share it."""

    def __init__(
        self,
        X: Floats,
        ids: Ids,
        marks: Marks,
        n_grades: int,
        votes: Comparisons | None,
        blocks: Ints | None,
        privileged: Floats | None = None,
        random_state: Any = RANDOM_STATE,
        parts: Parts = ALL_PARTS,
    ) -> None:
        """`X`, `ids` and `privileged` have a row for each item, with or without marks."""
        X, votes = with_a_column(X), votes or no_votes(X.shape[1])
        if X.shape[1] > MAX_FEATURES:
            raise InputError(f"X has {X.shape[1]:,} features; Fusion takes {MAX_FEATURES:,}.")
        if (X[0] == X).all() and (votes.items == votes.items[:1]).all():
            warn_unless_linked(ids, marks.item, votes)
        rng, merged, self.stage = as_generator(random_state), merge_votes(votes), None
        seed = int(rng.integers(2**31))
        if merged is not None:
            with progress.stage("Learning from the votes"):
                self.stage = learn_from_votes(merged, blocks, parts, rng)
                _warn_of_side_bias(self.stage)
        privileged = np.empty((len(X), 0)) if privileged is None else privileged
        self._input = FusionInput(
            X,
            ids,
            privileged,
            marks,
            n_grades,
            blocks,
            self.stage,
            parts,
            seed,
            Corrections(blocks),
        )

    def fit(
        self, tol: float = TOL, grade_weights: Floats | None = None, has_folds: bool = False
    ) -> FusionFit:
        """Fit the model to all the marks. `grade_weights` say what a label of each grade counts.

        If it `has_folds`, they need the quick screen anyway. With many votes it serves here too.
        """
        given = replace(self._input, grade_weights=grade_weights)
        if has_folds and self.stage is not None and self.stage.n_duels > MANY_DUELS:
            given.may_mean_grades = self._may_mean_grades
        fit, marks = learn_grades(given, tol), given.marks
        predictor = fit.whole_predictor()
        attributes = {"thresholds_": predictor.thresholds, **_of_raters(fit)}
        attributes["votes_mean_grades_"] = fit.inferred is not None
        attributes |= {"grader_severity_": {}, "grader_consistency_": {}}
        if fit.consensus is not None:
            names = marks.graders()[0]
            attributes["grader_severity_"] = _by_name(names, fit.consensus.severities)
            attributes["grader_consistency_"] = _by_name(names, fit.consensus.consistencies)
        if self.stage is not None:  # Votes may well cross the stated groups, which come second.
            _warn_of_unlabelled_groups(fit.strengths.groups[0])
        return FusionFit(predictor, attributes, fit.strengths.average.solution, fit)

    def held_out(
        self, train: Ints, test: Ints, grade_weights: Floats | None = None
    ) -> tuple[Predictions, Predictions]:
        """For `test`, from the marks of `train`: as those items are, and as if they were new."""
        whole = self._input
        # A held-out item must not teach the student either.
        privileged = whole.privileged.copy()
        privileged[np.setdiff1d(whole.marks.item, train)] = np.nan
        given = replace(whole, marks=whole.marks.on(train), privileged=privileged)
        given.grade_weights, given.may_mean_grades = grade_weights, self._may_mean_grades
        fit = learn_grades(given, TOL)
        as_new = fit.predictor(whole.X[test])
        if self.stage is None or whole.ids is None:
            return as_new, as_new
        places = self.stage.places_of(whole.ids[test])
        rows, places = np.flatnonzero(places >= 0), places[places >= 0]
        as_they_are = as_new.with_rows(rows, fit.predict_compared(places))
        as_new.cumulative[rows] = fit.cumulative_as_new(places)
        return as_they_are, as_new

    @cached_property
    def _may_mean_grades(self) -> bool:
        """A quick screen, as the full test is slow and most votes would fail it in every fold."""
        with progress.stage("Testing what the votes mean"):
            return self.stage is not None and may_mean_grades(self.stage, self._input.n_grades)


def _of_raters(fit: GradeFit) -> dict[str, Any]:
    trust, weights, biases = fit.strengths.vote_trust(), {}, {}
    if (stage := fit.strengths.stage) is not None:
        names, slopes = stage.merged.raters, stage.slopes
        # The labels may clearly side with the raters who were turned round. If those are only a
        # few, it is likelier that the grades are in the wrong order.
        if stage.reversed_share >= 0.3 and fit.strengths.chance_of_reversal() > 0.95:
            slopes, trust = -slopes, -trust
        if len(names) > 1:
            weights = _by_name(names, slopes.clip(min=0.0))
        biases = stage.model.side_biases_by_name()
    return {"vote_trust_": trust, "rater_trust_": weights, "side_bias_": biases}


def _by_name(names: list[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))


def _warn_of_unlabelled_groups(groups: GroupFeatures) -> None:
    if share := groups.unplaced_share:
        warnings.warn(
            f"{share:.0%} of the compared items are in groups that have no label, and that hardly "
            "meet those that have. Their level is a guess, so their ranges are wide. "
            "Grade a few items of each group.",
            stacklevel=5,
        )


def _warn_of_side_bias(stage: VoteStage) -> None:
    """For votes whose sides are not said to be those shown."""
    merged = stage.merged
    listed = (merged.side - merged.shown_side) * merged.votes.outcome
    excess, decided = (
        totals(merged.rater, merged.votes.weight * each) for each in (listed, listed**2)
    )
    decided += 1e-9
    share = 0.5 + 0.5 * np.abs(excess) / decided
    is_suspect = (np.abs(excess) > SUSPECT_ERRORS * np.sqrt(decided)) & (share > SUSPECT_SHARE)
    if not is_suspect.any() or np.ptp(listed[listed != 0]) == 0:
        return
    is_clear = rater_biases(stage.model, main_features(merged.votes.items))[1]
    named = [
        f"{f'rater {merged.raters[at]!r}' if merged.raters[at] else 'the raters'} "
        f"({'first' if excess[at] > 0 else 'second'} in {share[at]:.0%} of votes)"
        for at in np.flatnonzero(is_suspect & is_clear)[:MAX_NAMED]
    ]
    if named:
        warnings.warn(
            f"One side is chosen more often than the items explain, by {', '.join(named)}. If that "
            "is the side they were shown on, sided=True or --sided removes the bias.",
            stacklevel=5,
        )
