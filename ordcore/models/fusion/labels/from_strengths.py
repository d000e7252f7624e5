"""Grades from votes that mean "is better, on a fine scale": the labels map strengths to grades."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.models.fusion.grade_model import PROBIT_SCALE, GradeModel
from ordcore.models.fusion.labels.averaging import Average, Columns, Design, average_models
from ordcore.models.fusion.labels.corrections import GroupFeatures
from ordcore.models.fusion.parts import Parts
from ordcore.models.fusion.predictor import GradeFeatures, Predictions
from ordcore.models.fusion.votes.stage import ScoreOptions, VoteStage

# The prior odds that the votes run against the grades, if the raters all agree.
REVERSED_ODDS = 0.02
NO_VOTES = ScoreOptions(np.zeros((1, 0)), np.zeros((1, 0)), np.empty(0), np.empty((0, 0)))


class Examples(NamedTuple):
    """Items to fit a model to."""

    # Their `GradeFeatures`, their weight in each grade, and their places among the compared or -1.
    rows: Floats
    counts: Floats
    places: Ints


@dataclass
class Terms:
    """The model's features: the candidate scores, the other `GradeFeatures`, and the groups."""

    stage: VoteStage | None
    features: GradeFeatures
    n_linear: int
    candidates: ScoreOptions
    # One for each of the stage's groupings.
    groups: list[GroupFeatures]

    def design(self, items: Examples) -> Design:
        (rows, counts, places), candidates = items, self.candidates
        known, odds = places >= 0, REVERSED_ODDS
        others, scores = rows, np.empty((len(rows), 0))
        if self.stage is not None:
            others, by_features = rows[:, 1:], rows[:, :1] * candidates.gains
            scores = np.where(known[:, None], candidates.values[places], by_features)
            odds = max(self.stage.reversed_share / (1.01 - self.stage.reversed_share), odds)
        in_groups = [each(places) * known[:, None] for each in self.groups if each.width]
        for columns in in_groups:
            columns[:, -1] = 0.0  # Groups beyond the limit share no level.
        n_labels, own = int(self.features.labels is not None), _own_variances(candidates)
        n_smooth = len(self.features.centre) - self.n_linear
        widths = [each.shape[1] for each in in_groups]
        excess = candidates.excess_variances
        of_new = excess.mean(axis=0) + np.diag(candidates.unexplained)
        extra = np.where(known[:, None], excess[places], of_new)
        return Design(
            np.hstack([scores, others, *in_groups]),
            Columns(scores.shape[1], n_labels, self.n_linear, n_smooth, widths),
            counts,
            np.where(known, own[places], own.mean()),
            (~known).astype(np.float64),
            np.hstack([extra, np.zeros((len(rows), n_labels))]),
            np.append(candidates.values.std(axis=0), others[:, :n_labels].std(axis=0)),
            odds,
        )


@dataclass
class StrengthModel(Terms):
    average: Average
    # The variance of the labels' own score, at a typical item.
    labels_variance: float = 0.0

    def for_new_items(self) -> tuple[GradeModel, float]:
        """The model on `GradeFeatures` alone, and the variance of a score that they leave."""
        model, candidates = self.average.model, self.candidates
        n_votes, n_others = len(candidates.gains), self.features.width - (self.stage is not None)
        trusts = model.second_moments(slice(n_votes))
        unexplained = (trusts * candidates.unexplained).sum(axis=(1, 2))
        last = n_votes + n_others - 1
        for groups in (each for each in self.groups if each.width):
            last += groups.width
            unexplained += groups.diversity * model.covariances[:, last, last]
        variance = model.shares @ (unexplained + self._of_strengths(candidates.variances.mean(0)))
        variance += self._of_labels_score()
        unexplained += self._of_strengths(candidates.excess_variances.mean(axis=0))
        unexplained += _own_variances(candidates).mean()
        gains = candidates.gains[None, :] if n_votes else np.empty((0, 0))
        return self._projected(gains, unexplained), variance

    def for_late_items(self) -> tuple[GradeModel, Floats]:
        """The model on the first candidate, `GradeFeatures`, and a level that is added as it is.

        Also the mean and variance of each compared item's level: all that the rest leaves out.
        """
        assert self.stage is not None
        model, values = self.average.model, self.candidates.values
        inputs = np.column_stack([values[:, 0], self.stage.fit.held_out])
        gains = np.linalg.lstsq(inputs, values)[0]
        left, n_votes = values - inputs @ gains, values.shape[1]
        trusts = model.second_moments(slice(n_votes))
        late = self._projected(gains, (trusts * (left.T @ left / len(left))).sum(axis=(1, 2)))
        late = late.with_feature(1 + self.features.width, 1.0)
        level, variance = left @ model.mean[:n_votes], np.zeros(len(left))
        start = n_votes + self.features.width - 1
        for groups in (each for each in self.groups if each.width):
            at, start = np.arange(start, start + groups.width), start + groups.width
            level += groups.of_items(model.mean[at]) - groups.shares @ model.mean[at[:-1]]
            of_group = groups.of_items(model.shares @ model.covariances[:, at, at])
            variance += groups.diversity * of_group
        return late, np.column_stack([level, variance])

    def _projected(self, gains: Floats, unexplained: Floats) -> GradeModel:
        """With a feature for each row of `gains` in place of the candidates, and no groups."""
        model, n_votes = self.average.model, len(self.candidates.gains)
        n_others = self.features.width - (self.stage is not None)
        n_cuts = model.means.shape[1] - n_votes - n_others - sum(g.width for g in self.groups)

        def projected(table: Floats) -> Floats:
            parts = table[..., :n_votes] @ gains.T, table[..., n_votes : n_votes + n_others]
            return np.concatenate([*parts, table[..., -n_cuts:]], axis=-1)

        covariances = projected(projected(model.covariances).swapaxes(1, 2))
        return GradeModel(model.shares, projected(model.means), covariances, unexplained)

    def predict_compared(self, places: Ints) -> Predictions:
        assert self.stage is not None
        model, candidates, stage = self.average.model, self.candidates, self.stage
        others = self.features(stage.items[places], stage.fit.held_out[places])[:, 1:]
        rows = np.hstack([candidates.values[places], others, *(g(places) for g in self.groups)])
        scale = 1 / np.sqrt(1 + PROBIT_SCALE * _own_variances(candidates)[places])
        n_scores = len(candidates.gains) + self.features.n_scores - 1
        variances = model.correction_variances(rows, n_scores)
        of_level = self._level_variances(places)
        variances += self._of_strengths(candidates.variances[places] + of_level) @ model.shares
        errors = np.sqrt(variances.clip(min=0.0) + self._of_labels_score())
        extra = self._of_strengths(self._excess_variances[places] + of_level)
        return Predictions(model.cumulative(rows, scale, extra), model.scores(rows), errors)

    def vote_trust(self) -> float:
        """Logits of grade for one standard deviation of the votes' score."""
        trusts = self.average.model.mean[: len(self.candidates.gains)]
        return float(trusts @ self.candidates.values.std(axis=0))

    def chance_of_reversal(self) -> float:
        """The probability that the votes run against the grades."""
        model, n_votes = self.average.model, len(self.candidates.gains)
        return float(model.shares @ (model.means[:, :n_votes].sum(axis=1) < -0.1))

    @cached_property
    def _excess_variances(self) -> Floats:
        return self.candidates.excess_variances

    def _level_variances(self, places: Ints) -> Floats:
        """Where no label shows how far groups differ, they may do so as much as two items do."""
        groups = self.groups[0]
        is_unplaced = ~np.isin(groups.group[places], groups.labelled) & bool(groups.unplaced_share)
        return np.outer(is_unplaced, 2 * np.diag(self.candidates.unexplained))

    def _of_labels_score(self) -> float:
        """The variance that the labels' own score, if there is one, gives an item's score."""
        at, model = len(self.candidates.gains), self.average.model
        return float(
            self.labels_variance * model.shares @ model.second_moments(slice(at, at + 1))[:, 0, 0]
        )

    def _of_strengths(self, variances: Floats) -> Floats:
        """For each model, the variance that strengths with these variances give a score."""
        trusts = self.average.model.second_moments(slice(len(self.candidates.gains)))
        return np.asarray(variances @ np.diagonal(trusts, axis1=1, axis2=2).T)


def fit_strength_model(
    stage: VoteStage | None,
    features: GradeFeatures,
    n_linear: int,
    items: Examples,
    parts: Parts,
    tol: float,
) -> StrengthModel:
    compared, candidates, groups = items.places[items.places >= 0], NO_VOTES, []
    if stage is not None:
        # Only labelled items that were compared can tell the candidates apart.
        candidates = stage.candidates if len(compared) else stage.candidates.first_only()
        in_groups = compared if parts.group_levels else compared[:0]
        groups = [GroupFeatures.fit(group, in_groups) for group in stage.groupings]
    terms = Terms(stage, features, n_linear, candidates, groups)
    average = average_models(terms.design(items), parts.correction, tol)
    return StrengthModel(stage, features, n_linear, candidates, groups, average)


def _own_variances(candidates: ScoreOptions) -> Floats:
    """The variance of each compared item's strength. A large one flattens its probabilities."""
    return np.asarray(candidates.variances[:, :1].sum(axis=1))
