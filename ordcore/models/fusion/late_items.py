"""Grade items whose votes came after the fit. The scale and the earlier items stay as they were."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.data.votes import Comparisons
from ordcore.latent.frozen import VoteEffects, place_items
from ordcore.latent.merged_votes import MergedVotes
from ordcore.models.fusion.grade_model import PROBIT_SCALE, GradeModel
from ordcore.models.fusion.labels.from_grades import InferredGrades
from ordcore.models.fusion.labels.stage import GradeFit
from ordcore.models.fusion.predictor import Predictions, Predictor
from ordcore.models.fusion.votes.vote_meaning import GradeBeliefs
from ordcore.models.ids import with_a_column

LEAST_VARIANCE = 1e-4


class FrozenScale(NamedTuple):
    effects: VoteEffects
    # Its features are an item's strength in the votes, and then its `GradeFeatures`.
    grades: GradeModel
    # A row for each of the predictor's compared items: the mean and variance of its strength, and
    # those of its group's level.
    compared: Floats
    # A late item's prior strength is this many times its score from features, with this variance.
    prior: Floats
    # If the votes mean "has the higher grade": the chance that those are the labels' grades, -1 if
    # the votes run backwards or else 1, and `GradeBeliefs.noise`. Otherwise it is empty.
    as_grades: Floats

    @classmethod
    def of(cls, fit: GradeFit) -> Self:
        strengths, stage = fit.strengths, fit.strengths.stage
        assert stage is not None and stage.merged.ids is not None
        values, variances, gains, unexplained = strengths.candidates
        model, levels = strengths.for_late_items()
        compared = np.column_stack([values[:, 0], variances[:, 0], *levels])
        prior = np.array([gains[0], unexplained[0, 0] + variances[:, 0].mean()])
        as_grades = np.empty(0)
        if fit.inferred is not None:
            sign = -1 if strengths.vote_trust() < 0 else 1
            as_grades = np.array([fit.agreement, sign, *fit.inferred.noise])
        order = np.argsort(stage.merged.ids)
        return cls(VoteEffects.of(stage.model), model, compared[order], prior, as_grades)


def predict_late(
    predictor: Predictor, scale: FrozenScale, merged: MergedVotes, places: Ints
) -> Predictions:
    """For the late ones among the merged items. `places` has -1 for those, or an earlier row."""
    is_late = places < 0
    X, (gain, variance) = with_a_column(merged.votes.items[is_late]), scale.prior
    features, earlier = predictor.features(X), scale.compared[places]
    earlier[is_late, 0], earlier[is_late, 1] = gain * features[:, 0], variance
    prior = earlier[:, 0], earlier[:, 1].clip(min=LEAST_VARIANCE)
    strength, own = (each[is_late] for each in place_items(merged, scale.effects, *prior, is_late))
    level, of_level = _levels(merged.votes, earlier[:, 2:], is_late, scale.compared[:, 2:])
    model, rows = scale.grades, np.column_stack([strength, features, level])
    trusts = model.second_moments(slice(1))[:, 0, 0]
    excess = (own - np.quantile(scale.compared[:, 1], 0.25)).clip(min=0.0)
    extra = np.outer(excess, trusts) + of_level[:, None]
    cumulative = model.cumulative(rows, 1 / np.sqrt(1 + PROBIT_SCALE * own), extra)
    variances = model.correction_variances(rows, 1 + predictor.features.n_scores) + of_level
    errors = np.sqrt(variances.clip(min=0.0) + own * (model.shares @ trusts))
    found = Predictions(cumulative, model.scores(rows), errors)
    if not len(scale.as_grades):
        return found
    by_grades, share = _as_grades(predictor, scale, merged, places, X), scale.as_grades[0]
    return by_grades._replace(cumulative=share * by_grades.cumulative + (1 - share) * cumulative)


def _levels(
    votes: Comparisons, levels: Floats, is_late: NDArray[np.bool_], of_all: Floats
) -> tuple[Floats, Floats]:
    """A late item is in the group of the earlier items that it met, or else in any group."""
    item, other = np.append(votes.first, votes.second), np.append(votes.second, votes.first)
    met = np.bincount(item, ~is_late[other])[is_late]
    mean, variance = (
        np.bincount(item, each[other] * ~is_late[other])[is_late] / met.clip(min=1)
        for each in levels.T
    )
    return mean, np.where(met > 0, variance, of_all[:, 0].var() + of_all[:, 1].mean())


def _as_grades(
    predictor: Predictor, scale: FrozenScale, merged: MergedVotes, places: Ints, X: Floats
) -> Predictions:
    assert predictor.compared is not None
    is_late, votes, as_new = places < 0, merged.votes, predictor(X)
    prior = predictor.compared.predictions.chances[places]
    prior[is_late] = as_new.chances
    slope, tied = scale.effects.of_rows(merged)[0] * scale.as_grades[1], votes.outcome == 0
    won = merged.won - tied / 2
    counts = (votes.weight * np.abs(slope))[:, None] * np.column_stack([won, tied, 1 - won - tied])
    counts[slope < 0] = counts[slope < 0, ::-1]
    pairs = votes.changed(extra={"counts": counts, "strength_loss": np.zeros(len(counts))})
    beliefs = GradeBeliefs(pairs, len(prior), prior.shape[1], scale.as_grades[2:])
    beliefs.update(prior, 3)
    likelihoods, noise = beliefs.likelihoods()[is_late], beliefs.noise
    inferred = InferredGrades(
        predictor.grades, None, as_new.cumulative, as_new.scores, likelihoods, noise
    )
    return inferred.predict_compared(np.arange(len(X)))
