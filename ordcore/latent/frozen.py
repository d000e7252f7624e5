"""Place late items by their votes, on the scale of an earlier fit.

All that the fit found of raters, sides, ties and controls stays as it was. A few late votes could
not show those again, and could not tell a side's advantage from that of an item always shown there.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.latent.merged_votes import MergedVotes
from ordcore.latent.model import VoteModel
from ordcore.latent.terms import CONTROLS, SIDE
from ordcore.solvers.paired.answers import Answers, Factors, fit_factors
from ordcore.solvers.paired.design import Design, add_column_sums, row_sums
from ordcore.solvers.paired.precision import Precision

MAX_ROUNDS, SETTLED, PACE = 100, 1e-4, 0.7
# The late items share a level. Its prior variance is this share of that of an item's own score.
SHARED_VARIANCE = 0.25


class VoteEffects(NamedTuple):
    """What decides a vote, besides the items' scores."""

    raters: NDArray[np.str_]
    # For each of those, and last for any other rater: the slope; the bias for the first item; and
    # for a proxy, the variance of its own view of an item, which more of its votes do not remove.
    slopes: Floats
    sides: Floats
    own_variances: Floats
    # The cut above each level of answer but the strongest, from that of a tie.
    cuts: Floats
    controls: NDArray[np.str_]
    control_effects: Floats
    prompt_variance: Floats

    @classmethod
    def of(cls, model: VoteModel) -> Self:
        fit, common = model.fit, model.values(SIDE).sum()
        slopes = np.append(model.rater_slopes(), 1.0)
        own_variances = np.zeros(len(slopes))
        for proxy in model.proxies:
            slopes[proxy.rater], own_variances[proxy.rater] = _view_of(proxy.model, model)
        return cls(
            np.array(model.merged.raters, str),
            slopes,
            np.append(np.nan_to_num(model.side_biases(), nan=common), common),
            own_variances,
            fit.cuts.typical()[0],
            np.array(list(model.merged.votes.control_columns), str),
            model.values(CONTROLS) / fit.terms.control_units,
            np.array(fit.prompt_variance()[0]),
        )

    def raters_of(self, merged: MergedVotes) -> Ints:
        """Each row's place among the raters, or -1."""
        place = {name.casefold(): at for at, name in enumerate(self.raters.tolist())}
        return np.array([place.get(name.casefold(), -1) for name in merged.raters])[merged.rater]

    def offsets(self, merged: MergedVotes) -> Floats:
        """What each row's first item gains from the side and the controls."""
        offsets = self.sides[self.raters_of(merged)] * merged.shown_side
        for name, effect in zip(self.controls.tolist(), self.control_effects, strict=True):
            offsets += effect * merged.votes.control_columns[name]
        return offsets

    def answers(self, merged: MergedVotes) -> Answers:
        """Strengths of preference count only if the late votes have as many as the earlier had."""
        cuts, level = np.append(self.cuts, 0.0)[: max(len(self.cuts), 1)], merged.level
        if level.max() != len(cuts):
            cuts, level = cuts[:1], level.clip(max=1)
        low, high = np.append(-cuts[0], cuts)[level], np.append(cuts, np.inf)[level]
        is_share = (level == 0) & (cuts[0] == 0)
        if merged.votes.probability is not None:
            is_share |= ~np.isnan(merged.votes.probability) & (merged.won < 1)
        won = np.where(is_share, merged.won, 1.0)
        # As in the fit, a proxy's answers are shares of a win.
        is_proxy = self.own_variances[self.raters_of(merged)] > 0
        won[is_proxy], low[is_proxy] = merged.as_shares().won[is_proxy], 0.0
        high[is_proxy], is_share = np.inf, won < 1
        return Answers(np.where(is_share, 0.0, low), np.where(is_share, 0.0, high), won)


def _view_of(proxy: VoteModel, model: VoteModel) -> tuple[float, float]:
    """The slope of a proxy's scores on the true ones, and the variance that is left."""
    seen = proxy.merged.votes.compared()
    covariance = np.cov(model.scores[seen], proxy.scores[seen])
    true, own = (each.fit.score_variances[seen].mean() for each in (model, proxy))
    slope = covariance[0, 1] / (covariance[0, 0] + true)
    return float(slope), float(covariance[1, 1] + own - slope * covariance[0, 1])


def place_items(
    merged: MergedVotes,
    effects: VoteEffects,
    means: Floats,
    variances: Floats,
    is_late: NDArray[np.bool_],
) -> tuple[Floats, Floats]:
    """The mean and variance of each item's score after these votes, from those before them."""
    votes, n_items, rater = merged.votes, merged.n_items, effects.raters_of(merged)
    slope, offsets, answers = (
        effects.slopes[rater],
        effects.offsets(merged),
        effects.answers(merged),
    )
    # After the items, the variables are the late items' level, and each proxy's view of each item.
    is_proxy = effects.own_variances[rater] > 0
    proxies = np.unique(rater[is_proxy])
    views = (1 + n_items * (1 + proxies.searchsorted(rater))) * is_proxy
    entries: list[tuple[Any, Any]] = [(votes.first, slope), (votes.second, -slope)]
    entries += [(views + votes.first, 1.0 * is_proxy), (views + votes.second, -1.0 * is_proxy)]
    design, shared = Design.of(len(slope), entries), SHARED_VARIANCE * variances[is_late].mean()
    of_views = np.repeat(effects.own_variances[proxies], n_items)
    precisions = 1 / np.concatenate([variances, [shared], of_views])
    size = len(precisions)
    means, of_level = (np.pad(each, (0, size - n_items)) for each in (means, -1.0 * is_late))
    prior = Design.of(size, [(np.arange(size), 1.0), (n_items, of_level)])
    noise = 2 * effects.prompt_variance * slope**2
    scores, left, factors = means.copy(), 1 / precisions, Factors(*np.zeros((3, len(slope))))
    for _ in range(MAX_ROUNDS):
        leads = row_sums(design, scores) + offsets
        fit_factors(answers, leads, row_sums(design, left, squared=True), noise, factors)
        gradient = np.zeros(size)
        add_column_sums(design, votes.weight * factors.residual, gradient)
        add_column_sums(prior, (means - row_sums(prior, scores)) * precisions, gradient)
        precision = Precision(design, votes.weight * factors.precision, prior, precisions)
        move, left = precision.solve(gradient, SETTLED**2), 1 / precision.diagonal
        scores += PACE * move / max(np.abs(move).max(), 1.0)
        if np.abs(move).max() < SETTLED:
            break
    # What a proxy's votes say of an item's score, they say as much of its own view of that item.
    known = precision.diagonal[n_items + 1 :] - precisions[n_items + 1 :]
    slopes = np.repeat(effects.slopes[proxies], n_items)
    shared_with_view = (slopes * known) ** 2 * left[n_items + 1 :]
    remaining = precision.diagonal[:n_items] - shared_with_view.reshape(-1, n_items).sum(axis=0)
    return scores[:n_items], 1 / remaining
