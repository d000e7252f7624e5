"""Place late items by their votes, on the scale of an earlier fit.

All that the fit found of raters, sides, ties and controls stays as it was. A few late votes could
not show those again, and could not tell a side's advantage from that of an item always shown there.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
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
    # For each of those, and last for any other rater: the slope, and the bias for the first item.
    slopes: Floats
    sides: Floats
    # The cut above each level of answer but the strongest, from that of a tie.
    cuts: Floats
    controls: NDArray[np.str_]
    control_effects: Floats
    prompt_variance: Floats

    @classmethod
    def of(cls, model: VoteModel) -> Self:
        fit, common = model.fit, model.values(SIDE).sum()
        return cls(
            np.array(model.merged.raters, str),
            np.append(model.rater_slopes(), 1.0),
            np.append(np.nan_to_num(model.side_biases(), nan=common), common),
            fit.cuts.typical()[0],
            np.array(list(model.merged.votes.control_columns), str),
            model.values(CONTROLS) / fit.terms.control_units,
            np.array(fit.prompt_variance()[0]),
        )

    def of_rows(self, merged: MergedVotes) -> tuple[Floats, Floats]:
        """Each row's slope, and what its first item gains from the side and the controls."""
        place = {name.casefold(): at for at, name in enumerate(self.raters.tolist())}
        rater = np.array([place.get(name.casefold(), -1) for name in merged.raters])[merged.rater]
        offsets = self.sides[rater] * merged.shown_side
        for name, effect in zip(self.controls.tolist(), self.control_effects, strict=True):
            offsets += effect * merged.votes.control_columns[name]
        return self.slopes[rater], offsets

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
        return Answers(np.where(is_share, 0.0, low), np.where(is_share, 0.0, high), won)


def place_items(
    merged: MergedVotes,
    effects: VoteEffects,
    means: Floats,
    variances: Floats,
    is_late: NDArray[np.bool_],
) -> tuple[Floats, Floats]:
    """The mean and variance of each item's score after these votes, from those before them."""
    votes, n_items = merged.votes, merged.n_items
    (slope, offsets), answers = effects.of_rows(merged), effects.answers(merged)
    design = Design.of(len(slope), [(votes.first, slope), (votes.second, -slope)])
    # The last variable is the late items' level.
    entries = [(np.arange(n_items + 1), 1.0), (n_items, np.append(-1.0 * is_late, 0.0))]
    prior, means = Design.of(n_items + 1, entries), np.append(means, 0.0)
    precisions = 1 / np.append(variances, SHARED_VARIANCE * variances[is_late].mean())
    noise = 2 * effects.prompt_variance * slope**2
    scores, left, factors = means.copy(), 1 / precisions, Factors(*np.zeros((3, len(slope))))
    for _ in range(MAX_ROUNDS):
        leads = row_sums(design, scores) + offsets
        fit_factors(answers, leads, row_sums(design, left, squared=True), noise, factors)
        gradient = np.zeros(n_items + 1)
        add_column_sums(design, votes.weight * factors.residual, gradient)
        add_column_sums(prior, (means - row_sums(prior, scores)) * precisions, gradient)
        precision = Precision(design, votes.weight * factors.precision, prior, precisions)
        move, left = precision.solve(gradient, SETTLED**2), 1 / precision.diagonal
        scores += PACE * move / max(np.abs(move).max(), 1.0)
        if np.abs(move).max() < SETTLED:
            break
    return scores[:-1], left[:-1]
