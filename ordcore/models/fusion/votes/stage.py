"""All that is learned from the votes alone. It uses no label, so all folds can share it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.data.votes import Comparisons
from ordcore.models.fusion.grade_model import PROBIT_SCALE
from ordcore.models.fusion.labels.corrections import main_features
from ordcore.models.fusion.scores.feature_blocks import views_for_duels
from ordcore.models.fusion.scores.vote_score import VoteFit, fit_vote_score
from ordcore.models.fusion.votes.graph import chained_score, find_groups, groupings
from ordcore.models.fusion.votes.raters import rater_slopes
from ordcore.models.fusion.votes.vote_meaning import count_by_pair
from ordcore.models.merged_votes import MergedVotes
from ordcore.solvers.paired.duel_ridge import fit_items
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.paired.strengths import Sides, StrengthProblem
from ordcore.solvers.threads import one_blas_thread

VARIANCES = (0.02, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
N_FOLDS = 5
# A larger variance must lower the held-out loss by this many nats, and not just by rounding.
MIN_GAIN = 0.05
# Past this many times the typical weight, more of the same duel says little that is new.
SATURATION = 10
# The typical duel counts for no more votes than this, however large the counts are.
MAX_TYPICAL_COUNT = 20
# Until the raters are judged, one who cast over this share of the votes is mostly left out.
DOMINANT_SHARE, DOMINANT_WEIGHT = 0.3, 0.05
# Reversed raters distort the scores that would show them, so the two are fitted in turn, until the
# mean change of a slope is this small.
MAX_RATER_ROUNDS, SETTLED = 5, 0.1


class ItemTerms(NamedTuple):
    """An item's strength is gain * its score from features + its term, give or take a variance."""

    gain: float
    prior_variance: float
    terms: Floats
    variances: Floats


@progress.stage("Fitting each item's own term")
def fit_item_terms(
    base: Floats, duels: Duels, ballot: Ints, rng: np.random.Generator
) -> tuple[ItemTerms, Floats]:
    """The terms, and each duel's lead as predicted without the duels of its ballot."""
    ballots, ballot = np.unique(ballot, return_inverse=True)
    if len(ballots) < N_FOLDS:  # Too few rankings to hold any out whole.
        ballots = ballot = np.arange(len(ballot))
    fold = rng.permutation(len(ballots))[ballot] % N_FOLDS
    parts = [(duels.where(fold != k), duels.where(fold == k)) for k in range(N_FOLDS)]
    best_loss, best, best_leads = np.inf, VARIANCES[0], np.zeros(len(fold))
    for variance in VARIANCES:
        leads, divisor = np.empty((2, len(fold)))
        with progress.steps(f"Folds, at a variance of {variance:g}", parts) as each_part:
            for k, (seen, unseen) in enumerate(each_part):
                strength = _gain(variance) * base
                terms, posterior = fit_items(strength, variance, seen)
                divisor[fold == k] = np.sqrt(
                    1 + PROBIT_SCALE * (posterior[unseen.first] + posterior[unseen.second])
                )
                leads[fold == k] = unseen.leads(strength + terms)
        logits = (leads + duels.offset) / divisor
        loss = float(duels.weight @ (np.logaddexp(0, logits) - duels.won * logits))
        if loss > best_loss - MIN_GAIN:
            break
        best_loss, best, best_leads = loss, variance, leads / divisor
    return _with_fitted_gain(base, best, duels), best_leads


def _with_fitted_gain(base: Floats, variance: float, duels: Duels) -> ItemTerms:
    """Fit the terms, and move any trend that they share with the features' score into the gain.

    New items have no term, so a trend posterior in the terms would be missing from their scores.
    """
    gain, centred = _gain(variance), base - base.mean()
    terms, posterior = fit_items(gain * base, variance, duels)
    for _ in range(3):
        gain += float(centred @ terms / (centred @ centred + 1e-6 * len(base)))
        terms, posterior = fit_items(gain * base, variance, duels)
    return ItemTerms(gain, variance, terms, posterior)


def _gain(variance: float) -> float:
    """The factor that undoes the shrinking of a score that was fitted without the items' terms."""
    return float(np.sqrt(1 + 2 * PROBIT_SCALE * variance))


class ScoreOptions(NamedTuple):
    """Scores of the compared items, a column each, among which the labels choose."""

    values: Floats
    variances: Floats
    # A new item's scores are `gains` times its score from features, give or take this covariance.
    gains: Floats
    unexplained: Floats

    @property
    def excess_variances(self) -> Floats:
        """The variances above a well-known item's, which the link's own noise already covers."""
        return np.maximum(self.variances - np.quantile(self.variances, 0.25, axis=0), 0.0)

    def first_only(self) -> "ScoreOptions":
        values, variances, gains, unexplained = self
        return ScoreOptions(values[:, :1], variances[:, :1], gains[:1], unexplained[:1, :1])


@dataclass
class VoteStage:
    merged: MergedVotes
    fit: VoteFit
    terms: ItemTerms
    candidates: ScoreOptions
    # Each numbers the items' groups. In the first, different groups never or hardly ever meet.
    groupings: list[Ints]
    # The votes summed for each pair, by `count_by_pair`.
    pairs: Comparisons
    # For each rater. The slope is negative for one whose votes were turned round.
    slopes: Floats
    biases: Floats

    @property
    def reversed_share(self) -> float:
        """The share of the raters whose votes were turned round."""
        return float((self.slopes < 0).mean())


@one_blas_thread()
def learn_from_votes(
    merged: MergedVotes, blocks: Ints | None, rng: np.random.Generator
) -> VoteStage:
    items, rater, ballot = merged.items, merged.rater, merged.ballot
    plain = merged.duels._replace(weight=_capped_weights(merged))
    duels, slopes = plain._replace(won=merged.won_by_strength), np.ones(rater.max() + 1)
    features = None if merged.sides is None else main_features(items)
    corrected, biases = _corrected(duels, merged, _initial_slopes(duels, rater), 1.0, features)
    views = views_for_duels(items, corrected, blocks, items)
    fit = fit_vote_score(items, corrected, views, rng)
    terms, leads = fit_item_terms(fit.held_out, corrected, ballot, rng)
    if len(slopes) > 1 or merged.sides is not None:
        for _ in range(MAX_RATER_ROUNDS):
            before = slopes
            if len(slopes) > 1:
                slopes = rater_slopes(duels._replace(offset=corrected.offset), leads, rater)
            corrected, biases = _corrected(duels, merged, slopes, terms.prior_variance, features)
            if np.abs(slopes - before)[rater].mean() < SETTLED:
                break
            terms, leads = fit_item_terms(fit.held_out, corrected, ballot, rng)
        fit = fit_vote_score(items, corrected, views, rng)
        terms, leads = fit_item_terms(fit.held_out, corrected, ballot, rng)
    group = find_groups(plain, len(items), rng)
    candidates = _candidates(merged, plain, corrected, fit.held_out, terms, group)
    won = np.where(slopes[rater] < 0, 1 - plain.won, plain.won)
    pairs = count_by_pair(corrected._replace(won=won), merged.tied, leads + corrected.offset)
    groups = groupings(group, merged.votes.groups)
    return VoteStage(merged, fit, terms, candidates, groups, pairs, slopes, biases)


def _capped_weights(merged: MergedVotes) -> Floats:
    """The duels' weights on the scale of counts, with no duel or scale taking over."""
    weight = np.minimum(merged.duels.weight, SATURATION * np.median(merged.duels.weight))
    ballots = np.bincount(merged.ballot, weight)
    typical_ballot, typical_duel = np.median(ballots[ballots > 0]), np.median(weight)
    if typical_ballot < 1:
        return np.asarray(weight / typical_ballot)
    return np.asarray(weight / max(typical_duel / MAX_TYPICAL_COUNT, 1.0))


def _initial_slopes(duels: Duels, rater: Ints) -> Floats:
    """Discount the busiest rater, who is then judged by the others and cannot outvote them."""
    share = np.bincount(rater, duels.weight) / duels.weight.sum()
    slopes = np.ones(len(share))
    if DOMINANT_SHARE < share.max() < 0.95:
        slopes[share.argmax()] = DOMINANT_WEIGHT
    return slopes


def _corrected(
    duels: Duels, merged: MergedVotes, slopes: Floats, variance: float, features: Floats | None
) -> tuple[Duels, Floats]:
    """The duels weighted by their raters' slopes, less any bias for a side; and those biases."""
    slope = slopes[merged.rater]
    duels = duels._replace(
        won=np.where(slope < 0, 1 - duels.won, duels.won),
        weight=duels.weight * np.maximum(np.abs(slope), 1e-6),
    )
    if merged.sides is None:
        return duels, np.empty(0)
    sides = Sides(np.where(slope < 0, -1, 1) * merged.sides.side, merged.rater)
    biases = StrengthProblem(duels, len(merged.items), variance, sides, features).solve().biases
    return duels._replace(offset=sides.side * biases[sides.rater]), biases


def _candidates(
    merged: MergedVotes,
    plain: Duels,
    corrected: Duels,
    by_features: Floats,
    terms: ItemTerms,
    group: Ints,
) -> ScoreOptions:
    """The score that best predicts the votes need not be the one that best predicts grades."""
    scores = [(terms.gain * by_features + terms.terms, terms.variances)]
    if merged.ids is not None:
        scores.append(StrengthProblem(plain, len(group), sides=merged.sides).solve()[:2])
        if group.max() > 0:
            # No vote tests what the features say of the differences between groups.
            means = np.bincount(group, scores[0][0]) / np.bincount(group)
            scores.append((scores[0][0] - means[group], terms.variances))
        if (chained := chained_score(corrected, len(group))) is not None:
            # It has no variances of its own, so it is taken to be as reliable as the plain ones.
            strengths, variances = scores[1]
            scores.append((chained, variances / (strengths.var() + variances.mean())))
    values, variances = (np.column_stack(each) for each in zip(*scores, strict=True))
    values -= values.mean(axis=0)
    gains = np.maximum(by_features @ values, 0) / (by_features @ by_features + 1e-6 * len(group))
    left = values - np.outer(by_features, gains)
    return ScoreOptions(values, variances, gains, left.T @ left / len(left))
