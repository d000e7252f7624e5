"""All that is learned from the votes alone. It uses no label, so all folds can share it.

The model of votes is fitted first, to judge the raters, sides and controls. A score is then learned
from the features, and the model is fitted again with that score as what the features say.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.data.votes import Comparisons
from ordcore.latent.fit_votes import fit_votes
from ordcore.latent.merged_votes import MergedVotes
from ordcore.latent.model import VoteModel
from ordcore.models.fusion.labels.corrections import main_features
from ordcore.models.fusion.parts import Parts
from ordcore.models.fusion.scores.feature_blocks import views_for_duels
from ordcore.models.fusion.scores.vote_score import VoteFit, fit_vote_score
from ordcore.models.fusion.votes.graph import chained_score, find_groups, groupings
from ordcore.models.fusion.votes.vote_meaning import count_by_pair
from ordcore.models.ids import IdIndex, with_a_column
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.threads import one_blas_thread

# Past this many times the typical weight, more of the same vote says little that is new.
SATURATION = 10
# The typical vote counts for no more than this, however large the counts are.
MAX_TYPICAL_COUNT = 20
# The features' score is learned again if it changes the raters' slopes by this much on average.
MAX_SLOPE_CHANGE = 0.1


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
    model: VoteModel
    # What the features say of who wins, and how many duels that was learned from.
    fit: VoteFit
    n_duels: int
    candidates: ScoreOptions
    # Each numbers the items' groups. In the first, different groups never or hardly ever meet.
    groupings: list[Ints]

    @property
    def merged(self) -> MergedVotes:
        return self.model.merged

    @cached_property
    def items(self) -> Floats:
        return with_a_column(self.merged.votes.items)

    @cached_property
    def places_of(self) -> IdIndex:
        return IdIndex(self.merged.ids)

    @cached_property
    def pairs(self) -> Comparisons:
        return count_by_pair(self.model)

    @cached_property
    def slopes(self) -> Floats:
        return self.model.rater_slopes()

    @property
    def reversed_share(self) -> float:
        """The share of the raters whose votes were turned round."""
        return float((self.slopes < -0.1).mean())


@one_blas_thread()
def learn_from_votes(
    merged: MergedVotes, blocks: Ints | None, parts: Parts, rng: np.random.Generator
) -> VoteStage:
    merged = replace(merged, votes=merged.votes.changed(weight=_capped_weights(merged)))
    items, judges = with_a_column(merged.votes.items), parts.rater_slopes
    # With features, a kind of item that is both better and mostly shown first is not taken for a
    # bias, and a rater is judged even on items that nobody else saw.
    has_effects = merged.shown_side.any() or merged.votes.controls is not None
    needs_features = has_effects or len(merged.raters) > 1
    model = fit_votes(
        merged, main_features(merged.votes.items) if needs_features else None, judges_raters=judges
    )
    for _ in range(2):
        duels, slopes = _duels(model), model.rater_slopes()
        fit = fit_vote_score(items, duels, views_for_duels(items, duels, blocks, items), parts, rng)
        if not fit.held_out.any():
            break
        side = model.by_row([each.side for each in model.fits])
        model = fit_votes(merged, fit.held_out[:, None], judges_raters=judges, side=side)
        if np.abs(model.rater_slopes() - slopes)[merged.rater].mean() < MAX_SLOPE_CHANGE:
            break
    group = find_groups(duels, len(items), rng)
    candidates = _candidates(model, duels, fit.held_out, group, parts)
    return VoteStage(model, fit, len(duels.won), candidates, groupings(group, merged.votes.groups))


def _capped_weights(merged: MergedVotes) -> Floats:
    """The weights on the scale of counts, with no vote or scale taking over."""
    counts = merged.votes.counts()
    typical = np.median(counts)
    unit = typical if typical < 1 else max(typical / MAX_TYPICAL_COUNT, 1.0)
    return np.asarray(merged.votes.weight * np.minimum(SATURATION * typical / counts, 1.0) / unit)


def _duels(model: VoteModel) -> Duels:
    """The votes as shares won, by their raters' slopes."""
    merged, slope = model.merged, model.rater_slopes()[model.merged.rater]
    sign, votes = np.where(slope < 0, -1, 1), merged.votes
    lead = merged.as_shares().won - 0.5
    weight = model.by_row([fit.weight for fit in model.fits]) * np.maximum(np.abs(slope), 1e-6)
    offset = model.by_row([fit.offsets for fit in model.fits])
    return Duels.merged(
        votes.first, votes.second, 0.5 + sign * lead, weight, sign * offset, merged.rater
    )


def _candidates(
    model: VoteModel, duels: Duels, by_features: Floats, group: Ints, parts: Parts
) -> ScoreOptions:
    """The score that best predicts the votes need not be the one that best predicts grades."""
    scores = [(model.fit.scores, model.fit.score_variances)]
    if parts.other_scores and model.merged.ids is not None:
        plain = fit_votes(model.merged, is_plain=True)
        scores.append((plain.scores, plain.fit.score_variances))
        if group.max() > 0:
            # No vote tests what the features say of the differences between groups.
            means = np.bincount(group, scores[0][0]) / np.bincount(group)
            scores.append((scores[0][0] - means[group], scores[0][1]))
        if (chained := chained_score(duels, len(group))) is not None:
            # It has no variances of its own, so it is taken to be as reliable as the plain ones.
            strengths, variances = scores[1]
            scores.append((chained, variances / (strengths.var() + variances.mean())))
    values, variances = (np.column_stack(each) for each in zip(*scores, strict=True))
    values -= values.mean(axis=0)
    gains = np.maximum(by_features @ values, 0) / (by_features @ by_features + 1e-6 * len(group))
    left = values - np.outer(by_features, gains)
    return ScoreOptions(values, variances, gains, left.T @ left / len(left))
