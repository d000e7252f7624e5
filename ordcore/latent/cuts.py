"""The cuts between a vote's answers: a tie, a slight preference, a strong one, and so on.

They lie evenly about a lead of 0. Each level of answer but the strongest has a width, and that of
a tie reaches to either side. Raters differ in how readily they tie, so each has widths of their
own, which are drawn towards those of all who answered on the same scale.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.distinct import distinct_rows
from ordcore.latent.merged_votes import MergedVotes
from ordcore.solvers.paired.answers import Answers, Factors
from ordcore.solvers.paired.design import Design, add_column_sums

# A rater's widths start as if they had given each answer so many times, at the common rate.
PRIOR_ANSWERS = 10.0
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
        self.widths = np.zeros((1, 1))
        self.are_fitted = not self._is_share.all()
        if not self.are_fitted:
            return
        # A style is one rater's use of one scale.
        firsts, self._style = distinct_rows([merged.scale, merged.rater])
        self._scale, self._n_levels = merged.scale[firsts], max(merged.level.max() + 1, 2)
        # Two more cells hold the ends of the probabilities' intervals.
        self._n_cells = len(firsts) * self._n_levels
        cell = np.where(
            self._is_share, self._n_cells + (won == 1), self._style * self._n_levels + merged.level
        )
        self._cell = cell.astype(np.uint32)[None]
        self._counts = self._by_cell(weight, np.ones(len(weight)))
        counts = self._by_scale(self._counts)
        counts[:, 1] += 0.5 * (counts[:, 1:].sum(axis=1) == 0)
        up_to = counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)
        is_top = np.append(up_to[:, :-1] >= up_to[:, -1:], np.ones((len(up_to), 1), bool), axis=1)
        self._is_free, self._is_top = (counts > 0) & ~is_top, is_top
        ends = 2 * np.arctanh(up_to.clip(max=0.999))  # The best ones if every lead were 0.
        self._common = np.diff(ends, axis=1, prepend=0.0).clip(1e-6, None) * self._is_free
        self._multiples = np.ones(self._counts.shape)
        self._place()

    def update(self, factors: Factors, weight: Floats) -> None:
        """Move each width towards where its own answers and the stronger ones pull equally."""
        if not self.are_fitted:
            return
        shifts, outwards = (self._by_cell(weight, each) for each in factors[2:])
        outwards[:, 0] = 2 * outwards[:, 0] + shifts[:, 0]
        inwards = (shifts[:, ::-1].cumsum(axis=1)[:, ::-1] - shifts).clip(min=1e-12)
        outwards, inwards = outwards * self.widths, inwards * self.widths
        self._common *= _factor(self._by_scale(outwards), self._by_scale(inwards), self._common)
        self._common = self._common.clip(max=MAX_WIDTH)
        if len(self._scale) > len(self._common):
            inwards += PRIOR_ANSWERS * self._multiples
            self._multiples *= _factor(outwards + PRIOR_ANSWERS, inwards, self.widths)
            means = self._by_scale(self._multiples) / np.bincount(self._scale)[:, None]
            self._multiples /= means[self._scale]
            self._common *= means
        self._place()

    def tie_margins(self) -> Floats:
        """For each row, the lead within which its rater ties."""
        if not self.are_fitted:
            return np.zeros(len(self._is_share))
        return np.asarray(self.widths[self._style, 0] * ~self._is_share)

    def typical(self) -> tuple[Floats, Floats]:
        """The mean cut above each level but the strongest, and its standard error given the leads.

        The error is that of the log odds of an answer's being stronger.
        """
        if not self.are_fitted:
            return np.empty(0), np.empty(0)
        votes = self._counts.sum(axis=1, keepdims=True) * self._is_free[self._scale]
        cuts = (votes * self.widths.cumsum(axis=1)).sum(axis=0) / (votes.sum(axis=0) + 1e-300)
        below = (self._counts.cumsum(axis=1) * (votes > 0)).sum(axis=0) + 0.5
        of_odds = np.sqrt(1 / below + 1 / (votes.sum(axis=0) - below + 1))
        return cuts[:-1], (of_odds * -np.expm1(-cuts))[:-1]

    def _place(self) -> None:
        self.widths = self._common[self._scale] * self._multiples
        high = self.widths.cumsum(axis=1)
        low = np.column_stack([-high[:, 0], high[:, :-1]])
        high[self._is_top[self._scale]] = np.inf
        np.append(low, [0.0, 0.0]).take(self._cell[0], out=self.answers.low, mode="clip")
        np.append(high, [0.0, np.inf]).take(self._cell[0], out=self.answers.high, mode="clip")

    def _by_cell(self, weight: Floats, amounts: Floats) -> Floats:
        """The total for each style and level."""
        totals = np.zeros(self._n_cells + 2)
        add_column_sums(Design(self._cell, weight[None]), amounts, False, totals)
        return totals[:-2].reshape(-1, self._n_levels)

    def _by_scale(self, table: Floats) -> Floats:
        return np.column_stack([np.bincount(self._scale, column) for column in table.T])


def _factor(outwards: Floats, inwards: Floats, widths: Floats) -> Floats:
    """Nearly Newton's step for the logarithm of a width."""
    ratio = (outwards + 1e-300) / (inwards + 1e-300)
    return np.asarray(ratio.clip(0.25, 4.0) ** (1 / (1 + 0.7 * widths)))
