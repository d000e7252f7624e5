"""Grade items whose votes came after the fit. The scale and the earlier items stay as they were."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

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
    # The earlier items' ids, and a row for each: the mean and variance of its strength, and those
    # of its group's level, which are NaN if it had no votes.
    ids: NDArray[np.str_]
    earlier: Floats
    # The variance of the strength of an item that was well known.
    least_variance: Floats
    # A late item's prior strength is this many times its score from features, with this variance.
    prior: Floats
    # If the votes mean "has the higher grade": the chance that those are the labels' grades, -1 if
    # the votes run backwards or else 1, and `GradeBeliefs.noise`. Otherwise it is empty.
    as_grades: Floats
    # In that case, the earlier items' probabilities. Otherwise it has no columns.
    chances: Floats

    @classmethod
    def of(cls, fit: GradeFit, X: Floats, ids: NDArray[np.str_], chances: Floats) -> Self | None:
        """From all the items of a fit, and their probabilities. None if it had no votes."""
        if (stage := fit.strengths.stage) is None:
            return None
        values, variances, gains, unexplained = fit.strengths.candidates
        model, levels = fit.strengths.for_late_items()
        prior = np.array([gains[0], unexplained[0, 0] + variances[:, 0].mean()])
        places = stage.places_of(ids)
        earlier = np.column_stack([values[:, 0], variances[:, 0], *levels])[places]
        earlier[places < 0] = _before_votes(prior, stage.fit.score(with_a_column(X[places < 0])))
        as_grades = np.empty(0)
        if fit.inferred is not None:
            sign = -1 if fit.strengths.vote_trust() < 0 else 1
            as_grades = np.array([fit.agreement, sign, *fit.inferred.noise])
        least, chances = (
            np.array(np.quantile(variances[:, 0], 0.25)),
            chances[:, : None if len(as_grades) else 0],
        )
        return cls(
            VoteEffects.of(stage.model), model, ids, earlier, least, prior, as_grades, chances
        )


def _before_votes(prior: Floats, by_features: Floats) -> Floats:
    """As rows of `FrozenScale.earlier`."""
    rest = np.tile([prior[1], np.nan, np.nan], (len(by_features), 1))
    return np.column_stack([prior[0] * by_features, rest])


def predict_late(
    predictor: Predictor, scale: FrozenScale, merged: MergedVotes, places: Ints
) -> Predictions:
    """For the late ones among the merged items. `places` has -1 for those, or an earlier row."""
    is_late = places < 0
    X, earlier = with_a_column(merged.votes.items[is_late]), scale.earlier[places]
    features = predictor.features(X)
    earlier[is_late] = _before_votes(scale.prior, features[:, 0])
    prior = earlier[:, 0], earlier[:, 1].clip(min=LEAST_VARIANCE)
    strength, own = (each[is_late] for each in place_items(merged, scale.effects, *prior, is_late))
    level, of_level = _levels(merged.votes, earlier[:, 2:], scale.earlier[:, 2:])[is_late].T
    model, rows = scale.grades, np.column_stack([strength, features, level])
    trusts = model.second_moments(slice(1))[:, 0, 0]
    excess = (own - scale.least_variance).clip(min=0.0)
    extra = np.outer(excess, trusts) + of_level[:, None]
    cumulative = model.cumulative(rows, 1 / np.sqrt(1 + PROBIT_SCALE * own), extra)
    variances = model.correction_variances(rows, 1 + predictor.features.n_scores) + of_level
    errors = np.sqrt(variances.clip(min=0.0) + own * (model.shares @ trusts))
    found = Predictions(cumulative, model.scores(rows), errors)
    if not len(scale.as_grades):
        return found
    by_grades, share = _as_grades(predictor, scale, merged, places, X), scale.as_grades[0]
    return by_grades._replace(cumulative=share * by_grades.cumulative + (1 - share) * cumulative)


def _levels(votes: Comparisons, levels: Floats, of_all: Floats) -> Floats:
    """A late item is in the group of the compared items that it met, or else in any group."""
    met = coo_array((np.ones(len(votes.first)), (votes.first, votes.second)), (len(levels),) * 2)
    met, has_level = met + met.T, ~np.isnan(levels[:, :1])
    counts, anywhere = (
        met @ (1.0 * has_level),
        np.append(0.0, np.nanvar(of_all[:, 0]) + np.nanmean(of_all[:, 1])),
    )
    return np.where(counts > 0, met @ np.nan_to_num(levels) / counts.clip(min=1.0), anywhere)


def _as_grades(
    predictor: Predictor, scale: FrozenScale, merged: MergedVotes, places: Ints, X: Floats
) -> Predictions:
    is_late, votes, as_new = places < 0, merged.votes, predictor(X)
    prior = scale.chances[places]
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
