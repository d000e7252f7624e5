"""Grade items whose votes came after the fit. The scale and the earlier items stay as they were."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from ordcore.core.arrays import Floats, Ints
from ordcore.data.votes import Comparisons
from ordcore.latent.frozen import VoteEffects, place_items
from ordcore.latent.merged_votes import MergedVotes
from ordcore.models.fusion.far_items import checked_by_votes, doubted
from ordcore.models.fusion.grade_model import PROBIT_SCALE, GradeModel
from ordcore.models.fusion.labels.from_grades import InferredGrades
from ordcore.models.fusion.labels.stage import GradeFit
from ordcore.models.fusion.predictor import Predictions, Predictor, find_ids
from ordcore.models.fusion.votes.vote_meaning import GradeBeliefs
from ordcore.models.ids import with_a_column

LEAST_VARIANCE = 1e-4


class EarlierItems(NamedTuple):
    """All the items of a fit."""

    ids: NDArray[np.str_]
    # In the votes.
    strengths: Floats
    variances: Floats
    # The mean and variance of the level of each one's group. They are NaN if it had no votes.
    levels: Floats


class VotesOnGrades(NamedTuple):
    """For votes that mean "has the higher grade"."""

    # The chance that those are the labels' grades; and -1 if the votes run backwards, or else 1.
    agreement: Floats
    sign: Floats
    # As `GradeBeliefs` gives it.
    noise: Floats
    # Of the earlier items.
    chances: Floats


class FrozenScale(NamedTuple):
    effects: VoteEffects
    # Its features are an item's strength, its `GradeFeatures`, and its group's level.
    model: GradeModel
    earlier: EarlierItems
    # Before its votes, an item's strength is `gain` times its score from features, with a variance.
    gain: Floats
    prior_variance: Floats
    # That of an item that was well known.
    least_variance: Floats
    on_grades: VotesOnGrades | None

    @classmethod
    def of(cls, fit: GradeFit, X: Floats, ids: NDArray[np.str_], chances: Floats) -> Self | None:
        """From all the items of a fit, and their probabilities. None if it had no votes."""
        if (stage := fit.strengths.stage) is None:
            return None
        values, variances, gains, unexplained = fit.strengths.candidates
        (model, levels), places = fit.strengths.for_late_items(), stage.places_of(ids)
        prior, had_none = np.array(unexplained[0, 0] + variances[:, 0].mean()), places < 0
        earlier = EarlierItems(ids, values[places, 0], variances[places, 0], levels[places])
        earlier.strengths[had_none] = gains[0] * stage.fit.score(with_a_column(X[had_none]))
        earlier.variances[had_none], earlier.levels[had_none] = prior, np.nan
        on_grades = None
        if fit.inferred is not None:
            sign = np.array(-1.0 if fit.strengths.vote_trust() < 0 else 1.0)
            on_grades = VotesOnGrades(np.array(fit.agreement), sign, fit.inferred.noise, chances)
        effects, least = VoteEffects.of(stage.model), np.array(np.quantile(variances[:, 0], 0.25))
        return cls(effects, model, earlier, np.array(gains[0]), prior, least, on_grades)


def predict_late(
    predictor: Predictor, scale: FrozenScale, merged: MergedVotes, places: Ints, far: Ints
) -> Predictions:
    """For the late ones among the merged items. `places` has -1 for those, or an earlier row.

    `far` numbers the late ones whose features are far from those of the fit.
    """
    is_late, model, earlier = places < 0, scale.model, scale.earlier
    features = predictor.features(with_a_column(merged.votes.items[is_late]))
    means, variances = earlier.strengths[places], earlier.variances[places]
    means[is_late], variances[is_late] = scale.gain * features[:, 0], scale.prior_variance
    placed = place_items(merged, scale.effects, means, variances + LEAST_VARIANCE, is_late)
    strength, own = (each[is_late] for each in placed)
    level, of_level = _levels(merged.votes, earlier.levels, places)[is_late].T
    rows = np.column_stack([strength, features, level])
    trusts = model.second_moments(slice(1))[:, 0, 0]
    extra = np.outer((own - scale.least_variance).clip(min=0.0), trusts) + of_level[:, None]
    cumulative = model.cumulative(rows, 1 / np.sqrt(1 + PROBIT_SCALE * own), extra)
    of_rest = model.correction_variances(rows, 1 + predictor.features.n_scores) + of_level
    errors = np.sqrt(of_rest.clip(min=0.0) + own * (model.shares @ trusts))
    found = Predictions(cumulative, model.scores(rows), errors)
    if len(far) and predictor.compared is not None:
        at, (known, among) = (
            np.flatnonzero(is_late)[far],
            find_ids(earlier.ids, predictor.compared.ids),
        )
        of_ordinary = earlier.strengths[known]
        means[at], variances[at] = of_ordinary.mean(), of_ordinary.var() + scale.prior_variance
        alone = place_items(merged, scale.effects, means, variances + LEAST_VARIANCE, is_late)
        ordinary, cuts = predictor.compared.predictions.at(among), model.mean[rows.shape[1] :]
        checked = checked_by_votes(
            found.at(far), alone[0][at], alone[1][at], ordinary, of_ordinary, cuts
        )
        found = found.with_rows(far, checked)
    if scale.on_grades is None:
        return found
    cumulative = found.cumulative
    found = _by_grades(predictor, scale.effects, scale.on_grades, merged, places, far)
    share = scale.on_grades.agreement
    return found._replace(cumulative=share * found.cumulative + (1 - share) * cumulative)


def _levels(votes: Comparisons, of_earlier: Floats, places: Ints) -> Floats:
    """A late item is in the group of the compared items that it met, or else in any group."""
    levels = np.where(places[:, None] < 0, np.nan, of_earlier[places])
    met = coo_array((np.ones(len(votes.first)), (votes.first, votes.second)), (len(levels),) * 2)
    sums, counts = ((met + met.T) @ a for a in (np.nan_to_num(levels), 1.0 * ~np.isnan(levels)))
    anywhere = np.append(0.0, np.nanvar(of_earlier[:, 0]) + np.nanmean(of_earlier[:, 1]))
    return np.where(counts > 0, sums / counts.clip(min=1.0), anywhere)


def _by_grades(
    predictor: Predictor,
    effects: VoteEffects,
    meaning: VotesOnGrades,
    merged: MergedVotes,
    places: Ints,
    far: Ints,
) -> Predictions:
    """As in the fit, a proxy's votes have no part in this."""
    is_late, votes, rater = places < 0, merged.votes, effects.raters_of(merged)
    as_new, prior = predictor(votes.items[is_late]), meaning.chances[places]
    usual = meaning.chances.mean(axis=0).cumsum()[:-1]
    as_new = as_new._replace(cumulative=doubted(as_new.cumulative, far, usual))
    prior[is_late] = as_new.chances
    slope = meaning.sign * effects.slopes[rater] * (effects.own_variances[rater] == 0)
    tied = votes.outcome == 0
    won = merged.won - tied / 2
    counts = (votes.weight * np.abs(slope))[:, None] * np.column_stack([won, tied, 1 - won - tied])
    counts[slope < 0] = counts[slope < 0, ::-1]
    pairs = votes.changed(extra={"counts": counts, "strength_loss": np.zeros(len(counts))})
    beliefs = GradeBeliefs(pairs, len(prior), prior.shape[1], meaning.noise)
    beliefs.update(prior, 3)
    likelihoods = beliefs.likelihoods()[is_late]
    inferred = InferredGrades(
        predictor.grades, None, as_new.cumulative, as_new.scores, likelihoods, meaning.noise
    )
    return inferred.predict_compared(np.arange(len(likelihoods)))
