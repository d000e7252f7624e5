"""The cuts between a vote's answers: a tie, a slight preference, a strong one, and so on.

They lie evenly about a lead of 0. Each level of answer but the strongest has a width, and that of
a tie reaches to either side. Raters differ in how readily they tie, so each has widths of their
own. Their logarithms have a normal prior, about a mean for all who answered on the same scale.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.distinct import distinct_rows, totals
from ordcore.latent.merged_votes import MergedVotes
from ordcore.solvers.paired.answers import PROBIT_SCALE, Answers, end_derivatives

# The prior variance of the logarithm of a rater's width.
OWN_VARIANCE = 0.25
# Beyond this many logits a width changes nothing. It has no optimum if every vote is a tie.
MAX_WIDTH = 12.0


class Cuts:
    def __init__(self, merged: MergedVotes, is_ordinal: bool) -> None:
        """Unless it `is_ordinal`, a tie is half a win and all preferences are alike."""
        stated, weight = merged.votes.probability, merged.votes.weight
        has_levels = is_ordinal and bool((merged.level != 1).any())
        # The rows that are probabilities, and so have no cuts.
        self._is_share = np.full(len(weight), not has_levels)
        if stated is not None:
            self._is_share |= ~np.isnan(stated)
        won = np.where(self._is_share, merged.won, 1.0)
        self.answers = Answers(np.zeros(len(won)), np.where(won < 1, 0.0, np.inf), won)
        self._are_fitted = not self._is_share.all()
        if not self._are_fitted:
            return
        # A style is one rater's use of one scale, and a cell is one level of one style. Two more
        # cells hold the ends of the probabilities' intervals.
        firsts, self._style = distinct_rows([merged.scale, merged.rater])
        self._scale, n_levels = merged.scale[firsts], max(merged.level.max() + 1, 2)
        n_cells, cell = len(firsts) * n_levels, self._style * n_levels + merged.level
        self._cell = np.where(self._is_share, n_cells + (won == 1), cell).astype(np.uint32)
        self._counts = totals(self._cell, weight, n_cells + 2)[:-2].reshape(-1, n_levels)
        counts = self._by_scale(self._counts)
        counts[:, 1] += 0.5 * (counts[:, 1:].sum(axis=1) == 0)
        up_to = counts.cumsum(axis=1)
        self._is_top = (up_to == up_to[:, -1:])[self._scale]
        self._is_free = (counts > 0)[self._scale] & ~self._is_top
        # They start at the best widths for leads that are all 0.
        ends = 2 * np.arctanh((up_to / up_to[:, -1:]).clip(max=0.999))
        self._means = np.log(np.diff(ends, axis=1, prepend=0.0).clip(1e-9, None))
        self._logs, self._mean_square = self._means[self._scale], 0.0
        self._place()

    def update(self, weight: Floats, leads: Floats, variances: Floats, noise: Floats) -> float:
        """Newton's step for the logarithms of all the widths, and for their means.

        It returns the largest change of a mean.
        """
        if not self._are_fitted:
            return 0.0
        n_styles, n_levels = self._logs.shape
        self._mean_square = (weight * leads) @ leads / weight.sum()
        table = np.zeros((n_styles * n_levels + 2, 6))
        end_derivatives(self.answers, leads, variances, noise, weight, self._cell, table)
        table = table[:-2].reshape(n_styles, n_levels, 3, 2)
        # How the low end, the high end and the width of each level's interval move with each width.
        high = np.tri(n_levels)
        low = np.vstack([-high[:1], high[:-1]])
        moves = np.stack([low, high, high - low], axis=1)
        gradient = self._widths * np.einsum("sle,lek->sk", table[..., 0], moves)
        hessian = np.einsum("sle,lek,lej->skj", table[..., 1], moves, moves)
        hessian *= self._widths[:, :, None] * self._widths[:, None, :]
        hessian += np.eye(n_levels) * (np.maximum(-gradient, 0.0) + 1 / OWN_VARIANCE)[:, None]
        inverse, own = np.linalg.inv(hessian), self._logs - self._means[self._scale]
        step = np.einsum("skj,sj->sk", inverse, gradient - own / OWN_VARIANCE)
        # The share of a change in the mean that a style's own votes resist.
        resisted = self._by_scale(np.eye(n_levels) - inverse / OWN_VARIANCE)
        pull = self._by_scale((own + step) * self._is_free)
        shift = np.linalg.solve(resisted + 1e-6 * np.eye(n_levels), pull[..., None])[..., 0]
        shift = shift.clip(-1, 1)
        step += np.einsum("skj,sj->sk", inverse, shift[self._scale]) / OWN_VARIANCE
        before, self._means = self._means, np.minimum(self._means + shift, np.log(MAX_WIDTH))
        self._logs = np.minimum(self._logs + step.clip(-1, 1), np.log(MAX_WIDTH))
        self._place()
        return float(np.abs(self._means - before).max())

    def tie_margins(self) -> Floats:
        """For each row, the lead within which its rater ties."""
        if not self._are_fitted:
            return np.zeros(len(self._is_share))
        return np.asarray(self._widths[self._style, 0] * ~self._is_share)

    def typical(self) -> tuple[Floats, Floats]:
        """The mean cut above each level but the strongest, and roughly its standard error.

        The error comes from that of the log odds of an answer's being stronger, which change less
        with the cut the more the leads vary.
        """
        if not self._are_fitted:
            return np.empty(0), np.empty(0)
        votes = self._counts.sum(axis=1, keepdims=True) * self._is_free
        cuts = (votes * self._widths.cumsum(axis=1)).sum(axis=0) / (votes.sum(axis=0) + 1e-300)
        below = (self._counts.cumsum(axis=1) * self._is_free).sum(axis=0) + 0.5
        of_odds = np.sqrt(1 / below + 1 / (votes.sum(axis=0) - below + 1))
        flattening = np.sqrt(1 + PROBIT_SCALE * self._mean_square)
        return cuts[:-1], (of_odds * -np.expm1(-cuts))[:-1] * flattening

    def _place(self) -> None:
        self._widths = np.exp(self._logs) * self._is_free
        high = self._widths.cumsum(axis=1)
        low = np.column_stack([-high[:, 0], high[:, :-1]])
        high[self._is_top] = np.inf
        np.append(low, [0.0, 0.0]).take(self._cell, out=self.answers.low, mode="clip")
        np.append(high, [0.0, np.inf]).take(self._cell, out=self.answers.high, mode="clip")

    def _by_scale(self, table: Floats) -> Floats:
        """The sum of the styles' rows."""
        sums = np.zeros((self._scale.max() + 1, *table.shape[1:]))
        np.add.at(sums, self._scale, table)
        return sums
